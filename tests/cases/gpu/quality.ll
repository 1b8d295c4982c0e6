; What ptxas cannot recover, in a kernel that older IR marks and bounds by annotations.
; TARGETS: nvptx64 nvptx

%options = type { float, [4 x i32] }

; CHECK-LABEL: .entry scale(
; CHECK: .maxntid 128, 2
; CHECK-NOT: __local_depot
; CHECK: ld.param.u32 %r{{[0-9]+}}, [%r
; CHECK: .pragma "nounroll";
; CHECK: ld.global.nc.v4.u32
; CHECK-COUNT-4: fma.rn.f32
; CHECK: st.global.v4.u32
define void @scale(ptr noalias readonly %from, ptr noalias %to, ptr byval(%options) align 4 %options, i32 %which) {
entry:
  %field = getelementptr %options, ptr %options, i32 0, i32 1, i32 %which
  %count = load i32, ptr %field
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %source = phi ptr [ %from, %entry ], [ %later, %loop ]
  %in = load <4 x float>, ptr %source
  %square = fmul contract <4 x float> %in, %in
  %out = fadd contract <4 x float> %square, %in
  %target = getelementptr <4 x float>, ptr %to, i32 %i
  store <4 x float> %out, ptr %target
  %later = getelementptr i8, ptr %source, i32 16
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %exit, !llvm.loop !2
exit:
  ret void
}

; CHECK-LABEL: widen(
; CHECK: mad.wide.s32
define i64 @widen(i32 %a, i64 %b) {
  %next = xor i32 %a, 1
  %wide = sext i32 %next to i64
  %product = mul i64 %wide, 12
  %sum = add i64 %product, %b
  ret i64 %sum
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @scale, !"kernel", i32 1, !"maxntidy", i32 2}
!1 = !{ptr @scale, !"maxntidx", i32 128}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.disable"}
