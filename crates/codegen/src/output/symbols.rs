//! A symbol for each global: its name, binding and type, and where an alias leads.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use tercet_ir::{self as ir, CompoundKind, Error, Global, GlobalId, GlobalKind, Linkage, Module, Result};
use tercet_object::{Binding, Definition, Symbol, SymbolKind, Target, Visibility};

use super::blame;
use super::initializer::Initializers;

/// Starts a name that is to be used as it stands.
const VERBATIM: &[u8] = b"\x01";

/// The symbols, all undefined as yet.
pub fn declare<'m>(module: &'m Module<'m>) -> Result<Vec<Symbol<'m>>> {
    let mut unnamed = 0;
    let mut symbols = Vec::with_capacity(module.globals.len());
    for global in &module.globals {
        let verbatim = global.name.strip_prefix(VERBATIM);
        let name = if global.name.is_empty() {
            unnamed += 1;
            Cow::Owned(format!("__unnamed_{unnamed}").into_bytes())
        } else {
            Cow::Borrowed(verbatim.unwrap_or(&global.name))
        };
        if name.is_empty() || name.contains(&0) {
            return Err(blame(Error::new("a symbol's name cannot be empty or hold a zero byte"), global));
        }
        let binding = match global.linkage {
            Linkage::Private if verbatim.is_none() => Binding::Private,
            Linkage::Private | Linkage::Internal => Binding::Local,
            Linkage::ExternWeak | Linkage::Weak | Linkage::WeakOdr => Binding::Weak,
            // ELF has no common symbols in thread-local storage.
            Linkage::Common if global.thread_local.is_some() => Binding::Weak,
            Linkage::External | Linkage::AvailableExternally | Linkage::Common | Linkage::Appending => Binding::Global,
        };
        let visibility = match global.visibility {
            ir::Visibility::Default => Visibility::Default,
            ir::Visibility::Hidden => Visibility::Hidden,
            ir::Visibility::Protected => Visibility::Protected,
        };
        symbols.push(Symbol { name, binding, visibility, kind: kind(global), definition: Definition::Undefined });
    }
    Ok(symbols)
}

fn kind(global: &Global<'_>) -> SymbolKind {
    match global.kind {
        // `aarch64_vector_pcs`
        GlobalKind::Function(function) if function.convention.0 == 97 => SymbolKind::Variant,
        GlobalKind::Function(_) => SymbolKind::Function,
        GlobalKind::IFunc { .. } => SymbolKind::IFunc,
        _ if global.thread_local.is_some() => SymbolKind::ThreadLocal,
        _ => SymbolKind::Variable,
    }
}

/// Follows an alias or an ifunc to the function or variable that it ends in, and sets the symbol's type.
pub fn alias(
    module: &Module<'_>,
    initializers: &mut Initializers<'_>,
    global: &Global<'_>,
    symbol: &mut Symbol<'_>,
) -> Result<Definition> {
    let (mut current, mut base, mut offset, mut is_indirect) = (global, 0, 0i64, false);
    let mut steps = 0..ir::ConstantPool::MAX_DEPTH;
    while let GlobalKind::Alias { aliasee: next } | GlobalKind::IFunc { resolver: next } = current.kind {
        is_indirect |= matches!(current.kind, GlobalKind::IFunc { .. });
        let folded = initializers.folder.fold(next, 0)?;
        let (Some(Target::Symbol(next)), None, Some(_)) = (folded.plus, folded.minus, steps.next()) else {
            return Err(Error::new("an alias or an ifunc must lead to a global plus a constant"));
        };
        (current, base, offset) = (module.global(GlobalId(next)), next, offset.wrapping_add(folded.number as i64));
    }
    if !current.is_defined() || current.linkage == Linkage::Common || super::special::is_special(current) {
        return Err(Error::new("an alias or an ifunc must lead to a definition that is not common"));
    }
    let types = module.types();
    let is_function = matches!(types.compound_kind(global.ty), Some(CompoundKind::Function { .. }));
    symbol.kind = match (is_indirect, is_function) {
        (true, _) => SymbolKind::IFunc,
        (false, true) => SymbolKind::Function,
        (false, false) => kind(current),
    };
    let sized_by = if current.linkage == Linkage::Private { global } else { current };
    Ok(Definition::Alias { base, offset, size: types.size(sized_by.ty) })
}

/// Makes one symbol of globals such as `@"\01f"` and `@f`, whose names differ only in the IR.
pub fn merge_namesakes(module: &Module<'_>, symbols: &mut [Symbol<'_>]) -> Result<()> {
    let is_renamed = |global: &Global<'_>| global.name.is_empty() || global.name.starts_with(VERBATIM);
    if !module.globals.iter().any(is_renamed) {
        return Ok(());
    }
    // A definition stands for its namesakes; failing that a strong declaration does.
    let mut order: Vec<usize> = (0..symbols.len()).collect();
    order.sort_by_key(|&index| (!module.globals[index].is_defined(), symbols[index].binding == Binding::Weak));
    let mut first_with_name = FxHashMap::default();
    for index in order {
        let (symbol, global) = (&mut symbols[index], &module.globals[index]);
        let first = *first_with_name.entry((symbol.name.clone(), symbol.binding == Binding::Private)).or_insert(index);
        if first != index {
            if global.is_defined() {
                return Err(blame(Error::new("another definition has the same symbol name"), global));
            }
            symbol.definition = Definition::Same(first as u32);
        }
    }
    Ok(())
}
