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
    ("FABS", A | 15, VECTOR_SD),   ("FNEG", U | A | 15, VECTOR_SD),
    ("FRINTN", 24, VECTOR_SD),     ("FRINTA", U | 24, VECTOR_SD),     ("FRINTP", A | 24, VECTOR_SD),
    ("FRINTM", 25, VECTOR_SD),     ("FRINTX", U | 25, VECTOR_SD),
    ("FRINTZ", A | 25, VECTOR_SD), ("FRINTI", U | A | 25, VECTOR_SD),
    ("FCVTNS", 26, ALL_SD),        ("FCVTNU", U | 26, ALL_SD),
    ("FCVTPS", A | 26, ALL_SD),    ("FCVTPU", U | A | 26, ALL_SD),
    ("FCVTMS", 27, ALL_SD),        ("FCVTMU", U | 27, ALL_SD),
    ("FCVTZS", A | 27, ALL_SD),    ("FCVTZU", U | A | 27, ALL_SD),
    ("FCVTAS", 28, ALL_SD),        ("FCVTAU", U | 28, ALL_SD),
    ("SCVTF", 29, ALL_SD),         ("UCVTF", U | 29, ALL_SD),
    ("FRECPE", A | 29, ALL_SD),    ("FRSQRTE", U | A | 29, ALL_SD),
    ("FRECPX", A | 31, SCALAR_SD), ("FSQRT", U | A | 31, VECTOR_SD),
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
        add(t, &format!("{op}{s}"), mnemonic, TWO_REGISTERS | s.bits() | place(code, 12), &[s.at(0), s.at(5)]);
    }
    for (op, code, s) in members(SAME_FLOAT) {
        let shape = if s.is_scalar() { s.to_string() } else { s.float_name() };
        add(t, &format!("{op}{shape}"), op, TWO_REGISTERS | s.float_bits() | place(code, 12), &[s.at(0), s.at(5)]);
    }
    for (op, code) in WITH_ZERO {
        for (prefix, code, set, zero) in [("", code, VECTORS_AND_D, "0"), ("F", code + 4, ALL_SD, "0.0")] {
            for s in shapes(set) {
                let (op, bits) = (format!("{prefix}{op}"), TWO_REGISTERS | s.bits() | place(code, 12));
                add(t, &format!("{op}{s}rz"), &op, bits, &[s.at(0), followed(s.at(5), zero)]);
            }
        }
    }
    two_widths(t);
    across_lanes(t);
}

fn followed((field, suffix): Written, number: &str) -> Written {
    (field, format!("{suffix}, #{number}"))
}

fn two_widths(t: &mut Table) {
    for (op, code, s) in members(PAIRWISE_LONG) {
        let sums = Shape { size: s.size + 1, lanes: s.lanes / 2 };
        let result = if sums.is_scalar() { (vector(D, 0), ".1d".into()) } else { sums.at(0) };
        add(t, &format!("{op}{s}_{sums}"), op, TWO_REGISTERS | s.bits() | place(code, 12), &[result, s.at(5)]);
    }
    for (op, code, s) in members(NARROW) {
        let bits = TWO_REGISTERS | s.bits() | s.narrowing_bits() | place(code, 12);
        add(t, &format!("{op}{s}"), &s.half_mnemonic(op), bits, &[s.at(0), s.widened().at(5)]);
    }
    for s in shapes(VECTOR_BHS) {
        let operands = [s.widened().at(0), followed(s.at(5), &s.element_bits().to_string())];
        add(t, &format!("SHLL{s}"), &s.half_mnemonic("SHLL"), 0x2e21_3800 | s.bits(), &operands);
    }
    for s in shapes(VECTOR_HS) {
        let (wide, bits) = (s.widened(), s.form() | u32::from(s.size - 1) << 22);
        add(t, &format!("FCVTL{s}"), &s.half_mnemonic("FCVTL"), 0x0e21_7800 | bits, &[wide.at(0), s.at(5)]);
        let (bits, operands) = (0x0e21_6800 | bits | s.narrowing_bits(), [s.at(0), wide.at(5)]);
        add(t, &format!("FCVTN{s}"), &s.half_mnemonic("FCVTN"), bits, &operands);
        if s.size == 2 {
            add(t, &format!("FCVTXN{}", s.float_name()), &s.half_mnemonic("FCVTXN"), bits | U, &operands);
        }
    }
    row!(t, "FCVTXNv1i64", 0x7e61_6800, "fcvtxn $0, $1", [register(S, 0), register(D, 5)]);
}

fn across_lanes(t: &mut Table) {
    for s in shapes(VECTOR_BHS).filter(|shape| shape.lanes >= 4) {
        let bits = |code| ACROSS_LANES | s.bits() | place(code, 12);
        for (op, code) in REDUCTIONS {
            add(t, &format!("{op}{s}v"), op, bits(code), &[s.scalar().at(0), s.at(5)]);
        }
        for (op, code) in [("SADDLV", 3), ("UADDLV", U | 3)] {
            add(t, &format!("{op}{s}v"), op, bits(code), &[s.widened().scalar().at(0), s.at(5)]);
        }
    }
    for (op, code) in FLOAT_REDUCTIONS {
        let (s, op) = (Shape { size: 2, lanes: 4 }, format!("{op}V"));
        add(t, &format!("{op}{s}v"), &op, ACROSS_LANES | s.form() | U | place(code, 12), &[s.scalar().at(0), s.at(5)]);
    }
    for (op, code) in FLOAT_REDUCTIONS.into_iter().chain([("FADD", 13)]) {
        for s in [2, 3].map(|size| Shape { size, lanes: 2 }) {
            let (op, bits) = (format!("{op}P"), ACROSS_LANES | s.scalar().float_bits() | U | place(code, 12));
            add(t, &format!("{op}{s}p"), &op, bits, &[s.scalar().at(0), s.at(5)]);
        }
    }
    row!(t, "ADDPv2i64p", 0x5ef1_b800, "addp $0, $1.2d", [register(D, 0), vector(Q, 5)]);
}
