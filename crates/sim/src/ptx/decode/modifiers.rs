//! The words after an opcode, which decoders take one by one.

use super::Decoded;
use crate::float::Rounding;
use crate::ptx::syntax::Space;
use crate::ptx::types::{Kind, Type};

pub struct Modifiers<'a>(Vec<&'a str>);

impl<'a> Modifiers<'a> {
    pub fn split(mnemonic: &'a str) -> (&'a str, Self) {
        let mut words = mnemonic.split('.');
        (words.next().unwrap_or_default(), Self(words.collect()))
    }

    /// Takes the first modifier that `parse` knows.
    pub fn take_with<T>(&mut self, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, parsed) = self.0.iter().enumerate().find_map(|(index, word)| Some((index, parse(word)?)))?;
        self.0.remove(index);
        Some(parsed)
    }

    pub fn take(&mut self, name: &str) -> bool {
        self.one_of(&[name]).is_some()
    }

    pub fn one_of(&mut self, names: &[&str]) -> Option<&'a str> {
        self.take_with(|word| names.contains(&word).then_some(word))
    }

    pub fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        self.take_with(|word| choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1))
    }

    pub fn require<T: Copy>(&mut self, choices: &[(&str, T)]) -> Decoded<T> {
        self.choose(choices).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
            format!("unknown instruction: it needs one of .{}", names.join(", ."))
        })
    }

    pub fn discard(&mut self, is_irrelevant: impl Fn(&str) -> bool) {
        self.0.retain(|word| !is_irrelevant(word));
    }

    pub fn has_float_type(&self) -> bool {
        self.0.iter().any(|word| Type::parse(word).and_then(Type::format).is_some())
    }

    /// Takes the first type, which must be `allowed`.
    pub fn type_where(&mut self, allowed: impl Fn(Type) -> bool) -> Decoded<Type> {
        let ty = self.take_with(Type::parse).filter(|&ty| allowed(ty));
        ty.ok_or_else(|| "unknown instruction: its type is missing or not supported".into())
    }

    /// Takes a type of at most 64 bits.
    pub fn ty(&mut self) -> Decoded<Type> {
        self.type_where(|ty| ty.width() <= 64)
    }

    pub fn integer_type(&mut self) -> Decoded<Type> {
        self.type_where(|ty| matches!(ty.kind, Kind::Bits | Kind::Signed | Kind::Unsigned) && !ty.pair && ty.bits <= 64)
    }

    pub fn word_type(&mut self) -> Decoded<Type> {
        self.type_where(|ty| ty.bits == 32 && ty.format().is_none())
    }

    pub fn space(&mut self) -> Space {
        self.take_with(|word| Space::parse(word).filter(|&space| space != Space::Register)).unwrap_or(Space::Generic)
    }

    /// Takes `.rn` and its like or, with the suffix `i`, `.rni` and its like.
    pub fn rounding(&mut self, suffix: &str) -> Option<Rounding> {
        self.take_with(|word| match word.strip_suffix(suffix)? {
            "rn" => Some(Rounding::NearestEven),
            "rz" => Some(Rounding::TowardZero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        })
    }

    pub fn finish(&self) -> Decoded<()> {
        self.0.first().map_or(Ok(()), |word| Err(format!("unknown instruction: `.{word}` is not supported here")))
    }
}
