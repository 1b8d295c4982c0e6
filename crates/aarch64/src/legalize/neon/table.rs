//! The names of the Advanced SIMD and cryptographic intrinsics, and the instructions that they stand for.

use tercet_aarch64_isa::family::{self as f, Family};
use tercet_aarch64_isa::op::*;
use tercet_mir::Opcode;
use tercet_mir::generic::{G_BITREVERSE, G_FMAXIMUM, G_FMAXNUM, G_FMINIMUM, G_FMINNUM, G_INTRINSIC_ROUNDEVEN};

use super::reduce::Across;
use crate::features::Features;

#[derive(Clone, Copy)]
pub enum Form {
    /// The member for the result's type, with the arguments as its operands.
    Same(Family),
    /// Likewise, for the first argument's type.
    ByInput(Family),
    Fixed(Opcode),
    Generic(Opcode, u8),
    /// A shift by a signed amount, with the forms for a constant one: to the left, and to the right.
    Shift(Option<Family>, Option<Family>, Option<Family>),
    /// The second argument stands for its lane that the third names.
    WithLane(Family),
    /// With the opcode that goes from `half` to a 32-bit general register.
    ToInteger(Family, Opcode),
    /// With whether an integer result is signed.
    Reduce(Across, bool),
    /// The sum of all lanes at twice their width, and whether they are signed.
    LongSum(bool),
    /// With the length of the table.
    Lookup(Family, usize),
    /// With the number of vectors, as for the next three.
    Load(Family, usize),
    Store(Family, usize),
    LoadLane(Family, usize),
    StoreLane(Family, usize),
    /// Older front ends spell `fptrunc` to `bfloat` so: of a scalar, or into one half of a vector.
    ToBfloat,
}

use Form::*;

