; What reads or writes the stack pointer neither leaves a loop nor sinks past an alloca.
; TARGETS: aarch64
; CALL: restore_in_loop(32) = 0
; CALL: save_before_alloca(32, true) = 32
define i64 @restore_in_loop(i64 %bytes) {
entry:
  %before = call ptr @llvm.stacksave.p0()
  br label %loop
loop:
  %turn = phi i32 [0, %entry], [%next, %loop]
  %block = alloca i8, i64 %bytes
  store volatile i8 1, ptr %block
  call void @llvm.stackrestore.p0(ptr %before)
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, 10
  br i1 %more, label %loop, label %done
done:
  %after = call ptr @llvm.stacksave.p0()
  %high = ptrtoint ptr %before to i64
  %low = ptrtoint ptr %after to i64
  %leaked = sub i64 %high, %low
  ret i64 %leaked
}

define i64 @save_before_alloca(i64 %bytes, i1 %measure) {
  %before = call ptr @llvm.stacksave.p0()
  %block = alloca i8, i64 %bytes
  store volatile i8 1, ptr %block
  br i1 %measure, label %yes, label %no
yes:
  %high = ptrtoint ptr %before to i64
  %low = ptrtoint ptr %block to i64
  %taken = sub i64 %high, %low
  ret i64 %taken
no:
  ret i64 0
}
