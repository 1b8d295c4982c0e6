//! The types that instructions and variables name.

use crate::float::{self, Format};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float(Format),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    /// The size of one element.
    pub bits: u32,
    /// Whether two elements are packed, as in `f16x2`.
    pub pair: bool,
}

pub const PREDICATE: Type = Type::scalar(Kind::Predicate, 1);
pub const B32: Type = Type::scalar(Kind::Bits, 32);
pub const S32: Type = Type::scalar(Kind::Signed, 32);

/// A mask of the low `bits` bits.
#[inline]
pub fn ones(bits: u32) -> u64 {
    u64::MAX.checked_shl(bits).map_or(u64::MAX, |high| !high)
}

impl Type {
    pub const fn scalar(kind: Kind, bits: u32) -> Self {
        Self { kind, bits, pair: false }
    }

    pub fn parse(name: &str) -> Option<Self> {
        let (element, pair) = name.strip_suffix("x2").map_or((name, false), |element| (element, true));
        let (kind, bits) = match (element, pair) {
            ("pred", false) => (Kind::Predicate, 1),
            ("b8" | "b16" | "b32" | "b64" | "b128", false) => (Kind::Bits, element[1..].parse().ok()?),
            ("u8" | "u32" | "u64", false) | ("u16", _) => (Kind::Unsigned, element[1..].parse().ok()?),
            ("s8" | "s32" | "s64", false) | ("s16", _) => (Kind::Signed, element[1..].parse().ok()?),
            ("f64", false) => (Kind::Float(float::F64), 64),
            ("f32", _) => (Kind::Float(float::F32), 32),
            ("tf32", false) => (Kind::Float(float::TF32), 32),
            ("f16", _) => (Kind::Float(float::F16), 16),
            ("bf16", _) => (Kind::Float(float::BF16), 16),
            ("e5m2", true) => (Kind::Float(float::E5M2), 8),
            ("e4m3", true) => (Kind::Float(float::E4M3), 8),
            ("e3m2", true) => (Kind::Float(float::E3M2), 8),
            ("e2m3", true) => (Kind::Float(float::E2M3), 8),
            ("e2m1", true) => (Kind::Float(float::E2M1), 4),
            _ => return None,
        };
        Some(Self { kind, bits, pair })
    }

    pub fn width(self) -> u32 {
        self.bits << u32::from(self.pair)
    }

    pub fn bytes(self) -> u64 {
        self.width().div_ceil(8).into()
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    pub fn format(self) -> Option<Format> {
        if let Kind::Float(format) = self.kind { Some(format) } else { None }
    }

    /// Sign- or zero-extends one element.
    #[inline]
    pub fn extend(self, raw: u64) -> u64 {
        let unused = 64 - self.bits;
        if self.is_signed() { ((raw << unused) as i64 >> unused) as u64 } else { raw << unused >> unused }
    }

    /// The number that one integer element stands for.
    #[inline]
    pub fn value(self, raw: u64) -> i128 {
        if self.is_signed() { (self.extend(raw) as i64).into() } else { self.extend(raw).into() }
    }

    /// The nearest value of this integer type, extended to 64 bits.
    pub fn saturate(self, value: i128) -> u64 {
        let least = if self.is_signed() { -1 << (self.bits - 1) } else { 0 };
        value.clamp(least, least + i128::from(ones(self.bits))) as u64
    }

    /// Applies `operation` to a scalar, or to each half of a pair.
    #[inline]
    pub fn each<const N: usize>(self, inputs: [u64; N], operation: impl Fn([u64; N]) -> u64) -> u64 {
        let mask = ones(self.bits);
        (0..=u32::from(self.pair))
            .map(|half| half * self.bits)
            .fold(0, |result, shift| result | (operation(inputs.map(|input| input >> shift & mask)) & mask) << shift)
    }
}
