; A vector whose lane count is no power of two, and which does not widen to one register, is passed lane by lane.
; TARGETS: aarch64
; CALL: last_byte(<1, 2, 3>) = 3
; CALL: last_word(<1, 2, 3>) = 3
define i8 @last_byte(<3 x i8> %vector) {
  %last = extractelement <3 x i8> %vector, i32 2
  ret i8 %last
}

define i64 @last_word(<3 x i64> %vector) {
  %last = extractelement <3 x i64> %vector, i32 2
  ret i64 %last
}
