//! Operations on two vectors: of one shape, of two widths, or of a vector and a lane.

use super::*;

#[rustfmt::skip]
const SAME: &[Family] = &[
    ("SHADD", 0, VECTOR_BHS),        ("UHADD", U, VECTOR_BHS),
    ("SQADD", 1, ALL),               ("UQADD", U | 1, ALL),
    ("SRHADD", 2, VECTOR_BHS),       ("URHADD", U | 2, VECTOR_BHS),
    ("SHSUB", 4, VECTOR_BHS),        ("UHSUB", U | 4, VECTOR_BHS),
    ("SQSUB", 5, ALL),               ("UQSUB", U | 5, ALL),
    ("CMGT", 6, VECTORS_AND_D),      ("CMHI", U | 6, VECTORS_AND_D),
    ("CMGE", 7, VECTORS_AND_D),      ("CMHS", U | 7, VECTORS_AND_D),
    ("SSHL", 8, VECTORS_AND_D),      ("USHL", U | 8, VECTORS_AND_D),
    ("SQSHL", 9, ALL),               ("UQSHL", U | 9, ALL),
    ("SRSHL", 10, VECTORS_AND_D),    ("URSHL", U | 10, VECTORS_AND_D),
    ("SQRSHL", 11, ALL),             ("UQRSHL", U | 11, ALL),
    ("SMAX", 12, VECTOR_BHS),        ("UMAX", U | 12, VECTOR_BHS),
    ("SMIN", 13, VECTOR_BHS),        ("UMIN", U | 13, VECTOR_BHS),
    ("SABD", 14, VECTOR_BHS),        ("UABD", U | 14, VECTOR_BHS),
    ("SABA", TIED | 15, VECTOR_BHS), ("UABA", TIED | U | 15, VECTOR_BHS),
    ("ADD", 16, VECTORS_AND_D),      ("SUB", U | 16, VECTORS_AND_D),
    ("CMTST", 17, VECTORS_AND_D),    ("CMEQ", U | 17, VECTORS_AND_D),
    ("MLA", TIED | 18, VECTOR_BHS),  ("MLS", TIED | U | 18, VECTOR_BHS),
    ("MUL", 19, VECTOR_BHS),         ("PMUL", U | 19, VECTOR_B),
    ("SMAXP", 20, VECTOR_BHS),       ("UMAXP", U | 20, VECTOR_BHS),
    ("SMINP", 21, VECTOR_BHS),       ("UMINP", U | 21, VECTOR_BHS),
    ("SQDMULH", 22, ALL_HS),         ("SQRDMULH", U | 22, ALL_HS),
    ("ADDP", 23, VECTORS),
    // The size field picks the bitwise operation.
    ("AND", 3, VECTOR_B),            ("EOR", U | 3, VECTOR_B),
    ("BIC", 1 << 22 | 3, VECTOR_B),  ("BSL", TIED | U | 1 << 22 | 3, VECTOR_B),
    ("ORR", 2 << 22 | 3, VECTOR_B),  ("BIT", TIED | U | 2 << 22 | 3, VECTOR_B),
    ("ORN", 3 << 22 | 3, VECTOR_B),  ("BIF", TIED | U | 3 << 22 | 3, VECTOR_B),
];

#[rustfmt::skip]
const SAME_FLOAT: &[Family] = &[
    ("FMAXNM", 24, VECTOR_HSD),      ("FMINNM", A | 24, VECTOR_HSD),
    ("FMAXNMP", U | 24, VECTOR_HSD), ("FMINNMP", U | A | 24, VECTOR_HSD),
    ("FMLA", TIED | 25, VECTOR_HSD), ("FMLS", TIED | A | 25, VECTOR_HSD),
    ("FADD", 26, VECTOR_HSD),        ("FSUB", A | 26, VECTOR_HSD),
    ("FADDP", U | 26, VECTOR_HSD),   ("FABD", U | A | 26, ALL_HSD),
    ("FMULX", 27, ALL_HSD),          ("FMUL", U | 27, VECTOR_HSD),
    ("FCMEQ", 28, ALL_HSD),
    ("FCMGE", U | 28, ALL_HSD),      ("FCMGT", U | A | 28, ALL_HSD),
    ("FACGE", U | 29, ALL_HSD),      ("FACGT", U | A | 29, ALL_HSD),
    ("FMAX", 30, VECTOR_HSD),        ("FMIN", A | 30, VECTOR_HSD),
    ("FMAXP", U | 30, VECTOR_HSD),   ("FMINP", U | A | 30, VECTOR_HSD),
    ("FRECPS", 31, ALL_HSD),         ("FRSQRTS", A | 31, ALL_HSD),
    ("FDIV", U | 31, VECTOR_HSD),
];

#[rustfmt::skip]
const LONG: &[Family] = &[
    ("SADDL", 0, VECTOR_BHS),         ("UADDL", U, VECTOR_BHS),
    ("SSUBL", 2, VECTOR_BHS),         ("USUBL", U | 2, VECTOR_BHS),
    ("SABAL", TIED | 5, VECTOR_BHS),  ("UABAL", TIED | U | 5, VECTOR_BHS),
    ("SABDL", 7, VECTOR_BHS),         ("UABDL", U | 7, VECTOR_BHS),
    ("SMLAL", TIED | 8, VECTOR_BHS),  ("UMLAL", TIED | U | 8, VECTOR_BHS),
    ("SMLSL", TIED | 10, VECTOR_BHS), ("UMLSL", TIED | U | 10, VECTOR_BHS),
    ("SMULL", 12, VECTOR_BHS),        ("UMULL", U | 12, VECTOR_BHS),
    ("SQDMLAL", TIED | 9, ALL_HS),    ("SQDMLSL", TIED | 11, ALL_HS),
    ("SQDMULL", 13, ALL_HS),
];

