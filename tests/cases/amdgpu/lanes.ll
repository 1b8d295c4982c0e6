; Cross-lane intrinsics, and LDS that a function and its kernel share.
; TARGETS: amdgpu
; THREADS: 128
@slots = internal addrspace(3) global [128 x i64] poison
@total = internal addrspace(3) global i32 poison
declare void @expect(ptr, i64, i64)

define void @same(i32 %got, i32 %wanted) {
  %a = zext i32 %got to i64
  %b = zext i32 %wanted to i64
  call void @expect(ptr null, i64 %a, i64 %b)
  ret void
}

define void @meet() convergent {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

define void @test() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %wanted.lane = urem i32 %id, %size
  call void @same(i32 %lane, i32 %wanted.lane)
  %base = sub i32 %id, %lane
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
  call void @same(i32 %first, i32 %base)
  %fifth = call i32 @llvm.amdgcn.readlane.i32(i32 %id, i32 5)
  %wanted.fifth = add i32 %base, 5
  call void @same(i32 %fifth, i32 %wanted.fifth)
  %written = call i32 @llvm.amdgcn.writelane.i32(i32 %fifth, i32 3, i32 %id)
  %is.third = icmp eq i32 %lane, 3
  %wanted.written = select i1 %is.third, i32 %wanted.fifth, i32 %id
  call void @same(i32 %written, i32 %wanted.written)
  %is.low = icmp ult i32 %lane, 9
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %is.low)
  call void @expect(ptr null, i64 %votes, i64 511)
  %partner = xor i32 %id, 1
  %swapped = call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 %id, i32 177, i32 15, i32 15, i1 false)
  call void @same(i32 %swapped, i32 %partner)
  %address = shl i32 %partner, 2
  %fetched = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %id)
  call void @same(i32 %fetched, i32 %partner)
  %swizzled = call i32 @llvm.amdgcn.ds.swizzle(i32 %id, i32 1055)
  call void @same(i32 %swizzled, i32 %partner)

  %own = getelementptr i64, ptr addrspace(3) @slots, i32 %id
  %wide = zext i32 %id to i64
  store i64 %wide, ptr addrspace(3) %own
  store i32 0, ptr addrspace(3) @total
  call void @meet()
  atomicrmw add ptr addrspace(3) @total, i32 %id syncscope("workgroup") monotonic
  %mirror = xor i32 %id, 127
  %other = getelementptr i64, ptr addrspace(3) @slots, i32 %mirror
  %flat = addrspacecast ptr addrspace(3) %other to ptr
  %seen = call i32 @read(ptr %flat)
  call void @same(i32 %seen, i32 %mirror)
  call void @meet()
  %sum = load i32, ptr addrspace(3) @total
  call void @same(i32 %sum, i32 8128)
  ret void
}

define i32 @read(ptr %from) {
  %is.shared = call i1 @llvm.amdgcn.is.shared(ptr %from)
  %value = load i32, ptr %from
  %result = select i1 %is.shared, i32 %value, i32 -1
  ret i32 %result
}
