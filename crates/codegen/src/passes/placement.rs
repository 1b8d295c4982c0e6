//! Puts the blocks in their final order, and drops the jumps that then lead to the next block.
//!
//! Edges join blocks into chains, those that save the most first. A jump that is left over is replaced by a copy of
//! its target if that is short.

use tercet_mir::{Block, Function, Inst, Opcode, Operand, Properties, Stage, refill};

use crate::Context;

/// A chain that runs less often than this goes to the end of the function.
const COLD: f32 = 1.0 / 256.0;
/// The most instructions that are copied to save a jump, and to give a computed jump a place of its own to be
/// predicted from.
const LONGEST_COPY: usize = 3;
const LONGEST_DISPATCH_COPY: usize = 16;

#[derive(Clone, Copy)]
struct Link {
    next: Block,
    /// For a block at one end of a chain, the block at the other.
    other_end: Block,
    is_head: bool,
}

#[derive(Default)]
pub(crate) struct Buffers {
    forward: Vec<Block>,
    links: Vec<Link>,
    edges: Vec<(u32, Block, Block)>,
    cold: Vec<Block>,
    referenced: Vec<bool>,
}

/// The conditional branch, if any, and the jump that end a block.
fn branches(f: &Function, jump: Opcode, block: Block) -> Option<(Option<Inst>, Inst)> {
    let last = f.last(block).filter(|&last| f.opcode(last) == jump)?;
    let is_conditional = |before: &Inst| f.is(*before, Properties::TERMINATOR) && !f.is(*before, Properties::CALL);
    Some((f.previous(last).filter(is_conditional), last))
}

fn target_of(f: &Function, branch: Inst) -> Block {
    f.operands(branch)[f.operands(branch).len() - 1].block()
}

/// Lays the blocks out as the flow has them.
pub fn keep_order(cx: &mut Context<'_>) {
    cx.f.layout.clone_from(&cx.flow.order);
    fall_through(cx);
}

pub fn place_blocks(cx: &mut Context<'_>) {
    if cx.flow.order.len() > 2 {
        build_chains(cx);
        order_chains(cx);
        copy_short_targets(cx);
        fall_through(cx);
    } else {
        keep_order(cx);
    }
}

/// Sends the branches into blocks that only jump straight on, and says whether that put the flow out of date.
pub fn skip_empty_blocks(cx: &mut Context<'_>) -> bool {
    let (f, forward, jump) = (&mut cx.f, &mut cx.buffers.placement.forward, cx.shared.target.jump());
    forward.clear();
    forward.extend((0..f.block_count() as u32).map(Block));
    let only_jump =
        |f: &Function, block| f.first(block).filter(|&first| f.opcode(first) == jump).map(|first| target_of(f, first));
    let mut any = false;
    for block in (1..f.block_count() as u32).map(Block) {
        // A few steps, so that a cycle of empty blocks ends the search.
        let steps = std::iter::successors(only_jump(f, block), |&block| only_jump(f, block));
        if let Some(end) = steps.take(8).last() {
            (forward[block.index()], any) = (end, true);
        }
    }
    if !any {
        return false;
    }
    f.labels.iter_mut().for_each(|label| *label = forward[label.index()]);
    for block in (0..f.block_count() as u32).map(Block) {
        f.retarget_all(block, |target| forward[target.index()]);
        if let Some((Some(conditional), last)) = branches(f, jump, block)
            && target_of(f, conditional) == target_of(f, last)
        {
            f.erase(conditional);
        }
    }
    true
}

fn build_chains(cx: &mut Context<'_>) {
    let (flow, Buffers { links, edges, .. }, jump) = (&cx.flow, &mut cx.buffers.placement, cx.shared.target.jump());
    links.clear();
    links.extend((0..cx.f.block_count() as u32).map(|block| Link {
        next: Block::NONE,
        other_end: Block(block),
        is_head: true,
    }));
    edges.clear();
    for &block in flow.order.iter().filter(|&&block| branches(&cx.f, jump, block).is_some()) {
        let successors = flow.successors(block);
        // Of a call's two edges, only the second, by which it returns, can fall through.
        let unwinds = cx.f.first_terminator(block).is_some_and(|first| cx.f.is(first, Properties::CALL));
        let successors = if unwinds { &successors[successors.len() - 1..] } else { successors };
        let rarer = successors.iter().map(|edge| edge.probability).fold(1.0, f32::min);
        for edge in successors {
            // Falling through saves a whole jump. Of two edges, it saves a taken branch on this one, and a jump on the
            // rarer one if neither falls through.
            let backward = flow.position(edge.block) <= flow.position(block);
            let saving = match successors.len() {
                1 => 1.0,
                _ => (0.3 * edge.probability + 0.7 * rarer) * if backward { 0.1 } else { 1.0 },
            };
            edges.push((!(saving * flow.frequency(block)).to_bits(), block, edge.block));
        }
    }
    edges.sort_by_key(|edge| edge.0);
    for &(_, from, to) in edges.iter() {
        let (head, tail) = (links[from.index()].other_end, links[to.index()].other_end);
        if links[from.index()].next == Block::NONE && links[to.index()].is_head && head != to {
            (links[from.index()].next, links[to.index()].is_head) = (to, false);
            (links[head.index()].other_end, links[tail.index()].other_end) = (tail, head);
        }
    }
}

