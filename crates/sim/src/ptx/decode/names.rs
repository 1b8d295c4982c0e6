//! Lays out a function's frame, numbers its registers, and looks its names up.

use rustc_hash::FxHashMap;

use super::Decoded;
use crate::Error;
use crate::ptx::code::{self, CARRY, Destination, SINK, Slot};
use crate::ptx::link::{Linker, Placed};
use crate::ptx::syntax::{self, Scope, Space, Symbol, Variable};
use crate::ptx::types::ones;

/// A vector register, or one of 128 bits, is `count` consecutive registers.
#[derive(Clone, Copy)]
pub struct Register {
    pub first: u32,
    pub bits: u32,
    pub count: u32,
}

impl Register {
    pub fn part(self, index: u32) -> Self {
        Self { first: self.first + index, count: 1, ..self }
    }

    pub fn destination(self) -> Destination {
        Destination { register: self.first, mask: ones(self.bits) }
    }
}

#[derive(Clone, Copy)]
pub enum Binding {
    Register(Register),
    Frame { space: Space, offset: u64, size: Option<u64> },
    Placed(Placed),
}

pub struct Names<'a> {
    syntax: &'a syntax::Function<'a>,
    /// By variable; `None` for registers, and for variables that are only declared.
    bindings: Vec<Option<Binding>>,
    /// By variable and number in its range. A register gets its row when it is first used.
    registers: FxHashMap<(usize, u64), Register>,
    address_registers: FxHashMap<u64, u32>,
    pub function: code::Function,
}

impl<'a> Names<'a> {
    pub fn new(syntax: &'a syntax::Function<'a>, linker: &mut Linker<'a>) -> Result<Self, Error> {
        let function = code::Function {
            name: syntax.name.into(),
            kernel: syntax.kernel,
            register_masks: vec![u64::MAX, CARRY.mask, SINK.mask],
            frame_align: 16,
            max_threads: syntax.max_threads,
            required_threads: syntax.required_threads,
            ..code::Function::default()
        };
        let bindings = vec![None; syntax.variables.len()];
        let (registers, address_registers) = Default::default();
        let mut names = Self { syntax, bindings, registers, address_registers, function };
        names.place_outside_frame(linker)?;
        names.lay_out_frame();
        if !syntax.kernel {
            let slots = (0..syntax.result_count + syntax.parameter_count).map(|index| names.signature_slot(index));
            let mut results = slots.collect::<Result<Vec<_>, _>>()?;
            names.function.parameters = results.split_off(syntax.result_count);
            names.function.results = results;
        }
        Ok(names)
    }

    fn place_outside_frame(&mut self, linker: &mut Linker<'a>) -> Result<(), Error> {
        let mut parameters = linker.layout.empty_memory().parameters;
        for (index, variable) in self.syntax.variables.iter().enumerate() {
            if self.syntax.kernel && index < self.syntax.parameter_count {
                let object =
                    parameters.allocate(format!("`{}`", variable.name), variable.size.unwrap_or(0), variable.align);
                let address = object.map_err(|cause| Error::at(variable.line, cause))?.start;
                self.bindings[index] = Some(Binding::Placed(Placed { space: Space::Parameter, address }));
            } else if matches!(variable.space, Space::Global | Space::Constant | Space::Shared)
                && let Some(placed) = linker.place(variable)?
            {
                linker.initialize(variable, placed)?;
                self.bindings[index] = Some(Binding::Placed(placed));
            }
        }
        self.function.kernel_parameters = self.syntax.kernel.then_some(parameters);
        Ok(())
    }

