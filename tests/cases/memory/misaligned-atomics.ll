; Atomics that no instruction can do go to the library's routines. These stand in for them, and note the ordering.
; TARGETS: aarch64
; CALL: store_and_load(258) = 258
; CALL: last_ordering() = 2
; CALL: add(5) = <258, 263>
; CALL: last_ordering() = 5
; CALL: swap(1.5) = 1.5
; CALL: exchange(7) = {7, true}
; CALL: exchange(8) = {7, false}
; CALL: last_ordering() = 4
; CALL: wide(3) = 6
@bytes = internal global [40 x i8] zeroinitializer, align 16
@ordering = internal global i32 0

define void @__atomic_load(i64 %size, ptr %at, ptr %old, i32 %ordering) {
  call void @llvm.memcpy.p0.p0.i64(ptr %old, ptr %at, i64 %size, i1 false)
  store i32 %ordering, ptr @ordering
  ret void
}

define void @__atomic_store(i64 %size, ptr %at, ptr %new, i32 %ordering) {
  call void @llvm.memcpy.p0.p0.i64(ptr %at, ptr %new, i64 %size, i1 false)
  ret void
}

define void @__atomic_exchange(i64 %size, ptr %at, ptr %new, ptr %old, i32 %ordering) {
  call void @__atomic_load(i64 %size, ptr %at, ptr %old, i32 %ordering)
  call void @__atomic_store(i64 %size, ptr %at, ptr %new, i32 %ordering)
  ret void
}

define i1 @__atomic_compare_exchange(i64 %size, ptr %at, ptr %expected, ptr %new, i32 %ordering, i32 %on.failure) {
  %difference = call i32 @memcmp(ptr %at, ptr %expected, i64 %size)
  %same = icmp eq i32 %difference, 0
  call void @__atomic_load(i64 %size, ptr %at, ptr %expected, i32 %ordering)
  %kept = select i1 %same, ptr %new, ptr %expected
  call void @__atomic_store(i64 %size, ptr %at, ptr %kept, i32 %ordering)
  ret i1 %same
}
declare i32 @memcmp(ptr, ptr, i64)

define i32 @last_ordering() {
  %r = load i32, ptr @ordering
  ret i32 %r
}

define i16 @store_and_load(i16 %x) {
  store atomic i16 %x, ptr getelementptr (i8, ptr @bytes, i64 15) release, align 1
  %r = load atomic i16, ptr getelementptr (i8, ptr @bytes, i64 15) acquire, align 1
  ret i16 %r
}

define <2 x i16> @add(i16 %x) {
  %old = atomicrmw add ptr getelementptr (i8, ptr @bytes, i64 15), i16 %x seq_cst, align 1
  %new = load i16, ptr getelementptr (i8, ptr @bytes, i64 15), align 1
  %first = insertelement <2 x i16> poison, i16 %old, i32 0
  %r = insertelement <2 x i16> %first, i16 %new, i32 1
  ret <2 x i16> %r
}

define double @swap(double %x) {
  %first = atomicrmw xchg ptr getelementptr (i8, ptr @bytes, i64 12), double %x monotonic, align 4
  %r = atomicrmw xchg ptr getelementptr (i8, ptr @bytes, i64 12), double 0.0 monotonic, align 4
  ret double %r
}

define { i32, i1 } @exchange(i32 %expected) {
  store i32 7, ptr getelementptr (i8, ptr @bytes, i64 14), align 2
  %r = cmpxchg ptr getelementptr (i8, ptr @bytes, i64 14), i32 %expected, i32 9 acq_rel acquire, align 2
  ret { i32, i1 } %r
}

define i64 @wide(i64 %x) {
  %low = zext i64 %x to i256
  %high = shl i256 %low, 192
  store atomic i256 %high, ptr @bytes seq_cst, align 16
  %old = atomicrmw add ptr @bytes, i256 %high seq_cst, align 16
  %r = load i64, ptr getelementptr (i8, ptr @bytes, i64 24)
  ret i64 %r
}
