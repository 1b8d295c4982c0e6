; Each thread writes six words, by as many ways of calling and of finding data.

@numbers = addrspace(1) global [2 x i32] [i32 11, i32 22]
@packed = addrspace(1) global <{ i8, ptr }> <{ i8 1, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @numbers to ptr), i32 4) }>
@table = addrspace(4) constant [2 x ptr] [ptr @fibonacci, ptr @negate]
@format = addrspace(1) constant [43 x i8] c"%2d|%-4x|%+.2f|%g|%.1e|%a|%.2s|%05lld|%c%%\00"

declare i32 @vprintf(ptr, ptr)

define i32 @fibonacci(i32 %n) noinline {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %base, label %step
base:
  ret i32 %n
step:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %n1)
  %b = call i32 @fibonacci(i32 %n2)
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @negate(i32 %n) noinline {
  %r = sub i32 0, %n
  ret i32 %r
}

define i32 @second(i32 %unused, ...) noinline {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  %skipped = va_arg ptr %list, double
  %r = va_arg ptr %list, i32
  ret i32 %r
}

define i32 @bump(ptr byval([2 x i32]) align 4 %copy, i32 %index) noinline {
  %element = getelementptr i32, ptr %copy, i32 %index
  store i32 100, ptr %element
  %r = load volatile i32, ptr %copy
  ret i32 %r
}

define ptx_kernel void @k(ptr %buffer) {
  %values = alloca { i32, i32, double, double, double, double, ptr, i64, i32 }, align 8
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %odd = and i32 %t, 1
  %out = getelementptr [6 x i32], ptr %buffer, i32 %t

  %entry = getelementptr ptr, ptr addrspace(4) @table, i32 %odd
  %callee = load ptr, ptr addrspace(4) %entry
  %n = add i32 %t, 5
  %r0 = call i32 %callee(i32 %n)
  %r1 = call i32 (i32, ...) @second(i32 0, double 1.0, i32 %n)
  %pointer = load ptr, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @packed, i32 1), align 1
  %r2 = load i32, ptr %pointer

  %top = call ptr @llvm.stacksave()
  %array = alloca i32, i32 %n
  store i32 %t, ptr %array
  %r3 = call i32 @bump(ptr byval([2 x i32]) align 4 %array, i32 %odd)
  %r4 = load volatile i32, ptr %array
  call void @llvm.stackrestore(ptr %top)

  %text = addrspacecast ptr addrspace(1) @format to ptr
  store { i32, i32, double, double, double, double, ptr, i64, i32 } { i32 7, i32 255, double 2.5, double 1.0e6, double 0.125, double 3.0, ptr addrspacecast (ptr addrspace(1) @format to ptr), i64 -12, i32 65 }, ptr %values, align 8
  %r5 = call i32 @vprintf(ptr %text, ptr %values)

  %v0 = insertvalue [6 x i32] poison, i32 %r0, 0
  %v1 = insertvalue [6 x i32] %v0, i32 %r1, 1
  %v2 = insertvalue [6 x i32] %v1, i32 %r2, 2
  %v3 = insertvalue [6 x i32] %v2, i32 %r3, 3
  %v4 = insertvalue [6 x i32] %v3, i32 %r4, 4
  %v5 = insertvalue [6 x i32] %v4, i32 %r5, 5
  store [6 x i32] %v5, ptr %out
  ret void
}
