; A uniform value that only the vector unit can make takes its users along: one that reads it twice, a 64-bit one,
; and a compare with the select that would have read SCC.
; TARGETS: gfx900
; CHECK-LABEL: {{^}}follow:
; CHECK-NOT:   v_readfirstlane
; CHECK:       v_cvt_i32_f32_e32 [[N:v[0-9]+]]
; CHECK-NOT:   v_readfirstlane
; CHECK:       v_mul_lo_u32 {{v[0-9]+}}, [[N]], [[N]]
; CHECK-NOT:   v_readfirstlane
; CHECK:       v_addc_co_u32
; CHECK-NOT:   v_readfirstlane
; CHECK:       v_cndmask_b32
; CHECK-NOT:   v_readfirstlane
; CHECK:       s_setpc_b64
; CALL: follow(3.5, 0xffffffff, 2) = 0x100000059
; CALL: follow(-1.0, 7, 1) = 8
define i64 @follow(float inreg %x, i64 inreg %start, i32 inreg %turns) {
entry:
  %first = fptosi float %x to i32
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %n = phi i32 [ %first, %entry ], [ %square, %loop ]
  %sum = phi i64 [ %start, %entry ], [ %kept, %loop ]
  %square = mul i32 %n, %n
  %wide = zext i32 %square to i64
  %more = add i64 %sum, %wide
  %is.small = icmp slt i32 %square, 1000
  %kept = select i1 %is.small, i64 %more, i64 %sum
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, %turns
  br i1 %again, label %loop, label %done
done:
  ret i64 %kept
}
