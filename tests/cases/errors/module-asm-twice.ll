; TARGETS: aarch64
; ERROR: "twice" is defined twice
module asm "twice: ret"
define void @twice() {
  ret void
}
