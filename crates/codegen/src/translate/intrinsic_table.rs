//! The intrinsics that all targets share: their names and signatures.
//!
//! A signature has a letter for the result and one for each parameter:
//!
//! | letter | type |
//! |---|---|
//! | `I`, `F` | integers or floats, scalar or vector; every capital letter stands for one and the same type |
//! | `V`, `T` | a vector; any type |
//! | `e` | the lane type of that one type |
//! | `o` | a struct of that type and its `i1` |
//! | `j`, `g` | other integers or floats, in the same shape |
//! | `i`, `p`, `v` | a scalar integer, a pointer, void |
//! | `b` | `i8` |
//! | `c` | an integer constant |
//! | `?` | anything |
//! | `*` | any further parameters |

use tercet_ir::{Global, Scope, Type, Value};
use tercet_mir::Opcode;
use tercet_mir::generic::*;

use super::float::Routines;
use crate::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    Ignored,
    Lifetime(Opcode),
    /// Gives its first argument.
    Identity,
    /// The opcode, on this many of the arguments.
    Elementwise(Opcode, u8),
    /// The opcode, and whether it is signed.
    WithOverflow(Opcode, bool),
    Reduce(Opcode),
    Library(&'static Routines),
    /// Rounds with the opcode, and converts to a signed integer.
    RoundToInt(Opcode),
    FunnelShift {
        left: bool,
    },
    ThreeWay {
        signed: bool,
    },
    SaturatingToInt {
        signed: bool,
    },
    MultiplyAdd,
    IsFpClass,
    TypeId,
    Modf,
    Frexp,
    FirstSetLane,
    PartialSums,
    Copy {
        may_overlap: bool,
        always_inline: bool,
    },
    Fill {
        always_inline: bool,
    },
    LoadRelative,
    PointerMask,
    IsConstant,
    ObjectSize,
    Prefetch,
    /// The opcode, on the arguments as they are.
    Plain(Opcode),
    VaStart,
    VaCopy,
    Target(u16),
}

