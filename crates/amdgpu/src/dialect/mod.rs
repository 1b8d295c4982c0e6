//! How this target's machine IR is spelled for LLVM. tercet reads its own spelling, from the `as:` comments.

mod export;
mod form;
mod function;
mod name;
#[cfg(test)]
mod tests;
mod wrapped;

use tercet_mir::text::{Dialect, Export, Exporter, Statement, Surroundings};
use tercet_mir::{Block, Class, Function, Machine, PhysReg, Stage};

use crate::machine;

pub struct Llvm;

/// LLVM's wider classes hold registers such as `m0`, which some operands rule out.
const NARROWER: [(&str, &str); 2] = [("sreg_32", "sgpr_32"), ("sreg_64", "sgpr_64")];

impl Dialect for Llvm {
    fn constrain(&self, _: &Function, _: &[Block], names: &mut [&'static str]) {
        for name in names {
            *name = NARROWER.iter().find(|row| row.0 == *name).map_or(*name, |row| row.1);
        }
    }

    fn class_named(&self, machine: &Machine, name: &str) -> Option<Class> {
        let name = NARROWER.iter().find(|row| row.1 == name).map_or(name, |row| row.0);
        machine.classes.iter().position(|class| class.name == name).map(|index| Class(index as u8))
    }

    /// Only the special registers are found by their spelling.
    fn holds(&self, class: Class, _: PhysReg) -> bool {
        matches!(class, machine::SGPR | machine::MASK_64)
    }

    fn register_named(&self, name: &str) -> Option<(PhysReg, Class)> {
        let ((file, number), units) = (name.split('_').next()?.split_at_checked(4)?, name.split('_').count() as u32);
        let number = number.parse::<u8>().ok()?.into();
        let (first, class) = match file {
            "sgpr" => (machine::s(number), machine::scalar_class(units)?),
            "vgpr" => (machine::v(number), machine::vector_class(units, false)?),
            _ => (machine::a(number), machine::other_file(machine::vector_class(units, false)?)),
        };
        ((machine::MACHINE.register_name)(first, Some(class)) == name).then_some((first, class))
    }

    fn export(&self, export: &mut Export<'_>) {
        wrapped::export(export);
    }

    fn exporter<'a>(&self, f: &'a Function, around: Surroundings<'a>) -> Option<Box<dyn Exporter + 'a>> {
        let target = &around.state.downcast_ref::<crate::State>().filter(|_| f.stage > Stage::Generic)?.target;
        Some(Box::new(function::Handover::new(f, target, around)?))
    }

    fn respell(&self, statement: &mut Statement<'_>) {
        wrapped::respell(statement);
    }
}
