; Reductions over the lanes that are active: here 1, 3 and 5 of six.
; TARGETS: amdgpu
; THREADS: 6
declare void @expect(ptr, i64, i64)

define internal void @expect32(i32 %got, i32 %wanted) {
  %a = sext i32 %got to i64
  %b = sext i32 %wanted to i64
  call void @expect(ptr null, i64 %a, i64 %b)
  ret void
}

define void @test() {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.odd = trunc i32 %id to i1
  br i1 %is.odd, label %odd, label %done
odd:
  %x = sub i32 %id, 2
  %kept = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 100)
  %add = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %kept, i32 0)
  call void @expect32(i32 %add, i32 3)
  %sub = call i32 @llvm.amdgcn.wave.reduce.sub.i32(i32 700, i32 1)
  call void @expect32(i32 %sub, i32 -2100)
  %min = call i32 @llvm.amdgcn.wave.reduce.min.i32(i32 %x, i32 0)
  call void @expect32(i32 %min, i32 -1)
  %max = call i32 @llvm.amdgcn.wave.reduce.max.i32(i32 %x, i32 0)
  call void @expect32(i32 %max, i32 3)
  %umax = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %x, i32 2)
  call void @expect32(i32 %umax, i32 -1)
  %or = call i32 @llvm.amdgcn.wave.reduce.or.i32(i32 %id, i32 0)
  call void @expect32(i32 %or, i32 7)
  %and = call i32 @llvm.amdgcn.wave.reduce.and.i32(i32 %id, i32 0)
  call void @expect32(i32 %and, i32 1)
  %long = sext i32 %x to i64
  %umin = call i64 @llvm.amdgcn.wave.reduce.umin.i64(i64 %long, i32 0)
  call void @expect(ptr null, i64 %umin, i64 1)
  %xor = call i64 @llvm.amdgcn.wave.reduce.xor.i64(i64 %long, i32 0)
  call void @expect(ptr null, i64 %xor, i64 -3)
  %real = sitofp i32 %x to float
  %fadd = call float @llvm.amdgcn.wave.reduce.fadd.f32(float %real, i32 0)
  %fsub = call float @llvm.amdgcn.wave.reduce.fsub.f32(float %real, i32 0)
  %fmin = call float @llvm.amdgcn.wave.reduce.fmin.f32(float %real, i32 0)
  %fmax = call float @llvm.amdgcn.wave.reduce.fmax.f32(float %real, i32 0)
  %sums = fmul float %fadd, %fsub
  %range = fsub float %fmax, %fmin
  %both = fmul float %sums, %range
  %whole = fptosi float %both to i32
  call void @expect32(i32 %whole, i32 -36)
  br label %done
done:
  ret void
}
