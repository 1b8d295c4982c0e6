//! What a target tells the allocator about its registers.

use tercet_mir::generic::{EXTRACT_SUBREG, PHI};
use tercet_mir::{Block, Function, Opcode, PhysReg, RegClass};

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

impl<const N: usize> Registers<N> {
    /// For testing: cuts each budget to the registers that the function names, those that its largest instruction
    /// needs, and `spare` more, half of them callee-saved.
    #[cold]
    pub fn starve(&mut self, f: &Function, spare: usize) {
        let insts = || (0..f.block_count() as u32).flat_map(|block| f.insts(Block(block)));
        for (number, bank) in (0..).zip(&mut self.banks) {
            let (mut kept, mut most) = (RegSet::EMPTY, 0);
            for inst in insts().filter(|&inst| !bank.allocatable.is_empty() && f.opcode(inst) != PHI) {
                let mut units = 0;
                for operand in f.operands(inst).iter().filter_map(|operand| operand.as_virtual()) {
                    let class = f.class_info(operand.reg);
                    if class.bank == number && operand.fixed != PhysReg::NONE {
                        kept |= RegSet::run(operand.fixed, class.units);
                    } else if class.bank == number {
                        // A view needs its whole tuple, and a tuple may leave a gap.
                        let whole = f.produced_by(operand.reg, EXTRACT_SUBREG).map(|view| f.class_info(f.reg(view, 1)));
                        let class = whole.unwrap_or(class);
                        units += usize::from(class.units + class.align.max(class.units.min(2)) - 1);
                    }
                }
                most = most.max(units);
            }
            let free = bank.allocatable - kept;
            let saved = (free & self.callee_saved).iter().take(spare / 2);
            let chosen = free.iter().take(most + spare.div_ceil(2)).chain(saved);
            bank.allocatable &= chosen.fold(kept, |kept, reg| kept | RegSet::one(reg));
        }
    }
}
