; `${:private}` and `${:uid}` make a label of the statement's own.
; TARGETS: nvptx64
; CALL: skip(5) = 6
define i32 @skip(i32 %x) {
  %r = call i32 asm "add.s32 $0, $1, 1; bra ${:private}over${:uid}; add.s32 $0, $0, 10; ${:private}over${:uid}:", "=r,r"(i32 %x)
  ret i32 %r
}
