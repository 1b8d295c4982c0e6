//! Resolves the references that the layout settles, and turns the others into relocations, as an assembler would.

use rustc_hash::FxHashMap;

use super::layout::{Layout, Place};
use crate::{Binding, Contents, Error, Reference, Section, Symbol, SymbolKind, Target};

/// What needs an entry in the symbol table.
#[derive(Clone, Copy)]
pub enum Referent {
    Symbol(u32),
    Part(u32),
    /// One of [`Relocations::libraries`].
    Library(u32),
}

pub struct Entry {
    pub offset: u64,
    pub addend: i64,
    pub kind: u32,
    pub referent: Referent,
}

pub struct Relocations {
    /// Beside [`Layout::parts`].
    pub entries: Vec<Vec<Entry>>,
    /// The routines that the module does not declare.
    pub libraries: Vec<&'static str>,
    /// Not zero for each symbol, and each part, that an entry names. The symbol table puts their indices here.
    pub symbol_numbers: Vec<u32>,
    pub part_numbers: Vec<u32>,
}

struct Relocator<'a> {
    layout: &'a Layout<'a>,
    file: &'a mut [u8],
    found: Relocations,
    libraries: FxHashMap<&'static str, Referent>,
    /// Filled for a function when one of its labels is first asked for.
    labels: FxHashMap<(u32, u32), u32>,
}

pub fn relocate(layout: &Layout<'_>, contents: &[(u32, Contents<'_>)], file: &mut [u8]) -> Result<Relocations, Error> {
    let found = Relocations {
        entries: layout.parts.iter().map(|_| Vec::new()).collect(),
        libraries: Vec::new(),
        symbol_numbers: vec![0; layout.symbols.len()],
        part_numbers: vec![0; layout.parts.len()],
    };
    let mut relocator =
        Relocator { layout, file, found, libraries: FxHashMap::default(), labels: FxHashMap::default() };
    for &(owner, contents) in contents {
        let Some(start) = layout.symbols[owner as usize].place else { continue };
        match contents {
            Contents::Code(fragment) => {
                for relocation in &fragment.relocations {
                    let place = start.plus(relocation.offset.into());
                    relocator.refer(owner, place, relocation.kind, relocation.target, relocation.addend)?;
                }
            }
            Contents::Data(data) => {
                for reference in &data.references {
                    relocator.refer_from_data(owner, start.plus(reference.offset as i64), reference)?;
                }
            }
        }
    }
    let symbols = layout
        .unwind
        .symbols
        .iter()
        .filter_map(|&(offset, symbol)| Some((offset, layout.symbols[symbol as usize].place?)));
    let mut fields: Vec<(u64, Place)> = layout.unwind.functions.iter().copied().chain(symbols).collect();
    // The linker reads these in order.
    fields.sort_by_key(|field| field.0);
    for (offset, function) in fields {
        let kind = layout.object.machine.relative[2].expect("a machine that unwinds has a 32-bit relative relocation");
        let place = Place { part: layout.unwind_part, offset };
        relocator.record(place, kind, Referent::Part(function.part), function.offset as i64);
    }
    Ok(relocator.found)
}

