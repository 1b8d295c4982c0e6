//! The numbering of values: globals, then the module's constants, then a function's arguments, constants and results.

use super::codes::unknown;
use crate::{Result, Type, Value};

/// What a value's number stands for.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub value: Value,
    pub ty: Type,
    /// What a typed pointer points to; void if that is not known.
    pub pointee: Type,
}

#[derive(Clone, Copy)]
pub struct Values<'v> {
    /// Those of the module, while a function is read.
    pub outer: &'v [Slot],
    pub inner: &'v [Slot],
}

impl<'v> Values<'v> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.outer.len() + self.inner.len()
    }

    #[inline(always)]
    pub fn find(self, id: usize) -> Option<&'v Slot> {
        let (slots, index) = std::hint::select_unpredictable(
            id < self.outer.len(),
            (self.outer, id),
            (self.inner, id.wrapping_sub(self.outer.len())),
        );
        slots.get(index)
    }

    #[inline(always)]
    pub fn get(self, id: u64) -> Result<Slot> {
        usize::try_from(id).ok().and_then(|id| self.find(id)).copied().ok_or_else(|| unknown("value number", id))
    }
}
