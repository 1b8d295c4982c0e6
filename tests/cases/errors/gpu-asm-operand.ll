; Inline assembly names an operand that it does not have.
; TARGETS: nvptx64 nvptx
; ERROR: in @f: inline assembly has no operand $2

define i32 @f(i32 %a) {
  %r = call i32 asm "add.s32 $0, $1, $2;", "=r,r"(i32 %a)
  ret i32 %r
}
