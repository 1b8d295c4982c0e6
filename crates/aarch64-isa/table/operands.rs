//! The vocabulary in which rows describe their operands.

use std::fmt;

pub use crate::expand::Table;
pub use crate::field::Class::{self, B, D, H, Q, S, W, X};
pub use crate::field::{Field, Kind};

/// The two widths of general registers: the class, the `sf` bit and the number of bits.
pub const WIDTHS: [(Class, u32, u8); 2] = [(W, 0, 32), (X, 1 << 31, 64)];

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{self:?}")
    }
}

/// Pairs each name with its mnemonic.
pub fn named<T>(rows: impl IntoIterator<Item = (&'static str, T)>) -> impl Iterator<Item = (&'static str, String, T)> {
    rows.into_iter().map(|(name, rest)| (name, name.to_lowercase(), rest))
}

/// An operand whose low `width` bits go to bit `at`.
pub const fn field(kind: Kind, at: u8, width: u8) -> Field {
    bits_from(kind, 0, at, width)
}

/// An operand whose `width` bits from bit `from` go to bit `at`.
pub const fn bits_from(kind: Kind, from: u8, at: u8, width: u8) -> Field {
    let (mask, rotation) = (((1 << width) - 1) << at, (32 + at - from) % 32);
    Field { kind, masks: [mask, 0], rotations: [rotation, 0], sign: 1, differs_from: 0 }
}

impl Field {
    /// Adds a second piece.
    pub const fn and_bits_from(mut self, from: u8, at: u8, width: u8) -> Self {
        let piece = bits_from(self.kind, from, at, width);
        (self.masks[1], self.rotations[1]) = (piece.masks[0], piece.rotations[0]);
        self
    }

    pub fn unlike(mut self, operands: &[u8]) -> Self {
        self.differs_from = operands.iter().map(|index| 1 << index).sum();
        self
    }
}

pub const fn register(class: Class, at: u8) -> Field {
    field(Kind::Register(class), at, 5)
}

pub const fn register_or_sp(class: Class, at: u8) -> Field {
    field(Kind::RegisterOrSp(class), at, 5)
}

pub const fn vector(class: Class, at: u8) -> Field {
    field(Kind::Vector { class, limit: 32 }, at, 5)
}

/// The usual places of a result and of three inputs.
pub const fn registers(class: Class) -> [Field; 4] {
    [register(class, 0), register(class, 5), register(class, 16), register(class, 10)]
}

pub const BASE: Field = register_or_sp(X, 5);
pub const CONDITION: Field = field(Kind::Condition, 12, 4);
pub const NZCV: Field = unsigned(0, 4);

pub const fn tied(result: u8) -> Field {
    field(Kind::Tied(result), 0, 0)
}

pub const fn unsigned(at: u8, width: u8) -> Field {
    field(Kind::Number { min: 0, max: (1 << width) - 1 }, at, width)
}

/// A number from 1 to `max` that is encoded as its negative.
pub const fn negated(max: u8, at: u8, width: u8) -> Field {
    Field { sign: -1, ..field(Kind::Number { min: 1, max: max as i32 }, at, width) }
}

pub const fn label(at: u8, bits: u8) -> Field {
    bits_from(Kind::Label { bits, scale: 2 }, 2, at, bits)
}
