//! Finds the values that may differ between lanes, and gives every register the class `UNIFORM` or `DIVERGENT`.
//!
//! Values and branches depend on each other, so one sweep follows both. A phi is divergent if lanes may wait for its
//! block. A value that leaves a loop which lanes leave at different times is read through a `G_LANE_COPY`.

use rustc_hash::FxHashMap;
use tercet_amdgpu_isa::{Slot, Variant};
use tercet_codegen::Context;
use tercet_ir::{Error, IntPredicate, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Block, Flow, Function, Inst, Opcode, Operand, Properties, Reg, Role};

use super::{Route, waterfall};
use crate::instruction::needs_scalar;
use crate::legalize::inline_asm;
use crate::machine::{DIVERGENT, UNIFORM, is_scalar};
use crate::pseudo::*;
use crate::space;

/// After this many sweeps that still find something, every phi is taken to be divergent.
const MOST_SWEEPS: usize = 12;
/// Each level keeps a mask alive through all inner ones, so time and memory grow with the square of the depth.
const DEEPEST: usize = 4096;

pub fn classify(cx: &mut Context<'_>, route: &mut Route) -> Result<()> {
    cx.limit_loop_nesting()?;
    analyze(cx, route)?;
    if waterfall::wrap(cx) {
        analyze(cx, route)?;
    }
    if route.has_divergent_loop {
        copy_out_of_loops(&mut cx.f, &cx.flow, route);
    }
    Ok(())
}

fn analyze(cx: &mut Context<'_>, route: &mut Route) -> Result<()> {
    cx.need_dominators();
    let (f, flow) = (&mut cx.f, &cx.flow);
    route.start(flow, &cx.dominators, f.block_count());
    (0..f.reg_count() as u32).for_each(|reg| f.set_class(Reg(reg), UNIFORM));
    for sweep in 0.. {
        route.changed = false;
        for place in 0..route.order.len() {
            let block = route.order[place];
            let joins = sweep >= MOST_SWEEPS || is_join(f, flow, route, block);
            let mut next = f.first(block);
            while let Some(inst) = next {
                next = f.next(inst);
                visit(f, flow, route, inst, joins);
            }
            if route.awaited_at(place) > DEEPEST {
                return Err(Error::new(format!("branches that part the lanes nest more than {DEEPEST} deep")));
            }
            route.visit(flow, block, parts_lanes(f, flow, route, block));
        }
        let grows = |phi: Inst| {
            f.class(f.reg(phi, 0)) == UNIFORM && f.phi_inputs(phi).any(|(reg, from)| differs(f, flow, route, reg, from))
        };
        if !route.changed && !flow.loops.iter().flat_map(|body| f.phis(body.header)).any(grows) {
            break;
        }
    }
    Ok(())
}

/// Whether a register, read in a block, may differ between lanes.
#[inline]
fn differs(f: &Function, flow: &Flow, route: &Route, reg: Reg, block: Block) -> bool {
    f.class(reg) == DIVERGENT || route.has_divergent_loop && escapes(f, flow, route, reg, block)
}

fn escapes(f: &Function, flow: &Flow, route: &Route, reg: Reg, block: Block) -> bool {
    let home = f.block_of(f.defining_inst(reg));
    home != block && route.leaves_divergent_loop(flow, home, block)
}

fn parts_lanes(f: &Function, flow: &Flow, route: &Route, block: Block) -> bool {
    let branch = f.first_terminator(block).filter(|&first| f.opcode(first) == G_BRCOND);
    branch.is_some_and(|branch| differs(f, flow, route, f.reg(branch, 0), block))
}

/// Whether the lanes that run a block together may have come by different edges, or in different turns of a loop.
fn is_join(f: &Function, flow: &Flow, route: &Route, block: Block) -> bool {
    let sources = flow.predecessors(block);
    // An edge that may carry no lane counts too, since the allocator may put a block on it for which lanes then wait.
    let may_be_empty = || sources.iter().any(|edge| parts_lanes(f, flow, route, edge.block));
    flow.loop_headed_by(block).is_none() && sources.len() > 1 && (route.is_awaited(block) || may_be_empty())
        || sources.iter().any(|edge| route.leaves_divergent_loop(flow, edge.block, block))
}

