; An atomic update of private memory is a plain one, also where the processor has no such operation.
; TARGETS: amdgpu
; CALL: extremes(-5, 3) = -2
define i64 @extremes(i64 %a, i64 %b) {
  %slot = alloca i64, addrspace(5)
  store i64 %a, ptr addrspace(5) %slot
  atomicrmw umin ptr addrspace(5) %slot, i64 %b seq_cst
  %least = atomicrmw min ptr addrspace(5) %slot, i64 %a seq_cst
  %last = load i64, ptr addrspace(5) %slot
  %r = add i64 %least, %last
  ret i64 %r
}
