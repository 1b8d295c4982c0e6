//! The shared intrinsics that other targets take from a library, made from the hardware's approximations.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};

use tercet_amdgpu_isa::{Generation, Op};
use tercet_codegen::{Extend, Parts, Passed, Translator, unsupported};
use tercet_ir::{Flags, FloatPredicate, IntPredicate, Op as Cast, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Reg};

use super::convert::{choose, compare, fma, saturate, scale, times};
use super::{number, pure};
use crate::subtarget::{Subtarget, keeps_subnormals};

const FLOAT: Type = Type::FLOAT;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Math {
    Exp2,
    Exp,
    Exp10,
    Log2,
    Log,
    Log10,
    Sin,
    Cos,
    Pow,
    PowInt,
    Ldexp,
    Frexp,
    Canonicalize,
    Class,
    Saturate { signed: bool },
}

struct Expander<'a> {
    f: &'a mut Function,
    /// Whether the result may be a plain approximation, and whether subnormal numbers matter.
    rough: bool,
    subnormals: bool,
}

fn resized(t: &mut Translator<'_>, value: Reg, to: Type) -> Result<Reg> {
    let from = t.f.ty(value);
    if from == to { Ok(value) } else { Ok(t.converted(Cast::FpExt, from, to, &[value])?[0]) }
}

pub fn lower(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    math: Math,
    result: Type,
    arguments: &[Passed],
) -> Result<Parts> {
    let own = arguments[0].ty.element();
    let wide = if own.bits() == 16 { FLOAT } else { own };
    let is_approximation =
        !matches!(math, Math::Ldexp | Math::Frexp | Math::Canonicalize | Math::Class | Math::Saturate { .. });
    if !matches!(wide, FLOAT | Type::DOUBLE) || wide != FLOAT && is_approximation {
        return Err(tercet_ir::Error::new(format!(
            "this intrinsic needs a math library at the type {own}, and the target has none"
        )));
    }
    if math == Math::Frexp {
        return frexp(t, subtarget, result, &arguments[0]);
    }
    let rough = own == Type::HALF || t.scope.body.insts[t.f.source as usize].flags.contains(Flags::AFN);
    let subnormals = own != Type::HALF && keeps_subnormals(t.scope.module.attributes(t.header)).0;
    t.map_lanes(result, arguments, |t, inputs| {
        if math == Math::Class && own != Type::BFLOAT && (own != Type::HALF || subtarget.has(Op::V_CMP_CLASS_F16)) {
            let op = [Op::V_CMP_CLASS_F16, Op::V_CMP_CLASS_F32, Op::V_CMP_CLASS_F64][own.bits() as usize / 32];
            return Ok(Parts::from_slice(&[pure(t.f, op, Type::I1, inputs)]));
        }
        let value = resized(t, inputs[0], wide)?;
        let second = match (math, arguments.get(1).map(|second| second.ty.element_bits())) {
            (Math::Pow, _) => resized(t, inputs[1], wide)?,
            (_, Some(bits @ ..=32)) => t.resize_register(inputs[1], bits, 32, Extend::Sign),
            (_, Some(bits)) => return unsupported(format_args!("an exponent of {bits} bits")),
            _ => value,
        };
        let mut expander = Expander { f: t.f, rough, subnormals };
        let value = match math {
            Math::Class => return Ok(Parts::from_slice(&[narrow_class(t.f, own, inputs[0], value, second)])),
            Math::Saturate { signed } if result.element_bits() > 64 => {
                return t.saturate_by_comparing(signed, value, result.element_bits());
            }
            Math::Saturate { signed } => {
                return Ok(Parts::from_slice(&[saturate(t.f, signed, value, result.element_bits())]));
            }
            Math::Ldexp => scale(t.f, value, second),
            Math::Canonicalize => times(t.f, value, 1.0),
            _ => expander.approximate(math, value, second),
        };
        Ok(Parts::from_slice(&[resized(t, value, own)?]))
    })
}

