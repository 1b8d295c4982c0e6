//! A body's locations and debug records.

use super::body::BodyReader;
use super::cursor::Cursor;
use crate::debug::{Location, NodeId, Record};
use crate::{Type, Value};

#[derive(Debug, Default)]
pub(super) struct Buffers {
    pub is_wanted: bool,
    /// The node of the latest location.
    pub latest: NodeId,
    /// The local values that records name, which may be defined later: the record, whether it is its home, and where
    /// the name stands.
    pub names: Vec<(usize, bool, usize)>,
}

impl<'a> BodyReader<'_, 'a> {
    fn location_at(&self, id: NodeId) -> Location {
        self.parser.symbols.node(id).unwrap_or_default().location()
    }

    /// The `!dbg` of the instruction that is being read.
    pub fn locate(&mut self, node: Cursor<'a>) {
        let id = self.parser.symbols.node_id(node);
        let location = (std::mem::replace(&mut self.debug.latest, id) != id).then(|| self.location_at(id));
        self.body.debug.locate(self.body.insts.len(), location);
    }

    /// Reads `#dbg_value(...)`, or `@llvm.dbg.value(...)` and its attachments, but does not move on.
    pub fn debug_record(&mut self) {
        let (start, names) = (self.parser.cursor, self.debug.names.len());
        let stacks = (self.parser.stacks.types.len(), self.parser.stacks.values.len());
        match self.read_record() {
            Some(record) => self.body.debug.records.push(record),
            None => self.debug.names.truncate(names),
        }
        self.parser.cursor = start;
        self.parser.stacks.types.truncate(stacks.0);
        self.parser.stacks.values.truncate(stacks.1);
    }

    fn read_record(&mut self) -> Option<Record> {
        let (is_call, name) = (self.parser.peek() == b'@', self.parser.run(self.parser.at + 1));
        self.parser.skip_token().ok()?;
        self.parser.expect(b'(').ok()?;
        let operand = self.record_value(false);
        let mut record = Record {
            before: self.body.insts.len() as u32,
            is_address: name.ends_with(b"declare"),
            operand,
            variable: self.next_node()?,
            expression: self.next_node()?,
            ..Record::default()
        };
        if name.ends_with(b"assign") {
            self.next_node()?;
            self.parser.skip_operand()?;
            self.parser.expect(b',').ok()?;
            record.home = self.record_value(true).zip(self.next_node());
        }
        let location = if is_call { self.attached_location()? } else { self.next_node()? };
        Some(Record { location: self.location_at(location), ..record })
    }

    fn attached_location(&mut self) -> Option<NodeId> {
        let line = self.parser.rest().split(|&byte| byte == b'\n').next()?;
        let at = self.parser.at + memchr::memmem::find(line, b"!dbg")?;
        let (_, node) = Cursor { at, ..self.parser.cursor }.attachment().ok()?;
        Some(self.parser.symbols.node_id(node))
    }

    /// Moves to the start of the next operand.
    fn next_node(&mut self) -> Option<NodeId> {
        self.parser.skip_operand()?;
        self.parser.expect(b',').ok()?;
        self.parser.eat_word(b"metadata");
        Some(self.parser.symbols.node_id(self.parser.cursor))
    }

    /// Does not move on. A local value is a stand-in until [`Self::resolve_records`].
    fn record_value(&mut self, is_home: bool) -> Option<Value> {
        let start = self.parser.cursor;
        let mut read = || {
            self.parser.eat_word(b"metadata");
            if self.parser.rest().starts_with(b"!DIArgList(") {
                self.parser.advance(b"!DIArgList(".len());
                let mut ahead = self.parser.cursor;
                ahead.skip_operand().filter(|()| ahead.peek() == b')')?;
            }
            let ty = (self.parser.peek() != b'!').then(|| self.parser.value_type().ok())??;
            if self.parser.peek() != b'%' {
                return self.parser.constant(ty).ok();
            }
            self.debug.names.push((self.body.debug.records.len(), is_home, self.parser.at));
            Some(Value::local(0))
        };
        let value = read();
        self.parser.cursor = start;
        value
    }

    pub fn resolve_records(&mut self) {
        for index in 0..self.debug.names.len() {
            let (record, is_home, offset) = self.debug.names[index];
            let slot = self.name_at(offset).ok().map(|name| self.locals.slot(&name));
            let local = slot.map(|slot| *self.locals.local(slot));
            let value = local.filter(|local| !matches!(local.ty, Type::VOID | Type::LABEL)).map(|local| local.value);
            let record = &mut self.body.debug.records[record];
            if is_home {
                record.home = value.zip(record.home.map(|home| home.1));
            } else {
                record.operand = value;
            }
        }
    }
}
