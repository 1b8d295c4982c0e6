//! After allocation: blocks that end alike and go to the same place share one copy of that end.
//!
//! ```text
//! a:  x ; mov w0, #0 ; b done             a:     x ; b tail
//! b:  y ; mov w0, #0 ; b done     =>      b:     y ; b tail
//!                                         tail:  mov w0, #0 ; b done
//! ```

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use smallvec::SmallVec;
use tercet_mir::{Block, Flow, Function, Inst, Opcode, Operand, Properties};

use crate::Context;

/// In a loop, sharing may cost a jump each turn, so it must save at least this many instructions.
const SHORTEST_IN_LOOP: usize = 4;

#[derive(Default)]
pub(crate) struct Buffers {
    /// Blocks with where they go, or [`Block::NONE`] if they leave the function, and a hash of their last instruction.
    ends: Vec<(Block, u64, Block)>,
    again: Vec<(Block, u64, Block)>,
}

/// An operand with what it names in the function's tables looked up.
#[derive(Hash, PartialEq)]
enum Meaning {
    Plain(Operand),
    Number(i64),
    Symbol(u8, Option<tercet_mir::SymbolUse>),
}

fn meanings(f: &Function, inst: Inst) -> impl Iterator<Item = Meaning> {
    f.operands(inst).iter().map(|&operand| match operand {
        Operand::Wide(_) => Meaning::Number(f.value_of(operand)),
        Operand::Symbol { modifier, .. } => Meaning::Symbol(modifier, f.symbol(operand)),
        _ => Meaning::Plain(operand),
    })
}

/// The instructions of a block that may be shared, from the last one up. Those with side effects include the marks of
/// the frame's state, which thus is the same all through a shared end.
fn tail(f: &Function, jump: Opcode, block: Block) -> impl Iterator<Item = Inst> {
    let insts = f.insts_backward(block).skip_while(move |&inst| f.opcode(inst) == jump);
    insts.take_while(|&inst| !f.is(inst, Properties::SIDE_EFFECTS))
}

fn end_of(f: &Function, jump: Opcode, block: Block, target: Block) -> Option<(Block, u64, Block)> {
    // With no target, the last instruction says little, and sharing it alone saves nothing.
    let mut hasher = FxHasher::default();
    let mut insts = tail(f, jump, block);
    for _ in 0..1 + usize::from(target == Block::NONE) {
        let inst = insts.next()?;
        f.opcode(inst).hash(&mut hasher);
        meanings(f, inst).for_each(|meaning| meaning.hash(&mut hasher));
    }
    Some((target, hasher.finish(), block))
}

/// Says whether it has put the flow out of date.
pub fn merge_tails(cx: &mut Context<'_>) -> bool {
    let (f, flow, jump) = (&mut cx.f, &cx.flow, cx.shared.target.jump());
    let Buffers { ends, again } = &mut cx.buffers.merge_tails;
    let is_dispatch = |f: &Function, block| flow.successors(block).first().is_some_and(|edge| f.is_pinned(edge.block));
    ends.clear();
    for &block in &flow.order[1..] {
        let target = match flow.successors(block) {
            [] if f.is_framed(block) || f.last(block).is_some_and(|last| f.is(last, Properties::RETURN)) => Block::NONE,
            [edge]
                if f.first_terminator(block).is_some_and(|first| f.opcode(first) == jump)
                    && !is_dispatch(f, edge.block) =>
            {
                edge.block
            }
            _ => continue,
        };
        ends.extend(end_of(f, jump, block, target));
    }
    let mut changed = false;
    while ends.len() > 1 {
        ends.sort_unstable();
        again.clear();
        for class in ends.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).filter(|class| class.len() > 1) {
            let members: SmallVec<[Block; 8]> = class.iter().map(|end| end.2).collect();
            if let Some(shared) = merge(f, flow, jump, &members, class[0].0) {
                again.extend(
                    members
                        .iter()
                        .filter(|&&block| block != shared)
                        .filter_map(|&block| end_of(f, jump, block, shared)),
                );
                changed = true;
            }
        }
        std::mem::swap(ends, again);
    }
    changed
}

/// Moves the end that all members have to one block, if that pays, and returns the block.
fn merge(f: &mut Function, flow: &Flow, jump: Opcode, members: &[Block], target: Block) -> Option<Block> {
    let same = |(a, b): &(Inst, Inst)| f.opcode(*a) == f.opcode(*b) && meanings(f, *a).eq(meanings(f, *b));
    let mut length = usize::MAX;
    for &other in &members[1..] {
        length = tail(f, jump, members[0]).zip(tail(f, jump, other)).take(length).take_while(same).count();
    }
    let is_whole = |block: &&Block| length > 0 && tail(f, jump, **block).nth(length - 1) == f.first(**block);
    let (whole, all_whole) = (members.iter().find(is_whole).copied(), members.iter().all(|block| is_whole(&block)));
    let in_loop = flow.loop_of(members[0]).is_some();
    let returns = f.last(members[0]).is_some_and(|last| f.is(last, Properties::RETURN));
    let shortest = if in_loop || returns { SHORTEST_IN_LOOP } else { 1 + usize::from(target == Block::NONE) };
    if length < shortest && !all_whole {
        return None;
    }
    let shared = whole.unwrap_or_else(|| f.new_block());
    f.set_framed(shared, if target == Block::NONE { !returns } else { f.is_framed(target) });
    for &block in members.iter().filter(|&&block| block != shared) {
        let (is_model, mut next) = (f.first(shared).is_none(), tail(f, jump, block).nth(length - 1));
        f.append_to(shared);
        while let Some(inst) = next {
            next = f.next(inst);
            if is_model { f.move_to_cursor(inst) } else { f.erase(inst) }
        }
        f.append_to(block);
        f.emit(jump, &[shared.into()]);
    }
    Some(shared)
}
