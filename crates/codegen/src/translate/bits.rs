//! Counting, reversing and funnel-shifting bits at any width.

use smallvec::smallvec;
use tercet_ir::{IntPredicate, Result};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, ops};

use super::{Extend, Parts, Translator, unsupported};

impl Translator<'_> {
    /// A count or a reversal of a value that does not fill exactly one register.
    pub(super) fn bit_operation(&mut self, opcode: Opcode, bits: u32, value: &[Reg]) -> Result<Parts> {
        let (ty, all_bits) = (self.f.ty(value[0]), self.register_bits(value));
        if !self.target.supports(opcode, ty) {
            return unsupported(format_args!("{} at {ty}", INFO[usize::from(opcode.0)].name));
        }
        let spare = i64::from(all_bits - bits);
        if matches!(opcode, G_BSWAP | G_BITREVERSE) {
            let reversed: Parts = value.iter().rev().map(|&word| self.f.unary(opcode, word)).collect();
            let amount = self.small(value, spare);
            return self.integer(G_LSHR, all_bits, &reversed, &amount);
        }
        let mut words = self.extend_top(value, bits, if opcode == G_CTTZ { Extend::Any } else { Extend::Zero });
        if opcode == G_CTTZ {
            // The count starts at the last word, and stops at a bit set just above the value.
            words.reverse();
            if spare > 0 {
                words[0] = self.f.binary_with(G_OR, words[0], 1 << (bits % ty.bits()));
            }
        }
        let mut count = self.f.unary(opcode, words[0]);
        for &word in &words[1..] {
            let own = self.f.unary(opcode, word);
            let sum = self.f.binary(G_ADD, own, count);
            count = match opcode {
                G_CTPOP => sum,
                _ => {
                    let empty = self.f.compare_with(IntPredicate::Eq, word, 0);
                    self.f.select(empty, sum, own)
                }
            };
        }
        let mut result = self.small(value, 0);
        result[0] = if opcode == G_CTLZ && spare > 0 { self.f.binary_with(G_ADD, count, -spare) } else { count };
        Ok(result)
    }

    /// The upper (`left`) or lower half of `high:low`, shifted by `amount` modulo `bits`.
    pub(super) fn funnel_shift(&mut self, left: bool, bits: u32, [high, low, amount]: [&[Reg]; 3]) -> Result<Parts> {
        let unshifted = Parts::from_slice(if left { high } else { low });
        if bits == 1 {
            return Ok(unshifted);
        }
        let ty = self.f.ty(high[0]);
        if bits == ty.bits() && self.target.supports(G_ROTR, ty) {
            match self.f.constant_value(amount[0]).map(|amount| amount as u32 % bits) {
                Some(0) => return Ok(unshifted),
                Some(by) => {
                    return Ok(smallvec![self.f.build(
                        G_FSHR,
                        ty,
                        ops![high[0], low[0], if left { bits - by } else { by }]
                    )]);
                }
                None if high == low => {
                    let zero = self.f.constant(ty, 0);
                    let by = if left { self.f.binary(G_SUB, zero, amount[0]) } else { amount[0] };
                    return Ok(smallvec![self.f.binary(G_ROTR, high[0], by)]);
                }
                None => {}
            }
        }
        let (width, most, one) =
            (self.small(high, bits.into()), self.small(high, i64::from(bits) - 1), self.small(high, 1));
        let by = if bits.is_power_of_two() {
            self.integer(G_AND, bits, amount, &most)?
        } else {
            self.integer(G_UREM, bits, amount, &width)?
        };
        let rest = self.integer(G_SUB, bits, &most, &by)?;
        let (own, back, other) = if left { (G_SHL, G_LSHR, low) } else { (G_LSHR, G_SHL, high) };
        let kept = self.integer(own, bits, &unshifted, &by)?;
        // In two steps, so that an amount of 0 brings in nothing.
        let first_step = self.integer(back, bits, other, &one)?;
        let incoming = self.integer(back, bits, &first_step, &rest)?;
        self.integer(G_OR, bits, &kept, &incoming)
    }
}
