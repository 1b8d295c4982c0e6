; The sign bit is a power of two as a divisor without sign.
; CALL: remainder(-2) = 9223372036854775806
define i64 @remainder(i64 %x) {
  %r = urem i64 %x, -9223372036854775808
  ret i64 %r
}
