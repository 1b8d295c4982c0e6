//! Floating-point literals, in every spelling.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert};

use super::cursor::{Cursor, error_at, is_name_byte};
use crate::{Result, Type};

impl Cursor<'_> {
    /// The bits of a float of the given type.
    pub fn float(&mut self, ty: Type) -> Result<u128> {
        let start = *self;
        let length = self.rest().iter().take_while(|&&byte| is_name_byte(byte) || byte == b'+').count();
        let text = str::from_utf8(&self.rest()[..length]).unwrap_or_default();
        self.advance(length);
        let invalid = || start.expected(&format!("a constant of type {ty}"));
        if let Some(digits) = text.strip_prefix("f0x") {
            return hexadecimal(digits, ty.bits()).ok_or_else(invalid);
        }
        if let Some(digits) = text.strip_prefix("0x").filter(|digits| !digits.contains('.')) {
            if digits.starts_with(['H', 'R', 'K', 'L', 'M']) {
                return lettered(digits, ty).ok_or_else(invalid);
            }
            let double = hexadecimal(digits, 64).ok_or_else(invalid)? as u64;
            return from_double(double, ty).ok_or_else(|| error_at(start.at, format!("{text} is not exactly a {ty}")));
        }
        let (sign, magnitude) = text.split_at(usize::from(text.starts_with(['+', '-'])));
        let number = match magnitude {
            "inf" => Number::Infinity,
            "qnan" => Number::NaN { quiet: true, payload: 0 },
            "nan" | "snan" => {
                self.expect(b'(')?;
                let digits = str::from_utf8(self.run(self.at)).unwrap_or_default();
                let payload = digits.strip_prefix("0x").and_then(|digits| hexadecimal(digits, 128));
                let payload = payload.ok_or_else(|| self.expected("a hexadecimal payload"))?;
                self.advance(digits.len());
                self.expect(b')')?;
                Number::NaN { quiet: magnitude == "nan", payload }
            }
            _ if magnitude.starts_with(|first: char| first.is_ascii_digit()) && magnitude.contains('.') => {
                Number::Finite(magnitude)
            }
            _ => return Err(invalid()),
        };
        let negative = sign == "-";
        match ty {
            Type::HALF => number.bits::<Half>(negative),
            Type::BFLOAT => number.bits::<BFloat>(negative),
            Type::FLOAT => number.bits::<Single>(negative),
            Type::DOUBLE => number.bits::<Double>(negative),
            Type::FP128 => number.bits::<Quad>(negative),
            Type::X86_FP80 => number.bits::<X87DoubleExtended>(negative),
            _ => number.bits::<DoubleDouble>(negative),
        }
        .ok_or_else(invalid)
    }
}

#[derive(Clone, Copy)]
enum Number<'a> {
    /// In decimal, or in C's hexadecimal form.
    Finite(&'a str),
    Infinity,
    NaN {
        quiet: bool,
        payload: u128,
    },
}

impl Number<'_> {
    fn bits<F: Float>(self, negative: bool) -> Option<u128> {
        /// More than the exact decimal form of any fp128 needs. It bounds the quadratic time of the conversion.
        const LONGEST: usize = 17_000;
        let value = match self {
            Self::Finite(text) if F::BITS == 64 && !text.starts_with("0x") => {
                F::from_bits(text.parse::<f64>().ok()?.to_bits().into())
            }
            Self::Finite(text) if F::BITS == 32 && !text.starts_with("0x") => {
                F::from_bits(text.parse::<f32>().ok()?.to_bits().into())
            }
            Self::Finite(text) if text.len() <= LONGEST => text.parse().ok()?,
            Self::Finite(_) => return None,
            Self::Infinity => F::INFINITY,
            Self::NaN { payload, .. } if payload >> (F::PRECISION - 2) != 0 => return None,
            Self::NaN { quiet: true, payload } => F::qnan(Some(payload)),
            Self::NaN { quiet: false, payload } => F::snan(Some(payload)),
        };
        Some(if negative { -value } else { value }.to_bits())
    }
}

fn hexadecimal(digits: &str, bits: u32) -> Option<u128> {
    let value = u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    (128 - value.leading_zeros() <= bits).then_some(value)
}

/// The bits after `0x`, where a letter names the format.
fn lettered(text: &str, ty: Type) -> Option<u128> {
    match (text.split_at(1), ty) {
        (("H", digits), Type::HALF) | (("R", digits), Type::BFLOAT) | (("K", digits), Type::X86_FP80) => {
            hexadecimal(digits, ty.bits())
        }
        // The low half is written first, and a short literal is the high half alone.
        (("L", digits), Type::FP128) | (("M", digits), Type::PPC_FP128) => {
            let (low, high) = digits.split_at_checked(16).unwrap_or(("0", digits));
            Some(hexadecimal(low, 64)? | if high.is_empty() { 0 } else { hexadecimal(high, 64)? << 64 })
        }
        _ => None,
    }
}

/// The same number in another format, if it has it.
fn from_double(bits: u64, ty: Type) -> Option<u128> {
    match ty {
        Type::HALF => convert::<Half>(bits),
        Type::BFLOAT => convert::<BFloat>(bits),
        Type::FLOAT => convert::<Single>(bits),
        Type::FP128 => convert::<Quad>(bits),
        Type::X86_FP80 => convert::<X87DoubleExtended>(bits),
        _ => Some(bits.into()),
    }
}

fn convert<F: Float>(bits: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let double = Double::from_bits(bits.into());
    let mut inexact = false;
    let converted: F = double.convert(&mut inexact).value;
    // A conversion makes a NaN quiet, which a literal must not.
    let quiet_bit = u128::from(double.is_signaling()) << (F::PRECISION - 2);
    (!inexact).then(|| converted.to_bits() & !quiet_bit)
}
