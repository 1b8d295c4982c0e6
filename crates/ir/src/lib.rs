//! LLVM IR: the data model, the text and bitcode readers, and the verifier.
//!
//! Internal to tercet, and dependent on no other crate of it. IR is immutable once read and has no use lists.
//! [`Module::read`] reads all but function bodies; [`Module::decode`] reads and verifies one body, on any thread.

mod annotations;
mod attributes;
mod bitcode;
mod body;
mod constant;
pub mod debug;
mod error;
mod layout;
mod link;
mod module;
mod text;
mod types;
mod verify;

pub use attributes::{CallingConvention, FunctionAttributes, FunctionFlags, ParamAttributes, ParamFlags};
pub use body::{
    Access, BlockId, Body, Call, Flags, FloatPredicate, Inst, IntPredicate, Op, Ordering, RmwOp, Scope, SyncScope,
    TailKind,
};
pub use constant::{Constant, ConstantKind, ConstantPool, InlineAsm, Value, ValueKind};
pub use error::{Error, Position, Result};
pub use layout::DataLayout;
pub use module::{
    Comdat, ComdatKind, Decoder, Function, Global, GlobalId, GlobalKind, Linkage, Module, ThreadLocal, Variable,
    Visibility,
};
pub use types::{Compound, CompoundKind, Span, Type, TypeKind, TypeTable, Types};
