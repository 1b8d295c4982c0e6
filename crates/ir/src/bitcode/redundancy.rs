//! Checks the parts of a file that say nothing new: offsets, names of locals and orders of uses.
//!
//! None of them changes the code, but damage there shows that the file is not what its writer made.

use super::codes::{block, unknown, value_name};
use super::outline::Outline;
use super::stream::{Block, Fields, Record, Stream, locate};
use super::values::Slot;
use crate::{Body, ConstantKind, Error, Module, Result, Scope};

/// A block's header takes two words, and an offset leads to the first.
const HEADER_BITS: usize = 64;

pub fn check_module(outline: &Outline<'_>, module: &Module<'_>, values: &[Slot], record: &mut Record) -> Result<()> {
    let leads_to = |words: u64, block: Block| words == ((block.start - outline.origin - HEADER_BITS) / 32) as u64;
    // Some tools that rewrite a module leave the offset zero.
    if let Some(words @ 1..) = outline.names_offset
        && !outline.blocks(block::VALUE_NAMES).any(|block| leads_to(words, block))
    {
        return Err(locate(Error::new("the table of names is not where the module says"), words as u32 as usize * 32));
    }
    let scope = Scope { module, body: &Body::default() };
    let body_of = |number: u64| match scope.constant(values.get(number as usize)?.value)?.0.kind {
        ConstantKind::Global(global) => outline.bodies.get(module.global(global).function()?.body? as usize),
        _ => None,
    };
    // Without a string table the names are read from there, and older writers count offsets in other ways.
    if outline.string_table.is_none() {
        return Ok(());
    }
    outline.for_each_record(block::VALUE_NAMES, record, |code, fields| {
        let [number, words] = if code == value_name::FUNCTION { Fields(fields).required()? } else { return Ok(()) };
        match body_of(number) {
            Some(&body) if leads_to(words, body) => Ok(()),
            _ => Err(Error::new(format!("the body of value {number} is not where the table of names says"))),
        }
    })
}

/// A block of names or of use lists, in a body that has so many values and blocks.
#[inline(never)]
pub fn check_body(stream: &Stream<'_>, inner: Block, values: u64, blocks: u64, record: &mut Record) -> Result<()> {
    let check = |code: u32, number: u64| match code {
        value_name::VALUE if number >= values => Err(unknown("value number", number)),
        value_name::BLOCK if number >= blocks => Err(unknown("block number", number)),
        _ => Ok(()),
    };
    if inner.id == block::VALUE_NAMES {
        return stream.skim(inner, record, check);
    }
    // A use list has the same two codes, and ends with what it is about.
    stream.for_each_record(inner, record, |code, fields| check(code, fields.last().copied().unwrap_or(0)))
}
