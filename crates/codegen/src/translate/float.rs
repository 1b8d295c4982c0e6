//! Scalar floating point. What the target lacks is done in `float` for the 16-bit formats, and by the run-time library
//! for the others.

use smallvec::{SmallVec, smallvec};
use tercet_ir::{Flags, FloatPredicate, IntPredicate, Op, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, ops};

use super::{Extend, Parts, Translator, unsupported};

/// The routines for `float`, `double` and `fp128`.
pub(super) type Routines = [&'static str; 3];

const ROUTINES: &[(Opcode, Routines)] = &[
    (G_FADD, ["__addsf3", "__adddf3", "__addtf3"]),
    (G_FSUB, ["__subsf3", "__subdf3", "__subtf3"]),
    (G_FMUL, ["__mulsf3", "__muldf3", "__multf3"]),
    (G_FDIV, ["__divsf3", "__divdf3", "__divtf3"]),
    (G_FREM, ["fmodf", "fmod", "fmodl"]),
    (G_FMA, ["fmaf", "fma", "fmal"]),
    (G_FSQRT, ["sqrtf", "sqrt", "sqrtl"]),
    (G_FFLOOR, ["floorf", "floor", "floorl"]),
    (G_FCEIL, ["ceilf", "ceil", "ceill"]),
    (G_INTRINSIC_TRUNC, ["truncf", "trunc", "truncl"]),
    (G_INTRINSIC_ROUND, ["roundf", "round", "roundl"]),
    (G_INTRINSIC_ROUNDEVEN, ["roundevenf", "roundeven", "roundevenl"]),
    (G_FRINT, ["rintf", "rint", "rintl"]),
    (G_FNEARBYINT, ["nearbyintf", "nearbyint", "nearbyintl"]),
    (G_FMINNUM, ["fminf", "fmin", "fminl"]),
    (G_FMAXNUM, ["fmaxf", "fmax", "fmaxl"]),
    (G_FMINIMUM, ["fminimumf", "fminimum", "fminimuml"]),
    (G_FMAXIMUM, ["fmaximumf", "fmaximum", "fmaximuml"]),
];

/// By signedness, and then for 64-bit and for 128-bit integers.
const TO_INT: [[Routines; 2]; 2] = [
    [["__fixunssfdi", "__fixunsdfdi", "__fixunstfdi"], ["__fixunssfti", "__fixunsdfti", "__fixunstfti"]],
    [["__fixsfdi", "__fixdfdi", "__fixtfdi"], ["__fixsfti", "__fixdfti", "__fixtfti"]],
];
const FROM_INT: [[Routines; 2]; 2] = [
    [["__floatundisf", "__floatundidf", "__floatunditf"], ["__floatuntisf", "__floatuntidf", "__floatuntitf"]],
    [["__floatdisf", "__floatdidf", "__floatditf"], ["__floattisf", "__floattidf", "__floattitf"]],
];

pub(super) fn routine(routines: &Routines, ty: Type) -> Result<&'static str> {
    match ty {
        Type::FLOAT => Ok(routines[0]),
        Type::DOUBLE => Ok(routines[1]),
        Type::FP128 => Ok(routines[2]),
        _ => unsupported(format_args!("`{}` at the type {ty}", routines[1])),
    }
}

