//! Types, and the definitions of their names.

use super::cursor::{error_at, is_name_byte};
use super::keywords;
use super::outline::Entity;
use super::parser::Parser;
use crate::{CompoundKind, Position, Result, Type};

impl Parser<'_, '_> {
    /// Any type, void and function types too.
    #[inline]
    pub fn any_type(&mut self) -> Result<Type> {
        let start = self.at;
        let ty = match self.rest() {
            [b'p', b't', b'r', b' ', b'%' | b'@', ..] => {
                self.at += 4;
                return Ok(Type::PTR);
            }
            [b'p', b't', b'r', b',', ..] => {
                self.at += 3;
                return Ok(Type::PTR);
            }
            [b'i', b'1'..=b'9', ..] => self.int_type()?,
            [b'f', b'l', b'o', b'a', b't', b' ' | b',', ..] => {
                self.advance(5);
                Type::FLOAT
            }
            [b'{' | b'<', ..] if self.module_types.is_some() => self.repeated_type()?,
            _ => self.base_type()?,
        };
        if matches!(self.peek(), b'*' | b'(' | b'a') { self.suffixes(ty, start) } else { Ok(ty) }
    }

    /// A type that a value can have.
    #[inline(always)]
    pub fn value_type(&mut self) -> Result<Type> {
        let start = self.at;
        match self.any_type()? {
            ty if ty == Type::VOID || self.is_function(ty) => {
                Err(error_at(start, format!("a value cannot have type {}", self.types().name(ty))))
            }
            ty => Ok(ty),
        }
    }

    #[inline]
    pub fn is_function(&self, ty: Type) -> bool {
        ty.is_compound() && matches!(self.types().compound_kind(ty), Some(CompoundKind::Function { .. }))
    }

    #[inline]
    fn int_type(&mut self) -> Result<Type> {
        let (bits, end) = self.digits(self.at + 1);
        if bits > u64::from(Type::MAX_INT_BITS) || is_name_byte(self.byte(end)) {
            return Err(self.expected("an integer type from i1 to i8388608"));
        }
        let length = end - self.at;
        self.advance(length);
        Ok(Type::int(bits as u32))
    }

    /// A struct or a vector in a body. Most are spelt as the last one was, and a matrix product's runs to a kilobyte.
    fn repeated_type(&mut self) -> Result<Type> {
        let (start, kind) = (self.rest(), usize::from(self.peek() == b'<'));
        match self.latest_types[kind] {
            Some((text, ty)) if start.starts_with(text) => {
                self.advance(text.len());
                Ok(ty)
            }
            _ => {
                let ty = self.nested(Self::bracketed_type)?;
                let text = start[..start.len() - self.rest().len()].trim_ascii_end();
                // A comment after it could go on further the next time.
                self.latest_types[kind] = (!text.contains(&b';')).then_some((text, ty));
                Ok(ty)
            }
        }
    }

    fn base_type(&mut self) -> Result<Type> {
        if self.eat_word(b"ptr") {
            return Ok(Type::pointer(self.address_space()?.unwrap_or(0)));
        }
        if self.missing_types.is_some()
            && let Some(pointer) = self.skip_typed_pointer()?
        {
            return Ok(pointer);
        }
        let start = self.at;
        match self.peek() {
            b'%' => self.named_type(),
            b'[' | b'<' | b'{' => self.nested(Self::bracketed_type),
            _ if self.eat_word(b"x86_amx") => self.opaque_type(start),
            _ if self.eat_word(b"target") => {
                self.skip_arguments()?;
                self.opaque_type(start)
            }
            _ => self.keyword("a type", keywords::simple_type),
        }
    }

    fn opaque_type(&mut self, start: usize) -> Result<Type> {
        self.intern(CompoundKind::Opaque, self.stacks.types.len(), start)
    }

    fn named_type(&mut self) -> Result<Type> {
        let index = self.symbols.types.read(&mut self.cursor, b'%')?;
        match (self.named_types[index as usize], &mut self.missing_types) {
            (Type::VOID, Some(missing)) => {
                missing.push(index);
                Ok(Type::I8)
            }
            (ty, _) => Ok(ty),
        }
    }

    fn bracketed_type(&mut self) -> Result<Type> {
        let (start, first) = (self.at, self.stacks.types.len());
        let kind = if self.eat(b'[') {
            let len = self.number()?;
            self.expect_word(b"x")?;
            self.member_type()?;
            self.expect(b']')?;
            CompoundKind::Array { len }
        } else {
            let packed = self.eat(b'<');
            if !self.eat(b'{') {
                return self.vector_type(start);
            }
            while self.cursor.next_item(self.stacks.types.len() == first, b'}')? {
                self.member_type()?;
            }
            if packed {
                self.expect(b'>')?;
            }
            CompoundKind::Struct { packed }
        };
        self.intern(kind, first, start)
    }

    fn member_type(&mut self) -> Result<()> {
        let start = self.at;
        let ty = self.value_type()?;
        if matches!(ty, Type::LABEL | Type::METADATA | Type::TOKEN) {
            return Err(error_at(start, format!("an array or a struct cannot hold a {ty}")));
        }
        self.stacks.types.push(ty);
        Ok(())
    }

