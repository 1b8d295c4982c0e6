//! Moves of lanes: permutations, table look-ups, copies and immediates.

use super::*;

#[rustfmt::skip]
const PERMUTATIONS: &[Family] = &[
    ("UZP1", 1, VECTORS), ("TRN1", 2, VECTORS), ("ZIP1", 3, VECTORS),
    ("UZP2", 5, VECTORS), ("TRN2", 6, VECTORS), ("ZIP2", 7, VECTORS),
];

pub(super) const LIST_LENGTHS: [(&str, u8); 4] = [("One", 1), ("Two", 2), ("Three", 3), ("Four", 4)];

pub fn rows(t: &mut Table) {
    for (op, code, s) in members(PERMUTATIONS) {
        add(
            join(t, op, s),
            &format!("{op}{s}"),
            op,
            0x0e00_0800 | s.bits() | place(code, 12),
            &[s.at(0), s.at(5), s.at(16)],
        );
    }
    for s in shapes(VECTOR_B) {
        let start = bare(unsigned(11, s.lanes.ilog2() as u8));
        add(t, &format!("EXT{s}"), "EXT", 0x2e00_0000 | s.form(), &[s.at(0), s.at(5), s.at(16), start]);
        for (length, count) in LIST_LENGTHS {
            let table = bare(field(Kind::List { class: Q, count, lanes: 16, element: B }, 5, 5));
            let (bits, operands) = (0x0e00_0000 | s.form() | u32::from(count - 1) << 13, [s.at(0), table, s.at(16)]);
            add(join(t, &format!("TBL{count}"), s), &format!("TBL{s}{length}"), "TBL", bits, &operands);
            add(join(t, &format!("TBX{count}"), s), &format!("TBX{s}{length}"), "TBX", bits | TIED | 0x1000, &operands);
        }
    }
    copies(t);
    immediates(t);
}

fn copies(t: &mut Table) {
    // The lowest set bit of `imm5` gives the element size, and the bits above it the lane.
    let imm5 = |s: Shape| 1 << (16 + s.size);
    let lane = |s: Shape| bare(field(s.lane_kind(), 17 + s.size, 4 - s.size));
    let general = |s: Shape, at| bare(register(if s.size == 3 { X } else { W }, at));
    for s in shapes(VECTORS) {
        let bits = s.form() | imm5(s);
        add(
            join(t, "DUP_LANE", s),
            &format!("DUP{s}lane"),
            "DUP",
            0x0e00_0400 | bits,
            &[s.at(0), s.element_at(5), lane(s)],
        );
        add(join(t, "DUP", s), &format!("DUP{s}gpr"), "DUP", 0x0e00_0c00 | bits, &[s.at(0), general(s, 5)]);
    }
    for s in shapes(ALL).filter(|shape| shape.is_scalar()) {
        let (width, bits) = (s.element_bits(), imm5(s));
        let from_lane = |result| [result, s.element_at(5), lane(s)];
        add(join(t, "DUP_LANE", s), &format!("DUPi{width}"), "MOV", 0x5e00_0400 | bits, &from_lane(s.at(0)));
        let (mnemonic, q) = (if s.size < 2 { "UMOV" } else { "MOV" }, u32::from(s.size == 3) << 30);
        add(t, &format!("UMOVvi{width}"), mnemonic, 0x0e00_3c00 | q | bits, &from_lane(general(s, 0)));
        for (c, sf, to) in WIDTHS.into_iter().filter(|&(.., to)| to > width) {
            let operands = from_lane(bare(register(c, 0)));
            add(t, &format!("SMOVvi{width}to{to}"), "SMOV", 0x0e00_2c00 | sf >> 1 | bits, &operands);
        }
        add(
            t,
            &format!("INSvi{width}gpr"),
            "MOV",
            TIED | 0x4e00_1c00 | bits,
            &[s.element_at(0), lane(s), general(s, 5)],
        );
        let operands = [s.element_at(0), lane(s), s.element_at(5), bare(field(s.lane_kind(), 11 + s.size, 4 - s.size))];
        add(t, &format!("INSvi{width}lane"), "MOV", TIED | 0x6e00_0400 | bits, &operands);
    }
}

fn immediates(t: &mut Table) {
    let eight_bits = |kind| bare(field(kind, 5, 5).and_bits_from(5, 16, 3));
    let byte = || eight_bits(Kind::Number { min: 0, max: 255 });
    let bits = |code: u32, s: Shape| 0x0f00_0400 | s.form() | place(code, 12);
    for s in shapes(VECTOR_HS) {
        let shift = bits_from(Kind::LeftShift { step: 8, max: s.element_bits() - 8 }, 3, 13, s.size);
        let halfwords = if s.size == 1 { 8 } else { 0 };
        for (op, code) in [("MOVI", 0), ("MVNI", U), ("ORR", TIED | 1), ("BIC", TIED | U | 1)] {
            add(t, &format!("{op}{s}"), op, bits(code | halfwords, s), &[s.at(0), byte(), bare(shift)]);
        }
    }
    for (op, code, s) in members(&[("MOVI", 12, VECTOR_S), ("MVNI", U | 12, VECTOR_S)]) {
        let shift = bare(bits_from(Kind::OnesShift, 4, 12, 1));
        add(t, &format!("{op}v{}s_msl", s.lanes), op, bits(code, s), &[s.at(0), byte(), shift]);
    }
    for s in shapes(VECTOR_B) {
        add(t, &format!("MOVIv{}b_ns", s.lanes), "MOVI", bits(14, s), &[s.at(0), byte()]);
    }
    add(t, "MOVID", "MOVI", 0x2f00_e400, &[bare(register(D, 0)), eight_bits(Kind::ByteMask)]);
    add(t, "MOVIv2d_ns", "MOVI", 0x6f00_e400, &[Shape { size: 3, lanes: 2 }.at(0), eight_bits(Kind::ByteMask)]);
    for s in shapes(VECTOR_SD) {
        let code = if s.size == 3 { U | 15 } else { 15 };
        add(t, &format!("FMOV{}_ns", s.float_name()), "FMOV", bits(code, s), &[s.at(0), eight_bits(Kind::Float)]);
    }
}
