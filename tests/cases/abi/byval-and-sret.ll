; A byval argument is the callee's own aligned copy, and an sret pointer takes no argument register.
; TARGETS: aarch64 nvptx64
; CALL: keeps_original(5) = 5012
; CALL: after_stack_arguments(7) = 45
; CALL: forwards(3) = 3010
; CALL: large(9) = 9
; CALL: through_sret(10) = 38
%triple = type { i64, i32, i8 }

define i64 @spoil(ptr byval(%triple) align 8 %p) noinline {
  %first = load i64, ptr %p
  store volatile i64 -1, ptr %p
  %at = getelementptr %triple, ptr %p, i64 0, i32 2
  %byte = load i8, ptr %at
  %last = zext i8 %byte to i64
  %sum = add i64 %first, %last
  ret i64 %sum
}

define i64 @keeps_original(i64 %x) {
  %p = alloca %triple
  %value = insertvalue %triple { i64 0, i32 6, i8 7 }, i64 %x, 0
  store %triple %value, ptr %p
  %sum = call i64 @spoil(ptr byval(%triple) align 8 %p)
  %kept = load i64, ptr %p
  %scaled = mul i64 %kept, 1000
  %r = add i64 %scaled, %sum
  ret i64 %r
}

define i64 @late(i64, i64, i64, i64, i64, i64, i64, i64, i8 %a, ptr byval([3 x i8]) align 1 %b,
                 ptr byval(i128) align 16 %c, i64 %d) noinline {
  %at = getelementptr i8, ptr %b, i64 2
  %third = load i8, ptr %at
  %bytes = add i8 %a, %third
  %small = zext i8 %bytes to i64
  %wide = load i64, ptr %c
  %slot = alloca ptr
  store volatile ptr %c, ptr %slot
  %address = load volatile i64, ptr %slot
  %misaligned = and i64 %address, 15
  %s1 = add i64 %small, %wide
  %s2 = add i64 %s1, %misaligned
  %s3 = add i64 %s2, %d
  ret i64 %s3
}

@three = constant [3 x i8] [i8 1, i8 2, i8 3]
@wide = constant i128 26

define i64 @after_stack_arguments(i64 %x) {
  %r = call i64 @late(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i8 9, ptr byval([3 x i8]) align 1 @three,
                      ptr byval(i128) align 16 @wide, i64 %x)
  ret i64 %r
}

define i64 @pass_on(ptr byval(%triple) align 8 %p) noinline {
  %r = tail call i64 @spoil(ptr byval(%triple) align 8 %p)
  ret i64 %r
}

define i64 @forwards(i64 %x) {
  %p = alloca %triple
  %first = add i64 %x, 3000
  %value = insertvalue %triple { i64 0, i32 6, i8 7 }, i64 %first, 0
  store %triple %value, ptr %p
  %r = call i64 @pass_on(ptr byval(%triple) align 8 %p)
  ret i64 %r
}

define i64 @last_of(i64 %before, ptr byval([1000 x i64]) align 8 %p, i64 %after) noinline {
  %at = getelementptr i64, ptr %p, i64 999
  %last = load i64, ptr %at
  %difference = sub i64 %before, %after
  %r = add i64 %last, %difference
  ret i64 %r
}

; A copy this long may be a call to memcpy, which must not lose the other arguments.
define i64 @large(i64 %x) {
  %p = alloca [1000 x i64]
  %at = getelementptr i64, ptr %p, i64 999
  store i64 4, ptr %at
  %r = call i64 @last_of(i64 %x, ptr byval([1000 x i64]) align 8 %p, i64 4)
  ret i64 %r
}

define void @make(ptr sret([3 x i64]) %out, i64 %a, i64, i64, i64, i64, i64, i64, i64 %h) noinline {
  %first = insertvalue [3 x i64] [i64 0, i64 20, i64 0], i64 %a, 0
  %all = insertvalue [3 x i64] %first, i64 %h, 2
  store [3 x i64] %all, ptr %out
  ret void
}

define i64 @through_sret(i64 %x) {
  %p = alloca [3 x i64]
  call void @make(ptr sret([3 x i64]) %p, i64 %x, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8)
  %all = load <3 x i64>, ptr %p, align 8
  %r = call i64 @llvm.vector.reduce.add(<3 x i64> %all)
  ret i64 %r
}
