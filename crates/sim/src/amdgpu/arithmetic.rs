//! What the ALU instructions compute from their sources, scalar and vector alike.
//!
//! The table's types say how a source is extended or decoded, and how the result is cut or rounded. So one function
//! serves an operation in all its widths, and is found by the name without its prefix and its types.

use tercet_amdgpu_isa::{Row, Type};

use self::Output::{Carry, Flag, Float, Integer};
use super::{divide, extend, geometry, truncate};
use crate::float::{F16, F32, F64, Format, Rounding};

#[derive(Clone, Copy)]
pub struct Input {
    /// Each source's bits, extended as its type says.
    pub n: [i128; 3],
    /// The value of each float source.
    pub x: [f64; 3],
    /// Of the first source.
    pub bits: u32,
    pub signed: bool,
    pub format: Format,
    pub rounding: Rounding,
    /// SCC, or the lane's bit of a mask among the sources.
    pub flag: bool,
    pub lane: usize,
    pub truth_table: u8,
}

#[derive(Clone, Copy)]
pub enum Output {
    /// Exact. Where there is a carry, it says that this does not fit the result.
    Integer(i128),
    Float(f64),
    Flag(bool),
    /// The result's bits, and a flag of its own.
    Carry(u64, bool),
}

pub type Function = fn(&Input) -> Output;

pub fn float_format(kind: Type) -> Format {
    match kind {
        Type::F16 | Type::K16 => F16,
        Type::F64 => F64,
        _ => F32,
    }
}

pub fn function(row: &Row) -> Option<Function> {
    let is_type = |word: &&str| word.starts_with(['B', 'I', 'U', 'F']) && word[1..].parse::<u8>().is_ok();
    let words: Vec<_> = row.name().split('_').skip(1).filter(|word| !is_type(word)).collect();
    let is_float = row.types[2].element().is_float();
    let stem = match words[..] {
        ["CMP" | "CMPX" | "CMPK", condition] => return compare(condition, is_float),
        ["PK", ..] => words[1..].join("_"),
        [operation, "SAVEEXEC"] => operation.into(),
        _ => words.join("_"),
    };
    special(row.name()).or_else(|| if is_float { float(&stem) } else { integer(&stem) })
}

fn compare(condition: &str, is_float: bool) -> Option<Function> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    fn order(i: &Input) -> Option<std::cmp::Ordering> {
        i.x[0].partial_cmp(&i.x[1])
    }
    Some(match (condition, is_float) {
        ("EQ", false) => |i| Flag(i.n[0] == i.n[1]),
        ("NE" | "LG", false) => |i| Flag(i.n[0] != i.n[1]),
        ("LT", false) => |i| Flag(i.n[0] < i.n[1]),
        ("LE", false) => |i| Flag(i.n[0] <= i.n[1]),
        ("GT", false) => |i| Flag(i.n[0] > i.n[1]),
        ("GE", false) => |i| Flag(i.n[0] >= i.n[1]),
        ("EQ", _) => |i| Flag(order(i) == Some(Equal)),
        ("NEQ", _) => |i| Flag(order(i) != Some(Equal)),
        ("LT", _) => |i| Flag(order(i) == Some(Less)),
        ("NLT", _) => |i| Flag(order(i) != Some(Less)),
        ("GT", _) => |i| Flag(order(i) == Some(Greater)),
        ("NGT", _) => |i| Flag(order(i) != Some(Greater)),
        ("LE", _) => |i| Flag(matches!(order(i), Some(Less | Equal))),
        ("NLE", _) => |i| Flag(matches!(order(i), Some(Greater) | None)),
        ("GE", _) => |i| Flag(matches!(order(i), Some(Greater | Equal))),
        ("NGE", _) => |i| Flag(matches!(order(i), Some(Less) | None)),
        ("LG", _) => |i| Flag(matches!(order(i), Some(Less | Greater))),
        ("NLG", _) => |i| Flag(matches!(order(i), Some(Equal) | None)),
        ("O", _) => |i| Flag(order(i).is_some()),
        ("U", _) => |i| Flag(order(i).is_none()),
        ("CLASS", _) => |i| Flag(i.n[1] >> class(i.format, i.n[0] as u64) & 1 != 0),
        _ => return None,
    })
}

