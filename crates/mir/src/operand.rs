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
    /// An index into the function's jump tables.
    JumpTable(u32),
    /// An index into the target's table of the registers that calls overwrite.
    Clobbers(u8),
    IntPredicate(IntPredicate),
    FloatPredicate(FloatPredicate),
}

impl Operand {
    /// The weight of each edge of a branch that nothing is known about.
    pub const EVEN_WEIGHT: u16 = 1 << 14;

    #[inline]
    pub const fn def(reg: Reg) -> Self {
        Self::Virtual { role: Role::DEF, fixed: PhysReg::NONE, reg }
    }

    #[inline]
    pub const fn with_role(reg: Reg, role: Role) -> Self {
        Self::Virtual { role, fixed: PhysReg::NONE, reg }
    }

    /// An implicit input that must be in the register `fixed`.
    #[inline]
    pub const fn fixed_use(reg: Reg, fixed: PhysReg) -> Self {
        Self::Virtual { role: Role::IMPLICIT, fixed, reg }
    }

    /// An implicit result that appears in the register `fixed`.
    #[inline]
    pub const fn fixed_def(reg: Reg, fixed: PhysReg) -> Self {
        Self::Virtual { role: Role::IMPLICIT.union(Role::DEF), fixed, reg }
    }

    #[inline]
    pub const fn physical_def(reg: PhysReg) -> Self {
        Self::Physical { role: Role::DEF, reg }
    }

    #[inline]
    pub const fn as_virtual(self) -> Option<RegOperand> {
        match self {
            Self::Virtual { role, fixed, reg } => Some(RegOperand { reg, role, fixed }),
            _ => None,
        }
    }

    /// The virtual register that this operand reads, if it reads one.
    #[inline]
    pub const fn used(self) -> Option<Reg> {
        match self {
            Self::Virtual { role, reg, .. } if !role.contains(Role::DEF) => Some(reg),
            _ => None,
        }
    }

    /// The virtual register that this operand defines, if it defines one.
    #[inline]
    pub const fn defined(self) -> Option<Reg> {
        match self {
            Self::Virtual { role, reg, .. } if role.contains(Role::DEF) => Some(reg),
            _ => None,
        }
    }

    #[inline]
    pub const fn as_physical(self) -> Option<PhysReg> {
        match self {
            Self::Physical { reg, .. } => Some(reg),
            _ => None,
        }
    }

    #[inline]
    pub const fn as_block(self) -> Option<Block> {
        match self {
            Self::Block { block, .. } => Some(block),
            _ => None,
        }
    }

    /// The register of an operand that is virtual by its position.
    #[inline]
    pub fn reg(self) -> Reg {
        match self {
            Self::Virtual { reg, .. } => reg,
            _ => self.is_not("a virtual register"),
        }
    }

    /// The register of an operand that is physical by its position.
    #[inline]
    pub fn physical(self) -> PhysReg {
        self.as_physical().unwrap_or_else(|| self.is_not("a physical register"))
    }

    /// The value of an operand that is a small immediate by its position.
    #[inline]
    pub fn imm(self) -> i32 {
        match self {
            Self::Imm(value) => value,
            _ => self.is_not("an immediate"),
        }
    }

    /// The block of an operand that is one by its position.
    #[inline]
    pub fn block(self) -> Block {
        self.as_block().unwrap_or_else(|| self.is_not("a block"))
    }

    #[inline]
    pub fn slot(self) -> Slot {
        match self {
            Self::Slot(slot) => slot,
            _ => self.is_not("a frame object"),
        }
    }

    #[inline]
    pub fn int_predicate(self) -> IntPredicate {
        match self {
            Self::IntPredicate(predicate) => predicate,
            _ => self.is_not("an integer predicate"),
        }
    }

    #[inline]
    pub fn float_predicate(self) -> FloatPredicate {
        match self {
            Self::FloatPredicate(predicate) => predicate,
            _ => self.is_not("a float predicate"),
        }
    }

    #[cold]
    fn is_not(self, expected: &str) -> ! {
        panic!("{self:?} is not {expected}")
    }
}

impl From<Reg> for Operand {
    #[inline]
    fn from(reg: Reg) -> Self {
        Self::with_role(reg, Role::empty())
    }
}

impl From<PhysReg> for Operand {
    #[inline]
    fn from(reg: PhysReg) -> Self {
        Self::Physical { role: Role::empty(), reg }
    }
}

impl From<i32> for Operand {
    #[inline]
    fn from(value: i32) -> Self {
        Self::Imm(value)
    }
}

/// For bit counts, indices and encoded fields, which are all far below 2^31.
impl From<u32> for Operand {
    #[inline]
    fn from(value: u32) -> Self {
        Self::Imm(value as i32)
    }
}

impl From<Block> for Operand {
    #[inline]
    fn from(block: Block) -> Self {
        Self::Block { weight: Self::EVEN_WEIGHT, block }
    }
}

impl From<Slot> for Operand {
    #[inline]
    fn from(slot: Slot) -> Self {
        Self::Slot(slot)
    }
}

impl From<IntPredicate> for Operand {
    #[inline]
    fn from(predicate: IntPredicate) -> Self {
        Self::IntPredicate(predicate)
    }
}

impl From<FloatPredicate> for Operand {
    #[inline]
    fn from(predicate: FloatPredicate) -> Self {
        Self::FloatPredicate(predicate)
    }
}

/// A slice of operands from anything that converts to one.
#[macro_export]
macro_rules! ops {
    ($($operand:expr),* $(,)?) => { &[$($crate::Operand::from($operand)),*] };
}

const _: () = assert!(size_of::<Operand>() == 8);
