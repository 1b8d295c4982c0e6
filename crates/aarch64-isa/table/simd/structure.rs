//! Loads and stores of register lists: whole, replicated, or one lane of each.

use super::lanes::LIST_LENGTHS;
use super::*;

const LOAD: u32 = 1 << 22;

/// By list length, the `opcode` of the form that does not interleave and of the one that does.
const WHOLE: [(u32, u32); 4] = [(7, 7), (10, 8), (6, 4), (2, 0)];

pub fn rows(t: &mut Table) {
    for ((length, count), (plain, interleaved)) in LIST_LENGTHS.into_iter().zip(WHOLE) {
        let single = 0x0d00_0000 | u32::from((count - 1) & 1) << 21 | u32::from((count - 1) >> 1) << 13;
        for s in shapes(VECTORS).chain([Shape { size: 3, lanes: 1 }]) {
            let list = field(Kind::List { class: s.class(), count, lanes: s.lanes, element: s.element() }, 0, 5);
            let arrangement = format!("v{}{}", s.lanes, s.letter());
            let shape = u32::from(s.is_full()) << 30 | u32::from(s.size) << 10;
            let (suffix, bytes) = (format!("{length}{arrangement}"), count * (s.lanes << s.size));
            for (op, direction) in [("LD", LOAD), ("ST", 0)] {
                let bits = 0x0c00_0000 | shape | direction;
                access(
                    join(t, &format!("{op}1_X{count}"), s),
                    &format!("{op}1"),
                    &suffix,
                    bits | plain << 12,
                    &[list],
                    bytes,
                );
                if count > 1 && !s.is_scalar() {
                    access(
                        join(t, &format!("{op}{count}"), s),
                        &format!("{op}{count}"),
                        &suffix,
                        bits | interleaved << 12,
                        &[list],
                        bytes,
                    );
                }
            }
            access(
                join(t, &format!("LD{count}R"), s),
                &format!("LD{count}R"),
                &arrangement,
                single | shape | LOAD | 0xc000,
                &[list],
                count << s.size,
            );
        }
        for (size, shape) in [(0, 0), (1, 0x4000), (2, 0x8000), (3, 0x8400)] {
            let s = Shape { size, lanes: 1 };
            let list = field(Kind::List { class: Q, count, lanes: 0, element: s.element() }, 0, 5);
            let lane = field(s.lane_kind(), 10 + size, 3 - size).and_bits_from(3 - size, 30, 1);
            let (suffix, bits) = (format!("i{}", s.element_bits()), single | shape);
            access(
                join(t, &format!("LD{count}_LANE"), s),
                &format!("LD{count}"),
                &suffix,
                bits | LOAD,
                &[list, tied(0), lane],
                count << size,
            );
            access(
                join(t, &format!("ST{count}_LANE"), s),
                &format!("ST{count}"),
                &suffix,
                bits,
                &[list, lane],
                count << size,
            );
        }
    }
}

/// Adds the plain and the post-indexed row. `data` are the operands before the base.
fn access(t: &mut Table, name: &str, suffix: &str, bits: u32, data: &[Field], bytes: u8) {
    let (op, flags) = (name.to_lowercase(), if bits & LOAD == 0 { "STORES" } else { "LOADS" });
    let text = |first: usize| {
        let lane = if data.len() > 1 { format!("[${}]", first + data.len() - 1) } else { String::new() };
        format!("{op} ${first}{lane}, [$")
    };
    let (plain, post, base, step) = (text(0), text(1), data.len(), data.len() + 2);
    row!(t, "{name}{suffix}", bits, "{plain}{base}]", [data, &[BASE]].concat(), flags);
    let moved: Vec<Field> = data.iter().map(|&operand| if operand == tied(0) { tied(1) } else { operand }).collect();
    let fields = [&[BASE], &*moved, &[tied(0), field(Kind::PostIndex(bytes), 16, 5)]].concat();
    row!(t, "{name}{suffix}_POST", bits | 1 << 23, "{post}0], ${step}", fields, flags);
}
