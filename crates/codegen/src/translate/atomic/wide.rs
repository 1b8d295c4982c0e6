//! Atomics of 16 bytes. What the target has no form for is built on its compare-and-swap.

use tercet_ir::{Flags, IntPredicate, Ordering, Result, RmwOp, Type};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Reg};

use super::{float_opcode, integer_opcode};
use crate::Atomic;
use crate::translate::{Parts, Translator, unsupported};

const WIDE: Type = Type::int(128);

impl Translator<'_> {
    #[inline]
    pub(crate) fn is_wide_atomic(&self, ty: Type, memory: Memory) -> bool {
        memory.access.ordering != Ordering::NotAtomic && memory.access.align >= 4 && ty.bits() == WIDE.bits()
    }

    /// Gives the old value. The values are of type `ty`.
    pub(crate) fn wide_atomic(&mut self, atomic: Atomic<'_>, ty: Type, address: Reg, memory: Memory) -> Result<Parts> {
        let memory = Memory { bytes: 16, ..memory };
        let zero = self.scalar_constant(WIDE, &[0])?;
        let bits = match atomic {
            Atomic::Store(value) | Atomic::Update(_, value) => self.pack(ty, value)?,
            _ => Parts::new(),
        };
        let atomic = match atomic {
            Atomic::Store(_) => Atomic::Store(&bits),
            Atomic::Update(operation, _) => Atomic::Update(operation, &bits),
            other => other,
        };
        let old = match (self.target.lower_atomic(self, atomic, address, memory), atomic) {
            (Some(old), Atomic::Store(_)) => return old,
            (Some(old), _) => old?,
            (None, Atomic::CompareExchange { .. }) => return unsupported("an atomic access of 16 bytes"),
            (None, Atomic::Load) => {
                self.wide_atomic(Atomic::CompareExchange { expected: &zero, new: &zero }, WIDE, address, memory)?
            }
            (None, Atomic::Store(_)) => self.wide_loop(RmwOp::Xchg, ty, &bits, address, memory)?,
            (None, Atomic::Update(operation, _)) => self.wide_loop(operation, ty, &bits, address, memory)?,
        };
        self.unpack(ty, old)
    }

    fn wide_loop(&mut self, operation: RmwOp, ty: Type, bits: &Parts, address: Reg, memory: Memory) -> Result<Parts> {
        let guess = self.load(WIDE, address, Memory { space: memory.space, ..Memory::plain(16, 4) }, Flags::empty())?;
        let open = self.open_loop(&guess);
        let new = match (operation, float_opcode(operation).or(integer_opcode(operation))) {
            (RmwOp::Xchg, _) => bits.clone(),
            (RmwOp::Nand, _) => {
                let both = self.integer(G_AND, 128, &open.phis, bits)?;
                both.into_iter().map(|word| self.f.binary_with(G_XOR, word, -1)).collect()
            }
            (_, Some(opcode)) => {
                let inputs = [self.unpack(ty, open.phis.clone())?, self.unpack(ty, bits.clone())?];
                let new = self.elementwise(opcode, ty, &inputs, Flags::empty())?;
                self.pack(ty, &new)?
            }
            _ => return unsupported("this atomicrmw operation on 16 bytes"),
        };
        let found =
            self.wide_atomic(Atomic::CompareExchange { expected: &open.phis, new: &new }, WIDE, address, memory)?;
        let (differs, after) = (self.compare(IntPredicate::Ne, 128, &found, &open.phis), self.new_block());
        self.f.branch(differs, open.header.into(), after.into());
        self.close_loop(&open, &guess, &found, after);
        Ok(found)
    }
}
