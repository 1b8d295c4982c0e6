//! Advanced SIMD: operations on whole vectors of 64 or 128 bits.

use tercet_aarch64_isa::family::{self as f, Arrangement, Family};
use tercet_aarch64_isa::op::*;
use tercet_mir::generic::*;
use tercet_mir::{FloatPredicate, IntPredicate, Opcode, Operand, Reg, Type, ops};

use super::Selector;
use crate::features::Features;
use crate::legalize::neon::{build, operands_of, signed_constant};

/// The instructions that take a generic one's operands as they are.
fn direct(opcode: Opcode, ty: Type) -> Option<Opcode> {
    let family = match opcode {
        G_ADD => f::ADD,
        G_SUB => f::SUB,
        G_SMIN => f::SMIN,
        G_SMAX => f::SMAX,
        G_UMIN => f::UMIN,
        G_UMAX => f::UMAX,
        G_UADDSAT => f::UQADD,
        G_SADDSAT => f::SQADD,
        G_USUBSAT => f::UQSUB,
        G_SSUBSAT => f::SQSUB,
        G_ABS => f::ABS,
        G_CTLZ => f::CLZ,
        G_FADD => f::FADD,
        G_FSUB => f::FSUB,
        G_FMUL => f::FMUL,
        G_FDIV => f::FDIV,
        G_FNEG => f::FNEG,
        G_FABS => f::FABS,
        G_FSQRT => f::FSQRT,
        G_FFLOOR => f::FRINTM,
        G_FCEIL => f::FRINTP,
        G_INTRINSIC_TRUNC => f::FRINTZ,
        G_INTRINSIC_ROUND => f::FRINTA,
        G_INTRINSIC_ROUNDEVEN => f::FRINTN,
        G_FRINT => f::FRINTX,
        G_FNEARBYINT => f::FRINTI,
        G_FMINNUM => f::FMINNM,
        G_FMAXNUM => f::FMAXNM,
        G_FMINIMUM => f::FMIN,
        G_FMAXIMUM => f::FMAX,
        G_FPTOSI => f::FCVTZS,
        G_FPTOUI => f::FCVTZU,
        G_SITOFP => f::SCVTF,
        G_UITOFP => f::UCVTF,
        _ => return None,
    };
    family.at(Arrangement::of(ty))
}

pub(super) fn has_vector_form(opcode: Opcode, ty: Type, features: Features) -> bool {
    let lane = ty.element();
    match opcode {
        G_SELECT | G_SHUFFLE_VECTOR => true,
        G_FPEXT | G_FPTRUNC if lane == Type::BFLOAT => opcode == G_FPTRUNC && features.contains(Features::BF16),
        G_FPEXT | G_FPTRUNC | G_FCOPYSIGN => lane.is_float(),
        _ if lane == Type::BFLOAT || lane == Type::HALF && !features.contains(Features::FULLFP16) => false,
        _ if lane.is_float() != (opcode >= G_FADD || opcode == G_FCMP) => false,
        G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_ICMP | G_FCMP | G_FMA => true,
        G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_CTPOP | G_BSWAP | G_BITREVERSE => true,
        G_TRUNC | G_MUL => ty.lanes() > 1,
        G_UMULH | G_SMULH | G_CTTZ => lane.bits() < 64,
        _ => direct(opcode, ty).is_some(),
    }
}

/// The caller knows that the family has a member for the type.
pub(super) fn member(family: Family, ty: Type) -> Opcode {
    family.at(Arrangement::of(ty)).expect("the table lacks a row for a legal type")
}

/// A vector of the same size, with integer lanes of this width.
pub(super) fn with_lanes(ty: Type, bits: u32) -> Type {
    Type::vector(Type::int(bits), ty.bits() / bits)
}

