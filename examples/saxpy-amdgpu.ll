; y = scale * x + y, for `count` floats, in blocks of 64 threads on an AMD GPU.
; TARGETS: gfx942
; CHECK: v_fma
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
declare float @llvm.fma.f32(float, float, float)

define amdgpu_kernel void @saxpy(ptr addrspace(1) %x, ptr addrspace(1) %y, float %scale, i32 %count) {
entry:
  %block = call i32 @llvm.amdgcn.workgroup.id.x()
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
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
