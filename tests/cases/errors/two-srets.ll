; TARGETS: aarch64
; ERROR: sret
define void @f(ptr sret(i64) %a, ptr sret(i64) %b) {
  store ptr %a, ptr %b
  ret void
}
