//! The bitstream: nested blocks of records, each record a code and a list of numbers.
//!
//! Bits past the end of the input read as zeros, so no single field needs a check. Each entry is checked against
//! the end of its block instead, and each length against the bits that are left.

use std::borrow::Cow;
use std::ops::Range;

use super::codes::{block, unknown};
use crate::{Error, Result};

const END_BLOCK: usize = 0;
const ENTER_BLOCK: usize = 1;
const DEFINE_ABBREVIATION: usize = 2;
const UNABBREVIATED: usize = 3;
const FIRST_ABBREVIATION: usize = 4;

/// Literal fields take no bits, so without a limit a short record could be made to cost any amount.
const MOST_FIELDS: usize = 64;

/// These hold nothing but records.
const FLAT_BLOCKS: [u32; 4] = [block::IDENTIFICATION, block::VALUE_NAMES, block::BUNDLE_TAGS, block::SYNC_SCOPES];

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// A position among the bits of the input.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.iter().skip(start).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// A variable-width number of any length, and the position after it. Chunks past the 64th bit end it.
#[inline(never)]
fn long_vbr(bytes: &[u8], position: usize, width: u32) -> (u64, usize) {
    let mut cursor = Cursor { bytes, position };
    let more = 1 << (width - 1);
    let (mut value, mut shift) = (0, 0);
    loop {
        let chunk = cursor.fixed(width);
        value |= (chunk & (more - 1)) << shift;
        shift += width - 1;
        if chunk & more == 0 || shift >= 64 {
            return (value, cursor.position);
        }
    }
}

