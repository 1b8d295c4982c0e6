//! Metadata, decoded on demand: loading a block only notes where each item lies.

use std::ops::Range;

use super::codes::metadata as code;
use super::stream::{Abbreviations, Block, Cursor, Entry, Fields, Reader, Record, Stream, bytes_of, too_short};
use super::values::{Slot, Values};
use crate::{Error, Result, Value};

#[derive(Clone, Copy, Debug)]
enum Item {
    /// Bytes of the input.
    String { start: u32, end: u32 },
    /// A record that starts so many bits into one of the table's blocks.
    Record { block: u32, offset: u64 },
}

/// The metadata of the module or of one function, in the order of its numbers.
#[derive(Clone, Debug, Default)]
pub struct Table {
    items: Vec<Item>,
    blocks: Vec<(Block, Abbreviations)>,
    /// The nodes of `!llvm.module.flags`.
    pub module_flags: Vec<u64>,
    /// The nodes of `!nvvm.annotations`.
    pub annotations: Vec<u64>,
    /// The nodes of `!llvm.dbg.cu`.
    pub units: Vec<u64>,
    /// The numbers of globals, each with a `!dbg` node.
    pub debug_attachments: Vec<(u64, u64)>,
}

/// The number of the `!dbg` attachment in every file.
pub const DEBUG_KIND: u64 = 0;

impl Table {
    pub const EMPTY: Self = Self {
        items: Vec::new(),
        blocks: Vec::new(),
        module_flags: Vec::new(),
        annotations: Vec::new(),
        units: Vec::new(),
        debug_attachments: Vec::new(),
    };

    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.blocks.clear();
        self.module_flags.clear();
        self.annotations.clear();
        self.units.clear();
        self.debug_attachments.clear();
    }

    pub fn load(&mut self, stream: &Stream<'_>, block: Block, record: &mut Record) -> Result<()> {
        let mut reader = stream.enter(block);
        let mut name = Vec::new();
        loop {
            let code = match reader.next(record)? {
                Entry::Record(code) => code,
                Entry::Block(_) => continue,
                Entry::End => break,
            };
            match code {
                code::STRINGS => self.load_strings(stream.bytes, record).map_err(|error| reader.locate(error))?,
                code::INDEX_OFFSET => self.load_index(&mut reader, block, record)?,
                code::NAME => name = bytes_of(record.fields()).collect(),
                code::NAMED_NODE if name == b"llvm.module.flags" => {
                    self.module_flags.extend_from_slice(record.fields())
                }
                code::NAMED_NODE if name == b"nvvm.annotations" => self.annotations.extend_from_slice(record.fields()),
                code::NAMED_NODE if name == b"llvm.dbg.cu" => self.units.extend_from_slice(record.fields()),
                code::GLOBAL_ATTACHMENT => {
                    let (&[global], pairs) = record.fields().as_rchunks() else { continue };
                    let nodes = pairs.iter().filter(|[kind, _]| *kind == DEBUG_KIND);
                    self.debug_attachments.extend(nodes.map(|&[_, node]| (global, node)));
                }
                code::NAMED_NODE | code::KIND | code::INDEX => {}
                _ => self.add_record((reader.entry_start - block.start) as u64),
            }
        }
        self.blocks.push((block, reader.own.into_owned()));
        Ok(())
    }

    fn add_record(&mut self, offset: u64) {
        self.items.push(Item::Record { block: self.blocks.len() as u32, offset });
    }

    /// The blob holds the strings' lengths and then their bytes.
    fn load_strings(&mut self, bytes: &[u8], record: &mut Record) -> Result<()> {
        let bad = || Error::new("the metadata strings do not fit their record");
        let &[count, offset] = record.fields() else { return Err(too_short()) };
        let blob = std::mem::take(&mut record.blob);
        if offset > blob.len() as u64 || count > offset * 8 / 6 {
            return Err(bad());
        }
        let mut lengths = Cursor { bytes, position: blob.start * 8 };
        let mut start = blob.start as u64 + offset;
        for _ in 0..count {
            let end = start.checked_add(lengths.vbr6()).filter(|&end| end <= blob.end as u64).ok_or_else(bad)?;
            self.items.push(Item::String { start: start as u32, end: end as u32 });
            start = end;
        }
        Ok(())
    }

    /// Jumps over the nodes to the index after them, which lists the distance from each to the next.
    fn load_index(&mut self, reader: &mut Reader<'_>, block: Block, record: &mut Record) -> Result<()> {
        let mut fields = Fields(record.fields());
        let distance = fields.or_zero() | fields.or_zero() << 32;
        let mut offset = (reader.cursor.position - block.start) as u64;
        reader.cursor.position += distance.min(reader.cursor.bytes.len() as u64 * 8) as usize;
        let Entry::Record(code::INDEX) = reader.next(record)? else {
            return Err(reader.locate(Error::new("the metadata index is missing")));
        };
        self.items.reserve(record.fields().len());
        for &step in record.fields() {
            offset = offset.saturating_add(step);
            self.add_record(offset);
        }
        Ok(())
    }
}

