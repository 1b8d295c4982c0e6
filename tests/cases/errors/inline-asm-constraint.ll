; TARGETS: aarch64
; ERROR: constraint "I"
define void @add() {
  call void asm sideeffect "add x0, x0, $0", "I"(i32 4097)
  ret void
}
