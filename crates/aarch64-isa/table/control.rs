//! Branches, exceptions, barriers and system registers.

use crate::operands::*;

pub fn rows(t: &mut Table) {
    row!(t, "B", 0x1400_0000, "b $0", [label(0, 26)], "TERMINATOR BARRIER");
    row!(t, "BL", 0x9400_0000, "bl $0", [label(0, 26)], "CALL");
    row!(t, "Bcc", 0x5400_0000, "b.$0 $1", [field(Kind::Condition, 0, 4), label(5, 19)], "TERMINATOR READS_FLAGS");
    row!(t, "BR", 0xd61f_0000, "br $0", [register(X, 5)], "TERMINATOR BARRIER");
    row!(t, "BLR", 0xd63f_0000, "blr $0", [register(X, 5)], "CALL");
    row!(t, "RET", 0xd65f_0000, "ret $0", [register(X, 5)], "TERMINATOR BARRIER RETURN");
    for (c, sf, width) in WIDTHS {
        let tested = register(c, 0);
        let bit = field(Kind::Number { min: 0, max: i32::from(width) - 1 }, 19, 5).and_bits_from(5, 31, 1);
        for (name, op, bits) in named([("Z", 0), ("NZ", 1 << 24)]) {
            row!(t, "CB{name}{c}", sf | bits | 0x3400_0000, "cb{op} $0, $1", [tested, label(5, 19)], "TERMINATOR");
            row!(t, "TB{name}{c}", bits | 0x3600_0000, "tb{op} $0, $1, $2", [tested, bit, label(5, 14)], "TERMINATOR");
        }
    }
    let effects = "SIDE_EFFECTS";
    let exceptions =
        [("SVC", 0xd400_0001), ("HVC", 0xd400_0002), ("SMC", 0xd400_0003), ("BRK", 0xd420_0000), ("HLT", 0xd440_0000)];
    for (name, op, bits) in named(exceptions) {
        row!(t, "{name}", bits, "{op} $0", [unsigned(5, 16)], effects);
    }
    row!(t, "UDF", 0, "udf $0", [unsigned(0, 16)], effects);
    row!(t, "HINT", 0xd503_201f, "hint $0", [unsigned(5, 7)], effects);
    row!(t, "CLREX", 0xd503_305f, "clrex $0", [unsigned(8, 4)], effects);
    row!(t, "DSB", 0xd503_309f, "dsb $0", [field(Kind::Barrier, 8, 4)], "SIDE_EFFECTS LOADS STORES");
    row!(t, "DMB", 0xd503_30bf, "dmb $0", [field(Kind::Barrier, 8, 4)], "SIDE_EFFECTS LOADS STORES");
    row!(t, "ISB", 0xd503_30df, "isb $0", [unsigned(8, 4)], effects);
    let system = field(Kind::SystemRegister, 5, 16);
    row!(t, "MRS", 0xd520_0000, "mrs $0, $1", [register(X, 0), system], effects);
    row!(t, "MSR", 0xd500_0000, "msr $0, $1", [system, register(X, 0)], effects);
    let (op1, op2, data) = (unsigned(16, 3), unsigned(5, 3), register(X, 0));
    let [n, m] = [12, 8].map(|at| field(Kind::Control, at, 4));
    row!(t, "SYSxt", 0xd508_0000, "sys $0, $1, $2, $3, $4", [op1, n, m, op2, data], effects);
    row!(t, "SYSLxt", 0xd528_0000, "sysl $0, $1, $2, $3, $4", [data, op1, n, m, op2], effects);
    row!(t, "ERET", 0xd69f_03e0, "eret", [], "TERMINATOR BARRIER RETURN");
    authentication(t);
}

/// The forms of pointer authentication that are not hints.
fn authentication(t: &mut Table) {
    let (d, modifier) = (register(X, 0), register_or_sp(X, 5));
    for (code, (kind, key)) in (0..).zip([("I", "A"), ("I", "B"), ("D", "A"), ("D", "B")]) {
        for (name, op, bits) in named([("PAC", 0xdac1_0000), ("AUT", 0xdac1_1000)]) {
            let (bits, lower_kind, lower_key) = (bits | code << 10, kind.to_lowercase(), key.to_lowercase());
            row!(t, "{name}{kind}{key}", bits, "{op}{lower_kind}{lower_key} $0, $2", [d, tied(0), modifier]);
            row!(t, "{name}{kind}Z{key}", bits | 0x23e0, "{op}{lower_kind}z{lower_key} $0", [d, tied(0)]);
        }
    }
    row!(t, "XPACI", 0xdac1_43e0, "xpaci $0", [d, tied(0)]);
    row!(t, "XPACD", 0xdac1_47e0, "xpacd $0", [d, tied(0)]);
    row!(t, "PACGA", 0x9ac0_3000, "pacga $0, $1, $2", [d, register(X, 5), register_or_sp(X, 16)]);
    for (key, lower, bit) in named([("A", 0), ("B", 0x400)]) {
        row!(t, "RETA{key}", 0xd65f_0bff | bit, "reta{lower}", [], "TERMINATOR BARRIER RETURN");
        for (name, op, (bits, flags)) in
            named([("BR", (0xd61f_0800, "TERMINATOR BARRIER")), ("BLR", (0xd63f_0800, "CALL"))])
        {
            let (bits, target) = (bits | bit, register(X, 5));
            row!(t, "{name}A{key}", bits | 1 << 24, "{op}a{lower} $0, $1", [target, register_or_sp(X, 0)], flags);
            row!(t, "{name}A{key}Z", bits | 31, "{op}a{lower}z $0", [target], flags);
        }
    }
}
