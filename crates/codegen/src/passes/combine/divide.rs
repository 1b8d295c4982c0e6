//! Division and remainder by a constant.

use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Reg, ops};

use super::known_bits::low_bits;
use super::{Combiner, Outcome};
use crate::passes::division::Division;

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
            return self.rewrite_with(inst, G_AND, value, (magnitude - 1) as i64);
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
            let significant = 64 - self.known(value).possible.leading_zeros();
            Division { f: self.f, target: self.target }.unsigned_quotient(value, significant, magnitude)
        } else {
            let positive = Division { f: self.f, target: self.target }.signed_quotient(value, magnitude);
            let zero = self.f.constant(self.f.ty(value), 0);
            if divisor < 0 { self.f.binary(G_SUB, zero, positive) } else { positive }
        };
        if !wants_remainder {
            return Outcome::Same(quotient);
        }
        let product = self.f.binary_with(G_MUL, quotient, divisor);
        self.rewrite(inst, G_SUB, ops![value, product])
    }
}
