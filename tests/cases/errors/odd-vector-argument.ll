; llc passes such a vector lane by lane, so passing it in one register would be silently wrong.
; TARGETS: aarch64
; ERROR: in @first: passing or returning <3 x i8> is not supported
define i8 @first(<3 x i8> %v) {
  %r = extractelement <3 x i8> %v, i32 0
  ret i8 %r
}
