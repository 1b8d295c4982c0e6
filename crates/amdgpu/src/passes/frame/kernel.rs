//! How a kernel sets up its stack from what the hardware gives it.

use tercet_amdgpu_isa::{Features, Generation, Modifier, op};
use tercet_mir::{Block, Operand, PhysReg, SymbolUse, ops};
use tercet_object::Target;

use super::Frame;
use crate::abi::inputs::{Input, Inputs, entry};
use crate::instruction;
use crate::machine::{FLAT_SCRATCH, SCRATCH_RESOURCE, STACK_POINTER, next, s};

/// The hardware registers that have the halves of `flat_scratch` from gfx10 on, with all their 32 bits.
const FLAT_SCRATCH_HALVES: [i32; 2] = [20 | 31 << 11, 21 | 31 << 11];

fn def(reg: PhysReg) -> Operand {
    Operand::physical_def(reg)
}

impl Frame<'_> {
    pub(super) fn start_kernel(&mut self) {
        let (inputs, frame) = (Inputs::of(self.f), &self.f.frame);
        let has_stack_pointer = frame.has_calls || frame.has_dynamic_size;
        if has_stack_pointer {
            self.size = self.size.next_multiple_of(16);
        }
        let after_entry = entry(self.f).and_then(|entry| self.f.next(entry));
        self.f.insert_in(Block::ENTRY, after_entry);
        if !self.subtarget.has_flat_stack() {
            let offset = inputs.place(Input::WaveOffset);
            if !self.subtarget.hsa {
                self.make_resource(offset);
            }
            if inputs.has(Input::FlatScratch) {
                self.set_flat_scratch(inputs.place(Input::FlatScratch), offset);
            }
            if self.size > 0 || has_stack_pointer {
                self.add_to_pair(SCRATCH_RESOURCE, SCRATCH_RESOURCE, offset);
            }
        }
        if has_stack_pointer {
            self.f.emit(op::S_MOV_B32, ops![def(STACK_POINTER), (self.size << self.subtarget.stack_scale()) as u32]);
        }
    }

    fn add_to_pair(&mut self, to: PhysReg, pair: PhysReg, offset: PhysReg) {
        self.f.emit(op::S_ADD_U32, ops![def(to), pair, offset]);
        self.f.emit(op::S_ADDC_U32, ops![def(next(to, 1)), next(pair, 1), 0]);
    }

    fn set_flat_scratch(&mut self, given: PhysReg, offset: PhysReg) {
        if self.subtarget.generation() >= Generation::Gfx10_3 {
            self.add_to_pair(given, given, offset);
            for (half, register) in (0..).zip(FLAT_SCRATCH_HALVES) {
                instruction::emit(
                    self.f,
                    op::S_SETREG_B32,
                    ops![next(given, half)],
                    &[(Modifier::Immediate, register)],
                );
            }
        } else if self.subtarget.supports(Features::FLAT_SCRATCH_IS_POINTER) {
            self.add_to_pair(FLAT_SCRATCH, given, offset);
        } else {
            // A lane's size in bytes, and the wave's offset in units of 256.
            self.f.emit(op::S_MOV_B32, ops![def(FLAT_SCRATCH), next(given, 1)]);
            self.f.emit(op::S_ADD_I32, ops![def(given), given, offset]);
            self.f.emit(op::S_LSHR_B32, ops![def(next(FLAT_SCRATCH, 1)), given, 8]);
        }
    }

    /// Without HSA no resource comes first, so the inputs move up. The loader patches the address into the code.
    fn make_resource(&mut self, last: PhysReg) {
        for number in (4..last.0 + u16::from(self.size > 0)).rev() {
            self.f.emit(op::S_MOV_B32, ops![def(s(number)), s(number - 4)]);
        }
        if self.size == 0 {
            return;
        }
        let [low, high] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"]
            .map(|name| self.f.symbol_operand(SymbolUse { target: Target::Library(name), offset: 0 }, 0));
        // Lanes are interleaved, word by word.
        let format = match (self.subtarget.generation(), self.subtarget.isa.wave_size) {
            (Generation::Gfx6 | Generation::Gfx7, _) => 0x00e8_f000,
            (Generation::Gfx8, _) => 0x00e8_0000,
            (Generation::Gfx10_3, 32) => 0x31c1_6000,
            (Generation::Gfx10_3, _) => 0x31e1_6000,
            _ => 0x00e0_0000,
        };
        for (word, value) in (0..).zip([low, high, Operand::Imm(-1), Operand::Imm(format)]) {
            self.f.emit(op::S_MOV_B32, &[def(next(SCRATCH_RESOURCE, word)), value]);
        }
    }
}
