; Threads add to neighbouring bytes of shared memory, meet at a barrier, and exchange values within their warps.
; TARGETS: nvptx64 nvptx
; THREADS: 64
; CHECK: atom{{.*}}.shared.cas.b32
; CHECK: bar.sync 0
; CHECK: ld.shared.u32

@counts = internal addrspace(3) global [4 x i8] undef, align 4
@what = private constant [7 x i8] c"thread\00"
declare void @expect(ptr, i64, i64)

define void @test() {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %all = addrspacecast ptr addrspace(3) @counts to ptr
  store i32 0, ptr %all
  call void @llvm.nvvm.barrier0()
  %index = and i32 %thread, 3
  %own = getelementptr i8, ptr %all, i32 %index
  atomicrmw add ptr %own, i8 3 syncscope("block") monotonic
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %counts = load i32, ptr %all
  %other = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %thread, i32 5, i32 31)
  %is_first = icmp eq i32 %index, 0
  %firsts = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_first)
  %distance = xor i32 %other, %thread
  call void @check(i32 %counts, i32 u0x30303030)
  call void @check(i32 %distance, i32 5)
  call void @check(i32 %firsts, i32 u0x11111111)
  ret void
}

define void @check(i32 %got, i32 %wanted) {
  %left = zext i32 %got to i64
  %right = zext i32 %wanted to i64
  call void @expect(ptr @what, i64 %left, i64 %right)
  ret void
}
