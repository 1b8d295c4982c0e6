//! What each keyword means.

use crate::{
    Access, ComdatKind, Flags, FloatPredicate, FunctionFlags, IntPredicate, Linkage, Op, Ordering, ParamFlags, RmwOp,
    ThreadLocal, Type,
};

/// An operation, with blanks for what follows its keyword.
#[inline]
pub(super) fn operation(word: &[u8]) -> Option<Op> {
    Some(match word {
        b"add" => Op::Add,
        b"sub" => Op::Sub,
        b"mul" => Op::Mul,
        b"udiv" => Op::UDiv,
        b"sdiv" => Op::SDiv,
        b"urem" => Op::URem,
        b"srem" => Op::SRem,
        b"shl" => Op::Shl,
        b"lshr" => Op::LShr,
        b"ashr" => Op::AShr,
        b"and" => Op::And,
        b"or" => Op::Or,
        b"xor" => Op::Xor,
        b"fneg" => Op::FNeg,
        b"fadd" => Op::FAdd,
        b"fsub" => Op::FSub,
        b"fmul" => Op::FMul,
        b"fdiv" => Op::FDiv,
        b"frem" => Op::FRem,
        b"trunc" => Op::Trunc,
        b"zext" => Op::ZExt,
        b"sext" => Op::SExt,
        b"fptrunc" => Op::FpTrunc,
        b"fpext" => Op::FpExt,
        b"fptoui" => Op::FpToUi,
        b"fptosi" => Op::FpToSi,
        b"uitofp" => Op::UiToFp,
        b"sitofp" => Op::SiToFp,
        b"ptrtoint" | b"ptrtoaddr" => Op::PtrToInt,
        b"inttoptr" => Op::IntToPtr,
        b"bitcast" => Op::Bitcast,
        b"addrspacecast" => Op::AddrSpaceCast,
        b"icmp" => Op::ICmp(IntPredicate::Eq),
        b"fcmp" => Op::FCmp(FloatPredicate::FALSE),
        b"select" => Op::Select,
        b"freeze" => Op::Freeze,
        b"phi" => Op::Phi,
        b"alloca" => Op::Alloca { allocated: Type::VOID, align: 0 },
        b"load" => Op::Load(Access::default()),
        b"store" => Op::Store(Access::default()),
        b"getelementptr" => Op::GetElementPtr { source: Type::VOID },
        b"fence" => Op::Fence(Access::default()),
        b"cmpxchg" => Op::CmpXchg { access: Access::default(), failure: Ordering::NotAtomic },
        b"atomicrmw" => Op::AtomicRmw(RmwOp::Xchg, Access::default()),
        b"extractvalue" => Op::ExtractValue { indices: 0 },
        b"insertvalue" => Op::InsertValue { indices: 0 },
        b"extractelement" => Op::ExtractElement,
        b"insertelement" => Op::InsertElement,
        b"shufflevector" => Op::ShuffleVector,
        b"va_arg" => Op::VaArg,
        b"call" | b"tail" | b"musttail" | b"notail" => Op::Call(0),
        b"landingpad" => Op::LandingPad { cleanup: false },
        b"ret" => Op::Ret,
        b"br" => Op::Br,
        b"switch" => Op::Switch,
        b"indirectbr" => Op::IndirectBr,
        b"invoke" => Op::Invoke(0),
        b"callbr" => Op::CallBr(0),
        b"resume" => Op::Resume,
        b"unreachable" => Op::Unreachable,
        b"catchpad" | b"cleanuppad" => Op::FuncletPad,
        b"catchswitch" | b"catchret" | b"cleanupret" => Op::FuncletBranch,
        _ => return None,
    })
}

pub(super) fn is_binary(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor)
        || matches!(op, FAdd | FSub | FMul | FDiv | FRem)
}

pub(super) fn is_cast(op: Op) -> bool {
    use Op::*;
    matches!(op, Trunc | ZExt | SExt | FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp)
        || matches!(op, PtrToInt | IntToPtr | Bitcast | AddrSpaceCast)
}

pub(super) fn fast_math_flags(word: &[u8]) -> Option<Flags> {
    Some(match word {
        b"nnan" => Flags::NNAN,
        b"ninf" => Flags::NINF,
        b"nsz" => Flags::NSZ,
        b"arcp" => Flags::ARCP,
        b"contract" => Flags::CONTRACT,
        b"afn" => Flags::AFN,
        b"reassoc" => Flags::REASSOC,
        b"fast" => Flags::NNAN | Flags::NINF | Flags::NSZ | Flags::ARCP | Flags::CONTRACT | Flags::AFN | Flags::REASSOC,
        _ => return None,
    })
}

pub(super) fn int_predicate(word: &[u8]) -> Option<IntPredicate> {
    use IntPredicate::*;
    Some(match word {
        b"eq" => Eq,
        b"ne" => Ne,
        b"ugt" => Ugt,
        b"uge" => Uge,
        b"ult" => Ult,
        b"ule" => Ule,
        b"sgt" => Sgt,
        b"sge" => Sge,
        b"slt" => Slt,
        b"sle" => Sle,
        _ => return None,
    })
}

