; TARGETS: gfx803
; ERROR: gfx803 has no v_dot4_u32_u8, which this intrinsic needs
define i32 @dot(i32 %a) {
  %sum = call i32 @llvm.amdgcn.udot4(i32 %a, i32 %a, i32 0, i1 false)
  ret i32 %sum
}
