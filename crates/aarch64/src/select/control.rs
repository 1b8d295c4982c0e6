//! Branches, barriers, atomic updates and the stack pointer.

use smallvec::SmallVec;
use tercet_aarch64_isa::logical_immediate;
use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::SP;
use tercet_ir::{Ordering, SyncScope};
use tercet_mir::generic::*;
use tercet_mir::{IntPredicate, Opcode, Operand, Reg, Role, Type, ops};

use super::Selector;
use crate::legalize::atomic::{AFTER_ALL, AFTER_LOADS};
use crate::pseudo::{self, modifier};

impl Selector<'_> {
    pub(super) fn control(&mut self, opcode: Opcode) {
        let inst = self.inst;
        match opcode {
            G_BR => self.f.set_opcode(inst, B),
            G_BRCOND => self.branch(self.input(0), self.f.operand(inst, 1)),
            G_BRINDIRECT => self.f.set_opcode(inst, pseudo::BRindirect),
            G_BRJT => self.jump_through_table(),
            G_TRAP => self.f.replace(inst, BRK, ops![1]),
            G_DEBUGTRAP => self.f.replace(inst, BRK, ops![0xf000]),
            G_FENCE => match self.f.memory(inst).map(|memory| memory.access).unwrap_or_default() {
                access if access.scope == SyncScope::Thread => self.f.replace(inst, INLINEASM, &[]),
                access => self.f.replace(
                    inst,
                    DMB,
                    ops![if access.ordering == Ordering::Acquire { AFTER_LOADS } else { AFTER_ALL }],
                ),
            },
            G_PREFETCH => self.prefetch(),
            G_ATOMICRMW | G_ATOMIC_CMPXCHG => {
                let early = |reg| Operand::with_role(reg, Role::DEF | Role::EARLY_CLOBBER);
                let (old, address, value, last) =
                    (early(self.input(0)), self.input(1), self.input(2), self.f.operand(inst, 3));
                if opcode == G_ATOMIC_CMPXCHG {
                    return self.f.replace(inst, pseudo::CMP_SWAP, ops![old, last, address, value]);
                }
                let scratch = early(self.f.new_reg(Type::I64));
                self.f.replace(inst, pseudo::ATOMIC_RMW, ops![old, scratch, address, value, last]);
            }
            G_OUTGOING_ARGUMENTS | G_STACKSAVE => self.finish(pseudo::MOVE_SP, ops![SP]),
            G_STACKRESTORE => self.f.replace(inst, pseudo::MOVE_SP, ops![Operand::physical_def(SP), self.input(0)]),
            _ => self.grow_stack(),
        }
    }

    fn branch(&mut self, mut condition: Reg, target: Operand) {
        let mut sense = true;
        if let Some((inner, 1)) = self.f.with_constant(condition, G_XOR).filter(|_| self.may_fold(condition)) {
            (condition, sense) = (inner, false);
        }
        let pick = |s: &Self, value: Reg, opcodes: [[Opcode; 2]; 2], if_set: bool| {
            opcodes[usize::from(if_set == sense)][usize::from(s.f.ty(value) == Type::I64)]
        };
        let (on_zero, on_bit) = ([[CBZW, CBZX], [CBNZW, CBNZX]], [[TBZW, TBZX], [TBNZW, TBNZX]]);
        let (opcode, compare) = self.f.producer(condition);
        let folds = match opcode {
            G_ICMP | G_FCMP | G_TRUNC => self.folds(condition),
            _ => self.is_chain(condition) && self.f.has_one_use(condition) && self.may_fold(condition),
        };
        if !folds {
            return self.f.replace(self.inst, pick(self, condition, on_zero, true), ops![condition, target]);
        }
        if let Some((value, bit, when_set)) = self.bit_test(condition) {
            return self.f.replace(self.inst, pick(self, value, on_bit, when_set), ops![value, bit, target]);
        }
        if opcode == G_ICMP
            && let (predicate, value) = (self.f.operand(compare, 1).int_predicate(), self.f.reg(compare, 2))
            && predicate.is_equality()
            && self.f.constant_value(self.f.reg(compare, 3)) == Some(0)
            && self.only_use_of(value, G_AND).is_none()
        {
            return self.f.replace(
                self.inst,
                pick(self, value, on_zero, predicate == IntPredicate::Ne),
                ops![value, target],
            );
        }
        let holds = self.test(condition);
        self.f.replace(self.inst, Bcc, ops![if sense { holds } else { holds.inverse() }, target]);
    }

    fn jump_through_table(&mut self) {
        let mut operands = SmallVec::<[Operand; 16]>::from_slice(self.f.operands(self.inst));
        let Operand::JumpTable(number) = operands[1] else { return };
        let symbol = self.add_to_pool(&vec![0; 4 * self.f.jump_tables[number as usize].len()], 4);
        let table = self.f.symbol_constant(pseudo::MOVaddr, Type::I64, symbol, modifier::WHOLE);
        operands[0] = self
            .f
            .build(pseudo::JumpTableDest32, Type::I64, ops![table, operands[0], operands[1], symbol.offset as i32])
            .into();
        self.f.replace(self.inst, pseudo::BRindirect, &operands);
    }

    /// The new block lies above the area for outgoing arguments, which moves down with the stack pointer.
    fn grow_stack(&mut self) {
        let (bytes, align) = (self.input(1), self.f.operand(self.inst, 2).imm().max(4));
        let area = self.f.constant(Type::I64, self.f.frame.outgoing_bytes as i64);
        let mut top = self.f.build(pseudo::MOVE_SP, Type::I64, ops![SP]);
        let has_area = self.f.frame.outgoing_bytes > 0;
        if has_area {
            top = self.f.build(ADDXrs, Type::I64, ops![top, area, 0]);
        }
        let unaligned = self.f.build(SUBXrs, Type::I64, ops![top, bytes, 0]);
        self.finish(ANDXri, ops![unaligned, u32::from(logical_immediate(u64::MAX << align, 64).unwrap_or(0))]);
        self.f.insert_after(self.inst);
        let bottom =
            if has_area { self.f.build(SUBXrs, Type::I64, ops![self.input(0), area, 0]) } else { self.input(0) };
        self.f.emit(pseudo::MOVE_SP, ops![Operand::physical_def(SP), bottom]);
    }
}
