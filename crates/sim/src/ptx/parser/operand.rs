//! Parses literals and the operands of instructions.

use super::Parser;
use crate::Error;
use crate::ptx::lexer::Class;
use crate::ptx::syntax::{Literal, Operand, Value};

fn parse_number(text: &str) -> Option<Literal> {
    let integer = |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    Some(match text.split_at_checked(2).unwrap_or(("", text)) {
        ("0x" | "0X", digits) => Literal::Integer(integer(digits, 16)?),
        ("0b" | "0B", digits) => Literal::Integer(integer(digits, 2)?),
        ("0f" | "0F", digits) if digits.len() == 8 => Literal::Single(integer(digits, 16)? as u32),
        ("0d" | "0D", digits) if digits.len() == 16 => Literal::Double(integer(digits, 16)?),
        _ if text.contains(['.', 'e', 'E']) => Literal::Double(text.parse::<f64>().ok()?.to_bits()),
        _ => Literal::Integer(integer(text, if text.starts_with('0') { 8 } else { 10 })?),
    })
}

impl<'a> Parser<'a> {
    fn literal(&mut self) -> Result<Literal, Error> {
        let negative = self.eat("-");
        let literal = match self.peek() {
            token if token.text == "WARP_SZ" => Some(Literal::Integer(32)),
            token if token.class == Class::Number => parse_number(token.text),
            _ => None,
        };
        let literal = literal.ok_or_else(|| self.expected("a number of at most 64 bits"))?;
        self.advance();
        Ok(match literal {
            Literal::Integer(value) if negative => Literal::Integer(value.wrapping_neg()),
            Literal::Single(bits) if negative => Literal::Single(bits ^ 1 << 31),
            Literal::Double(bits) if negative => Literal::Double(bits ^ 1 << 63),
            _ => literal,
        })
    }

    pub(super) fn integer(&mut self) -> Result<u64, Error> {
        match self.literal()? {
            Literal::Integer(value) => Ok(value),
            _ => Err(self.error("expected an integer, but found a float")),
        }
    }

    /// The sum of any terms such as `+4`, `+-4` and `-4`.
    fn offset(&mut self) -> Result<u64, Error> {
        let mut sum = 0u64;
        while self.eat("+") || self.peek().text == "-" {
            sum = sum.wrapping_add(self.integer()?);
        }
        Ok(sum)
    }

    pub(super) fn value(&mut self) -> Result<Value<'a>, Error> {
        if self.peek().class != Class::Word || self.peek().text == "WARP_SZ" {
            return Ok(Value::Literal(match self.literal()? {
                Literal::Integer(value) => Literal::Integer(value.wrapping_add(self.offset()?)),
                float => float,
            }));
        }
        let mut name = self.name()?;
        let generic = name == "generic" && self.eat("(");
        if generic {
            name = self.name()?;
            self.expect(")")?;
        }
        Ok(Value::Name { name, offset: self.offset()?, generic })
    }

    pub(super) fn operand(&mut self) -> Result<Operand<'a>, Error> {
        if self.eat("!") {
            return Ok(Operand::Not(self.value()?));
        }
        if self.eat("(") {
            return Ok(Operand::List(self.list(")", Self::value)?));
        }
        if self.eat("{") {
            let elements = self.list("}", Self::value)?;
            if self.eat("|") {
                return self.value().map(|_| Operand::Coordinates);
            }
            return Ok(Operand::Vector(elements));
        }
        if self.eat("[") {
            let base = self.value()?;
            if self.eat(",") {
                return self.skip_past("]").map(|()| Operand::Coordinates);
            }
            return self.expect("]").map(|()| Operand::Address(base));
        }
        let first = self.value()?;
        Ok(if self.eat("|") { Operand::Pair(first, self.value()?) } else { Operand::Value(first) })
    }
}
