; A product that is the factor of the next.
define amdgpu_kernel void @product(ptr addrspace(1) %base) "amdgpu-flat-work-group-size"="1,256" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <8 x float>, ptr addrspace(1) %base, i32 %lane
  %q = getelementptr i8, ptr addrspace(1) %p, i32 1024
  %a = load <16 x half>, ptr addrspace(1) %p
  %c = load <8 x float>, ptr addrspace(1) %q
  %first = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %a, <16 x half> %a, <8 x float> %c)
  %second = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %a, <16 x half> %a, <8 x float> %first)
  %doubled = fadd <8 x float> %second, %second
  %third = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %a, <16 x half> %a, <8 x float> %doubled)
  store <8 x float> %third, ptr addrspace(1) %q
  %words = bitcast <8 x float> %third to <8 x i32>
  %some = shufflevector <8 x i32> %words, <8 x i32> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %factor = bitcast <8 x i32> %some to <16 x half>
  %fourth = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %factor, <16 x half> %a, <8 x float> %second)
  store <8 x float> %fourth, ptr addrspace(1) %p
  ret void
}
