//! What assembling a module's or a function's own assembly text gives, before its names are matched with the module's.

mod merge;

pub use merge::{Merged, MergedContents};

use crate::{Binding, Cfi, SectionKind, SymbolKind, Target, Visibility};

#[derive(Debug, Default)]
pub struct Assembly {
    /// What goes into each section. For a function, the first stands for its own code and holds no bytes.
    pub pieces: Vec<Piece>,
    pub names: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PieceSection {
    pub name: String,
    pub kind: SectionKind,
    pub flags: u32,
    pub entry_size: u8,
    /// With whether the linker keeps only one group of this name.
    pub group: Option<(String, bool)>,
}

#[derive(Debug, Default)]
pub struct Piece {
    /// `None` for a function's own code.
    pub section: Option<PieceSection>,
    pub bytes: Vec<u8>,
    pub align: u8,
    /// By rising offset.
    pub fixups: Vec<Fixup>,
    pub cfi: Vec<(u32, Cfi)>,
    pub procedures: Vec<Procedure>,
}

/// A stretch of a piece that has an unwind entry.
#[derive(Clone, Debug)]
pub struct Procedure {
    pub code: std::ops::Range<u32>,
    /// Its part of [`Piece::cfi`].
    pub rules: std::ops::Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    pub offset: u32,
    pub field: Field,
    /// An index into [`Assembly::names`].
    pub name: u32,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug)]
pub enum Field {
    /// With its ELF relocation type.
    Instruction(u32),
    /// An address of this many bytes, or its distance from the field.
    Data { size: u8, relative: bool },
}

/// A symbol, with what the text says about it.
#[derive(Clone, Debug, Default)]
pub struct Name {
    /// Empty for a numbered label, and for an operand of inline assembly.
    pub text: String,
    pub meaning: Meaning,
    pub binding: Option<Binding>,
    pub visibility: Option<Visibility>,
    pub kind: Option<SymbolKind>,
    pub size: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Meaning {
    #[default]
    Undefined,
    Operand(Target),
    Label {
        piece: u32,
        offset: u32,
    },
    /// Another of [`Assembly::names`], which is no alias itself.
    Alias {
        name: u32,
        offset: i64,
    },
    /// The name of a version of another one.
    Version(u32),
    Common {
        size: u64,
        align: u8,
    },
}