/// Signalling NaN, quiet NaN, and then the kinds of number from negative infinity up.
fn class(format: Format, bits: u64) -> u32 {
    let value = format.decode(bits);
    let infinity = format.encode(f64::INFINITY, Rounding::NearestEven);
    let size = match value {
        _ if value.is_nan() => return (bits & 1 << (infinity.trailing_zeros() - 1) != 0).into(),
        0.0 => 0,
        _ if format.is_subnormal(bits) => 1,
        _ => 2 + u32::from(value.is_infinite()),
    };
    if value.is_sign_negative() { 5 - size } else { 6 + size }
}

impl Input {
    /// A source as a shift count.
    fn count(&self, source: usize, bits: u32) -> u32 {
        self.n[source] as u32 % bits
    }

    fn narrow(&self, source: usize, bits: u32) -> i128 {
        extend(self.n[source] as u64, bits, self.signed)
    }

    fn field(&self, offset: u32, width: u32) -> Output {
        Integer(if width == 0 { 0 } else { extend((self.n[0] >> offset) as u64, width.min(self.bits), self.signed) })
    }

    fn leading(&self) -> Output {
        let value = if self.n[0] < 0 { !self.n[0] } else { self.n[0] };
        Integer(if value == 0 { -1 } else { (value.leading_zeros() + self.bits - 128).into() })
    }

    fn bytes(&self, source: usize) -> [i128; 4] {
        [0, 8, 16, 24].map(|at| self.narrow_byte(source, at))
    }

    fn narrow_byte(&self, source: usize, at: u32) -> i128 {
        extend((self.n[source] >> at) as u64, 8, self.signed)
    }

    /// Between the first two sources' elements of `bits` bits.
    fn differences(&self, bits: u32) -> impl Iterator<Item = i128> {
        let element = move |source: usize, index: u32| self.n[source] >> (bits * index) & ((1 << bits) - 1);
        (0..32 / bits).map(move |index| (element(0, index) - element(1, index)).abs())
    }

    fn normalized(&self, least: f64, scale: f64) -> Output {
        let [low, high, _] = self.x.map(|x| (x.clamp(least, 1.0) * scale).round_ties_even() as i128 & 0xffff);
        Integer(high << 16 | low)
    }

    fn rounded(&self, value: f64) -> f64 {
        self.format.decode(self.format.flush(self.format.encode(value, self.rounding)))
    }

    /// Rounds twice, and keeps no subnormal number.
    fn multiply_then_add(&self) -> Output {
        let [a, b, c] = self.x.map(|x| self.rounded(x));
        Float(self.rounded(self.format.add(self.rounded(a * b), c, self.rounding)))
    }
}

fn trailing(value: u64) -> Output {
    Integer(if value == 0 { -1 } else { value.trailing_zeros().into() })
}

fn look_up(i: &Input) -> Output {
    let matches = |row: u8| {
        (0..3).fold(-1, |all, source| all & if row >> (2 - source) & 1 != 0 { i.n[source] } else { !i.n[source] })
    };
    Integer((0..8).filter(|row| i.truth_table >> row & 1 != 0).fold(0, |any, row| any | matches(row)))
}

