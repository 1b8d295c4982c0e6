; The low half of a vector may stay in a register that a call keeps only in half, and the allocator's checker must know it.
; TARGETS: aarch64
; CALL: spread(<1, 2, 3, 4>, 2) = <1, 5, 2, 6>
@kept = global <4 x i32> zeroinitializer

define void @nothing() noinline {
  ret void
}

define <4 x i32> @spread(<4 x i32> %all, i32 %turns) {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %mixed = shufflevector <4 x i32> %all, <4 x i32> <i32 5, i32 6, i32 7, i32 8>, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  store <4 x i32> %mixed, ptr @kept
  call void @nothing()
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, %turns
  br i1 %again, label %loop, label %done
done:
  %result = load <4 x i32>, ptr @kept
  ret <4 x i32> %result
}
