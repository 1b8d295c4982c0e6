//! Response files: `@file` stands for the words in the file.

use std::ffi::OsString;
use std::fs;

/// More than this many files means that one names itself.
const MOST_FILES: usize = 256;

pub fn expand(arguments: impl Iterator<Item = OsString>) -> Result<Vec<OsString>, String> {
    let mut pending: Vec<OsString> = arguments.collect();
    pending.reverse();
    let (mut expanded, mut files) = (Vec::new(), 0);
    while let Some(argument) = pending.pop() {
        let Some(path) = argument.to_str().and_then(|text| text.strip_prefix('@')) else {
            expanded.push(argument);
            continue;
        };
        files += 1;
        if files > MOST_FILES {
            return Err(format!("too many response files; does {path:?} lead back to itself?"));
        }
        let text =
            fs::read_to_string(path).map_err(|error| format!("cannot read the response file {path:?}: {error}"))?;
        pending.extend(words(text.trim_start_matches('\u{feff}')).into_iter().rev().map(OsString::from));
    }
    Ok(expanded)
}

/// Spaces part words, but not within quotes or behind a backslash.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.get_or_insert_default().extend(characters.next()),
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => (quote, word) = (Some(character), word.or(Some(String::new()))),
            _ if character.is_whitespace() && quote.is_none() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

#[test]
fn quotes_and_backslashes_join_words() {
    assert_eq!(words(" a\r\n'b \"c' d\\ e\"\" '' -o=\"x y\""), ["a", "b \"c", "d e", "", "-o=x y"]);
}