    /// Local variables come after parameters, so that running past their end leaves the stack. A parameter
    /// with no size comes last of all, since each call decides how long it is.
    fn lay_out_frame(&mut self) {
        let mut variables: Vec<_> = self.syntax.variables.iter().zip(&mut self.bindings).collect();
        variables.retain(|(it, binding)| binding.is_none() && matches!(it.space, Space::Local | Space::Parameter));
        variables.sort_by_key(|(variable, _)| (variable.size.is_none(), variable.space == Space::Local));
        for (&Variable { space, size, align, .. }, binding) in variables {
            let offset = self.function.frame_size.next_multiple_of(align);
            *binding = Some(Binding::Frame { space, offset, size });
            // A widened load may read a parameter's padding.
            let unit = if space == Space::Parameter { align } else { 1 };
            self.function.frame_size = offset + size.unwrap_or(0).next_multiple_of(unit);
            self.function.frame_align = self.function.frame_align.max(align);
        }
    }

    fn signature_slot(&mut self, index: usize) -> Result<Slot, Error> {
        let binding = self.bindings[index].unwrap_or_else(|| Binding::Register(self.register(index, 0)));
        binding.slot().map_err(|cause| Error::at(self.syntax.variables[index].line, cause))
    }

    fn register(&mut self, variable: usize, number: u64) -> Register {
        let Variable { ty, vector, .. } = self.syntax.variables[variable];
        let masks = &mut self.function.register_masks;
        *self.registers.entry((variable, number)).or_insert_with(|| {
            let (bits, count) = (ty.width().min(64), vector * ty.width().div_ceil(64));
            let first = masks.len() as u32;
            masks.extend((0..count).map(|_| ones(bits)));
            Register { first, bits, count }
        })
    }

    /// A register that is set, on entry, to the local address of `offset` in the frame.
    pub fn frame_address(&mut self, offset: u64) -> u32 {
        *self.address_registers.entry(offset).or_insert_with(|| {
            let register = self.function.register_masks.len() as u32;
            self.function.register_masks.push(u64::MAX);
            self.function.frame_addresses.push((register, offset));
            register
        })
    }

    fn scopes(&self, innermost: usize) -> impl Iterator<Item = &'a Scope<'a>> + use<'a> {
        let scopes = &self.syntax.scopes;
        std::iter::successors(Some(&scopes[innermost]), |scope| Some(&scopes[scope.parent?]))
    }

    pub fn symbol(&self, scope: usize, name: &str) -> Option<&'a Symbol<'a>> {
        self.scopes(scope).find_map(|scope| scope.symbols.get(name))
    }

    /// The variable that `name` means in one scope, and the number if it is one of a range.
    fn variable_in(&self, scope: &Scope, name: &str) -> Option<(usize, u64)> {
        if let Some(&Symbol::Variable(variable)) = scope.symbols.get(name) {
            return Some((variable, 0));
        }
        let digits = name.bytes().rev().take(10).take_while(u8::is_ascii_digit).count();
        (name.len() - digits..name.len()).find_map(|split| {
            let (variable, number) = (*scope.ranges.get(&name[..split])?, name[split..].parse().ok()?);
            (Some(number) < self.syntax.variables[variable].range).then_some((variable, number))
        })
    }

    /// What a name means, if the function declares it.
    pub fn binding(&mut self, scope: usize, name: &str) -> Option<Binding> {
        let (name, element) = name.split_once('.').map_or((name, None), |(name, element)| (name, Some(element)));
        let (variable, number) = self.scopes(scope).find_map(|scope| self.variable_in(scope, name))?;
        if self.syntax.variables[variable].space != Space::Register {
            return self.bindings[variable].filter(|_| element.is_none());
        }
        let register = self.register(variable, number);
        let Some(element) = element else { return Some(Binding::Register(register)) };
        let index = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&name| name == element)? as u32 % 4;
        (index < register.count).then(|| Binding::Register(register.part(index)))
    }
}

impl Binding {
    pub fn slot(self) -> Decoded<Slot> {
        match self {
            Self::Frame { space: Space::Parameter, offset, size } => Ok(Slot::Frame { offset, size }),
            Self::Register(register) if register.count == 1 => {
                Ok(Slot::Register { destination: register.destination(), size: register.bits.div_ceil(8).into() })
            }
            _ => Err("an argument or a result must be a `.param` variable or a scalar register".into()),
        }
    }
}
