//! Chooses the ELF section and the alignment of each definition, as llc does.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use tercet_ir::{ComdatKind, CompoundKind, Error, Global, GlobalId, GlobalKind, Module, Result, Type};
use tercet_object::SectionKind::{self, Bits, FiniArray, InitArray, Note, PreinitArray, Zeros};
use tercet_object::{Binding, Data, Definition, Group, Reference, Section, Symbol, Target};

use super::Settings;

const READ: u32 = Section::ALLOCATE;
const WRITE: u32 = READ | Section::WRITE;

const TEXT: Section = Section::new(b".text", Bits, READ | Section::EXECUTE);
const READ_ONLY: Section = Section::new(b".rodata", Bits, READ);
const RELOCATED: Section = Section::new(b".data.rel.ro", Bits, WRITE);
const DATA: Section = Section::new(b".data", Bits, WRITE);
const BSS: Section = Section::new(b".bss", Zeros, WRITE);
const THREAD_DATA: Section = Section::new(b".tdata", Bits, WRITE | Section::THREAD_LOCAL);
const THREAD_BSS: Section = Section::new(b".tbss", Zeros, WRITE | Section::THREAD_LOCAL);
const INIT_ARRAY: Section = Section::new(b".init_array", InitArray, WRITE);
const FINI_ARRAY: Section = Section::new(b".fini_array", FiniArray, WRITE);

/// Assemblers give a section of one of these names, with or without a dot and more, this type and at least these flags.
const WELL_KNOWN: &[Section] = &[
    TEXT,
    DATA,
    BSS,
    THREAD_DATA,
    THREAD_BSS,
    INIT_ARRAY,
    FINI_ARRAY,
    Section::new(b".preinit_array", PreinitArray, WRITE),
    Section::new(b".sbss", Zeros, WRITE),
    Section::new(b".note", Note, READ),
];

pub struct Sections<'m> {
    module: &'m Module<'m>,
    settings: Settings,
    /// The sorted globals of `llvm.used`.
    retained: Vec<u32>,
    sections: Vec<Section<'m>>,
    shared: FxHashMap<Section<'m>, u32>,
    /// By character size and alignment, so that a name is made once.
    strings: FxHashMap<(u8, u8), Section<'m>>,
}

impl<'m> Sections<'m> {
    pub fn new(module: &'m Module<'m>, settings: &Settings, retained: Vec<u32>) -> Self {
        let (shared, strings) = Default::default();
        Self { module, settings: *settings, retained, sections: Vec::new(), shared, strings }
    }

    /// The sections, and a group for each comdat.
    pub fn finish(self, symbols: &[Symbol<'m>]) -> (Vec<Section<'m>>, Vec<Group<'m>>) {
        let comdats = self.module.comdats.iter();
        let mut groups: Vec<Group> = comdats
            .map(|comdat| Group { name: &comdat.name, symbol: None, deduplicated: comdat.kind == ComdatKind::Any })
            .collect();
        for (index, (global, symbol)) in (0..).zip(self.module.globals.iter().zip(symbols)) {
            let is_listed = symbol.binding != Binding::Private
                && matches!(symbol.definition, Definition::Code { .. } | Definition::Data { .. });
            if let Some(group) = global.comdat.map(|comdat| &mut groups[comdat as usize])
                && is_listed
                && *symbol.name == *group.name
            {
                group.symbol = Some(index);
            }
        }
        (self.sections, groups)
    }

    fn share(&mut self, section: &Section<'m>) -> u32 {
        if let Some(&index) = self.shared.get(section) {
            return index;
        }
        self.shared.insert(section.clone(), self.sections.len() as u32);
        self.sections.push(section.clone());
        self.sections.len() as u32 - 1
    }

    /// The section `usual`, or one like it for this global alone.
    fn choose(&mut self, index: u32, usual: &Section<'m>, alone: bool, retained: bool) -> u32 {
        let group = self.module.global(GlobalId(index)).comdat;
        if !alone && !retained && group.is_none() {
            return self.share(usual);
        }
        let flags = usual.flags | if retained { Section::RETAIN } else { 0 };
        self.sections.push(Section { named_after: Some(index), flags, group, ..usual.clone() });
        self.sections.len() as u32 - 1
    }

    /// The name that `#pragma clang section` has given to a variable's kind of section.
    fn renamed(&self, global: &Global<'_>, usual: &Section<'_>) -> Option<&'m [u8]> {
        let GlobalKind::Variable(variable) = global.kind else { return None };
        let attributes = &self.module.function_attributes[variable.attributes as usize];
        let key = match &*usual.name {
            b".bss" => "bss-section",
            b".data" => "data-section",
            b".data.rel.ro" => "relro-section",
            name if name.starts_with(b".rodata") => "rodata-section",
            _ => return None,
        };
        attributes.get(key).map(str::as_bytes).filter(|name| !name.is_empty())
    }

