; TARGETS: aarch64
; ERROR: 4:10: error: in @bump: atomicrmw of i128 is not supported
define i128 @bump(ptr %p) {
  %old = atomicrmw add ptr %p, i128 1 seq_cst
  ret i128 %old
}
