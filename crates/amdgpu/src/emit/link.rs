//! Turns the one relocatable object of a module into a code object that the runtime can load.
//!
//! Every byte has the same offset in the file as its address. There are three segments: read-only, code and writable.

use object::elf::*;
use object::read::elf::{ElfFile64, FileHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionFlags, SectionKind,
    SymbolIndex, SymbolSection,
};
use rustc_hash::FxHashMap;
use tercet_ir::{Error, Result};
use tercet_object::zeroed_file;

use super::{ABS64, GOTPCREL32_HI, GOTPCREL32_LO, REL32, REL32_HI, REL32_LO, REL64, link_debug};

const RELATIVE64: u64 = 13;
const PAGE: u64 = 4096;
const HEADER_SIZE: u64 = 64;
const SEGMENT_COUNT: u64 = 5;
const SEGMENT_SIZE: u64 = 56;
const ENTRY_SIZE: u64 = 24;
const DYNAMIC_ENTRIES: u64 = 9;

/// The sections of the output, in order. Their numbers are one higher.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Note,
    Symbols,
    Hash,
    Names,
    Relocations,
    Constants,
    Code,
    Dynamic,
    Table,
    Data,
    Zeros,
    SectionNames,
}

const READ: u32 = SHF_ALLOC;
const WRITE: u32 = SHF_ALLOC | SHF_WRITE;
/// A part with its name, type, flags, the part that it is linked to and the size of its entries.
type Header = (Part, &'static str, u32, u32, Option<Part>, u64);
#[rustfmt::skip]
const PARTS: [Header; 12] = [
    (Part::Note,         ".note",     SHT_NOTE,     READ,                 None,                0),
    (Part::Symbols,      ".dynsym",   SHT_DYNSYM,   READ,                 Some(Part::Names),   ENTRY_SIZE),
    (Part::Hash,         ".hash",     SHT_HASH,     READ,                 Some(Part::Symbols), 4),
    (Part::Names,        ".dynstr",   SHT_STRTAB,   READ,                 None,                0),
    (Part::Relocations,  ".rela.dyn", SHT_RELA,     READ,                 Some(Part::Symbols), ENTRY_SIZE),
    (Part::Constants,    ".rodata",   SHT_PROGBITS, READ,                 None,                0),
    (Part::Code,         ".text",     SHT_PROGBITS, READ | SHF_EXECINSTR, None,                0),
    (Part::Dynamic,      ".dynamic",  SHT_DYNAMIC,  WRITE,                Some(Part::Names),   16),
    (Part::Table,        ".got",      SHT_PROGBITS, WRITE,                None,                0),
    (Part::Data,         ".data",     SHT_PROGBITS, WRITE,                None,                0),
    (Part::Zeros,        ".bss",      SHT_NOBITS,   WRITE,                None,                0),
    (Part::SectionNames, ".shstrtab", SHT_STRTAB,   0,                    None,                0),
];

#[derive(Clone, Copy, Default)]
struct Extent {
    start: u64,
    size: u64,
    align: u64,
}

type Input<'a> = ElfFile64<'a, LittleEndian>;

struct Linker<'a> {
    input: Input<'a>,
    extents: [Extent; PARTS.len()],
    /// For each section of the input, its part and its offset in that.
    places: FxHashMap<usize, (Part, u64)>,
    /// The symbols that the loader sees, and those with an entry in the table.
    dynamic: Vec<SymbolIndex>,
    entries: FxHashMap<SymbolIndex, u64>,
    file: Vec<u8>,
}

fn fields(values: &[(u64, usize)]) -> Vec<u8> {
    values.iter().flat_map(|&(value, size)| value.to_le_bytes().into_iter().take(size)).collect()
}

fn malformed(error: object::Error) -> Error {
    Error::new(format!("the object cannot be linked: {error}"))
}

