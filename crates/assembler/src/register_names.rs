//! The names that `total .req x5` gives to registers.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

/// By the name in lower case.
#[derive(Clone, Default)]
pub(crate) struct RegisterNames(FxHashMap<String, String>);

impl RegisterNames {
    /// As in GNU as, a name keeps its first meaning until it is removed.
    pub fn add(&mut self, name: &str, register: &str) {
        let register = self.meaning(register).to_owned();
        self.0.entry(name.to_ascii_lowercase()).or_insert(register);
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(&name.to_ascii_lowercase());
    }

    fn meaning<'a>(&'a self, word: &'a str) -> &'a str {
        self.0.get(&word.to_ascii_lowercase()).map_or(word, String::as_str)
    }

    pub fn replaced_in<'a>(&self, instruction: &'a str) -> Cow<'a, str> {
        let is_mark = |next: char| !next.is_alphanumeric() && !"_$".contains(next);
        let Some(start) = instruction.find(char::is_whitespace).filter(|_| !self.0.is_empty()) else {
            return instruction.into();
        };
        let mut text = instruction[..start].to_owned();
        for piece in instruction[start..].split_inclusive(is_mark) {
            let word = piece.trim_end_matches(is_mark);
            // After a dot stands an arrangement or a label, and after a colon a symbol.
            text += if text.ends_with(['.', ':']) { word } else { self.meaning(word) };
            text += &piece[word.len()..];
        }
        text.into()
    }
}
