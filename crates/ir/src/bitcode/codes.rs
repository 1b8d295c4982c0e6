//! The numbers that the format gives to blocks, records and enumerations.

use crate::{Error, Flags, FloatPredicate, IntPredicate, Op, Ordering, Result, RmwOp, Type};

macro_rules! codes {
    ($($group:ident { $($name:ident = $value:literal),* $(,)? })*) => {
        $(pub mod $group { $(pub const $name: u32 = $value;)* })*
    };
}

codes! {
    block {
        INFO = 0, MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12,
        IDENTIFICATION = 13, VALUE_NAMES = 14, METADATA = 15, ATTACHMENTS = 16, TYPES = 17, USE_LISTS = 18,
        BUNDLE_TAGS = 21, METADATA_KINDS = 22, STRING_TABLE = 23, SYMBOL_TABLE = 25, SYNC_SCOPES = 26,
    }
    identification { PRODUCER = 1, EPOCH = 2 }
    module {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASM = 4, SECTION = 5, VARIABLE = 7, FUNCTION = 8, OLD_ALIAS = 9,
        COMDAT = 12, NAMES_OFFSET = 13, ALIAS = 14, SOURCE_FILENAME = 16, IFUNC = 18,
    }
    value_name { VALUE = 1, BLOCK = 2, FUNCTION = 3 }
    attribute { LIST = 2, GROUP = 3 }
    ty {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, LABEL = 5, OPAQUE = 6, INTEGER = 7, TYPED_POINTER = 8, HALF = 10,
        ARRAY = 11, VECTOR = 12, X86_FP80 = 13, FP128 = 14, PPC_FP128 = 15, METADATA = 16, X86_MMX = 17, STRUCT = 18,
        NAME = 19, NAMED_STRUCT = 20, FUNCTION = 21, TOKEN = 22, BFLOAT = 23, X86_AMX = 24, POINTER = 25, TARGET = 26,
    }
    constant {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6, AGGREGATE = 7, STRING = 8,
        C_STRING = 9, BINARY = 10, CAST = 11, PLAIN_GEP = 12, SELECT = 13, EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15,
        SHUFFLE = 16, COMPARE = 17, ASM_1 = 18, RESIZING_SHUFFLE = 19, INBOUNDS_GEP = 20, BLOCK_ADDRESS = 21,
        DATA = 22, ASM_2 = 23, INRANGE_INDEX_GEP = 24, UNARY = 25, POISON = 26, DSO_LOCAL_EQUIVALENT = 27, ASM_3 = 28,
        NO_CFI = 29, ASM = 30, INRANGE_GEP = 31, GEP = 32, PTRAUTH = 33, PTRAUTH_2 = 34,
    }
    metadata {
        STRING = 1, VALUE = 2, NODE = 3, NAME = 4, DISTINCT_NODE = 5, KIND = 6, NAMED_NODE = 10, ATTACHMENT = 11,
        EXPRESSION = 29, STRINGS = 35, GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39, ARGUMENT_LIST = 46,
    }
    function {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE = 8, RET = 10, BR = 11,
        SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16, ALLOCA = 19, LOAD = 20, VA_ARG = 23, EXTRACT_VALUE = 26,
        INSERT_VALUE = 27, COMPARE = 28, SELECT = 29, INDIRECT_BR = 31, SAME_LOCATION = 33, CALL = 34, LOCATION = 35,
        FENCE = 36, OLD_ATOMIC_RMW = 38, RESUME = 39, ATOMIC_LOAD = 41, GEP = 43, STORE = 44, ATOMIC_STORE = 45,
        CMPXCHG = 46, LANDING_PAD = 47, CLEANUP_RET = 48, CATCH_RET = 49, CATCH_PAD = 50, CLEANUP_PAD = 51,
        CATCH_SWITCH = 52, BUNDLE = 55, UNARY = 56, CALL_BR = 57, FREEZE = 58, ATOMIC_RMW = 59,
        BLOCK_ADDRESS_USERS = 60, FIRST_DEBUG_RECORD = 61, LAST_DEBUG_RECORD = 66,
    }
}

#[cold]
pub fn unknown(what: &str, number: impl Into<u64>) -> Error {
    Error::new(format!("{what} {} is not known", number.into()))
}

/// The item that a field picks from a table.
#[inline(always)]
pub fn pick<T: Copy>(table: &[T], field: u64, what: &str) -> Result<T> {
    usize::try_from(field).ok().and_then(|index| table.get(index)).copied().ok_or_else(|| unknown(what, field))
}