fn order_chains(cx: &mut Context<'_>) {
    let (flow, Buffers { links, cold, .. }) = (&cx.flow, &mut cx.buffers.placement);
    cold.clear();
    for &head in flow.order.iter().filter(|block| links[block.index()].is_head) {
        let chain = std::iter::successors(Some(head), |block| {
            Some(links[block.index()].next).filter(|&next| next != Block::NONE)
        });
        let is_cold = chain.clone().all(|block| flow.frequency(block) < COLD);
        if is_cold { cold.extend(chain) } else { cx.f.layout.extend(chain) }
    }
    cx.f.layout.append(cold);
}

/// Whether the block ends by jumping to `next`, or can be made to.
fn can_fall_into(f: &Function, jump: Opcode, block: Block, next: Option<Block>) -> bool {
    branches(f, jump, block).is_some_and(|(conditional, last)| {
        conditional.into_iter().chain([last]).any(|branch| Some(target_of(f, branch)) == next)
    })
}

fn copy_short_targets(cx: &mut Context<'_>) {
    let (f, jump) = (&mut cx.f, cx.shared.target.jump());
    let mut any = false;
    for index in 0..f.layout.len() {
        let (block, next) = (f.layout[index], f.layout.get(index + 1).copied());
        let Some((None, last)) = branches(f, jump, block) else { continue };
        if f.first_terminator(block) != Some(last) {
            continue;
        }
        let target = target_of(f, last);
        let Some(end) = f.last(target).filter(|_| Some(target) != next && target != block) else { continue };
        let has_table = f.operands(end).iter().take(2).any(|operand| matches!(operand, Operand::JumpTable(_)));
        let hot = cx.flow.frequency(block) >= if cx.flow.loop_of(block).is_some() { 1.0 } else { 0.3 };
        let longest = match branches(f, jump, target) {
            None if has_table => continue,
            None if f.is(end, Properties::RETURN) => {
                if hot {
                    LONGEST_COPY
                } else {
                    1
                }
            }
            None if f.operands(end).is_empty() => 1,
            None => LONGEST_DISPATCH_COPY,
            Some(_) if can_fall_into(f, jump, target, next) => {
                if hot {
                    LONGEST_COPY + 1
                } else {
                    2
                }
            }
            Some((Some(_), _)) if hot && cx.flow.loop_of(block).is_some() => LONGEST_COPY,
            Some(_) => continue,
        };
        if f.insts(target).nth(longest).is_none() && !f.insts(target).any(|inst| f.is(inst, Properties::UNIQUE)) {
            f.erase(last);
            f.append_to(block);
            let originals: smallvec::SmallVec<[Inst; LONGEST_DISPATCH_COPY]> = f.insts(target).collect();
            originals.into_iter().for_each(|original| _ = f.duplicate(original));
            any = true;
        }
    }
    if any {
        drop_unreferenced(f, &mut cx.buffers.placement.referenced);
    }
}

fn drop_unreferenced(f: &mut Function, referenced: &mut Vec<bool>) {
    refill(referenced, f.block_count(), false);
    referenced[Block::ENTRY.index()] = true;
    for &block in &f.layout {
        let terminators = f.insts_backward(block).take_while(|&inst| f.is(inst, Properties::TERMINATOR));
        terminators
            .flat_map(|inst| f.operands(inst))
            .filter_map(|operand| operand.as_block())
            .for_each(|target| referenced[target.index()] = true);
    }
    f.layout.retain(|block| referenced[block.index()]);
}

fn fall_through(cx: &mut Context<'_>) {
    let (f, target) = (&mut cx.f, cx.shared.target);
    let jump = target.jump();
    for index in 0..f.layout.len() {
        let (block, next) = (f.layout[index], f.layout.get(index + 1).copied());
        let Some((conditional, last)) = branches(f, jump, block) else { continue };
        if let Some(conditional) = conditional.filter(|_| Some(target_of(f, last)) != next) {
            let position = f.operands(conditional).len() - 1;
            let (taken, other) = (f.operand(conditional, position), f.operand(last, 0));
            // With no edge falling through, the likelier one should take a single branch.
            let is_rarer =
                matches!((taken, other), (Operand::Block { weight: a, .. }, Operand::Block { weight: b, .. }) if a < b);
            let backward = |to: Block| cx.flow.position(to) <= cx.flow.position(block);
            if Some(taken.block()) == next || !backward(taken.block()) && (is_rarer || backward(other.block())) {
                target.invert_branch(f, conditional);
                f.set_operand(conditional, position, other);
                f.set_operand(last, 0, taken);
            }
        }
        if Some(target_of(f, last)) == next {
            f.erase(last);
        }
    }
    f.stage = Stage::LaidOut;
}
