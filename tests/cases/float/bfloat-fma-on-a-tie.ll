; 17 * 27 = 459 lies halfway between two bfloats, and 17 * 25 = 425 too. The smallest addend decides.
; CALL: fused(17.0, 27.0, 0.0) = 460.0
; CALL: fused(17.0, 27.0, 0xB9B0000000000000) = 458.0
; CALL: fused(-17.0, 27.0, 0x39B0000000000000) = -458.0
; CALL: fused(17.0, 25.0, 0.0) = 424.0
; CALL: fused(17.0, 25.0, 0x39B0000000000000) = 426.0
define float @fused(float %a, float %b, float %c) {
  %x = fptrunc float %a to bfloat
  %y = fptrunc float %b to bfloat
  %z = fptrunc float %c to bfloat
  %sum = call bfloat @llvm.fma.bf16(bfloat %x, bfloat %y, bfloat %z)
  %wide = fpext bfloat %sum to float
  ret float %wide
}
