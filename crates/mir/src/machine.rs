//! What machine IR needs to know about a target.

use crate::text::{Dialect, Plain};
use crate::{Function, Inst, Opcode, OpcodeInfo, PhysReg, Properties};

/// An index into [`Machine::classes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class(pub u8);

impl Class {
    /// Of a register that has only a type so far.
    pub const NONE: Self = Self(u8::MAX);
}

#[derive(Clone, Copy, Debug)]
pub struct RegClass {
    /// LLVM's name for the class.
    pub name: &'static str,
    /// Which register file it lies in.
    pub bank: u8,
    /// How many consecutive registers a value takes.
    pub units: u8,
    /// The number of the first register is a multiple of this.
    pub align: u8,
    /// The bytes of each register that a move or a spill must keep.
    pub unit_bytes: u8,
}

/// The properties of every opcode, side by side.
pub struct PropertyTable([Properties; 8192]);

impl PropertyTable {
    pub const fn new(opcodes: &[&[OpcodeInfo]]) -> Self {
        let (mut table, mut run, mut first) = (Self([Properties::empty(); _]), 0, Opcode::FIRST_TARGET as usize);
        table.fill(0, crate::generic::INFO);
        while run < opcodes.len() {
            table.fill(first, opcodes[run]);
            (first, run) = (first + opcodes[run].len(), run + 1);
        }
        table
    }

    const fn fill(&mut self, first: usize, rows: &[OpcodeInfo]) {
        let mut index = 0;
        while index < rows.len() {
            self.0[first + index] = rows[index].properties;
            index += 1;
        }
    }

    #[inline]
    pub(crate) fn of(&self, opcode: Opcode) -> Properties {
        self.0[usize::from(opcode.0) % self.0.len()]
    }
}

pub struct Machine {
    /// The rows from [`Opcode::FIRST_TARGET`] on, in several runs.
    pub opcodes: &'static [&'static [OpcodeInfo]],
    /// Made from `opcodes`.
    pub properties: &'static PropertyTable,
    /// Within a bank, the narrower ones come first.
    pub classes: &'static [RegClass],
    /// LLVM's names for the masks that `Operand::Clobbers` picks from.
    pub clobber_names: &'static [&'static str],
    /// LLVM's name for the condition register.
    pub flags_name: &'static str,
    /// LLVM's name for a register, at the width of a class if one is known.
    pub register_name: fn(PhysReg, Option<Class>) -> String,
    /// The class at which an opcode reads or writes its nth operand, if its row says.
    pub operand_class: fn(Opcode, usize) -> Option<Class>,
    /// LLVM's name for the low part of a wider register that this class covers.
    pub subregister_name: fn(Class) -> &'static str,
    /// LLVM's spelling of a symbol modifier, with or without `target-flags(…) ` around it, or nothing.
    pub modifier_name: fn(u8) -> &'static str,
    /// Checks a target instruction's operands against its row.
    pub check: fn(&Function, Inst) -> Result<(), String>,
    pub dialect: &'static dyn Dialect,
}

impl Machine {
    /// For the fields that a target has no use for.
    pub const DEFAULT: Self = Self {
        opcodes: &[],
        properties: &PropertyTable::new(&[]),
        classes: &[],
        clobber_names: &[],
        flags_name: "",
        register_name: |_, _| String::new(),
        operand_class: |_, _| None,
        subregister_name: |_| "",
        modifier_name: |_| "",
        check: |_, _| Ok(()),
        dialect: &Plain,
    };

    pub fn info(&self, opcode: Opcode) -> Option<&'static OpcodeInfo> {
        let Some(row) = opcode.0.checked_sub(Opcode::FIRST_TARGET) else {
            return crate::generic::INFO.get(usize::from(opcode.0));
        };
        self.opcodes.iter().copied().flatten().nth(row.into())
    }
}
