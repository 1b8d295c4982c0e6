//! Gives locals that are never alive together one place in the frame, and drops the lifetime markers.
//!
//! ```text
//! LIFETIME_START %a ... LIFETIME_END %a ; LIFETIME_START %b ... LIFETIME_END %b      =>      %b is %a
//! ```

use smallvec::SmallVec;
use tercet_mir::generic::{ENTRY, G_FRAME_INDEX, LIFETIME_END, LIFETIME_START};
use tercet_mir::{Block, Flow, Function, Inst, Slot, refill};

use crate::Context;

/// A set of the largest marked slots. The others keep places of their own.
type Set = u128;
/// Liveness settles in about as many sweeps as loops nest. A function that needs more shares nothing.
const MOST_SWEEPS: usize = 8;

#[derive(Default)]
pub(crate) struct Buffers {
    /// For each slot, its bit.
    bits: Vec<Set>,
    /// For each block, the slots whose last marker there is a start and an end, and those alive on entry.
    blocks: Vec<(Set, Set, Set)>,
    /// With the block's position, whether it is a start, and the slot.
    markers: Vec<(u32, Inst, bool, Slot)>,
}

pub fn share_slots(cx: &mut Context<'_>) {
    let (f, buffers) = (&mut cx.f, &mut cx.buffers.share_slots);
    buffers.markers.clear();

    let mut understood = !f.frame.returns_twice;
    for inst in std::mem::take(&mut f.frame.lifetime_markers) {
        let (address, starts) = (f.reg(inst, 0), f.opcode(inst) == LIFETIME_START);
        debug_assert!(starts || f.opcode(inst) == LIFETIME_END);
        match f.produced_by(address, G_FRAME_INDEX).filter(|&frame| f.operand(frame, 2).imm() == 0) {
            Some(frame) => {
                buffers.markers.push((cx.flow.position(f.block_of(inst)), inst, starts, f.operand(frame, 1).slot()))
            }
            None => understood = false,
        }
        f.erase(inst);
    }
    let mut slots: SmallVec<[Slot; 16]> =
        buffers.markers.iter().filter(|marker| marker.2).map(|marker| marker.3).collect();
    slots.sort_unstable_by_key(|&slot| (!f.frame[slot].bytes, slot));
    slots.dedup();
    slots.truncate(Set::BITS as usize);
    if !understood || slots.len() < 2 {
        return;
    }
    refill(&mut buffers.bits, f.frame.objects.len(), 0);
    slots.iter().enumerate().for_each(|(index, slot)| buffers.bits[slot.0 as usize] = 1 << index);
    // Within a block, the markers' ids rise.
    buffers.markers.sort_unstable();
    if let Some(conflicts) = buffers.conflicts(&cx.flow, slots.len()) {
        merge(f, &slots, &conflicts, &buffers.bits);
    }
}

impl Buffers {
    /// For each slot, those that may be alive when it starts.
    fn conflicts(&mut self, flow: &Flow, count: usize) -> Option<SmallVec<[Set; 16]>> {
        refill(&mut self.blocks, flow.order.len(), (0, 0, 0));
        for &(position, _, starts, slot) in &self.markers {
            let (bit, (started, ended, _)) = (self.bits[slot.0 as usize], &mut self.blocks[position as usize]);
            (*started, *ended) = if starts { (*started | bit, *ended & !bit) } else { (*started & !bit, *ended | bit) };
        }
        (0..MOST_SWEEPS).find(|_| !self.sweep(flow))?;
        let mut conflicts = SmallVec::from_elem(0, count);
        for markers in self.markers.chunk_by(|a, b| a.0 == b.0) {
            let mut alive = self.blocks[markers[0].0 as usize].2;
            for (starts, bit) in markers.iter().map(|marker| (marker.2, self.bits[marker.3.0 as usize])) {
                if starts && bit != 0 {
                    conflicts[bit.trailing_zeros() as usize] |= alive;
                }
                alive = if starts { alive | bit } else { alive & !bit };
            }
        }
        Some(conflicts)
    }

    /// Says whether a later sweep would find more.
    fn sweep(&mut self, flow: &Flow) -> bool {
        let mut again = false;
        for (position, &block) in flow.order.iter().enumerate() {
            let (started, ended, entering) = self.blocks[position];
            let leaving = entering & !ended | started;
            for target in flow.successors(block).iter().map(|edge| flow.position(edge.block) as usize) {
                again |= target <= position && leaving & !self.blocks[target].2 != 0;
                self.blocks[target].2 |= leaving;
            }
        }
        again
    }
}

/// Each slot moves into the first larger one whose tenants it never meets.
fn merge(f: &mut Function, slots: &[Slot], conflicts: &[Set], bits: &[Set]) {
    // Each host, its tenants, and what conflicts with them.
    let mut hosts = SmallVec::<[(Slot, Set, Set); 16]>::new();
    let mut homes = SmallVec::<[Slot; 16]>::new();
    for (index, (&slot, &own)) in slots.iter().zip(conflicts).enumerate() {
        let at = hosts.iter().position(|host| host.1 & own == 0 && host.2 >> index & 1 == 0).unwrap_or_else(|| {
            hosts.push((slot, 0, 0));
            hosts.len() - 1
        });
        let (host, tenants, excluded) = &mut hosts[at];
        (*tenants, *excluded) = (*tenants | 1 << index, *excluded | own);
        f.frame[*host].align = f.frame[*host].align.max(f.frame[slot].align);
        homes.push(*host);
    }
    let mut next = f.first(Block::ENTRY);
    while let Some(inst) = next.filter(|&inst| f.opcode(inst) != ENTRY) {
        next = f.next(inst);
        if f.opcode(inst) == G_FRAME_INDEX
            && let Some(&home) = homes.get(bits[f.operand(inst, 1).slot().0 as usize].trailing_zeros() as usize)
        {
            f.set_operand(inst, 1, home.into());
        }
    }
}
