//! Division by a constant, as a multiplication by its scaled reciprocal.
//!
//! With `m` the rounded-up `2^s / d`, `x * m >> s` is the quotient for all `x` below `2^n` if `m * d - 2^s <= 2^(s - n)`.

use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Reg, Type, ops};

use super::known_bits::low_bits;
use super::{Combiner, Outcome};

/// The multiplier and the smallest shift, from `least` on, that divide every number of `bits` bits by `divisor`.
fn reciprocal(divisor: u64, bits: u32, least: u32) -> Option<(u128, u32)> {
    let divisor = u128::from(divisor);
    let with_shift = |shift: u32| ((1u128 << shift).div_ceil(divisor), shift);
    (least.max(bits)..128)
        .map(with_shift)
        .find(|&(multiplier, shift)| multiplier * divisor - (1 << shift) <= 1 << (shift - bits))
}

/// The inverse of an odd number modulo 2^64. Each step doubles the number of right bits.
fn inverse(odd: i64) -> i64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(guess))))
}

impl Combiner<'_> {
    pub(super) fn divide(&mut self, inst: Inst, opcode: Opcode, value: Reg, divisor: i64) -> Outcome {
        let bits = self.f.ty(value).bits();
        let signed = matches!(opcode, G_SDIV | G_SREM) && !(divisor > 0 && self.is_non_negative(value));
        let magnitude = if signed { divisor.unsigned_abs() } else { divisor as u64 & low_bits(bits) };
        let twos = i64::from(magnitude.trailing_zeros());
        let wants_remainder = matches!(opcode, G_UREM | G_SREM);
        let quotient = if wants_remainder && !signed && magnitude.is_power_of_two() {
            return self.rewrite_with(inst, G_AND, value, magnitude as i64 - 1);
        } else if self.is_exact(inst) {
            let shifted = self.f.binary_with(if signed { G_ASHR } else { G_LSHR }, value, twos);
            self.f.binary_with(
                G_MUL,
                shifted,
                inverse(if signed { divisor >> twos } else { (magnitude >> twos) as i64 }),
            )
        } else if magnitude >> (bits - 1) != 0 {
            return Outcome::Nothing;
        } else if !signed {
            self.unsigned_quotient(value, magnitude)
        } else {
            let (positive, zero) = (self.signed_quotient(value, magnitude), self.f.constant(self.f.ty(value), 0));
            if divisor < 0 { self.f.binary(G_SUB, zero, positive) } else { positive }
        };
        if !wants_remainder {
            return Outcome::Same(quotient);
        }
        let product = self.f.binary_with(G_MUL, quotient, divisor);
        self.rewrite(inst, G_SUB, ops![value, product])
    }

    /// The product of a value and a multiplier of the same width, shifted right by at least that width.
    fn high_product(&mut self, signed: bool, value: Reg, multiplier: i64, shift: u32) -> Reg {
        let ty = self.f.ty(value);
        let (high, extend, right) = if signed { (G_SMULH, G_SEXT, G_ASHR) } else { (G_UMULH, G_ZEXT, G_LSHR) };
        if self.target.supports(high, ty) {
            let product = self.f.binary_with(high, value, multiplier);
            return self.f.binary_with(right, product, (shift - ty.bits()).into());
        }
        let (wide, spare) = (self.f.convert(extend, Type::I64, value), 64 - ty.bits());
        let product = self.f.binary_with(
            G_MUL,
            wide,
            if signed { multiplier << spare >> spare } else { multiplier & low_bits(ty.bits()) as i64 },
        );
        let shifted = self.f.binary_with(right, product, shift.into());
        self.f.convert(G_TRUNC, ty, shifted)
    }

    /// The divisor is below half the type's range.
    fn unsigned_quotient(&mut self, value: Reg, divisor: u64) -> Reg {
        let (width, bits) = (self.f.ty(value).bits(), 64 - self.known(value).possible.leading_zeros());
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

    fn signed_quotient(&mut self, value: Reg, divisor: u64) -> Reg {
        let width = self.f.ty(value).bits();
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
