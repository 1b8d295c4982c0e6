//! Division by a constant, as a multiplication by its scaled reciprocal.
//!
//! With `m` the rounded-up `2^s / d`, `x * m >> s` is the quotient for all `x` below `2^n` if
//! `m * d - 2^s <= 2^(s - n)`.

use tercet_mir::generic::*;
use tercet_mir::{Function, Reg, Type};

use crate::Target;

/// The multiplier and the smallest shift, from `least` on, that divide every number of `bits` bits by `divisor`.
fn reciprocal(divisor: u64, bits: u32, least: u32) -> Option<(u128, u32)> {
    let divisor = u128::from(divisor);
    let with_shift = |shift: u32| ((1u128 << shift).div_ceil(divisor), shift);
    (least.max(bits)..128)
        .map(with_shift)
        .find(|&(multiplier, shift)| multiplier * divisor - (1 << shift) <= 1 << (shift - bits))
}

/// Emits quotients of scalars, or of vectors for which the target has `G_UMULH` and `G_SMULH`.
pub struct Division<'a> {
    pub f: &'a mut Function,
    pub target: &'a dyn Target,
}

impl Division<'_> {
    /// The product of a value and a multiplier of the same width, shifted right by at least that width.
    fn high_product(&mut self, signed: bool, value: Reg, multiplier: i64, shift: u32) -> Reg {
        let ty = self.f.ty(value);
        let (high, extend, right) = if signed { (G_SMULH, G_SEXT, G_ASHR) } else { (G_UMULH, G_ZEXT, G_LSHR) };
        if self.target.supports(high, ty) {
            let product = self.f.binary_with(high, value, multiplier);
            return self.f.binary_with(right, product, (shift - ty.element_bits()).into());
        }
        let (wide, spare) = (self.f.convert(extend, Type::I64, value), 64 - ty.element_bits());
        let product = self.f.binary_with(
            G_MUL,
            wide,
            if signed { multiplier << spare >> spare } else { ((multiplier << spare) as u64 >> spare) as i64 },
        );
        let shifted = self.f.binary_with(right, product, shift.into());
        self.f.convert(G_TRUNC, ty, shifted)
    }

    /// The value has at most `bits` bits, and the divisor is below half the type's range.
    pub fn unsigned_quotient(&mut self, value: Reg, bits: u32, divisor: u64) -> Reg {
        let width = self.f.ty(value).element_bits();
        let twos = divisor.trailing_zeros();
        let Some((multiplier, shift)) = reciprocal(divisor, bits, width).filter(|_| !divisor.is_power_of_two()) else {
            return self.f.binary_with(G_LSHR, value, twos.into());
        };
        if multiplier >> width == 0 {
            return self.high_product(false, value, multiplier as i64, shift);
        }
        // The multiplier has one bit too many. A smaller dividend needs less.
        if let Some((multiplier, shift)) =
            reciprocal(divisor >> twos, bits - twos.min(bits), width).filter(|_| twos > 0)
        {
            let smaller = self.f.binary_with(G_LSHR, value, twos.into());
            return self.high_product(false, smaller, multiplier as i64, shift);
        }
        // The top bit adds the value itself. Halving first keeps the sum in range.
        let high = self.high_product(false, value, multiplier as i64, width);
        let difference = self.f.binary(G_SUB, value, high);
        let half = self.f.binary_with(G_LSHR, difference, 1);
        let mean = self.f.binary(G_ADD, high, half);
        self.f.binary_with(G_LSHR, mean, (shift - width - 1).into())
    }

    pub fn signed_quotient(&mut self, value: Reg, divisor: u64) -> Reg {
        let width = self.f.ty(value).element_bits();
        let top = i64::from(width) - 1;
        let Some((multiplier, shift)) = reciprocal(divisor, width - 1, width).filter(|_| !divisor.is_power_of_two())
        else {
            let twos = i64::from(divisor.trailing_zeros());
            if twos == 0 {
                return value;
            }
            let sign = if twos == 1 { value } else { self.f.binary_with(G_ASHR, value, top) };
            let bias = self.f.binary_with(G_LSHR, sign, i64::from(width) - twos);
            let biased = self.f.binary(G_ADD, value, bias);
            return self.f.binary_with(G_ASHR, biased, twos);
        };
        let floor = if multiplier >> top == 0 {
            self.high_product(true, value, multiplier as i64, shift)
        } else {
            // Read as signed, the multiplier is too small by 2^width.
            let high = self.high_product(true, value, multiplier as i64, width);
            let sum = self.f.binary(G_ADD, high, value);
            self.f.binary_with(G_ASHR, sum, (shift - width).into())
        };
        let is_negative = self.f.binary_with(G_LSHR, value, top);
        self.f.binary(G_ADD, floor, is_negative)
    }
}
