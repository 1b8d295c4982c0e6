//! As much of YAML as the values in a function's header need: scalars, lists of them, and lists of maps.

use std::fmt::Write;

use tercet_ir::{Error, Result};

/// A map, with any maps inside it flattened. A value is a list of scalars.
#[derive(Default)]
pub struct Record<'a>(Vec<(&'a str, Vec<Vec<u8>>)>);

impl Record<'_> {
    pub fn list(&self, key: &str) -> &[Vec<u8>] {
        self.0.iter().find(|field| field.0 == key).map_or(&[], |field| &field.1)
    }

    /// Empty if there is none.
    pub fn text(&self, key: &str) -> &str {
        self.list(key).first().and_then(|value| str::from_utf8(value).ok()).unwrap_or_default()
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.text(key) == "true"
    }

    /// A value may be a block, as in `%bb.3`.
    pub fn numbers<T: TryFrom<i128>>(&self, key: &str) -> Result<Vec<T>> {
        let number = |value: &Vec<u8>| {
            let text = str::from_utf8(value).ok()?;
            let digits = text.strip_prefix("%bb.").map_or(Some(text), |rest| rest.split('.').next())?;
            T::try_from(digits.parse().ok()?).ok()
        };
        let numbers = self.list(key).iter().map(number).collect::<Option<_>>();
        numbers.ok_or_else(|| Error::new(format!("{} has a bad number", if key.is_empty() { "the key" } else { key })))
    }

    /// Zero if there is none.
    pub fn number<T: TryFrom<i128> + Default>(&self, key: &str) -> Result<T> {
        Ok(self.numbers(key)?.into_iter().next().unwrap_or_default())
    }

    /// The base-2 logarithm of `alignment`.
    pub fn align(&self) -> Result<u8> {
        match self.number::<u32>("alignment")?.max(1) {
            bytes if bytes.is_power_of_two() => Ok(bytes.ilog2() as u8),
            bytes => Err(Error::new(format!("the alignment {bytes} is not a power of two"))),
        }
    }
}

/// What stands before the first item of a list, then each item. Scalars without a key have the empty one.
pub fn records(mut text: &str) -> Result<Vec<Record<'_>>> {
    let mut all = vec![Record::default()];
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || ",[]}".contains(c));
        let last = all.len() - 1;
        let scalar = match text.as_bytes() {
            [] => return Ok(all),
            [b'#', b':', ..] => {
                text = &text[2..];
                continue;
            }
            [b'#', ..] => {
                text = text.split_once('\n').map_or("", |(_, rest)| rest);
                continue;
            }
            [b'-', b' ' | b'\n' | b'\r', ..] | [b'{', ..] => {
                let is_item = text.starts_with('-') || all[last].0.len() > usize::from(last == 0);
                all.extend(is_item.then(Record::default));
                text = &text[1..];
                continue;
            }
            [b'\'' | b'"', ..] => unquote(&mut text).ok_or_else(|| Error::new("a quoted string is damaged"))?,
            bytes => {
                let ends = |at: usize| match bytes[at] {
                    b':' => bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace),
                    b'#' => bytes[at - 1] == b' ',
                    byte => b",]}\n".contains(&byte),
                };
                let (word, rest) = text.split_at((1..bytes.len()).find(|&at| ends(at)).unwrap_or(bytes.len()));
                text = rest;
                if let Some(rest) = rest.strip_prefix(':') {
                    all[last].0.push((word, Vec::new()));
                    text = rest;
                    continue;
                }
                word.trim_end().into()
            }
        };
        match all[last].0.last_mut() {
            Some(field) => field.1.push(scalar),
            None => all[last].0.push(("", vec![scalar])),
        }
    }
}

fn unquote(text: &mut &str) -> Option<Vec<u8>> {
    let (bytes, mut at, mut value) = (text.as_bytes(), 1, Vec::new());
    loop {
        let (byte, length) = match (bytes[0], &bytes[at..]) {
            (b'\'', [b'\'', b'\'', ..]) => (b'\'', 2),
            (b'"', [b'\\', b'x', ..]) => (u8::from_str_radix(text.get(at + 2..at + 4)?, 16).ok()?, 4),
            (b'"', [b'\\', b'n', ..]) => (b'\n', 2),
            (b'"', [b'\\', b't', ..]) => (b'\t', 2),
            (b'"', [b'\\', escaped @ (b'\\' | b'"'), ..]) => (*escaped, 2),
            (b'"', [b'\\', ..]) | (_, []) => return None,
            (quote, [byte, ..]) if quote == *byte => {
                *text = &text[at + 1..];
                return Some(value);
            }
            (_, [byte, ..]) => (*byte, 1),
        };
        value.push(byte);
        at += length;
    }
}

/// A scalar with these bytes.
pub fn quote(bytes: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
    if !bytes.is_empty() && bytes.iter().all(is_plain) {
        return String::from_utf8_lossy(bytes).into();
    }
    let mut text = String::from('"');
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            let is_special = c.is_ascii_control() || c == '"' || c == '\\';
            let _ = if is_special { write!(text, "\\x{:02X}", c as u8) } else { text.write_char(c) };
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02X}"));
    }
    text + "\""
}
