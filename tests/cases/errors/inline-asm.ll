; TARGETS: aarch64
; ERROR: in @pause:
; ERROR: inline assembly
define void @pause() {
  call void asm sideeffect "yield", ""()
  ret void
}
