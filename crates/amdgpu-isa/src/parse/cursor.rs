//! Words, numbers and integer expressions.

use std::collections::HashMap;
use std::ops::RangeInclusive;

pub type Result<T> = std::result::Result<T, String>;
/// The values that `.set` has given.
pub type Symbols<'a> = HashMap<&'a str, i64>;

const DEEPEST: u32 = 64;

type Operator = (&'static str, u8, fn(i64, i64) -> Option<i64>);

/// With GNU as's precedence, in which the logical operators bind more tightly than a sum.
const OPERATORS: [Operator; 10] = [
    ("+", 1, |a, b| Some(a.wrapping_add(b))),
    ("-", 1, |a, b| Some(a.wrapping_sub(b))),
    ("|", 2, |a, b| Some(a | b)),
    ("&", 2, |a, b| Some(a & b)),
    ("^", 2, |a, b| Some(a ^ b)),
    ("*", 3, |a, b| Some(a.wrapping_mul(b))),
    ("/", 3, i64::checked_div),
    ("%", 3, i64::checked_rem),
    ("<<", 3, |a, b| a.checked_shl(b.try_into().ok()?)),
    (">>", 3, |a, b| Some((a as u64).checked_shr(b.try_into().ok()?)? as i64)),
];

#[derive(Clone, Copy)]
pub struct Cursor<'a, 's> {
    /// Never starts with a space.
    pub rest: &'a str,
    symbols: &'s Symbols<'a>,
}

impl<'a, 's> Cursor<'a, 's> {
    pub fn new(text: &'a str, symbols: &'s Symbols<'a>) -> Self {
        Self { rest: text.trim(), symbols }
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest.starts_with(text);
        self.take(if found { text.len() } else { 0 });
        found
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        Err(match self.rest {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at `{rest}`"),
        })
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn finish(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { self.expected("nothing more") }
    }

    /// The name or number that comes next, which may be empty.
    pub fn peek(&self) -> &'a str {
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.' | '$'));
        &self.rest[..end.unwrap_or(self.rest.len())]
    }

    pub fn word(&mut self) -> &'a str {
        self.take(self.peek().len())
    }

    /// Takes `name(`.
    pub fn opens(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.word() == name && ahead.eat("(");
        if found {
            *self = ahead;
        }
        found
    }

    /// The index of the next word among `names`.
    pub fn choice(&mut self, names: &[&str]) -> Result<i32> {
        let Some(index) = names.iter().position(|&name| name == self.peek()) else {
            return self.expected(&format!("one of {}", names.join(", ")));
        };
        self.word();
        Ok(index as i32)
    }

    pub fn float(&mut self) -> Option<f64> {
        let digits = self.rest.strip_prefix('-').unwrap_or(self.rest);
        let length = digits.find(|c: char| !c.is_ascii_digit() && !"eE.+-".contains(c)).unwrap_or(digits.len());
        let text = &self.rest[..self.rest.len() - digits.len() + length];
        let value = text.parse().ok().filter(|_| text.contains(['.', 'e', 'E']))?;
        self.take(text.len());
        Some(value)
    }

    pub fn number(&mut self, range: RangeInclusive<i32>) -> Result<i32> {
        let value = self.expression()?;
        let fitting = i32::try_from(value).ok().filter(|value| range.contains(value));
        fitting.ok_or_else(|| format!("{value} is not between {} and {}", range.start(), range.end()))
    }

    pub fn expression(&mut self) -> Result<i64> {
        self.binary(1, 0)
    }

    /// An expression without an operator outside parentheses.
    pub fn term(&mut self) -> Result<i64> {
        self.unary(0)
    }

    fn binary(&mut self, weakest: u8, depth: u32) -> Result<i64> {
        let mut value = self.unary(depth)?;
        while let Some((text, strength, apply)) =
            OPERATORS.into_iter().find(|operator| operator.1 >= weakest && self.rest.starts_with(operator.0))
        {
            self.take(text.len());
            let right = self.binary(strength + 1, depth + 1)?;
            value = apply(value, right).ok_or_else(|| format!("{value} {text} {right} has no value"))?;
        }
        Ok(value)
    }

    fn unary(&mut self, depth: u32) -> Result<i64> {
        if depth > DEEPEST {
            return Err("the expression is nested too deeply".into());
        } else if self.eat("-") {
            return self.unary(depth + 1).map(i64::wrapping_neg);
        } else if self.eat("+") {
            return self.unary(depth + 1);
        } else if self.eat("~") {
            return self.unary(depth + 1).map(|value| !value);
        } else if self.eat("(") {
            let value = self.binary(1, depth + 1)?;
            return self.expect(")").map(|()| value);
        }
        let word = self.peek();
        let (digits, radix) = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&word[2..], 16),
            [b'0', b'b' | b'B', ..] => (&word[2..], 2),
            [b'0', ..] => (word, 8),
            _ => (word, 10),
        };
        let written = u64::from_str_radix(digits, radix).ok().map(|value| value as i64);
        let Some(value) = written.or_else(|| self.symbols.get(word).copied()) else {
            return self.expected("a number");
        };
        self.word();
        Ok(value)
    }
}
