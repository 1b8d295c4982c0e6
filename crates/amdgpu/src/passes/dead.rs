//! Erases the instructions whose results nothing reads, in one sweep from the end. SCC counts as a result.

use tercet_codegen::Context;
use tercet_mir::generic::ENTRY;
use tercet_mir::{Operand, Properties, Role};

use crate::pseudo::G_INPUT;

/// Unless `phis` is set, those are left to the allocator, which finds the unused ones anyway.
pub fn erase_dead(cx: &mut Context<'_>, phis: bool) {
    let (f, kept) =
        (&mut cx.f, Properties::STORES | Properties::SIDE_EFFECTS | Properties::CALL | Properties::TERMINATOR);
    for &block in cx.flow.order.iter().rev() {
        let (mut next, mut scc_is_read) = (f.last(block), false);
        while let Some(inst) = next {
            next = f.previous(inst);
            let (opcode, properties) = (f.opcode(inst), f.properties(inst));
            let is_needed = |operand: &Operand| match *operand {
                Operand::Virtual { role, reg, .. } => role.contains(Role::DEF) && !f.is_unused(reg),
                Operand::Physical { role, .. } => role.contains(Role::DEF),
                _ => false,
            };
            let stays = properties.intersects(kept)
                || f.operands(inst).iter().any(is_needed)
                || scc_is_read && properties.contains(Properties::WRITES_FLAGS)
                || opcode.is_phi() && !phis
                || matches!(opcode, ENTRY | G_INPUT)
                || f.is_ordered(inst);
            if stays {
                scc_is_read = properties.contains(Properties::READS_FLAGS)
                    || scc_is_read && !properties.contains(Properties::WRITES_FLAGS);
            } else {
                f.erase(inst);
            }
        }
    }
}
