//! The instructions that make and take down a frame, with the marks from which its unwind rules follow.

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::{FP, SP, ZR};
use tercet_mir::{Function, Operand, PhysReg, ops};

use super::frame::{Layout, add_offset};
use crate::pseudo::{CFI_CFA, CFI_RESTORED, CFI_SAVED};
use crate::select::Access;

/// The largest offset of a pair of saved registers.
const PAIR_REACH: i64 = 504;
const PAGE_BYTES: i64 = 4096;
/// What a callee may assume to be the most untouched stack above it.
const UNPROBED_BYTES: i64 = 1024;

impl Layout {
    /// Whether one change of the stack pointer makes the whole frame.
    fn is_one_step(&self) -> bool {
        !self.is_dynamic && self.local_bytes > 0 && self.local_bytes + self.save_bytes <= PAIR_REACH
            || self.saves.is_empty()
    }

    /// The register and the offset that give the caller's stack pointer while the frame exists.
    pub fn frame_address(&self) -> (PhysReg, i64) {
        if self.is_dynamic { (FP, self.save_bytes) } else { (SP, self.save_bytes + self.local_bytes) }
    }
}

fn mark_frame_address(f: &mut Function, (register, offset): (PhysReg, i64)) {
    let offset = f.immediate(offset);
    f.emit(CFI_CFA, ops![register, offset]);
}

/// Saves or restores one or two registers at an offset. With `moves`, the stack pointer moves by that offset, before a
/// save and after a restore.
fn transfer(f: &mut Function, saves: bool, (first, second): (PhysReg, Option<PhysReg>), offset: i64, moves: bool) {
    let vector = first > SP;
    let access = Access::plain(vector, 8, saves);
    let data = |register: PhysReg| if saves { register.into() } else { Operand::physical_def(register) };
    let (moved, units) = (Operand::physical_def(SP), (offset / 8) as i32);
    match (second, moves) {
        (Some(second), false) => f.emit(access.pair.unwrap_or(STPXi), ops![data(first), data(second), SP, units]),
        (Some(second), true) => {
            let opcode = [[LDPXpost, LDPDpost], [STPXpre, STPDpre]][usize::from(saves)][usize::from(vector)];
            f.emit(opcode, ops![moved, data(first), data(second), SP, units])
        }
        (None, false) => f.emit(access.scaled, ops![data(first), SP, units]),
        (None, true) => f.emit(access.writing_back(saves), ops![moved, data(first), SP, offset as i32]),
    };
}

/// Adds `bytes` to a frame that has `so_far`.
fn grow(f: &mut Function, layout: &Layout, mut so_far: i64, bytes: i64) {
    let (end, probes) = (so_far + bytes, layout.probes && bytes > UNPROBED_BYTES);
    while so_far < end {
        let step = if probes { PAGE_BYTES.min(end - so_far) } else { bytes };
        so_far += step;
        add_offset(f, SP, SP, -step);
        if !layout.is_dynamic {
            mark_frame_address(f, (SP, so_far));
        }
        if probes {
            f.emit(STRXui, ops![ZR, SP, 0]);
        }
    }
}

pub fn enter(f: &mut Function, layout: &Layout) {
    let one_step = layout.is_one_step();
    let below = if one_step { layout.local_bytes } else { 0 };
    if one_step {
        grow(f, layout, 0, below + layout.save_bytes);
    }
    for &(first, second, offset) in &layout.saves {
        let moves = offset == 0 && !one_step;
        transfer(f, true, (first, second), if moves { -layout.save_bytes } else { below + i64::from(offset) }, moves);
        if moves {
            mark_frame_address(f, (SP, layout.save_bytes));
        }
    }
    f.emit(CFI_SAVED, &[]);
    if layout.has_frame_pointer {
        add_offset(f, FP, SP, below);
    }
    if layout.is_dynamic {
        mark_frame_address(f, layout.frame_address());
    }
    if !one_step && layout.local_bytes > 0 {
        grow(f, layout, layout.save_bytes, layout.local_bytes);
    }
}

pub fn leave(f: &mut Function, layout: &Layout) {
    let one_step = layout.is_one_step();
    let below = if one_step { layout.local_bytes } else { 0 };
    if !one_step && (layout.is_dynamic || layout.local_bytes > 0) {
        if layout.is_dynamic {
            add_offset(f, SP, FP, 0)
        } else {
            add_offset(f, SP, SP, layout.local_bytes)
        }
        mark_frame_address(f, (SP, layout.save_bytes));
    }
    for &(first, second, offset) in layout.saves.iter().rev() {
        let moves = offset == 0 && !one_step;
        transfer(f, false, (first, second), if moves { layout.save_bytes } else { below + i64::from(offset) }, moves);
    }
    if one_step {
        add_offset(f, SP, SP, below + layout.save_bytes);
    }
    f.emit(CFI_RESTORED, &[]);
}
