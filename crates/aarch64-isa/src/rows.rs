//! The expanded table, and questions about a row's operands.

use tercet_mir::{Opcode, OpcodeInfo, Properties};

use crate::field::Class::{self, *};
use crate::field::Field;
use crate::field::Kind::{self, *};

include!(concat!(env!("OUT_DIR"), "/rows.rs"));

/// Indexed by the opcode less [`Opcode::FIRST_TARGET`].
pub const INFO: &[OpcodeInfo] = &ALL_INFO;

/// It holds no pointer, so the loader has nothing to relocate.
pub(crate) struct Row {
    pub bits: u32,
    syntax_start: u32,
    first_field: u16,
    field_count: u8,
    syntax_length: u8,
}

impl Row {
    #[inline]
    pub fn of(opcode: Opcode) -> &'static Self {
        &ROWS[usize::from(opcode.0 - Opcode::FIRST_TARGET)]
    }

    #[inline]
    pub fn fields(&self) -> &'static [Field] {
        let start = usize::from(self.first_field);
        &FIELDS[start..start + usize::from(self.field_count)]
    }

    /// The mnemonic, a space and the operands' text, in which `$n` stands for the nth operand.
    pub fn syntax(&self) -> &'static [u8] {
        &SYNTAX[self.syntax_start as usize..][..usize::from(self.syntax_length)]
    }
}

/// What a register operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandClass {
    /// A vector is `D` or `Q`.
    pub class: Class,
    /// How many consecutive registers the operand names.
    pub count: u8,
    /// Whether field value 31 is SP and not ZR.
    pub allows_sp: bool,
}

pub fn operand_count(opcode: Opcode) -> usize {
    Row::of(opcode).fields().len()
}

/// `None` past the last operand.
pub fn operand_kind(opcode: Opcode, index: usize) -> Option<Kind> {
    Row::of(opcode).fields().get(index).map(|field| field.kind)
}

/// `None` if the operand is not a register.
pub fn operand_class(opcode: Opcode, index: usize) -> Option<OperandClass> {
    let kind = operand_kind(opcode, index)?;
    let (class, count) = match kind {
        Tied(result) => return operand_class(opcode, usize::from(result)),
        Register(class) | RegisterOrSp(class) | Vector { class, .. } => (class, 1),
        Pair(class) => (class, 2),
        List { class, count, .. } => (class, count),
        PostIndex(_) | Numbered => (X, 1),
        _ => return None,
    };
    Some(OperandClass { class, count, allows_sp: matches!(kind, RegisterOrSp(_)) })
}
