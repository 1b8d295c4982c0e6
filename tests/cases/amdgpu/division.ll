; A quotient of 24-bit values is exact, though a float estimate is one too high.
; TARGETS: amdgpu
; CALL: split(16072121, 11) = {1461101, 10}
; CALL: split(16777215, 1) = {16777215, 0}
; CALL: wide(0xffffffffffffffff, 0x100000001) = {4294967295, 0}
; CALL: wide(0xfffffffffffffffe, 0xffffffffffffffff) = {0, 0xfffffffffffffffe}
; CALL: flushing(0x3810000000000000, 3.0) = 0.0
; CALL: root(0x36A0000000000000) = 0x3B46A09E60000000
define {i32, i32} @split(i32 %a, i32 %b) {
  %index = and i32 %a, 16777215
  %width = and i32 %b, 16777215
  %row = udiv i32 %index, %width
  %column = urem i32 %index, %width
  %first = insertvalue {i32, i32} poison, i32 %row, 0
  %both = insertvalue {i32, i32} %first, i32 %column, 1
  ret {i32, i32} %both
}

define {i64, i64} @wide(i64 %a, i64 %b) {
  %quotient = udiv i64 %a, %b
  %remainder = urem i64 %a, %b
  %first = insertvalue {i64, i64} poison, i64 %quotient, 0
  %both = insertvalue {i64, i64} %first, i64 %remainder, 1
  ret {i64, i64} %both
}

; The mode is left as the function says that it is.
define float @flushing(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %quotient = fdiv float %a, %b
  %tiny = fmul float %a, 0.25
  %sum = fadd float %quotient, %tiny
  ; Back to the caller's mode, which keeps subnormal numbers.
  call void @llvm.amdgcn.s.setreg(i32 2305, i32 3)
  ret float %sum
}

define float @root(float %a) {
  %root = call float @llvm.sqrt.f32(float %a)
  ret float %root
}
