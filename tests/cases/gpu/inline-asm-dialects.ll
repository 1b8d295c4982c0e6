; Only the first of several dialects counts.
; TARGETS: nvptx64
; CALL: first(5) = 8
define i32 @first(i32 %x) {
  %r = call i32 asm "$(add$|sub$).s32 $0, $1, 3;", "=r,r"(i32 %x)
  ret i32 %r
}
