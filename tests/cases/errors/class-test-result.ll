; ERROR: the operands of llvm.is.fpclass.v2f16 have the wrong types
define <2 x i5> @f(<2 x half> %x) {
  %r = call <2 x i5> @llvm.is.fpclass.v2f16(<2 x half> %x, i32 3)
  ret <2 x i5> %r
}
declare <2 x i5> @llvm.is.fpclass.v2f16(<2 x half>, i32)
