//! One unit's tree of entries. They may be made, described and attached in any order.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::numbers::op;
use super::{ADDRESS_BYTES, Kind, Offset, Sections, push_string};
use crate::leb128::{push_signed, push_unsigned};
use crate::{Reference, Target};

const ADDR: u8 = 0x01;
const DATA4: u8 = 0x06;
const STRING: u8 = 0x08;
const SDATA: u8 = 0x0d;
const UDATA: u8 = 0x0f;
const REF4: u8 = 0x13;
const SEC_OFFSET: u8 = 0x17;
const EXPRLOC: u8 = 0x18;
const FLAG_PRESENT: u8 = 0x19;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryId(u32);

impl EntryId {
    pub const ROOT: Self = Self(0);
}

/// The root is no entry's child or sibling.
const NONE: EntryId = EntryId::ROOT;

/// An entry gets its attributes in two goes.
#[derive(Clone, Copy)]
pub enum Part {
    /// What the source says.
    Description,
    /// Where the code or the data is.
    Placement,
}

#[derive(Clone, Default)]
struct Attributes {
    /// Zero if there are none.
    shape: u32,
    values: Range<u32>,
    patches: Range<u32>,
}

struct Entry {
    tag: u16,
    /// Siblings stand in this order, and else in that of their attachment.
    rank: u16,
    is_attached: bool,
    parts: [Attributes; 2],
    first: EntryId,
    last: EntryId,
    next: EntryId,
}

enum Patch {
    Entry(EntryId),
    Reference { size: u8, target: Target, addend: i64 },
}

/// The code of each tag with its two shapes and whether it has children.
pub(super) type Abbreviations = FxHashMap<(u16, [u32; 2], bool), u32>;

/// Attributes are added one by one, and then given to an entry by [`Self::assign`].
#[derive(Default)]
pub struct Tree {
    entries: Vec<Entry>,
    values: Vec<u8>,
    /// Each at its position in `values`.
    patches: Vec<(u32, Patch)>,
    /// The names and forms of the attributes in hand, and where their values and patches start.
    shape: Vec<u8>,
    starts: (u32, u32),
    shapes: Vec<Box<[u8]>>,
    shape_numbers: FxHashMap<Box<[u8]>, u32>,
}

impl Tree {
    /// The first entry of a unit is its root.
    pub fn add(&mut self, tag: u16) -> EntryId {
        let (parts, is_attached) = (Default::default(), self.entries.is_empty());
        self.entries.push(Entry { tag, rank: u16::MAX, is_attached, parts, first: NONE, last: NONE, next: NONE });
        EntryId(self.entries.len() as u32 - 1)
    }

    fn at(&mut self, entry: EntryId) -> &mut Entry {
        &mut self.entries[entry.0 as usize]
    }

    pub fn set_tag(&mut self, entry: EntryId, tag: u16) {
        self.at(entry).tag = tag;
    }

    pub fn is_attached(&self, entry: EntryId) -> bool {
        self.entries[entry.0 as usize].is_attached
    }

    pub fn has(&self, entry: EntryId, part: Part) -> bool {
        self.entries[entry.0 as usize].parts[part as usize].shape != 0
    }

    /// An entry that has a parent keeps it.
    pub fn attach(&mut self, entry: EntryId, parent: EntryId) {
        self.attach_ranked(entry, parent, u16::MAX);
    }

    pub fn attach_ranked(&mut self, entry: EntryId, parent: EntryId, rank: u16) {
        if std::mem::replace(&mut self.at(entry).is_attached, true) {
            return;
        }
        let (mut before, mut after) = (self.at(parent).last, NONE);
        if before != NONE && self.at(before).rank > rank {
            (before, after) = (NONE, self.at(parent).first);
            while self.at(after).rank <= rank {
                (before, after) = (after, self.at(after).next);
            }
        }
        (self.at(entry).rank, self.at(entry).next) = (rank, after);
        *if before == NONE { &mut self.at(parent).first } else { &mut self.at(before).next } = entry;
        if after == NONE {
            self.at(parent).last = entry;
        }
    }

    #[inline]
    fn attribute(&mut self, name: u16, form: u8) -> &mut Vec<u8> {
        push_unsigned(&mut self.shape, name.into());
        self.shape.push(form);
        &mut self.values
    }

    fn patch(&mut self, size: u8, patch: Patch) {
        self.patches.push((self.values.len() as u32, patch));
        self.values.resize(self.values.len() + usize::from(size), 0);
    }

    pub fn unsigned(&mut self, name: u16, value: u64) {
        push_unsigned(self.attribute(name, UDATA), value);
    }

    pub fn signed(&mut self, name: u16, value: i64) {
        push_signed(self.attribute(name, SDATA), value);
    }

    pub fn length(&mut self, name: u16, bytes: u32) {
        self.attribute(name, DATA4).extend_from_slice(&bytes.to_le_bytes());
    }

    pub fn flag(&mut self, name: u16, is_set: bool) {
        if is_set {
            self.attribute(name, FLAG_PRESENT);
        }
    }

    /// An empty one is left out.
    pub fn string(&mut self, name: u16, text: &[u8]) {
        if !text.is_empty() {
            push_string(self.attribute(name, STRING), text);
        }
    }

