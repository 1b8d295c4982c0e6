; The same for doubles, and dot products that feed each other.
define amdgpu_kernel void @double(ptr addrspace(1) %base) "amdgpu-flat-work-group-size"="1,256" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <4 x double>, ptr addrspace(1) %base, i32 %lane
  %q = getelementptr i8, ptr addrspace(1) %p, i32 1024
  %a = load double, ptr addrspace(1) %p
  %c = load <4 x double>, ptr addrspace(1) %q
  %first = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double %a, double %a, <4 x double> %c, i32 0, i32 0, i32 0)
  %second = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double %a, double %a, <4 x double> %first, i32 0, i32 0, i32 0)
  %doubled = fadd <4 x double> %second, %second
  %third = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double %a, double %a, <4 x double> %doubled, i32 0, i32 0, i32 0)
  store <4 x double> %third, ptr addrspace(1) %q
  %words = bitcast <4 x double> %third to <8 x i32>
  %some = shufflevector <8 x i32> %words, <8 x i32> poison, <2 x i32> <i32 0, i32 1>
  %factor = bitcast <2 x i32> %some to double
  %fourth = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double %factor, double %a, <4 x double> %second, i32 0, i32 0, i32 0)
  store <4 x double> %fourth, ptr addrspace(1) %p
  ret void
}

define i32 @dots(i32 %a, i32 %b, i32 %c) {
  %first = call i32 @llvm.amdgcn.udot4(i32 %a, i32 %b, i32 %c, i1 false)
  %second = call i32 @llvm.amdgcn.udot4(i32 %a, i32 %a, i32 %first, i1 false)
  %third = call i32 @llvm.amdgcn.udot4(i32 %second, i32 %b, i32 %c, i1 false)
  %sum = xor i32 %third, %a
  ret i32 %sum
}
