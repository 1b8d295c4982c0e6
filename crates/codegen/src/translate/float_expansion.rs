//! Floating-point operations that a target with no library lacks, made exactly from those that it has.

use smallvec::smallvec;
use tercet_ir::{Flags, FloatPredicate, IntPredicate, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg};

use super::{Extend, Parts, Translator};

impl Translator<'_> {
    /// A `float` or a `double`.
    fn number(&mut self, ty: Type, value: f64) -> Reg {
        self.f.bit_pattern(ty, if ty == Type::FLOAT { (value as f32).to_bits().into() } else { value.to_bits().into() })
    }

    /// For `float` and `double`.
    pub(super) fn expand_float(&mut self, opcode: Opcode, ty: Type, inputs: &[Reg]) -> Result<Option<Reg>> {
        Ok(Some(match (opcode, inputs) {
            (G_INTRINSIC_ROUND, &[value]) => {
                // A whole half would carry the number just below a half up to one.
                let nearly_half = if ty == Type::FLOAT { 0.5f32.next_down().into() } else { 0.5f64.next_down() };
                let nearly_half = self.number(ty, nearly_half);
                let step = self.float_operation(G_FCOPYSIGN, ty, &[nearly_half, value], Flags::empty())?;
                let moved = self.f.binary(G_FADD, value, step);
                self.float_operation(G_INTRINSIC_TRUNC, ty, &[moved], Flags::empty())?
            }
            (G_FMINIMUM | G_FMAXIMUM, &[a, b]) => {
                let (plain, on_signs) = if opcode == G_FMINIMUM { (G_FMINNUM, G_OR) } else { (G_FMAXNUM, G_AND) };
                let usual = self.float_operation(plain, ty, inputs, Flags::empty())?;
                let [a_bits, b_bits] = [a, b].map(|value| self.reinterpret(Type::int(ty.bits()), value));
                let tie = self.f.binary(on_signs, a_bits, b_bits);
                let (tie, nan) = (self.reinterpret(ty, tie), self.number(ty, f64::NAN));
                let (equal, unordered) =
                    (self.compare_floats(FloatPredicate::OEQ, a, b)?, self.compare_floats(FloatPredicate::UNO, a, b)?);
                let ordered = self.f.select(equal, tie, usual);
                self.f.select(unordered, nan, ordered)
            }
            (G_FREM, &[dividend, divisor]) => self.remainder(ty, dividend, divisor)?,
            _ => return Ok(None),
        }))
    }

    /// Long division in base two. No step rounds: each subtracts a number that is at least half of what is left.
    fn remainder(&mut self, ty: Type, dividend: Reg, divisor: Reg) -> Result<Reg> {
        let [zero, half, nan, infinity] = [0.0, 0.5, f64::NAN, f64::INFINITY].map(|value| self.number(ty, value));
        let (size, unit) = (self.f.unary(G_FABS, dividend), self.f.unary(G_FABS, divisor));
        let finite = self.compare_floats(FloatPredicate::OLT, size, infinity)?;
        let divides = self.compare_floats(FloatPredicate::OGT, unit, zero)?;
        let valid = self.f.binary(G_AND, finite, divides);
        // A NaN fails every test, and so passes through both loops.
        let size = self.f.select(valid, size, nan);
        let fits_twice = |t: &mut Self, step: &[Reg]| {
            let doubled = t.f.binary(G_FADD, step[0], step[0]);
            t.compare_floats(FloatPredicate::OLE, doubled, size)
        };
        let largest =
            self.repeat_while(&[unit], fits_twice, |t, step| Ok(smallvec![t.f.binary(G_FADD, step[0], step[0])]))?;
        let is_left = |t: &mut Self, state: &[Reg]| t.compare_floats(FloatPredicate::OGE, state[0], unit);
        let end = self.repeat_while(&[size, largest[0]], is_left, |t, state| {
            let (rest, step) = (state[0], state[1]);
            let (fits, less) = (t.compare_floats(FloatPredicate::OGE, rest, step)?, t.f.binary(G_FSUB, rest, step));
            Ok(smallvec![t.f.select(fits, less, rest), t.f.binary(G_FMUL, step, half)])
        })?;
        self.float_operation(G_FCOPYSIGN, ty, &[end[0], dividend], Flags::empty())
    }

    /// The `fma` of three `bfloat`s that have been made `double`s. Their product is exact, and may lie halfway between
    /// two results. An addend that is too small to change it must still tip it.
    pub(super) fn fused_off_ties(&mut self, inputs: &[Reg]) -> Result<Reg> {
        let [zero, one, little] = [0.0, 1.0, 1e-12].map(|value| self.number(Type::DOUBLE, value));
        let (product, addend) = (self.f.binary(G_FMUL, inputs[0], inputs[1]), inputs[2]);
        let (sum, direction) = (self.f.binary(G_FADD, product, addend), self.f.binary(G_FMUL, product, addend));
        let step = self.float_operation(G_FCOPYSIGN, Type::DOUBLE, &[little, direction], Flags::empty())?;
        let factor = self.f.binary(G_FADD, one, step);
        let (tipped, is_same) =
            (self.f.binary(G_FMUL, sum, factor), self.compare_floats(FloatPredicate::OEQ, sum, product)?);
        let counts = self.compare_floats(FloatPredicate::ONE, addend, zero)?;
        let is_lost = self.f.binary(G_AND, is_same, counts);
        Ok(self.f.select(is_lost, tipped, sum))
    }

    pub(super) fn widen_bfloat(&mut self, value: Reg) -> Reg {
        let bits = self.register_bits_of(value)[0];
        let raised = self.f.binary_with(G_SHL, bits, 16);
        self.reinterpret(Type::FLOAT, raised)
    }

    /// From `float` or `double`.
    pub(super) fn narrow_to_bfloat(&mut self, value: Reg) -> Result<Reg> {
        if self.target.narrows_to_bfloat(self.f.ty(value)) {
            return Ok(self.f.convert(G_FPTRUNC, Type::BFLOAT, value));
        }
        if self.f.ty(value) == Type::DOUBLE {
            let float = self.round_to_odd(value)?;
            return self.narrow_to_bfloat(float);
        }
        let bits = self.reinterpret(Type::I32, value);
        let upper = self.f.binary_with(G_LSHR, bits, 16);
        let odd = self.f.binary_with(G_AND, upper, 1);
        let bias = self.f.binary_with(G_ADD, odd, 0x7fff);
        let biased = self.f.binary(G_ADD, bits, bias);
        let (rounded, quiet) = (self.f.binary_with(G_LSHR, biased, 16), self.f.binary_with(G_OR, upper, 0x40));
        let is_nan = self.compare_floats(FloatPredicate::UNO, value, value)?;
        let result = self.f.select(is_nan, quiet, rounded);
        Ok(self.register_from(Type::BFLOAT, &[result]))
    }

    /// A `double` as the odd one of the two nearest floats, unless one is exact. Rounding that again is rounding once.
    fn round_to_odd(&mut self, value: Reg) -> Result<Reg> {
        let nearest = self.resize_float(value, Type::FLOAT)?;
        let back = self.resize_float(nearest, Type::DOUBLE)?;
        let [own, rounded] = [value, back].map(|number| self.f.unary(G_FABS, number));
        let (exact, above) = (
            self.compare_floats(FloatPredicate::UEQ, rounded, own)?,
            self.compare_floats(FloatPredicate::OGT, rounded, own)?,
        );
        let (bits, excess) = (self.reinterpret(Type::I32, nearest), self.f.convert(G_ZEXT, Type::I32, above));
        let truncated = self.f.binary(G_SUB, bits, excess);
        let odd = self.f.binary_with(G_OR, truncated, 1);
        let odd = self.reinterpret(Type::FLOAT, odd);
        Ok(self.f.select(exact, nearest, odd))
    }

    /// Converts the leading 64 bits, with the lowest of them standing for all the rest, and scales the result.
    pub(super) fn wide_to_float(&mut self, signed: bool, bits: u32, value: &[Reg], to: Type) -> Result<Reg> {
        let width = bits.next_multiple_of(64);
        let value = self.resize(value, bits, width, if signed { Extend::Sign } else { Extend::Zero });
        let magnitude = if signed { self.integer(G_ABS, width, &value, &value)? } else { value.clone() };
        let zeros = self.integer(G_CTLZ, width, &magnitude, &magnitude)?;
        let mut words = self.integer(G_SHL, width, &magnitude, &zeros)?;
        let mut top = words.pop().unwrap_or(zeros[0]);
        // A bfloat is made from a double, which must then be exact.
        let (ty, lowest) = if to == Type::BFLOAT { (Type::DOUBLE, 1 << 32) } else { (to, 1) };
        let mut rest = self.f.binary_with(G_AND, top, lowest - 1);
        rest = words.iter().fold(rest, |rest, &word| self.f.binary(G_OR, rest, word));
        top = self.f.binary_with(G_AND, top, -lowest);
        let (inexact, marked) = (self.f.compare_with(IntPredicate::Ne, rest, 0), self.f.binary_with(G_OR, top, lowest));
        top = self.f.select(inexact, marked, top);

        let (bias, fraction) = if ty == Type::FLOAT { (127, 23) } else { (1023, 52) };
        let limits = [i64::from(width) - 1, 2 * bias].map(|limit| self.f.constant(Type::I64, limit));
        let zeros = self.integer(G_UMIN, 64, &zeros[..1], &limits[..1])?[0];

        let highest = self.f.constant(Type::I64, bias + i64::from(width) - 64);
        let exponent = self.f.binary(G_SUB, highest, zeros);
        let exponent = self.integer(G_UMIN, 64, &[exponent], &limits[1..])?[0];
        let scale = self.f.binary_with(G_SHL, exponent, fraction);
        let scale = self.resize_register(scale, 64, ty.bits(), Extend::Any);
        let (leading, scale) = (self.f.convert(G_UITOFP, ty, top), self.reinterpret(ty, scale));
        let mut result = self.f.binary(G_FMUL, leading, scale);
        if signed {
            let (negative, negated) = (self.is_negative(width, &value), self.f.unary(G_FNEG, result));
            result = self.f.select(negative, negated, result);
        }
        self.resize_float(result, to)
    }

    /// A number that a 64-bit conversion cannot take has no fraction, so its digits only have to be shifted up.
    pub(super) fn float_to_wide(&mut self, value: Reg, bits: u32) -> Result<Parts> {
        const EXPONENT_OF_UNITS: i64 = 1023 + 52;
        let value = self.resize_float(value, Type::DOUBLE)?;
        let (pattern, small) = (self.reinterpret(Type::I64, value), self.f.convert(G_FPTOSI, Type::I64, value));
        let upper = self.f.binary_with(G_LSHR, pattern, 52);
        let (exponent, fraction) =
            (self.f.binary_with(G_AND, upper, 0x7ff), self.f.binary_with(G_AND, pattern, (1 << 52) - 1));
        let (digits, amount) =
            (self.f.binary_with(G_OR, fraction, 1 << 52), self.f.binary_with(G_SUB, exponent, EXPONENT_OF_UNITS));
        let (digits, small) =
            (self.resize(&[digits], 64, bits, Extend::Zero), self.resize(&[small], 64, bits, Extend::Sign));
        let (magnitude, zero) = (self.wide_shift(G_SHL, bits, &digits, amount), self.small(&digits, 0));
        let (negative, negated) = (self.is_negative(64, &[pattern]), self.wide_add(G_SUB, &zero, &magnitude));
        let large = self.select(negative, &negated, &magnitude);
        let is_small = self.f.compare_with(IntPredicate::Ult, exponent, 1023 + 63);
        Ok(self.select(is_small, &small, &large))
    }
}
