; musttail holds at every level, and a `tail` call that needs more stack than its caller got stays a call.
; TARGETS: aarch64
; CALL: count(3000000, 0) = 9000000
; CALL: grows(5) = 14
define i64 @count(i64 %n, i64 %sum) {
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %done, label %more
more:
  %m = sub i64 %n, 1
  %grown = add i64 %sum, 3
  %r = musttail call i64 @count(i64 %m, i64 %grown)
  ret i64 %r
done:
  ret i64 %sum
}

define i64 @last_two(i64, i64, i64, i64, i64, i64, i64, i64, i64 %a, i64 %b) noinline {
  %r = add i64 %a, %b
  ret i64 %r
}

define i64 @grows(i64 %x) {
  %r = tail call i64 @last_two(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 %x)
  ret i64 %r
}
