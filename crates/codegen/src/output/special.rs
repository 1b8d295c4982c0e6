//! The variables that instruct the code generator: `llvm.used`, `llvm.global_ctors` and their kin.

use std::borrow::Cow;

use tercet_ir::{ConstantKind, Error, Global, GlobalId, GlobalKind, Linkage, Module, Result, Value};
use tercet_object::{Binding, Data, Definition, SectionKind, Symbol, SymbolKind, Target, Visibility};

use super::blame;
use super::initializer::Initializers;
use super::sections::Sections;

/// Whether the global has no contents of its own in the output.
pub fn is_special(global: &Global<'_>) -> bool {
    matches!(global.kind, GlobalKind::Variable(_))
        && (global.linkage == Linkage::Appending || global.section.as_deref() == Some(b"llvm.metadata"))
}

fn appending<'m>(module: &'m Module<'m>) -> impl Iterator<Item = (&'m Global<'m>, Value)> {
    module.globals.iter().filter_map(|global| match global.kind {
        GlobalKind::Variable(variable) if global.linkage == Linkage::Appending => Some((global, variable.initializer?)),
        _ => None,
    })
}

/// The globals that the linker must keep, sorted.
pub fn retained(module: &Module<'_>, initializers: &mut Initializers<'_>) -> Result<Vec<u32>> {
    let mut retained = Vec::new();
    for (global, list) in appending(module).filter(|(global, _)| *global.name == *b"llvm.used") {
        for reference in initializers.lay_out(list).map_err(|error| blame(error, global))?.references {
            if let Target::Symbol(symbol) = reference.target {
                retained.push(symbol);
            }
        }
    }
    retained.sort_unstable();
    Ok(retained)
}

/// Adds a private variable for each constructor and destructor.
pub fn add_lists<'m>(
    module: &'m Module<'m>,
    initializers: &mut Initializers<'m>,
    sections: &mut Sections<'m>,
    symbols: &mut Vec<Symbol<'m>>,
    variables: &mut Vec<(u32, Data<'m>)>,
) -> Result<()> {
    for (global, list) in appending(module) {
        let kind = match &*global.name {
            b"llvm.global_ctors" => SectionKind::InitArray,
            b"llvm.global_dtors" => SectionKind::FiniArray,
            b"llvm.used" | b"llvm.compiler.used" => continue,
            _ if global.section.as_deref() == Some(b"llvm.metadata") => continue,
            _ => return Err(blame(Error::new("appending linkage is supported only for LLVM's own lists"), global)),
        };
        for entry in entries(module, initializers, list).map_err(|error| blame(error, global))? {
            let section = sections.list(kind, entry.priority, entry.comdat);
            let definition = Definition::Data { section, align: entry.pointer.size.ilog2() as u8 };
            variables.push((symbols.len() as u32, entry.pointer));
            let (name, visibility) = (Cow::Borrowed(&[][..]), Visibility::Default);
            symbols.push(Symbol {
                name,
                binding: Binding::Private,
                visibility,
                kind: SymbolKind::Variable,
                definition,
            });
        }
    }
    Ok(())
}

struct Entry<'m> {
    priority: u16,
    pointer: Data<'m>,
    /// The entry is dropped with this comdat.
    comdat: Option<u32>,
}

/// The entries up to the first null function, by rising priority.
fn entries<'m>(module: &Module<'_>, initializers: &mut Initializers<'m>, list: Value) -> Result<Vec<Entry<'m>>> {
    let members = |initializers: &Initializers<'m>, value| match initializers.folder.constant(value).kind {
        ConstantKind::Aggregate(members) => Ok(&module.constants.operands[members.range()]),
        ConstantKind::Zero | ConstantKind::Undef => Ok(&[][..]),
        _ => Err(Error::new("the list must be an array of structs")),
    };
    let mut entries = Vec::new();
    for &entry in members(initializers, list)? {
        let &[priority, function, ref key @ ..] = members(initializers, entry)? else { break };
        let pointer = initializers.lay_out(function)?;
        if pointer.is_zero() {
            break;
        }
        let key = match key.first().map(|&key| initializers.folder.fold(key, 0)).transpose()?.and_then(|key| key.plus) {
            Some(Target::Symbol(key)) => Some(module.global(GlobalId(key))),
            _ => None,
        };
        // The module that defines the key runs its constructor.
        if key.is_none_or(Global::is_defined) {
            let priority = initializers.folder.fold(priority, 0)?.number.min(u16::MAX.into()) as u16;
            entries.push(Entry { priority, pointer, comdat: key.and_then(|key| key.comdat) });
        }
    }
    entries.sort_by_key(|entry| entry.priority);
    Ok(entries)
}
