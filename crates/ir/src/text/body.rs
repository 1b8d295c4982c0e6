//! A function's body: its arguments, its blocks, and the names that tie operands to them.

use std::borrow::Cow;
use std::mem::take;

use super::cursor::{Cursor, Name, error_at};
use super::locals::{ForwardUse, Local, Locals};
use super::parser::Parser;
use super::{BodyPlace, Index, Scratch};
use crate::debug::NodeId;
use crate::{BlockId, Body, Error, Flags, GlobalId, Inst, Module, Op, Result, Span, Type, Value};

/// Reads the body of a defined function.
pub(crate) fn decode<'a>(
    module: &Module<'a>,
    index: &Index<'a>,
    function: GlobalId,
    reads_debug: bool,
    scratch: &mut Scratch,
    body: &mut Body,
) -> Result<()> {
    let place = module.global(function).function().and_then(|function| index.bodies.get(function.body? as usize));
    let place = *place.ok_or_else(|| Error::new("only a defined function has a body"))?;
    body.clear();
    scratch.locals.reset(place.end - place.parameters);
    scratch.stacks.types.clear();
    scratch.stacks.values.clear();
    let attached = index.debug_attachments.binary_search_by_key(&function, |attachment| attachment.0).ok();
    body.debug.subprogram = attached.filter(|_| reads_debug).map_or(NodeId::NONE, |at| index.debug_attachments[at].1);
    (scratch.debug.is_wanted, scratch.debug.latest) = (body.debug.subprogram != NodeId::NONE, NodeId(u64::MAX));
    scratch.debug.names.clear();

    let mut parser = Parser::new(&index.symbols, &module.layout);
    parser.cursor = Cursor { input: &index.symbols.input[..place.end], at: place.parameters };
    parser.named_types = Cow::Borrowed(&index.named_types);
    parser.module_types = Some(&module.types);
    (parser.types, parser.pool, parser.stacks) =
        (take(&mut body.types), take(&mut body.constants), take(&mut scratch.stacks));

    let mut reader = BodyReader { parser, locals: &mut scratch.locals, debug: &mut scratch.debug, body };
    let result = reader.read(function, place);
    let Parser { types, pool, stacks, .. } = reader.parser;
    (body.types, body.constants, scratch.stacks) = (types, pool, stacks);
    result
}

/// While it reads, the parser holds the body's types and constants.
pub(super) struct BodyReader<'p, 'a> {
    pub parser: Parser<'p, 'a>,
    pub locals: &'p mut Locals,
    pub debug: &'p mut super::debug::Buffers,
    pub body: &'p mut Body,
}

