//! Turns phis into moves at the ends of their predecessors, so that no edge needs a block of its own.
//!
//! Such a move also runs when the branch goes elsewhere, and before the moves for other phis. If the phi's old value
//! could still be wanted then, the inputs go to a second register, and the phi's block starts by moving that on.
//! Phis with the same inputs, as those at the start and after the end of a loop often are, share one set of moves.

use rustc_hash::FxHashMap;
use tercet_mir::generic::{IMPLICIT_DEF, PHI};
use tercet_mir::{Flow, Function, Properties, Reg, refill};

use super::text::Registers;

pub struct Move {
    /// The position of the predecessor.
    pub position: u32,
    pub phi: Reg,
    pub input: Reg,
}

/// Lists the moves by position, marks the phis that need a second register, and notes whose moves each shares.
pub fn plan(f: &Function, flow: &Flow, moves: &mut Vec<Move>, registers: &mut Registers) {
    let Registers { relayed, twins, owners, .. } = registers;
    moves.clear();
    refill(twins, f.reg_count(), Reg::NONE);
    let mut seen = FxHashMap::default();
    for phi in flow.order.iter().flat_map(|&block| f.phis(block)) {
        let result = f.reg(phi, 0);
        let has_owner = owners[result.index()] != Reg::NONE;
        let first = if has_owner { result } else { *seen.entry(&f.operands(phi)[1..]).or_insert(result) };
        if first != result {
            twins[result.index()] = first;
            continue;
        }
        let inputs = f.phi_inputs(phi).filter(|&(input, _)| f.producer(input).0 != IMPLICIT_DEF);
        moves.extend(inputs.map(|(input, from)| Move { position: flow.position(from), phi: result, input }));
    }
    moves.sort_by_key(|entry| entry.position);
    refill(relayed, f.reg_count(), false);
    if moves.is_empty() {
        return;
    }
    let mut has_side_exit = vec![false; f.block_count()];
    for &block in flow.order.iter().filter(|&&block| flow.successors(block).len() > 1) {
        flow.successors(block).iter().for_each(|edge| has_side_exit[edge.block.index()] = true);
    }
    for &block in &flow.order {
        for inst in f.insts(block) {
            let reads_late = f.opcode(inst) == PHI || f.is(inst, Properties::TERMINATOR);
            for reg in f.operands(inst).iter().filter_map(|operand| operand.used()) {
                let Some(home) = f.produced_by(reg, PHI).map(|phi| f.block_of(phi)) else { continue };
                let is_wanted = if home == block { reads_late } else { has_side_exit[home.index()] };
                relayed[reg.index()] |=
                    is_wanted && twins[reg.index()] == Reg::NONE && owners[reg.index()] == Reg::NONE;
            }
        }
    }
}
