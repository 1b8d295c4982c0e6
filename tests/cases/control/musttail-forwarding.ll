; musttail with copies on the stack, a result in memory and variadic arguments, and the tail calls of tailcc.
; TARGETS: aarch64
; CALL: copies(1000001) = 21
; CALL: large() = 7
; CALL: forwards() = 7
; CALL: promised() = 3000000
%pair = type [3 x i64]

define i64 @swap(i64 %n, ptr byval(%pair) %a, ptr byval(%pair) %b) {
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %done, label %more
more:
  %m = sub i64 %n, 1
  %r = musttail call i64 @swap(i64 %m, ptr byval(%pair) %b, ptr byval(%pair) %a)
  ret i64 %r
done:
  %x = load i64, ptr %a
  %y = load i64, ptr %b
  %tens = mul i64 %x, 10
  %both = add i64 %tens, %y
  ret i64 %both
}

@one = constant %pair [i64 1, i64 0, i64 0]
@two = constant %pair [i64 2, i64 0, i64 0]

define i64 @copies(i64 %n) {
  %r = call i64 @swap(i64 %n, ptr byval(%pair) @one, ptr byval(%pair) @two)
  ret i64 %r
}

define [10 x i64] @ten(i64 %last) noinline {
  %r = insertvalue [10 x i64] zeroinitializer, i64 %last, 9
  ret [10 x i64] %r
}

define [10 x i64] @ten_again(i64 %last) noinline {
  %r = musttail call [10 x i64] @ten(i64 %last)
  ret [10 x i64] %r
}

define i64 @large() {
  %all = call [10 x i64] @ten_again(i64 7)
  %r = extractvalue [10 x i64] %all, 9
  ret i64 %r
}

@format = constant [10 x i8] c"%d %.2f%s\00"
@empty = constant i8 0
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @getpid()

define i32 @thunk(ptr %buffer, i64 %size, ptr %unused, ...) {
  call i32 @getpid()
  %r = musttail call i32 (ptr, i64, ptr, ...) @snprintf(ptr %buffer, i64 %size, ptr @format, ...)
  ret i32 %r
}

define i32 @forwards() {
  %r = call i32 (ptr, i64, ptr, ...) @thunk(ptr null, i64 0, ptr null, i32 42, double 1.5, ptr @empty)
  ret i32 %r
}

define tailcc i64 @count(i64 %n, i64 %sum) {
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %done, label %more
more:
  %m = sub i64 %n, 1
  %grown = add i64 %sum, 1
  %r = tail call tailcc i64 @count(i64 %m, i64 %grown)
  ret i64 %r
done:
  ret i64 %sum
}

define i64 @promised() {
  %r = call tailcc i64 @count(i64 3000000, i64 0)
  ret i64 %r
}
