; gfx12's wave id, the two halves of its barrier, its scopes, and pairs of vector instructions.
; TARGETS: gfx1201
; THREADS: 96
@slots = internal addrspace(3) global [96 x i32] poison
declare void @expect(ptr, i64, i64)

define void @test() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = call i32 @llvm.amdgcn.wave.id()
  %own = getelementptr i32, ptr addrspace(3) @slots, i32 %id
  store i32 %wave, ptr addrspace(3) %own
  call void @llvm.amdgcn.s.wait.dscnt(i16 0)
  call void @llvm.amdgcn.s.barrier.signal(i32 -1)
  call void @llvm.amdgcn.s.barrier.wait(i16 -1)
  %mirrored = sub i32 95, %id
  %other = getelementptr i32, ptr addrspace(3) @slots, i32 %mirrored
  %seen = load i32, ptr addrspace(3) %other
  %wanted = lshr i32 %mirrored, 5
  %seen.wide = zext i32 %seen to i64
  %wanted.wide = zext i32 %wanted to i64
  call void @expect(ptr null, i64 %seen.wide, i64 %wanted.wide)
  ret void
}

; CHECK-LABEL: exchange:
; CHECK: global_wb scope:SCOPE_SYS
; CHECK: s_wait_storecnt 0
; CHECK: global_atomic_swap_b32 {{.*}} th:TH_ATOMIC_RETURN scope:SCOPE_SYS
; CHECK-NEXT: s_wait_loadcnt 0
; CHECK-NEXT: global_inv scope:SCOPE_SYS
define i32 @exchange(ptr addrspace(1) %p, i32 %new) {
  %old = atomicrmw xchg ptr addrspace(1) %p, i32 %new acq_rel
  ret i32 %old
}

; CHECK-LABEL: forward:
; CHECK: global_load_b32 {{.*}} scope:SCOPE_DEV
; CHECK: global_inv scope:SCOPE_DEV
; CHECK: global_store_b32 {{.*}} th:TH_STORE_NT{{$}}
define void @forward(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %value = load atomic i32, ptr addrspace(1) %from syncscope("agent") acquire, align 4
  store i32 %value, ptr addrspace(1) %to, !nontemporal !{i32 1}
  ret void
}

; CHECK-LABEL: pairs:
; CHECK: v_dual_{{mul|sub}}_f32 {{.*}} :: v_dual_{{mul|sub}}_f32
; CHECK-NEXT: s_delay_alu instid0(VALU_DEP_1)
; CHECK-NEXT: v_max_num_f32
define float @pairs(float %a, float %b, float %c, float %d) {
  %product = fmul float %a, %c
  %difference = fsub float %b, %d
  %larger = call float @llvm.maxnum.f32(float %product, float %difference)
  ret float %larger
}
