; A slot's address is made beside each access, so that ptxas can keep the slot in a register.
; TARGETS: nvptx64
; CALL: through(5, 7) = -2
; CALL: through(7, 5) = 0
; CHECK: bra
; CHECK: add.u64 [[SLOT:%rd[0-9]+]], %SPL, 0;
; CHECK-NEXT: st.local.u32 {{.}}[[SLOT]]{{.}},
define i32 @through(i32 %a, i32 %b) {
  %slot = alloca i32
  %is_less = icmp slt i32 %a, %b
  br i1 %is_less, label %less, label %other
less:
  store volatile i32 %a, ptr %slot
  %x = load volatile i32, ptr %slot
  %r = sub i32 %x, %b
  ret i32 %r
other:
  ret i32 0
}
