//! `atomicrmw` and `cmpxchg`. What the target lacks becomes a loop around the compare-and-swap of a whole word.

mod library;
mod wide;

use smallvec::smallvec;
use tercet_ir::{Access, Flags, Inst, IntPredicate, Op, Ordering, Result, RmwOp, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Function, Memory, MemoryBase, Opcode, Reg, ops};

use super::integer::picks_first;
use super::{Extend, Parts, Translator, unsupported};
use crate::Atomic;

/// The word that holds an atomic value.
struct Word {
    ty: Type,
    address: Reg,
    memory: Memory,
    /// For a value that is narrower: its position in bits, and a mask of the word's other bits.
    field: Option<(Reg, Reg)>,
}

fn integer_opcode(operation: RmwOp) -> Option<Opcode> {
    Some(match operation {
        RmwOp::Add => G_ADD,
        RmwOp::Sub => G_SUB,
        RmwOp::And => G_AND,
        RmwOp::Or => G_OR,
        RmwOp::Xor => G_XOR,
        RmwOp::Max => G_SMAX,
        RmwOp::Min => G_SMIN,
        RmwOp::UMax => G_UMAX,
        RmwOp::UMin => G_UMIN,
        _ => return None,
    })
}

fn float_opcode(operation: RmwOp) -> Option<Opcode> {
    Some(match operation {
        RmwOp::FAdd => G_FADD,
        RmwOp::FSub => G_FSUB,
        RmwOp::FMax => G_FMAXNUM,
        RmwOp::FMin => G_FMINNUM,
        RmwOp::FMaximum => G_FMAXIMUM,
        RmwOp::FMinimum => G_FMINIMUM,
        _ => return None,
    })
}

/// What an `atomicrmw` leaves in memory, for values that fill their registers.
pub fn updated_value(f: &mut Function, operation: RmwOp, old: Reg, value: Reg) -> Option<Reg> {
    let opcode = match operation {
        RmwOp::Xchg => return Some(value),
        RmwOp::Nand => {
            let both = f.binary(G_AND, old, value);
            return Some(f.binary_with(G_XOR, both, -1));
        }
        RmwOp::UDecWrap => {
            let less = f.binary_with(G_ADD, old, -1);
            // Zero wraps to the largest number, which is never below the limit.
            return updated_value(f, RmwOp::UMin, less, value);
        }
        // Not every target has these at 64 bits.
        RmwOp::Max | RmwOp::Min | RmwOp::UMax | RmwOp::UMin if f.ty(old) == Type::I64 => {
            let stays = f.compare(picks_first(integer_opcode(operation)?), old, value);
            return Some(f.select(stays, old, value));
        }
        RmwOp::UIncWrap | RmwOp::USubCond | RmwOp::USubSat => {
            let (reached, zero) = (f.compare(IntPredicate::Uge, old, value), f.constant(f.ty(old), 0));
            let (if_reached, otherwise) = match operation {
                RmwOp::UIncWrap => (zero, f.binary_with(G_ADD, old, 1)),
                RmwOp::USubCond => (f.binary(G_SUB, old, value), old),
                _ => (f.binary(G_SUB, old, value), zero),
            };
            return Some(f.select(reached, if_reached, otherwise));
        }
        _ => integer_opcode(operation).or(float_opcode(operation))?,
    };
    Some(f.binary(opcode, old, value))
}

