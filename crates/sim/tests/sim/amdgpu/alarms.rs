//! Each alarm, beside the nearest code that must not raise it.

use super::{assemble, assemble_with, run};

/// `<wrong|right>` in `body` marks the difference.
fn check(cpu: &str, body: &str, alarm: &str) {
    check_with(cpu, 8, body, alarm);
}

fn check_with(cpu: &str, vgprs: u32, body: &str, alarm: &str) {
    let [before, wrong, right, after] = body.split(['<', '|', '>']).collect::<Vec<_>>()[..] else { panic!("{body}") };
    let attempt = |choice| run(&assemble_with(cpu, vgprs, &format!("{before}{choice}{after}")), 4, 4);
    assert_eq!(attempt(right).err(), None, "{body}");
    let message = attempt(wrong).expect_err(body).message;
    assert!(message.contains(alarm) && message.starts_with("at k+0x"), "{body}: {message}");
}

#[test]
fn use_before_the_wait() {
    let loads = "v_mov_b32 v1, 0; global_load_dword v2, v1, s[8:9]; global_load_dword v3, v1, s[8:9]";
    check(
        "gfx900",
        &format!("{loads}; s_waitcnt vmcnt(1); v_mov_b32 v4, <v3|v2>"),
        "`v_mov_b32_e32 v4, v3`: v3 is read",
    );
    check("gfx900", &format!("{loads}; s_waitcnt vmcnt(<1|0>); v_mov_b32 v3, 0"), "v3 is written before");
    let store = "global_store_dword v1, v1, s[8:9]";
    check("gfx1100", &format!("{loads}; {store}; s_waitcnt vmcnt(<1|0>); v_mov_b32 v4, v3"), "(vmcnt)");
    let scalars = "s_load_dword s0, s[8:9], 0; s_load_dword s1, s[8:9], 0";
    check("gfx900", &format!("{scalars}; s_waitcnt lgkmcnt(<1|0>); s_mov_b32 s2, s0"), "s0 is read");
    let lds = "v_mov_b32 v1, 0; ds_read_b32 v2, v1; s_load_dword s0, s[8:9], 0";
    check("gfx900", &format!("{lds}; s_waitcnt lgkmcnt(<1|0>); v_mov_b32 v4, v2"), "(lgkmcnt)");
    let spill = "buffer_store_dword v1, off, s[0:3], s7";
    check("gfx600", &format!("{spill}; <|s_waitcnt expcnt(0)>; v_mov_b32 v1, 0"), "(expcnt)");
    check("gfx1201", &format!("{loads}; <s_wait_dscnt 0|s_wait_loadcnt 1>; v_mov_b32 v4, v2"), "(loadcnt)");
    check("gfx1201", &format!("{lds}; <s_wait_kmcnt 0|s_wait_loadcnt_dscnt 0x100>; v_mov_b32 v4, v2"), "(dscnt)");
    check("gfx1201", &format!("{scalars}; s_wait_kmcnt <1|0>; s_mov_b32 s2, s0"), "(kmcnt)");
}

#[test]
fn hazards() {
    for (cpu, body) in [
        ("gfx600", "v_readfirstlane_b32 s0, v0; s_nop <2|3>; v_readlane_b32 s1, v0, s0"),
        ("gfx900", "v_cmp_eq_u32 vcc, 0, v0; s_nop <2|3>; v_div_fmas_f32 v1, v1, v1, v1"),
        ("gfx900", "v_mov_b32 v1, 0; s_nop <0|1>; v_mov_b32_dpp v2, v1 row_shr:1"),
        ("gfx900", "v_mov_b32 v1, s7; v_readfirstlane_b32 s7, v1; s_nop <3|4>; buffer_load_dword v1, off, s[0:3], s7"),
        ("gfx900", "s_setreg_imm32_b32 hwreg(1, 0, 2), 0; s_nop <0|1>; s_getreg_b32 s0, hwreg(1)"),
        ("gfx900", "v_mov_b32 v1, 0; global_store_dwordx4 v1, v[4:7], s[8:9]; <|s_nop 0>; v_mov_b32 v5, 0"),
        ("gfx942", "v_cmp_eq_u32 vcc, 0, v0; s_nop <0|1>; v_cndmask_b32 v1, v1, v2, vcc"),
        ("gfx942", "v_rcp_f32 v1, v0; <|s_nop 0>; v_add_f32 v2, v1, v1"),
        ("gfx942", "v_mov_b32_sdwa v1, v0 dst_sel:WORD_1; <|s_nop 0>; v_mov_b32 v2, v1"),
        ("gfx1100", "v_rcp_f32 v1, v0; <s_nop 7|s_waitcnt_depctr 0xfff>; v_add_f32 v2, v1, v1"),
        ("gfx950", "v_mov_b32 v1, 0; s_nop <0|1>; v_permlane32_swap_b32 v1, v2"),
        ("gfx942", "v_dot4_i32_i8 v1, v0, v0, v0; s_nop <1|2>; v_mov_b32 v2, v1"),
        ("gfx942", "v_pk_add_f16 v1, v0, v0; <|s_nop 0>; v_mov_b32 v2, v1"),
        ("gfx942", "v_mfma_f32_16x16x16_f16 v[0:3], v[0:1], v[0:1], v[4:7]; s_nop <1|2>; v_mov_b32 v4, 0"),
        (
            "gfx1100-w64",
            "v_cndmask_b32 v1, 0, v0, vcc; s_mov_b64 vcc, 0; <|s_waitcnt_depctr 0xfffe>; s_mov_b32 s0, vcc_lo",
        ),
        (
            "gfx1100-w64",
            "v_cndmask_b32 v1, 0, v0, vcc; v_cmp_eq_u32 vcc, 0, v0; <|s_waitcnt_depctr 0xfffd>; v_mov_b32 v1, vcc_lo",
        ),
        ("gfx1201", "v_mov_b32 v1, s0; s_mov_b32 s1, 0; <|s_wait_alu 0xfffe>; v_mov_b32 v1, s1"),
    ] {
        check(cpu, body, "hazard: it needs");
    }
    let twice = "v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[0:7], v[8:15]; <s_nop 7|v_nop>; \
        v_wmma_f32_16x16x16_f16 v[16:23], v[8:15], v[0:7], v[16:23]";
    check_with("gfx1100", 24, twice, "hazard: it needs a vector instruction");
}