    /// The section that the global names, or else the one that suits `usual`.
    fn place(&mut self, index: u32, usual: &Section<'m>, alone: bool) -> Result<u32> {
        let global = self.module.global(GlobalId(index));
        if let Some(comdat) = global.comdat.map(|comdat| &self.module.comdats[comdat as usize]) {
            if !matches!(comdat.kind, ComdatKind::Any | ComdatKind::NoDeduplicate) {
                return Err(Error::new("ELF supports only the comdat kinds any and nodeduplicate"));
            }
            if comdat.name.contains(&0) {
                return Err(Error::new("a comdat's name cannot hold a zero byte"));
            }
        }
        let retained = self.retained.binary_search(&index).is_ok();
        let explicit = explicit_section(global).map(|name| (name, Bits));
        let Some((name, plain_kind)) = explicit.or_else(|| Some((self.renamed(global, usual)?, usual.kind))) else {
            return Ok(self.choose(index, usual, alone, retained));
        };
        if name.contains(&0) {
            return Err(Error::new("a section's name cannot hold a zero byte"));
        }
        let is_like =
            |known: &&Section| name.strip_prefix(&*known.name).is_some_and(|rest| matches!(rest, [] | [b'.', ..]));
        let (kind, flags) = WELL_KNOWN.iter().find(is_like).map_or((plain_kind, 0), |known| (known.kind, known.flags));
        if kind == Zeros && usual.kind != Zeros {
            return Err(Error::new(format!("the section \"{}\" can hold only zeros", name.escape_ascii())));
        }
        if flags & !usual.flags & Section::THREAD_LOCAL != 0 {
            return Err(Error::new(format!("the section \"{}\" is for thread-local variables", name.escape_ascii())));
        }
        let flags =
            flags | usual.flags & !(Section::MERGE | Section::STRINGS) | if retained { Section::RETAIN } else { 0 };
        Ok(self.share(&Section { group: global.comdat, ..Section::new(name, kind, flags) }))
    }

    /// For addresses that only the loader writes. Those of a function are dropped with it.
    pub fn relocated(&mut self, function: Option<u32>) -> u32 {
        match function {
            Some(index) => self.choose(index, &RELOCATED, self.settings.function_sections, false),
            None => self.share(&RELOCATED),
        }
    }

    pub fn function(&mut self, index: u32) -> Result<Definition> {
        let alone = self.settings.function_sections;
        let section = self.place(index, &TEXT, alone)?;
        let pool_section = self.choose(index, &READ_ONLY, alone, false);
        Ok(Definition::Code { section, align: self.module.global(GlobalId(index)).align.unwrap_or(0), pool_section })
    }

