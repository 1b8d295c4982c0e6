//! Branches on each side of a conjunction or disjunction in turn, where one side needs no compare instruction.
//!
//! ```text
//! %both = G_AND %nonzero, %less               G_BRCOND %nonzero, second ; G_BR no
//! G_BRCOND %both, yes ; G_BR no       =>      second: G_BRCOND %less, yes ; G_BR no
//! ```
//!
//! Other pairs are left for a conditional compare.

use smallvec::SmallVec;
use tercet_mir::generic::*;
use tercet_mir::{Block, Function, Inst, IntPredicate, Operand, Reg, ops};

use crate::Context;

/// A target with more phi operands than this is left alone, since each split copies them all.
const MOST_PHI_OPERANDS: usize = 256;

pub fn split_conditions(cx: &mut Context<'_>) {
    let blocks_before = cx.f.block_count();
    let mut pending = SmallVec::<[Block; 8]>::new();
    for &block in &cx.flow.order {
        pending.push(block);
        while let Some(block) = pending.pop() {
            pending.extend(split(&mut cx.f, block).into_iter().flat_map(|second| [block, second]));
        }
    }
    if cx.f.block_count() > blocks_before {
        cx.update_flow();
    }
}

/// Whether one branch instruction can test a condition, or a part of it.
fn is_direct(f: &Function, condition: Reg, depth: u32) -> bool {
    match f.producer(condition) {
        (G_ICMP, compare) => matches!(
            (f.operand(compare, 1).int_predicate(), f.constant_value(f.reg(compare, 3))),
            (IntPredicate::Eq | IntPredicate::Ne | IntPredicate::Slt, Some(0)) | (IntPredicate::Sgt, Some(-1))
        ),
        (G_FCMP, _) => false,
        (G_AND | G_OR, inst) if depth > 0 => (1..=2).any(|side| is_direct(f, f.reg(inst, side), depth - 1)),
        _ => true,
    }
}

fn split(f: &mut Function, block: Block) -> Option<Block> {
    let jump = f.last(block)?;
    let branch = f.previous(jump).filter(|&inst| f.opcode(inst) == G_BRCOND)?;
    let condition = f.reg(branch, 0);
    let (opcode @ (G_AND | G_OR), logic) = f.producer(condition) else { return None };
    let (Operand::Block { weight: yes_weight, block: yes }, Operand::Block { weight: no_weight, block: no }) =
        (f.operand(branch, 1), f.operand(jump, 0))
    else {
        return None;
    };
    // The target that either side alone can decide for, and the one that takes both.
    let (shared, last) = if opcode == G_AND { (no, yes) } else { (yes, no) };
    let crowded = |target| f.phis(target).next().is_some_and(|phi| f.operands(phi).len() > MOST_PHI_OPERANDS);
    if !f.has_one_use(condition)
        || f.block_of(logic) != block
        || !is_direct(f, condition, 3)
        || crowded(shared)
        || crowded(last)
    {
        return None;
    }
    let (first, second, middle) = (f.reg(logic, 1), f.reg(logic, 2), f.new_block());
    let (shared_weight, last_weight) = if opcode == G_AND { (no_weight, yes_weight) } else { (yes_weight, no_weight) };
    let early = Operand::Block { weight: shared_weight / 2, block: shared };
    let edges = |onward| if opcode == G_AND { (onward, early) } else { (early, onward) };
    let (if_true, if_false) =
        edges(Operand::Block { weight: last_weight.saturating_add(shared_weight / 2), block: middle });
    f.replace(branch, G_BRCOND, ops![first, if_true]);
    f.set_operand(jump, 0, if_false);
    f.erase(logic);
    f.append_to(middle);
    let (if_true, if_false) = edges(Operand::Block { weight: last_weight, block: last });
    f.branch(second, if_true, if_false);
    sink_into(f, second, block, middle, 4);
    f.rename_predecessor(last, block, middle);
    let phis: SmallVec<[Inst; 8]> = f.phis(shared).collect();
    for phi in phis {
        let mut operands = SmallVec::<[Operand; 16]>::from_slice(f.operands(phi));
        let input = f.phi_inputs(phi).find(|input| input.1 == block)?.0;
        operands.extend_from_slice(ops![input, middle]);
        f.replace(phi, PHI, &operands);
    }
    Some(middle)
}

/// Moves what only the second test needs to the top of its block.
fn sink_into(f: &mut Function, reg: Reg, from: Block, to: Block, depth: u32) {
    let inst = f.defining_inst(reg);
    if depth > 0
        && f.has_one_use(reg)
        && f.block_of(inst) == from
        && f.may_move(inst)
        && f.opcode(inst) > G_GLOBAL_VALUE
        && f.opcode(inst).is_generic()
    {
        f.insert_in(to, f.first(to));
        f.move_to_cursor(inst);
        let inputs: SmallVec<[Reg; 4]> = f.operands(inst).iter().filter_map(|operand| operand.used()).collect();
        inputs.into_iter().for_each(|input| sink_into(f, input, from, to, depth - 1));
    }
}
