//! From bytes to an instruction.

use crate::Slot::*;
use crate::encode::{HIGH_BIT, OFF, OFFSET};
use crate::layout::{
    DPP_MARK, DPP8_MARK, EXTENSION, Frame, HAS_OFFSET, HAS_REGISTER, Layout, MODIFIERS, SDWA_MARK, Shape, TO_LDS,
    Values,
};
use crate::operand::{ACCUMULATOR, LITERAL};
use crate::row::DUAL;
use crate::{
    Encoding, Features, Format, Generation, Instruction, Isa, Modifier, Operand, ROWS, Row, Traits, Type, reg, scaled,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub first: Instruction,
    /// The other half of a VOPD pair.
    pub second: Option<Instruction>,
    /// In bytes.
    pub length: usize,
}

impl Isa {
    /// Decodes the instruction at the start of `bytes`. It accepts only what encodes back to the same bytes, so a bit
    /// that the table does not know is never ignored.
    pub fn decode(self, bytes: &[u8]) -> Option<Decoded> {
        let word = bytes.iter().take(16).rev().fold(0, |word, &byte| word << 8 | u128::from(byte));
        if self.supports(Features::CDNA4) && scaled::is_prefix(word as u64) {
            let first = scaled::join(word as u64, self.decode(&bytes[8.min(bytes.len())..16.min(bytes.len())])?.first)?;
            return bytes.starts_with(self.encode(&first)?.bytes()).then_some(Decoded {
                first,
                second: None,
                length: 16,
            });
        }
        let mut frames = self.frames().filter(|frame| word as u64 & frame.mask == frame.bits & frame.mask);
        let (frame, first) = frames.find_map(|frame| Some((frame, self.read(frame, word)?)))?;
        let (second, code) = if frame.shape == Shape::DualFirst {
            let second = self.read(frames.next()?, word)?;
            (Some(second), self.encode_dual(&first, &second)?)
        } else {
            (None, self.encode(&first)?)
        };
        bytes.starts_with(code.bytes()).then(|| Decoded { first, second, length: code.bytes().len() })
    }

    fn read(self, frame: &Frame, word: u128) -> Option<Instruction> {
        let opcode = frame.opcode(word as u64);
        let mark = |at: u32| (word >> at) as u32 & 0x1ff;
        let (format, number, encoding) = match frame.shape {
            Shape::Of(format) => (format, opcode, Encoding::Plain),
            Shape::Typed => (Format::Buffer, opcode, Encoding::Plain),
            Shape::Sampled => (Format::Image, opcode, Encoding::Plain),
            Shape::DualFirst | Shape::DualSecond => {
                (Format::Vop, self.number(DUAL.iter().find(|dual| dual.0 == opcode)?.1.row())?, Encoding::Dual)
            }
            Shape::Vop3 => (Format::Vop, opcode, if mark(32) == DPP_MARK { Encoding::E64Dpp } else { Encoding::E64 }),
            short => {
                let (_, numbers) = self.short_numbers().into_iter().find(|(shape, _)| *shape == short)?;
                let encoding = match mark(0) {
                    SDWA_MARK => Encoding::Sdwa,
                    DPP_MARK => Encoding::Dpp,
                    mark if mark == DPP8_MARK || mark == DPP8_MARK + 1 => Encoding::Dpp8,
                    _ => Encoding::E32,
                };
                (Format::Vop, numbers.start + opcode, encoding)
            }
        };
        let mut rows = ROWS.iter().filter(|row| {
            row.format == format
                && self.number(row) == Some(number)
                && row.is(Traits::TYPED) == (frame.shape == Shape::Typed)
        });
        let mut row = rows.next()?;
        let encoding = if encoding == Encoding::E64 && row.is(Traits::SHORT) { Encoding::E32 } else { encoding };
        let unpack = |row| Layout::new(self, row, frame.shape, encoding).unpack(word);
        let mut values = unpack(row);
        let glc = MODIFIERS + Modifier::Glc as usize;
        if row.is(Traits::LOADS | Traits::STORES) && values[glc] != 0 {
            row = rows.next()?;
            values = unpack(row);
            values[glc] = 0;
        } else if values[TO_LDS] != 0 {
            row = rows.next()?;
            values = unpack(row);
        } else if encoding == Encoding::Dpp8 {
            values[MODIFIERS + Modifier::FetchInactive as usize] = values[EXTENSION] - DPP8_MARK;
        }
        let literal = (word >> (8 * frame.bytes)) as u32;
        let mut instruction = self.instruction(row, frame.shape, encoding, &values, literal);
        if row.traits.intersects(Traits::LOADS | Traits::STORES) {
            self.read_address(&mut instruction, &values, literal);
        }
        Some(instruction)
    }

