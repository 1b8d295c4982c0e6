//! Where each format keeps its fields, generation by generation. Encoding and decoding both follow these rows.

mod frame;

use std::ops::RangeInclusive;

use self::Shape::*;
pub use self::frame::{Frame, Shape};
use crate::Generation::{self, *};
use crate::Modifier::{self, *};
use crate::Slot::{self, *};
use crate::instruction::MODIFIER_COUNT;
use crate::operand::{ACCUMULATOR, VECTOR};
use crate::{Encoding, Format, Isa, Row, Traits, Type};

type Span = RangeInclusive<Generation>;
const ALL: Span = Gfx6..=Gfx12;
const EARLY: Span = Gfx6..=Gfx7;
const MIDDLE: Span = Gfx8..=Gfx942;
const GFX9: Span = Gfx9..=Gfx942;
const UNIFIED: Span = Gfx90a..=Gfx942;
const LATE: Span = Gfx10_3..=Gfx12;

const fn only(generation: Generation) -> Span {
    generation..=generation
}

/// The values of an instruction's fields: its operands' codes, its modifiers, and the switches below.
pub type Values = [u32; SWITCHES + 5];
pub const MODIFIERS: usize = Slot::ALL.len();
const SWITCHES: usize = MODIFIERS + MODIFIER_COUNT;
/// A scalar load's offset field holds a number, not a register.
pub const HAS_OFFSET: usize = SWITCHES;
/// A scalar load has a register beside its offset, or a scratch access has a vector address.
pub const HAS_REGISTER: usize = SWITCHES + 1;
/// The code in `Src0`'s usual place that announces an SDWA or DPP word.
pub const EXTENSION: usize = SWITCHES + 2;
/// A load goes to LDS, where that has no opcode of its own.
pub const TO_LDS: usize = SWITCHES + 3;
/// How many words of address registers follow an image instruction.
pub const MORE_WORDS: usize = SWITCHES + 4;
/// The next code says the same, and that inactive lanes are read.
pub const DPP8_MARK: u32 = 0xe9;
pub const SDWA_MARK: u32 = 0xf9;
pub const DPP_MARK: u32 = 0xfa;

/// `width` bits at `at` hold a value's bits from `shift` on, after `flip` has been applied to it. Of a value's
/// fields, the one that flips a bit comes before the one that holds it.
pub struct Field {
    value: u8,
    at: u8,
    width: u8,
    shift: u8,
    flip: u16,
    generations: u16,
}

/// A bit for each generation.
const fn set_of(span: Span) -> u16 {
    (2 << *span.end() as u16) - (1 << *span.start() as u16)
}

const fn switch(value: usize, at: u8, width: u8) -> Field {
    Field { value: value as u8, at, width, shift: 0, flip: 0, generations: set_of(ALL) }
}

const fn code(slot: Slot, at: u8, width: u8) -> Field {
    switch(slot as usize, at, width)
}

const fn vgpr(slot: Slot, at: u8) -> Field {
    code(slot, at, 8).flip(VECTOR)
}

const fn accumulator(slot: Slot, at: u8) -> Field {
    code(slot, at, 1).from(9)
}

const fn bits(modifier: Modifier, at: u8, width: u8) -> Field {
    switch(MODIFIERS + modifier as usize, at, width)
}

const fn bit(modifier: Modifier, at: u8) -> Field {
    bits(modifier, at, 1)
}

impl Field {
    const fn on(self, span: Span) -> Self {
        Self { generations: set_of(span), ..self }
    }

    const fn from(self, shift: u8) -> Self {
        Self { shift, ..self }
    }

    const fn flip(self, flip: u32) -> Self {
        Self { flip: flip as u16, ..self }
    }
}

