//! One function's instructions, in flat vectors that the next function reuses.

use std::ops::Range;

use bitflags::bitflags;

use crate::{
    CallingConvention, Constant, ConstantKind, ConstantPool, FunctionFlags, Module, ParamAttributes, Position, Span,
    Type, TypeTable, Types, Value, ValueKind,
};

/// Blocks are numbered in the order of the input; the entry is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl IntPredicate {
    /// In the order of LLVM's numbers, which start at 32.
    pub const ALL: [Self; 10] =
        [Self::Eq, Self::Ne, Self::Ugt, Self::Uge, Self::Ult, Self::Ule, Self::Sgt, Self::Sge, Self::Slt, Self::Sle];
    pub const NAMES: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

    /// The predicate that holds exactly when this one does not.
    pub fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The predicate that gives the same result with the operands exchanged.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// The same ordering of unsigned numbers.
    pub fn unsigned(self) -> Self {
        if self.is_signed() { Self::ALL[self as usize - 4] } else { self }
    }

    /// Whether it holds for two numbers of `width` bits, at most 64, whose other bits are zero.
    pub fn holds(self, left: u64, right: u64, width: u32) -> bool {
        let sign = u64::from(self.is_signed()) << (width - 1);
        let order = (left ^ sign).cmp(&(right ^ sign));
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ugt | Self::Sgt => order.is_gt(),
            Self::Uge | Self::Sge => order.is_ge(),
            Self::Ult | Self::Slt => order.is_lt(),
            Self::Ule | Self::Sle => order.is_le(),
        }
    }

    pub fn is_signed(self) -> bool {
        self as u8 >= Self::Sgt as u8
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }
}

/// The set of outcomes for which a comparison holds: equal (1), greater (2), less (4), unordered (8).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatPredicate(pub u8);

impl FloatPredicate {
    pub const FALSE: Self = Self(0);
    pub const OEQ: Self = Self(1);
    pub const OGT: Self = Self(2);
    pub const OGE: Self = Self(3);
    pub const OLT: Self = Self(4);
    pub const OLE: Self = Self(5);
    pub const ONE: Self = Self(6);
    pub const ORD: Self = Self(7);
    pub const UNO: Self = Self(8);
    pub const UEQ: Self = Self(9);
    pub const UNE: Self = Self(14);
    pub const TRUE: Self = Self(15);
    pub const NAMES: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
        "true",
    ];

    pub fn inverse(self) -> Self {
        Self(self.0 ^ 15)
    }

    pub fn swapped(self) -> Self {
        Self(self.0 & 9 | (self.0 & 2) << 1 | (self.0 & 4) >> 1)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ordering {
    #[default]
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

/// The threads that an atomic operation synchronizes with, under the names that any target gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SyncScope {
    /// `singlethread`
    Thread,
    /// `wavefront`
    Wave,
    /// `block`, `workgroup`
    Block,
    /// `cluster`
    Cluster,
    /// `device`, `agent`
    Device,
    /// No name, or one that is not listed here: the widest scope is right for all.
    #[default]
    System,
}

impl SyncScope {
    /// AMDGPU's `-one-as` forms order less than the plain ones, so they are read as those.
    pub fn from_name(name: &[u8]) -> Self {
        match name.strip_suffix(b"-one-as").unwrap_or(name) {
            b"singlethread" => Self::Thread,
            b"wavefront" => Self::Wave,
            b"block" | b"workgroup" => Self::Block,
            b"cluster" => Self::Cluster,
            b"device" | b"agent" => Self::Device,
            _ => Self::System,
        }
    }
}

/// How an instruction touches memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// The base-2 logarithm of the alignment. The readers supply the type's own where the input gives none.
    pub align: u8,
    pub ordering: Ordering,
    pub scope: SyncScope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RmwOp {
    Xchg,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    UMax,
    UMin,
    FAdd,
    FSub,
    FMax,
    FMin,
    UIncWrap,
    UDecWrap,
    USubCond,
    USubSat,
    FMaximum,
    FMinimum,
}

impl RmwOp {
    /// In the order of their numbers.
    pub const ALL: [Self; 21] = {
        use RmwOp::*;
        [
            Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin, UIncWrap, UDecWrap,
            USubCond, USubSat, FMaximum, FMinimum,
        ]
    };
}

/// An operation. The comments give its operands; where there is none, they are as the text form lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// A parameter. These stand first in a body, before the entry block.
    Argument,
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FNeg,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    /// `ptrtoint` or `ptrtoaddr`.
    PtrToInt,
    IntToPtr,
    Bitcast,
    AddrSpaceCast,
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Select,
    Freeze,
    /// `value, block` for each incoming edge.
    Phi,
    /// `count`
    Alloca {
        allocated: Type,
        align: u8,
    },
    /// `pointer`
    Load(Access),
    /// `value, pointer`
    Store(Access),
    /// `pointer, index...`
    GetElementPtr {
        source: Type,
    },
    Fence(Access),
    /// `pointer, expected, new`
    CmpXchg {
        access: Access,
        failure: Ordering,
    },
    /// `pointer, value`
    AtomicRmw(RmwOp, Access),
    /// `aggregate`; the indices are [`Body::numbers_at`] the position given.
    ExtractValue {
        indices: u32,
    },
    /// `aggregate, value`; the indices are [`Body::numbers_at`] the position given.
    InsertValue {
        indices: u32,
    },
    ExtractElement,
    InsertElement,
    /// `first, second, mask`; the mask is a constant.
    ShuffleVector,
    /// `list`
    VaArg,
    /// `callee, argument...`, with an index into [`Body::calls`].
    Call(u32),
    /// `clause...`; a clause of array type is a filter.
    LandingPad {
        cleanup: bool,
    },
    /// `value`, or nothing.
    Ret,
    /// `block`
    Br,
    /// `condition, block if true, block if false`
    CondBr,
    /// `value, default block`, then `constant, block` for each case.
    Switch,
    /// `address, block...`
    IndirectBr,
    /// `callee, argument..., normal block, unwind block`, with an index into [`Body::calls`].
    Invoke(u32),
    /// `callee, argument..., fall-through block, indirect block...`, with an index into [`Body::calls`].
    CallBr(u32),
    Resume,
    Unreachable,
    /// `catchpad` or `cleanuppad`, which no target supports. No operands are kept.
    FuncletPad,
    /// `catchswitch`, `catchret` or `cleanupret`, which no target supports: `block...`
    FuncletBranch,
}

