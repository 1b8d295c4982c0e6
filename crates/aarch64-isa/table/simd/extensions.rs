//! What later versions of the architecture add: dot and matrix products, `bfloat`, complex numbers and more.

use super::*;

pub fn rows(t: &mut Table) {
    for (op, code, s) in members(&[("SQRDMLAH", 16, ALL_HS), ("SQRDMLSH", 17, ALL_HS)]) {
        let bits = TIED | 0x2e00_0400 | s.bits() | place(code, 11);
        add(join(t, op, s), &format!("{op}{s}"), op, bits, &[s.at(0), s.at(5), s.at(16)]);
    }
    products(t);
    complex(t);
    let words = Shape { size: 2, lanes: 4 };
    for s in shapes(VECTOR_H) {
        let (mnemonic, bits) = (s.half_mnemonic("BFCVTN"), 0x0ea1_6800 | s.form() | s.narrowing_bits());
        add(join(t, "BFCVTN", s), &mnemonic, &mnemonic, bits, &[s.at(0), words.at(5)]);
    }
    row!(t, "BFCVT", 0x1e63_4000, "bfcvt $0, $1", [register(H, 0), register(S, 5)]);
    row!(t, "FJCVTZS", 0x1e7e_0000, "fjcvtzs $0, $1", [register(W, 0), register(D, 5)], "WRITES_FLAGS");
    for (number, op) in (0..).zip(["FRINT32Z", "FRINT32X", "FRINT64Z", "FRINT64X"]) {
        for s in shapes(ALL_SD) {
            let (name, bits) = match s.is_scalar() {
                true => (format!("{op}{}r", s.element()), 0x1e28_4000 | u32::from(s.size & 1) << 22 | number << 15),
                false => (
                    op.to_owned() + &s.float_name(),
                    0x0e21_e800 | s.float_bits() | number << 29 & U | number >> 1 << 12,
                ),
            };
            add(join(t, op, s), &name, op, bits, &[s.at(0), s.at(5)]);
        }
    }
}

/// Each goes by the shape of its sums.
fn products(t: &mut Table) {
    for s in shapes(VECTOR_S) {
        let (bytes, halves) = (Shape { size: 0, lanes: 4 * s.lanes }, Shape { size: 1, lanes: 2 * s.lanes });
        let mut product = |op: &str, suffix: &str, bits: u32, from: Shape| {
            let input = |at| (vector(s.class(), at), from.at(at).1);
            let operands = [s.at(0), input(5), input(16)];
            add(join(t, op, s), &format!("{op}{suffix}"), op, TIED | s.form() | bits, &operands);
        };
        for (op, bits) in [("SDOT", 0x0e80_9400), ("UDOT", 0x2e80_9400), ("USDOT", 0x0e80_9c00)] {
            product(op, &bytes.to_string(), bits, bytes);
        }
        product("BFDOT", &format!("v{}bf16", halves.lanes), 0x2e40_fc00, halves);
        for (op, bits) in
            [("FMLAL", 0x0e20_ec00), ("FMLSL", 0x0ea0_ec00), ("FMLAL2", 0x2e20_cc00), ("FMLSL2", 0x2ea0_cc00)]
        {
            product(op, &halves.float_name(), bits, Shape { size: 1, ..s });
        }
        if s.is_full() {
            for (op, bits) in [("SMMLA", 0x0e80_a400), ("UMMLA", 0x2e80_a400), ("USMMLA", 0x0e80_ac00)] {
                product(op, "", bits, bytes);
            }
            product("BFMMLA", "", 0x2e40_ec00, halves);
        }
    }
    let (words, halves) = (Shape { size: 2, lanes: 4 }, Shape { size: 1, lanes: 8 });
    for (op, bits) in [("BFMLALB", 0x2ec0_fc00), ("BFMLALT", 0x6ec0_fc00)] {
        add(join(t, op, words), op, op, TIED | bits, &[words.at(0), halves.at(5), halves.at(16)]);
    }
}

/// Each rotation has rows of its own, where LLVM has an operand.
fn complex(t: &mut Table) {
    let products = [0, 90, 180, 270].map(|degrees| ("FCMLA", degrees, TIED | 0xc400 | (degrees / 90) << 11));
    for (op, degrees, bits) in [("FCADD", 90, 0xe400), ("FCADD", 270, 0xf400)].into_iter().chain(products) {
        for s in shapes(VECTOR_HSD) {
            let (name, operands) = (
                format!("{op}{}_{degrees}", s.float_name()),
                [s.at(0), s.at(5), followed(s.at(16), &degrees.to_string())],
            );
            add(join(t, &format!("{op}_{degrees}"), s), &name, op, 0x2e00_0000 | s.bits() | bits, &operands);
        }
    }
}
