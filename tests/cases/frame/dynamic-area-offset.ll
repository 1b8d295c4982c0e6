; AddressSanitizer finds the newest dynamic block by its distance from the stack pointer.
; TARGETS: aarch64
; CALL: missed_by(32) = 0
; CALL: missed_by_with_arguments(48) = 0
define i64 @missed_by(i64 %bytes) {
  %block = alloca i8, i64 %bytes, align 16
  store volatile i8 1, ptr %block
  %stack = call ptr @llvm.stacksave.p0()
  %offset = call i64 @llvm.get.dynamic.area.offset.i64()
  %found = getelementptr i8, ptr %stack, i64 %offset
  %miss = call i64 @distance(ptr %found, ptr %block)
  ret i64 %miss
}

; The call comes after the question.
define i64 @missed_by_with_arguments(i64 %bytes) {
  %block = alloca i8, i64 %bytes, align 16
  store volatile i8 1, ptr %block
  %stack = call ptr @llvm.stacksave.p0()
  %offset = call i64 @llvm.get.dynamic.area.offset.i64()
  %found = getelementptr i8, ptr %stack, i64 %offset
  %miss = call i64 @distance_on_stack([8 x i64] zeroinitializer, ptr %found, ptr %block)
  ret i64 %miss
}

define i64 @distance(ptr %to, ptr %from) {
  %high = ptrtoint ptr %to to i64
  %low = ptrtoint ptr %from to i64
  %distance = sub i64 %high, %low
  ret i64 %distance
}

define i64 @distance_on_stack([8 x i64] %registers, ptr %to, ptr %from) {
  %distance = call i64 @distance(ptr %to, ptr %from)
  ret i64 %distance
}
