; A GPU has no math library.
; TARGETS: nvptx64 nvptx
; ERROR: in @f: llvm.exp.f32 needs a math library

define float @f(float %a) {
  %r = call float @llvm.exp.f32(float %a)
  ret float %r
}
