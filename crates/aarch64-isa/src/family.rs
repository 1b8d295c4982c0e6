//! Advanced SIMD instructions, each with a row for several arrangements.
//!
//! A family has its mnemonic as its name. `_LANE` marks the form that takes one lane of its last register, `_IMMEDIATE`
//! the one with a constant, `_ZERO` a compare with zero, and `_PAIR` the one that combines two lanes into a scalar.

use tercet_mir::{Opcode, Type};

include!(concat!(env!("OUT_DIR"), "/families.rs"));

/// The vectors 8b, 16b, 4h, 8h, 2s, 4s and 2d, then the scalars d (or 1d), b, h and s. An instruction that widens or
/// narrows goes by its narrow side, and if that fills a register it works on the upper half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrangement(u8);

impl Arrangement {
    /// For lanes of 8 to 64 bits, in a register of 128 bits or of 64.
    #[inline]
    pub const fn vector(lane_bits: u32, is_full: bool) -> Self {
        Self(2 * (lane_bits.trailing_zeros() as u8 - 3) + (is_full != (lane_bits == 64)) as u8)
    }

    pub const fn scalar(bits: u32) -> Self {
        Self(if bits == 64 { 7 } else { bits.trailing_zeros() as u8 + 5 })
    }

    /// For a vector that fills 64 or 128 bits, or a scalar of 8 to 64.
    #[inline]
    pub const fn of(ty: Type) -> Self {
        if ty.is_vector() { Self::vector(ty.element_bits(), ty.bits() == 128) } else { Self::scalar(ty.bits()) }
    }

    pub const fn lane_bits(self) -> u32 {
        8 << if self.0 < 8 { self.0 / 2 } else { self.0 - 8 }
    }

    pub const fn is_full(self) -> bool {
        matches!(self.0, 1 | 3 | 5 | 6)
    }

    pub const fn is_scalar(self) -> bool {
        self.0 >= 7
    }

    /// The same lanes, in 128 bits.
    pub const fn full(self) -> Self {
        Self::vector(self.lane_bits(), true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Family(u16);

impl Family {
    #[inline]
    pub fn at(self, arrangement: Arrangement) -> Option<Opcode> {
        let row = MEMBERS[usize::from(self.0)][usize::from(arrangement.0)];
        (row != u16::MAX).then(|| Opcode(Opcode::FIRST_TARGET + row))
    }

    /// The inverse of [`Self::at`].
    #[inline]
    pub fn of(opcode: Opcode) -> Option<(Self, Arrangement)> {
        let place = *PLACES.get(usize::from(opcode.0.wrapping_sub(Opcode::FIRST_TARGET)))?;
        (place != u16::MAX).then_some((Self(place >> 4), Arrangement(place as u8 & 15)))
    }
}
