//! What the shared passes ask of a target.

use tercet_ir::{CallingConvention, ParamAttributes, Result, RmwOp, Type};
use tercet_mir::{Function, Inst, Machine, Opcode, Reg};

use crate::translate::{Parts, Translator};

/// An argument, a parameter or a result, with its type as the IR has it.
#[derive(Clone)]
pub struct Passed {
    pub ty: Type,
    pub attributes: ParamAttributes,
    pub parts: Parts,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Direct(tercet_object::Target),
    Indirect(Reg),
}

pub struct CallSite<'a> {
    pub callee: Callee,
    pub convention: CallingConvention,
    /// The type of the function as the call has it; void for a library routine.
    pub signature: Type,
    pub arguments: &'a [Passed],
    pub result: Type,
    pub result_attributes: ParamAttributes,
    /// Whether the caller returns the result at once, and the callee does not touch the caller's frame.
    pub may_be_tail: bool,
    /// `musttail`: the callee has the caller's signature, and gets its variadic arguments.
    pub must_be_tail: bool,
}

/// An atomic access to an integer, with the parts of its values.
#[derive(Clone, Copy)]
pub enum Atomic<'a> {
    Load,
    Store(&'a [Reg]),
    Update(RmwOp, &'a [Reg]),
    CompareExchange { expected: &'a [Reg], new: &'a [Reg] },
}

/// How exceptions reach a function.
#[derive(Clone, Copy)]
pub struct Unwinding {
    /// A call that ends its block. It has a call's inputs, then its action and the block that it unwinds to.
    pub invoke: Opcode,
    /// Where the exception and its selector arrive.
    pub registers: [tercet_mir::PhysReg; 2],
}

/// A call to inline assembly.
pub struct Assembly<'a> {
    pub text: &'a str,
    pub constraints: &'a str,
    pub arguments: &'a [Passed],
    pub result: Type,
}

/// One of a target's own intrinsics.
#[derive(Clone, Copy)]
pub struct TargetIntrinsic {
    pub number: u16,
    /// In the notation of the shared intrinsics' table.
    pub signature: &'static str,
}

/// Facts that steer legalization.
pub struct Rules {
    /// The narrowest integer type that registers hold, `i1` aside. The widest is `i64`.
    pub narrowest_int: u32,
    /// The types in which blocks of memory are copied and filled, the widest first, each with its size in memory.
    pub block_types: &'static [(Type, u32)],
    /// The base-2 logarithm of the stack's alignment.
    pub stack_align: u8,
    pub va_list_bytes: u64,
    /// Whether memory can be reached through an address space.
    pub has_space: fn(u32) -> bool,
    /// Whether code may call the C library and the compiler's run-time library.
    pub has_library: bool,
    /// Whether a load or a store must be aligned to its size.
    pub needs_alignment: bool,
    /// Whether `G_FPTOSI` and `G_FPTOUI` give 0 for a NaN.
    pub converts_nan_to_zero: bool,
    /// Whether the optimizing pipeline has [`crate::passes::share_slots`], which takes the lifetime markers.
    pub shares_slots: bool,
}

pub trait Target: Sync {
    fn machine(&self) -> &'static Machine;

    fn rules(&self) -> &'static Rules;

    /// The target that translates a function, if its attributes can ask for another processor than the module's.
    fn subtarget(&self, _function: &tercet_ir::Function) -> Option<&dyn Target> {
        None
    }

    /// The processor's features, in bits whose meaning is the target's own.
    fn features(&self) -> u64 {
        0
    }

    /// The legal vector type whose lanes hold this vector's, or `None` if it is taken apart into scalars. Integer
    /// lanes may be wider than the vector's, and as many parts are used as the lanes need.
    fn vector_part(&self, vector: Type) -> Option<Type>;

    /// Whether selection takes a generic opcode at a legal type. For a conversion or a comparison, it is the type of
    /// the floating-point or else of the wider side. The basic scalar integer operations are taken for granted.
    fn supports(&self, opcode: Opcode, ty: Type) -> bool;

