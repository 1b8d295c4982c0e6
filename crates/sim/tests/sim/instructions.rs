//! One thread's instructions, at the edges of their definitions.

use crate::{module, run};

fn check(cases: &[(&str, u32)]) {
    let globals = ".global .u32 grid[2][2] = {{1}, {3, 4}}; .const .u64 link = generic(grid)+8; .shared .u32 s;
        .func (.reg .b32 sum) tail(.reg .b32 a, .param .align 4 .b8 rest[]) { ld.param.u32 sum, [rest+4]; add.u32 sum, sum, a; }";
    let wrong: Vec<_> = cases
        .iter()
        .map(|&(body, expected)| (body, run(&module(globals, body), 1), expected))
        .filter(|(_, got, expected)| *got != Ok(vec![*expected]))
        .map(|(body, got, expected)| format!("{body}: {got:x?}, not {expected:x}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn integers() {
    check(&[
        ("add.cc.u32 %r1, -1, 1; addc.u32 %r0, 2, 3", 6),
        ("sub.cc.u64 %d1, 0, 1; subc.cc.u32 %r1, 0, 0; subc.u32 %r0, 9, 3", 5),
        ("mad.lo.cc.u32 %r1, -1, -1, -1; madc.hi.u32 %r0, -1, -1, 0", 0xffff_ffff),
        ("add.sat.s32 %r0, 0x7fffffff, 1", 0x7fff_ffff),
        ("add.u16x2 %r0, 0x0001ffff, 0x00010001", 0x0002_0000),
        ("mul.hi.u64 %d0, -1, -1; cvt.u32.u64 %r0, %d0", 0xffff_fffe),
        ("mul.wide.s16 %r0, -2, 3", -6i32 as u32),
        ("mul24.hi.s32 %r0, 0x800000, 0x10000", 0xff80_0000),
        ("div.s32 %r0, 0x80000000, -1", 0x8000_0000),
        ("rem.s32 %r0, -7, 2", 0xffff_ffff),
        ("max.relu.s16x2 %r0, 0xffff0005, 0xfffe0007", 7),
        ("sad.s32 %r0, -3, 4, 10", 17),
        ("dp4a.s32.u32 %r0, 0xff020000, 0xff030000, 1000", 751),
        ("dp2a.hi.u32.s32 %r0, 0x00020003, 0xff050000, 0", 13),
    ]);
}

#[test]
fn bits() {
    check(&[
        ("shl.b32 %r0, 1, 32", 0),
        ("shr.s32 %r0, -8, 200", 0xffff_ffff),
        ("shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3),
        ("shf.r.clamp.b32 %r0, 1, 2, 40", 2),
        ("bfe.s32 %r0, 0x80000000, 28, 8", 0xffff_fff8),
        ("bfe.u32 %r0, 0x1234, 4, 8", 0x23),
        ("bfi.b32 %r0, 0xfff, 0, 28, 8", 0xf000_0000),
        ("bfind.s32 %r0, -3", 1),
        ("bfind.shiftamt.u32 %r0, 16", 27),
        ("clz.b32 %r0, 0", 32),
        ("fns.b32 %r0, 0xaaaaaaaa, 2, -1", 1),
        ("bmsk.clamp.b32 %r0, 28, 8", 0xf000_0000),
        ("szext.wrap.s32 %r0, 0x80, 8", 0xffff_ff80),
        ("prmt.b32 %r0, 0x33221180, 0x77665544, 0x8714", 0xff77_1144),
        ("prmt.b32.b4e %r0, 0x33221100, 0x77665544, 1", 0x6677_0011),
        ("{ .reg .b128 q; mov.b128 q, 41; mov.b128 {%d0, %d1}, q; sub.u64 %d0, %d0, %d1; cvt.u32.u64 %r0, %d0; }", 41),
        ("lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1a", 0x1a),
        ("mov.b32 {%h0, %h1}, 0x11112222; mov.b32 %r0, {%h1, %h0}", 0x2222_1111),
        ("{ .reg .v2 .b32 v; mov.v2.b32 v, {1, 2}; mov.v2.b32 v, {v.y, v.x}; mov.b32 %r0, v.y; }", 1),
        ("setp.eq.u32 %p0, 0, 1; setp.lt.and.s32 %p1|%p2, 1, -1, !%p0; selp.u32 %r0, 1, 2, %p2", 1),
        ("set.ltu.f32.f32 %r0, 0f7fc00000, 1.0", 0x3f80_0000),
        ("slct.u32.f32 %r0, 1, 2, -0.0", 1),
    ]);
}

#[test]
fn floats() {
    check(&[
        ("add.rp.f32 %r0, 1.0, 0f00000001", 0x3f80_0001),
        ("add.rp.ftz.f32 %r0, 1.0, 0f00000001", 0x3f80_0000),
        ("sub.rm.f32 %r0, 1.0, 1.0", 0x8000_0000),
        ("mul.rz.f32 %r0, 0f7f7fffff, 2.0", 0x7f7f_ffff),
        ("mul.sat.f32 %r0, 0f7f800000, 0.0", 0),
        ("div.rz.f32 %r0, 1.0, 3.0", 0x3eaa_aaaa),
        ("sqrt.rp.f32 %r0, 2.0", 0x3fb5_04f4),
        ("sqrt.rz.f64 %d0, 2.0; cvt.u32.u64 %r0, %d0", 0x667f_3bcc),
        ("sqrt.rp.f64 %d0, 2.0; cvt.u32.u64 %r0, %d0", 0x667f_3bcd),
        ("fma.rp.f64 %d0, 1e-200, 1e-200, 1.0; cvt.u32.u64 %r0, %d0", 1),
        ("min.f32 %r0, 0.0, -0.0", 0x8000_0000),
        ("max.f32 %r0, 0f7fc00000, 1.0", 0x3f80_0000),
        ("max.NaN.f32 %r0, 0f7fc00000, 1.0", 0x7fff_ffff),
        ("copysign.f32 %r0, -1.0, 2.0", 0xc000_0000),
        ("mov.b16 %h0, 0x4000; fma.rn.f32.bf16 %r0, %h0, %h0, 1.0", 0x40a0_0000),
        ("ex2.approx.f32 %r0, 3.0", 0x4100_0000),
        ("mov.b32 %r1, 0x4000bf80; fma.rn.relu.bf16x2 %r0, %r1, %r1, %r1", 0x40c0_0000),
        ("testp.subnormal.f32 %p0, 0f00000001; selp.u32 %r0, 1, 2, %p0", 1),
    ]);
}

#[test]
fn conversions() {
    check(&[
        ("cvt.s32.s8 %r0, 0x180", 0xffff_ff80),
        ("cvt.sat.u8.s32 %r0, 300", 255),
        ("cvt.rni.s32.f32 %r0, 2.5", 2),
        ("cvt.rmi.u32.f32 %r0, -0.5", 0),
        ("cvt.rzi.s32.f64 %r0, 1e30", 0x7fff_ffff),
        ("cvt.rzi.s32.f32 %r0, 0f7fc00000", 0),
        ("cvt.rz.f32.u64 %r0, -1", 0x5f7f_ffff),
        ("cvt.rpi.f32.f32 %r0, -0.5", 0x8000_0000),
        ("cvt.rn.f16x2.f32 %r0, 65520.0, 1.0", 0x7c00_3c00),
        ("cvt.rn.satfinite.f16x2.f32 %r0, 65520.0, -2.0", 0x7bff_c000),
        ("cvt.rna.tf32.f32 %r0, 0f3f801000", 0x3f80_2000),
        ("cvt.rn.satfinite.e4m3x2.f32 %h0, 1000.0, 1.0; cvt.rn.f16x2.e4m3x2 %r0, %h0", 0x5f00_3c00),
        ("cvt.pack.sat.s8.s32.b32 %r0, 200, -200, 0x1234", 0x1234_7f80),
    ]);
}

#[test]
fn memory_and_calls() {
    check(&[
        ("ld.const.u64 %d0, [link]; ld.v2.u16 {%r0, _}, [%d0+4]", 4),
        ("st.shared.u8 [s], 0x80; cvta.shared.u64 %d0, s; ld.s8 %r0, [%d0]", 0xffff_ff80),
        (
            "cvta.shared.u64 %d0, s; isspacep.shared %p0, %d0; isspacep.global %p1, %d0; and.pred %p0, %p0, !%p1; selp.u32 %r0, 1, 2, %p0",
            1,
        ),
        (".param .align 16 .b8 p[12]; st.param.u32 [p+8], 3; ld.param.v4.u32 {_, _, %r0, %r1}, [p]", 3),
        ("red.global.inc.u32 [grid], 1; atom.global.dec.u32 %r1, [grid], 9; ld.global.u32 %r0, [grid]", 9),
        ("atom.cas.b32 %r1, [%out], 1, 5; atom.cas.b32 %r1, [%out], 0, 7; atom.exch.b32 %r0, [%out], 0", 7),
        ("{ .param .align 4 .b8 list[8]; st.param.u32 [list+4], 40; call (%r0), tail, (2, list); }", 42),
    ]);
}

#[test]
fn undefined_values_are_noise() {
    for body in ["", "ld.shared.u32 %r0, [s]", ".local .u32 l; ld.local.u32 %r0, [l]"] {
        assert_ne!(run(&module(".shared .u32 s;", body), 1).unwrap(), [0], "{body}");
    }
}
