; Saturating conversions that no instruction does: to more than 64 bits, and from fp128.
; TARGETS: aarch64
; CALL: to_128(1e30) = 1000000000000000019884624838656
; CALL: to_128(1e40) = -1
; CALL: to_128(-1) = 0
; CALL: from_quad(-2.5) = -2
; CALL: from_quad(1e30) = 2147483647
; CALL: from_quad(nan) = 0
define i128 @to_128(double %x) {
  %r = call i128 @llvm.fptoui.sat.i128.f64(double %x)
  ret i128 %r
}

define i32 @from_quad(double %x) {
  %quad = fpext double %x to fp128
  %r = call i32 @llvm.fptosi.sat.i32.f128(fp128 %quad)
  ret i32 %r
}