/// What the name of a global says about calls to it.
#[derive(Clone, Copy)]
pub(crate) enum Known {
    Nothing,
    Intrinsic(Intrinsic, &'static str),
    UnknownIntrinsic,
    /// `bcmp`
    BlockComparison,
    /// See [`Target::is_query`].
    Query,
}

macro_rules! library {
    ($name:literal) => {
        Library(&[concat!($name, "f"), $name, concat!($name, "l")])
    };
}

fn shared_intrinsic(name: &str) -> Option<(Intrinsic, &'static str)> {
    use Intrinsic::*;
    let (binary, float) = (|opcode| (Elementwise(opcode, 2), "III"), |opcode| (Elementwise(opcode, 1), "FF"));
    let floats = |opcode| (Elementwise(opcode, 2), "FFF");
    Some(match name {
        "lifetime.start" => (Lifetime(LIFETIME_START), "v?*"),
        "lifetime.end" => (Lifetime(LIFETIME_END), "v?*"),
        "assume"
        | "experimental.noalias.scope.decl"
        | "donothing"
        | "sideeffect"
        | "invariant.end"
        | "var.annotation"
        | "pseudoprobe"
        | "fake.use"
        | "va_end" => (Ignored, "v*"),
        "threadlocal.address" => (Identity, "TT"),
        "expect" | "expect.with.probability" | "annotation" => (Identity, "II*"),
        "ssa.copy" | "arithmetic.fence" | "launder.invariant.group" | "strip.invariant.group" | "ptr.annotation" => {
            (Identity, "TT*")
        }
        "smin" => binary(G_SMIN),
        "smax" => binary(G_SMAX),
        "umin" => binary(G_UMIN),
        "umax" => binary(G_UMAX),
        "uadd.sat" => binary(G_UADDSAT),
        "sadd.sat" => binary(G_SADDSAT),
        "usub.sat" => binary(G_USUBSAT),
        "ssub.sat" => binary(G_SSUBSAT),
        "abs" => (Elementwise(G_ABS, 1), "IIi"),
        "ctlz" => (Elementwise(G_CTLZ, 1), "IIi"),
        "cttz" => (Elementwise(G_CTTZ, 1), "IIi"),
        "ctpop" => (Elementwise(G_CTPOP, 1), "II"),
        "bswap" => (Elementwise(G_BSWAP, 1), "II"),
        "bitreverse" => (Elementwise(G_BITREVERSE, 1), "II"),
        "fshl" => (FunnelShift { left: true }, "IIII"),
        "fshr" => (FunnelShift { left: false }, "IIII"),
        "scmp" => (ThreeWay { signed: true }, "jII"),
        "ucmp" => (ThreeWay { signed: false }, "jII"),
        "uadd.with.overflow" => (WithOverflow(G_ADD, false), "oII"),
        "sadd.with.overflow" => (WithOverflow(G_ADD, true), "oII"),
        "usub.with.overflow" => (WithOverflow(G_SUB, false), "oII"),
        "ssub.with.overflow" => (WithOverflow(G_SUB, true), "oII"),
        "umul.with.overflow" => (WithOverflow(G_MUL, false), "oII"),
        "smul.with.overflow" => (WithOverflow(G_MUL, true), "oII"),
        "fabs" => float(G_FABS),
        "sqrt" => float(G_FSQRT),
        "floor" => float(G_FFLOOR),
        "ceil" => float(G_FCEIL),
        "trunc" => float(G_INTRINSIC_TRUNC),
        "round" => float(G_INTRINSIC_ROUND),
        "roundeven" => float(G_INTRINSIC_ROUNDEVEN),
        "rint" => float(G_FRINT),
        "nearbyint" => float(G_FNEARBYINT),
        "copysign" => floats(G_FCOPYSIGN),
        "minnum" => floats(G_FMINNUM),
        "maxnum" => floats(G_FMAXNUM),
        "minimum" => floats(G_FMINIMUM),
        "maximum" => floats(G_FMAXIMUM),
        "fma" => (Elementwise(G_FMA, 3), "FFFF"),
        "fmuladd" => (MultiplyAdd, "FFFF"),
        "modf" => (Modf, "?F"),
        "frexp" => (Frexp, "?F"),
        "experimental.cttz.elts" => (FirstSetLane, "iIc"),
        "vector.partial.reduce.add" | "experimental.vector.partial.reduce.add" => (PartialSums, "II?"),
        "eh.typeid.for" => (TypeId, "ip"),
        "is.fpclass" => (IsFpClass, "jFc"),
        "lround" | "llround" => (RoundToInt(G_INTRINSIC_ROUND), "jF"),
        "lrint" | "llrint" => (RoundToInt(G_FRINT), "jF"),
        "fptosi.sat" => (SaturatingToInt { signed: true }, "jF"),
        "fptoui.sat" => (SaturatingToInt { signed: false }, "jF"),
        "sin" => (library!("sin"), "FF"),
        "cos" => (library!("cos"), "FF"),
        "tan" => (library!("tan"), "FF"),
        "asin" => (library!("asin"), "FF"),
        "acos" => (library!("acos"), "FF"),
        "atan" => (library!("atan"), "FF"),
        "sinh" => (library!("sinh"), "FF"),
        "cosh" => (library!("cosh"), "FF"),
        "tanh" => (library!("tanh"), "FF"),
        "exp" => (library!("exp"), "FF"),
        "exp2" => (library!("exp2"), "FF"),
        "exp10" => (library!("exp10"), "FF"),
        "log" => (library!("log"), "FF"),
        "log2" => (library!("log2"), "FF"),
        "log10" => (library!("log10"), "FF"),
        "pow" => (library!("pow"), "FFF"),
        "atan2" => (library!("atan2"), "FFF"),
        "ldexp" => (library!("ldexp"), "FFj"),
        "powi" => (Library(&["__powisf2", "__powidf2", "__powitf2"]), "FFi"),
        "vector.reduce.add" => (Reduce(G_ADD), "eI"),
        "vector.reduce.mul" => (Reduce(G_MUL), "eI"),
        "vector.reduce.and" => (Reduce(G_AND), "eI"),
        "vector.reduce.or" => (Reduce(G_OR), "eI"),
        "vector.reduce.xor" => (Reduce(G_XOR), "eI"),
        "vector.reduce.smin" => (Reduce(G_SMIN), "eI"),
        "vector.reduce.smax" => (Reduce(G_SMAX), "eI"),
        "vector.reduce.umin" => (Reduce(G_UMIN), "eI"),
        "vector.reduce.umax" => (Reduce(G_UMAX), "eI"),
        "vector.reduce.fadd" => (Reduce(G_FADD), "eeF"),
        "vector.reduce.fmul" => (Reduce(G_FMUL), "eeF"),
        "vector.reduce.fmin" => (Reduce(G_FMINNUM), "eF"),
        "vector.reduce.fmax" => (Reduce(G_FMAXNUM), "eF"),
        "vector.reduce.fminimum" => (Reduce(G_FMINIMUM), "eF"),
        "vector.reduce.fmaximum" => (Reduce(G_FMAXIMUM), "eF"),
        "memcpy" => (Copy { may_overlap: false, always_inline: false }, "vppic*"),
        "memcpy.inline" => (Copy { may_overlap: false, always_inline: true }, "vppic"),
        "memmove" => (Copy { may_overlap: true, always_inline: false }, "vppic*"),
        "memset" => (Fill { always_inline: false }, "vpbic*"),
        "memset.inline" => (Fill { always_inline: true }, "vpbic"),
        "load.relative" => (LoadRelative, "ppi"),
        "ptrmask" => (PointerMask, "ppi"),
        "is.constant" => (IsConstant, "i?"),
        "objectsize" => (ObjectSize, "ipc*"),
        "prefetch" => (Prefetch, "vpccc"),
        "trap" => (Plain(G_TRAP), "v"),
        "debugtrap" => (Plain(G_DEBUGTRAP), "v"),
        "stacksave" => (Plain(G_STACKSAVE), "p"),
        "stackrestore" => (Plain(G_STACKRESTORE), "vp"),
        "va_start" => (VaStart, "vp"),
        "va_copy" => (VaCopy, "vpp"),
        _ => return None,
    })
}

/// Whether a part of a name spells a type, as `i32`, `v4f32`, `p0` and `sl_i32i1s` do.
pub fn is_type_suffix(part: &str) -> bool {
    let digits = part.trim_start_matches(|letter: char| letter.is_ascii_lowercase());
    let letters = &part[..part.len() - digits.len()];
    part.starts_with("sl_")
        || matches!(letters, "" | "i" | "f" | "fp" | "bf" | "p" | "v" | "a" | "nxv")
            && digits.starts_with(|c: char| c.is_ascii_digit())
}

pub(crate) fn recognize(global: &Global<'_>, target: &dyn Target) -> Known {
    if target.is_query(&global.name) && !global.is_defined() {
        return Known::Query;
    }
    let Some(name) = global.name.strip_prefix(b"llvm.") else {
        return if *global.name == *b"bcmp" && !global.is_defined() { Known::BlockComparison } else { Known::Nothing };
    };
    let mut name = std::str::from_utf8(name).unwrap_or_default();
    loop {
        let own = target.find_intrinsic(name).map(|own| (Intrinsic::Target(own.number), own.signature));
        if let Some((intrinsic, signature)) = own.or_else(|| shared_intrinsic(name)) {
            return Known::Intrinsic(intrinsic, signature);
        }
        match name.rsplit_once('.') {
            Some((stem, suffix)) if is_type_suffix(suffix) => name = stem,
            _ => return Known::UnknownIntrinsic,
        }
    }
}

/// Whether a call fits a signature.
pub(super) fn fits(scope: Scope<'_>, signature: &str, result: Type, arguments: &[Value]) -> bool {
    let letters = signature.trim_end_matches('*').as_bytes();
    let ty = |index: usize| if index == 0 { result } else { scope.type_of(arguments[index - 1]) };
    if arguments.len() + 1 < letters.len() || arguments.len() + 1 > letters.len() && letters.len() == signature.len() {
        return false;
    }
    let main = letters.iter().position(u8::is_ascii_uppercase).map_or(Type::VOID, ty);
    letters.iter().enumerate().all(|(index, letter)| {
        let ty = ty(index);
        let same_shape = ty.is_vector() == main.is_vector() && ty.lanes() == main.lanes();
        match letter {
            b'I' => ty == main && ty.element().is_int(),
            b'F' => ty == main && ty.element().is_float(),
            b'V' => ty == main && ty.is_vector(),
            b'T' => ty == main,
            b'e' => main.is_vector() && ty == main.element(),
            b'o' => scope.types().members(ty) == [main, main.with_element(Type::I1)],
            b'j' => same_shape && ty.element().is_int(),
            b'g' => same_shape && ty.element().is_float(),
            b'i' => ty.is_int(),
            b'b' => ty == Type::I8,
            b'p' => ty.is_pointer(),
            b'v' => ty == Type::VOID,
            b'c' => ty.is_int() && index > 0 && scope.bits(arguments[index - 1]).is_some(),
            _ => true,
        }
    })
}
