//! The state that reading types and constants needs, at module level and in a body alike.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};

use super::cursor::Cursor;
use super::symbols::Symbols;
use crate::{ConstantPool, DataLayout, Error, Result, Type, TypeTable, Types, Value};

/// The members of the types and constants that are still open, innermost last.
#[derive(Debug, Default)]
pub(super) struct Stacks {
    pub types: Vec<Type>,
    pub values: Vec<Value>,
}

pub(super) struct Parser<'p, 'a> {
    pub cursor: Cursor<'a>,
    pub symbols: &'p Symbols<'a>,
    pub layout: &'p DataLayout,
    /// The meaning of each type name; void until its definition is read.
    pub named_types: Cow<'p, [Type]>,
    /// While a type name is being defined: the names it needs whose definitions are not read yet.
    pub missing_types: Option<Vec<u32>>,
    /// `None` at module level, where `types` and `pool` are the module's own.
    pub module_types: Option<&'p TypeTable>,
    pub types: TypeTable,
    pub pool: ConstantPool,
    pub stacks: Stacks,
    /// What the last typed pointer pointed to, which an old `byval` or `sret` leaves unsaid.
    pub pointee: Type,
    /// The last struct and the last vector in a body, with their text.
    pub latest_types: [Option<(&'a [u8], Type)>; 2],
    depth: u32,
}

impl<'a> Deref for Parser<'_, 'a> {
    type Target = Cursor<'a>;

    #[inline]
    fn deref(&self) -> &Cursor<'a> {
        &self.cursor
    }
}

impl DerefMut for Parser<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}

impl<'p, 'a> Parser<'p, 'a> {
    pub fn new(symbols: &'p Symbols<'a>, layout: &'p DataLayout) -> Self {
        Self {
            cursor: Cursor { input: symbols.input, at: 0 },
            symbols,
            layout,
            named_types: Cow::Borrowed(&[]),
            missing_types: None,
            module_types: None,
            types: TypeTable::default(),
            pool: ConstantPool::default(),
            stacks: Stacks::default(),
            pointee: Type::VOID,
            latest_types: [None; 2],
            depth: 0,
        }
    }

    #[inline]
    pub fn types(&self) -> Types<'_> {
        Types { layout: self.layout, module: self.module_types.unwrap_or(&self.types), body: &self.types }
    }

    /// Every recursion of the reader passes through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth + 1 >= ConstantPool::MAX_DEPTH {
            return Err(self.error(format!("types and constants must nest less than {} deep", ConstantPool::MAX_DEPTH)));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    #[cold]
    pub fn mismatch(&self, offset: usize, subject: &str, found: Type, wanted: Type) -> Error {
        let (found, wanted) = (self.types().name(found), self.types().name(wanted));
        super::cursor::error_at(offset, format!("{subject} has type {found}, but {wanted} is expected"))
    }
}
