//! The instructions that make and take down a frame, with the marks from which its unwind rules follow.

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::{FP, SP, ZR};
use tercet_mir::{Function, Operand, PhysReg, ops};

use super::frame::{Layout, add_offset};
use crate::machine::SCRATCH;
use crate::pseudo::{CFI_CFA, CFI_RESTORED, CFI_SAVED, CFI_SIGNED, PROBE_PAGES};
use crate::select::Access;

/// The largest offset of a pair of saved registers.
const PAIR_REACH: i64 = 504;
/// The largest step of a pointer in the access to one register.
const STEP_REACH: i64 = 240;
const PAGE_BYTES: i64 = 4096;
/// More pages than this are touched in a loop.
const MOST_UNROLLED_PAGES: i64 = 4;
/// What a callee may assume to be the most untouched stack above it.
const UNPROBED_BYTES: i64 = 1024;

impl Layout {
    /// Whether one change of the stack pointer makes the whole frame.
    fn is_one_step(&self) -> bool {
        !self.is_dynamic && self.local_bytes > 0 && self.local_bytes + self.save_bytes <= PAIR_REACH
            || self.saves.is_empty()
    }

    /// Whether the first save moves the stack pointer.
    fn pushes(&self) -> bool {
        !self.is_one_step() && self.save_bytes <= STEP_REACH && self.saved_bytes(self.saves[0].0) == 8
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
fn transfer(
    f: &mut Function,
    layout: &Layout,
    saves: bool,
    (first, second): (PhysReg, Option<PhysReg>),
    offset: i64,
    moves: bool,
) {
    let (vector, bytes) = (first > SP, layout.saved_bytes(first));
    let access = Access::plain(vector, bytes as u32, saves);
    let data = |register: PhysReg| if saves { register.into() } else { Operand::physical_def(register) };
    let (moved, units) = (Operand::physical_def(SP), offset as i32 / bytes);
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
    if probes && bytes > MOST_UNROLLED_PAGES * PAGE_BYTES {
        let pages = bytes & -PAGE_BYTES;
        so_far += pages;
        add_offset(f, SCRATCH, SP, -pages);
        if !layout.is_dynamic {
            mark_frame_address(f, (SCRATCH, so_far));
        }
        f.emit(PROBE_PAGES, &[]);
        if !layout.is_dynamic {
            mark_frame_address(f, (SP, so_far));
        }
    }
    while so_far < end {
        let step = if probes { PAGE_BYTES.min(end - so_far) } else { bytes };
        so_far += step;
        add_offset(f, SP, SP, -step);
        if !layout.is_dynamic || so_far == layout.save_bytes {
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
    if let Some(key) = layout.key {
        f.emit(HINT, ops![key.signing_hint()]);
        f.emit(CFI_SIGNED, &[]);
    }
    if !layout.pushes() {
        grow(f, layout, 0, below + layout.save_bytes);
    }
    for &(first, second, offset) in &layout.saves {
        let moves = offset == 0 && layout.pushes();
        transfer(
            f,
            layout,
            true,
            (first, second),
            if moves { -layout.save_bytes } else { below + i64::from(offset) },
            moves,
        );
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
        let moves = offset == 0 && layout.pushes();
        transfer(
            f,
            layout,
            false,
            (first, second),
            if moves { layout.save_bytes } else { below + i64::from(offset) },
            moves,
        );
    }
    if !layout.pushes() {
        add_offset(f, SP, SP, below + layout.save_bytes);
    }
    f.emit(CFI_RESTORED, &[]);
    if let Some(key) = layout.key {
        f.emit(CFI_SIGNED, &[]);
        f.emit(HINT, ops![key.checking_hint()]);
        f.emit(CFI_RESTORED, &[]);
    }
}
