//! The physical registers that are live into each block, which LLVM needs to be told once they are allocated.

use std::collections::BTreeSet;

use super::Exporter;
use crate::{Block, Flow, Function, Operand, PhysReg, Properties, Role};

/// Stands for the condition register.
pub const FLAGS: PhysReg = PhysReg::NONE;

pub fn live_ins(f: &Function, flow: &Flow, exporter: Option<&dyn Exporter>) -> Vec<BTreeSet<PhysReg>> {
    let mut live = vec![BTreeSet::new(); f.block_count()];
    let mut pending: BTreeSet<u32> = (0..flow.order.len() as u32).collect();
    while let Some(position) = pending.pop_last() {
        let block = flow.order[position as usize];
        let out = flow.successors(block).iter().flat_map(|edge| &live[edge.block.index()]).copied().collect();
        let set = through(f, exporter, block, out);
        if set != live[block.index()] {
            live[block.index()] = set;
            pending.extend(flow.predecessors(block).iter().map(|edge| flow.position(edge.block)));
        }
    }
    live
}

/// What `ENTRY` defines counts as live into its block.
fn through(
    f: &Function,
    exporter: Option<&dyn Exporter>,
    block: Block,
    mut live: BTreeSet<PhysReg>,
) -> BTreeSet<PhysReg> {
    for inst in f.insts_backward(block).filter(|&inst| f.opcode(inst) != crate::generic::ENTRY) {
        for (defines, property) in [(true, Properties::WRITES_FLAGS), (false, Properties::READS_FLAGS)] {
            let named = f.operands(inst).iter().enumerate().map(|(index, operand)| match *operand {
                Operand::Physical { role, reg } if role.contains(Role::DEF) == defines => {
                    let class = (f.machine.operand_class)(f.opcode(inst), index);
                    reg.0..reg.0 + class.map_or(1, |class| f.machine.classes[usize::from(class.0)].units.into())
                }
                _ => 0..0,
            });
            let named = exporter.and_then(|own| own.touched(inst, defines)).unwrap_or_else(|| named.collect());
            for register in named.into_iter().flatten().map(PhysReg).chain(f.is(inst, property).then_some(FLAGS)) {
                _ = if defines { live.remove(&register) } else { live.insert(register) };
            }
        }
    }
    live
}
