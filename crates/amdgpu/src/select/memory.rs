//! Loads, stores and atomics.

use tercet_amdgpu_isa::Op::{self, *};
use tercet_amdgpu_isa::{Format, Generation, Modifier, Slot, Traits};
use tercet_ir::{Result, RmwOp, Type};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Memory, Operand, Reg, Role};

use super::Selector;
use super::address::Address;
use super::values::{Src, Value, ZERO};
use crate::instruction::{self, Operands, addressed};
use crate::legalize::row_named;
use crate::machine::UNIFORM;

const FORMATS: [Format; 5] = [Format::Ds, Format::Buffer, Format::Flat, Format::Global, Format::Scratch];
/// By format: a byte and a short, each without and with a sign, then one to four words.
#[rustfmt::skip]
const LOADS: [[Op; 8]; 5] = [
    [DS_READ_U8, DS_READ_I8, DS_READ_U16, DS_READ_I16, DS_READ_B32, DS_READ_B64, DS_READ_B96, DS_READ_B128],
    [BUFFER_LOAD_UBYTE, BUFFER_LOAD_SBYTE, BUFFER_LOAD_USHORT, BUFFER_LOAD_SSHORT,
     BUFFER_LOAD_DWORD, BUFFER_LOAD_DWORDX2, BUFFER_LOAD_DWORDX3, BUFFER_LOAD_DWORDX4],
    [FLAT_LOAD_UBYTE, FLAT_LOAD_SBYTE, FLAT_LOAD_USHORT, FLAT_LOAD_SSHORT,
     FLAT_LOAD_DWORD, FLAT_LOAD_DWORDX2, FLAT_LOAD_DWORDX3, FLAT_LOAD_DWORDX4],
    [GLOBAL_LOAD_UBYTE, GLOBAL_LOAD_SBYTE, GLOBAL_LOAD_USHORT, GLOBAL_LOAD_SSHORT,
     GLOBAL_LOAD_DWORD, GLOBAL_LOAD_DWORDX2, GLOBAL_LOAD_DWORDX3, GLOBAL_LOAD_DWORDX4],
    [SCRATCH_LOAD_UBYTE, SCRATCH_LOAD_SBYTE, SCRATCH_LOAD_USHORT, SCRATCH_LOAD_SSHORT,
     SCRATCH_LOAD_DWORD, SCRATCH_LOAD_DWORDX2, SCRATCH_LOAD_DWORDX3, SCRATCH_LOAD_DWORDX4],
];
/// By format: a byte, a short, then one to four words.
#[rustfmt::skip]
const STORES: [[Op; 6]; 5] = [
    [DS_WRITE_B8, DS_WRITE_B16, DS_WRITE_B32, DS_WRITE_B64, DS_WRITE_B96, DS_WRITE_B128],
    [BUFFER_STORE_BYTE, BUFFER_STORE_SHORT, BUFFER_STORE_DWORD, BUFFER_STORE_DWORDX2, BUFFER_STORE_DWORDX3, BUFFER_STORE_DWORDX4],
    [FLAT_STORE_BYTE, FLAT_STORE_SHORT, FLAT_STORE_DWORD, FLAT_STORE_DWORDX2, FLAT_STORE_DWORDX3, FLAT_STORE_DWORDX4],
    [GLOBAL_STORE_BYTE, GLOBAL_STORE_SHORT, GLOBAL_STORE_DWORD, GLOBAL_STORE_DWORDX2, GLOBAL_STORE_DWORDX3, GLOBAL_STORE_DWORDX4],
    [SCRATCH_STORE_BYTE, SCRATCH_STORE_SHORT, SCRATCH_STORE_DWORD, SCRATCH_STORE_DWORDX2, SCRATCH_STORE_DWORDX3, SCRATCH_STORE_DWORDX4],
];
const SCALAR_LOADS: [Op; 5] = [S_LOAD_DWORD, S_LOAD_DWORDX2, S_LOAD_DWORDX4, S_LOAD_DWORDX8, S_LOAD_DWORDX16];

