; (1 + 2^-30)^2 - 1 loses its last term if the product is rounded first.
; FLAGS: -fp-contract=off
; CALL: square_less_one(0x3FF0000000400000) = 0x3E20000000000000
define double @square_less_one(double %x) {
  %r = call contract double @llvm.fmuladd.f64(double %x, double %x, double -1.0)
  ret double %r
}
