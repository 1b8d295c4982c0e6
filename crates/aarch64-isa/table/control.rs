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
    for (name, op, bits) in named([("SVC", 0xd400_0001), ("BRK", 0xd420_0000), ("HLT", 0xd440_0000)]) {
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
}