/// The class of a 16-bit float from that of the `float` with its value, in which a subnormal `half` is normal.
fn narrow_class(f: &mut Function, ty: Type, own: Reg, wide: Reg, classes: Reg) -> Reg {
    let bits = f.convert(G_BITCAST_NARROW, Type::I32, own);
    let mut raised = f.binary_with(G_SHL, bits, 16);
    if ty == Type::HALF {
        // Its exponent's bits are all zeros or all ones just if the half's are.
        let (fraction, exponent) =
            (f.binary_with(G_AND, raised, 0x03ff_0000), f.binary_with(G_AND, raised, 0x7c00_0000));
        let (fraction, sign) = (f.binary_with(G_LSHR, fraction, 3), f.binary_with(G_AND, raised, 1 << 31));
        let (is_top, top) =
            (f.compare_with(IntPredicate::Eq, exponent, 0x7c00_0000), f.constant(Type::I32, 0x7f80_0000));
        let exponent = f.select(is_top, top, exponent);
        let both = f.binary(G_OR, sign, fraction);
        raised = f.binary(G_OR, both, exponent);
    }
    let stand_in = f.convert(G_BITCAST, f.ty(wide), raised);
    pure(f, Op::V_CMP_CLASS_F32, Type::I1, &[stand_in, classes])
}

fn frexp(t: &mut Translator<'_>, subtarget: &Subtarget, result: Type, argument: &Passed) -> Result<Parts> {
    let (&[fractions, exponents], own) = (t.types().members(result), argument.ty.element()) else {
        return unsupported("this result of llvm.frexp");
    };
    if fractions != argument.ty || !exponents.element().is_int() || exponents.lanes() != fractions.lanes() {
        return unsupported("this result of llvm.frexp");
    }
    let (wide, ops) = match own {
        Type::DOUBLE => (own, [Op::V_FREXP_MANT_F64, Op::V_FREXP_EXP_I32_F64]),
        _ => (FLOAT, [Op::V_FREXP_MANT_F32, Op::V_FREXP_EXP_I32_F32]),
    };
    let mut parts = Parts::new();
    for (ty, op) in [fractions, exponents].into_iter().zip(ops) {
        parts.extend(t.map_lanes(ty, std::slice::from_ref(argument), |t, inputs| {
            let value = resized(t, inputs[0], wide)?;
            let mut part = pure(t.f, op, if ty == fractions { wide } else { Type::I32 }, &[value]);
            if subtarget.generation() == Generation::Gfx6 {
                // There, the instructions do not pass infinities on.
                let size = t.f.unary(G_FABS, value);
                let (is_finite, zero) =
                    (compare(t.f, FloatPredicate::OLT, size, f64::INFINITY), t.f.constant(Type::I32, 0));
                part = t.f.select(is_finite, part, if ty == fractions { value } else { zero });
            }
            if ty == fractions {
                Ok(Parts::from_slice(&[resized(t, part, own)?]))
            } else {
                Ok(t.resize(&[part], 32, ty.element_bits(), Extend::Sign))
            }
        })?);
    }
    Ok(parts)
}

