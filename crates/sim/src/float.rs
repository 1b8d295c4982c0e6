//! Binary floating-point formats, and arithmetic that rounds exactly in each mode.
//!
//! Every value is held as an `f64`. For narrower formats a result is first rounded to odd in `f64`, which
//! keeps enough to round it once more without error.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    TowardZero,
    Down,
    Up,
}

impl Rounding {
    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Self::NearestEven => value.round_ties_even(),
            Self::NearestAway => value.round(),
            Self::TowardZero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }

    fn soft(self) -> Round {
        match self {
            Self::NearestEven => Round::NearestTiesToEven,
            Self::NearestAway => Round::NearestTiesToAway,
            Self::TowardZero => Round::TowardZero,
            Self::Down => Round::TowardNegative,
            Self::Up => Round::TowardPositive,
        }
    }
}

/// What a format keeps its greatest encodings for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reserved {
    InfinityAndNan,
    Nan,
    /// None of them: the one NaN stands in the place of -0, and the bias is one greater.
    NegativeZero,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    exponent_bits: u8,
    fraction_bits: u8,
    reserved: Reserved,
}

const fn format(exponent_bits: u8, fraction_bits: u8, reserved: Reserved) -> Format {
    Format { exponent_bits, fraction_bits, reserved }
}

pub const F64: Format = format(11, 52, Reserved::InfinityAndNan);
pub const F32: Format = format(8, 23, Reserved::InfinityAndNan);
pub const TF32: Format = format(8, 10, Reserved::InfinityAndNan);
pub const F16: Format = format(5, 10, Reserved::InfinityAndNan);
pub const BF16: Format = format(8, 7, Reserved::InfinityAndNan);
pub const E5M2: Format = format(5, 2, Reserved::InfinityAndNan);
pub const E4M3: Format = format(4, 3, Reserved::Nan);
pub const E5M2_FNUZ: Format = format(5, 2, Reserved::NegativeZero);
pub const E4M3_FNUZ: Format = format(4, 3, Reserved::NegativeZero);
pub const E3M2: Format = format(3, 2, Reserved::Nothing);
pub const E2M3: Format = format(2, 3, Reserved::Nothing);
pub const E2M1: Format = format(2, 1, Reserved::Nothing);

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

fn hard(value: Double) -> f64 {
    f64::from_bits(value.to_bits() as u64)
}

impl Format {
    pub fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub fn bits(self) -> u32 {
        u32::from(1 + self.exponent_bits + self.fraction_bits)
    }

    pub fn fraction_bits(self) -> u32 {
        self.fraction_bits.into()
    }

