//! Advanced SIMD: operations on whole vectors of 64 or 128 bits.

use tercet_aarch64_isa::op::*;
use tercet_mir::generic::*;
use tercet_mir::{FloatPredicate, IntPredicate, Opcode, Reg, Type, ops};

use super::Selector;

/// A vector type's place among 8b, 16b, 4h, 8h, 2s, 4s, 2d and 1d, the order in which the table lists them.
pub fn arrangement(ty: Type) -> usize {
    match (ty.element_bits(), ty.bits()) {
        (64, 64) => 7,
        (64, _) => 6,
        (lane, bits) => 2 * (lane.trailing_zeros() as usize - 3) + usize::from(bits == 128),
    }
}

/// The neighbouring rows of one instruction, for a range of arrangements.
#[derive(Clone, Copy)]
pub struct Family {
    first: Opcode,
    start: u8,
    end: u8,
}

impl Family {
    pub const fn all(first: Opcode) -> Self {
        Self { first, start: 0, end: 8 }
    }

    pub const fn up_to_words(first: Opcode) -> Self {
        Self { first, start: 0, end: 6 }
    }

    /// All but 1d.
    pub const fn vectors(first: Opcode) -> Self {
        Self { first, start: 0, end: 7 }
    }

    pub const fn halves_and_words(first: Opcode) -> Self {
        Self { first, start: 2, end: 6 }
    }

    const fn bytes(first: Opcode) -> Self {
        Self { first, start: 0, end: 2 }
    }

    const fn floats(first: Opcode) -> Self {
        Self { first, start: 4, end: 7 }
    }

    pub fn at(self, ty: Type) -> Option<Opcode> {
        let index = arrangement(ty) as u8;
        (self.start..self.end).contains(&index).then(|| Opcode(self.first.0 + u16::from(index - self.start)))
    }
}

/// The instructions that take a generic one's operands as they are.
const DIRECT: &[(Opcode, Family)] = &[
    (G_ADD, Family::all(ADDv8i8)),
    (G_SUB, Family::all(SUBv8i8)),
    (G_MUL, Family::up_to_words(MULv8i8)),
    (G_SMIN, Family::up_to_words(SMINv8i8)),
    (G_SMAX, Family::up_to_words(SMAXv8i8)),
    (G_UMIN, Family::up_to_words(UMINv8i8)),
    (G_UMAX, Family::up_to_words(UMAXv8i8)),
    (G_UADDSAT, Family::vectors(UQADDv8i8)),
    (G_SADDSAT, Family::vectors(SQADDv8i8)),
    (G_USUBSAT, Family::vectors(UQSUBv8i8)),
    (G_SSUBSAT, Family::vectors(SQSUBv8i8)),
    (G_ABS, Family::all(ABSv8i8)),
    (G_CTLZ, Family::up_to_words(CLZv8i8)),
    (G_CTPOP, Family::bytes(CNTv8i8)),
    (G_BITREVERSE, Family::bytes(RBITv8i8)),
    (G_FADD, Family::floats(FADDv2f32)),
    (G_FSUB, Family::floats(FSUBv2f32)),
    (G_FMUL, Family::floats(FMULv2f32)),
    (G_FDIV, Family::floats(FDIVv2f32)),
    (G_FNEG, Family::floats(FNEGv2f32)),
    (G_FABS, Family::floats(FABSv2f32)),
    (G_FSQRT, Family::floats(FSQRTv2f32)),
    (G_FFLOOR, Family::floats(FRINTMv2f32)),
    (G_FCEIL, Family::floats(FRINTPv2f32)),
    (G_INTRINSIC_TRUNC, Family::floats(FRINTZv2f32)),
    (G_INTRINSIC_ROUND, Family::floats(FRINTAv2f32)),
    (G_INTRINSIC_ROUNDEVEN, Family::floats(FRINTNv2f32)),
    (G_FRINT, Family::floats(FRINTXv2f32)),
    (G_FNEARBYINT, Family::floats(FRINTIv2f32)),
    (G_FMINNUM, Family::floats(FMINNMv2f32)),
    (G_FMAXNUM, Family::floats(FMAXNMv2f32)),
    (G_FMINIMUM, Family::floats(FMINv2f32)),
    (G_FMAXIMUM, Family::floats(FMAXv2f32)),
    (G_FPTOSI, Family::floats(FCVTZSv2f32)),
    (G_FPTOUI, Family::floats(FCVTZUv2f32)),
    (G_SITOFP, Family::floats(SCVTFv2f32)),
    (G_UITOFP, Family::floats(UCVTFv2f32)),
];

fn direct(opcode: Opcode, ty: Type) -> Option<Opcode> {
    DIRECT.iter().find(|row| row.0 == opcode)?.1.at(ty)
}

