//! Response files: `@file` stands for the words in the file.

use std::ffi::{OsStr, OsString};
use std::fs;

/// More than this many files means that one names itself.
const MOST_FILES: usize = 256;

/// A word from its bytes. Where the system's words are not bytes, they are taken as UTF-8.
pub fn word(bytes: &[u8]) -> OsString {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

pub fn strip_prefix(text: &OsStr, prefix: &str) -> Option<OsString> {
    text.as_encoded_bytes().strip_prefix(prefix.as_bytes()).map(word)
}

pub fn expand(arguments: impl Iterator<Item = OsString>) -> Result<Vec<OsString>, String> {
    let mut pending: Vec<OsString> = arguments.collect();
    pending.reverse();
    let (mut expanded, mut files) = (Vec::new(), 0);
    while let Some(argument) = pending.pop() {
        let Some(path) = strip_prefix(&argument, "@") else {
            expanded.push(argument);
            continue;
        };
        files += 1;
        if files > MOST_FILES {
            return Err(format!("too many response files; does {path:?} lead back to itself?"));
        }
        let text = fs::read(&path).map_err(|error| format!("cannot read the response file {path:?}: {error}"))?;
        pending.extend(words(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text)).into_iter().rev());
    }
    Ok(expanded)
}

/// Spaces part words, but not within quotes or behind a backslash.
pub fn words(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut current, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => current.get_or_insert_default().extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => (quote, current) = (Some(byte), current.or(Some(Vec::new()))),
            _ if byte.is_ascii_whitespace() && quote.is_none() => words.extend(current.take().as_deref().map(word)),
            _ => current.get_or_insert_default().push(byte),
        }
    }
    words.extend(current.as_deref().map(word));
    words
}

/// The words on one line, each after a space, in quotes where it needs them.
pub fn join<'w>(words: impl IntoIterator<Item = &'w OsStr>) -> Vec<u8> {
    let mut text = Vec::new();
    for bytes in words.into_iter().map(OsStr::as_encoded_bytes) {
        let is_plain =
            !bytes.is_empty() && !bytes.iter().any(|byte| byte.is_ascii_whitespace() || b"\"'\\".contains(byte));
        let quote = (!is_plain).then_some(b'"');
        let escaped = bytes.iter().flat_map(|&byte| b"\"\\".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
        text.extend([b' '].into_iter().chain(quote).chain(escaped).chain(quote));
    }
    text
}

#[test]
fn quotes_and_backslashes_join_words() {
    let found = words(b" a\r\n'b \"c' d\\ e\"\" '' -o=\"x\\\\ y\"");
    assert_eq!(found, ["a", "b \"c", "d e", "", "-o=x\\ y"]);
    assert_eq!(words(&join(found.iter().map(|word| &**word))), found);
}
