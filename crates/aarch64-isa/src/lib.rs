//! The AArch64 instruction table, from which encoding, printing and parsing follow.
//!
//! Internal to tercet, and dependent on no target. The rows are written as families in `table/`, and are
//! expanded into constants when the crate is built. Names, operand order and immediates follow LLVM's MIR. Operands are
//! plain numbers here: a register is its number in [`reg`], and a branch target is its distance in bytes.

mod alias;
mod encode;
pub mod family;
mod field;
mod immediate;
mod parse;
mod print;
pub mod reg;
mod rows;

pub use encode::{encode, fits};
pub use field::{Class, Kind};
pub use immediate::{float_immediate, logical_immediate, logical_value};
pub use parse::{DIALECT, register, system_register};
pub use print::print;
pub use rows::{INFO, OperandClass, operand_class, operand_count, operand_kind};

/// An opcode for each row.
#[allow(non_upper_case_globals, clippy::identity_op)]
pub mod op {
    use tercet_mir::Opcode;

    include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));
}
