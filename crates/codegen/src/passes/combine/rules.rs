//! The rules for scalar integers: constants, identities, extensions and the bits that nothing reads.

use tercet_mir::generic::*;
use tercet_mir::{Flags, Inst, IntPredicate, Opcode, Operand, Reg, Type, ops};

use super::known_bits::low_bits;
use super::{Combiner, Outcome};

/// The value of an operation on two constants of `bits` bits, unless it is poison.
fn fold(opcode: Opcode, bits: u32, a: i64, b: i64) -> Option<i64> {
    let amount = || Some(b as u64).filter(|&amount| amount < bits.into());
    Some(match opcode {
        G_ADD | G_PTR_ADD => a.wrapping_add(b),
        G_SUB => a.wrapping_sub(b),
        G_MUL => a.wrapping_mul(b),
        G_AND => a & b,
        G_OR => a | b,
        G_XOR => a ^ b,
        G_SHL => a << amount()?,
        G_LSHR => ((a as u64 & low_bits(bits)) >> amount()?) as i64,
        G_ASHR => a >> amount()?,
        _ => return None,
    })
}

impl Combiner<'_> {
    #[inline]
    pub(super) fn simplify(&mut self, inst: Inst) -> Outcome {
        let opcode = self.f.opcode(inst);
        if opcode == G_STORE {
            let bits = self.f.memory(inst).map_or(64, |memory| memory.bytes * 8);
            self.demand(inst, 0, low_bits(bits));
            return Outcome::Nothing;
        }
        if matches!(opcode, G_BITCAST | G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT) {
            return self.lanes(inst, opcode);
        }
        let is_scalar = |operand: &Operand| operand.defined().is_some_and(|result| self.f.ty(result).is_int());
        if opcode > G_SELECT || !self.f.operands(inst).first().is_some_and(is_scalar) {
            return Outcome::Nothing;
        }
        match opcode {
            _ if opcode <= G_ASHR => self.binary(inst, opcode),
            G_SEXT_INREG => self.sign_extend_within(inst),
            G_ZEXT | G_SEXT | G_ANYEXT => self.extend(inst, opcode),
            G_TRUNC => self.truncate(inst),
            G_ICMP => self.compare(inst),
            G_SELECT => self.select(inst),
            _ => Outcome::Nothing,
        }
    }

    fn result_type(&self, inst: Inst) -> Type {
        self.f.ty(self.f.reg(inst, 0))
    }

    fn constant(&mut self, inst: Inst, value: i64) -> Outcome {
        Outcome::Same(self.f.constant(self.result_type(inst), value))
    }

    pub(super) fn rewrite_with(&mut self, inst: Inst, opcode: Opcode, left: Reg, right: i64) -> Outcome {
        let right = self.f.constant(self.f.ty(left), right);
        self.rewrite(inst, opcode, ops![left, right])
    }

    /// Where only some bits of an input are read, skips an instruction that changes none of them.
    fn demand(&mut self, inst: Inst, index: usize, bits: u64) -> bool {
        let reg = self.f.reg(inst, index);
        let (opcode, producer) = self.f.producer(reg);
        let harmless = match opcode {
            G_AND => self
                .f
                .constant_value(self.f.reg(producer, 2))
                .is_some_and(|mask| bits & low_bits(self.f.ty(reg).bits()) & !mask as u64 == 0),
            G_SEXT_INREG => bits & !low_bits(self.f.operand(producer, 2).imm() as u32) == 0,
            _ => false,
        };
        // With other users the instruction stays, and skipping it would only keep its input alive.
        let skips = harmless && self.f.has_one_use(reg);
        if skips {
            self.f.set_reg(inst, index, self.f.reg(producer, 1));
            self.f.erase_if_dead(reg);
        }
        skips
    }

    fn binary(&mut self, inst: Inst, opcode: Opcode) -> Outcome {
        let (left, right, ty) = (self.f.reg(inst, 1), self.f.reg(inst, 2), self.result_type(inst));
        match (self.f.constant_value(left), self.f.constant_value(right)) {
            (Some(a), Some(b)) => {
                fold(opcode, ty.bits(), a, b).map_or(Outcome::Nothing, |value| self.constant(inst, value))
            }
            (Some(_), None) if self.f.is(inst, tercet_mir::Properties::COMMUTATIVE) => {
                self.rewrite(inst, opcode, ops![right, left])
            }
            (None, Some(constant)) => self.with_constant(inst, opcode, left, constant),
            (None, None) if matches!(opcode, G_ADD | G_PTR_ADD) && self.f.has_one_use(right) => {
                match self.f.produced_by(right, G_SUB) {
                    Some(negation) if self.f.constant_value(self.f.reg(negation, 1)) == Some(0) => {
                        self.rewrite(inst, G_SUB, ops![left, self.f.reg(negation, 2)])
                    }
                    _ => Outcome::Nothing,
                }
            }
            _ => Outcome::Nothing,
        }
    }

    fn with_constant(&mut self, inst: Inst, opcode: Opcode, left: Reg, constant: i64) -> Outcome {
        let ty = self.f.ty(left);
        let all = low_bits(ty.bits());
        let unsigned = constant as u64 & all;
        match (opcode, unsigned) {
            (G_ADD | G_PTR_ADD | G_SUB | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR, 0) | (G_MUL | G_UDIV | G_SDIV, 1) => {
                Outcome::Same(left)
            }
            (G_MUL | G_UMULH, 0) => self.constant(inst, 0),
            (G_SUB, _) => self.rewrite_with(inst, G_ADD, left, constant.wrapping_neg()),
            (G_ADD | G_PTR_ADD, _) => self.add_constant(inst, opcode, left, constant),
            (G_MUL, _) if unsigned.is_power_of_two() => {
                self.rewrite_with(inst, G_SHL, left, unsigned.trailing_zeros().into())
            }
            (G_UDIV | G_SDIV | G_UREM | G_SREM, 1..) => self.divide(inst, opcode, left, constant),
            (G_AND, _) => self.mask(inst, left, unsigned),
            (G_XOR, 1) if ty == Type::I1 => self.negate(inst, left),
            (G_ASHR, _) if self.is_non_negative(left) => self.rewrite_with(inst, G_LSHR, left, constant),
            (G_SHL, 1..64) if self.demand(inst, 1, all >> unsigned) => Outcome::Changed,
            (G_LSHR, 1..64) if self.known(left).possible >> unsigned == 0 => self.constant(inst, 0),
            (G_SHL | G_LSHR, _) => {
                match self.f.with_constant(left, opcode).map(|(inner, first)| (inner, first.saturating_add(constant))) {
                    Some((inner, total)) if constant > 0 && (constant..ty.bits().into()).contains(&total) => {
                        self.rewrite_with(inst, opcode, inner, total)
                    }
                    _ => Outcome::Nothing,
                }
            }
            _ => Outcome::Nothing,
        }
    }

    fn add_constant(&mut self, inst: Inst, opcode: Opcode, left: Reg, constant: i64) -> Outcome {
        match self.f.producer(left) {
            (G_FRAME_INDEX, frame) => {
                match i32::try_from(constant.saturating_add(self.f.operand(frame, 2).imm().into())) {
                    Ok(offset) => {
                        Outcome::Same(self.f.slot_address(self.f.ty(left), self.f.operand(frame, 1).slot(), offset))
                    }
                    Err(_) => Outcome::Nothing,
                }
            }
            (inner_opcode, inner) if inner_opcode == opcode && self.f.has_one_use(left) => {
                match self.f.constant_value(self.f.reg(inner, 2)) {
                    Some(first) => {
                        let kept = self.f.flags(inst) & self.f.flags(inner) & Flags::INBOUNDS;
                        self.rewrite_with(inst, opcode, self.f.reg(inner, 1), first.wrapping_add(constant));
                        self.f.set_flags(inst, kept);
                        Outcome::Changed
                    }
                    None => Outcome::Nothing,
                }
            }
            _ => Outcome::Nothing,
        }
    }

    fn mask(&mut self, inst: Inst, value: Reg, mask: u64) -> Outcome {
        let possible = self.known(value).possible;
        if possible & !mask == 0 {
            return Outcome::Same(value);
        }
        if possible & mask == 0 {
            return self.constant(inst, 0);
        }
        if let Some((inner, first)) = self.f.with_constant(value, G_AND).filter(|_| self.f.has_one_use(value)) {
            return self.rewrite_with(inst, G_AND, inner, first & mask as i64);
        }
        if self.demand(inst, 1, mask) { Outcome::Changed } else { Outcome::Nothing }
    }

    fn negate(&mut self, inst: Inst, condition: Reg) -> Outcome {
        match self.f.producer(condition) {
            (G_ICMP, compare) => {
                let inverse = self.f.operand(compare, 1).int_predicate().inverse();
                self.rewrite(inst, G_ICMP, ops![inverse, self.f.reg(compare, 2), self.f.reg(compare, 3)])
            }
            (G_FCMP, compare) => {
                let inverse = self.f.operand(compare, 1).float_predicate().inverse();
                self.rewrite(inst, G_FCMP, ops![inverse, self.f.reg(compare, 2), self.f.reg(compare, 3)])
            }
            _ => Outcome::Nothing,
        }
    }

    /// Has a load give its value sign-extended to `ty`. Its other users get the same bits as before.
    fn extend_load(&mut self, load: Inst, ty: Type) -> Reg {
        let (old, new) = (self.f.reg(load, 0), self.f.new_reg(ty));
        let (was_signed, bits) =
            (self.f.opcode(load) == G_SEXTLOAD, self.f.memory(load).map_or(64, |memory| memory.bytes * 8));
        self.f.replace(load, G_SEXTLOAD, &[Operand::def(new), self.f.operand(load, 1)]);
        self.learn(load);
        self.f.insert_after(load);
        if was_signed || bits == self.f.ty(old).bits() {
            self.f.emit(G_TRUNC, ops![Operand::def(old), new]);
        } else {
            let mask = self.f.constant(ty, low_bits(bits) as i64);
            self.f.emit(G_AND, ops![Operand::def(old), new, mask]);
        }
        new
    }

    fn sign_extend_within(&mut self, inst: Inst) -> Outcome {
        let (value, bits) = (self.f.reg(inst, 1), self.f.operand(inst, 2).imm() as u32);
        if self.known(value).significant <= bits {
            return Outcome::Same(value);
        }
        if let Some(constant) = self.f.constant_value(value) {
            return self.constant(inst, constant << (64 - bits) >> (64 - bits));
        }
        if let Some(load) = self.f.produced_by(value, G_LOAD)
            && self.f.has_one_use(value)
            && !self.f.is_ordered(load)
            && self.f.memory(load).is_some_and(|memory| memory.bytes * 8 == bits)
        {
            return Outcome::Same(self.extend_load(load, self.f.ty(value)));
        }
        if self.demand(inst, 1, low_bits(bits)) { Outcome::Changed } else { Outcome::Nothing }
    }

    fn extend(&mut self, inst: Inst, opcode: Opcode) -> Outcome {
        let (value, ty) = (self.f.reg(inst, 1), self.result_type(inst));
        let bits = self.f.ty(value).bits();
        let (inner_opcode, inner) = self.f.producer(value);
        let source = |combiner: &Self| combiner.f.reg(inner, 1);
        match (opcode, inner_opcode) {
            (_, G_CONSTANT) => {
                let constant = self.f.value_of(self.f.operand(inner, 1));
                self.constant(
                    inst,
                    if opcode == G_SEXT {
                        constant << (64 - bits) >> (64 - bits)
                    } else {
                        constant & low_bits(bits) as i64
                    },
                )
            }
            (G_SEXT, _) if self.is_non_negative(value) && !matches!(inner_opcode, PHI | G_TRUNC) => {
                self.rewrite(inst, G_ZEXT, ops![value])
            }
            (G_ZEXT | G_ANYEXT, G_ZEXT) | (G_SEXT | G_ANYEXT, G_SEXT) => {
                self.rewrite(inst, inner_opcode, ops![source(self)])
            }
            (_, G_TRUNC) if self.f.ty(source(self)) == ty => {
                let known = self.known(source(self));
                match opcode {
                    G_ZEXT if known.possible > low_bits(bits) => {
                        self.rewrite_with(inst, G_AND, source(self), low_bits(bits) as i64)
                    }
                    G_SEXT if known.significant > bits => Outcome::Nothing,
                    _ => Outcome::Same(source(self)),
                }
            }
            (G_SEXT, G_SEXT_INREG) if self.f.has_one_use(value) => {
                let widened = self.f.convert(G_ANYEXT, ty, source(self));
                self.rewrite(inst, G_SEXT_INREG, ops![widened, self.f.operand(inner, 2)])
            }
            (G_SEXT, G_LOAD | G_SEXTLOAD) if !self.f.is_ordered(inner) && !self.is_non_negative(value) => {
                Outcome::Same(self.extend_load(inner, ty))
            }
            _ => Outcome::Nothing,
        }
    }

    fn truncate(&mut self, inst: Inst) -> Outcome {
        let (value, ty) = (self.f.reg(inst, 1), self.result_type(inst));
        match self.f.producer(value) {
            (G_CONSTANT, constant) => self.constant(inst, self.f.value_of(self.f.operand(constant, 1))),
            (G_ZEXT | G_SEXT | G_ANYEXT, inner) if self.f.ty(self.f.reg(inner, 1)) == ty => {
                Outcome::Same(self.f.reg(inner, 1))
            }
            _ if self.demand(inst, 1, low_bits(ty.bits())) => Outcome::Changed,
            _ => Outcome::Nothing,
        }
    }

    fn compare(&mut self, inst: Inst) -> Outcome {
        let (predicate, left, right) =
            (self.f.operand(inst, 1).int_predicate(), self.f.reg(inst, 2), self.f.reg(inst, 3));
        let constant = match (self.f.constant_value(left), self.f.constant_value(right)) {
            (Some(_), None) => return self.rewrite(inst, G_ICMP, ops![predicate.swapped(), right, left]),
            (_, Some(constant)) => constant,
            _ => return Outcome::Nothing,
        };
        let against_zero = |combiner: &mut Self, predicate: IntPredicate, value: Reg| {
            let zero = combiner.f.constant(combiner.f.ty(value), 0);
            combiner.rewrite(inst, G_ICMP, ops![predicate, value, zero])
        };
        let (opcode, inner) = self.f.producer(left);
        match (predicate, constant) {
            (IntPredicate::Ult, 1) | (IntPredicate::Ule, 0) => against_zero(self, IntPredicate::Eq, left),
            (IntPredicate::Ugt, 0) => against_zero(self, IntPredicate::Ne, left),
            // The sign of a narrow value is one of its bits.
            (IntPredicate::Slt, 0) | (IntPredicate::Sgt, -1) if opcode == G_SEXT_INREG && self.f.has_one_use(left) => {
                let sign = self.f.binary_with(G_AND, self.f.reg(inner, 1), 1 << (self.f.operand(inner, 2).imm() - 1));
                against_zero(self, if constant == 0 { IntPredicate::Ne } else { IntPredicate::Eq }, sign)
            }
            // Clearing the lowest bit that is set leaves nothing if there was at most one.
            (IntPredicate::Ult, 2) | (IntPredicate::Ugt, 1) if opcode == G_CTPOP && self.f.has_one_use(left) => {
                let less = self.f.binary_with(G_ADD, self.f.reg(inner, 1), -1);
                let rest = self.f.binary(G_AND, self.f.reg(inner, 1), less);
                against_zero(self, if constant == 2 { IntPredicate::Eq } else { IntPredicate::Ne }, rest)
            }
            (IntPredicate::Eq, 0) if opcode == G_ZEXT && self.f.ty(self.f.reg(inner, 1)) == Type::I1 => {
                self.rewrite_with(inst, G_XOR, self.f.reg(inner, 1), 1)
            }
            (IntPredicate::Ne, 0) if opcode == G_ZEXT && self.f.ty(self.f.reg(inner, 1)) == Type::I1 => {
                Outcome::Same(self.f.reg(inner, 1))
            }
            _ => Outcome::Nothing,
        }
    }

    fn select(&mut self, inst: Inst) -> Outcome {
        let [condition, if_true, if_false] = [1, 2, 3].map(|index| self.f.reg(inst, index));
        match self.f.constant_value(condition) {
            Some(0) => Outcome::Same(if_false),
            Some(_) => Outcome::Same(if_true),
            None if if_true == if_false => Outcome::Same(if_true),
            None => Outcome::Nothing,
        }
    }

    pub(super) fn is_exact(&self, inst: Inst) -> bool {
        self.f.flags(inst).contains(Flags::EXACT)
    }
}