fn permute(i: &Input) -> Output {
    let both = i.n[0] << 32 | i.n[1];
    let byte = |selector: i128| match selector {
        0..8 => both >> (8 * selector) & 0xff,
        8..12 => (both >> (16 * (selector - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    };
    Integer(i.bytes(2).into_iter().rev().fold(0, |word, selector| word << 8 | byte(selector)))
}

/// Those whose types in the name say more than the table's do.
fn special(name: &str) -> Option<Function> {
    Some(match name {
        "V_MUL_I32_I24" | "V_MUL_U32_U24" => |i| Integer(i.narrow(0, 24) * i.narrow(1, 24)),
        "V_MUL_HI_I32_I24" | "V_MUL_HI_U32_U24" => |i| Integer((i.narrow(0, 24) * i.narrow(1, 24)) >> 32),
        "V_MAD_I32_I24" | "V_MAD_U32_U24" => |i| Integer(i.narrow(0, 24) * i.narrow(1, 24) + i.n[2]),
        "S_SEXT_I32_I8" => |i| Integer(i.narrow(0, 8)),
        "S_SEXT_I32_I16" => |i| Integer(i.narrow(0, 16)),
        "S_BFE_U32" | "S_BFE_I32" | "S_BFE_U64" | "S_BFE_I64" => {
            |i| i.field(i.count(1, i.bits), i.n[1] as u32 >> 16 & 0x7f)
        }
        "S_BFM_B64" => |i| Integer(((1 << i.count(0, 64)) - 1) << i.count(1, 64)),
        "S_BITSET0_B32" => |i| Integer(i.n[2] & !(1 << i.count(0, 32))),
        "S_BITSET0_B64" => |i| Integer(i.n[2] & !(1 << i.count(0, 64))),
        "S_BITSET1_B32" => |i| Integer(i.n[2] | 1 << i.count(0, 32)),
        "S_BITSET1_B64" => |i| Integer(i.n[2] | 1 << i.count(0, 64)),
        "V_LSHLREV_B64" => |i| Integer(i.n[1] << i.count(0, 64)),
        "V_LSHRREV_B64" | "V_ASHRREV_I64" => |i| Integer(i.n[1] >> i.count(0, 64)),
        "V_LSHL_ADD_U64" => |i| Integer((i.n[0] << i.count(1, 8)) + i.n[2]),
        "V_SAD_U8" => |i| Integer(i.differences(8).sum::<i128>() + i.n[2]),
        "V_SAD_HI_U8" => |i| Integer((i.differences(8).sum::<i128>() << 16) + i.n[2]),
        "V_SAD_U16" => |i| Integer(i.differences(16).sum::<i128>() + i.n[2]),
        "V_QSAD_PK_U16_U8" => |i| Integer(sliding_differences(i.n, false)),
        "V_MQSAD_PK_U16_U8" => |i| Integer(sliding_differences(i.n, true)),
        "V_MSAD_U8" => |i| {
            let counted = i.differences(8).zip(i.bytes(1)).filter(|&(_, reference)| reference != 0);
            Integer(counted.map(|(difference, _)| difference).sum::<i128>() + i.n[2])
        },
        "S_CVT_HI_F32_F16" => |i| Float(F16.decode(i.n[0] as u64 >> 16)),
        "V_CVT_PKNORM_I16_F32" => |i| i.normalized(-1.0, 32767.0),
        "V_CVT_PKNORM_U16_F32" => |i| i.normalized(0.0, 65535.0),
        "V_CVT_PK_U8_F32" => |i| {
            let at = 8 * i.count(1, 4);
            Integer(i.n[2] & !(0xff << at) | i128::from(i.x[0].round_ties_even() as u8) << at)
        },
        "V_CVT_PK_U16_U32" => |i| Integer(i.n[1].min(0xffff) << 16 | i.n[0].min(0xffff)),
        "V_CVT_PK_I16_I32" => |i| Integer(i.n[1].clamp(-0x8000, 0x7fff) << 16 | i.n[0].clamp(-0x8000, 0x7fff) & 0xffff),
        "V_CVT_I32_I16" | "V_CVT_U32_U16" => |i| Integer(i.n[0]),
        _ => return None,
    })
}

fn integer(stem: &str) -> Option<Function> {
    Some(match stem {
        "MOV" | "MOVK" | "MOVRELS" | "MOVRELD" | "MOVRELSD" | "ACCVGPR_MOV" | "ACCVGPR_READ" | "ACCVGPR_WRITE" => {
            |i| Integer(i.n[0])
        }
        "CMOV" | "CMOVK" => |i| Integer(i.n[if i.flag { 0 } else { 2 }]),
        "CSELECT" => |i| Integer(i.n[usize::from(!i.flag)]),
        "CNDMASK" => |i| Integer(i.n[usize::from(i.flag)]),
        "ADD" | "ADD_CO" => |i| Integer(i.n[0] + i.n[1]),
        "SUB" | "SUB_CO" => |i| Integer(i.n[0] - i.n[1]),
        "SUBREV" | "SUBREV_CO" => |i| Integer(i.n[1] - i.n[0]),
        "ADDC" => |i| Integer(i.n[0] + i.n[1] + i128::from(i.flag)),
        "SUBB" => |i| Integer(i.n[0] - i.n[1] - i128::from(i.flag)),
        "SUBBREV" => |i| Integer(i.n[1] - i.n[0] - i128::from(i.flag)),
        "ADDK" => |i| Integer(i.n[0] + i.n[2]),
        "MULK" => |i| Integer(i.n[0] * i.n[2]),
        "ADD3" => |i| Integer(i.n[0] + i.n[1] + i.n[2]),
        "MUL" | "MUL_LO" => |i| Integer(i.n[0].wrapping_mul(i.n[1])),
        "MUL_HI" => |i| Integer((i.n[0] * i.n[1]) >> 32),
        "MAD" | "MAD_LEGACY" => |i| Integer(i.n[0] * i.n[1] + i.n[2]),
        "BITOP3" => look_up,
        "LERP" => |i| {
            let mean = |byte: usize| ((i.bytes(0)[byte] + i.bytes(1)[byte] + i.bytes(2)[byte] % 2) / 2) << (8 * byte);
            Integer((0..4).map(mean).sum())
        },
        "PRNG" => |i| Integer((i.n[0] << 1) ^ ((i.n[0] >> 31) * 197)),
        "ABS" => |i| Integer(i.n[0].abs()),
        "ABSDIFF" => |i| Integer(extend((i.n[0] - i.n[1]) as u64, 32, true).abs()),
        "SAD" => |i| Integer((i.n[0] - i.n[1]).abs() + i.n[2]),
        "MIN" => |i| Carry(i.n[0].min(i.n[1]) as u64, i.n[0] < i.n[1]),
        "MAX" => |i| Carry(i.n[0].max(i.n[1]) as u64, i.n[0] > i.n[1]),
        "MIN3" => |i| Integer(i.n[0].min(i.n[1]).min(i.n[2])),
        "MAX3" => |i| Integer(i.n[0].max(i.n[1]).max(i.n[2])),
        "MED3" => |i| Integer(i.n[0].max(i.n[1]).min(i.n[2]).max(i.n[0].min(i.n[1]))),
        "MINMAX" => |i| Integer(i.n[0].min(i.n[1]).max(i.n[2])),
        "MAXMIN" => |i| Integer(i.n[0].max(i.n[1]).min(i.n[2])),
        "NOT" => |i| Integer(!i.n[0]),
        "AND" => |i| Integer(i.n[0] & i.n[1]),
        "OR" => |i| Integer(i.n[0] | i.n[1]),
        "XOR" => |i| Integer(i.n[0] ^ i.n[1]),
        "NAND" => |i| Integer(!(i.n[0] & i.n[1])),
        "NOR" => |i| Integer(!(i.n[0] | i.n[1])),
        "XNOR" => |i| Integer(!(i.n[0] ^ i.n[1])),
        "ANDN1" => |i| Integer(!i.n[0] & i.n[1]),
        "ORN1" => |i| Integer(!i.n[0] | i.n[1]),
        "ANDN2" => |i| Integer(i.n[0] & !i.n[1]),
        "ORN2" => |i| Integer(i.n[0] | !i.n[1]),
        "OR3" => |i| Integer(i.n[0] | i.n[1] | i.n[2]),
        "XOR3" => |i| Integer(i.n[0] ^ i.n[1] ^ i.n[2]),
        "AND_OR" => |i| Integer(i.n[0] & i.n[1] | i.n[2]),
        "XAD" => |i| Integer((i.n[0] ^ i.n[1]) + i.n[2]),
        "BFI" => |i| Integer(i.n[0] & i.n[1] | !i.n[0] & i.n[2]),
        "LSHL" => |i| Integer(i.n[0] << i.count(1, i.bits)),
        "LSHR" | "ASHR" => |i| Integer(i.n[0] >> i.count(1, i.bits)),
        "LSHLREV" => |i| Integer(i.n[1] << i.count(0, i.bits)),
        "LSHRREV" | "ASHRREV" => |i| Integer(i.n[1] >> i.count(0, i.bits)),
        "LSHL_ADD" => |i| Integer((i.n[0] << i.count(1, 32)) + i.n[2]),
        "LSHL_OR" => |i| Integer(i.n[0] << i.count(1, 32) | i.n[2]),
        "ADD_LSHL" => |i| Integer((i.n[0] + i.n[1]) << i.count(2, 32)),
        "LSHL1_ADD" => |i| Integer(2 * i.n[0] + i.n[1]),
        "LSHL2_ADD" => |i| Integer(4 * i.n[0] + i.n[1]),
        "LSHL3_ADD" => |i| Integer(8 * i.n[0] + i.n[1]),
        "LSHL4_ADD" => |i| Integer(16 * i.n[0] + i.n[1]),
        "ALIGNBIT" => |i| Integer((i.n[0] << 32 | i.n[1]) >> i.count(2, 32)),
        "ALIGNBYTE" => |i| Integer((i.n[0] << 32 | i.n[1]) >> (8 * i.count(2, 4))),
        "PERM" => permute,
        "BFE" => |i| i.field(i.count(1, 32), i.count(2, 32)),
        "BFM" => |i| Integer(((1 << i.count(0, 32)) - 1) << i.count(1, 32)),
        "BREV" | "BFREV" => |i| Integer(((i.n[0] as u64).reverse_bits() >> (64 - i.bits)).into()),
        "BCNT" | "BCNT1" => |i| Integer(i128::from(i.n[0].count_ones()) + i.n[1]),
        "BCNT0" => |i| Integer((i.bits - i.n[0].count_ones()).into()),
        "FF1" | "FFBL" => |i| trailing(i.n[0] as u64),
        "FF0" => |i| trailing(truncate(!i.n[0] as u64, i.bits)),
        "FLBIT" | "FFBH" => Input::leading,
        "BITCMP0" => |i| Flag(i.n[0] >> i.count(1, i.bits) & 1 == 0),
        "BITCMP1" => |i| Flag(i.n[0] >> i.count(1, i.bits) & 1 == 1),
        "BITREPLICATE" => |i| Integer((0..32).map(|bit| ((i.n[0] >> bit & 1) * 3) << (2 * bit)).sum()),
        "WQM" => |i| Integer((0..16).map(|quad| 15 << (4 * quad)).filter(|quad| i.n[0] & quad != 0).sum()),
        "PACK_LL" => |i| Integer(i.n[0] & 0xffff | i.n[1] << 16),
        "PACK_LH" => |i| Integer(i.n[0] & 0xffff | i.n[1] & !0xffff),
        "PACK_HL" => |i| Integer(i.n[0] >> 16 | i.n[1] << 16),
        "PACK_HH" => |i| Integer(i.n[0] >> 16 | i.n[1] & !0xffff),
        "MBCNT_LO" => |i| Integer(i128::from((i.n[0] & ((1 << i.lane) - 1)).count_ones()) + i.n[1]),
        "MBCNT_HI" => |i| Integer(i128::from((i.n[0] << 32 & ((1 << i.lane) - 1)).count_ones()) + i.n[1]),
        "CVT" => |i| Float(i.n[0] as f64),
        "CVT_UBYTE0" => |i| Float(i.bytes(0)[0] as f64),
        "CVT_UBYTE1" => |i| Float(i.bytes(0)[1] as f64),
        "CVT_UBYTE2" => |i| Float(i.bytes(0)[2] as f64),
        "CVT_UBYTE3" => |i| Float(i.bytes(0)[3] as f64),
        _ => return None,
    })
}

/// A NaN loses, and -0 is less than 0.
pub fn least(a: f64, b: f64) -> f64 {
    if b.is_nan() || a < b || a == b && a.is_sign_negative() { a } else { b }
}

pub fn greatest(a: f64, b: f64) -> f64 {
    -least(-a, -b)
}

/// Folds the sources so that a NaN wins.
fn extreme(sources: &[f64], pick: fn(f64, f64) -> f64) -> Output {
    Float(if sources.iter().any(|x| x.is_nan()) { f64::NAN } else { sources.iter().copied().fold(f64::NAN, pick) })
}

fn median(&Input { x: [a, b, c], .. }: &Input) -> Output {
    let has_nan = a.is_nan() || b.is_nan() || c.is_nan();
    Float(if has_nan { least(least(a, b), c) } else { greatest(least(greatest(a, b), c), least(a, b)) })
}

fn fraction(i: &Input) -> Output {
    let below_one = i.format.decode(i.format.encode(1.0, Rounding::NearestEven) - 1);
    let part = i.x[0] - i.x[0].floor();
    Float(if part > below_one { below_one } else { part })
}

fn float(stem: &str) -> Option<Function> {
    Some(match stem {
        "ADD" => |i| Float(i.format.add(i.x[0], i.x[1], i.rounding)),
        "SUB" => |i| Float(i.format.add(i.x[0], -i.x[1], i.rounding)),
        "SUBREV" => |i| Float(i.format.add(i.x[1], -i.x[0], i.rounding)),
        "MUL" => |i| Float(i.format.multiply(i.x[0], i.x[1], i.rounding)),
        "MUL_LEGACY" => |i| Float(if i.x[..2].contains(&0.0) { 0.0 } else { i.x[0] * i.x[1] }),
        "FMA" | "FMAC" | "FMAMK" | "FMAAK" | "FMA_LEGACY" | "FMA_MIX" | "FMA_MIXLO" | "FMA_MIXHI" => {
            |i| Float(i.format.multiply_add(i.x[0], i.x[1], i.x[2], i.rounding))
        }
        "MAD" | "MAC" | "MADMK" | "MADAK" | "MAD_LEGACY" | "MAD_MIX" | "MAD_MIXLO" | "MAD_MIXHI" => {
            Input::multiply_then_add
        }
        "MIN" => |i| Float(least(i.x[0], i.x[1])),
        "MAX" => |i| Float(greatest(i.x[0], i.x[1])),
        "MIN3" => |i| Float(least(least(i.x[0], i.x[1]), i.x[2])),
        "MAX3" => |i| Float(greatest(greatest(i.x[0], i.x[1]), i.x[2])),
        "MINMAX" => |i| Float(greatest(least(i.x[0], i.x[1]), i.x[2])),
        "MAXMIN" => |i| Float(least(greatest(i.x[0], i.x[1]), i.x[2])),
        "MINIMUM" => |i| extreme(&i.x[..2], least),
        "MAXIMUM" => |i| extreme(&i.x[..2], greatest),
        "MINIMUM3" => |i| extreme(&i.x, least),
        "MAXIMUM3" => |i| extreme(&i.x, greatest),
        "MED3" => median,
        "CVT" => |i| Float(i.x[0]),
        "CVT_RPI" => |i| Float((i.x[0] + 0.5).floor()),
        "FLOOR" | "CVT_FLR" => |i| Float(i.x[0].floor()),
        "CEIL" => |i| Float(i.x[0].ceil()),
        "TRUNC" => |i| Float(i.x[0].trunc()),
        "RNDNE" => |i| Float(i.x[0].round_ties_even()),
        "FRACT" => fraction,
        "CVT_PKRTZ" | "CVT_PK_RTZ" => |i| {
            Integer((F16.encode(i.x[1], Rounding::TowardZero) << 16 | F16.encode(i.x[0], Rounding::TowardZero)).into())
        },
        "PACK" => |i| Integer(i.n[1] << 16 | i.n[0]),
        "RCP" | "RCP_IFLAG" => |i| Float(1.0 / i.x[0]),
        "RSQ" => |i| Float(1.0 / i.x[0].sqrt()),
        "SQRT" => |i| Float(i.x[0].sqrt()),
        "EXP" => |i| Float(i.x[0].exp2()),
        "LOG" => |i| Float(i.x[0].log2()),
        "SIN" => |i| Float((i.x[0].fract() * std::f64::consts::TAU).sin()),
        "COS" => |i| Float((i.x[0].fract() * std::f64::consts::TAU).cos()),
        "LDEXP" => |i| Float(divide::scale_by(i.x[0], i.n[1] as i32)),
        "FREXP_EXP" => |i| Integer(divide::exponent(i.x[0]).into()),
        "FREXP_MANT" => |i| Float(divide::scale_by(i.x[0], -divide::exponent(i.x[0]))),
        "TRIG_PREOP" => geometry::part_of_two_over_pi,
        "CUBEID" => |i| Float(geometry::cube(i)[0]),
        "CUBESC" => |i| Float(geometry::cube(i)[1]),
        "CUBETC" => |i| Float(geometry::cube(i)[2]),
        "CUBEMA" => |i| Float(geometry::cube(i)[3]),
        "DIV_SCALE" => divide::scale,
        "DIV_FMAS" => divide::finish,
        "DIV_FIXUP" => divide::fix_up,
        _ => return None,
    })
}

/// Four 16-bit sums of differences, each between the reference and the bytes from one place further on.
fn sliding_differences([bytes, reference, sums]: [i128; 3], skips_zeros: bool) -> i128 {
    let byte = |value: i128, index: u32| value >> (8 * index) & 0xff;
    let sum = |place: u32| {
        let counted = (0..4).filter(|&index| !skips_zeros || byte(reference, index) != 0);
        let distance: i128 = counted.map(|index| (byte(bytes, place + index) - byte(reference, index)).abs()).sum();
        (((sums >> (16 * place)) + distance) & 0xffff) << (16 * place)
    };
    (0..4).map(sum).sum()
}
