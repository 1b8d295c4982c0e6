//! Parses declarations of variables and parameters, with their initializers.

use super::Parser;
use crate::Error;
use crate::ptx::lexer::Class;
use crate::ptx::syntax::{Initial, Space, Variable};
use crate::ptx::types::Type;

const MAX_DIMENSIONS: usize = 8;
const MAX_ALIGN: u64 = 1 << 20;
const MAX_ELEMENTS: u64 = 1 << 32;

/// What stands before the names in a declaration.
#[derive(Clone, Copy)]
struct Head {
    space: Space,
    ty: Type,
    vector: u32,
    align: u64,
}

impl<'a> Parser<'a> {
    pub(super) fn variables(&mut self, external: bool) -> Result<Vec<Variable<'a>>, Error> {
        let head = self.head()?;
        self.list(";", |parser| parser.declarator(head, external))
    }

    pub(super) fn parameter(&mut self) -> Result<Variable<'a>, Error> {
        if !matches!(self.peek().text, ".param" | ".reg") {
            return Err(self.expected("`.param` or `.reg`"));
        }
        let head = self.head()?;
        self.declarator(head, false)
    }

    pub(super) fn skip_attribute(&mut self) -> Result<(), Error> {
        self.skip_past(")")?;
        self.eat(")");
        Ok(())
    }

    fn head(&mut self) -> Result<Head, Error> {
        let space = self.peek().text.strip_prefix('.').and_then(Space::parse);
        let space = space.ok_or_else(|| self.expected("a declaration"))?;
        self.advance();
        let (mut ty, mut vector, mut align, mut about_pointee) = (None, 1, None, false);
        while self.peek().class == Class::Directive {
            match &self.advance().text[1..] {
                "align" => match self.integer()? {
                    bytes if !bytes.is_power_of_two() || bytes > MAX_ALIGN => {
                        return Err(self.error(format!("an alignment must be a power of two up to {MAX_ALIGN}")));
                    }
                    _ if about_pointee => {}
                    bytes => align = Some(bytes),
                },
                "v2" => vector = 2,
                "v4" => vector = 4,
                "ptr" => about_pointee = true,
                "attribute" => self.skip_attribute()?,
                // Handles can be declared and passed; the instructions that use them are refused.
                "texref" | "surfref" | "samplerref" => ty = Type::parse("b64"),
                word if about_pointee && Space::parse(word).is_some() => {}
                word => ty = Some(Type::parse(word).ok_or_else(|| self.error(format!("unknown type `.{word}`")))?),
            }
        }
        let ty = ty.ok_or_else(|| self.expected("a type"))?;
        Ok(Head { space, ty, vector, align: align.unwrap_or(ty.bytes() * u64::from(vector)) })
    }

    fn declarator(&mut self, head: Head, external: bool) -> Result<Variable<'a>, Error> {
        let Head { space, ty, vector, align } = head;
        let (line, name, mut range) = (self.peek().line, self.name()?, None);
        if space == Space::Register && self.eat("<") {
            range = Some(self.integer()?);
            self.expect(">")?;
        }
        let open_ended = space != Space::Register && self.next_is("]") && self.eat("[") && self.eat("]");
        let mut extents = if open_ended { vec![1] } else { Vec::new() };
        while space != Space::Register && extents.len() < MAX_DIMENSIONS && self.eat("[") {
            extents.push(self.integer()?);
            self.expect("]")?;
        }
        extents.extend((vector > 1).then_some(u64::from(vector)));
        if extents.iter().fold(1u64, |count, &extent| count.saturating_mul(extent.max(1))) > MAX_ELEMENTS {
            return Err(Error::at(line, format!("`{name}` is too large")));
        }
        let mut initializer = Vec::new();
        let initialized = matches!(space, Space::Global | Space::Constant) && self.eat("=");
        if initialized {
            let count = self.initializer(&extents, open_ended, 0, &mut initializer)?;
            if open_ended {
                extents[0] = count;
            }
        }
        let size = (initialized || !open_ended).then(|| extents.iter().fold(ty.bytes(), |a, &b| a.saturating_mul(b)));
        Ok(Variable { name, line, space, ty, vector, size, align, range, external, initializer })
    }

    /// Reads the elements from `start` on, and gives how many items the outermost braces hold.
    fn initializer(
        &mut self,
        extents: &[u64],
        open_ended: bool,
        start: u64,
        elements: &mut Vec<Initial<'a>>,
    ) -> Result<u64, Error> {
        let Some((&extent, inner)) = extents.split_first() else {
            elements.push(self.initial(start)?);
            return Ok(1);
        };
        self.expect("{")?;
        let (stride, mut count) = (inner.iter().product::<u64>(), 0);
        self.list("}", |parser| {
            if count == extent && !open_ended {
                return Err(parser.error("the initializer has too many elements"));
            }
            count += 1;
            parser.initializer(inner, false, start + (count - 1) * stride, elements).map(drop)
        })?;
        Ok(count)
    }

    fn initial(&mut self, index: u64) -> Result<Initial<'a>, Error> {
        if self.peek().class != Class::Number || !self.next_is("(") {
            return Ok(Initial { index, value: self.value()?, mask: None });
        }
        let mask = self.integer()?;
        if !(0..8).any(|byte| mask == 0xff << (8 * byte)) {
            return Err(self.error("a mask must pick one whole byte"));
        }
        self.expect("(")?;
        let value = self.value()?;
        self.expect(")").map(|()| Initial { index, value, mask: Some(mask) })
    }
}
