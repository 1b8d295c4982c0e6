//! Machine IR: instructions with exact def-use lists, control flow with its analyses, a verifier and a text form.
//!
//! Internal to tercet; takes its types from `tercet-ir` and its symbols from `tercet-object`. A pointer is an integer
//! here, and its address space stands on the instructions that touch memory.

mod build;
mod dominators;
mod exceptions;
mod flow;
mod frame;
mod frequency;
mod function;
pub mod generic;
mod loops;
mod machine;
mod memory;
mod opcode;
mod operand;
pub mod text;
mod uses;
mod verify;

pub use dominators::Dominators;
pub use exceptions::{Clause, Exceptions};
pub use flow::{Edge, Flow};
pub use frame::{Frame, FrameObject, SlotKind};
pub use function::{Function, Inst, Stage, SymbolUse};
pub use loops::{Loop, LoopId};
pub use machine::{Class, Machine, PropertyTable, RegClass};
pub use memory::{Memory, MemoryBase};
pub use opcode::{Opcode, OpcodeInfo, Properties};
pub use operand::{Block, Operand, PhysReg, Reg, RegOperand, Role, Slot, SymbolRef};
pub use tercet_ir::{Flags, FloatPredicate, IntPredicate, Type};
pub use uses::{Definition, Worklist};
pub use verify::{check_operands, require_operands, spell_operands, verify};

/// Empties a reused buffer and fills it with `len` copies of `value`.
#[inline]
pub fn refill<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) {
    buffer.clear();
    buffer.resize(len, value);
}
