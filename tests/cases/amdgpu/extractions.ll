; An extraction folds into its user, whatever defines the register that it reads. A result of inline assembly is never
; taken for an extraction, whatever its text and its operands look like.
; TARGETS: gfx803 gfx900
; CALL: of_result(0x12345678, 1) = 0xa8
; CALL: result_itself(0x12345678, 1) = 0x1235
; CHECK-LABEL: {{^}}of_result:
; CHECK:       v_not_b32 [[MADE:v[0-9]+]], v0
; CHECK:       v_xor_b32_sdwa v0, [[MADE]], v1 {{.*}}src0_sel:BYTE_1
; CHECK-LABEL: {{^}}result_itself:
; CHECK:       v_xor_b32_e32
define i32 @of_result(i32 %a, i32 %b) {
  %made = call i32 asm "v_not_b32 $0, $1", "=v,v"(i32 %a)
  %shifted = lshr i32 %made, 8
  %byte = and i32 %shifted, 255
  %result = xor i32 %byte, %b
  ret i32 %result
}

define i32 @result_itself(i32 %a, i32 %b) {
  %made = call i32 asm "v_lshrrev_b32 $0, $1, $2", "=v,s,v"(i32 16, i32 %a)
  %result = xor i32 %made, %b
  ret i32 %result
}