    /// `None` leaves vectors to [`Self::supports`] alone.
    fn simd(&self) -> Option<&dyn crate::translate::Simd> {
        None
    }

    /// Whether `G_FPTRUNC` can make a `bfloat` from this type.
    fn narrows_to_bfloat(&self, _from: Type) -> bool {
        false
    }

    fn has_jump_tables(&self) -> bool {
        true
    }

    /// Whether selection takes `G_ATOMICRMW` with this operation, or for `None` `G_ATOMIC_CMPXCHG`.
    fn has_atomic(&self, _operation: Option<RmwOp>, _ty: Type, _space: u32) -> bool {
        false
    }

    /// Gives the old value. `None` leaves it to the shared code. Loads and stores come here only if they take 16 bytes.
    fn lower_atomic(
        &self,
        _t: &mut Translator<'_>,
        _atomic: Atomic<'_>,
        _address: Reg,
        _memory: tercet_mir::Memory,
    ) -> Option<Result<Parts>> {
        None
    }

    /// The address space whose pointers are a buffer's descriptor of 128 bits and an offset of 32.
    fn fat_pointer_space(&self) -> Option<u32> {
        None
    }

    /// Stores a scalar or a vector at an offset into a buffer, or without parts loads one.
    fn access_buffer(
        &self,
        _t: &mut Translator<'_>,
        _ty: Type,
        _stored: Option<&[Reg]>,
        _at: (Reg, tercet_mir::Memory),
        _flags: tercet_ir::Flags,
    ) -> Result<Parts> {
        crate::unsupported("a fat pointer")
    }

    /// `None` if the target has no exceptions.
    fn unwinding(&self) -> Option<Unwinding> {
        None
    }

    /// `None` if the target has no thread-local variables.
    fn thread_local_address(
        &self,
        _t: &mut Translator<'_>,
        _settings: &crate::Settings,
        _id: tercet_ir::GlobalId,
    ) -> Option<Reg> {
        None
    }

    /// Whether an `addrspacecast` changes an address, and so becomes `G_ADDRSPACE_CAST`.
    fn converts_addresses(&self) -> bool {
        false
    }

    /// Whether a function of this name takes a string, and returns what [`Self::answer`] says to it.
    fn is_query(&self, _name: &[u8]) -> bool {
        false
    }

    fn answer(&self, _question: &[u8]) -> u64 {
        0
    }

    /// `None` leaves it to the shared code, which takes only statements with no instructions.
    fn lower_assembly(&self, _t: &mut Translator<'_>, _assembly: &Assembly<'_>) -> Option<Result<Parts>> {
        None
    }

    /// The unconditional branch, whose only operand is its block.
    fn jump(&self) -> Opcode;

    /// Makes a selected conditional branch test the opposite condition. Its last operand is its block.
    fn invert_branch(&self, f: &mut Function, branch: Inst);

    /// Emits `ENTRY`, and gives each parameter its parts.
    fn lower_entry(&self, t: &mut Translator<'_>, parameters: &mut [Passed]) -> Result<()>;

    /// Returns the parts of the result, or `None` after a tail call.
    fn lower_call(&self, t: &mut Translator<'_>, call: &CallSite<'_>) -> Result<Option<Parts>>;

    fn lower_return(&self, t: &mut Translator<'_>, result: &Passed) -> Result<()>;

    fn lower_va_start(&self, t: &mut Translator<'_>, list: Reg) -> Result<()>;

    /// `name` is without `llvm.`, and is tried with fewer and fewer of its suffixes. It hides a shared intrinsic.
    fn find_intrinsic(&self, name: &str) -> Option<TargetIntrinsic>;

    fn lower_intrinsic(&self, t: &mut Translator<'_>, number: u16, result: Type, arguments: &[Passed])
    -> Result<Parts>;
}
