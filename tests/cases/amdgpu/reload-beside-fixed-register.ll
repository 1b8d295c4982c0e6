; A step of a division reads vcc. Its other inputs must be reloaded even when no register is free.
; TARGETS: amdgpu
; FLAGS: -verify-machineinstrs
; CALL: quotients(<1.0, 9.0, 7.0, -3.0, 8.0, 6.0, 5.0, 0.0>, <2.0, 3.0, 4.0, 8.0, 2.0, 3.0, 4.0, 1.0>) = <0.5, 3.0, 1.75, -0.375, 4.0, 2.0, 1.25, 0.0>
define <8 x float> @quotients(<8 x float> %a, <8 x float> %b) {
  %room = alloca [2 x <8 x float>], addrspace(5)
  %second = getelementptr <8 x float>, ptr addrspace(5) %room, i32 1
  store volatile <8 x float> %a, ptr addrspace(5) %room
  store volatile <8 x float> %b, ptr addrspace(5) %second
  call void @divide(ptr addrspace(5) %room, ptr addrspace(5) %second)
  %result = load volatile <8 x float>, ptr addrspace(5) %room
  ret <8 x float> %result
}

define void @divide(ptr addrspace(5) %left, ptr addrspace(5) %right) noinline "tercet-spare-registers"="0" {
  %a = load <8 x float>, ptr addrspace(5) %left
  %b = load <8 x float>, ptr addrspace(5) %right
  %quotient = fdiv <8 x float> %a, %b
  store <8 x float> %quotient, ptr addrspace(5) %left
  ret void
}
