//! Decoded matrix instructions, and where the lanes of a warp keep a matrix's elements.

use super::code::{Access, Destination, Source};
use crate::float::{self, Format, Rounding};

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Float(Format, u32),
    /// A `float` whose last 13 bits do not count.
    Tensor32,
    Signed(u32),
    Unsigned(u32),
}

impl Element {
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "f64" => Self::Float(float::F64, 64),
            "f32" => Self::Float(float::F32, 32),
            "tf32" => Self::Tensor32,
            "f16" => Self::Float(float::F16, 16),
            "bf16" => Self::Float(float::BF16, 16),
            "e4m3" => Self::Float(float::E4M3, 8),
            "e5m2" => Self::Float(float::E5M2, 8),
            "s32" | "s8" | "s4" => Self::Signed(name[1..].parse().ok()?),
            "u8" | "u4" | "b1" => Self::Unsigned(name[1..].parse().ok()?),
            _ => return None,
        })
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Tensor32 => 32,
            Self::Float(_, bits) | Self::Signed(bits) | Self::Unsigned(bits) => bits,
        }
    }

    pub fn register_bits(self) -> u32 {
        self.bits().max(32)
    }

    pub fn per_register(self) -> usize {
        (self.register_bits() / self.bits()) as usize
    }

    /// A double holds every element exactly.
    pub fn value(self, raw: u64) -> f64 {
        match self {
            Self::Float(format, _) => format.decode(raw),
            Self::Tensor32 => float::F32.decode(raw & !0x1fff),
            Self::Signed(bits) => ((raw << (64 - bits)) as i64 >> (64 - bits)) as f64,
            Self::Unsigned(_) => raw as f64,
        }
    }

    /// The bits of a sum.
    pub fn encode(self, value: f64, saturates: bool) -> u64 {
        match self {
            Self::Float(format, _) => format.encode(value, Rounding::NearestEven),
            _ if saturates => u64::from(value as i32 as u32),
            _ => u64::from(value as i64 as u32),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// The first factor of `mma`.
    Left,
    Right,
    Sums,
    /// PTX does not say where `wmma` keeps its elements. Here they are dealt out row by row, and again if there is
    /// room.
    Opaque,
}

#[derive(Clone, Copy)]
pub struct Fragment {
    pub rows: usize,
    pub columns: usize,
    pub element: Element,
    pub placement: Placement,
    pub registers: usize,
}

impl Fragment {
    pub fn new(rows: usize, columns: usize, element: Element, placement: Placement) -> Self {
        Self { rows, columns, element, placement, registers: rows * columns / 32 / element.per_register() }
    }

    /// The row and the column of one part of one lane's register.
    pub fn position(&self, lane: usize, register: usize, part: usize) -> (usize, usize) {
        // Four lanes share a row of the left factor, or a column of the right one.
        let (quad, member, parts) = (lane / 4, lane % 4, self.element.per_register());
        let along = |run: usize| (4 * run + member) * parts + part;
        let index = register * parts + part;
        match self.placement {
            Placement::Left => (quad + 8 * (register % (self.rows / 8)), along(register / (self.rows / 8))),
            Placement::Right => (along(register), quad),
            Placement::Sums => (quad + 8 * (index / 2), 2 * member + index % 2),
            Placement::Opaque => {
                let dealt = lane * self.registers * parts + index;
                (dealt / self.columns % self.rows, dealt % self.columns)
            }
        }
    }
}

pub struct Product {
    pub result: (Fragment, Vec<Destination>),
    /// A, B and C.
    pub inputs: [(Fragment, Vec<Source>); 3],
    pub rounding: Rounding,
    pub saturates: bool,
    /// Whether bits are counted where they differ, not where both are set.
    pub counts_differences: bool,
}

/// The registers that a matrix goes to, or comes from.
pub enum Registers {
    Loaded(Vec<Destination>),
    Stored(Vec<Source>),
}

pub enum Matrix {
    Product(Product),
    /// `ldmatrix` and `stmatrix`: a square of 8 by 8 halfwords for each register, with a lane's address for each row.
    Squares {
        access: Access,
        transposes: bool,
        registers: Registers,
    },
    /// `movmatrix`.
    Transpose {
        result: Destination,
        source: Source,
    },
    /// `wmma.load` and `wmma.store`. The stride counts elements.
    Tile {
        access: Access,
        fragment: Fragment,
        by_columns: bool,
        stride: Source,
        registers: Registers,
    },
}
