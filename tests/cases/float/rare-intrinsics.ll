; TARGETS: aarch64
; CALL: extremes(0x7FF0000000000001, 2.0) = {2.0, 2.0}
; CALL: extremes(0.0, -0.0) = {-0.0, 0.0}
; CALL: quiet(0x7FF0000000000001) = 0x7FF8000000000001
; CALL: both(<0.0, -0.0>) = {<0.0, -0.0>, <1.0, 1.0>}
; CALL: half_parts(0xHC180) = {0xHBA00, 0xHC000}
; CALL: exponents(<48.0, 0.25>) = {<0.75, 0.5>, <6, -1>}
; CALL: half_bits(1.5) = {0x3E00, 1.5}
; CALL: very_wide(-1.0e60) = -1.0e60
; CALL: wide_bfloat(0x100000001) = 0x4F80
; CALL: old_names(<1.0, 2.0, -3.0, 0.5>) = <0x3F80, 0x4000, 0xC040, 0x3F00, 0x3F80, 0x4000, 0xC040, 0x3F00>
; CALL: float_sums(<1.0, 2.0, 4.0>) = {7.5, 4.0}
define { double, double } @extremes(double %a, double %b) {
  %least = call double @llvm.minimumnum.f64(double %a, double %b)
  %most = call double @llvm.maximumnum.f64(double %a, double %b)
  %first = insertvalue { double, double } poison, double %least, 0
  %r = insertvalue { double, double } %first, double %most, 1
  ret { double, double } %r
}

define i64 @quiet(double %a) {
  %quiet = call double @llvm.canonicalize.f64(double %a)
  %r = bitcast double %quiet to i64
  ret i64 %r
}

define { <2 x float>, <2 x float> } @both(<2 x float> %v) {
  %r = call { <2 x float>, <2 x float> } @llvm.sincos.v2f32(<2 x float> %v)
  ret { <2 x float>, <2 x float> } %r
}

define { half, half } @half_parts(half %x) {
  %r = call { half, half } @llvm.modf.f16(half %x)
  ret { half, half } %r
}

define { <2 x double>, <2 x i32> } @exponents(<2 x double> %v) {
  %r = call { <2 x double>, <2 x i32> } @llvm.frexp.v2f64.v2i32(<2 x double> %v)
  ret { <2 x double>, <2 x i32> } %r
}

define { i16, float } @half_bits(float %x) {
  %bits = call i16 @llvm.convert.to.fp16.f32(float %x)
  %back = call float @llvm.convert.from.fp16.f32(i16 %bits)
  %first = insertvalue { i16, float } poison, i16 %bits, 0
  %r = insertvalue { i16, float } %first, float %back, 1
  ret { i16, float } %r
}

define double @very_wide(double %x) {
  %number = fptosi double %x to i256
  %r = sitofp i256 %number to double
  ret double %r
}

define i16 @wide_bfloat(i64 %n) {
  %value = uitofp i64 %n to bfloat
  %r = bitcast bfloat %value to i16
  ret i16 %r
}

define <8 x i16> @old_names(<4 x float> %v) {
  %low = call <8 x bfloat> @llvm.aarch64.neon.bfcvtn(<4 x float> %v)
  %both = call <8 x bfloat> @llvm.aarch64.neon.bfcvtn2(<8 x bfloat> %low, <4 x float> %v)
  %r = bitcast <8 x bfloat> %both to <8 x i16>
  ret <8 x i16> %r
}

define { float, float } @float_sums(<3 x float> %v) {
  %sum = call reassoc float @llvm.vector.reduce.fadd.v3f32(float 0.5, <3 x float> %v)
  %product = call reassoc float @llvm.vector.reduce.fmul.v3f32(float 0.5, <3 x float> %v)
  %first = insertvalue { float, float } poison, float %sum, 0
  %r = insertvalue { float, float } %first, float %product, 1
  ret { float, float } %r
}
