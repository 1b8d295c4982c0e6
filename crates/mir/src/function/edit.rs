//! The only methods that change instructions. They keep the def-use lists exact.

use tercet_ir::Flags;

use super::{Function, Inst, InstData};
use crate::{Block, Memory, Opcode, Operand, PhysReg, Reg, Role};

const NO_MEMORY: u32 = u32::MAX;

impl Function {
    /// Makes new instructions go to the end of a block.
    #[inline]
    pub fn append_to(&mut self, block: Block) {
        self.cursor = (block, Inst::NONE);
    }

    /// Makes new instructions go before `inst`, and come from its source.
    #[inline]
    pub fn insert_before(&mut self, inst: Inst) {
        let data = &self.insts[inst.index()];
        (self.cursor, self.source) = ((data.block, inst), data.source);
    }

    /// Makes new instructions go before `inst`, or without one to the end of the block.
    #[inline]
    pub fn insert_in(&mut self, block: Block, before: Option<Inst>) {
        self.cursor = (block, before.unwrap_or(Inst::NONE));
    }

    /// Makes new instructions go after `inst`, and come from its source.
    #[inline]
    pub fn insert_after(&mut self, inst: Inst) {
        let data = &self.insts[inst.index()];
        (self.cursor, self.source) = ((data.block, data.next), data.source);
    }

    /// Where new instructions go: in this block, and before this instruction if there is one.
    #[inline]
    pub fn cursor(&self) -> (Block, Option<Inst>) {
        (self.cursor.0, self.cursor.1.some())
    }

