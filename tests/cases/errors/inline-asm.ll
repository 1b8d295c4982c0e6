; TARGETS: aarch64
; ERROR: :6:3:
; ERROR: in @pause:
; ERROR: `add x0, x1, w2`: the operands do not fit
define void @pause() {
  call void asm sideeffect "/* wait */ // a little\0Aadd x0, x1, w2", ""()
  ret void
}