impl Expander<'_> {
    fn approximate(&mut self, math: Math, value: Reg, second: Reg) -> Reg {
        match math {
            Math::Exp2 => self.exp2(value),
            Math::Exp => self.exp(value, LOG2_E),
            Math::Exp10 => self.exp(value, LOG2_10),
            Math::Log2 => self.log2(value),
            Math::Log => self.log(value, LN_2),
            Math::Log10 => self.log(value, LOG10_2),
            Math::Sin | Math::Cos => {
                let turns = times(self.f, value, 1.0 / TAU);
                let within_one = pure(self.f, Op::V_FRACT_F32, FLOAT, &[turns]);
                pure(self.f, if math == Math::Sin { Op::V_SIN_F32 } else { Op::V_COS_F32 }, FLOAT, &[within_one])
            }
            Math::PowInt => {
                let (size, exponent) = (self.f.unary(G_FABS, value), self.f.convert(G_SITOFP, FLOAT, second));
                let (power, odd) = (self.power(size, exponent), self.f.convert(G_TRUNC, Type::I1, second));
                let signed = self.f.binary(G_FCOPYSIGN, power, value);
                self.f.select(odd, signed, power)
            }
            _ => self.power(value, second),
        }
    }

    fn power(&mut self, base: Reg, exponent: Reg) -> Reg {
        let logarithm = self.log2(base);
        // This product is zero if either side is, even where the other is infinite.
        let product = pure(self.f, Op::V_MUL_LEGACY_F32, FLOAT, &[exponent, logarithm]);
        self.exp2(product)
    }

    /// The instruction flushes a subnormal result, so it gives a greater one, which is then scaled.
    fn exp2(&mut self, value: Reg) -> Reg {
        if !self.subnormals {
            return pure(self.f, Op::V_EXP_F32, FLOAT, &[value]);
        }
        let is_tiny = compare(self.f, FloatPredicate::OLT, value, -126.0);
        let (up, down) = (choose(self.f, is_tiny, FLOAT, 64.0, 0.0), choose(self.f, is_tiny, Type::I32, -64.0, 0.0));
        let raised = self.f.binary(G_FADD, value, up);
        let power = pure(self.f, Op::V_EXP_F32, FLOAT, &[raised]);
        scale(self.f, power, down)
    }

    fn log2(&mut self, value: Reg) -> Reg {
        if !self.subnormals {
            return pure(self.f, Op::V_LOG_F32, FLOAT, &[value]);
        }
        let is_tiny = compare(self.f, FloatPredicate::OLT, value, f32::MIN_POSITIVE.into());
        let (up, excess) = (choose(self.f, is_tiny, Type::I32, 32.0, 0.0), choose(self.f, is_tiny, FLOAT, 32.0, 0.0));
        let raised = scale(self.f, value, up);
        let logarithm = pure(self.f, Op::V_LOG_F32, FLOAT, &[raised]);
        self.f.binary(G_FSUB, logarithm, excess)
    }

    /// A product with a constant to twice the precision: its rounded value, and the rest.
    fn exact_product(&mut self, value: Reg, factor: f64) -> (Reg, Reg) {
        let [head, tail] = [factor, factor - f64::from(factor as f32)].map(|part| number(self.f, FLOAT, part));
        let product = self.f.binary(G_FMUL, value, head);
        let negated = self.f.unary(G_FNEG, product);
        let lost = fma(self.f, value, head, negated);
        (product, fma(self.f, value, tail, lost))
    }

    fn exp(&mut self, value: Reg, to_base_two: f64) -> Reg {
        if self.rough {
            let product = times(self.f, value, to_base_two);
            return self.exp2(product);
        }
        let (product, rest) = self.exact_product(value, to_base_two);
        let whole = self.f.unary(G_FRINT, product);
        let (fraction, exponent) = (self.f.binary(G_FSUB, product, whole), self.f.convert(G_FPTOSI, Type::I32, whole));
        let fraction = self.f.binary(G_FADD, fraction, rest);
        let power = pure(self.f, Op::V_EXP_F32, FLOAT, &[fraction]);
        let mut result = scale(self.f, power, exponent);
        for (predicate, bound, limit) in
            [(FloatPredicate::OLT, -151.0, 0.0), (FloatPredicate::OGT, 129.0, f64::INFINITY)]
        {
            let (beyond, limit) =
                (compare(self.f, predicate, value, bound / to_base_two), number(self.f, FLOAT, limit));
            result = self.f.select(beyond, limit, result);
        }
        result
    }

    fn log(&mut self, value: Reg, from_base_two: f64) -> Reg {
        let logarithm = self.log2(value);
        if self.rough {
            return times(self.f, logarithm, from_base_two);
        }
        let ((product, rest), size) = (self.exact_product(logarithm, from_base_two), self.f.unary(G_FABS, logarithm));
        let (sum, is_finite) =
            (self.f.binary(G_FADD, product, rest), compare(self.f, FloatPredicate::OLT, size, f64::INFINITY));
        self.f.select(is_finite, sum, logarithm)
    }
}
