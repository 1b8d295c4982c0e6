//! Moves an instruction whose result only one rarer block needs into that block, after selection.
//!
//! ```text
//! entry:  %field = ADDXri %p, 96 ; branch       =>      entry:  branch
//! rare:   call %field                                   rare:   %field = ADDXri %p, 96 ; call %field
//! ```

use tercet_mir::generic::{ENTRY, PHI};
use tercet_mir::{Block, Flow, Function, Inst, Properties, Reg, refill};

use crate::Context;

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
                let top = f.insts(reader).find(|&inst| !f.opcode(inst).is_phi());
                f.insert_in(reader, top);
                f.move_to_cursor(inst);
            }
            f.operands(inst)
                .iter()
                .filter_map(|operand| operand.used())
                .for_each(|input| note(readers, input, f.block_of(inst)));
        }
    }
}

fn pays(f: &Function, flow: &Flow, inst: Inst, reader: Block) -> bool {
    let home = f.block_of(inst);
    let enters_loop = flow.loop_of(reader).is_some_and(|body| !body.holds(flow.position(home)));
    if enters_loop || flow.frequency(reader) > 0.9 * flow.frequency(home) || !f.may_move(inst) {
        return false;
    }
    let registers = f.operands(inst)[1..].iter().filter_map(|operand| operand.as_virtual());
    let variables = registers.filter(|operand| !f.is(f.defining_inst(operand.reg), Properties::CONSTANT));
    // Keeping two inputs alive in place of one result is worth it only for a short way.
    let is_next = || matches!(flow.predecessors(reader), [only] if only.block == home);
    let has_one_result = f.operands(inst)[1..].iter().all(|operand| operand.defined().is_none());
    has_one_result && (variables.count() <= 1 || is_next())
}
