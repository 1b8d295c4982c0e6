; A flat access finds its space from the register alone, so an offset is folded only from within the object.
; TARGETS: gfx900 gfx942 gfx1030 gfx1100 gfx1201
; CALL: from_below(7) = 7
; CALL: half_word(1.5) = 2.5
; CHECK-LABEL: within:
; CHECK: flat_load{{.*}} offset:8
@shared = internal addrspace(3) global [4 x i32] poison, align 16

define internal i32 @within(ptr %p) noinline {
  %at = getelementptr inbounds i8, ptr %p, i64 8
  %value = load i32, ptr %at
  ret i32 %value
}

define internal void @outside(ptr %p, i32 %value) noinline {
  %at = getelementptr i8, ptr %p, i64 16
  store i32 %value, ptr %at
  ret void
}

define i32 @from_below(i32 %x) {
  %flat = addrspacecast ptr addrspace(3) @shared to ptr
  %below = getelementptr i8, ptr %flat, i64 -8
  call void @outside(ptr %below, i32 %x)
  %r = call i32 @within(ptr %flat)
  ret i32 %r
}

; The word around the value is found by a subtraction, which is done before the offset is added.
define internal void @add_half(ptr %p) noinline {
  %at = getelementptr inbounds i8, ptr %p, i64 6
  atomicrmw fadd ptr %at, half 1.0 monotonic, align 2
  ret void
}

define float @half_word(float %x) {
  %at = getelementptr i8, ptr addrspace(3) @shared, i32 6
  %narrow = fptrunc float %x to half
  store half %narrow, ptr addrspace(3) %at
  call void @add_half(ptr addrspacecast (ptr addrspace(3) @shared to ptr))
  %sum = load half, ptr addrspace(3) %at
  %r = fpext half %sum to float
  ret float %r
}
