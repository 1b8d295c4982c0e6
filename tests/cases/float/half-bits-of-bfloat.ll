; The two types have one width, so the way between them leads through float.
; TARGETS: aarch64 amdgpu
; CALL: to_half(16320) = 15872
; CALL: from_half(15872) = 16320
define i16 @to_half(i16 %bits) {
  %value = bitcast i16 %bits to bfloat
  %half = call i16 @llvm.convert.to.fp16.bf16(bfloat %value)
  ret i16 %half
}

define i16 @from_half(i16 %half) {
  %value = call bfloat @llvm.convert.from.fp16.bf16(i16 %half)
  %bits = bitcast bfloat %value to i16
  ret i16 %bits
}
