; The functions that are made from the hardware's approximations, at points where those are exact.
; TARGETS: amdgpu
; CALL: exp2(-140.0) = 0x3730000000000000
; CALL: log2(0x3730000000000000) = -140.0
; CALL: exp(0.0) = 1.0
; CALL: exp(-200.0) = 0.0
; CALL: exp(1.0) = 0x4005BF0A80000000
; CALL: log10(1000.0) = 3.0
; CALL: power(2.0, 10.0) = 1024.0
; CALL: whole_power(-2.0, 3) = -8.0
; CALL: cosine(0.0) = 1.0
; CALL: scale(3.0, -2) = 0.75
; CALL: parts(48.0) = {0.75, 6}
; CALL: is_subnormal(0xH0001) = true
; CALL: is_subnormal(0xH0400) = false
define float @exp2(float %x) {
  %y = call float @llvm.exp2.f32(float %x)
  ret float %y
}
define float @log2(float %x) {
  %y = call float @llvm.log2.f32(float %x)
  ret float %y
}
define float @exp(float %x) {
  %y = call float @llvm.exp.f32(float %x)
  ret float %y
}
define half @log10(half %x) {
  %y = call half @llvm.log10.f16(half %x)
  ret half %y
}
define float @power(float %x, float %n) {
  %y = call float @llvm.pow.f32(float %x, float %n)
  ret float %y
}
define float @whole_power(float %x, i32 %n) {
  %y = call float @llvm.powi.f32.i32(float %x, i32 %n)
  ret float %y
}
define float @cosine(float %x) {
  %y = call float @llvm.cos.f32(float %x)
  ret float %y
}
define double @scale(double %x, i32 %n) {
  %y = call double @llvm.ldexp.f64.i32(double %x, i32 %n)
  ret double %y
}
define {double, i32} @parts(double %x) {
  %y = call {double, i32} @llvm.frexp.f64.i32(double %x)
  ret {double, i32} %y
}
define i1 @is_subnormal(half %x) {
  %y = call i1 @llvm.is.fpclass.f16(half %x, i32 144)
  ret i1 %y
}
