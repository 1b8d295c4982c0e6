//! Scalar floating point.

use crate::operands::*;

/// Each format with its `ftype` field.
const FORMATS: [(Class, u32); 3] = [(H, 3), (S, 0), (D, 1)];

const UNARY: [(&str, u32); 11] = [
    ("FMOV", 0),
    ("FABS", 1),
    ("FNEG", 2),
    ("FSQRT", 3),
    ("FRINTN", 8),
    ("FRINTP", 9),
    ("FRINTM", 10),
    ("FRINTZ", 11),
    ("FRINTA", 12),
    ("FRINTX", 14),
    ("FRINTI", 15),
];

const BINARY: [&str; 9] = ["FMUL", "FDIV", "FADD", "FSUB", "FMAX", "FMIN", "FMAXNM", "FMINNM", "FNMUL"];

pub fn rows(t: &mut Table) {
    for (c, format) in FORMATS {
        let base = 0x1e20_0000 | format << 22;
        arithmetic(t, c, base);
        conversions(t, c, base);
    }
    let upper = field(Kind::Number { min: 1, max: 1 }, 0, 0);
    row!(t, "FMOVDXHighr", 0x9eae_0000, "fmov $0, $1.d[1]", [register(X, 0), vector(Q, 5), upper]);
    row!(t, "FMOVXDHighr", 0x9eaf_0000, "fmov $0.d[1], $1", [vector(Q, 0), register(X, 5), upper]);
}

fn arithmetic(t: &mut Table, c: Class, base: u32) {
    let [d, n, m, a] = registers(c);
    for (name, op, code) in named(UNARY) {
        row!(t, "{name}{c}r", base | 0x4000 | code << 15, "{op} $0, $1", [d, n]);
    }
    for (name, op, code) in named(BINARY.into_iter().zip(0..)) {
        row!(t, "{name}{c}rr", base | 0x800 | code << 12, "{op} $0, $1, $2", [d, n, m]);
    }
    for (name, op, bits) in named([("FMADD", 0), ("FMSUB", 0x8000), ("FNMADD", 0x20_0000), ("FNMSUB", 0x20_8000)]) {
        row!(t, "{name}{c}rrr", base ^ 0x0120_0000 | bits, "{op} $0, $1, $2, $3", [d, n, m, a]);
    }
    for (name, op, signals) in named([("CMP", 0), ("CMPE", 0x10)]) {
        row!(t, "F{name}{c}rr", base | signals | 0x2000, "f{op} $0, $1", [n, m], "WRITES_FLAGS");
        row!(t, "F{name}{c}ri", base | signals | 0x2008, "f{op} $0, #0.0", [n], "WRITES_FLAGS");
        let fields = [n, m, NZCV, CONDITION];
        row!(t, "FC{name}{c}rr", base | signals | 0x400, "fc{op} $0, $1, $2, $3", fields, "READS_FLAGS WRITES_FLAGS");
    }
    row!(t, "FCSEL{c}rrr", base | 0xc00, "fcsel $0, $1, $2, $3", [d, n, m, CONDITION], "READS_FLAGS");
    row!(t, "FMOV{c}i", base | 0x1000, "fmov $0, $1", [d, field(Kind::Float, 13, 8)], "CONSTANT");
}

fn conversions(t: &mut Table, c: Class, base: u32) {
    let [d, n, ..] = registers(c);
    for (to, format) in FORMATS.into_iter().filter(|&(to, _)| to != c) {
        row!(t, "FCVT{to}{c}r", base | 0x2_4000 | format << 15, "fcvt $0, $1", [register(to, 0), n]);
    }
    for (g, sf, width) in WIDTHS {
        let [general_d, general_n, ..] = registers(g);
        let (base, fraction) = (base | sf, negated(width, 10, 6));
        for (sign, s, unsigned) in named([("S", 0), ("U", 1 << 16)]) {
            let (bits, fixed) = (base | unsigned, base & !(1 << 21) | unsigned);
            for (mode, m, code) in named([("N", 0x00), ("A", 0x04), ("P", 0x08), ("M", 0x10), ("Z", 0x18)]) {
                row!(t, "FCVT{mode}{sign}U{g}{c}r", bits | code << 16, "fcvt{m}{s} $0, $1", [general_d, n]);
            }
            row!(t, "FCVTZ{sign}S{g}{c}ri", fixed | 0x18_0000, "fcvtz{s} $0, $1, $2", [general_d, n, fraction]);
            row!(t, "{sign}CVTFU{g}{c}ri", bits | 0x2_0000, "{s}cvtf $0, $1", [d, general_n]);
            row!(t, "{sign}CVTFS{g}{c}ri", fixed | 0x2_0000, "{s}cvtf $0, $1, $2", [d, general_n, fraction]);
        }
        if matches!((c, g), (H, _) | (S, W) | (D, X)) {
            row!(t, "FMOV{c}{g}r", base | 0x6_0000, "fmov $0, $1", [general_d, n]);
            row!(t, "FMOV{g}{c}r", base | 0x7_0000, "fmov $0, $1", [d, general_n]);
        }
    }
}
