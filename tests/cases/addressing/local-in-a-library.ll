; An exported variable that is `dso_local`, as under -fno-semantic-interposition, links into a shared library.
; TARGETS: aarch64
; LINK: pie shared
; CALL: bump(2) = 42
@counter = dso_local global i32 40

define i32 @bump(i32 %by) {
  %old = load i32, ptr @counter
  %new = add i32 %old, %by
  store i32 %new, ptr @counter
  ret i32 %new
}
