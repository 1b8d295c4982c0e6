; A test for equality raises no exception for a quiet NaN. Bit 0 of each result is the answer, and bit 1 the exception.
; TARGETS: aarch64
; CALL: differs(nan, 1.0) = 0
; CALL: differs(2.0, 1.0) = 1
; CALL: differs(1.0, 1.0) = 0
; CALL: equal_or_unordered(nan, 1.0) = 1
; CALL: equal_or_unordered(0.5, 1.0) = 0
; CALL: equal_or_unordered(1.0, 1.0) = 1
define i64 @differs(double %x, double %y) {
  %a = call fp128 @widen(double %x)
  %b = call fp128 @widen(double %y)
  %answer = fcmp one fp128 %a, %b
  %both = call i64 @with_exception(i1 %answer)
  ret i64 %both
}

define i64 @equal_or_unordered(double %x, double %y) {
  %a = call fp128 @widen(double %x)
  %b = call fp128 @widen(double %y)
  %answer = fcmp ueq fp128 %a, %b
  %both = call i64 @with_exception(i1 %answer)
  ret i64 %both
}

define fp128 @widen(double %x) {
  %wide = fpext double %x to fp128
  call void @llvm.aarch64.set.fpsr(i64 0)
  ret fp128 %wide
}

define i64 @with_exception(i1 %answer) {
  %status = call i64 @llvm.aarch64.get.fpsr()
  %invalid = and i64 %status, 1
  %high = shl i64 %invalid, 1
  %low = zext i1 %answer to i64
  %both = or i64 %high, %low
  ret i64 %both
}