#[rustfmt::skip]
const WIDE: &[Family] = &[
    ("SADDW", 1, VECTOR_BHS), ("UADDW", U | 1, VECTOR_BHS),
    ("SSUBW", 3, VECTOR_BHS), ("USUBW", U | 3, VECTOR_BHS),
];

#[rustfmt::skip]
const NARROW: &[Family] = &[
    ("ADDHN", 4, VECTOR_BHS), ("RADDHN", U | 4, VECTOR_BHS),
    ("SUBHN", 6, VECTOR_BHS), ("RSUBHN", U | 6, VECTOR_BHS),
];

#[rustfmt::skip]
const BY_LANE: &[Family] = &[
    ("MLA", TIED | U, VECTOR_HS), ("MLS", TIED | U | 4, VECTOR_HS), ("MUL", 8, VECTOR_HS),
    ("SQDMULH", 12, ALL_HS),      ("SQRDMULH", 13, ALL_HS),
    ("FMLA", TIED | 1, ALL_HSD),   ("FMLS", TIED | 5, ALL_HSD),       ("FMUL", 9, ALL_HSD), ("FMULX", U | 9, ALL_HSD),
];

#[rustfmt::skip]
const LONG_BY_LANE: &[Family] = &[
    ("SMLAL", TIED | 2, VECTOR_HS), ("UMLAL", TIED | U | 2, VECTOR_HS), ("SQDMLAL", TIED | 3, ALL_HS),
    ("SMLSL", TIED | 6, VECTOR_HS), ("UMLSL", TIED | U | 6, VECTOR_HS), ("SQDMLSL", TIED | 7, ALL_HS),
    ("SMULL", 10, VECTOR_HS),       ("UMULL", U | 10, VECTOR_HS),       ("SQDMULL", 11, ALL_HS),
];

pub fn rows(t: &mut Table) {
    for (op, code, s) in members(SAME) {
        add(
            join(t, op, s),
            &format!("{op}{s}"),
            op,
            0x0e20_0400 | s.bits() | place(code, 11),
            &[s.at(0), s.at(5), s.at(16)],
        );
    }
    for (op, code, s) in members(SAME_FLOAT) {
        let shape = if s.is_scalar() { s.element_bits().to_string() } else { s.float_name() };
        let bits = s.float_bits()
            | if s.size == 1 { 0x0e00_0400 | place(code & !24, 11) } else { 0x0e20_0400 | place(code, 11) };
        add(join(t, op, s), &format!("{op}{shape}"), op, bits, &[s.at(0), s.at(5), s.at(16)]);
    }
    two_widths(t);
    for (op, code, s) in members(BY_LANE) {
        by_lane(join(t, &format!("{op}_LANE"), s), &format!("{op}{s}_indexed"), op, code, s, s);
    }
    for (op, code, s) in members(LONG_BY_LANE) {
        let named = if s.is_scalar() { s.widened() } else { s };
        by_lane(
            join(t, &format!("{op}_LANE"), s),
            &format!("{op}{named}_indexed"),
            &s.half_mnemonic(op),
            code,
            s.widened(),
            s,
        );
    }
}

fn two_widths(t: &mut Table) {
    let bits = |code: u32, shape: Shape| 0x0e20_0000 | shape.bits() | place(code, 12);
    for (op, code, s) in members(LONG) {
        let wide = s.widened();
        let name = if s.is_scalar() { format!("{op}i{}", s.element_bits()) } else { format!("{op}{s}_{wide}") };
        add(join(t, op, s), &name, &s.half_mnemonic(op), bits(code, s), &[wide.at(0), s.at(5), s.at(16)]);
    }
    for (op, code, s) in members(WIDE) {
        let wide = s.widened();
        add(
            join(t, op, s),
            &format!("{op}{s}_{wide}"),
            &s.half_mnemonic(op),
            bits(code, s),
            &[wide.at(0), wide.at(5), s.at(16)],
        );
    }
    for (op, code, s) in members(NARROW) {
        let (wide, bits) = (s.widened(), bits(code, s) | s.narrowing_bits());
        add(
            join(t, op, s),
            &format!("{op}{wide}_{s}"),
            &s.half_mnemonic(op),
            bits,
            &[s.at(0), wide.at(5), wide.at(16)],
        );
    }
    for s in shapes(VECTOR_B) {
        add(
            join(t, "PMULL", s),
            &format!("PMULL{s}"),
            &s.half_mnemonic("PMULL"),
            bits(14, s),
            &[s.widened().at(0), s.at(5), s.at(16)],
        );
    }
}

pub fn by_lane(t: &mut Table, name: &str, mnemonic: &str, code: u32, result: Shape, s: Shape) {
    // The lane's top bit is `H`. Its other bits lie below bit 22, and for halfwords take one from the register.
    let low_bits = 3 - s.size;
    let lane = field(s.lane_kind(), 22 - low_bits, low_bits).and_bits_from(low_bits, 11, 1);
    let mut source = s.element_at(16);
    if s.size == 1 {
        source.0 = field(Kind::Vector { class: Q, limit: 16 }, 16, 4);
    }
    let shape = if s.size == 1 && name.starts_with('F') { s.form() } else { s.bits() };
    add(t, name, mnemonic, 0x0f00_0000 | shape | place(code, 12), &[result.at(0), s.at(5), source, bare(lane)]);
}
