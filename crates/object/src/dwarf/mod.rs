//! Writes the sections of DWARF 4 and 5, for 64-bit addresses. They are data with references, so they go into an object
//! or into assembly text as any variable does.
//!
//! Strings stand where they are used. That spares a relocation for each, which is longer than most names.

mod lines;
mod lists;
pub mod numbers;
mod source;
mod tree;

pub use lines::{LineRow, Lines};
pub use source::{Home, Row, Source};
pub use tree::{EntryId, Part, Tree};

use crate::leb128::push_unsigned;
use crate::{Data, Reference, Target};

const ADDRESS_BYTES: u8 = 8;

#[derive(Clone, Copy)]
enum Kind {
    Abbreviations,
    Entries,
    Lines,
    Ranges,
    Locations,
}

/// One section's contents so far.
#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    references: Vec<Reference>,
}

impl Buffer {
    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn unsigned(&mut self, value: u64) {
        push_unsigned(&mut self.bytes, value);
    }

    fn string(&mut self, text: &[u8]) {
        push_string(&mut self.bytes, text);
    }

    fn refer(&mut self, size: u8, target: Target, addend: i64) {
        self.references.push(Reference { offset: self.bytes.len() as u64, size, target, minus: None, addend });
        self.bytes.resize(self.bytes.len() + usize::from(size), 0);
    }

    /// Leaves room for the length of what follows.
    fn open_length(&mut self) -> usize {
        self.put(&[0; 4]);
        self.bytes.len()
    }

    fn close_length(&mut self, start: usize) {
        let length = (self.bytes.len() - start) as u32;
        self.bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }
}

/// A zero byte ends the string, wherever it stands.
fn push_string(out: &mut Vec<u8>, text: &[u8]) {
    let length = if text.contains(&0) { text.iter().take_while(|&&byte| byte != 0).count() } else { text.len() };
    out.extend_from_slice(&text[..length]);
    out.push(0);
}

/// A place in one of the sections.
#[derive(Clone, Copy)]
pub struct Offset {
    section: Target,
    bytes: usize,
}

pub struct Sections {
    version: u8,
    /// The sections start at this symbol and the following ones, in the order of [`Self::names`].
    first_symbol: u32,
    buffers: [Buffer; 5],
    abbreviations: tree::Abbreviations,
}

impl Sections {
    pub fn names(version: u8) -> [&'static str; 5] {
        let [ranges, locations] =
            if version < 5 { [".debug_ranges", ".debug_loc"] } else { [".debug_rnglists", ".debug_loclists"] };
        [".debug_abbrev", ".debug_info", ".debug_line", ranges, locations]
    }

    /// `version` is 4 or 5.
    pub fn new(version: u8, first_symbol: u32) -> Self {
        Self { version, first_symbol, buffers: Default::default(), abbreviations: Default::default() }
    }

    fn buffer(&mut self, kind: Kind) -> &mut Buffer {
        &mut self.buffers[kind as usize]
    }

    fn start_of(&self, kind: Kind) -> Target {
        Target::Symbol(self.first_symbol + kind as u32)
    }

    fn end_of(&self, kind: Kind) -> Offset {
        Offset { section: self.start_of(kind), bytes: self.buffers[kind as usize].bytes.len() }
    }

    /// Each section that is not empty, with its symbol. `None` if an offset does not fit its 32 bits.
    pub fn finish(mut self) -> Option<Vec<(u32, Data<'static>)>> {
        self.buffer(Kind::Abbreviations).put(&[0]);
        self.close_lists();
        let sections = (self.first_symbol..).zip(self.buffers).filter(|(_, buffer)| !buffer.bytes.is_empty());
        let data = sections.map(|(symbol, Buffer { bytes, references })| {
            u32::try_from(bytes.len()).ok().map(|_| (symbol, Data::whole(bytes, references)))
        });
        data.collect()
    }
}
