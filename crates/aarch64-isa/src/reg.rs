//! Register numbers. The low five bits are always the instruction's field.

use tercet_mir::PhysReg;

pub const FP: PhysReg = x(29);
pub const LR: PhysReg = x(30);
pub const SP: PhysReg = PhysReg(31);
pub const ZR: PhysReg = PhysReg(95);

/// One of x0 to x30.
pub const fn x(number: u16) -> PhysReg {
    debug_assert!(number < 31);
    PhysReg(number)
}

/// One of v0 to v31.
pub const fn v(number: u16) -> PhysReg {
    debug_assert!(number < 32);
    PhysReg(32 + number)
}

pub(crate) const SP_OPERAND: i32 = SP.0 as i32;
pub(crate) const ZR_OPERAND: i32 = ZR.0 as i32;