impl Op {
    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(
            self,
            Ret | Br | CondBr | Switch | IndirectBr | Invoke(_) | CallBr(_) | Resume | Unreachable | FuncletBranch
        )
    }
}

bitflags! {
    /// What an instruction promises. Machine IR carries the same flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        const NUW = 1 << 0;
        /// `nsw`, or `nusw` on a `getelementptr`.
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const INBOUNDS = 1 << 3;
        const DISJOINT = 1 << 4;
        const NNEG = 1 << 5;
        const NNAN = 1 << 6;
        const NINF = 1 << 7;
        const NSZ = 1 << 8;
        const ARCP = 1 << 9;
        const CONTRACT = 1 << 10;
        const AFN = 1 << 11;
        const REASSOC = 1 << 12;
        const VOLATILE = 1 << 13;
        /// `!invariant.load`
        const INVARIANT = 1 << 14;
        /// `!nontemporal`
        const NONTEMPORAL = 1 << 15;
/// On a branch: `!llvm.loop` says that its loop is not to be unrolled. No branch is nontemporal.
const NO_UNROLL = 1 << 15;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub flags: Flags,
    /// The type of the result; void if there is none.
    pub ty: Type,
    pub operands: Span,
    pub position: Position,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TailKind {
    #[default]
    Plain,
    Tail,
    MustTail,
    NoTail,
}

/// What a call says beside its operands. These are the call's own attributes, without the callee's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub signature: Type,
    pub convention: CallingConvention,
    pub tail: TailKind,
    pub flags: FunctionFlags,
    pub result: ParamAttributes,
    /// One of [`Body::argument_attributes`] for each argument.
    pub arguments: Span,
    /// The tag, in the body's [`ConstantPool::bytes`], of the first operand bundle that changes meaning. Empty if
    /// there is none; the bundles of `llvm.assume` and `convergencectrl` do not count.
    pub bundle: Span,
}

