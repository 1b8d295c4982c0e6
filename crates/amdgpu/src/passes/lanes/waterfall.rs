//! Puts an instruction in a loop if an operand that must be scalar differs between lanes.
//!
//! ```text
//! call %p      =>      loop:  %u = first lane of %p ; if %p == %u { call %u } ; again unless %p == %u
//! ```

use smallvec::SmallVec;
use tercet_amdgpu_isa::{Format, Slot, Variant};
use tercet_codegen::Context;
use tercet_ir::IntPredicate;
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Opcode, Operand, Reg, ops};

use super::loops::undefined;
use crate::instruction::{needs_scalar, slots};
use crate::machine::DIVERGENT;
use crate::pseudo::{G_CALL, G_EFFECT, G_FIRST_LANE, G_READ};

/// The operands that must be scalar and are divergent.
fn offenders(f: &Function, inst: Inst) -> SmallVec<[usize; 2]> {
    let first = || f.operands(inst).iter().take_while(|operand| operand.defined().is_some()).count();
    let mut indices: SmallVec<[usize; 2]> = match f.opcode(inst) {
        G_CALL => [first()].into_iter().collect(),
        G_READ | G_EFFECT => match Variant::of(Opcode(f.operand(inst, first()).imm() as u16)) {
            Some(variant) if matches!(variant.op.row().format, Format::Buffer | Format::Image) => {
                let sources = slots(variant).filter(|&slot| slot != Slot::Dst).zip(first() + 1..);
                sources.filter(|&(slot, _)| needs_scalar(variant.op, slot)).map(|(_, index)| index).collect()
            }
            _ => SmallVec::new(),
        },
        _ => SmallVec::new(),
    };
    indices.retain(|&mut index| f.operand(inst, index).used().is_some_and(|reg| f.class(reg) == DIVERGENT));
    indices
}

/// Says whether it has added a loop.
pub fn wrap(cx: &mut Context<'_>) -> bool {
    let f = &mut cx.f;
    let all = cx.flow.order.iter().flat_map(|&block| f.insts(block));
    let found: Vec<Inst> = all.filter(|&inst| !offenders(f, inst).is_empty()).collect();
    // From the last to the first, so that each instruction is moved to a new block only once.
    found.iter().rev().for_each(|&inst| wrap_one(f, inst));
    if !found.is_empty() {
        cx.update_flow();
        super::shape_loops(cx);
    }
    !found.is_empty()
}

/// The first lane's value, and whether a lane has the same.
fn first_lane(f: &mut Function, value: Reg) -> (Reg, Reg) {
    if let Some(sequence) = f.produced_by(value, REG_SEQUENCE) {
        let parts: SmallVec<[Reg; 4]> = f.operands(sequence)[1..].iter().map(|part| part.reg()).collect();
        let parts: SmallVec<[(Reg, Reg); 4]> = parts.into_iter().map(|part| first_lane(f, part)).collect();
        let same = parts[1..].iter().fold(parts[0].1, |all, part| f.binary(G_AND, all, part.1));
        return (f.build_from(REG_SEQUENCE, f.ty(value), parts.iter().map(|part| part.0.into())), same);
    }
    let first = f.unary(G_FIRST_LANE, value);
    (first, f.compare(IntPredicate::Eq, first, value))
}

fn wrap_one(f: &mut Function, inst: Inst) {
    let (before, indices) = (f.block_of(inst), offenders(f, inst));
    let [header, body, latch, after] = [(); 4].map(|()| f.new_block());
    f.append_to(after);
    while let Some(later) = f.next(inst) {
        f.move_to_cursor(later);
    }
    let branches = std::iter::successors(f.first_terminator(after), |&inst| f.next(inst));
    let targets: SmallVec<[_; 2]> =
        branches.flat_map(|inst| f.operands(inst)).filter_map(|operand| operand.as_block()).collect();
    targets.into_iter().for_each(|target| f.rename_predecessor(target, before, after));
    f.append_to(body);
    f.move_to_cursor(inst);
    f.jump(latch);
    f.append_to(before);
    f.jump(header);
    f.append_to(header);
    let mut chosen = Reg::NONE;
    for index in indices {
        let (first, same) = first_lane(f, f.reg(inst, index));
        f.set_reg(inst, index, first);
        chosen = if chosen == Reg::NONE { same } else { f.binary(G_AND, chosen, same) };
    }
    f.branch(chosen, body.into(), latch.into());
    f.append_to(latch);
    for index in 0..f.operands(inst).len() {
        let Some(result) = f.operand(inst, index).defined() else { break };
        let (own, nothing) = (f.new_reg(f.ty(result)), undefined(f, f.ty(result)));
        f.set_reg(inst, index, own);
        f.emit(PHI, ops![Operand::def(result), own, body, nothing, header]);
    }
    f.branch(chosen, after.into(), header.into());
}
