//! The blocks and instructions of a function's body, as they are written.

use tercet_ir::{Error, Flags, Position, Result, Type};

use super::spelling::{FLAGS, IDLE_FLAGS, read_memory, read_type};
use crate::{Memory, Role};

#[derive(Clone, Copy, Debug)]
pub struct Register<'a> {
    /// With its `%` or `$`.
    pub name: &'a str,
    pub role: Role,
    /// The name of its class or bank, or nothing.
    pub class: &'a str,
    pub ty: Option<Type>,
    /// The name of the subregister that is meant, or nothing.
    pub part: &'a str,
    pub is_undefined: bool,
}

impl<'a> Register<'a> {
    pub fn named(name: &'a str) -> Self {
        Self { name, role: Role::empty(), class: "", ty: None, part: "", is_undefined: false }
    }

    pub fn is_physical(&self) -> bool {
        self.name.starts_with('$')
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Term<'a> {
    Register(Register<'a>),
    Number(i64),
    /// A constant of the IR.
    Typed(Type, &'a str),
    Block(u32),
    Slot {
        is_fixed: bool,
        id: u32,
    },
    JumpTable(u32),
    /// `flags` is the whole of `target-flags(…)`, or nothing.
    Symbol {
        flags: &'a str,
        name: &'a str,
        offset: i64,
    },
    /// A word, and what stands in the parentheses behind it.
    Applied(&'a str, &'a str),
    /// Anything else.
    Word(&'a str),
}

impl<'a> Term<'a> {
    pub fn register(&self) -> Option<&Register<'a>> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }
}

/// Words of the form `key=value` in a comment.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Notes<'a>(&'a str);

impl<'a> Notes<'a> {
    pub fn get(self, key: &str) -> Option<&'a str> {
        self.0.split_whitespace().find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }

    pub fn numbers<T: std::str::FromStr>(self, key: &str) -> Result<Option<Vec<T>>> {
        let read = |list: &str| list.split_terminator(',').map(|word| word.parse().ok()).collect::<Option<_>>();
        self.get(key).map(|list| read(list).ok_or_else(|| Error::new(format!("the note {key} is damaged")))).transpose()
    }
}

#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub position: Position,
    pub opcode: &'a str,
    pub flags: Flags,
    /// The results, then the other operands.
    pub terms: Vec<Term<'a>>,
    /// Its size is 0 if it is unknown, or that of pointers.
    pub memory: Option<Memory>,
    /// Whether it stood behind `as:`.
    pub(super) is_own: bool,
    pub(super) notes: Notes<'a>,
}

/// A block.
pub struct Listing<'a> {
    pub position: Position,
    pub number: u32,
    /// What stands in the parentheses behind its name.
    pub attributes: &'a str,
    /// Each with its probability in units of 2^-31, if they are listed.
    pub successors: Option<Vec<(u32, Option<u32>)>>,
    pub live_ins: Vec<&'a str>,
    pub statements: Vec<Statement<'a>>,
    pub(super) notes: Notes<'a>,
    pub(super) live_in_notes: Notes<'a>,
}

/// Where `wanted` first stands outside strings and brackets.
fn find_outside(text: &str, wanted: &str) -> Option<usize> {
    let (mut depth, mut in_string) = (0, false);
    (0..text.len()).find(|&at| {
        let rest = &text.as_bytes()[at..];
        let found = !in_string && (depth == 0 || wanted == ";") && rest.starts_with(wanted.as_bytes());
        match rest[0] {
            b'"' => in_string = !in_string,
            b'(' | b'<' | b'[' if !in_string => depth += 1,
            b')' | b'>' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        found
    })
}

fn cut<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    find_outside(text, mark).map(|at| (text[..at].trim(), text[at + mark.len()..].trim()))
}

/// The pieces that are not empty, trimmed.
pub(super) fn split_outside(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut rest = Some(text.trim());
    let pieces = std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some((piece, more)) = cut(text, separator.encode_utf8(&mut [0; 4])) else { return Some(text) };
        rest = Some(more);
        Some(piece)
    });
    pieces.filter(|piece| !piece.is_empty())
}

pub(super) fn hexadecimal(digits: &str) -> Option<Vec<u8>> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}

pub(super) fn to_hexadecimal(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

fn integer(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|value| value as i64),
        None => text.parse().ok().or_else(|| text.parse::<u64>().ok().map(|value| value as i64)),
    }
}