/// Looks metadata up by number. What has another shape than the one asked for gives `None`.
pub struct Metadata<'m> {
    pub stream: &'m Stream<'m>,
    pub module: &'m Table,
    /// Its numbers follow the module's.
    pub function: &'m Table,
    pub record: &'m mut Record,
}

impl<'m> Metadata<'m> {
    fn item(&self, id: u64) -> Option<(Item, &'m Table)> {
        let id = usize::try_from(id).ok()?;
        match id.checked_sub(self.module.items.len()) {
            None => Some((self.module.items[id], self.module)),
            Some(id) => Some((*self.function.items.get(id)?, self.function)),
        }
    }

    /// Reads an item's record and returns its code, unless it is far too long for `most` fields.
    pub fn read(&mut self, id: u64, most: usize) -> Option<u32> {
        const WIDEST_FIELD: usize = 78;
        let (Item::Record { block, offset }, table) = self.item(id)? else { return None };
        let (block, abbreviations) = &table.blocks[block as usize];
        let offset = usize::try_from(offset).ok().filter(|&offset| offset / 8 < self.stream.bytes.len())?;
        let part = block.part(block.start + offset, (most + 3) * WIDEST_FIELD);
        match self.stream.resume(part, abbreviations).next(self.record) {
            Ok(Entry::Record(code)) => Some(code),
            _ => None,
        }
    }

    /// Replaces `operands` with the numbers of a node's operands, of which there are at most `most`. A null operand
    /// gets a number that nothing has.
    pub fn node(&mut self, id: u64, most: usize, operands: &mut Vec<u64>) -> Option<()> {
        if !matches!(self.read(id, most)?, code::NODE | code::DISTINCT_NODE) || self.record.fields().len() > most {
            return None;
        }
        operands.clear();
        operands.extend(self.record.fields().iter().map(|field| field.wrapping_sub(1)));
        Some(())
    }

    /// Appends a string to `out`, and returns where.
    pub fn string(&mut self, id: u64, out: &mut Vec<u8>) -> Option<Range<usize>> {
        const LONGEST_IN_A_RECORD: usize = 256;
        let first = out.len();
        match self.item(id)?.0 {
            Item::String { start, end } => out.extend_from_slice(&self.stream.bytes[start as usize..end as usize]),
            _ if self.read(id, LONGEST_IN_A_RECORD)? == code::STRING => out.extend(bytes_of(self.record.fields())),
            _ => return None,
        }
        Some(first..out.len())
    }

    /// Where a string lies in the input.
    pub fn string_range(&self, id: u64) -> Option<Range<usize>> {
        let Item::String { start, end } = self.item(id)?.0 else { return None };
        Some(start as usize..end as usize)
    }

    /// Whether an item is this string.
    pub fn is_string(&mut self, id: u64, text: &[u8]) -> bool {
        match self.item(id) {
            Some((Item::String { start, end }, _)) => self.stream.bytes[start as usize..end as usize] == *text,
            _ => {
                self.read(id, text.len()) == Some(code::STRING)
                    && bytes_of(self.record.fields()).eq(text.iter().copied())
            }
        }
    }

    /// The integer value that an item wraps.
    pub fn integer(&mut self, id: u64, values: Values<'_>) -> Option<Value> {
        self.value(id, values).filter(|slot| slot.ty.is_int()).map(|slot| slot.value)
    }

    /// The value that an item wraps.
    pub fn value(&mut self, id: u64, values: Values<'_>) -> Option<Slot> {
        let (code::VALUE, &[_, number]) = (self.read(id, 2)?, self.record.fields()) else { return None };
        values.find(usize::try_from(number).ok()?).copied()
    }
}

/// The file's numbers for the kinds of attachment that matter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Kinds {
    pub profile: Option<u64>,
    pub invariant_load: Option<u64>,
    pub nontemporal: Option<u64>,
    pub loop_hints: Option<u64>,
}

impl Kinds {
    pub fn note(&mut self, fields: &[u64]) {
        let Some((&number, name)) = fields.split_first() else { return };
        let kinds = [
            ("prof", &mut self.profile),
            ("invariant.load", &mut self.invariant_load),
            ("nontemporal", &mut self.nontemporal),
            ("llvm.loop", &mut self.loop_hints),
        ];
        for (known, kind) in kinds {
            if bytes_of(name).eq(known.bytes()) {
                *kind = Some(number);
            }
        }
    }
}
