; A label of assembly text stands in for the library's routine of its name, as it does for any assembler.
; TARGETS: aarch64
; LINK: pie assembly
; CALL: remainder_of(7.0, 2.0) = 9.0
module asm ".text; .p2align 2; fmod: fadd d0, d0, d1; ret"

define double @remainder_of(double %x, double %y) {
  %rest = frem double %x, %y
  ret double %rest
}
