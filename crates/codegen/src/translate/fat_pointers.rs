//! Pointers that are a buffer's descriptor and an offset into it.
//!
//! As an integer, and in memory, such a pointer has its offset lowest. In registers the offset comes last, so that the
//! descriptor has parts of its own, which stay the same in all lanes where only the offset differs.

use smallvec::smallvec;
use tercet_ir::{CompoundKind, Flags, Inst, Op, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Memory, MemoryBase, Reg};

use super::{Extend, Parts, Translator, unsupported};

const DESCRIPTOR_BITS: u32 = 128;
const BITS: u32 = DESCRIPTOR_BITS + 32;
const PARTS: usize = 3;

impl Translator<'_> {
    /// Whether a type is a fat pointer, or a vector of them.
    #[inline]
    pub fn is_fat(&self, ty: Type) -> bool {
        ty != Type::PTR && ty.element().is_pointer() && Some(ty.address_space()) == self.fat_space
    }

    #[inline]
    pub(super) fn is_in_buffer(&self, memory: Memory) -> bool {
        Some(memory.space) == self.fat_space
    }

    /// The address for an access that has [`Self::memory_of`] the pointer. Of a fat pointer, it is the offset.
    #[inline]
    pub(super) fn access_address(&mut self, pointer: Value) -> Result<Reg> {
        if !self.is_fat(self.scope.type_of(pointer)) {
            return self.address(pointer);
        }
        let parts = self.parts(pointer)?;
        Ok(self.offset_of(&parts))
    }

    pub fn offset_of(&mut self, pointer: &[Reg]) -> Reg {
        let widened = self.f.produced_by(pointer[2], G_ANYEXT).map(|inst| self.f.reg(inst, 1));
        widened.unwrap_or_else(|| self.resize_register(pointer[2], 64, 32, Extend::Any))
    }

    /// The fat pointer with the descriptor that `parts` start with.
    pub fn with_offset(&mut self, parts: &[Reg], offset: Reg) -> Parts {
        smallvec![parts[0], parts[1], self.resize_register(offset, 32, 64, Extend::Any)]
    }

    /// The descriptor of the buffer that an access goes to.
    pub fn descriptor_of(&mut self, memory: Memory) -> Result<Parts> {
        let MemoryBase::Value(pointer) = memory.base else { return unsupported("this access through a fat pointer") };
        Ok(self.parts(pointer)?[..2].into())
    }

    /// Stores the parts of a scalar or a vector, or without any loads them.
    pub(super) fn access_buffer(
        &mut self,
        ty: Type,
        stored: Option<&[Reg]>,
        offset: Reg,
        memory: Memory,
        flags: Flags,
    ) -> Result<Parts> {
        self.check_atomic(memory, 1)?;
        self.target.access_buffer(self, ty, stored, (offset, memory), flags)
    }

    pub(super) fn fat_element_address(&mut self, inst: &Inst, source: Type, operands: &[Value]) -> Result<Parts> {
        let (offset, parts) = (self.element_address(inst, source, operands)?, self.parts(operands[0])?);
        Ok(self.with_offset(&parts, offset))
    }

    pub(super) fn cast_fat(&mut self, op: Op, to: Type, source: Value) -> Result<Parts> {
        let (own, mut parts) = (self.scope.type_of(source), self.parts(source)?);
        let (from, bare) = (self.without_pointers(own), self.without_pointers(to));
        if op == Op::AddrSpaceCast && own != to {
            if from.element_bits() != DESCRIPTOR_BITS {
                return unsupported(format_args!("a cast from {own} to {to}"));
            }
            let zero = self.f.constant(Type::I64, 0);
            return Ok(parts.chunks(2).flat_map(|descriptor| [descriptor[0], descriptor[1], zero]).collect());
        }
        self.turn_fat_pointers(own, &mut parts, true)?;
        let mut parts = self.cast(op, from, bare, parts)?;
        self.turn_fat_pointers(to, &mut parts, false).map(|()| parts)
    }

    /// Gives each fat pointer within a value its form as an integer, or its form in registers.
    #[inline]
    pub(super) fn turn_fat_pointers(&mut self, ty: Type, parts: &mut [Reg], to_integer: bool) -> Result<()> {
        if self.fat_space.is_some() && (ty.is_compound() || self.is_fat(ty)) && !parts.is_empty() {
            self.turn_within(ty, parts, to_integer)?;
        }
        Ok(())
    }

    fn turn_within(&mut self, ty: Type, mut parts: &mut [Reg], to_integer: bool) -> Result<()> {
        let members = self.types().members(ty);
        let members = match self.types().compound_kind(ty) {
            Some(CompoundKind::Array { len }) => members.repeat(len as usize),
            Some(CompoundKind::Struct { .. }) => members.to_vec(),
            _ => Vec::new(),
        };
        for member in members {
            let (own, rest) = parts.split_at_mut(self.part_count(member)?);
            self.turn_fat_pointers(member, own, to_integer)?;
            parts = rest;
        }
        let up = if to_integer { BITS - DESCRIPTOR_BITS } else { DESCRIPTOR_BITS };
        for pointer in parts.chunks_exact_mut(PARTS) {
            let mut shifted = |opcode, amount: u32| {
                let amount = self.scalar_constant(Type::int(BITS), &[amount.into()])?;
                self.integer(opcode, BITS, pointer, &amount)
            };
            let (high, low) = (shifted(G_SHL, up)?, shifted(G_LSHR, BITS - up)?);
            pointer.copy_from_slice(&self.integer(G_OR, BITS, &high, &low)?);
        }
        Ok(())
    }
}
