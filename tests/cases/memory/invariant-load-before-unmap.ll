; Invariant memory keeps its value only while it exists, so a load must not sink past a call.
; TARGETS: aarch64
; CALL: read_fresh_page(true) = 0
define i64 @read_fresh_page(i1 %wanted) {
  %page = call ptr @mmap(ptr null, i64 4096, i32 1, i32 34, i32 -1, i64 0)
  %value = load i64, ptr %page, !invariant.load !0
  call i32 @munmap(ptr %page, i64 4096)
  br i1 %wanted, label %yes, label %no
yes:
  ret i64 %value
no:
  ret i64 3
}

declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare i32 @munmap(ptr, i64)

!0 = !{}
