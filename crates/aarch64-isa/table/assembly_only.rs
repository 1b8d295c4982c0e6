//! Scalar instructions up to ARMv8.9 that tercet never chooses, but that programs use in inline assembly.

use crate::atomic::{ORDERINGS, READS, UPDATES, WRITES};
use crate::memory::byte_offset;
use crate::operands::*;

pub fn rows(t: &mut Table) {
    arithmetic(t);
    ordered_accesses(t);
    ordered_pairs(t);
    block_operations(t);
    tags(t);
    row!(t, "BCcc", 0x5400_0010, "bc.$0 $1", [field(Kind::Condition, 0, 4), label(5, 19)], "TERMINATOR READS_FLAGS");
    row!(t, "SB", 0xd503_30ff, "sb", [], "SIDE_EFFECTS");
    for (name, op, bits) in named([("WFET", 0xd503_1000), ("WFIT", 0xd503_1020)]) {
        row!(t, "{name}", bits, "{op} $0", [register(X, 0)], "SIDE_EFFECTS");
    }
    for (name, op, bits) in named([("LDRAA", 0xf820_0400), ("LDRAB", 0xf8a0_0400)]) {
        let kind = Kind::Offset { bits: 10, signed: true, scale: 3, optional: true };
        let (data, offset) = (register(X, 0), field(kind, 12, 9).and_bits_from(9, 22, 1));
        row!(t, "{name}indexed", bits, "{op} $0, [$1$2]", [data, BASE, offset], READS);
        row!(t, "{name}writeback", bits | 0x800, "{op} $1, [$0$3]!", [BASE, data.unlike(&[0]), tied(0), offset], READS);
    }
}

fn arithmetic(t: &mut Table) {
    let flags = "READS_FLAGS WRITES_FLAGS";
    for (name, op, bits) in named([("CFINV", 0xd500_401f), ("XAFLAG", 0xd500_403f), ("AXFLAG", 0xd500_405f)]) {
        row!(t, "{name}", bits, "{op}", [], flags);
    }
    for (name, op, bits) in named([("SETF8", 0x3a00_080d), ("SETF16", 0x3a00_480d)]) {
        row!(t, "{name}", bits, "{op} $0", [register(W, 5)], flags);
    }
    row!(t, "RMIF", 0xba00_0400, "rmif $0, $1, $2", [register(X, 5), unsigned(15, 6), NZCV], flags);
    for (c, sf, _) in WIDTHS {
        let [d, n, m, _] = registers(c);
        for (name, op, bits) in named([("CTZ", 0x5ac0_1800), ("CNT", 0x5ac0_1c00), ("ABS", 0x5ac0_2000)]) {
            row!(t, "{name}{c}r", sf | bits, "{op} $0, $1", [d, n]);
        }
        for (name, op, (code, min)) in
            named([("SMAX", (0, -128)), ("UMAX", (1, 0)), ("SMIN", (2, -128)), ("UMIN", (3, 0))])
        {
            let byte = field(Kind::Number { min, max: min + 255 }, 10, 8);
            row!(t, "{name}{c}rr", sf | 0x1ac0_6000 | code << 10, "{op} $0, $1, $2", [d, n, m]);
            row!(t, "{name}{c}ri", sf | 0x11c0_0000 | code << 18, "{op} $0, $1, $2", [d, n, byte]);
        }
    }
}

