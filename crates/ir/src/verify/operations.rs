//! The typing rules of operations on values, for instructions and constant expressions alike.

use super::{ensure, failure};
use crate::{CompoundKind, ConstantKind, Error, Inst, Op, Result, Scope, Type, TypeKind, Value};

/// Checks the rules that need no more than the types of an operation's operands.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a>(pub Scope<'a>);

impl Rules<'_> {
    #[cold]
    pub fn name(&self, ty: Type) -> String {
        self.0.types().name(ty)
    }

    #[inline]
    pub fn same(&self, subject: &str, found: Type, wanted: Type) -> Result<()> {
        if found == wanted { Ok(()) } else { Err(self.mismatch(subject, found, wanted)) }
    }

    #[cold]
    #[inline(never)]
    fn mismatch(&self, subject: &str, found: Type, wanted: Type) -> Error {
        failure(format_args!("{subject} has type {}, but {} is expected", self.name(found), self.name(wanted)))
    }

    #[inline]
    pub fn has_type(&self, subject: &str, value: Value, wanted: Type) -> Result<()> {
        self.same(subject, self.0.type_of(value), wanted)
    }

    /// The types of exactly `N` operands.
    #[inline(always)]
    pub fn types_of<const N: usize>(&self, operands: &[Value]) -> Result<[Type; N]> {
        ensure!(operands.len() == N, "this operation takes {N} operands, not {}", operands.len());
        let mut types = [Type::VOID; N];
        for (ty, &operand) in types.iter_mut().zip(operands) {
            *ty = self.0.type_of(operand);
        }
        Ok(types)
    }

    /// Data has a fixed size, which labels, tokens, functions, opaque types and scalable vectors lack.
    #[inline(always)]
    pub fn data(&self, subject: &str, ty: Type) -> Result<()> {
        let sized = match ty.kind() {
            TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Token => false,
            TypeKind::ModuleCompound | TypeKind::BodyCompound => self.has_size(ty),
            _ => true,
        };
        if sized { Ok(()) } else { Err(self.without_size(subject, ty)) }
    }

    #[inline(never)]
    fn has_size(&self, ty: Type) -> bool {
        self.0.types().size(ty).is_some()
    }

    #[cold]
    #[inline(never)]
    fn without_size(&self, subject: &str, ty: Type) -> Error {
        match self.name(ty) {
            name if name.contains("vscale") => Error::new("scalable vectors are not supported"),
            name => failure(format_args!("{subject} has type {name}, which has no size")),
        }
    }

    /// What a call may pass or return.
    #[inline]
    pub fn data_or_token(&self, subject: &str, ty: Type) -> Result<()> {
        if ty == Type::TOKEN { Ok(()) } else { self.data(subject, ty) }
    }

    /// Checks an operation that a constant expression can be too.
    #[inline(always)]
    pub fn pure_operation(&self, inst: &Inst, operands: &[Value]) -> Result<()> {
        use Op::*;
        let ty = inst.ty;
        match inst.op {
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor => {
                ensure!(ty.kind() == TypeKind::Int, "this operation takes integers, not {}", self.name(ty));
                self.both(operands, ty)
            }
            FAdd | FSub | FMul | FDiv | FRem => {
                ensure!(ty.element().is_float(), "this operation takes floats, not {}", self.name(ty));
                self.both(operands, ty)
            }
            ICmp(_) | FCmp(_) => {
                let [left, right] = self.types_of(operands)?;
                if let FCmp(predicate) = inst.op {
                    ensure!(
                        left.element().is_float() && predicate.0 < 16,
                        "fcmp takes floats, not {}",
                        self.name(left)
                    );
                } else {
                    let comparable = matches!(left.kind(), TypeKind::Int | TypeKind::Pointer);
                    ensure!(comparable, "icmp takes integers or pointers, not {}", self.name(left));
                }
                self.same("the second operand", right, left)?;
                self.same("the result", ty, left.with_element(Type::I1))
            }
            GetElementPtr { source } => self.element_pointer(source, ty, operands),
            Trunc | ZExt | SExt | FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp | PtrToInt | IntToPtr
            | Bitcast | AddrSpaceCast => {
                let [from] = self.types_of(operands)?;
                ensure!(
                    can_cast(inst.op, from, ty),
                    "this cast cannot turn {} into {}",
                    self.name(from),
                    self.name(ty)
                );
                Ok(())
            }
            Select => {
                let [condition, if_true, if_false] = self.types_of(operands)?;
                self.data("the result", ty)?;
                if condition != Type::I1 {
                    self.same("the condition", condition, ty.with_element(Type::I1))?;
                }
                self.same("the first choice", if_true, ty)?;
                self.same("the second choice", if_false, ty)
            }
            _ => self.rarer_operation(inst, operands),
        }
    }

    #[inline(always)]
    fn both(&self, operands: &[Value], ty: Type) -> Result<()> {
        let [left, right] = self.types_of(operands)?;
        self.same("the first operand", left, ty)?;
        self.same("the second operand", right, ty)
    }

    fn rarer_operation(&self, inst: &Inst, operands: &[Value]) -> Result<()> {
        let ty = inst.ty;
        match inst.op {
            Op::FNeg | Op::Freeze => {
                let [operand] = self.types_of(operands)?;
                ensure!(inst.op == Op::Freeze || ty.element().is_float(), "fneg takes floats, not {}", self.name(ty));
                self.data("the result", ty)?;
                self.same("the operand", operand, ty)
            }
            Op::ExtractElement => {
                let [vector, index] = self.types_of(operands)?;
                self.lane(vector, index)?;
                self.same("the result", ty, vector.element())
            }
            Op::InsertElement => {
                let [vector, element, index] = self.types_of(operands)?;
                self.lane(vector, index)?;
                self.same("the element", element, vector.element())?;
                self.same("the result", ty, vector)
            }
            Op::ShuffleVector => {
                let [first, second, mask] = self.types_of(operands)?;
                self.lane(first, Type::I32)?;
                self.same("the second vector", second, first)?;
                self.same("the mask", mask, Type::vector(Type::I32, mask.lanes()))?;
                let limit = 2 * u64::from(first.lanes());
                ensure!(
                    self.is_mask(operands[2], limit),
                    "a shuffle's mask must be a constant with lanes below {limit}"
                );
                self.same("the result", ty, mask.with_element(first.element()))
            }
            _ => Err(Error::new("this operation cannot stand here")),
        }
    }

    fn lane(&self, vector: Type, index: Type) -> Result<()> {
        ensure!(vector.is_vector(), "this operation takes a vector, not {}", self.name(vector));
        ensure!(index.is_int(), "an index must be an integer, not {}", self.name(index));
        Ok(())
    }

    fn is_mask(&self, mask: Value, limit: u64) -> bool {
        let is_lane = |&lane: &Value| match self.0.constant(lane).map(|(constant, _)| constant.kind) {
            Some(ConstantKind::Bits(index)) => index < limit,
            kind => kind == Some(ConstantKind::Undef),
        };
        self.0.constant(mask).is_some_and(|(constant, pool)| match constant.kind {
            ConstantKind::Zero | ConstantKind::Undef => true,
            ConstantKind::Splat(lane) => is_lane(&lane),
            ConstantKind::Aggregate(lanes) => pool.operands[lanes.range()].iter().all(is_lane),
            ConstantKind::Data(bytes) => {
                pool.bytes[bytes.range()].as_chunks().0.iter().all(|&lane| u64::from(u32::from_le_bytes(lane)) < limit)
            }
            _ => false,
        })
    }

    #[inline]
    fn element_pointer(&self, source: Type, result: Type, operands: &[Value]) -> Result<()> {
        let Some((&base, indices)) = operands.split_first() else {
            return Err(Error::new("getelementptr has no base"));
        };
        let mut pointer = self.0.type_of(base);
        ensure!(pointer.kind() == TypeKind::Pointer, "getelementptr takes a pointer, not {}", self.name(pointer));
        self.data("the element", source)?;
        let mut current = source;
        for (depth, &index) in indices.iter().enumerate() {
            let index_type = self.0.type_of(index);
            if !index_type.is_int() {
                ensure!(
                    index_type.kind() == TypeKind::Int,
                    "an index must be an integer, not {}",
                    self.name(index_type)
                );
                let agrees = !pointer.is_vector() || pointer.lanes() == index_type.lanes();
                ensure!(agrees, "the vectors of a getelementptr must have one length");
                pointer = Type::checked_vector(pointer.element(), index_type.lanes().into())?;
            }
            if depth > 0 {
                current = self.indexed(current, index, index_type)?;
            }
        }
        self.same("the result", result, pointer)
    }

    #[inline]
    fn indexed(&self, outer: Type, index: Value, index_type: Type) -> Result<Type> {
        let types = self.0.types();
        match types.compound_kind(outer) {
            Some(CompoundKind::Struct { .. }) => {
                let field = self.0.splat_bits(index).filter(|_| index_type.element() == Type::I32);
                let field = field.ok_or_else(|| Error::new("an index into a struct must be a constant i32"))?;
                let member = types.members(outer).get(field as usize).copied();
                member.ok_or_else(|| failure(format_args!("{} has no member {field}", self.name(outer))))
            }
            Some(CompoundKind::Array { .. }) => Ok(types.members(outer)[0]),
            _ if outer.is_vector() => Ok(outer.element()),
            _ => Err(failure(format_args!("getelementptr cannot index into {}", self.name(outer)))),
        }
    }

    /// `extractvalue` and `insertvalue`.
    pub fn member_operation(&self, inst: &Inst, operands: &[Value], path: &[u32]) -> Result<()> {
        let (aggregate, member) = if matches!(inst.op, Op::ExtractValue { .. }) {
            (self.types_of::<1>(operands)?[0], inst.ty)
        } else {
            let [aggregate, member] = self.types_of(operands)?;
            self.same("the result", inst.ty, aggregate)?;
            (aggregate, member)
        };
        self.data("the aggregate", aggregate)?;
        ensure!(!path.is_empty(), "this operation needs an index");
        let found =
            path.iter().try_fold(aggregate, |outer, &index| match self.0.types().member(outer, index.into()) {
                Some((inner, _)) => Ok(inner),
                None => Err(failure(format_args!("{} has no member {index}", self.name(outer)))),
            })?;
        self.same("the member", member, found)
    }
}

