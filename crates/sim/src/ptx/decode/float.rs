//! Floating-point arithmetic.

use std::num::FpCategory;

use super::{Decoded, Decoder};
use crate::float::{BF16, F16, F32, F64, Format, Rounding};
use crate::ptx::types::{Kind, PREDICATE, Type};

/// How an instruction reads its floats and writes its result.
#[derive(Clone, Copy)]
pub struct Mode {
    pub format: Format,
    pub rounding: Rounding,
    pub flushes: bool,
    /// `.sat`: clamps to the range from 0 to 1.
    pub saturates: bool,
    /// `.relu`: negative results become 0.
    pub rectifies: bool,
}

impl Mode {
    pub fn plain(format: Format) -> Self {
        Self { format, rounding: Rounding::NearestEven, flushes: false, saturates: false, rectifies: false }
    }

    #[inline]
    fn flush(self, bits: u64) -> u64 {
        if self.flushes { self.format.flush(bits) } else { bits }
    }

    #[inline]
    pub fn read(self, bits: u64) -> f64 {
        self.format.decode(self.flush(bits))
    }

    #[inline]
    pub fn write(self, mut value: f64) -> u64 {
        if self.saturates {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        if self.rectifies && value <= 0.0 {
            value = 0.0;
        }
        self.flush(self.format.encode(value, self.rounding))
    }
}

/// The greater or the lesser number, where -0 is less than +0 and a NaN counts as missing.
pub fn extreme(greater: bool, a: f64, b: f64) -> f64 {
    if a.is_nan() || !b.is_nan() && b.total_cmp(&a).is_gt() == greater { b } else { a }
}

pub fn is_arithmetic(ty: Type) -> bool {
    matches!(ty.format(), Some(F16 | BF16 | F32 | F64))
}

impl Decoder<'_, '_> {
    pub(super) fn float_arithmetic(&mut self) -> Decoded {
        let ty = self.modifiers.type_where(is_arithmetic)?;
        let format = ty.format().unwrap_or(F32);
        let (mode, sign) = (Mode { flushes: self.modifiers.take("ftz"), ..Mode::plain(format) }, format.sign_bit());
        match self.opcode {
            "abs" => self.compute(ty, [ty], move |inputs| ty.each(inputs, |[a]| mode.flush(a) & !sign)),
            "neg" => self.compute(ty, [ty], move |inputs| ty.each(inputs, |[a]| mode.flush(a) ^ sign)),
            "copysign" => self.compute(ty, [ty; 2], move |inputs| ty.each(inputs, |[a, b]| a & sign | b & !sign)),
            "testp" => self.classify(ty, format),
            "min" | "max" => self.minimum_or_maximum(ty, mode),
            _ if self.modifiers.take("approx") => self.approximate(ty, mode),
            _ => self.rounded(ty, mode),
        }
    }

    fn elementwise<const N: usize>(
        &mut self,
        ty: Type,
        mode: Mode,
        operation: impl Fn([f64; N]) -> f64 + Send + Sync + 'static,
    ) -> Decoded {
        // In `add.f32.f16` and its like, all operands but the last have the second type.
        if N > 1
            && ty.bits == 32
            && let Some(narrow) = self.modifiers.choose(&[("f16", F16), ("bf16", BF16)])
        {
            let types =
                std::array::from_fn(|index| if index + 1 < N { Type::scalar(Kind::Float(narrow), 16) } else { ty });
            let formats = types.map(|ty| ty.format().unwrap_or(F32));
            return self.compute(ty, types, move |inputs: [u64; N]| {
                mode.write(operation(std::array::from_fn(|index| formats[index].decode(inputs[index]))))
            });
        }
        let element = move |inputs: [u64; N]| mode.write(operation(inputs.map(|bits| mode.read(bits))));
        self.compute(ty, [ty; N], move |inputs| ty.each(inputs, &element))
    }

