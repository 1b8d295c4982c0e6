; Only arrays of 64-bit integers, floats and vectors stay together. Narrower members are separate arguments.
; TARGETS: aarch64
; CALL: middle_member(0, 0, 0, 0, 0, 0, 0, [1, 2, 3]) = 2
define i32 @middle_member(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, [3 x i32] %array) {
  %middle = extractvalue [3 x i32] %array, 1
  ret i32 %middle
}
