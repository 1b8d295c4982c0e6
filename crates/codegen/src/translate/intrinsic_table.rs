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
//! | `m` | `i1`, in the same shape |
//! | `j`, `g` | other integers or floats, in the same shape |
//! | `i`, `p`, `v` | a scalar integer, a pointer, void |
//! | `b` | `i8` |
//! | `c` | an integer constant |
//! | `?` | anything |
//! | `*` | any further parameters |

use tercet_ir::{Global, Scope, Type, Value};
use tercet_mir::Opcode;
use tercet_mir::generic::*;

use super::derived::FixedPoint;
use super::float::Routines;
use super::masked::Masked;
use super::shuffle::Rearrangement;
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
    SinCos,
    Canonicalize,
    /// Like the opcode, but a signalling NaN counts as a quiet one.
    NumberExtreme(Opcode),
    /// Between a float and the bits of a `half`.
    HalfBits,
    /// The operation is in the name.
    Constrained,
    SaturatingShift {
        signed: bool,
    },
    Fixed(FixedPoint),
    Rearrange(Rearrangement),
    MaskedAccess(Masked),
    Compress,
    /// An elementwise operation on this many arguments, and then a mask and a length.
    Predicated(Opcode, u8),
    LaneNumbers,
    ActiveLanes,
    /// Gives this number.
    Answer(i64),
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

pub(super) const CONSTRAINED: &str = "experimental.constrained.";

pub(super) fn shared_intrinsic(name: &str) -> Option<(Intrinsic, &'static str)> {
    use Intrinsic::*;
    let (binary, float) = (|opcode| (Elementwise(opcode, 2), "III"), |opcode| (Elementwise(opcode, 1), "FF"));
    let floats = |opcode| (Elementwise(opcode, 2), "FFF");
    let fixed = |divides, signed| (Fixed(FixedPoint { divides, signed, saturates: name.ends_with("sat") }), "IIIc");
    let has_factor = |stem| matches!(name.strip_prefix(stem).map(str::as_bytes), Some([b'2'..=b'8']));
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
        "ushl.sat" => (SaturatingShift { signed: false }, "III"),
        "sshl.sat" => (SaturatingShift { signed: true }, "III"),
        "umul.fix" | "umul.fix.sat" => fixed(false, false),
        "smul.fix" | "smul.fix.sat" => fixed(false, true),
        "udiv.fix" | "udiv.fix.sat" => fixed(true, false),
        "sdiv.fix" | "sdiv.fix.sat" => fixed(true, true),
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
        "minimumnum" => (NumberExtreme(G_FMINNUM), "FFF"),
        "maximumnum" => (NumberExtreme(G_FMAXNUM), "FFF"),
        "canonicalize" => (Canonicalize, "FF"),
        "convert.to.fp16" => (HalfBits, "jF"),
        "convert.from.fp16" => (HalfBits, "Fj"),
        "sincos" => (SinCos, "?F"),
        "fma" => (Elementwise(G_FMA, 3), "FFFF"),
        "fmuladd" => (MultiplyAdd, "FFFF"),
        "modf" => (Modf, "?F"),
        "frexp" => (Frexp, "?F"),
        "experimental.cttz.elts" => (FirstSetLane, "iIc"),
        "vector.partial.reduce.add" | "experimental.vector.partial.reduce.add" => (PartialSums, "II?"),
        "vector.partial.reduce.fadd" => (PartialSums, "FF?"),
        "eh.typeid.for" => (TypeId, "ip"),
        "is.fpclass" => (IsFpClass, "mFc"),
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
        "vector.reverse" | "experimental.vector.reverse" => (Rearrange(Rearrangement::Reverse), "VV"),
        "vector.extract" | "experimental.vector.extract" => (Rearrange(Rearrangement::Extract), "?Vc"),
        "vector.insert" | "experimental.vector.insert" => (Rearrange(Rearrangement::Insert), "VV?c"),
        "vector.splice" | "vector.splice.left" | "experimental.vector.splice" => {
            (Rearrange(Rearrangement::Splice { backward: false }), "VVVi")
        }
        "vector.splice.right" => (Rearrange(Rearrangement::Splice { backward: true }), "VVVi"),
        _ if has_factor("vector.interleave") => (Rearrange(Rearrangement::Interleave), "?VV*"),
        _ if has_factor("vector.deinterleave") => (Rearrange(Rearrangement::Deinterleave), "?V"),
        "experimental.vector.compress" => (Compress, "VVmV"),
        _ if name.starts_with("vp.") => return predicated(&name[3..]),
        "stepvector" | "experimental.stepvector" => (LaneNumbers, "I"),
        "get.active.lane.mask" => (ActiveLanes, "?II"),
        "masked.load" | "masked.store" => (MaskedAccess(Masked::Consecutive), "????*"),
        "masked.gather" | "masked.scatter" => (MaskedAccess(Masked::Scattered), "????*"),
        "masked.expandload" | "masked.compressstore" => (MaskedAccess(Masked::Packed), "????"),
        "allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition" => (Answer(1), "i*"),
        "invariant.start" => (Answer(0), "p*"),
        _ if name.starts_with(CONSTRAINED) => (Constrained, "??*"),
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

/// The `llvm.vp` intrinsics that work lane by lane. `name` is the operation's.
fn predicated(name: &str) -> Option<(Intrinsic, &'static str)> {
    #[rustfmt::skip]
    const INSTRUCTIONS: [(&str, Opcode); 18] = [
        ("add", G_ADD), ("sub", G_SUB), ("mul", G_MUL), ("udiv", G_UDIV), ("sdiv", G_SDIV), ("urem", G_UREM),
        ("srem", G_SREM), ("shl", G_SHL), ("lshr", G_LSHR), ("ashr", G_ASHR), ("and", G_AND), ("or", G_OR),
        ("xor", G_XOR), ("fadd", G_FADD), ("fsub", G_FSUB), ("fmul", G_FMUL), ("fdiv", G_FDIV), ("frem", G_FREM),
    ];
    let (opcode, count) = match INSTRUCTIONS.iter().find(|row| row.0 == name) {
        Some(row) => (row.1, 2),
        None if name == "fneg" => (G_FNEG, 1),
        None if name.starts_with("vp.") || name == "bswap" => return None,
        None => match shared_intrinsic(name)? {
            (Intrinsic::Elementwise(opcode, count), signature) if !signature.ends_with('i') => (opcode, count),
            _ => return None,
        },
    };
    let signatures = if opcode >= G_FADD { ["FFmi", "FFFmi", "FFFFmi"] } else { ["IImi", "IIImi", "IIIImi"] };
    Some((Intrinsic::Predicated(opcode, count), signatures[usize::from(count) - 1]))
}

/// Whether a part of a name spells a type, as `i32`, `v4f32`, `p0` and `sl_i32i1s` do.
pub fn is_type_suffix(part: &str) -> bool {
    let digits = part.trim_start_matches(|letter: char| letter.is_ascii_lowercase());
    let letters = &part[..part.len() - digits.len()];
    part.starts_with("sl_")
        || part == "ptr"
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
            b'm' => same_shape && ty.element() == Type::I1,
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
