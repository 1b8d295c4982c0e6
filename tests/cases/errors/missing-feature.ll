; TARGETS: aarch64
; FLAGS: -mcpu=cortex-a72
; ERROR: in @f: llvm.aarch64.neon.udot needs the feature dotprod
define <4 x i32> @f(<4 x i32> %sums, <16 x i8> %v) {
  %r = call <4 x i32> @llvm.aarch64.neon.udot.v4i32.v16i8(<4 x i32> %sums, <16 x i8> %v, <16 x i8> %v)
  ret <4 x i32> %r
}
