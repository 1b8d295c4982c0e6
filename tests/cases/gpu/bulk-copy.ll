; One thread starts a bulk copy, and two warps wait for it at a barrier in memory. They transpose their squares with
; ldmatrix and stmatrix, and a second copy takes the result out.
; TARGETS: nvptx64
; THREADS: 64

@outside = addrspace(1) global [512 x i16] zeroinitializer, align 16
@inside = internal addrspace(3) global [512 x i16] undef, align 16
@barrier = internal addrspace(3) global i64 undef, align 8
@what = private constant [8 x i8] c"element\00"
declare void @expect(ptr, i64, i64)

define void @test() {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr <8 x i16>, ptr addrspace(1) @outside, i32 %thread
  %narrow = trunc i32 %thread to i16
  %start = shl i16 %narrow, 3
  %one = insertelement <8 x i16> poison, i16 %start, i32 0
  %all = shufflevector <8 x i16> %one, <8 x i16> poison, <8 x i32> zeroinitializer
  %numbers = add <8 x i16> %all, <i16 0, i16 1, i16 2, i16 3, i16 4, i16 5, i16 6, i16 7>
  store <8 x i16> %numbers, ptr addrspace(1) %own
  %is_last = icmp eq i32 %thread, 63
  br i1 %is_last, label %prepare, label %meet
prepare:
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @barrier, i32 1)
  br label %meet
meet:
  call void @llvm.nvvm.fence.proxy.async()
  call void @llvm.nvvm.barrier0()
  br i1 %is_last, label %fetch, label %wait
fetch:
  call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @barrier, i32 1024)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(ptr addrspace(3) @inside, ptr addrspace(3) @barrier, ptr addrspace(1) @outside, i32 1024, i64 0, i1 false)
  br label %wait
wait:
  %ready = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cta.space.cta(ptr addrspace(3) @barrier, i32 0)
  br i1 %ready, label %transpose, label %wait
transpose:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %row = getelementptr <8 x i16>, ptr addrspace(3) @inside, i32 %thread
  %squares = call { i32, i32, i32, i32 } @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16.p3(ptr addrspace(3) %row)
  %s0 = extractvalue { i32, i32, i32, i32 } %squares, 0
  %s1 = extractvalue { i32, i32, i32, i32 } %squares, 1
  %s2 = extractvalue { i32, i32, i32, i32 } %squares, 2
  %s3 = extractvalue { i32, i32, i32, i32 } %squares, 3
  call void @llvm.nvvm.stmatrix.sync.aligned.m8n8.x4.trans.b16.p3(ptr addrspace(3) %row, i32 %s0, i32 %s1, i32 %s2, i32 %s3)
  call void @llvm.nvvm.fence.proxy.async()
  call void @llvm.nvvm.barrier0()
  br i1 %is_last, label %send, label %check
send:
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(ptr addrspace(1) @outside, ptr addrspace(3) @inside, i32 1024, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  br label %check
check:
  call void @llvm.nvvm.barrier0()
  ; Column 5 of this thread's row now holds what row 5 of its square had.
  %at = getelementptr i16, ptr addrspace(1) %own, i32 5
  %element = load i16, ptr addrspace(1) %at
  %got = zext i16 %element to i64
  %wide = zext i32 %thread to i64
  %column = and i64 %wide, 7
  %first_row = and i64 %wide, -8
  %source_row = or i64 %first_row, 5
  %row_start = shl i64 %source_row, 3
  %wanted = or i64 %row_start, %column
  call void @expect(ptr @what, i64 %got, i64 %wanted)
  ret void
}
