//! Tokens, read in place: the parser knows what it expects, so no token is built or classified ahead of it.

use std::borrow::Cow;
use std::fmt;

use crate::{Error, Position, Result};

const NAME: u8 = 1;
/// White space, or what may open a comment.
const BLANK: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_' => NAME,
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'/' => BLANK,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
pub(super) fn is_name_byte(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == NAME
}

const fn repeated(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// The first eight bytes with the first one lowest; zero if there are fewer.
#[inline]
fn eight_bytes(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or(0, |&chunk| u64::from_le_bytes(chunk))
}

/// What follows a `%`, `@` or `$`, or stands before a label's colon.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Number(number) => write!(out, "{number}"),
            Name::Text(text) if text.iter().all(|&byte| is_name_byte(byte)) => write!(out, "{}", text.escape_ascii()),
            Name::Text(text) => write!(out, "{:?}", String::from_utf8_lossy(text)),
        }
    }
}

#[cold]
pub(super) fn error_at(offset: usize, message: impl Into<String>) -> Error {
    Error::new(message).at(Position(offset as u32))
}

/// Always stands at the start of a token, or at the end of its input.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub input: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(input: &'a [u8], at: usize) -> Self {
        let mut cursor = Self { input, at };
        cursor.advance(0);
        cursor
    }

    #[inline]
    pub fn byte(&self, offset: usize) -> u8 {
        self.input.get(offset).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.input.get(self.at..).unwrap_or_default()
    }

    pub fn at_end(&self) -> bool {
        self.at >= self.input.len()
    }

    #[inline]
    pub fn position(&self) -> Position {
        Position(self.at as u32)
    }

    /// Moves over a token of this length and the blanks after it.
    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        // A predicted branch, unlike arithmetic on the byte, lets the next token's loads start at once.
        match self.input.get(self.at..self.at + 2) {
            Some(&[b' ', next]) if CLASSES[usize::from(next)] != BLANK => self.at += 1,
            Some(&[next, _]) if CLASSES[usize::from(next)] != BLANK => {}
            _ => self.skip_blanks(),
        }
    }

    fn skip_blanks(&mut self) {
        match self.rest() {
            [b'\n', b' ', b' ', next, ..] if CLASSES[usize::from(*next)] != BLANK => self.at += 3,
            _ => self.skip_blanks_and_comments(),
        }
    }

    #[inline(never)]
    fn skip_blanks_and_comments(&mut self) {
        loop {
            match self.rest() {
                rest @ [b' ', ..] if rest.len() >= 8 => {
                    let spaces = eight_bytes(rest) ^ repeated(b' ');
                    self.at += spaces.trailing_zeros() as usize / 8;
                }
                [b' ' | b'\t' | b'\r' | b'\n', ..] => self.at += 1,
                [b';', ..] => self.at = self.find([b'\n', b'\r'], self.at),
                [b'/', b'*', comment @ ..] => match memchr::memmem::find(comment, b"*/") {
                    Some(length) => self.at += length + 4,
                    None => return,
                },
                _ => return,
            }
        }
    }

    /// The offset of the next of these bytes, or the end. `memchr` stops at three needles; this too compiles to
    /// vector compares.
    #[inline]
    fn find<const N: usize>(&self, needles: [u8; N], mut from: usize) -> usize {
        while let Some(chunk) = self.input.get(from..).and_then(<[u8]>::first_chunk::<16>) {
            let mut hits = [0u8; 16];
            for (hit, &byte) in hits.iter_mut().zip(chunk) {
                *hit = 0u8.wrapping_sub(needles.iter().fold(false, |any, &needle| any | (byte == needle)).into());
            }
            match u128::from_le_bytes(hits) {
                0 => from += 16,
                hits => return from + hits.trailing_zeros() as usize / 8,
            }
        }
        (from..self.input.len()).find(|&at| needles.contains(&self.input[at])).unwrap_or(self.input.len())
    }

    /// The offsets at which a word stands in the rest, found by one of its rarer bytes. `memmem` would first ask the
    /// processor for its features, which under a hypervisor costs as much as reading a small module.
    #[inline]
    pub fn occurrences(self, word: &[u8], rare: usize) -> impl Iterator<Item = usize> {
        let next = move |from: usize| Some(self.find([word[rare]], from)).filter(|&at| at < self.input.len());
        let starts = std::iter::successors(next(self.at + rare), move |at| next(at + 1)).map(move |at| at - rare);
        starts.filter(move |&start| self.input[start..].starts_with(word))
    }

    #[inline]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected_quoted(&[punctuation])) }
    }

    /// Whether a bracketed list has another item. Takes the comma before it, or else the closing bracket.
    #[inline]
    pub fn next_item(&mut self, first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or `{}`", char::from(close))))
        }
    }

    /// The run of name characters that starts at an offset.
    #[inline]
    pub fn run(&self, from: usize) -> &'a [u8] {
        let rest = self.input.get(from..).unwrap_or_default();
        &rest[..rest.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(rest.len())]
    }

    /// The keyword that stands here. Empty at any other token, and at a label, which may be spelt like a keyword.
    #[inline(always)]
    pub fn word(&self) -> &'a [u8] {
        if !self.peek().is_ascii_alphabetic() {
            return &[];
        }
        let word = self.run(self.at);
        if self.byte(self.at + word.len()) == b':' { &[] } else { word }
    }

    #[inline]
    pub fn eat_word<const N: usize>(&mut self, word: &[u8; N]) -> bool {
        let found = self.rest().first_chunk() == Some(word) && {
            let next = self.byte(self.at + N);
            !is_name_byte(next) && next != b':'
        };
        if found {
            self.advance(N);
        }
        found
    }

    #[inline]
    pub fn expect_word<const N: usize>(&mut self, word: &[u8; N]) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_quoted(word)) }
    }

    /// Takes a keyword that `meaning` knows.
    #[inline]
    pub fn eat_keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.word();
        let found = meaning(word)?;
        self.advance(word.len());
        Some(found)
    }

    #[inline]
    pub fn keyword<T>(&mut self, what: &str, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
        self.eat_keyword(meaning).ok_or_else(|| self.expected(what))
    }

    /// The value of up to 19 decimal digits at an offset, and where they end.
    #[inline]
    pub fn digits(&self, from: usize) -> (u64, usize) {
        let (mut value, mut end) = (0, from);
        while self.byte(end).is_ascii_digit() && end - from < 19 {
            value = value * 10 + u64::from(self.byte(end) - b'0');
            end += 1;
        }
        (value, end)
    }

    /// Takes a `%` and a number of up to seven digits. A loop over them would often be mispredicted.
    #[inline(always)]
    pub fn eat_short_numbered_local(&mut self) -> Option<u32> {
        let [b'%', rest @ ..] = self.rest() else { return None };
        let digits = eight_bytes(rest) ^ repeated(b'0');
        let others = (digits.wrapping_add(repeated(0x76)) | digits) & repeated(0x80);
        let length = others.trailing_zeros() as usize / 8;
        if !(1..8).contains(&length) || is_name_byte(rest[length]) {
            return None;
        }
        // Each step joins neighbouring groups of digits.
        let digits = digits << (64 - 8 * length);
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        self.advance(1 + length);
        Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        let (value, end) = self.digits(self.at);
        if end == self.at || self.byte(end).is_ascii_digit() {
            return self.long_number();
        }
        self.advance(end - self.at);
        Ok(value)
    }

    #[cold]
    fn long_number(&mut self) -> Result<u64> {
        let text = self.run(self.at);
        let (digits, radix) = text.strip_prefix(b"u0x").map_or((text, 10), |digits| (digits, 16));
        let value = str::from_utf8(digits).ok().and_then(|digits| u64::from_str_radix(digits, radix).ok());
        let value = value.ok_or_else(|| self.expected("an unsigned number of at most 64 bits"))?;
        self.advance(text.len());
        Ok(value)
    }

    #[inline]
    pub fn number_up_to(&mut self, limit: u32, what: &str) -> Result<u32> {
        let start = self.at;
        match self.number()? {
            value if value <= u64::from(limit) => Ok(value as u32),
            _ => Err(error_at(start, format!("{what} must be at most {limit}"))),
        }
    }

    /// The base-2 logarithm of a number of bytes.
    #[inline]
    pub fn alignment(&mut self) -> Result<u8> {
        let start = self.at;
        match self.number()? {
            bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok(bytes.trailing_zeros() as u8),
            _ => Err(error_at(start, "an alignment must be a power of two, at most 2^32")),
        }
    }

    /// The text between the quote at an offset and the next one.
    fn quoted(&self, open: usize) -> Result<&'a [u8]> {
        let end = self.find([b'"'], open + 1);
        if end == self.input.len() {
            Err(error_at(open, "this string is never closed"))
        } else {
            Ok(&self.input[open + 1..end])
        }
    }

    /// A string with its escapes still in it.
    pub fn raw_string(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let text = self.quoted(self.at)?;
        self.advance(text.len() + 2);
        Ok(text)
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        let raw = self.raw_string()?;
        if !raw.contains(&b'\\') {
            return Ok(Cow::Borrowed(raw));
        }
        let mut text = Vec::with_capacity(raw.len());
        unescape(raw, &mut text);
        Ok(Cow::Owned(text))
    }

    /// A name with the sigil before it.
    #[inline]
    pub fn name(&mut self, sigil: u8) -> Result<Name<'a>> {
        if self.peek() != sigil {
            return Err(self.expected(&format!("a name that starts with `{}`", char::from(sigil))));
        }
        self.at += 1;
        self.bare_name()
    }

    #[inline]
    pub fn bare_name(&mut self) -> Result<Name<'a>> {
        let (number, end) = self.digits(self.at);
        if end > self.at && !is_name_byte(self.byte(end)) && number < u64::from(u32::MAX) {
            self.advance(end - self.at);
            return Ok(Name::Number(number as u32));
        }
        self.text_name().map(Name::Text)
    }

    fn text_name(&mut self) -> Result<Cow<'a, [u8]>> {
        let start = self.at;
        if self.peek() == b'"' {
            let text = self.string()?;
            return if text.contains(&0) { Err(error_at(start, "a name cannot hold a zero byte")) } else { Ok(text) };
        }
        let text = self.run(start);
        if text.iter().all(u8::is_ascii_digit) {
            return Err(error_at(start, "expected a name, or a number of at most 32 bits"));
        }
        self.advance(text.len());
        Ok(Cow::Borrowed(text))
    }

    /// Moves over a word, a number, a string, a name with its sigil, or one other byte.
    pub fn skip_token(&mut self) -> Result<()> {
        if self.at_end() {
            return Err(self.expected("more"));
        }
        let sigil = usize::from(matches!(self.peek(), b'%' | b'@' | b'$' | b'!' | b'#' | b'^'));
        let mut end = self.at + sigil;
        if self.byte(end) == b'"' {
            end += self.quoted(end)?.len() + 2;
        } else {
            // The name of metadata may hold escapes without being quoted.
            while is_name_byte(self.byte(end)) || self.byte(end) == b'\\' {
                end += 1;
            }
        }
        self.advance((end - self.at).max(1));
        Ok(())
    }

    /// Moves over a token, or over a bracket and all that it holds.
    pub fn skip_item(&mut self) -> Result<()> {
        let (start, open) = (self.at, self.peek());
        let close = match open {
            b'(' => b')',
            b'[' => b']',
            b'{' => b'}',
            b'<' => b'>',
            _ => return self.skip_token(),
        };
        let mut depth = 1usize;
        self.at += 1;
        while depth > 0 {
            self.at = self.find([open, close, b'"', b';', b'/'], self.at);
            match self.rest() {
                [] => return Err(error_at(start, format!("this `{}` is never closed", char::from(open)))),
                [b'"', ..] => self.at += self.quoted(self.at)?.len() + 2,
                [b';', ..] => self.at = self.find([b'\n', b'\r'], self.at),
                [b'/', b'*', comment @ ..] => match memchr::memmem::find(comment, b"*/") {
                    Some(length) => self.at += length + 4,
                    None => return Err(self.error("this comment is never closed")),
                },
                [byte, ..] => {
                    depth = depth + usize::from(*byte == open) - usize::from(*byte == close);
                    self.at += 1;
                }
            }
        }
        self.advance(0);
        Ok(())
    }

    /// Moves over the parenthesised arguments that may stand here.
    #[inline]
    pub fn skip_arguments(&mut self) -> Result<()> {
        if self.peek() == b'(' { self.skip_item() } else { Ok(()) }
    }

    /// Checks that an entity has nothing more in it.
    pub fn expect_end(&self) -> Result<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("a definition or a declaration")) }
    }

    pub fn starts_line(&self) -> bool {
        self.input[..self.at].iter().rfind(|&&byte| byte != b' ' && byte != b'\t').is_none_or(|&byte| byte == b'\n')
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        error_at(self.at, message)
    }

    #[cold]
    fn expected_quoted(&self, token: &[u8]) -> Error {
        self.expected(&format!("`{}`", token.escape_ascii()))
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        const LONGEST: usize = 40;
        if self.at_end() {
            return error_at(self.input.trim_ascii_end().len(), format!("expected {what}, but nothing follows"));
        }
        let length = self.run(self.at + 1).len();
        let whole = is_name_byte(self.peek()) || matches!(self.peek(), b'%' | b'@' | b'!' | b'#' | b'+');
        let token = &self.rest()[..if whole { 1 + length.min(LONGEST) } else { 1 }];
        match token {
            b"\"" => self.error(format!("expected {what}, found a string")),
            _ => self.error(format!("expected {what}, found `{}`", token.escape_ascii())),
        }
    }
}

/// Appends a string's bytes. A backslash that starts no escape stands for itself.
pub(super) fn unescape(mut raw: &[u8], out: &mut Vec<u8>) {
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    while let Some(plain) = raw.iter().position(|&byte| byte == b'\\') {
        out.extend_from_slice(&raw[..plain]);
        let (byte, length) = match raw[plain + 1..] {
            [b'\\', ..] => (b'\\', 2),
            [high, low, ..] => hex(high).zip(hex(low)).map_or((b'\\', 1), |(high, low)| (high << 4 | low, 3)),
            _ => (b'\\', 1),
        };
        out.push(byte);
        raw = &raw[plain + length..];
    }
    out.extend_from_slice(raw);
}