impl Selector<'_> {
    /// Of the opcodes for a 64-bit and a 128-bit vector, the one for the type in hand.
    pub(super) fn by_length(&self, [half, whole]: [Opcode; 2]) -> Opcode {
        if self.ty.bits() == 128 { whole } else { half }
    }

    /// Adds a family's member for a type.
    pub(super) fn step(&mut self, family: Family, ty: Type, inputs: &[Operand]) -> Reg {
        build(self.f, member(family, ty), ty, inputs)
    }

    /// Like [`Self::finish`], and ties the first input if the instruction needs that.
    pub(super) fn finish_vector(&mut self, opcode: Opcode, inputs: &[Operand]) {
        self.f.replace(self.inst, opcode, &operands_of(opcode, self.input(0), inputs));
    }

    /// Ends with a family's member for the type in hand.
    pub(super) fn finish_lanes(&mut self, family: Family, inputs: &[Operand]) {
        self.finish_vector(member(family, self.ty), inputs);
    }

    /// Ends with an instruction that works on bytes, whatever the lanes are.
    fn finish_bytes(&mut self, family: Family, inputs: &[Operand]) {
        self.finish_vector(member(family, with_lanes(self.ty, 8)), inputs);
    }

    pub(super) fn vector(&mut self, opcode: Opcode) -> bool {
        let first = if matches!(opcode, G_ICMP | G_FCMP) { self.input(2) } else { self.input(1) };
        match opcode {
            G_AND | G_OR | G_XOR => self.vector_logic(opcode),
            G_SHL | G_LSHR | G_ASHR => self.vector_shift(opcode),
            G_ICMP => self.compare_integer_lanes(),
            G_FCMP => self.compare_float_lanes(),
            G_SELECT => self.blend(first, self.input(2), self.input(3)),
            G_SUB if self.uniform(first) == Some(0) => self.finish_lanes(f::NEG, ops![self.input(2)]),
            G_MUL => self.multiply_lanes(first, self.input(2)),
            G_UMULH | G_SMULH => self.high_products(opcode == G_SMULH),
            G_SMIN | G_SMAX | G_UMIN | G_UMAX if self.ty.element_bits() == 64 => self.wide_extreme(opcode),
            G_CTPOP => self.count_lane_bits(first),
            G_BSWAP | G_BITREVERSE | G_CTTZ => self.reverse_lane_bits(opcode, first),
            G_FMA => self.fused_lanes(first, self.input(2), self.input(3), false),
            G_FADD | G_FSUB if self.contract(opcode) => {}
            G_FCOPYSIGN => {
                let bits = self.ty.element_bits();
                let magnitude = self.f.constant(with_lanes(self.ty, bits), i64::MAX >> (64 - bits));
                self.finish_bytes(f::BIF, ops![first, self.input(2), magnitude]);
            }
            G_ZEXT | G_SEXT | G_FPEXT => self.widen(opcode, first),
            G_TRUNC | G_FPTRUNC => self.narrow(opcode, first),
            _ if opcode >= G_SPLAT_VECTOR => self.move_lanes(opcode),
            _ => return direct(opcode, self.ty).map(|selected| self.f.set_opcode(self.inst, selected)).is_some(),
        }
        true
    }

    /// The number in every lane of a constant, with its sign, if they are all alike.
    pub(super) fn uniform(&self, reg: Reg) -> Option<i64> {
        signed_constant(self.f, reg)
    }

    /// The value whose complement this is.
    fn inverse_of(&self, reg: Reg) -> Option<Reg> {
        let xor = self.f.produced_by(reg, G_XOR)?;
        (self.uniform(self.f.reg(xor, 2)) == Some(-1)).then(|| self.f.reg(xor, 1))
    }

    fn vector_logic(&mut self, opcode: Opcode) {
        let (left, right) = (self.input(1), self.input(2));
        if opcode == G_XOR && self.uniform(right) == Some(-1) {
            return self.finish_bytes(f::NOT, ops![left]);
        }
        let orders = [(left, right), (right, left)];
        if let Some([mask, if_set, if_clear]) = orders.into_iter().find_map(|order| self.as_blend(opcode, order)) {
            return self.blend(mask, if_set, if_clear);
        }
        let complement = orders.into_iter().find_map(|(first, second)| Some((first, self.inverse_of(second)?)));
        let (family, (first, second)) = match (opcode, complement) {
            (G_AND, Some(pair)) => (f::BIC, pair),
            (G_OR, Some(pair)) => (f::ORN, pair),
            (G_AND, _) => (f::AND, (left, right)),
            (G_OR, _) => (f::ORR, (left, right)),
            _ => (f::EOR, (left, right)),
        };
        self.finish_bytes(family, ops![first, second]);
    }

    /// Recognizes `m & a | !m & b` and `(a ^ b) & m ^ b`, and gives `m`, `a` and `b`.
    fn as_blend(&self, opcode: Opcode, (left, right): (Reg, Reg)) -> Option<[Reg; 3]> {
        let orders = |reg: Reg, opcode: Opcode| {
            let pair = self.only_use_of(reg, opcode).map(|inst| (self.f.reg(inst, 1), self.f.reg(inst, 2)));
            pair.into_iter().flat_map(|(a, b)| [(a, b), (b, a)])
        };
        orders(left, G_AND).find_map(|(mask, other)| match opcode {
            G_OR => orders(right, G_AND)
                .find(|pair| self.inverse_of(pair.0) == Some(mask))
                .map(|pair| [mask, other, pair.1]),
            G_XOR => orders(other, G_XOR).find(|pair| pair.1 == right).map(|pair| [mask, pair.0, right]),
            _ => None,
        })
    }

    /// Takes each bit from one of two vectors. Any of the three inputs can be the one that is overwritten.
    fn blend(&mut self, mask: Reg, if_set: Reg, if_clear: Reg) {
        let (mask, if_set, if_clear) =
            self.inverse_of(mask).map_or((mask, if_set, if_clear), |plain| (plain, if_clear, if_set));
        let is_spare = |reg: Reg| {
            self.f.has_one_use(reg) && self.f.block_of(self.f.defining_inst(reg)) == self.f.block_of(self.inst)
        };
        match (self.uniform(if_set), self.uniform(if_clear)) {
            (_, Some(0)) => self.finish_bytes(f::AND, ops![if_set, mask]),
            (Some(0), _) => self.finish_bytes(f::BIC, ops![if_clear, mask]),
            (Some(-1), _) => self.finish_bytes(f::ORR, ops![if_clear, mask]),
            (_, Some(-1)) => self.finish_bytes(f::ORN, ops![if_set, mask]),
            _ if is_spare(if_clear) => self.finish_bytes(f::BIT, ops![if_clear, if_set, mask]),
            _ if is_spare(if_set) => self.finish_bytes(f::BIF, ops![if_set, if_clear, mask]),
            _ => self.finish_bytes(f::BSL, ops![mask, if_set, if_clear]),
        }
    }

    fn wide_extreme(&mut self, opcode: Opcode) {
        let (left, right) = (self.input(1), self.input(2));
        let greater =
            self.step(if matches!(opcode, G_SMIN | G_SMAX) { f::CMGT } else { f::CMHI }, self.ty, ops![left, right]);
        let (if_greater, otherwise) = if matches!(opcode, G_SMAX | G_UMAX) { (left, right) } else { (right, left) };
        self.finish_bytes(f::BSL, ops![greater, if_greater, otherwise]);
    }

    fn count_lane_bits(&mut self, value: Reg) {
        let mut counts = self.step(f::CNT, with_lanes(self.ty, 8), ops![value]);
        while self.f.ty(counts) != self.ty {
            let from = self.f.ty(counts);
            counts = self.f.convert(member(f::UADDLP, from), with_lanes(from, 2 * from.element_bits()), counts);
        }
        self.finish(COPY, ops![counts]);
    }

    fn reverse_lane_bits(&mut self, opcode: Opcode, mut value: Reg) {
        let (bytes, size) = (with_lanes(self.ty, 8), self.ty.element_bits().ilog2() as usize);
        if size > 3 {
            value = self.step([f::REV16, f::REV32, f::REV64][size - 4], bytes, ops![value]);
        }
        if opcode != G_BSWAP {
            value = self.step(f::RBIT, bytes, ops![value]);
        }
        if opcode == G_CTTZ { self.finish_lanes(f::CLZ, ops![value]) } else { self.finish(COPY, ops![value]) }
    }

    /// `a * b + addend`, or with the product negated.
    pub(super) fn fused_lanes(&mut self, a: Reg, b: Reg, addend: Reg, subtracts: bool) {
        let [(a, minus_a), (b, minus_b)] = [a, b].map(|factor| self.without_negation(factor));
        self.finish_lanes(if subtracts ^ minus_a ^ minus_b { f::FMLS } else { f::FMLA }, ops![addend, a, b]);
    }

    fn vector_shift(&mut self, opcode: Opcode) {
        let (value, amount) = (self.input(1), self.input(2));
        let (by_constant, by_lane) = match opcode {
            G_SHL => (f::SHL_IMMEDIATE, f::USHL),
            G_LSHR => (f::USHR_IMMEDIATE, f::USHL),
            _ => (f::SSHR_IMMEDIATE, f::SSHL),
        };
        match self.uniform(amount).filter(|amount| (0..self.ty.element_bits().into()).contains(amount)) {
            Some(0) => self.finish(COPY, ops![value]),
            Some(amount) => self.finish_lanes(by_constant, ops![value, amount as u32]),
            None => {
                let leftward = if opcode == G_SHL { amount } else { self.negated(amount) };
                self.finish_lanes(by_lane, ops![value, leftward]);
            }
        }
    }

    fn negated(&mut self, value: Reg) -> Reg {
        let Some(bits) = self.f.pattern_value(value) else { return self.step(f::NEG, self.ty, ops![value]) };
        let (width, places) = (self.ty.element_bits(), (0..self.ty.bits()).step_by(self.ty.element_bits() as usize));
        let lanes = places.map(|at| ((bits >> at).wrapping_neg() & u128::MAX >> (128 - width)) << at);
        self.f.bit_pattern(self.ty, lanes.sum())
    }

    fn compare_integer_lanes(&mut self) {
        use IntPredicate::*;
        let (predicate, left, right) = (self.f.operand(self.inst, 1).int_predicate(), self.input(2), self.input(3));
        let against_zero = match (predicate, self.uniform(right)) {
            (Ne, Some(0)) => {
                let both = self.only_use_of(left, G_AND).map(|and| [1, 2].map(|index| self.f.reg(and, index)));
                let [a, b] = both.unwrap_or([left; 2]);
                return self.finish_lanes(f::CMTST, ops![a, b]);
            }
            (Eq, Some(0)) => Some(f::CMEQ_ZERO),
            (Sgt, Some(0)) => Some(f::CMGT_ZERO),
            (Sgt, Some(-1)) | (Sge, Some(0)) => Some(f::CMGE_ZERO),
            (Slt, Some(0)) => Some(f::CMLT_ZERO),
            (Slt, Some(1)) | (Sle, Some(0)) => Some(f::CMLE_ZERO),
            _ => None,
        };
        let family = match predicate {
            Eq | Ne => f::CMEQ,
            Ugt | Ult => f::CMHI,
            Uge | Ule => f::CMHS,
            Sgt | Slt => f::CMGT,
            Sge | Sle => f::CMGE,
        };
        let (a, b) = if matches!(predicate, Ult | Ule | Slt | Sle) { (right, left) } else { (left, right) };
        match against_zero {
            Some(family) => self.finish_lanes(family, ops![left]),
            None if predicate == Ne => {
                let equal = self.step(family, self.ty, ops![a, b]);
                self.finish_bytes(f::NOT, ops![equal]);
            }
            None => self.finish_lanes(family, ops![a, b]),
        }
    }

    /// The instructions test ordered predicates, and each other one is the inverse of such.
    fn compare_float_lanes(&mut self) {
        // Each has the form against zero, the general form, and whether that takes its operands crossed.
        const EQUAL: (Family, Family, bool) = (f::FCMEQ_ZERO, f::FCMEQ, false);
        const ABOVE: (Family, Family, bool) = (f::FCMGT_ZERO, f::FCMGT, false);
        const AT_LEAST: (Family, Family, bool) = (f::FCMGE_ZERO, f::FCMGE, false);
        const BELOW: (Family, Family, bool) = (f::FCMLT_ZERO, f::FCMGT, true);
        const AT_MOST: (Family, Family, bool) = (f::FCMLE_ZERO, f::FCMGE, true);
        let (predicate, left, right) = (self.f.operand(self.inst, 1).float_predicate(), self.input(2), self.input(3));
        let (inverted, is_zero) = (predicate.0 >= FloatPredicate::UNO.0, self.f.pattern_value(right) == Some(0));
        let tests: &[_] = match if inverted { predicate.inverse() } else { predicate } {
            FloatPredicate::OEQ => &[EQUAL],
            FloatPredicate::OGT => &[ABOVE],
            FloatPredicate::OGE => &[AT_LEAST],
            FloatPredicate::OLT => &[BELOW],
            FloatPredicate::OLE => &[AT_MOST],
            FloatPredicate::ONE => &[ABOVE, BELOW],
            FloatPredicate::ORD => &[AT_LEAST, BELOW],
            _ => &[],
        };
        let mut mask = None;
        for &(against_zero, family, crossed) in tests {
            let own = match crossed {
                _ if is_zero => self.step(against_zero, self.ty, ops![left]),
                true => self.step(family, self.ty, ops![right, left]),
                false => self.step(family, self.ty, ops![left, right]),
            };
            mask = Some(mask.map_or(own, |before| self.f.binary(self.by_length([ORRv8i8, ORRv16i8]), before, own)));
        }
        let mask = mask.unwrap_or_else(|| self.f.bit_pattern(self.ty, 0));
        if inverted { self.finish_bytes(f::NOT, ops![mask]) } else { self.finish(COPY, ops![mask]) }
    }
}
