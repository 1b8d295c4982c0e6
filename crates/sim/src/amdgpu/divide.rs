//! The steps of an exact division, which keep Newton's iteration clear of overflow and of subnormal numbers.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{FloatConvert, StatusAnd};

use super::arithmetic::{Input, Output};
use crate::float::F64;

fn soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

pub fn scale_by(value: f64, exponent: i32) -> f64 {
    f64::from_bits(soft(value).scalbn(exponent.clamp(-5000, 5000)).to_bits() as u64)
}

/// As `frexp` gives it; zero for a zero, an infinity or a NaN.
pub fn exponent(value: f64) -> i32 {
    if value == 0.0 || !value.is_finite() { 0 } else { soft(value).ilogb() + 1 }
}

/// The power of two that scales, the difference of exponents that is near overflow, the least normal exponent, and the
/// bits of precision.
fn limits(input: &Input) -> (i32, i32, i32, i32) {
    if input.format == F64 { (128, 768, -1021, 53) } else { (64, 96, -125, 24) }
}

/// Scales the first source, which is the denominator or the numerator that follow it. The flag says that the quotient
/// must be scaled back.
pub fn scale(input: &Input) -> Output {
    let [value, denominator, numerator] = input.x;
    let (step, near_overflow, least, precision) = limits(input);
    let (above, below) = (exponent(numerator), exponent(denominator));
    let has_tiny_inverse = denominator.is_finite() && denominator.abs() > scale_by(1.0, 1 - least);
    let has_tiny_quotient = denominator.is_finite() && scale_by(numerator.abs(), 1 - least) < denominator.abs();
    let only = |which: f64, step: i32| if value == which { step } else { 0 };
    let (power, flag) = match () {
        _ if numerator == 0.0 || denominator == 0.0 => return Output::Carry(input.format.nan(), false),
        _ if above - below >= near_overflow => (only(denominator, step), true),
        _ if below < least => (step, false),
        _ if has_tiny_inverse && has_tiny_quotient => (only(denominator, -step), true),
        _ if has_tiny_inverse => (-step, false),
        _ if has_tiny_quotient => (only(numerator, step), true),
        _ if above - least < precision => (step, false),
        _ => (0, false),
    };
    Output::Carry(input.format.encode(scale_by(value, power), input.rounding), flag)
}

/// A fused multiply-add that undoes the scaling before it rounds.
pub fn finish(input: &Input) -> Output {
    let [a, b, c] = input.x;
    let step = if c.abs() >= 2.0 { limits(input).0 } else { -limits(input).0 };
    let power = if input.flag { step } else { 0 };
    if input.format != F64 || !input.flag {
        return Output::Float(scale_by(input.format.multiply_add(a, b, c, input.rounding), power));
    }
    let [a, b, c] = input.x.map(|value| FloatConvert::<Quad>::convert(soft(value), &mut false).value);
    let narrow: StatusAnd<Double> = a.mul_add(b, c).value.scalbn(power).convert(&mut false);
    Output::Float(f64::from_bits(narrow.value.to_bits() as u64))
}

/// Gives the quotient its sign, and the special cases their results.
pub fn fix_up(input: &Input) -> Output {
    let [quotient, denominator, numerator] = input.x;
    let is_special = |value: f64| value == 0.0 || !value.is_finite();
    let (_, _, least, precision) = limits(input);
    let vanishes = exponent(numerator) - exponent(denominator) < least - precision - 1;
    let plain = numerator / denominator;
    let is_plain = is_special(numerator) || is_special(denominator) || vanishes;
    Output::Float(if is_plain {
        plain
    } else {
        if quotient.is_nan() { f64::INFINITY } else { quotient }.copysign(plain)
    })
}