fn visit(f: &mut Function, flow: &Flow, route: &Route, inst: Inst, joins: bool) {
    let (opcode, block) = (f.opcode(inst), f.block_of(inst));
    let by_inputs =
        || f.operands(inst).iter().filter_map(|operand| operand.used()).any(|reg| differs(f, flow, route, reg, block));
    let divergent = match opcode {
        // What an earlier sweep has found stays.
        _ if f.operands(inst).first().and_then(|first| first.defined()).is_none_or(|reg| f.class(reg) == DIVERGENT) => {
            return;
        }
        PHI => joins || f.phi_inputs(inst).any(|(reg, from)| differs(f, flow, route, reg, from)),
        G_LOAD | G_SEXTLOAD => {
            f.memory(inst).is_none_or(|memory| matches!(memory.space, space::FLAT | space::PRIVATE)) || by_inputs()
        }
        G_BALLOT | G_FIRST_LANE | G_DYN_STACKALLOC | G_STACKSAVE | G_OUTGOING_ARGUMENTS => false,
        G_CONVERGENT | G_READ | G_EFFECT => Variant::of(Opcode(f.operand(inst, 1).imm() as u16))
            .is_none_or(|variant| !needs_scalar(variant.op, Slot::Dst)),
        ENTRY | G_CALL | INLINEASM => true,
        _ => f.is(inst, Properties::CONVERGENT | Properties::SIDE_EFFECTS) || by_inputs(),
    };
    for index in 0..if divergent { f.operands(inst).len() } else { 0 } {
        let Operand::Virtual { reg, fixed, role } = f.operand(inst, index) else { continue };
        if !role.contains(Role::DEF) {
            continue;
        }
        let in_scalar = is_scalar(fixed) || opcode == INLINEASM && inline_asm::is_scalar(f, inst, index);
        if !in_scalar || f.ty(reg) == Type::I1 {
            f.set_class(reg, DIVERGENT);
        }
    }
}

fn copy_out_of_loops(f: &mut Function, flow: &Flow, route: &Route) {
    let mut copies = FxHashMap::<Reg, Reg>::default();
    for &block in &flow.order {
        let mut next = f.first(block);
        while let Some(inst) = next {
            next = f.next(inst);
            for index in 0..f.operands(inst).len() {
                let Some(reg) = f.operand(inst, index).used() else { continue };
                let from = (f.opcode(inst) == PHI).then(|| f.operand(inst, index + 1).block());
                if !escapes(f, flow, route, reg, from.unwrap_or(block)) {
                    continue;
                }
                let mut copy = *copies.entry(reg).or_insert_with(|| copy_in_place(f, reg));
                if f.ty(reg) == Type::I1 {
                    match from {
                        Some(from) => f.insert_in(from, f.first_terminator(from)),
                        None => f.insert_before(inst),
                    }
                    copy = f.compare_with(IntPredicate::Ne, copy, 0);
                    f.set_class(copy, DIVERGENT);
                }
                f.set_reg(inst, index, copy);
            }
        }
    }
}

/// A condition is copied as a number, since a lane mask is one register for all lanes.
fn copy_in_place(f: &mut Function, mut reg: Reg) -> Reg {
    let definition = f.defining_inst(reg);
    let later = std::iter::successors(f.next(definition), |&inst| f.next(inst)).find(|&inst| f.opcode(inst) != PHI);
    f.insert_in(f.block_of(definition), later);
    if f.ty(reg) == Type::I1 {
        reg = f.convert(G_ZEXT, Type::I32, reg);
        f.set_class(reg, DIVERGENT);
    }
    let copy = f.unary(G_LANE_COPY, reg);
    f.set_class(copy, DIVERGENT);
    copy
}
