//! Conditions: compares that set the flags, and the selects that read them.
//!
//! ```text
//! %c = G_ICMP slt %a, %b          SUBSWrs %a, %b
//! %r = G_SELECT %c, %x, %y   =>   %r = CSELWr %x, %y, lt
//! ```
//!
//! A compare whose users all read it as a condition is folded into each, and never becomes a value in a register.

use tercet_aarch64_isa::logical_immediate;
use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::ZR;
use tercet_mir::generic::*;
use tercet_mir::{FloatPredicate, Inst, IntPredicate, Opcode, Operand, Reg, Type, ops};

use super::Selector;
use super::integer::{Arithmetic, Second, arithmetic_immediate};

/// A condition code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Condition(u32);

const EQ: Condition = Condition(0);
const NE: Condition = Condition(1);
const VC: Condition = Condition(7);

impl Condition {
    fn of_integers(predicate: IntPredicate) -> Self {
        Self([0, 1, 8, 2, 3, 9, 12, 10, 11, 13][predicate as usize])
    }

    /// `one` and `ueq` have no single code.
    fn of_floats(predicate: FloatPredicate) -> Option<Self> {
        [
            None,
            Some(0),
            Some(12),
            Some(10),
            Some(4),
            Some(9),
            None,
            Some(7),
            Some(6),
            None,
            Some(8),
            Some(5),
            Some(11),
            Some(13),
            Some(1),
            None,
        ][usize::from(predicate.0)]
        .map(Self)
    }

    pub fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// Some flags under which it holds.
    fn flags(self) -> u32 {
        [4, 0, 2, 0, 8, 0, 1, 0, 2, 0, 0, 8, 0, 4][self.0 as usize]
    }
}

impl From<Condition> for Operand {
    fn from(condition: Condition) -> Self {
        condition.0.into()
    }
}

const COMPARE: Arithmetic =
    Arithmetic { immediate: [SUBSWri, SUBSXri], shifted: [SUBSWrs, SUBSXrs], extended: [SUBSWrx, SUBSXrx] };
/// How many compares a chain of conditional ones may have.
const LONGEST_CHAIN: u32 = 6;
const DISCARD: Operand = Operand::physical_def(ZR);

/// The same comparison against a constant that is one nearer to the other side.
fn neighbour(predicate: IntPredicate, constant: i64, bits: u32) -> Option<(IntPredicate, i64)> {
    use IntPredicate::*;
    let (other, step) = match predicate {
        Slt => (Sle, -1),
        Sge => (Sgt, -1),
        Ult => (Ule, -1),
        Uge => (Ugt, -1),
        Sle => (Slt, 1),
        Sgt => (Sge, 1),
        Ule => (Ult, 1),
        Ugt => (Uge, 1),
        Eq | Ne => return None,
    };
    // Near zero, or near the ends of the signed range, a step could wrap.
    (2..1 << (bits - 2)).contains(&constant.unsigned_abs()).then_some((other, constant.wrapping_add(step)))
}

