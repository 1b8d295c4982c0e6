//! Which legal parts a type has.

use std::ops::Range;

use smallvec::SmallVec;
use tercet_ir::{CompoundKind, Result, Type, TypeKind};

use super::{Translator, unsupported};

/// The most registers that one value may take.
const MAX_PARTS: u64 = 8192;
/// The widest integer. Multiplying takes a number of instructions that grows with the square of the width.
const MAX_INT_BITS: u32 = 8192;

/// A scalar or a vector within a value, with pointers as integers.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub ty: Type,
    pub offset: u64,
}

impl Translator<'_> {
    #[inline]
    pub fn without_pointers(&self, ty: Type) -> Type {
        match ty.kind() {
            TypeKind::Pointer if ty == Type::PTR => self.pointer,
            TypeKind::Pointer => ty.with_element(Type::int(self.scope.module.layout.pointer_bits(ty.address_space()))),
            _ => ty,
        }
    }

    /// Whether a type is a scalar that fills whole bytes of memory and fits one register.
    #[inline]
    pub(super) fn is_plain(&self, ty: Type) -> bool {
        matches!(ty, Type::PTR | Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// The register type for an integer of at most 64 bits.
    #[inline]
    pub fn container(&self, bits: u32) -> Type {
        if bits == 1 { Type::I1 } else { Type::int(bits.next_power_of_two().clamp(self.rules.narrowest_int, 64)) }
    }

    /// The type and the number of the parts of a scalar or a vector. They all have one type.
    #[inline]
    pub fn shape(&self, ty: Type) -> Result<(Type, u32)> {
        match ty.kind() {
            TypeKind::Int if !ty.is_vector() && ty.bits() <= 64 => Ok((self.container(ty.bits()), 1)),
            _ if matches!(ty, Type::FLOAT | Type::DOUBLE) => Ok((ty, 1)),
            _ => self.rare_shape(ty),
        }
    }

    fn rare_shape(&self, ty: Type) -> Result<(Type, u32)> {
        let ty = self.without_pointers(ty);
        let (part, count) = match ty.kind() {
            TypeKind::X86Fp80 | TypeKind::PpcFp128 => return unsupported(format_args!("the type {ty}")),
            _ if ty.is_vector() => match self.target.vector_part(ty) {
                Some(part) => (part, ty.lanes().div_ceil(part.lanes())),
                None => self.shape(ty.element()).map(|(part, count)| (part, count * ty.lanes()))?,
            },
            TypeKind::Int if ty.bits() > MAX_INT_BITS => {
                return unsupported(format_args!("{ty}, which is wider than {MAX_INT_BITS} bits,"));
            }
            TypeKind::Int => (self.container(ty.bits().min(64)), ty.bits().div_ceil(64)),
            _ if ty.is_float() => (ty, 1),
            _ => return unsupported(format_args!("a value of type {}", self.types().name(ty))),
        };
        self.bounded(ty, count.into())?;
        Ok((part, count))
    }

    fn bounded(&self, ty: Type, count: u64) -> Result<u64> {
        if count > MAX_PARTS {
            return unsupported(format_args!(
                "a value of type {}, in over {MAX_PARTS} registers,",
                self.types().name(ty)
            ));
        }
        Ok(count)
    }

    fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.types().compound_kind(ty), Some(CompoundKind::Array { .. } | CompoundKind::Struct { .. }))
    }

    /// How many parts a value of any type has.
    pub(super) fn part_count(&self, ty: Type) -> Result<usize> {
        let members = self.types().members(ty);
        let count = match self.types().compound_kind(ty) {
            None if ty == Type::VOID => 0,
            Some(_) if self.types().size(ty) == Some(0) => 0,
            Some(_) if self.is_bulk(ty) => {
                return unsupported(format_args!(
                    "a constant, phi, argument or result as large as {}",
                    self.types().name(ty)
                ));
            }
            Some(CompoundKind::Array { len }) => len.saturating_mul(self.part_count(members[0])? as u64),
            Some(CompoundKind::Struct { .. }) => {
                members.iter().try_fold(0, |sum, &member| self.bounded(ty, sum + self.part_count(member)? as u64))?
            }
            _ => self.shape(ty)?.1.into(),
        };
        Ok(self.bounded(ty, count)? as usize)
    }

    /// The scalars and vectors of a value, in the order of its parts.
    #[inline]
    pub fn leaves(&self, ty: Type) -> Result<SmallVec<[Leaf; 4]>> {
        let mut leaves = SmallVec::new();
        if ty.is_compound() {
            self.part_count(ty)?;
            self.collect_leaves(ty, 0, &mut leaves);
        } else if ty != Type::VOID {
            leaves.push(Leaf { ty: self.without_pointers(ty), offset: 0 });
        }
        Ok(leaves)
    }

    fn collect_leaves(&self, ty: Type, offset: u64, leaves: &mut SmallVec<[Leaf; 4]>) {
        if !self.is_aggregate(ty) {
            leaves.push(Leaf { ty: self.without_pointers(ty), offset });
        } else if self.types().size(ty) != Some(0) {
            for (member, within) in (0..).map_while(|index| self.types().member(ty, index)) {
                self.collect_leaves(member, offset + within, leaves);
            }
        }
    }

    /// The types of all the parts of a value.
    pub fn part_types(&self, ty: Type) -> Result<SmallVec<[Type; 4]>> {
        let mut types = SmallVec::new();
        for leaf in self.leaves(ty)? {
            let (part, count) = self.shape(leaf.ty)?;
            types.extend(std::iter::repeat_n(part, count as usize));
        }
        Ok(types)
    }

    /// The first part of each field. Structs are taken apart field by field, so the answer for the last one is kept.
    fn field_starts(&mut self, ty: Type) -> Result<&[usize]> {
        if self.buffers.latest_struct != Some(ty) {
            self.part_count(ty)?;
            let (mut starts, mut next) = (std::mem::take(&mut self.buffers.field_starts), 0);
            starts.clear();
            for &field in self.types().members(ty) {
                starts.push(next);
                next += self.part_count(field)?;
            }
            (self.buffers.latest_struct, self.buffers.field_starts) = (Some(ty), starts);
        }
        Ok(&self.buffers.field_starts)
    }

    /// Which parts of an aggregate belong to the member at these indices.
    pub(super) fn member_parts(&mut self, mut ty: Type, indices: &[u32]) -> Result<Range<usize>> {
        let mut start = 0;
        for &index in indices {
            let members = self.types().members(ty);
            if let Some(CompoundKind::Array { .. }) = self.types().compound_kind(ty) {
                self.part_count(ty)?;
                ty = members[0];
                start += self.part_count(ty)? * index as usize;
            } else {
                start += self.field_starts(ty)?[index as usize];
                ty = members[index as usize];
            }
        }
        Ok(start..start + self.part_count(ty)?)
    }
}
