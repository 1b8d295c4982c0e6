//! Variables and their initializers.
//!
//! PTX wants a name declared before an initializer uses it, so variables are written after those that they point at.
//! Where they point at each other, one is first announced as `.extern`.

use std::io::Write;

use tercet_codegen::output::initializer::Initializers;
use tercet_codegen::unsupported;
use tercet_ir::{Global, GlobalId, GlobalKind, Module, Result};
use tercet_object::{Data, Reference, Target};

use super::header::linkage;
use super::names::is_local;
use super::text::put_unsigned;
use crate::subtarget::Since;
use crate::{Nvptx, image, space};

/// The largest variable whose contents are written out, as PTX has no shorthand for zeros in the middle.
const MAX_INITIALIZED_BYTES: u64 = 1 << 30;

struct Variable<'m> {
    data: Data<'m>,
    /// For each reference, the address space that its address is in.
    spaces: Vec<u32>,
    announced: bool,
}

pub struct Variables<'m> {
    /// By the number of the global.
    all: Vec<Option<Variable<'m>>>,
    order: Vec<u32>,
}

fn symbol_of(reference: &Reference) -> Option<u32> {
    match reference.target {
        Target::Symbol(index) if reference.minus.is_none() => Some(index),
        _ => None,
    }
}

fn home(global: &Global<'_>) -> u32 {
    if global.address_space == space::GENERIC { space::GLOBAL } else { global.address_space }
}

fn lay_out<'m>(
    module: &Module<'_>,
    global: &Global<'_>,
    initializers: &mut Initializers<'m>,
) -> Result<Option<Variable<'m>>> {
    let GlobalKind::Variable(variable) = global.kind else { return Ok(None) };
    let size = module.types().size(global.ty).unwrap_or(0);
    match &*global.name {
        name if name.starts_with(b"llvm.") || global.section.as_deref() == Some(b"llvm.metadata") => return Ok(None),
        _ if global.thread_local.is_some() => return unsupported("a thread-local variable"),
        _ if !matches!(home(global), space::GLOBAL | space::SHARED | space::CONSTANT) => {
            return unsupported(format_args!("a variable in address space {}", global.address_space));
        }
        _ => {}
    }
    let Some(value) = variable.initializer.filter(|_| global.is_defined()) else {
        return Ok(Some(Variable { data: Data::zeros(size), spaces: Vec::new(), announced: false }));
    };
    let data = initializers.lay_out(value)?;
    if !data.is_zero() && home(global) == space::SHARED {
        return unsupported("an initializer for shared memory");
    }
    if !data.is_zero() && data.size > MAX_INITIALIZED_BYTES {
        return unsupported("an initializer of more than 1 GiB");
    }
    for reference in &data.references {
        let pointee = symbol_of(reference).map(|index| &module.globals[index as usize]);
        let is_whole = u32::from(reference.size) * 8 == module.layout.pointer_bits(0);
        if !is_whole
            || pointee.is_none_or(|pointee| home(pointee) == space::SHARED || pointee.name.starts_with(b"llvm."))
        {
            return unsupported(
                "an initializer with anything but whole addresses of functions, global and constant memory",
            );
        }
    }
    Ok(Some(Variable { data, spaces: initializers.reference_spaces.clone(), announced: false }))
}

impl<'m> Variables<'m> {
    pub fn new(module: &'m Module<'m>) -> Result<Self> {
        let mut initializers = Initializers::new(module);
        let all = module.globals.iter().map(|global| {
            lay_out(module, global, &mut initializers).map_err(|error| error.at(global.position).within(&global.name))
        });
        let mut variables = Self { all: all.collect::<Result<_>>()?, order: Vec::new() };
        variables.sort();
        Ok(variables)
    }

    /// Lists the variables in postorder, and announces those that are reached again while they are still open.
    fn sort(&mut self) {
        let (mut seen, mut open) = (vec![false; self.all.len()], vec![false; self.all.len()]);
        let mut stack: Vec<(usize, bool)> = (0..self.all.len()).rev().map(|index| (index, false)).collect();
        while let Some((index, finished)) = stack.pop() {
            let Some(variable) = &mut self.all[index] else { continue };
            if finished {
                open[index] = false;
                self.order.push(index as u32);
            } else if std::mem::replace(&mut seen[index], true) {
                variable.announced |= open[index];
            } else {
                open[index] = true;
                stack.push((index, true));
                stack.extend(variable.data.references.iter().filter_map(symbol_of).map(|next| (next as usize, false)));
            }
        }
    }

    pub fn is_announced(&self, index: u32) -> bool {
        self.all[index as usize].as_ref().is_some_and(|variable| variable.announced)
    }

