//! Single instructions, with results worked out from the ISA manuals.

use super::{assemble, assemble_with, run};

/// Each lane's `v1` after `body`, which finds the lane's number in `v0`.
fn lanes(cpu: &str, body: &str) -> Vec<u32> {
    let size = if cpu.starts_with("gfx9") { 64 } else { 32 };
    let idle = "s_nop 15; s_nop 15";
    let body = format!("{body}; {idle}; v_lshlrev_b32 v0, 2, v0; global_store_dword v0, v1, s[8:9]");
    run(&assemble_with(cpu, 16, &body), size, size as usize).unwrap_or_else(|error| panic!("{body}: {error}"))
}

#[test]
fn values() {
    let (one, two, three) = (1f32.to_bits(), 2f32.to_bits(), 3f32.to_bits());
    #[rustfmt::skip]
    let cases = [
        ("gfx942", "v_dot2_f32_f16 v1, v2, v3, v4", [0x4000_3c00, 0x4400_4200, one], 12f32.to_bits()),
        ("gfx942", "v_dot2_f32_f16 v1, v2, v3, v4 neg_hi:[1,0,0]", [0x4000_3c00, 0x4400_4200, one], (-4f32).to_bits()),
        ("gfx950", "v_dot2c_f32_bf16 v1, v2, v3", [0x4000_3f80, 0x4080_4040, one], 12f32.to_bits()),
        ("gfx942", "v_dot4_i32_i8 v1, v2, v3, v4", [0xff02_0304, 0x0501_0101, 100], 104),
        ("gfx942", "v_dot8_u32_u4 v1, v2, v3, v4 clamp", [u32::MAX, u32::MAX, u32::MAX - 5], u32::MAX),
        ("gfx942", "v_dot2_i32_i16 v1, v2, v3, v4", [0xffff_0003, 0x0002_0005, 0], 13),
        ("gfx1100", "v_dot4_i32_iu8 v1, v2, v3, v4 neg_lo:[1,0,0]", [0xff, 0xff, 0], -255i32 as u32),
        ("gfx1100", "v_dot2_f16_f16 v1.l, v2, v3, v4.l", [0x4000_3c00, 0x4400_4200, 0x7777_3c00], 0x7777_4a00),
        ("gfx1201", "v_dot4_f32_fp8_bf8 v1, v2, v3, v4", [0x4038, 0x4440, one], 11f32.to_bits()),
        // gfx942's 8-bit floats have a greater bias than the later ones.
        ("gfx942", "v_cvt_f32_fp8_sdwa v1, v2 src0_sel:BYTE_1", [0x4000, 0, 0], one),
        ("gfx950", "v_cvt_f32_fp8_sdwa v1, v2 src0_sel:BYTE_1", [0x4000, 0, 0], two),
        ("gfx1201", "v_cvt_f32_bf8_e64 v1, v2 byte_sel:2", [0x42_0000, 0, 0], three),
        ("gfx942", "v_cvt_pk_fp8_f32 v1, v2, v3 op_sel:[0,0,1]", [one, 1e9f32.to_bits(), 0x1234], 0x8040_1234),
        ("gfx942", "v_cvt_pk_bf8_f32 v1, v2, v3", [(-0f32).to_bits(), three, 0], 0x4600),
        ("gfx942", "v_cvt_sr_fp8_f32 v1, v2, v3", [1.03125f32.to_bits(), 0xc000_0000, 0], 0x41),
        ("gfx950", "v_cvt_pk_bf16_f32 v1, v2, v3", [0x3f81_8000, three, 0], 0x4040_3f82),
        ("gfx950", "v_cvt_pk_f16_f32 v1, v2, v3", [one, three, 0], 0x4200_3c00),
        ("gfx950", "v_cvt_scalef32_pk_f16_fp8 v1, v2, v3 op_sel:[1,0,0]", [0x4038_0000, two, 0], 0x4400_4000),
        ("gfx950", "v_cvt_scalef32_pk_bf16_fp4 v1, v2, v3 op_sel:[0,1,0]", [0x72_0000, one, 0], 0x40c0_3f80),
        ("gfx950", "v_cvt_scalef32_pk_fp8_f32 v1, v2, v3, v4", [two, 4f32.to_bits(), two], 0x4000_4038),
        ("gfx950", "v_bitop3_b32 v1, v2, v3, v4 bitop3:0xca", [0xf0, 0xcc, 0xaa], 0xca),
        ("gfx950", "v_maximum3_f32 v1, v2, v3, v4", [one, 0x7fc0_0000, two], 0x7fff_ffff),
        ("gfx942", "v_lerp_u8 v1, v2, v3, v4", [0x0101, 0x0202, 1], 0x0102),
        ("gfx942", "v_sad_u16 v1, v2, v3, v4", [0x0001_0009, 0x0004_0002, 5], 15),
        ("gfx942", "v_cubeid_f32 v1, v2, v3, v4", [one, (-3f32).to_bits(), two], three),
        ("gfx942", "v_trig_preop_f64 v[2:3], 1.0, 0; s_nop 1; v_mov_b32 v1, v3", [0; 3], 0x3fe4_5f30),
        ("gfx1201", "s_mov_b32 s0, 2.0; s_fmac_f32 s0, s0, 4.0; v_mov_b32 v1, s0", [0; 3], 10f32.to_bits()),
        ("gfx1201", "s_cmp_nge_f32 1.0, 2.0; s_cselect_b32 s0, 5, 6; v_mov_b32 v1, s0", [0; 3], 5),
        ("gfx1201", "v_s_sqrt_f32 s0, 4.0; v_mov_b32 v1, s0", [0; 3], two),
        ("gfx1201", "s_load_b96 s[4:6], s[8:9], 0; s_wait_kmcnt 0; v_mov_b32 v1, s6", [0, 0, 9], 0),
        ("gfx1201", "s_mul_u64 s[0:1], -3, -5; v_add_nc_u32 v1, s0, s1", [0; 3], 15),
    ];
    for (cpu, code, [a, b, c], expected) in cases {
        let inputs = format!("v_mov_b32 v2, {a}; v_mov_b32 v3, {b}; v_mov_b32 v4, {c}; v_mov_b32 v1, {c}");
        let result = lanes(cpu, &format!("{inputs}; {code}"))[0];
        assert_eq!(result, expected, "{cpu}: {code} gives {result:#x}");
    }
}

