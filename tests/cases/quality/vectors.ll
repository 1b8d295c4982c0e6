; What the vectorizers write becomes vector instructions, and no lane goes through a general register.
; TARGETS: aarch64

; CHECK-LABEL: products:
; CHECK-DAG: umlal v{{[0-9]+}}.4s
; CHECK-DAG: umlal2 v{{[0-9]+}}.4s
; CHECK-NOT: ushll
; CHECK: ret
define <8 x i32> @products(<8 x i32> %sums, <8 x i16> %a, <8 x i16> %b) {
  %x = zext <8 x i16> %a to <8 x i32>
  %y = zext <8 x i16> %b to <8 x i32>
  %p = mul <8 x i32> %x, %y
  %r = add <8 x i32> %sums, %p
  ret <8 x i32> %r
}

; CHECK-LABEL: distance:
; CHECK: uabd
; CHECK-NEXT: uaddlv
define i32 @distance(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %d = sub <16 x i32> %x, %y
  %abs = call <16 x i32> @llvm.abs.v16i32(<16 x i32> %d, i1 true)
  %r = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %abs)
  ret i32 %r
}

; CHECK-LABEL: mean:
; CHECK: urhadd v0.16b, v0.16b, v1.16b
; CHECK-NEXT: ret
define <16 x i8> @mean(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %raised = add <16 x i16> %x, splat (i16 1)
  %sum = add <16 x i16> %raised, %y
  %half = lshr <16 x i16> %sum, splat (i16 1)
  %r = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %r
}

; CHECK-LABEL: saturated:
; CHECK: sqxtn v[[BOTH:[0-9]+]].4h, v0.4s
; CHECK-NEXT: sqxtn2 v[[BOTH]].8h, v1.4s
define <8 x i16> @saturated(<8 x i32> %v) {
  %above = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %v, <8 x i32> splat (i32 -32768))
  %within = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %above, <8 x i32> splat (i32 32767))
  %r = trunc <8 x i32> %within to <8 x i16>
  ret <8 x i16> %r
}

; CHECK-LABEL: counted:
; CHECK-NOT: {{xtn|uzp|shl}}
; CHECK-COUNT-2: sub v
; CHECK-NEXT: ret
define <8 x i32> @counted(<8 x i32> %counts, <8 x float> %a, <8 x float> %b) {
  %less = fcmp olt <8 x float> %a, %b
  %ones = zext <8 x i1> %less to <8 x i32>
  %r = add <8 x i32> %counts, %ones
  ret <8 x i32> %r
}

; CHECK-LABEL: swapped:
; CHECK: ld2
; CHECK-NOT: {{zip|tbl}}
; CHECK: st2
define void @swapped(ptr %p) {
  %all = load <8 x i32>, ptr %p
  %even = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %r = shufflevector <4 x i32> %odd, <4 x i32> %even, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store <8 x i32> %r, ptr %p
  ret void
}

; CHECK-LABEL: four_bytes:
; CHECK: ldr s
; CHECK-NEXT: sshll
; CHECK-NEXT: sshll
; CHECK-NEXT: scvtf
; CHECK-NEXT: ret
define <4 x float> @four_bytes(ptr %p) {
  %v = load <4 x i8>, ptr %p
  %r = sitofp <4 x i8> %v to <4 x float>
  ret <4 x float> %r
}