const SOP1: &[Field] = &[code(Src0, 0, 8), code(Dst, 16, 7)];
const SOP2: &[Field] = &[code(Src0, 0, 8), code(Src1, 8, 8), code(Dst, 16, 7)];
const SOP1_IMMEDIATE: &[Field] = &[bits(Immediate, 0, 8)];
const SOPC_IMMEDIATE: &[Field] = &[bits(Immediate, 8, 8)];
const SOPK: &[Field] = &[bits(Immediate, 0, 16), code(Dst, 16, 7), code(Src0, 16, 7)];
const SMRD: &[Field] = &[bits(Offset, 0, 8), switch(HAS_OFFSET, 8, 1), code(Src0, 9, 6).from(1), code(Dst, 15, 7)];
const SMEM: &[Field] = &[
    code(Src0, 0, 6).from(1),
    code(Dst, 6, 7),
    switch(HAS_REGISTER, 14, 1).on(GFX9),
    switch(HAS_OFFSET, 17, 1).on(MIDDLE),
    bit(Glc, 16).on(Gfx8..=Gfx10_3),
    bit(Dlc, 14).on(only(Gfx10_3)),
    bit(Glc, 14).on(only(Gfx11)),
    bit(Dlc, 13).on(only(Gfx11)),
    bits(Offset, 32, 21),
    code(Src1, 57, 7).on(Gfx9..=Gfx11),
];
const SMEM_GFX12: &[Field] = &[
    code(Src0, 0, 6).from(1),
    code(Dst, 6, 7),
    bits(Scope, 21, 2),
    bit(Glc, 23),
    bit(Slc, 24),
    bits(Offset, 32, 24),
    code(Src1, 57, 7),
];
const VOP2: &[Field] = &[code(Src0, 0, 9), vgpr(Src1, 9), vgpr(Dst, 17)];
const VOP3: &[Field] = &[
    vgpr(Dst, 0),
    code(Src0, 32, 9),
    code(Src1, 41, 9),
    code(Src2, 50, 9),
    bits(Omod, 59, 2),
    bits(Neg, 61, 3),
    bit(Clamp, 15).on(Gfx8..=Gfx12),
];
const VOP3_CARRY: &[Field] = &[code(Sdst, 8, 7)];
const VOP3_NO_CARRY: &[Field] =
    &[code(Sdst, 0, 8), bits(Abs, 8, 3), bit(Clamp, 11).on(EARLY), bits(OpSel, 11, 4).on(Gfx9..=Gfx12)];
const VOP3_READS_BYTE: &[Field] = &[bit(ByteSelect, 12).on(only(Gfx12)), bit(ByteSelect, 11).from(1).on(only(Gfx12))];
const VOP3_SETS_BYTE: &[Field] = &[bits(Abs, 8, 3), bits(ByteSelect, 13, 2)];
const VOP3_SWAP: &[Field] = &[bit(FetchInactive, 11), bit(BoundControl, 12)];
const BITOP: &[Field] = &[
    vgpr(Dst, 0),
    bits(OpSel, 11, 4),
    code(Src0, 32, 9),
    code(Src1, 41, 9),
    code(Src2, 50, 9),
    bits(TruthTable, 61, 3),
    bits(TruthTable, 8, 3).from(3),
    bits(TruthTable, 59, 2).from(6),
];
const PACKED: &[Field] = &[
    vgpr(Dst, 0),
    bits(NegHi, 8, 3),
    bits(OpSel, 11, 3),
    bit(OpSelHi, 14).from(2),
    bit(Clamp, 15),
    code(Src0, 32, 9),
    code(Src1, 41, 9),
    code(Src2, 50, 9),
    bits(OpSelHi, 59, 2),
    bits(Neg, 61, 3),
];
const MATRIX: &[Field] = &[
    vgpr(Dst, 0),
    bits(Cbsz, 8, 3),
    bits(Abid, 11, 4),
    code(Dst, 0, 0).flip(ACCUMULATOR).on(only(Gfx908)),
    code(Src2, 0, 0).flip(ACCUMULATOR).on(only(Gfx908)),
    accumulator(Dst, 15).on(UNIFIED),
    code(Src0, 32, 9),
    code(Src1, 41, 9),
    code(Src2, 50, 9),
    accumulator(Src0, 59),
    accumulator(Src1, 60),
];
const DENSE: &[Field] = &[accumulator(Src2, 15).on(UNIFIED), bits(Blgp, 61, 3)];
const SDWA: &[Field] = &[
    switch(EXTENSION, 0, 9),
    vgpr(Src1, 9),
    vgpr(Dst, 17),
    vgpr(Src0, 32),
    bits(Src0Sel, 48, 3),
    bit(Sext, 51),
    bit(Neg, 52),
    bit(Abs, 53),
    code(Src0, 55, 1).from(8).on(Gfx9..=Gfx10_3),
    bits(Src1Sel, 56, 3),
    bit(Sext, 59).from(1),
    bit(Neg, 60).from(1),
    bit(Abs, 61).from(1),
    code(Src1, 63, 1).from(8).on(Gfx9..=Gfx10_3),
];
const SDWA_RESULT: &[Field] =
    &[bits(DstSel, 40, 3), bits(DstUnused, 43, 2), bit(Clamp, 45), bits(Omod, 46, 2).on(Gfx9..=Gfx10_3)];
