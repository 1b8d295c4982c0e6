//! Splits PTX text into tokens.

use crate::Error;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// A name, or a mnemonic with its modifiers.
    Word,
    /// A dot and a word, such as `.reg`.
    Directive,
    Number,
    String,
    Punctuation,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub line: u32,
    pub offset: usize,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

fn word_length(rest: &[u8]) -> usize {
    let mut length = 1;
    loop {
        match rest[length..] {
            [b':', b':', ..] => length += 2,
            [byte, ..] if is_name_byte(byte) || byte == b'.' => length += 1,
            _ => return length,
        }
    }
}

fn number_length(rest: &[u8]) -> usize {
    let decimal = !matches!(rest, [b'0', b'x' | b'X' | b'f' | b'F' | b'd' | b'D', ..]);
    let continues = |pair: &&[u8]| match **pair {
        [b'e' | b'E', b'+' | b'-'] => decimal,
        _ => is_name_byte(pair[1]) || pair[1] == b'.',
    };
    1 + rest.windows(2).take_while(continues).count()
}

fn string_length(rest: &[u8]) -> Option<usize> {
    let mut length = 1;
    loop {
        match rest.get(length)? {
            b'"' => return Some(length + 1),
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
}

/// The last token is always [`Class::End`].
pub fn tokenize(text: &str) -> Result<Vec<Token<'_>>, Error> {
    let (mut tokens, mut offset, mut line) = (Vec::new(), 0, 1u32);
    while offset < text.len() {
        let rest = &text[offset..];
        let bytes = rest.as_bytes();
        let unclosed = |what: &str| Error::at(line, format!("this {what} is never closed"));
        let (class, length) = match *bytes {
            [b' ' | b'\t' | b'\r' | b'\n' | b'\x0c' | 0, ..] => (None, 1),
            [b'/', b'/', ..] => (None, rest.find('\n').unwrap_or(rest.len())),
            [b'/', b'*', ..] => (None, rest[2..].find("*/").ok_or_else(|| unclosed("comment"))? + 4),
            [b'"', ..] => (Some(Class::String), string_length(bytes).ok_or_else(|| unclosed("string"))?),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(Class::Number), number_length(bytes)),
            [b'.', ..] => (Some(Class::Directive), 1 + bytes[1..].iter().take_while(|&&b| is_name_byte(b)).count()),
            [byte, ..] if is_name_byte(byte) || byte == b'%' => (Some(Class::Word), word_length(bytes)),
            [byte, ..] if byte.is_ascii_punctuation() => (Some(Class::Punctuation), 1),
            _ => return Err(Error::at(line, format!("this is not PTX text: it holds the byte {:#04x}", bytes[0]))),
        };
        if let Some(class) = class {
            tokens.push(Token { class, text: &rest[..length], line, offset });
        }
        line = line.saturating_add(bytes[..length].iter().filter(|&&byte| byte == b'\n').count() as u32);
        offset += length;
    }
    tokens.push(Token { class: Class::End, text: "", line, offset });
    Ok(tokens)
}
