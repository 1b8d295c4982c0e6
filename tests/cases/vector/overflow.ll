; An overflow intrinsic on vectors gives a flag for each lane.
; CALL: add_or_zero(<2147483647, 1, -2147483648, -1>, <1, 2, -1, 1>) = <0, 3, 0, 0>
define <4 x i32> @add_or_zero(<4 x i32> %a, <4 x i32> %b) {
  %both = call { <4 x i32>, <4 x i1> } @llvm.sadd.with.overflow.v4i32(<4 x i32> %a, <4 x i32> %b)
  %sum = extractvalue { <4 x i32>, <4 x i1> } %both, 0
  %overflows = extractvalue { <4 x i32>, <4 x i1> } %both, 1
  %r = select <4 x i1> %overflows, <4 x i32> zeroinitializer, <4 x i32> %sum
  ret <4 x i32> %r
}
