; TARGETS: aarch64
; ERROR: a musttail call in a variadic function must have that function's type
declare i32 @callee(ptr, ...)

define i32 @thunk(half %unused, ...) {
  %r = musttail call i32 (ptr, ...) @callee(ptr null, ...)
  ret i32 %r
}
