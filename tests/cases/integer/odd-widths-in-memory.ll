; A store of an odd width writes just its own bytes, and a load reads just those.
; CALL: store_24(0) = 0xFFFFFFFF000000FF
; CALL: store_40(0x0102030405) = 0xFFFF0102030405FF
; CALL: store_1(true) = 0xFFFFFFFFFFFF01FF
; CALL: load_56(0x1182030405060708) = 0xFF82030405060708
; CALL: store_72(0) = 0xFFFFFFFFFFFF000000000000000000FF
define i64 @store_24(i24 %x) {
  %p = alloca i64
  store volatile i64 -1, ptr %p
  %at = getelementptr i8, ptr %p, i64 1
  store i24 %x, ptr %at, align 1
  %r = load volatile i64, ptr %p
  ret i64 %r
}

define i64 @store_40(i40 %x) {
  %p = alloca i64
  store volatile i64 -1, ptr %p
  %at = getelementptr i8, ptr %p, i64 1
  store i40 %x, ptr %at, align 1
  %r = load volatile i64, ptr %p
  ret i64 %r
}

define i64 @store_1(i1 %x) {
  %p = alloca i64
  store volatile i64 -1, ptr %p
  %at = getelementptr i8, ptr %p, i64 1
  store i1 %x, ptr %at
  %r = load volatile i64, ptr %p
  ret i64 %r
}

define i64 @load_56(i64 %x) {
  %p = alloca i64
  store volatile i64 %x, ptr %p
  %narrow = load volatile i56, ptr %p
  %r = sext i56 %narrow to i64
  ret i64 %r
}

define i128 @store_72(i72 %x) {
  %p = alloca i128
  store volatile i128 -1, ptr %p
  %at = getelementptr i8, ptr %p, i64 1
  store i72 %x, ptr %at, align 1
  %r = load volatile i128, ptr %p
  ret i128 %r
}