fn ordered_accesses(t: &mut Table) {
    for (size, suffix, c, log) in [("B", "b", W, 0), ("H", "h", W, 1), ("W", "", W, 2), ("X", "", X, 3)] {
        row!(t, "LDLAR{size}", log << 30 | 0x08df_7c00, "ldlar{suffix} $0, [$1]", [register(c, 0), BASE], READS);
        row!(t, "STLLR{size}", log << 30 | 0x089f_7c00, "stllr{suffix} $0, [$1]", [register(c, 0), BASE], WRITES);
    }
    let mut with_offset = |name: &str, mnemonic: &str, class: Class, bits: u32| {
        let properties = if mnemonic.starts_with("ld") { READS } else { WRITES };
        row!(t, "{name}i", bits, "{mnemonic} $0, [$1$2]", [register(class, 0), BASE, byte_offset(true)], properties);
    };
    let general = [("B", "b", W, 0x1900), ("H", "h", W, 0x5900), ("W", "", W, 0x9900), ("X", "", X, 0xd900)];
    let floats = [("b", B, 0x1d00), ("h", H, 0x5d00), ("s", S, 0x9d00), ("d", D, 0xdd00), ("q", Q, 0x1d80)];
    let floats = floats.map(|(size, class, high)| (size, "", class, high << 16 | 0x800));
    for (size, suffix, c, bits) in general.map(|row| (row.0, row.1, row.2, row.3 << 16)).into_iter().chain(floats) {
        with_offset(&format!("STLUR{size}"), &format!("stlur{suffix}"), c, bits);
        with_offset(&format!("LDAPUR{}", size.replace('W', "")), &format!("ldapur{suffix}"), c, bits | 1 << 22);
    }
    for (size, c, high) in [("SBW", W, 0x19c0), ("SBX", X, 0x1980), ("SHW", W, 0x59c0), ("SHX", X, 0x5980)] {
        with_offset(&format!("LDAPUR{size}"), &format!("ldapur{}", size[..2].to_lowercase()), c, high << 16);
    }
    with_offset("LDAPURSW", "ldapursw", X, 0x9980_0000);
    let list = field(Kind::List { class: Q, count: 1, lanes: 0, element: D }, 0, 5);
    let lane = field(Kind::Lane(2), 30, 1);
    row!(t, "LDAP1", 0x0d41_8400, "ldap1 $0[$2], [$3]", [list, tied(0), lane, BASE], READS);
    row!(t, "STL1", 0x0d01_8400, "stl1 $0[$1], [$2]", [list, lane, BASE], WRITES);
}

/// With the forms that push and pop.
fn ordered_pairs(t: &mut Table) {
    for (c, bits, one) in [(W, 0x9900_0800, 4), (X, 0xd900_0800, 8)] {
        let (first, second, two, loads) = (register(c, 0), register(c, 16), 2 * one, bits | 1 << 22);
        row!(t, "LDIAPP{c}", loads | 0x1000, "ldiapp $0, $1, [$2]", [first, second.unlike(&[0]), BASE], READS);
        row!(t, "STILP{c}", bits | 0x1000, "stilp $0, $1, [$2]", [first, second, BASE], WRITES);
        let first = first.unlike(&[0]);
        let [popped, pushed] = [&[0, 1][..], &[0]].map(|others| [BASE, first, second.unlike(others), tied(0)]);
        row!(t, "LDIAPP{c}post", loads, "ldiapp $1, $2, [$0], #{two}", popped, READS);
        row!(t, "STILP{c}pre", bits, "stilp $1, $2, [$0, #-{two}]!", pushed, WRITES);
        row!(t, "LDAPR{c}post", loads | 1 << 23, "ldapr $1, [$0], #{one}", [BASE, first, tied(0)], READS);
        row!(t, "STLR{c}pre", bits | 1 << 23, "stlr $1, [$0, #-{one}]!", [BASE, first, tied(0)], WRITES);
    }
    for (name, op, bits) in named([("LDCLRP", 0x1920_1000), ("LDSETP", 0x1920_3000), ("SWPP", 0x1920_8000)]) {
        for (ordering, order, (acquires, releases)) in named(ORDERINGS) {
            let fields = [numbered(0), numbered(16).unlike(&[0]), tied(0), tied(1), BASE];
            row!(
                t,
                "{name}{ordering}",
                bits | acquires << 23 | releases << 22,
                "{op}{order} $0, $1, [$4]",
                fields,
                UPDATES
            );
        }
    }
}

