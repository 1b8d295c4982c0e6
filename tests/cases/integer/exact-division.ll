; An exact quotient, such as the distance between two elements, needs no high product.
; CALL: elements(-72) = -3
; CALL: elements(2400000000000) = 100000000000
; CALL: backwards(-120) = 10
; CALL: unsigned(4294967280) = 178956970
; CHECK-LABEL: elements:
; CHECK-NOT: mulh
; CHECK: ret
define i64 @elements(i64 %bytes) {
  %r = sdiv exact i64 %bytes, 24
  ret i64 %r
}

define i8 @backwards(i8 %bytes) {
  %r = sdiv exact i8 %bytes, -12
  ret i8 %r
}

define i32 @unsigned(i32 %bytes) {
  %r = udiv exact i32 %bytes, 24
  ret i32 %r
}
