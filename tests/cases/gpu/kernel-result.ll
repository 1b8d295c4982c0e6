; What a kernel returns is dropped, since PTX has no place for it.
; TARGETS: nvptx64
; CHECK:     .entry answer(
; CHECK-NOT: retval
; CHECK:     st.global
; CHECK-NOT: retval
define ptx_kernel i32 @answer(ptr addrspace(1) %out) {
  store i32 42, ptr addrspace(1) %out
  ret i32 42
}
