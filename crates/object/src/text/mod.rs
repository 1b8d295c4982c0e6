//! Writes assembly text that assembles to what the ELF writer gives.

mod names;
mod spelling;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

pub use names::Names;

use crate::{
    Binding, Contents, Data, Definition, Error, Fragment, Object, Reference, Section, SectionKind, SymbolKind, Target,
    Visibility,
};

const BYTES_PER_LINE: usize = 64;

/// The sections that an assembler starts with.
const BUILT_IN: [Section; 3] = [
    Section::new(b".text", SectionKind::Bits, Section::ALLOCATE | Section::EXECUTE),
    Section::new(b".data", SectionKind::Bits, Section::ALLOCATE | Section::WRITE),
    Section::new(b".bss", SectionKind::Zeros, Section::ALLOCATE | Section::WRITE),
];

const FLAG_LETTERS: [(u32, u8); 7] = [
    (Section::ALLOCATE, b'a'),
    (Section::WRITE, b'w'),
    (Section::EXECUTE, b'x'),
    (Section::MERGE, b'M'),
    (Section::STRINGS, b'S'),
    (Section::THREAD_LOCAL, b'T'),
    (Section::RETAIN, b'R'),
];

impl Object<'_> {
    /// `contents` is as for [`Self::write_elf`], with bodies that were written with `names`.
    pub fn write_text(&self, names: &Names, contents: &[(u32, Contents<'_>)]) -> Result<Vec<u8>, Error> {
        let sizes = contents.iter().map(|(_, contents)| match contents {
            Contents::Code(fragment) => fragment.code.len() + 4 * fragment.pool.len() + 256,
            Contents::Data(data) => 4 * data.weight() + 256,
        });
        let mut writer = Writer {
            object: self,
            names,
            out: Vec::with_capacity(sizes.sum()),
            current: None,
            directives: vec![0..0; self.sections.len()],
            section_names: BUILT_IN
                .iter()
                .map(|section| (section.name.to_vec(), FxHashSet::from_iter([None])))
                .collect(),
        };
        writer.text(self.machine.preamble).text("\t.file\t");
        spelling::string(self.file_name, &mut writer.out);
        writer.text("\n");
        for &(symbol, contents) in contents {
            match (self.symbol(symbol).definition, contents) {
                (Definition::Code { section, align, pool_section }, Contents::Code(fragment)) => {
                    writer.function(symbol, [section, pool_section], align, fragment)?;
                }
                (Definition::Data { section, align }, Contents::Data(data)) => {
                    writer.variable(symbol, section, align, data)?;
                }
                _ => return Err(Error::new(symbol, "the contents do not suit the symbol's definition")),
            }
        }
        for symbol in (0..self.symbols.len() as u32).filter(|&symbol| names.appears(self, symbol)) {
            writer.check(symbol)?;
            writer.symbol_without_contents(symbol);
        }
        writer.text("\t.section\t\".note.GNU-stack\",\"\",@progbits\n");
        Ok(writer.out)
    }
}

struct Writer<'a> {
    object: &'a Object<'a>,
    names: &'a Names,
    out: Vec<u8>,
    current: Option<u32>,
    /// For each section, where the output holds the line that enters it.
    directives: Vec<Range<usize>>,
    /// The groups in which each section name is taken.
    section_names: FxHashMap<Vec<u8>, FxHashSet<Option<u32>>>,
}

