//! Gives everything its offset in a section, and each section its offset in the file.

use super::unwind::UnwindTable;
use crate::file::{MAX_FILE_SIZE, TOO_LARGE, zeroed_file};
use crate::{Contents, Definition, Error, Fragment, Object, Section, SectionKind};

pub const FILE_HEADER_SIZE: usize = 64;

const MAX_SECTION_SIZE: u64 = 1 << 62;

static UNWIND_SECTION: Section = Section::new(b".eh_frame", SectionKind::Bits, Section::ALLOCATE);
static STACK_NOTE: Section = Section::new(b".note.GNU-stack", SectionKind::Bits, 0);

/// An offset in one of [`Layout::parts`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub part: u32,
    pub offset: u64,
}

impl Place {
    pub fn plus(self, bytes: i64) -> Self {
        Self { offset: self.offset.wrapping_add_signed(bytes), ..self }
    }
}

/// A section that is written.
pub struct Part<'a> {
    pub section: &'a Section<'a>,
    pub size: u64,
    pub align: u8,
    pub file_offset: usize,
    /// In an executable section, whether the last contents were code.
    in_code: Option<bool>,
}

#[derive(Clone, Copy, Default)]
pub struct Placed<'a> {
    pub place: Option<Place>,
    pub size: u64,
    pub pool: Option<Place>,
    pub fragment: Option<&'a Fragment>,
}

pub struct Layout<'a> {
    pub object: &'a Object<'a>,
    pub parts: Vec<Part<'a>>,
    /// Beside [`Object::symbols`].
    pub symbols: Vec<Placed<'a>>,
    /// Each place where code (true) or data starts in an executable section.
    pub mappings: Vec<(Place, bool)>,
    pub unwind: UnwindTable,
    pub unwind_part: u32,
    part_of_section: Vec<Option<u32>>,
    /// The gaps before functions.
    padding: Vec<(Place, u64)>,
    contents_end: usize,
}

