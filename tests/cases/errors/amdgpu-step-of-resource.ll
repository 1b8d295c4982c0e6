; TARGETS: gfx1100
; ERROR: using a descriptor of address space 8 as an address is not supported
define ptr addrspace(8) @step(ptr addrspace(8) %buffer, i32 %count) {
  %further = getelementptr i32, ptr addrspace(8) %buffer, i32 %count
  ret ptr addrspace(8) %further
}
