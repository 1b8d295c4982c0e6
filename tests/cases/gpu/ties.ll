; A tied result takes over its input's register only where that destroys nothing.
; TARGETS: nvptx64 nvptx
; CALL: in_place(3) = 33
; CALL: in_place(0) = 7
; CALL: swapped(3) = 1422
; CALL: scaled_on_the_way(3) = 7
; CALL: made_outside(5, 3) = 18
; CALL: wanted_again(5) = 30
; CHECK-LABEL: in_place(
; CHECK: add.s32 [[SUM:%r[0-9]+]], [[SUM]], 1;
; CHECK-NEXT: add.s32 [[SUM]], [[SUM]], 10;
; CHECK-NOT: mov.b32 {{.*}}, [[SUM]];
; CHECK: st.param{{.*}}, [[SUM]];

define i32 @in_place(i32 %count) {
entry:
  %none = icmp eq i32 %count, 0
  br i1 %none, label %done, label %before
before:
  br label %loop
loop:
  %sum = phi i32 [ 0, %before ], [ %second, %loop ]
  %left = phi i32 [ %count, %before ], [ %next, %loop ]
  %first = call i32 asm "add.s32 $0, $1, 1;", "=r,0"(i32 %sum)
  %second = call i32 asm "add.s32 $0, $1, 10;", "=r,0"(i32 %first)
  %next = sub i32 %left, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  %r = phi i32 [ 7, %entry ], [ %second, %loop ]
  ret i32 %r
}

define i32 @swapped(i32 %count) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 1, %entry ], [ %d, %loop ]
  %b = phi i32 [ 2, %entry ], [ %c, %loop ]
  %left = phi i32 [ %count, %entry ], [ %next, %loop ]
  %pair = call { i32, i32 } asm "add.s32 $0, $0, 10; add.s32 $1, $1, 100;", "=r,=r,0,1"(i32 %a, i32 %b)
  %c = extractvalue { i32, i32 } %pair, 0
  %d = extractvalue { i32, i32 } %pair, 1
  %next = sub i32 %left, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  %high = mul i32 %c, 10
  %r = add i32 %high, %d
  ret i32 %r
}

define i32 @scaled_on_the_way(i32 %count) {
entry:
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %doubled, %loop ]
  %left = phi i32 [ %count, %entry ], [ %next, %loop ]
  %raised = call i32 asm "add.s32 $0, $1, 1;", "=r,0"(i32 %sum)
  %doubled = shl i32 %raised, 1
  %next = sub i32 %left, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %raised
}

define i32 @made_outside(i32 %a, i32 %count) {
entry:
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %left = phi i32 [ %count, %entry ], [ %next, %loop ]
  %raised = call i32 asm sideeffect "add.s32 $0, $1, 1;", "=r,0"(i32 %a)
  %total = add i32 %sum, %raised
  %next = sub i32 %left, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

define i32 @wanted_again(i32 %a) {
  %raised = call i32 asm "add.s32 $0, $1, 1;", "=r,0"(i32 %a)
  %r = mul i32 %raised, %a
  ret i32 %r
}
