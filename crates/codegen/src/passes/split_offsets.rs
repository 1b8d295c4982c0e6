//! Moves the constant parts of an address to its end, where a load or a store takes them for free.
//!
//! ```text
//! %p = %base + (sext (%i +nsw 2) << 2)      =>      %p = (%base + (sext %i << 2)) + 8
//! ```
//!
//! The combiner then finds that neighbouring addresses share all but that constant.

use tercet_ir::Flags;
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Reg, ops};

use crate::Context;

/// How many instructions may lie between an address and a constant in its index.
const DEEPEST: u32 = 4;
/// Greater offsets do not fit the hardware's instructions.
const LIMIT: i64 = 1 << 23;

/// Makes a value again without its constant term, and gives that too. `exact` is the flag that says that an addition
/// does not overflow, as the extension around it needs.
fn peel(f: &mut Function, value: Reg, exact: Flags, depth: u32) -> Option<(Reg, i64)> {
    let ((opcode, inst), depth) = (f.producer(value), depth.checked_sub(1)?);
    let constant =
        |f: &Function| f.constant_value(f.reg(inst, 2)).filter(|constant| (-LIMIT..LIMIT).contains(constant));
    let is_sum = match opcode {
        G_ADD | G_PTR_ADD => f.flags(inst).contains(exact),
        _ => opcode == G_OR && f.flags(inst).contains(Flags::DISJOINT),
    };
    match opcode {
        _ if is_sum => Some((f.reg(inst, 1), constant(f).filter(|&term| term >= 0 || exact != Flags::NUW)?)),
        G_SHL | G_MUL if exact.is_empty() => {
            let operand = constant(f).filter(|by| opcode == G_MUL || (0..24).contains(by))?;
            let (rest, term) = peel(f, f.reg(inst, 1), exact, depth)?;
            let term = term.wrapping_mul(if opcode == G_SHL { 1 << operand } else { operand });
            Some((f.binary_with(opcode, rest, operand), term))
        }
        G_SEXT | G_ZEXT if exact.is_empty() && f.ty(f.reg(inst, 1)).bits() > 1 => {
            let (rest, term) = peel(f, f.reg(inst, 1), if opcode == G_SEXT { Flags::NSW } else { Flags::NUW }, depth)?;
            Some((f.convert(opcode, f.ty(value), rest), term))
        }
        _ => None,
    }
}

fn split(f: &mut Function, inst: Inst) {
    let (base, index) = (f.reg(inst, 1), f.reg(inst, 2));
    let (inner, first) = f.with_constant(base, G_PTR_ADD).unwrap_or((base, 0));
    f.insert_before(inst);
    let (rest, second) = peel(f, index, Flags::empty(), DEEPEST).unwrap_or((index, 0));
    let offset = first.wrapping_add(second);
    if offset != 0 && (-LIMIT..LIMIT).contains(&offset) {
        let (shared, offset) = (f.binary(G_PTR_ADD, inner, rest), f.constant(f.ty(base), offset));
        f.replace(inst, G_PTR_ADD, ops![f.operand(inst, 0), shared, offset]);
        f.set_flags(inst, f.flags(inst) - Flags::INBOUNDS);
    }
    [base, index, rest].into_iter().for_each(|reg| f.erase_if_dead(reg));
}

pub fn split_offsets(cx: &mut Context<'_>) {
    let f = &mut cx.f;
    for &block in &cx.flow.order {
        let mut next = f.first(block);
        while let Some(inst) = next {
            next = f.next(inst);
            if f.opcode(inst) == G_PTR_ADD && f.constant_value(f.reg(inst, 2)).is_none() {
                split(f, inst);
            }
        }
    }
}
