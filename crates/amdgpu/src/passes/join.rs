//! Keeps tuples whole. Front ends and legalization take vectors apart, so that an accumulator reaches its matrix
//! instruction as a phi for each word.
//!
//! ```text
//! %a = PHI ; %b = PHI ; %t = REG_SEQUENCE %a, %b ; ...      =>      %t = PHI ; %a, %b = REG_SPLIT %t ; ...
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tercet_amdgpu_isa::{Generation, Traits, Variant};
use tercet_codegen::Context;
use tercet_mir::generic::{PHI, REG_SEQUENCE, REG_SPLIT};
use tercet_mir::{Block, Class, Flow, Function, Inst, Operand, Reg, Role};

use super::accumulators::addend;
use super::dead::erase_dead;
use crate::instruction::Operands;
use crate::machine::VECTOR_BANK;
use crate::pseudo::V_CONSTANT;
use crate::select::go_before_branch;
use crate::subtarget::Subtarget;

type Parts = SmallVec<[Reg; 16]>;

fn inputs(f: &Function, inst: Inst) -> Parts {
    f.operands(inst).iter().filter_map(|operand| operand.used()).collect()
}

fn results(f: &Function, inst: Inst) -> Parts {
    f.operands(inst).iter().filter_map(|operand| operand.defined()).collect()
}

fn is_tuple(f: &Function, reg: Reg) -> bool {
    let class = f.class_info(reg);
    class.bank == VECTOR_BANK && class.units > 1
}

pub fn join_tuples(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let f = &mut cx.f;
    let (mut products, mut has_tuples) = (Vec::new(), false);
    for inst in cx.flow.order.iter().flat_map(|&block| f.insts(block)) {
        has_tuples |= f.opcode(inst) == REG_SPLIT && is_tuple(f, f.reg(inst, f.operands(inst).len() - 1));
        products.extend(addend(f, inst).map(|index| (inst, index)));
    }
    if !has_tuples {
        return;
    }
    let mut pending: Vec<Reg> = products.iter().filter_map(|&(inst, index)| f.operand(inst, index).used()).collect();
    join_sources(f, &mut pending);
    for &block in &cx.flow.order {
        join_destinations(f, block, &mut pending);
    }
    share_sequences(f, &cx.flow);
    f.discard_use_lists();
    erase_dead(cx, true);
    sink_splits(cx);
    products.retain(|product| !cx.f.is_erased(product.0));
    products.into_iter().for_each(|(inst, index)| untie(&mut cx.f, subtarget, inst, index));
    cx.f.discard_use_lists();
}

pub fn share_sequences(f: &mut Function, flow: &Flow) {
    for &block in &flow.order {
        let (mut next, mut made) = (f.first(block), FxHashMap::default());
        while let Some(inst) = next {
            next = f.next(inst);
            if f.opcode(inst) == REG_SEQUENCE && is_tuple(f, f.reg(inst, 0)) && !undo_split(f, inst) {
                share(f, inst, &mut made);
            }
        }
    }
}

/// A tuple that lives on would have to be copied for its parts, so it is split only where those are read.
fn sink_splits(cx: &mut Context<'_>) {
    let is_early = |f: &Function, inst: Inst| {
        f.opcode(inst) == REG_SPLIT && {
            let whole = inputs(f, inst)[0];
            is_tuple(f, whole) && !f.has_one_use(whole)
        }
    };
    let splits: Vec<Inst> =
        cx.flow.order.iter().flat_map(|&block| cx.f.insts(block)).filter(|&inst| is_early(&cx.f, inst)).collect();
    for split in splits {
        cx.need_dominators();
        let (f, flow, mut readers) = (&mut cx.f, &cx.flow, SmallVec::<[Block; 16]>::new());
        for part in results(f, split) {
            for user in f.users(part) {
                match f.opcode(user) {
                    PHI => readers.extend(f.phi_inputs(user).filter(|input| input.0 == part).map(|input| input.1)),
                    _ => readers.push(f.block_of(user)),
                }
            }
        }
        let home = f.block_of(split);
        let Some(mut place) = readers.into_iter().reduce(|a, b| cx.dominators.common(flow, a, b)) else { continue };
        while flow.loop_of(place).is_some_and(|body| !body.holds(flow.position(home))) {
            place = cx.dominators.parent(flow, place);
        }
        if place != home {
            let top = f.insts(place).find(|&inst| f.opcode(inst) != PHI);
            f.insert_in(place, top);
            f.move_to_cursor(split);
        }
    }
}

