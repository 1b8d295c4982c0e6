; Inline assembly with tied, narrow and constant operands; a branch on __nvvm_reflect leaves no trace of its other side.
; TARGETS: nvptx64 nvptx
; CALL: assemble(5, 300) = 1507
; CALL: reflect(1) = 2

@question = private addrspace(4) constant [12 x i8] c"__CUDA_ARCH\00"
declare i32 @__nvvm_reflect(ptr)

define i32 @assemble(i32 %a, i16 %b) {
  %r = call i32 asm "{ .reg .b32 t; cvt.u32.u16 t, $2; mad.lo.s32 $0, $1, t, ${3}; }", "=r,0,h,n"(i32 %a, i16 %b, i32 7)
  ret i32 %r
}

define i32 @reflect(i32 %a) {
  %arch = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(4) @question to ptr))
  %is_future = icmp sge i32 %arch, 1000
  br i1 %is_future, label %future, label %present
future:
  call void asm sideeffect "not.an.instruction;", ""()
  ret i32 0
present:
  %next = add i32 %a, 1
  ret i32 %next
}
