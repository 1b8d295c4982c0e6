//! Gives a module's variables and functions their addresses, and its variables their initial values.

use rustc_hash::FxHashMap;

use super::code::{Module, Row, Source, WARP_SIZE};
use super::layout::{self, Layout, Memory};
use super::special::Special;
use super::syntax::{self, Space, Value, Variable};
use super::{decode, types};
use crate::{Error, memory};

#[derive(Clone, Copy)]
pub struct Placed {
    pub space: Space,
    pub address: u64,
}

/// What a module's functions share while they are decoded.
pub struct Linker<'a> {
    pub layout: Layout,
    memory: Memory,
    /// `None` for a variable that is only declared.
    symbols: FxHashMap<&'a str, Option<Placed>>,
    constants: Vec<Row>,
    constant_indices: FxHashMap<u64, u32>,
    specials: Vec<Special>,
    special_indices: FxHashMap<&'a str, u32>,
}

pub fn link(syntax: &syntax::Module) -> Result<Module, Error> {
    let layout = Layout { address_bits: syntax.address_bits };
    let mut linker = Linker {
        layout,
        memory: layout.empty_memory(),
        symbols: FxHashMap::default(),
        constants: Vec::new(),
        constant_indices: FxHashMap::default(),
        specials: Vec::new(),
        special_indices: FxHashMap::default(),
    };
    linker.name_functions(syntax)?;
    let mut placements = Vec::new();
    for variable in &syntax.variables {
        let placed = linker.place(variable)?;
        let entry = linker.symbols.entry(variable.name).or_default();
        if entry.is_some() && !variable.external {
            return Err(Error::at(variable.line, format!("`{}` is defined twice", variable.name)));
        }
        *entry = entry.or(placed);
        placements.extend(placed.map(|placed| (variable, placed)));
    }
    placements.into_iter().try_for_each(|(variable, placed)| linker.initialize(variable, placed))?;
    let functions = syntax.functions.iter().map(|it| decode::function(it, &mut linker)).collect::<Result<_, _>>()?;
    let Linker { memory, constants, specials, .. } = linker;
    Ok(Module { layout, memory, functions, constants, specials })
}

impl<'a> Linker<'a> {
    fn name_functions(&mut self, syntax: &syntax::Module<'a>) -> Result<(), Error> {
        // Definitions come second, and so replace declarations.
        let mut defined = rustc_hash::FxHashSet::default();
        for has_body in [false, true] {
            let functions = syntax.functions.iter().enumerate();
            for (index, function) in functions.filter(|(_, function)| function.statements.is_empty() != has_body) {
                if has_body && !defined.insert(function.name) {
                    return Err(Error::at(function.line, format!("`{}` is defined twice", function.name)));
                }
                let placed = Placed { space: Space::Generic, address: layout::function_address(index) };
                self.symbols.insert(function.name, Some(placed));
            }
        }
        for alias in &syntax.aliases {
            let target = self.symbol(alias.target).map_err(|cause| Error::at(alias.line, cause))?;
            self.symbols.insert(alias.name, Some(target));
        }
        Ok(())
    }

    /// Allocates a global, constant or shared variable, unless it is only declared.
    pub fn place(&mut self, variable: &Variable) -> Result<Option<Placed>, Error> {
        let &Variable { name, line, space, size, align, external, .. } = variable;
        let address = match size {
            None | Some(0) if space == Space::Shared && external => layout::DYNAMIC_SHARED,
            _ if external => return Ok(None),
            None => return Err(Error::at(line, format!("`{name}` has no size"))),
            Some(size) => {
                let object = self.memory.space(space).allocate(format!("`{name}`"), size, align);
                object.map_err(|cause| Error::at(line, cause))?.start
            }
        };
        Ok(Some(Placed { space, address }))
    }

    pub fn initialize(&mut self, variable: &Variable, placed: Placed) -> Result<(), Error> {
        let error =
            |cause: String| Error::at(variable.line, format!("in the initializer of `{}`: {cause}", variable.name));
        let size = variable.ty.bytes();
        for initial in &variable.initializer {
            let value = match initial.value {
                Value::Literal(literal) => literal.bits(variable.ty).map_err(error)?,
                Value::Name { name, offset, generic } => {
                    let Placed { space, address } = self.symbol(name).map_err(error)?;
                    let window = if generic { self.layout.window(space) } else { 0 };
                    (window + address).wrapping_add(offset) & types::ones(self.layout.address_bits)
                }
            };
            let value = initial.mask.map_or(value, |mask| (value & mask) >> mask.trailing_zeros());
            let objects = self.memory.space(placed.space);
            let place = objects.find(placed.address + initial.index * size, size as usize);
            memory::write(objects.bytes(place.ok_or_else(|| error("there are too many elements".into()))?), value);
        }
        Ok(())
    }

    pub fn symbol(&self, name: &str) -> Result<Placed, String> {
        match self.symbols.get(name) {
            Some(Some(placed)) => Ok(*placed),
            Some(None) => Err(format!("`{name}` is declared, but not defined in this module")),
            None => Err(format!("`{name}` is not declared")),
        }
    }

    pub fn constant(&mut self, value: u64) -> Source {
        Source::Constant(*self.constant_indices.entry(value).or_insert_with(|| {
            self.constants.push([value; WARP_SIZE]);
            self.constants.len() as u32 - 1
        }))
    }

    pub fn special(&mut self, name: &'a str) -> Option<Source> {
        let special = Special::parse(name)?;
        Some(Source::Special(*self.special_indices.entry(name).or_insert_with(|| {
            self.specials.push(special);
            self.specials.len() as u32 - 1
        })))
    }
}
