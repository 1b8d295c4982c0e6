//! From an instruction to its bytes.

mod plain;

use crate::Slot::*;
use crate::hint::hint_name;
use crate::layout::{
    DPP_MARK, DPP8_MARK, EXTENSION, HAS_OFFSET, HAS_REGISTER, Layout, MODIFIERS, MORE_WORDS, SDWA_MARK, Shape, TO_LDS,
    Values,
};
use crate::operand::{ACCUMULATOR, LITERAL, VECTOR};
use crate::row::DUAL;
use crate::{
    Encoding, Features, Format, Generation, Instruction, Isa, Modifier, Operand, Row, Slot, Traits, Type, reg,
};

pub(crate) const OFFSET: usize = MODIFIERS + Modifier::Offset as usize;
/// In a scalar address's field, before there is a null register: no register.
pub(crate) const OFF: u32 = 0x7f;
/// In a short encoding's VGPR, the high half; in SDWA's scalar result, that it is not VCC.
pub(crate) const HIGH_BIT: u32 = 0x80;

/// An encoded instruction. A literal is its last four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    bytes: [u8; 16],
    length: usize,
}

impl Code {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

struct Bits {
    word: u128,
    length: usize,
    literal: Option<u32>,
}

impl From<Bits> for Code {
    fn from(Bits { word, length, literal }: Bits) -> Self {
        let bytes = (word | literal.map_or(0, |literal| u128::from(literal) << (8 * length))).to_le_bytes();
        Self { bytes, length: length + 4 * usize::from(literal.is_some()) }
    }
}

/// An instruction has one literal, which several operands may share.
fn share(literal: &mut Option<u32>, value: u32) -> Option<()> {
    (*literal.get_or_insert(value) == value).then_some(())
}

impl Isa {
    /// `None` if the processor lacks the instruction, or an operand or a modifier does not fit its encoding.
    pub fn encode(self, instruction: &Instruction) -> Option<Code> {
        let row = instruction.row();
        let number = self.number(row)?;
        if row.is(Traits::SCALED) {
            let (prefix, plain) = crate::scaled::split(instruction)?;
            let word = u128::from_le_bytes(self.encode(&plain)?.bytes) << 64 | u128::from(prefix);
            return Some(Bits { word, length: 16, literal: None }.into());
        }
        let (shape, number) = match instruction.encoding {
            Encoding::Plain if row.is(Traits::TYPED) => (Shape::Typed, number),
            Encoding::Plain if row.is(Traits::SAMPLES) && self.generation() == Generation::Gfx12 => {
                (Shape::Sampled, number)
            }
            Encoding::Plain => (Shape::Of(row.format), number),
            Encoding::E64 | Encoding::E64Dpp => (Shape::Vop3, number),
            Encoding::Dual => return None,
            _ => self.short_form(number).unwrap_or((Shape::Vop3, number)),
        };
        self.plain_bits(instruction, shape, number).or_else(|| self.bits(instruction, shape, number)).map(Code::from)
    }

    /// Encodes a VOPD pair. Its rules for register banks are not checked, but for the destinations'.
    pub fn encode_dual(self, first: &Instruction, second: &Instruction) -> Option<Code> {
        let [first, second] = [(first, Shape::DualFirst), (second, Shape::DualSecond)].map(|(half, shape)| {
            let (number, _) = DUAL.iter().find(|dual| dual.1 == half.op && half.encoding == Encoding::Dual)?;
            self.bits(half, shape, *number)
        });
        let (mut first, second) = (first?, second?);
        if let Some(value) = second.literal {
            share(&mut first.literal, value)?;
        }
        let agree = (first.word ^ second.word) >> 56 & 1 == 0;
        agree.then(|| Bits { word: first.word | second.word, ..first }.into())
    }