    /// Adds an instruction at the cursor.
    #[inline]
    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        let inst = self.start(opcode, operands.len(), Flags::empty(), NO_MEMORY);
        self.append(inst, operands);
        inst
    }

    /// Adds an instruction whose operands the caller appends next.
    #[inline(always)]
    fn start(&mut self, opcode: Opcode, operands: usize, flags: Flags, memory: u32) -> Inst {
        let (inst, (block, next), source) = (Inst(self.insts.len() as u32), self.cursor, self.source);
        let (first_operand, operand_count) = (self.operands.len() as u32, operands as u32);
        let previous = self.attach(inst, block, next);
        self.insts.push(InstData {
            opcode,
            flags,
            first_operand,
            operand_count,
            previous,
            next,
            block,
            source,
            memory,
        });
        inst
    }

    /// One by one, since a call to `memcpy` costs more than the few operands do.
    #[inline(always)]
    fn append(&mut self, inst: Inst, operands: &[Operand]) {
        for &operand in operands {
            self.operands.push(operand);
            self.note(inst, operand);
        }
    }

    /// Adds a load or a store at the cursor.
    #[inline(always)]
    pub fn emit_access(&mut self, opcode: Opcode, operands: [Operand; 2], flags: Flags, memory: Memory) {
        let inst = self.start(opcode, 2, flags, self.memories.len() as u32);
        self.memories.push(memory);
        self.append(inst, &operands);
    }

    /// Adds a copy of an instruction at the cursor. It must define no virtual register.
    pub fn duplicate(&mut self, original: Inst) -> Inst {
        let data = self.insts[original.index()];
        let operands = smallvec::SmallVec::<[Operand; 8]>::from_slice(self.operands(original));
        let inst = self.emit(data.opcode, &operands);
        let copy = &mut self.insts[inst.index()];
        (copy.flags, copy.source, copy.memory) = (data.flags, data.source, data.memory);
        inst
    }

    /// Turns an instruction into another. Its place, flags and memory operand stay.
    #[inline]
    pub fn replace(&mut self, inst: Inst, opcode: Opcode, operands: &[Operand]) {
        let old = self.operand_range(inst);
        old.clone().for_each(|index| self.forget(inst, self.operands[index]));
        let data = &mut self.insts[inst.index()];
        (data.opcode, data.operand_count) = (opcode, operands.len() as u32);
        if operands.len() <= old.len() {
            for (position, &operand) in old.zip(operands) {
                self.operands[position] = operand;
                self.note(inst, operand);
            }
        } else {
            data.first_operand = self.operands.len() as u32;
            self.append(inst, operands);
        }
    }

    /// Like [`Self::replace`] for a load or a store whose data stays as it is, and which gets a base and an offset.
    #[inline(always)]
    pub fn readdress(&mut self, inst: Inst, opcode: Opcode, base: Operand, offset: i32) {
        let (first, end) = (self.operand_range(inst).start, self.operands.len() as u32);
        debug_assert_eq!(self.operands(inst).len(), 2);
        let (data, address) = (self.operands[first], self.operands[first + 1]);
        let own = &mut self.insts[inst.index()];
        (own.opcode, own.first_operand, own.operand_count) = (opcode, end, 3);
        self.operands.extend_from_slice(&[data, base, Operand::Imm(offset)]);
        if base != address {
            self.forget(inst, address);
            self.note(inst, base);
        }
    }

    #[inline]
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        self.insts[inst.index()].opcode = opcode;
    }

    #[inline(always)]
    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) {
        debug_assert!(index < self.operands(inst).len());
        let position = self.insts[inst.index()].first_operand as usize + index;
        let old = std::mem::replace(&mut self.operands[position], operand);
        self.forget(inst, old);
        self.note(inst, operand);
    }

    /// Makes a register operand name another register, in the same role.
    #[inline]
    pub fn set_reg(&mut self, inst: Inst, index: usize, reg: Reg) {
        if let Operand::Virtual { role, fixed, .. } = self.operand(inst, index) {
            self.set_operand(inst, index, Operand::Virtual { role, fixed, reg });
        }
    }

    /// Gives the virtual operand at a position of [`Self::all_operands`] its physical register. This is for the
    /// allocator, after which def-use lists have no meaning.
    #[inline]
    pub fn assign(&mut self, position: usize, role: Role, reg: PhysReg) {
        self.operands[position] = Operand::Physical { role, reg };
    }

    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.insts[inst.index()].flags = flags;
    }

    #[inline]
    pub fn set_memory(&mut self, inst: Inst, memory: Memory) {
        self.insts[inst.index()].memory = self.memories.len() as u32;
        self.memories.push(memory);
    }

    #[inline]
    pub fn erase(&mut self, inst: Inst) {
        self.operand_range(inst).for_each(|index| self.forget(inst, self.operands[index]));
        self.detach(inst);
    }

    /// Takes an instruction out of its block, but leaves it as the definition of its results. Like [`Self::assign`],
    /// this is for the allocator.
    #[inline]
    pub fn unlink(&mut self, inst: Inst) {
        self.detach(inst);
    }

    /// Erases all instructions before `insts` and all registers before `regs`, which the later instructions must not
    /// name. The other registers are numbered anew from zero, which keeps the tables of later passes small.
    pub fn drop_all_before(&mut self, insts: Inst, regs: Reg) {
        for inst in (0..insts.0).map(Inst) {
            if !self.is_erased(inst) {
                self.detach(inst);
            }
        }
        for data in self.insts[insts.index()..].iter().filter(|data| data.block != Block::NONE) {
            for operand in &mut self.operands[data.first_operand as usize..][..data.operand_count as usize] {
                if let Operand::Virtual { reg, .. } = operand {
                    reg.0 = reg.0.checked_sub(regs.0).expect("no later instruction names an earlier register");
                }
            }
        }
        self.regs.drain(..regs.index());
        self.constants.retain(|_, reg| reg.0.checked_sub(regs.0).map(|number| reg.0 = number).is_some());
        self.use_lists.discard();
    }

    /// Moves an instruction to the cursor.
    #[inline]
    pub fn move_to_cursor(&mut self, inst: Inst) {
        self.detach(inst);
        let (block, next) = self.cursor;
        let previous = self.attach(inst, block, next);
        let data = &mut self.insts[inst.index()];
        (data.previous, data.next, data.block) = (previous, next, block);
    }

    /// Points the neighbours of a place at `inst`, and returns the one before it.
    #[inline(always)]
    fn attach(&mut self, inst: Inst, block: Block, next: Inst) -> Inst {
        let ends = &mut self.blocks[block.index()];
        let link = self.insts.get_mut(next.index()).map_or(&mut ends.last, |next| &mut next.previous);
        let previous = std::mem::replace(link, inst);
        *self.insts.get_mut(previous.index()).map_or(&mut ends.first, |previous| &mut previous.next) = inst;
        previous
    }

    #[inline]
    fn detach(&mut self, inst: Inst) {
        let data = &mut self.insts[inst.index()];
        let (previous, next, block) = (data.previous, data.next, std::mem::replace(&mut data.block, Block::NONE));
        let ends = &mut self.blocks[block.index()];
        *self.insts.get_mut(previous.index()).map_or(&mut ends.first, |previous| &mut previous.next) = next;
        *self.insts.get_mut(next.index()).map_or(&mut ends.last, |next| &mut next.previous) = previous;
        if self.cursor.1 == inst {
            self.cursor.1 = next;
        }
    }

    #[inline]
    fn note(&mut self, inst: Inst, operand: Operand) {
        if let Operand::Virtual { role, reg, .. } = operand {
            let data = &mut self.regs[reg.index()];
            if role.contains(Role::DEF) {
                data.def = inst;
            } else {
                data.uses += 1;
                self.use_lists.note(reg, inst);
            }
        }
    }

    #[inline]
    fn forget(&mut self, inst: Inst, operand: Operand) {
        if let Operand::Virtual { role, reg, .. } = operand {
            let data = &mut self.regs[reg.index()];
            if !role.contains(Role::DEF) {
                data.uses -= 1;
            } else if data.def == inst {
                data.def = Inst::NONE;
            }
        }
    }
}
