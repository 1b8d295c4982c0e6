//! Addresses, loads, stores and allocas.

use smallvec::{SmallVec, smallvec};
use tercet_ir::{Access, CompoundKind, ConstantKind, Error, Flags, Inst, Ordering, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Memory, MemoryBase, Reg, SlotKind, ops};

use super::{Extend, Parts, Translator, unsupported};

/// The largest alloca with a place in the frame, in bytes.
pub(super) const MAX_ALLOCA: u64 = 1 << 40;

/// The sizes and offsets in which an integer of this many bytes, at most 8, is loaded and stored.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    [8, 4, 2, 1].into_iter().filter(move |size| bytes & size != 0).map(move |size| (size, bytes & !(2 * size - 1)))
}

impl Translator<'_> {
    #[inline]
    pub(super) fn memory_of(&self, pointer: Value, access: Access) -> Memory {
        let space = self.scope.type_of(pointer).address_space();
        Memory { base: MemoryBase::Value(pointer), offset: 0, bytes: 0, space, access }
    }

    /// Whether an access of a plain type is one generic instruction.
    #[inline(always)]
    pub(super) fn is_simple_access(&self, pointer: Value, access: Access) -> bool {
        access.ordering == Ordering::NotAtomic
            && !self.rules.needs_alignment
            && self.scope.type_of(pointer) == Type::PTR
    }

    #[inline(always)]
    pub(super) fn simple_memory(&self, ty: Type, pointer: Value, access: Access) -> Memory {
        let bytes = if ty == Type::PTR { self.pointer } else { ty }.element_bits() / 8;
        Memory { base: MemoryBase::Value(pointer), offset: 0, bytes, space: 0, access }
    }

    #[inline]
    pub(super) fn load_plain(&mut self, inst: &Inst, pointer: Value, access: Access) -> Result<Reg> {
        let (address, bits) = (self.access_address(pointer)?, self.without_pointers(inst.ty).bits());
        let memory = Memory { bytes: bits / 8, ..self.memory_of(pointer, access) };
        if self.is_in_buffer(memory) || self.needs_atomic_library(memory.bytes, memory) {
            return Ok(self.load_leaf(Type::int(bits), address, memory, inst.flags)?[0]);
        }
        self.check_atomic(memory, 1)?;
        Ok(self.load_register(self.container(bits), address, memory, inst.flags))
    }

    /// The register that holds a pointer, at a width that the target can address memory with.
    #[inline]
    pub(super) fn address(&mut self, pointer: Value) -> Result<Reg> {
        let (ty, reg) = (self.scope.type_of(pointer), self.reg(pointer)?);
        if ty != Type::PTR {
            self.check_addressable(ty)?;
        }
        Ok(reg)
    }

    fn check_addressable(&self, pointer: Type) -> Result<()> {
        let space = pointer.address_space();
        if !(self.rules.has_space)(space) {
            unsupported(format_args!("address space {space}"))
        } else if self.without_pointers(pointer).element_bits() > 64 {
            unsupported(format_args!("using a descriptor of address space {space} as an address"))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(super) fn check_atomic(&self, memory: Memory, parts: usize) -> Result<()> {
        let whole = parts == 1 && memory.bytes.is_power_of_two() && memory.bytes <= 8;
        if memory.access.ordering != Ordering::NotAtomic
            && (!whole || u64::from(memory.bytes) > 1 << memory.access.align)
        {
            return unsupported(format_args!(
                "an atomic access of {} bytes at alignment {}",
                memory.bytes,
                1u64 << memory.access.align
            ));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn load_register(&mut self, ty: Type, address: Reg, memory: Memory, flags: Flags) -> Reg {
        if self.is_misaligned(memory) {
            return self.load_in_pieces(ty, address, memory, flags);
        }
        let result = self.f.load(ty, address, memory);
        self.f.set_flags(self.f.defining_inst(result), flags);
        result
    }

    #[inline]
    pub(super) fn store_register(&mut self, value: Reg, address: Reg, memory: Memory, flags: Flags) {
        if self.is_misaligned(memory) {
            return self.store_in_pieces(value, address, memory, flags);
        }
        let store = self.f.store(value, address, memory);
        self.f.set_flags(store, flags);
    }

    /// The address and the description of some bytes at an offset.
    pub(super) fn piece(&mut self, address: Reg, memory: Memory, offset: u64, bytes: u32) -> (Reg, Memory) {
        (self.f.address_within(address, offset as i64), memory.part(offset as u32, bytes))
    }

    /// Loads a value of any type.
    pub fn load(&mut self, ty: Type, address: Reg, memory: Memory, flags: Flags) -> Result<Parts> {
        let mut parts = Parts::new();
        for leaf in self.leaves(ty)? {
            let (address, memory) = self.piece(address, memory, leaf.offset, leaf.ty.bits().div_ceil(8));
            parts.extend(self.load_leaf(leaf.ty, address, memory, flags)?);
        }
        Ok(parts)
    }

    fn load_leaf(&mut self, ty: Type, address: Reg, memory: Memory, flags: Flags) -> Result<Parts> {
        if self.is_in_buffer(memory) {
            return self.access_buffer(ty, None, address, memory, flags);
        }
        if self.is_wide_atomic(ty, memory) {
            return self.wide_atomic(crate::Atomic::Load, ty, address, memory);
        }
        let (part, count) = self.shape(ty)?;
        self.check_atomic(memory, count as usize)?;
        if self.is_exact(ty)? {
            let bytes = part.bits() / 8;
            let load = |index: u32| {
                let (address, memory) = self.piece(address, memory, (index * bytes).into(), bytes);
                self.load_register(part, address, memory, flags)
            };
            return Ok((0..count).map(load).collect());
        }
        if ty.is_vector() {
            if let Some(parts) = self.load_partly(ty, address, memory, flags)? {
                return Ok(parts);
            }
            if !ty.element_bits().is_multiple_of(8) || ty.bits() <= 64 {
                let bits = self.load_leaf(Type::int(ty.bits()), address, memory, flags)?;
                return self.unpack(ty, bits);
            }
            let bytes = ty.element_bits() / 8;
            let lanes = (0..ty.lanes()).map(|index| {
                let (address, memory) = self.piece(address, memory, (index * bytes).into(), bytes);
                self.load_leaf(ty.element(), address, memory, flags)
            });
            let lanes = lanes.collect::<Result<Vec<_>>>()?;
            return self.build_vector(ty, &lanes);
        }
        let container = self.container(part.bits().max(2));
        let word = |index: u32| {
            let mut word = None;
            for (size, offset) in pieces((memory.bytes - 8 * index).min(8)) {
                let (address, memory) = self.piece(address, memory, (8 * index + offset).into(), size);
                let piece = self.load_register(container, address, memory, flags);
                word = Some(word.map_or(piece, |below| {
                    let placed = self.f.binary_with(G_SHL, piece, (8 * offset).into());
                    self.f.binary(G_OR, below, placed)
                }));
            }
            word.map(|word| if part == Type::I1 { self.f.convert(G_TRUNC, part, word) } else { word })
        };
        Ok((0..count).filter_map(word).collect())
    }

    #[inline]
    pub(super) fn store_instruction(&mut self, inst: &Inst, operands: &[Value], access: Access) -> Result<()> {
        let (ty, address) = (self.scope.type_of(operands[0]), self.access_address(operands[1])?);
        let memory = self.memory_of(operands[1], access);
        if self.is_bulk(ty) {
            let address = self.address(operands[1])?;
            let address = self.cast_space(address, self.scope.type_of(operands[1]).address_space(), 0);
            return self.store_bulk(operands[0], address);
        }
        if !self.is_plain(ty) || self.is_in_buffer(memory) || access.ordering != Ordering::NotAtomic {
            if ty.is_vector() && self.store_interleaved(operands[0], address, memory, inst.flags)? {
                return Ok(());
            }
            let mut parts = self.parts(operands[0])?;
            self.turn_fat_pointers(ty, &mut parts, true)?;
            return self.store(ty, &parts, address, memory, inst.flags);
        }
        let (value, memory) =
            (self.reg(operands[0])?, Memory { bytes: self.without_pointers(ty).bits() / 8, ..memory });
        self.check_atomic(memory, 1)?;
        self.store_register(value, address, memory, inst.flags);
        Ok(())
    }

    /// Stores a value of any type.
    pub fn store(&mut self, ty: Type, mut parts: &[Reg], address: Reg, memory: Memory, flags: Flags) -> Result<()> {
        for leaf in self.leaves(ty)? {
            let (address, memory) = self.piece(address, memory, leaf.offset, leaf.ty.bits().div_ceil(8));
            let (own, rest) = parts.split_at(self.shape(leaf.ty)?.1 as usize);
            self.store_leaf(leaf.ty, own, address, memory, flags)?;
            parts = rest;
        }
        Ok(())
    }

    fn store_leaf(&mut self, ty: Type, parts: &[Reg], address: Reg, memory: Memory, flags: Flags) -> Result<()> {
        if self.is_in_buffer(memory) {
            return self.access_buffer(ty, Some(parts), address, memory, flags).map(drop);
        }
        if self.is_wide_atomic(ty, memory) {
            return self.wide_atomic(crate::Atomic::Store(parts), ty, address, memory).map(drop);
        }
        self.check_atomic(memory, parts.len())?;
        if ty.is_vector() && self.store_partly(ty, parts, address, memory, flags)? {
            return Ok(());
        }
        if self.is_exact(ty)? {
            let bytes = self.f.ty(parts[0]).bits() / 8;
            for (index, &part) in (0..).zip(parts) {
                let (address, memory) = self.piece(address, memory, u64::from(index * bytes), bytes);
                self.store_register(part, address, memory, flags);
            }
        } else if ty.is_vector() && (!ty.element_bits().is_multiple_of(8) || ty.bits() <= 64) {
            let bits = self.pack(ty, parts)?;
            self.store_leaf(Type::int(ty.bits()), &bits, address, memory, flags)?;
        } else if ty.is_vector() {
            let bytes = ty.element_bits() / 8;
            for index in 0..ty.lanes() {
                let (lane, (address, memory)) =
                    (self.lane(ty, parts, index)?, self.piece(address, memory, (index * bytes).into(), bytes));
                self.store_leaf(ty.element(), &lane, address, memory, flags)?;
            }
        } else {
            let words = self.resize(parts, ty.bits(), memory.bytes * 8, Extend::Zero);
            for (index, &word) in (0..).zip(&words) {
                for (size, offset) in pieces((memory.bytes - 8 * index).min(8)) {
                    let piece = if offset == 0 { word } else { self.f.binary_with(G_LSHR, word, (8 * offset).into()) };
                    let (address, memory) = self.piece(address, memory, (8 * index + offset).into(), size);
                    self.store_register(piece, address, memory, flags);
                }
            }
        }
        Ok(())
    }

    fn size_of(&self, ty: Type) -> Result<u64> {
        self.types().size(ty).map_or_else(|| unsupported(format_args!("the type {}", self.types().name(ty))), Ok)
    }

    /// The constant offset of a `getelementptr`. `scaled` is given each other index with its stride.
    #[inline]
    fn walk_indices(
        &mut self,
        source: Type,
        indices: &[Value],
        mut scaled: impl FnMut(&mut Self, Value, u64) -> Result<()>,
    ) -> Result<i64> {
        let (mut ty, mut offset) = (source, 0i64);
        for (position, &index) in indices.iter().enumerate() {
            let constant = self.uniform_constant(index);
            if position > 0 {
                if let Some(CompoundKind::Struct { .. }) = self.types().compound_kind(ty) {
                    let field = constant.and_then(|field| self.types().member(ty, field as u64));
                    let (field, within) = field.ok_or_else(|| Error::new("a getelementptr has a bad field number"))?;
                    (ty, offset) = (field, offset.wrapping_add(within as i64));
                    continue;
                }
                ty = if ty.is_vector() { ty.element() } else { self.types().members(ty)[0] };
            }
            let stride = if ty == Type::I8 { 1 } else { self.size_of(ty)? };
            match constant {
                Some(count) => offset = offset.wrapping_add(count.wrapping_mul(stride as i64)),
                None if stride == 0 => {}
                None => scaled(self, index, stride)?,
            }
        }
        Ok(offset)
    }

    /// The signed value of an integer constant, or of a vector's lanes if they are all that constant.
    #[inline]
    pub(super) fn uniform_constant(&self, value: Value) -> Option<i64> {
        let (constant, pool) = self.scope.constant(value)?;
        let unused = 64u32.checked_sub(constant.ty.element_bits())?;
        let bits = match constant.kind {
            ConstantKind::Bits(bits) => bits,
            ConstantKind::Zero => 0,
            ConstantKind::Splat(lane) => self.scope.bits(lane)?,
            ConstantKind::Data(bytes) => {
                let mut lanes = pool.bytes[bytes.range()].chunks_exact(constant.ty.element_bits() as usize / 8);
                let first = lanes.next().filter(|first| lanes.all(|lane| lane == *first))?;
                first.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
            }
            _ => return None,
        };
        Some((bits as i64) << unused >> unused)
    }

    pub(super) fn element_address(&mut self, inst: &Inst, source: Type, operands: &[Value]) -> Result<Reg> {
        let base = self.access_address(operands[0])?;
        let mut address = base;
        let bits = self.f.ty(address).bits();
        let offset = self.walk_indices(source, &operands[1..], |t, index, stride| {
            let (index_bits, parts) = (t.scope.type_of(index).bits(), t.parts(index)?);
            let mut term =
                if index_bits == bits { parts[0] } else { t.resize(&parts, index_bits, bits, Extend::Sign)[0] };
            if stride.is_power_of_two() && stride > 1 {
                term = t.f.binary_with(G_SHL, term, stride.trailing_zeros().into());
            } else if stride > 1 {
                term = t.f.binary_with(G_MUL, term, stride as i64);
            }
            address = t.f.binary(G_PTR_ADD, address, term);
            t.f.set_flags(t.f.defining_inst(address), inst.flags);
            Ok(())
        })?;
        // The constant is added last, so after a variable index the way may lead outside the object.
        let is_within = inst.flags.contains(Flags::INBOUNDS) && address == base;
        Ok(if is_within { self.f.address_within(address, offset) } else { self.f.offset_address(address, offset) })
    }

    /// A `getelementptr` that gives a vector of pointers.
    pub(super) fn element_addresses(&mut self, inst: &Inst, source: Type, operands: &[Value]) -> Result<Parts> {
        let ty = self.without_pointers(inst.ty);
        let widen = |t: &mut Self, value: Value| {
            let (own, parts) = (t.type_of(value), t.parts(value)?);
            if own.is_vector() {
                return t.resize_lanes(own, ty, parts, Extend::Sign);
            }
            let lane = t.resize(&parts, own.bits(), ty.element_bits(), Extend::Sign);
            t.splat(ty, lane)
        };
        // A fat pointer's offset is in its third word.
        let first_word = if self.is_fat(inst.ty) { 0 } else { 2 };
        let constant = |t: &mut Self, value: u64| {
            t.scalar_constant(ty.element(), &[0, 0, value][first_word..]).and_then(|lane| t.splat(ty, lane))
        };
        let mut terms: SmallVec<[Parts; 4]> = smallvec![widen(self, operands[0])?];
        let offset = self.walk_indices(source, &operands[1..], |t, index, stride| {
            let factors = [widen(t, index)?, constant(t, stride)?];
            terms.push(t.elementwise(G_MUL, ty, &factors, Flags::empty())?);
            Ok(())
        })?;
        let first = constant(self, offset as u64)?;
        terms.into_iter().try_fold(first, |sum, term| self.elementwise(G_ADD, ty, &[sum, term], Flags::empty()))
    }

    /// The type of an address in the stack's own address space.
    fn stack_pointer_type(&self) -> Type {
        self.without_pointers(Type::pointer(self.scope.module.layout.alloca_space))
    }

    /// The address, in address space 0, of a new object in the frame. `align` is a logarithm.
    pub fn frame_object(&mut self, bytes: u64, align: u8) -> Reg {
        let address = self.stack_object(bytes, align);
        self.cast_space(address, self.scope.module.layout.alloca_space, 0)
    }

    /// Like [`Self::frame_object`], in the stack's own address space.
    pub fn stack_object(&mut self, bytes: u64, align: u8) -> Reg {
        let (alignment, stack_alignment) = (1u64 << align, 1u64 << self.rules.stack_align);
        // An object that needs more alignment than the stack has gets room to find it in.
        let slack = alignment.saturating_sub(stack_alignment);
        let slot = self.f.frame.add(SlotKind::Local, bytes.max(1) + slack, align.min(self.rules.stack_align));
        let address = match self.optimize {
            true => self.f.slot_address(self.stack_pointer_type(), slot, 0),
            // No pass will make this address again, and there is one for each variable.
            false => self.f.unshared_constant(G_FRAME_INDEX, self.stack_pointer_type(), ops![slot, 0]),
        };
        if slack == 0 {
            return address;
        }
        let raised = self.f.binary_with(G_PTR_ADD, address, slack as i64);
        self.f.binary_with(G_AND, raised, (alignment as i64).wrapping_neg())
    }

    pub(super) fn alloca(&mut self, inst: &Inst, allocated: Type, align: u8, count: Value) -> Result<Reg> {
        let (space, pointer) = (self.scope.module.layout.alloca_space, self.stack_pointer_type());
        let own = inst.ty.address_space();
        if own != 0 && own != space && (space != 0 || self.without_pointers(inst.ty) != pointer) {
            return unsupported(format_args!("an alloca in address space {}", inst.ty.address_space()));
        }
        let size = self.size_of(allocated)?;
        if let Some(count) = self.scope.bits(count).filter(|_| self.block.0 == 0) {
            return match size.checked_mul(count).filter(|&bytes| bytes <= MAX_ALLOCA) {
                Some(bytes) => {
                    let address = self.stack_object(bytes, align);
                    Ok(self.cast_space(address, space, inst.ty.address_space()))
                }
                None => unsupported("an alloca of more than 2^40 bytes"),
            };
        }
        let parts = self.parts(count)?;
        let count = self.resize(&parts, self.type_of(count).bits(), pointer.bits(), Extend::Zero)[0];
        let bytes = self.f.binary_with(G_MUL, count, size as i64);
        self.f.frame.has_dynamic_size = true;
        let address = self.f.build(G_DYN_STACKALLOC, pointer, ops![bytes, u32::from(align)]);
        Ok(self.cast_space(address, space, inst.ty.address_space()))
    }

    /// `va_arg`, where a list is a pointer to arguments that lie each at its own alignment.
    pub(super) fn next_argument(&mut self, ty: Type, list: Value) -> Result<Parts> {
        let (bytes, size, align) = (self.pointer.bits() / 8, self.size_of(ty)?, self.types().align(ty));
        let access = Access { align: bytes.trailing_zeros() as u8, ..Access::default() };
        let (place, memory) = (self.address(list)?, Memory { bytes, ..self.memory_of(list, access) });
        let next = self.f.load(self.pointer, place, memory);
        let raised = self.f.offset_address(next, i64::from(align) - 1);
        let address = self.f.binary_with(G_AND, raised, -i64::from(align));
        let after = self.f.offset_address(address, size as i64);
        self.f.store(after, place, memory);
        self.load(ty, address, Memory::plain(0, align.trailing_zeros() as u8), Flags::empty())
    }
}
