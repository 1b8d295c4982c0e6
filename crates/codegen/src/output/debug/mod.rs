//! Makes DWARF of the module's debug metadata and of what the workers learnt about its functions.
//!
//! Each compile unit stands alone: it gets an entry for every node that it leads to, even if another unit has one too.

mod entries;
mod functions;
mod types;
mod variables;

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use tercet_ir::debug::{Field, Kind, Node, NodeId, Reader};
use tercet_ir::{Error, GlobalId, Module, Result};
use tercet_object::dwarf::numbers::{at, tag};
use tercet_object::dwarf::{EntryId, Lines, Part, Sections, Source, Tree};
use tercet_object::{Binding, Data, Definition, Object, Section, SectionKind, Symbol, SymbolKind, Target, Visibility};

/// The `emissionKind` of a unit that is there only for its locations.
const NO_DEBUG: u64 = 0;

fn version(module: &Module<'_>) -> u8 {
    module.flag("Dwarf Version").unwrap_or(4).clamp(4, 5) as u8
}

/// Adds the sections, and returns the first of their symbols.
pub fn declare(module: &Module<'_>, object: &mut Object<'_>) -> u32 {
    let first = object.symbols.len() as u32;
    for name in Sections::names(version(module)) {
        object.symbols.push(Symbol {
            name: Cow::Borrowed(&[]),
            binding: Binding::Private,
            visibility: Visibility::Default,
            kind: SymbolKind::Unknown,
            definition: Definition::Data { section: object.sections.len() as u32, align: 0 },
        });
        object.sections.push(Section::new(name.as_bytes(), SectionKind::Bits, 0));
    }
    first
}

/// One compile unit while it is written.
struct Unit<'a, 'm> {
    reader: Reader<'m>,
    tree: &'a mut Tree,
    sections: &'a mut Sections,
    lines: Lines,
    entries: FxHashMap<NodeId, EntryId>,
    /// The entries that have been named, but not yet described.
    waiting: Vec<(EntryId, NodeId)>,
    files: FxHashMap<NodeId, u32>,
    scopes: FxHashMap<NodeId, functions::Lexical>,
    /// The subprograms that are inlined somewhere.
    inlined: FxHashSet<NodeId>,
}

/// `sources` has each function's symbol, in order.
pub fn write<'s>(
    module: &Module<'_>,
    object: &Object<'_>,
    first_symbol: u32,
    sources: impl Iterator<Item = (u32, &'s Source)>,
) -> Result<Vec<(u32, Data<'static>)>> {
    let (mut reader, mut functions) = (Reader::new(module), FxHashMap::<_, Vec<_>>::default());
    for (symbol, source) in sources.filter(|(_, source)| source.code_bytes > 0) {
        let subprogram = Some(reader.node(NodeId(source.subprogram))).filter(|node| node.kind == Kind::Subprogram);
        subprogram
            .into_iter()
            .for_each(|node| functions.entry(node.id(Field::Third)).or_default().push((symbol, source)));
    }
    let has_address = |&&(global, _): &&(GlobalId, NodeId)| {
        let symbol = &object.symbols[global.0 as usize];
        // The linkers have no relocation for a thread-local variable's offset in data. Debuggers go by its symbol.
        symbol.kind == SymbolKind::Variable && symbol.definition != Definition::Undefined
    };
    let globals = module.debug_attachments().iter().filter(has_address).map(|&(global, node)| (node, global)).collect();
    let (mut sections, mut tree) = (Sections::new(version(module), first_symbol), Tree::default());
    for &id in module.debug_units() {
        let (node, functions) = (reader.node(id), functions.remove(&id).unwrap_or_default());
        let has_data = [Field::Subject, Field::Second, Field::Elements]
            .iter()
            .any(|&field| !reader.list(node.id(field)).is_empty());
        if node.kind != Kind::Unit || node.number(Field::Number) == NO_DEBUG || functions.is_empty() && !has_data {
            continue;
        }
        let file = reader.node(node.id(Field::File));
        let [directory, name] = [Field::LinkageName, Field::Name].map(|field| reader.string(file.id(field)));
        let (entries, waiting, files, scopes, inlined) = Default::default();
        let (lines, reader, tree) = (Lines::new(&sections, &directory, &name), Reader::new(module), &mut tree);
        let mut unit = Unit { reader, tree, sections: &mut sections, lines, entries, waiting, files, scopes, inlined };
        unit.write(&node, [&directory, &name], &functions, &globals);
    }
    sections.finish().ok_or_else(|| Error::new("a section of debug information would take over 4 GiB"))
}

impl Unit<'_, '_> {
    fn write(
        &mut self,
        node: &Node,
        [directory, name]: [&[u8]; 2],
        functions: &[(u32, &Source)],
        globals: &FxHashMap<NodeId, GlobalId>,
    ) {
        let root = self.tree.add(tag::UNIT);
        self.string(at::PRODUCER, node, Field::Name);
        self.tree.unsigned(at::LANGUAGE, node.number(Field::Tag) & 0xffff);
        self.tree.string(at::NAME, name);
        self.tree.string(at::COMP_DIR, directory);
        self.tree.assign(root, Part::Description);
        // How a function is described depends on whether any other inlines it.
        let scopes: Vec<_> = functions.iter().map(|&(symbol, source)| self.survey(symbol, source)).collect();
        functions.iter().zip(scopes).for_each(|(&(symbol, source), scopes)| self.function(symbol, source, scopes));
        for id in self.reader.list(node.id(Field::Subject)) {
            self.global(id, globals.get(&id).map(|global| Target::Symbol(global.0)));
        }
        for list in [Field::Second, Field::Elements, Field::Third] {
            self.reader.list(node.id(list)).into_iter().for_each(|id| _ = self.entry(id));
        }
        self.describe_waiting();
        self.tree.offset(at::STMT_LIST, self.sections.add_lines(&self.lines));
        if !functions.is_empty() {
            let ranges = functions.iter().map(|&(symbol, source)| (Target::start_of(symbol), 0..source.code_bytes));
            self.tree.address(at::LOW_PC, None, 0);
            self.tree.offset(at::RANGES, self.sections.add_ranges(ranges));
        }
        self.tree.assign(root, Part::Placement);
        self.sections.add_unit(self.tree);
    }

    fn file(&mut self, id: NodeId) -> u32 {
        *self.files.entry(id).or_insert_with(|| {
            let file = self.reader.node(id);
            let [directory, name] = [Field::LinkageName, Field::Name].map(|field| self.reader.string(file.id(field)));
            self.lines.file(&directory, &name)
        })
    }
}
