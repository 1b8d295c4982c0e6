; clang writes the bars of an absolute value as `$|`, which also parts dialects. Only the first dialect counts.
; TARGETS: amdgpu
; CALL: magnitude(-2.5) = 3.5
define float @magnitude(float %x) {
  %r = call float asm "$(v_add_f32_e64$|v_mul_f32_e64$) $0, $|$1$|, 1.0", "=v,v"(float %x)
  ret float %r
}
