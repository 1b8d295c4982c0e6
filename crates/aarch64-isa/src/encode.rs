//! From operands to an instruction word.

use tercet_mir::Opcode;

use crate::field::{Class, Kind};
use crate::reg::{SP_OPERAND, ZR_OPERAND};
use crate::rows::Row;
use crate::{INFO, logical_value};

/// The word for operands that [`fits`] accepts.
#[inline]
pub fn encode(opcode: Opcode, operands: &[i32]) -> u32 {
    debug_assert!(
        fits(opcode, operands),
        "{operands:?} do not fit {}",
        INFO[usize::from(opcode.0 - Opcode::FIRST_TARGET)].name
    );
    let row = Row::of(opcode);
    let mut word = row.bits;
    for (field, &operand) in row.fields().iter().zip(operands) {
        let value = operand.wrapping_mul(field.sign.into()) as u32;
        word |= value.rotate_left(field.rotations[0].into()) & field.masks[0];
        word |= value.rotate_left(field.rotations[1].into()) & field.masks[1];
    }
    word
}

/// Whether the operands are of the right number, kinds and ranges, with tied ones equal and none that the architecture
/// calls unpredictable, such as a load into its own written-back base.
pub fn fits(opcode: Opcode, operands: &[i32]) -> bool {
    let fields = Row::of(opcode).fields();
    fields.len() == operands.len()
        && fields.iter().zip(operands).all(|(field, &value)| {
            let clashes = |(index, &other): (usize, &i32)| field.differs_from >> index & 1 == 1 && other == value;
            allows(field.kind, value, operands) && !operands.iter().enumerate().any(clashes)
        })
}

fn is_signed(value: i32, bits: u8) -> bool {
    matches!(value >> (bits - 1), 0 | -1)
}

fn allows(kind: Kind, value: i32, operands: &[i32]) -> bool {
    let below = |limit: u32| (value as u32) < limit;
    match kind {
        Kind::Register(Class::W | Class::X) | Kind::PostIndex(_) => below(31) || value == ZR_OPERAND,
        Kind::RegisterOrSp(_) => below(31) || value == SP_OPERAND,
        Kind::Numbered => below(31),
        Kind::Pair(_) => below(31) && value % 2 == 0,
        Kind::Register(_) | Kind::List { .. } => (32..64).contains(&value),
        Kind::Vector { limit, .. } => (32..32 + i32::from(limit)).contains(&value),
        Kind::Tied(result) => value == operands[usize::from(result)],
        Kind::Number { min, max } => (min..=max).contains(&value),
        Kind::Lane(count) => below(count.into()),
        Kind::Offset { bits, signed: true, .. } => is_signed(value, bits),
        Kind::Offset { bits, .. } => below(1 << bits),
        Kind::Label { bits, scale } => is_signed(value, bits + scale) && value.trailing_zeros() >= scale.into(),
        Kind::Page => is_signed(value, 21),
        Kind::LeftShift { step, max } => below(u32::from(max) + 1) && value % i32::from(step) == 0,
        Kind::OnesShift => matches!(value, 264 | 272),
        Kind::Shift { bits, types } => below(u32::from(types) << 6) && value & 63 < bits.into(),
        Kind::Extend(options) => below(64) && options >> (value >> 3) & 1 == 1 && value & 7 <= 4,
        Kind::IndexSigned | Kind::IndexScaled { .. } => below(2),
        Kind::Logical(bits) => below(1 << 13) && logical_value(value as u16, bits.into()).is_some(),
        Kind::Float | Kind::ByteMask => below(256),
        Kind::Condition | Kind::Barrier | Kind::Control => below(16),
        Kind::Prefetch => below(24),
        Kind::SystemRegister => (0x8000..0x1_0000).contains(&value),
    }
}
