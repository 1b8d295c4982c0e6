; y = scale * x + y, for `count` floats, in blocks of 64 threads on an NVIDIA GPU.
; TARGETS: nvptx64
; CHECK: fma.rn.f32
target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare float @llvm.fma.f32(float, float, float)

define ptx_kernel void @saxpy(ptr addrspace(1) %x, ptr addrspace(1) %y, float %scale, i32 %count) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, 64
  %index = add i32 %first, %thread
  %inside = icmp slt i32 %index, %count
  br i1 %inside, label %update, label %done

update:
  %x.at = getelementptr float, ptr addrspace(1) %x, i32 %index
  %y.at = getelementptr float, ptr addrspace(1) %y, i32 %index
  %x.value = load float, ptr addrspace(1) %x.at
  %y.value = load float, ptr addrspace(1) %y.at
  %result = call float @llvm.fma.f32(float %scale, float %x.value, float %y.value)
  store float %result, ptr addrspace(1) %y.at
  br label %done

done:
  ret void
}