    fn bits(self, instruction: &Instruction, shape: Shape, number: u16) -> Option<Bits> {
        let (row, encoding) = (instruction.row(), instruction.encoding);
        let frame = self.frame(shape).filter(|frame| number >> frame.opcode_width == 0)?;
        let (mut values, mut literal) = ([0; _], None);
        self.values(instruction, shape, &mut values, &mut literal)?;
        let (extended, more_words) = (values[EXTENSION] != 0, values[MORE_WORDS] as usize);
        let mut fields = Layout::new(self, row, shape, encoding).pack(&mut values)?;
        if frame.bytes == 12 && row.type_of(Src2) == Type::None {
            fields |= u128::from(self.code(Operand::Scalar(reg::NULL))?);
        }
        if row.is(Traits::GDS) {
            // It stands just below the opcode.
            fields |= 1 << (frame.opcode_at - 1);
        }
        let takes_literal =
            !extended && (frame.bytes == 4 || row.format.is_vector_alu() && self.supports(Features::VOP3_LITERAL));
        (self.has(instruction.op, encoding) && (literal.is_none() || takes_literal)).then(|| Bits {
            word: fields | u128::from(frame.bits) | u128::from(number) << frame.opcode_at,
            length: frame.bytes + 4 * (usize::from(extended) + more_words),
            literal,
        })
    }

    /// Whether `slot` names a half of a VGPR.
    pub(crate) fn is_true16(self, row: &Row, slot: Slot) -> bool {
        self.supports(Features::TRUE16) && row.format == Format::Vop && row.type_of(slot).is_half()
    }

    fn values(
        self,
        instruction: &Instruction,
        shape: Shape,
        values: &mut Values,
        literal: &mut Option<u32>,
    ) -> Option<()> {
        let row = instruction.row();
        values[MODIFIERS..].iter_mut().zip(instruction.modifiers).for_each(|(value, given)| *value = given as u32);
        for (place, slot) in Layout::places(row).into_iter().enumerate() {
            let (operand, kind) = (instruction[slot], self.type_of(row, slot));
            if let Operand::Literal(value) = operand {
                share(literal, value)?;
            }
            values[place] = match (kind, operand) {
                (Type::None, Operand::None) if row.type_of(slot) == Type::Mask && shape == Shape::Vop3 => {
                    reg::EXEC.into()
                }
                (Type::None, Operand::None) | (Type::K16 | Type::K32, Operand::Literal(_)) => 0,
                (Type::None | Type::K16 | Type::K32, _) => return None,
                (_, Operand::None) => self.absent(instruction, slot)?,
                (Type::Mask, Operand::Scalar(reg::VCC)) if shape != Shape::Vop3 => 0,
                (Type::Mask, _) if shape != Shape::Vop3 => {
                    self.code(operand).filter(|&code| code < HIGH_BIT)? | HIGH_BIT
                }
                (Type::A32, _) => self.code(operand)? ^ ACCUMULATOR,
                // A constant addend shares the bit that says where the result goes.
                (_, Operand::Integer(_) | Operand::Float(_)) if row.format == Format::Matrix && slot == Src2 => {
                    self.code(operand)? | values[Dst as usize] & ACCUMULATOR
                }
                (_, Operand::Vector(number)) if shape != Shape::Vop3 && self.is_true16(row, slot) => {
                    values[MODIFIERS + Modifier::OpSel as usize] &= !slot.bit() as u32;
                    let half = if instruction.flag(Modifier::OpSel, slot) { HIGH_BIT } else { 0 };
                    Some(u32::from(number)).filter(|&number| number < HIGH_BIT)? | VECTOR | half
                }
                _ => self.code(operand)?,
            };
        }
        values[EXTENSION] = match instruction.encoding {
            Encoding::Sdwa => SDWA_MARK,
            Encoding::Dpp | Encoding::E64Dpp => DPP_MARK,
            Encoding::Dpp8 => {
                DPP8_MARK + u32::from(std::mem::take(&mut values[MODIFIERS + Modifier::FetchInactive as usize]) != 0)
            }
            _ => 0,
        };
        if row.traits.intersects(Traits::LOADS | Traits::STORES) {
            self.address(instruction, values, literal)?;
        }
        Some(())
    }

