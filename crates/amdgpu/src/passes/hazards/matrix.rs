//! The wait states between an MFMA and what touches its registers.

use tercet_amdgpu_isa::{Features, Format, Generation, Isa, MatrixUnit, Slot, Traits};

use super::Step;
use crate::instruction::{Access, Span};

/// By what the later instruction does with the result.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Distances {
    /// A product adds to exactly these registers.
    in_place: u8,
    /// A product adds to some of them.
    sum: u8,
    factor: u8,
    read: u8,
    store: u8,
    write: u8,
    /// Not of the result: before the registers that it adds to are overwritten.
    pub addend: u8,
}

impl Distances {
    pub fn new(isa: Isa, unit: MatrixUnit, passes: u8) -> Self {
        let uniform =
            |in_place, sum, all, addend| Self { in_place, sum, factor: all, read: all, store: all, write: all, addend };
        let in_place = if passes == 2 { 2 } else { 0 };
        match (isa.generation(), unit) {
            (Generation::Gfx908, _) => {
                Self { factor: 4, write: passes - 1, ..uniform(0, 2, passes + 2, passes.saturating_sub(3)) }
            }
            (_, MatrixUnit::Double) if passes == 4 => Self { store: 9, ..uniform(4, 4, 6, 0) },
            (_, MatrixUnit::Double) => Self { store: 18, write: 11, ..uniform(0, passes + 1, passes + 3, 0) },
            (Generation::Gfx90a, _) => uniform(0, passes + 1, passes + 3, passes - 1),
            (_, MatrixUnit::Single) => uniform(in_place, passes, passes + 2, 0),
            _ if isa.supports(Features::CDNA4) => {
                uniform(in_place, passes + 2, passes + 3 + u8::from(passes > 2), passes - 1)
            }
            _ => uniform(in_place, passes + 1, passes + 3, passes - 1),
        }
    }

    pub fn longest(self) -> u8 {
        self.read.max(self.store).max(self.factor)
    }

    pub(super) fn before(self, result: Span, step: &Step, access: &Access) -> u8 {
        let footprint = &step.footprint;
        if footprint.format() != Some(Format::Matrix) {
            return match access.writes {
                _ if step.is_assembly => self.longest(),
                true => self.write,
                false if step.is_vector => self.read,
                false => self.store,
            };
        }
        let sum = if footprint.is(Traits::SPARSE) { Slot::Dst } else { Slot::Src2 };
        match access.slot {
            Some(slot) if slot == sum && access.span == result => self.in_place,
            Some(slot) if slot == sum => self.sum,
            Some(Slot::Dst) | None => 0,
            Some(_) => self.factor,
        }
    }
}
