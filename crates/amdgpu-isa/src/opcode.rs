//! The opcodes of machine IR: as in LLVM, one for each encoding or addressing mode of a row.

use tercet_mir::{Opcode, OpcodeInfo, Properties};

use crate::{Encoding, Op};

/// Which registers, beside a buffer's resource or a scalar load's base, add to an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// The row has no choice of address.
    Fixed,
    /// None: the immediate offset alone.
    Offset,
    Scalar,
    Vector,
    Index,
    /// For a buffer, an index and an offset; otherwise a scalar and a vector register.
    Both,
    Addr64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    pub op: Op,
    pub encoding: Encoding,
    pub addressing: Addressing,
}

impl Variant {
    /// `None` for an opcode that is not in this table.
    pub fn of(opcode: Opcode) -> Option<Self> {
        VARIANTS.get(usize::from(opcode.0.checked_sub(Opcode::FIRST_TARGET)?)).copied()
    }

    pub fn opcode(self) -> Option<Opcode> {
        let first = FIRST_VARIANT[self.op as usize];
        let mut siblings = VARIANTS[usize::from(first)..].iter().take_while(|variant| variant.op == self.op);
        Some(Opcode(Opcode::FIRST_TARGET + first + siblings.position(|&variant| variant == self)? as u16))
    }
}

include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));
