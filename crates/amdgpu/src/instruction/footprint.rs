//! The registers that an allocated instruction touches. The late passes ask this of every instruction, so it is read
//! straight from the operands.

use tercet_amdgpu_isa::{Encoding, Format, Isa, Modifier, Op, Place, Row, Slot, Traits, Variant};
use tercet_mir::generic::INLINEASM;
use tercet_mir::{Function, Inst, Operand, PhysReg, Role};

use super::{decode, modifiers_in};
use crate::legalize::inline_asm;
use crate::machine::{NULL, PRIVATE_BASE, SHARED_BASE};
use crate::pseudo;

/// Consecutive registers that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: PhysReg,
    pub len: u16,
}

impl Span {
    pub const fn new(first: PhysReg, len: u16) -> Self {
        Self { first, len }
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.first.0 < other.first.0 + other.len && other.first.0 < self.first.0 + self.len
    }

    /// The first of the two words of a [`SpanSet`] that it lies in, and its bits there.
    #[inline]
    fn bits(self) -> (usize, u128) {
        (usize::from(self.first.0 / 64) % (WORDS - 1), ((1 << self.len.min(64)) - 1) << (self.first.0 % 64))
    }
}

const WORDS: usize = 17;

/// The registers of some spans.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct SpanSet([u64; WORDS]);

impl SpanSet {
    #[inline]
    pub fn insert(&mut self, span: Span) {
        let (word, bits) = span.bits();
        self.0[word] |= bits as u64;
        self.0[word + 1] |= (bits >> 64) as u64;
    }

    #[inline]
    pub fn meets(&self, span: Span) -> bool {
        let (word, bits) = span.bits();
        self.0[word] & bits as u64 | self.0[word + 1] & (bits >> 64) as u64 != 0
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }
}

#[derive(Clone, Copy)]
pub struct Access {
    pub span: Span,
    pub writes: bool,
    /// `None` for an implicit operand.
    pub slot: Option<Slot>,
}

/// A pass keeps one, and has it [`read`](Self::read) each instruction in turn.
#[derive(Clone, Default)]
pub struct Footprint {
    /// `None` if the instruction is not in the table.
    pub form: Option<(&'static Row, Encoding)>,
    pub accesses: Vec<Access>,
}

impl Footprint {
    pub fn read(&mut self, isa: Isa, f: &Function, inst: Inst) {
        let (opcode, operands) = (f.opcode(inst), f.operands(inst));
        let places = Place::all(opcode);
        self.form = Variant::of(opcode).map(|variant| (variant.op.row(), variant.encoding));
        self.accesses.clear();
        for (index, &operand) in operands.iter().enumerate() {
            let Operand::Physical { role, reg } = operand else { continue };
            if matches!(reg, NULL | SHARED_BASE | PRIVATE_BASE) {
                continue;
            }
            let place = places.get(index);
            let (len, slot) = (place.and_then(|place| place.width(isa)), place.map(|place| place.slot));
            let len = len.map_or_else(|| unlisted_width(isa, f, inst, index, slot), |len| len as u16);
            let writes = role.contains(Role::DEF) || matches!(slot, Some(Slot::Dst | Slot::Sdst));
            self.accesses.push(Access { span: Span::new(reg, len), writes, slot });
        }
        if self.is(Traits::SWAPS) {
            for slot in [Slot::Dst, Slot::Src0] {
                let Some(span) = self.at(slot) else { continue };
                self.accesses.extend([false, true].map(|writes| Access { span, writes, slot: None }));
            }
        }
    }

    pub fn row(&self) -> Option<&'static Row> {
        self.form.map(|form| form.0)
    }

    pub fn op(&self) -> Option<Op> {
        self.row().map(|row| row.op)
    }

    pub fn format(&self) -> Option<Format> {
        self.row().map(|row| row.format)
    }

    pub fn is(&self, traits: Traits) -> bool {
        self.row().is_some_and(|row| row.is(traits))
    }

    pub fn reads(&self) -> impl Iterator<Item = Span> {
        self.accesses.iter().filter(|access| !access.writes).map(|access| access.span)
    }

    pub fn writes(&self) -> impl Iterator<Item = Span> {
        self.accesses.iter().filter(|access| access.writes).map(|access| access.span)
    }

    pub fn at(&self, slot: Slot) -> Option<Span> {
        self.accesses.iter().find(|access| access.slot == Some(slot)).map(|access| access.span)
    }

    /// Notes a read that no operand shows.
    pub fn imply(&mut self, span: Span) {
        self.accesses.push(Access { span, writes: false, slot: None });
    }
}

#[inline(never)]
fn unlisted_width(isa: Isa, f: &Function, inst: Inst, index: usize, slot: Option<Slot>) -> u16 {
    match (slot, f.opcode(inst)) {
        (Some(slot), _) => decode(isa, f, inst).map_or(0, |instruction| isa.width(&instruction, slot) as u16),
        (_, INLINEASM) => inline_asm::units_of(f, inst, index),
        (_, pseudo::SI_PC_ADD_REL_OFFSET | pseudo::SI_RETURN) if index == 0 => 2,
        _ => 1,
    }
}

/// A modifier of an instruction of the table, if it is set.
pub fn modifier_of(f: &Function, inst: Inst, modifier: Modifier) -> Option<i32> {
    let rest = f.operands(inst).get(Place::all(f.opcode(inst)).len()..)?;
    modifiers_in(rest).find(|pair| pair.0 == modifier).map(|pair| pair.1)
}
