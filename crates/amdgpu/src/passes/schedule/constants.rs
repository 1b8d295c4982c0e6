//! Limits the constants that keep a register through a loop to those that the occupancy has room for.

use tercet_mir::generic::ENTRY;
use tercet_mir::{Block, Flow, Function, Inst, Properties};

use super::lives::Pressure;
use crate::machine::VECTOR_BANK;

/// The others go back to the top of the function, and are made where they are read. Gives the most that are kept.
pub fn keep_at_most(f: &mut Function, flow: &Flow, room: Pressure) -> Pressure {
    let (mut kept, mut most, mut own) = (Pressure::default(), Pressure::default(), Vec::<Inst>::new());
    // Those of inner loops come first.
    for &block in flow.order.iter().rev().filter(|_| !flow.loops.is_empty()) {
        let body = f.insts_backward(block).take_while(|&inst| f.opcode(inst) != ENTRY);
        own.extend(body.filter(|&inst| f.is(inst, Properties::CONSTANT)));
        own.sort_by_key(|&inst| f.use_count(f.reg(inst, 0)));
        while let Some(inst) = own.pop() {
            let is_vector = f.class_info(f.reg(inst, 0)).bank == VECTOR_BANK;
            let with_it = kept + Pressure { vector: is_vector.into(), scalar: (!is_vector).into() };
            if if is_vector { with_it.vector <= room.vector } else { with_it.scalar <= room.scalar } {
                kept = with_it;
            } else {
                f.insert_in(Block::ENTRY, f.first(Block::ENTRY));
                f.move_to_cursor(inst);
            }
        }
        most = most.max(kept);
        if flow.loop_of(block).is_none() {
            kept = Pressure::default();
        }
    }
    most
}
