//! The objects in a function's stack frame.

use std::ops::{Index, IndexMut};

use crate::{Inst, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Local,
    Spill,
    /// A stack protector's word, which lies above all locals.
    Guard,
    /// A stack argument of this function.
    Incoming,
}

#[derive(Clone, Copy, Debug)]
pub struct FrameObject {
    pub kind: SlotKind,
    pub bytes: u64,
    /// The base-2 logarithm of the alignment, which is at most the stack's own.
    pub align: u8,
    /// For an incoming argument, from the stack pointer on entry. Frame layout sets it for the others.
    pub offset: i64,
}

#[derive(Debug, Default)]
pub struct Frame {
    pub objects: Vec<FrameObject>,
    /// The stack that the function's own named parameters take.
    pub incoming_bytes: u64,
    /// The most stack that any call's arguments take.
    pub outgoing_bytes: u64,
    pub has_calls: bool,
    /// Whether the stack pointer moves by amounts that are known only at run time.
    pub has_dynamic_size: bool,
    /// Whether the program reads its frame record, which is then made on entry.
    pub address_taken: bool,
    /// Every `LIFETIME_START` and `LIFETIME_END`, so that finding them takes no sweep.
    pub lifetime_markers: Vec<Inst>,
    /// Whether a call may return twice, as `setjmp` does: then no slot is shared and the frame is made on entry.
    pub returns_twice: bool,
}

impl Frame {
    pub(crate) fn clear(&mut self) {
        self.objects.clear();
        *self = Self { objects: std::mem::take(&mut self.objects), ..Self::default() };
    }

    pub fn add(&mut self, kind: SlotKind, bytes: u64, align: u8) -> Slot {
        self.objects.push(FrameObject { kind, bytes, align, offset: 0 });
        Slot(self.objects.len() as u32 - 1)
    }

    pub fn add_incoming(&mut self, offset: u64, bytes: u64) -> Slot {
        let slot = self.add(SlotKind::Incoming, bytes, offset.trailing_zeros().min(4) as u8);
        self[slot].offset = offset as i64;
        slot
    }
}

impl Index<Slot> for Frame {
    type Output = FrameObject;

    #[inline]
    fn index(&self, slot: Slot) -> &FrameObject {
        &self.objects[slot.0 as usize]
    }
}

impl IndexMut<Slot> for Frame {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut FrameObject {
        &mut self.objects[slot.0 as usize]
    }
}
