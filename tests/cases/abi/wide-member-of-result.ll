; In a result, an integer of two words takes the next two registers, even or not.
; TARGETS: aarch64
; CALL: pair() = {1, 2}
define { i8, i128 } @pair() {
  ret { i8, i128 } { i8 1, i128 2 }
}
