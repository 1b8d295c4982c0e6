//! A function block: the walk over its entries, and the operands that all instructions share.
//!
//! An operand is stored as its distance back from the next value to be defined. If that value is yet to come, its
//! type follows it, and it stays a number until the block ends.

use super::codes::{block, function as code, unknown};
use super::constants::{ConstantReader, Outer};
use super::stream::{Block, Entry, Fields, Record, locate};
use super::types::TypeEntry;
use super::values::{Slot, Values};
use super::{Index, metadata, redundancy};
use crate::{
    BlockId, Body, Error, Flags, GlobalId, Inst, Module, Op, Position, Result, Span, Type, Types, Value, ValueKind,
};

/// Until the block ends, a local from this index on stands for the value with the number `index - FORWARD`.
const FORWARD: usize = Value::LIMIT / 2;

/// The buffers with which one thread decodes bodies.
#[derive(Debug, Default)]
pub struct Scratch {
    record: Record,
    tables: Tables,
}

#[derive(Debug, Default)]
pub struct Tables {
    pub slots: Vec<Slot>,
    depths: Vec<u16>,
    /// Where in the body's operands there are values that were not yet defined.
    forward: Vec<u32>,
    /// The file's numbers of the instructions that were left out.
    pub dropped: Vec<usize>,
    /// The function's metadata blocks that nothing has asked for yet.
    pub unread_metadata: Vec<Block>,
    pub metadata: metadata::Table,
    pub metadata_record: Record,
    pub metadata_operands: Vec<u64>,
    pub debug: super::debug::Buffers,
}

pub struct BodyReader<'r> {
    pub module: &'r Module<'r>,
    pub index: &'r Index<'r>,
    pub body: &'r mut Body,
    pub tables: &'r mut Tables,
    /// Where the operands of the next instruction start.
    pub first_operand: usize,
    pub block_count: u64,
    /// The first tag that changes meaning among the bundles of the next call.
    pub bundle: Option<&'r [u8]>,
    pub has_other_label_users: bool,
}

pub fn check_count(count: usize) -> Result<()> {
    if count >= FORWARD {
        return Err(Error::new("more than 2^29 values are not supported"));
    }
    Ok(())
}

pub fn decode(
    module: &Module<'_>,
    index: &Index<'_>,
    function: GlobalId,
    reads_debug: bool,
    scratch: &mut Scratch,
    body: &mut Body,
) -> Result<()> {
    let global = module.global(function);
    let Some(number) = global.function().and_then(|function| function.body) else {
        return Err(Error::new("there is no body to decode"));
    };
    let Scratch { record, tables } = scratch;
    body.clear();
    tables.slots.clear();
    tables.depths.clear();
    tables.forward.clear();
    tables.dropped.clear();
    tables.unread_metadata.clear();
    tables.metadata.clear();
    tables.debug.unresolved.clear();
    tables.debug.dropped_call = None;
    tables.debug.body = if reads_debug && !index.body_metadata.is_empty() { u64::from(number) + 1 } else { 0 };
    let mut reader = BodyReader {
        module,
        index,
        body,
        tables,
        first_operand: 0,
        block_count: 0,
        bundle: None,
        has_other_label_users: false,
    };
    for (member, &ty) in module.types().members(global.ty).iter().enumerate().skip(1) {
        let pointee = index.types.member_pointee(index.signatures[number as usize], member);
        reader.define(Op::Argument, Flags::empty(), TypeEntry { ty, pointee });
    }
    reader.start_block();
    let block = index.bodies[number as usize];
    reader.read(block, record)?;
    if reader.body.debug.subprogram.some().is_some() {
        reader.finish_debug()?;
    }
    reader.finish(function).map_err(|error| locate(error, block.start))
}

impl<'r> BodyReader<'r> {
    fn read(&mut self, block: Block, record: &mut Record) -> Result<()> {
        let mut reader = self.index.stream.enter(block);
        loop {
            match reader.next(record)? {
                Entry::Record(code) => {
                    self.record(code, Fields(record.fields())).map_err(|error| reader.locate(error))?
                }
                Entry::Block(inner) => match inner.id {
                    block::CONSTANTS => self.constants(inner, record)?,
                    block::METADATA => self.tables.unread_metadata.push(inner),
                    block::ATTACHMENTS => self.attachments(inner, record)?,
                    block::VALUE_NAMES | block::USE_LISTS => {
                        let values = self.values().len() as u64;
                        redundancy::check_body(&self.index.stream, inner, values, self.block_count, record)?
                    }
                    _ => {}
                },
                Entry::End => return Ok(()),
            }
        }
    }

