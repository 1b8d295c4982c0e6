//! The table of instructions. A row's text is a template, which serves every type that its operands may have:
//!
//! | in a template | stands for |
//! |---|---|
//! | `$1` | operand 1; an integer predicate ends in `.s` or `.u` |
//! | `$#1` | its width in bits |
//! | `$!1` | its type as bits: `pred`, `b32` |
//! | `$?1` | its type as a float: `f32`, `bf16x2` |
//! | `$~1` | `.ftz`, if it is a `float` and the function flushes denormals |
//! | `$@1` | the address space that it numbers |
//! | `$&1` | the name of the [`crate::abi::Parameter`] that it encodes |
//! | `$^1` | a handle: a register, a symbol or an encoded parameter |
//! | `$$`, `$.` | a dollar sign; nothing |
//!
//! The emitter has code of its own for the rows with no text.

use tercet_mir::{Function, Inst, Opcode, OpcodeInfo, Properties, spell_operands};

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident $(: $($property:ident)|+)? = $template:literal,)*) => {
        tercet_mir::opcodes! { Opcode::FIRST_TARGET; $($(#[$doc])* $name $(: $($property)|+)?,)* }
        const TEMPLATES: &[&str] = &[$($template),*];
    };
}

instructions! {
    /// `bits`: a number that is written where it is used, and takes no register.
    LITERAL: CONSTANT = "",
    /// A symbol's address in its own address space.
    SYMBOL: CONSTANT = "mov.u$#0 $0, $1",
    PARAMETER: CONSTANT = "mov.b$#0 $0, $&1",
    /// `slot, offset`: an address in the local space. Selection replaces it.
    LOCAL_INDEX: CONSTANT = "",
    /// Defines `%SPL`, the frame's address in the local space.
    DEPOT = "mov.u$#0 $0, __local_depot$1",
    /// Defines `%SP`, the frame's generic address.
    GENERIC_DEPOT = "cvta.local.u$#0 $0, $1",
    FRAME_ADDRESS = "add.u$#0 $0, $1, $2",
    TO_GENERIC = "cvta$@2.u$#0 $0, $1",
    FROM_GENERIC = "cvta.to$@2.u$#0 $0, $1",
    MOV = "mov.$!0 $0, $1",
    PACK = "mov.b$#0 $0, {$1, $2}",
    UNPACK = "mov.b$#2 {$0, $1}, $2",

    ADD = "add.s$#0 $0, $1, $2",
    SUB = "sub.s$#0 $0, $1, $2",
    NEG = "neg.s$#0 $0, $1",
    MUL = "mul.lo.s$#0 $0, $1, $2",
    MAD = "mad.lo.s$#0 $0, $1, $2, $3",
    MUL_HI_S = "mul.hi.s$#0 $0, $1, $2",
    MUL_HI_U = "mul.hi.u$#0 $0, $1, $2",
    MUL_WIDE_S = "mul.wide.s32 $0, $1, $2",
    MUL_WIDE_U = "mul.wide.u32 $0, $1, $2",
    MAD_WIDE_S = "mad.wide.s32 $0, $1, $2, $3",
    MAD_WIDE_U = "mad.wide.u32 $0, $1, $2, $3",
    DIV_S = "div.s$#0 $0, $1, $2",
    DIV_U = "div.u$#0 $0, $1, $2",
    REM_S = "rem.s$#0 $0, $1, $2",
    REM_U = "rem.u$#0 $0, $1, $2",
    MIN_S = "min.s$#0 $0, $1, $2",
    MIN_U = "min.u$#0 $0, $1, $2",
    MAX_S = "max.s$#0 $0, $1, $2",
    MAX_U = "max.u$#0 $0, $1, $2",
    ABS = "abs.s$#0 $0, $1",
    AND = "and.$!0 $0, $1, $2",
    OR = "or.$!0 $0, $1, $2",
    XOR = "xor.$!0 $0, $1, $2",
    NOT = "not.$!0 $0, $1",
    SHL = "shl.b$#0 $0, $1, $2",
    SHR_S = "shr.s$#0 $0, $1, $2",
    SHR_U = "shr.u$#0 $0, $1, $2",
    /// `high, low, amount`
    SHF_R = "shf.r.wrap.b32 $0, $2, $1, $3",
    /// `high, low, amount`
    SHF_L = "shf.l.wrap.b32 $0, $2, $1, $3",
    CLZ = "clz.b$#1 $0, $1",
    POPC = "popc.b$#1 $0, $1",
    BREV = "brev.b$#0 $0, $1",
    PRMT = "prmt.b32 $0, $1, $2, $3",
    CVT_S = "cvt.s$#0.s$#1 $0, $1",
    CVT_U = "cvt.u$#0.u$#1 $0, $1",
    SEXT_INREG = "cvt.s$#0.s$2 $0, $1",
    SETP = "setp.$1$#2 $0, $2, $3",
    SELP = "selp.b$#0 $0, $2, $3, $1",

    FADD = "add.rn$~0.$?0 $0, $1, $2",
    FSUB = "sub.rn$~0.$?0 $0, $1, $2",
    FMUL = "mul.rn$~0.$?0 $0, $1, $2",
    /// With no rounding named, ptxas may fuse the operation with another.
    FADD_FUSABLE = "add$~0.$?0 $0, $1, $2",
    FSUB_FUSABLE = "sub$~0.$?0 $0, $1, $2",
    FMUL_FUSABLE = "mul$~0.$?0 $0, $1, $2",
    FMA = "fma.rn$~0.$?0 $0, $1, $2, $3",
    FDIV = "div.rn$~0.$?0 $0, $1, $2",
    FDIV_APPROX = "div.approx$~0.f32 $0, $1, $2",
    RCP = "rcp.rn$~0.$?0 $0, $1",
    RCP_APPROX = "rcp.approx$~0.f32 $0, $1",
    SQRT = "sqrt.rn$~0.$?0 $0, $1",
    SQRT_APPROX = "sqrt.approx$~0.f32 $0, $1",
    FNEG = "neg$~0.$?0 $0, $1",
    FABS = "abs$~0.$?0 $0, $1",
    COPYSIGN = "copysign.$?0 $0, $2, $1",
    FMIN = "min$~0.$?0 $0, $1, $2",
    FMAX = "max$~0.$?0 $0, $1, $2",
    FMIN_NAN = "min$~0.NaN.$?0 $0, $1, $2",
    FMAX_NAN = "max$~0.NaN.$?0 $0, $1, $2",
    FLOOR = "cvt.rmi$~0.$?0.$?0 $0, $1",
    CEIL = "cvt.rpi$~0.$?0.$?0 $0, $1",
    FTRUNC = "cvt.rzi$~0.$?0.$?0 $0, $1",
    RINT = "cvt.rni$~0.$?0.$?0 $0, $1",
    FPEXT = "cvt$~1.$?0.$?1 $0, $1",
    FPTRUNC = "cvt.rn$~0.$?0.$?1 $0, $1",
    /// `low, high`
    FPTRUNC_PAIR = "cvt.rn.$?0.f32 $0, $2, $1",
    FPTOSI = "cvt.rzi$~1.s$#0.$?1 $0, $1",
    FPTOUI = "cvt.rzi$~1.u$#0.$?1 $0, $1",
    SITOFP = "cvt.rn.$?0.s$#1 $0, $1",
    UITOFP = "cvt.rn.$?0.u$#1 $0, $1",
    FSETP = "setp.$1$~2.$?2 $0, $2, $3",

    /// `base, offset`, after one result or several. A base is a register, a symbol or an encoded parameter.
    LD: LOADS | MAY_TRAP = "",
    LD_SIGNED: LOADS | MAY_TRAP = "",
    /// `value..., base, offset`
    ST: STORES | MAY_TRAP = "",
    /// `value..., operation, base, offset`. The operation is an index into [`ATOMIC_OPERATIONS`].
    ATOM: LOADS | STORES | SIDE_EFFECTS = "",
    /// The ordering and the scope are those of its memory operand.
    FENCE: LOADS | STORES | SIDE_EFFECTS = "",
    ALLOCA: SIDE_EFFECTS = "alloca.u$#0 $0, $1, $2",
    STACKSAVE: SIDE_EFFECTS = "stacksave.u$#0 $0",
    STACKRESTORE: SIDE_EFFECTS = "stackrestore.u$#0 $0",

    /// Its last operand is the number of one of the module's intrinsics.
    INTRINSIC: LOADS | STORES | SIDE_EFFECTS | CONVERGENT = "",
    PURE_INTRINSIC = "",
    /// Inline assembly, or a piece of a call: `operand..., tie..., count of ties, start, length`. A tie is the number
    /// of a result times 65536 plus that of its input. The last two say where the template is in the function's pool.
    TEXT: LOADS | STORES | SIDE_EFFECTS | CONVERGENT = "",
    TRAP: SIDE_EFFECTS = "trap",
    BRKPT: SIDE_EFFECTS = "brkpt",
    BRA: TERMINATOR | BARRIER = "bra.uni $0",
    BRA_IF: TERMINATOR = "@$0 bra $1",
    BRA_UNLESS: TERMINATOR = "@!$0 bra $1",
    /// `index, jump table, block...`
    BRX: TERMINATOR | BARRIER = "",
    RET: TERMINATOR | BARRIER | RETURN = "ret",
    EXIT: TERMINATOR | BARRIER = "exit",
}

/// What `atom` can do, as templates: each operation of `atomicrmw` that it has, and last `cmpxchg`.
pub const ATOMIC_OPERATIONS: &[(Option<tercet_ir::RmwOp>, &str)] = {
    use tercet_ir::RmwOp::*;
    &[
        (Some(Xchg), ".exch.b$#0"),
        (Some(Add), ".add.u$#0"),
        (Some(And), ".and.b$#0"),
        (Some(Or), ".or.b$#0"),
        (Some(Xor), ".xor.b$#0"),
        (Some(Max), ".max.s$#0"),
        (Some(Min), ".min.s$#0"),
        (Some(UMax), ".max.u$#0"),
        (Some(UMin), ".min.u$#0"),
        (Some(UIncWrap), ".inc.u32"),
        (Some(UDecWrap), ".dec.u32"),
        (Some(FAdd), ".$?0"),
        (None, ".cas.b$#0"),
    ]
};

#[inline]
pub fn template(opcode: Opcode) -> &'static str {
    TEMPLATES[usize::from(opcode.0 - Opcode::FIRST_TARGET)]
}

/// Checks that an instruction has just the operands that its template names.
pub fn check(f: &Function, inst: Inst) -> Result<(), String> {
    if f.opcode(inst) == TEXT && !spell_operands(f, inst).ends_with("iii") {
        return Err("it does not end in a count of ties and a place in the pool".into());
    }
    let numbers = template(f.opcode(inst)).split('$').skip(1);
    let highest = numbers.filter_map(|rest| rest.chars().take(2).find_map(|letter| letter.to_digit(10))).max();
    match highest {
        Some(highest) if highest as usize + 1 != f.operands(inst).len() => {
            Err(format!("its row has {} operands", highest + 1))
        }
        _ => Ok(()),
    }
}
