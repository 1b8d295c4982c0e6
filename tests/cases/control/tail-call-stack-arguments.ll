; A tail call reuses its caller's stack arguments, here two that change places.
; TARGETS: aarch64
; LEVELS: -O2
; CALL: ping(3000001, 1, 2, 3, 4, 5, 6, 7, 8, 9) = 98
define i64 @ping(i64 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %i) {
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %done, label %more
more:
  %m = sub i64 %n, 1
  %r = tail call i64 @ping(i64 %m, i64 %b, i64 %a, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %i, i64 %h)
  ret i64 %r
done:
  %tens = mul i64 %h, 10
  %digits = add i64 %tens, %i
  ret i64 %digits
}
