//! Words, names, strings and lists within one statement.

use crate::{OPERAND_MARK, Result};

/// Every method skips the white space before what it reads.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    pub fn peek(&mut self) -> Option<char> {
        self.0 = self.0.trim_start();
        self.0.chars().next()
    }

    /// Takes this text, in either case, if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        self.peek();
        let found = self.0.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text));
        self.0 = &self.0[if found { text.len() } else { 0 }..];
        found
    }

    pub fn run(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.peek();
        let (run, rest) = self.0.split_at(self.0.find(|next| !belongs(next)).unwrap_or(self.0.len()));
        self.0 = rest;
        run
    }

    /// Letters, digits and underscores.
    pub fn word(&mut self) -> &'a str {
        self.run(|next| next.is_ascii_alphanumeric() || next == '_')
    }

    /// A symbol's name, without its quotes. Empty if none comes next.
    pub fn name(&mut self) -> &'a str {
        if self.peek() == Some('"')
            && let Some((name, rest)) = self.0[1..].split_once('"')
        {
            self.0 = rest;
            return name;
        }
        self.run(|next| next.is_alphanumeric() || matches!(next, '_' | '.' | '$' | OPERAND_MARK))
    }

    pub(crate) fn end(&mut self) -> Result<()> {
        if self.peek().is_none() { Ok(()) } else { Err(format!("{:.40?} is not expected", self.0)) }
    }

    pub(crate) fn string(&mut self) -> Result<Vec<u8>> {
        if !self.eat("\"") {
            return Err("a string is expected".to_owned());
        }
        let mut bytes = Vec::new();
        while let Some(rest) = self.0.strip_prefix(|next| next != '"') {
            if self.0.starts_with('\\') {
                bytes.push(self.character()?);
            } else {
                bytes.extend_from_slice(&self.0.as_bytes()[..self.0.len() - rest.len()]);
                self.0 = rest;
            }
        }
        if self.eat("\"") { Ok(bytes) } else { Err("a string does not end".to_owned()) }
    }

    /// One ASCII character or one escape, which may be white space.
    pub(crate) fn character(&mut self) -> Result<u8> {
        let digits = |skip: usize, radix: u32, most: usize| {
            let digits = self.0[skip..].chars().take(most).map_while(|digit| digit.to_digit(radix));
            digits.fold((0u8, skip), |(value, end), digit| (value.wrapping_mul(radix as u8) | digit as u8, end + 1))
        };
        let (byte, length) = match *self.0.as_bytes() {
            [b'\\', b'0'..=b'7', ..] => digits(1, 8, 3),
            [b'\\', b'x' | b'X', ..] => digits(2, 16, usize::MAX),
            [b'\\', letter @ ..=127, ..] => {
                let known = b"bfnrt".iter().position(|&known| known == letter);
                (known.map_or(letter, |index| b"\x08\x0c\n\r\t"[index]), 2)
            }
            [byte @ ..=127, ..] if byte != b'\\' => (byte, 1),
            _ => return Err("a character is expected".to_owned()),
        };
        self.0 = &self.0[length..];
        Ok(byte)
    }
}

/// The length of the string or the character constant that the text starts with, if it starts with one.
pub(crate) fn quoted_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'\'', b'\\', _, b'\'', ..] => Some(4),
        [b'\'', _, b'\'', ..] => Some(3),
        [b'"', ..] => {
            let mut at = 1;
            while *text.get(at)? != b'"' {
                at += 1 + usize::from(text[at] == b'\\');
            }
            Some(at + 1)
        }
        _ => None,
    }
}

/// Cuts at the commas that are outside all brackets and quotes, and trims the parts.
pub fn split_operands(text: &str) -> Vec<&str> {
    let (mut parts, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0);
    while let Some(byte) = text.as_bytes().get(at) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b',' if depth == 0 => parts.push(text[std::mem::replace(&mut start, at + 1)..at].trim()),
            _ => {}
        }
        at += quoted_length(&text.as_bytes()[at..]).unwrap_or(1);
    }
    parts.extend(Some(text[start..].trim()).filter(|last| start > 0 || !last.is_empty()));
    parts
}
