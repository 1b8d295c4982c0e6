//! Dot products, and conversions of `bfloat` and smaller floats. Their names say how they take registers apart.

use tercet_amdgpu_isa::Modifier::{Abs, ByteSelect, Clamp, Neg, NegHi, OpSel, OpSelHi};
use tercet_amdgpu_isa::Slot::{self, Dst, Src0, Src1, Src2};
use tercet_amdgpu_isa::{Format, Instruction, Isa, Traits, Type};

use super::element::Element;
use super::vector::insert;
use super::wave::Wave;
use super::{Result, lanes_of};
use crate::float::{self, F32, Rounding};

/// The bit of the MODE register that makes a narrow result saturate.
const SATURATES: u32 = 1 << 23;

pub enum Narrow {
    Dot { factors: [Element; 2], sum: Element },
    Convert(Conversion),
}

#[derive(Clone, Copy)]
pub struct Conversion {
    from: float::Format,
    to: float::Format,
    count: u32,
    /// The exponent of the last source multiplies what widens, and divides what narrows.
    is_scaled: bool,
    /// The second source has random bits to round with.
    is_stochastic: bool,
}

impl Narrow {
    pub fn of(isa: Isa, instruction: &Instruction) -> Option<Self> {
        let words: Vec<_> = instruction.row().name().split('_').collect();
        let element = |word, slot| Element::named(isa, word, instruction.flag(Neg, slot));
        match words[..] {
            ["V", dot, sum, first, ..] if dot.starts_with("DOT") => {
                let factors = [element(first, Src0)?, element(words.last()?, Src1)?];
                Some(Self::Dot { factors, sum: element(sum, Dst)? })
            }
            ["V", "CVT", ref ways @ .., to, from] => {
                let (Element::Float(to), Element::Float(from)) = (element(to, Dst)?, element(from, Src0)?) else {
                    return None;
                };
                let is_ordinary = [from, to].iter().all(|format| [float::F16, F32, float::F64].contains(format));
                let [is_scaled, is_pair, is_stochastic] = ["SCALEF32", "PK", "SR"].map(|way| ways.contains(&way));
                let conversion = Conversion { from, to, count: 1 + u32::from(is_pair), is_scaled, is_stochastic };
                (is_pair || !is_ordinary).then_some(Self::Convert(conversion))
            }
            _ => None,
        }
    }
}

impl Wave<'_> {
    pub fn narrow(&mut self, instruction: &Instruction, narrow: &Narrow) -> Result<()> {
        let mut results = Vec::new();
        for lane in lanes_of(self.exec()) {
            let Some(origin) = self.dpp_origin(instruction, lane)? else { continue };
            results.push(match narrow {
                Narrow::Dot { factors, sum } => (lane, self.dot(instruction, *factors, *sum, (origin, lane))),
                Narrow::Convert(conversion) => (lane, self.convert(instruction, conversion, (origin, lane))),
            });
        }
        let kind = instruction.row().type_of(Dst);
        results.into_iter().for_each(|(lane, bits)| self.write(instruction[Dst], kind, lane, bits));
        Ok(())
    }

    /// An element of a packed source, with its modifiers.
    fn item(&self, instruction: &Instruction, slot: Slot, lane: usize, element: Element, index: u32) -> f64 {
        let row = instruction.row();
        let is_high = index == 1 && row.format == Format::Packed;
        let is_picked = row.format == Format::Packed && element.bits() == 16;
        let index =
            if is_picked { instruction.flag(if is_high { OpSelHi } else { OpSel }, slot).into() } else { index };
        let value = element.decode(self.read(instruction[slot], row.type_of(slot), lane) >> (index * element.bits()));
        let has = |modifier| matches!(element, Element::Float(_)) && instruction.flag(modifier, slot);
        let value = if has(Abs) { value.abs() } else { value };
        if has(if is_high { NegHi } else { Neg }) { -value } else { value }
    }

    fn dot(
        &self,
        instruction: &Instruction,
        [a, b]: [Element; 2],
        sum: Element,
        (origin, lane): (Option<usize>, usize),
    ) -> u64 {
        let first = |index| origin.map_or(0.0, |origin| self.item(instruction, Src0, origin, a, index));
        let products = (0..32 / a.bits()).map(|index| first(index) * self.item(instruction, Src1, lane, b, index));
        let mut total = products
            .fold(sum.decode(self.source(instruction, Src2, lane, false).0 as u64), |total, product| total + product);
        let clamps = instruction[Clamp] != 0;
        if clamps && matches!(sum, Element::Float(_)) {
            total = if total > 0.0 { total.min(1.0) } else { 0.0 };
        }
        self.place(instruction, sum.encode(total, clamps), lane)
    }

    fn convert(
        &self,
        instruction: &Instruction,
        conversion: &Conversion,
        (origin, lane): (Option<usize>, usize),
    ) -> u64 {
        let (Conversion { from, to, count, is_scaled, is_stochastic }, row) = (*conversion, instruction.row());
        let source = |slot| {
            (if slot == Src0 { origin } else { Some(lane) })
                .map_or((0, 0.0), |lane| self.source(instruction, slot, lane, false))
        };
        let exponent = || (source(if row.type_of(Src2) == Type::None { Src1 } else { Src2 }).0 >> 23 & 0xff) as i32;
        let scale = if !is_scaled {
            1.0
        } else if exponent() == 0xff {
            f64::NAN
        } else {
            2f64.powi(exponent() - 127)
        };
        let part =
            if is_scaled { instruction[OpSel] % 4 } else { instruction[ByteSelect] * i32::from(from.bits() == 8) }
                as u32;
        let value = |index: u32| match from.bits() {
            32 => source([Src0, Src1][index as usize]).1 / scale,
            16 if count == 2 => self.item(instruction, Src0, lane, Element::Float(from), index) / scale,
            bits => Element::Float(from).decode((source(Src0).0 >> ((part * count + index) * bits)) as u64) * scale,
        };
        let encode = |mut value: f64| {
            if self.mode & SATURATES != 0 && to.bits() == 8 && value.is_finite() {
                value = value.clamp(-to.greatest(), to.greatest());
            }
            if !is_stochastic || !value.is_finite() {
                return to.encode(value, Rounding::NearestEven);
            }
            let below = source(Src1).0 as u64 >> (9 + to.fraction_bits());
            to.encode(F32.decode(F32.encode(value, Rounding::NearestEven) + below), Rounding::TowardZero)
        };
        let bits = (0..count).map(|index| encode(value(index)) << (index * to.bits())).sum();
        let old = || self.read(instruction[Dst], Type::U32, lane);
        match () {
            _ if row.is(Traits::SETS_BYTE) => insert(old(), bits, (8 * instruction[ByteSelect] as u32, 8)),
            _ if row.is(Traits::TIED) => insert(old(), bits, (16 * u32::from(instruction.flag(OpSel, Dst)), 16)),
            _ => bits,
        }
    }
}
