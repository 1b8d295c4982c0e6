; Recursion far deeper than the stack allows, unless each tail call reuses its caller's frame.
; TARGETS: aarch64
; LEVELS: -O2
; CALL: is_even(3000001) = false
; CALL: indirect(3000000, 0) = 6000000
; CALL: with_frame(3000000, 0) = 1500000
define i1 @is_even(i64 %n) {
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %done, label %more
more:
  %m = sub i64 %n, 1
  %r = tail call i1 @is_odd(i64 %m)
  ret i1 %r
done:
  ret i1 true
}

; The call returns by way of a phi, as it does in a front end's output.
define i1 @is_odd(i64 %n) {
entry:
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %done, label %more
more:
  %m = sub i64 %n, 1
  %even = tail call i1 @is_even(i64 %m)
  br label %done
done:
  %r = phi i1 [ false, %entry ], [ %even, %more ]
  ret i1 %r
}

@next = global ptr @indirect

define i64 @indirect(i64 %n, i64 %sum) {
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %done, label %more
more:
  %m = sub i64 %n, 1
  %grown = add i64 %sum, 2
  %callee = load volatile ptr, ptr @next
  %r = tail call i64 %callee(i64 %m, i64 %grown)
  ret i64 %r
done:
  ret i64 %sum
}

define double @step() noinline {
  ret double 0.5
}

define double @with_frame(i64 %n, double %sum) {
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %done, label %more
more:
  %step = call double @step()
  %m = sub i64 %n, 1
  %grown = fadd double %sum, %step
  %r = tail call double @with_frame(i64 %m, double %grown)
  ret double %r
done:
  ret double %sum
}
