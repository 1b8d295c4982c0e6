//! Labels and assignments. Both may be repeated, so each keeps the step at which it was made.

use rustc_hash::FxHashMap;
use tercet_object::Target;
use tercet_object::assembly::{Meaning, Name};

use crate::{OPERAND_MARK, Result, Value};

/// How many assignments one name may lead through.
const MAX_CHAIN: u32 = 12;

#[derive(Clone, Copy, Default)]
pub(crate) struct Position {
    pub step: u32,
    pub piece: u32,
    pub offset: u32,
}

#[derive(Default)]
pub struct Symbols {
    pub(crate) names: Vec<Name>,
    pub(crate) position: Position,
    indices: FxHashMap<String, u32>,
    assignments: FxHashMap<u32, Vec<(u32, Value)>>,
    numbered: FxHashMap<u64, Vec<(u32, u32)>>,
}

impl Symbols {
    pub(crate) fn new(constants: &[(String, i64)]) -> Self {
        let mut symbols = Self::default();
        for (name, number) in constants {
            let name = symbols.intern(name);
            symbols.assignments.insert(name, vec![(0, Value::number(*number))]);
        }
        symbols
    }

    pub(crate) fn constants(&self) -> Vec<(String, i64)> {
        let last = |index: &u32| self.resolve(self.assignments.get(index)?.last()?.1, 0).ok()?.constant();
        self.indices.iter().filter_map(|(name, index)| Some((name.clone(), last(index)?))).collect()
    }

    pub(crate) fn advance(&mut self, piece: u32, offset: u32) {
        self.position = Position { step: self.position.step + 1, piece, offset };
    }

    fn add(&mut self, text: &str, meaning: Meaning) -> u32 {
        self.names.push(Name { text: text.to_owned(), meaning, ..Name::default() });
        self.names.len() as u32 - 1
    }

    pub(crate) fn intern(&mut self, text: &str) -> u32 {
        if let Some(&known) = self.indices.get(text) {
            return known;
        }
        let index = self.add(if text.starts_with(OPERAND_MARK) { "" } else { text }, Meaning::Undefined);
        self.indices.insert(text.to_owned(), index);
        index
    }

    /// A spelling that no input has, and that is not written out.
    pub(crate) fn fresh_label(&mut self) -> String {
        let text = format!("{OPERAND_MARK}{}", self.names.len());
        self.intern(&text);
        text
    }

    pub(crate) fn operand(&mut self, target: Target) -> String {
        let (index, text) = (self.names.len(), self.fresh_label());
        self.names[index].meaning = Meaning::Operand(target);
        text
    }

    pub(crate) fn is_defined(&self, text: &str) -> bool {
        self.indices.get(text).is_some_and(|index| {
            self.names[*index as usize].meaning != Meaning::Undefined || self.assignments.contains_key(index)
        })
    }

    fn here(&self) -> Meaning {
        Meaning::Label { piece: self.position.piece, offset: self.position.offset }
    }

    pub(crate) fn define(&mut self, text: &str, meaning: Meaning) -> Result<u32> {
        if self.is_defined(text) {
            return Err(format!("the symbol {text:?} is defined twice"));
        }
        let index = self.intern(text);
        self.names[index as usize].meaning = meaning;
        Ok(index)
    }

    pub(crate) fn define_label(&mut self, text: &str) -> Result<()> {
        let Ok(number) = text.parse() else { return self.define(text, self.here()).map(drop) };
        let label = self.add("", self.here());
        self.numbered.entry(number).or_default().push((self.position.step, label));
        Ok(())
    }

    pub(crate) fn assign(&mut self, text: &str, value: Value) -> Result<()> {
        let index = self.intern(text);
        if text == "." || self.names[index as usize].meaning != Meaning::Undefined {
            return Err(format!("{text:?} cannot be given a value"));
        }
        self.assignments.entry(index).or_default().push((self.position.step, value));
        Ok(())
    }

    pub(crate) fn numbered_label(&self, number: u64, forward: bool) -> Result<Value> {
        let all = self.numbered.get(&number).map_or(&[][..], Vec::as_slice);
        let later = all.partition_point(|label| label.0 <= self.position.step);
        let found = all.get(later.wrapping_sub((!forward).into())).map(|label| Value::name(label.1));
        found.ok_or_else(|| format!("no label {number} comes {} it", if forward { "after" } else { "before" }))
    }

    pub(crate) fn look_up(&mut self, text: &str) -> Result<Value> {
        let index = if text == "." { self.add("", self.here()) } else { self.intern(text) };
        self.resolve(Value::name(index), 0)
    }

    /// Replaces the names that have been given values.
    fn resolve(&self, value: Value, depth: u32) -> Result<Value> {
        let term = |name: Option<u32>| match name.and_then(|name| self.assignments.get(&name)) {
            None => Ok(Value { plus: name, ..Value::default() }),
            Some(_) if depth > MAX_CHAIN => Err("a symbol is defined by itself".to_owned()),
            Some(all) => {
                let latest = all.partition_point(|earlier| earlier.0 <= self.position.step).saturating_sub(1);
                self.resolve(all[latest].1, depth + 1)
            }
        };
        let difference = self.sum(term(value.plus)?, term(value.minus)?.negated())?;
        self.sum(difference, Value::number(value.number))
    }

    /// The piece and the offset of a label.
    pub(crate) fn place(&self, name: u32) -> Option<(u32, i64)> {
        let Meaning::Label { piece, offset } = self.names[name as usize].meaning else { return None };
        Some((piece, offset.into()))
    }

    pub(crate) fn sum(&self, left: Value, right: Value) -> Result<Value> {
        let (mut added, mut taken) = ([left.plus, right.plus], [left.minus, right.minus]);
        let mut number = left.number.wrapping_add(right.number);
        for (plus, minus) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let [first, second] = [added[plus], taken[minus]].map(|name| self.place(name?));
            if let Some((first, second)) = first.zip(second).filter(|(first, second)| first.0 == second.0) {
                (number, added[plus], taken[minus]) = (number.wrapping_add(first.1 - second.1), None, None);
            }
        }
        let only = |names: [Option<u32>; 2]| match names {
            [Some(_), Some(_)] => Err("two addresses are added".to_owned()),
            [first, second] => Ok(first.or(second)),
        };
        Ok(Value { plus: only(added)?, minus: only(taken)?, number })
    }

    /// The names, with those that were given an address as aliases.
    pub(crate) fn finish(mut self) -> Result<Vec<Name>> {
        self.position.step = u32::MAX;
        for index in (0..self.names.len() as u32).filter(|index| self.assignments.contains_key(index)) {
            let value = self.resolve(Value::name(index), 0)?;
            let name = &mut self.names[index as usize];
            match (value.plus, value.minus) {
                (Some(other), None) => name.meaning = Meaning::Alias { name: other, offset: value.number },
                _ if name.binding.is_some() => return Err(format!("{:?} is exported, but is no address", name.text)),
                _ => *name = Name::default(),
            }
        }
        Ok(self.names)
    }
}
