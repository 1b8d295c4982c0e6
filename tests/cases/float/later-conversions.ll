; `fjcvtzs` wraps where other conversions saturate.
; TARGETS: aarch64
; CPU: max
; FLAGS: -mcpu=apple-m1
; CALL: wrapped(4294967301.5) = 5
; CALL: rounded(-2.75, 1.0e30) = {-2.0, -9223372036854775808.0}
define i32 @wrapped(double %x) {
  %r = call i32 @llvm.aarch64.fjcvtzs(double %x)
  ret i32 %r
}

define { float, double } @rounded(float %x, double %y) {
  %a = call float @llvm.aarch64.frint32z.f32(float %x)
  %b = call double @llvm.aarch64.frint64x.f64(double %y)
  %first = insertvalue { float, double } poison, float %a, 0
  %r = insertvalue { float, double } %first, double %b, 1
  ret { float, double } %r
}
