//! The private variables behind exception handling: a table for each function with a personality, and a pointer to each
//! personality routine, which unwind entries reach it through.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use tercet_ir::{Error, Module, Result};
use tercet_object::{Binding, Data, Definition, Handlers, Symbol, SymbolKind, Visibility};

use super::blame;
use super::initializer::Initializers;
use super::sections::Sections;

/// For each function with a personality, its two symbols.
pub fn declare<'m>(
    module: &'m Module<'m>,
    initializers: &mut Initializers<'m>,
    sections: &mut Sections<'m>,
    symbols: &mut Vec<Symbol<'m>>,
    variables: &mut Vec<(u32, Data<'m>)>,
) -> Result<FxHashMap<u32, Handlers>> {
    let (mut all, mut pointers) = (FxHashMap::default(), FxHashMap::default());
    let mut add = |section| {
        let (name, definition) = (Cow::Borrowed(&[][..]), Definition::Data { section, align: 3 });
        symbols.push(Symbol {
            name,
            binding: Binding::Private,
            visibility: Visibility::Default,
            kind: SymbolKind::Variable,
            definition,
        });
        symbols.len() as u32 - 1
    };
    for (index, global) in (0..).zip(&module.globals).filter(|(_, global)| global.is_defined()) {
        let Some(routine) = global.function().and_then(|function| function.personality) else { continue };
        let pointer = initializers.lay_out(routine).map_err(|error| blame(error, global))?;
        let (&[reference], 8) = (&pointer.references[..], pointer.size) else {
            return Err(blame(Error::new("a personality must be the address of a function"), global));
        };
        let personality = *pointers.entry((reference.target, reference.addend)).or_insert_with(|| {
            let symbol = add(sections.relocated(None));
            variables.push((symbol, pointer));
            symbol
        });
        all.insert(index, Handlers { personality, table: add(sections.relocated(Some(index))) });
    }
    Ok(all)
}
