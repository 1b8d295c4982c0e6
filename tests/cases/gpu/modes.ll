; Intrinsics whose constant operand picks the instruction, those that go a lane at a time, and conversions to half.
; TARGETS: nvptx64
; CALL: leading(256) = {8, 23}
; CALL: dot(0x0003fffe, 0x0a070502) = {111, 116}
; CALL: powers(<3.0, -1.0, 0.0>) = <8.0, 0.5, 1.0>
; CALL: narrow_powers(<4.0, -2.0>) = <16.0, 0.25>
; CALL: narrow_logarithm(32.0) = 5.0
; CALL: through_half(2049.5) = 2050.0
; CALL: clamp(1.0e9) = 65504.0

define { i32, i32 } @leading(i32 %a) {
  %place = call i32 @llvm.nvvm.flo.u.i32(i32 %a, i1 false)
  %shift = call i32 @llvm.nvvm.flo.u.i32(i32 %a, i1 true)
  %r0 = insertvalue { i32, i32 } poison, i32 %place, 0
  %r1 = insertvalue { i32, i32 } %r0, i32 %shift, 1
  ret { i32, i32 } %r1
}

define { i32, i32 } @dot(i32 %halves, i32 %bytes) {
  %low = call i32 @llvm.nvvm.idp2a.s.u(i32 %halves, i32 %bytes, i1 false, i32 100)
  %high = call i32 @llvm.nvvm.idp2a.s.u(i32 %halves, i32 %bytes, i1 true, i32 100)
  %r0 = insertvalue { i32, i32 } poison, i32 %low, 0
  %r1 = insertvalue { i32, i32 } %r0, i32 %high, 1
  ret { i32, i32 } %r1
}

define <3 x float> @powers(<3 x float> %a) {
  %r = call <3 x float> @llvm.exp2.v3f32(<3 x float> %a)
  ret <3 x float> %r
}

define <2 x half> @narrow_powers(<2 x half> %a) {
  %r = call <2 x half> @llvm.exp2.v2f16(<2 x half> %a)
  ret <2 x half> %r
}

define bfloat @narrow_logarithm(bfloat %a) {
  %r = call afn bfloat @llvm.log2.bf16(bfloat %a)
  ret bfloat %r
}

declare i16 @llvm.convert.to.fp16.f64(double)
declare double @llvm.convert.from.fp16.f64(i16)

define double @through_half(double %a) {
  %bits = call i16 @llvm.convert.to.fp16.f64(double %a)
  %r = call double @llvm.convert.from.fp16.f64(i16 %bits)
  ret double %r
}

define half @clamp(float %a) {
  %r = call half @llvm.nvvm.f2f16.rn.satfinite(float %a)
  ret half %r
}
