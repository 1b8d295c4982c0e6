//! Copies and fills for a target that has no library to call and takes only aligned accesses.

use smallvec::{SmallVec, smallvec};
use tercet_ir::{Flags, IntPredicate, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Reg};

use super::block_memory::Region;
use super::{Extend, Translator, unsupported};

/// The most accesses that take the place of a loop.
const MOST_UNROLLED: u64 = 32;
/// The logarithm of the most bytes that one turn of a loop moves.
const WIDEST_TURN: u32 = 4;

#[derive(Clone, Copy)]
pub(super) enum Source {
    Memory { from: Region, may_overlap: bool },
    Byte(Reg),
}

impl Translator<'_> {
    pub(super) fn fill_block(&mut self, to: Region, source: Source, length: Reg, flags: Flags) -> Result<()> {
        let align = match source {
            Source::Memory { from, .. } => from.memory.access.align.min(to.memory.access.align),
            Source::Byte(_) => to.memory.access.align,
        };
        let (known, widest) = (self.f.constant_value(length).map(|bytes| bytes as u64), 1 << align.min(3));
        if let Some(bytes) = known.filter(|&bytes| bytes <= MOST_UNROLLED * u64::from(widest)) {
            return self.move_bytes(to, source, bytes as u32, widest, flags);
        }
        let turn = known.map_or(0, u64::trailing_zeros).min(align.into()).min(WIDEST_TURN);
        let (zero, step) = (self.f.constant(self.pointer, 0), 1i64 << turn);
        let backward = match source {
            Source::Memory { from, may_overlap: true } => {
                let common = if from.memory.space == to.memory.space { to.memory.space } else { 0 };
                if self.is_in_buffer(to.memory) != self.is_in_buffer(from.memory) {
                    return unsupported("a long memmove between a fat pointer and another kind");
                }
                let [to, from] = [to, from].map(|side| self.cast_space(side.address, side.memory.space, common));
                let last = self.f.binary_with(G_ADD, length, -step);
                Some((self.f.compare(IntPredicate::Ugt, to, from), last))
            }
            _ => None,
        };
        let more = |t: &mut Self, done: &[Reg]| Ok(t.f.compare(IntPredicate::Ne, done[0], length));
        self.repeat_while(&[zero], more, |t, done| {
            let offset = backward.map_or(done[0], |(condition, last)| {
                let mirrored = t.f.binary(G_SUB, last, done[0]);
                t.f.select(condition, mirrored, done[0])
            });
            let mut advance = |side: Region| {
                let offset = t.resize_register(offset, t.pointer.bits(), t.f.ty(side.address).bits(), Extend::Any);
                Region { address: t.f.binary(G_PTR_ADD, side.address, offset), memory: side.memory.part(1 << turn, 0) }
            };
            let (to, source) = match source {
                Source::Memory { from, may_overlap } => {
                    (advance(to), Source::Memory { from: advance(from), may_overlap })
                }
                byte => (advance(to), byte),
            };
            t.move_bytes(to, source, 1 << turn, widest, flags)?;
            Ok(smallvec![t.f.binary_with(G_ADD, done[0], step)])
        })?;
        Ok(())
    }

    /// Reads everything before it writes anything, so the two sides may overlap.
    fn move_bytes(&mut self, to: Region, source: Source, total: u32, widest: u32, flags: Flags) -> Result<()> {
        let (mut pieces, mut offset) = (SmallVec::<[(u32, u32, Reg); 8]>::new(), 0);
        while offset < total {
            let bytes = widest.min(1 << (total - offset).ilog2());
            let ty = if bytes == 8 { Type::I64 } else { Type::I32 };
            let value = match source {
                Source::Memory { from, .. } => {
                    let (address, memory) = self.piece(from.address, from.memory, offset.into(), bytes);
                    self.load_word(ty, address, memory, flags)?
                }
                Source::Byte(byte) if bytes == 1 => byte,
                Source::Byte(byte) => match self.f.constant_value(byte) {
                    Some(known) => self.f.constant(ty, i64::from_ne_bytes([known as u8; 8])),
                    None => {
                        let wide = self.resize_register(byte, 8, ty.bits(), Extend::Zero);
                        self.f.binary_with(G_MUL, wide, i64::from_ne_bytes([1; 8]))
                    }
                },
            };
            pieces.push((offset, bytes, value));
            offset += bytes;
        }
        for (offset, bytes, value) in pieces {
            let (address, memory) = self.piece(to.address, to.memory, offset.into(), bytes);
            match self.is_in_buffer(memory) {
                true => _ = self.access_buffer(Type::int(8 * bytes), Some(&[value]), address, memory, flags)?,
                false => self.store_register(value, address, memory, flags),
            }
        }
        Ok(())
    }

    fn load_word(&mut self, ty: Type, address: Reg, memory: Memory, flags: Flags) -> Result<Reg> {
        match self.is_in_buffer(memory) {
            true => Ok(self.access_buffer(Type::int(8 * memory.bytes), None, address, memory, flags)?[0]),
            false => Ok(self.load_register(ty, address, memory, flags)),
        }
    }
}
