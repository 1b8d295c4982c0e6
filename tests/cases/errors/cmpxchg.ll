; TARGETS: aarch64
; ERROR: in @claim:
; ERROR: cmpxchg
define void @claim(ptr %p) {
  cmpxchg ptr %p, i32 0, i32 1 acquire monotonic
  ret void
}