/// The name of an atomic in vector memory, and its name and its kind of number in LDS.
fn atomic_names(operation: Option<RmwOp>) -> (&'static str, &'static str, char) {
    match operation {
        Some(RmwOp::Xchg) => ("SWAP", "WRXCHG", 'B'),
        Some(RmwOp::Add) => ("ADD", "ADD", 'U'),
        Some(RmwOp::Sub) => ("SUB", "SUB", 'U'),
        Some(RmwOp::And) => ("AND", "AND", 'B'),
        Some(RmwOp::Or) => ("OR", "OR", 'B'),
        Some(RmwOp::Xor) => ("XOR", "XOR", 'B'),
        Some(RmwOp::Max) => ("SMAX", "MAX", 'I'),
        Some(RmwOp::Min) => ("SMIN", "MIN", 'I'),
        Some(RmwOp::UMax) => ("UMAX", "MAX", 'U'),
        Some(RmwOp::UMin) => ("UMIN", "MIN", 'U'),
        Some(RmwOp::UIncWrap) => ("INC", "INC", 'U'),
        Some(RmwOp::UDecWrap) => ("DEC", "DEC", 'U'),
        Some(_) => ("ADD", "ADD", 'F'),
        None => ("CMPSWAP", "CMPST", 'B'),
    }
}

