; A loop with two entries, and blocks that nothing reaches.
; CALL: two_entries(true, 4, 1) = 22
; CALL: two_entries(false, 4, 1) = 13
; CALL: two_entries(false, 1, 1) = 2
; CALL: dead_blocks(3) = 3
define i64 @double(i64 %x) noinline {
  %r = shl i64 %x, 1
  ret i64 %r
}

define i64 @two_entries(i1 %add_first, i32 %n, i64 %x) {
entry:
  br i1 %add_first, label %add, label %multiply
add:
  %a = phi i64 [ %x, %entry ], [ %product, %multiply ]
  %i = phi i32 [ %n, %entry ], [ %j.next, %multiply ]
  %sum = add i64 %a, 3
  %i.next = sub i32 %i, 1
  %i.done = icmp eq i32 %i.next, 0
  br i1 %i.done, label %done, label %multiply
multiply:
  %b = phi i64 [ %x, %entry ], [ %sum, %add ]
  %j = phi i32 [ %n, %entry ], [ %i.next, %add ]
  %product = call i64 @double(i64 %b)
  %j.next = sub i32 %j, 1
  %j.done = icmp eq i32 %j.next, 0
  br i1 %j.done, label %done, label %add
done:
  %r = phi i64 [ %sum, %add ], [ %product, %multiply ]
  ret i64 %r
}

define i32 @dead_blocks(i32 %x) {
entry:
  %c = icmp eq i32 %x, 3
  br i1 %c, label %done, label %done
dead:
  %itself = add i32 %itself, 1
  br i1 %c, label %dead, label %done
done:
  %r = phi i32 [ %x, %entry ], [ %x, %entry ], [ %itself, %dead ]
  ret i32 %r
}
