//! The metadata that a body asks for: marks on loads and stores, branch weights, and strings that calls pass.

use super::body::BodyReader;
use super::check_growth;
use super::codes::{metadata as code, unknown};
use super::metadata::{DEBUG_KIND, Metadata};
use super::stream::{Block, Record};
use super::values::Values;
use crate::{Constant, ConstantKind, Flags, Op, Result, Scope, Span, Type, Value};

impl BodyReader<'_> {
    #[inline(never)]
    pub fn attachments(&mut self, block: Block, record: &mut Record) -> Result<()> {
        let kinds = self.index.kinds;
        self.index.stream.for_each_record(block, record, |code, fields| {
            // Without an instruction's number before the pairs, they belong to the function.
            let (code::ATTACHMENT, (number, pairs)) = (code, fields.as_rchunks()) else { return Ok(()) };
            let &[number] = number else {
                if let Some(&[_, node]) = pairs.iter().find(|pair| pair[0] == DEBUG_KIND && self.tables.debug.body != 0)
                {
                    self.body.debug.subprogram = self.node_id(node);
                }
                return Ok(());
            };
            for &[kind, node] in pairs {
                if Some(kind) == kinds.profile {
                    self.weights(number, node)?;
                } else if Some(kind) == kinds.invariant_load {
                    self.mark(number, Flags::INVARIANT)?;
                } else if Some(kind) == kinds.nontemporal {
                    self.mark(number, Flags::NONTEMPORAL)?;
                } else if Some(kind) == kinds.loop_hints && self.forbids_unrolling(node)? {
                    self.mark(number, Flags::NO_UNROLL)?;
                }
            }
            Ok(())
        })
    }

    /// The index of the instruction that the file gives this number, unless it was left out.
    fn instruction(&self, number: u64) -> Result<Option<usize>> {
        let Err(dropped) = self.tables.dropped.binary_search(&(number as usize)) else { return Ok(None) };
        let index = (number as usize - dropped).saturating_add(self.body.block_starts[0] as usize);
        if index < self.body.insts.len() { Ok(Some(index)) } else { Err(unknown("instruction number", number)) }
    }

    fn mark(&mut self, number: u64, flag: Flags) -> Result<()> {
        if let Some(index) = self.instruction(number)? {
            self.body.insts[index].flags |= flag;
        }
        Ok(())
    }

    pub fn load_metadata(&mut self) -> Result<()> {
        let tables = &mut *self.tables;
        (tables.unread_metadata.drain(..))
            .try_for_each(|block| tables.metadata.load(&self.index.stream, block, &mut tables.metadata_record))
    }

    fn forbids_unrolling(&mut self, node: u64) -> Result<bool> {
        const MOST_HINTS: usize = 16;
        self.load_metadata()?;
        let (index, tables) = (self.index, &mut *self.tables);
        let (function, record) = (&tables.metadata, &mut tables.metadata_record);
        let mut metadata = Metadata { stream: &index.stream, module: &index.metadata, function, record };
        let (hints, mut name) = (&mut tables.metadata_operands, Vec::new());
        Ok(metadata.node(node, MOST_HINTS, hints).is_some()
            && hints.iter().any(|&hint| {
                metadata.node(hint, 1, &mut name).is_some()
                    && name.first().is_some_and(|&name| metadata.is_string(name, b"llvm.loop.unroll.disable"))
            }))
    }

    /// Weights are a hint: a node that does not fit its instruction is passed over.
    fn weights(&mut self, number: u64, node: u64) -> Result<()> {
        let Some(index) = self.instruction(number)? else { return Ok(()) };
        let inst = self.body.insts[index];
        let count = match inst.op {
            Op::CondBr => 2,
            Op::Switch => inst.operands.len as usize / 2,
            _ => return Ok(()),
        };
        if self.body.branch_weights.last().is_some_and(|last| last.0 as usize >= index) {
            return Ok(());
        }
        self.load_metadata()?;
        let position = self.body.numbers.len();
        match self.append_weights(node, count) {
            Some(()) => self.body.branch_weights.push((index as u32, position as u32)),
            None => self.body.numbers.truncate(position),
        }
        Ok(())
    }

    fn append_weights(&mut self, node: u64, count: usize) -> Option<()> {
        let (index, tables) = (self.index, &mut *self.tables);
        let (function, record) = (&tables.metadata, &mut tables.metadata_record);
        let mut metadata = Metadata { stream: &index.stream, module: &index.metadata, function, record };
        metadata.node(node, count + 2, &mut tables.metadata_operands)?;
        let (head, weights) = tables.metadata_operands.split_at(tables.metadata_operands.len().checked_sub(count)?);
        let is_weights = match *head {
            [name] => metadata.is_string(name, b"branch_weights"),
            [name, origin] => metadata.is_string(name, b"branch_weights") && metadata.is_string(origin, b"expected"),
            _ => false,
        };
        is_weights.then_some(())?;
        self.body.numbers.push(count as u32);
        for &weight in weights {
            let value = metadata.integer(weight, Values { outer: &index.values, inner: &tables.slots })?;
            let bits = Scope { module: self.module, body: self.body }.bits(value)?;
            self.body.numbers.push(bits.min(u32::MAX.into()) as u32);
        }
        Some(())
    }

    pub fn metadata_argument(&mut self, id: u64) -> Result<()> {
        self.load_metadata()?;
        let (index, tables, pool) = (self.index, &mut *self.tables, &mut self.body.constants);
        let (function, record) = (&tables.metadata, &mut tables.metadata_record);
        let mut metadata = Metadata { stream: &index.stream, module: &index.metadata, function, record };
        let operand = metadata.node(id, 1, &mut tables.metadata_operands).and(tables.metadata_operands.first());
        let text = metadata.string(operand.copied().unwrap_or(id), &mut pool.bytes).unwrap_or_default();
        check_growth(pool.bytes.len(), index.stream.bytes)?;
        let kind = ConstantKind::Metadata(Span::between(text.start, text.end));
        self.body.operands.push(Value::body_constant(pool.constants.len()));
        pool.constants.push(Constant { ty: Type::METADATA, kind });
        Ok(())
    }
}
