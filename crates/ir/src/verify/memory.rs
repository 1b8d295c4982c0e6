//! The rules of instructions that touch memory, calls among them.

use super::ensure;
use super::operations::Rules;
use crate::{
    Access, Call, CompoundKind, ConstantKind, Inst, Op, Ordering, ParamAttributes, ParamFlags, Result, RmwOp, Type,
    TypeKind, Value,
};

/// The base-2 logarithm of the largest alignment.
pub(super) const MAX_ALIGN: u8 = 32;

impl Rules<'_> {
    #[inline]
    pub fn pointer(&self, subject: &str, ty: Type) -> Result<()> {
        ensure!(ty.is_pointer(), "{subject} must be a pointer, not {}", self.name(ty));
        Ok(())
    }

    /// What loads, stores and atomic updates share.
    #[inline(always)]
    pub fn access(&self, access: Access, pointer: Type, ty: Type) -> Result<()> {
        self.pointer("the address", pointer)?;
        self.data("the value", ty)?;
        ensure!(access.align <= MAX_ALIGN, "an alignment must be at most 2^32");
        if access.ordering == Ordering::NotAtomic { Ok(()) } else { self.atomic_value(ty) }
    }

    fn atomic_value(&self, ty: Type) -> Result<()> {
        let whole = self.0.module.layout.bits(ty).is_some_and(|bits| bits >= 8 && bits.is_power_of_two());
        ensure!(whole, "an atomic value must be a scalar or vector of 8, 16, 32... bits, not {}", self.name(ty));
        Ok(())
    }

    /// `fence`, `cmpxchg` and `atomicrmw`.
    pub fn atomic(&self, inst: &Inst, operands: &[Value]) -> Result<()> {
        let is_ordered = |ordering| !matches!(ordering, Ordering::NotAtomic | Ordering::Unordered);
        match inst.op {
            Op::CmpXchg { access, failure } => {
                let [pointer, expected, new] = self.types_of(operands)?;
                ensure!(is_ordered(access.ordering) && is_ordered(failure), "cmpxchg must be at least monotonic");
                ensure!(!matches!(failure, Ordering::Release | Ordering::AcqRel), "a failed cmpxchg cannot release");
                ensure!(new.is_int() || new.is_pointer(), "cmpxchg takes integers or pointers, not {}", self.name(new));
                self.same("the expected value", expected, new)?;
                let types = self.0.types();
                let is_pair = types.compound_kind(inst.ty) == Some(CompoundKind::Struct { packed: false });
                ensure!(is_pair && types.members(inst.ty) == [new, Type::I1], "cmpxchg gives a value and an i1");
                self.access(access, pointer, new)
            }
            Op::AtomicRmw(operation, access) => {
                use RmwOp::*;
                let [pointer, value] = self.types_of(operands)?;
                ensure!(is_ordered(access.ordering), "atomicrmw must be at least monotonic");
                let suits = match operation {
                    Xchg => value.is_int() || value.is_float() || value.is_pointer(),
                    FAdd | FSub | FMax | FMin | FMaximum | FMinimum => value.element().is_float(),
                    _ => value.is_int(),
                };
                ensure!(suits, "this atomicrmw operation cannot take {}", self.name(value));
                self.same("the result", inst.ty, value)?;
                self.access(access, pointer, value)
            }
            _ => {
                self.types_of::<0>(operands)?;
                let orders =
                    matches!(inst.op, Op::Fence(access) if access.ordering.acquires() || access.ordering.releases());
                ensure!(orders, "a fence must acquire or release");
                self.same("the result", inst.ty, Type::VOID)
            }
        }
    }

    /// `operands` are the callee and the arguments.
    #[inline]
    pub fn call(&self, call: &Call, result: Type, operands: &[Value]) -> Result<()> {
        let types = self.0.types();
        let (Some(CompoundKind::Function { variadic }), [returned, parameters @ ..], [callee, arguments @ ..]) =
            (types.compound_kind(call.signature), types.members(call.signature), operands)
        else {
            return Err(crate::Error::new("a call needs a callee and a function type"));
        };
        self.pointer("the callee", self.0.type_of(*callee))?;
        self.same("the result", result, *returned)?;
        if result != Type::VOID {
            self.data_or_token("the result", result)?;
        }
        let (given, wanted) = (arguments.len(), parameters.len());
        ensure!(
            given == wanted || variadic && given > wanted,
            "this call has {given} arguments, but its type has {wanted}"
        );
        let attributes = &self.0.body.argument_attributes[call.arguments.range()];
        ensure!(attributes.len() == given, "this call's attributes do not match its arguments");
        for (index, (&argument, attributes)) in arguments.iter().zip(attributes).enumerate() {
            let ty = self.0.type_of(argument);
            if let Some(&parameter) = parameters.get(index) {
                self.same("an argument", ty, parameter)?;
            }
            if ty == Type::METADATA {
                ensure!(self.is_intrinsic(*callee), "only an intrinsic can take metadata");
            } else {
                self.data_or_token("an argument", ty)?;
            }
            self.attributes(attributes, ty)?;
        }
        self.attributes(&call.result, result)
    }

    fn is_intrinsic(&self, callee: Value) -> bool {
        self.0.constant(callee).is_some_and(|(constant, _)| {
            matches!(constant.kind, ConstantKind::Global(id) if self.0.module.global(id).name.starts_with(b"llvm."))
        })
    }

    /// The attributes that decide how a value is passed must suit its type.
    #[inline]
    pub fn attributes(&self, attributes: &ParamAttributes, ty: Type) -> Result<()> {
        let flags = attributes.flags;
        ensure!(attributes.align.max(attributes.stack_align) <= Some(MAX_ALIGN), "an alignment must be at most 2^32");
        if flags.intersects(ParamFlags::BYVAL | ParamFlags::BYREF | ParamFlags::SRET) {
            self.pointer("a value with byval, byref or sret", ty)?;
            self.data("what byval, byref or sret points to", attributes.pointee)?;
        }
        if flags.intersects(ParamFlags::ZEROEXT | ParamFlags::SIGNEXT) {
            ensure!(ty.kind() == TypeKind::Int, "zeroext and signext take an integer, not {}", self.name(ty));
            ensure!(
                !flags.contains(ParamFlags::ZEROEXT | ParamFlags::SIGNEXT),
                "zeroext and signext exclude each other"
            );
        }
        Ok(())
    }
}
