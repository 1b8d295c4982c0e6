; Only the first of several dialects counts, and a lone `$|` is a bar.
; TARGETS: aarch64
; CALL: first(5) = 8
define i32 @first(i32 %x) {
  %r = call i32 asm "$(add$|sub$) ${0:w}, ${1:w}, #(1 $| 2)", "=r,r"(i32 %x)
  ret i32 %r
}
