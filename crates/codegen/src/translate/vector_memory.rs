//! Loads and stores of vectors that do not fill their registers, and of interleaved vectors.

use smallvec::SmallVec;
use tercet_ir::{Flags, Inst, Op, Ordering, Result, Type, Value, ValueKind};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Reg, ops};

use super::shuffle::Mask;
use super::{Extend, Parts, Translator};

/// The sizes and offsets of the accesses for some bytes of one register.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    [16, 8, 4, 2, 1].into_iter().filter(move |size| bytes & size != 0).map(move |size| (size, bytes & !(2 * size - 1)))
}

fn in_lanes_of(part: Type, bytes: u32) -> Type {
    Type::vector(Type::int(8 * bytes), part.bits() / 8 / bytes)
}

/// Where the lanes of a mask would start, if they all go up in steps of `stride`.
fn start_of(mask: impl Iterator<Item = Option<u32>>, stride: u32) -> Option<u32> {
    let mut starts = (0u32..).zip(mask).filter_map(|(place, lane)| Some(lane?.checked_sub(place * stride)));
    let first = starts.next()?;
    first.filter(|_| starts.all(|start| start == first))
}

impl<'a> Translator<'a> {
    /// The instruction that gives a value, and its operands.
    pub(super) fn definition(&self, value: Value) -> Option<(&'a Inst, &'a [Value])> {
        let ValueKind::Local(index) = value.kind() else { return None };
        let inst = &self.body().insts[index];
        Some((inst, self.body().operands(inst)))
    }

    pub(super) fn load_partly(
        &mut self,
        ty: Type,
        address: Reg,
        memory: Memory,
        flags: Flags,
    ) -> Result<Option<Parts>> {
        let Some(part) = self.memory_part(ty)?.filter(|_| memory.access.ordering == Ordering::NotAtomic) else {
            return Ok(None);
        };
        let mut parts = Parts::new();
        for start in (0..memory.bytes).step_by(16) {
            for (size, offset) in pieces((memory.bytes - start).min(16)) {
                let (address, memory) = self.piece(address, memory, (start + offset).into(), size);
                let Some(before) = parts.last_mut().filter(|_| offset > 0) else {
                    parts.push(self.load_register(part, address, memory, flags));
                    continue;
                };
                let piece = self.load_register(self.container(8 * size), address, memory, flags);
                let lanes = self.reinterpret(in_lanes_of(part, size), *before);
                let lanes = self.f.build(G_INSERT_VECTOR_ELT, self.f.ty(lanes), ops![lanes, piece, offset / size]);
                *before = self.reinterpret(part, lanes);
            }
        }
        let usual = self.shape(ty)?.0;
        Ok(Some(self.relayout(parts, ty.lanes(), usual, Extend::Zero)))
    }

    /// Says whether it has stored the vector.
    pub(super) fn store_partly(
        &mut self,
        ty: Type,
        parts: &[Reg],
        address: Reg,
        memory: Memory,
        flags: Flags,
    ) -> Result<bool> {
        let Some(part) = self.memory_part(ty)?.filter(|_| memory.access.ordering == Ordering::NotAtomic) else {
            return Ok(false);
        };
        let parts = self.relayout(parts.into(), ty.lanes(), part, Extend::Any);
        for (start, vector) in (0..memory.bytes).step_by(16).zip(parts) {
            for (size, offset) in pieces((memory.bytes - start).min(16)) {
                let piece = if 8 * size == part.bits() {
                    vector
                } else {
                    let lanes = self.reinterpret(in_lanes_of(part, size), vector);
                    self.f.build(G_EXTRACT_VECTOR_ELT, self.container(8 * size), ops![lanes, offset / size])
                };
                let (address, memory) = self.piece(address, memory, (start + offset).into(), size);
                self.store_register(piece, address, memory, flags);
            }
        }
        Ok(true)
    }

    /// The lane that a variable picks, read from a copy in the frame.
    pub(super) fn lane_from_memory(&mut self, ty: Type, parts: &[Reg], index: Reg) -> Result<Parts> {
        let (part, memory) = (self.f.ty(parts[0]), Memory::plain(0, 4));
        let whole = Type::vector(part.element(), part.lanes() * parts.len() as u32);
        let copy = self.frame_object((whole.lanes().next_power_of_two() * whole.element_bits() / 8).into(), 4);
        self.store(whole, parts, copy, memory, Flags::empty())?;
        let index = self.f.binary_with(G_AND, index, i64::from(whole.lanes().next_power_of_two()) - 1);
        let offset = self.f.binary_with(G_SHL, index, (part.element_bits() / 8).ilog2().into());
        let address = self.f.binary(G_PTR_ADD, copy, offset);
        let lane = self.load(part.element(), address, Memory::plain(0, 0), Flags::empty())?;
        Ok(if ty.element().is_int() {
            self.resize(&lane, part.element_bits(), ty.element_bits(), Extend::Any)
        } else {
            lane
        })
    }