    pub fn variable(&mut self, index: u32, is_constant: bool, data: &Data<'_>, align: u8) -> Result<u32> {
        let global = self.module.global(GlobalId(index));
        let is_explicit = explicit_section(global).is_some();
        let usual = match (global.thread_local.is_some(), is_constant, data.is_zero()) {
            (true, _, true) => THREAD_BSS,
            (true, _, false) => THREAD_DATA,
            (_, false, true) => BSS,
            (_, false, false) => DATA,
            (_, true, true) if is_explicit => Section { kind: Zeros, ..READ_ONLY },
            _ if self.settings.pic && data.references.iter().any(|reference| self.needs_loader(reference)) => RELOCATED,
            _ if global.unnamed_addr && !is_explicit && data.references.is_empty() => {
                self.mergeable(global.ty, data, align).unwrap_or(READ_ONLY)
            }
            _ => READ_ONLY,
        };
        self.place(index, &usual, self.settings.data_sections && usual.flags & Section::MERGE == 0)
    }

    /// The section for the constructors or destructors of one priority.
    pub fn list(&mut self, kind: SectionKind, priority: u16, group: Option<u32>) -> u32 {
        let mut section = Section { group, ..if kind == InitArray { INIT_ARRAY } else { FINI_ARRAY } };
        if priority != u16::MAX {
            section.name.to_mut().extend(format!(".{priority}").bytes());
        }
        self.share(&section)
    }

    fn needs_loader(&self, reference: &Reference) -> bool {
        let may_move =
            |target| matches!(target, Target::Symbol(index) if !self.module.global(GlobalId(index)).dso_local);
        reference.minus.is_none_or(|minus| may_move(minus) || may_move(reference.target))
    }

    fn mergeable(&mut self, ty: Type, data: &Data<'_>, align: u8) -> Option<Section<'m>> {
        if let Some(width) = self.character_size(ty, data) {
            let section = self.strings.entry((width, align)).or_insert_with(|| Section {
                name: Cow::Owned(format!(".rodata.str{width}.{}", 1u64 << align).into_bytes()),
                ..Section::new(b"", Bits, READ | Section::MERGE | Section::STRINGS)
            });
            return Some(Section { entry_size: width, ..section.clone() });
        }
        let name: &[u8] = match data.size {
            // A linker may pack the entries, and so lose an alignment beyond their size.
            size if size < 1 << align => return None,
            4 => b".rodata.cst4",
            8 => b".rodata.cst8",
            16 => b".rodata.cst16",
            32 => b".rodata.cst32",
            _ => return None,
        };
        Some(Section { entry_size: data.size as u8, ..Section::new(name, Bits, READ | Section::MERGE) })
    }

    /// The size of the elements of an integer array whose only zero is its last element.
    fn character_size(&self, ty: Type, data: &Data<'_>) -> Option<u8> {
        let types = self.module.types();
        let (Some(CompoundKind::Array { len }), &[element @ (Type::I8 | Type::I16 | Type::I32)]) =
            (types.compound_kind(ty), types.members(ty))
        else {
            return None;
        };
        let width = element.bits() as usize / 8;
        let mut runs = data.runs();
        let ((0, bytes), None) = (runs.next().unwrap_or((0, &[])), runs.next()) else { return None };
        let length = bytes.chunks(width).take_while(|character| character.iter().any(|&byte| byte != 0)).count();
        (length as u64 + 1 == len).then_some(width as u8)
    }

    /// The base-2 logarithm of a variable's alignment.
    pub fn alignment(&self, global: &Global<'_>, size: u64) -> u8 {
        let types = self.module.types();
        let required = types.align(global.ty).ilog2() as u8;
        match global.align {
            // Something may walk such a section as an array, so it gets no padding beyond what is asked for.
            Some(align) if explicit_section(global).is_some() => align,
            Some(align) => align.max(required),
            None => {
                let mut element = global.ty;
                while let Some(CompoundKind::Array { .. }) = types.compound_kind(element) {
                    element = types.members(element)[0];
                }
                let preferred = match types.compound_kind(element) {
                    _ if size > 16 => 16,
                    Some(_) => 8,
                    None if element.is_int() => self.settings.machine.preferred_integer_align,
                    None => 1,
                };
                required.max(preferred.ilog2() as u8)
            }
        }
    }
}

fn explicit_section<'m>(global: &'m Global<'_>) -> Option<&'m [u8]> {
    global.section.as_deref().filter(|name| !name.is_empty())
}
