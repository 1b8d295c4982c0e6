//! Operands, and the indices that they hold.

use bitflags::bitflags;
use tercet_ir::{FloatPredicate, IntPredicate};

/// One of the target's registers, whatever the width at which it is read. A tuple is named by its first register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PhysReg(pub u16);

impl PhysReg {
    pub const NONE: Self = Self(u16::MAX);
}

/// A virtual register, which has exactly one definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

impl Reg {
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(pub u32);

impl Block {
    pub const ENTRY: Self = Self(0);
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// An object in the stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(pub u32);

/// An entry in the function's table of symbols with offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolRef(pub u32);

bitflags! {
    /// What an instruction does with a register. No bit set is a plain read.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Role: u8 {
        const DEF = 1 << 0;
        /// Not among the operands that the opcode's table row lists, as a call's arguments are not.
        const IMPLICIT = 1 << 1;
        /// A result that is written before all inputs have been read.
        const EARLY_CLOBBER = 1 << 2;
        /// The nth tied result shares its register with the nth tied input.
        const TIED = 1 << 3;
    }
}

/// A virtual register as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegOperand {
    pub reg: Reg,
    pub role: Role,
    /// The register that it must be in here, or [`PhysReg::NONE`].
    pub fixed: PhysReg,
}

/// Eight bytes: what does not fit is an index into a table of the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Virtual {
        role: Role,
        fixed: PhysReg,
        reg: Reg,
    },
    /// Before allocation, only registers that are never allocated appear so.
    Physical {
        role: Role,
        reg: PhysReg,
    },
    Imm(i32),
    /// An immediate that needs more than 32 bits.
    Wide(u32),
    /// A branch target with the relative weight of its edge, or the source of a phi's input.
    Block {
        weight: u16,
        block: Block,
    },
    Slot(Slot),
    /// A symbol, with the target's code for the part of its address that is meant.
    Symbol {
        modifier: u8,
        symbol: SymbolRef,
    },
    /// An index into the target's table of the registers that calls overwrite.
    Clobbers(u8),
    IntPredicate(IntPredicate),
    FloatPredicate(FloatPredicate),
}

const _: () = assert!(size_of::<Operand>() == 8);