/// Copies and fills, each in three stages.
fn block_operations(t: &mut Table) {
    let properties = "LOADS STORES SIDE_EFFECTS READS_FLAGS WRITES_FLAGS";
    let (to, count) = (numbered(0), numbered(5));
    for (stage, step, number) in named([("P", 0), ("M", 1), ("E", 2)]) {
        let fields = [to, numbered(16).unlike(&[0]), count.unlike(&[0, 1]), tied(0), tied(1), tied(2)];
        for (name, op, bits) in named([("CPYF", 0x1900_0400), ("CPY", 0x1d00_0400)]) {
            for (hint, suffix, code) in named([("", 0), ("WN", 1), ("RN", 2), ("N", 3)]) {
                let bits = bits | number << 22 | code << 14;
                row!(t, "{name}{stage}{hint}", bits, "{op}{step}{suffix} [$0]!, [$1]!, $2!", fields, properties);
            }
        }
        let fields = [to, count.unlike(&[0]), tied(0), tied(1), register(X, 16).unlike(&[0, 1])];
        for (name, op, bits) in named([("SET", 0x19c0_0400), ("SETG", 0x1dc0_0400)]) {
            let prefix = if (name, stage) == ("SETG", "E") { "MOPS" } else { "" };
            for (hint, suffix, code) in named([("", 0), ("N", 1)]) {
                let bits = bits | number << 14 | code << 13;
                row!(t, "{prefix}{name}{stage}{hint}", bits, "{op}{step}{suffix} [$0]!, $1!, $4", fields, properties);
            }
        }
    }
}

/// Memory tagging, whose offsets count granules of 16 bytes.
fn tags(t: &mut Table) {
    let (plain, pointer) = (register(X, 0), register_or_sp(X, 0));
    let granules = |at, bits, signed, optional| field(Kind::Offset { bits, signed, scale: 4, optional }, at, bits);
    for (name, op, bits) in named([("ADDG", 0x9180_0000), ("SUBG", 0xd180_0000)]) {
        row!(t, "{name}", bits, "{op} $0, $1$2, $3", [pointer, BASE, granules(16, 6, false, false), unsigned(10, 4)]);
    }
    row!(t, "IRG", 0x9ac0_1000, "irg $0, $1, $2", [pointer, BASE, register(X, 16)], "SIDE_EFFECTS");
    row!(t, "GMI", 0x9ac0_1400, "gmi $0, $1, $2", [plain, BASE, register(X, 16)]);
    row!(t, "SUBP", 0x9ac0_0000, "subp $0, $1, $2", [plain, BASE, register_or_sp(X, 16)]);
    row!(t, "SUBPS", 0xbac0_0000, "subps $0, $1, $2", [plain, BASE, register_or_sp(X, 16)], "WRITES_FLAGS");
    row!(t, "LDG", 0xd960_0000, "ldg $0, [$2$3]", [plain, tied(0), BASE, granules(12, 9, true, true)], READS);
    for (name, op, code) in named([("STG", 0), ("STZG", 1), ("ST2G", 2), ("STZ2G", 3)]) {
        let (bits, updating) = (0xd920_0000 | code << 22, [BASE, pointer, tied(0), granules(12, 9, true, false)]);
        row!(t, "{name}i", bits | 0x800, "{op} $0, [$1$2]", [pointer, BASE, granules(12, 9, true, true)], WRITES);
        row!(t, "{name}PreIndex", bits | 0xc00, "{op} $1, [$0$3]!", updating, WRITES);
        row!(t, "{name}PostIndex", bits | 0x400, "{op} $1, [$0]$3", updating, WRITES);
    }
    let second = register(X, 10);
    let updating = [BASE, plain, second, tied(0), granules(15, 7, true, false)];
    row!(t, "STGPi", 0x6900_0000, "stgp $0, $1, [$2$3]", [plain, second, BASE, granules(15, 7, true, true)], WRITES);
    row!(t, "STGPpre", 0x6980_0000, "stgp $1, $2, [$0$4]!", updating, WRITES);
    row!(t, "STGPpost", 0x6880_0000, "stgp $1, $2, [$0]$4", updating, WRITES);
}

fn numbered(at: u8) -> Field {
    field(Kind::Numbered, at, 5)
}
