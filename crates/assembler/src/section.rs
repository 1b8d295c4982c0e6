//! The directives that change the section.

use tercet_object::SectionKind::{Bits, FiniArray, InitArray, Note, PreinitArray, Zeros};
use tercet_object::assembly::{Piece, PieceSection};
use tercet_object::{Section, SectionKind};

use crate::{Assembler, Result};

const DATA: u32 = Section::ALLOCATE | Section::WRITE;
const CODE: u32 = Section::ALLOCATE | Section::EXECUTE;

/// What a section of one of these names, with or without a dot and more, is if the directive does not say.
const WELL_KNOWN: [(&str, SectionKind, u32); 12] = [
    (".text", Bits, CODE),
    (".init", Bits, CODE),
    (".fini", Bits, CODE),
    (".rodata", Bits, Section::ALLOCATE),
    (".data", Bits, DATA),
    (".bss", Zeros, DATA),
    (".tdata", Bits, DATA | Section::THREAD_LOCAL),
    (".tbss", Zeros, DATA | Section::THREAD_LOCAL),
    (".init_array", InitArray, DATA),
    (".fini_array", FiniArray, DATA),
    (".preinit_array", PreinitArray, DATA),
    (".note", Note, 0),
];

pub(crate) fn named(name: &str) -> PieceSection {
    let is_like = |known: &str| name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    let (_, kind, flags) = WELL_KNOWN.into_iter().find(|known| is_like(known.0)).unwrap_or(("", Bits, 0));
    PieceSection { name: name.to_owned(), kind, flags, entry_size: 0, group: None }
}

impl Assembler {
    pub(crate) fn enter(&mut self, section: PieceSection) {
        let is_same = |known: &Option<PieceSection>| {
            known.as_ref().is_some_and(|known| known.name == section.name && known.group == section.group)
        };
        let known = self.pieces.iter().position(|piece| is_same(&piece.section));
        let index = known.or(is_same(&self.own_section).then_some(0)).unwrap_or_else(|| {
            self.pieces.push(Piece { section: Some(section), ..Piece::default() });
            self.pieces.len() - 1
        });
        self.current = [index, self.current[0]];
    }

    /// `None` if the word is not a directive of this kind.
    pub(crate) fn section_directive(&mut self, word: &str, operands: &[&str]) -> Option<Result<()>> {
        match (word, operands) {
            (".text" | ".data" | ".bss", []) => self.enter(named(word)),
            (".previous", []) => self.current.reverse(),
            (".popsection", []) => match self.pushed.pop() {
                Some(earlier) => self.current = earlier,
                None => return Some(Err("no .pushsection comes before it".to_owned())),
            },
            (".section" | ".pushsection", [name, rest @ ..]) => {
                self.pushed.extend((word == ".pushsection").then_some(self.current));
                return Some(self.describe(name, rest).map(|section| self.enter(section)));
            }
            _ => return None,
        }
        Some(Ok(()))
    }

    fn describe(&mut self, name: &str, operands: &[&str]) -> Result<PieceSection> {
        let mut section = named(name.trim_matches('"'));
        if section.name.is_empty() || section.name.contains('\0') {
            return Err("a section's name is expected".to_owned());
        }
        let mut operands = operands.iter().map(|operand| operand.trim_matches('"'));
        let letters = operands.next().unwrap_or_default();
        for letter in letters.chars() {
            section.flags |= match letter {
                'a' => Section::ALLOCATE,
                'w' => Section::WRITE,
                'x' => Section::EXECUTE,
                'M' => Section::MERGE,
                'S' => Section::STRINGS,
                'T' => Section::THREAD_LOCAL,
                'R' => Section::RETAIN,
                'G' | '?' => 0,
                _ => return Err(format!("the section flag {letter:?} is not supported")),
            };
        }
        section.kind = match operands.next().map(|kind| kind.trim_start_matches(['@', '%'])) {
            None => section.kind,
            Some("progbits") => Bits,
            Some("nobits") => Zeros,
            Some("note") => Note,
            Some("init_array") => InitArray,
            Some("fini_array") => FiniArray,
            Some("preinit_array") => PreinitArray,
            Some(other) => return Err(format!("the section type {other:?} is not supported")),
        };
        if section.kind == Zeros && section.flags & Section::EXECUTE != 0 {
            return Err("a section of zeros cannot be executable".to_owned());
        }
        if letters.contains('M') {
            let size = self.symbols.constant(operands.next().unwrap_or_default())?;
            section.entry_size = size.try_into().map_err(|_| "the entries are too large")?;
        }
        if letters.contains('G') {
            let group = operands.next().ok_or("a group's name is expected")?;
            section.group = Some((group.to_owned(), operands.next() == Some("comdat")));
        }
        Ok(section)
    }
}
