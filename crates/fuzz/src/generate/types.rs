//! The types that generated code works on, and their interesting values.

use std::fmt;

use ethnum::U256;
use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Integer,
    Float,
    BFloat,
    /// Into this address space.
    Pointer(u8),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub kind: Kind,
    /// Of one lane.
    pub bits: u32,
    /// `None` for a scalar.
    pub lanes: Option<u32>,
}

pub const BFLOAT: Type = Type { kind: Kind::BFloat, bits: 16, lanes: None };

pub const fn int(bits: u32) -> Type {
    Type { kind: Kind::Integer, bits, lanes: None }
}

pub const fn float(bits: u32) -> Type {
    Type { kind: Kind::Float, bits, lanes: None }
}

pub const fn pointer(space: u8) -> Type {
    Type { kind: Kind::Pointer(space), bits: 64, lanes: None }
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// As lanes and bits: those that fill a register come twice, then short, long and odd ones.
#[rustfmt::skip]
const INTEGER_SHAPES: &[(u32, u32)] = &[
    (8, 8), (16, 8), (4, 16), (8, 16), (2, 32), (4, 32), (1, 64), (2, 64), (8, 8), (16, 8), (4, 16), (8, 16), (2, 32),
    (4, 32), (2, 64), (2, 8), (4, 8), (2, 16), (1, 32), (32, 8), (16, 16), (8, 32), (16, 32), (4, 64), (3, 8), (3, 32),
    (7, 16), (3, 64), (4, 1), (8, 1), (16, 1), (4, 7), (2, 24), (2, 33), (2, 128),
];
#[rustfmt::skip]
const FLOAT_SHAPES: &[(u32, u32)] = &[
    (2, 32), (4, 32), (2, 64), (4, 32), (2, 64), (1, 64), (3, 32), (8, 32), (4, 64), (4, 16), (2, 16), (2, 16), (8, 16),
    (3, 16), (5, 32), (1, 32),
];

impl Type {
    pub fn any_integer(rng: &mut Rng) -> Self {
        let (any, wide) = (rng.u32(1..=128), rng.u32(129..=256));
        int(pick(rng, &[1, 7, 8, 8, 16, 16, 24, 32, 32, 32, 33, 64, 64, 64, 65, 128, 128, any, any, wide]))
    }

    pub fn any_float(rng: &mut Rng) -> Self {
        if rng.u32(..10) == 0 { BFLOAT } else { float(pick(rng, &[16, 16, 32, 32, 32, 64, 64, 64, 128])) }
    }

    pub fn any_integer_vector(rng: &mut Rng) -> Self {
        let (lanes, bits) =
            if rng.u32(..12) == 0 { (rng.u32(1..10), rng.u32(1..=64)) } else { pick(rng, INTEGER_SHAPES) };
        int(bits).times(lanes)
    }

    pub fn any_float_vector(rng: &mut Rng) -> Self {
        let (lanes, bits) = pick(rng, FLOAT_SHAPES);
        if bits == 16 && rng.u32(..4) == 0 { BFLOAT } else { float(bits) }.times(lanes)
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::BFloat)
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind, Kind::Pointer(_))
    }

    pub const fn times(self, lanes: u32) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    pub fn element(self) -> Self {
        Self { lanes: None, ..self }
    }

    /// The same shape with another element.
    pub fn of(self, element: Self) -> Self {
        Self { lanes: self.lanes, ..element }
    }

    pub fn count(self) -> u32 {
        self.lanes.unwrap_or(1)
    }

    /// The type with whole bytes in which a value goes in and out.
    pub fn container(self) -> Self {
        Self { bits: self.bits.next_power_of_two().max(8), ..self }
    }

    pub fn bytes(self) -> usize {
        (self.container().bits / 8 * self.count()) as usize
    }

    fn fraction_bits(self) -> u32 {
        match self.bits {
            16 if self.kind == Kind::BFloat => 7,
            16 => 10,
            32 => 23,
            64 => 52,
            _ => 112,
        }
    }

    pub fn largest_exponent(self) -> u32 {
        (1 << (self.bits - self.fraction_bits() - 2)) - 1
    }

    pub fn power_of_two(self, exponent: u32) -> u128 {
        u128::from(self.largest_exponent() + exponent) << self.fraction_bits()
    }

    pub fn quiet_nan(self) -> u128 {
        self.power_of_two(self.largest_exponent() + 1) | 1 << (self.fraction_bits() - 1)
    }

    /// One lane, as the little-endian bytes of its container. An integer has noise above its bits.
    pub fn edge_value(self, rng: &mut Rng) -> Vec<u8> {
        let length = self.element().bytes();
        if self.is_float() {
            return self.edge_float(rng).to_le_bytes()[..length].to_vec();
        }
        let (bits, inverted, small) = (self.bits, rng.bool(), rng.u32(..70));
        let boundary = pick(rng, &[bits - 1, bits - 1, 7, 8, 12, 15, 16, 31, 32, 63, 64, small]) % bits;
        let (kind, shift, short) = (rng.u32(..9), rng.u32(..bits), rng.u32(..4096));
        let (noise, below) = (U256::from_words(rng.u128(..), rng.u128(..)), |count: u32| (U256::ONE << count) - 1);
        let pattern = match kind {
            0 => U256::ZERO,
            1 => U256::ONE,
            2 => small.into(),
            3 => below(boundary),
            4 => U256::ONE << boundary,
            5 => below(small / 2) << shift,
            6 => (short << (12 * (small & 1))).into(),
            _ => noise,
        };
        let own = U256::MAX >> (256 - bits);
        (if inverted { !pattern } else { pattern } & own | noise & !own).to_le_bytes()[..length].to_vec()
    }

    fn edge_float(self, rng: &mut Rng) -> u128 {
        let (fraction, largest) = (self.fraction_bits(), self.largest_exponent());
        let infinity = self.power_of_two(largest + 1);
        let magnitude = match rng.u32(..10) {
            0 => 0,
            1 => pick(rng, &[infinity, infinity - 1, self.quiet_nan(), 1, 1 << fraction]),
            2 => {
                self.power_of_two(pick(rng, &[0, 0, 1, 7, 8, 15, 24, 31, 32, 53, 63, 64]).min(largest)) - rng.u128(..2)
            }
            3..6 => (self.power_of_two(rng.u32(..6)) - (1 << fraction)) | rng.u128(..16) << (fraction - 4),
            6..9 => self.power_of_two(rng.u32(..largest.min(70))) | rng.u128(..1 << fraction),
            _ => rng.u128(..infinity),
        };
        magnitude | u128::from(rng.bool()) << (self.bits - 1)
    }

    /// How IR spells one lane, given as little-endian bytes.
    pub fn spell(self, bytes: &[u8]) -> String {
        let mut padded = [0; 32];
        padded[..bytes.len()].copy_from_slice(bytes);
        let (high, low) = (U256::from_le_bytes(padded) & U256::MAX >> (256 - self.bits)).into_words();
        match (self.is_float(), self.bits) {
            (false, 1) => (low == 1).to_string(),
            (false, ..=128) => ((low << (128 - self.bits)) as i128 >> (128 - self.bits)).to_string(),
            (false, _) => format!("u0x{high:X}{low:032X}"),
            (true, 16) => format!("0x{}{low:04X}", if self.kind == Kind::BFloat { 'R' } else { 'H' }),
            (true, 32) => format!("0x{:016X}", f64::from(f32::from_bits(low as u32)).to_bits()),
            (true, 64) => format!("0x{low:016X}"),
            (true, _) => format!("0xL{:016X}{:016X}", low as u64, low >> 64),
        }
    }

    /// How the name of an intrinsic spells the type.
    pub fn mangled(self) -> String {
        let lanes = self.lanes.map_or(String::new(), |lanes| format!("v{lanes}"));
        match self.kind {
            Kind::Integer => format!("{lanes}i{}", self.bits),
            Kind::Float => format!("{lanes}f{}", self.bits),
            Kind::BFloat => format!("{lanes}bf16"),
            Kind::Pointer(space) => format!("{lanes}p{space}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.kind, self.bits) {
            (Some(lanes), ..) => write!(f, "<{lanes} x {}>", self.element()),
            (_, Kind::Integer, bits) => write!(f, "i{bits}"),
            (_, Kind::Pointer(0), _) => f.write_str("ptr"),
            (_, Kind::Pointer(space), _) => write!(f, "ptr addrspace({space})"),
            (_, Kind::BFloat, _) => f.write_str("bfloat"),
            (_, _, 16) => f.write_str("half"),
            (_, _, 32) => f.write_str("float"),
            (_, _, 64) => f.write_str("double"),
            _ => f.write_str("fp128"),
        }
    }
}
