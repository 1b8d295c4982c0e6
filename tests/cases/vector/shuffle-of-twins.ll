; The two sources of the shuffle turn out to be one value, so its lanes 4 and up name the same register.
; TARGETS: aarch64
; CALL: twins(<1, 2, 3, 4>) = <2, 1, 4, 3>
define <4 x i32> @twins(<4 x i32> %v) {
  %a = add <4 x i32> %v, zeroinitializer
  %b = add <4 x i32> %v, zeroinitializer
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 1, i32 4, i32 7, i32 2>
  ret <4 x i32> %r
}
