//! Forms that tercet never chooses, but that programs use in inline assembly: mostly products with one lane.

use super::*;

pub fn rows(t: &mut Table) {
    for (op, code, s) in members(&[("SQRDMLAH", 13, ALL_HS), ("SQRDMLSH", 15, ALL_HS)]) {
        arithmetic::by_lane(t, &format!("{op}{s}_indexed"), op, TIED | U | code, s, s);
    }
    for s in shapes(VECTOR_S) {
        dot_products(t, s);
        long_products(t, s);
    }
    complex_products(t);
    let two_halves = Shape { size: 1, lanes: 2 };
    for (op, code) in [("FMAXNMP", 12), ("FMINNMP", A | 12), ("FADDP", 13), ("FMAXP", 15), ("FMINP", A | 15)] {
        add(t, &format!("{op}v2i16p"), op, 0x5e30_0800 | place(code, 12), &[bare(register(H, 0)), two_halves.at(5)]);
    }
    for s in shapes(VECTOR_H) {
        let value = bare(field(Kind::Float, 5, 5).and_bits_from(5, 16, 3));
        add(t, &format!("FMOV{}_ns", s.float_name()), "FMOV", 0x0f00_fc00 | s.form(), &[s.at(0), value]);
    }
}

/// One of four words, whose number has its low bit in `L` and its high bit in `H`.
fn word_lane() -> Written {
    bare(field(Kind::Lane(4), 21, 1).and_bits_from(1, 11, 1))
}

/// `s` is the shape of the sums.
fn dot_products(t: &mut Table, s: Shape) {
    let of_bytes = [("SDOT", 0x0f80_e000), ("UDOT", 0x2f80_e000), ("USDOT", 0x0f80_f000), ("SUDOT", 0x0f00_f000)];
    let of_bytes = of_bytes.map(|(op, bits)| (format!("{op}lanev{}i8", 4 * s.lanes), op, bits, 0));
    let of_halves = (format!("BF16DOTlanev{}bf16", 2 * s.lanes), "BFDOT", 0x0f40_f000, 1);
    for (name, op, bits, size) in of_bytes.into_iter().chain([of_halves]) {
        let group = Shape { size, lanes: 4 >> size };
        let groups = Shape { size, lanes: group.lanes * s.lanes };
        let operands = [s.at(0), groups.at(5), (vector(Q, 16), group.at(16).1), word_lane()];
        add(t, &name, op, TIED | s.form() | bits, &operands);
    }
}

fn long_products(t: &mut Table, s: Shape) {
    let mut product = |name: &str, op: &str, bits: u32, halves: Shape| {
        let factor = (field(Kind::Vector { class: Q, limit: 16 }, 16, 4), ".h".to_owned());
        let lane = bare(field(Kind::Lane(8), 20, 2).and_bits_from(2, 11, 1));
        add(t, name, op, TIED | bits, &[s.at(0), (vector(s.class(), 5), halves.at(5).1), factor, lane]);
    };
    for (op, code) in [("FMLAL", 0), ("FMLSL", 4), ("FMLAL2", U | 8), ("FMLSL2", U | 12)] {
        let bits = 0x0f80_0000 | s.form() | place(code, 12);
        product(&format!("{op}lanev{}f16", 2 * s.lanes), op, bits, Shape { size: 1, ..s });
    }
    if s.is_full() {
        for (op, bits) in [("BFMLALB", 0x0fc0_f000), ("BFMLALT", 0x4fc0_f000)] {
            product(&format!("{op}Idx"), op, bits, Shape { size: 1, lanes: 8 });
        }
    }
}

/// A lane is a pair of elements.
fn complex_products(t: &mut Table) {
    let [low, high] = [21, 11].map(|at| bare(field(Kind::Lane(2), at, 1)));
    for (size, lanes, lane) in [(1, 4, low), (1, 8, word_lane()), (2, 4, high)] {
        let s = Shape { size, lanes };
        for degrees in [0, 90, 180, 270] {
            let name = format!("FCMLA{}_indexed_{degrees}", s.float_name());
            let operands = [s.at(0), s.at(5), s.element_at(16), followed(lane.clone(), &degrees.to_string())];
            add(t, &name, "FCMLA", TIED | 0x2f00_1000 | s.bits() | (degrees / 90) << 13, &operands);
        }
    }
}
