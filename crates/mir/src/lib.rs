//! Machine IR.

mod opcode;
mod operand;

pub use opcode::{Opcode, OpcodeInfo, Properties};
pub use operand::{Block, Operand, PhysReg, Reg, RegOperand, Role, Slot, SymbolRef};
