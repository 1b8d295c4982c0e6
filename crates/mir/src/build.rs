//! Shorthands for making generic instructions, constants and edges.
//!
//! Constants and addresses of symbols and slots stand once each at the top of the entry block, before `ENTRY`.
//! They cost nothing there: selection folds most, and the allocator makes the rest where they are used.

use smallvec::SmallVec;
use tercet_ir::{Flags, IntPredicate, Type};
use tercet_object::Target;

use crate::generic::*;
use crate::{Block, Function, Inst, Memory, Opcode, Operand, Properties, Reg, Slot, SymbolUse, ops};

fn symbol_key(symbol: SymbolUse, modifier: u8) -> (u64, u64) {
    let identity = match symbol.target {
        Target::Symbol(index) => u64::from(index) << 2,
        Target::Pool => 1,
        Target::Label { function, label } => (u64::from(function) << 30 | u64::from(label)) << 2 | 2,
        Target::Library(name) => (name.as_ptr() as u64) << 8 | (name.len() as u64) << 2 | 3,
    };
    (identity, (symbol.offset as u64) << 8 | u64::from(modifier))
}

impl Function {
    /// Adds an instruction with one result, and returns that.
    #[inline]
    pub fn build<const N: usize>(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand; N]) -> Reg {
        const { assert!(N < 6) };
        let result = self.new_reg(ty);
        let mut operands = [Operand::def(result); 6];
        operands[1..=N].copy_from_slice(inputs);
        self.emit(opcode, &operands[..=N]);
        result
    }

    /// Like [`Self::build`], for any number of inputs.
    pub fn build_from(&mut self, opcode: Opcode, ty: Type, inputs: impl IntoIterator<Item = Operand>) -> Reg {
        let result = self.new_reg(ty);
        let mut operands = SmallVec::<[Operand; 20]>::new();
        operands.push(Operand::def(result));
        inputs.into_iter().for_each(|input| operands.push(input));
        self.emit(opcode, &operands);
        result
    }

    pub fn unary(&mut self, opcode: Opcode, value: Reg) -> Reg {
        self.build(opcode, self.ty(value), ops![value])
    }

    pub fn convert(&mut self, opcode: Opcode, ty: Type, value: Reg) -> Reg {
        self.build(opcode, ty, ops![value])
    }

    pub fn binary(&mut self, opcode: Opcode, left: Reg, right: Reg) -> Reg {
        self.build(opcode, self.ty(left), ops![left, right])
    }

    /// An operation on a value and a constant.
    pub fn binary_with(&mut self, opcode: Opcode, left: Reg, right: i64) -> Reg {
        let right = self.constant(self.ty(left), right);
        self.binary(opcode, left, right)
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Reg, right: Reg) -> Reg {
        let ty = if self.ty(left).is_vector() { self.ty(left) } else { Type::I1 };
        self.build(G_ICMP, ty, ops![predicate, left, right])
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, left: Reg, right: i64) -> Reg {
        let right = self.constant(self.ty(left), right);
        self.compare(predicate, left, right)
    }

    pub fn select(&mut self, condition: Reg, if_true: Reg, if_false: Reg) -> Reg {
        self.build(G_SELECT, self.ty(if_true), ops![condition, if_true, if_false])
    }

    pub fn load(&mut self, ty: Type, address: Reg, memory: Memory) -> Reg {
        let result = self.build(G_LOAD, ty, ops![address]);
        self.set_memory(self.defining_inst(result), memory);
        result
    }

    pub fn store(&mut self, value: Reg, address: Reg, memory: Memory) -> Inst {
        let inst = self.emit(G_STORE, ops![value, address]);
        self.set_memory(inst, memory);
        inst
    }

    /// An address plus a constant number of bytes.
    pub fn offset_address(&mut self, address: Reg, offset: i64) -> Reg {
        if offset == 0 { address } else { self.binary_with(G_PTR_ADD, address, offset) }
    }

    /// The same, from one place in an object to another.
    pub fn address_within(&mut self, address: Reg, offset: i64) -> Reg {
        let sum = self.offset_address(address, offset);
        if offset != 0 {
            self.set_flags(self.defining_inst(sum), Flags::INBOUNDS);
        }
        sum
    }

    pub fn jump(&mut self, target: Block) {
        self.emit(G_BR, ops![target]);
    }

    /// Ends a block with a two-way branch. Each target is an `Operand::Block`.
    pub fn branch(&mut self, condition: Reg, if_true: Operand, if_false: Operand) {
        self.emit(G_BRCOND, ops![condition, if_true]);
        self.emit(G_BR, &[if_false]);
    }

    /// The constant with this opcode, type and key, whose inputs `make` gives if it is new.
    pub fn shared_constant<const N: usize>(
        &mut self,
        opcode: Opcode,
        ty: Type,
        key: (u64, u64),
        make: impl FnOnce(&mut Self) -> [Operand; N],
    ) -> Reg {
        let key = (opcode, ty, key.0, key.1);
        if let Some(&known) = self.constants.get(&key).filter(|&&known| self.is_defined(known)) {
            return known;
        }
        let inputs = make(self);
        let result = self.unshared_constant(opcode, ty, &inputs);
        self.constants.insert(key, result);
        result
    }

    /// A constant that stands with the others, but that [`Self::shared_constant`] does not know.
    #[inline]
    pub fn unshared_constant<const N: usize>(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand; N]) -> Reg {
        let (block, before) = self.cursor();
        self.insert_in(Block::ENTRY, self.first(Block::ENTRY));
        let result = self.build(opcode, ty, inputs);
        self.insert_in(block, before);
        result
    }

    /// An integer, or a vector with that integer in every lane.
    pub fn constant(&mut self, ty: Type, value: i64) -> Reg {
        let unused = 64 - ty.element_bits();
        if ty.is_vector() {
            let lane = u128::from((value as u64) << unused >> unused);
            return self.bit_pattern(ty, (0..ty.lanes()).fold(0, |bits, _| bits << ty.element_bits() | lane));
        }
        let value = if ty == Type::I1 { value & 1 } else { value << unused >> unused };
        self.shared_constant(G_CONSTANT, ty, (value as u64, 0), |f| [f.immediate(value)])
    }

    /// The value of any legal type with these bits.
    pub fn bit_pattern(&mut self, ty: Type, bits: u128) -> Reg {
        if ty.is_int() {
            return self.constant(ty, bits as i64);
        }
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        self.shared_constant(G_FCONSTANT, ty, (low, high), |f| [f.immediate(low as i64), f.immediate(high as i64)])
    }

    pub fn slot_address(&mut self, ty: Type, slot: Slot, offset: i32) -> Reg {
        self.shared_constant(G_FRAME_INDEX, ty, (slot.0.into(), offset as u64), |_| [slot.into(), offset.into()])
    }

    pub fn symbol_address(&mut self, ty: Type, symbol: SymbolUse) -> Reg {
        self.symbol_constant(G_GLOBAL_VALUE, ty, symbol, 0)
    }

    /// The constant that an opcode makes from a symbol.
    pub fn symbol_constant(&mut self, opcode: Opcode, ty: Type, symbol: SymbolUse, modifier: u8) -> Reg {
        self.shared_constant(opcode, ty, symbol_key(symbol, modifier), |f| [f.symbol_operand(symbol, modifier)])
    }

    /// Makes a constant that is already there the one that [`Self::shared_constant`] gives.
    pub(crate) fn share_constant(&mut self, inst: Inst) {
        let Some((result, inputs)) = self.operands(inst).split_first() else { return };
        let number = |operand: Operand| match operand {
            Operand::Imm(_) | Operand::Wide(_) => Some(self.value_of(operand) as u64),
            Operand::Slot(slot) => Some(slot.0.into()),
            _ => None,
        };
        let key = match *inputs {
            [] => Some((0, 0)),
            [operand @ Operand::Symbol { modifier, .. }] => self.symbol(operand).map(|used| symbol_key(used, modifier)),
            [only] => number(only).zip(Some(0)),
            [first, second] => number(first).zip(number(second)),
            _ => None,
        };
        if let Some((reg, key)) = result.defined().zip(key) {
            self.constants.entry((self.opcode(inst), self.ty(reg), key.0, key.1)).or_insert(reg);
        }
    }

    /// The value of a register that is an integer constant.
    #[inline]
    pub fn constant_value(&self, reg: Reg) -> Option<i64> {
        self.produced_by(reg, G_CONSTANT).map(|inst| self.value_of(self.operand(inst, 1)))
    }

    /// The bits of a register that is a float or vector constant.
    pub fn pattern_value(&self, reg: Reg) -> Option<u128> {
        let inst = self.produced_by(reg, G_FCONSTANT)?;
        let half = |index| u128::from(self.value_of(self.operand(inst, index)) as u64);
        Some(half(1) | half(2) << 64)
    }

    /// The input and the constant of a register that this two-operand opcode makes from them.
    #[inline]
    pub fn with_constant(&self, reg: Reg, opcode: Opcode) -> Option<(Reg, i64)> {
        let inst = self.produced_by(reg, opcode)?;
        Some((self.reg(inst, 1), self.constant_value(self.reg(inst, 2))?))
    }

    /// Makes the branches of `block` that go to `old` go to `new`. Phis are left alone.
    pub fn retarget(&mut self, block: Block, old: Block, new: Block) {
        self.retarget_all(block, |target| if target == old { new } else { target });
    }

    /// Passes the target of each branch of `block` through `map`. Phis are left alone.
    pub fn retarget_all(&mut self, block: Block, map: impl Fn(Block) -> Block) {
        let mut next = self.last(block);
        while let Some(inst) = next.filter(|&inst| self.is(inst, Properties::TERMINATOR)) {
            for index in 0..self.operands(inst).len() {
                match self.operand(inst, index) {
                    Operand::Block { weight, block } => {
                        self.set_operand(inst, index, Operand::Block { weight, block: map(block) });
                    }
                    Operand::JumpTable(table) => {
                        self.jump_tables[table as usize].iter_mut().for_each(|entry| *entry = map(*entry));
                    }
                    _ => {}
                }
            }
            next = self.previous(inst);
        }
    }

    /// Makes the phis of `block` take from `new` what they took from `old`.
    pub fn rename_predecessor(&mut self, block: Block, old: Block, new: Block) {
        let mut next = self.first(block);
        while let Some(phi) = next.filter(|&inst| self.opcode(inst).is_phi()) {
            if let Some(index) = self.operands(phi).iter().position(|operand| operand.as_block() == Some(old)) {
                self.set_operand(phi, index, new.into());
            }
            next = self.next(phi);
        }
    }
}
