//! The bits of integer and floating-point literals.

use tercet_ir::ConstantKind;

use crate::read;

fn check(cases: &[(&str, u128)]) {
    for &(literal, expected) in cases {
        let text = format!("@g = global {literal}");
        let pool = read(text.as_bytes()).unwrap_or_else(|error| panic!("{literal}: {}", error.message())).constants;
        let bits = match pool.constants[0].kind {
            ConstantKind::Bits(bits) => bits.into(),
            _ => u128::from(pool.words[0]) | u128::from(pool.words[1]) << 64,
        };
        assert_eq!(bits, expected, "{literal} is read as {bits:#x}");
    }
}

#[test]
fn integers() {
    check(&[
        ("i1 true", 1),
        ("i8 -1", 255),
        ("i8 257", 1),
        ("i64 -9223372036854775808", 1 << 63),
        ("i64 18446744073709551615", u64::MAX.into()),
        ("i65 -1", (1 << 65) - 1),
        ("i128 -18446744073709551616", u128::MAX << 64),
        ("i128 340282366920938463463374607431768211455", u128::MAX),
        ("i128 zeroinitializer", 0),
        ("i72 u0xAB0000000000000001", 0xAB_0000_0000_0000_0001),
        ("i16 s0x0F0", 0xfff0),
        ("i128 s0x5", u128::MAX - 2),
    ]);
}

#[test]
fn floats_as_llvm_22_spells_them() {
    check(&[
        ("double -0.0", 1 << 63),
        ("double 1.500000e+00", 0x3ff8 << 48),
        ("double 0x1", 1),
        ("float 0x3FB99999A0000000", 0x3dcc_cccd),
        ("float 0x36A0000000000000", 1),
        ("float 0xFFF4000000000000", 0xffa0_0000),
        ("float 0x7FF8000020000000", 0x7fc0_0001),
        ("half 0xH3C01", 0x3c01),
        ("half 0x7FF0000000000000", 0x7c00),
        ("bfloat 0xR3F80", 0x3f80),
        ("x86_fp80 0xK3FFF8000000000000001", 0x3fff_8000_0000_0000_0001),
        ("fp128 0xL00000000000000023FFF000000000000", 0x3fff << 112 | 2),
        ("ppc_fp128 0xM3FF00000000000000000000000000000", 0x3ff0 << 48),
    ]);
}

#[test]
fn newer_float_spellings() {
    check(&[
        ("float 0.1", 0x3dcc_cccd),
        ("half 0.1", 0x2e66),
        ("bfloat -0.1", 0xbdcd),
        ("half 1.0e9", 0x7c00),
        // Rounding to a double first would land on a tie, and then go down.
        ("half 1.00048828125000000000001", 0x3c01),
        ("fp128 0.1", 0x3ffb_9999_9999_9999_9999_9999_9999_999a),
        ("x86_fp80 1.0", 0x3fff_8000 << 48),
        ("float +inf", 0x7f80_0000),
        ("half -inf", 0xfc00),
        ("float -qnan", 0xffc0_0000),
        ("float +nan(0x3F)", 0x7fc0_003f),
        ("double +snan(0x1)", 0x7ff0 << 48 | 1),
        ("float f0x7F800001", 0x7f80_0001),
        ("fp128 f0x3FFF0000000000000000000000000002", 0x3fff << 112 | 2),
        ("float -0x1.8p+1", 0xc040_0000),
    ]);
}