    /// Reads a record that is not an instruction.
    pub fn annotation(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        match code {
            code::BLOCK_COUNT => self.block_count = fields.next()?.min(FORWARD as u64),
            code::BLOCK_ADDRESS_USERS => self.has_other_label_users = true,
            code::BUNDLE => {
                let id = fields.next()?;
                let tag = self.index.bundle_tags.get(id as usize).ok_or_else(|| unknown("bundle tag", id))?;
                self.bundle = self.bundle.or(Some(&tag[..]).filter(|&tag| tag != b"convergencectrl"));
            }
            _ => return Err(unknown("instruction record", code)),
        }
        Ok(())
    }

    #[inline(never)]
    fn constants(&mut self, block: Block, record: &mut Record) -> Result<()> {
        let reader = ConstantReader {
            stream: &self.index.stream,
            types: self.module.types(),
            type_list: &self.index.types,
            outer: Some(Outer { pool: &self.module.constants, slots: &self.index.values, depths: &self.index.depths }),
            pool: &mut self.body.constants,
            slots: &mut self.tables.slots,
            depths: &mut self.tables.depths,
        };
        reader.read(block, record)
    }

    fn finish(&mut self, function: GlobalId) -> Result<()> {
        let body = &mut *self.body;
        check_count(body.insts.len().max(body.constants.constants.len()).max(body.operands.len()))?;
        let blocks = body.block_count() as u64;
        if blocks == 0 || blocks != self.block_count || body.block_starts.last() != Some(&(body.insts.len() as u32)) {
            return Err(Error::new(format!("the body declares {} blocks but ends {blocks}", self.block_count)));
        }
        let values = Values { outer: &self.index.values, inner: &self.tables.slots };
        for &at in &self.tables.forward {
            let operand = &mut body.operands[at as usize];
            if let ValueKind::Local(index) = operand.kind() {
                *operand = values.get((index - FORWARD) as u64)?.value;
            }
        }
        self.index.number_labels(self.module, function, body, self.has_other_label_users)
    }

    #[inline(always)]
    pub fn types(&self) -> Types<'_> {
        Types { layout: &self.module.layout, module: &self.module.types, body: &self.body.types }
    }

    #[inline(always)]
    pub fn values(&self) -> Values<'_> {
        Values { outer: &self.index.values, inner: &self.tables.slots }
    }

    /// The number that a distance stands for.
    #[inline(always)]
    pub fn number_at(&self, distance: u64) -> usize {
        (self.values().len() as u32).wrapping_sub(distance as u32) as usize
    }

    /// Reads an operand that has its type with it if it is not yet defined. [`Self::push`] must be what stores it.
    #[inline(always)]
    pub fn typed(&self, fields: &mut Fields<'_>) -> Result<Slot> {
        let id = self.number_at(fields.next()?);
        match self.values().find(id) {
            Some(&slot) => Ok(slot),
            None => {
                let TypeEntry { ty, pointee } = self.index.types.entry(fields.next()?)?;
                Ok(Slot { value: forward(id), ty, pointee })
            }
        }
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        if value.0 >= Value::local(FORWARD).0 {
            self.tables.forward.push(self.body.operands.len() as u32);
        }
        self.body.operands.push(value);
    }

    #[inline(always)]
    pub fn push_typed(&mut self, fields: &mut Fields<'_>) -> Result<Slot> {
        let slot = self.typed(fields)?;
        self.push(slot.value);
        Ok(slot)
    }

    #[inline(always)]
    pub fn push_number(&mut self, id: usize) {
        self.push(self.values().find(id).map_or(forward(id), |slot| slot.value));
    }

    /// Reads an operand whose type follows from the others.
    #[inline(always)]
    pub fn push_untyped(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        self.push_number(self.number_at(fields.next()?));
        Ok(())
    }

    #[inline(always)]
    pub fn push_block(&mut self, number: u64) -> Result<()> {
        if number >= self.block_count {
            return Err(unknown("block number", number));
        }
        self.body.operands.push(Value::block(BlockId(number as u32)));
        Ok(())
    }

    /// Adds an instruction that has no result, with the operands that were pushed since the last one.
    #[inline(always)]
    pub fn add(&mut self, op: Op, flags: Flags, ty: Type) {
        let operands = Span::between(self.first_operand, self.body.operands.len());
        self.first_operand = self.body.operands.len();
        self.body.insts.push(Inst { op, flags, ty, operands, position: Position::UNKNOWN });
    }

    /// Adds an instruction and numbers its result.
    #[inline(always)]
    pub fn define(&mut self, op: Op, flags: Flags, TypeEntry { ty, pointee }: TypeEntry) {
        // Past the limit the body is refused when it ends; until then no result may pass for a forward reference.
        let value = Value::local(self.body.insts.len() % FORWARD);
        self.tables.slots.push(Slot { value, ty, pointee });
        self.add(op, flags, ty);
    }

    #[inline(always)]
    pub fn start_block(&mut self) {
        self.body.block_starts.push(self.body.insts.len() as u32);
    }
}

#[inline(always)]
fn forward(id: usize) -> Value {
    Value::local(FORWARD + id.min(FORWARD - 1))
}
