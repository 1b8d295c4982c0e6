; Pointers that are a buffer and an offset. Each lane has two buffers of 64 bytes.
; TARGETS: amdgpu
; THREADS: 4
; CALL: scalars(7) = 506381209866536711
; CALL: vectors(3) = <3, 4, 5, 6, 7, 8>
; CALL: odd(1193046) = 1193046
; CALL: beyond(60) = 9
; CALL: beyond(64) = 0
; CALL: walk(5) = 15
; CALL: choose(true) = 11
; CALL: choose(false) = 22
; CALL: compare(8, 8) = 1
; CALL: compare(8, 12) = 2
; CALL: compare(12, 8) = 0
; CALL: offset(21) = 16
; CALL: kept(12) = 77
; CALL: lanes(4) = 20
; CALL: updates(5) = 4294967284
; CALL: narrow(200) = 16853505
; CALL: floats(1.5) = 4.0
; CALL: exchange(10) = 99
; CALL: exchange(11) = 10
; CALL: blocks(9) = 84215045
; CHECK-LABEL: {{^}}sum:
; CHECK-NOT:   v_readfirstlane
; CHECK:       buffer_load_{{dwordx4|b128}} {{.*}} offen offset:16
; CHECK-NOT:   v_readfirstlane
; CHECK:       s_endpgm
@rows = internal addrspace(1) global [4 x [32 x i32]] zeroinitializer, align 64

define internal ptr addrspace(7) @row(i32 %half) noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = getelementptr [2 x [16 x i32]], ptr addrspace(1) @rows, i32 %id, i32 %half
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %start, i16 0, i64 64, i32 822243328)
  %p = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
  ret ptr addrspace(7) %p
}

define i64 @scalars(i8 %x) {
  %p = call ptr addrspace(7) @row(i32 0)
  %word = getelementptr i8, ptr addrspace(7) %p, i32 4
  %short = getelementptr i16, ptr addrspace(7) %p, i64 1
  %byte = getelementptr i8, ptr addrspace(7) %word, i32 -3
  store i8 %x, ptr addrspace(7) %p
  store i8 7, ptr addrspace(7) %byte
  store volatile i16 1799, ptr addrspace(7) %short
  store i32 117901063, ptr addrspace(7) %word, !nontemporal !0
  %all = load i64, ptr addrspace(7) %p
  ret i64 %all
}

define <6 x i32> @vectors(i32 %x) {
  %p = call ptr addrspace(7) @row(i32 0)
  %v = insertelement <6 x i32> <i32 0, i32 4, i32 5, i32 6, i32 7, i32 8>, i32 %x, i32 0
  store <6 x i32> %v, ptr addrspace(7) %p
  %bytes = load <24 x i8>, ptr addrspace(7) %p
  %r = bitcast <24 x i8> %bytes to <6 x i32>
  ret <6 x i32> %r
}

define i32 @odd(i24 %x) {
  %p = call ptr addrspace(7) @row(i32 0)
  store i64 0, ptr addrspace(7) %p
  %at = getelementptr i8, ptr addrspace(7) %p, i32 2
  store i24 %x, ptr addrspace(7) %at, align 2
  %halves = load <3 x half>, ptr addrspace(7) %p
  %bits = bitcast <3 x half> %halves to i48
  %high = lshr i48 %bits, 16
  %r = trunc i48 %high to i32
  ret i32 %r
}

define i32 @beyond(i32 %offset) {
  %p = call ptr addrspace(7) @row(i32 0)
  %at = getelementptr i8, ptr addrspace(7) %p, i32 %offset
  store i32 9, ptr addrspace(7) %at
  %r = load i32, ptr addrspace(7) %at
  ret i32 %r
}

define i32 @walk(i32 %count) {
entry:
  %p = call ptr addrspace(7) @row(i32 0)
  store <5 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5>, ptr addrspace(7) %p
  %end = getelementptr i32, ptr addrspace(7) %p, i32 %count
  br label %loop
loop:
  %at = phi ptr addrspace(7) [ %p, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %x = load i32, ptr addrspace(7) %at
  %more = add i32 %sum, %x
  %next = getelementptr i32, ptr addrspace(7) %at, i32 1
  %again = icmp ne ptr addrspace(7) %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}

define i32 @choose(i1 %first) {
  %p = call ptr addrspace(7) @row(i32 0)
  %other = call ptr addrspace(7) @row(i32 1)
  %q = getelementptr i32, ptr addrspace(7) %other, i32 2
  store i32 11, ptr addrspace(7) %p
  store i32 22, ptr addrspace(7) %q
  %at = select i1 %first, ptr addrspace(7) %p, ptr addrspace(7) %q
  %r = load i32, ptr addrspace(7) %at
  ret i32 %r
}

define i2 @compare(i32 %a, i32 %b) {
  %base = call ptr addrspace(7) @row(i32 0)
  %p = getelementptr i8, ptr addrspace(7) %base, i32 %a
  %q = getelementptr i8, ptr addrspace(7) %base, i32 %b
  %same = icmp eq ptr addrspace(7) %p, %q
  %below = icmp ult ptr addrspace(7) %p, %q
  %low = zext i1 %same to i2
  %r = select i1 %below, i2 2, i2 %low
  ret i2 %r
}

define i32 @offset(i32 %a) {
  %base = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) @rows, i16 0, i64 64, i32 822243328)
  %p = getelementptr i8, ptr addrspace(7) %base, i32 %a
  %aligned = call ptr addrspace(7) @llvm.ptrmask.p7.i32(ptr addrspace(7) %p, i32 -8)
  %r = ptrtoint ptr addrspace(7) %aligned to i32
  ret i32 %r
}

