//! Floating point. Negations and absolute values become modifiers of the instructions that read them.

use smallvec::SmallVec;
use tercet_amdgpu_isa::Op::{self, *};
use tercet_amdgpu_isa::{self as isa, Encoding, Features, Generation, Modifier, Slot, op};
use tercet_ir::{Flags, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Reg, ops};

use super::Selector;
use super::encode::Extras;
use super::values::{Src, Value};
use crate::instruction;

/// For 16, 32 and 64 bits.
const PLAIN: [(Opcode, [Op; 3]); 11] = [
    (G_FADD, [V_ADD_F16, V_ADD_F32, V_ADD_F64]),
    (G_FMUL, [V_MUL_F16, V_MUL_F32, V_MUL_F64]),
    (G_FMINNUM, [V_MIN_F16, V_MIN_F32, V_MIN_F64]),
    (G_FMAXNUM, [V_MAX_F16, V_MAX_F32, V_MAX_F64]),
    (G_FSQRT, [V_SQRT_F16, V_SQRT_F32, V_SQRT_F64]),
    (G_FFLOOR, [V_FLOOR_F16, V_FLOOR_F32, V_FLOOR_F64]),
    (G_FCEIL, [V_CEIL_F16, V_CEIL_F32, V_CEIL_F64]),
    (G_INTRINSIC_TRUNC, [V_TRUNC_F16, V_TRUNC_F32, V_TRUNC_F64]),
    (G_INTRINSIC_ROUNDEVEN, [V_RNDNE_F16, V_RNDNE_F32, V_RNDNE_F64]),
    (G_FRINT, [V_RNDNE_F16, V_RNDNE_F32, V_RNDNE_F64]),
    (G_FNEARBYINT, [V_RNDNE_F16, V_RNDNE_F32, V_RNDNE_F64]),
];
const FMA: [Op; 3] = [V_FMA_F16, V_FMA_F32, V_FMA_F64];
/// The two bits of the mode register that say whether subnormal floats are kept.
const SUBNORMAL_MODE: i32 = 1 | 4 << 6 | 1 << 11;

type Signs = [(Modifier, i32); 2];