    pub fn entry(&mut self, name: u16, entry: EntryId) {
        self.attribute(name, REF4);
        self.patch(4, Patch::Entry(entry));
    }

    /// With no target, the address is just the number.
    pub fn address(&mut self, name: u16, target: Option<Target>, addend: i64) {
        let values = self.attribute(name, ADDR);
        match target {
            Some(target) => self.patch(ADDRESS_BYTES, Patch::Reference { size: ADDRESS_BYTES, target, addend }),
            None => values.extend_from_slice(&addend.to_le_bytes()),
        }
    }

    pub fn offset(&mut self, name: u16, offset: Offset) {
        self.attribute(name, SEC_OFFSET);
        self.patch(4, Patch::Reference { size: 4, target: offset.section, addend: offset.bytes as i64 });
    }

    /// With a `base`, its address is pushed first.
    pub fn expression(&mut self, name: u16, base: Option<Target>, operations: &[u8]) {
        let length = operations.len() + base.map_or(0, |_| 1 + usize::from(ADDRESS_BYTES));
        push_unsigned(self.attribute(name, EXPRLOC), length as u64);
        if let Some(target) = base {
            self.values.push(op::ADDR);
            self.patch(ADDRESS_BYTES, Patch::Reference { size: ADDRESS_BYTES, target, addend: 0 });
        }
        self.values.extend_from_slice(operations);
    }

    /// Gives an entry the attributes that were added since the last call.
    pub fn assign(&mut self, entry: EntryId, part: Part) {
        if self.shape.is_empty() {
            return;
        }
        let shape = self.shape_numbers.get(&self.shape[..]).copied().unwrap_or_else(|| {
            self.shapes.push(self.shape[..].into());
            self.shape_numbers.insert(self.shape[..].into(), self.shapes.len() as u32);
            self.shapes.len() as u32
        });
        let ends = (self.values.len() as u32, self.patches.len() as u32);
        let starts = std::mem::replace(&mut self.starts, ends);
        self.at(entry).parts[part as usize] = Attributes { shape, values: starts.0..ends.0, patches: starts.1..ends.1 };
        self.shape.clear();
    }
}

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Sections {
    fn abbreviation(&mut self, tree: &Tree, entry: &Entry) -> u32 {
        let key = (entry.tag, [entry.parts[0].shape, entry.parts[1].shape], entry.first != NONE);
        let (next, out) = (self.abbreviations.len() as u32 + 1, &mut self.buffers[Kind::Abbreviations as usize]);
        *self.abbreviations.entry(key).or_insert_with(|| {
            [next, key.0.into(), key.2.into()].into_iter().for_each(|number| out.unsigned(number.into()));
            key.1.iter().filter_map(|shape| shape.checked_sub(1)).for_each(|at| out.put(&tree.shapes[at as usize]));
            out.put(&[0, 0]);
            next
        })
    }

    /// Writes a unit, and leaves the tree empty for the next.
    pub fn add_unit(&mut self, tree: &mut Tree) {
        const COMPILE_UNIT: u8 = 1;
        let (version, table) = (self.version, self.start_of(Kind::Abbreviations));
        let mut out = std::mem::take(self.buffer(Kind::Entries));
        let (unit, length) = (out.bytes.len(), out.open_length());
        out.bytes.reserve(tree.values.len() + 2 * tree.entries.len());
        out.put(&[version, 0]);
        out.put(if version < 5 { &[] } else { &[COMPILE_UNIT, ADDRESS_BYTES] });
        out.refer(4, table, 0);
        out.put(if version < 5 { &[ADDRESS_BYTES] } else { &[] });
        let (mut offsets, mut links) = (vec![0u32; tree.entries.len()], Vec::new());
        let (mut next, mut waiting) = (Some(EntryId::ROOT), Vec::new());
        while let Some(id) = next {
            let entry = &tree.entries[id.0 as usize];
            offsets[id.0 as usize] = (out.bytes.len() - unit) as u32;
            out.unsigned(self.abbreviation(tree, entry).into());
            for part in &entry.parts {
                for (position, patch) in &tree.patches[indices(&part.patches)] {
                    let at = out.bytes.len() + (position - part.values.start) as usize;
                    match *patch {
                        Patch::Entry(other) => links.push((at, other)),
                        Patch::Reference { size, target, addend } => {
                            out.references.push(Reference { offset: at as u64, size, target, minus: None, addend });
                        }
                    }
                }
                out.put(&tree.values[indices(&part.values)]);
            }
            waiting.extend((entry.first != NONE).then_some(entry.next));
            let mut following = if entry.first != NONE { entry.first } else { entry.next };
            while let Some(sibling) = waiting.pop_if(|_| following == NONE) {
                out.put(&[0]);
                following = sibling;
            }
            next = Some(following).filter(|&following| following != NONE);
        }
        for (at, entry) in links {
            out.bytes[at..at + 4].copy_from_slice(&offsets[entry.0 as usize].to_le_bytes());
        }
        out.close_length(length);
        *self.buffer(Kind::Entries) = out;
        tree.entries.clear();
        tree.values.clear();
        tree.patches.clear();
        tree.starts = (0, 0);
    }
}
