//! Integers wider than 64 bits, as 64-bit words with the lowest first.

use smallvec::smallvec;
use tercet_ir::{IntPredicate, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, ops};

use super::{Extend, Parts, Translator};

impl Translator<'_> {
    fn is_zero(&self, word: Reg) -> bool {
        self.f.constant_value(word) == Some(0)
    }

    /// A sum or a difference of two words, and its carry or borrow as a word.
    fn word_with_carry(&mut self, opcode: Opcode, a: Reg, b: Reg) -> (Reg, Reg) {
        if self.is_zero(b) {
            return (a, b);
        }
        if opcode == G_ADD && self.is_zero(a) {
            return (b, a);
        }
        let result = self.f.binary(opcode, a, b);
        let carry = if opcode == G_ADD {
            self.f.compare(IntPredicate::Ult, result, a)
        } else {
            self.f.compare(IntPredicate::Ult, a, b)
        };
        (result, self.f.convert(G_ZEXT, Type::I64, carry))
    }

    pub(super) fn wide_add(&mut self, opcode: Opcode, a: &[Reg], b: &[Reg]) -> Parts {
        let mut carry = self.f.constant(Type::I64, 0);
        let words = a.iter().zip(b).map(|(&a, &b)| {
            let (partial, first) = self.word_with_carry(opcode, a, b);
            let (word, second) = self.word_with_carry(opcode, partial, carry);
            carry = self.word_with_carry(G_ADD, first, second).0;
            word
        });
        words.collect()
    }

    /// Whether `above` repeats the sign of `word`.
    fn is_sign_of(&self, above: Reg, word: Reg) -> bool {
        self.f.with_constant(above, G_ASHR) == Some((word, 63))
    }

    pub(super) fn wide_multiply(&mut self, a: &[Reg], b: &[Reg]) -> Parts {
        if a.len() == 2 && self.is_sign_of(a[1], a[0]) && self.is_sign_of(b[1], b[0]) {
            return smallvec![self.f.binary(G_MUL, a[0], b[0]), self.f.binary(G_SMULH, a[0], b[0])];
        }
        let mut product = self.small(a, 0);
        for (row, &x) in a.iter().enumerate() {
            let mut carry = self.f.constant(Type::I64, 0);
            for (sum, &y) in product[row..].iter_mut().zip(b) {
                let zero = [x, y].into_iter().find(|&word| self.is_zero(word));
                let low = zero.unwrap_or_else(|| self.f.binary(G_MUL, x, y));
                let high = zero.unwrap_or_else(|| self.f.binary(G_UMULH, x, y));
                let (partial, first) = self.word_with_carry(G_ADD, *sum, low);
                let (word, second) = self.word_with_carry(G_ADD, partial, carry);
                let high = self.word_with_carry(G_ADD, high, first).0;
                (*sum, carry) = (word, self.word_with_carry(G_ADD, high, second).0);
            }
        }
        product
    }

    /// `a` and `b` are extended to whole words.
    pub(super) fn wide_compare(&mut self, predicate: IntPredicate, a: &[Reg], b: &[Reg]) -> Reg {
        let top = a.len() - 1;
        let all = |value| b.iter().all(|&word| self.f.constant_value(word) == Some(value));
        if predicate == IntPredicate::Slt && all(0) || predicate == IntPredicate::Sgt && all(-1) {
            return self.f.compare(predicate, a[top], b[top]);
        }
        let mut result = self.f.compare(predicate.unsigned(), a[0], b[0]);
        for index in 1..=top {
            let here = self.f.compare(if index == top { predicate } else { predicate.unsigned() }, a[index], b[index]);
            result = match predicate {
                IntPredicate::Eq => self.f.binary(G_AND, result, here),
                IntPredicate::Ne => self.f.binary(G_OR, result, here),
                _ => {
                    let equal = self.f.compare(IntPredicate::Eq, a[index], b[index]);
                    self.f.select(equal, result, here)
                }
            };
        }
        result
    }

    /// An amount that is not poison fits the lowest word.
    pub(super) fn wide_shift(&mut self, opcode: Opcode, bits: u32, value: &[Reg], amount: Reg) -> Parts {
        let extend = match opcode {
            G_SHL => Extend::Any,
            G_LSHR => Extend::Zero,
            _ => Extend::Sign,
        };
        let mut words = self.extend_top(value, bits, extend);
        let fill = if opcode == G_ASHR {
            self.f.binary_with(G_ASHR, words[words.len() - 1], 63)
        } else {
            self.f.constant(Type::I64, 0)
        };
        let by_words = |words: &[Reg], count: usize| -> Parts {
            let source =
                |index: usize| if opcode == G_SHL { index.wrapping_sub(count) } else { index.saturating_add(count) };
            (0..words.len()).map(|index| words.get(source(index)).copied().unwrap_or(fill)).collect()
        };
        if let Some(amount) = self.f.constant_value(amount) {
            let (count, rest) = ((amount as u64 / 64).min(words.len() as u64) as usize, amount as u32 % 64);
            let (own, neighbours) = (by_words(&words, count), by_words(&words, count + 1));
            let join = |(&word, &neighbour): (&Reg, &Reg)| match opcode {
                _ if rest == 0 || word == fill && neighbour == fill => word,
                _ if neighbour == fill && (opcode != G_ASHR || word == words[words.len() - 1]) => {
                    self.f.binary_with(opcode, word, rest.into())
                }
                G_SHL => self.f.build(G_FSHR, Type::I64, ops![word, neighbour, 64 - rest]),
                _ => self.f.build(G_FSHR, Type::I64, ops![neighbour, word, rest]),
            };
            return own.iter().zip(&neighbours).map(join).collect();
        }
        for count in (0..).map(|power| 1 << power).take_while(|&count| count < value.len()) {
            let bit = self.f.binary_with(G_AND, amount, 64 * count as i64);
            let moves = self.f.compare_with(IntPredicate::Ne, bit, 0);
            words = self.select(moves, &by_words(&words, count), &words);
        }
        let rest = self.f.binary_with(G_AND, amount, 63);
        let others = self.f.binary_with(G_XOR, rest, 63);
        let (own, back) = if opcode == G_SHL { (G_SHL, G_LSHR) } else { (G_LSHR, G_SHL) };
        let neighbours = by_words(&words, 1);
        let join = |(&word, &neighbour): (&Reg, &Reg)| {
            // In two steps, so that an amount of 0 brings in nothing.
            let first_step = self.f.binary_with(back, neighbour, 1);
            let (kept, incoming) = (self.f.binary(own, word, rest), self.f.binary(back, first_step, others));
            self.f.binary(G_OR, kept, incoming)
        };
        words.iter().zip(&neighbours).map(join).collect()
    }

    pub(super) fn wide_divide(&mut self, opcode: Opcode, bits: u32, a: &[Reg], b: &[Reg]) -> Result<Parts> {
        let (signed, wants_quotient) = (matches!(opcode, G_SDIV | G_SREM), matches!(opcode, G_UDIV | G_SDIV));
        let extend = if signed { Extend::Sign } else { Extend::Zero };
        let (a, b) = (self.extend_top(a, bits, extend), self.extend_top(b, bits, extend));
        if a.len() == 2 && self.rules.has_library {
            let name = [["__umodti3", "__udivti3"], ["__modti3", "__divti3"]][usize::from(signed)]
                [usize::from(wants_quotient)];
            return self.call_library(name, Type::I128, &[(Type::I128, &a), (Type::I128, &b)]);
        }
        let bits = self.register_bits(&a);
        if !signed {
            return Ok(self.divide_in_a_loop(&a, &b)[usize::from(wants_quotient)].clone());
        }
        let (dividend, divisor) = (self.integer(G_ABS, bits, &a, &a)?, self.integer(G_ABS, bits, &b, &b)?);
        let result = &self.divide_in_a_loop(&dividend, &divisor)[usize::from(wants_quotient)];
        let sign = if wants_quotient { self.integer(G_XOR, bits, &a, &b)? } else { a };
        let (negative, zero) = (self.is_negative(bits, &sign), self.small(result, 0));
        let negated = self.wide_add(G_SUB, &zero, result);
        Ok(self.select(negative, &negated, result))
    }

    /// The remainder and the quotient, one bit a turn. The dividend is shifted up into the remainder, and the bits of
    /// the quotient come in below it.
    fn divide_in_a_loop(&mut self, dividend: &[Reg], divisor: &[Reg]) -> [Parts; 2] {
        let (count, zero, one) = (dividend.len(), self.f.constant(Type::I64, 0), self.f.constant(Type::I64, 1));
        let turns = self.f.constant(Type::I64, 64 * count as i64);
        let initial: Parts = dividend.iter().copied().chain(std::iter::repeat_n(zero, count)).chain([turns]).collect();
        let (open, after) = (self.open_loop(&initial), self.new_block());
        let phis = &open.phis;
        // One more word, because doubling the remainder can carry out of it.
        let pair: Parts = phis[..2 * count].iter().copied().chain([zero]).collect();
        let mut next = self.wide_shift(G_SHL, 64 * pair.len() as u32, &pair, one);
        let divisor: Parts = divisor.iter().copied().chain([zero]).collect();
        let fits = self.wide_compare(IntPredicate::Uge, &next[count..], &divisor);
        let reduced = self.wide_add(G_SUB, &next[count..], &divisor);
        let remainder = self.select(fits, &reduced, &next[count..]);
        next[count..].copy_from_slice(&remainder);
        let bit = self.f.convert(G_ZEXT, Type::I64, fits);
        next[0] = self.f.binary(G_OR, next[0], bit);
        next[2 * count] = self.f.binary_with(G_ADD, phis[2 * count], -1);
        let more = self.f.compare(IntPredicate::Ne, next[2 * count], zero);
        self.f.branch(more, open.header.into(), after.into());
        self.close_loop(&open, &initial, &next, after);
        [Parts::from_slice(&next[count..2 * count]), Parts::from_slice(&next[..count])]
    }
}
