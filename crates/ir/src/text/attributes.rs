//! Attributes and calling conventions. A word that is not known where an attribute may stand is taken for a newer one.

use std::borrow::Cow;

use super::cursor::Cursor;
use super::keywords;
use super::parser::Parser;
use crate::{CallingConvention, FunctionAttributes, FunctionFlags, ParamAttributes, ParamFlags, Result};

/// An `attributes #n = { ... }`.
#[derive(Clone, Copy, Debug)]
pub(super) struct AttributeGroup {
    /// Its place in the module's list.
    pub index: u32,
    pub flags: FunctionFlags,
    pub align: Option<u8>,
}

/// A function's attributes while they are read.
#[derive(Default)]
pub(super) struct AttributeList<'a> {
    pub attributes: FunctionAttributes<'a>,
    pub align: Option<u8>,
}

fn lossy(text: Cow<'_, [u8]>) -> Cow<'_, str> {
    match text {
        Cow::Borrowed(text) => String::from_utf8_lossy(text),
        Cow::Owned(text) => String::from_utf8_lossy(&text).into_owned().into(),
    }
}

/// A convention that is new or misspelt must not pass for an attribute: a kernel would become a plain function.
fn resembles_convention(word: &[u8]) -> bool {
    let (starts, ends): ([&[u8]; 4], [&[u8]; 4]) =
        ([b"amdgpu_", b"ptx", b"spir", b"aarch64"], [b"cc", b"_pcs", b"kernel", b"_device"]);
    word.len() > 2 && (starts.iter().any(|start| word.starts_with(start)) || ends.iter().any(|end| word.ends_with(end)))
}

impl<'a> Cursor<'a> {
    pub fn calling_convention(&mut self) -> Result<CallingConvention> {
        let word = self.word();
        if let Some(number) = keywords::calling_convention(word) {
            self.advance(word.len());
            return Ok(CallingConvention(number));
        }
        match word {
            b"cc" | [b'c', b'c', b'0'..=b'9', ..] => {
                self.advance(2);
                Ok(CallingConvention(self.number_up_to(1023, "a calling convention")? as u16))
            }
            _ if resembles_convention(word) => {
                Err(self.error(format!("the calling convention {} is not supported", word.escape_ascii())))
            }
            _ => Ok(CallingConvention::C),
        }
    }

    /// `#n`
    pub fn group_number(&mut self) -> Result<u32> {
        self.expect(b'#')?;
        self.number_up_to(u32::MAX, "an attribute group's number")
    }

    /// `8`, `(8)` or `=8`.
    fn attribute_alignment(&mut self) -> Result<u8> {
        let parenthesised = !self.eat(b'=') && self.eat(b'(');
        let align = self.alignment()?;
        if parenthesised {
            self.expect(b')')?;
        }
        Ok(align)
    }

    /// `"key"` or `"key"="value"`.
    pub fn skip_string_attribute(&mut self) -> Result<()> {
        self.raw_string()?;
        if self.eat(b'=') {
            self.raw_string()?;
        }
        Ok(())
    }

    /// Reads one function attribute that is written out, as a word or a string.
    pub fn function_attribute(&mut self, list: &mut AttributeList<'a>) -> Result<()> {
        if self.peek() == b'"' {
            let key = self.string()?;
            let value = if self.eat(b'=') { self.string()? } else { Cow::Borrowed(&[][..]) };
            list.attributes.set(lossy(key), lossy(value));
            return Ok(());
        }
        let word = self.word();
        if word.is_empty() {
            return Err(self.expected("an attribute"));
        }
        self.advance(word.len());
        match word {
            b"align" => list.align = Some(self.attribute_alignment()?),
            b"alignstack" => list.attributes.stack_align = Some(self.attribute_alignment()?),
            b"memory" => {
                self.expect(b'(')?;
                let mut touches_memory = false;
                while !self.eat(b')') {
                    touches_memory |= matches!(self.word(), b"read" | b"write" | b"readwrite");
                    self.skip_item()?;
                }
                list.attributes.flags.set(FunctionFlags::NO_MEMORY, !touches_memory);
            }
            _ => {
                list.attributes.flags |= keywords::function_flag(word).unwrap_or_default();
                self.skip_arguments()?;
            }
        }
        Ok(())
    }

    /// Reads `attributes #n = { ... }`.
    pub fn attribute_group(&mut self) -> Result<(u32, AttributeList<'a>)> {
        self.expect_word(b"attributes")?;
        let number = self.group_number()?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut list = AttributeList::default();
        while !self.eat(b'}') {
            self.function_attribute(&mut list)?;
        }
        self.expect_end()?;
        Ok((number, list))
    }
}

impl Parser<'_, '_> {
    /// The attributes of a parameter, an argument or a result.
    #[inline]
    pub fn parameter_attributes(&mut self) -> Result<ParamAttributes> {
        self.eat_word(b"noundef");
        if self.peek().is_ascii_alphabetic() || self.peek() == b'"' {
            self.listed_attributes()
        } else {
            Ok(ParamAttributes::default())
        }
    }

    fn listed_attributes(&mut self) -> Result<ParamAttributes> {
        let mut attributes = ParamAttributes::default();
        loop {
            if self.peek() == b'"' {
                if self.rest().starts_with(b"\"nvvm.grid_constant\"") {
                    attributes.flags |= ParamFlags::GRID_CONSTANT;
                }
                self.skip_string_attribute()?;
                continue;
            }
            let word = self.word();
            if word.is_empty() || keywords::starts_type_or_constant(word) {
                return Ok(attributes);
            }
            self.advance(word.len());
            attributes.flags |= keywords::parameter_flag(word).unwrap_or(ParamFlags::empty());
            match word {
                b"align" => attributes.align = Some(self.attribute_alignment()?),
                b"alignstack" => attributes.stack_align = Some(self.attribute_alignment()?),
                b"byval" | b"byref" | b"sret" | b"elementtype" => {
                    attributes.pointee = self.pointee;
                    if self.eat(b'(') {
                        attributes.pointee = self.any_type()?;
                        self.expect(b')')?;
                    }
                }
                _ => self.skip_arguments()?,
            }
        }
    }
}
