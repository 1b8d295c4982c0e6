//! The names of the intrinsics that the target lowers itself.

use tercet_amdgpu_isa::Op::{self, *};
use tercet_amdgpu_isa::{Modifier, ROWS};
use tercet_codegen::TargetIntrinsic;
use tercet_ir::RmwOp;
use tercet_mir::generic::*;

use self::Kind::*;
use super::direct::Argument::{self, Bits, Field, Old, Source};
use super::math::Math as M;
use super::{buffer, image, matrix};
use crate::abi::inputs::Input as I;
use crate::space;

#[derive(Clone, Copy)]
pub enum Kind {
    Input(I),
    ItemId(usize),
    HiddenArguments,
    WaveSize,
    StaticLds,
    /// One of these instructions, by the width of the first argument. An `i1` after its sources is `clamp`.
    Pure(&'static [Op]),
    /// The same, for one that tells lanes apart or works across them.
    Convergent(Op),
    /// An instruction with an effect. Its first argument, if it has an immediate, is that.
    Effect(Op),
    /// An instruction with no effect, and what each argument is to it.
    Arranged(Op, &'static [Argument]),
    Math(M),
    Ballot,
    InverseBallot,
    /// A ballot of a comparison.
    Compare,
    FirstLane,
    /// An older spelling of `atomicrmw`.
    Atomic(RmwOp),
    /// Of all active lanes, by this operation.
    Reduce(tercet_mir::Opcode),
    /// Its first argument, since no intrinsic is supported that reads what inactive lanes get.
    ActiveLanes,
    ReadLane,
    WriteLane,
    Permute(Op),
    Swap(Op),
    Transposed(Op),
    Dpp,
    Dpp8,
    Swizzle,
    Barrier,
    /// A barrier among waves of any work-groups, or its initialization.
    WaveSync(Op),
    SchedulingBarrier,
    AwaitLoads,
    Ignored,
    IsIn(u32),
    Trap,
    PointerMask,
    Stack,
    MakeResource,
    Buffer(buffer::Form),
    Image(image::Form),
    Matrix(Op),
}

const CLAMP: Argument = Bits(Modifier::Clamp, 1);
const HIGH_HALF: Argument = Bits(Modifier::OpSel, 8);
const BYTE: Argument = Bits(Modifier::ByteSelect, 3);
const WITH_SIGNS: &[Argument] = &[Bits(Modifier::Neg, 1), Source, Bits(Modifier::Neg, 2), Source, Source, CLAMP];
const LANES: &[Argument] = &[Old, Source, Source, Bits(Modifier::OpSel, 1), Bits(Modifier::OpSel, 2)];
const SCALED_BYTE: &[Argument] = &[Source, Source, Field(8)];
const SCALED_HALF: &[Argument] = &[Source, Source, Field(16)];
const SCALE_TWO: &[Argument] = &[Old, Source, Source, Source, HIGH_HALF];
const SCALE_PAIR: &[Argument] = &[Old, Source, Source, HIGH_HALF];

/// Each name is without `llvm.amdgcn.`, and has its signature.
#[rustfmt::skip]
const OWN: &[(&str, &str, Kind)] = &[
    ("workitem.id.x", "i", ItemId(0)), ("workitem.id.y", "i", ItemId(1)), ("workitem.id.z", "i", ItemId(2)),
    ("workgroup.id.x", "i", Input(I::GroupX)), ("workgroup.id.y", "i", Input(I::GroupY)),
    ("workgroup.id.z", "i", Input(I::GroupZ)), ("wave.id", "i", Input(I::WaveId)),
    ("dispatch.ptr", "p", Input(I::Dispatch)), ("queue.ptr", "p", Input(I::Queue)),
    ("kernarg.segment.ptr", "p", Input(I::Arguments)), ("dispatch.id", "i", Input(I::DispatchId)),
    ("implicitarg.ptr", "p", HiddenArguments), ("wavefrontsize", "i", WaveSize), ("groupstaticsize", "i", StaticLds),
    ("is.shared", "ip", IsIn(space::LOCAL)), ("is.private", "ip", IsIn(space::PRIVATE)),

    ("rcp", "FF", Pure(&[V_RCP_F16, V_RCP_F32, V_RCP_F64])), ("rsq", "FF", Pure(&[V_RSQ_F16, V_RSQ_F32, V_RSQ_F64])),
    ("sqrt", "FF", Pure(&[V_SQRT_F16, V_SQRT_F32, V_SQRT_F64])),
    ("exp2", "FF", Pure(&[V_EXP_F16, V_EXP_F32])), ("log", "FF", Pure(&[V_LOG_F16, V_LOG_F32])),
    ("sin", "FF", Pure(&[V_SIN_F16, V_SIN_F32])), ("cos", "FF", Pure(&[V_COS_F16, V_COS_F32])),
    ("fract", "FF", Pure(&[V_FRACT_F16, V_FRACT_F32, V_FRACT_F64])),
    ("frexp.mant", "FF", Pure(&[V_FREXP_MANT_F16, V_FREXP_MANT_F32, V_FREXP_MANT_F64])),
    ("frexp.exp", "iF", Pure(&[V_FREXP_EXP_I16_F16, V_FREXP_EXP_I32_F32, V_FREXP_EXP_I32_F64])),
    ("class", "iFi", Pure(&[V_CMP_CLASS_F16, V_CMP_CLASS_F32, V_CMP_CLASS_F64])),
    ("div.fixup", "FFFF", Pure(&[V_DIV_FIXUP_F16, V_DIV_FIXUP_F32, V_DIV_FIXUP_F64])),
    ("fmed3", "FFFF", Pure(&[V_MED3_F16, V_MED3_F32])), ("trig.preop", "FFi", Pure(&[V_TRIG_PREOP_F64])),
    ("fmul.legacy", "FFF", Pure(&[V_MUL_LEGACY_F32])), ("fmad.ftz", "FFFF", Pure(&[V_MAD_F16, V_MAD_F32])),
    ("cvt.pkrtz", "?FF", Pure(&[V_CVT_PKRTZ_F16_F32])),
    ("cvt.pk.u16", "?II", Pure(&[V_CVT_PK_U16_U32])), ("cvt.pk.i16", "?II", Pure(&[V_CVT_PK_I16_I32])),
    ("ubfe", "IIII", Pure(&[V_BFE_U32])), ("sbfe", "IIII", Pure(&[V_BFE_I32])), ("sffbh", "II", Pure(&[V_FFBH_I32])),
    ("perm", "IIII", Pure(&[V_PERM_B32])), ("alignbyte", "IIII", Pure(&[V_ALIGNBYTE_B32])),
    ("lerp", "IIII", Pure(&[V_LERP_U8])), ("sad.u8", "IIII", Pure(&[V_SAD_U8])),
    ("mul.u24", "III", Pure(&[V_MUL_U32_U24])), ("mul.i24", "III", Pure(&[V_MUL_I32_I24])),
    ("mulhi.u24", "III", Pure(&[V_MUL_HI_U32_U24])), ("mulhi.i24", "III", Pure(&[V_MUL_HI_I32_I24])),
    ("udot4", "IIIIc", Pure(&[V_DOT4_U32_U8])), ("sdot4", "IIIIc", Pure(&[V_DOT4_I32_I8])),
    ("udot8", "IIIIc", Pure(&[V_DOT8_U32_U4])), ("sdot8", "IIIIc", Pure(&[V_DOT8_I32_I4])),
    ("udot2", "I??Ic", Pure(&[V_DOT2_U32_U16])), ("sdot2", "I??Ic", Pure(&[V_DOT2_I32_I16])),
    ("sudot4", "IcIcIIc", Arranged(V_DOT4_I32_IU8, WITH_SIGNS)), ("sudot8", "IcIcIIc", Arranged(V_DOT8_I32_IU4, WITH_SIGNS)),
    ("fdot2", "F??Fc", Pure(&[V_DOT2_F32_F16])), ("fdot2.f32.bf16", "F??Fc", Pure(&[V_DOT2_F32_BF16])),
    ("fdot2.f16.f16", "F??F", Pure(&[V_DOT2_F16_F16])), ("fdot2.bf16.bf16", "F??F", Pure(&[V_DOT2_BF16_BF16])),
    ("dot4.f32.fp8.fp8", "FiiF", Pure(&[V_DOT4_F32_FP8_FP8])), ("dot4.f32.fp8.bf8", "FiiF", Pure(&[V_DOT4_F32_FP8_BF8])),
    ("dot4.f32.bf8.fp8", "FiiF", Pure(&[V_DOT4_F32_BF8_FP8])), ("dot4.f32.bf8.bf8", "FiiF", Pure(&[V_DOT4_F32_BF8_BF8])),
    ("sad.u16", "IIII", Pure(&[V_SAD_U16])), ("sad.hi.u8", "IIII", Pure(&[V_SAD_HI_U8])),
    ("msad.u8", "IIII", Pure(&[V_MSAD_U8])), ("prng.b32", "II", Pure(&[V_PRNG_B32])),
    ("qsad.pk.u16.u8", "IIiI", Pure(&[V_QSAD_PK_U16_U8])), ("mqsad.pk.u16.u8", "IIiI", Pure(&[V_MQSAD_PK_U16_U8])),
    ("bitop3", "IIIIc", Arranged(V_BITOP3_B32, &[Source, Source, Source, Bits(Modifier::TruthTable, 255)])),
    ("cubeid", "FFFF", Pure(&[V_CUBEID_F32])), ("cubema", "FFFF", Pure(&[V_CUBEMA_F32])),
    ("cubesc", "FFFF", Pure(&[V_CUBESC_F32])), ("cubetc", "FFFF", Pure(&[V_CUBETC_F32])),
    ("cvt.pknorm.i16", "?FF", Pure(&[V_CVT_PKNORM_I16_F32])), ("cvt.pknorm.u16", "?FF", Pure(&[V_CVT_PKNORM_U16_F32])),
    ("cvt.pk.u8.f32", "iFii", Pure(&[V_CVT_PK_U8_F32])),

    ("cvt.f32.fp8", "Fic", Arranged(V_CVT_F32_FP8, &[Source, Field(8)])),
    ("cvt.pk.f32.fp8", "?ic", Arranged(V_CVT_PK_F32_FP8, &[Source, Field(16)])),
    ("cvt.pk.fp8.f32", "iFFic", Arranged(V_CVT_PK_FP8_F32, &[Source, Source, Old, HIGH_HALF])),
    ("cvt.sr.fp8.f32", "iFiic", Arranged(V_CVT_SR_FP8_F32, &[Source, Source, Old, BYTE])),
    ("cvt.scalef32.f32.fp8", "FiFc", Arranged(V_CVT_SCALEF32_F32_FP8, SCALED_BYTE)),
    ("cvt.scalef32.pk.fp8.f32", "??FFFc", Arranged(V_CVT_SCALEF32_PK_FP8_F32, SCALE_TWO)),
    ("cvt.scalef32.pk.f32.fp8", "?iFc", Arranged(V_CVT_SCALEF32_PK_F32_FP8, SCALED_HALF)),
    ("cvt.scalef32.pk.f16.fp8", "?iFc", Arranged(V_CVT_SCALEF32_PK_F16_FP8, SCALED_HALF)),
    ("cvt.scalef32.pk.bf16.fp8", "?iFc", Arranged(V_CVT_SCALEF32_PK_BF16_FP8, SCALED_HALF)),
    ("cvt.scalef32.pk.fp8.f16", "???Fc", Arranged(V_CVT_SCALEF32_PK_FP8_F16, SCALE_PAIR)),
    ("cvt.scalef32.pk.fp8.bf16", "???Fc", Arranged(V_CVT_SCALEF32_PK_FP8_BF16, SCALE_PAIR)),
    ("cvt.f32.bf8", "Fic", Arranged(V_CVT_F32_BF8, &[Source, Field(8)])),
    ("cvt.pk.f32.bf8", "?ic", Arranged(V_CVT_PK_F32_BF8, &[Source, Field(16)])),
    ("cvt.pk.bf8.f32", "iFFic", Arranged(V_CVT_PK_BF8_F32, &[Source, Source, Old, HIGH_HALF])),
    ("cvt.sr.bf8.f32", "iFiic", Arranged(V_CVT_SR_BF8_F32, &[Source, Source, Old, BYTE])),
    ("cvt.scalef32.f32.bf8", "FiFc", Arranged(V_CVT_SCALEF32_F32_BF8, SCALED_BYTE)),
    ("cvt.scalef32.pk.bf8.f32", "??FFFc", Arranged(V_CVT_SCALEF32_PK_BF8_F32, SCALE_TWO)),
    ("cvt.scalef32.pk.f32.bf8", "?iFc", Arranged(V_CVT_SCALEF32_PK_F32_BF8, SCALED_HALF)),
    ("cvt.scalef32.pk.f16.bf8", "?iFc", Arranged(V_CVT_SCALEF32_PK_F16_BF8, SCALED_HALF)),
    ("cvt.scalef32.pk.bf16.bf8", "?iFc", Arranged(V_CVT_SCALEF32_PK_BF16_BF8, SCALED_HALF)),
    ("cvt.scalef32.pk.bf8.f16", "???Fc", Arranged(V_CVT_SCALEF32_PK_BF8_F16, SCALE_PAIR)),
    ("cvt.scalef32.pk.bf8.bf16", "???Fc", Arranged(V_CVT_SCALEF32_PK_BF8_BF16, SCALE_PAIR)),
    ("cvt.scalef32.pk.f32.fp4", "?iFc", Arranged(V_CVT_SCALEF32_PK_F32_FP4, SCALED_BYTE)),
    ("cvt.scalef32.pk.f16.fp4", "?iFc", Arranged(V_CVT_SCALEF32_PK_F16_FP4, SCALED_BYTE)),
    ("cvt.scalef32.pk.bf16.fp4", "?iFc", Arranged(V_CVT_SCALEF32_PK_BF16_FP4, SCALED_BYTE)),
    ("cvt.scalef32.pk.fp4.f32", "iiFFFc", Arranged(V_CVT_SCALEF32_PK_FP4_F32, &[Old, Source, Source, Source, BYTE])),

    ("permlane16.var", "IIIIcc", Arranged(V_PERMLANE16_VAR_B32, LANES)),
    ("permlanex16.var", "IIIIcc", Arranged(V_PERMLANEX16_VAR_B32, LANES)), ("mov.dpp8", "TTc", Dpp8),
    ("permlane16.swap", "?IIcc", Swap(V_PERMLANE16_SWAP_B32)), ("permlane32.swap", "?IIcc", Swap(V_PERMLANE32_SWAP_B32)),
    ("ds.read.tr4.b64", "?p", Transposed(DS_READ_B64_TR_B4)), ("ds.read.tr6.b96", "?p", Transposed(DS_READ_B96_TR_B6)),
    ("ds.read.tr8.b64", "?p", Transposed(DS_READ_B64_TR_B8)), ("ds.read.tr16.b64", "?p", Transposed(DS_READ_B64_TR_B16)),
    ("global.load.tr.b64", "?p", Transposed(GLOBAL_LOAD_TR_B64)), ("global.load.tr.b128", "?p", Transposed(GLOBAL_LOAD_TR_B128)),

    ("mbcnt.lo", "III", Convergent(V_MBCNT_LO_U32_B32)), ("mbcnt.hi", "III", Convergent(V_MBCNT_HI_U32_B32)),
    ("ds.permute", "III", Convergent(DS_PERMUTE_B32)), ("ds.bpermute", "III", Convergent(DS_BPERMUTE_B32)),
    ("ds.swizzle", "IIc", Swizzle), ("ballot", "ii", Ballot), ("inverse.ballot", "ii", InverseBallot),
    ("icmp", "iTTc", Compare), ("fcmp", "iFFc", Compare),
    ("atomic.inc", "IpI*", Atomic(RmwOp::UIncWrap)), ("atomic.dec", "IpI*", Atomic(RmwOp::UDecWrap)),
    ("atomic.cond.sub.u32", "IpI", Atomic(RmwOp::USubCond)), ("global.atomic.csub", "IpI", Atomic(RmwOp::USubSat)),
    ("ds.fadd", "FpF*", Atomic(RmwOp::FAdd)), ("ds.fmin", "FpF*", Atomic(RmwOp::FMin)), ("ds.fmax", "FpF*", Atomic(RmwOp::FMax)),
    ("global.atomic.fadd", "FpF", Atomic(RmwOp::FAdd)), ("flat.atomic.fadd", "FpF", Atomic(RmwOp::FAdd)),
    ("global.atomic.fmin", "FpF", Atomic(RmwOp::FMin)), ("flat.atomic.fmin", "FpF", Atomic(RmwOp::FMin)),
    ("global.atomic.fmax", "FpF", Atomic(RmwOp::FMax)), ("flat.atomic.fmax", "FpF", Atomic(RmwOp::FMax)),
    ("wave.reduce.add", "IIc", Reduce(G_ADD)), ("wave.reduce.sub", "IIc", Reduce(G_SUB)),
    ("wave.reduce.min", "IIc", Reduce(G_SMIN)), ("wave.reduce.max", "IIc", Reduce(G_SMAX)),
    ("wave.reduce.umin", "IIc", Reduce(G_UMIN)), ("wave.reduce.umax", "IIc", Reduce(G_UMAX)),
    ("wave.reduce.and", "IIc", Reduce(G_AND)), ("wave.reduce.or", "IIc", Reduce(G_OR)),
    ("wave.reduce.xor", "IIc", Reduce(G_XOR)), ("set.inactive", "TTT", ActiveLanes),
    ("wave.reduce.fadd", "FFc", Reduce(G_FADD)), ("wave.reduce.fsub", "FFc", Reduce(G_FSUB)),
    ("wave.reduce.fmin", "FFc", Reduce(G_FMINNUM)), ("wave.reduce.fmax", "FFc", Reduce(G_FMAXNUM)),
    ("readfirstlane", "TT", FirstLane), ("readlane", "TTi", ReadLane), ("writelane", "TTiT", WriteLane),
    ("permlane16", "TTTiicc", Permute(V_PERMLANE16_B32)), ("permlanex16", "TTTiicc", Permute(V_PERMLANEX16_B32)),
    ("permlane64", "TT", Permute(V_PERMLANE64_B32)), ("update.dpp", "TTTcccc", Dpp), ("mov.dpp", "TTcccc", Dpp),

    ("s.barrier", "v", Barrier), ("wave.barrier", "v", SchedulingBarrier), ("sched.barrier", "vc", SchedulingBarrier),
    ("sched.group.barrier", "vccc", Ignored), ("iglp.opt", "vc", Ignored), ("unreachable", "v", Ignored),
    ("s.waitcnt", "vc", Effect(S_WAITCNT)), ("s.sleep", "vc", Effect(S_SLEEP)), ("s.nop", "vc", Effect(S_NOP)),
    ("s.barrier.signal", "vc", Effect(S_BARRIER_SIGNAL)), ("s.barrier.wait", "vc", Effect(S_BARRIER_WAIT)),
    ("s.wait.loadcnt", "vc", Effect(S_WAIT_LOADCNT)), ("s.wait.storecnt", "vc", Effect(S_WAIT_STORECNT)),
    ("s.wait.dscnt", "vc", Effect(S_WAIT_DSCNT)), ("s.wait.kmcnt", "vc", Effect(S_WAIT_KMCNT)),
    ("s.wait.expcnt", "vc", Effect(S_WAIT_EXPCNT)), ("s.wait.samplecnt", "vc", Effect(S_WAIT_SAMPLECNT)),
    ("s.wait.bvhcnt", "vc", Effect(S_WAIT_BVHCNT)),
    ("s.setprio", "vc", Effect(S_SETPRIO)), ("s.sethalt", "vc", Effect(S_SETHALT)),
    ("s.getreg", "ic", Effect(S_GETREG_B32)), ("s.setreg", "vci", Effect(S_SETREG_B32)),
    ("s.sendmsg", "vci", Effect(S_SENDMSG)), ("s.getpc", "i", Effect(S_GETPC_B64)),
    ("s.memtime", "i", Effect(S_MEMTIME)), ("s.memrealtime", "i", Effect(S_MEMREALTIME)),
    ("s.dcache.inv", "v", Effect(S_DCACHE_INV)), ("s.dcache.wb", "v", Effect(S_DCACHE_WB)),
    ("buffer.wbinvl1", "v", Effect(BUFFER_WBINVL1)), ("buffer.wbinvl1.vol", "v", Effect(BUFFER_WBINVL1_VOL)),
    ("ds.gws.init", "vii", WaveSync(DS_GWS_INIT)), ("ds.gws.barrier", "vii", WaveSync(DS_GWS_BARRIER)),
    ("asyncmark", "v", Ignored), ("wait.asyncmark", "vc", AwaitLoads),
    ("make.buffer.rsrc", "ppiii", MakeResource),
];

/// These hide the shared intrinsics of their names.
#[rustfmt::skip]
const SHARED: &[(&str, &str, Kind)] = &[
    ("exp2", "FF", Math(M::Exp2)), ("exp", "FF", Math(M::Exp)), ("exp10", "FF", Math(M::Exp10)),
    ("log2", "FF", Math(M::Log2)), ("log", "FF", Math(M::Log)), ("log10", "FF", Math(M::Log10)),
    ("sin", "FF", Math(M::Sin)), ("cos", "FF", Math(M::Cos)), ("pow", "FFF", Math(M::Pow)),
    ("powi", "FFi", Math(M::PowInt)), ("ldexp", "FFj", Math(M::Ldexp)), ("frexp", "?F", Math(M::Frexp)),
    ("canonicalize", "FF", Math(M::Canonicalize)), ("is.fpclass", "mFc", Math(M::Class)),
    ("fptosi.sat", "jF", Math(M::Saturate { signed: true })), ("fptoui.sat", "jF", Math(M::Saturate { signed: false })),
    ("ptrmask", "TTi", PointerMask), ("stacksave", "p", Stack), ("stackrestore", "vp", Stack),
    ("prefetch", "vpccc", Ignored), ("ubsantrap", "vc", Trap),
    ("readcyclecounter", "i", Effect(S_MEMTIME)), ("readsteadycounter", "i", Effect(S_MEMREALTIME)),
];

const FIRST_BUFFER: u16 = 1 << 10;
const FIRST_IMAGE: u16 = 1 << 11;
const FIRST_MATRIX: u16 = 1 << 12;

pub fn find(name: &str) -> Option<TargetIntrinsic> {
    let (table, first, key) = name.strip_prefix("amdgcn.").map_or((SHARED, OWN.len(), name), |own| (OWN, 0, own));
    if let Some(index) = table.iter().position(|row| row.0 == key) {
        return Some(TargetIntrinsic { number: (first + index) as u16, signature: table[index].1 });
    }
    let key = name.strip_prefix("amdgcn.")?;
    let number = buffer::Form::named(key)
        .map(|form| FIRST_BUFFER + form.0)
        .or_else(|| Some(FIRST_IMAGE + image::Form::named(key)?.0))
        .or_else(|| Some(FIRST_MATRIX + matrix::named(key)? as u16))?;
    Some(TargetIntrinsic { number, signature: "????*" })
}

pub fn kind(number: u16) -> Kind {
    match number {
        FIRST_MATRIX.. => Matrix(ROWS[usize::from(number - FIRST_MATRIX)].op),
        FIRST_IMAGE.. => Image(image::Form(number - FIRST_IMAGE)),
        FIRST_BUFFER.. => Buffer(buffer::Form(number - FIRST_BUFFER)),
        _ => OWN.get(usize::from(number)).unwrap_or_else(|| &SHARED[usize::from(number) - OWN.len()]).2,
    }
}