#[inline]
fn can_cast(op: Op, from: Type, to: Type) -> bool {
    let (source, target) = (from.element(), to.element());
    let same_shape = from.is_vector() == to.is_vector() && from.lanes() == to.lanes();
    let is_number = |ty: Type| ty.is_int() || ty.is_float();
    match op {
        Op::Bitcast if source.is_pointer() => source == target && from.lanes() == to.lanes(),
        Op::Bitcast => is_number(source) && is_number(target) && from.bits() == to.bits(),
        _ if !same_shape => false,
        Op::Trunc => source.is_int() && target.is_int() && source.bits() > target.bits(),
        Op::ZExt | Op::SExt => source.is_int() && target.is_int() && source.bits() < target.bits(),
        Op::FpTrunc => source.is_float() && target.is_float() && source.bits() > target.bits(),
        Op::FpExt => source.is_float() && target.is_float() && source.bits() < target.bits(),
        Op::FpToUi | Op::FpToSi => source.is_float() && target.is_int(),
        Op::UiToFp | Op::SiToFp => source.is_int() && target.is_float(),
        Op::PtrToInt => source.is_pointer() && target.is_int(),
        Op::IntToPtr => source.is_int() && target.is_pointer(),
        _ => source.is_pointer() && target.is_pointer() && source != target,
    }
}
