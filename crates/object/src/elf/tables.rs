//! Numbers the sections and symbols, and writes their tables, the relocations, the groups and the file's header.

use super::layout::{FILE_HEADER_SIZE, Layout};
use super::relocate::{Referent, Relocations};
use crate::{Binding, Definition, Section, SymbolKind};

const SYMBOL_TABLE: u32 = 2;
const STRING_TABLE: u32 = 3;
const RELOCATIONS: u32 = 4;
const GROUP: u32 = 17;
const WIDE_SECTION_INDICES: u32 = 18;

const INFO_IS_SECTION: u32 = 0x40;
const IN_GROUP: u32 = 0x200;

const STRINGS_INDEX: u32 = 1;
const SYMBOLS_INDEX: u32 = 2;
/// Sixteen-bit section indices from here on have special meanings.
const FIRST_RESERVED_INDEX: u32 = 0xff00;
const ABSOLUTE: u16 = 0xfff1;
const COMMON: u16 = 0xfff2;
const INDEX_IS_ELSEWHERE: u16 = 0xffff;

const SECTION_SYMBOL: u8 = 3;
const FILE_SYMBOL: u8 = 4;
const GLOBAL: u8 = 1 << 4;
const WEAK: u8 = 2 << 4;
const GNU_ABI: u8 = 3;
const ENTRY_SIZE: usize = 24;

#[derive(Clone, Copy, Default)]
struct Header {
    name: u32,
    kind: u32,
    flags: u32,
    offset: u64,
    size: u64,
    link: u32,
    info: u32,
    align: u64,
    entry_size: u64,
}

#[derive(Clone, Copy)]
enum Home {
    Section(u32),
    Special(u16),
}

#[derive(Clone, Default)]
struct GroupEntry {
    /// Zero if the group has no member.
    index: u32,
    signature: u32,
    members: Vec<u32>,
}

struct Tables<'a> {
    layout: &'a Layout<'a>,
    relocations: Relocations,
    file: &'a mut Vec<u8>,
    strings: Vec<u8>,
    headers: Vec<Header>,
    /// Each part's section index. Its relocations, if it has any, are in the next section.
    indices: Vec<u32>,
    groups: Vec<GroupEntry>,
    symbol_count: u32,
    /// For each symbol up to the last that needs it, a section index that does not fit in its entry.
    wide_indices: Vec<u32>,
    first_library: u32,
}

pub fn append(layout: &Layout<'_>, relocations: Relocations, file: &mut Vec<u8>) {
    let mut tables = Tables {
        layout,
        relocations,
        file,
        strings: Vec::with_capacity(32 * layout.symbols.len()),
        headers: vec![Header::default(); 3],
        indices: Vec::with_capacity(layout.parts.len()),
        groups: vec![GroupEntry::default(); layout.object.groups.len()],
        symbol_count: 0,
        wide_indices: Vec::new(),
        first_library: 0,
    };
    tables.string(b"");
    tables.number_sections();
    tables.symbols();
    tables.relocations();
    tables.groups();
    tables.finish();
}

