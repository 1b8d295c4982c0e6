; Older IR keeps a half in an i16, and converts it with an intrinsic. libdevice has NVVM's own name for a quick tanh.
; TARGETS: nvptx64
; CALL: widen(0x3e00) = 1.5
; CALL: saturated(100.0) = 1.0
define float @widen(i16 %bits) {
  %r = call float @llvm.convert.from.fp16.f32(i16 %bits)
  ret float %r
}

define float @saturated(float %x) {
  %r = call float @llvm.nvvm.tanh.approx.f32(float %x)
  ret float %r
}
