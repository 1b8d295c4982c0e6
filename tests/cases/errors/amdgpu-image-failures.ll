; TARGETS: gfx1030
; ERROR: an image access that reports failures (tfe or lwe) is not supported
define { float, i32 } @texel(i32 %x, <8 x i32> %image) {
  %both = call { float, i32 } @llvm.amdgcn.image.load.1d(i32 1, i32 %x, <8 x i32> %image, i32 1, i32 0)
  ret { float, i32 } %both
}