impl Selector<'_> {
    pub(super) fn signed_sources(&mut self, op: Op, generics: &[Reg]) -> (SmallVec<[Src; 3]>, Signs) {
        let (mut sources, mut negated, mut absolute) = (SmallVec::new(), 0, 0);
        for (&(mut generic), slot) in generics.iter().zip(Slot::SOURCES) {
            for (opcode, bits) in [(G_FNEG, &mut negated), (G_FABS, &mut absolute)] {
                if let Some(inner) = self.f.produced_by(generic, opcode).filter(|_| op.row().type_of(slot).is_float()) {
                    (generic, *bits) = (self.f.reg(inner, 1), *bits | slot.bit());
                }
            }
            sources.push(self.src(generic));
        }
        (sources, [(Modifier::Neg, negated), (Modifier::Abs, absolute)])
    }

    pub(super) fn float_instruction(&mut self, op: Op, generics: &[Reg]) -> Src {
        let (sources, signs) = self.signed_sources(op, generics);
        self.modified(op, &sources, &signs)
    }

    /// `negated` has a bit for each source whose sign is to be changed.
    fn multiply_add(&mut self, ty: Type, generics: [Reg; 3], negated: i32) -> Src {
        let op = FMA[ty.bits() as usize / 32];
        let (mut sources, mut signs) = self.signed_sources(op, &generics);
        signs[0].1 ^= negated;
        if signs.iter().any(|sign| sign.1 != 0) || ty == Type::HALF {
            return self.modified(op, &sources, &signs);
        }
        if !self.is_vector(sources[1]) {
            sources.swap(0, 1);
        }
        let is_literal =
            |selector: &Self, src: Src| matches!(src, Src::Imm(_)) && !selector.is_inline(src, isa::Type::F32);
        let accumulate = if ty == Type::FLOAT { V_FMAC_F32 } else { V_FMAC_F64 };
        let (a, b, c) = (sources[0], sources[1], sources[2]);
        // The short forms need VGPRs for all but one source.
        if ty == Type::FLOAT && self.subtarget.has(V_FMAAK_F32) && self.is_vector(b) {
            if is_literal(self, c) && self.is_vector(a) {
                return self.emit_vector(V_FMAAK_F32, Encoding::E32, &[a, b, c], Extras::default())[0];
            }
            if is_literal(self, a) && self.is_vector(c) {
                return self.emit_vector(V_FMAMK_F32, Encoding::E32, &[b, a, c], Extras::default())[0];
            }
        }
        let home = self.f.block_of(self.f.defining_inst(generics[2]));
        if self.subtarget.has(accumulate)
            && self.is_vector(b)
            && self.is_vector(c)
            && self.f.has_one_use(generics[2])
            && home == self.f.cursor().0
        {
            return self.with_mask(accumulate, &[a, b], Extras { old: Some(c), ..Extras::default() })[0];
        }
        self.vector(op, &sources)
    }

    /// The product that a sum may be fused with, and which side of the sum it is.
    pub(super) fn fusable_product(&self, inst: Inst) -> Option<(Inst, usize)> {
        let may_fuse = |inst| self.f.flags(inst).contains(Flags::CONTRACT);
        let product = |side| {
            self.f
                .produced_by(self.f.reg(inst, side), G_FMUL)
                .filter(|&product| may_fuse(product) && self.f.has_one_use(self.f.reg(inst, side)))
        };
        [1, 2].into_iter().filter(|_| may_fuse(inst)).find_map(|side| Some((product(side)?, side)))
    }

    fn float_sum(&mut self, inst: Inst, ty: Type) -> Src {
        let (subtracts, generics) = (self.f.opcode(inst) == G_FSUB, [1, 2].map(|index| self.f.reg(inst, index)));
        let is_fast = ty != Type::FLOAT || self.subtarget.supports(Features::FAST_FMA_F32);
        if let Some((product, side)) = self.fusable_product(inst).filter(|_| is_fast) {
            let negated = if subtracts { [Slot::Src2, Slot::Src0][side - 1].bit() } else { 0 };
            return self.multiply_add(
                ty,
                [self.f.reg(product, 1), self.f.reg(product, 2), generics[2 - side]],
                negated,
            );
        }
        let width = ty.bits() as usize / 32;
        let (mut op, (sources, mut signs)) = (PLAIN[0].1[width], self.signed_sources(PLAIN[0].1[width], &generics));
        signs[0].1 ^= if subtracts { Slot::Src1.bit() } else { 0 };
        if signs[0].1 == Slot::Src1.bit() && ty != Type::DOUBLE {
            (op, signs[0].1) = ([V_SUB_F16, V_SUB_F32][width], 0);
        }
        self.modified(op, &sources, &signs)
    }

    /// The least or the greatest of two, or of three if one of them is such a choice itself.
    fn float_extremum(&mut self, inst: Inst, generics: &[Reg]) -> Src {
        let opcode = self.f.opcode(inst);
        let [of_two, of_three] = if opcode == G_FMINNUM { [V_MIN_F32, V_MIN3_F32] } else { [V_MAX_F32, V_MAX3_F32] };
        // In a chain, only every other link can take in the one before it.
        let is_plain = |inner: Inst| match self.buffers.values[self.f.reg(inner, 0).index()].whole {
            Some(Src::Reg(made)) => isa::Variant::of(self.f.producer(made).0).is_some_and(|own| own.op == of_two),
            _ => false,
        };
        let inner =
            |side: usize| self.private_producer(generics[side], inst).filter(|own| own.0 == opcode && is_plain(own.1));
        match [0, 1].into_iter().find_map(|side| Some((inner(side)?.1, generics[1 - side]))) {
            Some((inner, other)) => {
                self.float_instruction(of_three, &[self.f.reg(inner, 1), self.f.reg(inner, 2), other])
            }
            None => self.float_instruction(of_two, generics),
        }
    }

    fn set_subnormal_mode(&mut self, mode: i32) {
        instruction::emit(self.f, op::S_SETREG_IMM32_B32, ops![mode], &[(Modifier::Immediate, SUBNORMAL_MODE)]);
    }

    /// Scales both sides into a safe range, refines the reciprocal and the quotient, and puts the special cases right.
    fn divide(&mut self, inst: Inst, ty: Type) -> Src {
        let (is_single, generics) = (ty == Type::FLOAT, [1, 2].map(|index| self.f.reg(inst, index)));
        if is_single && self.f.flags(inst).contains(Flags::AFN) {
            let (numerator, reciprocal) = (self.src(generics[0]), self.float_instruction(V_RCP_F32, &generics[1..]));
            return if numerator == Src::Imm(1f32.to_bits().into()) {
                reciprocal
            } else {
                self.vector(V_MUL_F32, &[numerator, reciprocal])
            };
        }
        let [scale, rcp, mul, fma, fmas, fixup] = match is_single {
            true => [V_DIV_SCALE_F32, V_RCP_F32, V_MUL_F32, V_FMA_F32, V_DIV_FMAS_F32, V_DIV_FIXUP_F32],
            false => [V_DIV_SCALE_F64, V_RCP_F64, V_MUL_F64, V_FMA_F64, V_DIV_FMAS_F64, V_DIV_FIXUP_F64],
        };
        let one = Src::Imm(if is_single { 1f32.to_bits().into() } else { 1f64.to_bits() as i64 });
        let [mut x, mut y] = generics.map(|generic| self.src(generic));
        // The first source must be the very register of one of the others.
        if !self.is_vector(y) && !self.is_vector(x) || matches!(y, Src::Imm(_)) {
            y = Src::Reg(self.in_unit(true, y, ty.bits() / 32));
        }
        if matches!(x, Src::Imm(_)) && x != one {
            x = Src::Reg(self.in_unit(true, x, ty.bits() / 32));
        }
        let d = self.vector(scale, &[y, y, x]);
        let mut r = self.vector(rcp, &[d]);
        let [n, mut rescale] = self.with_mask(scale, &[x, y, x], Extras::default());
        let flushes = is_single && !self.keeps_subnormals.0;
        if flushes {
            self.set_subnormal_mode(3);
        }
        let left = |selector: &mut Self, factor: Src, of: Src| {
            selector.modified(fma, &[d, factor, of], &[(Modifier::Neg, Slot::Src0.bit())])
        };
        for _ in 0..if is_single { 1 } else { 2 } {
            let error = left(self, r, one);
            r = self.vector(fma, &[error, r, r]);
        }
        let mut q = self.vector(mul, &[n, r]);
        if is_single {
            let error = left(self, q, n);
            q = self.vector(fma, &[error, r, q]);
        }
        let error = left(self, q, n);
        if flushes {
            self.set_subnormal_mode(0);
        }
        if !is_single && self.subtarget.generation() == Generation::Gfx6 {
            // There the mask is wrong, but it can be told from which side was scaled.
            let [a, b] = [(x, n), (y, d)].map(|(before, after)| {
                let sources = [self.half_of(before, 1), self.half_of(after, 1)];
                self.vector(V_CMP_EQ_U32, &sources)
            });
            rescale = self.logic(G_XOR, a, b);
        }
        let quotient = self.with_mask(fmas, &[error, r, q], Extras { vcc: Some(rescale), ..Extras::default() })[0];
        self.vector(fixup, &[quotient, y, x])
    }

    fn change_sign(&mut self, inst: Inst, ty: Type) -> Value {
        let top = usize::from(ty == Type::DOUBLE);
        let (mut halves, sign) =
            (self.halves_or_word(self.f.reg(inst, 1)), if ty == Type::HALF { 1 << 15 } else { 1 << 31 });
        halves[top] = match self.f.opcode(inst) {
            G_FNEG => self.binary(G_XOR, halves[top], Src::word(sign)),
            G_FABS => self.binary(G_AND, halves[top], Src::word(sign - 1)),
            _ => {
                let other = self.halves_or_word(self.f.reg(inst, 2))[top];
                self.blend(Src::word(sign - 1), halves[top], other)
            }
        };
        if top == 1 { self.pair(halves) } else { halves[0].into() }
    }

    /// The byte of a register that is all of an integer, and that register.
    fn byte(&self, generic: Reg) -> Option<(usize, Reg)> {
        let inner = self.f.with_constant(generic, G_AND).filter(|mask| mask.1 == 0xff).map(|mask| mask.0);
        let shift =
            self.f.with_constant(inner.unwrap_or(generic), G_LSHR).filter(|shift| matches!(shift.1, 8 | 16 | 24));
        (inner.is_some() || self.possible(generic) <= 0xff)
            .then(|| shift.map_or((0, inner.unwrap_or(generic)), |(whole, by)| (by as usize / 8, whole)))
    }

    pub(super) fn float(&mut self, inst: Inst, ty: Type) -> Result<Value> {
        let generics: SmallVec<[Reg; 3]> = self.f.operands(inst)[1..].iter().map(|operand| operand.reg()).collect();
        let op = match (self.f.opcode(inst), self.f.ty(generics[0]), ty) {
            (G_FADD | G_FSUB, ..) => return Ok(self.float_sum(inst, ty).into()),
            (G_FMA, ..) => return Ok(self.multiply_add(ty, [generics[0], generics[1], generics[2]], 0).into()),
            (G_FMINNUM | G_FMAXNUM, _, Type::FLOAT) => return Ok(self.float_extremum(inst, &generics).into()),
            (G_FDIV, ..) => return Ok(self.divide(inst, ty).into()),
            (G_FNEG | G_FABS | G_FCOPYSIGN, ..) => return Ok(self.change_sign(inst, ty)),
            (G_FPEXT, Type::HALF, Type::FLOAT) => V_CVT_F32_F16,
            (G_FPEXT, Type::FLOAT, Type::DOUBLE) => V_CVT_F64_F32,
            (G_FPTRUNC, Type::FLOAT, Type::HALF) => V_CVT_F16_F32,
            (G_FPTRUNC, Type::FLOAT, Type::BFLOAT) => {
                return Ok(self.float_instruction(V_CVT_PK_BF16_F32, &[generics[0]; 2]).into());
            }
            (G_FPTRUNC, Type::DOUBLE, Type::FLOAT) => V_CVT_F32_F64,
            (G_FPTOSI, Type::FLOAT, Type::I32) => V_CVT_I32_F32,
            (G_FPTOSI, Type::DOUBLE, Type::I32) => V_CVT_I32_F64,
            (G_FPTOUI, Type::FLOAT, Type::I32) => V_CVT_U32_F32,
            (G_FPTOUI, Type::DOUBLE, Type::I32) => V_CVT_U32_F64,
            (G_SITOFP | G_UITOFP, Type::I32, Type::FLOAT) if self.f.produced_by(generics[0], G_ZEXT).is_some() => {
                let condition = self.f.reg(self.f.defining_inst(generics[0]), 1);
                return Ok(self.choose(condition, &[Src::Imm(1f32.to_bits().into())], &[Src::Imm(0)])[0].into());
            }
            (opcode @ (G_SITOFP | G_UITOFP), Type::I32, Type::FLOAT) => match self.byte(generics[0]) {
                Some((index, whole)) => {
                    let ops = [V_CVT_F32_UBYTE0, V_CVT_F32_UBYTE1, V_CVT_F32_UBYTE2, V_CVT_F32_UBYTE3];
                    return Ok(self.float_instruction(ops[index], &[whole]).into());
                }
                None if opcode == G_SITOFP => V_CVT_F32_I32,
                None => V_CVT_F32_U32,
            },
            (G_SITOFP, Type::I32, Type::DOUBLE) => V_CVT_F64_I32,
            (G_UITOFP, Type::I32, Type::DOUBLE) => V_CVT_F64_U32,
            (opcode, ..) => match PLAIN.iter().find(|row| row.0 == opcode) {
                Some(row) => row.1[ty.bits() as usize / 32],
                None => return self.cannot_select(inst),
            },
        };
        Ok(self.float_instruction(op, &generics).into())
    }
}
