//! Intrinsics that come by the hundred. Their signatures and texts are worked out from the words of their names.

mod bulk_copy;
mod matrix;
mod texture;

use std::fmt::Write;

use smallvec::smallvec;
use tercet_codegen::is_type_suffix;

use super::intrinsic_table::Kind;
use super::intrinsics::{Variant, Variants};
use crate::subtarget::Since;

/// `name` is without `llvm.nvvm.`.
pub fn variants(name: &str) -> Option<Variants> {
    let mut words = Words(name);
    let variants = match words.one_of(&["mma", "wmma", "tex", "tld4", "suld", "sust", "cp.async.bulk"])? {
        "mma" => smallvec![matrix::mma(&mut words)?],
        "wmma" => smallvec![matrix::wmma(&mut words)?],
        opcode @ ("tex" | "tld4") => smallvec![texture::fetch(opcode, &mut words)?],
        opcode @ ("suld" | "sust") => smallvec![texture::surface(opcode, &mut words)?],
        _ => bulk_copy::variants(&mut words)?,
    };
    words.0.split_terminator('.').all(is_type_suffix).then_some(variants)
}

/// What is left of a name.
#[derive(Clone, Copy)]
struct Words<'a>(&'a str);

impl Words<'_> {
    /// Takes one word or several, if they come next.
    fn take(&mut self, words: &str) -> bool {
        let rest = self.0.strip_prefix(words).filter(|rest| rest.is_empty() || rest.starts_with('.'));
        rest.inspect(|rest| self.0 = rest.strip_prefix('.').unwrap_or(rest)).is_some()
    }

    fn one_of(&mut self, options: &[&'static str]) -> Option<&'static str> {
        options.iter().copied().find(|option| self.take(option))
    }

    fn choose<T: Copy>(&mut self, options: &[(&str, T)]) -> Option<T> {
        options.iter().find(|option| self.take(option.0)).map(|option| option.1)
    }

    /// Takes the word that a modifier such as `.trans` spells, and gives the modifier or nothing.
    fn modifier(&mut self, modifier: &'static str) -> &'static str {
        if self.take(&modifier[1..]) { modifier } else { "" }
    }
}

/// A signature that grows by operands, each of which gets its place in the template. Results come first.
#[derive(Clone, Default)]
struct Signature {
    results: String,
    parameters: String,
}

impl Signature {
    /// The number of operands so far. After the last, it is the place of the first pointer's address space.
    fn len(&self) -> usize {
        self.results.len() + self.parameters.len()
    }

    fn places(first: usize, count: usize) -> Vec<String> {
        (first..first + count).map(|place| format!("${place}")).collect()
    }

    /// Gives the results in braces.
    fn results(&mut self, letter: char, count: usize) -> String {
        self.results.extend(std::iter::repeat_n(letter, count));
        braced(&Self::places(0, count))
    }

    fn several(&mut self, letter: char, count: usize) -> Vec<String> {
        let first = self.len();
        self.parameters.extend(std::iter::repeat_n(letter, count));
        Self::places(first, count)
    }

    fn vector(&mut self, letter: char, count: usize) -> String {
        braced(&self.several(letter, count))
    }

    fn one(&mut self, letter: char) -> String {
        self.parameters.push(letter);
        format!("${}{}", if letter == 't' { "^" } else { "" }, self.len() - 1)
    }

    fn variant(mut self, kind: Kind, since: Since, text: String) -> Variant {
        let _ = write!(self.results, ":{}", self.parameters);
        Variant { signature: self.results.into(), text, kind, since }
    }
}

fn braced(places: &[String]) -> String {
    format!("{{{}}}", places.join(", "))
}
