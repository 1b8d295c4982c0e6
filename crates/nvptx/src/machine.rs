//! PTX's classes of registers, as machine IR sees them.

use tercet_ir::Type;
use tercet_mir::{Class, Machine, PropertyTable, RegClass};

use crate::instructions;

const fn class(name: &'static str, bank: u8, unit_bytes: u8) -> RegClass {
    RegClass { name, bank, units: 1, align: 1, unit_bytes }
}

/// For each class, its type in PTX and how its registers' names start.
pub const SPELLINGS: [(&str, &str); 4] = [("pred", "%p"), ("b16", "%rs"), ("b32", "%r"), ("b64", "%rd")];

pub static MACHINE: Machine = Machine {
    opcodes: &[instructions::INFO],
    properties: &PropertyTable::new(&[instructions::INFO]),
    classes: &[class("b1", 0, 1), class("b16", 1, 2), class("b32", 2, 4), class("b64", 3, 8)],
    check: instructions::check,
    ..Machine::DEFAULT
};

/// Registers have no type but their width.
#[inline]
pub fn class_of(ty: Type) -> Class {
    Class(match ty.bits() {
        1 => 0,
        16 => 1,
        32 => 2,
        _ => 3,
    })
}
