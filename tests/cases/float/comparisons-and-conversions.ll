; Conditions that take two flag tests, signed zeros, and conversions at the ends of their ranges.
; TARGETS: aarch64
; CALL: differ(1, 2) = true
; CALL: differ(2, 2) = false
; CALL: differ(nan, 2) = false
; CALL: pick_unless_differ(nan, 1) = 7
; CALL: pick_unless_differ(0.0, -0.0) = 7
; CALL: pick_unless_differ(3, 1) = 9
; CALL: branch_not_less(nan, 1) = 1
; CALL: branch_not_less(0, 1) = 0
; CALL: add_zero(-0.0) = 0.0
; CALL: from_unsigned(-1) = 18446744073709551616
; CALL: to_unsigned(18446744073709549568) = -2048
; CALL: saturate(300.5) = 127
; CALL: saturate(-inf) = -128
; CALL: saturate(nan) = 0
; CALL: third(1) = 0x3FD5555555555555
; CALL: half_product(1.5, -2.5) = -3.75
; CALL: modulo(-7.5, 2) = -1.5
; CALL: modulo(1, 0) = nan
define i1 @differ(double %a, double %b) {
  %r = fcmp one double %a, %b
  ret i1 %r
}

define i32 @pick_unless_differ(float %a, float %b) {
  %c = fcmp ueq float %a, %b
  %r = select i1 %c, i32 7, i32 9
  ret i32 %r
}

define i32 @branch_not_less(double %a, double %b) {
  %c = fcmp olt double %a, %b
  br i1 %c, label %less, label %other
less:
  ret i32 0
other:
  ret i32 1
}

define double @add_zero(double %x) {
  %r = fadd double %x, 0.0
  ret double %r
}

define float @from_unsigned(i64 %x) {
  %r = uitofp i64 %x to float
  ret float %r
}

define i64 @to_unsigned(double %x) {
  %r = fptoui double %x to i64
  ret i64 %r
}

define i8 @saturate(float %x) {
  %r = call i8 @llvm.fptosi.sat.i8.f32(float %x)
  ret i8 %r
}

define double @third(double %x) {
  %wide = fpext double %x to fp128
  %quotient = fdiv fp128 %wide, 0xL00000000000000004000800000000000
  %r = fptrunc fp128 %quotient to double
  ret double %r
}

define half @half_product(half %a, half %b) {
  %r = fmul half %a, %b
  ret half %r
}

define float @modulo(float %a, float %b) {
  %r = frem float %a, %b
  ret float %r
}
