; Buffer resources, one of which differs between lanes.
; TARGETS: amdgpu
; THREADS: 8
@words = internal addrspace(1) global [2 x [8 x <2 x i32>]] zeroinitializer
declare void @expect(ptr, i64, i64)

define void @test() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %half = and i32 %id, 1
  %row = getelementptr [8 x <2 x i32>], ptr addrspace(1) @words, i32 %half
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %row, i16 0, i64 64, i32 822243328)
  %offset = shl i32 %id, 3
  %pair = insertelement <2 x i32> <i32 5, i32 poison>, i32 %id, i32 1
  call void @llvm.amdgcn.raw.ptr.buffer.store.v2i32(<2 x i32> %pair, ptr addrspace(8) %resource, i32 %offset, i32 0, i32 0)
  %second = add i32 %offset, 4
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 100, ptr addrspace(8) %resource, i32 %second, i32 0, i32 0)
  %a = zext i32 %old to i64
  %own = zext i32 %id to i64
  call void @expect(ptr null, i64 %a, i64 %own)
  %cell = getelementptr <2 x i32>, ptr addrspace(1) %row, i32 %id
  %stored = load volatile i64, ptr addrspace(1) %cell
  %more = add i64 %own, 100
  %high = shl i64 %more, 32
  %wanted = or i64 %high, 5
  call void @expect(ptr null, i64 %stored, i64 %wanted)
  %short = call i16 @llvm.amdgcn.raw.ptr.buffer.load.i16(ptr addrspace(8) %resource, i32 %offset, i32 4, i32 1)
  %b = zext i16 %short to i64
  call void @expect(ptr null, i64 %b, i64 %more)
  ret void
}