pub(super) fn float_predicate(word: &[u8]) -> Option<FloatPredicate> {
    FloatPredicate::NAMES.iter().position(|name| name.as_bytes() == word).map(|index| FloatPredicate(index as u8))
}

pub(super) fn ordering(word: &[u8]) -> Option<Ordering> {
    Some(match word {
        b"unordered" => Ordering::Unordered,
        b"monotonic" => Ordering::Monotonic,
        b"acquire" => Ordering::Acquire,
        b"release" => Ordering::Release,
        b"acq_rel" => Ordering::AcqRel,
        b"seq_cst" => Ordering::SeqCst,
        _ => return None,
    })
}

pub(super) fn rmw_operation(word: &[u8]) -> Option<RmwOp> {
    Some(match word {
        b"xchg" => RmwOp::Xchg,
        b"add" => RmwOp::Add,
        b"sub" => RmwOp::Sub,
        b"and" => RmwOp::And,
        b"nand" => RmwOp::Nand,
        b"or" => RmwOp::Or,
        b"xor" => RmwOp::Xor,
        b"max" => RmwOp::Max,
        b"min" => RmwOp::Min,
        b"umax" => RmwOp::UMax,
        b"umin" => RmwOp::UMin,
        b"fadd" => RmwOp::FAdd,
        b"fsub" => RmwOp::FSub,
        b"fmax" => RmwOp::FMax,
        b"fmin" => RmwOp::FMin,
        b"uinc_wrap" => RmwOp::UIncWrap,
        b"udec_wrap" => RmwOp::UDecWrap,
        b"usub_cond" => RmwOp::USubCond,
        b"usub_sat" => RmwOp::USubSat,
        b"fmaximum" => RmwOp::FMaximum,
        b"fminimum" => RmwOp::FMinimum,
        _ => return None,
    })
}

pub(super) fn simple_type(word: &[u8]) -> Option<Type> {
    Some(match word {
        b"void" => Type::VOID,
        b"half" => Type::HALF,
        b"bfloat" => Type::BFLOAT,
        b"float" => Type::FLOAT,
        b"double" => Type::DOUBLE,
        b"fp128" => Type::FP128,
        b"x86_fp80" => Type::X86_FP80,
        b"ppc_fp128" => Type::PPC_FP128,
        b"label" => Type::LABEL,
        b"metadata" => Type::METADATA,
        b"token" => Type::TOKEN,
        b"x86_mmx" => Type::vector(Type::I64, 1),
        _ => return None,
    })
}

/// Whether a word starts a type or a constant, and so ends a list of attributes.
pub(super) fn starts_type_or_constant(word: &[u8]) -> bool {
    match word {
        [b'i', b'0'..=b'9', ..] | [b'u' | b's' | b'f', b'0', b'x', ..] => true,
        b"ptr" | b"addrspace" | b"target" | b"x86_amx" | b"true" | b"false" | b"null" | b"none" | b"undef" => true,
        b"poison" | b"zeroinitializer" | b"c" | b"splat" | b"asm" | b"blockaddress" | b"ptrauth" | b"no_cfi" => true,
        b"dso_local_equivalent" => true,
        _ => simple_type(word).is_some() || operation(word).is_some(),
    }
}

pub(super) fn linkage(word: &[u8]) -> Option<Linkage> {
    Some(match word {
        b"external" => Linkage::External,
        b"extern_weak" => Linkage::ExternWeak,
        b"available_externally" => Linkage::AvailableExternally,
        b"linkonce" | b"weak" => Linkage::Weak,
        b"linkonce_odr" | b"weak_odr" => Linkage::WeakOdr,
        b"common" => Linkage::Common,
        b"appending" => Linkage::Appending,
        b"internal" => Linkage::Internal,
        b"private" => Linkage::Private,
        _ => return None,
    })
}

pub(super) fn thread_local_model(word: &[u8]) -> Option<ThreadLocal> {
    Some(match word {
        b"localdynamic" => ThreadLocal::LocalDynamic,
        b"initialexec" => ThreadLocal::InitialExec,
        b"localexec" => ThreadLocal::LocalExec,
        _ => return None,
    })
}

pub(super) fn comdat_kind(word: &[u8]) -> Option<ComdatKind> {
    Some(match word {
        b"any" => ComdatKind::Any,
        b"exactmatch" => ComdatKind::ExactMatch,
        b"largest" => ComdatKind::Largest,
        b"nodeduplicate" | b"noduplicates" => ComdatKind::NoDeduplicate,
        b"samesize" => ComdatKind::SameSize,
        _ => return None,
    })
}

