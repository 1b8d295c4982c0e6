; A function that fills all 256 VGPRs must leave some that are not callee-saved, for the offsets of far spill slots.
; TARGETS: gfx900 gfx1100
; CALL: crowded(3) = 3
define i32 @crowded(i32 %x) "amdgpu-flat-work-group-size"="1,256" {
  %far = alloca [32 x <64 x i32>], align 16, addrspace(5)
  %one = insertelement <64 x i32> poison, i32 %x, i32 0
  %all = shufflevector <64 x i32> %one, <64 x i32> poison, <64 x i32> zeroinitializer
  store volatile <64 x i32> %all, ptr addrspace(5) %far, align 16
  %a = load volatile <64 x i32>, ptr addrspace(5) %far, align 16
  %b = load volatile <64 x i32>, ptr addrspace(5) %far, align 16
  %c = load volatile <64 x i32>, ptr addrspace(5) %far, align 16
  %d = load volatile <64 x i32>, ptr addrspace(5) %far, align 16
  %e = load volatile <64 x i32>, ptr addrspace(5) %far, align 16
  store volatile <64 x i32> %e, ptr addrspace(5) %far, align 16
  store volatile <64 x i32> %d, ptr addrspace(5) %far, align 16
  store volatile <64 x i32> %c, ptr addrspace(5) %far, align 16
  store volatile <64 x i32> %b, ptr addrspace(5) %far, align 16
  store volatile <64 x i32> %a, ptr addrspace(5) %far, align 16
  %last = load volatile i32, ptr addrspace(5) %far, align 16
  ret i32 %last
}
