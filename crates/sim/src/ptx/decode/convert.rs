//! Conversions between number types.

use super::float::{Mode, is_arithmetic};
use super::{Decoded, Decoder};
use crate::float::{F32, F64, Format, Rounding, TF32};
use crate::ptx::types::{B32, Kind, S32, Type, ones};

/// A `tf32` is kept in the upper bits of a word.
const TF32_SHIFT: u32 = 13;

const PACKED_TYPES: &[(&str, Type)] = &[
    ("u16", Type::scalar(Kind::Unsigned, 16)),
    ("s16", Type::scalar(Kind::Signed, 16)),
    ("u8", Type::scalar(Kind::Unsigned, 8)),
    ("s8", Type::scalar(Kind::Signed, 8)),
    ("u4", Type::scalar(Kind::Unsigned, 4)),
    ("s4", Type::scalar(Kind::Signed, 4)),
    ("u2", Type::scalar(Kind::Unsigned, 2)),
    ("s2", Type::scalar(Kind::Signed, 2)),
];

const NEEDS_ROUNDING: &str = "unknown instruction: this conversion needs a rounding mode";

impl Decoder<'_, '_> {
    pub(super) fn convert(&mut self) -> Decoded {
        if self.modifiers.take("pack") {
            return self.pack();
        }
        self.wide_registers = true;
        let is_number =
            |ty: Type| ty.format().is_some() || matches!(ty.kind, Kind::Signed | Kind::Unsigned) && !ty.pair;
        let to = self.modifiers.type_where(is_number)?;
        let from = self.modifiers.type_where(|ty| is_number(ty) && ty.format() != Some(TF32))?;
        let (flushes, saturates) = (self.modifiers.take("ftz"), self.modifiers.take("sat"));
        let mode = |format: Format| Mode { flushes: flushes && format == F32, ..Mode::plain(format) };
        let is_plain = |ty: Type| is_arithmetic(ty) && !ty.pair;
        match (to.format(), from.format()) {
            (None, None) if saturates => self.compute(to, [from], move |[a]| to.saturate(from.value(a))),
            (None, None) => self.compute(to, [from], move |[a]| to.extend(from.extend(a))),
            (Some(format), None) if is_plain(to) => {
                let rounding = self.modifiers.rounding("").ok_or(NEEDS_ROUNDING)?;
                let output = Mode { rounding, saturates, ..mode(format) };
                self.compute(to, [from], move |[a]| output.write(format.integer(from.value(a), rounding)))
            }
            (None, Some(format)) if is_plain(from) => {
                let (input, rounding) = (mode(format), self.modifiers.rounding("i").ok_or(NEEDS_ROUNDING)?);
                let for_nan = if format == F64 || to.bits == 64 { to.extend(1 << (to.bits - 1)) } else { 0 };
                self.compute(to, [from], move |[a]| match input.read(a) {
                    value if value.is_nan() => for_nan,
                    value => to.saturate(rounding.to_integer(value) as i128),
                })
            }
            (Some(output), Some(input)) => {
                self.between_floats(to, Mode { saturates, ..mode(output) }, from, mode(input))
            }
            _ => Err("unknown instruction: there is no conversion between these types".into()),
        }
    }

    fn between_floats(&mut self, to: Type, output: Mode, from: Type, input: Mode) -> Decoded {
        let integral = if to == from { self.modifiers.rounding("i") } else { None };
        let rounding = self.modifiers.rounding("").or_else(|| self.modifiers.choose(&[("rna", Rounding::NearestAway)]));
        if rounding.is_none() && to.bits < from.bits {
            return Err(NEEDS_ROUNDING.into());
        }
        let output = Mode {
            rounding: rounding.unwrap_or(Rounding::NearestEven),
            rectifies: self.modifiers.take("relu"),
            ..output
        };
        let limit = if self.modifiers.take("satfinite") { output.format.greatest() } else { f64::INFINITY };
        let element = move |bits: u64| {
            let value = input.read(bits);
            output.write(integral.map_or(value, |rounding| rounding.to_integer(value)).clamp(-limit, limit))
        };
        match (to.pair, from.pair) {
            (false, false) if output.format == TF32 => self.compute(to, [from], move |[a]| element(a) << TF32_SHIFT),
            (false, false) => self.compute(to, [from], move |[a]| element(a)),
            (true, false) => self.compute(to, [from; 2], move |[high, low]| element(high) << to.bits | element(low)),
            (true, true) => self.compute(to, [from], move |[a]| element(a >> from.bits) << to.bits | element(a)),
            (false, true) => Err("unknown instruction: a pair cannot be converted to one number".into()),
        }
    }

    fn pack(&mut self) -> Decoded {
        let to = self.modifiers.require(PACKED_TYPES)?;
        self.modifiers.require(&[("sat", ())])?;
        self.modifiers.require(&[("s32", ())])?;
        let narrow = move |value| to.saturate(S32.value(value)) & ones(to.bits);
        let pair = move |high, low| narrow(high) << to.bits | narrow(low);
        if self.modifiers.take("b32") {
            self.compute(B32, [B32; 3], move |[a, b, rest]| rest << (2 * to.bits) | pair(a, b))
        } else {
            self.compute(B32, [B32; 2], move |[a, b]| pair(a, b))
        }
    }
}
