; What a CPU calls a library for is exact here too.
; TARGETS: nvptx64 nvptx
; CALL: remainder(1e300, 7.0) = 1.0
; CALL: remainder(-5.5, 2.0) = -1.5
; CALL: remainder(1.0, 0.0) = nan
; CALL: remainder(3.0, inf) = 3.0
; CALL: round(0.49999997) = 0.0
; CALL: round(-2.5) = -3.0
; CALL: minimum(0.0, -0.0) = -0.0
; CALL: minimum(nan, 1.0) = nan
; CALL: from_wide(0x00000001000001000000000000000001) = 0x45F0000020000000
; CALL: from_wide(-3) = -3.0
; CALL: to_wide(-1e30) = -1000000000000000019884624838656
; CALL: flag(true) = -1.0
; CALL: from_long(0x0101000000000001) = 0xR5B81
; CALL: from_double(0x3FF0100000000001) = 0xR3F81
; CALL: from_double(0x3FF0100000000000) = 0xR3F80
; CALL: saturate(nan) = 0

define double @remainder(double %a, double %b) {
  %r = frem double %a, %b
  ret double %r
}

define float @round(float %a) {
  %r = call float @llvm.round.f32(float %a)
  ret float %r
}

define double @minimum(double %a, double %b) {
  %r = call double @llvm.minimum.f64(double %a, double %b)
  ret double %r
}

define float @from_wide(i128 %a) {
  %r = sitofp i128 %a to float
  ret float %r
}

define i128 @to_wide(double %a) {
  %r = fptosi double %a to i128
  ret i128 %r
}

define bfloat @flag(i1 %a) {
  %r = sitofp i1 %a to bfloat
  ret bfloat %r
}

define bfloat @from_long(i64 %a) {
  %r = uitofp i64 %a to bfloat
  ret bfloat %r
}

define bfloat @from_double(double %a) {
  %r = fptrunc double %a to bfloat
  ret bfloat %r
}

define i64 @saturate(double %a) {
  %r = call i64 @llvm.fptosi.sat.i64.f64(double %a)
  ret i64 %r
}
