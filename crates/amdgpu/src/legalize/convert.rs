//! Square roots, roundings and conversions that take more than one instruction. All give the correctly rounded result.

use tercet_amdgpu_isa::{Generation, Op};
use tercet_ir::{Flags, FloatPredicate, IntPredicate, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Opcode, Reg, ops};

use super::divide::with_sign;
use super::{number, pure};
use crate::subtarget::Subtarget;

/// The classes that are their own square roots: both zeros and positive infinity.
const OWN_ROOTS: i64 = 0x260;
const WORD: f64 = 4294967296.0;

pub fn halves(f: &mut Function, value: Reg) -> [Reg; 2] {
    let high = f.binary_with(G_LSHR, value, 32);
    [value, high].map(|half| f.convert(G_TRUNC, Type::I32, half))
}

pub fn compare(f: &mut Function, predicate: FloatPredicate, value: Reg, limit: f64) -> Reg {
    let limit = number(f, f.ty(value), limit);
    f.build(G_FCMP, Type::I1, ops![predicate, value, limit])
}

pub fn choose(f: &mut Function, condition: Reg, ty: Type, if_true: f64, if_false: f64) -> Reg {
    let [yes, no] =
        [if_true, if_false].map(|value| if ty.is_int() { f.constant(ty, value as i64) } else { number(f, ty, value) });
    f.select(condition, yes, no)
}

pub fn times(f: &mut Function, value: Reg, factor: f64) -> Reg {
    let factor = number(f, f.ty(value), factor);
    f.binary(G_FMUL, value, factor)
}

pub fn fma(f: &mut Function, a: Reg, b: Reg, c: Reg) -> Reg {
    f.build(G_FMA, f.ty(a), ops![a, b, c])
}

/// `c - a * b`, rounded once.
fn residue(f: &mut Function, a: Reg, b: Reg, c: Reg) -> Reg {
    let negated = f.unary(G_FNEG, a);
    fma(f, negated, b, c)
}

pub fn scale(f: &mut Function, value: Reg, exponent: Reg) -> Reg {
    let ty = f.ty(value);
    pure(f, if ty == Type::FLOAT { Op::V_LDEXP_F32 } else { Op::V_LDEXP_F64 }, ty, &[value, exponent])
}

/// `None` if selection takes the instruction as it is.
pub fn expand(f: &mut Function, subtarget: &Subtarget, inst: Inst) -> Option<Reg> {
    let (opcode, value) = (f.opcode(inst), f.reg(inst, 1));
    let (from, to) = (f.ty(value), f.ty(f.reg(inst, 0)));
    f.insert_before(inst);
    Some(match (opcode, from, to) {
        (G_FSQRT, Type::FLOAT, _) if !f.flags(inst).contains(Flags::AFN) => single_root(f, value),
        (G_FSQRT, Type::DOUBLE, _) => double_root(f, value),
        (G_FFLOOR | G_FCEIL | G_INTRINSIC_TRUNC | G_INTRINSIC_ROUNDEVEN | G_FRINT | G_FNEARBYINT, Type::DOUBLE, _)
            if subtarget.generation() == Generation::Gfx6 =>
        {
            round(f, subtarget, opcode, value)
        }
        (G_FPEXT, Type::HALF, Type::DOUBLE) => {
            let single = f.convert(G_FPEXT, Type::FLOAT, value);
            f.convert(G_FPEXT, to, single)
        }
        (G_FPTRUNC, Type::DOUBLE, Type::HALF) => {
            let odd = round_to_odd(f, value);
            f.convert(G_FPTRUNC, to, odd)
        }
        (G_FPTOSI | G_FPTOUI, _, Type::I64) => to_wide(f, subtarget, opcode, value),
        (G_SITOFP | G_UITOFP, Type::I64, Type::DOUBLE) => {
            let [low, high] = halves(f, value);
            let (low, high, word) =
                (f.convert(G_UITOFP, to, low), f.convert(opcode, to, high), f.constant(Type::I32, 32));
            let high = scale(f, high, word);
            f.binary(G_FADD, high, low)
        }
        (G_UITOFP, Type::I64, _) => single_from_wide(f, value),
        (G_SITOFP, Type::I64, _) => {
            let sign = f.binary_with(G_ASHR, value, 63);
            let magnitude = with_sign(f, value, sign);
            let (single, sign) = (single_from_wide(f, magnitude), f.convert(G_TRUNC, Type::I32, sign));
            let sign = f.convert(G_BITCAST, to, sign);
            f.binary(G_FCOPYSIGN, single, sign)
        }
        _ => return None,
    })
}

