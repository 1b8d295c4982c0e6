//! Loads and stores in pieces, for a target whose accesses must be aligned to their size.

use tercet_ir::{Flags, Type};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Reg};

use super::Translator;

impl Translator<'_> {
    #[inline]
    pub(super) fn is_misaligned(&self, memory: Memory) -> bool {
        self.rules.needs_alignment && u64::from(memory.bytes) > 1 << memory.access.align
    }

    pub(super) fn load_in_pieces(&mut self, ty: Type, address: Reg, memory: Memory, flags: Flags) -> Reg {
        let (container, step) = (self.container(ty.bits()), 1 << memory.access.align);
        let mut word = Reg::NONE;
        for offset in (0..memory.bytes).step_by(step as usize) {
            let (address, memory) = self.piece(address, memory, offset.into(), step);
            let piece = self.load_register(container, address, memory, flags);
            word = match offset {
                0 => piece,
                _ => {
                    let placed = self.f.binary_with(G_SHL, piece, (8 * offset).into());
                    self.f.binary(G_OR, word, placed)
                }
            };
        }
        if ty.is_int() { word } else { self.register_from(ty, &[word]) }
    }

    pub(super) fn store_in_pieces(&mut self, value: Reg, address: Reg, memory: Memory, flags: Flags) {
        let word = if self.f.ty(value).is_int() { value } else { self.register_bits_of(value)[0] };
        let step = 1 << memory.access.align;
        for offset in (0..memory.bytes).step_by(step as usize) {
            let piece = if offset == 0 { word } else { self.f.binary_with(G_LSHR, word, (8 * offset).into()) };
            let (address, memory) = self.piece(address, memory, offset.into(), step);
            self.store_register(piece, address, memory, flags);
        }
    }
}