impl Translator<'_> {
    pub(super) fn atomic_instruction(&mut self, inst: &Inst, operands: &[Value]) -> Result<Parts> {
        let (address, ty, value) =
            (self.access_address(operands[0])?, self.type_of(operands[1]), self.parts(operands[1])?);
        match inst.op {
            Op::AtomicRmw(operation, access) => {
                self.atomic_update(operation, ty, address, self.memory_of(operands[0], access), &value)
            }
            Op::CmpXchg { access, failure } => {
                let ordering = match access.ordering {
                    _ if failure == Ordering::SeqCst => failure,
                    Ordering::Monotonic => failure,
                    Ordering::Release if failure.acquires() => Ordering::AcqRel,
                    success => success,
                };
                let (memory, new) =
                    (self.memory_of(operands[0], Access { ordering, ..access }), self.parts(operands[2])?);
                if !self.is_wide_atomic(ty, memory) {
                    return self.compare_exchange(ty, address, memory, value[0], new[0]);
                }
                let exchange = Atomic::CompareExchange { expected: &value, new: &new };
                let mut parts = self.wide_atomic(exchange, ty, address, memory)?;
                parts.push(self.compare(IntPredicate::Eq, ty.bits(), &parts, &value));
                Ok(parts)
            }
            _ => unsupported("this atomic operation"),
        }
    }

    fn word_around(&mut self, what: &str, ty: Type, address: Reg, memory: Memory) -> Result<Word> {
        let (word, bytes) = (Type::int(ty.bits().max(32)), ty.bits() / 8);
        if !self.target.has_atomic(None, word, memory.space) {
            return unsupported(format_args!("{what} of {ty}"));
        }
        self.check_atomic(Memory { bytes, ..memory }, 1)?;
        if ty.bits() == word.bits() {
            return Ok(Word { ty: word, address, memory: Memory { bytes, ..memory }, field: None });
        }
        let low = self.resize_register(address, self.f.ty(address).bits(), 32, Extend::Any);
        let byte = self.f.binary_with(G_AND, low, 3);
        let (position, ones) = (self.f.binary_with(G_SHL, byte, 3), self.f.constant(word, (1 << ty.bits()) - 1));
        let own = self.f.binary(G_SHL, ones, position);
        let field = Some((position, self.f.binary_with(G_XOR, own, -1)));
        let base = if self.is_in_buffer(memory) { memory.base } else { MemoryBase::Unknown };
        let memory =
            Memory { base, space: memory.space, access: Access { align: 2, ..memory.access }, ..Memory::plain(4, 2) };
        // As an offset, and not a mask, so that what is known of the pointer still holds.
        let (excess, zero) = (self.f.binary_with(G_AND, address, 3), self.f.constant(self.f.ty(address), 0));
        let back = self.f.binary(G_SUB, zero, excess);
        Ok(Word { ty: word, address: self.f.binary(G_PTR_ADD, address, back), memory, field })
    }

    /// The first guess at a word, which the compare-and-swap checks.
    fn guess(&mut self, word: &Word) -> Result<Reg> {
        let access = Access { align: word.memory.access.align, ..Access::default() };
        if self.is_in_buffer(word.memory) {
            return Ok(self.load(word.ty, word.address, Memory { access, ..word.memory }, Flags::empty())?[0]);
        }
        Ok(self.f.load(word.ty, word.address, Memory { access, ..word.memory }))
    }

    /// The target's own form of an access to an aligned integer of up to 8 bytes, if it has one.
    fn own_atomic(&mut self, atomic: Atomic<'_>, ty: Type, address: Reg, memory: Memory) -> Option<Result<Reg>> {
        let memory = Memory { bytes: ty.bits() / 8, ..memory };
        (self.is_plain(ty) && self.check_atomic(memory, 1).is_ok()).then_some(())?;
        Some(self.target.lower_atomic(self, atomic, address, memory)?.map(|old| old[0]))
    }

    fn swap_if_equal(&mut self, word: &Word, expected: Reg, new: Reg) -> Result<Reg> {
        let exchange = Atomic::CompareExchange { expected: &[expected], new: &[new] };
        if let Some(found) = self.own_atomic(exchange, word.ty, word.address, word.memory) {
            return found;
        }
        let found = self.f.build(G_ATOMIC_CMPXCHG, word.ty, ops![word.address, expected, new]);
        self.f.set_memory(self.f.defining_inst(found), word.memory);
        Ok(found)
    }

    fn field_of(&mut self, word: &Word, whole: Reg) -> Reg {
        word.field.map_or(whole, |(position, _)| self.f.binary(G_LSHR, whole, position))
    }

    fn with_field(&mut self, word: &Word, whole: Reg, value: Reg, bits: u32) -> Reg {
        let Some((position, others)) = word.field else { return value };
        let value = self.extend_within(value, bits, Extend::Zero);
        let (kept, placed) = (self.f.binary(G_AND, whole, others), self.f.binary(G_SHL, value, position));
        self.f.binary(G_OR, kept, placed)
    }

    /// Gives the old value. `ty` has pointers as integers.
    pub fn atomic_update(
        &mut self,
        operation: RmwOp,
        ty: Type,
        address: Reg,
        memory: Memory,
        value: &[Reg],
    ) -> Result<Parts> {
        if self.is_wide_atomic(ty, memory) {
            return self.wide_atomic(Atomic::Update(operation, value), ty, address, memory);
        }
        if let Some(old) = self.own_atomic(Atomic::Update(operation, value), ty, address, memory) {
            return Ok(smallvec![old?]);
        }
        let (bits, has) = (ty.bits(), |operation, ty| self.target.has_atomic(Some(operation), ty, memory.space));
        if has(operation, ty) {
            let memory = Memory { bytes: bits / 8, ..memory };
            self.check_atomic(memory, value.len())?;
            let old = self.f.build(G_ATOMICRMW, self.f.ty(value[0]), ops![address, value[0], operation as u32]);
            self.f.set_memory(self.f.defining_inst(old), memory);
            return Ok(smallvec![old]);
        }
        if operation == RmwOp::Sub && has(RmwOp::Add, ty) {
            let zero = self.small(value, 0);
            let negated = self.integer(G_SUB, bits, &zero, value)?;
            return self.atomic_update(RmwOp::Add, ty, address, memory, &negated);
        }
        if operation == RmwOp::Xchg && has(operation, Type::int(bits)) {
            let packed = self.pack(ty, value)?;
            let old = self.atomic_update(operation, Type::int(bits), address, memory, &packed)?;
            return self.unpack(ty, old);
        }
        let word = self.word_around("atomicrmw", ty, address, memory)?;
        let guess = self.guess(&word)?;
        let found = self.repeat(guess, |t, seen| {
            let old = t.field_of(&word, seen);
            let new = t.updated_bits(operation, ty, old, value)?;
            let new = t.with_field(&word, seen, new, bits);
            let found = t.swap_if_equal(&word, seen, new)?;
            Ok((found, t.f.compare(IntPredicate::Ne, found, seen)))
        })?;
        let old = self.field_of(&word, found);
        self.unpack(ty, smallvec![old])
    }

    fn updated_bits(&mut self, operation: RmwOp, ty: Type, old: Reg, value: &[Reg]) -> Result<Reg> {
        if let Some(opcode) = float_opcode(operation) {
            let inputs = [self.unpack(ty, smallvec![old])?, Parts::from_slice(value)];
            let new = self.elementwise(opcode, ty, &inputs, Flags::empty())?;
            return Ok(self.pack(ty, &new)?[0]);
        }
        let extend = if matches!(operation, RmwOp::Max | RmwOp::Min) { Extend::Sign } else { Extend::Zero };
        let [old, value] = [old, self.pack(ty, value)?[0]].map(|reg| self.extend_within(reg, ty.bits(), extend));
        updated_value(self.f, operation, old, value).map_or_else(|| unsupported("this atomicrmw operation"), Ok)
    }

    /// Gives the old value, and whether it was the expected one.
    pub fn compare_exchange(
        &mut self,
        ty: Type,
        address: Reg,
        memory: Memory,
        expected: Reg,
        new: Reg,
    ) -> Result<Parts> {
        let exchange = Atomic::CompareExchange { expected: &[expected], new: &[new] };
        if let Some(old) = self.own_atomic(exchange, ty, address, memory).transpose()? {
            return Ok(smallvec![old, self.compare_within(IntPredicate::Eq, ty.bits(), old, expected)]);
        }
        let word = self.word_around("cmpxchg", ty, address, memory)?;
        let found = match word.field {
            None => self.swap_if_equal(&word, expected, new)?,
            // Only a change to the neighbours is a reason to try again.
            Some((_, others)) => {
                let guess = self.guess(&word)?;
                self.repeat(guess, |t, seen| {
                    let [expected, new] = [expected, new].map(|value| t.with_field(&word, seen, value, ty.bits()));
                    let found = t.swap_if_equal(&word, expected, new)?;
                    let changes = t.f.binary(G_XOR, found, seen);
                    let changes = t.f.binary(G_AND, changes, others);
                    Ok((found, t.f.compare_with(IntPredicate::Ne, changes, 0)))
                })?
            }
        };
        let old = self.field_of(&word, found);
        Ok(smallvec![old, self.compare_within(IntPredicate::Eq, ty.bits(), old, expected)])
    }
}
