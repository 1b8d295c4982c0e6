//! Brings into a module the functions and variables that it needs from libraries, as internal ones.
//!
//! A library's bodies are decoded only once something names them. They are then kept, in the module's own terms.

mod import;
mod prune;

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::{
    Body, Decoder, Error, FunctionAttributes, Global, GlobalId, GlobalKind, Linkage, Module, Position, Result, Span,
    Type, Value, Visibility,
};

/// A global of a library, by that library's index.
type Foreign = (usize, GlobalId);

struct Linker<'l, 'a> {
    module: &'l mut Module<'a>,
    libraries: &'l [Module<'a>],
    /// For each name, the first library that offers a definition.
    offers: FxHashMap<&'l [u8], Foreign>,
    names: FxHashMap<Cow<'a, [u8]>, GlobalId>,
    globals: FxHashMap<Foreign, GlobalId>,
    constants: FxHashMap<(usize, usize), Value>,
    types: FxHashMap<(usize, Type), Type>,
    /// The module's globals that are still to get their definitions.
    pending: Vec<(GlobalId, Foreign)>,
    /// String attributes that a linked function gets, or loses, whatever it had.
    inherited: Vec<(&'static str, Option<String>)>,
    decoder: Decoder,
}

fn is_local(global: &Global<'_>) -> bool {
    matches!(global.linkage, Linkage::Internal | Linkage::Private) || global.name.is_empty()
}

impl Error {
    /// A position in a library would be taken for one in the module, so it is dropped.
    pub fn in_library(self, index: usize) -> Self {
        Self::new(format!("in library {}: {}", index + 1, self.message()))
    }
}

impl<'a> Module<'a> {
    /// Defines what this module only declares. Its own definitions come first, and then the libraries' in order.
    ///
    /// A linked function has the string attributes named in `inherited` only where the module's functions agree on
    /// them.
    pub fn link(&mut self, libraries: &[Module<'a>], inherited: &[&'static str]) -> Result<()> {
        let agreed = |key: &str| {
            let defined = self.globals.iter().filter(|global| global.is_defined()).filter_map(Global::function);
            let values = defined.map(|function| self.attributes(function).get(key));
            values.reduce(|one, other| one.filter(|_| one == other))?.map(String::from)
        };
        let inherited = inherited.iter().map(|&key| (key, agreed(key))).collect();
        let mut offers = FxHashMap::default();
        for (index, library) in libraries.iter().enumerate().rev() {
            let shown = library.globals.iter().zip(0..).filter(|(global, _)| global.is_defined() && !is_local(global));
            offers.extend(shown.map(|(global, id)| (&*global.name, (index, GlobalId(id)))));
        }
        let mut linker = Linker {
            names: self.globals.iter().zip(0..).map(|(global, id)| (global.name.clone(), GlobalId(id))).collect(),
            module: self,
            libraries,
            offers,
            globals: FxHashMap::default(),
            constants: FxHashMap::default(),
            types: FxHashMap::default(),
            pending: Vec::new(),
            inherited,
            decoder: Decoder::default(),
        };
        for (global, id) in linker.module.globals.iter().zip((0..).map(GlobalId)) {
            if let Some(&offer) = linker.offers.get(&*global.name).filter(|_| !global.is_defined()) {
                linker.globals.insert(offer, id);
                linker.pending.push((id, offer));
            }
        }
        while let Some((id, (index, original))) = linker.pending.pop() {
            let name = &libraries[index].global(original).name;
            linker.define(id, (index, original)).map_err(|error| error.within(name).in_library(index))?;
        }
        Ok(())
    }
}

impl<'l, 'a> Linker<'l, 'a> {
    fn foreign(&self, (index, id): Foreign) -> &'l Global<'a> {
        self.libraries[index].global(id)
    }

    /// What a library's global stands for: `Ok` with a library's, or `Err` with one that the module has of its own.
    fn resolve(&self, named: Foreign) -> std::result::Result<Foreign, GlobalId> {
        let global = self.foreign(named);
        if is_local(global) || global.name.starts_with(b"llvm.") {
            return Ok(named);
        }
        let own = self.names.get(&global.name).map(|&id| (id, self.module.global(id)));
        match (own, self.offers.get(&*global.name)) {
            (Some((id, own)), offer) if !is_local(own) && (own.is_defined() || offer.is_none()) => Err(id),
            (_, offer) => Ok(*offer.unwrap_or(&named)),
        }
    }

    /// The module's global for a library's. A new one is a stub until its turn comes.
    fn global(&mut self, named: Foreign) -> Result<GlobalId> {
        let id = match self.resolve(named) {
            Ok(source) => self.globals.get(&source).copied().map_or_else(|| self.add(source), Ok)?,
            Err(own) => own,
        };
        self.check_agreement(id, named).map(|()| id)
    }

