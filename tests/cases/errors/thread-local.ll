; TARGETS: aarch64
; ERROR: in @read:
; ERROR: thread
@mine = external thread_local global i32

define i32 @read() {
  %at = call ptr @llvm.threadlocal.address.p0(ptr @mine)
  %r = load i32, ptr %at
  ret i32 %r
}
