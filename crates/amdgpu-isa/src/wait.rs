//! The immediate of `s_waitcnt`.

use crate::{Generation, Isa};

/// How many operations of each kind may still be in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCounts {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

/// The position and width of `vmcnt`'s low part, of its high part, of `expcnt` and of `lgkmcnt`.
fn places(generation: Generation) -> [(u8, u8); 4] {
    match generation {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => [(0, 4), (14, 0), (4, 3), (8, 4)],
        Generation::Gfx10_3 => [(0, 4), (14, 2), (4, 3), (8, 6)],
        Generation::Gfx11 | Generation::Gfx12 => [(10, 4), (14, 2), (0, 3), (4, 6)],
        _ => [(0, 4), (14, 2), (4, 3), (8, 4)],
    }
}

impl WaitCounts {
    /// The greatest counts, which wait for nothing.
    pub fn greatest(isa: Isa) -> Self {
        Self::decode(isa, u16::MAX)
    }

    pub fn decode(isa: Isa, immediate: u16) -> Self {
        let [low, high, exp, lgkm] =
            places(isa.generation()).map(|(at, width)| (immediate >> at & ((1 << width) - 1)) as u8);
        Self { vm: high << 4 | low, exp, lgkm }
    }

    /// A count that is too great becomes the greatest.
    pub fn encode(self, isa: Isa) -> u16 {
        let most = Self::greatest(isa);
        let vm = self.vm.min(most.vm);
        let parts = [vm & 15, vm >> 4, self.exp.min(most.exp), self.lgkm.min(most.lgkm)];
        parts.into_iter().zip(places(isa.generation())).map(|(part, (at, _))| u16::from(part) << at).sum()
    }
}