; In memory and as an integer, the offset is the lowest word.
define i32 @kept(i32 %a) {
  %p = call ptr addrspace(7) @row(i32 0)
  %place = call ptr addrspace(7) @row(i32 1)
  %at = getelementptr i8, ptr addrspace(7) %p, i32 %a
  store i32 77, ptr addrspace(7) %at
  %pair = insertvalue { ptr addrspace(7), i8 } zeroinitializer, ptr addrspace(7) %p, 0
  store { ptr addrspace(7), i8 } %pair, ptr addrspace(7) %place
  store i32 4, ptr addrspace(7) %place
  %again = load ptr addrspace(7), ptr addrspace(7) %place
  %bits = ptrtoint ptr addrspace(7) %again to i160
  %moved = add i160 %bits, 8
  %q = inttoptr i160 %moved to ptr addrspace(7)
  %r = load i32, ptr addrspace(7) %q
  ret i32 %r
}

define i32 @lanes(i32 %step) {
  %p = call ptr addrspace(7) @row(i32 0)
  %steps = insertelement <2 x i32> <i32 1, i32 0>, i32 %step, i32 1
  %both = getelementptr [5 x i8], ptr addrspace(7) %p, <2 x i32> %steps
  %offsets = ptrtoint <2 x ptr addrspace(7)> %both to <2 x i32>
  %r = extractelement <2 x i32> %offsets, i32 1
  ret i32 %r
}

define i32 @updates(i32 %x) {
  %p = call ptr addrspace(7) @row(i32 0)
  store atomic i64 6, ptr addrspace(7) %p release, align 8
  %a = atomicrmw add ptr addrspace(7) %p, i32 %x seq_cst
  %b = atomicrmw umax ptr addrspace(7) %p, i64 3 monotonic
  %c = atomicrmw nand ptr addrspace(7) %p, i32 15 acquire
  %r = load atomic i32, ptr addrspace(7) %p acquire, align 4
  ret i32 %r
}

define i32 @narrow(i8 %x) {
  %p = call ptr addrspace(7) @row(i32 0)
  store i32 16867841, ptr addrspace(7) %p
  %at = getelementptr i8, ptr addrspace(7) %p, i32 1
  %old = atomicrmw add ptr addrspace(7) %at, i8 %x monotonic
  %r = load i32, ptr addrspace(7) %p
  ret i32 %r
}

define float @floats(float %x) {
  %p = call ptr addrspace(7) @row(i32 0)
  %first = atomicrmw xchg ptr addrspace(7) %p, float 2.5 monotonic
  %old = atomicrmw fadd ptr addrspace(7) %p, float %x monotonic
  %r = load float, ptr addrspace(7) %p
  ret float %r
}

define i64 @exchange(i64 %expected) {
  %p = call ptr addrspace(7) @row(i32 0)
  store i64 10, ptr addrspace(7) %p
  %pair = cmpxchg ptr addrspace(7) %p, i64 %expected, i64 99 acq_rel monotonic
  %r = load i64, ptr addrspace(7) %p
  ret i64 %r
}

define i32 @blocks(i32 %length) {
  %p = call ptr addrspace(7) @row(i32 0)
  %q = call ptr addrspace(7) @row(i32 1)
  %local = alloca [16 x i8], align 4, addrspace(5)
  call void @llvm.memset.p7.i32(ptr addrspace(7) %p, i8 5, i32 %length, i1 false)
  call void @llvm.memcpy.p7.p7.i32(ptr addrspace(7) %q, ptr addrspace(7) %p, i32 %length, i1 false)
  call void @llvm.memcpy.p5.p7.i32(ptr addrspace(5) align 4 %local, ptr addrspace(7) align 4 %q, i32 11, i1 false)
  %last = getelementptr i8, ptr addrspace(5) %local, i32 5
  %r = load i32, ptr addrspace(5) %last, align 1
  ret i32 %r
}

; The buffer stays in SGPRs, though the offsets differ between lanes.
define amdgpu_kernel void @sum(ptr addrspace(1) %data, i32 %count) {
entry:
  %p = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %data, i16 0, i64 4096, i32 822243328)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <4 x float>, ptr addrspace(7) %p, i32 %id
  br label %loop
loop:
  %at = phi ptr addrspace(7) [ %own, %entry ], [ %next, %loop ]
  %left = phi i32 [ %count, %entry ], [ %less, %loop ]
  %next = getelementptr i8, ptr addrspace(7) %at, i32 16
  %x = load <4 x float>, ptr addrspace(7) %next
  store <4 x float> %x, ptr addrspace(7) %at
  %less = add i32 %left, -1
  %again = icmp ne i32 %less, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

!0 = !{i32 1}
