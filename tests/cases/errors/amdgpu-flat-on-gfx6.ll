; TARGETS: gfx600
; ERROR: an access through a flat pointer on gfx6 is not supported
define i32 @read(ptr %from) {
  %value = load i32, ptr %from
  ret i32 %value
}