impl<'a> BodyReader<'_, 'a> {
    fn read(&mut self, function: GlobalId, place: BodyPlace) -> Result<()> {
        self.arguments()?;
        self.parser.at = place.open;
        self.parser.expect(b'{')?;
        loop {
            self.block()?;
            self.skip_use_list_orders()?;
            if self.parser.eat(b'}') {
                break;
            }
        }
        self.parser.expect_end()?;
        self.body.block_starts.push(self.body.insts.len() as u32);
        self.resolve_forward_uses()?;
        self.resolve_records();
        self.resolve_taken_labels(function)
    }

    fn arguments(&mut self) -> Result<()> {
        self.parser.expect(b'(')?;
        while self.parser.next_item(self.body.insts.is_empty(), b')')? && !self.parser.eat_ellipsis()? {
            let position = self.parser.position();
            let ty = self.parser.value_type()?;
            self.parser.parameter_attributes()?;
            let start = self.parser.at;
            let name = if self.parser.peek() == b'%' { Some(self.parser.name(b'%')?) } else { None };
            self.define(name, Value::local(self.body.insts.len()), ty, start)?;
            let operands = Span::default();
            self.body.insts.push(Inst { op: Op::Argument, flags: Flags::empty(), ty, operands, position });
        }
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        let parser = &mut self.parser;
        let start = parser.at;
        let mut label = None;
        if parser.peek() == b'"' || parser.byte(start + parser.run(start).len()) == b':' {
            label = Some(parser.bare_name()?);
            parser.expect(b':')?;
        }
        self.define(label, Value::block(BlockId(self.body.block_starts.len() as u32)), Type::LABEL, start)?;
        self.body.block_starts.push(self.body.insts.len() as u32);
        loop {
            let parser = &mut self.parser;
            let start = parser.at;
            let mut name = None;
            if let Some(number) = parser.eat_short_numbered_local() {
                name = Some(Name::Number(number));
                parser.expect(b'=')?;
            } else if parser.peek() == b'%' {
                name = Some(parser.name(b'%')?);
                parser.expect(b'=')?;
            } else if parser.rest().starts_with(b"#dbg_") {
                if self.debug.is_wanted {
                    self.debug_record();
                }
                self.parser.skip_token()?;
                self.parser.skip_arguments()?;
                continue;
            }
            let Some(inst) = self.instruction()? else { continue };
            if inst.ty != Type::VOID {
                self.define(name, Value::local(self.body.insts.len()), inst.ty, start)?;
            } else if name.is_some() {
                return Err(error_at(start, "an instruction without a result cannot have a name"));
            }
            self.body.insts.push(inst);
            if inst.op.is_terminator() {
                return Ok(());
            }
        }
    }

    fn skip_use_list_orders(&mut self) -> Result<()> {
        let parser = &mut self.parser;
        while parser.eat_word(b"uselistorder") {
            while !parser.eat(b',') {
                parser.skip_item()?;
            }
            parser.skip_item()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn define(&mut self, name: Option<Name<'_>>, value: Value, ty: Type, offset: usize) -> Result<()> {
        let next = self.locals.next_number;
        let name = match name {
            Some(Name::Text(text)) if text.is_empty() => Name::Number(next),
            Some(name) => name,
            None => Name::Number(next),
        };
        if let Name::Number(number) = name {
            if number < next || number == u32::MAX {
                return Err(error_at(offset, format!("%{number} is out of order: the next free number is %{next}")));
            }
            self.locals.next_number = number + 1;
        }
        let slot = self.locals.slot(&name);
        let local = self.locals.local(slot);
        if local.ty != Type::VOID {
            return Err(error_at(offset, format!("%{name} is defined twice")));
        }
        *local = Local { value, ty };
        Ok(())
    }

    /// Reads a value of a known type, and appends it to the operands.
    pub fn operand(&mut self, ty: Type) -> Result<()> {
        let value = if self.parser.peek() == b'%' {
            let offset = self.parser.at as u32;
            let slot = match self.parser.eat_short_numbered_local() {
                Some(number) => self.locals.numbered_slot(number),
                None => self.locals.slot(&self.parser.name(b'%')?),
            };
            let local = *self.locals.local(slot);
            // A wrong type is reported at the end too.
            if local.ty != ty {
                self.locals.forward_uses.push(ForwardUse {
                    operand: self.body.operands.len() as u32,
                    slot,
                    ty,
                    offset,
                });
            }
            local.value
        } else if ty == Type::LABEL {
            return Err(self.parser.expected("a block's name"));
        } else {
            self.parser.constant(ty)?
        };
        self.body.operands.push(value);
        Ok(())
    }

    /// Reads a type and a value, appends the value to the operands, and gives the type.
    pub fn typed_operand(&mut self) -> Result<Type> {
        let ty = self.parser.value_type()?;
        self.operand(ty)?;
        Ok(ty)
    }

    /// Reads a comma and a typed operand.
    pub fn next_operand(&mut self) -> Result<Type> {
        self.parser.expect(b',')?;
        self.typed_operand()
    }

    /// Reads `label %name`.
    pub fn label(&mut self) -> Result<()> {
        self.parser.expect_word(b"label")?;
        self.operand(Type::LABEL)
    }

    /// Reads `[label %a, label %b]`.
    pub fn labels(&mut self) -> Result<()> {
        self.parser.expect(b'[')?;
        let first = self.body.operands.len();
        while self.parser.next_item(self.body.operands.len() == first, b']')? {
            self.label()?;
        }
        Ok(())
    }

    fn resolve_forward_uses(&mut self) -> Result<()> {
        for index in 0..self.locals.forward_uses.len() {
            let ForwardUse { operand, slot, ty, offset } = self.locals.forward_uses[index];
            let local = *self.locals.local(slot);
            if local.ty != ty {
                return Err(self.bad_use(offset as usize, local.ty, ty));
            }
            self.body.operands[operand as usize] = local.value;
        }
        Ok(())
    }

    fn resolve_taken_labels(&mut self, function: GlobalId) -> Result<()> {
        for &offset in self.parser.symbols.taken_labels.get(&function).into_iter().flatten() {
            let slot = self.locals.slot(&self.name_at(offset)?);
            let local = *self.locals.local(slot);
            if local.ty != Type::LABEL {
                return Err(self.bad_use(offset, local.ty, Type::LABEL));
            }
            if local.value == Value::block(BlockId(0)) {
                return Err(error_at(offset, "the entry block's address cannot be taken"));
            }
            self.body.address_taken.push(local.value.as_block());
        }
        Ok(())
    }

    pub fn name_at(&self, offset: usize) -> Result<Name<'a>> {
        Cursor { input: self.parser.symbols.input, at: offset }.name(b'%')
    }

    #[cold]
    fn bad_use(&self, offset: usize, found: Type, wanted: Type) -> Error {
        match self.name_at(offset) {
            Ok(name) if found == Type::VOID => error_at(offset, format!("%{name} is not defined")),
            Ok(name) => self.parser.mismatch(offset, &format!("%{name}"), found, wanted),
            Err(error) => error,
        }
    }
}
