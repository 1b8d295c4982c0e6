//! Registers and constants, and their codes in an instruction.

use crate::{Features, Generation, Isa, Type};

/// The scalar registers with names, by the same number on every processor. A pair has its low half here.
pub mod reg {
    pub const VCC: u8 = 106;
    /// The first of the trap handler's sixteen, from gfx9 on.
    pub const TTMP: u8 = 108;
    pub const M0: u8 = 124;
    pub const NULL: u8 = 125;
    pub const EXEC: u8 = 126;
    pub const FLAT_SCRATCH: u8 = 128;
    pub const COUNT: usize = 130;
}

/// A register operand names the first register of its tuple; [`Isa::width`] gives the length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operand {
    #[default]
    None,
    /// An SGPR, or one of [`reg`].
    Scalar(u8),
    Vector(u8),
    Accumulator(u8),
    /// From -16 to 64.
    Integer(i8),
    /// One of 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2π), by its index.
    Float(u8),
    Literal(u32),
    SharedBase,
    PrivateBase,
    Scc,
}

/// Each inline float's text, and its bits in 16, 32 and 64.
pub(crate) const FLOATS: [(&str, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5", 0xb800, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0", 0x3c00, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0", 0xbc00, 0xbf80_0000, 0xbff0 << 48),
    ("2.0", 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0", 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0", 0x4400, 0x4080_0000, 0x4010 << 48),
    ("-4.0", 0xc400, 0xc080_0000, 0xc010 << 48),
    ("0.15915494309189532", 0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];

pub(crate) const LITERAL: u32 = 255;
pub(crate) const VECTOR: u32 = 256;
/// Not part of any source field: a bit elsewhere, or the opcode, says that a vector register is an accumulator.
pub(crate) const ACCUMULATOR: u32 = 512;

impl Operand {
    /// What a constant gives an operand of type `kind`: 64 bits for a 64-bit scalar type, and otherwise 32.
    pub fn value(self, kind: Type) -> Option<u64> {
        let wide = matches!(kind, Type::U64 | Type::I64 | Type::F64 | Type::Mask);
        Some(match (self, kind) {
            (Self::Integer(value), _) if wide => value as u64,
            (Self::Integer(value), _) => (value as u32).into(),
            (Self::Float(index), Type::F16 | Type::PairF16) => FLOATS.get(usize::from(index))?.1.into(),
            (Self::Float(index), _) if wide => FLOATS.get(usize::from(index))?.3,
            (Self::Float(index), _) => FLOATS.get(usize::from(index))?.2.into(),
            (Self::Literal(bits), Type::F64) => u64::from(bits) << 32,
            (Self::Literal(bits), Type::I64) => bits as i32 as u64,
            (Self::Literal(bits), _) => bits.into(),
            _ => return None,
        })
    }
}

impl Isa {
    /// The operand of type `kind` that gives `bits`: an inline constant if there is one, or else a literal.
    pub fn constant(self, bits: u64, kind: Type) -> Option<Operand> {
        let mask = u64::MAX >> (64 - kind.bits(self.wave_size).clamp(1, 64));
        let gives = |operand: &Operand| operand.value(kind).is_some_and(|value| (value ^ bits) & mask == 0);
        let literal = Operand::Literal(if kind == Type::F64 { bits >> 32 } else { bits & mask } as u32);
        let integer = Operand::Integer(bits as i8);
        if kind.is_literal() {
            return Some(literal).filter(gives);
        } else if (-16..=64).contains(&(bits as i8)) && gives(&integer) {
            return Some(integer);
        }
        let floats = match kind {
            Type::U16 | Type::I16 | Type::PairB16 => 0,
            // All but the last have a mantissa of zeros.
            _ if bits as u8 != 0 => return self.inverse_two_pi().filter(gives).or(Some(literal).filter(gives)),
            _ => 8,
        };
        (0..floats).map(Operand::Float).find(gives).or(Some(literal).filter(gives))
    }

    fn inverse_two_pi(self) -> Option<Operand> {
        self.supports(Features::INVERSE_TWO_PI).then_some(Operand::Float(8))
    }

    fn float_count(self) -> u8 {
        8 + u8::from(self.supports(Features::INVERSE_TWO_PI))
    }

    pub(crate) fn code(self, operand: Operand) -> Option<u32> {
        let generation = self.generation();
        Some(match operand {
            Operand::Scalar(number) => u32::from(match number {
                _ if number < self.sgpr_count() => number,
                reg::M0 | reg::NULL if generation >= Generation::Gfx11 => number ^ 1,
                reg::TTMP..reg::M0 if generation >= Generation::Gfx9 => number,
                reg::NULL if generation == Generation::Gfx10_3 => number,
                reg::M0 => number,
                _ if matches!(number & !1, reg::VCC | reg::EXEC) => number,
                _ if number & !1 == reg::FLAT_SCRATCH
                    && (Generation::Gfx7..=Generation::Gfx942).contains(&generation) =>
                {
                    self.sgpr_count() + number % 2
                }
                _ => return None,
            }),
            Operand::Vector(number) => VECTOR | u32::from(number),
            Operand::Accumulator(number) => ACCUMULATOR | VECTOR | u32::from(number),
            Operand::Integer(value @ 0..=64) => 128 + value as u32,
            Operand::Integer(value @ -16..0) => 192 + u32::from(value.unsigned_abs()),
            Operand::Float(index) if index < self.float_count() => 240 + u32::from(index),
            Operand::SharedBase if self.supports(Features::APERTURE_REGISTERS) => 235,
            Operand::PrivateBase if self.supports(Features::APERTURE_REGISTERS) => 237,
            Operand::Scc => 253,
            Operand::Literal(_) => LITERAL,
            _ => return None,
        })
    }

    /// The inverse of [`code`](Self::code), for the codes that it gives.
    pub(crate) fn operand(self, code: u32, literal: u32) -> Operand {
        let low = code as u8;
        match code {
            ACCUMULATOR.. if code & VECTOR != 0 => return Operand::Accumulator(low),
            VECTOR..ACCUMULATOR => return Operand::Vector(low),
            _ => {}
        }
        match low {
            reg::M0 | reg::NULL if self.generation() >= Generation::Gfx11 => Operand::Scalar(low ^ 1),
            ..reg::VCC if low >= self.sgpr_count() => Operand::Scalar(reg::FLAT_SCRATCH + low - self.sgpr_count()),
            ..128 => Operand::Scalar(low),
            128..=192 => Operand::Integer((low - 128) as i8),
            193..=208 => Operand::Integer(-((low - 192) as i8)),
            235 => Operand::SharedBase,
            237 => Operand::PrivateBase,
            240..=248 => Operand::Float(low - 240),
            253 => Operand::Scc,
            255 => Operand::Literal(literal),
            _ => Operand::None,
        }
    }
}