fn replace_tuple(f: &mut Function, sequence: Inst, new: Reg) {
    let old = f.reg(sequence, 0);
    for user in f.users(old) {
        for index in 0..f.operands(user).len() {
            if f.operand(user, index).used() == Some(old) {
                f.set_reg(user, index, new);
            }
        }
    }
    f.erase(sequence);
}

/// The tuple whose parts are the first of these, and how many it has.
fn whole_of(f: &Function, parts: &[Reg]) -> Option<(Reg, usize)> {
    let (whole, own) = f.operands(f.produced_by(parts[0], REG_SPLIT)?).split_last()?;
    own.iter().map(|part| part.reg()).eq(parts.iter().copied().take(own.len())).then(|| (whole.reg(), own.len()))
}

/// Erases a sequence that only puts back together what was split.
fn undo_split(f: &mut Function, sequence: Inst) -> bool {
    let parts = inputs(f, sequence);
    let whole = whole_of(f, &parts).filter(|whole| whole.1 == parts.len());
    whole.inspect(|whole| replace_tuple(f, sequence, whole.0)).is_some()
}

/// Has a tuple that a block builds again be the earlier one, and builds a new one from the largest pieces there are.
fn share(f: &mut Function, sequence: Inst, made: &mut FxHashMap<Parts, Reg>) {
    let (parts, tuple) = (inputs(f, sequence), f.reg(sequence, 0));
    // Constants are better made again than kept.
    if parts.iter().all(|&part| f.produced_by(part, V_CONSTANT).is_none()) {
        let first = *made.entry(parts.clone()).or_insert(tuple);
        if first != tuple {
            return replace_tuple(f, sequence, first);
        }
    }
    let (mut operands, mut rest) = (Operands::from_slice(&[Operand::def(tuple)]), &parts[..]);
    while let Some(&first) = rest.first() {
        let is_all_here =
            |&(_, count): &(Reg, usize)| rest[..count].iter().all(|&part| f.use_count(part) == f.use_count(first));
        let (piece, count) = whole_of(f, rest).filter(is_all_here).unwrap_or((first, 1));
        operands.push(piece.into());
        rest = &rest[count..];
    }
    f.replace(sequence, REG_SEQUENCE, &operands);
}

/// Follows these tuples back through the phis that their parts come from.
fn join_sources(f: &mut Function, pending: &mut Vec<Reg>) {
    while let Some(tuple) = pending.pop() {
        let Some(sequence) = f.is_defined(tuple).then(|| f.produced_by(tuple, REG_SEQUENCE)).flatten() else {
            continue;
        };
        let parts = inputs(f, sequence);
        let home = f.block_of(f.defining_inst(parts[0]));
        let is_own_phi = |(index, &part): (usize, &Reg)| {
            f.produced_by(part, PHI).is_some_and(|phi| f.block_of(phi) == home) && !parts[..index].contains(&part)
        };
        if parts.iter().enumerate().all(is_own_phi) {
            join_phis(f, &parts, f.class(tuple), pending);
        }
        undo_split(f, sequence);
    }
}

