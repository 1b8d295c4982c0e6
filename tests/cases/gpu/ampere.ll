; On sm_80, arithmetic on bfloat goes through fma, and a pair is rounded at once. 64-bit rotations use funnel shifts.
; TARGETS: nvptx64
; FLAGS: -mcpu=sm_80
; CALL: arithmetic(<3.0, -0.0>, <0.5, 0.0>) = {<3.5, 0.0>, <2.5, -0.0>, <1.5, -0.0>}
; CALL: difference(258.0, 1.0) = 256.0
; CALL: difference(0.0, 0.0) = 0.0
; CALL: round_pair(<2049.5, -1.0>) = <2050.0, -1.0>
; CALL: rotations(0x0123456789abcdef, 68) = {0xef0123456789abcd, 0x89abcdef01234567, 0x123456789abcdef0, 0xf0123456789abcde}
; CALL: rotations(1, 0) = {0x0100000000000000, 0x100000000, 16, 1}
; CHECK-COUNT-3: fma.rn.bf16x2
; CHECK: cvt.rn.f16x2.f32
; CHECK-COUNT-4: shf.l.wrap.b32

define { <2 x bfloat>, <2 x bfloat>, <2 x bfloat> } @arithmetic(<2 x bfloat> %a, <2 x bfloat> %b) {
  %sum = fadd <2 x bfloat> %a, %b
  %difference = fsub <2 x bfloat> %a, %b
  %product = fmul <2 x bfloat> %a, %b
  %r0 = insertvalue { <2 x bfloat>, <2 x bfloat>, <2 x bfloat> } poison, <2 x bfloat> %sum, 0
  %r1 = insertvalue { <2 x bfloat>, <2 x bfloat>, <2 x bfloat> } %r0, <2 x bfloat> %difference, 1
  %r2 = insertvalue { <2 x bfloat>, <2 x bfloat>, <2 x bfloat> } %r1, <2 x bfloat> %product, 2
  ret { <2 x bfloat>, <2 x bfloat>, <2 x bfloat> } %r2
}

define bfloat @difference(bfloat %a, bfloat %b) {
  %r = fsub bfloat %a, %b
  ret bfloat %r
}

define <2 x half> @round_pair(<2 x float> %a) {
  %r = fptrunc <2 x float> %a to <2 x half>
  ret <2 x half> %r
}

define { i64, i64, i64, i64 } @rotations(i64 %a, i64 %by) {
  %little = call i64 @llvm.fshr.i64(i64 %a, i64 %a, i64 8)
  %half = call i64 @llvm.fshr.i64(i64 %a, i64 %a, i64 32)
  %much = call i64 @llvm.fshl.i64(i64 %a, i64 %a, i64 4)
  %any = call i64 @llvm.fshr.i64(i64 %a, i64 %a, i64 %by)
  %r0 = insertvalue { i64, i64, i64, i64 } poison, i64 %little, 0
  %r1 = insertvalue { i64, i64, i64, i64 } %r0, i64 %half, 1
  %r2 = insertvalue { i64, i64, i64, i64 } %r1, i64 %much, 2
  %r3 = insertvalue { i64, i64, i64, i64 } %r2, i64 %any, 3
  ret { i64, i64, i64, i64 } %r3
}