    fn vector_type(&mut self, start: usize) -> Result<Type> {
        let scalable = self.eat_word(b"vscale");
        if scalable {
            self.expect_word(b"x")?;
        }
        let lanes = self.number()?;
        self.expect_word(b"x")?;
        let element = self.any_type()?;
        self.expect(b'>')?;
        let vector = Type::checked_vector(element, lanes).map_err(|error| error.at(Position(start as u32)))?;
        if !scalable {
            return Ok(vector);
        }
        if self.module_types.is_some() {
            return Err(error_at(start, "scalable vectors are not supported"));
        }
        self.stacks.types.push(element);
        self.intern(CompoundKind::Scalable { lanes: vector.lanes() }, self.stacks.types.len() - 1, start)
    }

    /// Applies any `*`, `addrspace(n)*` and parameter lists that follow a type.
    fn suffixes(&mut self, mut ty: Type, start: usize) -> Result<Type> {
        loop {
            if let Some(pointer) = self.pointer_suffix()? {
                self.pointee = ty;
                ty = pointer;
            } else if self.peek() != b'(' {
                return Ok(ty);
            } else if self.missing_types.is_some()
                && let Some(pointer) = self.skip_typed_pointer()?
            {
                ty = pointer;
            } else {
                ty = self.nested(|parser| parser.function_type(ty, start))?;
            }
        }
    }

    fn pointer_suffix(&mut self) -> Result<Option<Type>> {
        let space = self.address_space()?;
        if space.is_none() && self.peek() != b'*' {
            return Ok(None);
        }
        self.expect(b'*')?;
        Ok(Some(Type::pointer(space.unwrap_or(0))))
    }

    /// Takes a typed pointer without reading what it points to, which may be the type that is being defined.
    fn skip_typed_pointer(&mut self) -> Result<Option<Type>> {
        let start = self.at;
        self.skip_item()?;
        while self.peek() == b'(' {
            self.skip_item()?;
        }
        let pointer = self.pointer_suffix()?;
        if pointer.is_none() {
            self.at = start;
        }
        Ok(pointer)
    }

    fn function_type(&mut self, result: Type, start: usize) -> Result<Type> {
        let first = self.open_signature(result, start)?;
        let mut variadic = false;
        while self.cursor.next_item(self.stacks.types.len() == first + 1, b')')? {
            if self.eat_ellipsis()? {
                variadic = true;
                break;
            }
            let parameter = self.value_type()?;
            self.stacks.types.push(parameter);
        }
        self.intern(CompoundKind::Function { variadic }, first, start)
    }

    /// Takes a parameter list's `(`, and starts the members of its function type at the index returned.
    pub fn open_signature(&mut self, result: Type, start: usize) -> Result<usize> {
        if matches!(result, Type::LABEL | Type::METADATA) || self.is_function(result) {
            return Err(error_at(start, format!("a function cannot return {}", self.types().name(result))));
        }
        self.expect(b'(')?;
        self.stacks.types.push(result);
        Ok(self.stacks.types.len() - 1)
    }

    /// Takes `...)`.
    #[inline]
    pub fn eat_ellipsis(&mut self) -> Result<bool> {
        Ok(self.eat_word(b"...") && self.expect(b')').map(|()| true)?)
    }

    /// Makes a type of the members that the stack holds from `first` on.
    pub fn intern(&mut self, kind: CompoundKind, first: usize, start: usize) -> Result<Type> {
        let ty = match &self.missing_types {
            Some(missing) if !missing.is_empty() => Ok(Type::I8),
            _ => self.types.intern(self.module_types, self.layout, kind, &self.stacks.types[first..]),
        };
        self.stacks.types.truncate(first);
        ty.map_err(|error| error.at(Position(start as u32)))
    }

    #[inline]
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if self.eat_word(b"addrspace") { self.address_space_number().map(Some) } else { Ok(None) }
    }

    fn address_space_number(&mut self) -> Result<u32> {
        self.expect(b'(')?;
        let start = self.at;
        let space = match self.peek() {
            b'"' => match self.raw_string()? {
                b"A" => self.layout.alloca_space,
                b"G" => self.layout.global_space,
                b"P" => self.layout.program_space,
                _ => return Err(error_at(start, "an address space's name must be \"A\", \"G\" or \"P\"")),
            },
            _ => self.number_up_to(Type::MAX_ADDRESS_SPACE, "an address space")?,
        };
        self.expect(b')')?;
        Ok(space)
    }

    /// Reads every `%name = type ...`. One that needs later ones is read again after them.
    pub fn define_types(&mut self, definitions: &[&Entity]) -> Result<()> {
        self.named_types = vec![Type::VOID; definitions.len()].into();
        let mut tried = vec![false; definitions.len()];
        let mut pending: Vec<u32> = (0..definitions.len() as u32).rev().collect();
        while let Some(&index) = pending.last() {
            let index = index as usize;
            if self.named_types[index] != Type::VOID {
                pending.pop();
                continue;
            }
            self.cursor = definitions[index].cursor(self.symbols.input);
            self.missing_types = Some(Vec::new());
            let name = self.name(b'%')?;
            self.expect(b'=')?;
            self.expect_word(b"type")?;
            let start = self.at;
            let ty = if self.eat_word(b"opaque") { self.opaque_type(start)? } else { self.any_type()? };
            if ty == Type::VOID {
                return Err(error_at(start, "void cannot be given a name"));
            }
            self.expect_end()?;
            let missing = self.missing_types.take().unwrap_or_default();
            if missing.is_empty() {
                self.named_types.to_mut()[index] = ty;
            } else if std::mem::replace(&mut tried[index], true) {
                return Err(error_at(definitions[index].start, format!("the type %{name} contains itself")));
            }
            pending.extend(missing);
        }
        Ok(())
    }
}
