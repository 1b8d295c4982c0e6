//! Shifts by an immediate, and the fixed-point conversions that are encoded like them.

use super::*;

#[rustfmt::skip]
const RIGHT: &[Family] = &[
    ("SSHR", 0, VECTORS_AND_D),         ("USHR", U, VECTORS_AND_D),
    ("SSRA", TIED | 2, VECTORS_AND_D),  ("USRA", TIED | U | 2, VECTORS_AND_D),
    ("SRSHR", 4, VECTORS_AND_D),        ("URSHR", U | 4, VECTORS_AND_D),
    ("SRSRA", TIED | 6, VECTORS_AND_D), ("URSRA", TIED | U | 6, VECTORS_AND_D),
    ("SRI", TIED | U | 8, VECTORS_AND_D),
    ("SCVTF", 28, ALL_HSD),              ("UCVTF", U | 28, ALL_HSD),
    ("FCVTZS", 31, ALL_HSD),             ("FCVTZU", U | 31, ALL_HSD),
];

#[rustfmt::skip]
const LEFT: &[Family] = &[
    ("SHL", 10, VECTORS_AND_D), ("SLI", TIED | U | 10, VECTORS_AND_D),
    ("SQSHL", 14, ALL),         ("UQSHL", U | 14, ALL),                ("SQSHLU", U | 12, ALL),
];

#[rustfmt::skip]
const NARROW: &[Family] = &[
    ("SHRN", 16, VECTOR_BHS),  ("SQSHRUN", U | 16, ALL_BHS),
    ("RSHRN", 17, VECTOR_BHS), ("SQRSHRUN", U | 17, ALL_BHS),
    ("SQSHRN", 18, ALL_BHS),   ("UQSHRN", U | 18, ALL_BHS),
    ("SQRSHRN", 19, ALL_BHS),  ("UQRSHRN", U | 19, ALL_BHS),
];

const LONG: &[Family] = &[("SSHLL", 20, VECTOR_BHS), ("USHLL", U | 20, VECTOR_BHS)];

pub fn rows(t: &mut Table) {
    let name =
        |op: &str, s: Shape| if s.is_scalar() { format!("{op}{}", s.letter()) } else { format!("{op}{s}_shift") };
    let bits = |code: u32, s: Shape| 0x0f00_0400 | s.form() | u32::from(s.element_bits()) << 16 | place(code, 11);
    let right = |s: Shape| bare(negated(s.element_bits(), 16, 3 + s.size));
    let left = |s: Shape| bare(unsigned(16, 3 + s.size));
    for (op, code, s) in members(RIGHT) {
        add(join(t, &format!("{op}_IMMEDIATE"), s), &name(op, s), op, bits(code, s), &[s.at(0), s.at(5), right(s)]);
    }
    for (op, code, s) in members(LEFT) {
        add(join(t, &format!("{op}_IMMEDIATE"), s), &name(op, s), op, bits(code, s), &[s.at(0), s.at(5), left(s)]);
    }
    for (op, code, s) in members(NARROW) {
        let operands = [s.at(0), s.widened().at(5), right(s)];
        add(
            join(t, &format!("{op}_IMMEDIATE"), s),
            &name(op, s),
            &s.half_mnemonic(op),
            bits(code, s) | s.narrowing_bits(),
            &operands,
        );
    }
    for (op, code, s) in members(LONG) {
        add(
            join(t, &format!("{op}_IMMEDIATE"), s),
            &name(op, s),
            &s.half_mnemonic(op),
            bits(code, s),
            &[s.widened().at(0), s.at(5), left(s)],
        );
    }
}