const SDWA_COMPARE: &[Field] = &[code(Sdst, 40, 8).on(Gfx9..=Gfx10_3), bit(Clamp, 45).on(only(Gfx8))];
const DPP: &[Field] = &[
    switch(EXTENSION, 0, 9),
    vgpr(Src1, 9),
    vgpr(Dst, 17),
    vgpr(Src0, 32),
    bits(DppControl, 40, 9),
    bit(FetchInactive, 50).on(LATE),
    bit(BoundControl, 51),
    bit(Neg, 52),
    bit(Abs, 53),
    bit(Neg, 54).from(1),
    bit(Abs, 55).from(1),
    bits(BankMask, 56, 4),
    bits(RowMask, 60, 4),
];
const DPP8: &[Field] =
    &[switch(EXTENSION, 0, 9), vgpr(Src1, 9), vgpr(Dst, 17), vgpr(Src0, 32), bits(DppControl, 40, 24)];
const VOP3_DPP: &[Field] = &[
    vgpr(Dst, 0),
    bit(Clamp, 15),
    switch(EXTENSION, 32, 9),
    code(Src1, 41, 9),
    code(Src2, 50, 9),
    bits(Omod, 59, 2),
    bits(Neg, 61, 3),
    vgpr(Src0, 64),
    bits(DppControl, 72, 9),
    bit(FetchInactive, 82),
    bit(BoundControl, 83),
    bits(BankMask, 88, 4),
    bits(RowMask, 92, 4),
];
const DUAL_FIRST: &[Field] = &[code(Src0, 0, 9), vgpr(Src1, 9), vgpr(Dst, 56)];
/// The lowest bit of the destination is the opposite of the first's.
const DUAL_SECOND: &[Field] =
    &[code(Src0, 32, 9), vgpr(Src1, 41), code(Dst, 49, 7).from(1), code(Dst, 56, 1).flip(VECTOR | 1)];
const DS: &[Field] = &[
    bits(Offset, 0, 16),
    vgpr(Src0, 32),
    vgpr(Src1, 40),
    vgpr(Src2, 48),
    vgpr(Dst, 56),
    accumulator(Src1, 25).on(UNIFIED),
    accumulator(Src2, 25).on(UNIFIED),
    accumulator(Dst, 25).on(UNIFIED),
];
const BUFFER: &[Field] = &[
    bits(Offset, 0, 12),
    bit(Offen, 12).on(Gfx6..=Gfx10_3),
    bit(Idxen, 13).on(Gfx6..=Gfx10_3),
    bit(Offen, 54).on(only(Gfx11)),
    bit(Idxen, 55).on(only(Gfx11)),
    bit(Addr64, 15).on(EARLY),
    bit(Glc, 14),
    bit(Slc, 54).on(EARLY),
    bit(Slc, 54).on(only(Gfx10_3)),
    bit(Slc, 12).on(only(Gfx11)),
    bit(Dlc, 15).on(only(Gfx10_3)),
    bit(Dlc, 13).on(only(Gfx11)),
    vgpr(Src0, 32),
    vgpr(Src1, 40),
    vgpr(Dst, 40),
    code(Src2, 48, 5).from(2),
    accumulator(Src1, 55).on(UNIFIED),
    accumulator(Dst, 55).on(UNIFIED),
    code(Src3, 56, 8),
];
const UNTYPED: &[Field] =
    &[bit(Slc, 17).on(MIDDLE), bit(Sc1, 15).on(UNIFIED), switch(TO_LDS, 16, 1).on(Gfx6..=Gfx10_3)];
