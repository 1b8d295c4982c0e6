; ERROR: :3:8: error:
define i32 @f(i32 %x) {
  %r = frobnicate i32 %x
  ret i32 %r
}
