//! `call`, `invoke` and `callbr`.

use super::attributes::AttributeList;
use super::body::BodyReader;
use super::keywords;
use crate::{Call, CompoundKind, ConstantKind, FunctionFlags, Op, Result, Span, TailKind, Type};

impl BodyReader<'_, '_> {
    /// Reads a call from its convention on, and gives its result's type; `None` for a call of `llvm.dbg.*`.
    pub fn call(&mut self, op: &mut Op, keyword: &[u8]) -> Result<Option<Type>> {
        let parser = &mut self.parser;
        let convention = parser.calling_convention()?;
        let result = parser.parameter_attributes()?;
        let callee_type = Type::pointer(parser.address_space()?.unwrap_or(parser.layout.program_space));
        let start = parser.at;
        let stated = parser.any_type()?;
        let has_signature = parser.is_function(stated);
        let ty = if has_signature { parser.types().members(stated)[0] } else { stated };

        let callee = parser.rest();
        if callee.starts_with(b"@llvm.dbg.") && ty == Type::VOID && matches!(op, Op::Call(_)) {
            if self.debug.is_wanted {
                self.debug_record();
            }
            self.parser.skip_token()?;
            self.parser.skip_arguments()?;
            return self.call_attributes().map(|_| None);
        }
        if parser.eat_word(b"asm") {
            self.body.operands.push(parser.inline_asm(callee_type)?);
        } else {
            self.operand(callee_type)?;
        }

        let first_type = self.parser.open_signature(ty, start)?;
        let arguments = self.call_arguments()?;
        let signature = if has_signature {
            self.parser.stacks.types.truncate(first_type);
            stated
        } else {
            self.parser.intern(CompoundKind::Function { variadic: false }, first_type, start)?
        };
        let flags = self.call_attributes()?;
        let bundle = self.bundles()?;
        let bundle = if callee.starts_with(b"@llvm.assume(") { Span::default() } else { bundle };
        let tail = match keyword {
            b"tail" => TailKind::Tail,
            b"musttail" => TailKind::MustTail,
            b"notail" => TailKind::NoTail,
            _ => TailKind::Plain,
        };
        if let Op::Call(index) | Op::Invoke(index) | Op::CallBr(index) = op {
            *index = self.body.calls.len() as u32;
        }
        self.body.calls.push(Call { signature, convention, tail, flags, result, arguments, bundle });
        self.call_edges(*op)?;
        Ok(Some(ty))
    }

    /// Appends the arguments to the operands, and their types to the stack.
    fn call_arguments(&mut self) -> Result<Span> {
        let first = self.body.argument_attributes.len();
        while self.parser.next_item(self.body.argument_attributes.len() == first, b')')?
            && !self.parser.eat_ellipsis()?
        {
            let parser = &mut self.parser;
            parser.pointee = Type::VOID;
            let ty = parser.value_type()?;
            parser.stacks.types.push(ty);
            self.body.argument_attributes.push(parser.parameter_attributes()?);
            if ty == Type::METADATA {
                let start = parser.pool.bytes.len();
                parser.pool.bytes.extend_from_slice(&parser.symbols.metadata_argument(&mut parser.cursor)?);
                let text = Span::between(start, parser.pool.bytes.len());
                self.body.operands.push(parser.add_constant(ty, ConstantKind::Metadata(text)));
            } else {
                self.operand(ty)?;
            }
        }
        Ok(Span::between(first, self.body.argument_attributes.len()))
    }

    /// Nothing marks the end of these, so a word that is not known counts only on the call's own line.
    fn call_attributes(&mut self) -> Result<FunctionFlags> {
        let parser = &mut self.parser;
        let mut flags = FunctionFlags::empty();
        loop {
            match parser.rest() {
                [b'#', b'0'..=b'9', ..] => {
                    flags |=
                        parser.symbols.groups.get(&parser.group_number()?).map(|group| group.flags).unwrap_or_default();
                }
                [b'"', ..] => {
                    let mut ahead = parser.cursor;
                    ahead.skip_string_attribute()?;
                    if ahead.peek() == b':' {
                        return Ok(flags);
                    }
                    parser.cursor = ahead;
                }
                _ => {
                    let word = parser.word();
                    let ends_list = matches!(word, b"" | b"to") || keywords::operation(word).is_some();
                    if ends_list || parser.starts_line() && keywords::function_flag(word).is_none() {
                        return Ok(flags);
                    }
                    let mut list = AttributeList::default();
                    parser.function_attribute(&mut list)?;
                    flags |= list.attributes.flags;
                }
            }
        }
    }

    /// Reads any operand bundles, and gives the tag of the first that changes meaning.
    fn bundles(&mut self) -> Result<Span> {
        let parser = &mut self.parser;
        let mut found = Span::default();
        if parser.eat(b'[') {
            let mut first = true;
            while parser.next_item(std::mem::take(&mut first), b']')? {
                let tag = parser.pooled_string()?;
                if found.len == 0 && parser.pool.bytes[tag.range()] != *b"convergencectrl" {
                    found = tag;
                }
                parser.skip_arguments()?;
            }
        }
        Ok(found)
    }

    fn call_edges(&mut self, op: Op) -> Result<()> {
        if matches!(op, Op::Call(_)) {
            return Ok(());
        }
        self.parser.expect_word(b"to")?;
        self.label()?;
        if matches!(op, Op::CallBr(_)) {
            return self.labels();
        }
        self.parser.expect_word(b"unwind")?;
        self.label()
    }
}
