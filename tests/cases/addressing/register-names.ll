; Symbols may be named like registers and operators.
; LINK: pie assembly
; CALL: sum() = 7
@x0 = dso_local global i32 1
@lsl = global i32 2

define i32 @sp() noinline {
  ret i32 4
}

define i32 @sum() {
  %a = load i32, ptr @x0
  %b = load i32, ptr @lsl
  %c = call i32 @sp()
  %ab = or i32 %a, %b
  %r = or i32 %ab, %c
  ret i32 %r
}
