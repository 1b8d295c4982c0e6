//! Integer arithmetic and comparisons at any width.

use smallvec::smallvec;
use tercet_ir::{IntPredicate, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, ops};

use super::{Extend, Parts, Translator};

/// How an operation needs its two inputs extended, where they are narrower than their registers. `None` if extending
/// them is not enough.
pub(super) fn extensions(opcode: Opcode) -> Option<(Extend, Extend)> {
    Some(match opcode {
        G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR => (Extend::Any, Extend::Any),
        G_SHL => (Extend::Any, Extend::Zero),
        G_ASHR => (Extend::Sign, Extend::Zero),
        G_LSHR | G_UDIV | G_UREM | G_UMIN | G_UMAX | G_USUBSAT | G_CTPOP => (Extend::Zero, Extend::Zero),
        G_SDIV | G_SREM | G_SMIN | G_SMAX | G_ABS => (Extend::Sign, Extend::Sign),
        _ => return None,
    })
}

pub(super) fn is_unary(opcode: Opcode) -> bool {
    (G_ABS..=G_BITREVERSE).contains(&opcode)
}

/// When a minimum or maximum is its first operand.
pub(super) fn picks_first(opcode: Opcode) -> IntPredicate {
    match opcode {
        G_SMIN => IntPredicate::Slt,
        G_SMAX => IntPredicate::Sgt,
        G_UMIN => IntPredicate::Ult,
        _ => IntPredicate::Ugt,
    }
}

