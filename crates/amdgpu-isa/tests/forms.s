s_mov_b32 s0, 0
S_MOV_B32 s0, -17
s_mov_b32 s[3], 0xffffffff
s_mov_b32 s0, 0x3f800000
s_mov_b32 s0, 1.5
s_mov_b32 m0, (1 << 4) | 3 + 010 * 0b11 - ~2
s_mov_b32 s0, 0x100000000
s_mov_b32 s0, v0
s_mov_b32 s0, s[0:1]
s_mov_b32 s103, scc
s_mov_b32 1, s0
s_mov_b32 s0
s_mov_b32 s0, s1, s2
s_mov_b64 s[0:1], -17
s_mov_b64 [s2, s3], 0xffffffff
s_mov_b64 [s2, s4], 0
s_mov_b64 s[0:1], 0x3ff0000000000000
s_mov_b64 s[0:1], 0x123456789
s_mov_b64 s[1:2], exec
s_mov_b64 exec, 1.0
s_mov_b64 vcc, 1.5
s_andn2_b64 exec, exec, vcc
s_add_u32 s0, 100, 100
s_add_u32 s0, 100, 101
s_movk_i32 s0, -2
s_movk_i32 s0, 0x10000
s_getreg_b32 s0, hwreg(HW_REG_MODE)
s_getreg_b32 s0, hwreg(HW_REG_HW_ID, 8, 4)
s_getreg_b32 s0, hwreg(HW_REG_SH_MEM_BASES, 0, 16)
s_getreg_b32 s0, hwreg(HW_REG_SHADER_CYCLES)
s_setreg_b32 hwreg(1, 4, 2), s3
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 3
s_waitcnt 0
s_waitcnt vmcnt(0) & lgkmcnt(1)
s_waitcnt expcnt(2), vmcnt(20)
s_waitcnt lgkmcnt_sat(999) vmcnt(1)
s_waitcnt_vscnt null, 0
s_waitcnt_depctr depctr_va_vdst(3) depctr_sa_sdst(0)
s_delay_alu instid0(TRANS32_DEP_1) | instskip(SKIP_2) | instid1(SALU_CYCLE_1)
s_sendmsg sendmsg(MSG_INTERRUPT)
s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)
s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
s_set_gpr_idx_on s0, gpr_idx(SRC0, DST)
s_load_dword s0, s[2:3]
s_load_dword s0, s[2:3], 0x10 glc
s_load_dwordx2 s[0:1], s[2:3], s4
s_load_dwordx2 s[0:1], s[2:3], s4 offset:8
s_load_dwordx4 s[2:5], s[2:3], 0
s_load_dword s0, s[2:3], -4
v_nop
v_mov_b32 v0, s0
v_mov_b32_e64 v255, 0.15915494
v_mov_b32 v256, 0
v_mov_b32 v0, -v1
v_add_f32 v0, v1, s2
v_add_f32 v0, s1, s1
v_add_f32 v0, s1, s2
v_add_f32 v0, -1.5, v1
v_add_f32 v0, 1e3, v1
v_add_f32 v0, neg(1.5), v1
v_add_f32 v0, |-1.0|, v1
v_add_f32 v0, v1, 1.5
v_add_f32 v0, -0.0, v1
v_add_f32 v0, -|v1|, abs(v2) clamp div:2
v_add_f32 v0, -abs(v1), neg(|s2|) mul:4
v_add_f32_e32 v0, v1, s2
v_add_f64 v[0:1], 0.5, v[3:4]
v_fract_f64 v[0:1], 3.0
v_fract_f64 v[0:1], 0x40080000
v_cvt_f32_f16 v0, 1.5
v_cvt_f32_f16 v0, 1e9
v_add_u32 v0, v1, v2
v_add_u32 v0, vcc, v1, v2
v_add_co_u32 v0, s[0:1], v1, v2
v_cmp_eq_u32 vcc, 0, v1
v_cmp_eq_u32 vcc_lo, 0, v1
v_cmp_eq_u32 s[0:1], 0, v1
v_cmp_eq_u32 s0, 0, v1
v_cmp_lt_f32 v1, v2
v_cmpx_eq_u32 vcc, v1, v2
v_cndmask_b32 v0, v1, v2
v_cndmask_b32 v0, s1, v2, vcc
v_cndmask_b32 v0, -v1, 1, s[0:1]
v_madak_f32 v0, v1, v2, 1.0
v_fmamk_f32 v0, v1, 2.5, v2
v_lshlrev_b64 v[0:1], s0, s[2:3]
v_readlane_b32 s0, v1, 3
v_readlane_b32 s0, v1, v2
v_readfirstlane_b32 s0, s1
v_writelane_b32 v0, s1, m0
v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0
v_mov_b32_dpp v0, v1 quad_perm:[1, 0, 3, 2] bank_mask:3
v_mov_b32_dpp v0, v1
v_add_f32 v0, -v1, v2 row_bcast:31 row_mask:0xc
v_add_f32 v0, v1, v2 row_xmask:1 fi:1
v_or_b32 v0, v1, v2 src0_sel:BYTE_0
v_or_b32_sdwa v0, sext(v1), s2 dst_sel:WORD_1 dst_unused:UNUSED_PAD
v_pk_add_f16 v0, 1.5, v1 op_sel_hi:[0,1] neg_lo:[0,1]
v_pk_add_f16 v0, 1.0, v1 op_sel:[1,0]
v_pk_fma_f32 v[0:1], v[2:3], 2.0, v[4:5] op_sel_hi:[1,0,1]
v_fma_mix_f32 v0, -|v1|, v2, v3 op_sel_hi:[1,0,0]
v_accvgpr_write_b32 a0, 1
v_accvgpr_read_b32 v0, acc1
v_mfma_f32_16x16x4f32 a[0:3], v0, v1, 0 blgp:1
v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2
ds_read_b32 v0, v1 offset:4*16
ds_write2_b32 v0, v1, v2 offset1:2
ds_read_b32 v0, v1 offset:65536
ds_swizzle_b32 v0, v1 offset:swizzle(QUAD_PERM, 1, 0, 3, 2)
ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, "01pi0")
ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST, 8, 3)
ds_swizzle_b32 v0, v1 offset:swizzle(SWAP, 4)
ds_swizzle_b32 v0, v1 offset:swizzle(REVERSE, 16)
buffer_load_dword v0, v1, s[0:3], 0 offen offset:8 glc slc
buffer_load_dword v0, v1, s[0:3], s4
buffer_store_dword v0, off, s[4:7], s32
buffer_atomic_add v0, v[2:3], s[0:3], 0 idxen offen glc
flat_load_dword v0, v[2:3] glc
flat_atomic_add v0, v[2:3], v1
global_load_dword v0, v1, s[0:1] offset:-8
global_load_dword v0, v[2:3], s[0:1]
global_store_dwordx4 v[0:1], v[2:5], off sc0 sc1
global_atomic_add v0, v[2:3], v1, off glc
scratch_load_dword v0, off, s2 offset:4
global_load_b32 v0, v[2:3], off th:TH_LOAD_BYPASS scope:SCOPE_SYS
global_load_b32 v0, v[2:3], off th:TH_LOAD_LU scope:SCOPE_SYS
global_store_b32 v[2:3], v0, off th:TH_LOAD_NT
global_atomic_add_u32 v0, v[2:3], v1, off th:TH_ATOMIC_RETURN scope:SCOPE_DEV
global_atomic_add_u32 v0, v[2:3], v1, off scope:SCOPE_DEV
buffer_load_dword v1, s[0:3], s4 offen lds
tbuffer_load_format_x v0, off, s[0:3], s4
s_getreg_b32 s0, hwreg(HW_REG_SHADER_CYCLES_HI)
s_sendmsg_rtn_b64 s[0:1], sendmsg(MSG_RTN_GET_REALTIME)
v_mov_b32 v0, v1 dpp8:[7, 6, 5, 4, 3, 2, 1, 0]
