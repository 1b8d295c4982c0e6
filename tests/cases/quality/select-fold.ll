; A compare whose users are all selects stays in the flags.
; TARGETS: aarch64
; CALL: one_select(1, 2, 10, 20) = 10
; CALL: one_select(2, 2, 10, 20) = 20
; CALL: two_selects(1, 2, 10, 20) = -10
; CALL: two_selects(-1, 2, 10, 20) = 10
; CALL: float_selects(1, 2, 10, 20) = 0.5
; CALL: float_selects(nan, 2, 10, 20) = 2
; CALL: two_conditions(1, 2, 10, 20) = -10
; CALL: two_conditions(nan, 2, 10, 20) = 10
; CALL: flags_overwritten(1, 2, 10, 20) = 22
; CALL: flags_overwritten(2, 1, 10, 20) = 12
; CALL: also_a_value(1, 2, 10, 20) = 11
; CALL: also_a_value(2, 1, 10, 20) = 20
; CALL: also_an_arm(1, 2, false) = true
; CALL: also_an_arm(2, 1, false) = false

; CHECK-LABEL: one_select:
; CHECK-NOT: {{cset|tst}}
; CHECK: csel
; CHECK-NOT: {{cset|tst}}
define i32 @one_select(i32 %a, i32 %b, i32 %x, i32 %y) {
  %c = icmp slt i32 %a, %b
  %r = select i1 %c, i32 %x, i32 %y
  ret i32 %r
}

; CHECK-LABEL: two_selects:
; CHECK-NOT: {{cset|tst}}
; CHECK: cmp
; CHECK-NOT: {{cset|tst|cmp}}
define i64 @two_selects(i64 %a, i64 %b, i64 %x, i64 %y) {
  %c = icmp ult i64 %a, %b
  %p = select i1 %c, i64 %x, i64 %y
  %q = select i1 %c, i64 %y, i64 %x
  %r = sub i64 %p, %q
  ret i64 %r
}

; CHECK-LABEL: float_selects:
; CHECK-NOT: {{cset|tst}}
; CHECK: fcmp
; CHECK-NOT: {{cset|tst|fcmp}}
define double @float_selects(float %a, float %b, double %x, double %y) {
  %c = fcmp olt float %a, %b
  %p = select i1 %c, double %x, double %y
  %q = select i1 %c, double %y, double %x
  %r = fdiv double %p, %q
  ret double %r
}

; CHECK-LABEL: two_conditions:
; CHECK-NOT: {{cset|tst}}
define i32 @two_conditions(double %a, double %b, i32 %x, i32 %y) {
  %c = fcmp one double %a, %b
  %p = select i1 %c, i32 %x, i32 %y
  %q = select i1 %c, i32 %y, i32 %x
  %r = sub i32 %p, %q
  ret i32 %r
}

; CHECK-LABEL: flags_overwritten:
; CHECK-NOT: {{cset|tst}}
define i32 @flags_overwritten(i32 %a, i32 %b, i32 %x, i32 %y) {
  %c = icmp slt i32 %a, %b
  %p = select i1 %c, i32 %x, i32 %y
  %d = icmp ugt i32 %p, 15
  %q = select i1 %d, i32 %x, i32 %y
  %s = select i1 %c, i32 %b, i32 %a
  %r = add i32 %q, %s
  ret i32 %r
}

; These need the boolean itself too.
; CHECK-LABEL: also_a_value:
define i32 @also_a_value(i32 %a, i32 %b, i32 %x, i32 %y) {
  %c = icmp slt i32 %a, %b
  %p = select i1 %c, i32 %x, i32 %y
  %bit = zext i1 %c to i32
  %r = or i32 %p, %bit
  ret i32 %r
}

define i1 @also_an_arm(i32 %a, i32 %b, i1 %other) {
  %c = icmp slt i32 %a, %b
  %r = select i1 %c, i1 %c, i1 %other
  ret i1 %r
}
