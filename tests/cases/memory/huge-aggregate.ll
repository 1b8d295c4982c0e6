; An aggregate of 80,008 bytes is copied when it is loaded, so a later store does not change the value.
; TARGETS: aarch64
; CALL: snapshot(7) = 7012
%record = type { i64, [20000 x i32] }

@first = internal global %record zeroinitializer
@second = internal global %record zeroinitializer

define i32 @snapshot(i32 %x) {
  %last = getelementptr %record, ptr @first, i64 0, i32 1, i64 19999
  store i32 %x, ptr %last
  %whole = load %record, ptr @first
  store %record zeroinitializer, ptr @first
  %changed = insertvalue %record %whole, i32 5, 1, 3
  store %record %changed, ptr @second
  %kept = extractvalue %record %whole, 1, 19999
  %copied = load i32, ptr getelementptr (%record, ptr @second, i64 0, i32 1, i64 19999)
  %inserted = load i32, ptr getelementptr (%record, ptr @second, i64 0, i32 1, i64 3)
  %cleared = load i32, ptr %last
  %thousands = mul i32 %kept, 1000
  %a = add i32 %thousands, %copied
  %b = add i32 %a, %inserted
  %c = add i32 %b, %cleared
  ret i32 %c
}
