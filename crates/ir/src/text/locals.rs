//! The names of one body's values and blocks. Numbers index a vector; only other names are hashed.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cursor::Name;
use crate::{Span, Type, Value};

/// What a name stands for. Its type is void until it is defined, and `label` for a block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Local {
    pub value: Value,
    pub ty: Type,
}

const UNDEFINED: Local = Local { value: Value::local(0), ty: Type::VOID };

#[derive(Clone, Copy, Debug)]
pub(super) enum Slot {
    Numbered(u32),
    Named(u32),
}

/// An operand that came before its definition.
#[derive(Clone, Copy, Debug)]
pub(super) struct ForwardUse {
    pub operand: u32,
    pub slot: Slot,
    pub ty: Type,
    pub offset: u32,
}

#[derive(Debug, Default)]
pub(super) struct Locals {
    numbered: Vec<Local>,
    /// Numbers may have gaps. From this one on they are hashed, so that a huge one takes no room.
    first_hashed: u32,
    /// Each with its name, in `spellings`.
    named: Vec<(Local, Span)>,
    spellings: Vec<u8>,
    /// From a name's hash to its place in `named`; a collision moves on to the next hash.
    hashed: FxHashMap<u64, u32>,
    /// The number that the next unnamed value or block gets.
    pub next_number: u32,
    pub forward_uses: Vec<ForwardUse>,
}

impl Locals {
    pub fn reset(&mut self, body_length: usize) {
        self.numbered.clear();
        self.first_hashed = body_length as u32;
        self.named.clear();
        self.spellings.clear();
        self.hashed.clear();
        self.next_number = 0;
        self.forward_uses.clear();
    }

    #[inline]
    pub fn slot(&mut self, name: &Name<'_>) -> Slot {
        match *name {
            Name::Number(number) => self.numbered_slot(number),
            Name::Text(ref text) => self.named_slot(text),
        }
    }

    #[inline]
    pub fn numbered_slot(&mut self, number: u32) -> Slot {
        if (number as usize) < self.numbered.len() { Slot::Numbered(number) } else { self.new_numbered_slot(number) }
    }

    fn new_numbered_slot(&mut self, number: u32) -> Slot {
        if number >= self.first_hashed {
            // No name holds a zero byte.
            return self.named_slot(&u64::from(number).to_le_bytes());
        }
        self.numbered.resize((number as usize + 64).min(self.first_hashed as usize), UNDEFINED);
        Slot::Numbered(number)
    }

    fn named_slot(&mut self, text: &[u8]) -> Slot {
        let mut hash = FxBuildHasher.hash_one(text);
        loop {
            let index = *self.hashed.entry(hash).or_insert(self.named.len() as u32);
            match self.named.get(index as usize) {
                Some((_, spelling)) if self.spellings[spelling.range()] != *text => hash = hash.wrapping_add(1),
                Some(_) => return Slot::Named(index),
                None => {
                    let start = self.spellings.len();
                    self.spellings.extend_from_slice(text);
                    self.named.push((UNDEFINED, Span::between(start, self.spellings.len())));
                    return Slot::Named(index);
                }
            }
        }
    }

    #[inline]
    pub fn local(&mut self, slot: Slot) -> &mut Local {
        match slot {
            Slot::Numbered(number) => &mut self.numbered[number as usize],
            Slot::Named(index) => &mut self.named[index as usize].0,
        }
    }
}
