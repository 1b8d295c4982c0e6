; Packed instructions read the halves that they need in place, and a product joins its sum.
; TARGETS: gfx900 gfx942 gfx1100 gfx1201
; CALL: spread(<3, 5>, <7, 11>, <100, 200>) = <135, 255>
; CALL: crossed(<1.5, 2.0>, <4.0, 8.0>) = <8.0, 6.0>
; CALL: shifted(<1, 2>, <3, 4>) = <16, 16>
; CHECK-LABEL: spread:
; CHECK-NOT: v_perm
; CHECK: v_pk_mad_u16 {{.*}} op_sel:[1,0,0]
; CHECK-LABEL: crossed:
; CHECK-NOT: v_perm
; CHECK: v_pk_mul_f16 {{.*}} op_sel:[1,0] op_sel_hi:[0,0]

define <2 x i16> @spread(<2 x i16> %a, <2 x i16> %b, <2 x i16> %c) {
  %high = shufflevector <2 x i16> %a, <2 x i16> poison, <2 x i32> <i32 1, i32 1>
  %product = mul <2 x i16> %high, %b
  %sum = add <2 x i16> %c, %product
  ret <2 x i16> %sum
}

define <2 x half> @crossed(<2 x half> %a, <2 x half> %b) {
  %swapped = shufflevector <2 x half> %a, <2 x half> poison, <2 x i32> <i32 1, i32 0>
  %low = shufflevector <2 x half> %b, <2 x half> poison, <2 x i32> zeroinitializer
  %product = fmul <2 x half> %swapped, %low
  ret <2 x half> %product
}

define <2 x i16> @shifted(<2 x i16> %a, <2 x i16> %b) {
  %counts = shufflevector <2 x i16> %b, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %result = shl <2 x i16> %a, %counts
  ret <2 x i16> %result
}
