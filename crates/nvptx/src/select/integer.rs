//! Integers and predicates.

use tercet_ir::{IntPredicate, Type};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Operand, Reg, ops};

use super::Selector;
use crate::instructions::*;
use crate::subtarget::FUNNEL_SHIFT;

/// A 64-bit product of two 32-bit factors.
struct WideProduct {
    signed: bool,
    factors: [Operand; 2],
}

impl Selector<'_> {
    /// Says whether the opcode is one of those that are selected here.
    #[inline]
    pub(super) fn integer(&mut self, inst: Inst, opcode: Opcode) -> bool {
        match opcode {
            G_ADD | G_PTR_ADD => self.add(inst),
            G_SUB if self.f.constant_value(self.f.reg(inst, 1)) == Some(0) => {
                self.rewrite(inst, NEG, ops![self.f.reg(inst, 2)]);
            }
            G_SUB => self.f.set_opcode(inst, SUB),
            G_MUL | G_SHL => match self.wide_product(inst) {
                Some(WideProduct { signed, factors }) => {
                    self.rewrite(inst, if signed { MUL_WIDE_S } else { MUL_WIDE_U }, &factors);
                }
                None if opcode == G_MUL => self.f.set_opcode(inst, MUL),
                None => self.shift(inst, SHL),
            },
            G_LSHR => self.shift(inst, SHR_U),
            G_ASHR => self.shift(inst, SHR_S),
            G_XOR => {
                let all_ones = if self.result_type(inst) == Type::I1 { 1 } else { -1 };
                match self.f.constant_value(self.f.reg(inst, 2)) == Some(all_ones) {
                    true => self.rewrite(inst, NOT, ops![self.f.reg(inst, 1)]),
                    false => self.f.set_opcode(inst, XOR),
                }
            }
            G_ROTR => self.rotate(inst),
            G_FSHR => self.funnel_shift(inst),
            G_CTLZ => self.count(inst, CLZ, self.f.reg(inst, 1)),
            G_CTPOP => self.count(inst, POPC, self.f.reg(inst, 1)),
            G_CTTZ => {
                let reversed = self.f.unary(BREV, self.f.reg(inst, 1));
                self.count(inst, CLZ, reversed);
            }
            G_BSWAP => self.swap_bytes(inst),
            G_SEXT_INREG => self.extend_within(inst),
            G_ASSERT_ZEXT => self.rewrite(inst, MOV, ops![self.f.reg(inst, 1)]),
            G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC | G_BITCAST_NARROW => self.resize(inst, opcode == G_SEXT),
            G_SELECT if self.result_type(inst) == Type::I1 => {
                let [condition, if_true, if_false] = [1, 2, 3].map(|index| self.f.reg(inst, index));
                let opposite = self.f.unary(NOT, condition);
                let (first, second) = (self.f.binary(AND, condition, if_true), self.f.binary(AND, opposite, if_false));
                self.rewrite(inst, OR, ops![first, second]);
            }
            G_SELECT => self.f.set_opcode(inst, SELP),
            _ => return false,
        }
        true
    }

    /// The 32-bit factor that a 64-bit value extends.
    fn narrow_factor(&self, value: Reg, signed: bool) -> Option<Operand> {
        match self.f.producer(value) {
            (G_CONSTANT, _) => self.narrow_constant(self.f.constant_value(value)?, signed),
            (opcode, inst) if opcode == if signed { G_SEXT } else { G_ZEXT } => {
                Some(self.f.reg(inst, 1)).filter(|&source| self.f.ty(source) == Type::I32).map(Operand::from)
            }
            _ => None,
        }
    }

    fn narrow_constant(&self, value: i64, signed: bool) -> Option<Operand> {
        let fits = if signed { i32::try_from(value).is_ok() } else { u32::try_from(value).is_ok() };
        fits.then_some(Operand::Imm(value as i32))
    }

    /// Sees a multiplication or a left shift as a widening multiplication.
    fn wide_product(&self, inst: Inst) -> Option<WideProduct> {
        if !self.optimize || self.result_type(inst) != Type::I64 {
            return None;
        }
        let (left, right) = (self.f.reg(inst, 1), self.f.reg(inst, 2));
        let signed = self.f.producer(left).0 == G_SEXT;
        let first = self.narrow_factor(left, signed).filter(|factor| factor.used().is_some())?;
        let second = match self.f.opcode(inst) {
            G_MUL => self.narrow_factor(right, signed)?,
            _ => self.narrow_constant(1 << self.f.constant_value(right).filter(|by| (0..32).contains(by))?, signed)?,
        };
        Some(WideProduct { signed, factors: [first, second] })
    }

    fn add(&mut self, inst: Inst) {
        let (left, right) = (self.f.reg(inst, 1), self.f.reg(inst, 2));
        for (term, addend) in [(right, left), (left, right)].into_iter().filter(|_| self.optimize) {
            // A shift stays apart: ptxas then has a cheaper instruction for the sum.
            let Some(product) = self.foldable(term, G_MUL, inst) else { continue };
            if let Some(WideProduct { signed, factors: [a, b] }) = self.wide_product(product) {
                return self.rewrite(inst, if signed { MAD_WIDE_S } else { MAD_WIDE_U }, ops![a, b, addend]);
            }
            return self.rewrite(inst, MAD, ops![self.f.reg(product, 1), self.f.reg(product, 2), addend]);
        }
        self.f.set_opcode(inst, ADD);
    }

    /// The low 32 bits of an integer.
    pub(super) fn low_word(&mut self, value: Reg) -> Reg {
        match self.f.producer(value) {
            _ if self.f.ty(value) == Type::I32 => value,
            (G_CONSTANT, inst) => self.f.constant(Type::I32, self.f.value_of(self.f.operand(inst, 1))),
            (G_ZEXT | G_SEXT | G_ANYEXT, inst) if self.f.ty(self.f.reg(inst, 1)) == Type::I32 => self.f.reg(inst, 1),
            _ => self.f.convert(G_TRUNC, Type::I32, value),
        }
    }

    fn shift(&mut self, inst: Inst, opcode: Opcode) {
        let amount = self.low_word(self.f.reg(inst, 2));
        self.f.set_reg(inst, 2, amount);
        self.f.set_opcode(inst, opcode);
    }

    fn rotate(&mut self, inst: Inst) {
        let (value, amount) = (self.f.reg(inst, 1), self.f.reg(inst, 2));
        if self.f.ty(value) == Type::I64 {
            if let Some(amount) = self.f.constant_value(amount) {
                return self.shift_words(inst, value, value, amount as i32 & 63);
            }
            // A shift by 64 gives zero.
            let amount = self.low_word(amount);
            let right = self.f.build(AND, Type::I32, ops![amount, 63]);
            let left = self.f.build(SUB, Type::I32, ops![64, right]);
            let [upper, lower] =
                [(SHL, left), (SHR_U, right)].map(|(shift, by)| self.f.build(shift, Type::I64, ops![value, by]));
            return self.rewrite(inst, OR, ops![upper, lower]);
        }
        match self.f.produced_by(amount, G_SUB).filter(|&sub| self.f.constant_value(self.f.reg(sub, 1)) == Some(0)) {
            Some(negation) => self.rewrite(inst, SHF_L, ops![value, value, self.f.reg(negation, 2)]),
            None => self.rewrite(inst, SHF_R, ops![value, value, amount]),
        }
    }

    fn funnel_shift(&mut self, inst: Inst) {
        let (high, low, amount) = (self.f.reg(inst, 1), self.f.reg(inst, 2), self.f.operand(inst, 3).imm());
        if self.result_type(inst) == Type::I32 {
            return self.rewrite(inst, SHF_L, ops![high, low, 32 - amount]);
        }
        if self.subtarget.has(FUNNEL_SHIFT) {
            return self.shift_words(inst, high, low, amount);
        }
        let upper = self.f.build(SHL, Type::I64, ops![high, 64 - amount]);
        let lower = self.f.build(SHR_U, Type::I64, ops![low, amount]);
        self.rewrite(inst, OR, ops![upper, lower]);
    }

    /// The low 64 bits of 128 that are shifted right by less than 64. ptxas does not find the two funnel shifts itself.
    fn shift_words(&mut self, inst: Inst, high: Reg, low: Reg, amount: i32) {
        let lower = self.unpack(low, Type::I32);
        let words = [lower, if high == low { lower } else { self.unpack(high, Type::I32) }];
        let (words, rest) = (&words.as_flattened()[amount as usize / 32..], amount % 32);
        let [low, high] = [0, 1].map(|index| match rest {
            0 => words[index],
            _ => self.f.build(SHF_L, Type::I32, ops![words[index + 1], words[index], 32 - rest]),
        });
        self.rewrite(inst, PACK, ops![low, high]);
    }

    /// A count has 32 bits, whatever is counted.
    fn count(&mut self, inst: Inst, opcode: Opcode, value: Reg) {
        if self.f.ty(value) == Type::I32 {
            return self.rewrite(inst, opcode, ops![value]);
        }
        let count = self.f.convert(opcode, Type::I32, value);
        self.rewrite(inst, CVT_U, ops![count]);
    }

    fn swap_bytes(&mut self, inst: Inst) {
        const REVERSED: i32 = 0x0123;
        let value = self.f.reg(inst, 1);
        if self.f.ty(value) == Type::I32 {
            return self.rewrite(inst, PRMT, ops![value, 0, REVERSED]);
        }
        let [low, high] =
            self.unpack(value, Type::I32).map(|half| self.f.build(PRMT, Type::I32, ops![half, 0, REVERSED]));
        self.rewrite(inst, PACK, ops![high, low]);
    }

    pub(super) fn unpack(&mut self, value: Reg, half: Type) -> [Reg; 2] {
        let (value, halves) = (self.in_register(value), [self.f.new_reg(half), self.f.new_reg(half)]);
        self.f.emit(UNPACK, ops![Operand::def(halves[0]), Operand::def(halves[1]), value]);
        halves
    }

    fn extend_within(&mut self, inst: Inst) {
        let (value, bits) = (self.in_register(self.f.reg(inst, 1)), self.f.operand(inst, 2).imm());
        if matches!(bits, 8 | 16 | 32) {
            return self.rewrite(inst, SEXT_INREG, ops![value, bits]);
        }
        let (ty, spare) = (self.f.ty(value), self.f.ty(value).bits() as i32 - bits);
        let raised = self.f.build(SHL, ty, ops![value, spare]);
        self.rewrite(inst, SHR_S, ops![raised, spare]);
    }

    fn resize(&mut self, inst: Inst, signed: bool) {
        let value = self.f.reg(inst, 1);
        if self.f.ty(value) == Type::I1 {
            self.rewrite(inst, SELP, ops![value, if signed { -1 } else { 1 }, 0]);
        } else if self.result_type(inst) == Type::I1 {
            let bit = self.f.build(AND, self.f.ty(value), ops![value, 1]);
            self.rewrite(inst, SETP, ops![IntPredicate::Ne, bit, 0]);
        } else {
            let value = self.in_register(value);
            self.rewrite(inst, if signed { CVT_S } else { CVT_U }, ops![value]);
        }
    }
}
