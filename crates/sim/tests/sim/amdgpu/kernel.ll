; Each thread writes eight words: exact divisions, an exchange through LDS, recursion through a relocated pointer,
; a hidden argument, and an atomic sum.

@exchange = internal addrspace(3) global [96 x i32] poison
@total = internal addrspace(3) global i32 poison
@seven = protected addrspace(1) global i32 7
@eleven = internal addrspace(1) global i32 11
@choices = protected addrspace(1) global [2 x ptr addrspace(1)] [ptr addrspace(1) @seven, ptr addrspace(1) @eleven]

define internal i32 @triangle(i32 %n) noinline {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %n, ptr addrspace(5) %slot
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 0
deeper:
  %less = sub i32 %n, 1
  %rest = call i32 @triangle(i32 %less)
  %kept = load volatile i32, ptr addrspace(5) %slot
  %sum = add i32 %rest, %kept
  ret i32 %sum
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %next = add i32 %t, 1
  %bits = mul i32 %next, u0x9e3779b9
  %above = and i32 %bits, u0xfeffffff
  %rotated = call i32 @llvm.fshl.i32(i32 %bits, i32 %bits, i32 13)
  %masked = and i32 %rotated, u0xfeffffff
  %below = or i32 %masked, 1
  %a = bitcast i32 %above to float
  %b = bitcast i32 %below to float
  %narrow = fdiv float %a, %b
  %half = insertelement <2 x i32> poison, i32 %below, i32 0
  %pair = insertelement <2 x i32> %half, i32 %above, i32 1
  %swapped = shufflevector <2 x i32> %pair, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %c = bitcast <2 x i32> %pair to double
  %d = bitcast <2 x i32> %swapped to double
  %wide = fdiv double %c, %d
  %divisor = add i32 %t, 3
  %whole = udiv i32 %bits, %divisor

  %mine = getelementptr i32, ptr addrspace(3) @exchange, i32 %t
  %triple = mul i32 %t, 3
  store i32 %triple, ptr addrspace(3) %mine
  store i32 0, ptr addrspace(3) @total
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  %old = atomicrmw add ptr addrspace(3) @total, i32 %t syncscope("workgroup") seq_cst
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 95, %t
  %theirs = getelementptr i32, ptr addrspace(3) @exchange, i32 %mirror
  %received = load i32, ptr addrspace(3) %theirs
  %sum = load i32, ptr addrspace(3) @total

  %depth = urem i32 %t, 5
  %triangle = call i32 @triangle(i32 %depth)
  %odd = and i32 %t, 1
  %choice = getelementptr ptr addrspace(1), ptr addrspace(1) @choices, i32 %odd
  %pointer = load ptr addrspace(1), ptr addrspace(1) %choice
  %chosen = load i32, ptr addrspace(1) %pointer
  %called = add i32 %triangle, %chosen

  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size.at = getelementptr i8, ptr addrspace(4) %hidden, i32 12
  %size.16 = load i16, ptr addrspace(4) %size.at, align 4
  %size = zext i16 %size.16 to i32

  %with0 = insertvalue <{ float, double, [5 x i32] }> poison, float %narrow, 0
  %with1 = insertvalue <{ float, double, [5 x i32] }> %with0, double %wide, 1
  %with2 = insertvalue <{ float, double, [5 x i32] }> %with1, i32 %whole, 2, 0
  %with3 = insertvalue <{ float, double, [5 x i32] }> %with2, i32 %received, 2, 1
  %with4 = insertvalue <{ float, double, [5 x i32] }> %with3, i32 %called, 2, 2
  %with5 = insertvalue <{ float, double, [5 x i32] }> %with4, i32 %size, 2, 3
  %with6 = insertvalue <{ float, double, [5 x i32] }> %with5, i32 %sum, 2, 4
  %row = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %t
  store <{ float, double, [5 x i32] }> %with6, ptr addrspace(1) %row, align 4
  fence seq_cst
  ret void
}