#[inline]
pub fn fast_math(field: u64) -> Flags {
    // The oldest writers have one bit for all the flags.
    let field = if field & 1 != 0 { 0xff } else { field & 0xff };
    // From `nnan` to `reassoc`, the flags stand in the same order on both sides.
    Flags::from_bits_retain((field >> 1) as u16 * Flags::NNAN.bits())
}

/// The lowest bits of `field`, if `allowed` has them, stand for the flags from `first` on.
#[inline(always)]
fn low_flags(field: u64, first: Flags, allowed: Flags) -> Flags {
    Flags::from_bits_retain((field as u16 & 3) * first.bits()) & allowed
}

const WRAPS: Flags = Flags::NUW.union(Flags::NSW);

#[inline]
pub fn binary(opcode: u64, flags: u64, ty: Type) -> Result<(Op, Flags)> {
    use Op::*;
    const NONE: Flags = Flags::empty();
    const ROWS: [(Op, Flags, Flags); 13] = [
        (Add, Flags::NUW, WRAPS),
        (Sub, Flags::NUW, WRAPS),
        (Mul, Flags::NUW, WRAPS),
        (UDiv, Flags::EXACT, Flags::EXACT),
        (SDiv, Flags::EXACT, Flags::EXACT),
        (URem, NONE, NONE),
        (SRem, NONE, NONE),
        (Shl, Flags::NUW, WRAPS),
        (LShr, Flags::EXACT, Flags::EXACT),
        (AShr, Flags::EXACT, Flags::EXACT),
        (And, NONE, NONE),
        (Or, Flags::DISJOINT, Flags::DISJOINT),
        (Xor, NONE, NONE),
    ];
    if ty.element().is_float() {
        let op = pick(&[Some(FAdd), Some(FSub), Some(FMul), None, Some(FDiv), None, Some(FRem)], opcode, "operator")?;
        return Ok((op.ok_or_else(|| unknown("operator", opcode))?, fast_math(flags)));
    }
    let (op, first, allowed) = pick(&ROWS, opcode, "operator")?;
    Ok((op, low_flags(flags, first, allowed)))
}

#[inline]
pub fn cast(opcode: u64, flags: u64) -> Result<(Op, Flags)> {
    use Op::*;
    #[rustfmt::skip]
    const OPS: [Op; 14] = [
        Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr, Bitcast, AddrSpaceCast,
        PtrToInt,
    ];
    let op = pick(&OPS, opcode, "cast")?;
    let flags = match op {
        _ if flags == 0 => Flags::empty(),
        Trunc => low_flags(flags, Flags::NUW, WRAPS),
        ZExt | UiToFp => low_flags(flags, Flags::NNEG, Flags::NNEG),
        FpTrunc | FpExt => fast_math(flags),
        _ => Flags::empty(),
    };
    Ok((op, flags))
}

#[inline]
pub fn compare(predicate: u64, flags: u64) -> Result<(Op, Flags)> {
    match predicate {
        0..16 => Ok((Op::FCmp(FloatPredicate(predicate as u8)), fast_math(flags))),
        32..42 => Ok((Op::ICmp(IntPredicate::ALL[predicate as usize - 32]), Flags::empty())),
        _ => Err(unknown("predicate", predicate)),
    }
}

/// Bit 0 is `inbounds`, which implies bit 1, `nusw`. Bit 2 is `nuw`.
#[inline]
pub fn gep_flags(field: u64) -> Flags {
    let mut flags = Flags::empty();
    flags.set(Flags::INBOUNDS, field & 1 != 0);
    flags.set(Flags::NSW, field & 3 != 0);
    flags.set(Flags::NUW, field & 4 != 0);
    flags
}

pub fn ordering(field: u64) -> Result<Ordering> {
    use Ordering::*;
    pick(&[NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst], field, "atomic ordering")
}

pub fn rmw_op(field: u64) -> Result<RmwOp> {
    use RmwOp::*;
    const OPS: [RmwOp; 21] = [
        Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin, UIncWrap, UDecWrap, USubCond,
        USubSat, FMaximum, FMinimum,
    ];
    pick(&OPS, field, "atomicrmw operation")
}

/// The base-2 logarithm of an alignment, which is stored plus one; zero stands for none.
#[inline]
pub fn alignment(field: u64) -> Result<Option<u8>> {
    if field > 33 {
        return Err(Error::new("an alignment is larger than 2^32"));
    }
    Ok((field as u8).checked_sub(1))
}

pub fn pointer(space: u64) -> Result<Type> {
    if space > Type::MAX_ADDRESS_SPACE.into() {
        return Err(unknown("address space", space));
    }
    Ok(Type::pointer(space as u32))
}

pub fn convention(field: u64) -> crate::CallingConvention {
    crate::CallingConvention(field as u16 & 0x3ff)
}
