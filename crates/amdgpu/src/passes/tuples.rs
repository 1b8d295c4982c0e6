//! Takes a pair of registers apart once only its halves are read, so that each half can die by itself.
//!
//! ```text
//! %low = EXTRACT_SUBREG %p, 0 ; %high = EXTRACT_SUBREG %p, 1      =>      %low, %high = REG_SPLIT %p
//! ```
//!
//! A pair that is only ever read in halves is never put together.

use tercet_codegen::Context;
use tercet_ir::Type;
use tercet_mir::generic::{EXTRACT_SUBREG, PHI, REG_SEQUENCE, REG_SPLIT};
use tercet_mir::{Block, Function, Inst, Operand, Reg, Role, ops, refill};

#[derive(Clone, Copy, Default)]
struct Pair {
    is_read_whole: bool,
    /// Whether its halves are read in more than one block after the last read of the whole.
    is_scattered: bool,
    /// The first of those reads, and the block of all.
    first: Option<(Inst, Block)>,
    count: u32,
    halves: Option<[Reg; 2]>,
}

#[derive(Default)]
pub struct Buffers {
    pairs: Vec<Pair>,
    /// The operands that read a half, from the last to the first, and whether the whole is read no more after each.
    reads: Vec<(Inst, usize, bool)>,
}

fn whole_of(f: &Function, half: Reg) -> Option<(Reg, usize)> {
    f.produced_by(half, EXTRACT_SUBREG).map(|inst| (f.reg(inst, 1), f.operand(inst, 2).imm() as usize))
}

pub fn split_pairs(cx: &mut Context<'_>, buffers: &mut Buffers) {
    let (f, flow, Buffers { pairs, reads }) = (&mut cx.f, &cx.flow, buffers);
    refill(pairs, f.reg_count(), Pair::default());
    reads.clear();
    for phi in flow.loops.iter().flat_map(|body| f.phis(body.header)) {
        f.phi_inputs(phi)
            .filter(|input| flow.position(input.1) >= flow.position(f.block_of(phi)))
            .for_each(|(input, _)| pairs[input.index()].is_read_whole = true);
    }
    for &block in flow.order.iter().rev() {
        for inst in f.insts_backward(block).filter(|&inst| f.opcode(inst) != EXTRACT_SUBREG) {
            let inputs =
                || f.operands(inst).iter().enumerate().filter_map(|(index, operand)| Some((index, operand.used()?)));
            inputs().for_each(|(_, reg)| pairs[reg.index()].is_read_whole = true);
            for (index, (whole, _)) in inputs().filter_map(|(index, reg)| Some((index, whole_of(f, reg)?))) {
                let pair = &mut pairs[whole.index()];
                reads.push((inst, index, !pair.is_read_whole));
                if !pair.is_read_whole {
                    pair.is_scattered |= f.opcode(inst) == PHI || pair.first.is_some_and(|first| first.1 != block);
                    (pair.first, pair.count) = (Some((inst, block)), pair.count + 1);
                }
            }
        }
    }
    for &(inst, index, is_late) in reads.iter().rev() {
        let half = f.reg(inst, index);
        let Some((whole, unit)) = whole_of(f, half) else { continue };
        let (pair, definition) = (&mut pairs[whole.index()], f.defining_inst(whole));
        let is_last_stretch = pair.count > 1
            && !pair.is_scattered
            && flow.loop_id(f.block_of(inst)) == flow.loop_id(f.block_of(definition));
        if !pair.is_read_whole || is_late && is_last_stretch {
            let place = if pair.is_read_whole { Some(inst) } else { None };
            let halves = *pair.halves.get_or_insert_with(|| split(f, whole, f.class(half), place));
            f.set_reg(inst, index, halves[unit]);
        } else if f.opcode(inst) == PHI
            || f.operand(inst, index).as_virtual().is_some_and(|own| own.role.contains(Role::TIED))
        {
            f.insert_after(f.defining_inst(half));
            let copy = f.build(REG_SEQUENCE, Type::I32, ops![half]);
            f.set_class(copy, f.class(half));
            f.set_reg(inst, index, copy);
        }
    }
    super::dead::erase_dead(cx, false);
}

/// The halves of a pair, before an instruction, or else from the pair's definition on.
fn split(f: &mut Function, whole: Reg, class: tercet_mir::Class, before: Option<Inst>) -> [Reg; 2] {
    let definition = f.defining_inst(whole);
    if let (None, REG_SEQUENCE, &[_, low, high]) = (before, f.opcode(definition), f.operands(definition))
        && [low, high].iter().all(|part| whole_of(f, part.reg()).is_none())
    {
        return [low.reg(), high.reg()];
    }
    let halves = [(); 2].map(|()| f.new_reg(Type::I32));
    halves.iter().for_each(|&half| f.set_class(half, class));
    let later = std::iter::successors(f.next(definition), |&inst| f.next(inst)).find(|&inst| f.opcode(inst) != PHI);
    match before {
        Some(inst) => f.insert_before(inst),
        None => f.insert_in(f.block_of(definition), later),
    }
    f.emit(REG_SPLIT, ops![Operand::def(halves[0]), Operand::def(halves[1]), whole]);
    halves
}
