; A product in the style of Triton's: cp.async fills two stages of shared memory, ldmatrix reads them, and mma sums.
; A is 32 by 56 and B is 56 by 8, so the last step is half masked. Each of two warps has 16 rows of the result.
; TARGETS: nvptx64
; THREADS: 64

@a = addrspace(1) global [32 x [56 x half]] zeroinitializer, align 16
@b = addrspace(1) global [56 x [8 x half]] zeroinitializer, align 16
; A stage is 32 rows of 16 from A, and then 16 rows of 8 from B.
@stages = internal addrspace(3) global [2 x [80 x <8 x half>]] undef, align 16
@what = private constant [4 x i8] c"sum\00"
declare void @expect(ptr, i64, i64)

; The element with this index is an integer from -8 to 7.
define i32 @element(i32 %index, i32 %seed) {
  %product = mul i32 %index, %seed
  %square = mul i32 %product, %product
  %r = ashr i32 %square, 28
  ret i32 %r
}

define void @fill(ptr addrspace(1) %matrix, i32 %count, i32 %seed, i32 %thread) {
entry:
  br label %loop
loop:
  %index = phi i32 [ %thread, %entry ], [ %next, %loop ]
  %integer = call i32 @element(i32 %index, i32 %seed)
  %value = sitofp i32 %integer to half
  %at = getelementptr half, ptr addrspace(1) %matrix, i32 %index
  store half %value, ptr addrspace(1) %at
  %next = add i32 %index, 64
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Starts the copies for one step. What lies beyond the matrices becomes zeros.
define void @fetch(i32 %step, i32 %thread) {
  %stage = and i32 %step, 1
  %depth = shl i32 %step, 4
  %row = lshr i32 %thread, 1
  %side = and i32 %thread, 1
  %offset = shl i32 %side, 3
  %column = add i32 %depth, %offset
  %a_from = getelementptr [56 x half], ptr addrspace(1) @a, i32 %row, i32 %column
  %a_to = getelementptr [80 x <8 x half>], ptr addrspace(3) @stages, i32 %stage, i32 %thread
  %a_inside = icmp ult i32 %column, 56
  %a_bytes = select i1 %a_inside, i32 16, i32 0
  %a_short = ptrtoint ptr addrspace(3) %a_to to i32
  call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(i32 %a_short, ptr addrspace(1) %a_from, i32 %a_bytes)
  %b_row = add i32 %depth, %thread
  %b_from = getelementptr <8 x half>, ptr addrspace(1) @b, i32 %b_row
  %b_inside = icmp ult i32 %b_row, 56
  %b_bytes = select i1 %b_inside, i32 16, i32 0
  %takes_part = icmp ult i32 %thread, 16
  call void asm sideeffect "@$3 cp.async.ca.shared.global [ $0 + 1024 ], [ $1 + 0 ], 0x10, $2;", "r,l,r,b"(i32 %a_short, ptr addrspace(1) %b_from, i32 %b_bytes, i1 %takes_part)
  call void @llvm.nvvm.cp.async.commit.group()
  ret void
}

define void @check(float %sum, i32 %row, i32 %column) {
entry:
  %row_start = mul i32 %row, 56
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 0, %entry ], [ %total, %loop ]
  %a_index = add i32 %row_start, %k
  %b_start = shl i32 %k, 3
  %b_index = add i32 %b_start, %column
  %left = call i32 @element(i32 %a_index, i32 48271)
  %right = call i32 @element(i32 %b_index, i32 69621)
  %product = mul i32 %left, %right
  %total = add i32 %before, %product
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, 56
  br i1 %more, label %loop, label %done
done:
  %got = fptosi float %sum to i64
  %wanted = sext i32 %total to i64
  call void @expect(ptr @what, i64 %got, i64 %wanted)
  ret void
}

define void @test() {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call void @fill(ptr addrspace(1) @a, i32 1792, i32 48271, i32 %thread)
  call void @fill(ptr addrspace(1) @b, i32 448, i32 69621, i32 %thread)
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  call void @fetch(i32 0, i32 %thread)
  %warp_start = and i32 %thread, 32
  %line = and i32 %thread, 15
  %line_start = shl i32 %line, 1
  %sixteens = lshr i32 %thread, 4
  %side = and i32 %sixteens, 1
  %a_row = or i32 %warp_start, %line_start
  %a_piece = or i32 %a_row, %side
  %b_piece = or i32 %line, 64
  br label %loop
loop:
  %step = phi i32 [ 0, %entry ], [ %next, %loop ]
  %c0 = phi float [ 0.0, %entry ], [ %d0, %loop ]
  %c1 = phi float [ 0.0, %entry ], [ %d1, %loop ]
  %c2 = phi float [ 0.0, %entry ], [ %d2, %loop ]
  %c3 = phi float [ 0.0, %entry ], [ %d3, %loop ]
  %next = add i32 %step, 1
  call void @fetch(i32 %next, i32 %thread)
  call void @llvm.nvvm.cp.async.wait.group(i32 1)
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %stage = and i32 %step, 1
  %a_at = getelementptr [80 x <8 x half>], ptr addrspace(3) @stages, i32 %stage, i32 %a_piece
  %b_at = getelementptr [80 x <8 x half>], ptr addrspace(3) @stages, i32 %stage, i32 %b_piece
  %left = call { i32, i32, i32, i32 } @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16.p3(ptr addrspace(3) %a_at)
  %right = call { i32, i32 } @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.trans.b16.p3(ptr addrspace(3) %b_at)
  %a0 = extractvalue { i32, i32, i32, i32 } %left, 0
  %a1 = extractvalue { i32, i32, i32, i32 } %left, 1
  %a2 = extractvalue { i32, i32, i32, i32 } %left, 2
  %a3 = extractvalue { i32, i32, i32, i32 } %left, 3
  %b0 = extractvalue { i32, i32 } %right, 0
  %b1 = extractvalue { i32, i32 } %right, 1
  %d = call { float, float, float, float } asm sideeffect "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 { $0, $1, $2, $3 }, { $8, $9, $10, $11 }, { $12, $13 }, { $4, $5, $6, $7 };", "=f,=f,=f,=f,0,1,2,3,r,r,r,r,r,r"(float %c0, float %c1, float %c2, float %c3, i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %b0, i32 %b1)
  %d0 = extractvalue { float, float, float, float } %d, 0
  %d1 = extractvalue { float, float, float, float } %d, 1
  %d2 = extractvalue { float, float, float, float } %d, 2
  %d3 = extractvalue { float, float, float, float } %d, 3
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %done
done:
  call void @llvm.nvvm.cp.async.wait.all()
  %lane = and i32 %thread, 31
  %quad = lshr i32 %lane, 2
  %first_row = lshr i32 %warp_start, 1
  %upper = or i32 %first_row, %quad
  %lower = or i32 %upper, 8
  %member = and i32 %lane, 3
  %even = shl i32 %member, 1
  %odd = or i32 %even, 1
  call void @check(float %d0, i32 %upper, i32 %even)
  call void @check(float %d1, i32 %upper, i32 %odd)
  call void @check(float %d2, i32 %lower, i32 %even)
  call void @check(float %d3, i32 %lower, i32 %odd)
  ret void
}
