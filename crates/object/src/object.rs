//! The symbols and sections of one output file, which both writers read.

use std::borrow::Cow;

use crate::{Data, Fragment, Machine, Reference, Target};

#[derive(Clone, Debug)]
pub struct Object<'a> {
    pub machine: &'static Machine,
    pub file_name: &'a [u8],
    pub symbols: Vec<Symbol<'a>>,
    /// Only those that get contents are written, in the order of their first contents.
    pub sections: Vec<Section<'a>>,
    pub groups: Vec<Group<'a>>,
    /// The symbols that only assembly text names.
    pub assembled: std::ops::Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Symbol<'a> {
    /// Without the `.L` of a private symbol.
    pub name: Cow<'a, [u8]>,
    pub binding: Binding,
    pub visibility: Visibility,
    pub kind: SymbolKind,
    pub definition: Definition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Local, and in the symbol table only if a relocation must name it.
    Private,
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default = 0,
    Hidden = 2,
    Protected = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Unknown = 0,
    Variable = 1,
    Function = 2,
    ThreadLocal = 6,
    IFunc = 10,
    /// AArch64: a function that keeps more registers than lazy binding would. The top bit goes in `st_other`.
    Variant = 0x82,
}

/// Alignments are base-2 logarithms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The symbol is written only if something refers to it.
    Undefined,
    /// Another index for this symbol, which has the same name.
    Same(u32),
    Code {
        section: u32,
        align: u8,
        pool_section: u32,
    },
    Data {
        section: u32,
        align: u8,
    },
    Common {
        size: u64,
        align: u8,
    },
    /// An address relative to a symbol with code or data. With no `size`, it has that symbol's.
    Alias {
        base: u32,
        offset: i64,
        size: Option<u64>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section<'a> {
    pub name: Cow<'a, [u8]>,
    /// A symbol whose name is added to `name`, after a dot.
    pub named_after: Option<u32>,
    pub kind: SectionKind,
    /// ELF's flags, but for that of a group's member.
    pub flags: u32,
    pub entry_size: u8,
    pub group: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SectionKind {
    Bits = 1,
    Note = 7,
    Zeros = 8,
    InitArray = 14,
    FiniArray = 15,
    PreinitArray = 16,
}

#[derive(Clone, Debug)]
pub struct Group<'a> {
    pub name: &'a [u8],
    /// The symbol of that name, if one is defined.
    pub symbol: Option<u32>,
    /// Whether the linker keeps only one group of this name.
    pub deduplicated: bool,
}

/// What a symbol that is defined as code or data holds.
#[derive(Clone, Copy, Debug)]
pub enum Contents<'a> {
    Code(&'a Fragment),
    Data(&'a Data<'a>),
}

/// Something that cannot be written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The symbol at fault.
    pub symbol: u32,
    pub message: String,
}

impl Error {
    #[cold]
    pub(crate) fn new(symbol: u32, message: impl Into<String>) -> Self {
        Self { symbol, message: message.into() }
    }
}

impl<'a> Section<'a> {
    pub const WRITE: u32 = 1;
    pub const ALLOCATE: u32 = 2;
    pub const EXECUTE: u32 = 4;
    pub const MERGE: u32 = 0x10;
    pub const STRINGS: u32 = 0x20;
    pub const THREAD_LOCAL: u32 = 0x400;
    pub const RETAIN: u32 = 0x20_0000;

    pub const fn new(name: &'a [u8], kind: SectionKind, flags: u32) -> Self {
        Self { name: Cow::Borrowed(name), named_after: None, kind, flags, entry_size: 0, group: None }
    }
}

impl Symbol<'_> {
    pub fn is_local(&self) -> bool {
        matches!(self.binding, Binding::Private | Binding::Local)
    }

    pub(crate) fn write_name(&self, out: &mut Vec<u8>) {
        if self.binding == Binding::Private {
            out.extend_from_slice(b".L");
        }
        out.extend_from_slice(&self.name);
    }
}

impl Object<'_> {
    pub(crate) fn symbol(&self, index: u32) -> &Symbol<'_> {
        &self.symbols[index as usize]
    }

    /// Follows [`Definition::Same`].
    pub(crate) fn canonical(&self, index: u32) -> u32 {
        if let Definition::Same(other) = self.symbol(index).definition { other } else { index }
    }

    pub(crate) fn write_section_name(&self, section: &Section<'_>, out: &mut Vec<u8>) {
        out.extend_from_slice(&section.name);
        if let Some(symbol) = section.named_after {
            out.push(b'.');
            self.symbol(symbol).write_name(out);
        }
    }

    /// The section that holds a target of a reference, if this file says.
    pub(crate) fn section_of(&self, target: Target) -> Option<u32> {
        let (Target::Symbol(symbol) | Target::Label { function: symbol, .. }) = target else { return None };
        match self.symbol(symbol).definition {
            Definition::Code { section, .. } | Definition::Data { section, .. } => Some(section),
            Definition::Same(base) | Definition::Alias { base, .. } => self.section_of(Target::Symbol(base)),
            Definition::Undefined | Definition::Common { .. } => None,
        }
    }

    /// The relocation type for a reference in this symbol's data; `None` for a difference that needs no relocation.
    pub(crate) fn relocation_for(&self, owner: u32, reference: &Reference) -> Result<Option<u32>, Error> {
        let mut kinds = &self.machine.absolute;
        if let Some(minus) = reference.minus {
            let section = self.section_of(minus);
            // The linker moves the parts of a mergeable section apart.
            let is_rigid = section.is_some_and(|index| self.sections[index as usize].flags & Section::MERGE == 0);
            let is_own = section == self.section_of(Target::Symbol(owner));
            let is_weak =
                matches!(reference.target, Target::Symbol(index) if self.symbol(index).binding == Binding::Weak);
            if is_rigid && section == self.section_of(reference.target) && !(is_own && is_weak) {
                return Ok(None);
            }
            if !is_own {
                return Err(Error::new(owner, "a difference of addresses in two other sections is not supported"));
            }
            kinds = &self.machine.relative;
        }
        let too_narrow = || Error::new(owner, format!("an address does not fit in {} bits", 8 * reference.size));
        kinds[reference.size.ilog2() as usize].ok_or_else(too_narrow).map(Some)
    }
}
