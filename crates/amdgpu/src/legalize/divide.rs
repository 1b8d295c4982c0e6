//! Exact integer division, from a floating-point estimate of the divisor's reciprocal.
//!
//! The estimate of `2^n / y` is made a little too small. Newton's method in integers brings it so close that the
//! quotient which it gives is short by at most two, and two conditional steps put that right. There is no shorter way
//! for 24-bit operands: a single step in `float` can be one too high.

use smallvec::SmallVec;
use tercet_amdgpu_isa::Op;
use tercet_ir::{IntPredicate, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Reg, ops};

use super::{number, pure};
use crate::pseudo::G_PREFER_SCALAR;

/// A dividend, a divisor, and whether they are signed.
type Division = (Reg, Reg, bool);

/// The latest divisions of a block, so that a quotient and its remainder share one.
#[derive(Default)]
pub struct Quotients(SmallVec<[(Division, [Reg; 2]); 8]>);

impl Quotients {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn expand(&mut self, f: &mut Function, inst: Inst) -> Reg {
        let (opcode, x, y) = (f.opcode(inst), f.reg(inst, 1), f.reg(inst, 2));
        let key = (x, y, matches!(opcode, G_SDIV | G_SREM));
        f.insert_before(inst);
        let both = self.0.iter().rev().take(8).find(|known| known.0 == key).map(|known| known.1);
        let both = both.unwrap_or_else(|| if key.2 { signed(f, x, y) } else { unsigned(f, x, y) });
        self.0.push((key, both));
        both[usize::from(matches!(opcode, G_UREM | G_SREM))]
    }
}

/// A value with its sign changed where `sign` is all ones.
pub fn with_sign(f: &mut Function, value: Reg, sign: Reg) -> Reg {
    let flipped = f.binary(G_XOR, value, sign);
    f.binary(G_SUB, flipped, sign)
}

fn signed(f: &mut Function, x: Reg, y: Reg) -> [Reg; 2] {
    let top = i64::from(f.ty(x).bits()) - 1;
    let signs = [x, y].map(|value| f.binary_with(G_ASHR, value, top));
    let [x, y] = [(x, signs[0]), (y, signs[1])]
        .map(|(value, sign)| if top == 31 { f.unary(G_ABS, value) } else { with_sign(f, value, sign) });
    let ([quotient, remainder], sign) = (unsigned(f, x, y), f.binary(G_XOR, signs[0], signs[1]));
    [with_sign(f, quotient, sign), with_sign(f, remainder, signs[0])]
}

fn unsigned(f: &mut Function, x: Reg, y: Reg) -> [Reg; 2] {
    let ty = f.ty(x);
    let narrow = |f: &Function, value| {
        f.produced_by(value, G_ZEXT).map(|inst| f.reg(inst, 1)).filter(|&inner| f.ty(inner) == Type::I32)
    };
    if let (Some(x), Some(y)) = (narrow(f, x), narrow(f, y)) {
        return unsigned(f, x, y).map(|value| f.convert(G_ZEXT, ty, value));
    }
    let (mut inverse, zero) = (estimate(f, y), f.constant(ty, 0));
    let negated = f.binary(G_SUB, zero, y);
    for _ in 0..ty.bits() / 32 {
        let error = f.binary(G_MUL, negated, inverse);
        let step = f.binary(G_UMULH, inverse, error);
        inverse = f.binary(G_ADD, inverse, step);
    }
    let mut quotient = f.binary(G_UMULH, x, inverse);
    let product = f.binary(G_MUL, quotient, y);
    let mut remainder = f.binary(G_SUB, x, product);
    for _ in 0..2 {
        let (more, less) = (f.binary_with(G_ADD, quotient, 1), f.binary(G_SUB, remainder, y));
        let is_short = f.compare(IntPredicate::Uge, remainder, y);
        quotient = f.select(is_short, more, quotient);
        // Where the subtraction wraps, it gives the greater number.
        remainder =
            if ty == Type::I32 { f.binary(G_UMIN, remainder, less) } else { f.select(is_short, less, remainder) };
    }
    [quotient, remainder]
}

fn estimate(f: &mut Function, y: Reg) -> Reg {
    let (float, word) = (Type::FLOAT, 2f64.powi(32));
    let to_word = |f: &mut Function, value| {
        let whole = f.convert(G_FPTOUI, Type::I32, value);
        f.unary(G_PREFER_SCALAR, whole)
    };
    if f.ty(y) == Type::I32 {
        let (divisor, scale) = (f.convert(G_UITOFP, float, y), number(f, float, word - 512.0));
        let reciprocal = pure(f, Op::V_RCP_IFLAG_F32, float, &[divisor]);
        let scaled = f.binary(G_FMUL, reciprocal, scale);
        return to_word(f, scaled);
    }
    let [low, high] = super::convert::halves(f, y).map(|half| f.convert(G_UITOFP, float, half));
    let [up, down, back, scale] =
        [word, 1.0 / word, -word, word * (word - 1024.0)].map(|value| number(f, float, value));
    let divisor = f.build(G_FMA, float, ops![high, up, low]);
    let reciprocal = pure(f, Op::V_RCP_F32, float, &[divisor]);
    let scaled = f.binary(G_FMUL, reciprocal, scale);
    let upper = f.binary(G_FMUL, scaled, down);
    let upper = f.unary(G_INTRINSIC_TRUNC, upper);
    let lower = f.build(G_FMA, float, ops![upper, back, scaled]);
    let [low, high] = [lower, upper].map(|part| to_word(f, part));
    f.build(REG_SEQUENCE, Type::I64, ops![low, high])
}
