; The masks of control flow, and a condition that a phi carries to a branch, stay in SGPRs.
; TARGETS: gfx900
; THREADS: 100
; CHECK-LABEL: {{^}}steps:
; CHECK-NOT:   v_readfirstlane
; CHECK-NOT:   v_cndmask_b32{{.*}} 0, 1
; CHECK:       s_andn2_b64 exec, exec, [[LEFT:s\[[0-9]+:[0-9]+\]]]
; CHECK-NOT:   v_readfirstlane
; CHECK-NOT:   v_cndmask_b32{{.*}} 0, 1
; CHECK:       s_setpc_b64
define i32 @steps(i32 %start) noinline {
entry:
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %more, %step ]
  %left = phi i32 [ %start, %entry ], [ %less, %step ]
  %is.seven = icmp eq i32 %left, 7
  br i1 %is.seven, label %done, label %step
step:
  %more = add i32 %count, 1
  %less = add i32 %left, -2
  %again = icmp sgt i32 %less, 0
  br i1 %again, label %loop, label %done
done:
  %found = phi i1 [ true, %loop ], [ false, %step ]
  br i1 %found, label %yes, label %no
yes:
  ret i32 %count
no:
  ret i32 -1
}

declare void @expect(ptr, i64, i64)
define void @test() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %is.large = icmp uge i32 %id, 7
  %reaches = and i1 %odd, %is.large
  %above = sub i32 %id, 7
  %half = lshr i32 %above, 1
  %wanted = select i1 %reaches, i32 %half, i32 -1
  %got = call i32 @steps(i32 %id)
  %a = sext i32 %got to i64
  %b = sext i32 %wanted to i64
  call void @expect(ptr null, i64 %a, i64 %b)
  ret void
}
