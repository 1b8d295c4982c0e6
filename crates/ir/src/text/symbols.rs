//! What each module-level name stands for.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::attributes::AttributeGroup;
use super::cursor::{Cursor, Name, error_at};
use super::outline::{Entity, Outline};
use crate::{GlobalId, Result};

/// Numbers names in the order of their definitions.
#[derive(Debug, Default)]
pub(super) struct Names<'a>(FxHashMap<Name<'a>, u32>);

impl<'a> Names<'a> {
    pub fn of<'e>(input: &'a [u8], sigil: u8, entities: impl Iterator<Item = &'e Entity>) -> Result<Self> {
        let mut names = FxHashMap::with_capacity_and_hasher(entities.size_hint().0, Default::default());
        for (index, entity) in entities.enumerate() {
            let name = match (Cursor { input, at: entity.name }).name(sigil)? {
                Name::Text(text) if text.is_empty() => continue,
                name => name,
            };
            match names.entry(name) {
                Entry::Vacant(free) => free.insert(index as u32),
                Entry::Occupied(taken) => {
                    return Err(error_at(
                        entity.name,
                        format!("{}{} is defined twice", char::from(sigil), taken.key()),
                    ));
                }
            };
        }
        Ok(Self(names))
    }

    pub fn get(&self, name: &Name<'a>) -> Option<u32> {
        self.0.get(name).copied()
    }

    /// Reads a name that must be defined.
    pub fn read(&self, cursor: &mut Cursor<'a>, sigil: u8) -> Result<u32> {
        let start = cursor.at;
        let name = cursor.name(sigil)?;
        self.get(&name).ok_or_else(|| error_at(start, format!("{}{name} is not defined", char::from(sigil))))
    }
}

#[derive(Debug, Default)]
pub(super) struct Symbols<'a> {
    pub input: &'a [u8],
    pub globals: Names<'a>,
    /// For the offset of each call's name that has no declaration in the input, the one made for it.
    pub undeclared: FxHashMap<usize, GlobalId>,
    pub types: Names<'a>,
    pub comdats: Names<'a>,
    pub groups: FxHashMap<u32, AttributeGroup>,
    /// Each numbered metadata node with the offset of its text, by rising number.
    pub nodes: Vec<(u32, u32)>,
    /// For each function, where a `blockaddress` first names each of its labels.
    pub taken_labels: FxHashMap<GlobalId, Vec<usize>>,
    /// Each such label's place in that list.
    pub label_indices: FxHashMap<(GlobalId, Name<'a>), u32>,
}

impl<'a> Symbols<'a> {
    /// Lists the labels of every `blockaddress`, as one body may name another's before either is decoded.
    pub fn find_taken_labels(&mut self, outline: &Outline) -> Result<()> {
        for entity in &outline.entities {
            let mut cursor = entity.cursor(self.input);
            if cursor.occurrences(b"blockaddress", 4).next().is_none() {
                continue;
            }
            // Only a walk over the tokens tells the keyword from a comment, a string or a part of a name.
            while !cursor.at_end() {
                if !cursor.eat_word(b"blockaddress") {
                    cursor.skip_token()?;
                    continue;
                }
                let (function, label, offset) = self.block_address(&mut cursor)?;
                self.label_indices.entry((function, label)).or_insert_with(|| {
                    let labels = self.taken_labels.entry(function).or_default();
                    labels.push(offset);
                    labels.len() as u32 - 1
                });
            }
        }
        Ok(())
    }

    /// Reads `(@function, %label)`, and gives the label's offset too.
    pub fn block_address(&self, cursor: &mut Cursor<'a>) -> Result<(GlobalId, Name<'a>, usize)> {
        cursor.expect(b'(')?;
        let function = GlobalId(self.globals.read(cursor, b'@')?);
        cursor.expect(b',')?;
        let offset = cursor.at;
        let label = cursor.name(b'%')?;
        cursor.expect(b')')?;
        Ok((function, label, offset))
    }
}