impl Selector<'_> {
    /// Whether to compute a condition again here, in the flags, and not to test a register that holds it.
    pub(super) fn folds(&mut self, condition: Reg) -> bool {
        let (home, here) = (self.f.block_of(self.f.defining_inst(condition)), self.f.block_of(self.inst));
        if home == here || !self.optimize {
            return home == here;
        }
        let reads_as_condition = |s: &Self, user: Inst| match s.f.opcode(user) {
            G_SELECT => s.f.reads_only_as(user, condition, 1),
            opcode => opcode == G_BRCOND,
        };
        if self.f.has_one_use(condition) {
            return true;
        }
        // Asked once: the walk is as long as the list, and users that have folded it are no longer on the list.
        if let Some(&known) = self.folding.get(&condition) {
            return known;
        }
        let all = self.f.users(condition).into_iter().all(|user| reads_as_condition(self, user));
        self.folding.insert(condition, all);
        all
    }

    /// Whether a conditional compare can evaluate a condition.
    fn is_link(&self, condition: Reg) -> bool {
        match self.f.producer(condition) {
            (G_ICMP, _) => true,
            (G_FCMP, compare) => Condition::of_floats(self.f.operand(compare, 1).float_predicate()).is_some(),
            _ => false,
        }
    }

    /// For a conjunction or a disjunction of compares: the side to evaluate first, and the compare that follows.
    fn chain(&self, condition: Reg, length: u32) -> Option<(Reg, Reg)> {
        let (G_AND | G_OR, logic) = self.f.producer(condition) else { return None };
        let (a, b) = (self.f.reg(logic, 1), self.f.reg(logic, 2));
        let near = |reg: Reg| self.f.block_of(self.f.defining_inst(reg)) == self.f.block_of(logic);
        let starts = |first: Reg| {
            self.is_link(first) || length > 2 && self.f.has_one_use(first) && self.chain(first, length - 1).is_some()
        };
        // A conditional compare has a shorter immediate.
        let is_roomy = |link: Reg| {
            self.f
                .produced_by(link, G_ICMP)
                .and_then(|compare| self.f.constant_value(self.f.reg(compare, 3)))
                .is_some_and(|constant| constant.unsigned_abs() > 31)
        };
        let orders = if is_roomy(b) { [(b, a), (a, b)] } else { [(a, b), (b, a)] };
        orders.into_iter().find(|&(first, second)| self.is_link(second) && near(second) && near(first) && starts(first))
    }

    pub(super) fn is_chain(&self, condition: Reg) -> bool {
        self.chain(condition, LONGEST_CHAIN).is_some()
    }

    /// Sets the flags, and returns the code that then holds if `condition` is true.
    pub(super) fn test(&mut self, condition: Reg) -> Condition {
        let (opcode, inst) = self.f.producer(condition);
        match opcode {
            G_ICMP | G_FCMP if self.folds(condition) => return self.evaluate(condition, LONGEST_CHAIN),
            G_AND | G_OR if self.is_chain(condition) && self.may_fold(condition) => {
                return self.evaluate(condition, LONGEST_CHAIN);
            }
            G_TRUNC if self.may_fold(condition) => self.f.emit(ANDSWri, ops![DISCARD, self.f.reg(inst, 1), 0]),
            _ => self.f.emit(SUBSWri, ops![DISCARD, condition, 0, 0]),
        };
        NE
    }

    /// Like [`Self::test`], for a compare or a chain of at most `length`.
    fn evaluate(&mut self, condition: Reg, length: u32) -> Condition {
        let (opcode, inst) = self.f.producer(condition);
        let Some((first, second)) = self.chain(condition, length) else {
            return if opcode == G_ICMP { self.compare_integers(inst) } else { self.compare_floats(inst) };
        };
        // The second compare runs only if the first has not decided, and sets that decision otherwise.
        let before = self.evaluate(first, length - 1);
        let compare = self.f.defining_inst(second);
        let (left, right) = (self.f.reg(compare, 2), self.f.reg(compare, 3));
        let own = match self.f.operand(compare, 1) {
            Operand::FloatPredicate(predicate) => Condition::of_floats(predicate).unwrap_or(EQ),
            predicate => Condition::of_integers(predicate.int_predicate()),
        };
        let (runs_if, otherwise) =
            if opcode == G_AND { (before, own.inverse().flags()) } else { (before.inverse(), own.flags()) };
        let wide = usize::from(self.f.ty(left).bits() == 64);
        let (opcodes, right) = match self.f.constant_value(right) {
            Some(small @ 0..32) => ([CCMPWi, CCMPXi], Operand::Imm(small as i32)),
            Some(small @ -31..0) => ([CCMNWi, CCMNXi], Operand::Imm(-small as i32)),
            _ if self.f.ty(left) == Type::HALF => ([FCCMPHrr; 2], right.into()),
            _ if self.f.ty(left).is_float() => ([FCCMPSrr, FCCMPDrr], right.into()),
            _ => ([CCMPWr, CCMPXr], right.into()),
        };
        self.f.emit(opcodes[wide], ops![left, right, otherwise, runs_if]);
        own
    }

    fn compare_floats(&mut self, compare: Inst) -> Condition {
        let (predicate, left, right) =
            (self.f.operand(compare, 1).float_predicate(), self.f.reg(compare, 2), self.f.reg(compare, 3));
        let format = super::float::format(self.f.ty(left));
        match self.f.pattern_value(right) {
            Some(0) => self.f.emit([FCMPHri, FCMPSri, FCMPDri][format], ops![left]),
            _ => self.f.emit([FCMPHrr, FCMPSrr, FCMPDrr][format], ops![left, right]),
        };
        Condition::of_floats(predicate).unwrap_or_else(|| {
            // Unordered operands are made to look equal.
            self.f.emit([FCCMPHrr, FCCMPSrr, FCCMPDrr][format], ops![left, right, EQ.flags(), VC]);
            if predicate == FloatPredicate::UEQ { EQ } else { NE }
        })
    }

    fn compare_integers(&mut self, compare: Inst) -> Condition {
        let (mut predicate, left, right) =
            (self.f.operand(compare, 1).int_predicate(), self.f.reg(compare, 2), self.f.reg(compare, 3));
        let bits = self.f.ty(left).bits();
        let wide = usize::from(bits == 64);
        if let Some(constant) = self.f.constant_value(right) {
            if constant == 0 && (predicate.is_equality() || predicate.is_signed()) && self.test_bits(left) {
                return Condition::of_integers(predicate);
            }
            let choices = [Some((predicate, constant)), neighbour(predicate, constant, bits)].into_iter().flatten();
            let mut choices = choices.filter_map(|(predicate, constant)| {
                Some((predicate, constant < 0, arithmetic_immediate(constant.unsigned_abs())?))
            });
            if let Some((predicate, negative, (value, shift))) = choices.next() {
                self.f.emit(
                    if negative { [ADDSWri, ADDSXri] } else { COMPARE.immediate }[wide],
                    ops![DISCARD, left, value, shift],
                );
                return Condition::of_integers(predicate);
            }
        }
        let (left, right) = match (self.second(right), self.second(left)) {
            (Some(second), _) => (left, second),
            (None, Some(second)) => {
                predicate = predicate.swapped();
                (right, second)
            }
            _ => (left, Second::Shifted(right, 0)),
        };
        match right {
            Second::Shifted(right, code) => {
                self.f.emit(COMPARE.shifted[wide], ops![DISCARD, self.or_zero(left), right, code])
            }
            Second::Extended(right, code) => self.f.emit(COMPARE.extended[wide], ops![DISCARD, left, right, code]),
        };
        Condition::of_integers(predicate)
    }

    /// Sets the flags from a conjunction of bits, if `value` is one that nothing else needs.
    fn test_bits(&mut self, value: Reg) -> bool {
        let Some(and) = self.only_use_of(value, G_AND) else { return false };
        let (left, right, bits) = (self.f.reg(and, 1), self.f.reg(and, 2), self.f.ty(value).bits());
        let wide = usize::from(bits == 64);
        match self.unsigned_constant(right).and_then(|mask| logical_immediate(mask, bits)) {
            Some(code) => self.f.emit([ANDSWri, ANDSXri][wide], ops![DISCARD, left, u32::from(code)]),
            None => {
                let complement = [(left, right), (right, left)]
                    .into_iter()
                    .find_map(|(first, second)| Some((first, self.complemented(second)?)));
                let (opcodes, (first, second)) =
                    complement.map_or(([ANDSWrs, ANDSXrs], (left, right)), |pair| ([BICSWrs, BICSXrs], pair));
                let (second, code) = self.shifted_or_rotated(second).unwrap_or((second, 0));
                self.f.emit(opcodes[wide], ops![DISCARD, first, second, code])
            }
        };
        true
    }

    /// A compare or a chain as a value.
    pub(super) fn boolean(&mut self) {
        if let Some((value, bit, true)) = self.bit_test(self.input(0)) {
            return self.finish(if self.f.ty(value) == Type::I64 { UBFMXri } else { UBFMWri }, ops![value, bit, bit]);
        }
        let condition = self.evaluate(self.input(0), LONGEST_CHAIN);
        self.finish(CSINCWr, ops![ZR, ZR, condition.inverse()]);
    }

    /// Whether a boolean is a compare that has no other user.
    fn is_private_compare(&self, condition: Reg) -> bool {
        self.is_link(condition) && self.f.has_one_use(condition) && self.may_fold(condition)
    }

    pub(super) fn all_ones_if(&mut self, condition: Reg) {
        if self.is_private_compare(condition) {
            let holds = self.test(condition);
            self.finish(self.sized([CSINVWr, CSINVXr]), ops![ZR, ZR, holds.inverse()]);
        } else {
            self.finish(self.sized([SBFMWri, SBFMXri]), ops![condition, 0, 0]);
        }
    }

    /// `value + other`, if `other` is the outcome of a compare as a number.
    pub(super) fn add_boolean(&mut self, value: Reg, other: Reg) -> bool {
        let extension = self.only_use_of(other, G_ZEXT).map(|extension| self.f.reg(extension, 1));
        let Some(condition) =
            extension.filter(|&condition| self.f.ty(condition) == Type::I1 && self.is_private_compare(condition))
        else {
            return false;
        };
        let holds = self.test(condition);
        self.finish(self.sized([CSINCWr, CSINCXr]), ops![value, value, holds.inverse()]);
        true
    }

    /// The instruction that gives `value` when its condition fails, from the operand that is returned with it.
    fn alternative(&self, value: Reg, other: Reg) -> Option<([Opcode; 2], Operand)> {
        let (increment, invert, negate) = ([CSINCWr, CSINCXr], [CSINVWr, CSINVXr], [CSNEGWr, CSNEGXr]);
        match (self.f.constant_value(value), self.f.constant_value(other)) {
            (Some(1), _) => return Some((increment, ZR.into())),
            (Some(-1), _) if self.ty != Type::I1 => return Some((invert, ZR.into())),
            (Some(a), Some(b)) if a == b.wrapping_add(1) && a != 0 => return Some((increment, other.into())),
            (Some(a), Some(b)) if a == !b && a != 0 => return Some((invert, other.into())),
            (Some(a), Some(b)) if a == b.wrapping_neg() => return Some((negate, other.into())),
            _ => {}
        }
        let (opcode, inst) = self.f.producer(value);
        if !matches!(opcode, G_ADD | G_PTR_ADD | G_XOR | G_SUB) || !self.f.has_one_use(value) || !self.may_fold(value) {
            return None;
        }
        let (left, right) = (self.f.reg(inst, 1), self.f.reg(inst, 2));
        match (opcode, self.f.constant_value(left), self.f.constant_value(right)) {
            (G_ADD | G_PTR_ADD, _, Some(1)) => Some((increment, left.into())),
            (G_XOR, _, Some(-1)) => Some((invert, left.into())),
            (G_SUB, Some(0), _) => Some((negate, right.into())),
            _ => None,
        }
    }

    /// A minimum or a maximum in the loop of an atomic update. Translation has made selects of the others.
    pub(super) fn extreme(&mut self, opcode: Opcode, a: Reg, b: Reg) {
        let predicate = match opcode {
            G_SMIN => IntPredicate::Slt,
            G_SMAX => IntPredicate::Sgt,
            G_UMIN => IntPredicate::Ult,
            _ => IntPredicate::Ugt,
        };
        self.f.emit(self.sized(COMPARE.shifted), ops![DISCARD, a, b, 0]);
        self.finish(self.sized([CSELWr, CSELXr]), ops![a, b, Condition::of_integers(predicate)]);
    }

    pub(super) fn select(&mut self) {
        let (if_true, if_false) = (self.input(2), self.input(3));
        let holds = self.test(self.input(1));
        if self.ty.bits() == 128 {
            let mask = self.f.build(CSINVXr, Type::I64, ops![ZR, ZR, holds.inverse()]);
            let mask = self.f.convert(DUPv2i64gpr, self.ty, mask);
            return self.finish_tied(BSLv16i8, mask, ops![if_true, if_false]);
        }
        if !self.ty.is_int() {
            return self
                .finish(if self.ty.bits() == 64 { FCSELDrrr } else { FCSELSrrr }, ops![if_true, if_false, holds]);
        }
        let straight = self.alternative(if_false, if_true).map(|(opcodes, other)| (opcodes, if_true, other, holds));
        let crossed =
            || self.alternative(if_true, if_false).map(|(opcodes, other)| (opcodes, if_false, other, holds.inverse()));
        let (opcodes, first, second, holds) =
            straight.or_else(crossed).unwrap_or(([CSELWr, CSELXr], if_true, self.or_zero(if_false), holds));
        self.finish(self.sized(opcodes), ops![self.or_zero(first), second, holds]);
    }

    /// If a condition tests one bit of a register: the register, the bit, and whether it holds when the bit is set.
    pub(super) fn bit_test(&self, condition: Reg) -> Option<(Reg, u32, bool)> {
        let (opcode, inst) = self.f.producer(condition);
        let (mut value, mut bit, when_set) = match opcode {
            G_TRUNC => (self.f.reg(inst, 1), 0, true),
            G_ICMP => {
                let (predicate, left) = (self.f.operand(inst, 1).int_predicate(), self.f.reg(inst, 2));
                match (predicate, self.f.constant_value(self.f.reg(inst, 3))?) {
                    (IntPredicate::Slt, 0) => (left, self.f.ty(left).bits() - 1, true),
                    (IntPredicate::Sgt, -1) => (left, self.f.ty(left).bits() - 1, false),
                    (IntPredicate::Eq | IntPredicate::Ne, 0) => {
                        let and = self.only_use_of(left, G_AND)?;
                        let mask = self.unsigned_constant(self.f.reg(and, 2)).filter(|mask| mask.is_power_of_two())?;
                        (self.f.reg(and, 1), mask.trailing_zeros(), predicate == IntPredicate::Ne)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        if let Some((source, code)) = self
            .shifted(value)
            .filter(|&(_, code)| code >= 64 && bit + (code & 63) < self.f.ty(value).bits() && self.f.has_one_use(value))
        {
            (value, bit) = (source, bit + (code & 63));
        }
        Some((value, bit, when_set))
    }
}