pub fn has_vector_form(opcode: Opcode, ty: Type) -> bool {
    match opcode {
        G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_ICMP | G_SELECT | G_SHUFFLE_VECTOR => true,
        G_TRUNC => ty.lanes() > 1,
        G_FCMP | G_FMA => ty.element_bits() >= 32,
        _ => direct(opcode, ty).is_some(),
    }
}

impl Selector<'_> {
    /// Of the opcodes for a 64-bit and a 128-bit vector, the one for the type in hand.
    pub(super) fn by_length(&self, [half, whole]: [Opcode; 2]) -> Opcode {
        if self.ty.bits() == 128 { whole } else { half }
    }

    /// The member of a family for the arrangement in hand.
    fn arranged(&self, first: Opcode) -> Opcode {
        let family = if self.f.ty(self.input(self.f.operands(self.inst).len() - 1)).element().is_float() {
            Family::floats(first)
        } else {
            Family::all(first)
        };
        family.at(self.ty).unwrap_or(first)
    }

    pub(super) fn vector(&mut self, opcode: Opcode) -> bool {
        match opcode {
            G_AND | G_OR | G_XOR => self.vector_logic(opcode),
            G_SHL | G_LSHR | G_ASHR => self.vector_shift(opcode),
            G_ICMP => self.compare_integer_lanes(),
            G_FCMP => self.compare_float_lanes(),
            G_SELECT => {
                self.finish_tied(self.by_length([BSLv8i8, BSLv16i8]), self.input(1), ops![self.input(2), self.input(3)])
            }
            G_FMA => self.finish_tied(self.arranged(FMLAv2f32), self.input(3), ops![self.input(1), self.input(2)]),
            G_ZEXT | G_SEXT => self.widen(opcode == G_SEXT),
            G_TRUNC => self.narrow(),
            _ if opcode >= G_SPLAT_VECTOR => self.move_lanes(opcode),
            _ => return direct(opcode, self.ty).map(|selected| self.f.set_opcode(self.inst, selected)).is_some(),
        }
        true
    }

    /// The number in every lane of a constant, if they are all alike.
    fn uniform(&self, reg: Reg) -> Option<u64> {
        let (bits, ty) = (self.f.pattern_value(reg)?, self.f.ty(reg));
        let lane = |index: u32| (bits >> (index * ty.element_bits())) as u64 & u64::MAX >> (64 - ty.element_bits());
        (1..ty.lanes()).all(|index| lane(index) == lane(0)).then(|| lane(0))
    }

    fn vector_logic(&mut self, opcode: Opcode) {
        let is_ones = |reg: Reg| self.uniform(reg) == Some(u64::MAX >> (64 - self.ty.element_bits()));
        let (left, right) = (self.input(1), self.input(2));
        if opcode == G_XOR && is_ones(right) {
            return self.finish(self.by_length([NOTv8i8, NOTv16i8]), ops![left]);
        }
        let complement = |(first, second): (Reg, Reg)| {
            self.only_use_of(second, G_XOR)
                .filter(|&xor| is_ones(self.f.reg(xor, 2)))
                .map(|xor| (first, self.f.reg(xor, 1)))
        };
        let (opcodes, (first, second)) = match (opcode, [(left, right), (right, left)].into_iter().find_map(complement))
        {
            (G_AND, Some(pair)) => ([BICv8i8, BICv16i8], pair),
            (G_OR, Some(pair)) => ([ORNv8i8, ORNv16i8], pair),
            (G_AND, _) => ([ANDv8i8, ANDv16i8], (left, right)),
            (G_OR, _) => ([ORRv8i8, ORRv16i8], (left, right)),
            _ => ([EORv8i8, EORv16i8], (left, right)),
        };
        self.finish(self.by_length(opcodes), ops![first, second]);
    }

    fn vector_shift(&mut self, opcode: Opcode) {
        let (value, amount) = (self.input(1), self.input(2));
        let (by_constant, by_lane) = match opcode {
            G_SHL => (SHLv8i8_shift, USHLv8i8),
            G_LSHR => (USHRv8i8_shift, USHLv8i8),
            _ => (SSHRv8i8_shift, SSHLv8i8),
        };
        match self.uniform(amount).filter(|&amount| amount < self.ty.element_bits().into()) {
            Some(0) => self.finish(COPY, ops![value]),
            Some(amount) => self.finish(self.arranged(by_constant), ops![value, amount as u32]),
            None => {
                let leftward = if opcode == G_SHL { amount } else { self.f.unary(self.arranged(NEGv8i8), amount) };
                self.finish(self.arranged(by_lane), ops![value, leftward]);
            }
        }
    }

    /// Ends with a mask, or with its complement.
    fn finish_mask(&mut self, mask: Reg, inverted: bool) {
        self.finish(if inverted { self.by_length([NOTv8i8, NOTv16i8]) } else { COPY }, ops![mask]);
    }

    fn compare_integer_lanes(&mut self) {
        use IntPredicate::*;
        let (predicate, left, right) = (self.f.operand(self.inst, 1).int_predicate(), self.input(2), self.input(3));
        let against_zero = match (predicate, self.uniform(right)) {
            (Eq | Ne, Some(0)) => Some(CMEQv8i8rz),
            (Sgt, Some(0)) => Some(CMGTv8i8rz),
            (Slt, Some(0)) => Some(CMLTv8i8rz),
            (Slt, Some(1)) => Some(CMLEv8i8rz),
            _ => None,
        };
        let (first, pair) = match predicate {
            Eq | Ne => (CMEQv8i8, [left, right]),
            Ugt | Ult => (CMHIv8i8, if predicate == Ugt { [left, right] } else { [right, left] }),
            Uge | Ule => (CMHSv8i8, if predicate == Uge { [left, right] } else { [right, left] }),
            Sgt | Slt => (CMGTv8i8, if predicate == Sgt { [left, right] } else { [right, left] }),
            Sge | Sle => (CMGEv8i8, if predicate == Sge { [left, right] } else { [right, left] }),
        };
        let mask = match against_zero {
            Some(first) => self.f.unary(self.arranged(first), left),
            None => self.f.binary(self.arranged(first), pair[0], pair[1]),
        };
        self.finish_mask(mask, predicate == Ne);
    }

    /// The instructions test ordered predicates, and each other one is the inverse of such.
    fn compare_float_lanes(&mut self) {
        let (predicate, left, right) = (self.f.operand(self.inst, 1).float_predicate(), self.input(2), self.input(3));
        let inverted = predicate.0 >= FloatPredicate::UNO.0;
        let tests: &[(Opcode, Reg, Reg)] = match if inverted { predicate.inverse() } else { predicate } {
            FloatPredicate::OEQ => &[(FCMEQv2f32, left, right)],
            FloatPredicate::OGT => &[(FCMGTv2f32, left, right)],
            FloatPredicate::OGE => &[(FCMGEv2f32, left, right)],
            FloatPredicate::OLT => &[(FCMGTv2f32, right, left)],
            FloatPredicate::OLE => &[(FCMGEv2f32, right, left)],
            FloatPredicate::ONE => &[(FCMGTv2f32, left, right), (FCMGTv2f32, right, left)],
            FloatPredicate::ORD => &[(FCMGEv2f32, left, right), (FCMGTv2f32, right, left)],
            _ => &[],
        };
        let mut mask = None;
        for &(first, a, b) in tests {
            let own = self.f.build(self.arranged(first), self.ty, ops![a, b]);
            mask = Some(mask.map_or(own, |before| self.f.binary(self.by_length([ORRv8i8, ORRv16i8]), before, own)));
        }
        let mask = mask.unwrap_or_else(|| self.f.bit_pattern(self.ty, 0));
        self.finish_mask(mask, inverted);
    }

    fn widen(&mut self, signed: bool) {
        let mut source = self.input(1);
        // Widening a mask that was narrowed gives it back.
        if let Some(narrowed) = self.f.produced_by(source, G_TRUNC).map(|inst| self.f.reg(inst, 1))
            && signed
            && matches!(self.f.producer(narrowed).0, G_ICMP | G_FCMP)
        {
            return self.finish(COPY, ops![narrowed]);
        }
        if let Some(half) =
            self.f.produced_by(source, G_EXTRACT_SUBVECTOR).filter(|&inst| self.f.operand(inst, 2).imm() != 0)
        {
            source = self.f.reg(half, 1);
        }
        let first = if signed { SSHLLv8i8_shift } else { USHLLv8i8_shift };
        self.finish(Family::up_to_words(first).at(self.f.ty(source)).unwrap_or(first), ops![source, 0]);
    }

    fn narrow(&mut self) {
        let source = self.input(1);
        let shift = self
            .only_use_of(source, G_LSHR)
            .and_then(|shift| Some((self.f.reg(shift, 1), self.uniform(self.f.reg(shift, 2))?)));
        let member = |first| Family::up_to_words(first).at(self.ty).unwrap_or(first);
        match shift.filter(|shift| (1..=self.ty.element_bits().into()).contains(&shift.1)) {
            Some((value, amount)) => self.finish(member(SHRNv8i8_shift), ops![value, amount as u32]),
            None => self.finish(member(XTNv8i8), ops![source]),
        }
    }
}
