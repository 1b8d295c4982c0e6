; Operations that AArch64 does in one instruction become that instruction.
; TARGETS: aarch64
; CALL: multiply_add(3, 4, 5) = 17
; CALL: bit_field(0x12345678) = 0x67
; CALL: shifted_operand(1, 2) = 17
; CALL: by_ten(4294967295) = 429496729

; CHECK-LABEL: multiply_add:
; CHECK: madd x0,
define i64 @multiply_add(i64 %a, i64 %b, i64 %c) {
  %product = mul i64 %a, %b
  %r = add i64 %product, %c
  ret i64 %r
}

; CHECK-LABEL: bit_field:
; CHECK: ubfx w0, w0, #4, #8
define i32 @bit_field(i32 %x) {
  %shifted = lshr i32 %x, 4
  %r = and i32 %shifted, 255
  ret i32 %r
}

; CHECK-LABEL: shifted_operand:
; CHECK: add x0, x0, x1, lsl #3
define i64 @shifted_operand(i64 %a, i64 %b) {
  %shifted = shl i64 %b, 3
  %r = add i64 %a, %shifted
  ret i64 %r
}

; CHECK-LABEL: element:
; CHECK: ldrsh w0, [x0, w1, sxtw #1]
define i32 @element(ptr %p, i32 %i) {
  %index = sext i32 %i to i64
  %at = getelementptr inbounds i16, ptr %p, i64 %index
  %value = load i16, ptr %at
  %r = sext i16 %value to i32
  ret i32 %r
}

; CHECK-LABEL: by_ten:
; CHECK-NOT: udiv
; CHECK: ret
define i32 @by_ten(i32 %x) {
  %r = udiv i32 %x, 10
  ret i32 %r
}