    fn add(&mut self, source: Foreign) -> Result<GlobalId> {
        let (original, id) = (self.foreign(source), GlobalId(self.module.globals.len() as u32));
        let (mut name, ty) = (original.name.clone(), self.ty(source.0, original.ty)?);
        if original.is_defined() && !name.is_empty() {
            // A local name must not take the place of one that is looked up later.
            let is_taken = |name: &[u8]| self.names.contains_key(name);
            if is_local(original) || is_taken(&name) {
                let numbered = (id.0..).map(|number| [&original.name, format!(".{number}").as_bytes()].concat());
                name = numbered.into_iter().find(|name| !is_taken(name)).unwrap_or_default().into();
            }
        } else if let Some(&known) = self.names.get(&name).filter(|_| !name.is_empty()) {
            if name.starts_with(b"llvm.") && self.module.global(known).ty == ty {
                return Ok(known);
            } else if !name.starts_with(b"llvm.") {
                let name = String::from_utf8_lossy(&name);
                return Err(Error::new(format!(
                    "@{} is needed from outside, but is the name of a local one",
                    name.escape_debug()
                )));
            }
        }
        self.names.entry(name.clone()).or_insert(id);
        let linkage = if original.is_defined() { Linkage::Internal } else { original.linkage };
        self.module.globals.push(Global {
            name,
            ty,
            linkage,
            comdat: None,
            position: Position::UNKNOWN,
            ..original.clone()
        });
        self.globals.insert(source, id);
        self.pending.push((id, source));
        Ok(id)
    }

    fn check_agreement(&mut self, id: GlobalId, named: Foreign) -> Result<()> {
        let (theirs, their_type) = (self.foreign(named), self.ty(named.0, self.foreign(named).ty)?);
        let (ours, types) = (self.module.global(id), self.module.types());
        let is_call = ours.function().is_some() || theirs.function().is_some();
        if ours.address_space == theirs.address_space && (!is_call || ours.ty == their_type) {
            return Ok(());
        }
        let describe = |ty, space| match space {
            0 => types.name(ty),
            _ => format!("{} in address space {space}", types.name(ty)),
        };
        let (here, there) = (describe(their_type, theirs.address_space), describe(ours.ty, ours.address_space));
        let name = String::from_utf8_lossy(&theirs.name);
        Err(Error::new(format!("@{} is {here} here, but {there} elsewhere", name.escape_debug())))
    }

    fn define(&mut self, id: GlobalId, source: Foreign) -> Result<()> {
        self.check_agreement(id, source)?;
        let (index, original) = (source.0, self.foreign(source));
        let mut kind = original.kind;
        match &mut kind {
            GlobalKind::Variable(variable) => {
                variable.initializer = variable.initializer.map(|value| self.value(index, value)).transpose()?;
                variable.attributes =
                    self.attributes(self.libraries[index].function_attributes[variable.attributes as usize].clone());
            }
            GlobalKind::Alias { aliasee: value } | GlobalKind::IFunc { resolver: value } => {
                *value = self.value(index, *value)?;
            }
            GlobalKind::Function(function) => {
                let library = &self.libraries[index];
                for value in
                    [&mut function.personality, &mut function.prefix, &mut function.prologue].into_iter().flatten()
                {
                    *value = self.value(index, *value)?;
                }
                let start = self.module.parameter_attributes.len();
                for mut parameter in library.parameter_attributes[function.parameters.range()].iter().copied() {
                    parameter.pointee = self.ty(index, parameter.pointee)?;
                    self.module.parameter_attributes.push(parameter);
                }
                function.parameters = Span::between(start, self.module.parameter_attributes.len());
                function.attributes = self.attributes(library.attributes(function).clone());
                if original.is_defined() {
                    let mut body = Body::default();
                    library.decode(source.1, &mut self.decoder, &mut body)?;
                    let is_live = self.prune(index, &mut body);
                    self.import_body(index, &mut body, &is_live)?;
                    self.module.linked_bodies.insert(id, body);
                }
            }
        }
        let ty = self.ty(index, original.ty)?;
        let global = &mut self.module.globals[id.0 as usize];
        let name = std::mem::take(&mut global.name);
        *global = Global { name, kind, ty, comdat: None, position: global.position, ..original.clone() };
        if original.is_defined() {
            (global.linkage, global.visibility, global.dso_local) = (Linkage::Internal, Visibility::Default, true);
        }
        Ok(())
    }

    fn attributes(&mut self, mut attributes: FunctionAttributes<'a>) -> u32 {
        for (key, value) in &self.inherited {
            attributes.strings.retain(|known| known.0 != *key);
            attributes.strings.extend(value.clone().map(|value| (Cow::Borrowed(*key), value.into())));
        }
        self.module.function_attributes.push(attributes);
        self.module.function_attributes.len() as u32 - 1
    }
}
