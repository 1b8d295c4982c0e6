; A product that must not overwrite its addend needs a second long run of registers, between which no factor may lie.
; TARGETS: gfx942 gfx950
; FLAGS: -verify-machineinstrs
; THREADS: 64
; CALL: products() = 43.0
@addends = addrspace(1) global <16 x float> splat (float 1.0)

define float @products() "amdgpu-flat-work-group-size"="1,256" "tercet-spare-registers"="0" {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %row = lshr i32 %thread, 6
  %at = getelementptr [1024 x i8], ptr addrspace(1) @addends, i32 %row
  %addends = load <16 x float>, ptr addrspace(1) %at, align 16
  %one = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(float 2.0, float 3.0, <16 x float> %addends, i32 0, i32 0, i32 0)
  %two = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(float 3.0, float 5.0, <16 x float> %addends, i32 0, i32 0, i32 0)
  %sum = fadd <16 x float> %one, %two
  %all = fsub <16 x float> %sum, %addends
  %largest = call float @llvm.vector.reduce.fmax.v16f32(<16 x float> %all)
  ret float %largest
}
