//! The register allocator and its checker. Internal to tercet; depends only on `tercet-mir`.
//!
//! # Contract
//!
//! - The input is in SSA form, and no register is partly defined. A tuple is made by `REG_SEQUENCE` and taken apart by
//!   `REG_SPLIT`; its parts live and die separately.
//! - The result of `EXTRACT_SUBREG` takes no register of its own. It is neither a phi's input nor a tied one.
//! - Operands may be tied, early-clobber or fixed, and a call names what it overwrites with `Operand::Clobbers`.
//!   An instruction with fixed operands or clobbers has no tied or early-clobber ones, and a terminator has no result.
//! - Constants that stand before `ENTRY` take no register until they are used, and are made there. Any other
//!   constant is live from its definition, so it can keep a register through a loop.
//! - The allocator adds only `MOVE`, `SPILL`, `RELOAD` and copies of constants, none of which touches the flags.
//! - A call that can unwind ends its block, and its results arrive through an `ENTRY` in the next one. Each of its
//!   successors has no other predecessor, so its edges need no code.
//! - No code is put on an edge into a pinned block. If such a block has several predecessors, all that is live into it
//!   is in memory.
//! - One run allocates the banks that [`Registers`] lists, and leaves other operands alone.
//!
//! # Method
//!
//! One scan finds live ranges and another gathers phis with their inputs into groups that want one register and share
//! one slot. Then blocks are visited in dominance order. At each step the pressure is first lowered to the budget, by
//! evicting the values whose next uses are furthest off and least likely, and registers are then assigned by hints.
//! Last, each edge gets a parallel copy from the state at its source to the state at its target.
//!
//! [`QuickAllocator`] keeps the same contract with one walk and worse code, for functions without tuples.

mod affinity;
mod assign;
mod checker;
mod choose;
mod constrained;
mod crowded;
mod demote;
mod edges;
mod liveness;
mod loops;
mod merge;
mod moves;
mod parts;
mod quick;
mod ranges;
mod registers;
mod set;
mod state;
mod stores;

pub use checker::Checker;
pub use quick::QuickAllocator;
pub use registers::{Bank, Clobbers, Registers};
pub use set::RegSet;
pub use state::{Allocator, OutOfRegisters};