impl Cursor<'_> {
    /// The next 57 bits or more.
    #[inline(always)]
    fn peek(self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => last_word(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    #[inline(always)]
    fn vbr(&mut self, width: u32) -> u64 {
        let value;
        (value, self.position) = long_vbr(self.bytes, self.position, width);
        value
    }

    /// Most numbers are of this kind, and their lengths are hard to predict: up to four chunks take no branch.
    #[inline(always)]
    pub fn vbr6(&mut self) -> u64 {
        let word = self.peek();
        let last_chunks = !word & 0x82_0820;
        if last_chunks == 0 {
            return self.vbr(6);
        }
        self.position += last_chunks.trailing_zeros() as usize + 1;
        let bits = word & (last_chunks ^ (last_chunks - 1));
        bits & 0x1f | bits >> 1 & 0x3e0 | bits >> 2 & 0x7c00 | bits >> 3 & 0xf_8000
    }

    #[inline(always)]
    fn field(&mut self, field: &Field) -> u64 {
        let word = self.peek();
        if word & u64::from(field.more) == 0 {
            self.position += usize::from(field.width);
            return word & u64::from(field.mask) | field.literal;
        }
        if field.width == 6 { self.vbr6() } else { self.vbr(field.width.into()) }
    }

    /// The length of a list whose items take `item_bits` or more each.
    #[inline(always)]
    fn length(&mut self, item_bits: usize, end: usize) -> Result<usize> {
        let length = self.vbr6();
        if length.saturating_mul(item_bits.max(1) as u64) > end.saturating_sub(self.position) as u64 {
            return Err(Error::new("a record is longer than its block"));
        }
        Ok(length as usize)
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}

/// A literal, fixed or variable-width field, in a form that one formula reads.
#[derive(Clone, Copy, Debug, Default)]
struct Field {
    literal: u64,
    mask: u32,
    /// The bit that says another chunk follows; zero unless the width is variable.
    more: u32,
    width: u8,
    is_char6: bool,
}

#[derive(Clone, Copy, Debug)]
enum Tail {
    None,
    Array(Field),
    Blob,
}

#[derive(Clone, Debug)]
struct Abbreviation {
    code: Field,
    fields: Range<usize>,
    has_char6: bool,
    tail: Tail,
}

#[derive(Clone, Debug, Default)]
pub struct Abbreviations {
    list: Vec<Abbreviation>,
    fields: Vec<Field>,
}

static NO_ABBREVIATIONS: Abbreviations = Abbreviations { list: Vec::new(), fields: Vec::new() };

impl Abbreviations {
    fn define(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let bad = || Error::new("an abbreviation is malformed");
        let count = cursor.vbr(5);
        if count > MOST_FIELDS as u64 {
            return Err(Error::new(format!("an abbreviation has more than {MOST_FIELDS} fields")));
        }
        let start = self.fields.len();
        let (mut tail, mut in_array) = (Tail::None, false);
        for left in (0..count).rev() {
            let sized =
                |width: u64| Field { mask: ((1u64 << width) - 1) as u32, width: width as u8, ..Field::default() };
            let encoding = if cursor.fixed(1) == 1 { None } else { Some(cursor.fixed(3)) };
            let field = match encoding {
                None => Field { literal: cursor.vbr(8), ..Field::default() },
                Some(encoding @ (1 | 2)) => match (encoding, cursor.vbr(5)) {
                    (1, width @ 0..=32) | (2, width @ 0) => sized(width),
                    (2, width @ 2..=32) => Field { more: 1 << (width - 1), ..sized(width) },
                    _ => return Err(bad()),
                },
                Some(3) if left == 1 => {
                    in_array = true;
                    continue;
                }
                Some(4) => Field { is_char6: true, ..sized(6) },
                Some(5) if left == 0 && !in_array => {
                    tail = Tail::Blob;
                    continue;
                }
                Some(_) => return Err(bad()),
            };
            if in_array {
                tail = Tail::Array(field);
            } else {
                self.fields.push(field);
            }
        }
        let code = *self.fields.get(start).ok_or_else(bad)?;
        let has_char6 = self.fields[start..].iter().any(|field| field.is_char6);
        self.list.push(Abbreviation { code, fields: start + 1..self.fields.len(), has_char6, tail });
        Ok(())
    }
}

/// Where a block's contents lie.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub id: u32,
    id_width: u32,
    pub start: usize,
    end: usize,
    /// Whether the contents must reach to `end`.
    is_whole: bool,
}

impl Block {
    /// The top level of a stream, from the given byte on.
    pub fn outermost(bytes: &[u8], start: usize) -> Self {
        Self { id: u32::MAX, id_width: 2, start: start * 8, end: bytes.len() * 8, is_whole: false }
    }

    /// At most `bits` of this block, from `start` on.
    pub fn part(self, start: usize, bits: usize) -> Self {
        Self { start, end: self.end.min(start.saturating_add(bits)), is_whole: false, ..self }
    }
}

/// The input, with the abbreviations that all blocks of a kind share.
#[derive(Debug, Default)]
pub struct Stream<'a> {
    pub bytes: &'a [u8],
    shared: Vec<Abbreviations>,
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, shared: Vec::new() }
    }

    #[inline]
    pub fn enter(&self, block: Block) -> Reader<'_> {
        self.resume(block, &NO_ABBREVIATIONS)
    }

    /// Reads a part of a block that has defined the abbreviations `own`.
    #[inline]
    pub fn resume<'s>(&'s self, block: Block, own: &'s Abbreviations) -> Reader<'s> {
        Reader {
            cursor: Cursor { bytes: self.bytes, position: block.start },
            block,
            entry_start: block.start,
            shared: self.shared.get(block.id as usize).unwrap_or(&NO_ABBREVIATIONS),
            own: Cow::Borrowed(own),
        }
    }

    /// Calls `visit` with the code and the fields of each of a block's own records.
    #[inline]
    pub fn for_each_record(
        &self,
        block: Block,
        record: &mut Record,
        mut visit: impl FnMut(u32, &[u64]) -> Result<()>,
    ) -> Result<()> {
        let mut reader = self.enter(block);
        loop {
            match reader.next(record)? {
                Entry::Record(code) => visit(code, record.fields()).map_err(|error| reader.locate(error))?,
                Entry::Block(inner) if FLAT_BLOCKS.contains(&block.id) => {
                    return Err(reader.locate(unknown("inner block", inner.id)));
                }
                Entry::Block(_) => {}
                Entry::End => return Ok(()),
            }
        }
    }

    /// Like [`Self::for_each_record`], but leaps over arrays of characters, and gives only each record's first field.
    pub fn skim(&self, block: Block, record: &mut Record, mut visit: impl FnMut(u32, u64) -> Result<()>) -> Result<()> {
        let mut reader = self.enter(block);
        loop {
            match reader.entry::<true>(record)? {
                Entry::Record(code) => {
                    visit(code, Fields(record.fields()).or_zero()).map_err(|error| reader.locate(error))?
                }
                Entry::Block(inner) => return Err(reader.locate(unknown("inner block", inner.id))),
                Entry::End => return Ok(()),
            }
        }
    }

    /// Takes in the block that defines abbreviations for other blocks.
    pub fn read_block_info(&mut self, block: Block) -> Result<()> {
        const SET_BLOCK: u32 = 1;
        // Blocks with higher numbers are never entered.
        const KINDS: usize = 32;
        let mut shared = vec![Abbreviations::default(); KINDS + 1];
        let (mut reader, mut record, mut target) = (self.enter(block), Record::default(), KINDS);
        loop {
            while reader.cursor.peek() as usize & ((1 << block.id_width) - 1) == DEFINE_ABBREVIATION {
                reader.cursor.position += block.id_width as usize;
                shared[target].define(&mut reader.cursor).map_err(|error| reader.locate(error))?;
            }
            match (reader.next(&mut record)?, record.fields()) {
                (Entry::End, _) => break,
                (Entry::Record(SET_BLOCK), &[id, ..]) => target = id.min(KINDS as u64) as usize,
                _ => {}
            }
        }
        shared.pop();
        self.shared = shared;
        Ok(())
    }
}

