//! The module around the functions: its symbols, sections and variables, and the ordered merge into one file.

mod debug;
mod fold;
mod handlers;
pub mod initializer;
mod sections;
pub mod source;
mod special;
mod symbols;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::Arc;

use tercet_ir::{Error, Global, GlobalId, GlobalKind, Linkage, Module, Result};
use tercet_object::assembly::{Assembly, Merged};
use tercet_object::{Contents, Data, Definition, Fragment, Machine, Names, Object};

use initializer::Initializers;
use sections::Sections;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Assembly text, and not an object.
    pub text: bool,
    pub pic: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    pub machine: &'static Machine,
}

/// All of the output but the functions' code. The nth symbol is the module's nth global.
#[derive(Debug)]
pub struct Plan<'m> {
    module: &'m Module<'m>,
    object: Object<'m>,
    variables: Vec<(u32, Data<'m>)>,
    handlers: rustc_hash::FxHashMap<u32, tercet_object::Handlers>,
    /// Empty for an object.
    names: Arc<Names>,
    text: bool,
    /// The module's own assembly text, and what it assembles to.
    assembly: Option<(String, Assembly)>,
    /// The first symbol of the sections for debug information.
    debug: Option<u32>,
}

impl<'m> Plan<'m> {
    pub fn new(module: &'m Module<'m>, settings: &Settings) -> Result<Self> {
        if !module.inline_asm.trim_ascii().is_empty() {
            return Err(Error::new("module-level inline assembly is not supported"));
        }
        Self::with_assembly(module, settings, None)
    }

    /// For a target that has assembled the module-level assembly.
    pub fn with_assembly(
        module: &'m Module<'m>,
        settings: &Settings,
        assembly: Option<(String, Assembly)>,
    ) -> Result<Self> {
        let mut symbols = symbols::declare(module)?;
        let mut initializers = Initializers::new(module);
        let mut sections = Sections::new(module, settings, special::retained(module, &mut initializers)?);
        let mut variables = Vec::new();
        for (index, global) in (0..).zip(&module.globals) {
            let is_unplaced = settings.machine.unplaced_space == Some(global.address_space);
            if !global.is_defined() || special::is_special(global) || is_unplaced {
                continue;
            }
            let mut define = || match global.kind {
                GlobalKind::Function(function) if function.prefix.or(function.prologue).is_some() => {
                    Err(Error::new("prefix and prologue data are not supported"))
                }
                GlobalKind::Function(_) => sections.function(index),
                GlobalKind::Variable(variable) => {
                    let data = variable.initializer.map_or(Ok(Data::default()), |value| initializers.lay_out(value))?;
                    let align = sections.alignment(global, data.size);
                    if global.linkage == Linkage::Common && global.thread_local.is_none() {
                        return Ok(Definition::Common { size: data.size.max(1), align });
                    }
                    let section = sections.variable(index, variable.constant, &data, align)?;
                    variables.push((index, data));
                    Ok(Definition::Data { section, align })
                }
                GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => {
                    symbols::alias(module, &mut initializers, global, &mut symbols[index as usize])
                }
            };
            symbols[index as usize].definition = define().map_err(|error| blame(error, global))?;
        }
        symbols::merge_namesakes(module, &mut symbols)?;
        special::add_lists(module, &mut initializers, &mut sections, &mut symbols, &mut variables)?;
        let handlers = handlers::declare(module, &mut initializers, &mut sections, &mut symbols, &mut variables)?;
        let (sections, groups) = sections.finish(&symbols);
        let file_name = module.source_filename.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let object = Object { machine: settings.machine, file_name, symbols, sections, groups, assembled: 0..0 };
        let names = if settings.text { Names::new(&object) } else { Names::default() };
        Ok(Self {
            module,
            object,
            variables,
            handlers,
            names: Arc::new(names),
            text: settings.text,
            assembly,
            debug: None,
        })
    }

    /// Makes the file hold DWARF, if the module has debug information.
    pub fn with_debug_information(mut self) -> Self {
        if !self.module.debug_units().is_empty() {
            self.debug = Some(debug::declare(self.module, &mut self.object));
            self.names = Arc::new(if self.text { Names::new(&self.object) } else { Names::default() });
        }
        self
    }

    /// How assembly text spells targets. Only for a plan that was made for text.
    pub fn names(&self) -> &Arc<Names> {
        &self.names
    }

