; gfx950's longer products, and swaps of what has just been computed.
define amdgpu_kernel void @medium(ptr addrspace(1) %base) "amdgpu-flat-work-group-size"="1,256" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <4 x float>, ptr addrspace(1) %base, i32 %lane
  %q = getelementptr i8, ptr addrspace(1) %p, i32 1024
  %a = load <8 x half>, ptr addrspace(1) %p
  %c = load <4 x float>, ptr addrspace(1) %q
  %first = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a, <8 x half> %a, <4 x float> %c, i32 0, i32 0, i32 0)
  %second = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a, <8 x half> %a, <4 x float> %first, i32 0, i32 0, i32 0)
  %doubled = fadd <4 x float> %second, %second
  %third = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a, <8 x half> %a, <4 x float> %doubled, i32 0, i32 0, i32 0)
  store <4 x float> %third, ptr addrspace(1) %q
  %words = bitcast <4 x float> %third to <4 x i32>
  %some = shufflevector <4 x i32> %words, <4 x i32> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %factor = bitcast <4 x i32> %some to <8 x half>
  %fourth = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %factor, <8 x half> %a, <4 x float> %second, i32 0, i32 0, i32 0)
  store <4 x float> %fourth, ptr addrspace(1) %p
  ret void
}

define i32 @swaps(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %both = call { i32, i32 } @llvm.amdgcn.permlane32.swap(i32 %a, i32 %sum, i1 false, i1 false)
  %low = extractvalue { i32, i32 } %both, 0
  %high = extractvalue { i32, i32 } %both, 1
  %again = call { i32, i32 } @llvm.amdgcn.permlane16.swap(i32 %low, i32 %high, i1 false, i1 false)
  %result = extractvalue { i32, i32 } %again, 1
  ret i32 %result
}
