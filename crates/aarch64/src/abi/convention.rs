//! How the calling conventions differ from AAPCS64: mostly in the registers that a callee keeps.

use tercet_aarch64_isa::reg::{FP, LR, SP, v, x};
use tercet_codegen::{Context, unsupported};
use tercet_ir::{CallingConvention, ParamAttributes, ParamFlags, Result};
use tercet_mir::PhysReg;
use tercet_regalloc::{Clobbers, RegSet};

pub const SWIFT_SELF: PhysReg = x(20);
pub const SWIFT_ERROR: PhysReg = x(21);
pub const SWIFT_ASYNC: PhysReg = x(22);

const fn run(first: PhysReg, count: u8) -> u64 {
    RegSet::<1>::run(first, count).0[0]
}

const GENERAL: u64 = run(x(19), 11);
const MOST: u64 = GENERAL | run(x(9), 7);
const SWIFT_TAIL: u64 = GENERAL & !(1 << SWIFT_SELF.0 | 1 << SWIFT_ASYNC.0);
/// A callee usually keeps only their low halves.
const HALVES: u64 = run(v(8), 8);

const fn keeping(whole: u64, halves: u64) -> Clobbers<1> {
    Clobbers { wholly: RegSet([!(whole | halves | 1 << SP.0)]), partly: RegSet([halves]), kept_bytes: 8 }
}

/// Beside [`CLOBBER_NAMES`].
pub const CLOBBERS: &[Clobbers<1>] = &[
    keeping(GENERAL, HALVES),
    keeping(MOST, HALVES),
    keeping(MOST | run(v(8), 24), 0),
    keeping(GENERAL | run(v(8), 16), 0),
    keeping(1 << FP.0, 0),
    keeping(GENERAL | run(x(18), 1), HALVES),
    keeping(SWIFT_TAIL, HALVES),
    keeping(GENERAL & !(1 << SWIFT_ERROR.0), HALVES),
    keeping(SWIFT_TAIL & !(1 << SWIFT_ERROR.0), HALVES),
];

pub const CLOBBER_NAMES: &[&str] = &[
    "csr_aarch64_aapcs",
    "csr_aarch64_rt_mostregs",
    "csr_aarch64_rt_allregs",
    "csr_aarch64_aavpcs",
    "csr_aarch64_noneregs",
    "csr_aarch64_aapcs_x18",
    "csr_aarch64_aapcs_swifttail",
    "csr_aarch64_aapcs_swifterror",
    "csr_aarch64_aapcs_swifttail_swifterror",
];

const PRESERVE_MOST: u16 = 14;
const PRESERVE_ALL: u16 = 15;
const SWIFT: u16 = 16;
const TAIL: u16 = 18;
const SWIFT_TAIL_CALLS: u16 = 20;
const PRESERVE_NONE: u16 = 21;
const WINDOWS: u16 = 79;
const VECTOR_PCS: u16 = 97;

#[derive(Clone, Copy, Default)]
pub struct Convention {
    pub number: u16,
    /// An index into [`CLOBBERS`].
    pub clobbers: u8,
}

impl Convention {
    pub fn new(
        convention: CallingConvention,
        mut parameters: impl Iterator<Item = ParamAttributes>,
        is_variadic: bool,
    ) -> Result<Self> {
        let has_error = parameters.any(|parameter| parameter.flags.contains(ParamFlags::SWIFTERROR));
        let clobbers = match (convention.0, has_error) {
            (0 | 8 | 9 | SWIFT | TAIL, _) => 7 * u8::from(has_error),
            (SWIFT_TAIL_CALLS, _) => 6 + 2 * u8::from(has_error),
            (PRESERVE_MOST, false) => 1,
            (PRESERVE_ALL, false) => 2,
            (VECTOR_PCS, false) => 3,
            (PRESERVE_NONE, false) if !is_variadic => 4,
            (WINDOWS, false) if !is_variadic => 5,
            (number, _) => return unsupported(format_args!("the calling convention cc{number}, with this signature,")),
        };
        Ok(Self { number: convention.0, clobbers })
    }

    /// That of a function which translation has accepted.
    pub fn of(cx: &Context<'_>) -> Self {
        let module = cx.shared.module;
        let Some(function) = module.global(cx.id).function() else { return Self::default() };
        let parameters = module.parameter_attributes[function.parameters.range()].iter().copied();
        Self::new(function.convention, parameters, false).unwrap_or_default()
    }

    /// The registers that a function must save before it uses them.
    pub fn callee_saved(self) -> RegSet<1> {
        RegSet([!CLOBBERS[usize::from(self.clobbers)].wholly.0[0] & !(1 << SP.0) | 1 << LR.0])
    }

    pub fn keeps_whole_vectors(self) -> bool {
        matches!(self.number, PRESERVE_ALL | VECTOR_PCS)
    }

    /// Of the registers that it must keep, those that a call with these clobbers overwrites.
    pub fn lost_in(self, clobbers: u8) -> RegSet<1> {
        let Clobbers { wholly, partly, .. } = CLOBBERS[usize::from(clobbers)];
        (self.callee_saved() - RegSet::one(LR)) & if self.keeps_whole_vectors() { wholly | partly } else { wholly }
    }

    /// Whether the callee would take its arguments off the stack.
    pub fn pops_arguments(self) -> bool {
        matches!(self.number, TAIL | SWIFT_TAIL_CALLS)
    }

    /// The numbers of the general registers that carry arguments, in order.
    pub fn argument_registers(self) -> &'static [u16] {
        match self.number {
            PRESERVE_NONE => &[20, 21, 22, 23, 24, 25, 26, 27, 28, 0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 9, 15],
            _ => &[0, 1, 2, 3, 4, 5, 6, 7],
        }
    }
}