/// Joins the phis that take all the parts of one tuple.
fn join_destinations(f: &mut Function, block: Block, pending: &mut Vec<Reg>) {
    let is_wide =
        |split: &Inst| f.operands(*split).len() > 4 && is_tuple(f, f.reg(*split, f.operands(*split).len() - 1));
    let (mut takers, mut splits) = (FxHashMap::default(), Vec::new());
    for phi in f.phis(block) {
        for (input, _) in f.phi_inputs(phi) {
            if let Some(split) = f.produced_by(input, REG_SPLIT).filter(is_wide) {
                takers.entry(input).or_insert(f.reg(phi, 0));
                splits.extend((f.reg(split, 0) == input).then_some(split));
            }
        }
    }
    for split in splits {
        let mut phis = Parts::new();
        for part in results(f, split) {
            let taker = takers.get(&part).filter(|&&phi| f.produced_by(phi, PHI).is_some() && !phis.contains(&phi));
            phis.extend(taker.copied());
        }
        if phis.len() + 1 == f.operands(split).len() {
            join_phis(f, &phis, f.class(f.reg(split, phis.len())), pending);
            join_sources(f, pending);
        }
    }
}

fn join_phis(f: &mut Function, parts: &[Reg], class: Class, pending: &mut Vec<Reg>) {
    let first = f.defining_inst(parts[0]);
    let (block, whole) = (f.block_of(first), f.new_reg(f.ty(parts[0])));
    f.set_class(whole, class);
    let mut operands = Operands::from_slice(&[Operand::def(whole)]);
    for from in f.phi_inputs(first).map(|input| input.1).collect::<SmallVec<[Block; 4]>>() {
        let incoming =
            parts.iter().filter_map(|&part| f.phi_inputs(f.defining_inst(part)).find(|input| input.1 == from));
        let incoming: Operands = incoming.map(|input| input.0.into()).collect();
        go_before_branch(f, from);
        let tuple = f.build_from(REG_SEQUENCE, f.ty(whole), incoming);
        f.set_class(tuple, class);
        operands.extend([tuple.into(), from.into()]);
        pending.push(tuple);
    }
    f.insert_before(first);
    f.emit(PHI, &operands);
    parts.iter().for_each(|&part| f.erase(f.defining_inst(part)));
    let after_phis = f.insts(block).find(|&inst| f.opcode(inst) != PHI);
    f.insert_in(block, after_phis);
    f.emit(REG_SPLIT, &parts.iter().map(|&part| Operand::def(part)).chain([whole.into()]).collect::<Operands>());
}

/// Gives a product registers of its own if what it adds to is zero, or is read elsewhere too.
fn untie(f: &mut Function, subtarget: &Subtarget, inst: Inst, index: usize) {
    let (Some(sum), Some(variant)) = (f.operand(inst, index).used(), Variant::of(f.opcode(inst))) else { return };
    let (row, users) = (variant.op.row(), if f.has_one_use(sum) { SmallVec::new() } else { f.users(sum) });
    // Some write only half of each register.
    if row.is(Traits::TIED) || ["V_WMMA_F16", "V_WMMA_BF16"].iter().any(|start| row.name().starts_with(start)) {
        return;
    }
    let is_zero =
        |part: &Reg| f.produced_by(*part, V_CONSTANT).is_some_and(|constant| f.operand(constant, 1) == Operand::Imm(0));
    // gfx908 misreads a constant there.
    let starts_at_zero = subtarget.generation() != Generation::Gfx908
        && f.produced_by(sum, REG_SEQUENCE).is_some_and(|sequence| inputs(f, sequence).iter().all(is_zero));
    // Any other reader lies on another path, or is worth a copy.
    let is_read_here = |user: Inst| user != inst && f.block_of(user) == f.block_of(inst) && f.opcode(user) != PHI;
    if starts_at_zero || users.into_iter().any(is_read_here) {
        f.set_operand(inst, 0, Operand::with_role(f.reg(inst, 0), Role::DEF | Role::EARLY_CLOBBER));
        f.set_operand(inst, index, if starts_at_zero { Operand::Imm(0) } else { sum.into() });
    }
}
