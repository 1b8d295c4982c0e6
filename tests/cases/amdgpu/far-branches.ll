; A branch over more code than its 16 bits can span, forward and backward.
; TARGETS: amdgpu
; CALL: far(0) = 0
; CALL: far(2) = 6
define i32 @far(i32 %given) {
entry:
  %rounds = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %given)
  %is.none = icmp eq i32 %rounds, 0
  br i1 %is.none, label %done, label %loop
loop:
  %left = phi i32 [%rounds, %entry], [%fewer, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  call void asm sideeffect ".rept 2\0As_branch 1f\0A.space 66000\0A1:\0A.endr", ""()
  %more = add i32 %sum, 3
  %fewer = sub i32 %left, 1
  %is.last = icmp eq i32 %fewer, 0
  br i1 %is.last, label %done, label %loop
done:
  %result = phi i32 [0, %entry], [%more, %loop]
  ret i32 %result
}
