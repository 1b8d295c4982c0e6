//! Treats `or disjoint` as the sum that it is, and carries its constant to the end of 64-bit arithmetic.
//!
//! ```text
//!     %p = %base + ((%i + zext (%t | 16)) << 7)      =>      %p = (%base + ((%i + zext %t) << 7)) + 2048
//! ```
//!
//! Triton numbers a thread's rows in this way. Afterwards the rows share one address, and ptxas sees how a loop steps
//! it.

use tercet_codegen::Context;
use tercet_ir::{Flags, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Reg, ops, refill};

/// Greater constants do not fit the hardware's addresses.
const LIMIT: i64 = 1 << 23;

/// A value as another plus a constant. The constant is zero if nothing is known.
pub type Sum = (Reg, i64);

fn is_disjoint(f: &Function, inst: Inst) -> bool {
    f.opcode(inst) == G_OR && f.flags(inst).contains(Flags::DISJOINT)
}

fn visit(f: &mut Function, sums: &[Sum], inst: Inst) -> Option<Sum> {
    let sum_of = |reg: Reg| sums.get(reg.index()).copied().filter(|sum| sum.1 != 0).unwrap_or((reg, 0));
    let small = |constant: &i64| (1..LIMIT).contains(constant);
    let opcode = if is_disjoint(f, inst) { G_ADD } else { f.opcode(inst) };
    if !matches!(opcode, G_ZEXT | G_SEXT | G_ADD | G_PTR_ADD | G_SHL) || f.ty(f.reg(inst, 0)) != Type::I64 {
        return None;
    }
    f.insert_before(inst);
    if let G_ZEXT | G_SEXT = opcode {
        let narrow = f.produced_by(f.reg(inst, 1), G_OR).filter(|&narrow| is_disjoint(f, narrow))?;
        let constant = f
            .constant_value(f.reg(narrow, 2))
            .filter(|constant| small(constant) && f.ty(f.reg(narrow, 0)) == Type::I32)?;
        return Some((f.convert(opcode, Type::I64, f.reg(narrow, 1)), constant));
    }
    let (starts_sum, (left, first), right) = (is_disjoint(f, inst), sum_of(f.reg(inst, 1)), f.reg(inst, 2));
    f.set_opcode(inst, opcode);
    let (rest, constant) = match (opcode, f.constant_value(right)) {
        (G_SHL, by) => {
            let constant = Some(first << by.filter(|by| (0..24).contains(by))?).filter(small)?;
            (f.binary(G_SHL, left, right), constant)
        }
        (_, Some(second)) if starts_sum || first != 0 => (left, first.checked_add(second).filter(small)?),
        _ => {
            let (right, second) = sum_of(right);
            let constant = Some(first + second).filter(small)?;
            (f.binary(opcode, left, right), constant)
        }
    };
    let addend = f.constant(Type::I64, constant);
    f.replace(inst, if opcode == G_SHL { G_ADD } else { opcode }, ops![f.operand(inst, 0), rest, addend]);
    f.set_flags(inst, Flags::empty());
    Some((rest, constant))
}

pub fn reassociate(cx: &mut Context<'_>, sums: &mut Vec<Sum>) {
    let f = &mut cx.f;
    refill(sums, f.reg_count(), (Reg::NONE, 0));
    for &block in &cx.flow.order {
        let mut next = f.first(block);
        while let Some(inst) = next {
            next = f.next(inst);
            if let Some(sum) = visit(f, sums, inst) {
                sums[f.reg(inst, 0).index()] = sum;
            }
        }
    }
}
