//! A body's locations and debug records.

use super::body::BodyReader;
use super::codes::{function as code, metadata};
use super::metadata::Metadata;
use super::nodes::NodeScratch;
use super::stream::Fields;
use super::values::Values;
use crate::debug::{Location, NodeId, Record};
use crate::{Result, Value};

const VALUE: u32 = code::FIRST_DEBUG_RECORD;
const DECLARE: u32 = 62;
const ASSIGN: u32 = 63;
const SIMPLE_VALUE: u32 = 64;

/// What a record names by number, and is looked up when the body ends.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unresolved {
    /// The numbers of metadata that wraps a value.
    operand: Option<u64>,
    home: Option<(u64, NodeId)>,
    location: NodeId,
}

#[derive(Debug, Default)]
pub struct Buffers {
    /// The number of the body plus one, or zero if debug information is not wanted.
    pub body: u64,
    /// Beside the body's records.
    pub unresolved: Vec<Unresolved>,
    /// After a call that was left out: how many instructions there were, and whether it made a record.
    pub dropped_call: Option<(usize, bool)>,
    scratch: NodeScratch,
}

impl BodyReader<'_> {
    pub fn node_id(&self, number: u64) -> NodeId {
        self.index.node_id(self.tables.debug.body, number.wrapping_add(1))
    }

    #[inline(never)]
    pub fn debug_record(&mut self, code: u32, fields: &[u64]) {
        let count = self.body.insts.len();
        let location = match (code, fields) {
            (code::LOCATION, &[line, column, scope, inlined_at, ..]) => {
                let [scope, inlined_at] = [scope, inlined_at].map(|number| self.node_id(number.wrapping_sub(1)));
                Some(Location { line: line as u32, column: column as u32, scope, inlined_at })
            }
            (code::SAME_LOCATION, _) => None,
            (VALUE..=SIMPLE_VALUE, &[location, variable, expression, operand, ref rest @ ..]) => {
                // A record follows the instruction that it stands before.
                let mut record = self.new_record(count.saturating_sub(1), code == DECLARE, variable, expression);
                let mut unresolved =
                    Unresolved { location: self.node_id(location), operand: Some(operand), home: None };
                if code == SIMPLE_VALUE {
                    record.operand = self.values().find(self.number_at(operand)).map(|slot| slot.value);
                    unresolved.operand = None;
                } else if let (ASSIGN, &[_, expression, address]) = (code, rest) {
                    unresolved.home = Some((address, self.node_id(expression)));
                }
                return self.add_record(record, unresolved);
            }
            _ => return,
        };
        let debug = &mut self.body.debug;
        match self.tables.debug.dropped_call.filter(|call| call.0 == count) {
            None => debug.locate(count.saturating_sub(1), location),
            Some((_, has_record)) => {
                location.into_iter().for_each(|location| debug.note(location));
                let latest = debug.latest();
                debug.records.last_mut().filter(|_| has_record).into_iter().for_each(|record| record.location = latest);
            }
        }
    }

    fn new_record(&self, before: usize, is_address: bool, variable: u64, expression: u64) -> Record {
        let (variable, expression) = (self.node_id(variable), self.node_id(expression));
        Record { before: before as u32, is_address, variable, expression, ..Record::default() }
    }

    fn add_record(&mut self, record: Record, unresolved: Unresolved) {
        self.body.debug.records.push(record);
        self.tables.debug.unresolved.push(unresolved);
    }

    /// A call of `llvm.dbg.*`, from its signature on.
    pub fn debug_call(&mut self, fields: Fields<'_>, is_address: bool) {
        let (count, number) = (self.body.insts.len(), |field: &u64| self.number_at(*field) as u64);
        let found = match &fields.0[2..] {
            [operand, variable, expression] => Some(([operand, variable, expression].map(number), None)),
            [operand, variable, expression, _, address, on_address] => {
                let home = (number(address), self.node_id(number(on_address)));
                Some(([operand, variable, expression].map(number), Some(home)))
            }
            _ => None,
        };
        self.tables.debug.dropped_call = Some((count, found.is_some()));
        if let Some(([operand, variable, expression], home)) = found {
            let record = self.new_record(count, is_address, variable, expression);
            self.add_record(record, Unresolved { operand: Some(operand), home, location: NodeId::NONE });
        }
    }

    /// Hands the body's own metadata to the module, where it can be read from then on, and completes the records.
    pub fn finish_debug(&mut self) -> Result<()> {
        self.load_metadata()?;
        let (index, tables) = (self.index, &mut *self.tables);
        let function = index.body_metadata[tables.debug.body as usize - 1].get_or_init(|| tables.metadata.clone());
        let record = &mut tables.metadata_record;
        let mut items = Metadata { stream: &index.stream, module: &index.metadata, function, record };
        let mut value = |mut number: u64| -> Option<Value> {
            if items.read(number, 2)? == metadata::ARGUMENT_LIST {
                let &[only] = items.record.fields() else { return None };
                number = only;
            }
            Some(items.value(number, Values { outer: &index.values, inner: &tables.slots })?.value)
        };
        let mut latest = (NodeId::NONE, Location::default());
        for (record, unresolved) in self.body.debug.records.iter_mut().zip(&tables.debug.unresolved) {
            record.operand = unresolved.operand.map_or(record.operand, &mut value);
            record.home = unresolved.home.and_then(|(address, expression)| Some((value(address)?, expression)));
            if let Some(id) = unresolved.location.some() {
                if id != latest.0 {
                    latest =
                        (id, index.node(self.module, id, &mut tables.debug.scratch).unwrap_or_default().location());
                }
                record.location = latest.1;
            }
        }
        Ok(())
    }
}