impl Relocator<'_> {
    fn record(&mut self, place: Place, kind: u32, referent: Referent, addend: i64) {
        match referent {
            Referent::Symbol(index) => self.found.symbol_numbers[index as usize] = 1,
            Referent::Part(index) => self.found.part_numbers[index as usize] = 1,
            Referent::Library(_) => {}
        }
        self.found.entries[place.part as usize].push(Entry { offset: place.offset, addend, kind, referent });
    }

    fn refer(&mut self, owner: u32, place: Place, kind: u32, target: Target, addend: i64) -> Result<(), Error> {
        let machine = self.layout.object.machine;
        let named = match target {
            Target::Library(name) => Some(self.library(name)),
            Target::Symbol(index) => {
                let index = self.layout.object.canonical(index);
                ((machine.needs_symbol)(kind) || !self.is_just_a_place(index, addend))
                    .then_some(Referent::Symbol(index))
            }
            Target::Pool | Target::Label { .. } => None,
        };
        if let Some(referent) = named {
            self.record(place, kind, referent, addend);
            return Ok(());
        }
        let target = self.place_of(owner, target)?.plus(addend);
        let distance = target.offset.wrapping_sub(place.offset) as i64;
        match (target.part == place.part).then(|| (machine.resolve)(kind, distance)).flatten() {
            Some(bits) => self.set_bits(place, &bits.to_le_bytes()),
            None => self.record(place, kind, Referent::Part(target.part), target.offset as i64),
        }
        Ok(())
    }

    fn refer_from_data(&mut self, owner: u32, place: Place, reference: &Reference) -> Result<(), Error> {
        let kind = self.layout.object.relocation_for(owner, reference)?;
        let mut addend = reference.addend;
        if let Some(minus) = reference.minus {
            let from = if kind.is_some() { place } else { self.place_of(owner, reference.target)? };
            addend = addend.wrapping_add_unsigned(from.offset.wrapping_sub(self.place_of(owner, minus)?.offset));
        }
        match kind {
            Some(kind) => self.refer(owner, place, kind, reference.target, addend)?,
            None => self.set_bits(place, &addend.to_le_bytes()[..usize::from(reference.size)]),
        }
        Ok(())
    }

    fn set_bits(&mut self, place: Place, bits: &[u8]) {
        self.file[self.layout.file_offset(place)..].iter_mut().zip(bits).for_each(|(byte, bits)| *byte |= bits);
    }

    /// Whether the symbol's section and offset tell the linker all that its name would.
    fn is_just_a_place(&self, index: u32, addend: i64) -> bool {
        let symbol = self.layout.object.symbol(index);
        // In a mergeable section, the offset picks the piece that is meant, so it must not include an addend.
        let keeps_piece =
            |place: Place| addend == 0 || self.layout.parts[place.part as usize].section.flags & Section::MERGE == 0;
        symbol.is_local()
            && !matches!(symbol.kind, SymbolKind::ThreadLocal | SymbolKind::IFunc)
            && self.layout.symbols[index as usize].place.is_some_and(keeps_piece)
    }

    fn place_of(&mut self, owner: u32, target: Target) -> Result<Place, Error> {
        let symbols = &self.layout.symbols;
        let place = match target {
            Target::Symbol(index) => symbols[self.layout.object.canonical(index) as usize].place,
            Target::Pool => symbols[owner as usize].pool,
            Target::Label { function, label: crate::fragment::START_LABEL } => symbols[function as usize].place,
            Target::Label { function, label } => {
                let placed = &symbols[function as usize];
                if let Some(fragment) = placed.fragment.filter(|_| !self.labels.contains_key(&(function, label))) {
                    self.labels.extend(fragment.labels.iter().map(|&(label, offset)| ((function, label), offset)));
                }
                placed.place.zip(self.labels.get(&(function, label))).map(|(start, &offset)| start.plus(offset.into()))
            }
            Target::Library(_) => None,
        };
        place.ok_or_else(|| Error::new(owner, "it refers to a label or a pool that is not in the output"))
    }

    fn library(&mut self, name: &'static str) -> Referent {
        let object = self.layout.object;
        *self.libraries.entry(name).or_insert_with(|| {
            let is_routine = |(index, symbol): (usize, &Symbol<'_>)| {
                let is_label = object.assembled.contains(&index) && symbol.binding == Binding::Local;
                (is_label || !symbol.is_local()) && *symbol.name == *name.as_bytes()
            };
            match object.symbols.iter().enumerate().position(is_routine) {
                Some(index) => Referent::Symbol(object.canonical(index as u32)),
                None => {
                    self.found.libraries.push(name);
                    Referent::Library(self.found.libraries.len() as u32 - 1)
                }
            }
        })
    }
}
