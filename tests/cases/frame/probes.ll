; A frame of several pages touches each page as it grows.
; TARGETS: aarch64
; CALL: far(5) = 5
; CHECK-LABEL: far:
; CHECK-COUNT-3: str xzr, [sp]
; CHECK-NOT: str xzr
define i64 @far(i64 %x) "probe-stack"="inline-asm" {
  %space = alloca [1300 x i64]
  %last = getelementptr i64, ptr %space, i64 1299
  store volatile i64 %x, ptr %last
  %back = load volatile i64, ptr %last
  ret i64 %back
}