    /// The globals that initializers name.
    pub fn references(&self) -> impl Iterator<Item = u32> {
        self.all.iter().flatten().flat_map(|variable| &variable.data.references).filter_map(symbol_of)
    }

    /// Writes every definition, and the declarations that are `used`.
    pub fn write(&self, module: &Module<'_>, target: &Nvptx, used: &[bool], out: &mut Vec<u8>) -> Result<()> {
        for announcing in [true, false] {
            for &index in &self.order {
                let (global, Some(variable)) = (&module.globals[index as usize], &self.all[index as usize]) else {
                    continue;
                };
                if announcing && !variable.announced || !global.is_defined() && !used[index as usize] {
                    continue;
                }
                let linkage = match (announcing, variable.announced && is_local(global)) {
                    (true, _) => ".extern ",
                    (_, true) => ".visible ",
                    _ => linkage(global),
                };
                let blame = |error: tercet_ir::Error| error.at(global.position).within(&global.name);
                if let Some(image) = image::of_variable(module, index) {
                    if !variable.data.is_zero() || image == ".samplerref" {
                        return unsupported("a sampler that is a variable, or an initializer for an image,")
                            .map_err(blame);
                    }
                    let _ = writeln!(out, "{linkage}.global {image} {};", target.names.get(index));
                    continue;
                }
                let is_managed = module.annotations_of(GlobalId(index)).any(|(key, _)| key == b"managed");
                if is_managed {
                    target.subtarget.require(Since(30, 40), "a managed variable").map_err(blame)?;
                }
                let (unit, managed) = (variable.unit(target), if is_managed { " .attribute(.managed)" } else { "" });
                let align = global.align.map_or_else(|| module.types().align(global.ty).into(), |align| 1 << align);
                let (space, name) = (space::suffix(home(global)).unwrap_or_default(), target.names.get(index));
                let ty = if variable.data.references.is_empty() { 'b' } else { 'u' };
                let _ = write!(out, "{linkage}{space}{managed} .align {} .{ty}{} {name}", unit.max(align), 8 * unit);
                let _ = match variable.data.size / unit {
                    0 if !global.is_defined() => write!(out, "[]"),
                    count => write!(out, "[{}]", count.max(1)),
                };
                if !announcing && !variable.data.is_zero() {
                    variable.write_contents(module, target, out).map_err(blame)?;
                }
                out.extend_from_slice(b";\n");
            }
        }
        Ok(())
    }
}

impl Variable<'_> {
    /// The size of the elements in which it is written: an address can be one, if it is aligned.
    fn unit(&self, target: &Nvptx) -> u64 {
        let (word, references) = (u64::from(target.subtarget.pointer.bits() / 8), &self.data.references);
        let mut edges = references.iter().map(|reference| reference.offset).chain([self.data.size]);
        if !references.is_empty() && edges.all(|edge| edge.is_multiple_of(word)) { word } else { 1 }
    }

    fn write_contents(&self, module: &Module<'_>, target: &Nvptx, out: &mut Vec<u8>) -> Result<()> {
        let (unit, references) = (self.unit(target) as usize, &self.data.references);
        if unit == 1 && !references.is_empty() {
            target.subtarget.require(Since(20, 71), "an initializer with an address that is not aligned")?;
        }
        let mut bytes = Vec::new();
        for (offset, run) in self.data.runs() {
            bytes.resize(offset as usize, 0);
            bytes.extend_from_slice(run);
        }
        // What is left out at the end is zero.
        let end = references.last().map_or(0, |last| last.offset as usize + usize::from(last.size));
        bytes.resize(bytes.len().max(end).next_multiple_of(unit), 0);
        let mut references = references.iter().zip(&self.spaces).peekable();
        for (offset, element) in (0u64..).step_by(unit).zip(bytes.chunks(unit)) {
            out.extend_from_slice(if offset == 0 { b" = {" } else { b", " });
            references.next_if(|(reference, _)| reference.offset + u64::from(reference.size) <= offset);
            let here = references.peek().filter(|(reference, _)| reference.offset <= offset);
            let Some((reference, space, index)) = here.and_then(|&(own, &space)| Some((own, space, symbol_of(own)?)))
            else {
                put_unsigned(out, element.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)));
                continue;
            };
            let index = target.names.resolve(index);
            let mut address = target.names.get(index).to_owned();
            if space == space::GENERIC && module.globals[index as usize].function().is_none() {
                address = format!("generic({address})");
            }
            if reference.addend != 0 {
                address = format!("{address}+{}", reference.addend);
            }
            let _ = match unit {
                1 => write!(out, "0x{:X}({address})", 0xffu64 << (8 * (offset - reference.offset))),
                _ => write!(out, "{address}"),
            };
        }
        out.push(b'}');
        Ok(())
    }
}
