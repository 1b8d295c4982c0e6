//! A function's storage, and the methods that read it.

mod edit;

use rustc_hash::FxHashMap;
use tercet_ir::{Flags, Type};
use tercet_object::Target;

use crate::uses::UseLists;
use crate::{
    Block, Class, Frame, Machine, Memory, Opcode, Operand, Properties, PropertyTable, Reg, RegClass, SymbolRef,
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
}
