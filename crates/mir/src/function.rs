//! A function's storage, and the only methods that change instructions. They keep the def-use lists exact.

use rustc_hash::FxHashMap;
use tercet_ir::{Flags, Type};
use tercet_object::Target;

use crate::uses::UseLists;
use crate::{
    Block, Class, Frame, Machine, Memory, Opcode, Operand, PhysReg, Properties, PropertyTable, Reg, RegClass, Role,
    SymbolRef,
};

/// An instruction. The id of an erased one is never used again in the same function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inst(pub u32);

impl Inst {
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

const NO_MEMORY: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct InstData {
    opcode: Opcode,
    flags: Flags,
    first_operand: u32,
    operand_count: u32,
    previous: Inst,
    next: Inst,
    /// [`Block::NONE`] once erased.
    block: Block,
    /// The index of the IR instruction that it comes from.
    source: u32,
    memory: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct RegData {
    ty: Type,
    pub(crate) def: Inst,
    pub(crate) uses: u32,
    class: Class,
}

#[derive(Clone, Copy, Debug)]
struct BlockInfo {
    first: Inst,
    last: Inst,
    /// Control arrives here by the block's address, so no block can be put on an edge into it. With more than one
    /// predecessor, it has no phis.
    pinned: bool,
    /// Whether the stack frame exists on entry, once frames are laid out.
    framed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolUse {
    pub target: Target,
    pub offset: i64,
}

/// How far along the pipeline a function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Generic,
    Selected,
    Allocated,
    /// Blocks stand in [`Function::layout`], and may fall through.
    LaidOut,
}

/// One function. A worker keeps one and reuses its buffers.
pub struct Function {
    pub machine: &'static Machine,
    properties: &'static PropertyTable,
    insts: Vec<InstData>,
    operands: Vec<Operand>,
    pub(crate) regs: Vec<RegData>,
    blocks: Vec<BlockInfo>,
    memories: Vec<Memory>,
    wide: Vec<i64>,
    symbols: Vec<SymbolUse>,
    pub(crate) use_lists: UseLists,
    /// The constants at the top of the entry block, by opcode, type and contents.
    pub(crate) constants: FxHashMap<(Opcode, Type, u64, u64), Reg>,
    /// Where [`Function::emit`] puts instructions: in this block, before this instruction or else at the end.
    cursor: (Block, Inst),
    /// The IR instruction that new instructions come from.
    pub source: u32,
    pub stage: Stage,
    pub frame: Frame,
    pub exceptions: crate::Exceptions,
    pub jump_tables: Vec<Vec<Block>>,
    /// The block of each label that a `blockaddress` may name.
    pub labels: Vec<Block>,
    /// Read-only data that the code refers to as [`Target::Pool`].
    pub pool: Vec<u8>,
    pub layout: Vec<Block>,
    /// The text of each statement of inline assembly.
    pub statements: Vec<String>,
}

impl Function {
    pub fn new(machine: &'static Machine) -> Self {
        Self {
            machine,
            properties: machine.properties,
            insts: Vec::new(),
            operands: Vec::new(),
            regs: Vec::new(),
            blocks: Vec::new(),
            memories: Vec::new(),
            wide: Vec::new(),
            symbols: Vec::new(),
            use_lists: UseLists::default(),
            constants: FxHashMap::default(),
            cursor: (Block::ENTRY, Inst::NONE),
            source: 0,
            stage: Stage::Generic,
            frame: Frame::default(),
            exceptions: crate::Exceptions::default(),
            jump_tables: Vec::new(),
            labels: Vec::new(),
            pool: Vec::new(),
            layout: Vec::new(),
            statements: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.insts.clear();
        self.operands.clear();
        self.regs.clear();
        self.blocks.clear();
        self.memories.clear();
        self.wide.clear();
        self.symbols.clear();
        self.use_lists.discard();
        // Clearing costs as much as the capacity, which one large function must not raise for all that follow.
        if self.constants.capacity() > 1024 {
            self.constants = FxHashMap::default();
        }
        self.constants.clear();
        self.cursor = (Block::ENTRY, Inst::NONE);
        self.source = 0;
        self.stage = Stage::Generic;
        self.frame.clear();
        self.exceptions.clear();
        self.jump_tables.clear();
        self.labels.clear();
        self.pool.clear();
        self.layout.clear();
        self.statements.clear();
    }

    // Registers

    #[inline]
    pub fn new_reg(&mut self, ty: Type) -> Reg {
        self.regs.push(RegData { ty, def: Inst::NONE, uses: 0, class: Class::NONE });
        Reg(self.regs.len() as u32 - 1)
    }

    #[inline]
    pub fn reg_count(&self) -> usize {
        self.regs.len()
    }

    #[inline]
    pub fn ty(&self, reg: Reg) -> Type {
        self.regs[reg.index()].ty
    }

    #[inline]
    pub fn class(&self, reg: Reg) -> Class {
        self.regs[reg.index()].class
    }

    #[inline]
    pub fn class_info(&self, reg: Reg) -> &'static RegClass {
        &self.machine.classes[usize::from(self.class(reg).0)]
    }

    #[inline]
    pub fn set_class(&mut self, reg: Reg, class: Class) {
        self.regs[reg.index()].class = class;
    }

    // Blocks

    #[inline]
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockInfo { first: Inst::NONE, last: Inst::NONE, pinned: false, framed: false });
        Block(self.blocks.len() as u32 - 1)
    }

    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn is_pinned(&self, block: Block) -> bool {
        self.blocks[block.index()].pinned
    }

