//! The instructions that each instruction of machine IR stands for.

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::{LR, SP, ZR};
use tercet_mir::generic::{ENTRY, IMPLICIT_DEF, INLINEASM, MOVE, UNREACHABLE};
use tercet_mir::{Opcode, Operand, Role};

use super::sink::{Label, Sink};
use super::{Emitter, Reference, immediate};
use crate::legalize::opposite_test;
use crate::machine::SCRATCH;
use crate::pseudo::{self, modifier};
use crate::select::{Access, access_of};

pub(super) const X16: i32 = SCRATCH.0 as i32;
const ZERO: i32 = ZR.0 as i32;

/// The ELF relocation type for the part of a symbol's address that an instruction holds.
fn relocation(opcode: Opcode, part: u8) -> u32 {
    match (part, opcode) {
        (modifier::PAGE, _) => 275,
        (modifier::GOT_PAGE, _) => 311,
        (modifier::GOT_LOW_12, _) => 312,
        (modifier::THREAD_HIGH_12, _) => 549,
        (modifier::THREAD_LOW_12, _) => 551,
        (modifier::THREAD_GOT_PAGE, _) => 541,
        (modifier::THREAD_GOT_LOW_12, _) => 542,
        (modifier::DESCRIPTOR_PAGE, _) => 562,
        (modifier::DESCRIPTOR_LOW_12, LDRXui) => 563,
        (modifier::DESCRIPTOR_LOW_12, _) => 564,
        (modifier::DESCRIPTOR_CALL, _) => 569,
        (modifier::MODULE_HIGH_12, _) => 528,
        (modifier::MODULE_LOW_12, _) => 530,
        (_, ADDXri) => 277,
        (_, B) => 282,
        (_, BL) => 283,
        _ => [278, 284, 285, 286, 299][access_of(opcode).map_or(3, |access| access.size.into())],
    }
}

