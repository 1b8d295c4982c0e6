//! Arithmetic on general registers.

use crate::operands::*;

pub fn rows(t: &mut Table) {
    for (c, sf, bits) in WIDTHS {
        add_and_subtract(t, c, sf, bits);
        logical(t, c, sf, bits);
        moves_and_bit_fields(t, c, sf, bits);
        conditional(t, c, sf);
        register_only(t, c, sf);
    }
    let [d, n, m, a] = registers(X);
    let (narrow_n, narrow_m) = (register(W, 5), register(W, 16));
    for (name, op, bits) in named([("SMADDL", 0x200), ("SMSUBL", 0x208), ("UMADDL", 0xa00), ("UMSUBL", 0xa08)]) {
        row!(t, "{name}rrr", 0x9b00_0000 | bits << 12, "{op} $0, $1, $2, $3", [d, narrow_n, narrow_m, a]);
    }
    row!(t, "SMULHrr", 0x9b40_7c00, "smulh $0, $1, $2", [d, n, m]);
    row!(t, "UMULHrr", 0x9bc0_7c00, "umulh $0, $1, $2", [d, n, m]);
    row!(t, "REVWr", 0x5ac0_0800, "rev $0, $1", [register(W, 0), narrow_n]);
    row!(t, "REV32Xr", 0xdac0_0800, "rev32 $0, $1", [d, n]);
    row!(t, "REVXr", 0xdac0_0c00, "rev $0, $1", [d, n]);
    for (name, op, polynomial) in named([("CRC32", 0x1ac0_4000), ("CRC32C", 0x1ac0_5000)]) {
        for (size, letter, bits) in named([("B", 0), ("H", 0x400), ("W", 0x800), ("X", 0x8000_0c00)]) {
            let data = if size == "X" { m } else { narrow_m };
            row!(t, "{name}{size}rr", polynomial | bits, "{op}{letter} $0, $1, $2", [register(W, 0), narrow_n, data]);
        }
    }
    let address = |kind| field(kind, 29, 2).and_bits_from(2, 5, 19);
    row!(t, "ADR", 0x1000_0000, "adr $0, $1", [d, address(Kind::Label { bits: 21, scale: 0 })]);
    row!(t, "ADRP", 0x9000_0000, "adrp $0, $1", [d, address(Kind::Page)], "CONSTANT");
}

fn shift(bits: u8, types: u8) -> Field {
    field(Kind::Shift { bits, types }, 10, 6).and_bits_from(6, 22, 2)
}

fn add_and_subtract(t: &mut Table, c: Class, sf: u32, width: u8) {
    let [d, n, m, _] = registers(c);
    let by_12 = bits_from(Kind::LeftShift { step: 12, max: 12 }, 3, 22, 1);
    let extend = |options| field(Kind::Extend(options), 10, 6);
    for (name, op, code) in named([("ADD", 0), ("ADDS", 1), ("SUB", 2), ("SUBS", 3)]) {
        let bits = sf | code << 29;
        let (sp_d, flags) = if code & 1 == 1 { (d, "WRITES_FLAGS") } else { (register_or_sp(c, 0), "") };
        let sp_n = register_or_sp(c, 5);
        row!(t, "{name}{c}ri", bits | 0x1100_0000, "{op} $0, $1, $2$3", [sp_d, sp_n, unsigned(10, 12), by_12], flags);
        row!(t, "{name}{c}rs", bits | 0x0b00_0000, "{op} $0, $1, $2$3", [d, n, m, shift(width, 3)], flags);
        let extended = [sp_d, sp_n, register(W, 16), extend(if c == W { 0xff } else { 0x77 })];
        row!(t, "{name}{c}rx", bits | 0x0b20_0000, "{op} $0, $1, $2$3", extended, flags);
        if c == X {
            row!(t, "{name}Xrx64", bits | 0x0b20_0000, "{op} $0, $1, $2$3", [sp_d, sp_n, m, extend(0x88)], flags);
        }
    }
    for (name, op, code) in named([("ADC", 0), ("ADCS", 1), ("SBC", 2), ("SBCS", 3)]) {
        let flags = if code & 1 == 1 { "READS_FLAGS WRITES_FLAGS" } else { "READS_FLAGS" };
        row!(t, "{name}{c}r", sf | code << 29 | 0x1a00_0000, "{op} $0, $1, $2", [d, n, m], flags);
    }
}