pub(super) fn calling_convention(word: &[u8]) -> Option<u16> {
    Some(match word {
        b"ccc" => 0,
        b"fastcc" => 8,
        b"coldcc" => 9,
        b"ghccc" => 10,
        b"webkit_jscc" => 12,
        b"anyregcc" => 13,
        b"preserve_mostcc" => 14,
        b"preserve_allcc" => 15,
        b"swiftcc" => 16,
        b"cxx_fast_tlscc" => 17,
        b"tailcc" => 18,
        b"cfguard_checkcc" => 19,
        b"swifttailcc" => 20,
        b"preserve_nonecc" => 21,
        b"x86_stdcallcc" => 64,
        b"x86_fastcallcc" => 65,
        b"arm_apcscc" => 66,
        b"arm_aapcscc" => 67,
        b"arm_aapcs_vfpcc" => 68,
        b"msp430_intrcc" => 69,
        b"x86_thiscallcc" => 70,
        b"ptx_kernel" => 71,
        b"ptx_device" => 72,
        b"spir_func" => 75,
        b"spir_kernel" => 76,
        b"intel_ocl_bicc" => 77,
        b"x86_64_sysvcc" => 78,
        b"win64cc" | b"x86_64_win64cc" => 79,
        b"x86_vectorcallcc" => 80,
        b"hhvmcc" => 81,
        b"hhvm_ccc" => 82,
        b"x86_intrcc" => 83,
        b"avr_intrcc" => 84,
        b"avr_signalcc" => 85,
        b"amdgpu_vs" => 87,
        b"amdgpu_gs" => 88,
        b"amdgpu_ps" => 89,
        b"amdgpu_cs" => 90,
        b"amdgpu_kernel" => 91,
        b"x86_regcallcc" => 92,
        b"amdgpu_hs" => 93,
        b"amdgpu_ls" => 95,
        b"amdgpu_es" => 96,
        b"aarch64_vector_pcs" => 97,
        b"aarch64_sve_vector_pcs" => 98,
        b"amdgpu_gfx" => 100,
        b"aarch64_sme_preservemost_from_x0" => 102,
        b"aarch64_sme_preservemost_from_x2" => 103,
        b"amdgpu_cs_chain" => 104,
        b"amdgpu_cs_chain_preserve" => 105,
        b"m68k_rtdcc" => 106,
        b"graalcc" => 107,
        b"riscv_vector_cc" => 110,
        b"aarch64_sme_preservemost_from_x1" => 111,
        b"amdgpu_gfx_whole_wave" => 124,
        b"cheriot_compartmentcallcc" => 125,
        b"cheriot_compartmentcalleecc" => 126,
        b"cheriot_librarycallcc" => 127,
        _ => return None,
    })
}

pub(super) fn parameter_flag(word: &[u8]) -> Option<ParamFlags> {
    Some(match word {
        b"zeroext" => ParamFlags::ZEROEXT,
        b"signext" => ParamFlags::SIGNEXT,
        b"inreg" => ParamFlags::INREG,
        b"byval" => ParamFlags::BYVAL,
        b"byref" => ParamFlags::BYREF,
        b"sret" => ParamFlags::SRET,
        b"nest" => ParamFlags::NEST,
        b"returned" => ParamFlags::RETURNED,
        b"noalias" => ParamFlags::NOALIAS,
        b"readonly" | b"readnone" => ParamFlags::READONLY,
        b"swiftself" => ParamFlags::SWIFTSELF,
        b"swiftasync" => ParamFlags::SWIFTASYNC,
        b"swifterror" => ParamFlags::SWIFTERROR,
        b"inalloca" | b"preallocated" => ParamFlags::INALLOCA,
        _ => return None,
    })
}

pub(super) fn function_flag(word: &[u8]) -> Option<FunctionFlags> {
    Some(match word {
        b"noreturn" => FunctionFlags::NORETURN,
        b"nounwind" => FunctionFlags::NOUNWIND,
        b"returns_twice" => FunctionFlags::RETURNS_TWICE,
        b"cold" => FunctionFlags::COLD,
        b"naked" => FunctionFlags::NAKED,
        b"optnone" => FunctionFlags::OPTNONE,
        b"optsize" => FunctionFlags::OPTSIZE,
        b"minsize" => FunctionFlags::MINSIZE,
        b"convergent" => FunctionFlags::CONVERGENT,
        b"nobuiltin" => FunctionFlags::NOBUILTIN,
        b"builtin" => FunctionFlags::BUILTIN,
        b"uwtable" => FunctionFlags::UWTABLE,
        b"ssp" => FunctionFlags::SSP,
        b"sspstrong" => FunctionFlags::SSPSTRONG,
        b"sspreq" => FunctionFlags::SSPREQ,
        b"strictfp" => FunctionFlags::STRICTFP,
        b"noimplicitfloat" => FunctionFlags::NOIMPLICITFLOAT,
        b"shadowcallstack" => FunctionFlags::SHADOWCALLSTACK,
        b"safestack" => FunctionFlags::SAFESTACK,
        b"speculative_load_hardening" => FunctionFlags::SPECULATIVE_LOAD_HARDENING,
        b"sanitize_memtag" => FunctionFlags::SANITIZE_MEMTAG,
        b"nonlazybind" => FunctionFlags::NONLAZYBIND,
        b"readnone" => FunctionFlags::NO_MEMORY,
        b"alwaysinline" => FunctionFlags::ALWAYSINLINE,
        b"noinline" => FunctionFlags::NOINLINE,
        _ => return None,
    })
}