impl Tables<'_> {
    fn string(&mut self, text: &[u8]) -> u32 {
        self.string_from(|strings| strings.extend_from_slice(text))
    }

    fn string_from(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> u32 {
        let start = self.strings.len() as u32;
        write(&mut self.strings);
        self.strings.push(0);
        start
    }

    /// Aligns the end of the file, where a table will start.
    fn start(&mut self) -> u64 {
        self.file.resize(self.file.len().next_multiple_of(8), 0);
        self.file.len() as u64
    }

    /// Notes that a section runs from `start` to the end of the file.
    fn end(&mut self, index: u32, start: u64) {
        let header = &mut self.headers[index as usize];
        (header.offset, header.size) = (start, self.file.len() as u64 - start);
    }

    fn add_header(&mut self, header: Header) -> u32 {
        self.headers.push(header);
        self.headers.len() as u32 - 1
    }

    fn number_sections(&mut self) {
        let layout = self.layout;
        let linked = Header { link: SYMBOLS_INDEX, ..Header::default() };
        let group_name = if self.groups.is_empty() { 0 } else { self.string(b".group") };
        for (position, part) in layout.parts.iter().enumerate() {
            let section = part.section;
            let group = section.group.map(|group| group as usize);
            if let Some(group) = group.filter(|&group| self.groups[group].index == 0) {
                let header = Header { name: group_name, kind: GROUP, align: 4, entry_size: 4, ..linked };
                self.groups[group].index = self.add_header(header);
            }
            let in_group = if group.is_some() { IN_GROUP } else { 0 };
            let is_relocated = !self.relocations.entries[position].is_empty();
            let prefix: &[u8] = if is_relocated { b".rela" } else { b"" };
            let name = self.string_from(|strings| {
                strings.extend_from_slice(prefix);
                layout.object.write_section_name(section, strings);
            });
            let index = self.add_header(Header {
                name: name + prefix.len() as u32,
                kind: section.kind as u32,
                flags: section.flags | in_group,
                offset: part.file_offset as u64,
                size: part.size,
                align: 1 << part.align,
                entry_size: section.entry_size.into(),
                ..Header::default()
            });
            self.indices.push(index);
            if is_relocated {
                let (flags, entry_size) = (INFO_IS_SECTION | in_group, ENTRY_SIZE as u64);
                self.add_header(Header { name, kind: RELOCATIONS, flags, info: index, align: 8, entry_size, ..linked });
            }
            if let Some(group) = group {
                self.groups[group].members.extend(index..self.headers.len() as u32);
            }
        }
    }

    fn entry(&mut self, name: u32, [info, visibility]: [u8; 2], home: Home, value: u64, size: u64) -> u32 {
        let section = match home {
            Home::Special(section) => section,
            Home::Section(index @ 0..FIRST_RESERVED_INDEX) => index as u16,
            Home::Section(index) => {
                self.wide_indices.resize(self.symbol_count as usize, 0);
                self.wide_indices.push(index);
                INDEX_IS_ELSEWHERE
            }
        };
        let first = u64::from(name) | u64::from(info) << 32 | u64::from(visibility) << 40 | u64::from(section) << 48;
        self.file.extend_from_slice([first, value, size].map(u64::to_le_bytes).as_flattened());
        self.symbol_count += 1;
        self.symbol_count - 1
    }

    fn symbols(&mut self) {
        let start = self.start();
        self.entry(0, [0, 0], Home::Section(0), 0, 0);
        self.unnamed_locals();
        self.module_symbols(true);
        for (index, group) in self.layout.object.groups.iter().enumerate() {
            if group.symbol.is_none() && self.groups[index].index != 0 {
                let name = self.string(group.name);
                self.groups[index].signature = self.entry(name, [0, 0], Home::Section(self.groups[index].index), 0, 0);
            }
        }
        let first_global = self.symbol_count;
        self.module_symbols(false);
        self.first_library = self.symbol_count;
        for library in std::mem::take(&mut self.relocations.libraries) {
            let name = self.string(library.as_bytes());
            self.entry(name, [GLOBAL, 0], Home::Section(0), 0, 0);
        }
        self.headers[SYMBOLS_INDEX as usize] = Header {
            name: self.string(b".symtab"),
            kind: SYMBOL_TABLE,
            link: STRINGS_INDEX,
            info: first_global,
            align: 8,
            entry_size: ENTRY_SIZE as u64,
            ..Header::default()
        };
        self.end(SYMBOLS_INDEX, start);
        if !self.wide_indices.is_empty() {
            let (name, kind, start) = (self.string(b".symtab_shndx"), WIDE_SECTION_INDICES, self.start());
            let header = Header { name, kind, link: SYMBOLS_INDEX, align: 4, entry_size: 4, ..Header::default() };
            let index = self.add_header(header);
            self.wide_indices.resize(self.symbol_count as usize, 0);
            self.file.extend(self.wide_indices.iter().flat_map(|index| index.to_le_bytes()));
            self.end(index, start);
        }
    }

    /// The symbols for the source file, the sections, and the starts of code and data.
    fn unnamed_locals(&mut self) {
        let layout = self.layout;
        let name = self.string(layout.object.file_name);
        self.entry(name, [FILE_SYMBOL, 0], Home::Special(ABSOLUTE), 0, 0);
        for part in 0..layout.parts.len() {
            if self.relocations.part_numbers[part] != 0 {
                let home = Home::Section(self.indices[part]);
                self.relocations.part_numbers[part] = self.entry(0, [SECTION_SYMBOL, 0], home, 0, 0);
            }
        }
        let names = [self.string(b"$d"), self.string(b"$x")];
        for &(place, is_code) in &layout.mappings {
            let home = Home::Section(self.indices[place.part as usize]);
            self.entry(names[usize::from(is_code)], [0, 0], home, place.offset, 0);
        }
    }

    fn module_symbols(&mut self, locals: bool) {
        let layout = self.layout;
        for (index, (symbol, placed)) in layout.object.symbols.iter().zip(&layout.symbols).enumerate() {
            let is_named = self.relocations.symbol_numbers[index] != 0;
            if symbol.is_local() != locals || symbol.binding == Binding::Private && !is_named {
                continue;
            }
            let (kind, home, value, size) = match (placed.place, symbol.definition) {
                (Some(place), _) => {
                    (symbol.kind, Home::Section(self.indices[place.part as usize]), place.offset, placed.size)
                }
                (_, Definition::Common { size, align }) => (symbol.kind, Home::Special(COMMON), 1 << align, size),
                _ if !is_named => continue,
                _ if symbol.kind == SymbolKind::ThreadLocal => (symbol.kind, Home::Section(0), 0, 0),
                _ => (SymbolKind::Unknown, Home::Section(0), 0, 0),
            };
            let binding = match symbol.binding {
                Binding::Private | Binding::Local => 0,
                Binding::Global => GLOBAL,
                Binding::Weak => WEAK,
            };
            let name = self.string_from(|strings| symbol.write_name(strings));
            let info = [binding | kind as u8 & 15, symbol.visibility as u8 | symbol.kind as u8 & 0x80];
            self.relocations.symbol_numbers[index] = self.entry(name, info, home, value, size);
        }
    }

    fn relocations(&mut self) {
        for (part, entries) in std::mem::take(&mut self.relocations.entries).into_iter().enumerate() {
            if entries.is_empty() {
                continue;
            }
            let start = self.start();
            for entry in entries {
                let symbol = match entry.referent {
                    Referent::Symbol(index) => self.relocations.symbol_numbers[index as usize],
                    Referent::Part(index) => self.relocations.part_numbers[index as usize],
                    Referent::Library(index) => self.first_library + index,
                };
                let words = [entry.offset, u64::from(symbol) << 32 | u64::from(entry.kind), entry.addend as u64];
                self.file.extend_from_slice(words.map(u64::to_le_bytes).as_flattened());
            }
            self.end(self.indices[part] + 1, start);
        }
    }

    fn groups(&mut self) {
        for (entry, group) in std::mem::take(&mut self.groups).into_iter().zip(&self.layout.object.groups) {
            if entry.index == 0 {
                continue;
            }
            let start = self.start();
            self.file.extend([group.deduplicated.into()].into_iter().chain(entry.members).flat_map(u32::to_le_bytes));
            self.end(entry.index, start);
            self.headers[entry.index as usize].info =
                group.symbol.map_or(entry.signature, |symbol| self.relocations.symbol_numbers[symbol as usize]);
        }
    }

    fn finish(mut self) {
        let (name, start) = (self.string(b".strtab"), self.start());
        self.headers[STRINGS_INDEX as usize] = Header { name, kind: STRING_TABLE, align: 1, ..Header::default() };
        self.file.extend_from_slice(&self.strings);
        self.end(STRINGS_INDEX, start);

        let mut count = self.headers.len() as u64;
        if count >= FIRST_RESERVED_INDEX.into() {
            self.headers[0].size = std::mem::take(&mut count);
        }
        let headers_start = self.start();
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        for &Header { name, kind, flags, offset, size, link, info, align, entry_size } in &self.headers {
            let words = [pair(name, kind), flags.into(), 0, offset, size, pair(link, info), align, entry_size];
            self.file.extend_from_slice(words.map(u64::to_le_bytes).as_flattened());
        }

        let (object, machine) = (self.layout.object, self.layout.object.machine);
        let uses_gnu_features = self.headers.iter().any(|header| header.flags & Section::RETAIN != 0)
            || object.symbols.iter().any(|symbol| symbol.kind == SymbolKind::IFunc);
        let os_abi = if machine.os_abi == 0 && uses_gnu_features { GNU_ABI } else { machine.os_abi };
        let (relocatable, version, section_header_size) = (1, 1, 64);
        let words = [
            u64::from_le_bytes([0x7f, b'E', b'L', b'F', 2, 1, 1, os_abi]),
            machine.abi_version.into(),
            pair(relocatable | u32::from(machine.elf_machine) << 16, version),
            0,
            0,
            headers_start,
            pair(machine.elf_flags, FILE_HEADER_SIZE as u32),
            section_header_size << 16 | count << 32 | u64::from(STRINGS_INDEX) << 48,
        ];
        self.file[..FILE_HEADER_SIZE].copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
    }
}
