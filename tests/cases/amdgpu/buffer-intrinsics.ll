; The rarer accesses through a buffer resource, as gfx9 spells their formats.
; TARGETS: gfx942
; THREADS: 4
; CALL: indexed(2) = 42
; CALL: wide(9) = <9, 2, 3, 4, 5, 6>
; CALL: exchange(10) = 99
; CALL: exchange(11) = 10
; CALL: add_float(1.5) = 4.0
; CALL: add_halves(1.0) = <3.0, 5.0>
; CALL: least(-2.0) = -2.0
; CALL: least(8.0) = 2.5
; CALL: elements(7) = <7, 8>
; CALL: to_lds(100) = 300
@rows = internal addrspace(1) global [4 x [16 x i32]] zeroinitializer, align 64
@tile = internal addrspace(3) global [3 x [8 x i32]] poison, align 16

define internal ptr addrspace(8) @row(i16 %stride, i32 %flags) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = getelementptr [16 x i32], ptr addrspace(1) @rows, i32 %id
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %start, i16 %stride, i64 64, i32 %flags)
  ret ptr addrspace(8) %resource
}

define i32 @indexed(i32 %index) {
  %records = call ptr addrspace(8) @row(i16 8, i32 159744)
  call void @llvm.amdgcn.struct.ptr.buffer.store.i32(i32 21, ptr addrspace(8) %records, i32 %index, i32 4, i32 0, i32 0)
  %plain = call ptr addrspace(8) @row(i16 0, i32 159744)
  %bits = ptrtoint ptr addrspace(8) %plain to i128
  %words = bitcast i128 %bits to <4 x i32>
  %a = call i32 @llvm.amdgcn.raw.atomic.buffer.load.i32(<4 x i32> %words, i32 16, i32 4, i32 1)
  %b = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %words, i32 20, i32 0)
  %r = add i32 %a, %b
  ret i32 %r
}

define <6 x i16> @wide(i16 %x) {
  %buffer = call ptr addrspace(8) @row(i16 0, i32 159744)
  %first = insertelement <3 x i16> <i16 0, i16 2, i16 3>, i16 %x, i32 0
  call void @llvm.amdgcn.raw.ptr.buffer.store.v3i16(<3 x i16> <i16 4, i16 5, i16 6>, ptr addrspace(8) %buffer, i32 6, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.v3i16(<3 x i16> %first, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %r = call <6 x i16> @llvm.amdgcn.raw.ptr.buffer.load.v6i16(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  ret <6 x i16> %r
}

define i32 @exchange(i32 %expected) {
  %buffer = call ptr addrspace(8) @row(i16 0, i32 159744)
  %first = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.swap.i32(i32 10, ptr addrspace(8) %buffer, i32 8, i32 0, i32 0)
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i32(i32 99, i32 %expected, ptr addrspace(8) %buffer, i32 8, i32 0, i32 0)
  %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 8, i32 0, i32 0)
  ret i32 %r
}

define float @add_float(float %x) {
  %buffer = call ptr addrspace(8) @row(i16 0, i32 159744)
  %first = call float @llvm.amdgcn.raw.ptr.buffer.atomic.swap.f32(float 2.5, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %old = call float @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.f32(float %x, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %r = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  ret float %r
}

define <2 x half> @add_halves(half %x) {
  %buffer = call ptr addrspace(8) @row(i16 0, i32 159744)
  call void @llvm.amdgcn.raw.ptr.buffer.store.v2f16(<2 x half> <half 2.0, half 3.0>, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %pair = insertelement <2 x half> <half 0.0, half 2.0>, half %x, i32 0
  %old = call <2 x half> @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.v2f16(<2 x half> %pair, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %r = call <2 x half> @llvm.amdgcn.raw.ptr.buffer.load.v2f16(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  ret <2 x half> %r
}

define double @least(double %x) {
  %buffer = call ptr addrspace(8) @row(i16 0, i32 159744)
  call void @llvm.amdgcn.raw.ptr.buffer.store.f64(double 1.0, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %one = call double @llvm.amdgcn.raw.ptr.buffer.atomic.fmax.f64(double 2.5, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %old = call double @llvm.amdgcn.raw.ptr.buffer.atomic.fmin.f64(double %x, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %r = call double @llvm.amdgcn.raw.ptr.buffer.load.f64(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  ret double %r
}

; Both the resource and the typed store have the format of two unsigned words.
define <2 x i32> @elements(i32 %x) {
  %buffer = call ptr addrspace(8) @row(i16 0, i32 380844)
  %pair = insertelement <2 x i32> <i32 0, i32 8>, i32 %x, i32 0
  call void @llvm.amdgcn.raw.ptr.tbuffer.store.v2i32(<2 x i32> %pair, ptr addrspace(8) %buffer, i32 0, i32 0, i32 75, i32 0)
  %floats = call <2 x float> @llvm.amdgcn.raw.ptr.buffer.load.format.v2f32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.format.v2f32(<2 x float> %floats, ptr addrspace(8) %buffer, i32 24, i32 0, i32 0)
  %r = call <2 x i32> @llvm.amdgcn.raw.ptr.tbuffer.load.v2i32(ptr addrspace(8) %buffer, i32 16, i32 8, i32 75, i32 0)
  ret <2 x i32> %r
}

; Each lane's word goes to its own place in a row of the tile, one word further on.
define i32 @to_lds(i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [16 x i32], ptr addrspace(1) @rows, i32 %id
  %second = getelementptr i32, ptr addrspace(1) %own, i32 1
  %value = add i32 %x, %id
  store volatile i32 %value, ptr addrspace(1) %second
  %all = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) @rows, i16 0, i64 256, i32 159744)
  %offset = shl i32 %id, 6
  %whole = addrspacecast ptr addrspace(8) %all to ptr addrspace(7)
  %fat = getelementptr i8, ptr addrspace(7) %whole, i32 %offset
  %row1 = getelementptr [8 x i32], ptr addrspace(3) @tile, i32 1
  %row2 = getelementptr [8 x i32], ptr addrspace(3) @tile, i32 2
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %all, ptr addrspace(3) @tile, i32 4, i32 %offset, i32 0, i32 4, i32 0)
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %own, ptr addrspace(3) %row1, i32 4, i32 4, i32 0)
  call void @llvm.amdgcn.load.to.lds.p7(ptr addrspace(7) %fat, ptr addrspace(3) %row2, i32 4, i32 4, i32 0)
  %column = add i32 %id, 1
  %p = getelementptr i32, ptr addrspace(3) @tile, i32 %column
  %q = getelementptr i32, ptr addrspace(3) %row1, i32 %column
  %s = getelementptr i32, ptr addrspace(3) %row2, i32 %column
  %a = load i32, ptr addrspace(3) %p
  %b = load i32, ptr addrspace(3) %q
  %c = load i32, ptr addrspace(3) %s
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  %ids = mul i32 %id, 3
  %r = sub i32 %abc, %ids
  ret i32 %r
}
