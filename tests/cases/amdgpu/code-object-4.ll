; Version 4 has its own hidden arguments, finds the apertures through the queue, and cannot ask for a dynamic stack.
; TARGETS: gfx803 gfx1100
; FLAGS: -amdhsa-code-object-version=4
; CALL: through_flat(5) = 5
; CALL: global_offset() = 0
; CALL: triangle(6) = 21
; CHECK:     .amdhsa_code_object_version 4
; CHECK-NOT: dynamic_stack
; CHECK:     .value_kind: hidden_global_offset_x
; CHECK-NOT: dynamic_stack
@shared = internal addrspace(3) global i32 poison

define internal void @put(ptr %p, i32 %x) noinline {
  store i32 %x, ptr %p
  ret void
}

define i32 @through_flat(i32 %x) {
  call void @put(ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %x)
  %r = load i32, ptr addrspace(3) @shared
  ret i32 %r
}

; In later versions, the counts of blocks stand there.
define i64 @global_offset() {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %r = load i64, ptr addrspace(4) %hidden
  ret i64 %r
}

define i32 @triangle(i32 %n) {
entry:
  %is.zero = icmp eq i32 %n, 0
  br i1 %is.zero, label %done, label %more
more:
  %less = sub i32 %n, 1
  %rest = call i32 @triangle(i32 %less)
  %sum = add i32 %rest, %n
  ret i32 %sum
done:
  ret i32 0
}
