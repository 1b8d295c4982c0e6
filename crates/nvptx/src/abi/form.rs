//! How a parameter or a result is declared. Callers and callees agree because both ask here.

use std::fmt::Write;

use tercet_codegen::unsupported;
use tercet_ir::{ParamAttributes, ParamFlags, Result, Type, Types};

/// The largest parameter. It is copied without a loop, which PTX does not allow around a call.
const MAX_BYTES: u64 = 1 << 20;
/// The logarithm of the greatest alignment that a parameter may ask for.
const MAX_ALIGN: u8 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A number. Only a kernel has any that are narrower than 32 bits.
    Scalar { bits: u32 },
    /// The value as it lies in memory. `align` is a logarithm.
    Bytes { size: u64, align: u8 },
}

impl Form {
    pub fn of(types: Types<'_>, ty: Type, attributes: ParamAttributes, kernel: bool) -> Result<Self> {
        let by_value = attributes.flags.contains(ParamFlags::BYVAL);
        let is_scalar = ty.is_int() || ty.is_pointer() || ty == Type::FLOAT || ty == Type::DOUBLE;
        if let Some(bits @ ..=64) = types.layout.bits(ty).filter(|_| is_scalar && !by_value) {
            return Ok(Self::Scalar { bits: (bits as u32).next_power_of_two().max(if kernel { 8 } else { 32 }) });
        }
        let held = if by_value { attributes.pointee } else { ty };
        let Some(size) = types.size(held).filter(|&size| size <= MAX_BYTES) else {
            return unsupported(format_args!("passing a value of type {}", types.name(held)));
        };
        let natural = types.align(held).trailing_zeros() as u8;
        let align = attributes.stack_align.unwrap_or(natural).max(attributes.align.filter(|_| by_value).unwrap_or(0));
        Ok(Self::Bytes { size, align: align.min(MAX_ALIGN) })
    }

    /// The form of a result, if there is anything to return.
    pub fn of_result(types: Types<'_>, ty: Type, attributes: ParamAttributes) -> Result<Option<Self>> {
        if ty == Type::VOID || types.size(ty) == Some(0) {
            return Ok(None);
        }
        Self::of(types, ty, attributes, false).map(Some)
    }

    pub fn align(self) -> u8 {
        match self {
            Self::Scalar { bits } => (bits / 8).trailing_zeros() as u8,
            Self::Bytes { align, .. } => align,
        }
    }

    pub fn declare(self, name: impl std::fmt::Display, out: &mut String) {
        let _ = match self {
            Self::Scalar { bits } => write!(out, ".param .b{bits} {name}"),
            Self::Bytes { size, align } => write!(out, ".param .align {} .b8 {name}[{}]", 1 << align, size.max(1)),
        };
    }
}
