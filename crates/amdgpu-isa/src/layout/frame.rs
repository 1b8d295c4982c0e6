//! The bits that tell one format from another, and the place of its opcode, generation by generation.

use std::ops::Range;

use self::Shape::*;
use super::{ALL, EARLY, GFX9, LATE, MIDDLE, Span, only, set_of};
use crate::Generation::{self, *};
use crate::{Format, Isa};

/// A format, with `Vop` split into its layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Of(Format),
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Typed,
    DualFirst,
    DualSecond,
    /// On gfx12, an image instruction with a sampler.
    Sampled,
}

impl Shape {
    const COUNT: usize = Of(Format::Image).index() + 1;

    const fn index(self) -> usize {
        match self {
            Vop1 => 0,
            Vop2 => 1,
            Vopc => 2,
            Vop3 => 3,
            Typed => 4,
            DualFirst => 5,
            DualSecond => 6,
            Sampled => 7,
            Of(format) => 8 + format as usize,
        }
    }
}

/// The bits that tell a shape from the others, and the place of its opcode.
pub struct Frame {
    pub shape: Shape,
    generations: u16,
    pub bits: u64,
    pub mask: u64,
    pub opcode_at: u8,
    pub opcode_width: u8,
    pub bytes: usize,
}

/// The word starts with the `length` bits of `prefix`.
const fn frame(shape: Shape, span: Span, prefix: u64, length: u8, opcode: (u8, u8), bytes: usize) -> Frame {
    let (bits, mask) = (prefix << (32 - length), ((1 << length) - 1) << (32 - length));
    Frame { shape, generations: set_of(span), bits, mask, opcode_at: opcode.0, opcode_width: opcode.1, bytes }
}

/// A flat instruction, whose segment is in the two bits at `at`.
const fn flat(format: Format, span: Span, segment: u64, at: u8) -> Frame {
    let frame = frame(Of(format), span, 0b110111, 6, (18, 7), 8);
    Frame { bits: frame.bits | segment << at, mask: frame.mask | 3 << at, ..frame }
}

impl Frame {
    /// Sets bits that do not tell it from other frames.
    const fn filled(self, bits: u64) -> Self {
        Self { bits: self.bits | bits, ..self }
    }

    pub fn opcode(&self, word: u64) -> u16 {
        (word >> self.opcode_at & ((1 << self.opcode_width) - 1)) as u16
    }
}

