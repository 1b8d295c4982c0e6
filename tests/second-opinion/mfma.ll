; Products whose results are added to in place, read, stored and multiplied at once.
define amdgpu_kernel void @small(ptr addrspace(1) %base) "amdgpu-flat-work-group-size"="1,256" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <4 x float>, ptr addrspace(1) %base, i32 %lane
  %q = getelementptr i8, ptr addrspace(1) %p, i32 1024
  %a = load <4 x half>, ptr addrspace(1) %p
  %c = load <4 x float>, ptr addrspace(1) %q
  %first = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x4f16(<4 x half> %a, <4 x half> %a, <4 x float> %c, i32 0, i32 0, i32 0)
  %second = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x4f16(<4 x half> %a, <4 x half> %a, <4 x float> %first, i32 0, i32 0, i32 0)
  %doubled = fadd <4 x float> %second, %second
  %third = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x4f16(<4 x half> %a, <4 x half> %a, <4 x float> %doubled, i32 0, i32 0, i32 0)
  store <4 x float> %third, ptr addrspace(1) %q
  %words = bitcast <4 x float> %third to <4 x i32>
  %some = shufflevector <4 x i32> %words, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  %factor = bitcast <2 x i32> %some to <4 x half>
  %fourth = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x4f16(<4 x half> %factor, <4 x half> %a, <4 x float> %second, i32 0, i32 0, i32 0)
  store <4 x float> %fourth, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @large(ptr addrspace(1) %base) "amdgpu-flat-work-group-size"="1,256" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <16 x float>, ptr addrspace(1) %base, i32 %lane
  %q = getelementptr i8, ptr addrspace(1) %p, i32 1024
  %a = load <4 x half>, ptr addrspace(1) %p
  %c = load <16 x float>, ptr addrspace(1) %q
  %first = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %a, <16 x float> %c, i32 0, i32 0, i32 0)
  %second = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %a, <16 x float> %first, i32 0, i32 0, i32 0)
  %doubled = fadd <16 x float> %second, %second
  %third = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %a, <16 x float> %doubled, i32 0, i32 0, i32 0)
  store <16 x float> %third, ptr addrspace(1) %q
  %words = bitcast <16 x float> %third to <16 x i32>
  %some = shufflevector <16 x i32> %words, <16 x i32> poison, <2 x i32> <i32 0, i32 1>
  %factor = bitcast <2 x i32> %some to <4 x half>
  %fourth = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %factor, <4 x half> %a, <16 x float> %second, i32 0, i32 0, i32 0)
  store <16 x float> %fourth, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @single(ptr addrspace(1) %base) "amdgpu-flat-work-group-size"="1,256" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <4 x float>, ptr addrspace(1) %base, i32 %lane
  %q = getelementptr i8, ptr addrspace(1) %p, i32 1024
  %a = load float, ptr addrspace(1) %p
  %c = load <4 x float>, ptr addrspace(1) %q
  %first = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %a, <4 x float> %c, i32 0, i32 0, i32 0)
  %second = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %a, <4 x float> %first, i32 0, i32 0, i32 0)
  %doubled = fadd <4 x float> %second, %second
  %third = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %a, <4 x float> %doubled, i32 0, i32 0, i32 0)
  store <4 x float> %third, ptr addrspace(1) %q
  %words = bitcast <4 x float> %third to <4 x i32>
  %some = shufflevector <4 x i32> %words, <4 x i32> poison, <1 x i32> <i32 0>
  %factor = bitcast <1 x i32> %some to float
  %fourth = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %factor, float %a, <4 x float> %second, i32 0, i32 0, i32 0)
  store <4 x float> %fourth, ptr addrspace(1) %p
  ret void
}
