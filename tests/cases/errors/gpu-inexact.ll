; An approximation is made only where the IR allows one.
; TARGETS: nvptx64 nvptx
; ERROR: in @f: llvm.sin.f32 has only an approximation

define float @f(float %a) {
  %r = call float @llvm.sin.f32(float %a)
  ret float %r
}