const TYPED: &[Field] = &[
    bits(DataFormat, 19, 7).on(Gfx6..=Gfx11),
    bits(DataFormat, 55, 7).on(only(Gfx12)),
    bit(Slc, 54).on(MIDDLE),
    bit(Sc1, 53).on(UNIFIED),
];
const BUFFER_GFX12: &[Field] = &[
    code(Src3, 0, 7),
    vgpr(Src1, 32),
    vgpr(Dst, 32),
    code(Src2, 43, 5).from(2),
    bits(Scope, 50, 2),
    bit(Glc, 52),
    bit(Slc, 53),
    bit(Dlc, 54),
    bit(Offen, 62),
    bit(Idxen, 63),
    vgpr(Src0, 64),
    bits(Offset, 72, 24),
];
const FLAT_GFX12: &[Field] = &[
    code(Src2, 0, 7),
    vgpr(Dst, 32),
    bits(Scope, 50, 2),
    bit(Glc, 52),
    bit(Slc, 53),
    bit(Dlc, 54),
    vgpr(Src1, 55),
    vgpr(Src0, 64),
    bits(Offset, 72, 24),
];
const GLOBAL: &[Field] = &[switch(TO_LDS, 13, 1).on(Gfx9..=Gfx90a), switch(TO_LDS, 13, 1).on(only(Gfx10_3))];
const FLAT: &[Field] = &[
    bits(Offset, 0, 13).on(GFX9),
    bits(Offset, 0, 12).on(only(Gfx10_3)),
    bits(Offset, 0, 13).on(only(Gfx11)),
    bit(Glc, 16).on(Gfx7..=Gfx10_3),
    bit(Slc, 17).on(Gfx7..=Gfx10_3),
    bit(Sc1, 25).on(UNIFIED),
    bit(Dlc, 12).on(only(Gfx10_3)),
    bit(Dlc, 13).on(only(Gfx11)),
    bit(Glc, 14).on(only(Gfx11)),
    bit(Slc, 15).on(only(Gfx11)),
    vgpr(Src0, 32),
    vgpr(Src1, 40),
    code(Src2, 48, 7),
    vgpr(Dst, 56),
    accumulator(Src1, 55).on(UNIFIED),
    accumulator(Dst, 55).on(UNIFIED),
];
const SCRATCH: &[Field] = &[
    switch(HAS_REGISTER, 13, 1).on(only(Gfx942)),
    switch(HAS_REGISTER, 55, 1).on(only(Gfx11)),
    switch(HAS_REGISTER, 49, 1).on(only(Gfx12)),
];
const IMAGE: &[Field] = &[
    bits(Dmask, 8, 4),
    vgpr(Src0, 32),
    vgpr(Src1, 40),
    vgpr(Dst, 40),
    accumulator(Src1, 16).on(UNIFIED),
    accumulator(Dst, 16).on(UNIFIED),
    code(Src2, 48, 5).from(2),
    bits(Gaps, 64, 16).on(LATE),
    bits(Gaps, 80, 16).from(16).on(LATE),
];
const IMAGE_GFX9: &[Field] = &[
    switch(MORE_WORDS, 1, 2).on(LATE),
    bits(Dim, 3, 3).on(LATE),
    bit(Dlc, 7).on(LATE),
    bit(Unorm, 12),
    bit(Glc, 13),
    bit(Dim, 14).from(2).on(GFX9),
    bit(Slc, 25),
    code(Src3, 53, 5).from(2),
    bit(D16, 63),
    bits(MoreGaps, 96, 16).on(LATE),
    bits(MoreGaps, 112, 16).from(16).on(LATE),
];
const IMAGE_GFX11: &[Field] = &[
    switch(MORE_WORDS, 0, 1),
    bits(Dim, 2, 3),
    bit(Unorm, 7),
    bit(Slc, 12),
    bit(Dlc, 13),
    bit(Glc, 14),
    bit(D16, 17),
    code(Src3, 58, 5).from(2),
];
const IMAGE_GFX12: &[Field] = &[
    bits(Dim, 0, 3),
    bit(D16, 5),
    bits(Dmask, 22, 4),
    vgpr(Src1, 32),
    vgpr(Dst, 32),
    code(Src2, 43, 5).from(2),
    bits(Scope, 50, 2),
    bit(Glc, 52),
    bit(Slc, 53),
    bit(Dlc, 54),
    vgpr(Src0, 64),
    bits(Gaps, 72, 24),
];
const SAMPLED: &[Field] = &[bit(Unorm, 13), code(Src3, 57, 5).from(2)];

