; Variadic and indirect calls, and globals that point at each other and at functions.
; TARGETS: nvptx64 nvptx
; CALL: variadic(2) = 42
; CALL: two_steps(0) = 10
; CALL: indirect(20) = 40

%node = type { ptr, i32, ptr }
@ring.head = internal global %node { ptr @ring.tail, i32 10, ptr @param0 }
@ring.tail = internal global %node { ptr @ring.head, i32 20, ptr null }

define i32 @sum(i32 %first, ...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %second = va_arg ptr %list, i32
  %third = va_arg ptr %list, double
  %whole = fptosi double %third to i32
  %partial = add i32 %first, %second
  %sum = add i32 %partial, %whole
  ret i32 %sum
}

define i32 @variadic(i32 %first) {
  %sum = call i32 (i32, ...) @sum(i32 %first, i32 10, double 30.0)
  ret i32 %sum
}

define i32 @two_steps(i32 %unused) {
  %one = load ptr, ptr @ring.head
  %two = load ptr, ptr %one
  %field = getelementptr %node, ptr %two, i32 0, i32 1
  %value = load i32, ptr %field
  ret i32 %value
}

; A call's own first argument has this name.
define internal i32 @param0(i32 %value) {
  %twice = shl i32 %value, 1
  ret i32 %twice
}

define i32 @indirect(i32 %value) {
  %function = load ptr, ptr getelementptr (%node, ptr @ring.head, i32 0, i32 2)
  %once = call i32 %function(i32 10)
  %result = call i32 @param0(i32 %once)
  ret i32 %result
}
