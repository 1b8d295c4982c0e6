//! The `$` references in the text of inline assembly.

use tercet_ir::{Error, Result};

/// Copies a template, and lets `reference` write each reference. It is given the operand's number, if there is one,
/// and the modifier. `$$` comes as the modifier `$`.
pub fn expand(template: &str, reference: impl FnMut(Option<usize>, &str, &mut String) -> Result<()>) -> Result<String> {
    let mut text = String::new();
    append(&mut text, template, reference).map(|()| text)
}

/// Like [`expand`], at the end of a text.
pub fn append(
    text: &mut String,
    template: &str,
    mut reference: impl FnMut(Option<usize>, &str, &mut String) -> Result<()>,
) -> Result<()> {
    let (mut rest, mut has_dialects, mut is_hidden) = (template, false, false);
    while let Some((before, after)) = rest.split_once('$') {
        *text += if is_hidden { "" } else { before };
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let end = if after.starts_with('{') { after.find('}').unwrap_or(0) } else { 0 };
        let (inner, length) = match after.as_bytes().first() {
            Some(b'{') if end > 0 => (&after[1..end], end + 1),
            Some(b'$') => (":$", 1),
            // Of `$(first$|second$)`, the first dialect is ours. clang spells a lone `|` or `}` in the same way.
            Some(mark @ (b'(' | b'|' | b')')) => {
                match (mark, has_dialects) {
                    (b'|', false) => text.push('|'),
                    (b')', false) => text.push('}'),
                    _ => (has_dialects, is_hidden) = (*mark != b')', *mark == b'|'),
                }
                rest = &after[1..];
                continue;
            }
            _ if digits > 0 => (&after[..digits], digits),
            _ => return Err(Error::new("inline assembly has a `$` that refers to nothing")),
        };
        let (number, modifier) = inner.split_once(':').unwrap_or((inner, ""));
        if !is_hidden {
            reference(number.parse().ok(), modifier, text)?;
        }
        rest = &after[length..];
    }
    *text += if is_hidden { "" } else { rest };
    Ok(())
}

/// The error for a reference that stands for nothing.
pub fn no_operand(number: Option<usize>, modifier: &str) -> Error {
    let name = number.map_or_else(|| format!("{{:{}}}", modifier.escape_debug()), |number| number.to_string());
    Error::new(format!("inline assembly has no operand ${name}"))
}
