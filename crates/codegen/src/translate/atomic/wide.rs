//! Atomics of 16 bytes, and those that need the library. What has no form of its own is built on a compare-and-swap.

use smallvec::smallvec;
use tercet_ir::{Flags, IntPredicate, Ordering, Result, RmwOp, Type};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Reg};

use super::{float_opcode, integer_opcode};
use crate::Atomic;
use crate::translate::{Parts, Translator, unsupported};

impl Translator<'_> {
    #[inline]
    pub(crate) fn is_wide_atomic(&self, ty: Type, memory: Memory) -> bool {
        memory.access.ordering != Ordering::NotAtomic
            && (memory.access.align >= 4 && ty.bits() == 128 || self.needs_atomic_library(ty.bits() / 8, memory))
    }

    /// Gives the old value. The values are of type `ty`.
    pub(crate) fn wide_atomic(&mut self, atomic: Atomic<'_>, ty: Type, address: Reg, memory: Memory) -> Result<Parts> {
        let (memory, wide) = (Memory { bytes: ty.bits() / 8, ..memory }, Type::int(ty.bits()));
        let zero = self.scalar_constant(wide, &[0])?;
        let bits = match atomic {
            Atomic::Store(value) | Atomic::Update(_, value) => self.pack(ty, value)?,
            _ => Parts::new(),
        };
        let atomic = match atomic {
            Atomic::Store(_) => Atomic::Store(&bits),
            Atomic::Update(operation, _) => Atomic::Update(operation, &bits),
            other => other,
        };
        let lowered = match self.needs_atomic_library(memory.bytes, memory) {
            true => self.library_atomic(atomic, address, memory),
            false => self.target.lower_atomic(self, atomic, address, memory),
        };
        let old = match (lowered, atomic) {
            (Some(old), Atomic::Store(_)) => return old,
            (Some(old), _) => old?,
            (None, Atomic::CompareExchange { .. }) => return unsupported("an atomic access of 16 bytes"),
            (None, Atomic::Load) => {
                self.wide_atomic(Atomic::CompareExchange { expected: &zero, new: &zero }, wide, address, memory)?
            }
            (None, Atomic::Store(_)) => self.wide_loop(RmwOp::Xchg, ty, &bits, address, memory)?,
            (None, Atomic::Update(operation, _)) => self.wide_loop(operation, ty, &bits, address, memory)?,
        };
        self.unpack(ty, old)
    }

    fn wide_loop(&mut self, operation: RmwOp, ty: Type, bits: &Parts, address: Reg, memory: Memory) -> Result<Parts> {
        let (wide, plain) = (Type::int(ty.bits()), Memory::plain(memory.bytes, memory.access.align));
        let guess = self.load(wide, address, Memory { space: memory.space, ..plain }, Flags::empty())?;
        let open = self.open_loop(&guess);
        let new = match (operation, float_opcode(operation).or(integer_opcode(operation))) {
            (RmwOp::Xchg, _) => bits.clone(),
            _ if ty.bits() <= 64 => {
                let value = self.unpack(ty, bits.clone())?;
                smallvec![self.updated_bits(operation, ty, open.phis[0], &value)?]
            }
            (RmwOp::Nand, _) => {
                let both = self.integer(G_AND, ty.bits(), &open.phis, bits)?;
                both.into_iter().map(|word| self.f.binary_with(G_XOR, word, -1)).collect()
            }
            (_, Some(opcode)) => {
                let inputs = [self.unpack(ty, open.phis.clone())?, self.unpack(ty, bits.clone())?];
                let new = self.elementwise(opcode, ty, &inputs, Flags::empty())?;
                self.pack(ty, &new)?
            }
            _ => return unsupported("this atomicrmw operation on over 8 bytes"),
        };
        let found =
            self.wide_atomic(Atomic::CompareExchange { expected: &open.phis, new: &new }, wide, address, memory)?;
        let (differs, after) = (self.compare(IntPredicate::Ne, ty.bits(), &found, &open.phis), self.new_block());
        self.f.branch(differs, open.header.into(), after.into());
        self.close_loop(&open, &guess, &found, after);
        Ok(found)
    }
}