impl<S: Sink> Emitter<'_, S> {
    pub(super) fn register(&self, index: usize) -> i32 {
        self.f.operand(self.inst, index).physical().0.into()
    }

    /// An instruction whose operand at `index` is a part of the address of the symbol that is operand `symbol`.
    pub(super) fn put_symbol(
        &mut self,
        opcode: Opcode,
        operands: &mut [i32],
        index: usize,
        (symbol, part): (usize, u8),
    ) {
        let Some(symbol) = self.f.symbol(self.f.operand(self.inst, symbol)) else { return };
        let reference = Reference::Symbol {
            target: symbol.target,
            offset: symbol.offset,
            modifier: part,
            relocation: relocation(opcode, part),
        };
        self.sink.put_with(opcode, operands, index, reference);
    }

    #[inline]
    pub(super) fn instruction(&mut self) {
        let opcode = self.f.opcode(self.inst);
        if opcode.0 < Opcode::FIRST_TARGET || pseudo::is_pseudo(opcode) {
            return self.pseudo_instruction(opcode);
        }
        match *self.f.operands(self.inst) {
            // Half of all instructions have this shape.
            [Operand::Physical { reg: data, .. }, Operand::Physical { reg: base, role }, Operand::Imm(offset)]
                if !role.contains(Role::IMPLICIT) =>
            {
                self.sink.put(opcode, &[data.0.into(), base.0.into(), offset])
            }
            _ => self.any_instruction(opcode),
        }
    }

    #[inline]
    fn any_instruction(&mut self, opcode: Opcode) {
        let (mut numbers, mut count, mut reference) = ([0; 6], 0, None);
        for &operand in self.f.operands(self.inst) {
            numbers[count] = match operand {
                Operand::Physical { role, reg } if !role.contains(Role::IMPLICIT) => reg.0.into(),
                Operand::Imm(value) => value,
                Operand::Block { .. } | Operand::Symbol { .. } => {
                    reference = Some((count, operand));
                    0
                }
                _ => break,
            };
            count += 1;
        }
        let numbers = &mut numbers[..count];
        match reference {
            None => self.sink.put(opcode, numbers),
            Some((index, Operand::Symbol { modifier, .. })) => {
                self.put_symbol(opcode, numbers, index, (index, modifier))
            }
            Some((index, target)) => {
                let label = Reference::Label(Label::Block(target.block(), self.inst));
                if self.long.get(self.inst.index()) != Some(&true) {
                    return self.sink.put_with(opcode, numbers, index, label);
                }
                numbers[0] ^= i32::from(opcode == Bcc);
                self.sink.put_with(opposite_test(opcode), numbers, index, Reference::Label(Label::Relative(8)));
                self.sink.put_with(B, &mut [0], 0, label);
            }
        }
    }

    fn pseudo_instruction(&mut self, opcode: Opcode) {
        let operand = |index| self.f.operand(self.inst, index);
        match opcode {
            MOVE => match (self.register(0), self.register(1), operand(2).imm()) {
                (to, from, _) if to < SP.0.into() => self.sink.put(ORRXrs, &[to, ZERO, from, 0]),
                (to, from, 16) => self.sink.put(ORRv16i8, &[to, from, from]),
                (to, from, _) => self.sink.put(FMOVDr, &[to, from]),
            },
            pseudo::MOVi32imm | pseudo::MOVi64imm => {
                let (to, value) = (self.register(0), self.f.value_of(operand(1)) as u64);
                let value = if opcode == pseudo::MOVi32imm { value & u64::from(u32::MAX) } else { value };
                immediate::make(to, value, |opcode, operands| self.sink.put(opcode, operands));
            }
            pseudo::MOVE_SP if self.layout.probes && operand(0) == Operand::physical_def(SP) => {
                self.probe_down_to(self.register(1))
            }
            pseudo::OUTGOING_BYTES => {
                immediate::make(self.register(0), self.f.frame.outgoing_bytes, |opcode, operands| {
                    self.sink.put(opcode, operands)
                })
            }
            pseudo::PROBE_PAGES => self.probe_pages(),
            pseudo::RANDOM => {
                self.sink.put(MRS, &[self.register(0), operand(2).imm()]);
                self.sink.put(CSINCWr, &[self.register(1), ZERO, ZERO, 1]);
            }
            pseudo::CMP_SWAP_128 | pseudo::CASP => self.wide_atomic(opcode),
            pseudo::TLS_LOCAL_DYNAMIC => {
                let to = self.register(0);
                self.put_symbol(ADDXri, &mut [to, self.register(1), 0, 12], 2, (2, modifier::MODULE_HIGH_12));
                self.put_symbol(ADDXri, &mut [to, to, 0, 0], 2, (2, modifier::MODULE_LOW_12));
            }
            pseudo::MOVE_SP => self.sink.put(ADDXri, &[self.register(0), self.register(1), 0, 0]),
            pseudo::INVOKE => {
                let &[callee, .., action, pad] = self.f.operands(self.inst) else { return };
                self.sink.landing_pad(pad.block(), action.imm() as u32);
                match callee.as_physical() {
                    Some(address) => self.sink.put(BLR, &[address.0.into()]),
                    None => self.put_symbol(BL, &mut [0], 0, (0, modifier::WHOLE)),
                }
            }
            pseudo::MOVaddr => {
                let to = self.register(0);
                self.put_symbol(ADRP, &mut [to, 0], 1, (1, modifier::PAGE));
                self.put_symbol(ADDXri, &mut [to, to, 0, 0], 2, (1, modifier::LOW_12));
            }
            pseudo::LOADgot => {
                let to = self.register(0);
                self.put_symbol(ADRP, &mut [to, 0], 1, (1, modifier::GOT_PAGE));
                self.put_symbol(LDRXui, &mut [to, to, 0], 2, (1, modifier::GOT_LOW_12));
            }
            pseudo::LOADliteral => {
                let load = Access::plain(true, operand(2).imm() as u32, false).scaled;
                self.put_symbol(ADRP, &mut [X16, 0], 1, (1, modifier::PAGE));
                self.put_symbol(load, &mut [self.register(0), X16, 0], 2, (1, modifier::LOW_12));
            }
            pseudo::JumpTableDest32 => {
                let (to, Operand::JumpTable(table), offset) = (self.register(0), operand(3), operand(4).imm()) else {
                    return;
                };
                self.sink.put(LDRSWroX, &[to, self.register(1), self.register(2), 0, 1]);
                self.sink.table_base(table, offset as u32);
                self.sink.put_with(ADR, &mut [X16, 0], 1, Reference::Label(Label::Relative(0)));
                self.sink.put(ADDXrs, &[to, X16, to, 0]);
            }
            pseudo::ASSEMBLY => self.assembly(),
            pseudo::ATOMIC_RMW | pseudo::CMP_SWAP => self.atomic(opcode),
            pseudo::TLS_LOCAL_EXEC | pseudo::TLS_INITIAL_EXEC | pseudo::TLSDESC_CALLSEQ => self.thread_local(opcode),
            pseudo::BRindirect | pseudo::TCRETURNri => self.sink.put(BR, &[self.register(0)]),
            pseudo::TCRETURNdi => self.put_symbol(B, &mut [0], 0, (0, modifier::WHOLE)),
            pseudo::RET_ReallyLR => self.sink.put(RET, &[LR.0.into()]),
            // A function has at least one instruction, so that it has an address of its own.
            // And a landing pad that is never reached still lies inside its function.
            UNREACHABLE
                if self.f.previous(self.inst).is_none_or(|before| self.f.opcode(before) == ENTRY)
                    && self.f.layout.last() == Some(&self.f.block_of(self.inst)) =>
            {
                self.sink.put(BRK, &[1])
            }
            ENTRY | INLINEASM | UNREACHABLE | IMPLICIT_DEF => {}
            _ => self.unwind_mark(opcode),
        }
    }
}
