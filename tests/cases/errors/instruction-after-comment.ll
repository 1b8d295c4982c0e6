; TARGETS: aarch64
; ERROR: inline assembly with instructions ("nop")
define void @pause() {
  call void asm sideeffect "/* wait */ // a little\0Anop", ""()
  ret void
}