impl Isa {
    /// The offsets that a memory instruction can hold, in bytes. A scalar load's are multiples of 4 before gfx8.
    pub fn offsets(self, format: Format) -> RangeInclusive<i32> {
        match (format, self.generation()) {
            (Format::Smem | Format::Flat | Format::Global | Format::Scratch, Gfx12) => -0x80_0000..=0x7f_ffff,
            (Format::Buffer, Gfx12) => 0..=0x7f_ffff,
            (Format::Smem, Gfx6) => 0..=1020,
            (Format::Smem, Gfx7) => 0..=i32::MAX,
            (Format::Smem, Gfx8) => 0..=0xfffff,
            (Format::Smem, _) => -0x10_0000..=0xfffff,
            (Format::Ds, _) => 0..=0xffff,
            (Format::Flat, Gfx7 | Gfx8) => 0..=0,
            (Format::Flat, Gfx10_3) => 0..=2047,
            (Format::Buffer | Format::Flat, _) => 0..=4095,
            (Format::Global | Format::Scratch, Gfx10_3) => -2048..=2047,
            (Format::Global | Format::Scratch, _) => -4096..=4095,
            _ => 0..=0,
        }
    }
}

/// The fields of one row in one encoding.
pub struct Layout {
    parts: [&'static [Field]; 2],
    generation: Generation,
    /// The types of the operands, after [`Layout::places`] has moved them.
    types: [Type; Slot::ALL.len()],
}

impl Layout {
    pub fn new(isa: Isa, row: &Row, shape: Shape, encoding: Encoding) -> Self {
        let carry = match row.type_of(Dst) {
            _ if row.is(Traits::SWAPS) => VOP3_SWAP,
            _ if row.is(Traits::SETS_BYTE) => VOP3_SETS_BYTE,
            Type::F32 if row.is(Traits::UNPACKS) => VOP3_READS_BYTE,
            kind if kind != Type::None && row.type_of(Sdst) != Type::None => VOP3_CARRY,
            _ => VOP3_NO_CARRY,
        };
        let is_gfx12 = isa.generation() == Gfx12;
        let (buffer, flat) = if is_gfx12 { (BUFFER_GFX12, FLAT_GFX12) } else { (BUFFER, FLAT) };
        let parts = match (shape, encoding) {
            (_, Encoding::Dpp8) => [DPP8, &[]],
            (_, Encoding::Sdwa) => [SDWA, if shape == Vopc { SDWA_COMPARE } else { SDWA_RESULT }],
            (_, Encoding::Dpp) => [DPP, &[]],
            (_, Encoding::E64Dpp) => [VOP3_DPP, carry],
            (Vop1 | Vop2 | Vopc | Of(Format::Vop), _) => [VOP2, &[]],
            (Vop3, _) if row.is(Traits::TRUTH_TABLE) => [BITOP, &[]],
            (Vop3, _) => [VOP3, carry],
            (DualFirst, _) => [DUAL_FIRST, &[]],
            (DualSecond, _) => [DUAL_SECOND, &[]],
            (Of(Format::Sop1), _) if row.is(Traits::IMMEDIATE) => [SOP1, SOP1_IMMEDIATE],
            (Of(Format::Sop1), _) => [SOP1, &[]],
            (Of(Format::Sop2 | Format::Sopc), _) if row.is(Traits::IMMEDIATE) => [SOP2, SOPC_IMMEDIATE],
            (Of(Format::Sop2 | Format::Sopc), _) => [SOP2, &[]],
            (Of(Format::Sopk | Format::Sopp), _) => [SOPK, &[]],
            (Of(Format::Smem), _) if is_gfx12 => [SMEM_GFX12, &[]],
            (Of(Format::Smem), _) => [if EARLY.contains(&isa.generation()) { SMRD } else { SMEM }, &[]],
            (Of(Format::Packed), _) => [PACKED, &[]],
            (Of(Format::Matrix), _) => [MATRIX, if row.is(Traits::SPARSE) { &[] } else { DENSE }],
            (Of(Format::Ds), _) => [DS, &[]],
            (Of(Format::Buffer), _) => [buffer, UNTYPED],
            (Typed, _) => [buffer, TYPED],
            (Of(Format::Flat), _) => [flat, &[]],
            (Of(Format::Global), _) => [flat, GLOBAL],
            (Of(Format::Scratch), _) => [flat, SCRATCH],
            (Of(Format::Image), _) if is_gfx12 => [IMAGE_GFX12, &[]],
            (Of(Format::Image), _) => [IMAGE, if isa.generation() == Gfx11 { IMAGE_GFX11 } else { IMAGE_GFX9 }],
            (Sampled, _) => [IMAGE_GFX12, SAMPLED],
        };
        let mut types = row.types;
        if row.type_of(Src1).is_literal() {
            types.swap(Src1 as usize, Src2 as usize);
        }
        Self { parts, generation: isa.generation(), types }
    }

