//! Moves an instruction whose result only one rarer block needs into that block, after selection. In a loop, the
//! step of a counter or a pointer also moves down past the uses of its old value.
//!
//! ```text
//! entry:  %field = ADDXri %p, 96 ; branch       =>      entry:  branch
//! rare:   call %field                                   rare:   %field = ADDXri %p, 96 ; call %field
//! ```

use tercet_mir::generic::{ENTRY, PHI};
use tercet_mir::{Block, Flow, Function, Inst, Operand, Properties, Reg, refill};

use crate::Context;

const WINDOW: usize = 32;
/// Stands for more than one block.
const SEVERAL: Block = Block(u32::MAX - 1);

#[derive(Default)]
pub(crate) struct Buffers {
    /// For each register, the block that reads it.
    readers: Vec<Block>,
}

pub fn sink(cx: &mut Context<'_>) {
    let (f, flow, readers) = (&mut cx.f, &cx.flow, &mut cx.buffers.sink.readers);
    if flow.order.len() == 1 {
        return;
    }
    refill(readers, f.reg_count(), Block::NONE);
    let note = |readers: &mut Vec<Block>, reg: Reg, block: Block| {
        let known = &mut readers[reg.index()];
        *known = if *known == Block::NONE || *known == block { block } else { SEVERAL };
    };
    // A phi at the head of a loop is met after the definitions of some of its inputs.
    for phi in flow.loops.iter().flat_map(|body| f.phis(body.header)) {
        f.phi_inputs(phi).for_each(|(input, source)| note(readers, input, source));
    }
    for &block in flow.order.iter().rev() {
        let mut next = f.last(block);
        while let Some(inst) = next.filter(|&inst| f.opcode(inst) != ENTRY) {
            next = f.previous(inst);
            if f.opcode(inst) == PHI {
                f.phi_inputs(inst).for_each(|(input, source)| note(readers, input, source));
                continue;
            }
            let reader =
                f.operands(inst).first().and_then(|first| first.defined()).map(|result| readers[result.index()]);
            if let Some(reader) =
                reader.filter(|&reader| reader != block && reader < SEVERAL && pays(f, flow, inst, reader))
            {
                let top = f.insts(reader).find(|&inst| !f.opcode(inst).is_phi() && f.opcode(inst) != ENTRY);
                f.insert_in(reader, top);
                f.move_to_cursor(inst);
            }
            if flow.loop_of(f.block_of(inst)).is_some() {
                follow_last_use(f, inst);
            }
            f.operands(inst)
                .iter()
                .filter_map(|operand| operand.used())
                .for_each(|input| note(readers, input, f.block_of(inst)));
        }
    }
}

/// The phi from which an instruction makes its result with constants alone, as the step of a counter does.
fn stepped_phi(f: &Function, inst: Inst) -> Option<Reg> {
    let [Operand::Virtual { .. }, Operand::Virtual { reg, .. }, ref rest @ ..] = *f.operands(inst) else { return None };
    (f.produced_by(reg, PHI).is_some()
        && rest.iter().all(|operand| matches!(operand, Operand::Imm(_)))
        && f.may_move(inst))
    .then_some(reg)
}

/// Moves a step down past the uses of the old value, so that both can have one register.
fn follow_last_use(f: &mut Function, step: Inst) {
    let Some(old) = stepped_phi(f, step) else { return };
    let Some(new) = f.operand(step, 0).defined() else { return };
    let reads = |inst: Inst, reg: Reg| f.operands(inst).iter().any(|operand| operand.used() == Some(reg));
    let later = std::iter::successors(f.next(step), |&inst| f.next(inst)).take(WINDOW);
    let free = later.take_while(|&inst| !reads(inst, new) && !f.is(inst, Properties::TERMINATOR));
    if let Some(last) = free.filter(|&inst| reads(inst, old)).last() {
        f.insert_after(last);
        f.move_to_cursor(step);
    }
}

fn pays(f: &Function, flow: &Flow, inst: Inst, reader: Block) -> bool {
    let home = f.block_of(inst);
    let enters_loop = flow.loop_of(reader).is_some_and(|body| !body.holds(flow.position(home)));
    // A step that goes on to a later block of the loop lets the old value die before the new one is born.
    let most = if flow.loop_of(home).is_some() && stepped_phi(f, inst).is_some() { 1.01 } else { 0.9 };
    if enters_loop || flow.frequency(reader) > most * flow.frequency(home) || !f.may_move(inst) {
        return false;
    }
    let registers = f.operands(inst)[1..].iter().filter_map(|operand| operand.as_virtual());
    let variables = registers.filter(|operand| !f.is(f.defining_inst(operand.reg), Properties::CONSTANT));
    // Keeping two inputs alive in place of one result is worth it only for a short way.
    let is_next = || matches!(flow.predecessors(reader), [only] if only.block == home);
    let has_one_result = f.operands(inst)[1..].iter().all(|operand| operand.defined().is_none());
    has_one_result && (variables.count() <= 1 || is_next())
}
