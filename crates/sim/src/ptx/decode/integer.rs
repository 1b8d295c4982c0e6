//! Integer arithmetic.

use super::{Decoded, Decoder};
use crate::ptx::code::{Assignment, CARRY, Operation, Source};
use crate::ptx::types::{B32, Kind, S32, Type, ones};

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Low,
    High,
    Wide,
}

impl Decoder<'_, '_> {
    fn arithmetic_type(&mut self, pairs: bool) -> Decoded<Type> {
        self.modifiers.type_where(|ty| matches!(ty.kind, Kind::Signed | Kind::Unsigned) && (pairs || !ty.pair))
    }

    pub(super) fn add_or_subtract(&mut self) -> Decoded {
        let subtracts = self.opcode.starts_with("sub");
        let (carry_in, carry_out) = (self.opcode.ends_with('c'), self.modifiers.take("cc"));
        let ty = self.arithmetic_type(self.opcode == "add" && !carry_out)?;
        if carry_in || carry_out {
            let sign = if subtracts { -1 } else { 1 };
            return self.with_carry(ty, 2, carry_in, carry_out, move |[a, b, _, carry]| {
                i128::from(a) + sign * (i128::from(b) + i128::from(carry))
            });
        }
        match (subtracts, ty == S32 && self.modifiers.take("sat")) {
            (false, false) if ty.pair => self.compute(ty, [ty; 2], move |inputs| ty.each(inputs, |[a, b]| a + b)),
            (false, false) => self.compute(ty, [ty; 2], |[a, b]| a.wrapping_add(b)),
            (true, false) => self.compute(ty, [ty; 2], |[a, b]| a.wrapping_sub(b)),
            (false, true) => self.compute(ty, [ty; 2], |[a, b]| S32.saturate(S32.value(a) + S32.value(b))),
            (true, true) => self.compute(ty, [ty; 2], |[a, b]| S32.saturate(S32.value(a) - S32.value(b))),
        }
    }

    /// `exact` gives the unbounded result from up to three operands and the carry.
    fn with_carry(
        &mut self,
        ty: Type,
        operands: usize,
        carry_in: bool,
        carry_out: bool,
        exact: impl Fn([u64; 4]) -> i128 + Copy + Send + Sync + 'static,
    ) -> Decoded {
        let destination = self.destination(ty)?;
        let mut sources = [self.linker.constant(0); 4];
        for source in &mut sources[..operands] {
            *source = self.source(ty)?;
        }
        if carry_in {
            sources[3] = Source::Register(CARRY.register);
        }
        let mut assignments = vec![Assignment::new(destination, sources, move |inputs| exact(inputs) as u64)];
        if carry_out {
            assignments.push(Assignment::new(CARRY, sources, move |inputs| (exact(inputs) >> ty.bits != 0).into()));
        }
        Ok(Operation::Compute(assignments))
    }

    pub(super) fn multiply(&mut self) -> Decoded {
        let part = self.modifiers.require(&[("lo", Part::Low), ("hi", Part::High), ("wide", Part::Wide)])?;
        let (ty, narrow) = (self.arithmetic_type(false)?, self.opcode.ends_with("24"));
        if part == Part::Wide && (ty.bits == 64 || narrow) || narrow && ty.bits != 32 {
            return Err("unknown instruction: this product does not exist for its type".into());
        }
        let factor = if narrow { Type { bits: 24, ..ty } } else { ty };
        let result = if part == Part::Wide { Type { bits: 2 * ty.bits, ..ty } } else { ty };
        let shift = if narrow { 16 } else { ty.bits };
        let product = move |a, b| match part {
            Part::High => (factor.value(a).wrapping_mul(factor.value(b)) >> shift) as u64,
            Part::Low | Part::Wide => factor.extend(a).wrapping_mul(factor.extend(b)),
        };
        if self.opcode.starts_with("mul") {
            return self.compute(result, [ty; 2], move |[a, b]| product(a, b));
        }
        let (carry_in, carry_out) = (self.opcode == "madc", self.modifiers.take("cc"));
        if carry_in || carry_out {
            self.with_carry(result, 3, carry_in, carry_out, move |[a, b, c, carry]| {
                i128::from(product(a, b) & ones(result.bits)) + i128::from(c) + i128::from(carry)
            })
        } else if ty == S32 && part == Part::High && self.modifiers.take("sat") {
            self.compute(ty, [ty; 3], move |[a, b, c]| S32.saturate(S32.value(product(a, b)) + S32.value(c)))
        } else {
            self.compute(result, [ty, ty, result], move |[a, b, c]| product(a, b).wrapping_add(c))
        }
    }

    pub(super) fn integer_arithmetic(&mut self) -> Decoded {
        let ty = self.arithmetic_type(matches!(self.opcode, "min" | "max"))?;
        // PTX leaves the result of a division by zero open, but it does not trap.
        let or_ones = |result: Option<i128>| result.map_or(u64::MAX, |value| value as u64);
        match self.opcode {
            "div" => self.compute(ty, [ty; 2], move |[a, b]| or_ones(ty.value(a).checked_div(ty.value(b)))),
            "rem" => self.compute(ty, [ty; 2], move |[a, b]| or_ones(ty.value(a).checked_rem(ty.value(b)))),
            "abs" => self.compute(ty, [ty], move |[a]| ty.value(a).unsigned_abs() as u64),
            "neg" => self.compute(ty, [ty], |[a]| a.wrapping_neg()),
            "sad" => {
                self.compute(ty, [ty; 3], move |[a, b, c]| c.wrapping_add(ty.value(a).abs_diff(ty.value(b)) as u64))
            }
            _ => {
                let floor = if ty.is_signed() && self.modifiers.take("relu") { 0 } else { i128::MIN };
                let greater = self.opcode == "max";
                let pick = move |[a, b]: [i128; 2]| if greater { a.max(b) } else { a.min(b) }.max(floor) as u64;
                self.compute(ty, [ty; 2], move |inputs| ty.each(inputs, |pair| pick(pair.map(|it| ty.value(it)))))
            }
        }
    }

    pub(super) fn dot_product(&mut self) -> Decoded {
        let (terms, first_byte) =
            if self.opcode == "dp4a" { (4, 0) } else { (2, self.modifiers.require(&[("lo", 0), ("hi", 2)])?) };
        let left = Type { bits: 32 / terms, ..self.modifiers.word_type()? };
        let right = Type { bits: 8, ..self.modifiers.word_type()? };
        self.compute(B32, [B32; 3], move |[a, b, c]| {
            let term = |index| left.value(a >> (index * left.bits)) * right.value(b >> (8 * (first_byte + index)));
            c.wrapping_add((0..terms).map(term).sum::<i128>() as u64)
        })
    }
}
