//! Adds assembled text to an object: each piece becomes a private symbol, and each label an alias into one.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Assembly, Field, Meaning, Name, Piece, PieceSection};
use crate::{
    Binding, Contents, Data, Definition, Fragment, Group, Object, Reference, Relocation, Section, Symbol, SymbolKind,
    Target, Visibility,
};

/// What one [`Assembly`] adds.
#[derive(Debug, Default)]
pub struct Merged<'a> {
    pub contents: Vec<(u32, MergedContents<'a>)>,
    /// For the code of the function that it belongs to.
    pub relocations: Vec<Relocation>,
}

#[derive(Debug)]
pub enum MergedContents<'a> {
    Code(Box<Fragment>),
    Data(Data<'a>),
}

impl MergedContents<'_> {
    pub fn borrowed(&self) -> Contents<'_> {
        match self {
            Self::Code(fragment) => Contents::Code(fragment),
            Self::Data(data) => Contents::Data(data),
        }
    }
}

struct Merger<'o, 'a> {
    object: &'o mut Object<'a>,
    /// By whether it is private, and its name.
    symbols: FxHashMap<(bool, Cow<'a, [u8]>), u32>,
    /// By name and group.
    sections: FxHashMap<(Vec<u8>, Option<u32>), u32>,
}

impl<'a> Object<'a> {
    /// Each unit comes with its function's symbol, if it has one. The result runs beside them.
    pub fn merge(&mut self, units: &[(Option<u32>, &'a Assembly)]) -> Result<Vec<Merged<'a>>, String> {
        let key = |index: u32| &self.symbols[index as usize];
        let symbols = (0..self.symbols.len() as u32)
            .map(|index| ((key(index).binding == Binding::Private, key(index).name.clone()), self.canonical(index)))
            .collect();
        let sections = (0..).zip(&self.sections).map(|(index, section)| {
            let mut name = Vec::new();
            self.write_section_name(section, &mut name);
            ((name, section.group), index)
        });
        let first = self.symbols.len();
        let mut merger = Merger { symbols, sections: sections.collect(), object: self };
        let mut all = Vec::new();
        for &(function, unit) in units {
            let targets: Vec<Target> = unit.names.iter().map(|name| merger.target(name)).collect();
            let mut merged = Merged::default();
            let starts = unit.pieces.iter().map(|piece| merger.piece(piece, function, &targets, &mut merged));
            let starts = starts.collect::<Result<Vec<u32>, String>>()?;
            unit.names.iter().zip(&targets).try_for_each(|(name, &target)| merger.define(name, target, &starts))?;
            all.push((merged, targets));
        }
        // An alias may stand for what a later unit defines.
        for ((_, unit), (_, targets)) in units.iter().zip(&all) {
            unit.names.iter().zip(targets).try_for_each(|(name, &target)| merger.alias(name, target, targets))?;
        }
        self.assembled = first..self.symbols.len();
        Ok(all.into_iter().map(|(merged, _)| merged).collect())
    }
}

impl<'a> Merger<'_, 'a> {
    fn add(&mut self, name: &'a [u8], binding: Binding, definition: Definition) -> u32 {
        let (name, visibility) = (Cow::Borrowed(name), Visibility::Default);
        self.object.symbols.push(Symbol { name, binding, visibility, kind: SymbolKind::Unknown, definition });
        self.object.symbols.len() as u32 - 1
    }

    fn target(&mut self, name: &'a Name) -> Target {
        let private = name.text.strip_prefix(".L");
        let text = private.unwrap_or(&name.text).as_bytes();
        let key = (private.is_some(), Cow::Borrowed(text));
        Target::Symbol(match (name.meaning, self.symbols.get(&key)) {
            (Meaning::Operand(target), _) => return target,
            _ if name.text.is_empty() => self.add(b"", Binding::Private, Definition::Undefined),
            (_, Some(&known)) => known,
            _ => {
                let index =
                    self.add(text, if key.0 { Binding::Private } else { Binding::Global }, Definition::Undefined);
                self.symbols.insert(key, index);
                index
            }
        })
    }

    fn section(&mut self, wanted: &'a PieceSection) -> u32 {
        let groups = &mut self.object.groups;
        let group = wanted.group.as_ref().map(|&(ref name, deduplicated)| {
            groups.iter().position(|group| group.name == name.as_bytes()).unwrap_or_else(|| {
                groups.push(Group { name: name.as_bytes(), symbol: None, deduplicated });
                groups.len() - 1
            }) as u32
        });
        let sections = &mut self.object.sections;
        let index = *self.sections.entry((wanted.name.clone().into_bytes(), group)).or_insert_with(|| {
            let plain = Section::new(wanted.name.as_bytes(), wanted.kind, wanted.flags);
            sections.push(Section { entry_size: wanted.entry_size, group, ..plain });
            sections.len() as u32 - 1
        });
        sections[index as usize].flags |= wanted.flags & !(Section::MERGE | Section::STRINGS);
        index
    }

    /// Returns the symbol at the piece's start.
    fn piece(
        &mut self,
        piece: &'a Piece,
        function: Option<u32>,
        targets: &[Target],
        merged: &mut Merged<'a>,
    ) -> Result<u32, String> {
        let Some(wanted) = &piece.section else {
            merged.relocations = self.relocations(piece, targets)?;
            return function.ok_or_else(|| "module-level assembly has no function".to_owned());
        };
        let (section, first) = (self.section(wanted), self.object.symbols.len() as u32);
        if self.object.sections[section as usize].flags & Section::EXECUTE == 0 {
            let mut data = Data::zeros(piece.bytes.len() as u64);
            data.put_borrowed(0, &piece.bytes);
            for fixup in &piece.fixups {
                let Field::Data { size, relative } = fixup.field else {
                    return Err(format!("an instruction in {}, which is not executable, names a symbol", wanted.name));
                };
                data.references.push(Reference {
                    offset: fixup.offset.into(),
                    size,
                    target: targets[fixup.name as usize],
                    minus: relative.then_some(Target::Symbol(first)),
                    addend: fixup.addend.wrapping_sub(if relative { fixup.offset.into() } else { 0 }),
                });
            }
            if !data.is_zero() && self.object.sections[section as usize].kind == crate::SectionKind::Zeros {
                return Err(format!("the section {} can hold only zeros", wanted.name));
            }
            self.add(b"", Binding::Private, Definition::Data { section, align: piece.align });
            merged.contents.push((first, MergedContents::Data(data)));
            return Ok(first);
        }
        // A fragment has one unwind entry at most, so the code is cut around each procedure.
        let mut relocations = self.relocations(piece, targets)?.into_iter().peekable();
        let cuts = piece.procedures.iter().flat_map(|own| [(own.code.start, None), (own.code.end, Some(&own.rules))]);
        let (mut start, mut align) = (0, piece.align);
        for (end, rules) in cuts.chain([(piece.bytes.len() as u32, None)]) {
            let own = std::iter::from_fn(|| relocations.next_if(|relocation| relocation.offset < end));
            let cfi = rules.iter().flat_map(|&rules| &piece.cfi[rules.clone()]);
            let fragment = Fragment {
                code: piece.bytes[start as usize..end as usize].to_vec(),
                relocations: own.map(|own| Relocation { offset: own.offset - start, ..own }).collect(),
                unwinds: rules.is_some(),
                cfi: cfi.map(|&(offset, rule)| (offset - start, rule)).collect(),
                ..Fragment::default()
            };
            let symbol = self.add(b"", Binding::Private, Definition::Code { section, align, pool_section: section });
            merged.contents.push((symbol, MergedContents::Code(Box::new(fragment))));
            (start, align) = (end, 0);
        }
        Ok(first)
    }

    fn relocations(&self, piece: &Piece, targets: &[Target]) -> Result<Vec<Relocation>, String> {
        let machine = self.object.machine;
        let relocations = piece.fixups.iter().map(|fixup| {
            let kind = match fixup.field {
                Field::Instruction(kind) => kind,
                Field::Data { size, relative } => {
                    let kinds = if relative { machine.relative } else { machine.absolute };
                    kinds[size.ilog2() as usize].ok_or("an address does not fit in a byte")?
                }
            };
            Ok(Relocation { offset: fixup.offset, kind, target: targets[fixup.name as usize], addend: fixup.addend })
        });
        relocations.collect()
    }

    fn set_definition(&mut self, name: &Name, index: u32, definition: Definition) -> Result<(), String> {
        let symbol = &mut self.object.symbols[index as usize];
        if std::mem::replace(&mut symbol.definition, definition) != Definition::Undefined {
            return Err(format!("the symbol {:?} is defined twice", name.text));
        }
        let is_exported = name.binding.is_some() || matches!(definition, Definition::Common { .. });
        if symbol.binding == Binding::Global && !is_exported {
            symbol.binding = Binding::Local;
        }
        Ok(())
    }

    fn define(&mut self, name: &Name, target: Target, starts: &[u32]) -> Result<(), String> {
        let Target::Symbol(index) = target else { return Ok(()) };
        let symbol = &mut self.object.symbols[index as usize];
        if symbol.binding != Binding::Weak && !name.text.starts_with(".L") {
            symbol.binding = name.binding.unwrap_or(symbol.binding);
        }
        symbol.visibility = name.visibility.unwrap_or(symbol.visibility);
        symbol.kind = name.kind.unwrap_or(symbol.kind);
        match name.meaning {
            Meaning::Label { piece, offset } => {
                let base = starts[piece as usize];
                let section = self.object.section_of(Target::Symbol(base));
                let section = section.map(|section| &self.object.sections[section as usize]);
                if section.is_some_and(|section| section.flags & Section::THREAD_LOCAL != 0) {
                    self.object.symbols[index as usize].kind = SymbolKind::ThreadLocal;
                }
                let size = name.size.or(Some(0));
                self.set_definition(name, index, Definition::Alias { base, offset: offset.into(), size })
            }
            Meaning::Common { size, align } => self.set_definition(name, index, Definition::Common { size, align }),
            _ => Ok(()),
        }
    }

    fn alias(&mut self, name: &'a Name, target: Target, targets: &[Target]) -> Result<(), String> {
        let (other, offset) = match name.meaning {
            Meaning::Alias { name, offset } => (targets[name as usize], offset),
            Meaning::Version(name) => (targets[name as usize], 0),
            _ => {
                let is_missing = |index: u32| self.object.symbol(index).definition == Definition::Undefined;
                let is_missing = matches!(target, Target::Symbol(index) if is_missing(index));
                let is_label = name.text.starts_with(".L");
                return if is_label && is_missing { Err(format!("{} is not defined", name.text)) } else { Ok(()) };
            }
        };
        let refusal = || format!("{:?} must stand for a symbol with code or data", name.text);
        let (Target::Symbol(index), Target::Symbol(other)) = (target, other) else { return Err(refusal()) };
        let (original, is_version) =
            (self.object.symbols[other as usize].clone(), matches!(name.meaning, Meaning::Version(_)));
        let definition = match original.definition {
            Definition::Code { .. } | Definition::Data { .. } => {
                Definition::Alias { base: other, offset, size: name.size }
            }
            Definition::Alias { base, offset: within, size } => {
                Definition::Alias { base, offset: offset.wrapping_add(within), size: name.size.or(size) }
            }
            Definition::Undefined if is_version => {
                self.object.symbols[other as usize].name = name.text.replace("@@@", "@").into_bytes().into();
                return Ok(());
            }
            Definition::Undefined if offset == 0 && index != other => Definition::Same(other),
            _ => return Err(refusal()),
        };
        self.set_definition(name, index, definition)?;
        let symbol = &mut self.object.symbols[index as usize];
        symbol.kind = name.kind.unwrap_or(original.kind);
        if is_version {
            (symbol.binding, symbol.name) = (original.binding, name.text.replace("@@@", "@@").into_bytes().into());
        }
        Ok(())
    }
}
