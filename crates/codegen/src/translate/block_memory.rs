//! Copies, fills and comparisons of blocks of memory. Small ones become loads and stores.

use smallvec::SmallVec;
use tercet_ir::{Flags, IntPredicate, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Reg};

use super::block_loop::Source;
use super::{Extend, Translator};

/// The most accesses that take the place of a call.
const MOST_COPIES: usize = 16;
const MOST_MOVES: usize = 4;
const MOST_COMPARISONS: usize = 4;

/// The type, size and offset of one access.
type Chunk = (Type, u32, u64);

/// One side of a copy.
#[derive(Clone, Copy)]
pub struct Region {
    pub address: Reg,
    pub memory: Memory,
}

/// How to cover a block in at most `most` accesses. If `overlap`, the last may cover some bytes again.
fn chunks(types: &[(Type, u32)], bytes: u64, most: usize, overlap: bool) -> Option<SmallVec<[Chunk; 16]>> {
    let (mut chunks, mut done) = (SmallVec::new(), 0);
    while done < bytes {
        let left = bytes - done;
        let covering = types.iter().rev().find(|&&(_, size)| u64::from(size) >= left && u64::from(size) <= bytes);
        let &(ty, size) =
            covering.filter(|_| overlap).or_else(|| types.iter().find(|&&(_, size)| u64::from(size) <= left))?;
        if chunks.len() == most {
            return None;
        }
        chunks.push((ty, size, done.min(bytes - u64::from(size))));
        done += u64::from(size);
    }
    Some(chunks)
}

impl Translator<'_> {
    fn chunks_for(&self, length: Reg, most: usize, flags: Flags) -> Option<SmallVec<[Chunk; 16]>> {
        chunks(self.block_types(), self.f.constant_value(length)? as u64, most, !flags.contains(Flags::VOLATILE))
    }

    fn block_types(&self) -> &'static [(Type, u32)] {
        let types = self.rules.block_types;
        let no_vectors =
            self.scope.module.attributes(self.header).flags.contains(tercet_ir::FunctionFlags::NOIMPLICITFLOAT);
        &types[if no_vectors { types.partition_point(|row| row.0.is_vector()) } else { 0 }..]
    }

    fn load_chunk(&mut self, from: Region, (ty, size, offset): Chunk, flags: Flags) -> Reg {
        let (address, memory) = self.piece(from.address, from.memory, offset, size);
        self.load_register(ty, address, memory, flags)
    }

    fn store_chunk(&mut self, value: Reg, to: Region, (_, size, offset): Chunk, flags: Flags) {
        let (address, memory) = self.piece(to.address, to.memory, offset, size);
        self.store_register(value, address, memory, flags);
    }

    /// Copies without a call if it can, and says whether it did. `unbounded` lifts the limit on size.
    pub(super) fn copy_inline(
        &mut self,
        to: Region,
        from: Region,
        length: Reg,
        may_overlap: bool,
        flags: Flags,
        unbounded: bool,
    ) -> bool {
        let most = if unbounded {
            1 << 16
        } else if may_overlap {
            MOST_MOVES
        } else {
            MOST_COPIES
        };
        let Some(chunks) = self.chunks_for(length, most, flags) else { return false };
        // In twos, which a target may pair.
        for batch in chunks.chunks(if may_overlap { MOST_MOVES } else { 2 }) {
            let values: SmallVec<[Reg; 4]> = batch.iter().map(|&chunk| self.load_chunk(from, chunk, flags)).collect();
            values.iter().zip(batch).for_each(|(&value, &chunk)| self.store_chunk(value, to, chunk, flags));
        }
        true
    }

    /// Copies between blocks that do not overlap.
    pub fn copy(&mut self, to: Reg, from: Reg, bytes: u64) -> Result<()> {
        let (length, region) =
            (self.f.constant(self.pointer, bytes as i64), |address| Region { address, memory: Memory::plain(0, 0) });
        if !self.rules.has_library {
            let source = Source::Memory { from: region(from), may_overlap: false };
            return self.fill_block(region(to), source, length, Flags::empty());
        }
        if !self.copy_inline(region(to), region(from), length, false, Flags::empty(), false) {
            self.call_library(
                "memcpy",
                Type::VOID,
                &[(Type::PTR, &[to]), (Type::PTR, &[from]), (self.pointer, &[length])],
            )?;
        }
        Ok(())
    }

    pub(super) fn fill_inline(&mut self, to: Region, byte: Reg, length: Reg, flags: Flags, unbounded: bool) -> bool {
        let known = self.f.constant_value(byte).map(|byte| u128::from_ne_bytes([byte as u8; 16]));
        let Some(mut chunks) = self.chunks_for(length, if unbounded { 1 << 16 } else { MOST_COPIES }, flags) else {
            return false;
        };
        // A vector register is not worth filling for one store.
        if chunks.iter().filter(|chunk| chunk.0.is_vector()).count() == 1 && known == Some(0) {
            let scalars = &self.rules.block_types[self.rules.block_types.partition_point(|row| row.0.is_vector())..];
            let bytes = self.f.constant_value(length).unwrap_or(0) as u64;
            chunks = self::chunks(scalars, bytes, MOST_COPIES, !flags.contains(Flags::VOLATILE)).unwrap_or(chunks);
        }
        let mut filler: Option<Reg> = None;
        for chunk in chunks {
            let ty = chunk.0;
            let value = match (known, filler) {
                (Some(bits), _) => self.f.bit_pattern(ty, bits >> (128 - 8 * chunk.1)),
                (_, Some(value)) if self.f.ty(value) == ty => value,
                _ if ty.is_vector() => self.f.convert(G_SPLAT_VECTOR, ty, byte),
                _ => {
                    let wide = self.resize_register(byte, 8, ty.bits(), Extend::Zero);
                    self.f.binary_with(G_MUL, wide, i64::from_ne_bytes([1; 8]))
                }
            };
            filler = Some(value);
            self.store_chunk(value, to, chunk, flags);
        }
        true
    }

    /// Whether two short blocks differ, if their length is known.
    pub(super) fn differ_inline(&mut self, a: Reg, b: Reg, length: Reg) -> Option<Reg> {
        let scalars = &self.rules.block_types[self.rules.block_types.partition_point(|row| row.0.is_vector())..];
        let mut differ = None;
        for chunk in chunks(scalars, self.f.constant_value(length)? as u64, MOST_COMPARISONS, true)? {
            let [a, b] = [a, b]
                .map(|address| self.load_chunk(Region { address, memory: Memory::plain(0, 0) }, chunk, Flags::empty()));
            let here = self.f.compare(IntPredicate::Ne, a, b);
            differ = Some(differ.map_or(here, |before| self.f.binary(G_OR, before, here)));
        }
        differ
    }
}