fn unless_own_root(f: &mut Function, op: Op, value: Reg, root: Reg) -> Reg {
    let classes = f.constant(Type::I32, OWN_ROOTS);
    let is_own = pure(f, op, Type::I1, &[value, classes]);
    f.select(is_own, value, root)
}

/// The instruction is off by at most one step, and the residues of its two neighbours say which way.
fn single_root(f: &mut Function, value: Reg) -> Reg {
    // Scaling keeps the residues clear of the subnormal numbers, which may be flushed.
    let (is_tiny, raised) = (compare(f, FloatPredicate::OLT, value, 2f64.powi(-64)), times(f, value, 2f64.powi(64)));
    let value = f.select(is_tiny, raised, value);
    let estimate = pure(f, Op::V_SQRT_F32, Type::FLOAT, &[value]);
    let (bits, mut root) = (f.convert(G_BITCAST, Type::I32, estimate), estimate);
    for (step, predicate) in [(-1, FloatPredicate::OLE), (1, FloatPredicate::OGT)] {
        let neighbour = f.binary_with(G_ADD, bits, step);
        let neighbour = f.convert(G_BITCAST, Type::FLOAT, neighbour);
        let left = residue(f, neighbour, estimate, value);
        let is_nearer = compare(f, predicate, left, 0.0);
        root = f.select(is_nearer, neighbour, root);
    }
    let lowered = times(f, root, 2f64.powi(-32));
    let root = f.select(is_tiny, lowered, root);
    unless_own_root(f, Op::V_CMP_CLASS_F32, value, root)
}

/// One step of Goldschmidt's method, and two of Newton's.
fn double_root(f: &mut Function, value: Reg) -> Reg {
    let is_tiny = compare(f, FloatPredicate::OLT, value, 2f64.powi(-767));
    let (up, half) = (choose(f, is_tiny, Type::I32, 256.0, 0.0), number(f, Type::DOUBLE, 0.5));
    let value = scale(f, value, up);
    let inverse = pure(f, Op::V_RSQ_F64, Type::DOUBLE, &[value]);
    let (root, half_inverse) = (f.binary(G_FMUL, value, inverse), f.binary(G_FMUL, inverse, half));
    let error = residue(f, half_inverse, root, half);
    let (mut root, half_inverse) = (fma(f, root, error, root), fma(f, half_inverse, error, half_inverse));
    for _ in 0..2 {
        let left = residue(f, root, root, value);
        root = fma(f, left, half_inverse, root);
    }
    let down = choose(f, is_tiny, Type::I32, -128.0, 0.0);
    let root = scale(f, root, down);
    unless_own_root(f, Op::V_CMP_CLASS_F64, value, root)
}

/// Rounds to a whole number, by adding and subtracting 2^52 where there is no instruction.
fn round(f: &mut Function, subtarget: &Subtarget, opcode: Opcode, value: Reg) -> Reg {
    let ty = f.ty(value);
    if ty != Type::DOUBLE || subtarget.generation() > Generation::Gfx6 {
        return f.unary(opcode, value);
    }
    let (size, big) = (f.unary(G_FABS, value), number(f, ty, 2f64.powi(52)));
    let sum = f.binary(G_FADD, size, big);
    let nearest = f.binary(G_FSUB, sum, big);
    let (mut whole, of, wrong, step) = match opcode {
        G_INTRINSIC_TRUNC => (nearest, size, FloatPredicate::OGT, -1.0),
        G_FFLOOR => (f.binary(G_FCOPYSIGN, nearest, value), value, FloatPredicate::OGT, -1.0),
        G_FCEIL => (f.binary(G_FCOPYSIGN, nearest, value), value, FloatPredicate::OLT, 1.0),
        _ => (nearest, size, FloatPredicate::FALSE, 0.0),
    };
    if step != 0.0 {
        let overshoots = f.build(G_FCMP, Type::I1, ops![wrong, whole, of]);
        let step = choose(f, overshoots, ty, step, 0.0);
        whole = f.binary(G_FADD, whole, step);
    }
    let (signed, has_fraction) =
        (f.binary(G_FCOPYSIGN, whole, value), f.build(G_FCMP, Type::I1, ops![FloatPredicate::OLT, size, big]));
    f.select(has_fraction, signed, value)
}