impl Selector<'_> {
    pub(super) fn memory(&mut self, inst: Inst, ty: Type) -> Result<Value> {
        let (opcode, Some(&memory)) = (self.f.opcode(inst), self.f.memory(inst)) else {
            return self.cannot_select(inst);
        };
        self.release(inst, memory);
        let value = match opcode {
            G_FENCE => ZERO.into(),
            G_STORE => self.store(inst, memory),
            G_LOAD | G_SEXTLOAD => self.load(inst, ty, memory),
            _ => self.atomic(inst, memory)?,
        };
        self.acquire(inst, memory);
        Ok(value)
    }

    /// Gives the result, if the instruction has one.
    fn access(&mut self, inst: Inst, op: Op, address: &Address, data: &[Reg]) -> Src {
        let (row, mut operands) = (op.row(), Operands::new());
        // A buffer's atomic returns the old value in the place of its data.
        let is_tied = row.format == Format::Buffer && row.is(Traits::STORES) && row.type_of(Slot::Dst).bits(64) > 0;
        let (units, role) = (
            row.type_of(if is_tied { Slot::Src1 } else { Slot::Dst }).bits(64).div_ceil(32),
            if is_tied { Role::TIED } else { Role::empty() },
        );
        let result = (units > 0).then(|| self.new_reg(self.class(row.format != Format::Smem, units)));
        operands.extend(result.map(|result| Operand::with_role(result, Role::DEF | role)));
        operands.extend(
            address
                .vector
                .map(Operand::from)
                .into_iter()
                .chain(data.iter().map(|&data| Operand::with_role(data, role))),
        );
        operands.extend_from_slice(&address.scalars);
        let mut modifiers = self.cache_policy(inst, op);
        modifiers.push((Modifier::Offset, address.offset));
        let made = instruction::emit(self.f, addressed(op, address.addressing), &operands, &modifiers);
        self.f.set_flags(made, self.f.flags(inst));
        if let Some(&memory) = self.f.memory(inst) {
            self.f.set_memory(made, memory);
        }
        result.map_or(ZERO, Src::Reg)
    }

    fn needs_two_parts(&self, address: &Address, memory: Memory) -> bool {
        let is_missing = memory.bytes == 16 && self.subtarget.generation() == Generation::Gfx6;
        address.format == Format::Ds
            && matches!(memory.bytes, 8 | 16)
            && (is_missing || memory.bytes > 1 << memory.access.align.min(4))
    }

    fn load(&mut self, inst: Inst, ty: Type, memory: Memory) -> Value {
        let (generic, signed, bytes) = (self.f.reg(inst, 1), self.f.opcode(inst) == G_SEXTLOAD, memory.bytes as usize);
        let (op, address) = if self.f.class(self.f.reg(inst, 0)) == UNIFORM {
            (SCALAR_LOADS[bytes.ilog2() as usize - 2], self.scalar_address(generic))
        } else {
            let mut address = self.address(generic, memory.space);
            let row = LOADS[FORMATS.iter().position(|&format| format == address.format).unwrap_or(0)];
            let op = match self.needs_two_parts(&address, memory) {
                true => self.in_two_parts(&mut address, generic, false, memory.bytes),
                false => row[if bytes < 4 { 2 * bytes - 2 + usize::from(signed) } else { 3 + bytes / 4 }],
            };
            (op, address)
        };
        let value = self.access(inst, op, &address, &[]);
        if ty.bits() != 64 || bytes == 8 {
            return value.into();
        }
        let high = if signed { self.binary(G_ASHR, value, Src::Imm(31)) } else { ZERO };
        self.pair([value, high])
    }

    fn store(&mut self, inst: Inst, memory: Memory) -> Value {
        let (value, generic, bytes) = (self.f.reg(inst, 0), self.f.reg(inst, 1), memory.bytes as usize);
        let mut address = self.address(generic, memory.space);
        if self.needs_two_parts(&address, memory) {
            let (op, parts) = (self.in_two_parts(&mut address, generic, true, memory.bytes), self.two_parts(value));
            return self.access(inst, op, &address, &parts).into();
        }
        let data = if bytes > 4 {
            self.register(true, value)
        } else {
            let word = self.halves_or_word(value)[0];
            self.in_unit(true, word, 1)
        };
        let row = STORES[FORMATS.iter().position(|&format| format == address.format).unwrap_or(0)];
        self.access(inst, row[if bytes < 4 { bytes - 1 } else { 1 + bytes / 4 }], &address, &[data]).into()
    }

    /// The two halves of 8 or 16 bytes, in VGPRs.
    fn two_parts(&mut self, value: Reg) -> [Reg; 2] {
        let Some(sequence) = self.f.produced_by(value, REG_SEQUENCE).filter(|_| self.f.ty(value).bits() > 64) else {
            return self.halves(value).map(|half| self.in_unit(true, half, 1));
        };
        let mut words = smallvec::SmallVec::<[Src; 4]>::new();
        for index in 1..self.f.operands(sequence).len() {
            let part = self.f.reg(sequence, index);
            words.extend(self.halves_or_word(part).into_iter().take(self.f.ty(part).bits() as usize / 32));
        }
        [0, 2].map(|first| {
            let pair = self.join([words[first], words[first + 1]]);
            self.in_unit(true, pair, 2)
        })
    }

    fn atomic(&mut self, inst: Inst, memory: Memory) -> Result<Value> {
        let operation =
            (self.f.opcode(inst) == G_ATOMICRMW).then(|| RmwOp::ALL[self.f.operand(inst, 3).imm() as usize]);
        let ((name, local_name, kind), bits) = (atomic_names(operation), 8 * memory.bytes);
        let (address, is_new) = (self.address(self.f.reg(inst, 1), memory.space), self.subtarget.has(DS_CMPSTORE_B32));
        let returns = !self.f.is_unused(self.f.reg(inst, 0)) || operation == Some(RmwOp::Xchg);
        let returned = if returns { "_RTN" } else { "" };
        let family = format!("{:?}", address.format).to_uppercase();
        let row = row_named(&match (address.format, kind, bits) {
            (Format::Ds, ..) if operation.is_none() && is_new => format!("DS_CMPSTORE{returned}_B{bits}"),
            (Format::Ds, ..) => format!("DS_{local_name}{returned}_{kind}{bits}"),
            (_, 'F', _) => format!("{family}_ATOMIC_{name}_F{bits}{returned}"),
            (_, _, 64) => format!("{family}_ATOMIC_{name}_X2{returned}"),
            _ => format!("{family}_ATOMIC_{name}{returned}"),
        });
        let Some(row) = row else { return self.cannot_select(inst) };
        let data: smallvec::SmallVec<[Reg; 2]> = match (operation, address.format) {
            (Some(_), _) => [self.register(true, self.f.reg(inst, 2))].into_iter().collect(),
            (None, Format::Ds) => {
                if is_new { [3, 2] } else { [2, 3] }.map(|index| self.register(true, self.f.reg(inst, index))).into()
            }
            (None, _) => {
                let parts = [3, 2].map(|index| (self.input(inst, index), bits / 32));
                [self.sequence(true, &parts)].into_iter().collect()
            }
        };
        let old = self.access(inst, row.op, &address, &data);
        Ok(match old {
            Src::Reg(both) if u32::from(self.f.class_info(both).units) > bits / 32 => {
                let parts = [(); 2].map(|()| self.new_reg(self.class(true, bits / 32)));
                self.f.emit(REG_SPLIT, &[Operand::def(parts[0]), Operand::def(parts[1]), both.into()]);
                Src::Reg(parts[0]).into()
            }
            _ => old.into(),
        })
    }
}
