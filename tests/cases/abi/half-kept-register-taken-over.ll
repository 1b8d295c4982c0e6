; Wide vectors lie in v8 to v15, which a call keeps only in half. A double takes the register of one, which must then be
; stored just once.
; TARGETS: aarch64
; FLAGS: -verify-machineinstrs
; CALL: sum(2) = 12
@pair = global <2 x i64> <i64 1, i64 2>
@number = global double 4.0

define void @nothing() noinline {
  ret void
}

define i64 @sum(i64 %turns) "tercet-spare-registers"="2" {
entry:
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %both = load volatile <2 x double>, ptr @pair
  %v0 = load volatile <2 x i64>, ptr @pair
  %v1 = load volatile <2 x i64>, ptr @pair
  %v2 = load volatile <2 x i64>, ptr @pair
  %v3 = load volatile <2 x i64>, ptr @pair
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, %turns
  br i1 %more, label %loop, label %call
call:
  %late = extractelement <2 x double> %both, i32 1
  call void @nothing()
  store volatile double %late, ptr @number
  %is_two = icmp eq i64 %turns, 2
  br i1 %is_two, label %rare, label %usual, !prof !0
usual:
  ret i64 0
rare:
  %s1 = add <2 x i64> %v0, %v1
  %s2 = add <2 x i64> %s1, %v2
  %s3 = add <2 x i64> %s2, %v3
  %sum = call i64 @llvm.vector.reduce.add.v2i64(<2 x i64> %s3)
  ret i64 %sum
}

!0 = !{!"branch_weights", i32 1, i32 1000}
