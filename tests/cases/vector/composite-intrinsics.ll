; Intrinsics that clang's optimizer makes of plain C.
; TARGETS: aarch64
; CALL: first(<0, 0, 5, 1>) = 2
; CALL: first(<0, 0, 0, 0>) = 4
; CALL: sums(<1, 2, 3, 4>) = 110
; CALL: parts(-2.75) = {-0.75, -2.0}
; CALL: exponent(48.0) = {0.75, 6}
define i32 @first(<4 x i32> %v) {
  %set = icmp ne <4 x i32> %v, zeroinitializer
  %r = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %set, i1 false)
  ret i32 %r
}

define i32 @sums(<4 x i32> %v) {
  %two = call <2 x i32> @llvm.vector.partial.reduce.add.v2i32.v4i32(<2 x i32> <i32 40, i32 60>, <4 x i32> %v)
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %two)
  ret i32 %r
}

define { double, double } @parts(double %x) {
  %r = call { double, double } @llvm.modf.f64(double %x)
  ret { double, double } %r
}

define { float, i32 } @exponent(float %x) {
  %r = call { float, i32 } @llvm.frexp.f32.i32(float %x)
  ret { float, i32 } %r
}
