; Calls whose targets differ between lanes, recursion, scalar arguments, and a stack that grows by each lane's wish.
; TARGETS: amdgpu
; THREADS: 70
declare void @expect(ptr, i64, i64)

define i64 @triangle(i32 %n) {
  %is.done = icmp eq i32 %n, 0
  br i1 %is.done, label %done, label %deeper
deeper:
  %less = add i32 %n, -1
  %rest = call i64 @triangle(i32 %less)
  %own = zext i32 %n to i64
  %sum = add i64 %rest, %own
  ret i64 %sum
done:
  ret i64 0
}

define i64 @by_array(i32 %n) {
entry:
  %count = add i32 %n, 1
  %cells = alloca i64, i32 %count, addrspace(5)
  br label %fill
fill:
  %i = phi i32 [ 0, %entry ], [ %next, %fill ]
  %cell = getelementptr i64, ptr addrspace(5) %cells, i32 %i
  %value = call i64 @triangle(i32 %i)
  store i64 %value, ptr addrspace(5) %cell
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %fill, label %done
done:
  %last = getelementptr i64, ptr addrspace(5) %cells, i32 %n
  %result = load i64, ptr addrspace(5) %last
  ret i64 %result
}

; The array is so large that the saved registers lie beyond an instruction's offset.
define i64 @scaled(i64 inreg %factor, i32 %n) {
  %far = alloca [1200 x i32], addrspace(5)
  %cell = getelementptr i32, ptr addrspace(5) %far, i32 %n
  store volatile i32 %n, ptr addrspace(5) %cell
  %sum = call i64 @triangle(i32 %n)
  %back = load volatile i32, ptr addrspace(5) %cell
  %again = call i64 @triangle(i32 %back)
  %both = add i64 %sum, %again
  %product = mul i64 %both, %factor
  ret i64 %product
}

define void @test() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %n = urem i32 %id, 7
  %odd = trunc i32 %id to i1
  %target = select i1 %odd, ptr @triangle, ptr @by_array
  %got = call i64 %target(i32 %n)
  %more = add i32 %n, 1
  %twice = mul i32 %n, %more
  %wide = zext i32 %twice to i64
  %wanted = lshr i64 %wide, 1
  call void @expect(ptr null, i64 %got, i64 %wanted)
  %product = call i64 @scaled(i64 inreg 4294967297, i32 %n)
  %wanted.product = mul i64 %wide, 4294967297
  call void @expect(ptr null, i64 %product, i64 %wanted.product)
  ret void
}
