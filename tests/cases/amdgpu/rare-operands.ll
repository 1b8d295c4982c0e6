; Tuples of odd sizes and the upper half of VCC in inline assembly, constrained math, and older atomics.
; TARGETS: amdgpu
; CALL: scalars(4) = <1, 2, 3, 4, 4>
; CALL: vectors(9) = <9, 2, 3, 4, 5, 6, 9>
; CALL: tied(9) = <9, 2, 3, 4, 5, 6>
; CALL: upper(6) = 7
; CALL: count(1) = 4294967291
; CALL: add(1.5) = 3.0
; CALL: scale(1.5, 3) = 12.0
@counter = internal addrspace(1) global i32 0
@total = internal addrspace(3) global float poison

define <5 x i32> @scalars(i32 %x) {
  %uniform = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %v = insertelement <5 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5>, i32 %uniform, i32 4
  %r = call <5 x i32> asm "; $0", "=s,0"(<5 x i32> %v)
  ret <5 x i32> %r
}

define <7 x i32> @vectors(i32 %x) {
  %v = insertelement <7 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, i32 %x, i32 0
  %r = call <7 x i32> asm "v_mov_b32 v22, v16", "={v[16:22]},{v[16:22]}"(<7 x i32> %v)
  ret <7 x i32> %r
}

define <6 x i32> @tied(i32 %x) {
  %v = insertelement <6 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6>, i32 %x, i32 0
  %r = call <6 x i32> asm "; $0", "=v,0"(<6 x i32> %v)
  ret <6 x i32> %r
}

define i32 @upper(i32 %x) {
  %high = call i32 asm "v_readfirstlane_b32 $0, $1\0As_nop 4", "={vcc_hi},v"(i32 %x)
  %r = call i32 asm "s_add_u32 $0, $1, 1", "=s,{vcc_hi},~{scc}"(i32 %high)
  ret i32 %r
}

define half @scale(half %x, i32 %power) strictfp {
  %r = call half @llvm.experimental.constrained.ldexp.f16.i32(half %x, i32 %power, metadata !"round.dynamic", metadata !"fpexcept.strict")
  ret half %r
}

define i32 @count(i32 %x) {
  %a = call i32 @llvm.amdgcn.atomic.dec.i32.p1(ptr addrspace(1) @counter, i32 -5, i32 0, i32 0, i1 false)
  %b = call i32 @llvm.amdgcn.atomic.inc.i32.p1(ptr addrspace(1) @counter, i32 -1, i32 0, i32 0, i1 false)
  %c = call i32 @llvm.amdgcn.atomic.cond.sub.u32.p1(ptr addrspace(1) @counter, i32 %x)
  %r = load i32, ptr addrspace(1) @counter
  ret i32 %r
}

define float @add(float %x) {
  store float %x, ptr addrspace(3) @total
  %a = call float @llvm.amdgcn.ds.fadd.f32(ptr addrspace(3) @total, float %x, i32 0, i32 0, i1 false)
  %r = call float @llvm.amdgcn.flat.atomic.fmax.f32.p0(ptr addrspacecast (ptr addrspace(3) @total to ptr), float 0.0)
  ret float %r
}