    /// For a target that adds symbols of its own to an object. Each needs [`Self::add_data`].
    pub fn object_mut(&mut self) -> &mut Object<'m> {
        &mut self.object
    }

    pub fn add_data(&mut self, symbol: u32, data: Data<'m>) {
        self.variables.push((symbol, data));
    }

    /// Makes the file from one fragment for each defined function, given in any order.
    pub fn finish(&self, mut fragments: Vec<(GlobalId, Fragment)>) -> Result<Vec<u8>> {
        fragments.sort_by_key(|&(function, _)| function);
        let symbols = (0..).zip(&self.object.symbols);
        let functions = symbols.filter(|(_, symbol)| matches!(symbol.definition, Definition::Code { .. }));
        if !functions.map(|(index, _)| GlobalId(index)).eq(fragments.iter().map(|&(function, _)| function)) {
            return Err(Error::new("the compiled functions are not the ones that the module defines"));
        }
        for (function, fragment) in fragments.iter_mut().filter(|(_, fragment)| fragment.exception_table.is_some()) {
            fragment.handlers = self.handlers.get(&function.0).copied();
        }
        let inline: Vec<_> =
            fragments.iter_mut().filter_map(|(id, fragment)| Some((id.0, fragment.assembly.take()?))).collect();
        let own = self.assembly.iter().map(|(_, unit)| (None, unit));
        let units: Vec<_> = own.chain(inline.iter().map(|(function, unit)| (Some(*function), &**unit))).collect();
        let (mut object, mut merged) = (Cow::Borrowed(&self.object), Vec::new());
        if !units.is_empty() {
            merged = object.to_mut().merge(&units).map_err(|message| Error::new(format!("in assembly: {message}")))?;
        }
        for ((function, _), merged) in units.iter().zip(&mut merged) {
            if let Ok(index) = fragments.binary_search_by_key(function, |(id, _)| Some(id.0)) {
                fragments[index].1.relocations.append(&mut merged.relocations);
            }
        }
        // A table's symbol has been declared, so it needs contents even if the function turned out to have no use for
        // it.
        let nothing = Data::default();
        let tables = fragments.iter().filter_map(|(function, fragment)| {
            Some((
                self.handlers.get(&function.0)?.table,
                Contents::Data(fragment.exception_table.as_ref().unwrap_or(&nothing)),
            ))
        });
        let code = fragments.iter().map(|(function, fragment)| (function.0, Contents::Code(fragment)));
        let sources =
            fragments.iter().filter_map(|(function, fragment)| Some((function.0, fragment.source.as_deref()?)));
        let debug =
            self.debug.map_or(Ok(Vec::new()), |first| debug::write(self.module, &self.object, first, sources))?;
        let data = self.variables.iter().chain(&debug).map(|(symbol, data)| (*symbol, Contents::Data(data)));
        let contents: Vec<_> = code.chain(data).chain(tables).collect();
        let file = if self.text {
            self.object.write_text(&self.names, &contents).map(|text| match &self.assembly {
                Some((own, _)) => [self.object.machine.preamble.as_bytes(), own.as_bytes(), b"\n", &text].concat(),
                None => text,
            })
        } else {
            object.write_elf(&with_pieces(contents, fragments.len(), &units, &merged))
        };
        file.map_err(|error| match self.module.globals.get(error.symbol as usize) {
            Some(global) => blame(Error::new(error.message), global),
            None => Error::new(format!("in assembly or in a generated table: {}", error.message)),
        })
    }
}

/// Puts what assembly adds where an assembler would meet it. `contents` starts with this many functions.
fn with_pieces<'a>(
    contents: Vec<(u32, Contents<'a>)>,
    functions: usize,
    units: &[(Option<u32>, &Assembly)],
    merged: &'a [Merged<'a>],
) -> Vec<(u32, Contents<'a>)> {
    if units.is_empty() {
        return contents;
    }
    let (mut all, mut done) = (Vec::new(), 0);
    for (&(function, _), merged) in units.iter().zip(merged) {
        let position = contents[..functions].partition_point(|earlier| Some(earlier.0) < function);
        all.extend_from_slice(&contents[std::mem::replace(&mut done, position)..position]);
        all.extend(merged.contents.iter().map(|(symbol, piece)| (*symbol, piece.borrowed())));
    }
    all.extend_from_slice(&contents[done..]);
    all
}

#[cold]
fn blame(error: Error, global: &Global<'_>) -> Error {
    if global.name.is_empty() { error.at(global.position) } else { error.at(global.position).within(&global.name) }
}
