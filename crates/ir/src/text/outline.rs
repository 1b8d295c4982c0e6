//! Cuts a module into its top-level entities without parsing them.

use super::cursor::{Cursor, error_at};
use super::foreign::refuse_foreign_form;
use crate::{Error, Result};

/// Globals stand in the order in which a module lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Variable,
    Function,
    Alias,
    IFunc,
    Type,
    Comdat,
    AttributeGroup,
    NamedMetadata,
    /// `target`, `source_filename` or `module asm`.
    Header,
    /// A use-list order, a summary entry or `deplibs`.
    Ignored,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entity {
    pub kind: Kind,
    pub start: usize,
    /// Where a function's name is; `start` for all else.
    pub name: usize,
    /// Where the next entity starts.
    pub end: usize,
}

impl Entity {
    /// A cursor that sees nothing past the entity.
    pub fn cursor<'a>(&self, input: &'a [u8]) -> Cursor<'a> {
        Cursor { input: &input[..self.end], at: self.start }
    }
}

#[derive(Default)]
pub(super) struct Outline {
    /// In the order of the input.
    pub entities: Vec<Entity>,
    /// Each numbered metadata node with the offset of its text, by rising number.
    pub nodes: Vec<(u32, u32)>,
}

impl Outline {
    pub fn of(input: &[u8]) -> Result<Self> {
        let mut cursor = Cursor::new(input, text_start(input)?);
        let mut outline = Self::default();
        while !cursor.at_end() {
            if cursor.peek() == b'!' && cursor.byte(cursor.at + 1).is_ascii_digit() {
                outline.nodes.push(node(&mut cursor)?);
            } else {
                outline.entities.push(entity(&mut cursor)?);
            }
        }
        outline.nodes.sort_unstable();
        match outline.nodes.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(&[_, (number, offset)]) => Err(error_at(offset as usize, format!("!{number} is defined twice"))),
            _ => Ok(outline),
        }
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Entity> {
        self.entities.iter().filter(move |entity| entity.kind == kind)
    }
}

/// The offset past any byte-order mark.
fn text_start(input: &[u8]) -> Result<usize> {
    match input {
        _ if input.len() >= u32::MAX as usize => Err(Error::new("a text module must be smaller than 4 GiB")),
        [0xef, 0xbb, 0xbf, ..] => Ok(3),
        _ => refuse_foreign_form(input).map(|()| 0),
    }
}

fn node(cursor: &mut Cursor<'_>) -> Result<(u32, u32)> {
    cursor.at += 1;
    let number = cursor.number_up_to(u32::MAX, "a metadata node's number")?;
    cursor.expect(b'=')?;
    cursor.eat_word(b"distinct");
    let offset = cursor.at as u32;
    cursor.skip_node()?;
    Ok((number, offset))
}

/// The kind of entity that starts here. Aliases and ifuncs start as variables do.
fn starting_kind(cursor: Cursor<'_>) -> Option<Kind> {
    let next = || {
        let mut ahead = cursor;
        ahead.skip_token().map_or(0, |()| ahead.peek())
    };
    let assigned = match cursor.peek() {
        b'@' => Kind::Variable,
        b'%' => Kind::Type,
        b'$' => Kind::Comdat,
        b'!' => Kind::NamedMetadata,
        b'^' => Kind::Ignored,
        _ => {
            return match cursor.word() {
                b"define" | b"declare" => Some(Kind::Function),
                b"attributes" => Some(Kind::AttributeGroup),
                b"source_filename" | b"module" => Some(Kind::Header),
                b"target" if next() != b'(' => Some(Kind::Header),
                b"uselistorder" | b"uselistorder_bb" | b"deplibs" => Some(Kind::Ignored),
                _ => None,
            };
        }
    };
    (next() == b'=').then_some(assigned)
}

fn entity(cursor: &mut Cursor<'_>) -> Result<Entity> {
    let start = cursor.at;
    let mut kind = starting_kind(*cursor).ok_or_else(|| cursor.expected("a definition or a declaration"))?;
    let mut name = start;
    // The first brace after a function's name opens its body, unless it may belong to prefix or prologue data.
    let mut ends_with_brace = cursor.word() == b"define";
    cursor.skip_token()?;
    while !cursor.at_end() && starting_kind(*cursor).is_none() {
        match (kind, cursor.peek()) {
            (Kind::Function, b'@') if name == start => name = cursor.at,
            (Kind::Function, b'{') if name != start && ends_with_brace => {
                cursor.skip_item()?;
                break;
            }
            (Kind::Function, b'p') if matches!(cursor.word(), b"prefix" | b"prologue") => ends_with_brace = false,
            (Kind::Variable, b'a') if cursor.word() == b"alias" => kind = Kind::Alias,
            (Kind::Variable, b'i') if cursor.word() == b"ifunc" => kind = Kind::IFunc,
            _ => {}
        }
        cursor.skip_item()?;
    }
    if kind == Kind::Function && name == start {
        return Err(error_at(start, "this function has no name that starts with `@`"));
    }
    Ok(Entity { kind, start, name, end: cursor.at })
}