/// Longer prefixes come before those that they start with.
const FRAMES: &[Frame] = &[
    frame(Vop1, ALL, 0b0111111, 7, (9, 8), 4),
    frame(Vopc, ALL, 0b0111110, 7, (17, 8), 4),
    frame(Vop2, ALL, 0, 1, (25, 6), 4),
    frame(Of(Format::Sop1), ALL, 0b101111101, 9, (8, 8), 4),
    frame(Of(Format::Sopc), ALL, 0b101111110, 9, (16, 7), 4),
    frame(Of(Format::Sopp), ALL, 0b101111111, 9, (16, 7), 4),
    frame(Of(Format::Sopk), ALL, 0b1011, 4, (23, 5), 4),
    frame(Of(Format::Sop2), ALL, 0b10, 2, (23, 7), 4),
    frame(Of(Format::Packed), GFX9, 0b110100111, 9, (16, 7), 8),
    frame(Of(Format::Matrix), GFX9, 0b110100111, 9, (16, 7), 8),
    frame(Of(Format::Packed), LATE, 0b110011000, 9, (16, 7), 8),
    frame(Vop3, EARLY, 0b110100, 6, (17, 9), 8),
    frame(Vop3, MIDDLE, 0b110100, 6, (16, 10), 8),
    frame(Vop3, LATE, 0b110101, 6, (16, 10), 8),
    frame(Of(Format::Smem), EARLY, 0b11000, 5, (22, 5), 4),
    frame(Of(Format::Smem), MIDDLE, 0b110000, 6, (18, 8), 8),
    frame(Of(Format::Smem), Gfx10_3..=Gfx11, 0b111101, 6, (18, 8), 8),
    frame(Of(Format::Smem), only(Gfx12), 0b111101, 6, (13, 6), 8),
    frame(Of(Format::Ds), MIDDLE, 0b110110, 6, (17, 8), 8),
    frame(Of(Format::Ds), EARLY, 0b110110, 6, (18, 8), 8),
    frame(Of(Format::Ds), LATE, 0b110110, 6, (18, 8), 8),
    frame(Of(Format::Buffer), Gfx6..=Gfx11, 0b111000, 6, (18, 8), 8),
    frame(Typed, EARLY, 0b111010, 6, (16, 3), 8),
    frame(Typed, MIDDLE, 0b111010, 6, (15, 4), 8),
    frame(Typed, only(Gfx10_3), 0b111010, 6, (16, 3), 8),
    frame(Typed, only(Gfx11), 0b111010, 6, (15, 4), 8),
    frame(Typed, only(Gfx12), 0b11000100001, 11, (14, 7), 12),
    frame(Of(Format::Buffer), only(Gfx12), 0b11000100000, 11, (14, 7), 12).filled(1 << 55),
    frame(Of(Format::Flat), only(Gfx12), 0xec, 8, (14, 8), 12),
    frame(Of(Format::Scratch), only(Gfx12), 0xed, 8, (14, 8), 12),
    frame(Of(Format::Global), only(Gfx12), 0xee, 8, (14, 8), 12),
    flat(Format::Flat, Gfx7..=Gfx942, 0, 14),
    flat(Format::Flat, only(Gfx10_3), 0, 14).filled(0x7d << 48),
    flat(Format::Flat, only(Gfx11), 0, 16).filled(0x7c << 48),
    flat(Format::Scratch, Gfx9..=Gfx10_3, 1, 14),
    flat(Format::Scratch, only(Gfx11), 1, 16),
    flat(Format::Global, Gfx9..=Gfx10_3, 2, 14),
    flat(Format::Global, only(Gfx11), 2, 16),
    frame(Of(Format::Image), Gfx9..=Gfx10_3, 0b111100, 6, (18, 7), 8),
    frame(Of(Format::Image), only(Gfx11), 0b111100, 6, (18, 8), 8),
    frame(Of(Format::Image), only(Gfx12), 0b110100, 6, (14, 8), 12),
    frame(Sampled, only(Gfx12), 0b111001, 6, (14, 8), 12),
    frame(DualFirst, Gfx11..=Gfx12, 0b110010, 6, (22, 4), 8),
    frame(DualSecond, Gfx11..=Gfx12, 0b110010, 6, (17, 5), 8),
];

/// By generation and shape, where its frame stands in `FRAMES`.
static FRAME_PLACES: [[u8; Shape::COUNT]; Generation::ALL.len()] = {
    let (mut places, mut index) = ([[u8::MAX; Shape::COUNT]; Generation::ALL.len()], 0);
    while index < FRAMES.len() * Generation::ALL.len() {
        let (place, generation) = (index / Generation::ALL.len(), index % Generation::ALL.len());
        if FRAMES[place].generations >> generation & 1 != 0 {
            places[generation][FRAMES[place].shape.index()] = place as u8;
        }
        index += 1;
    }
    places
};

impl Isa {
    pub(crate) fn frames(self) -> impl Iterator<Item = &'static Frame> {
        FRAMES.iter().filter(move |frame| frame.generations >> self.generation() as u16 & 1 != 0)
    }

    pub(crate) fn frame(self, shape: Shape) -> Option<&'static Frame> {
        FRAMES.get(usize::from(FRAME_PLACES[self.generation() as usize][shape.index()]))
    }

    /// The VOP3 numbers of the operations that have a short shape. Their short numbers count from the start.
    pub(crate) fn short_numbers(self) -> [(Shape, Range<u16>); 3] {
        let unary = if MIDDLE.contains(&self.generation()) { 320 } else { 384 };
        [(Vopc, 0..256), (Vop2, 256..320), (Vop1, unary..unary + 128)]
    }

    pub(crate) fn short_form(self, number: u16) -> Option<(Shape, u16)> {
        let [compares, binary, unary] = self.short_numbers();
        let (shape, numbers) = if number < 256 {
            compares
        } else if number < 320 {
            binary
        } else {
            unary
        };
        numbers.contains(&number).then(|| (shape, number - numbers.start))
    }
}