#[test]
fn across_lanes() {
    let check = |cpu, body: &str, expected: &dyn Fn(u32) -> u32| {
        let result = lanes(cpu, body);
        assert_eq!(result, (0..result.len() as u32).map(expected).collect::<Vec<_>>(), "{body}");
    };
    let both = "v_mov_b32 v1, v0; v_add_u32 v2, 100, v0; s_nop 1";
    check("gfx950", &format!("{both}; v_permlane32_swap_b32 v1, v2"), &|lane| if lane < 32 { lane } else { lane + 68 });
    check("gfx950", &format!("{both}; v_permlane16_swap_b32 v2, v1"), &|lane| {
        if lane & 16 == 0 { lane + 116 } else { lane }
    });
    check("gfx1100", "v_mov_b32 v1, v0 dpp8:[7,6,5,4,3,2,1,0]", &|lane| lane ^ 7);
    check("gfx1201", "v_add_nc_u32 v2, 1, v0; v_permlanex16_var_b32 v1, v0, v2", &|lane| {
        !lane & 16 | ((lane + 1) % 16)
    });

    // In each block of four lanes, row 1 of the product is the second lane's A times each lane's B.
    let blocks = |modifiers: &str| {
        let product = format!("v_mfma_f32_4x4x1f32 v[4:7], v2, v2, 0 {modifiers}");
        format!("v_cvt_f32_u32 v2, v0; s_nop 1; {product}; s_nop 4; v_cvt_u32_f32 v1, v5")
    };
    check("gfx942", &blocks(""), &|lane| (lane / 4 * 4 + 1) * lane);
    check("gfx942", &blocks("cbsz:2 abid:3"), &|lane| (lane / 16 * 16 + 13) * lane);
    check("gfx942", &blocks("blgp:2"), &|lane| (lane / 4 * 4 + 1) * (lane | 32));
    check("gfx942", &blocks("blgp:3"), &|lane| (lane / 4 * 4 + 1) * ((lane + 16) % 64));

    // Every row of A has a 1 at the fourth of each lane's places, and there B has the lane's number.
    let sparse = "v_mov_b32 v2, 0x100; v_mov_b32 v3, 0; v_lshlrev_b32 v4, 24, v0; v_mov_b32 v5, -1; v_mov_b32 v1, 0xc; \
        v_mov_b32 v8, 7; s_nop 1; v_smfmac_i32_16x16x64_i8 v[8:11], v[2:3], v[4:7], v1; s_nop 7; v_mov_b32 v1, v8";
    check("gfx942", sparse, &|lane| 7 + 4 * (lane % 16) + 96);
}

#[test]
fn a_load_into_lds_arrives_with_its_wait() {
    let load = "v_mov_b32 v2, 0; s_mov_b64 exec, 1; s_mov_b32 m0, 4; s_nop 0; global_load_lds_dword v2, s[8:9]";
    let read = |wait: &str| lanes("gfx942", &format!("{load}; {wait}; ds_read_b32 v1, v2 offset:4; s_waitcnt 0"))[0];
    assert_eq!((read("s_waitcnt vmcnt(0)"), read("s_waitcnt vmcnt(1)")), (0, u32::MAX));
}

#[test]
fn cycles_count_what_is_not_hidden() {
    let estimate = |body: &str| {
        let program = tercet_sim::Program::load(&assemble("gfx942", &format!("v_mov_b32 v1, 0; {body}"))).unwrap();
        let launch = tercet_sim::Launch::new("k", [1; 3], [64, 1, 1]);
        let stats = program.run(&launch, &mut [tercet_sim::Argument::Buffer(vec![0; 4])]).unwrap();
        (stats.cycles, stats.stall_cycles)
    };
    let (load, wait, work) = ("global_load_dword v2, v1, s[8:9]", "s_waitcnt vmcnt(0)", "v_mov_b32 v3, 0");
    let (late, early) = (estimate(&format!("{load}; {wait}; {work}")), estimate(&format!("{load}; {work}; {wait}")));
    assert_eq!((late.0 - early.0, late.1 - early.1), (4, 4));
    assert!(early.1 > estimate(load).1 + 390);
    let product = "s_nop 1; v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], v[4:7]";
    assert_eq!(estimate(&format!("{product}; {product}")).0 - estimate(product).0, 16);
}