pub fn link(bytes: &[u8]) -> Result<Vec<u8>> {
    let input = Input::parse(bytes).map_err(malformed)?;
    let is_seen = |symbol: &object::read::elf::ElfSymbol64<'_, '_, LittleEndian>| {
        let is_descriptor = symbol.name_bytes().is_ok_and(|name| name.ends_with(b".kd"));
        is_descriptor
            || !symbol.is_local() && (symbol.is_undefined() || symbol.elf_symbol().st_visibility() != STV_HIDDEN)
    };
    let dynamic = input.symbols().filter(is_seen).map(|symbol| symbol.index()).collect();
    let mut linker = Linker {
        input,
        extents: Default::default(),
        places: FxHashMap::default(),
        dynamic,
        entries: FxHashMap::default(),
        file: Vec::new(),
    };
    linker.lay_out()?;
    linker.write_symbols()?;
    linker.relocate()?;
    let debug =
        link_debug::sections(&linker.input, |symbol| linker.locate(symbol).map(|found| found.1)).map_err(malformed)?;
    linker.write_headers(bytes, &debug);
    Ok(linker.file)
}

impl Linker<'_> {
    fn start(&self, part: Part) -> u64 {
        self.extents[part as usize].start
    }

    fn end(&self, part: Part) -> u64 {
        self.start(part) + self.extents[part as usize].size
    }

    fn put(&mut self, address: u64, bytes: &[u8]) {
        self.file[address as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn name(&self, symbol: SymbolIndex) -> &[u8] {
        self.input.symbol_by_index(symbol).and_then(|symbol| symbol.name_bytes()).unwrap_or_default()
    }

    fn lay_out(&mut self) -> Result<()> {
        let mut at_load = 0;
        for section in self.input.sections() {
            let SectionFlags::Elf { sh_flags } = section.flags() else { continue };
            let part = match section.kind() {
                _ if sh_flags & u64::from(SHF_ALLOC) == 0 => continue,
                SectionKind::Note => Part::Note,
                SectionKind::Text => Part::Code,
                SectionKind::UninitializedData => Part::Zeros,
                _ if sh_flags & u64::from(SHF_WRITE) != 0 => Part::Data,
                _ => Part::Constants,
            };
            let (extent, align) = (&mut self.extents[part as usize], section.align().max(1));
            let offset = extent.size.next_multiple_of(align);
            (extent.size, extent.align) = (offset + section.size(), extent.align.max(align));
            self.places.insert(section.index().0, (part, offset));
            for (_, relocation) in section.relocations() {
                match (relocation.flags(), relocation.target(), self.entries.len() as u64) {
                    (RelocationFlags::Elf { r_type: ABS64 }, ..) => at_load += 1,
                    (RelocationFlags::Elf { r_type: GOTPCREL32_LO }, RelocationTarget::Symbol(symbol), next) => {
                        _ = self.entries.entry(symbol).or_insert(8 * next)
                    }
                    _ => {}
                }
            }
        }
        if self.input.symbols().any(|symbol| symbol.is_common()) {
            return Err(Error::new("a common variable in a loadable code object is not supported"));
        }
        let (symbols, entries) = (self.dynamic.len() as u64 + 1, self.entries.len() as u64);
        let names = 1 + self.dynamic.iter().map(|&symbol| self.name(symbol).len() as u64 + 1).sum::<u64>();
        let sizes = [
            (Part::Symbols, ENTRY_SIZE * symbols),
            (Part::Hash, 4 * (2 + 2 * symbols)),
            (Part::Names, names),
            (Part::Relocations, ENTRY_SIZE * (at_load + entries)),
            (Part::Dynamic, 16 * DYNAMIC_ENTRIES),
            (Part::Table, 8 * entries),
            (
                Part::SectionNames,
                link_debug::name_bytes(&self.input) + 1 + PARTS.iter().map(|row| row.1.len() as u64 + 1).sum::<u64>(),
            ),
        ];
        sizes.into_iter().for_each(|(part, size)| self.extents[part as usize] = Extent { start: 0, size, align: 8 });
        let mut end = HEADER_SIZE + SEGMENT_COUNT * SEGMENT_SIZE;
        for (part, ..) in PARTS {
            let extent = &mut self.extents[part as usize];
            extent.align = extent.align.max(1);
            extent.start = end.next_multiple_of(if matches!(part, Part::Code | Part::Dynamic) {
                extent.align.max(PAGE)
            } else {
                extent.align
            });
            // Zeros take no room in the file.
            end = if part == Part::Zeros { end } else { extent.start + extent.size };
        }
        let unloaded = self.input.sections().filter(|section| !self.places.contains_key(&section.index().0));
        let room = PAGE + unloaded.map(|section| section.size() + 64).sum::<u64>();
        self.file = zeroed_file(end.next_multiple_of(8), room as usize).map_err(Error::new)?;
        for (&index, &(part, offset)) in self.places.iter().filter(|place| place.1.0 != Part::Zeros) {
            let bytes = self
                .input
                .section_by_index(object::SectionIndex(index))
                .and_then(|section| section.data())
                .map_err(malformed)?;
            let start = (self.extents[part as usize].start + offset) as usize;
            self.file[start..start + bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    }

    /// The part and the address of a symbol that the module defines.
    fn locate(&self, symbol: SymbolIndex) -> Option<(Part, u64)> {
        let symbol = self.input.symbol_by_index(symbol).ok()?;
        let SymbolSection::Section(section) = symbol.section() else { return None };
        self.places.get(&section.0).map(|&(part, offset)| (part, self.start(part) + offset + symbol.address()))
    }

    fn write_symbols(&mut self) -> Result<()> {
        let count = self.dynamic.len() + 1;
        let (mut table, mut names, mut hash) = (vec![0; ENTRY_SIZE as usize], vec![0], vec![0u32; 2 + 2 * count]);
        hash[..2].fill(count as u32);
        for (number, &index) in (1..).zip(&self.dynamic) {
            let (symbol, place) = (self.input.symbol_by_index(index).map_err(malformed)?, self.locate(index));
            let raw = symbol.elf_symbol();
            let info = if symbol.is_local() { STB_GLOBAL } else { raw.st_bind() } << 4 | raw.st_type();
            let (section, address) = place.map_or((0, 0), |(part, address)| (part as u64 + 1, address));
            table.extend(fields(&[
                (names.len() as u64, 4),
                (info.into(), 1),
                (raw.st_other.into(), 1),
                (section, 2),
                (address, 8),
                (symbol.size(), 8),
            ]));
            names.extend(self.name(index).iter().chain(&[0]));
            hash[2 + count + number] =
                std::mem::replace(&mut hash[2 + object::elf::hash(self.name(index)) as usize % count], number as u32);
        }
        let hash = hash.iter().flat_map(|word| word.to_le_bytes()).collect();
        for (part, bytes) in [(Part::Symbols, table), (Part::Names, names), (Part::Hash, hash)] {
            self.put(self.start(part), &bytes);
        }
        Ok(())
    }

    fn relocate(&mut self) -> Result<()> {
        // Each place that the loader fills in, with its symbol and addend.
        let mut at_load: Vec<_> =
            self.entries.iter().map(|(&symbol, &offset)| (self.start(Part::Table) + offset, symbol, 0)).collect();
        let mut patches = Vec::new();
        for section in self.input.sections() {
            let Some(&(part, start)) = self.places.get(&section.index().0) else { continue };
            for (offset, relocation) in section.relocations() {
                let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(symbol)) =
                    (relocation.flags(), relocation.target())
                else {
                    continue;
                };
                let place = self.start(part) + start + offset;
                let target = match r_type {
                    ABS64 => {
                        at_load.push((place, symbol, relocation.addend()));
                        continue;
                    }
                    GOTPCREL32_LO | GOTPCREL32_HI => {
                        self.entries.get(&symbol).map(|offset| self.start(Part::Table) + offset)
                    }
                    REL32 | REL64 | REL32_LO | REL32_HI => self.locate(symbol).map(|found| found.1),
                    _ => None,
                };
                let Some(target) = target else {
                    let name = String::from_utf8_lossy(self.name(symbol));
                    return Err(Error::new(format!(
                        "the address of @{} is not known until the object is linked; use -filetype=obj",
                        name.escape_debug()
                    )));
                };
                let distance = target.wrapping_add_signed(relocation.addend()).wrapping_sub(place);
                patches.push((
                    place,
                    fields(&[(
                        if matches!(r_type, REL32_HI | GOTPCREL32_HI) { distance >> 32 } else { distance },
                        if r_type == REL64 { 8 } else { 4 },
                    )]),
                ));
            }
        }
        at_load.sort_unstable_by_key(|one| one.0);
        let number =
            |symbol| self.dynamic.binary_search_by_key(&symbol, |known| known.0).map_or(0, |index| index as u64 + 1);
        let record = |&(place, symbol, addend): &(u64, SymbolIndex, i64)| match self.locate(symbol) {
            Some((_, address)) => fields(&[(place, 8), (RELATIVE64, 8), (address.wrapping_add_signed(addend), 8)]),
            None => fields(&[(place, 8), (number(symbol.0) << 32 | u64::from(ABS64), 8), (addend as u64, 8)]),
        };
        patches.push((self.start(Part::Relocations), at_load.iter().flat_map(record).collect()));
        patches.into_iter().for_each(|(place, bytes)| self.put(place, &bytes));
        Ok(())
    }

    fn write_headers(&mut self, input: &[u8], debug: &[(&str, Vec<u8>)]) {
        let size = |part: Part| self.extents[part as usize].size;
        let dynamic = [
            (DT_SYMTAB, self.start(Part::Symbols)),
            (DT_SYMENT, ENTRY_SIZE),
            (DT_STRTAB, self.start(Part::Names)),
            (DT_STRSZ, size(Part::Names)),
            (DT_HASH, self.start(Part::Hash)),
            (DT_RELA, self.start(Part::Relocations)),
            (DT_RELASZ, size(Part::Relocations)),
            (DT_RELAENT, ENTRY_SIZE),
        ];
        let dynamic: Vec<u8> =
            dynamic.iter().flat_map(|&(tag, value)| fields(&[(tag as u64, 8), (value, 8)])).collect();
        let segment = |kind: u32, flags: u32, start: u64, stored: Part, last: Part, align: u64| {
            let sizes = [stored, last].map(|part| self.end(part) - start);
            fields(&[
                (kind.into(), 4),
                (flags.into(), 4),
                (start, 8),
                (start, 8),
                (start, 8),
                (sizes[0], 8),
                (sizes[1], 8),
                (align, 8),
            ])
        };
        let segments = [
            segment(PT_LOAD, PF_R, 0, Part::Constants, Part::Constants, PAGE),
            segment(PT_LOAD, PF_R | PF_X, self.start(Part::Code), Part::Code, Part::Code, PAGE),
            segment(PT_LOAD, PF_R | PF_W, self.start(Part::Dynamic), Part::Data, Part::Zeros, PAGE),
            segment(PT_DYNAMIC, PF_R | PF_W, self.start(Part::Dynamic), Part::Dynamic, Part::Dynamic, 8),
            segment(PT_NOTE, PF_R, self.start(Part::Note), Part::Note, Part::Note, 4),
        ];
        let (mut sections, mut names) = (vec![0; 64], vec![0]);
        for (part, name, kind, flags, link, entry_size) in PARTS {
            let Extent { start, size, align } = self.extents[part as usize];
            let (address, link) = (if flags == 0 { 0 } else { start }, link.map_or(0, |link| link as u64 + 1));
            let described =
                [(names.len() as u64, 4), (kind.into(), 4), (flags.into(), 8), (address, 8), (start, 8), (size, 8)];
            sections.extend(fields(
                &[&described[..], &[(link, 4), ((part == Part::Symbols).into(), 4), (align, 8), (entry_size, 8)]]
                    .concat(),
            ));
            names.extend(name.bytes().chain([0]));
        }
        for (name, bytes) in debug {
            let place =
                [(names.len() as u64, 4), (SHT_PROGBITS.into(), 4), (0, 8), (0, 8), (self.file.len() as u64, 8)];
            sections.extend(fields(&[&place[..], &[(bytes.len() as u64, 8), (0, 8), (1, 8), (0, 8)]].concat()));
            names.extend(name.bytes().chain([0]));
            self.file.extend(bytes);
        }
        self.file.resize(self.file.len().next_multiple_of(8), 0);
        let (flags, count) = (self.input.elf_header().e_flags(LittleEndian), PARTS.len() as u64);
        let kinds = [
            (ET_DYN.into(), 2),
            (EM_AMDGPU.into(), 2),
            (1, 4),
            (0, 8),
            (HEADER_SIZE, 8),
            (self.file.len() as u64, 8),
            (flags.into(), 4),
        ];
        let sizes = [HEADER_SIZE, SEGMENT_SIZE, SEGMENT_COUNT, 64, count + 1 + debug.len() as u64, count]
            .map(|value| (value, 2));
        self.put(0, &[&input[..16], &fields(&kinds), &fields(&sizes), &segments.concat()].concat());
        self.put(self.start(Part::Dynamic), &dynamic);
        self.put(self.start(Part::SectionNames), &names);
        self.file.extend(sections);
    }
}
