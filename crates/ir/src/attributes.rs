//! The attributes that change meaning or guide code generation. The readers skip all others.

use std::borrow::Cow;

use bitflags::bitflags;

use crate::Type;

/// LLVM's number for a calling convention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CallingConvention(pub u16);

impl CallingConvention {
    pub const C: Self = Self(0);
    pub const FAST: Self = Self(8);
    pub const COLD: Self = Self(9);
    pub const PTX_KERNEL: Self = Self(71);
    pub const PTX_DEVICE: Self = Self(72);
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ParamFlags: u16 {
        const ZEROEXT = 1 << 0;
        const SIGNEXT = 1 << 1;
        const INREG = 1 << 2;
        const BYVAL = 1 << 3;
        const BYREF = 1 << 4;
        const SRET = 1 << 5;
        const NEST = 1 << 6;
        const RETURNED = 1 << 7;
        const NOALIAS = 1 << 8;
        /// `readonly` or `readnone`.
        const READONLY = 1 << 9;
        const SWIFTSELF = 1 << 10;
        const SWIFTASYNC = 1 << 11;
        const SWIFTERROR = 1 << 12;
        /// `inalloca` or `preallocated`.
        const INALLOCA = 1 << 13;
        /// `"nvvm.grid_constant"`.
        const GRID_CONSTANT = 1 << 14;
    }
}

/// The attributes of one parameter, argument or result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParamAttributes {
    pub flags: ParamFlags,
    /// The base-2 logarithm of `align`.
    pub align: Option<u8>,
    /// The base-2 logarithm of `alignstack`.
    pub stack_align: Option<u8>,
    /// The type in `byval`, `byref`, `sret` or `elementtype`; otherwise void.
    pub pointee: Type,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u32 {
        const NORETURN = 1 << 0;
        const NOUNWIND = 1 << 1;
        const RETURNS_TWICE = 1 << 2;
        const COLD = 1 << 3;
        const NAKED = 1 << 4;
        const OPTNONE = 1 << 5;
        const OPTSIZE = 1 << 6;
        const MINSIZE = 1 << 7;
        const CONVERGENT = 1 << 8;
        const NOBUILTIN = 1 << 9;
        const BUILTIN = 1 << 10;
        /// `uwtable` of either kind.
        const UWTABLE = 1 << 11;
        const SSP = 1 << 12;
        const SSPSTRONG = 1 << 13;
        const SSPREQ = 1 << 14;
        const STRICTFP = 1 << 15;
        const NOIMPLICITFLOAT = 1 << 16;
        const SHADOWCALLSTACK = 1 << 17;
        const SAFESTACK = 1 << 18;
        const SPECULATIVE_LOAD_HARDENING = 1 << 19;
        const SANITIZE_MEMTAG = 1 << 20;
        const NONLAZYBIND = 1 << 21;
        /// `memory(none)`, or the older `readnone`.
        const NO_MEMORY = 1 << 22;
        const ALWAYSINLINE = 1 << 23;
        const NOINLINE = 1 << 24;
    }
}

/// The attributes of a function itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionAttributes<'a> {
    pub flags: FunctionFlags,
    /// The base-2 logarithm of `alignstack`.
    pub stack_align: Option<u8>,
    /// Every `"key"="value"`; a bare `"key"` has an empty value.
    pub strings: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl<'a> FunctionAttributes<'a> {
    /// Sets a string attribute, under its present name.
    pub(crate) fn set(&mut self, key: Cow<'a, str>, value: Cow<'a, str>) {
        let (key, value) = match (&*key, &*value) {
            ("no-frame-pointer-elim", "true") => ("frame-pointer".into(), "all".into()),
            ("no-frame-pointer-elim" | "no-frame-pointer-elim-non-leaf", _) => {
                if self.get("frame-pointer").is_some_and(|known| known != "none") {
                    return;
                }
                ("frame-pointer".into(), if key.ends_with("leaf") { "non-leaf" } else { "none" }.into())
            }
            _ => (key, value),
        };
        match self.strings.iter_mut().find(|(known, _)| *known == key) {
            Some(known) => known.1 = value,
            None => self.strings.push((key, value)),
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.strings.iter().find(|(known, _)| known == key).map(|(_, value)| &**value)
    }
}
