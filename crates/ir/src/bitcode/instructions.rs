//! The records of instructions, but for calls.

use super::body::BodyReader;
use super::codes::{self, function as code, pick, unknown};
use super::stream::{Fields, signed, too_short};
use super::types::{TypeEntry, refuse_scalable};
use super::values::Slot;
use crate::{Access, CompoundKind, Error, Flags, Op, Result, Scope, Type, ValueKind};

const NO_FLAGS: Flags = Flags::empty();

/// An operation with its flags and the type of its result.
type Definition = (Op, Flags, TypeEntry);

#[inline(always)]
fn plain(ty: Type) -> TypeEntry {
    TypeEntry { ty, pointee: Type::VOID }
}

#[inline(always)]
fn like(slot: Slot) -> TypeEntry {
    TypeEntry { ty: slot.ty, pointee: slot.pointee }
}

#[inline(always)]
fn volatile(field: u64) -> Flags {
    if field != 0 { Flags::VOLATILE } else { NO_FLAGS }
}

impl BodyReader<'_> {
    #[inline(always)]
    pub fn record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        let fields = &mut fields;
        let (op, flags, result) = match code {
            code::LOAD => self.load(fields, false)?,
            code::GEP => self.gep(fields)?,
            code::PHI => self.phi(fields)?,
            code::ALLOCA => self.alloca(fields)?,
            code::BINARY => {
                let ty = self.push_typed(fields)?.ty;
                self.push_untyped(fields)?;
                let (op, flags) = codes::binary(fields.next()?, fields.or_zero(), self.lane(ty)?)?;
                (op, flags, plain(ty))
            }
            code::CAST => {
                self.push_typed(fields)?;
                let result = self.index.types.entry(fields.next()?)?;
                let (op, flags) = codes::cast(fields.next()?, fields.or_zero())?;
                (op, flags, result)
            }
            code::COMPARE => {
                let ty = self.push_typed(fields)?.ty;
                self.push_untyped(fields)?;
                let (op, flags) = codes::compare(fields.next()?, fields.or_zero())?;
                (op, flags, plain(self.shaped_like(ty, Type::I1)?))
            }
            code::SELECT => {
                let (if_true, if_false) = (self.typed(fields)?, self.number_at(fields.next()?));
                self.push_typed(fields)?;
                self.push(if_true.value);
                self.push_number(if_false);
                (Op::Select, codes::fast_math(fields.or_zero()), like(if_true))
            }
            code::STORE => return self.store(fields, false),
            code::BR => return self.branch(fields),
            code::CALL => return self.call(*fields),
            code::LOCATION | code::SAME_LOCATION | code::FIRST_DEBUG_RECORD..=code::LAST_DEBUG_RECORD => {
                if self.tables.debug.body != 0 {
                    self.debug_record(code, fields.0);
                }
                return Ok(());
            }
            _ => return self.rare_record(code, *fields),
        };
        self.define(op, flags, result);
        Ok(())
    }

    #[inline(never)]
    fn rare_record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        let fields = &mut fields;
        let (op, flags, result) = match code {
            code::UNARY => {
                let ty = self.push_typed(fields)?.ty;
                (pick(&[Op::FNeg], fields.next()?, "operator")?, codes::fast_math(fields.or_zero()), plain(ty))
            }
            code::FREEZE => (Op::Freeze, NO_FLAGS, like(self.push_typed(fields)?)),
            code::EXTRACT_ELEMENT => {
                let vector = self.push_typed(fields)?;
                self.push_typed(fields)?;
                (Op::ExtractElement, NO_FLAGS, plain(self.lane(vector.ty)?))
            }
            code::INSERT_ELEMENT => {
                let vector = self.push_typed(fields)?;
                self.push_untyped(fields)?;
                self.push_typed(fields)?;
                (Op::InsertElement, NO_FLAGS, plain(vector.ty))
            }
            code::SHUFFLE => {
                let first = self.push_typed(fields)?;
                self.push_untyped(fields)?;
                let mask = self.push_typed(fields)?;
                (Op::ShuffleVector, NO_FLAGS, plain(self.shaped_like(mask.ty, self.lane(first.ty)?)?))
            }
            code::EXTRACT_VALUE => {
                let aggregate = self.push_typed(fields)?.ty;
                let (indices, member) = self.indices(aggregate, fields.0)?;
                (Op::ExtractValue { indices }, NO_FLAGS, plain(member))
            }
            code::INSERT_VALUE => {
                let aggregate = self.push_typed(fields)?.ty;
                self.push_typed(fields)?;
                (Op::InsertValue { indices: self.indices(aggregate, fields.0)?.0 }, NO_FLAGS, plain(aggregate))
            }
            code::VA_ARG => {
                fields.next()?;
                self.push_untyped(fields)?;
                (Op::VaArg, NO_FLAGS, self.index.types.entry(fields.next()?)?)
            }
            code::LANDING_PAD => {
                let (result, cleanup) = (self.index.types.entry(fields.next()?)?, fields.next()? != 0);
                for _ in 0..fields.next()? {
                    // The clause's type says again whether it is a filter.
                    fields.next()?;
                    self.push_typed(fields)?;
                }
                (Op::LandingPad { cleanup }, NO_FLAGS, result)
            }
            code::CATCH_PAD | code::CLEANUP_PAD => (Op::FuncletPad, NO_FLAGS, plain(Type::TOKEN)),
            code::ATOMIC_LOAD => self.load(fields, true)?,
            code::CMPXCHG => self.cmpxchg(fields)?,
            code::ATOMIC_RMW | code::OLD_ATOMIC_RMW => self.atomic_rmw(fields, code == code::ATOMIC_RMW)?,
            code::ATOMIC_STORE => return self.store(fields, true),
            code::FENCE => {
                self.add(Op::Fence(self.atomic(0, fields)?), NO_FLAGS, Type::VOID);
                return Ok(());
            }
            _ => return self.terminator(code, fields),
        };
        self.define(op, flags, result);
        Ok(())
    }

    #[inline(always)]
    fn branch(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        match *fields.0 {
            [target] => {
                self.push_block(target)?;
                self.add(Op::Br, NO_FLAGS, Type::VOID);
            }
            [if_true, if_false, condition] => {
                self.push_number(self.number_at(condition));
                self.push_block(if_true)?;
                self.push_block(if_false)?;
                self.add(Op::CondBr, NO_FLAGS, Type::VOID);
            }
            _ => return Err(Error::new("a branch has the wrong number of fields")),
        }
        self.start_block();
        Ok(())
    }

    fn terminator(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<()> {
        let op = match code {
            code::RET if fields.is_empty() => Op::Ret,
            code::RET => self.push_typed(fields).map(|_| Op::Ret)?,
            code::RESUME => self.push_typed(fields).map(|_| Op::Resume)?,
            code::UNREACHABLE => Op::Unreachable,
            code::SWITCH => {
                fields.next()?;
                self.push_untyped(fields)?;
                self.push_block(fields.next()?)?;
                while let Some(case) = fields.optional() {
                    self.push(self.values().get(case)?.value);
                    self.push_block(fields.next()?)?;
                }
                Op::Switch
            }
            code::INDIRECT_BR => {
                fields.next()?;
                self.push_untyped(fields)?;
                self.push_blocks(fields.0).map(|()| Op::IndirectBr)?
            }
            code::CATCH_RET | code::CLEANUP_RET => {
                fields.next()?;
                self.push_blocks(fields.0).map(|()| Op::FuncletBranch)?
            }
            code::CATCH_SWITCH => {
                fields.take(2)?;
                self.push_blocks(fields.0)?;
                self.define(Op::FuncletBranch, NO_FLAGS, plain(Type::TOKEN));
                self.start_block();
                return Ok(());
            }
            code::INVOKE => return self.invoke(*fields),
            code::CALL_BR => return self.call_br(*fields),
            _ => return self.annotation(code, *fields),
        };
        self.add(op, NO_FLAGS, Type::VOID);
        self.start_block();
        Ok(())
    }

    pub fn push_blocks(&mut self, numbers: &[u64]) -> Result<()> {
        numbers.iter().try_for_each(|&number| self.push_block(number))
    }

    /// The type of each lane of a vector; any other type itself.
    #[inline(always)]
    fn lane(&self, ty: Type) -> Result<Type> {
        refuse_scalable(self.types(), ty).map(Type::element)
    }

    /// `lane`, or a vector of it if `shape` is a vector.
    #[inline(always)]
    fn shaped_like(&self, shape: Type, lane: Type) -> Result<Type> {
        let shape = refuse_scalable(self.types(), shape)?;
        if shape.is_vector() { Type::checked_vector(lane, shape.lanes().into()) } else { Ok(lane) }
    }

    /// Keeps the indices of a member of an aggregate. Returns where, and the member's type.
    fn indices(&mut self, mut ty: Type, indices: &[u64]) -> Result<(u32, Type)> {
        if indices.is_empty() {
            return Err(too_short());
        }
        let position = self.body.numbers.len() as u32;
        self.body.numbers.push(indices.len() as u32);
        for &index in indices {
            let member = self.types().member(ty, index).zip(u32::try_from(index).ok());
            let ((member, _), index) = member.ok_or_else(|| unknown("member number", index))?;
            self.body.numbers.push(index);
            ty = member;
        }
        Ok((position, ty))
    }

    #[inline(always)]
    fn phi(&mut self, fields: &mut Fields<'_>) -> Result<Definition> {
        let result = self.index.types.entry(fields.next()?)?;
        let (edges, flags) = fields.0.as_chunks();
        for &[distance, block] in edges {
            self.push_number(self.number_at(signed(distance) as u64));
            self.push_block(block)?;
        }
        Ok((Op::Phi, codes::fast_math(Fields(flags).or_zero()), result))
    }

    #[inline(always)]
    fn gep(&mut self, fields: &mut Fields<'_>) -> Result<Definition> {
        let (flags, source) = (codes::gep_flags(fields.next()?), self.index.types.get(fields.next()?)?);
        let mut ty = self.push_typed(fields)?.ty;
        while !fields.is_empty() {
            let index = self.push_typed(fields)?.ty;
            if !index.is_int() && ty.is_pointer() {
                ty = self.shaped_like(index, ty)?;
            }
        }
        let pointee = if self.index.types.has_typed_pointers() { self.indexed_type(source) } else { Type::VOID };
        Ok((Op::GetElementPtr { source }, flags, TypeEntry { ty, pointee }))
    }

    /// What the `getelementptr` that is being read points to; void if its indices are wrong.
    fn indexed_type(&self, source: Type) -> Type {
        let scope = Scope { module: self.module, body: self.body };
        self.body.operands[self.first_operand..].iter().skip(2).fold(source, |ty, &index| {
            let member = match self.types().compound_kind(ty) {
                Some(CompoundKind::Struct { .. }) if !matches!(index.kind(), ValueKind::Local(_)) => scope.bits(index),
                Some(CompoundKind::Array { .. }) => Some(0),
                None => return ty.element(),
                _ => None,
            };
            member.and_then(|member| self.types().members(ty).get(member as usize)).copied().unwrap_or_default()
        })
    }

    /// The base-2 logarithm of an alignment, or of the type's own if the field gives none.
    #[inline(always)]
    fn alignment(&self, field: u64, ty: Type) -> Result<u8> {
        Ok(codes::alignment(field)?.unwrap_or_else(|| self.types().align(ty).trailing_zeros() as u8))
    }

    /// The same for a read-modify-write, which is aligned to its size by default.
    fn atomic_alignment(&self, field: u64, ty: Type) -> Result<u8> {
        let size = self.module.layout.store_size(ty).unwrap_or(1);
        Ok(codes::alignment(field)?.unwrap_or(size.next_power_of_two().trailing_zeros() as u8))
    }

    fn atomic(&self, align: u8, fields: &mut Fields<'_>) -> Result<Access> {
        let ordering = codes::ordering(fields.next()?)?;
        Ok(Access { align, ordering, scope: pick(&self.index.scopes, fields.next()?, "synchronization scope")? })
    }

    #[inline(always)]
    fn access(&self, ty: Type, fields: &mut Fields<'_>, is_atomic: bool) -> Result<(Access, Flags)> {
        let (align, flags) = (self.alignment(fields.next()?, ty)?, volatile(fields.next()?));
        Ok((if is_atomic { self.atomic(align, fields)? } else { Access { align, ..Access::default() } }, flags))
    }

    #[inline(always)]
    fn load(&mut self, fields: &mut Fields<'_>, is_atomic: bool) -> Result<Definition> {
        self.push_typed(fields)?;
        let result = self.index.types.entry(fields.next()?)?;
        let (access, flags) = self.access(result.ty, fields, is_atomic)?;
        Ok((Op::Load(access), flags, result))
    }

    #[inline(always)]
    fn store(&mut self, fields: &mut Fields<'_>, is_atomic: bool) -> Result<()> {
        let pointer = self.typed(fields)?;
        let ty = self.push_typed(fields)?.ty;
        self.push(pointer.value);
        let (access, flags) = self.access(ty, fields, is_atomic)?;
        self.add(Op::Store(access), flags, Type::VOID);
        Ok(())
    }

    fn alloca(&mut self, fields: &mut Fields<'_>) -> Result<Definition> {
        const NAMES_CONTENTS: u64 = 1 << 6;
        let [type_id, _, count, bits] = fields.required()?;
        let entry = self.index.types.entry(type_id)?;
        let allocated = if bits & NAMES_CONTENTS != 0 { entry.ty } else { entry.pointee };
        self.push_number(count as usize);
        // Three flags split the alignment's field in two.
        let align = self.alignment(bits & 31 | (bits >> 8 & 7) << 5, allocated)?;
        let ty = codes::pointer(fields.optional().unwrap_or(self.index.alloca_space.into()))?;
        Ok((Op::Alloca { allocated, align }, NO_FLAGS, TypeEntry { ty, pointee: allocated }))
    }

    fn cmpxchg(&mut self, fields: &mut Fields<'_>) -> Result<Definition> {
        self.push_typed(fields)?;
        let ty = self.push_typed(fields)?.ty;
        self.push_untyped(fields)?;
        let flags = volatile(fields.next()?);
        let mut access = self.atomic(0, fields)?;
        let failure = codes::ordering(fields.next()?)?;
        // `weak`: a strong exchange serves for it.
        fields.next()?;
        access.align = self.atomic_alignment(fields.or_zero(), ty)?;
        let kind = CompoundKind::Struct { packed: false };
        let pair = self.body.types.intern(Some(&self.module.types), &self.module.layout, kind, &[ty, Type::I1])?;
        Ok((Op::CmpXchg { access, failure }, flags, plain(pair)))
    }

    fn atomic_rmw(&mut self, fields: &mut Fields<'_>, value_is_typed: bool) -> Result<Definition> {
        let pointer = self.push_typed(fields)?;
        let result = if value_is_typed {
            like(self.push_typed(fields)?)
        } else {
            let id = self.number_at(fields.next()?);
            self.push_number(id);
            self.values().find(id).map_or(plain(pointer.pointee), |&slot| like(slot))
        };
        let (op, flags) = (codes::rmw_op(fields.next()?)?, volatile(fields.next()?));
        let mut access = self.atomic(0, fields)?;
        access.align = self.atomic_alignment(fields.or_zero(), result.ty)?;
        Ok((Op::AtomicRmw(op, access), flags, result))
    }
}