#[derive(Debug, Default)]
pub struct Record {
    /// Only grows, so that plain loops can fill it: the compiler then keeps the cursor in registers.
    buffer: Vec<u64>,
    length: usize,
    /// The bytes of the last blob that was read.
    pub blob: Range<usize>,
}

impl Record {
    #[inline(always)]
    pub fn fields(&self) -> &[u64] {
        &self.buffer[..self.length]
    }

    /// Makes room for `count` fields after the first `kept`, and returns it.
    #[inline(always)]
    fn room(&mut self, kept: usize, count: usize) -> &mut [u64] {
        self.length = kept + count;
        if self.length > self.buffer.len() {
            self.grow();
        }
        &mut self.buffer[kept..kept + count]
    }

    #[cold]
    fn grow(&mut self) {
        self.buffer.resize(self.length, 0);
    }
}

pub enum Entry {
    Record(u32),
    /// The reader has already moved past it.
    Block(Block),
    End,
}

/// Walks the entries of one block.
pub struct Reader<'s> {
    pub cursor: Cursor<'s>,
    block: Block,
    /// Where the latest entry begins.
    pub entry_start: usize,
    shared: &'s Abbreviations,
    pub own: Cow<'s, Abbreviations>,
}

#[cold]
pub fn locate(error: Error, bit: usize) -> Error {
    Error::new(format!("{} (at bit {bit} of the bitcode)", error.message()))
}

