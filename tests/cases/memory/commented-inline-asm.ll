; Rust hides a value from the optimizer with a statement that is only a comment.
; TARGETS: aarch64
; CALL: hidden(41) = 42
define i64 @hidden(i64 %x) {
  %same = call i64 asm "/*${0}*/ // and a remark\0A", "=&r,0"(i64 %x)
  %r = add i64 %same, 1
  ret i64 %r
}
