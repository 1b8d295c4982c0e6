//! Ordered and exclusive accesses, and the atomics of the Large System Extensions.

use crate::operands::*;

pub const READS: &str = "LOADS SIDE_EFFECTS";
pub const WRITES: &str = "STORES SIDE_EFFECTS";
pub const UPDATES: &str = "LOADS STORES SIDE_EFFECTS";

/// Each ordering's suffix, with whether it acquires and whether it releases.
pub const ORDERINGS: [(&str, (u32, u32)); 4] = [("", (0, 0)), ("A", (1, 0)), ("L", (0, 1)), ("AL", (1, 1))];

const OPERATIONS: [(&str, u32); 9] = [
    ("LDADD", 0),
    ("LDCLR", 1),
    ("LDEOR", 2),
    ("LDSET", 3),
    ("LDSMAX", 4),
    ("LDSMIN", 5),
    ("LDUMAX", 6),
    ("LDUMIN", 7),
    ("SWP", 8),
];

pub fn rows(t: &mut Table) {
    for (size, suffix, c, log) in [("B", "b", W, 0), ("H", "h", W, 1), ("W", "", W, 2), ("X", "", X, 3)] {
        let (data, source, width) = (register(c, 0), register(c, 16), log << 30);
        let loads = [("LDAR", 0x08df_fc00), ("LDAPR", 0x38bf_c000), ("LDXR", 0x085f_7c00), ("LDAXR", 0x085f_fc00)];
        for (name, op, bits) in named(loads) {
            row!(t, "{name}{size}", width | bits, "{op}{suffix} $0, [$1]", [data, BASE], READS);
        }
        row!(t, "STLR{size}", width | 0x089f_fc00, "stlr{suffix} $0, [$1]", [data, BASE], WRITES);
        for (name, op, bits) in named([("STXR", 0x0800_7c00), ("STLXR", 0x0800_fc00)]) {
            let status = register(W, 16).unlike(&[1, 2]);
            row!(t, "{name}{size}", width | bits, "{op}{suffix} $0, $1, [$2]", [status, data, BASE], WRITES);
        }
        for (ordering, order, (acquires, releases)) in named(ORDERINGS) {
            let (bits, fields) = (width | 0x08a0_7c00 | acquires << 22 | releases << 15, [source, tied(0), data, BASE]);
            row!(t, "CAS{ordering}{size}", bits, "cas{order}{suffix} $0, $2, [$3]", fields, UPDATES);
            for (name, op, code) in named(OPERATIONS) {
                let bits = width | 0x3820_0000 | acquires << 23 | releases << 22 | code << 12;
                let fields = [data, source, BASE];
                row!(t, "{name}{ordering}{size}", bits, "{op}{order}{suffix} $1, $0, [$2]", fields, UPDATES);
            }
        }
    }
    for (c, width) in [(W, 0), (X, 1 << 30)] {
        let (first, second) = (register(c, 0), register(c, 10));
        for (name, op, bits) in named([("LDXP", 0x887f_0000), ("LDAXP", 0x887f_8000)]) {
            row!(t, "{name}{c}", width | bits, "{op} $0, $1, [$2]", [first, second.unlike(&[0]), BASE], READS);
        }
        for (name, op, bits) in named([("STXP", 0x8820_0000), ("STLXP", 0x8820_8000)]) {
            let status = register(W, 16).unlike(&[1, 2, 3]);
            row!(t, "{name}{c}", width | bits, "{op} $0, $1, $2, [$3]", [status, first, second, BASE], WRITES);
        }
        for (ordering, order, (acquires, releases)) in named(ORDERINGS) {
            let bits = width | 0x0820_7c00 | acquires << 22 | releases << 15;
            let fields = [field(Kind::Pair(c), 16, 5), tied(0), field(Kind::Pair(c), 0, 5), BASE];
            row!(t, "CASP{ordering}{c}", bits, "casp{order} $0, $2, [$3]", fields, UPDATES);
        }
    }
}