    pub fn pin(&mut self, block: Block) {
        self.blocks[block.index()].pinned = true;
    }

    #[inline]
    pub fn is_framed(&self, block: Block) -> bool {
        self.blocks[block.index()].framed
    }

    #[inline]
    pub fn set_framed(&mut self, block: Block, framed: bool) {
        self.blocks[block.index()].framed = framed;
    }

    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].first.some()
    }

    #[inline]
    pub fn last(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].last.some()
    }

    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst.index()].next.some()
    }

    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst.index()].previous.some()
    }

    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.first(block), |&inst| self.next(inst))
    }

    #[inline]
    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.last(block), |&inst| self.previous(inst))
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).take_while(|&inst| self.opcode(inst).is_phi())
    }

    /// The first of the run of terminators that ends a block.
    #[inline]
    pub fn first_terminator(&self, block: Block) -> Option<Inst> {
        self.insts_backward(block).take_while(|&inst| self.is(inst, Properties::TERMINATOR)).last()
    }

    // Reading instructions

    /// One more than the highest id so far.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst.index()].opcode
    }

    #[inline]
    pub fn properties_of(&self, opcode: Opcode) -> Properties {
        self.properties.of(opcode)
    }

    #[inline]
    pub fn properties(&self, inst: Inst) -> Properties {
        self.properties_of(self.opcode(inst))
    }

    /// Whether the instruction has any of these properties.
    #[inline]
    pub fn is(&self, inst: Inst, any_of: Properties) -> bool {
        self.properties(inst).intersects(any_of)
    }

    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst.index()].flags
    }

    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.insts[inst.index()].block
    }

    #[inline]
    pub fn is_erased(&self, inst: Inst) -> bool {
        self.block_of(inst) == Block::NONE
    }

    #[inline]
    pub fn source_of(&self, inst: Inst) -> u32 {
        self.insts[inst.index()].source
    }

    #[inline]
    pub fn memory(&self, inst: Inst) -> Option<&Memory> {
        self.memories.get(self.insts[inst.index()].memory as usize)
    }

    /// Where the instruction's operands lie among all the function's, for tables that run beside them.
    #[inline]
    pub fn operand_range(&self, inst: Inst) -> std::ops::Range<usize> {
        let data = &self.insts[inst.index()];
        data.first_operand as usize..data.first_operand as usize + data.operand_count as usize
    }

    /// Every operand that the function has ever had; see [`Self::operand_range`].
    #[inline]
    pub fn all_operands(&self) -> &[Operand] {
        &self.operands
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.operand_range(inst)]
    }

    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Operand {
        debug_assert!(index < self.operands(inst).len());
        self.operands[self.insts[inst.index()].first_operand as usize + index]
    }

    /// The virtual register that is an instruction's nth operand.
    #[inline]
    pub fn reg(&self, inst: Inst, index: usize) -> Reg {
        self.operand(inst, index).reg()
    }

    /// A phi's inputs, each with the block that it comes from.
    #[inline]
    pub fn phi_inputs(&self, phi: Inst) -> impl Iterator<Item = (Reg, Block)> {
        self.operands(phi)[1..].chunks_exact(2).map(|pair| (pair[0].reg(), pair[1].block()))
    }

    // Operands that live in tables

    #[inline]
    pub fn immediate(&mut self, value: i64) -> Operand {
        i32::try_from(value).map_or_else(
            |_| {
                self.wide.push(value);
                Operand::Wide(self.wide.len() as u32 - 1)
            },
            Operand::Imm,
        )
    }

    /// The value of an immediate of either size.
    #[inline]
    pub fn value_of(&self, immediate: Operand) -> i64 {
        match immediate {
            Operand::Wide(index) => self.wide[index as usize],
            small => small.imm().into(),
        }
    }

    #[inline]
    pub fn symbol_operand(&mut self, symbol: SymbolUse, modifier: u8) -> Operand {
        self.symbols.push(symbol);
        Operand::Symbol { modifier, symbol: SymbolRef(self.symbols.len() as u32 - 1) }
    }

    #[inline]
    pub fn symbol(&self, operand: Operand) -> Option<SymbolUse> {
        match operand {
            Operand::Symbol { symbol, .. } => Some(self.symbols[symbol.0 as usize]),
            _ => None,
        }
    }

    // Changing instructions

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

    /// Erases all instructions before `insts` and all registers before `regs`, which the later instructions must not name.
    /// The other registers are numbered anew from zero, which keeps the tables of later passes small.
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
