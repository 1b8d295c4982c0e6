; A frozen value is the same at each use, also where it only turns out to be undefined later.
; llc fails this test.
; TARGETS: aarch64
; CALL: frozen_truncation() = 0
define i32 @flip(i32 %x, i32 %mask) noinline {
  %flipped = xor i32 %x, %mask
  ret i32 %flipped
}

define i32 @frozen_truncation() {
  %narrow = trunc i64 undef to i32
  %fixed = freeze i32 %narrow
  %first = call i32 @flip(i32 %fixed, i32 85)
  %second = call i32 @flip(i32 %fixed, i32 85)
  %difference = sub i32 %first, %second
  ret i32 %difference
}