    /// The part of a vector that can be one of several interleaved ones.
    fn field_part(&self, field: Type) -> Result<Option<Type>> {
        let suits = self.optimize && self.is_simd(field)? && self.is_exact(field)?;
        Ok(self.packed(field)?.filter(|_| suits))
    }

    /// Every second, third or fourth lane of a load. All such fields are loaded together, where the load stands, and
    /// the load itself goes away unless it has other users.
    pub(super) fn interleaved_field(&mut self, field: Type, source: Value, mask: &Mask) -> Result<Option<Parts>> {
        let Some((inst @ Inst { op: Op::Load(access), .. }, _)) = self.definition(source) else {
            return Ok(None);
        };
        let (Some(part), Some(simd)) = (self.field_part(field)?, self.target.simd()) else { return Ok(None) };
        let (count, is_plain) = (
            inst.ty.lanes() / field.lanes(),
            !inst.flags.contains(Flags::VOLATILE) && access.ordering == Ordering::NotAtomic,
        );
        let Some(index) = start_of(mask.iter().copied(), count)
            .filter(|&index| index < count && (2..=4).contains(&count) && is_plain)
        else {
            return Ok(None);
        };
        let (first, key) = (self.parts(source)?[0], (source, count));
        if !self.buffers.vectors.fields.contains_key(&key) {
            let Some(load) = self.f.produced_by(first, G_LOAD).filter(|_| field.lanes() * count == inst.ty.lanes())
            else {
                return Ok(None);
            };
            let (address, (block, before)) = (self.f.reg(load, 1), self.f.cursor());
            self.f.insert_before(load);
            let groups = (0..field.lanes() / part.lanes()).map(|group| {
                let address = self.f.offset_address(address, (group * count * part.bits() / 8).into());
                simd.load_interleaved(self.f, part, count as usize, address)
            });
            let groups: Option<Vec<Parts>> = groups.collect();
            self.f.insert_in(block, before);
            self.buffers.vectors.fields.extend(groups.map(|groups| (key, groups)));
        }
        let groups = self.buffers.vectors.fields.get(&key).filter(|_| field.lanes() * count == inst.ty.lanes());
        Ok(groups.map(|groups| groups.iter().map(|group| group[index as usize]).collect()))
    }

    /// Stores a shuffle that alternates between runs of lanes, and says whether it has.
    pub(super) fn store_interleaved(
        &mut self,
        value: Value,
        address: Reg,
        memory: Memory,
        flags: Flags,
    ) -> Result<bool> {
        let (Some((Inst { op: Op::ShuffleVector, .. }, operands)), Some(simd)) =
            (self.definition(value), self.target.simd())
        else {
            return Ok(false);
        };
        let (ty, from, mask) = (self.type_of(value), self.type_of(operands[0]), self.shuffle_mask(operands[2]));
        let is_plain = !flags.contains(Flags::VOLATILE) && memory.access.ordering == Ordering::NotAtomic;
        for count in (2..=4).filter(|&count| ty.lanes().is_multiple_of(count) && is_plain) {
            let field = Type::vector(ty.element(), ty.lanes() / count);
            let start = |index| {
                start_of(mask.iter().copied().skip(index).step_by(count as usize), 1)
                    .filter(|start| start + field.lanes() <= 2 * from.lanes())
            };
            let starts: Option<SmallVec<[u32; 4]>> = (0..count as usize).map(start).collect();
            // A vector that alternates with itself would need a copy, so two shuffles cost no more.
            let starts = starts.filter(|starts| count > 2 || starts[0] != starts[1]);
            let (Some(starts), Some(part)) = (starts, self.field_part(field)?) else { continue };
            let (sources, mut fields) =
                ([self.parts(operands[0])?, self.parts(operands[1])?], SmallVec::<[Parts; 4]>::new());
            for start in starts {
                fields.push(self.permute(
                    from,
                    &sources,
                    &(start..start + field.lanes()).map(Some).collect::<Vec<_>>(),
                )?);
            }
            return Ok((0..fields[0].len()).all(|group| {
                let address = self.f.offset_address(address, group as i64 * i64::from(count * part.bits() / 8));
                let vectors: Parts = fields.iter().map(|field| field[group]).collect();
                simd.store_interleaved(self.f, &vectors, address).is_some()
            }));
        }
        Ok(false)
    }
}
