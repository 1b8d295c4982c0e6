; A local whose address is made only in front of a loop still needs a place in the frame.
; CALL: sum(4) = 10
define i32 @sum(i32 %count) {
entry:
  %local = alloca i32
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  store volatile i32 %left, ptr %local
  %term = load volatile i32, ptr %local
  %more = add i32 %sum, %term
  %fewer = add i32 %left, -1
  %again = icmp ne i32 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