    /// The one NaN that arithmetic gives; the greatest number, in a format that has no NaN.
    pub fn nan(self) -> u64 {
        self.sign_bit() - 1
    }

    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - i32::from(self.reserved == Reserved::NegativeZero)
    }

    fn greatest_bits(self) -> u64 {
        match self.reserved {
            Reserved::InfinityAndNan => self.nan() - (1 << self.fraction_bits),
            Reserved::Nan => self.nan() - 1,
            Reserved::NegativeZero | Reserved::Nothing => self.nan(),
        }
    }

    pub fn greatest(self) -> f64 {
        self.decode(self.greatest_bits())
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..1 << self.fraction_bits).contains(&(bits & self.nan()))
    }

    /// Turns a subnormal number into a zero of the same sign.
    pub fn flush(self, bits: u64) -> u64 {
        if self.is_subnormal(bits) { bits & self.sign_bit() } else { bits }
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            F64 => f64::from_bits(bits),
            F32 => f32::from_bits(bits as u32).into(),
            _ => self.decode_narrow(bits),
        }
    }

    fn decode_narrow(self, bits: u64) -> f64 {
        let unsigned = bits & self.nan();
        let magnitude = if self.reserved == Reserved::NegativeZero && unsigned == 0 && bits & self.sign_bit() != 0 {
            f64::NAN
        } else if unsigned <= self.greatest_bits() {
            let binade = (unsigned >> self.fraction_bits).saturating_sub(1);
            let scale = power_of_two(binade as i32 + self.least_exponent() - i32::from(self.fraction_bits));
            (unsigned - (binade << self.fraction_bits)) as f64 * scale
        } else if self.reserved == Reserved::InfinityAndNan && unsigned == self.greatest_bits() + 1 {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if bits & self.sign_bit() == 0 { magnitude } else { -magnitude }
    }

    #[inline]
    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            _ if self.reserved == Reserved::NegativeZero => self.encode_without_negative_zero(value, rounding),
            _ if value.is_nan() => self.nan(),
            (F64, _) => value.to_bits(),
            (F32, Rounding::NearestEven) => (value as f32).to_bits().into(),
            _ => self.encode_narrow(value, rounding),
        }
    }

    /// What overflows becomes the NaN.
    fn encode_without_negative_zero(self, value: f64, rounding: Rounding) -> u64 {
        let half_step = (self.greatest() - self.decode(self.greatest_bits() - 1)) / 2.0;
        if value.is_nan() || value.abs() >= self.greatest() + half_step {
            return self.sign_bit();
        }
        Some(self.encode_narrow(value, rounding)).filter(|&bits| bits != self.sign_bit()).unwrap_or(0)
    }

    fn encode_narrow(self, value: f64, rounding: Rounding) -> u64 {
        let negative = value.is_sign_negative();
        let sign = if negative { self.sign_bit() } else { 0 };
        let infinity = (self.greatest_bits() + 1).min(self.nan());
        if value.is_infinite() {
            return sign | infinity;
        }
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(self.least_exponent());
        let significand = rounding.to_integer(value * power_of_two(i32::from(self.fraction_bits) - exponent));
        // A significand that rounds up to the next power of two carries into the exponent.
        let unsigned = (((exponent - self.least_exponent()) as u64) << self.fraction_bits) + significand.abs() as u64;
        let inward =
            matches!((rounding, negative), (Rounding::TowardZero, _) | (Rounding::Down, false) | (Rounding::Up, true));
        sign | unsigned.min(if inward { self.greatest_bits() } else { infinity })
    }

    // The operations below give a value that `encode`, in the same mode, turns into the exact result.

    #[inline]
    pub fn add(self, a: f64, b: f64, rounding: Rounding) -> f64 {
        match (self, rounding) {
            (F64 | F32, Rounding::NearestEven) => a + b,
            (F64, _) => hard(soft(a).add_r(soft(b), rounding.soft()).value),
            _ => sum_to_odd(a, b, rounding),
        }
    }

    #[inline]
    pub fn multiply(self, a: f64, b: f64, rounding: Rounding) -> f64 {
        if self.is_directed_double(rounding) { hard(soft(a).mul_r(soft(b), rounding.soft()).value) } else { a * b }
    }

    #[inline]
    pub fn multiply_add(self, a: f64, b: f64, c: f64, rounding: Rounding) -> f64 {
        match (self, rounding) {
            (F64, Rounding::NearestEven) => a.mul_add(b, c),
            (F64, _) => hard(soft(a).mul_add_r(soft(b), soft(c), rounding.soft()).value),
            _ => sum_to_odd(a * b, c, rounding),
        }
    }

    /// An inexact quotient or root of narrow numbers is never within an `f64`'s error of a rounding boundary.
    pub fn divide(self, a: f64, b: f64, rounding: Rounding) -> f64 {
        if self.is_directed_double(rounding) { hard(soft(a).div_r(soft(b), rounding.soft()).value) } else { a / b }
    }

    pub fn square_root(self, a: f64, rounding: Rounding) -> f64 {
        let root = a.sqrt();
        if !self.is_directed_double(rounding) || !root.is_normal() {
            return root;
        }
        // Scaled, so that the residue cannot underflow.
        let scale = if a < 1.0 { power_of_two(200) } else { 1.0 };
        let excess = (root * scale).mul_add(root * scale, -a * scale * scale);
        match rounding {
            Rounding::Up if excess < 0.0 => root.next_up(),
            Rounding::Down | Rounding::TowardZero if excess > 0.0 => root.next_down(),
            _ => root,
        }
    }

    /// Converts an integer of at most 64 bits and a sign.
    pub fn integer(self, value: i128, rounding: Rounding) -> f64 {
        let magnitude = value.unsigned_abs() as u64;
        let exact = if magnitude >> 53 == 0 {
            magnitude
        } else if self == F64 {
            return hard(Double::from_i128_r(value, rounding.soft()).value);
        } else {
            magnitude & !0x7ff | u64::from(magnitude & 0x7ff != 0) << 11
        };
        if value < 0 { -(exact as f64) } else { exact as f64 }
    }

    fn is_directed_double(self, rounding: Rounding) -> bool {
        self == F64 && rounding != Rounding::NearestEven
    }
}

/// The sum if it is exact, or else that neighbour of it whose last bit is set.
#[inline]
fn sum_to_odd(a: f64, b: f64, rounding: Rounding) -> f64 {
    let sum = a + b;
    if sum == 0.0 && rounding == Rounding::Down {
        return -(-a - b);
    }
    let b_part = sum - a;
    let error = (a - (sum - b_part)) + (b - b_part);
    if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if error > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::{BFloat, Half, Single};

    use super::*;
    use crate::memory::Noise;

    fn agrees_with_soft_floats<F: Float>(format: Format) {
        let mut noise = Noise::default();
        let mask = format.sign_bit() | format.nan();
        let edges = [0, 1, format.greatest_bits(), format.greatest_bits() + 1, 1 << format.fraction_bits];
        for round in 0..20_000 {
            let mut bits = [(); 3].map(|()| match noise.word() % 8 {
                0 => edges[noise.word() as usize % edges.len()] | noise.word() & format.sign_bit(),
                _ => noise.word() & mask,
            });
            if round % 4 == 0 {
                bits[1] = bits[0] ^ format.sign_bit() ^ (noise.word() % 4);
            }
            let [a, b, c] = bits.map(|bits| format.decode(bits));
            let [x, y, z] = bits.map(|bits| F::from_bits(bits.into()));
            let integer = i128::from(noise.word() as i64 >> (noise.word() % 64));
            for mode in [Rounding::NearestEven, Rounding::TowardZero, Rounding::Down, Rounding::Up] {
                for (name, ours, theirs) in [
                    ("add", format.add(a, b, mode), x.add_r(y, mode.soft())),
                    ("multiply", format.multiply(a, b, mode), x.mul_r(y, mode.soft())),
                    ("divide", format.divide(a, b, mode), x.div_r(y, mode.soft())),
                    ("multiply_add", format.multiply_add(a, b, c, mode), x.mul_add_r(y, z, mode.soft())),
                    ("integer", format.integer(integer, mode), F::from_i128_r(integer, mode.soft())),
                ] {
                    let expected = if theirs.value.is_nan() { format.nan() } else { theirs.value.to_bits() as u64 };
                    assert_eq!(format.encode(ours, mode), expected, "{name} {mode:?} {bits:x?} {integer}");
                }
            }
        }
    }

    #[test]
    fn narrow_arithmetic_rounds_once() {
        agrees_with_soft_floats::<Half>(F16);
        agrees_with_soft_floats::<BFloat>(BF16);
        agrees_with_soft_floats::<Single>(F32);
    }
}