/// A decoded function body. Debug records and calls of `llvm.dbg.*` are not among its instructions.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub insts: Vec<Inst>,
    pub operands: Vec<Value>,
    /// The index of each block's first instruction, and last the number of instructions.
    pub block_starts: Vec<u32>,
    pub calls: Vec<Call>,
    pub argument_attributes: Vec<ParamAttributes>,
    /// Lists of numbers, each after its length.
    pub numbers: Vec<u32>,
    /// By rising instruction: where in `numbers` the `branch_weights` of a branch or switch are, one for each block
    /// operand.
    pub branch_weights: Vec<(u32, u32)>,
    /// For each label that a `blockaddress` anywhere in the module uses, its block. It may list other blocks too.
    pub address_taken: Vec<BlockId>,
    pub constants: ConstantPool,
    pub types: TypeTable,
    pub debug: crate::debug::BodyDebug,
}

impl Body {
    pub fn clear(&mut self) {
        self.insts.clear();
        self.operands.clear();
        self.block_starts.clear();
        self.calls.clear();
        self.argument_attributes.clear();
        self.numbers.clear();
        self.branch_weights.clear();
        self.address_taken.clear();
        self.constants.clear();
        self.types.clear();
        self.debug.clear();
    }

    #[inline]
    pub fn block_count(&self) -> usize {
        self.block_starts.len().saturating_sub(1)
    }

    /// The indices of a block's instructions.
    #[inline]
    pub fn block(&self, block: BlockId) -> Range<usize> {
        self.block_starts[block.0 as usize] as usize..self.block_starts[block.0 as usize + 1] as usize
    }

    #[inline]
    pub fn operands(&self, inst: &Inst) -> &[Value] {
        &self.operands[inst.operands.range()]
    }

    /// The targets of a block's terminator, one for each edge.
    #[inline]
    pub fn successors(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> {
        self.operands(&self.insts[self.block(block).end - 1]).iter().filter_map(|operand| match operand.kind() {
            ValueKind::Block(target) => Some(target),
            _ => None,
        })
    }

    pub fn numbers_at(&self, position: u32) -> &[u32] {
        let start = position as usize + 1;
        &self.numbers[start..start + self.numbers[start - 1] as usize]
    }

    pub fn weights(&self, inst: usize) -> Option<&[u32]> {
        let found = self.branch_weights.binary_search_by_key(&(inst as u32), |entry| entry.0).ok()?;
        Some(self.numbers_at(self.branch_weights[found].1))
    }
}

/// A body together with its module: all that is needed to look up a type or a value. An empty body serves for
/// module-level constants.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub module: &'a Module<'a>,
    pub body: &'a Body,
}

impl<'a> Scope<'a> {
    #[inline]
    pub fn types(self) -> Types<'a> {
        Types { layout: &self.module.layout, module: &self.module.types, body: &self.body.types }
    }

    /// A constant and the pool that its spans point into.
    #[inline]
    pub fn constant(self, value: Value) -> Option<(&'a Constant, &'a ConstantPool)> {
        let (pool, index) = match value.kind() {
            ValueKind::BodyConstant(index) => (&self.body.constants, index),
            ValueKind::ModuleConstant(index) => (&self.module.constants, index),
            ValueKind::Local(_) | ValueKind::Block(_) => return None,
        };
        Some((&pool.constants[index], pool))
    }

    /// The zero-extended bits of a scalar constant of at most 64 bits.
    #[inline]
    pub fn bits(self, value: Value) -> Option<u64> {
        match self.constant(value)?.0.kind {
            ConstantKind::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// Like [`Self::bits`], but also of a vector constant whose lanes are all equal.
    #[inline]
    pub fn splat_bits(self, value: Value) -> Option<u64> {
        let (constant, pool) = self.constant(value)?;
        match constant.kind {
            ConstantKind::Bits(bits) => Some(bits),
            _ if !constant.ty.is_vector() => None,
            ConstantKind::Zero => Some(0),
            ConstantKind::Splat(lane) => self.bits(lane),
            ConstantKind::Data(bytes) => {
                let mut lanes =
                    pool.bytes[bytes.range()].chunks((constant.ty.element_bits() as usize).div_ceil(8).max(1));
                let first = lanes.next()?;
                let bits = first.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                lanes.all(|lane| lane == first).then_some(bits)
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub fn type_of(self, value: Value) -> Type {
        match value.kind() {
            ValueKind::Local(index) => self.body.insts[index].ty,
            ValueKind::BodyConstant(index) => self.body.constants.constants[index].ty,
            ValueKind::ModuleConstant(index) => self.module.constants.constants[index].ty,
            ValueKind::Block(_) => Type::LABEL,
        }
    }
}
