; Of several functions, the first that fails is the one named.
; TARGETS: aarch64
; ERROR: in @bump:
; ERROR: atomicrmw
define void @fine() {
  ret void
}

define i32 @bump(ptr %p) {
  %old = atomicrmw add ptr %p, i32 1 seq_cst
  ret i32 %old
}

define i32 @later(ptr %p) {
  %old = atomicrmw xchg ptr %p, i32 1 seq_cst
  ret i32 %old
}
