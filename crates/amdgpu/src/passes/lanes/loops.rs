//! Gives each loop one header, one block before it and one latch.
//!
//! ```text
//! x -> a    y -> b    a <-> b      =>      x, y, a, b -> guard      guard: which = phi ...; which == 0 ? a : b
//! ```

use smallvec::SmallVec;
use tercet_codegen::Context;
use tercet_ir::{IntPredicate, Type};
use tercet_mir::generic::{COPY, IMPLICIT_DEF, PHI};
use tercet_mir::{Block, Flow, Function, Inst, Loop, Operand, Reg};

pub fn shape_loops(cx: &mut Context<'_>) {
    while cx.flow.loops.iter().any(|body| !body.reducible) {
        let is_outermost = |body: &&Loop| {
            let mut outer =
                std::iter::successors(cx.flow.get_loop(body.parent), |outer| cx.flow.get_loop(outer.parent));
            !body.reducible && outer.all(|outer| outer.reducible)
        };
        cx.flow.loops.iter().filter(is_outermost).for_each(|body| guard(&mut cx.f, &cx.flow, body));
        cx.update_flow();
    }
    let blocks = cx.f.block_count();
    for body in &cx.flow.loops {
        let sources = cx.flow.predecessors(body.header).iter().map(|edge| edge.block);
        let (latches, entries): (Vec<_>, Vec<_>) = sources.partition(|&source| body.holds(cx.flow.position(source)));
        if entries.len() > 1 || cx.flow.successors(entries[0]).len() > 1 {
            funnel(&mut cx.f, &entries, body.header);
        }
        // A latch that lies in an inner loop would send lanes around while others are still in there.
        if latches.len() > 1 || cx.flow.loop_id(latches[0]) != cx.flow.loop_id(body.header) {
            funnel(&mut cx.f, &latches, body.header);
        }
    }
    if cx.f.block_count() > blocks {
        cx.update_flow();
    }
}

/// Leads the edges from some blocks to a target through a new block.
fn funnel(f: &mut Function, sources: &[Block], target: Block) -> Block {
    let middle = f.new_block();
    f.append_to(middle);
    let is_source: rustc_hash::FxHashSet<Block> = sources.iter().copied().collect();
    for phi in f.phis(target).collect::<SmallVec<[Inst; 16]>>() {
        let (moved, kept): (Vec<_>, Vec<_>) = f.phi_inputs(phi).partition(|input| is_source.contains(&input.1));
        let merged = match moved.iter().all(|input| input.0 == moved[0].0) {
            true => moved[0].0,
            false => f.build_from(PHI, f.ty(moved[0].0), pairs(moved)),
        };
        let inputs = pairs(kept.into_iter().chain([(merged, middle)]));
        let operands: Vec<Operand> = [f.operand(phi, 0)].into_iter().chain(inputs).collect();
        f.replace(phi, PHI, &operands);
    }
    f.jump(target);
    sources.iter().for_each(|&source| f.retarget(source, target, middle));
    middle
}

fn pairs(inputs: impl IntoIterator<Item = (Reg, Block)>) -> impl Iterator<Item = Operand> {
    inputs.into_iter().flat_map(|(reg, block)| [reg.into(), block.into()])
}

pub(super) fn undefined(f: &mut Function, ty: Type) -> Reg {
    if ty == Type::I1 { f.constant(ty, 0) } else { f.shared_constant(IMPLICIT_DEF, ty, (0, 0), |_| []) }
}

/// Leads every edge into an entry of an irreducible loop through one block, which passes control on.
fn guard(f: &mut Function, flow: &Flow, body: &Loop) {
    let is_entry = |block: &Block| flow.predecessors(*block).iter().any(|edge| !body.holds(flow.position(edge.block)));
    let entries: Vec<Block> =
        flow.order[body.start as usize..body.end as usize].iter().copied().filter(is_entry).collect();
    // Edges from inside and from outside meet apart, or the block where they met would be an entry in its turn.
    let mut ways = Vec::new();
    for (number, &entry) in entries.iter().enumerate() {
        let sources = flow.predecessors(entry).iter().map(|edge| edge.block);
        let (inside, outside): (Vec<_>, Vec<_>) = sources.partition(|&source| body.holds(flow.position(source)));
        ways.extend(
            [inside, outside].iter().filter(|side| !side.is_empty()).map(|side| (funnel(f, side, entry), number)),
        );
    }
    let guard = f.new_block();
    f.append_to(guard);
    for &entry in &entries {
        while let Some(phi) = f.first(entry).filter(|&first| f.opcode(first) == PHI) {
            let nothing = undefined(f, f.ty(f.reg(phi, 0)));
            let input = |way: Block| f.phi_inputs(phi).find(|input| input.1 == way).unwrap_or((nothing, way));
            let merged =
                f.build_from(PHI, f.ty(nothing), pairs(ways.iter().map(|way| input(way.0)).collect::<Vec<_>>()));
            f.replace(phi, COPY, &[f.operand(phi, 0), merged.into()]);
            let rest = f.insts(entry).find(|&inst| inst != phi && f.opcode(inst) != PHI);
            f.insert_in(entry, rest);
            f.move_to_cursor(phi);
            f.append_to(guard);
        }
    }
    let numbers: Vec<_> = ways.iter().map(|&(way, number)| (f.constant(Type::I32, number as i64), way)).collect();
    let which = f.build_from(PHI, Type::I32, pairs(numbers));
    ways.iter().for_each(|&(way, number)| f.retarget(way, entries[number], guard));
    for (number, pair) in entries.windows(2).enumerate() {
        let otherwise = if number + 2 == entries.len() { pair[1] } else { f.new_block() };
        let chosen = f.compare_with(IntPredicate::Eq, which, number as i64);
        f.branch(chosen, pair[0].into(), otherwise.into());
        f.append_to(otherwise);
    }
}
