//! Values and constants.

use crate::{BlockId, GlobalId, Inst, Span, Type};

/// An operand: two bits of kind and an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// The result of this instruction of the body. Arguments are instructions too.
    Local(usize),
    /// An entry of the body's constant pool.
    BodyConstant(usize),
    /// An entry of the module's constant pool.
    ModuleConstant(usize),
    /// A branch target, or the block that a phi's input comes from.
    Block(BlockId),
}

impl Value {
    /// How many values of each kind there can be.
    pub const LIMIT: usize = 1 << 30;

    #[inline]
    pub const fn local(index: usize) -> Self {
        Self((index as u32) << 2)
    }

    #[inline]
    pub const fn body_constant(index: usize) -> Self {
        Self((index as u32) << 2 | 1)
    }

    #[inline]
    pub const fn module_constant(index: usize) -> Self {
        Self((index as u32) << 2 | 2)
    }

    #[inline]
    pub const fn block(block: BlockId) -> Self {
        Self(block.0 << 2 | 3)
    }

    #[inline]
    pub const fn kind(self) -> ValueKind {
        let index = (self.0 >> 2) as usize;
        match self.0 & 3 {
            0 => ValueKind::Local(index),
            1 => ValueKind::BodyConstant(index),
            2 => ValueKind::ModuleConstant(index),
            _ => ValueKind::Block(BlockId(index as u32)),
        }
    }

    /// The block of an operand that is one by its position.
    #[inline]
    pub const fn as_block(self) -> BlockId {
        BlockId(self.0 >> 2)
    }
}

/// Spans and indices point into the pool that holds the constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantKind {
    /// The bits of a scalar integer or float of at most 64 bits, zero-extended. Zero too is written so.
    Bits(u64),
    /// The bits of a wider scalar, zero-extended: `bits.div_ceil(64)` of [`ConstantPool::words`], the lowest first.
    Wide(Span),
    /// `null`, `none`, or the `zeroinitializer` of anything but a scalar integer or float.
    Zero,
    /// `undef` or `poison`.
    Undef,
    /// The address of a global; also `dso_local_equivalent` and `no_cfi` of it.
    Global(GlobalId),
    /// The members of a struct, array or vector, in [`ConstantPool::operands`].
    Aggregate(Span),
    /// An array or vector of 8-, 16-, 32- or 64-bit numbers, as little-endian [`ConstantPool::bytes`].
    Data(Span),
    /// A vector with this scalar in every lane.
    Splat(Value),
    /// One of [`ConstantPool::expressions`], whose operands are in [`ConstantPool::operands`].
    Expression(u32),
    /// `blockaddress`: an index into the function's [`crate::Body::address_taken`].
    BlockAddress { function: GlobalId, label: u32 },
    /// One of [`ConstantPool::inline_asm`].
    InlineAsm(u32),
    /// A `metadata` argument. The span holds its text in [`ConstantPool::bytes`] if it is a string, or a node whose
    /// only operand is one; it is empty otherwise.
    Metadata(Span),
    /// A constant that is well formed but that no target supports, such as `ptrauth`.
    Unsupported(&'static &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    pub ty: Type,
    pub kind: ConstantKind,
}

/// An `asm` callee. Its spans are in [`ConstantPool::bytes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlineAsm {
    pub text: Span,
    pub constraints: Span,
    pub side_effects: bool,
    pub align_stack: bool,
    pub can_unwind: bool,
}

/// The constants of a module or of one body. They form no cycle, and nest at most [`Self::MAX_DEPTH`] deep.
#[derive(Clone, Debug, Default)]
pub struct ConstantPool {
    pub constants: Vec<Constant>,
    pub operands: Vec<Value>,
    pub words: Vec<u64>,
    pub bytes: Vec<u8>,
    pub expressions: Vec<Inst>,
    pub inline_asm: Vec<InlineAsm>,
}

impl ConstantPool {
    pub const MAX_DEPTH: u32 = 256;

    pub fn clear(&mut self) {
        self.constants.clear();
        self.operands.clear();
        self.words.clear();
        self.bytes.clear();
        self.expressions.clear();
        self.inline_asm.clear();
    }
}
