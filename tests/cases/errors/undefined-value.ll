; ERROR: :4:11: error:
; ERROR: missing
define i32 @f() {
  ret i32 %missing
}