impl<'a> Layout<'a> {
    pub fn new(object: &'a Object<'a>, contents: &[(u32, Contents<'a>)]) -> Result<Self, Error> {
        let mut layout = Self {
            object,
            parts: Vec::new(),
            symbols: vec![Placed::default(); object.symbols.len()],
            mappings: Vec::new(),
            unwind: UnwindTable::default(),
            unwind_part: 0,
            part_of_section: vec![None; object.sections.len()],
            padding: Vec::new(),
            contents_end: FILE_HEADER_SIZE,
        };
        let mut stored = 0;
        for &(symbol, contents) in contents {
            layout.symbols[symbol as usize] = layout.place(symbol, contents, &mut stored)?;
        }
        for (index, symbol) in object.symbols.iter().enumerate() {
            if let Definition::Alias { base, offset, size } = symbol.definition {
                let base = layout.symbols[base as usize];
                let place = base.place.map(|place| place.plus(offset));
                layout.symbols[index] = Placed { place, size: size.unwrap_or(base.size), ..Placed::default() };
            }
        }
        layout.add_part(&STACK_NOTE, 0, 0);
        if !layout.unwind.bytes.is_empty() {
            layout.unwind_part = layout.add_part(&UNWIND_SECTION, layout.unwind.bytes.len() as u64, 3);
        }
        for part in &mut layout.parts {
            // Nothing maps a relocatable object, so its sections need no more alignment in the file than their fields.
            part.file_offset = layout.contents_end.next_multiple_of(1 << part.align.min(4));
            if part.section.kind != SectionKind::Zeros {
                layout.contents_end = part.file_offset + part.size as usize;
            }
        }
        Ok(layout)
    }

    fn add_part(&mut self, section: &'a Section<'a>, size: u64, align: u8) -> u32 {
        self.parts.push(Part { section, size, align, file_offset: 0, in_code: None });
        self.parts.len() as u32 - 1
    }

    /// `stored` counts the bytes that the file must hold.
    fn place(&mut self, symbol: u32, contents: Contents<'a>, stored: &mut u64) -> Result<Placed<'a>, Error> {
        let too_large = || Error::new(symbol, TOO_LARGE);
        match (self.object.symbol(symbol).definition, contents) {
            (Definition::Code { section, align, pool_section }, Contents::Code(fragment)) => {
                let size = fragment.code.len() as u64;
                let place =
                    self.reserve(section, size, align.max(fragment.align), true, stored).ok_or_else(too_large)?;
                let mut pool = None;
                if !fragment.pool.is_empty() {
                    let place =
                        self.reserve(pool_section, fragment.pool.len() as u64, fragment.pool_align, false, stored);
                    pool = Some(place.ok_or_else(too_large)?);
                }
                if fragment.unwinds {
                    self.unwind.add(&self.object.machine.unwinding, place, fragment);
                }
                Ok(Placed { place: Some(place), size, pool, fragment: Some(fragment) })
            }
            (Definition::Data { section, align }, Contents::Data(data)) => {
                let place = self.reserve(section, data.size, align, false, stored).ok_or_else(too_large)?;
                Ok(Placed { place: Some(place), size: data.size, ..Placed::default() })
            }
            _ => Err(Error::new(symbol, "the contents do not suit the symbol's definition")),
        }
    }

    fn reserve(&mut self, section: u32, size: u64, align: u8, is_code: bool, stored: &mut u64) -> Option<Place> {
        let known = self.part_of_section[section as usize];
        let index = known.unwrap_or_else(|| self.add_part(&self.object.sections[section as usize], 0, 0));
        self.part_of_section[section as usize] = Some(index);
        let part = &mut self.parts[index as usize];
        let end = Place { part: index, offset: part.size };
        let start = Place { offset: end.offset.next_multiple_of(1 << align), ..end };
        part.size = start.offset.checked_add(size).filter(|&size| size <= MAX_SECTION_SIZE)?;
        part.align = part.align.max(align);
        if part.section.kind != SectionKind::Zeros {
            *stored = Some(*stored + (part.size - end.offset)).filter(|&stored| stored <= MAX_FILE_SIZE)?;
        }
        let executes = part.section.flags & Section::EXECUTE != 0;
        if (is_code || executes && part.section.kind != SectionKind::Zeros) && start != end {
            self.padding.push((end, start.offset - end.offset));
        }
        let is_mapped = self.object.machine.mapping_symbols && executes;

        if is_mapped && part.in_code.replace(is_code) != Some(is_code) {
            self.mappings.push((start, is_code));
        }
        Some(start)
    }

    pub fn file_offset(&self, place: Place) -> usize {
        self.parts[place.part as usize].file_offset + place.offset as usize
    }

    /// The file as far as the end of the sections' contents, with room for the tables.
    pub fn copy(&self, contents: &[(u32, Contents<'_>)]) -> Result<Vec<u8>, Error> {
        let relocations = contents.iter().map(|(_, contents)| match contents {
            Contents::Code(fragment) => fragment.relocations.len() + 1,
            Contents::Data(data) => data.references.len(),
        });
        let tables = 24 * relocations.sum::<usize>() + 256 * self.parts.len() + 96 * self.symbols.len() + 1024;
        let end = |&symbol: &u32| {
            let placed = &self.symbols[symbol as usize];
            let stored =
                placed.place.filter(|place| self.parts[place.part as usize].section.kind != SectionKind::Zeros);
            stored.map(|place| place.offset + placed.size)
        };
        let furthest = || contents.iter().map(|content| content.0).max_by_key(end).unwrap_or(u32::MAX);
        let mut file = zeroed_file(self.contents_end as u64, tables).map_err(|cause| Error::new(furthest(), cause))?;
        let mut put = |place: Option<Place>, offset: u64, bytes: &[u8]| {
            if let Some(place) = place {
                file[self.file_offset(place) + offset as usize..][..bytes.len()].copy_from_slice(bytes);
            }
        };
        for &(symbol, contents) in contents {
            let placed = &self.symbols[symbol as usize];
            match contents {
                Contents::Code(fragment) => {
                    put(placed.place, 0, &fragment.code);
                    put(placed.pool, 0, &fragment.pool);
                }
                Contents::Data(data) => data.runs().for_each(|(offset, bytes)| put(placed.place, offset, bytes)),
            }
        }
        for &(place, size) in &self.padding {
            (size % 4..size).step_by(4).for_each(|offset| put(Some(place), offset, &self.object.machine.no_op));
        }
        put(Some(Place { part: self.unwind_part, offset: 0 }), 0, &self.unwind.bytes);
        Ok(file)
    }
}
