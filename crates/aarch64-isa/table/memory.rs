//! Plain loads and stores of one register or of two.

use crate::operands::*;

/// The letters in the name, the mnemonic's suffix, the register, the size's logarithm and the bits of the store form.
const STORED: [(&str, &str, Class, u8, u32); 9] = [
    ("BB", "b", W, 0, 0x0000_0000),
    ("HH", "h", W, 1, 0x4000_0000),
    ("W", "", W, 2, 0x8000_0000),
    ("X", "", X, 3, 0xc000_0000),
    ("B", "", B, 0, 0x0400_0000),
    ("H", "", H, 1, 0x4400_0000),
    ("S", "", S, 2, 0x8400_0000),
    ("D", "", D, 3, 0xc400_0000),
    ("Q", "", Q, 4, 0x0480_0000),
];

const SIGN_EXTENDED: [(&str, &str, Class, u8, u32); 5] = [
    ("SBW", "sb", W, 0, 0x00c0_0000),
    ("SBX", "sb", X, 0, 0x0080_0000),
    ("SHW", "sh", W, 1, 0x40c0_0000),
    ("SHX", "sh", X, 1, 0x4080_0000),
    ("SW", "sw", X, 2, 0x8080_0000),
];

const LOAD: u32 = 1 << 22;

pub fn rows(t: &mut Table) {
    for access in STORED {
        single(t, true, access, LOAD);
        single(t, false, access, 0);
    }
    for access in SIGN_EXTENDED {
        single(t, true, access, 0);
    }
    for (c, scale, bits) in [(W, 2, 0x00), (X, 3, 0x80), (S, 2, 0x04), (D, 3, 0x44), (Q, 4, 0x84)] {
        pair(t, true, (&c.to_string(), "", c, scale, bits << 24 | LOAD));
        pair(t, false, (&c.to_string(), "", c, scale, bits << 24));
    }
    pair(t, true, ("SW", "sw", X, 2, 0x4000_0000 | LOAD));
    for (c, bits) in [(W, 0x18), (X, 0x58), (S, 0x1c), (D, 0x5c), (Q, 0x9c)] {
        row!(t, "LDR{c}l", bits << 24, "ldr $0, $1", [register(c, 0), label(5, 19)], "LOADS");
    }
    row!(t, "LDRSWl", 0x9800_0000, "ldrsw $0, $1", [register(X, 0), label(5, 19)], "LOADS");
    let (hint, effects) = (field(Kind::Prefetch, 0, 5), "SIDE_EFFECTS");
    row!(t, "PRFMui", 0xf980_0000, "prfm $0, [$1$2]", [hint, BASE, scaled_offset(3)], effects);
    row!(t, "PRFUMi", 0xf880_0000, "prfum $0, [$1$2]", [hint, BASE, byte_offset(true)], effects);
    for (index, bits) in [(W, 0xf8a0_4800), (X, 0xf8a0_6800)] {
        row!(t, "PRFMro{index}", bits, "prfm $0, [$1, $2$4]", indexed(hint, index, 3), effects);
    }
    row!(t, "PRFMl", 0xd800_0000, "prfm $0, $1", [hint, label(5, 19)], effects);
    STORED[..4].iter().for_each(|&access| unprivileged(t, false, access, 0));
    STORED[..4].iter().for_each(|&access| unprivileged(t, true, access, LOAD));
    SIGN_EXTENDED.iter().for_each(|&access| unprivileged(t, true, access, 0));
}

fn unprivileged(t: &mut Table, loads: bool, (size, suffix, c, _, bits): (&str, &str, Class, u8, u32), load_bit: u32) {
    let ((name, op, flags), size) = (direction(loads), size.replace("BB", "B").replace("HH", "H"));
    let fields = [register(c, 0), BASE, byte_offset(true)];
    row!(t, "{name}TR{size}i", bits | load_bit | 0x3800_0800, "{op}tr{suffix} $0, [$1$2]", fields, flags);
}

fn scaled_offset(scale: u8) -> Field {
    field(Kind::Offset { bits: 12, signed: false, scale, optional: true }, 10, 12)
}

pub fn byte_offset(optional: bool) -> Field {
    field(Kind::Offset { bits: 9, signed: true, scale: 0, optional }, 12, 9)
}

fn indexed(data: Field, class: Class, scale: u8) -> [Field; 5] {
    [data, BASE, register(class, 16), field(Kind::IndexSigned, 15, 1), field(Kind::IndexScaled { class, scale }, 12, 1)]
}

fn direction(loads: bool) -> (&'static str, &'static str, &'static str) {
    if loads { ("LD", "ld", "LOADS") } else { ("ST", "st", "STORES") }
}

fn single(t: &mut Table, loads: bool, (size, suffix, c, scale, bits): (&str, &str, Class, u8, u32), load_bit: u32) {
    let (name, op, flags) = direction(loads);
    let (data, bits) = (register(c, 0), bits | load_bit | 0x3800_0000);
    row!(t, "{name}R{size}ui", bits | 1 << 24, "{op}r{suffix} $0, [$1$2]", [data, BASE, scaled_offset(scale)], flags);
    row!(t, "{name}UR{size}i", bits, "{op}ur{suffix} $0, [$1$2]", [data, BASE, byte_offset(true)], flags);
    for (index, mode) in [(W, 0x20_4800), (X, 0x20_6800)] {
        let fields = indexed(data, index, scale);
        row!(t, "{name}R{size}ro{index}", bits | mode, "{op}r{suffix} $0, [$1, $2$4]", fields, flags);
    }
    let updating = [BASE, data.unlike(&[0]), tied(0), byte_offset(false)];
    row!(t, "{name}R{size}pre", bits | 0xc00, "{op}r{suffix} $1, [$0$3]!", updating, flags);
    row!(t, "{name}R{size}post", bits | 0x400, "{op}r{suffix} $1, [$0]$3", updating, flags);
}

fn pair(t: &mut Table, loads: bool, (size, suffix, c, scale, bits): (&str, &str, Class, u8, u32)) {
    let (name, op, flags) = direction(loads);
    let offset = |optional| field(Kind::Offset { bits: 7, signed: true, scale, optional }, 15, 7);
    let (first, second) = (register(c, 0), register(c, 10));
    let plain = [first, second.unlike(if loads { &[0] } else { &[] }), BASE, offset(true)];
    row!(t, "{name}P{size}i", bits | 0x2900_0000, "{op}p{suffix} $0, $1, [$2$3]", plain, flags);
    if suffix.is_empty() {
        row!(t, "{name}NP{size}i", bits | 0x2800_0000, "{op}np $0, $1, [$2$3]", plain, flags);
    }
    let updating =
        [BASE, first.unlike(&[0]), second.unlike(if loads { &[0, 1] } else { &[0] }), tied(0), offset(false)];
    row!(t, "{name}P{size}pre", bits | 0x2980_0000, "{op}p{suffix} $1, $2, [$0$4]!", updating, flags);
    row!(t, "{name}P{size}post", bits | 0x2880_0000, "{op}p{suffix} $1, $2, [$0]$4", updating, flags);
}
