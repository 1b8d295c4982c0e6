; A funnel shift to the right by an unknown amount is one instruction.
; TARGETS: amdgpu
; CALL: right(1, 32, 4) = 268435458
; CALL: right(1, 32, 36) = 268435458
; CALL: right(1, 32, 0) = 32
; CHECK-LABEL: right:
; CHECK: v_alignbit_b32
define i32 @right(i32 %high, i32 %low, i32 %amount) {
  %r = call i32 @llvm.fshr.i32(i32 %high, i32 %low, i32 %amount)
  ret i32 %r
}
