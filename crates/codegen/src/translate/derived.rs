//! Integer operations that are made from simpler ones, on scalars and on whole vectors alike.

use tercet_ir::{Flags, IntPredicate, Op, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg};

use super::{Extend, Parts, Translator, unsupported};
use crate::passes::division::Division;

impl Translator<'_> {
    /// An integer, or a vector with it in every lane.
    pub(super) fn number_of(&mut self, ty: Type, number: i64) -> Result<Parts> {
        let like = self.scalar_constant(ty.element(), &[])?;
        let lane = self.small(&like, number);
        if ty.is_vector() { self.splat(ty, lane) } else { Ok(lane) }
    }

    /// Like [`Self::number_of`], for `2^count - 1` or its complement.
    fn low_ones(&mut self, ty: Type, count: u32, inverted: bool) -> Result<Parts> {
        let word = |index: u32| {
            u64::MAX.unbounded_shr(64 - count.saturating_sub(64 * index).min(64)) ^ if inverted { u64::MAX } else { 0 }
        };
        let lane =
            self.scalar_constant(ty.element(), &(0..ty.element_bits().div_ceil(64)).map(word).collect::<Vec<_>>())?;
        if ty.is_vector() { self.splat(ty, lane) } else { Ok(lane) }
    }

    pub(super) fn both(&mut self, opcode: Opcode, ty: Type, left: &[Reg], right: &[Reg]) -> Result<Parts> {
        self.elementwise(opcode, ty, &[left.into(), right.into()], Flags::empty())
    }

    pub(super) fn with_number(&mut self, opcode: Opcode, ty: Type, left: &[Reg], number: i64) -> Result<Parts> {
        let right = self.number_of(ty, number)?;
        self.both(opcode, ty, left, &right)
    }

    pub(super) fn holds(&mut self, predicate: IntPredicate, ty: Type, left: &[Reg], right: &[Reg]) -> Result<Parts> {
        self.comparison(Op::ICmp(predicate), ty, left.into(), right.into())
    }

    fn is_below_zero(&mut self, ty: Type, value: &[Reg]) -> Result<Parts> {
        let zero = self.number_of(ty, 0)?;
        self.holds(IntPredicate::Slt, ty, value, &zero)
    }

    /// A select, whose condition has the shape of `ty`.
    pub(super) fn choose(&mut self, ty: Type, condition: Parts, if_true: Parts, if_false: Parts) -> Result<Parts> {
        if ty.is_vector() {
            self.select_lanes(ty, [condition, if_true, if_false])
        } else {
            Ok(self.select(condition[0], &if_true, &if_false))
        }
    }

    fn resized(&mut self, signed: bool, from: Type, to: Type, value: &[Reg]) -> Result<Parts> {
        self.cast(if signed { Op::SExt } else { Op::ZExt }, from, to, value.into())
    }

    /// The nearest value that has `bits` bits.
    pub(super) fn clamp(&mut self, signed: bool, ty: Type, value: Parts, bits: u32) -> Result<Parts> {
        let most = self.low_ones(ty, bits - u32::from(signed), false)?;
        if !signed {
            return self.both(G_UMIN, ty, &value, &most);
        }
        let (below, least) = (self.both(G_SMIN, ty, &value, &most)?, self.low_ones(ty, bits - 1, true)?);
        self.both(G_SMAX, ty, &below, &least)
    }

    /// An operation on lanes that are narrower than those of their register, where extending them is not enough.
    pub(super) fn in_wider_lanes(&mut self, opcode: Opcode, bits: u32, a: Reg, b: Reg) -> Option<Reg> {
        let spare = i64::from(self.f.ty(a).element_bits() - bits);
        Some(match opcode {
            G_UADDSAT | G_SADDSAT | G_SSUBSAT => {
                let [a, b] = [a, b].map(|value| self.f.binary_with(G_SHL, value, spare));
                let raised = self.f.binary(opcode, a, b);
                self.f.binary_with(G_LSHR, raised, spare)
            }
            G_BSWAP | G_BITREVERSE => {
                let raised = self.f.unary(opcode, a);
                self.f.binary_with(G_LSHR, raised, spare)
            }
            G_CTLZ => {
                let value = self.extend_within(a, bits, Extend::Zero);
                let count = self.f.unary(opcode, value);
                self.f.binary_with(G_SUB, count, spare)
            }
            G_CTTZ => {
                let stopped = self.f.binary_with(G_OR, a, 1 << bits);
                self.f.unary(opcode, stopped)
            }
            _ => return None,
        })
    }

    /// A quotient or a remainder, if every lane of the divisor is the same constant.
    pub(super) fn divide_lanes(&mut self, opcode: Opcode, bits: u32, value: Reg, divisor: Reg) -> Option<Reg> {
        let (ty, signed, pattern) =
            (self.f.ty(value), matches!(opcode, G_SDIV | G_SREM), self.f.pattern_value(divisor)?);
        let lane = |index: u32| (pattern >> (index * ty.element_bits())) as u64 & u64::MAX >> (64 - bits);
        let number = if signed { (lane(0) as i64) << (64 - bits) >> (64 - bits) } else { lane(0) as i64 };
        let magnitude = if signed { number.unsigned_abs() } else { lane(0) };
        let is_cheap = magnitude.is_power_of_two() || self.target.supports(G_UMULH, ty);
        if magnitude == 0
            || magnitude >> (ty.element_bits() - 1) != 0
            || !is_cheap
            || (1..ty.lanes()).any(|index| lane(index) != lane(0))
        {
            return None;
        }
        let value = self.extend_within(value, bits, if signed { Extend::Sign } else { Extend::Zero });
        let mut division = Division { f: self.f, target: self.target };
        let mut quotient = if signed {
            division.signed_quotient(value, magnitude)
        } else {
            division.unsigned_quotient(value, bits, magnitude)
        };
        if matches!(opcode, G_UREM | G_SREM) {
            let product = self.f.binary_with(G_MUL, quotient, magnitude as i64);
            return Some(self.f.binary(G_SUB, value, product));
        }
        if number < 0 {
            let zero = self.f.constant(ty, 0);
            quotient = self.f.binary(G_SUB, zero, quotient);
        }
        Some(quotient)
    }

    /// For lanes whose width is a power of two. The two shifted values share no bit, and a sum can take over a shift.
    pub(super) fn funnel_shift_lanes(
        &mut self,
        left: bool,
        ty: Type,
        [high, low, amount]: [&[Reg]; 3],
        constant: Option<i64>,
    ) -> Result<Parts> {
        let bits = i64::from(ty.element_bits());
        let (own, kept, back, other) = if left { (G_SHL, high, G_LSHR, low) } else { (G_LSHR, low, G_SHL, high) };
        let (kept, incoming) = match constant.map(|amount| amount & (bits - 1)) {
            Some(0) => return Ok(kept.into()),
            Some(by) => (self.with_number(own, ty, kept, by)?, self.with_number(back, ty, other, bits - by)?),
            None => {
                let by = self.with_number(G_AND, ty, amount, bits - 1)?;
                // In two steps, so that an amount of 0 brings in nothing.
                let (rest, first_step) =
                    (self.with_number(G_XOR, ty, &by, bits - 1)?, self.with_number(back, ty, other, 1)?);
                (self.both(own, ty, kept, &by)?, self.both(back, ty, &first_step, &rest)?)
            }
        };
        self.both(G_ADD, ty, &kept, &incoming)
    }

    /// A sum or a difference has overflowed where it is not the saturated one.
    pub(super) fn lanes_with_overflow(
        &mut self,
        opcode: Opcode,
        signed: bool,
        ty: Type,
        a: &[Reg],
        b: &[Reg],
    ) -> Result<Parts> {
        let saturating =
            [[G_USUBSAT, G_SSUBSAT], [G_UADDSAT, G_SADDSAT]][usize::from(opcode == G_ADD)][usize::from(signed)];
        let (mut result, saturated) = (self.both(opcode, ty, a, b)?, self.both(saturating, ty, a, b)?);
        let overflow = self.holds(IntPredicate::Ne, ty, &result, &saturated)?;
        result.extend(overflow);
        Ok(result)
    }

    pub(super) fn three_way_lanes(
        &mut self,
        less: IntPredicate,
        result: Type,
        ty: Type,
        a: &[Reg],
        b: &[Reg],
    ) -> Result<Parts> {
        let mut minus_one_if = |predicate| {
            let mask = self.holds(predicate, ty, a, b)?;
            self.resized(true, ty.with_element(Type::I1), result, &mask)
        };
        let (below, above) = (minus_one_if(less)?, minus_one_if(less.swapped())?);
        self.both(G_SUB, result, &below, &above)
    }

    pub(super) fn saturating_shift(&mut self, signed: bool, ty: Type, value: &[Reg], amount: &[Reg]) -> Result<Parts> {
        let shifted = self.both(G_SHL, ty, value, amount)?;
        let back = self.both(if signed { G_ASHR } else { G_LSHR }, ty, &shifted, amount)?;
        let mut limit = self.low_ones(ty, ty.element_bits() - u32::from(signed), false)?;
        if signed {
            let sign = self.with_number(G_ASHR, ty, value, i64::from(ty.element_bits()) - 1)?;
            limit = self.both(G_XOR, ty, &limit, &sign)?;
        }
        let fits = self.holds(IntPredicate::Eq, ty, &back, value)?;
        self.choose(ty, fits, shifted, limit)
    }

    /// A product or a quotient of numbers with `scale` bits after the point, rounded down.
    pub(super) fn fixed_point(&mut self, how: FixedPoint, ty: Type, [a, b]: [&[Reg]; 2], scale: i64) -> Result<Parts> {
        let (FixedPoint { divides, signed, saturates }, bits) = (how, ty.element_bits());
        if !(0..=bits.into()).contains(&scale) || bits > 1024 {
            return unsupported(format_args!("fixed-point arithmetic on {ty} with the scale {scale}"));
        }
        let wide = ty.with_element(Type::int(2 * bits + u32::from(divides && signed && scale == bits.into())));
        let (a, b) = (self.resized(signed, ty, wide, a)?, self.resized(signed, ty, wide, b)?);
        let mut exact = if divides {
            let scaled = self.with_number(G_SHL, wide, &a, scale)?;
            if signed { self.floored_quotient(wide, &scaled, &b)? } else { self.both(G_UDIV, wide, &scaled, &b)? }
        } else {
            let product = self.both(G_MUL, wide, &a, &b)?;
            self.with_number(if signed { G_ASHR } else { G_LSHR }, wide, &product, scale)?
        };
        if saturates {
            exact = self.clamp(signed, wide, exact, bits)?;
        }
        self.cast(Op::Trunc, wide, ty, exact)
    }

    fn floored_quotient(&mut self, ty: Type, a: &[Reg], b: &[Reg]) -> Result<Parts> {
        let (quotient, signs) = (self.both(G_SDIV, ty, a, b)?, self.both(G_XOR, ty, a, b)?);
        let (back, lower) = (self.both(G_MUL, ty, &quotient, b)?, self.with_number(G_ADD, ty, &quotient, -1)?);
        let (is_inexact, is_negative) = (self.holds(IntPredicate::Ne, ty, &back, a)?, self.is_below_zero(ty, &signs)?);
        let was_rounded_up = self.both(G_AND, ty.with_element(Type::I1), &is_inexact, &is_negative)?;
        self.choose(ty, was_rounded_up, lower, quotient)
    }

    /// The vector 0, 1, 2 and so on.
    pub(super) fn lane_numbers(&mut self, ty: Type) -> Result<Parts> {
        let lanes = (0..ty.lanes())
            .map(|lane| self.scalar_constant(ty.element(), &[lane.into()]))
            .collect::<Result<Vec<_>>>()?;
        self.build_vector(ty, &lanes)
    }

    /// Which lanes, counted from `first`, are below `end`.
    pub(super) fn active_lanes(&mut self, mask: Type, index: Type, first: &[Reg], end: &[Reg]) -> Result<Parts> {
        let (left, wide) = (self.both(G_USUBSAT, index, end, first)?, Type::int(index.bits().max(32)));
        let left = self.resized(false, index, wide, &left)?;
        let left = self.with_number(G_UMIN, wide, &left, mask.lanes().into())?;
        let ty = mask.with_element(if mask.lanes() < 256 { Type::I8 } else { Type::I32 });
        let left = self.resize(&left, wide.bits(), ty.element_bits(), Extend::Any);
        let (numbers, left) = (self.lane_numbers(ty)?, self.splat(ty, left)?);
        self.holds(IntPredicate::Ult, ty, &numbers, &left)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FixedPoint {
    pub divides: bool,
    pub signed: bool,
    pub saturates: bool,
}
