//! Keeps the allocator's work in step with the function's size.
//!
//! That work grows with the sum, over all values, of the blocks that each is live through. Where that is far more than
//! registers could hold, the values with long ways go to memory beforehand: they would end up there anyway.

use tercet_mir::generic::{ENTRY, RELOAD, SPILL};
use tercet_mir::{Block, Flow, Function, Inst, Properties, Reg, Slot, SlotKind, ops};

use crate::Registers;

/// A way through more blocks than this is long.
const LONG_WAY: u32 = 256;

#[derive(Clone, Copy)]
enum Home {
    Slot(Slot),
    /// It is made again.
    Constant(Inst),
}

pub(crate) fn demote_long_lived<const N: usize>(f: &mut Function, flow: &Flow, registers: &Registers<N>) {
    if flow.order.len() <= 2 * LONG_WAY as usize {
        return;
    }
    let ways = measure_ways(f, flow, registers);
    let held: u32 = registers.banks.iter().map(|bank| bank.allocatable.len()).sum();
    if ways.iter().map(|&way| u64::from(way)).sum::<u64>() <= 3 * u64::from(held) * flow.order.len() as u64 {
        return;
    }
    let mut openings_end = vec![None; f.block_count()];
    // Phis stand together, and the results of a call that can unwind may follow them.
    for &block in &flow.order {
        openings_end[block.index()] =
            f.insts(block).take_while(|&inst| f.opcode(inst).is_phi() || f.opcode(inst) == ENTRY).last();
    }
    let homes: Vec<Option<Home>> =
        (0..).zip(ways).map(|(reg, way)| (way > LONG_WAY).then(|| store(f, Reg(reg), &openings_end))).collect();
    for &block in &flow.order {
        let mut next = f.first(block);
        while let Some(inst) = next {
            next = f.next(inst);
            reload_inputs(f, inst, &homes);
        }
    }
}

/// For each value that could be demoted, at most how many blocks it is live through.
fn measure_ways<const N: usize>(f: &Function, flow: &Flow, registers: &Registers<N>) -> Vec<u32> {
    let (mut ways, mut is_lazy) = (vec![0; f.reg_count()], vec![false; f.reg_count()]);
    let lazy = f.insts(Block::ENTRY).take_while(|&inst| f.opcode(inst) != ENTRY && f.is(inst, Properties::CONSTANT));
    lazy.for_each(|inst| is_lazy[f.reg(inst, 0).index()] = true);
    // For each loop, the end of the outermost one around it. A value from outside the innermost may live that far.
    let mut outermost_ends = vec![0; flow.loops.len()];
    for (id, body) in flow.loops.iter().enumerate().rev() {
        outermost_ends[id] = outermost_ends.get(body.parent.0 as usize).copied().unwrap_or(body.end);
    }
    for inst in flow.order.iter().flat_map(|&block| f.insts(block)) {
        for (reg, block) in inputs(f, inst) {
            let (class, definition) = (f.class_info(reg), f.defining_inst(reg));
            let is_own = !registers.banks[usize::from(class.bank)].allocatable.is_empty();
            if !is_own || class.units > 1 || is_lazy[reg.index()] || !flow.reaches(block) {
                continue;
            }
            let from = flow.position(f.block_of(definition));
            let until = match flow.loop_of(block) {
                Some(body) if !body.holds(from) => outermost_ends[flow.loop_id(block).0 as usize],
                _ => flow.position(block),
            };
            ways[reg.index()] = ways[reg.index()].max(until.saturating_sub(from));
        }
    }
    ways
}

/// Each register that an instruction reads, with the block in which it does.
fn inputs(f: &Function, inst: Inst) -> impl Iterator<Item = (Reg, Block)> {
    (0..f.operands(inst).len()).filter_map(move |index| input(f, inst, index))
}

fn input(f: &Function, inst: Inst, index: usize) -> Option<(Reg, Block)> {
    let reg = f.operand(inst, index).used()?;
    Some((reg, if f.opcode(inst).is_phi() { f.operand(inst, index + 1).block() } else { f.block_of(inst) }))
}

fn store(f: &mut Function, reg: Reg, openings_end: &[Option<Inst>]) -> Home {
    let (bytes, definition) = (u32::from(f.class_info(reg).unit_bytes), f.defining_inst(reg));
    if f.is(definition, Properties::CONSTANT) {
        return Home::Constant(definition);
    }
    let slot = f.frame.add(SlotKind::Spill, bytes.into(), bytes.trailing_zeros().min(4) as u8);
    let opening_end = openings_end[f.block_of(definition).index()].filter(|_| f.opcode(definition).is_phi());
    f.insert_after(opening_end.unwrap_or(definition));
    f.emit(SPILL, ops![reg, slot, 0, bytes]);
    Home::Slot(slot)
}

fn reload_inputs(f: &mut Function, inst: Inst, homes: &[Option<Home>]) {
    for index in 0..f.operands(inst).len() {
        let Some((reg, block)) = input(f, inst, index) else { continue };
        let is_elsewhere = f.block_of(f.defining_inst(reg)) != block;
        let Some(home) = homes.get(reg.index()).copied().flatten().filter(|_| is_elsewhere) else { continue };
        if f.opcode(inst).is_phi() || f.is(inst, Properties::TERMINATOR) {
            f.insert_in(block, f.first_terminator(block));
        } else {
            f.insert_before(inst);
        }
        let copy = match home {
            Home::Slot(slot) => f.build(RELOAD, f.ty(reg), ops![slot, 0, u32::from(f.class_info(reg).unit_bytes)]),
            Home::Constant(pattern) => f.build_from(f.opcode(pattern), f.ty(reg), f.operands(pattern)[1..].to_vec()),
        };
        f.set_class(copy, f.class(reg));
        f.set_reg(inst, index, copy);
    }
}