/// The number behind a prefix such as `%bb.`, which a name may follow.
fn numbered(text: &str, prefix: &str) -> Option<u32> {
    text.strip_prefix(prefix)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// `start` is where the text lies in its file. Comments count only if it `has_notes`.
pub(super) fn blocks(text: &str, start: usize, has_notes: bool) -> Result<Vec<Listing<'_>>> {
    let (mut blocks, mut end) = (Vec::<Listing<'_>>::new(), start);
    for line in text.split_inclusive('\n') {
        let position = Position((end + line.len() - line.trim_start().len()) as u32);
        end += line.len();
        let fail = |message: &str| Error::new(message).at(position);
        let (code, comment) = cut(line, ";").unwrap_or((line.trim(), ""));
        let comment = if has_notes { comment } else { "" };
        let own = comment.strip_prefix("as:").map(|own| ("", own)).or_else(|| comment.split_once(" as:"));
        let (notes, code) = own.map_or((comment, code), |(notes, own)| (notes, own.trim()));
        if code.is_empty() || line.starts_with('#') {
            continue;
        } else if let Some(number) = numbered(code, "bb.") {
            let head = code.strip_suffix(':').ok_or_else(|| fail("expected `:` behind the block's name"))?;
            blocks.push(Listing {
                position,
                number,
                attributes: cut(head, "(").map_or("", |(_, attributes)| attributes),
                successors: None,
                live_ins: Vec::new(),
                statements: Vec::new(),
                notes: Notes(notes),
                live_in_notes: Notes::default(),
            });
            continue;
        }
        let block = blocks.last_mut().ok_or_else(|| fail("expected a block, such as `bb.0:`"))?;
        if let Some(list) = code.strip_prefix("successors:") {
            for edge in split_outside(list, ',') {
                let weight = edge.strip_suffix(')').and_then(|edge| integer(edge.rsplit_once('(')?.1)?.try_into().ok());
                let target = numbered(edge, "%bb.").ok_or_else(|| fail("a successor must be a block"))?;
                block.successors.get_or_insert_default().push((target, weight));
            }
            block.successors.get_or_insert_default();
        } else if let Some(list) = code.strip_prefix("liveins:") {
            block.live_ins.extend(split_outside(list, ',').filter_map(|register| register.split(':').next()));
            block.live_in_notes = Notes(notes);
        } else {
            let statement = statement(code).map_err(|error| error.at(position))?;
            block.statements.push(Statement { position, is_own: own.is_some(), notes: Notes(notes), ..statement });
        }
    }
    Ok(blocks)
}

fn statement(code: &str) -> Result<Statement<'_>> {
    let (code, memory) = cut(code, "::").map_or((code, None), |(code, memory)| (code, Some(memory)));
    let damaged = || Error::new("the memory operand is damaged");
    let memory = memory.map(|text| read_memory(text).ok_or_else(damaged)).transpose()?;
    let (results, mut rest) = cut(code, "=").unwrap_or(("", code));
    let mut flags = memory.map_or(Flags::empty(), |memory| memory.1);
    let opcode = loop {
        let (word, more) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        rest = more.trim_start();
        match FLAGS.iter().find(|flag| flag.1 == word) {
            Some(flag) => flags |= flag.0,
            None if IDLE_FLAGS.contains(&word) => {}
            None => break word,
        }
    };
    let mut terms = Vec::new();
    for result in split_outside(results, ',') {
        let Term::Register(register) = term(result)? else { return Err(Error::new("a result must be a register")) };
        terms.push(Term::Register(Register { role: register.role | Role::DEF, ..register }));
    }
    for input in split_outside(rest, ',').filter(|input| !input.starts_with("debug-") || input.starts_with("debug-use"))
    {
        terms.push(term(input)?);
    }
    let (position, memory) = (Position::UNKNOWN, memory.map(|memory| memory.0));
    Ok(Statement { position, opcode, flags, terms, memory, is_own: false, notes: Notes::default() })
}

fn term(mut text: &str) -> Result<Term<'_>> {
    let (mut role, mut is_undefined, mut flags) = (Role::empty(), false, "");
    while let Some((word, rest)) = cut(text, " ") {
        match word {
            "implicit" => role |= Role::IMPLICIT,
            "implicit-def" => role |= Role::IMPLICIT | Role::DEF,
            "def" => role |= Role::DEF,
            "early-clobber" => role |= Role::EARLY_CLOBBER,
            "undef" => is_undefined = true,
            "dead" | "killed" | "renamable" | "internal" | "debug-use" => {}
            _ if word.starts_with("target-flags(") => flags = word,
            _ => match read_type(word) {
                Some(ty) => return Ok(Term::Typed(ty, rest)),
                None => break,
            },
        }
        text = rest;
    }
    if ["@", "&", "%const.", "blockaddress("].iter().any(|start| text.starts_with(start)) {
        let (name, sum) = cut(text, " ").unwrap_or((text, "+ 0"));
        let offset = sum.replace(' ', "").parse().map_err(|_| Error::new(format!("`{sum}` is not an offset")))?;
        return Ok(Term::Symbol { flags, name, offset });
    }
    let known = (integer(text).map(Term::Number))
        .or_else(|| numbered(text, "%bb.").map(Term::Block))
        .or_else(|| numbered(text, "%jump-table.").map(Term::JumpTable))
        .or_else(|| numbered(text, "%stack.").map(|id| Term::Slot { is_fixed: false, id }))
        .or_else(|| numbered(text, "%fixed-stack.").map(|id| Term::Slot { is_fixed: true, id }));
    let (head, inner) = cut(text, "(").map_or((text, None), |(head, inner)| (head, inner.strip_suffix(')')));
    if known.is_some() || !text.starts_with(['%', '$']) || text.starts_with("%subreg.") {
        return Ok(known.unwrap_or(inner.map_or(Term::Word(text), |inner| Term::Applied(head, inner))));
    }
    let (head, class) = head.split_once(':').unwrap_or((head, ""));
    let (name, part) = head.split_once('.').unwrap_or((head, ""));
    if name.len() < 2 || text.contains('(') && inner.is_none() || name.contains(' ') {
        return Err(Error::new(format!("`{text}` is not a register")));
    }
    let unknown = |text| Error::new(format!("the type {text} is not supported"));
    let ty =
        inner.filter(|inner| !inner.starts_with("tied-def")).map(|text| read_type(text).ok_or_else(|| unknown(text)));
    Ok(Term::Register(Register { name, role, class, ty: ty.transpose()?, part, is_undefined }))
}
