//! Opcodes and what the shared passes know about each.

use bitflags::bitflags;

/// A generic opcode, or from [`Opcode::FIRST_TARGET`] on a row of the target's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opcode(pub u16);

impl Opcode {
    pub const FIRST_TARGET: u16 = 256;
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Properties: u16 {
        const LOADS = 1 << 0;
        const STORES = 1 << 1;
        /// Does something that its operands and the other properties do not describe.
        const SIDE_EFFECTS = 1 << 2;
        const CALL = 1 << 3;
        /// Stands in the run of instructions that ends a block.
        const TERMINATOR = 1 << 4;
        /// Control never reaches the next instruction.
        const BARRIER = 1 << 5;
        /// Leaves the function.
        const RETURN = 1 << 6;
        /// Reads the condition register (NZCV, SCC).
        const READS_FLAGS = 1 << 7;
        const WRITES_FLAGS = 1 << 8;
        /// Makes its one result from no register and leaves the flags alone, so it can be repeated anywhere.
        const CONSTANT = 1 << 9;
        /// Depends on which threads execute it together.
        const CONVERGENT = 1 << 10;
        /// Depends on the mask of active lanes.
        const READS_EXEC = 1 << 11;
        /// Must not run where the program would not have run it, as a division must not.
        const MAY_TRAP = 1 << 12;
        const COMMUTATIVE = 1 << 13;
        /// Must not be copied, as inline assembly that defines a label must not.
        const UNIQUE = 1 << 15;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct OpcodeInfo {
    /// LLVM's name for the opcode.
    pub name: &'static str,
    pub properties: Properties,
}

/// Defines a constant for each name, numbered from the first expression on, and their table `INFO`.
#[macro_export]
macro_rules! opcodes {
    ($first:expr; $($(#[$doc:meta])* $name:ident $(: $($property:ident)|+)?,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Number { $($name),* }
        $($(#[$doc])* pub const $name: Opcode = Opcode($first + Number::$name as u16);)*
        pub const INFO: &[OpcodeInfo] = &[$(OpcodeInfo {
            name: stringify!($name),
            properties: Properties::empty()$($(.union(Properties::$property))+)?,
        }),*];
    };
}
