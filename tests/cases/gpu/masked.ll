; Masked accesses in a GPU's own address spaces. The lanes that are off lie outside their variables.
; TARGETS: amdgpu nvptx64
; CALL: consecutive(<true, false, true, false>) = <10, 6, 30, 8>
; CALL: scattered(<false, true>) = <5, 77>
; CALL: packed(<false, true, false, true>) = <0, 2, 0, 4>
@three = internal addrspace(1) global [3 x i32] [i32 1, i32 2, i32 3], align 16
@two = internal addrspace(3) global [2 x i16] poison, align 4

define <4 x i32> @consecutive(<4 x i1> %on) {
  call void @llvm.masked.store.v4i32.p1(<4 x i32> <i32 10, i32 20, i32 30, i32 40>, ptr addrspace(1) align 16 @three, <4 x i1> %on)
  %r = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) align 16 @three, <4 x i1> %on, <4 x i32> <i32 5, i32 6, i32 7, i32 8>)
  ret <4 x i32> %r
}

define <2 x i16> @scattered(<2 x i1> %on) {
  %places = getelementptr i16, ptr addrspace(3) @two, <2 x i32> <i32 30000, i32 1>
  call void @llvm.masked.scatter.v2i16.v2p3(<2 x i16> <i16 66, i16 77>, <2 x ptr addrspace(3)> align 2 %places, <2 x i1> %on)
  %r = call <2 x i16> @llvm.masked.gather.v2i16.v2p3(<2 x ptr addrspace(3)> align 2 %places, <2 x i1> %on, <2 x i16> <i16 5, i16 6>)
  ret <2 x i16> %r
}

define <4 x i16> @packed(<4 x i1> %on) {
  %flat = addrspacecast ptr addrspace(3) @two to ptr
  call void @llvm.masked.compressstore.v4i16(<4 x i16> <i16 1, i16 2, i16 3, i16 4>, ptr align 2 %flat, <4 x i1> %on)
  %r = call <4 x i16> @llvm.masked.expandload.v4i16(ptr align 2 %flat, <4 x i1> %on, <4 x i16> zeroinitializer)
  ret <4 x i16> %r
}
