; TARGETS: gfx900
; ERROR: in @fill: the kernel needs 80000 bytes of LDS, but there are 65536
@big = addrspace(3) global [20000 x i32] poison
define amdgpu_kernel void @fill() {
  store i32 1, ptr addrspace(3) @big
  ret void
}
