//! Orders the instructions of each block, before allocation.
//!
//! Blocks are first put in an order that needs few registers. The fullest block then settles the occupancy, and the
//! registers that it leaves over are spent on issuing loads and matrix products well before their results are read.
//!
//! ```text
//! load a ; add a ; load b ; add b      =>      load a ; load b ; add a ; add b
//! ```

mod constants;
mod effects;
mod graph;
mod lives;
mod order;
mod repeat;

use tercet_codegen::Context;
use tercet_mir::generic::ENTRY;
use tercet_mir::{Block, Inst, Properties};

use self::effects::Timing;
use self::graph::Graph;
use self::lives::{Lives, Pressure};
use self::order::Order;
use crate::abi;
use crate::subtarget::Subtarget;

/// With fewer VGPRs than this, every processor runs all the waves that it can.
const FREE_VECTORS: i32 = 20;
const SCALAR_LIMIT: i32 = 72;
/// What a function can use without saving any, beside the masks of its branches.
const UNSAVED_SCALARS: i32 = 36;
/// Longer runs of instructions are ordered in pieces.
const LARGEST_REGION: usize = 8192;

#[derive(Default)]
pub struct Buffers {
    lives: Lives,
    graph: Graph,
    order: Order,
    region: Vec<Inst>,
}

pub fn schedule(cx: &mut Context<'_>, subtarget: &Subtarget, lds: u32, buffers: &mut Buffers) {
    let mut needed = lower_pressure(cx, subtarget, buffers);
    let scalar = if abi::is_kernel(cx) { SCALAR_LIMIT } else { UNSAVED_SCALARS };
    // The allocator loses some registers between tuples.
    let (budget, slack) = (subtarget.vector_budget(cx.attributes), 3 + needed.vector.min(256) / 16);
    let kinds = repeat::Kinds {
        scalar_constants: needed.scalar > scalar,
        vector_constants: needed.vector + slack > subtarget.free_vectors(cx.attributes, 1, lds) as i32,
        arithmetic: needed.vector + slack > budget.min(256) as i32,
    };
    if kinds != repeat::Kinds::default() && repeat::repeat(&mut cx.f, &cx.flow, kinds) {
        needed = lower_pressure(cx, subtarget, buffers);
    }
    let allowed = subtarget.free_vectors(cx.attributes, (needed.vector + slack) as u32, lds);
    let mut limit = Pressure { vector: allowed.min(256) as i32 - slack, scalar };
    let room = limit - needed;
    limit -= constants::keep_at_most(&mut cx.f, &cx.flow, Pressure { vector: room.vector / 2, ..room });
    for position in 0..cx.flow.order.len() {
        each_region(cx, subtarget, buffers, cx.flow.order[position], |graph, order| {
            graph.has_stalls && order.for_latency(graph, limit)
        });
    }
}

/// Gives the most registers that are still live at once.
pub fn lower_pressure(cx: &mut Context<'_>, subtarget: &Subtarget, buffers: &mut Buffers) -> Pressure {
    buffers.lives.compute(&cx.f, &cx.flow);
    let mut needed = Pressure::default();
    for position in 0..cx.flow.order.len() {
        let block = cx.flow.order[position];
        let mut peak = buffers.lives.peak(&cx.f, &cx.flow, block);
        if peak.vector > FREE_VECTORS.max(needed.vector) || peak.scalar > SCALAR_LIMIT {
            each_region(cx, subtarget, buffers, block, |graph, order| order.for_pressure(graph));
            peak = buffers.lives.peak(&cx.f, &cx.flow, block);
        }
        needed = needed.max(peak);
    }
    needed
}

/// Lets `choose` order each run of instructions that may change places. It says whether to take that order.
fn each_region(
    cx: &mut Context<'_>,
    subtarget: &Subtarget,
    buffers: &mut Buffers,
    block: Block,
    choose: impl Fn(&Graph, &mut Order) -> bool,
) {
    let (Buffers { lives, graph, order, region }, timing) = (buffers, Timing::of(subtarget));
    lives.start_at_end(&cx.flow, block);
    let (mut next, mut sets_branch) = (cx.f.last(block), false);
    loop {
        region.clear();
        while let Some(inst) = next.filter(|&inst| !sets_branch && !effects::is_boundary(&cx.f, inst)) {
            // A cut must not part SCC from its readers.
            if region.len() >= LARGEST_REGION
                && cx.f.is(region[region.len() - 1], Properties::WRITES_FLAGS)
                && !cx.f.is(region[region.len() - 1], Properties::READS_FLAGS)
            {
                break;
            }
            region.push(inst);
            next = cx.f.previous(inst);
        }
        region.reverse();
        if region.len() > 2 {
            graph.build(cx, &timing, lives, region);
            if choose(graph, order) {
                let after = cx.f.next(region[region.len() - 1]);
                cx.f.insert_in(block, after);
                order.chosen.iter().rev().for_each(|&node| cx.f.move_to_cursor(region[node as usize]));
            }
        }
        let Some(inst) = next.filter(|&inst| cx.f.opcode(inst) != ENTRY && !cx.f.opcode(inst).is_phi()) else { return };
        region.iter().rev().chain([&inst]).for_each(|&inst| lives.pass(&cx.f, inst));
        // What stands between a reader of SCC that stays and its writer stays too.
        sets_branch = cx.f.is(inst, Properties::READS_FLAGS) || sets_branch && !cx.f.is(inst, Properties::WRITES_FLAGS);
        next = cx.f.previous(inst);
    }
}
