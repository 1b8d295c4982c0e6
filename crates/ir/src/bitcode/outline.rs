//! The first pass: finds the module in the file and notes where each of its parts lies.
//!
//! The parts cannot be read in the order of the file. Types come before the data layout that sizes them, and the
//! string table that names the globals comes after the module.

use super::codes::{block, identification, module, unknown};
use super::stream::{Block, Entry, Fields, Record, Stream, bytes_of, locate, string_of};
use crate::{Error, Result, Span};

pub const MAGIC: &[u8] = b"BC\xc0\xde";
pub const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

/// Records that are kept to be read later.
#[derive(Default)]
pub struct Records {
    list: Vec<(u32, Span, usize)>,
    fields: Vec<u64>,
}

impl Records {
    pub fn push(&mut self, code: u32, fields: &[u64], position: usize) {
        self.list.push((code, Span::between(self.fields.len(), self.fields.len() + fields.len()), position));
        self.fields.extend_from_slice(fields);
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// A record's code, fields and position.
    pub fn get(&self, index: usize) -> (u32, Fields<'_>, usize) {
        let (code, span, position) = self.list[index];
        (code, Fields(&self.fields[span.range()]), position)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, Fields<'_>, usize)> {
        (0..self.len()).map(|index| self.get(index))
    }
}

#[derive(Default)]
pub struct Outline<'a> {
    pub stream: Stream<'a>,
    /// Before LLVM 5 there is none, and names are in a block of the module.
    pub string_table: Option<&'a [u8]>,
    pub triple: String,
    pub layout: String,
    pub source_filename: Vec<u8>,
    pub inline_asm: Vec<u8>,
    pub sections: Vec<Vec<u8>>,
    pub comdats: Records,
    pub globals: Records,
    pub bodies: Vec<Block>,
    /// The bit from which offsets in words count.
    pub origin: usize,
    /// Where the module says that its table of names is.
    pub names_offset: Option<u64>,
    blocks: Vec<Block>,
}

/// The input up to the end of its stream, and the byte at which the stream starts.
fn unwrap(input: &[u8]) -> Result<(&[u8], usize)> {
    if !input.starts_with(WRAPPER_MAGIC) {
        return Ok((input, 0));
    }
    let word = |at: usize| Some(u32::from_le_bytes(*input.get(at..)?.first_chunk()?) as usize);
    let found = word(8).zip(word(12)).and_then(|(start, size)| Some((input.get(..start.checked_add(size)?)?, start)));
    found
        .filter(|&(bytes, start)| start % 4 == 0 && bytes[start..].starts_with(MAGIC))
        .ok_or_else(|| Error::new("the wrapper header does not lead to whole bitcode (at byte 8)"))
}

impl<'a> Outline<'a> {
    pub fn read(input: &'a [u8], record: &mut Record) -> Result<Self> {
        // Tools pad the stream with a few bytes, too few for a block.
        const SMALLEST_BLOCK: usize = 12;
        let (bytes, start) = unwrap(input)?;
        if bytes.len() > super::MOST_BYTES {
            return Err(Error::new("bitcode of more than 1 GiB is not supported"));
        }
        let bare = Stream::new(bytes);
        let mut outline = Self { stream: Stream::new(bytes), origin: start * 8, ..Self::default() };
        let mut reader = bare.enter(Block::outermost(bytes, start + MAGIC.len()));
        let (mut module, mut string_table) = (None, None);
        while reader.cursor.position / 8 + SMALLEST_BLOCK <= bytes.len() {
            let Entry::Block(found) = reader.next(record)? else { break };
            match found.id {
                block::INFO => outline.stream.read_block_info(found)?,
                block::IDENTIFICATION => bare.for_each_record(found, record, |code, fields| match (code, fields) {
                    (identification::EPOCH, &[epoch]) if epoch != 0 => Err(unknown("bitcode epoch", epoch)),
                    (identification::PRODUCER | identification::EPOCH, _) => Ok(()),
                    _ => Err(unknown("identification record", code)),
                })?,
                block::MODULE if module.replace(found).is_some() => {
                    return Err(reader.locate(Error::new("a file with several modules is not supported")));
                }
                block::STRING_TABLE => {
                    const BLOB: u32 = 1;
                    let mut has_blob = false;
                    bare.for_each_record(found, record, |code, _| {
                        has_blob |= code == BLOB;
                        Ok(())
                    })?;
                    string_table = bytes.get(record.blob.clone()).filter(|_| has_blob);
                }
                block::SYMBOL_TABLE => bare.for_each_record(found, record, |_, _| Ok(()))?,
                _ => {}
            }
        }
        let missing = |what: &str| locate(Error::new(format!("the {what} is missing")), reader.cursor.position);
        if outline.read_module(module.ok_or_else(|| missing("module"))?, record)? >= 2 {
            outline.string_table = Some(string_table.ok_or_else(|| missing("string table"))?);
        }
        Ok(outline)
    }

    /// Returns the module's version.
    fn read_module(&mut self, module: Block, record: &mut Record) -> Result<u64> {
        let bare = Stream::new(self.stream.bytes);
        let mut reader = bare.enter(module);
        let mut version = 0;
        loop {
            match reader.next(record)? {
                Entry::Block(found) => match found.id {
                    block::INFO => self.stream.read_block_info(found)?,
                    block::FUNCTION => self.bodies.push(found),
                    _ => self.blocks.push(found),
                },
                Entry::Record(code) => match code {
                    module::VERSION => version = Fields(record.fields()).or_zero(),
                    module::NAMES_OFFSET => self.names_offset = record.fields().first().copied(),
                    module::TRIPLE => self.triple = string_of(record.fields()),
                    module::DATA_LAYOUT => self.layout = string_of(record.fields()),
                    module::SOURCE_FILENAME => self.source_filename = bytes_of(record.fields()).collect(),
                    module::ASM => self.inline_asm = bytes_of(record.fields()).collect(),
                    module::SECTION => self.sections.push(bytes_of(record.fields()).collect()),
                    module::COMDAT => self.comdats.push(code, record.fields(), reader.entry_start),
                    module::VARIABLE | module::FUNCTION | module::OLD_ALIAS | module::ALIAS | module::IFUNC => {
                        self.globals.push(code, record.fields(), reader.entry_start);
                    }
                    _ => {}
                },
                Entry::End if matches!(version, 1 | 2) => return Ok(version),
                Entry::End => return Err(locate(unknown("module version", version), module.start)),
            }
        }
    }

    /// The module's blocks of one kind.
    pub fn blocks(&self, id: u32) -> impl Iterator<Item = Block> {
        self.blocks.iter().copied().filter(move |block| block.id == id)
    }

    /// Visits the records of all the module's blocks of one kind.
    pub fn for_each_record(
        &self,
        id: u32,
        record: &mut Record,
        mut visit: impl FnMut(u32, &[u64]) -> Result<()>,
    ) -> Result<()> {
        self.blocks(id).try_for_each(|block| self.stream.for_each_record(block, record, &mut visit))
    }
}
