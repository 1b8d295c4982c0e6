; The phis of a block take their values all at once.
; CALL: rotate(1) = 123
; CALL: rotate(2) = 231
; CALL: rotate(6) = 312
; CALL: swap_floats(2, 1.5, 4) = 2.5
; CALL: swap_floats(3, 1.5, 4) = -2.5
; CALL: swap_wide(2, <1, 2>, <10, 20>, 18446744073709551616, 1) = {<9, 18>, -18446744073709551615}
; CALL: previous(5) = 4
define i32 @rotate(i32 %n) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 2, %entry ], [ %c, %loop ]
  %c = phi i32 [ 3, %entry ], [ %a, %loop ]
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %n
  br i1 %more, label %loop, label %done
done:
  %hundreds = mul i32 %a, 100
  %tens = mul i32 %b, 10
  %sum = add i32 %hundreds, %tens
  %r = add i32 %sum, %c
  ret i32 %r
}

define double @swap_floats(i32 %n, double %x, double %y) {
entry:
  br label %loop
loop:
  %a = phi double [ %x, %entry ], [ %b, %loop ]
  %b = phi double [ %y, %entry ], [ %a, %loop ]
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = sub i32 %i, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  %r = fsub double %a, %b
  ret double %r
}

define { <2 x i64>, i128 } @swap_wide(i32 %n, <2 x i64> %x, <2 x i64> %y, i128 %z, i128 %w) {
entry:
  br label %loop
loop:
  %a = phi <2 x i64> [ %x, %entry ], [ %b, %loop ]
  %b = phi <2 x i64> [ %y, %entry ], [ %a, %loop ]
  %c = phi i128 [ %z, %entry ], [ %d, %loop ]
  %d = phi i128 [ %w, %entry ], [ %c, %loop ]
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = sub i32 %i, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  %lanes = sub <2 x i64> %a, %b
  %wide = sub i128 %c, %d
  %first = insertvalue { <2 x i64>, i128 } poison, <2 x i64> %lanes, 0
  %r = insertvalue { <2 x i64>, i128 } %first, i128 %wide, 1
  ret { <2 x i64>, i128 } %r
}

; The phi is still needed after its next value exists.
define i32 @previous(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %i
}
