//! The `$` references in the text of inline assembly.

use tercet_ir::{Error, Result};

/// Copies a template, and lets `reference` write each reference. It is given the operand's number, if there is one,
/// and the modifier. `$$` comes as the modifier `$`.
pub fn expand(
    template: &str,
    mut reference: impl FnMut(Option<usize>, &str, &mut String) -> Result<()>,
) -> Result<String> {
    let (mut text, mut rest, mut is_hidden) = (String::new(), template, false);
    while let Some((before, after)) = rest.split_once('$') {
        text += if is_hidden { "" } else { before };
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let end = if after.starts_with('{') { after.find('}').unwrap_or(0) } else { 0 };
        let (inner, length) = match after.as_bytes().first() {
            Some(b'{') if end > 0 => (&after[1..end], end + 1),
            Some(b'$') => (":$", 1),
            // Of `$(first$|second$)`, the first dialect is ours.
            Some(mark @ (b'(' | b'|' | b')')) => {
                (is_hidden, rest) = (*mark == b'|', &after[1..]);
                continue;
            }
            _ if digits > 0 => (&after[..digits], digits),
            _ => return Err(Error::new("inline assembly has a `$` that refers to nothing")),
        };
        let (number, modifier) = inner.split_once(':').unwrap_or((inner, ""));
        if !is_hidden {
            reference(number.parse().ok(), modifier, &mut text)?;
        }
        rest = &after[length..];
    }
    Ok(text + rest)
}