    /// The code for an address operand that is left out.
    fn absent(self, instruction: &Instruction, slot: Slot) -> Option<u32> {
        let null = self.code(Operand::Scalar(reg::NULL));
        let generation = self.generation();
        let has_no_vector = instruction[Src0] == Operand::None;
        match (instruction.row().format, slot) {
            (Format::Smem, Src1) => null.or(Some(0)),
            (Format::Buffer, Src0) if self.width(instruction, slot) == 0 => Some(VECTOR),
            (Format::Scratch, Src0) => Some(VECTOR),
            (Format::Scratch, Src2) if has_no_vector && generation < Generation::Gfx942 => None,
            (Format::Scratch, Src2) if has_no_vector && generation == Generation::Gfx10_3 => Some(OFF),
            (Format::Global | Format::Scratch, Src2) => null.or(Some(OFF)),
            _ => None,
        }
    }

    /// Whether a scratch instruction has a bit that says that it has a vector address.
    pub(crate) fn marks_scratch_address(self) -> bool {
        matches!(self.generation(), Generation::Gfx942 | Generation::Gfx11 | Generation::Gfx12)
    }

    /// Whether the row is an ordinary load with its `lds` bit set.
    pub(crate) fn has_lds_bit(self, row: &Row) -> bool {
        row.is(Traits::TO_LDS) && (row.format == Format::Buffer || self.generation() != Generation::Gfx942)
    }

    fn address(self, instruction: &Instruction, values: &mut Values, literal: &mut Option<u32>) -> Option<()> {
        let (row, offset) = (instruction.row(), instruction[Modifier::Offset]);
        let offsets = self.offsets(row.format);
        let given = |slot: Slot| instruction[slot] != Operand::None;
        let is_atomic = row.is(Traits::LOADS | Traits::STORES);
        let barred_from_atomics = match self.generation() {
            Generation::Gfx90a if row.type_of(Src1).element().is_float() => instruction[Modifier::Sc1],
            Generation::Gfx10_3 if row.format == Format::Buffer => instruction[Modifier::Dlc],
            _ => 0,
        } | instruction[Modifier::Glc];
        if !offsets.contains(&offset)
            || is_atomic && barred_from_atomics != 0
            || self.generation() == Generation::Gfx12 && hint_name(instruction).is_none()
        {
            return None;
        }
        values[OFFSET] &= offsets.end().abs_diff(*offsets.start()).next_power_of_two().wrapping_sub(1);
        values[MODIFIERS + Modifier::Glc as usize] |= u32::from(row.returns_by_glc());
        values[TO_LDS] = self.has_lds_bit(row).into();
        match row.format {
            Format::Image => self.image_fields(instruction, values)?,
            Format::Buffer if given(Src0) && self.width(instruction, Src0) == 0 => return None,
            Format::Scratch if self.marks_scratch_address() => values[HAS_REGISTER] = given(Src0).into(),
            Format::Scratch if given(Src0) && given(Src2) => return None,
            Format::Smem if self.generation() >= Generation::Gfx10_3 => {}
            Format::Smem if given(Src1) && offset == 0 => values[OFFSET] = std::mem::take(&mut values[Src1 as usize]),
            Format::Smem if self.generation() >= Generation::Gfx8 => {
                (values[HAS_OFFSET], values[HAS_REGISTER]) = (1, given(Src1).into());
            }
            Format::Smem if given(Src1) || offset % 4 != 0 => return None,
            Format::Smem if offset > 1020 => (values[OFFSET], *literal) = (LITERAL, Some(offset as u32 / 4)),
            Format::Smem => (values[OFFSET], values[HAS_OFFSET]) = (offset as u32 / 4, 1),
            _ => {}
        }
        Some(())
    }
}
