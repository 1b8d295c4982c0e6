//! What a function does on entry and before it returns.

use tercet_amdgpu_isa::{Features, op};
use tercet_mir::{Block, Inst, Operand, PhysReg, ops};

use super::{Frame, Home, base_register};
use crate::machine::{EXEC, FRAME_POINTER, STACK_POINTER, a, is_scalar};
use crate::passes::allocate::CALLEE_SAVED;

impl Frame<'_> {
    /// Stores or loads all lanes of the registers that hold SGPRs, since the caller's inactive lanes may use them.
    fn transfer_whole(&mut self, stores: bool, registers: &[(PhysReg, Home)]) {
        if registers.is_empty() {
            return;
        }
        let masks = self.subtarget.masks();
        self.f.emit(masks.or_save_exec, ops![Operand::physical_def(self.spare_pair), -1]);
        registers.iter().for_each(|&(register, home)| self.transfer_near(stores, register, home));
        self.f.emit(masks.mov, ops![Operand::physical_def(EXEC), self.spare_pair]);
    }

    /// A far offset must not go through a VGPR here. SCC is free, so the stack pointer moves to it and back.
    fn transfer_near(&mut self, stores: bool, register: PhysReg, home: Home) {
        let Home::Memory(offset) = home else { return };
        let (page, within) = (offset & !super::LARGEST_OFFSET, offset & super::LARGEST_OFFSET);
        self.move_stack_pointer(page);
        self.transfer(stores, register, Home::Memory(within), STACK_POINTER);
        self.move_stack_pointer(-page);
    }

    fn move_stack_pointer(&mut self, bytes: i64) {
        if bytes != 0 {
            let scaled = (bytes << self.subtarget.stack_scale()) as i32;
            self.f.emit(op::S_ADD_I32, ops![Operand::physical_def(STACK_POINTER), STACK_POINTER, scaled]);
        }
    }

    pub(super) fn wrap_function(&mut self, returns: &[Inst]) {
        let has_frame_pointer = base_register(self.f) == FRAME_POINTER;
        let is_saved = |&reg: &PhysReg| match reg {
            STACK_POINTER => false,
            FRAME_POINTER => has_frame_pointer,
            _ => self.used.contains(reg) && !self.lane_registers.contains(&reg),
        };
        // tercet keeps nothing in accumulators across a call, but other compilers count on those from a32 on.
        let accumulators = (32..256).filter(|_| self.subtarget.supports(Features::UNIFIED_REGISTERS)).map(a);
        let saved: Vec<PhysReg> = CALLEE_SAVED.iter().chain(accumulators).filter(is_saved).collect();
        let saved: Vec<_> = saved
            .into_iter()
            .map(|reg| (reg, if is_scalar(reg) { self.new_lane() } else { self.new_word() }))
            .collect();
        let whole: Vec<_> = self.lane_registers.clone().into_iter().map(|reg| (reg, self.new_word())).collect();
        self.size = self.size.next_multiple_of(16);

        let after_entry = crate::abi::inputs::entry(self.f).and_then(|entry| self.f.next(entry));
        self.f.insert_in(Block::ENTRY, after_entry);
        self.transfer_whole(true, &whole);
        saved.iter().for_each(|&(register, home)| self.transfer(true, register, home, STACK_POINTER));
        if has_frame_pointer {
            self.f.emit(op::S_MOV_B32, ops![Operand::physical_def(FRAME_POINTER), STACK_POINTER]);
            self.move_stack_pointer(self.size as i64);
        }
        for &inst in returns {
            self.f.insert_before(inst);
            if has_frame_pointer {
                self.f.emit(op::S_MOV_B32, ops![Operand::physical_def(STACK_POINTER), FRAME_POINTER]);
            }
            saved.iter().for_each(|&(register, home)| self.transfer(false, register, home, STACK_POINTER));
            self.transfer_whole(false, &whole);
        }
    }
}