/// A `double` as the odd one of the two nearest floats, unless one is exact. Rounding that again is rounding once.
fn round_to_odd(f: &mut Function, value: Reg) -> Reg {
    let nearest = f.convert(G_FPTRUNC, Type::FLOAT, value);
    let back = f.convert(G_FPEXT, Type::DOUBLE, nearest);
    let [own, rounded] = [value, back].map(|number| f.unary(G_FABS, number));
    let [exact, above] = [FloatPredicate::UEQ, FloatPredicate::OGT]
        .map(|predicate| f.build(G_FCMP, Type::I1, ops![predicate, rounded, own]));
    let (bits, excess) = (f.convert(G_BITCAST, Type::I32, nearest), f.convert(G_ZEXT, Type::I32, above));
    let truncated = f.binary(G_SUB, bits, excess);
    let odd = f.binary_with(G_OR, truncated, 1);
    let odd = f.convert(G_BITCAST, Type::FLOAT, odd);
    f.select(exact, nearest, odd)
}

/// Converts the two words apart. It does not saturate.
fn to_wide(f: &mut Function, subtarget: &Subtarget, opcode: Opcode, value: Reg) -> Reg {
    let ty = f.ty(value);
    // A float has too few digits for the low word of a negative number.
    if opcode == G_FPTOSI && ty == Type::FLOAT {
        let (size, bits) = (f.unary(G_FABS, value), f.convert(G_BITCAST, Type::I32, value));
        let (magnitude, sign) = (to_wide(f, subtarget, G_FPTOUI, size), f.binary_with(G_ASHR, bits, 31));
        let sign = f.build(REG_SEQUENCE, Type::I64, ops![sign, sign]);
        return with_sign(f, magnitude, sign);
    }
    let whole = round(f, subtarget, G_INTRINSIC_TRUNC, value);
    let (high, back) = (times(f, whole, 1.0 / WORD), number(f, ty, -WORD));
    let high = round(f, subtarget, G_FFLOOR, high);
    let low = fma(f, high, back, whole);
    let (low, high) = (f.convert(G_FPTOUI, Type::I32, low), f.convert(opcode, Type::I32, high));
    f.build(REG_SEQUENCE, Type::I64, ops![low, high])
}

/// Converts the leading 32 bits, with the lowest of them standing for all the rest.
fn single_from_wide(f: &mut Function, value: Reg) -> Reg {
    let high = halves(f, value)[1];
    let zeros = f.unary(G_CTLZ, high);
    let amount = f.convert(G_ZEXT, Type::I64, zeros);
    let raised = f.binary(G_SHL, value, amount);
    let [rest, leading] = halves(f, raised);
    let (inexact, word) = (f.binary_with(G_UMIN, rest, 1), f.constant(Type::I32, 32));
    let marked = f.binary(G_OR, leading, inexact);
    let (single, exponent) = (f.convert(G_UITOFP, Type::FLOAT, marked), f.binary(G_SUB, word, zeros));
    scale(f, single, exponent)
}

/// `llvm.fptosi.sat` or `llvm.fptoui.sat` of a `float` or a `double`, to at most 64 bits.
pub fn saturate(f: &mut Function, signed: bool, value: Reg, bits: u32) -> Reg {
    let ty = if bits > 32 { Type::I64 } else { Type::I32 };
    let largest = (u64::MAX >> (64 - bits) >> u32::from(signed)) as i64;
    let mut result = f.convert(if signed { G_FPTOSI } else { G_FPTOUI }, ty, value);
    if bits < 32 {
        result = f.binary_with(if signed { G_SMIN } else { G_UMIN }, result, largest);
        result = if signed { f.binary_with(G_SMAX, result, !largest) } else { result };
    } else if bits > 32 {
        let power = 2f64.powi((bits - u32::from(signed)) as i32);
        let lowest = if signed { (-power, !largest) } else { (0.0, 0) };
        for (predicate, (bound, limit)) in
            [(FloatPredicate::OGE, (power, largest)), (FloatPredicate::OLE, lowest), (FloatPredicate::UNO, (0.0, 0))]
        {
            let (beyond, limit) = (compare(f, predicate, value, bound), f.constant(ty, limit));
            result = f.select(beyond, limit, result);
        }
    }
    if bits == 1 { f.compare_with(IntPredicate::Ne, result, 0) } else { result }
}
