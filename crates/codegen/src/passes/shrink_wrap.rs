//! Finds where the stack frame is made and where it is taken down, so that paths which need none do without.
//!
//! ```text
//! entry:  prologue; cbz x0, done          entry:  cbz x0, done
//!         call work                 =>            prologue; call work; epilogue
//! done:   epilogue; ret                   done:   ret
//! ```
//!
//! The frame exists in the blocks that one block outside all loops dominates. Control that leaves them never returns.

use tercet_mir::{Block, Properties};

use crate::Context;

pub struct FrameRegion {
    /// The prologue goes at its top.
    pub entry: Block,
    /// An epilogue goes before the terminator of each.
    pub exits: Vec<Block>,
}

/// `needing` has the blocks that need the frame, in the order of the flow. This marks the blocks that start with the
/// frame in place, and adds a block for the edges that leave them for each target.
pub fn find_frame_region(cx: &mut Context<'_>, needing: &[Block]) -> FrameRegion {
    let entry = choose_entry(cx, needing);
    let mut region = FrameRegion { entry, exits: Vec::new() };
    let inside = |cx: &Context<'_>, block| entry == Block::ENTRY || cx.dominators.dominates(&cx.flow, entry, block);
    let blocks_before = cx.f.block_count();
    for position in cx.flow.position(entry) as usize..cx.flow.order.len() {
        let block = cx.flow.order[position];
        if inside(cx, block) {
            cx.f.set_framed(block, block != entry);
            region.exits.extend(cx.f.last(block).filter(|&last| cx.f.is(last, Properties::RETURN)).map(|_| block));
            continue;
        }
        let mut exit = None;
        for index in 0..cx.flow.predecessors(block).len() {
            let source = cx.flow.predecessors(block)[index].block;
            if inside(cx, source) {
                let exit = *exit.get_or_insert_with(|| cx.f.new_block());
                cx.f.retarget(source, block, exit);
            }
        }
        if let Some(exit) = exit {
            cx.f.set_framed(exit, true);
            cx.f.append_to(exit);
            cx.f.emit(cx.shared.target.jump(), &[block.into()]);
            region.exits.push(exit);
        }
    }
    if cx.f.block_count() > blocks_before {
        cx.update_flow();
    }
    region
}

fn choose_entry(cx: &mut Context<'_>, needing: &[Block]) -> Block {
    let frame = &cx.f.frame;
    let fixed = frame.returns_twice || frame.has_dynamic_size || frame.address_taken || !cx.f.labels.is_empty();
    if !cx.optimize || fixed || needing.first().is_none_or(|&first| first == Block::ENTRY) {
        return Block::ENTRY;
    }
    cx.need_dominators();
    let (flow, dominators) = (&cx.flow, &cx.dominators);
    let mut entry =
        needing.iter().copied().reduce(|above, block| dominators.common(flow, above, block)).unwrap_or(Block::ENTRY);
    while flow.loop_of(entry).is_some() {
        entry = dominators.parent(flow, entry);
    }
    let outside = |block: &&Block| !dominators.dominates(flow, entry, **block);
    let later = &flow.order[flow.position(entry) as usize..];
    let is_joined = |block: &&Block| flow.predecessors(**block).iter().any(|edge| !outside(&&edge.block));
    // Each join costs an epilogue. And a pointer into the frame may still be used after one, with no sign of it there.
    let joins = later.iter().filter(outside).filter(is_joined).count();
    let has_locals = cx.f.frame.objects.iter().any(|object| object.kind != tercet_mir::SlotKind::Spill);
    let touches_memory = |&block: &Block| {
        cx.f.insts(block).any(|inst| cx.f.is(inst, Properties::LOADS | Properties::STORES | Properties::CALL))
    };
    let unsafe_join = joins > 0 && has_locals && later.iter().filter(outside).any(touches_memory);
    if joins > 2 || unsafe_join || flow.frequency(entry) > 0.99 { Block::ENTRY } else { entry }
}
