//! Floats, and the pairs that 16-bit ones come in.

use tercet_ir::{Flags, Type};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Reg, ops};

use super::Selector;
use crate::instructions::*;
use crate::subtarget::{AMPERE, HOPPER, Since};

impl Selector<'_> {
    /// Says whether the opcode is one of those that are selected here.
    pub(super) fn float(&mut self, inst: Inst, opcode: Opcode) -> bool {
        match opcode {
            G_FADD | G_FSUB if self.fuse(inst, opcode) => {}
            G_FADD | G_FSUB | G_FMUL
                if self.result_type(inst).element() == Type::BFLOAT && !self.subtarget.has(HOPPER) =>
            {
                self.through_fma(inst, opcode);
            }
            G_FADD => self.rounded(inst, FADD, FADD_FUSABLE),
            G_FSUB => self.rounded(inst, FSUB, FSUB_FUSABLE),
            G_FMUL => self.rounded(inst, FMUL, FMUL_FUSABLE),
            G_FDIV => self.divide(inst),
            G_FSQRT => self.f.set_opcode(inst, if self.may_approximate(inst) { SQRT_APPROX } else { SQRT }),
            G_SPLAT_VECTOR => self.rewrite(inst, PACK, ops![self.f.reg(inst, 1), self.f.reg(inst, 1)]),
            G_EXTRACT_VECTOR_ELT => {
                let lane = self.lane(self.f.reg(inst, 1), self.f.operand(inst, 2).imm());
                self.rewrite(inst, MOV, ops![lane]);
            }
            G_INSERT_VECTOR_ELT => {
                let (new, index) = (self.f.reg(inst, 2), self.f.operand(inst, 3).imm());
                let kept = self.lane(self.f.reg(inst, 1), 1 - index);
                let (low, high) = if index == 0 { (new, kept) } else { (kept, new) };
                self.pair(inst, low, high);
            }
            _ => return false,
        }
        true
    }

    fn may_contract(&self, inst: Inst) -> bool {
        self.optimize && self.f.flags(inst).contains(Flags::CONTRACT)
    }

    fn may_approximate(&self, inst: Inst) -> bool {
        self.result_type(inst) == Type::FLOAT && self.f.flags(inst).contains(Flags::AFN)
    }

    fn rounded(&mut self, inst: Inst, exact: Opcode, fusable: Opcode) {
        self.f.set_opcode(inst, if self.may_contract(inst) { fusable } else { exact });
    }

    /// Makes a fused multiply-add of a sum or a difference, if the flags of both operations allow it.
    fn fuse(&mut self, inst: Inst, opcode: Opcode) -> bool {
        let can_negate = self.result_type(inst).element() != Type::HALF || self.subtarget.has(Since(53, 60));
        if !self.may_contract(inst) || opcode == G_FSUB && !can_negate {
            return false;
        }
        for (side, other) in [(1, 2), (2, 1)] {
            let product = self.foldable(self.f.reg(inst, side), G_FMUL, inst);
            let Some(product) = product.filter(|&product| self.may_contract(product)) else { continue };
            let mut inputs = [self.f.reg(product, 1), self.f.reg(product, 2), self.f.reg(inst, other)];
            if opcode == G_FSUB {
                let negated = if side == 1 { 2 } else { 0 };
                inputs[negated] = self.f.unary(FNEG, inputs[negated]);
            }
            self.rewrite(inst, FMA, &inputs.map(Into::into));
            return true;
        }
        false
    }

    /// Before sm_90, the only arithmetic on `bfloat` is `fma`.
    fn through_fma(&mut self, inst: Inst, opcode: Opcode) {
        const ONE: u32 = 0x3f80;
        const SIGN: u32 = 0x8000;
        let (ty, left, right) = (self.result_type(inst), self.f.reg(inst, 1), self.f.reg(inst, 2));
        let mut constant =
            |bits: u32| self.f.build(MOV, ty, ops![if ty.is_vector() { bits << 16 | bits } else { bits } as i32]);
        let inputs = match opcode {
            G_FADD => [left, constant(ONE), right],
            G_FSUB => [right, constant(SIGN | ONE), left],
            _ => [left, right, constant(SIGN)],
        };
        self.rewrite(inst, FMA, &inputs.map(Into::into));
    }

    /// Two floats are rounded and packed by one instruction.
    fn pair(&mut self, inst: Inst, low: Reg, high: Reg) {
        let unrounded = |lane| {
            let rounding = self.foldable(lane, G_FPTRUNC, inst).filter(|_| self.subtarget.has(AMPERE))?;
            Some(self.f.reg(rounding, 1)).filter(|&source| self.f.ty(source) == Type::FLOAT)
        };
        match (unrounded(low), unrounded(high)) {
            (Some(low), Some(high)) => self.rewrite(inst, FPTRUNC_PAIR, ops![low, high]),
            _ => self.rewrite(inst, PACK, ops![low, high]),
        }
    }

    fn divide(&mut self, inst: Inst) {
        let one = if self.result_type(inst) == Type::FLOAT { 1f32.to_bits().into() } else { 1f64.to_bits() };
        let approximate = self.may_approximate(inst);
        if self.f.pattern_value(self.f.reg(inst, 1)) == Some(one.into()) {
            self.rewrite(inst, if approximate { RCP_APPROX } else { RCP }, ops![self.f.reg(inst, 2)]);
        } else {
            self.f.set_opcode(inst, if approximate { FDIV_APPROX } else { FDIV });
        }
    }

    /// One lane of a pair, from where it was put in if that is near.
    fn lane(&mut self, mut pair: Reg, index: i32) -> Reg {
        for _ in 0..2 {
            match self.f.producer(pair) {
                (G_SPLAT_VECTOR, splat) => return self.f.reg(splat, 1),
                (G_INSERT_VECTOR_ELT, insert) if self.f.operand(insert, 3).imm() == index => {
                    return self.f.reg(insert, 2);
                }
                (G_INSERT_VECTOR_ELT, insert) => pair = self.f.reg(insert, 1),
                _ => break,
            }
        }
        self.unpack(pair, self.f.ty(pair).element())[index as usize]
    }
}
