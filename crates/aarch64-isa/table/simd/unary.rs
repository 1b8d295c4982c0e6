//! Operations on one vector: lane by lane, between widths, and across lanes.

use super::*;

const TWO_REGISTERS: u32 = 0x0e20_0800;
const ACROSS_LANES: u32 = 0x0e30_0800;

#[rustfmt::skip]
const SAME: &[Family] = &[
    ("REV64", 0, VECTOR_BHS),   ("REV32", U, VECTOR_BH),    ("REV16", 1, VECTOR_B),
    ("SUQADD", TIED | 3, ALL),  ("USQADD", TIED | U | 3, ALL),
    ("CLS", 4, VECTOR_BHS),     ("CLZ", U | 4, VECTOR_BHS),
    ("CNT", 5, VECTOR_B),       ("NOT", U | 5, VECTOR_B),   ("RBIT", U | 1 << 22 | 5, VECTOR_B),
    ("SQABS", 7, ALL),          ("SQNEG", U | 7, ALL),
    ("ABS", 11, VECTORS_AND_D), ("NEG", U | 11, VECTORS_AND_D),
    ("URECPE", 28, VECTOR_S),   ("URSQRTE", U | 28, VECTOR_S),
];

#[rustfmt::skip]
const SAME_FLOAT: &[Family] = &[
    ("FABS", A | 15, VECTOR_HSD),   ("FNEG", U | A | 15, VECTOR_HSD),
    ("FRINTN", 24, VECTOR_HSD),     ("FRINTA", U | 24, VECTOR_HSD),     ("FRINTP", A | 24, VECTOR_HSD),
    ("FRINTM", 25, VECTOR_HSD),     ("FRINTX", U | 25, VECTOR_HSD),
    ("FRINTZ", A | 25, VECTOR_HSD), ("FRINTI", U | A | 25, VECTOR_HSD),
    ("FCVTNS", 26, ALL_HSD),        ("FCVTNU", U | 26, ALL_HSD),
    ("FCVTPS", A | 26, ALL_HSD),    ("FCVTPU", U | A | 26, ALL_HSD),
    ("FCVTMS", 27, ALL_HSD),        ("FCVTMU", U | 27, ALL_HSD),
    ("FCVTZS", A | 27, ALL_HSD),    ("FCVTZU", U | A | 27, ALL_HSD),
    ("FCVTAS", 28, ALL_HSD),        ("FCVTAU", U | 28, ALL_HSD),
    ("SCVTF", 29, ALL_HSD),         ("UCVTF", U | 29, ALL_HSD),
    ("FRECPE", A | 29, ALL_HSD),    ("FRSQRTE", U | A | 29, ALL_HSD),
    ("FRECPX", A | 31, SCALAR_HSD), ("FSQRT", U | A | 31, VECTOR_HSD),
];

const WITH_ZERO: [(&str, u32); 5] = [("CMGT", 8), ("CMGE", U | 8), ("CMEQ", 9), ("CMLE", U | 9), ("CMLT", 10)];

#[rustfmt::skip]
const PAIRWISE_LONG: &[Family] = &[
    ("SADDLP", 2, VECTOR_BHS),        ("UADDLP", U | 2, VECTOR_BHS),
    ("SADALP", TIED | 6, VECTOR_BHS), ("UADALP", TIED | U | 6, VECTOR_BHS),
];

const NARROW: &[Family] =
    &[("XTN", 18, VECTOR_BHS), ("SQXTUN", U | 18, ALL_BHS), ("SQXTN", 20, ALL_BHS), ("UQXTN", U | 20, ALL_BHS)];

const REDUCTIONS: [(&str, u32); 5] = [("SMAXV", 10), ("UMAXV", U | 10), ("SMINV", 26), ("UMINV", U | 26), ("ADDV", 27)];

const FLOAT_REDUCTIONS: [(&str, u32); 4] = [("FMAXNM", 12), ("FMINNM", A | 12), ("FMAX", 15), ("FMIN", A | 15)];

pub fn rows(t: &mut Table) {
    for (op, code, s) in members(SAME) {
        let mnemonic = if op == "NOT" { "MVN" } else { op };
        add(
            join(t, op, s),
            &format!("{op}{s}"),
            mnemonic,
            TWO_REGISTERS | s.bits() | place(code, 12),
            &[s.at(0), s.at(5)],
        );
    }
    for (op, code, s) in members(SAME_FLOAT) {
        let shape = if s.is_scalar() && (s.size > 1 || op.ends_with("CVTF")) { s.to_string() } else { s.float_name() };
        add(
            join(t, op, s),
            &format!("{op}{shape}"),
            op,
            TWO_REGISTERS | s.unary_float_bits() | place(code, 12),
            &[s.at(0), s.at(5)],
        );
    }
    for (op, code) in WITH_ZERO {
        for (prefix, code, set, zero) in [("", code, VECTORS_AND_D, "0"), ("F", code + 4, ALL_HSD, "0.0")] {
            for s in shapes(set) {
                let shape = if prefix.is_empty() { s.bits() } else { A | s.unary_float_bits() };
                let (op, bits) = (format!("{prefix}{op}"), TWO_REGISTERS | shape | place(code, 12));
                add(
                    join(t, &format!("{op}_ZERO"), s),
                    &format!("{op}{s}rz"),
                    &op,
                    bits,
                    &[s.at(0), followed(s.at(5), zero)],
                );
            }
        }
    }
    two_widths(t);
    across_lanes(t);
}