    fn rounded(&mut self, ty: Type, mode: Mode) -> Decoded {
        let optional =
            matches!(self.opcode, "add" | "sub" | "mul") || self.opcode == "div" && self.modifiers.take("full");
        let rounding = self.modifiers.rounding("").or(optional.then_some(Rounding::NearestEven));
        let rounding = rounding.ok_or("unknown instruction: it needs a rounding mode or `.approx`")?;
        let mode =
            Mode { rounding, saturates: self.modifiers.take("sat"), rectifies: self.modifiers.take("relu"), ..mode };
        let format = mode.format;
        match self.opcode {
            "add" => self.elementwise(ty, mode, move |[a, b]| format.add(a, b, rounding)),
            "sub" => self.elementwise(ty, mode, move |[a, b]| format.add(a, -b, rounding)),
            "mul" => self.elementwise(ty, mode, move |[a, b]| format.multiply(a, b, rounding)),
            "fma" | "mad" => self.elementwise(ty, mode, move |[a, b, c]| format.multiply_add(a, b, c, rounding)),
            "div" => self.elementwise(ty, mode, move |[a, b]| format.divide(a, b, rounding)),
            "rcp" => self.elementwise(ty, mode, move |[a]| format.divide(1.0, a, rounding)),
            "sqrt" => self.elementwise(ty, mode, move |[a]| format.square_root(a, rounding)),
            _ => Err("unknown instruction: it exists only with `.approx`".into()),
        }
    }

    fn approximate(&mut self, ty: Type, mode: Mode) -> Decoded {
        let function: fn(f64) -> f64 =
            match self.opcode {
                "rcp" => f64::recip,
                "sqrt" => f64::sqrt,
                "rsqrt" => |a| a.sqrt().recip(),
                "sin" => f64::sin,
                "cos" => f64::cos,
                "lg2" => f64::log2,
                "ex2" => f64::exp2,
                "tanh" => f64::tanh,
                // It multiplies by the reciprocal, which is flushed when the divisor is huge.
                "div" => {
                    return self.elementwise(ty, mode, |[a, b]| {
                        if b.abs() > 2f64.powi(126) { a * 0f64.copysign(b) } else { a / b }
                    });
                }
                _ => return Err("unknown instruction: it has no approximate form".into()),
            };
        if mode.format == F64 && mode.flushes {
            // These coarse forms read and write only the upper word.
            const UPPER: u64 = !0 << 32;
            return self.compute(ty, [ty], move |[a]| mode.write(function(mode.read(a & UPPER))) & UPPER);
        }
        self.elementwise(ty, mode, move |[a]| function(a))
    }

    fn minimum_or_maximum(&mut self, ty: Type, mode: Mode) -> Decoded {
        let greater = self.opcode == "max";
        let [keeps_nan, xors_signs, absolute] = ["NaN", "xorsign", "abs"].map(|name| self.modifiers.take(name));
        let pick = move |a: f64, b: f64| {
            let result = if absolute { extreme(greater, a.abs(), b.abs()) } else { extreme(greater, a, b) };
            if keeps_nan && (a.is_nan() || b.is_nan()) {
                f64::NAN
            } else if xors_signs && a.is_sign_negative() != b.is_sign_negative() {
                -result
            } else {
                result
            }
        };
        if self.operands.len() == 4 {
            self.elementwise(ty, mode, move |[a, b, c]| pick(pick(a, b), c))
        } else {
            self.elementwise(ty, mode, move |[a, b]| pick(a, b))
        }
    }

    fn classify(&mut self, ty: Type, format: Format) -> Decoded {
        use FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
        let wanted = self.modifiers.require::<&[FpCategory]>(&[
            ("finite", &[Zero, Subnormal, Normal]),
            ("infinite", &[Infinite]),
            ("number", &[Zero, Subnormal, Normal, Infinite]),
            ("notanumber", &[Nan]),
            ("normal", &[Zero, Normal]),
            ("subnormal", &[Subnormal]),
        ])?;
        self.compute(PREDICATE, [ty], move |[a]| {
            wanted.contains(&if format.is_subnormal(a) { Subnormal } else { format.decode(a).classify() }).into()
        })
    }
}