impl Reader<'_> {
    /// Adds the place of the latest entry to an error.
    #[cold]
    pub fn locate(&self, error: Error) -> Error {
        locate(error, self.entry_start)
    }

    #[inline(always)]
    pub fn next(&mut self, record: &mut Record) -> Result<Entry> {
        self.entry::<false>(record)
    }

    #[inline(always)]
    fn entry<const SKIMS: bool>(&mut self, record: &mut Record) -> Result<Entry> {
        let (mut cursor, end) = (self.cursor, self.block.end);
        let code = loop {
            self.entry_start = cursor.position;
            let id = cursor.fixed(self.block.id_width) as usize;
            if id == UNABBREVIATED {
                let code = cursor.vbr6();
                let length = cursor.length(6, end).map_err(|error| self.locate(error))?;
                for value in record.room(0, length) {
                    *value = cursor.vbr6();
                }
                break code;
            } else if id >= FIRST_ABBREVIATION {
                let code = self.abbreviated::<SKIMS>(id - FIRST_ABBREVIATION, &mut cursor, record);
                break code.map_err(|error| self.locate(error))?;
            }
            self.cursor = cursor;
            if let Some(entry) = self.structure(id).map_err(|error| self.locate(error))? {
                return Ok(entry);
            }
            cursor = self.cursor;
        };
        if cursor.position > end {
            return Err(self.locate(Error::new("a record is longer than its block")));
        }
        self.cursor.position = cursor.position;
        Ok(Entry::Record(code.min(u32::MAX.into()) as u32))
    }

    #[inline(always)]
    fn abbreviated<const SKIMS: bool>(
        &self,
        index: usize,
        cursor: &mut Cursor<'_>,
        record: &mut Record,
    ) -> Result<u64> {
        let (table, index) = match index.checked_sub(self.shared.list.len()) {
            None => (self.shared, index),
            Some(index) => (&*self.own, index),
        };
        let Some(abbreviation) = table.list.get(index) else {
            return Err(Error::new("a record uses an abbreviation that is not defined"));
        };
        let code = cursor.field(&abbreviation.code);
        let fields = &table.fields[abbreviation.fields.clone()];
        let values = record.room(0, fields.len());
        for (value, field) in values.iter_mut().zip(fields) {
            *value = cursor.field(field);
        }
        if abbreviation.has_char6 {
            for (value, _) in values.iter_mut().zip(fields).filter(|(_, field)| field.is_char6) {
                *value = CHAR6[*value as usize].into();
            }
        }
        match &abbreviation.tail {
            Tail::None => {}
            Tail::Array(item) if SKIMS && item.more == 0 && !fields.is_empty() => {
                let length = cursor.length(item.width.into(), self.block.end)?;
                cursor.position += length * usize::from(item.width);
            }
            Tail::Array(item) => {
                let length = cursor.length(item.width.into(), self.block.end)?;
                if item.width == 0 && length > MOST_FIELDS {
                    return Err(Error::new("a record has a long array of items that take no bits"));
                }
                let values = record.room(fields.len(), length);
                if item.more == 1 << 5 {
                    for value in values {
                        *value = cursor.vbr6();
                    }
                } else {
                    for value in values {
                        let bits = cursor.field(item);
                        *value = if item.is_char6 { CHAR6[bits as usize].into() } else { bits };
                    }
                }
            }
            Tail::Blob => {
                let length = cursor.length(8, self.block.end)?;
                cursor.align();
                record.blob = cursor.position / 8..cursor.position / 8 + length;
                cursor.position += length * 8;
                cursor.align();
            }
        }
        Ok(code)
    }

    /// Reads an entry that is not a record. A new abbreviation gives `None`.
    #[inline(never)]
    fn structure(&mut self, id: usize) -> Result<Option<Entry>> {
        let cursor = &mut self.cursor;
        let entry = match id {
            END_BLOCK if self.block.is_whole && cursor.position.next_multiple_of(32) < self.block.end => {
                return Err(Error::new("a block ends before its length says"));
            }
            END_BLOCK => Some(Entry::End),
            ENTER_BLOCK => {
                let (id, id_width) = (cursor.vbr(8), cursor.vbr(4));
                if !(2..=32).contains(&id_width) {
                    return Err(Error::new("a block's header is malformed"));
                }
                cursor.align();
                let bits = (cursor.fixed(32) as usize).saturating_mul(32);
                let start = cursor.position;
                cursor.position = start.saturating_add(bits);
                let id = id.min(u32::MAX.into()) as u32;
                Some(Entry::Block(Block { id, id_width: id_width as u32, start, end: cursor.position, is_whole: true }))
            }
            _ => {
                self.own.to_mut().define(cursor)?;
                None
            }
        };
        if cursor.position > self.block.end {
            return Err(Error::new("a block is cut short"));
        }
        Ok(entry)
    }
}

/// Takes a record's fields from the front.
#[derive(Clone, Copy)]
pub struct Fields<'r>(pub &'r [u64]);

#[cold]
pub fn too_short() -> Error {
    Error::new("a record has too few fields")
}

impl<'r> Fields<'r> {
    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        let (&first, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(first)
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(too_short)
    }

    /// A field that writers may leave out when it is zero.
    #[inline(always)]
    pub fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    #[inline(always)]
    pub fn required<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (&first, rest) = self.0.split_first_chunk().ok_or_else(too_short)?;
        self.0 = rest;
        Ok(first)
    }

    pub fn or_zeros<const N: usize>(&mut self) -> [u64; N] {
        std::array::from_fn(|_| self.or_zero())
    }

    pub fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        let (taken, rest) = self.0.split_at_checked(count).ok_or_else(too_short)?;
        self.0 = rest;
        Ok(taken)
    }

    /// Skips a range of integers of the given width.
    pub fn skip_range(&mut self, bits: u64) -> Result<()> {
        let words = if bits > 64 { self.next().map(|counts| (counts & 0xffff_ffff) + (counts >> 32))? } else { 2 };
        self.take(words).map(drop)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

/// The bytes of a string that is stored one to a field.
pub fn bytes_of(fields: &[u64]) -> impl Iterator<Item = u8> {
    fields.iter().map(|&field| field as u8)
}

pub fn string_of(fields: &[u64]) -> String {
    String::from_utf8(bytes_of(fields).collect()).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into())
}

/// A signed number, which is stored with its sign in the lowest bit.
#[inline]
pub fn signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1) as i64,
        _ => -((field >> 1) as i64),
    }
}