#[test]
fn misuse() {
    // The assembler refuses the first pair, `v_dual_add_f32 v2, v0, v1 :: v_dual_add_f32 v3, v4, v2`.
    check("gfx1100", ".long 0xc9080300, <0x02020504|0x02020505>", "v0 and v4 are in the same bank");
    check("gfx1201", "<|s_barrier_signal -1>; s_barrier_wait -1", "has not signalled");
    check(
        "gfx950",
        "v_mov_b32 v1, 0; s_mov_b64 exec, <1|-1>; v_mov_b32 v1, 0; ds_read_b64_tr_b16 v[2:3], v1",
        "all 64 lanes",
    );
}

#[test]
fn beyond_what_is_declared() {
    for (cpu, body, alarm) in [
        ("gfx900", "v_mov_b32 <v8|v7>, 0", "v8 is beyond the 8 VGPRs"),
        ("gfx900", "s_mov_b32 <s16|s15>, 0", "beyond the 16"),
        ("gfx900", "s_mov_b64 vcc, 0; s_mov_b32 <s14|s13>, 0", "beyond the 16"),
        ("gfx942", "<v_accvgpr_write_b32 a0|v_mov_b32 v0>, 0", "a0 is beyond the 0 AGPRs"),
        ("gfx803", "s_mov_b32 m0, <7|6>; v_movreld_b32 v1, v0", "v8 is beyond"),
        ("gfx900", "v_mov_b32 v1, 0; ds_write_b32 v1, v0 offset:<16|12>", "LDS address 0x10, beyond the 16"),
        ("gfx803", "s_mov_b32 m0, <0|-1>; v_mov_b32 v1, 0; ds_write_b32 v1, v0", "not below m0"),
        ("gfx900", "buffer_store_dword v0, off, s[0:3], s7 offset:<16|12>", "scratch address 0x10"),
        ("gfx900", "buffer_store_dword v0, off, s[0:3], <0|s7>", "this wave's scratch"),
        ("gfx1100", "scratch_store_b32 off, v0, off offset:<16|12>", "scratch address 0x10"),
        ("gfx900", "global_store_dword v0, v0, s[8:9] offset:<10|9>", "lane 3: out of bounds"),
        ("gfx900", "v_mov_b32 v1, 0; global_store_dword v1, v0, <s[4:5]|s[8:9]>", "read-only"),
        ("gfx900", "<.long 0xffffffff|s_nop 0>", "unknown instruction 0xffffffff"),
        ("gfx900", "s_branch <-1|0>", "too many steps"),
    ] {
        check(cpu, body, alarm);
    }
}

#[test]
fn unwritten_state_is_noise() {
    for source in ["", "ds_read_b32 v2, v1", "buffer_load_dword v2, off, s[0:3], s7"] {
        let body = format!("v_lshlrev_b32 v1, 2, v0; {source}; s_waitcnt 0; global_store_dword v1, v2, s[8:9]");
        let words = run(&assemble("gfx900", &body), 4, 4).unwrap();
        assert!(!words.contains(&0) && words[0] != words[1], "{source}: {words:?}");
    }
}

#[test]
fn a_damaged_file_is_an_error_or_runs() {
    let code = assemble("gfx900", "v_lshlrev_b32 v1, 2, v0; global_store_dword v1, v0, s[8:9]");
    assert_eq!(run(&code, 4, 4).unwrap(), [0, 1, 2, 3]);
    let refused = (0..code.len()).filter(|&at| {
        let mut damaged = code.clone();
        damaged[at] ^= 0x81;
        run(&damaged, 4, 4).is_err()
    });
    assert!(refused.count() > 100);
}
