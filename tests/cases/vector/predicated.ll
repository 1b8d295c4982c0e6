; Lanes that are off, or beyond the length, are left open. A divisor of zero in one of them does no harm.
; CALL: quotients(<8, 9, 10, 11>, <2, 0, 5, 0>) = {4, 2}
; CALL: arithmetic(<1.0, -4.0>, <2.0, 0.5>) = <3.0, 3.5>
; CALL: compressed(<1, 2, 3, 4>, <0, 1, 0, 1>) = <2, 4, 7, 8>
define { i32, i32 } @quotients(<4 x i32> %a, <4 x i32> %b) {
  %q = call <4 x i32> @llvm.vp.sdiv.v4i32(<4 x i32> %a, <4 x i32> %b, <4 x i1> <i1 1, i1 0, i1 1, i1 1>, i32 3)
  %x = extractelement <4 x i32> %q, i32 0
  %y = extractelement <4 x i32> %q, i32 2
  %first = insertvalue { i32, i32 } poison, i32 %x, 0
  %r = insertvalue { i32, i32 } %first, i32 %y, 1
  ret { i32, i32 } %r
}

define <2 x double> @arithmetic(<2 x double> %a, <2 x double> %b) {
  %sum = call <2 x double> @llvm.vp.fadd.v2f64(<2 x double> %a, <2 x double> %b, <2 x i1> splat (i1 1), i32 2)
  %r = call <2 x double> @llvm.vp.fabs.v2f64(<2 x double> %sum, <2 x i1> splat (i1 1), i32 2)
  ret <2 x double> %r
}

define <4 x i32> @compressed(<4 x i32> %v, <4 x i32> %keeps) {
  %mask = icmp ne <4 x i32> %keeps, zeroinitializer
  %r = call <4 x i32> @llvm.experimental.vector.compress.v4i32(<4 x i32> %v, <4 x i1> %mask, <4 x i32> <i32 5, i32 6, i32 7, i32 8>)
  ret <4 x i32> %r
}
