//! What a target tells the allocator about its registers.

use tercet_mir::{Opcode, PhysReg, RegClass};

use crate::RegSet;

pub(crate) const MAX_BANKS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bank<const N: usize> {
    /// The budget. Empty if this run leaves the bank alone.
    pub allocatable: RegSet<N>,
    /// A register outside the budget, for breaking cycles of moves and for storing constants.
    pub scratch: PhysReg,
    /// A register outside the budget that carries a value of this bank from one slot to another.
    pub carrier: PhysReg,
}

impl<const N: usize> Bank<N> {
    pub const UNUSED: Self = Self { allocatable: RegSet::EMPTY, scratch: PhysReg::NONE, carrier: PhysReg::NONE };
}

/// What a call overwrites.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clobbers<const N: usize> {
    pub wholly: RegSet<N>,
    /// Registers of which only the lowest `kept_bytes` survive.
    pub partly: RegSet<N>,
    pub kept_bytes: u8,
}

impl<const N: usize> Clobbers<N> {
    /// The registers in which a value of this class does not survive.
    #[inline]
    pub fn of(&self, class: &RegClass) -> RegSet<N> {
        if class.unit_bytes > self.kept_bytes { self.wholly | self.partly } else { self.wholly }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers<const N: usize> {
    /// The unconditional branch, for blocks that are put on edges.
    pub jump: Opcode,
    pub banks: [Bank<N>; MAX_BANKS],
    /// Indexed by `Operand::Clobbers`. The first is that of an ordinary call.
    pub clobbers: &'static [Clobbers<N>],
    /// The registers that cost a save and a restore once the function uses them.
    pub callee_saved: RegSet<N>,
    /// The registers that fixed operands often ask for, which other values therefore take last.
    pub contested: RegSet<N>,
}