impl Writer<'_> {
    fn text(&mut self, text: &str) -> &mut Self {
        self.out.extend_from_slice(text.as_bytes());
        self
    }

    fn number(&mut self, value: impl Into<u64>) -> &mut Self {
        spelling::unsigned(value.into(), &mut self.out);
        self
    }

    fn addend(&mut self, value: i64) -> &mut Self {
        spelling::addend(value, &mut self.out);
        self
    }

    fn target(&mut self, target: Target, owner: u32) -> &mut Self {
        self.names.write(target, owner, &mut self.out);
        self
    }

    fn name(&mut self, symbol: u32) -> &mut Self {
        self.target(Target::Symbol(symbol), symbol)
    }

    fn check(&self, index: u32) -> Result<(), Error> {
        let symbol = self.object.symbol(index);
        if symbol.binding != Binding::Private && self.section_names.contains_key(&*symbol.name) {
            return Err(Error::new(
                index,
                "in assembly text, a symbol cannot have a section's name; use -filetype=obj",
            ));
        }
        self.names.check(self.object, index)
    }

    fn enter(&mut self, index: u32, align: u8, owner: u32) -> Result<(), Error> {
        if self.current.replace(index) != Some(index) {
            let (known, start) = (self.directives[index as usize].clone(), self.out.len());
            if known.is_empty() {
                self.section_directive(index, owner)?;
                self.directives[index as usize] = start..self.out.len();
            } else {
                self.out.extend_from_within(known);
            }
        }
        if align > 31 {
            return Err(Error::new(owner, "assembly text cannot ask for an alignment of 2^32; use -filetype=obj"));
        }
        if align != 0 {
            self.text("\t.p2align\t").number(align).text("\n");
        }
        Ok(())
    }

    fn section_directive(&mut self, index: u32, owner: u32) -> Result<(), Error> {
        let unspellable = |what: &str, name: &[u8]| {
            Error::new(
                owner,
                format!("assembly text cannot spell the {what} \"{}\"; use -filetype=obj", name.escape_ascii()),
            )
        };
        let section = &self.object.sections[index as usize];
        let mut name = Vec::new();
        self.object.write_section_name(section, &mut name);
        if !spelling::is_quotable(&name) {
            if section.named_after.is_none() {
                return Err(unspellable("section name", &name));
            }
            name.truncate(section.name.len());
        }
        self.text("\t.section\t");
        spelling::name(&name, &mut self.out);
        self.text(",\"");
        self.out.extend(FLAG_LETTERS.iter().filter(|(flag, _)| section.flags & flag != 0).map(|(_, letter)| letter));
        self.text(if section.group.is_some() { "G\",@" } else { "\",@" }).text(match section.kind {
            SectionKind::Bits => "progbits",
            SectionKind::Note => "note",
            SectionKind::Zeros => "nobits",
            SectionKind::InitArray => "init_array",
            SectionKind::FiniArray => "fini_array",
            SectionKind::PreinitArray => "preinit_array",
        });
        if section.flags & Section::MERGE != 0 {
            self.text(",").number(section.entry_size);
        }
        if let Some(group) = section.group.map(|group| &self.object.groups[group as usize]) {
            // GNU as ends the statement at a semicolon here, quoted or not.
            if !spelling::is_quotable(group.name) || group.name.contains(&b';') {
                return Err(unspellable("comdat name", group.name));
            }
            spelling::name(group.name, &mut self.text(",").out);
            self.text(if group.deduplicated { ",comdat" } else { "" });
        }
        let is_new = self.section_names.entry(name).or_default().insert(section.group);
        if !is_new && !BUILT_IN.contains(section) {
            self.text(",unique,").number(index);
        }
        self.text("\n");
        Ok(())
    }

    fn binding(&mut self, index: u32) {
        let symbol = self.object.symbol(index);
        let binding = match (symbol.binding, symbol.definition) {
            (Binding::Weak, _) => "\t.weak\t",
            (Binding::Global, Definition::Code { .. } | Definition::Data { .. } | Definition::Alias { .. }) => {
                "\t.globl\t"
            }
            _ => "",
        };
        let visibility = match symbol.visibility {
            Visibility::Default => "",
            Visibility::Hidden => "\t.hidden\t",
            Visibility::Protected => "\t.protected\t",
        };
        for directive in [binding, visibility].into_iter().filter(|directive| !directive.is_empty()) {
            self.text(directive).name(index).text("\n");
        }
        if symbol.kind == SymbolKind::Variant {
            self.text("\t.variant_pcs\t").name(index).text("\n");
        }
        let kind = match symbol.kind {
            SymbolKind::ThreadLocal => ",@tls_object\n",
            SymbolKind::IFunc => ",@gnu_indirect_function\n",
            _ if symbol.definition == Definition::Undefined || symbol.binding == Binding::Private => return,
            SymbolKind::Unknown => return,
            SymbolKind::Variable => ",@object\n",
            SymbolKind::Function | SymbolKind::Variant => ",@function\n",
        };
        self.text("\t.type\t").name(index).text(kind);
    }

    fn size(&mut self, symbol: u32, size: u64) {
        if self.object.symbol(symbol).binding != Binding::Private {
            self.text("\t.size\t").name(symbol).text(", ").number(size).text("\n");
        }
    }

    fn function(&mut self, symbol: u32, sections: [u32; 2], align: u8, fragment: &Fragment) -> Result<(), Error> {
        self.enter(sections[0], align.max(fragment.align), symbol)?;
        self.binding(symbol);
        if fragment.source.is_some() {
            self.target(Target::start_of(symbol), symbol).text(":\n");
        }
        self.name(symbol).text(if fragment.unwinds { ":\n\t.cfi_startproc\n" } else { ":\n" });
        if let Some(handlers) = fragment.handlers {
            // Signed four-byte distances; the first leads to a pointer.
            self.text("\t.cfi_personality 0x9b, ").name(handlers.personality);
            self.text("\n\t.cfi_lsda 0x1b, ").name(handlers.table).text("\n");
        }
        self.out.extend_from_slice(&fragment.code);
        self.text(if fragment.unwinds { "\t.cfi_endproc\n" } else { "" });
        self.text("\t.size\t").name(symbol).text(", .-").name(symbol).text("\n");
        if !fragment.pool.is_empty() {
            self.enter(sections[1], fragment.pool_align, symbol)?;
            self.target(Target::Pool, symbol).text(":\n").bytes(&fragment.pool);
        }
        Ok(())
    }

    fn variable(&mut self, symbol: u32, section: u32, align: u8, data: &Data<'_>) -> Result<(), Error> {
        self.enter(section, align, symbol)?;
        self.binding(symbol);
        self.name(symbol).text(":\n");
        let (mut references, mut position) = (data.references.iter().peekable(), 0);
        for (start, bytes) in data.runs().chain([(data.size, &[][..])]) {
            let end = start + bytes.len() as u64;
            loop {
                let reference = references.next_if(|reference| reference.offset < end);
                let stop = reference.map_or(end, |reference| reference.offset);
                if position < start.min(stop) {
                    self.text("\t.zero\t").number(start.min(stop) - position).text("\n");
                }
                if position.max(start) < stop {
                    self.bytes(&bytes[(position.max(start) - start) as usize..(stop - start) as usize]);
                }
                position = stop;
                let Some(reference) = reference else { break };
                self.reference(symbol, reference)?;
                position += u64::from(reference.size);
            }
        }
        self.size(symbol, data.size);
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for line in bytes.chunks(BYTES_PER_LINE) {
            spelling::string(line, &mut self.text("\t.ascii\t").out);
            self.text("\n");
        }
    }

    fn reference(&mut self, owner: u32, reference: &Reference) -> Result<(), Error> {
        self.object.relocation_for(owner, reference)?;
        self.text(["\t.byte\t", "\t.2byte\t", "\t.4byte\t", "\t.8byte\t"][reference.size.ilog2() as usize]);
        self.target(reference.target, owner);
        if let Some(minus) = reference.minus {
            self.text("-").target(minus, owner);
        }
        self.addend(reference.addend).text("\n");
        Ok(())
    }

    fn symbol_without_contents(&mut self, symbol: u32) {
        match self.object.symbol(symbol).definition {
            Definition::Code { .. } | Definition::Data { .. } | Definition::Same(_) => {}
            Definition::Undefined => self.binding(symbol),
            Definition::Common { size, align } => {
                self.binding(symbol);
                self.text("\t.comm\t").name(symbol).text(",").number(size).text(",").number(1u64 << align).text("\n");
            }
            Definition::Alias { base, offset, size } => {
                self.binding(symbol);
                self.text("\t.set\t").name(symbol).text(", ").name(base).addend(offset).text("\n");
                if let Some(size) = size {
                    self.size(symbol, size);
                }
            }
        }
    }
}