fn logical(t: &mut Table, c: Class, sf: u32, width: u8) {
    let [d, n, m, _] = registers(c);
    let pattern = field(Kind::Logical(width), 10, 13);
    for (code, (name, op, inverted)) in
        (0..).zip(named([("AND", "BIC"), ("ORR", "ORN"), ("EOR", "EON"), ("ANDS", "BICS")]))
    {
        let (bits, inverted_op) = (sf | code << 29, inverted.to_lowercase());
        let (sp_d, flags) = if code == 3 { (d, "WRITES_FLAGS") } else { (register_or_sp(c, 0), "") };
        let shifted = [d, n, m, shift(width, 4)];
        row!(t, "{name}{c}ri", bits | 0x1200_0000, "{op} $0, $1, $2", [sp_d, n, pattern], flags);
        row!(t, "{name}{c}rs", bits | 0x0a00_0000, "{op} $0, $1, $2$3", shifted, flags);
        row!(t, "{inverted}{c}rs", bits | 0x0a20_0000, "{inverted_op} $0, $1, $2$3", shifted, flags);
    }
}

fn moves_and_bit_fields(t: &mut Table, c: Class, sf: u32, width: u8) {
    let [d, n, m, _] = registers(c);
    let (half, place) = (unsigned(5, 16), bits_from(Kind::LeftShift { step: 16, max: width - 16 }, 4, 21, 2));
    row!(t, "MOVN{c}i", sf | 0x1280_0000, "movn $0, $1$2", [d, half, place], "CONSTANT");
    row!(t, "MOVZ{c}i", sf | 0x5280_0000, "movz $0, $1$2", [d, half, place], "CONSTANT");
    row!(t, "MOVK{c}i", sf | 0x7280_0000, "movk $0, $2$3", [d, tied(0), half, place]);
    let bits = sf | sf >> 9;
    let (immr, imms) = (unsigned(16, width.ilog2() as u8), unsigned(10, width.ilog2() as u8));
    row!(t, "SBFM{c}ri", bits | 0x1300_0000, "sbfm $0, $1, $2, $3", [d, n, immr, imms]);
    row!(t, "BFM{c}ri", bits | 0x3300_0000, "bfm $0, $2, $3, $4", [d, tied(0), n, immr, imms]);
    row!(t, "UBFM{c}ri", bits | 0x5300_0000, "ubfm $0, $1, $2, $3", [d, n, immr, imms]);
    row!(t, "EXTR{c}rri", bits | 0x1380_0000, "extr $0, $1, $2, $3", [d, n, m, imms]);
}

fn conditional(t: &mut Table, c: Class, sf: u32) {
    let [d, n, m, _] = registers(c);
    let selects = [("CSEL", 0x1a80_0000), ("CSINC", 0x1a80_0400), ("CSINV", 0x5a80_0000), ("CSNEG", 0x5a80_0400)];
    for (name, op, bits) in named(selects) {
        row!(t, "{name}{c}r", sf | bits, "{op} $0, $1, $2, $3", [d, n, m, CONDITION], "READS_FLAGS");
    }
    for (name, op, bits) in named([("CCMN", 0x3a40_0000), ("CCMP", 0x7a40_0000)]) {
        let flags = "READS_FLAGS WRITES_FLAGS";
        row!(t, "{name}{c}r", sf | bits, "{op} $0, $1, $2, $3", [n, m, NZCV, CONDITION], flags);
        row!(t, "{name}{c}i", sf | bits | 0x800, "{op} $0, $1, $2, $3", [n, unsigned(16, 5), NZCV, CONDITION], flags);
    }
}

fn register_only(t: &mut Table, c: Class, sf: u32) {
    let [d, n, m, a] = registers(c);
    for (name, op, code) in named([("RBIT", 0), ("REV16", 1), ("CLZ", 4), ("CLS", 5)]) {
        row!(t, "{name}{c}r", sf | 0x5ac0_0000 | code << 10, "{op} $0, $1", [d, n]);
    }
    for (name, op, code) in named([("UDIV", 2), ("SDIV", 3)]) {
        row!(t, "{name}{c}r", sf | 0x1ac0_0000 | code << 10, "{op} $0, $1, $2", [d, n, m]);
    }
    for (name, op, code) in named([("LSL", 8), ("LSR", 9), ("ASR", 10), ("ROR", 11)]) {
        row!(t, "{name}V{c}r", sf | 0x1ac0_0000 | code << 10, "{op} $0, $1, $2", [d, n, m]);
    }
    row!(t, "MADD{c}rrr", sf | 0x1b00_0000, "madd $0, $1, $2, $3", [d, n, m, a]);
    row!(t, "MSUB{c}rrr", sf | 0x1b00_8000, "msub $0, $1, $2, $3", [d, n, m, a]);
}
