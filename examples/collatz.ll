; How many steps of the Collatz sequence lead from n to 1.
; CALL: collatz(1) = 0
; CALL: collatz(27) = 111
target triple = "aarch64-unknown-linux-gnu"

define i32 @collatz(i64 %start) {
entry:
  %trivial = icmp ult i64 %start, 2
  br i1 %trivial, label %done, label %loop

loop:
  %n = phi i64 [ %start, %entry ], [ %next, %loop ]
  %steps = phi i32 [ 0, %entry ], [ %counted, %loop ]
  %low = and i64 %n, 1
  %even = icmp eq i64 %low, 0
  %half = lshr i64 %n, 1
  %triple = mul i64 %n, 3
  %grown = add i64 %triple, 1
  %next = select i1 %even, i64 %half, i64 %grown
  %counted = add i32 %steps, 1
  %arrived = icmp eq i64 %next, 1
  br i1 %arrived, label %done, label %loop

done:
  %result = phi i32 [ 0, %entry ], [ %counted, %loop ]
  ret i32 %result
}
