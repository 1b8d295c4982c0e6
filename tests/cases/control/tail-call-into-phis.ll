; The result of a tail call is the last input of a phi, and another phi follows.
; TARGETS: aarch64
; CALL: pick(32) = 32
; CALL: pick(0) = 5
define i64 @same(i64 %x) noinline {
  ret i64 %x
}

define i64 @pick(i64 %x) {
entry:
  %zero = icmp eq i64 %x, 0
  br i1 %zero, label %call, label %done
call:
  %called = tail call i64 @same(i64 5)
  br label %done
done:
  %result = phi i64 [%x, %entry], [%called, %call]
  %unused = phi i64 [77, %entry], [1, %call]
  ret i64 %result
}