impl Translator<'_> {
    pub(super) fn float_operation(&mut self, opcode: Opcode, ty: Type, inputs: &[Reg], flags: Flags) -> Result<Reg> {
        if self.target.supports(opcode, ty) {
            let result = self.f.build_from(opcode, ty, inputs.iter().map(|&input| input.into()));
            self.f.set_flags(self.f.defining_inst(result), flags);
            return Ok(result);
        }
        if matches!(opcode, G_FNEG | G_FABS | G_FCOPYSIGN) {
            return self.change_sign(opcode, ty, inputs);
        }
        if ty.bits() == 16 {
            // The wider format has more than twice the digits, so rounding twice gives the same as rounding once.
            let wide = if opcode == G_FMA { Type::DOUBLE } else { Type::FLOAT };
            let inputs = inputs.iter().map(|&input| self.resize_float(input, wide)).collect::<Result<Parts>>()?;
            let result = match opcode {
                G_FMA if ty == Type::BFLOAT => self.fused_off_ties(&inputs)?,
                _ => self.float_operation(opcode, wide, &inputs, flags)?,
            };
            return self.resize_float(result, ty);
        }
        if self.expands(ty)
            && let Some(result) = self.expand_float(opcode, ty, inputs)?
        {
            return Ok(result);
        }
        let Some((_, routines)) = ROUTINES.iter().find(|row| row.0 == opcode) else {
            return unsupported(format_args!("{} at {ty}", INFO[usize::from(opcode.0)].name));
        };
        let arguments: SmallVec<[_; 3]> = inputs.iter().map(|input| (ty, std::slice::from_ref(input))).collect();
        Ok(self.call_library(routine(routines, ty)?, ty, &arguments)?[0])
    }

    /// Whether what the target lacks at this type is made from what it has, and not called for.
    fn expands(&self, ty: Type) -> bool {
        !self.rules.has_library && ty.bits() <= 64 || ty == Type::BFLOAT
    }

    fn change_sign(&mut self, opcode: Opcode, ty: Type, inputs: &[Reg]) -> Result<Reg> {
        let mut bits = self.pack(ty, &inputs[..1])?;
        let (top, sign) = (bits.len() - 1, 1i64 << ((ty.bits() - 1) % 64));
        bits[top] = if opcode == G_FNEG {
            self.f.binary_with(G_XOR, bits[top], sign)
        } else {
            self.f.binary_with(G_AND, bits[top], !sign)
        };
        if opcode == G_FCOPYSIGN {
            let other = self.pack(ty, &inputs[1..])?[top];
            let other_sign = self.f.binary_with(G_AND, other, sign);
            bits[top] = self.f.binary(G_OR, bits[top], other_sign);
        }
        Ok(self.unpack(ty, bits)?[0])
    }

    pub(super) fn compare_floats(&mut self, predicate: FloatPredicate, a: Reg, b: Reg) -> Result<Reg> {
        let ty = self.f.ty(a);
        if matches!(predicate, FloatPredicate::FALSE | FloatPredicate::TRUE) {
            return Ok(self.f.constant(Type::I1, (predicate == FloatPredicate::TRUE).into()));
        }
        if self.target.supports(G_FCMP, ty) {
            return Ok(self.f.build(G_FCMP, Type::I1, ops![predicate, a, b]));
        }
        if ty.bits() == 16 {
            let (a, b) = (self.resize_float(a, Type::FLOAT)?, self.resize_float(b, Type::FLOAT)?);
            return self.compare_floats(predicate, a, b);
        }
        // Each routine tests an ordered predicate, or for a NaN. The others are their inverses.
        let inverted = predicate.0 > FloatPredicate::UNO.0 || predicate == FloatPredicate::ORD;
        let (name, test) = match if inverted { predicate.inverse() } else { predicate } {
            FloatPredicate::OEQ => ("__eqtf2", IntPredicate::Eq),
            FloatPredicate::OGT => ("__gttf2", IntPredicate::Sgt),
            FloatPredicate::OGE => ("__getf2", IntPredicate::Sge),
            FloatPredicate::OLT => ("__lttf2", IntPredicate::Slt),
            FloatPredicate::OLE => ("__letf2", IntPredicate::Sle),
            FloatPredicate::UNO => ("__unordtf2", IntPredicate::Ne),
            _ => {
                // `isfinite` comes here, and must raise no exception for a NaN, as the routines for an order would.
                let (unordered, equal) =
                    (self.compare_floats(FloatPredicate::UNO, a, b)?, self.compare_floats(FloatPredicate::OEQ, a, b)?);
                let either = self.f.binary(G_OR, unordered, equal);
                return Ok(if inverted { either } else { self.f.binary_with(G_XOR, either, 1) });
            }
        };
        let outcome = self.call_library(name, Type::I32, &[(ty, &[a]), (ty, &[b])])?[0];
        Ok(self.f.compare_with(if inverted { test.inverse() } else { test }, outcome, 0))
    }

    pub(super) fn resize_float(&mut self, value: Reg, to: Type) -> Result<Reg> {
        let from = self.f.ty(value);
        let opcode = if to.bits() > from.bits() { G_FPEXT } else { G_FPTRUNC };
        if from == to {
            return Ok(value);
        }
        if from.bits() == to.bits() {
            let float = self.resize_float(value, Type::FLOAT)?;
            return self.resize_float(float, to);
        }
        if self.target.supports(opcode, from) && self.target.supports(opcode, to) {
            return Ok(self.f.convert(opcode, to, value));
        }
        if from == Type::BFLOAT {
            let float = self.widen_bfloat(value);
            return self.resize_float(float, to);
        }
        if to == Type::BFLOAT && from != Type::FP128 {
            return self.narrow_to_bfloat(value);
        }
        let name = match (from, to) {
            (Type::FLOAT, Type::FP128) => "__extendsftf2",
            (Type::DOUBLE, Type::FP128) => "__extenddftf2",
            (Type::HALF, Type::FP128) => "__extendhftf2",
            (Type::FP128, Type::FLOAT) => "__trunctfsf2",
            (Type::FP128, Type::DOUBLE) => "__trunctfdf2",
            (Type::FP128, Type::HALF) => "__trunctfhf2",
            (Type::FP128, Type::BFLOAT) => "__trunctfbf2",
            _ => return unsupported(format_args!("converting {from} to {to}")),
        };
        Ok(self.call_library(name, to, &[(from, &[value])])?[0])
    }

    /// A conversion to, from or between floating-point scalars.
    pub(super) fn convert(&mut self, op: Op, from: Type, to: Type, source: &[Reg]) -> Result<Parts> {
        let signed = matches!(op, Op::FpToSi | Op::SiToFp);
        match op {
            Op::FpToSi | Op::FpToUi => self.float_to_int(signed, source[0], to.bits()),
            Op::SiToFp | Op::UiToFp => Ok(smallvec![self.int_to_float(signed, from.bits(), source, to)?]),
            _ => Ok(smallvec![self.resize_float(source[0], to)?]),
        }
    }

    pub(super) fn float_to_int(&mut self, signed: bool, mut value: Reg, bits: u32) -> Result<Parts> {
        let opcode = if signed { G_FPTOSI } else { G_FPTOUI };
        let is_native = bits <= 64 && self.target.simd().is_some() && self.target.supports(opcode, self.f.ty(value));
        if self.f.ty(value).bits() == 16 && !is_native {
            value = self.resize_float(value, Type::FLOAT)?;
        }
        let ty = self.f.ty(value);
        let (result, result_bits) = match bits {
            ..=64 if self.target.supports(opcode, ty) => {
                let container = self.container(bits.max(32));
                (smallvec![self.f.convert(opcode, container, value)], container.bits())
            }
            _ if self.expands(ty) || bits > 128 && ty != Type::FP128 => return self.float_to_wide(value, bits),
            ..=128 => {
                let (wide, name) =
                    (bits.next_multiple_of(64), routine(&TO_INT[usize::from(signed)][usize::from(bits > 64)], ty)?);
                (self.call_library(name, Type::int(wide), &[(ty, &[value])])?, wide)
            }
            _ => return unsupported(format_args!("converting {ty} to i{bits}")),
        };
        Ok(self.resize(&result, result_bits, bits, Extend::Any))
    }

    fn int_to_float(&mut self, signed: bool, bits: u32, value: &[Reg], ty: Type) -> Result<Reg> {
        let (opcode, extend) = if signed { (G_SITOFP, Extend::Sign) } else { (G_UITOFP, Extend::Zero) };
        if ty == Type::HALF && !(bits <= 64 && self.target.simd().is_some() && self.target.supports(opcode, ty)) {
            // Any integer that a float rounds is far beyond the largest half.
            let wide = self.int_to_float(signed, bits, value, Type::FLOAT)?;
            return self.resize_float(wide, ty);
        }
        match bits {
            ..=64 if self.target.supports(opcode, ty) => {
                let value = self.resize(value, bits, self.container(bits.max(32)).bits(), extend)[0];
                Ok(self.f.convert(opcode, ty, value))
            }
            ..=53 if self.expands(ty) => {
                let exact =
                    self.int_to_float(signed, bits, value, if bits <= 24 { Type::FLOAT } else { Type::DOUBLE })?;
                self.resize_float(exact, ty)
            }
            _ if self.expands(ty) || bits > 128 && ty != Type::FP128 => self.wide_to_float(signed, bits, value, ty),
            ..=128 => {
                let (wide, name) =
                    (bits.next_multiple_of(64), routine(&FROM_INT[usize::from(signed)][usize::from(bits > 64)], ty)?);
                let value = self.resize(value, bits, wide, extend);
                Ok(self.call_library(name, ty, &[(Type::int(wide), &value)])?[0])
            }
            _ => unsupported(format_args!("converting i{bits} to {ty}")),
        }
    }
}
