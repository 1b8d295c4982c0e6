//! Once the vector ALU of gfx12 has read an SGPR, it may keep a stale copy of that pair. From then on, a write to the
//! pair must be waited for before anything reads it.

use tercet_amdgpu_isa::{Format, Traits};

use super::Step;
use super::dependences::{NO_WAIT, SCALAR_RESULTS, VECTOR_MASKS, VECTOR_VCC};
use crate::instruction::Span;
use crate::machine::{M0, VCC};

const VCC_BITS: u128 = 3 << VCC.0;
const EVEN: u128 = u128::MAX / 3;

/// Each has a bit for each SGPR.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sgprs {
    copied: u128,
    /// Those among them whose write by the scalar or the vector ALU has not been waited for.
    by_scalar: u128,
    by_vector: u128,
}

fn bits(span: Span) -> u128 {
    if span.first < M0 { ((1 << span.len) - 1) << span.first.0 } else { 0 }
}

impl Sgprs {
    /// After code that is not known, which has waited for its own writes.
    pub const UNKNOWN: Self = Self { copied: u128::MAX, by_scalar: 0, by_vector: 0 };

    pub fn merge(&mut self, other: &Self) -> bool {
        let before = *self;
        self.copied |= other.copied;
        self.by_scalar |= other.by_scalar;
        self.by_vector |= other.by_vector;
        *self != before
    }

    pub fn wait(&mut self, immediate: i32) {
        let waits_for = |counter: i32| immediate & !counter == 0;
        if waits_for(SCALAR_RESULTS) {
            self.by_scalar = 0;
        }
        if waits_for(VECTOR_VCC) {
            self.by_vector &= !VCC_BITS;
        }
        if waits_for(VECTOR_MASKS) {
            self.by_vector &= VCC_BITS;
        }
    }

    /// Goes past an instruction, and gives the immediate of the `s_wait_alu` that must come before it.
    pub(super) fn step(&mut self, step: &Step) -> i32 {
        let (footprint, format) = (&step.footprint, step.footprint.format());
        if matches!(format, Some(Format::Smem | Format::Buffer)) && footprint.is(Traits::LOADS) {
            // These wait for all such writes by themselves.
            self.wait(0);
        }
        // The other instructions outside the table are the sequences that `emit` makes of scalar ones.
        if !step.is_vector && !format.is_none_or(Format::is_scalar_alu) {
            return NO_WAIT;
        }
        let (mut read, mut written) = (0, 0);
        for access in &footprint.accesses {
            *if access.writes { &mut written } else { &mut read } |= bits(access.span);
        }
        let suspect = if step.leaves { u128::MAX } else { read };
        // The scalar ALU waits for the vector ALU's results by itself.
        let from_vector = if step.is_vector || step.leaves { self.by_vector & suspect } else { 0 };
        let waits = [
            (self.by_scalar & suspect, SCALAR_RESULTS),
            (from_vector & VCC_BITS, VECTOR_VCC),
            (from_vector & !VCC_BITS, VECTOR_MASKS),
        ];
        let wait = waits.iter().filter(|wait| wait.0 != 0).fold(NO_WAIT, |all, wait| all & wait.1);
        self.wait(wait);
        if step.is_vector {
            let pairs = (read | read >> 1) & EVEN;
            self.copied |= pairs | pairs << 1;
            self.by_vector |= written & self.copied;
        } else if format.is_some() {
            self.wait(if read & self.by_vector & VCC_BITS != 0 { VECTOR_VCC } else { NO_WAIT });
            self.wait(if read & self.by_vector & !VCC_BITS != 0 { VECTOR_MASKS } else { NO_WAIT });
        }
        if step.leaves {
            *self = Self { by_scalar: footprint.writes().take(1).map(bits).sum(), ..Self::UNKNOWN };
        } else if !step.is_vector || step.is_assembly {
            self.by_scalar |= written & self.copied;
        }
        wait
    }
}
