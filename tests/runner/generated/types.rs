//! The types that generated code works on, and their interesting values.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub is_float: bool,
    /// Of one lane.
    pub bits: u32,
    /// `None` for a scalar.
    pub lanes: Option<u32>,
}

pub const fn int(bits: u32) -> Type {
    Type { is_float: false, bits, lanes: None }
}

pub const fn float(bits: u32) -> Type {
    Type { is_float: true, bits, lanes: None }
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
const FLOAT_SHAPES: &[(u32, u32)] =
    &[(2, 32), (4, 32), (2, 64), (4, 32), (2, 64), (1, 64), (3, 32), (8, 32), (4, 64), (4, 16)];

impl Type {
    pub fn any_integer(rng: &mut Rng) -> Self {
        int(pick(rng, &[1, 7, 8, 8, 16, 16, 24, 32, 32, 32, 33, 64, 64, 64, 65, 128, 128, 200]))
    }

    pub fn any_float(rng: &mut Rng) -> Self {
        float(pick(rng, &[16, 32, 32, 32, 64, 64, 64, 128]))
    }

    pub fn any_integer_vector(rng: &mut Rng) -> Self {
        let (lanes, bits) = pick(rng, INTEGER_SHAPES);
        int(bits).times(lanes)
    }

    pub fn any_float_vector(rng: &mut Rng) -> Self {
        let (lanes, bits) = pick(rng, FLOAT_SHAPES);
        float(bits).times(lanes)
    }

    pub fn times(self, lanes: u32) -> Self {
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
        if self.is_float {
            return self.edge_float(rng).to_le_bytes()[..length].to_vec();
        }
        let (bits, inverted, small) = (self.bits, rng.bool(), rng.u32(..70));
        let boundary = pick(rng, &[bits - 1, bits - 1, 7, 8, 12, 15, 16, 31, 32, 63, 64, small]) % bits;
        let (kind, shift, short) = (rng.u32(..9), rng.u32(..bits), rng.u32(..4096));
        let mut bytes = vec![0; length];
        for at in 0..length as u32 * 8 {
            let bit = match kind {
                _ if at >= bits => rng.bool(),
                0 => inverted,
                1 => inverted ^ (at == 0),
                2 => inverted ^ (at < 8 && small >> at & 1 == 1),
                3 => inverted ^ (at < boundary),
                4 => inverted ^ (at == boundary),
                5 => inverted ^ (shift..shift + small / 2).contains(&at),
                6 => inverted ^ (at < 24 && short << (12 * (small & 1)) >> at & 1 == 1),
                _ => rng.bool(),
            };
            bytes[at as usize / 8] |= u8::from(bit) << (at % 8);
        }
        bytes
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
        (self.bits as usize..256).for_each(|at| padded[at / 8] &= !(1 << (at % 8)));
        let [low, high] = [0, 16].map(|at| u128::from_le_bytes(padded[at..at + 16].try_into().unwrap()));
        match (self.is_float, self.bits) {
            (false, 1) => (low == 1).to_string(),
            (false, ..=128) => ((low << (128 - self.bits)) as i128 >> (128 - self.bits)).to_string(),
            (false, _) => format!("u0x{high:X}{low:032X}"),
            (true, 16) => format!("0xH{low:04X}"),
            (true, 32) => format!("0x{:016X}", f64::from(f32::from_bits(low as u32)).to_bits()),
            (true, 64) => format!("0x{low:016X}"),
            (true, _) => format!("0xL{:016X}{:016X}", low as u64, low >> 64),
        }
    }

    /// How the name of an intrinsic spells the type.
    pub fn mangled(self) -> String {
        let lanes = self.lanes.map_or(String::new(), |lanes| format!("v{lanes}"));
        format!("{lanes}{}{}", if self.is_float { 'f' } else { 'i' }, self.bits)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.is_float, self.bits) {
            (Some(lanes), ..) => write!(f, "<{lanes} x {}>", self.element()),
            (_, false, bits) => write!(f, "i{bits}"),
            (_, _, 16) => f.write_str("half"),
            (_, _, 32) => f.write_str("float"),
            (_, _, 64) => f.write_str("double"),
            _ => f.write_str("fp128"),
        }
    }
}