fn two_widths(t: &mut Table) {
    for (op, code, s) in members(PAIRWISE_LONG) {
        let sums = Shape { size: s.size + 1, lanes: s.lanes / 2 };
        let result = if sums.is_scalar() { (vector(D, 0), ".1d".into()) } else { sums.at(0) };
        add(
            join(t, op, s),
            &format!("{op}{s}_{sums}"),
            op,
            TWO_REGISTERS | s.bits() | place(code, 12),
            &[result, s.at(5)],
        );
    }
    for (op, code, s) in members(NARROW) {
        let bits = TWO_REGISTERS | s.bits() | s.narrowing_bits() | place(code, 12);
        add(join(t, op, s), &format!("{op}{s}"), &s.half_mnemonic(op), bits, &[s.at(0), s.widened().at(5)]);
    }
    for s in shapes(VECTOR_BHS) {
        let operands = [s.widened().at(0), followed(s.at(5), &s.element_bits().to_string())];
        add(join(t, "SHLL", s), &format!("SHLL{s}"), &s.half_mnemonic("SHLL"), 0x2e21_3800 | s.bits(), &operands);
    }
    for s in shapes(VECTOR_HS) {
        let (wide, bits) = (s.widened(), s.form() | u32::from(s.size - 1) << 22);
        add(
            join(t, "FCVTL", s),
            &format!("FCVTL{s}"),
            &s.half_mnemonic("FCVTL"),
            0x0e21_7800 | bits,
            &[wide.at(0), s.at(5)],
        );
        let (bits, operands) = (0x0e21_6800 | bits | s.narrowing_bits(), [s.at(0), wide.at(5)]);
        add(join(t, "FCVTN", s), &format!("FCVTN{s}"), &s.half_mnemonic("FCVTN"), bits, &operands);
        if s.size == 2 {
            add(
                join(t, "FCVTXN", s),
                &format!("FCVTXN{}", s.float_name()),
                &s.half_mnemonic("FCVTXN"),
                bits | U,
                &operands,
            );
        }
    }
    row!(t, "FCVTXNv1i64", 0x7e61_6800, "fcvtxn $0, $1", [register(S, 0), register(D, 5)]);
}

fn across_lanes(t: &mut Table) {
    for s in shapes(VECTOR_BHS).filter(|shape| shape.lanes >= 4) {
        let bits = |code| ACROSS_LANES | s.bits() | place(code, 12);
        for (op, code) in REDUCTIONS {
            add(join(t, op, s), &format!("{op}{s}v"), op, bits(code), &[s.scalar().at(0), s.at(5)]);
        }
        for (op, code) in [("SADDLV", 3), ("UADDLV", U | 3)] {
            add(join(t, op, s), &format!("{op}{s}v"), op, bits(code), &[s.widened().scalar().at(0), s.at(5)]);
        }
    }
    // The forms for `half` have neither the `U` bit nor a size.
    let float_bits = |s: Shape| if s.size == 1 { 0 } else { U | u32::from(s.size & 1) << 22 };
    for (op, code) in FLOAT_REDUCTIONS {
        for s in shapes(VECTOR_HS).filter(|shape| shape.lanes >= 4) {
            let (op, bits) = (format!("{op}V"), ACROSS_LANES | s.form() | float_bits(s) | place(code, 12));
            add(join(t, &op, s), &format!("{op}{s}v"), &op, bits, &[s.scalar().at(0), s.at(5)]);
        }
    }
    for (op, code) in FLOAT_REDUCTIONS.into_iter().chain([("FADD", 13)]) {
        for s in [2, 3].map(|size| Shape { size, lanes: 2 }) {
            let (op, bits) = (format!("{op}P"), ACROSS_LANES | s.scalar().form() | float_bits(s) | place(code, 12));
            add(join(t, &format!("{op}_PAIR"), s), &format!("{op}{s}p"), &op, bits, &[s.scalar().at(0), s.at(5)]);
        }
    }
    let pair = Shape { size: 3, lanes: 2 };
    add(join(t, "ADDP_PAIR", pair), "ADDPv2i64p", "ADDP", 0x5ef1_b800, &[pair.scalar().at(0), pair.at(5)]);
}
