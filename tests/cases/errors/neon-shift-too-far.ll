; TARGETS: aarch64
; ERROR: in @f: llvm.aarch64.neon.sqshrn has no form for these types and constants
define <8 x i8> @f(<8 x i16> %v) {
  %r = call <8 x i8> @llvm.aarch64.neon.sqshrn.v8i8(<8 x i16> %v, i32 9)
  ret <8 x i8> %r
}
