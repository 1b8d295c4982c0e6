; Many cases with few destinations, phis that several cases reach, and a switch with no default.
; CALL: class(9) = 1
; CALL: class(32) = 1
; CALL: class(11) = 0
; CALL: class(40) = 2
; CALL: class(72) = 2
; CALL: class(8) = 0
; CALL: class(73) = 0
; CALL: class(-119) = 0
; CALL: total(0, 5) = 5
; CALL: total(1, 5) = 6
; CALL: total(2, 5) = 5
; CALL: total(3, 5) = 25
; CALL: total(-4, 5) = -5
; CALL: total(-3, 5) = 5
; CALL: no_cases(3) = 3
define i32 @class(i8 %c) {
entry:
  switch i8 %c, label %done [ i8 9, label %space   i8 10, label %space  i8 13, label %space  i8 32, label %space
                              i8 40, label %mark   i8 44, label %mark   i8 59, label %mark   i8 72, label %mark ]
space:
  br label %done
mark:
  br label %done
done:
  %r = phi i32 [ 0, %entry ], [ 1, %space ], [ 2, %mark ]
  ret i32 %r
}

define i32 @total(i3 %c, i32 %x) {
entry:
  switch i3 %c, label %never [ i3 0, label %done    i3 1, label %next     i3 2, label %done
                               i3 3, label %square  i3 -4, label %negate  i3 -3, label %done ]
never:
  unreachable
next:
  %a = add i32 %x, 1
  br label %done
square:
  %b = mul i32 %x, %x
  br label %done
negate:
  %n = sub i32 0, %x
  br label %done
done:
  %r = phi i32 [ %x, %entry ], [ %x, %entry ], [ %x, %entry ], [ %a, %next ], [ %b, %square ], [ %n, %negate ]
  ret i32 %r
}

define i32 @no_cases(i32 %x) {
  switch i32 %x, label %done []
done:
  ret i32 %x
}