    /// Which operand lies in each slot's field: the addend of `v_madmk` takes the place of its constant.
    pub fn places(row: &Row) -> [Slot; Slot::ALL.len()] {
        if row.type_of(Src1).is_literal() { [Dst, Sdst, Src0, Src2, Src1, Src3] } else { Slot::ALL }
    }

    /// What flips a field's value, if the field applies.
    #[inline]
    fn flip(&self, field: &Field) -> Option<u32> {
        match self.types.get(usize::from(field.value)) {
            _ if field.generations >> self.generation as u16 & 1 == 0 => None,
            Some(Type::None) => None,
            Some(kind) if kind.is_scalar() => Some(0),
            _ => Some(field.flip.into()),
        }
    }

    /// Takes the bits out of the values. `None` if any is left, or if operands that share a field disagree.
    #[inline]
    pub fn pack(&self, values: &mut Values) -> Option<u128> {
        let (mut bits, mut taken) = (0, 0);
        for part in self.parts {
            for field in part {
                let value = &mut values[usize::from(field.value)];
                if *value == 0 && usize::from(field.value) >= MODIFIERS {
                    continue;
                }
                let Some(flip) = self.flip(field) else { continue };
                let (flipped, mask) = (*value ^ flip, (1u32 << field.width) - 1);
                let (own, place) =
                    (u128::from(flipped >> field.shift & mask) << field.at, u128::from(mask) << field.at);
                if (bits ^ own) & taken & place != 0 {
                    return None;
                }
                (bits, taken, *value) = (bits | own, taken | place, flipped & !(mask << field.shift));
            }
        }
        (values.iter().fold(0, |all, value| all | value) == 0).then_some(bits)
    }

    pub fn unpack(&self, bits: u128) -> Values {
        let mut values = [0; _];
        for field in self.parts.into_iter().flatten() {
            let Some(flip) = self.flip(field) else { continue };
            let part = (bits >> field.at) as u32 & ((1 << field.width) - 1);
            values[usize::from(field.value)] ^= (part << field.shift) ^ flip;
        }
        values
    }
}
