//! Memory operands, and the one rule for whether an instruction may move.

use tercet_ir::{Access, Flags, Ordering, Value};

use crate::{Function, Inst, Properties};

/// What an address is known to be an offset from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryBase {
    Unknown,
    /// A pointer of the IR.
    Value(Value),
}

/// The memory that an instruction touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: MemoryBase,
    pub offset: u32,
    pub bytes: u32,
    pub space: u32,
    pub access: Access,
}

impl Memory {
    /// An access to address space 0 that is not atomic. `align` is a logarithm.
    pub fn plain(bytes: u32, align: u8) -> Self {
        Self { base: MemoryBase::Unknown, offset: 0, bytes, space: 0, access: Access { align, ..Access::default() } }
    }

    /// A part of this memory.
    #[inline]
    pub fn part(mut self, offset: u32, bytes: u32) -> Self {
        self.access.align = self.access.align.min(offset.trailing_zeros() as u8);
        Self { offset: self.offset.wrapping_add(offset), bytes, ..self }
    }
}

/// What pins an instruction to its place.
const PINNED: Properties = Properties::STORES
    .union(Properties::SIDE_EFFECTS)
    .union(Properties::CALL)
    .union(Properties::TERMINATOR)
    .union(Properties::WRITES_FLAGS);

impl Function {
    /// Whether the instruction is volatile or atomic.
    #[inline]
    pub fn is_ordered(&self, inst: Inst) -> bool {
        self.flags(inst).contains(Flags::VOLATILE)
            || self.memory(inst).is_some_and(|memory| memory.access.ordering != Ordering::NotAtomic)
    }

    /// Whether the instruction does nothing but define registers that nothing reads.
    #[inline]
    pub fn is_dead(&self, inst: Inst) -> bool {
        let Some(first) = self.operands(inst).first().and_then(|operand| operand.defined()) else { return false };
        self.is_unused(first)
            && !self.properties(inst).intersects(PINNED)
            && self.operands(inst).iter().filter_map(|operand| operand.defined()).all(|reg| self.is_unused(reg))
            && !self.is_ordered(inst)
    }

    /// Whether the instruction gives the same result wherever its inputs are available, so that it may be moved to
    /// a place that runs no more often, or be replaced by an equal one that dominates it.
    #[inline]
    pub fn may_move(&self, inst: Inst) -> bool {
        let context = Properties::READS_FLAGS | Properties::CONVERGENT | Properties::READS_EXEC;
        let properties = self.properties(inst);
        // Even an invariant load stays: its memory may be unmapped further on.
        !properties.intersects(PINNED | context | Properties::LOADS) && !self.opcode(inst).is_phi()
    }

    /// Whether the instruction may also run where the program would not have run it.
    #[inline]
    pub fn may_speculate(&self, inst: Inst) -> bool {
        self.may_move(inst) && !self.properties(inst).intersects(Properties::MAY_TRAP)
    }
}