/// `name` is without `llvm.aarch64.`.
pub type Row = (&'static str, Form);

#[rustfmt::skip]
const BASIC: &[Row] = &[
    ("neon.abs", Same(f::ABS)),           ("neon.cls", Same(f::CLS)),           ("neon.addp", Same(f::ADDP)),
    ("neon.smax", Same(f::SMAX)),         ("neon.umax", Same(f::UMAX)),
    ("neon.smin", Same(f::SMIN)),         ("neon.umin", Same(f::UMIN)),
    ("neon.smaxp", Same(f::SMAXP)),       ("neon.umaxp", Same(f::UMAXP)),
    ("neon.sminp", Same(f::SMINP)),       ("neon.uminp", Same(f::UMINP)),
    ("neon.shadd", Same(f::SHADD)),       ("neon.uhadd", Same(f::UHADD)),
    ("neon.srhadd", Same(f::SRHADD)),     ("neon.urhadd", Same(f::URHADD)),
    ("neon.shsub", Same(f::SHSUB)),       ("neon.uhsub", Same(f::UHSUB)),
    ("neon.sabd", Same(f::SABD)),         ("neon.uabd", Same(f::UABD)),
    ("neon.sqadd", Same(f::SQADD)),       ("neon.uqadd", Same(f::UQADD)),
    ("neon.sqsub", Same(f::SQSUB)),       ("neon.uqsub", Same(f::UQSUB)),
    ("neon.suqadd", Same(f::SUQADD)),     ("neon.usqadd", Same(f::USQADD)),
    ("neon.sqabs", Same(f::SQABS)),       ("neon.sqneg", Same(f::SQNEG)),
    ("neon.urecpe", Same(f::URECPE)),     ("neon.ursqrte", Same(f::URSQRTE)),
    ("neon.pmul", Same(f::PMUL)),         ("neon.pmull", ByInput(f::PMULL)),
    ("neon.smull", ByInput(f::SMULL)),    ("neon.umull", ByInput(f::UMULL)),
    ("neon.saddlp", ByInput(f::SADDLP)),  ("neon.uaddlp", ByInput(f::UADDLP)),

    ("neon.sqdmull", ByInput(f::SQDMULL)),        ("neon.sqdmulls.scalar", ByInput(f::SQDMULL)),
    ("neon.sqdmulh", Same(f::SQDMULH)),           ("neon.sqrdmulh", Same(f::SQRDMULH)),
    ("neon.sqdmulh.lane", WithLane(f::SQDMULH)),  ("neon.sqrdmulh.lane", WithLane(f::SQRDMULH)),
    ("neon.sqdmulh.laneq", WithLane(f::SQDMULH)), ("neon.sqrdmulh.laneq", WithLane(f::SQRDMULH)),

    ("neon.addhn", Same(f::ADDHN)),       ("neon.raddhn", Same(f::RADDHN)),
    ("neon.subhn", Same(f::SUBHN)),       ("neon.rsubhn", Same(f::RSUBHN)),
    ("neon.sqxtn", Same(f::SQXTN)),       ("neon.scalar.sqxtn", Same(f::SQXTN)),
    ("neon.uqxtn", Same(f::UQXTN)),       ("neon.scalar.uqxtn", Same(f::UQXTN)),
    ("neon.sqxtun", Same(f::SQXTUN)),     ("neon.scalar.sqxtun", Same(f::SQXTUN)),

    ("neon.vsli", Same(f::SLI_IMMEDIATE)),        ("neon.vsri", Same(f::SRI_IMMEDIATE)),
    ("neon.sqshrn", Same(f::SQSHRN_IMMEDIATE)),   ("neon.sqrshrn", Same(f::SQRSHRN_IMMEDIATE)),
    ("neon.uqshrn", Same(f::UQSHRN_IMMEDIATE)),   ("neon.uqrshrn", Same(f::UQRSHRN_IMMEDIATE)),
    ("neon.sqshrun", Same(f::SQSHRUN_IMMEDIATE)), ("neon.sqrshrun", Same(f::SQRSHRUN_IMMEDIATE)),
    ("neon.rshrn", Same(f::RSHRN_IMMEDIATE)),
    ("neon.sqrshl", Same(f::SQRSHL)),             ("neon.uqrshl", Same(f::UQRSHL)),
    ("neon.sshl",   Shift(Some(f::SSHL),  Some(f::SHL_IMMEDIATE),    Some(f::SSHR_IMMEDIATE))),
    ("neon.ushl",   Shift(Some(f::USHL),  Some(f::SHL_IMMEDIATE),    Some(f::USHR_IMMEDIATE))),
    ("neon.srshl",  Shift(Some(f::SRSHL), Some(f::SHL_IMMEDIATE),    Some(f::SRSHR_IMMEDIATE))),
    ("neon.urshl",  Shift(Some(f::URSHL), Some(f::SHL_IMMEDIATE),    Some(f::URSHR_IMMEDIATE))),
    ("neon.sqshl",  Shift(Some(f::SQSHL), Some(f::SQSHL_IMMEDIATE),  None)),
    ("neon.uqshl",  Shift(Some(f::UQSHL), Some(f::UQSHL_IMMEDIATE),  None)),
    ("neon.sqshlu", Shift(None,           Some(f::SQSHLU_IMMEDIATE), None)),

    ("neon.fmax", Generic(G_FMAXIMUM, 2)),  ("neon.fmin", Generic(G_FMINIMUM, 2)),
    ("neon.fmaxnm", Generic(G_FMAXNUM, 2)), ("neon.fminnm", Generic(G_FMINNUM, 2)),
    ("neon.fmaxp", Same(f::FMAXP)),         ("neon.fminp", Same(f::FMINP)),
    ("neon.fmaxnmp", Same(f::FMAXNMP)),     ("neon.fminnmp", Same(f::FMINNMP)),
    ("neon.faddp", Same(f::FADDP)),         ("neon.fmulx", Same(f::FMULX)),
    ("neon.fabd", Same(f::FABD)),           ("sisd.fabd", Same(f::FABD)),
    ("neon.facge", ByInput(f::FACGE)),      ("neon.facgt", ByInput(f::FACGT)),
    ("neon.frecpe", Same(f::FRECPE)),       ("neon.frecps", Same(f::FRECPS)),    ("neon.frecpx", Same(f::FRECPX)),
    ("neon.frsqrte", Same(f::FRSQRTE)),     ("neon.frsqrts", Same(f::FRSQRTS)),

    ("neon.fcvtas", ToInteger(f::FCVTAS, FCVTASUWHr)),  ("neon.fcvtau", ToInteger(f::FCVTAU, FCVTAUUWHr)),
    ("neon.fcvtms", ToInteger(f::FCVTMS, FCVTMSUWHr)),  ("neon.fcvtmu", ToInteger(f::FCVTMU, FCVTMUUWHr)),
    ("neon.fcvtns", ToInteger(f::FCVTNS, FCVTNSUWHr)),  ("neon.fcvtnu", ToInteger(f::FCVTNU, FCVTNUUWHr)),
    ("neon.fcvtps", ToInteger(f::FCVTPS, FCVTPSUWHr)),  ("neon.fcvtpu", ToInteger(f::FCVTPU, FCVTPUUWHr)),
    ("neon.fcvtzs", ToInteger(f::FCVTZS, FCVTZSUWHr)),  ("neon.fcvtzu", ToInteger(f::FCVTZU, FCVTZUUWHr)),
    ("neon.vcvtfp2fxs", ByInput(f::FCVTZS_IMMEDIATE)),  ("neon.vcvtfp2fxu", ByInput(f::FCVTZU_IMMEDIATE)),
    ("neon.vcvtfxs2fp", Same(f::SCVTF_IMMEDIATE)),      ("neon.vcvtfxu2fp", Same(f::UCVTF_IMMEDIATE)),
    ("neon.vcvtfp2hf", Same(f::FCVTN)),                 ("neon.vcvthf2fp", ByInput(f::FCVTL)),
    ("neon.fcvtxn", Same(f::FCVTXN)),                   ("sisd.fcvtxn", Fixed(FCVTXNv1i64)),

    ("neon.saddv", Reduce(Across::ADD, true)),          ("neon.uaddv", Reduce(Across::ADD, false)),
    ("neon.smaxv", Reduce(Across::SMAX, true)),         ("neon.umaxv", Reduce(Across::UMAX, false)),
    ("neon.sminv", Reduce(Across::SMIN, true)),         ("neon.uminv", Reduce(Across::UMIN, false)),
    ("neon.saddlv", LongSum(true)),                     ("neon.uaddlv", LongSum(false)),
    ("neon.fmaxv", Reduce(Across::FMAX, false)),        ("neon.fminv", Reduce(Across::FMIN, false)),
    ("neon.fmaxnmv", Reduce(Across::FMAXNM, false)),    ("neon.fminnmv", Reduce(Across::FMINNM, false)),
    ("neon.faddv", Reduce(Across::FADD, false)),

    ("neon.tbl1", Lookup(f::TBL1, 1)),           ("neon.tbx1", Lookup(f::TBX1, 1)),
    ("neon.tbl2", Lookup(f::TBL2, 2)),           ("neon.tbx2", Lookup(f::TBX2, 2)),
    ("neon.tbl3", Lookup(f::TBL3, 3)),           ("neon.tbx3", Lookup(f::TBX3, 3)),
    ("neon.tbl4", Lookup(f::TBL4, 4)),           ("neon.tbx4", Lookup(f::TBX4, 4)),
    ("neon.ld1x2", Load(f::LD1_X2, 2)),          ("neon.st1x2", Store(f::ST1_X2, 2)),
    ("neon.ld1x3", Load(f::LD1_X3, 3)),          ("neon.st1x3", Store(f::ST1_X3, 3)),
    ("neon.ld1x4", Load(f::LD1_X4, 4)),          ("neon.st1x4", Store(f::ST1_X4, 4)),
    ("neon.ld2", Load(f::LD2, 2)),               ("neon.st2", Store(f::ST2, 2)),  ("neon.ld2r", Load(f::LD2R, 2)),
    ("neon.ld3", Load(f::LD3, 3)),               ("neon.st3", Store(f::ST3, 3)),  ("neon.ld3r", Load(f::LD3R, 3)),
    ("neon.ld4", Load(f::LD4, 4)),               ("neon.st4", Store(f::ST4, 4)),  ("neon.ld4r", Load(f::LD4R, 4)),
    ("neon.ld2lane", LoadLane(f::LD2_LANE, 2)),  ("neon.st2lane", StoreLane(f::ST2_LANE, 2)),
    ("neon.ld3lane", LoadLane(f::LD3_LANE, 3)),  ("neon.st3lane", StoreLane(f::ST3_LANE, 3)),
    ("neon.ld4lane", LoadLane(f::LD4_LANE, 4)),  ("neon.st4lane", StoreLane(f::ST4_LANE, 4)),

    // Only older front ends have these.
    ("rbit", Generic(G_BITREVERSE, 1)),  ("neon.rbit", Generic(G_BITREVERSE, 1)),
    ("neon.frintn", Generic(G_INTRINSIC_ROUNDEVEN, 1)),
    ("neon.bfcvt", ToBfloat),            ("neon.bfcvtn", ToBfloat),  ("neon.bfcvtn2", ToBfloat),
];

/// Each group with the features that it needs. Arithmetic on `half` needs `fullfp16` too.
#[rustfmt::skip]
pub const GROUPS: &[(Features, &[Row])] = &[
    (Features::empty(), BASIC),
    (Features::RDM, &[("neon.sqrdmlah", Same(f::SQRDMLAH)), ("neon.sqrdmlsh", Same(f::SQRDMLSH))]),
    (Features::DOTPROD, &[("neon.sdot", Same(f::SDOT)), ("neon.udot", Same(f::UDOT))]),
    (Features::JSCONV, &[("fjcvtzs", Fixed(FJCVTZS))]),
    (Features::I8MM, &[
        ("neon.usdot", Same(f::USDOT)), ("neon.usmmla", Same(f::USMMLA)),
        ("neon.smmla", Same(f::SMMLA)), ("neon.ummla", Same(f::UMMLA)),
    ]),
    (Features::BF16, &[
        ("neon.bfdot", Same(f::BFDOT)),     ("neon.bfmmla", Same(f::BFMMLA)),
        ("neon.bfmlalb", Same(f::BFMLALB)), ("neon.bfmlalt", Same(f::BFMLALT)),
    ]),
    (Features::FP16FML, &[
        ("neon.fmlal", Same(f::FMLAL)), ("neon.fmlal2", Same(f::FMLAL2)),
        ("neon.fmlsl", Same(f::FMLSL)), ("neon.fmlsl2", Same(f::FMLSL2)),
    ]),
    (Features::COMPLXNUM, &[
        ("neon.vcadd.rot90", Same(f::FCADD_90)),   ("neon.vcadd.rot270", Same(f::FCADD_270)),
        ("neon.vcmla.rot0", Same(f::FCMLA_0)),     ("neon.vcmla.rot90", Same(f::FCMLA_90)),
        ("neon.vcmla.rot180", Same(f::FCMLA_180)), ("neon.vcmla.rot270", Same(f::FCMLA_270)),
    ]),
    (Features::FPTOINT, &[
        ("frint32x", Same(f::FRINT32X)), ("neon.frint32x", Same(f::FRINT32X)),
        ("frint32z", Same(f::FRINT32Z)), ("neon.frint32z", Same(f::FRINT32Z)),
        ("frint64x", Same(f::FRINT64X)), ("neon.frint64x", Same(f::FRINT64X)),
        ("frint64z", Same(f::FRINT64Z)), ("neon.frint64z", Same(f::FRINT64Z)),
    ]),
    (Features::AES, &[
        ("crypto.aese", Fixed(AESErr)), ("crypto.aesmc", Fixed(AESMCrr)),
        ("crypto.aesd", Fixed(AESDrr)), ("crypto.aesimc", Fixed(AESIMCrr)),
        ("neon.pmull64", Fixed(PMULLv1i64)),
    ]),
    (Features::SHA2, &[
        ("crypto.sha1c", Fixed(SHA1Crrr)),        ("crypto.sha1m", Fixed(SHA1Mrrr)),
        ("crypto.sha1p", Fixed(SHA1Prrr)),        ("crypto.sha1h", Fixed(SHA1Hrr)),
        ("crypto.sha1su0", Fixed(SHA1SU0rrr)),    ("crypto.sha1su1", Fixed(SHA1SU1rr)),
        ("crypto.sha256h", Fixed(SHA256Hrrr)),    ("crypto.sha256h2", Fixed(SHA256H2rrr)),
        ("crypto.sha256su0", Fixed(SHA256SU0rr)), ("crypto.sha256su1", Fixed(SHA256SU1rrr)),
    ]),
    (Features::SHA3, &[
        ("crypto.eor3s", Fixed(EOR3)),          ("crypto.eor3u", Fixed(EOR3)),
        ("crypto.bcaxs", Fixed(BCAX)),          ("crypto.bcaxu", Fixed(BCAX)),
        ("crypto.rax1", Fixed(RAX1)),           ("crypto.xar", Fixed(XAR)),
        ("crypto.sha512h", Fixed(SHA512H)),     ("crypto.sha512h2", Fixed(SHA512H2)),
        ("crypto.sha512su0", Fixed(SHA512SU0)), ("crypto.sha512su1", Fixed(SHA512SU1)),
    ]),
    (Features::SM4, &[
        ("crypto.sm3partw1", Fixed(SM3PARTW1)), ("crypto.sm3partw2", Fixed(SM3PARTW2)),
        ("crypto.sm3tt1a", Fixed(SM3TT1A)),     ("crypto.sm3tt1b", Fixed(SM3TT1B)),
        ("crypto.sm3tt2a", Fixed(SM3TT2A)),     ("crypto.sm3tt2b", Fixed(SM3TT2B)),
        ("crypto.sm4e", Fixed(SM4E)),           ("crypto.sm4ekey", Fixed(SM4ENCKEY)),
        ("crypto.sm3ss1", Fixed(SM3SS1)),
    ]),
];