impl Translator<'_> {
    /// An operation on scalars of `bits` bits. One with a single input takes it twice.
    pub(super) fn integer(&mut self, opcode: Opcode, bits: u32, a: &[Reg], b: &[Reg]) -> Result<Parts> {
        if bits == 1 && !matches!(opcode, G_AND | G_OR | G_XOR) {
            let ty = self.container(2);
            let (a, b) = (self.f.convert(G_ZEXT, ty, a[0]), self.f.convert(G_ZEXT, ty, b[0]));
            let result = self.integer_in_registers(opcode, bits, &[a], &[b])?;
            return Ok(smallvec![self.f.convert(G_TRUNC, Type::I1, result[0])]);
        }
        self.integer_in_registers(opcode, bits, a, b)
    }

    fn integer_in_registers(&mut self, opcode: Opcode, bits: u32, a: &[Reg], b: &[Reg]) -> Result<Parts> {
        let ty = self.f.ty(a[0]);
        let basic = matches!(opcode, G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR);
        if a.len() == 1
            && (basic || self.target.supports(opcode, ty))
            && (bits == ty.bits() || extensions(opcode).is_some())
        {
            return Ok(smallvec![self.integer_within(opcode, bits, a[0], b[0])]);
        }
        match opcode {
            G_AND | G_OR | G_XOR => Ok(a.iter().zip(b).map(|(&a, &b)| self.f.binary(opcode, a, b)).collect()),
            G_ADD | G_SUB => Ok(self.wide_add(opcode, a, b)),
            G_MUL => Ok(self.wide_multiply(a, b)),
            G_SHL | G_LSHR | G_ASHR => Ok(self.wide_shift(opcode, bits, a, b[0])),
            G_UDIV | G_SDIV | G_UREM | G_SREM if a.len() > 1 => self.wide_divide(opcode, bits, a, b),
            G_UREM | G_SREM => {
                let extend = if opcode == G_UREM { Extend::Zero } else { Extend::Sign };
                let (a, b) = (self.extend_within(a[0], bits, extend), self.extend_within(b[0], bits, extend));
                let quotient = self.f.binary(if opcode == G_UREM { G_UDIV } else { G_SDIV }, a, b);
                let product = self.f.binary(G_MUL, quotient, b);
                Ok(smallvec![self.f.binary(G_SUB, a, product)])
            }
            G_SMIN | G_SMAX | G_UMIN | G_UMAX => {
                let extend = if matches!(opcode, G_SMIN | G_SMAX) { Extend::Sign } else { Extend::Zero };
                let (a, b) = (self.extend_top(a, bits, extend), self.extend_top(b, bits, extend));
                let first = self.compare(picks_first(opcode), self.register_bits(&a), &a, &b);
                Ok(self.select(first, &a, &b))
            }
            G_ABS => {
                let (zero, negative) = (self.small(a, 0), self.is_negative(bits, a));
                let negated = self.integer_in_registers(G_SUB, bits, &zero, a)?;
                Ok(self.select(negative, &negated, a))
            }
            G_UADDSAT | G_SADDSAT | G_USUBSAT | G_SSUBSAT => self.saturating(opcode, bits, a, b),
            _ => self.bit_operation(opcode, bits, a),
        }
    }

    /// An operation that the target has, on values (or lanes) of `bits` bits within their registers.
    pub(super) fn integer_within(&mut self, opcode: Opcode, bits: u32, mut a: Reg, mut b: Reg) -> Reg {
        let (left, mut right) = extensions(opcode).unwrap_or((Extend::Any, Extend::Any));
        a = self.extend_within(a, bits, left);
        if is_unary(opcode) {
            return self.f.unary(opcode, a);
        }
        // Adding 255 to a byte is better done by subtracting 1.
        if matches!(opcode, G_ADD | G_MUL) && self.f.constant_value(b).is_some() {
            right = Extend::Sign;
        }
        b = self.extend_within(b, bits, right);
        self.f.binary(opcode, a, b)
    }

    /// The width of all of a scalar's registers.
    pub(super) fn register_bits(&self, parts: &[Reg]) -> u32 {
        self.f.ty(parts[0]).bits() * parts.len() as u32
    }

    /// A number, sign-extended to the shape of `like`.
    pub(super) fn small(&mut self, like: &[Reg], value: i64) -> Parts {
        let ty = self.f.ty(like[0]);
        (0..like.len()).map(|index| self.f.constant(ty, if index == 0 { value } else { value >> 63 })).collect()
    }

    pub(super) fn is_negative(&mut self, bits: u32, value: &[Reg]) -> Reg {
        let top = self.extend_top(value, bits, Extend::Sign)[value.len() - 1];
        self.f.compare_with(IntPredicate::Slt, top, 0)
    }

    /// Compares scalars of any width.
    pub(super) fn compare(&mut self, predicate: IntPredicate, bits: u32, a: &[Reg], b: &[Reg]) -> Reg {
        let extend = if predicate.is_signed() { Extend::Sign } else { Extend::Zero };
        if self.f.ty(a[0]) == Type::I1 {
            let wider = self.container(2).bits();
            let (a, b) = (self.resize(a, 1, wider, extend), self.resize(b, 1, wider, extend));
            return self.f.compare(predicate, a[0], b[0]);
        }
        if let ([a], [b]) = (a, b) {
            return self.compare_within(predicate, bits, *a, *b);
        }
        let (a, b) = (self.extend_top(a, bits, extend), self.extend_top(b, bits, extend));
        self.wide_compare(predicate, &a, &b)
    }

    #[inline]
    pub(super) fn compare_within(&mut self, predicate: IntPredicate, bits: u32, a: Reg, b: Reg) -> Reg {
        let ty = self.f.ty(a);
        let extend = if predicate.is_signed() { Extend::Sign } else { Extend::Zero };
        let (a, b) = (self.extend_within(a, bits, extend), self.extend_within(b, bits, extend));
        self.f.build(G_ICMP, if ty.is_vector() { ty } else { Type::I1 }, ops![predicate, a, b])
    }

    /// The result of an addition, subtraction or multiplication, and whether it overflowed.
    pub(super) fn with_overflow(
        &mut self,
        opcode: Opcode,
        signed: bool,
        bits: u32,
        a: &[Reg],
        b: &[Reg],
    ) -> Result<(Parts, Reg)> {
        let extend = if signed { Extend::Sign } else { Extend::Zero };
        if opcode == G_MUL || bits < self.register_bits(a) || bits == 1 {
            let exact_bits = if opcode == G_MUL { 2 * bits } else { bits + 1 };
            let wide_bits =
                if exact_bits <= 64 { self.container(exact_bits).bits() } else { exact_bits.next_multiple_of(64) };
            let (a, b) = (self.resize(a, bits, wide_bits, extend), self.resize(b, bits, wide_bits, extend));
            let exact = self.integer(opcode, wide_bits, &a, &b)?;
            let result = self.resize(&exact, wide_bits, bits, Extend::Any);
            let back = self.resize(&result, bits, wide_bits, extend);
            return Ok((result, self.compare(IntPredicate::Ne, wide_bits, &exact, &back)));
        }
        let result = self.integer(opcode, bits, a, b)?;
        let overflow = match (signed, opcode) {
            (false, G_ADD) => self.compare(IntPredicate::Ult, bits, &result, a),
            (false, _) => self.compare(IntPredicate::Ult, bits, a, b),
            (true, _) => {
                let top = a.len() - 1;
                let changed = self.f.binary(G_XOR, result[top], a[top]);
                let other = self.f.binary(G_XOR, if opcode == G_ADD { result[top] } else { a[top] }, b[top]);
                let both = self.f.binary(G_AND, changed, other);
                self.f.compare_with(IntPredicate::Slt, both, 0)
            }
        };
        Ok((result, overflow))
    }

    fn saturating(&mut self, opcode: Opcode, bits: u32, a: &[Reg], b: &[Reg]) -> Result<Parts> {
        let (adds, signed) = (matches!(opcode, G_UADDSAT | G_SADDSAT), matches!(opcode, G_SADDSAT | G_SSUBSAT));
        let own = |t: &mut Self, value: &[Reg]| {
            if bits == 1 { t.resize(value, 2, 1, Extend::Any) } else { Parts::from_slice(value) }
        };
        let (narrow_a, narrow_b) = (own(self, a), own(self, b));
        let (mut result, overflow) =
            self.with_overflow(if adds { G_ADD } else { G_SUB }, signed, bits, &narrow_a, &narrow_b)?;
        if bits == 1 {
            result = self.resize(&result, 1, 2, Extend::Any);
        }
        let limit = if signed {
            let (ones, one, negative) = (self.small(a, -1), self.small(a, 1), self.is_negative(bits, a));
            let largest = self.integer_in_registers(G_LSHR, bits, &ones, &one)?;
            let smallest = self.integer_in_registers(G_XOR, bits, &largest, &ones)?;
            self.select(negative, &smallest, &largest)
        } else {
            self.small(a, if adds { -1 } else { 0 })
        };
        Ok(self.select(overflow, &limit, &result))
    }
}
