; Copies of unknown length are loops, in the direction that an overlap needs, and no access is misaligned.
; TARGETS: nvptx64 nvptx
; CALL: shift(1, 0, 5) = 0x0807050403020101
; CALL: shift(0, 2, 5) = 0x0807060706050403
; CALL: shift(3, 0, 0) = 0x0807060504030201
; CALL: fill(171, 1021) = 0x00ABABAB

define i64 @shift(i32 %to, i32 %from, i32 %count) {
  %bytes = alloca i64
  store i64 u0x0807060504030201, ptr %bytes
  %target = getelementptr i8, ptr %bytes, i32 %to
  %source = getelementptr i8, ptr %bytes, i32 %from
  call void @llvm.memmove.p0.p0.i32(ptr %target, ptr %source, i32 %count, i1 false)
  %all = load i64, ptr %bytes
  ret i64 %all
}

define i32 @fill(i8 %byte, i32 %at) {
  %bytes = alloca [1040 x i8], align 16
  call void @llvm.memset.p0.i32(ptr align 16 %bytes, i8 0, i32 1040, i1 false)
  call void @llvm.memset.p0.i32(ptr align 16 %bytes, i8 %byte, i32 1024, i1 false)
  %place = getelementptr i8, ptr %bytes, i32 %at
  %word = load i32, ptr %place, align 1
  ret i32 %word
}
