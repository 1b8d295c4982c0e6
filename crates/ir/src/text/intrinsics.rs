//! Intrinsics that are called without a declaration. Each gets one for every signature that it is called with.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Name};
use super::keywords;
use super::parser::Parser;
use super::{BodyPlace, globals};
use crate::{CompoundKind, Global, GlobalId, GlobalKind, Op, ParamAttributes, Position, Result, Span, Type};

impl<'a> Parser<'_, 'a> {
    /// Appends the missing declarations, and gives the one that the name at each offset stands for.
    pub fn declare_intrinsics(
        &mut self,
        bodies: &[BodyPlace],
        globals: &mut Vec<Global<'a>>,
        attributes: &mut Vec<ParamAttributes>,
    ) -> Result<FxHashMap<usize, GlobalId>> {
        let (mut uses, mut declared) = (FxHashMap::default(), FxHashMap::default());

        for place in bodies {
            let mut cursor = Cursor { input: &self.symbols.input[..place.end], at: place.open };
            if !cursor.occurrences(b"@llvm.", 0).any(|at| self.is_undeclared(cursor.run(at + 1))) {
                continue;
            }
            // Only a walk over the tokens tells a call from a comment or a string.
            let mut call = None;
            while !cursor.at_end() {
                let (offset, name) = (cursor.at, cursor.run(cursor.at + 1));
                let op = keywords::operation(cursor.word());
                let is_callee = cursor.peek() == b'@' && self.is_undeclared(name);
                cursor.skip_token()?;
                if let Some(op) = op {
                    call = matches!(op, Op::Call(_) | Op::Invoke(_) | Op::CallBr(_)).then_some(cursor);
                } else if let Some(call) = call.take_if(|_| is_callee && cursor.peek() == b'(') {
                    self.cursor = call;
                    let ty = self.called_signature()?;
                    let id = *declared.entry((name, ty)).or_insert_with(|| {
                        let first = attributes.len();
                        attributes.resize(first + self.types().members(ty).len() - 1, ParamAttributes::default());
                        globals.push(Global {
                            name: Cow::Borrowed(name),
                            kind: GlobalKind::Function(globals::plain_function(Span::between(first, attributes.len()))),
                            ty,
                            address_space: self.layout.program_space,
                            ..globals::plain_global(Position(offset as u32))
                        });
                        GlobalId(globals.len() as u32 - 1)
                    });
                    uses.insert(offset, id);
                }
            }
        }
        Ok(uses)
    }

    fn is_undeclared(&self, name: &'a [u8]) -> bool {
        name.starts_with(b"llvm.")
            && !name.starts_with(b"llvm.dbg.")
            && self.symbols.globals.get(&Name::Text(Cow::Borrowed(name))).is_none()
    }

    /// Reads a call after its keyword, for its types alone.
    fn called_signature(&mut self) -> Result<Type> {
        self.modifiers(&mut Op::Call(0))?;
        self.calling_convention()?;
        self.parameter_attributes()?;
        self.address_space()?;
        let start = self.at;
        let stated = self.any_type()?;
        if self.is_function(stated) {
            return Ok(stated);
        }
        self.name(b'@')?;
        let first = self.open_signature(stated, start)?;
        while self.cursor.next_item(self.stacks.types.len() == first + 1, b')')? {
            let ty = self.value_type()?;
            self.stacks.types.push(ty);
            while !matches!(self.peek(), b',' | b')') {
                self.skip_item()?;
            }
        }
        self.intern(CompoundKind::Function { variadic: false }, first, start)
    }
}