    fn instruction(self, row: &Row, shape: Shape, encoding: Encoding, values: &Values, literal: u32) -> Instruction {
        let mut instruction = Instruction::new(row.op, encoding, &[]);
        instruction.modifiers.iter_mut().zip(&values[MODIFIERS..]).for_each(|(to, &value)| *to = value as i32);
        for (slot, &code) in Layout::places(row).into_iter().zip(values) {
            instruction[slot] = match (self.type_of(row, slot), self.operand(code, literal)) {
                (Type::None, _) => Operand::None,
                (Type::K16 | Type::K32, _) => Operand::Literal(literal),
                (Type::Mask, _) if shape != Shape::Vop3 && code == 0 => Operand::Scalar(reg::VCC),
                (Type::Mask, _) if shape != Shape::Vop3 => self.operand(code ^ HIGH_BIT, literal),
                (Type::A32, _) => self.operand(code ^ ACCUMULATOR, literal),
                (_, Operand::Vector(number)) if shape != Shape::Vop3 && self.is_true16(row, slot) => {
                    instruction[Modifier::OpSel] |= if code & HIGH_BIT != 0 { slot.bit() } else { 0 };
                    Operand::Vector(number % HIGH_BIT as u8)
                }
                (_, operand) => operand,
            };
        }
        instruction
    }

    fn read_address(self, instruction: &mut Instruction, values: &Values, literal: u32) {
        let format = instruction.row().format;
        let (offsets, offset) = (self.offsets(format), &mut instruction[Modifier::Offset]);
        if *offset > *offsets.end() {
            *offset += 2 * offsets.start();
        }
        let is_unaddressed = self.width(instruction, Src0) == 0;
        let mut omit = |slot, absent: bool| {
            if absent {
                instruction[slot] = Operand::None;
            }
        };
        let is_null = |slot| self.operand(values[slot as usize], 0) == Operand::Scalar(reg::NULL);
        let has_no_scalar = values[Src2 as usize] == OFF || is_null(Src2);
        match format {
            Format::Image => self.read_image_fields(instruction, values),
            Format::Global => omit(Src2, has_no_scalar),
            Format::Scratch => {
                omit(Src2, has_no_scalar);
                let has_vector = match self.generation() {
                    _ if self.marks_scratch_address() => values[HAS_REGISTER] != 0,
                    Generation::Gfx10_3 => is_null(Src2),
                    _ => has_no_scalar,
                };
                omit(Src0, !has_vector);
            }
            Format::Buffer => omit(Src0, is_unaddressed),
            Format::Smem if self.generation() >= Generation::Gfx10_3 => omit(Src1, is_null(Src1)),
            Format::Smem => {
                omit(Src1, values[HAS_REGISTER] == 0);
                if values[HAS_OFFSET] == 0 && values[OFFSET] == LITERAL {
                    instruction[Modifier::Offset] = literal.wrapping_mul(4) as i32;
                } else if values[HAS_OFFSET] == 0 {
                    (instruction[Src1], instruction[Modifier::Offset]) = (self.operand(values[OFFSET], 0), 0);
                } else if self.generation() < Generation::Gfx8 {
                    instruction[Modifier::Offset] *= 4;
                }
            }
            _ => {}
        }
    }
}
