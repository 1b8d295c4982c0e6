//! The numbers that matrix and dot products pack into registers.

use tercet_amdgpu_isa::{Features, Generation, Isa};

use super::{extend, truncate};
use crate::float::{BF16, E2M1, E4M3, E4M3_FNUZ, E5M2, E5M2_FNUZ, F16, F32, F64, Format, Rounding, TF32};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Float(Format),
    /// A `float` whose 13 low bits are ignored.
    Truncated,
    Integer {
        bits: u32,
        signed: bool,
    },
}

impl Element {
    /// By its word in an instruction's name. A modifier says whether an `IU8` or an `IU4` is signed.
    pub fn named(isa: Isa, word: &str, signed: bool) -> Option<Self> {
        let has_one_zero = isa.generation() == Generation::Gfx942 && !isa.supports(Features::CDNA4);
        Some(match word {
            "F64" => Self::Float(F64),
            "F32" => Self::Float(F32),
            "XF32" => Self::Truncated,
            "F16" => Self::Float(F16),
            "BF16" => Self::Float(BF16),
            "FP8" => Self::Float(if has_one_zero { E4M3_FNUZ } else { E4M3 }),
            "BF8" => Self::Float(if has_one_zero { E5M2_FNUZ } else { E5M2 }),
            "FP4" => Self::Float(E2M1),
            "IU8" | "IU4" => Self::Integer { bits: word[2..].parse().ok()?, signed },
            _ => Self::Integer { bits: word.strip_prefix(['I', 'U'])?.parse().ok()?, signed: word.starts_with('I') },
        })
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Float(format) => format.bits(),
            Self::Truncated => 32,
            Self::Integer { bits, .. } => bits,
        }
    }

    /// The number in the low bits.
    pub fn decode(self, raw: u64) -> f64 {
        match self {
            Self::Float(format) => format.decode(truncate(raw, format.bits())),
            Self::Truncated => TF32.decode(truncate(raw, 32) >> 13),
            Self::Integer { bits, signed } => extend(raw, bits, signed) as f64,
        }
    }

    /// An integer wraps, unless it `saturates`.
    pub fn encode(self, value: f64, saturates: bool) -> u64 {
        match self {
            Self::Float(format) => format.encode(value, Rounding::NearestEven),
            Self::Truncated => F32.encode(value, Rounding::NearestEven),
            Self::Integer { signed: true, .. } if saturates => (value as i32 as u32).into(),
            Self::Integer { signed: false, .. } if saturates => (value as u32).into(),
            Self::Integer { bits, .. } => truncate(value as i64 as u64, bits),
        }
    }
}
