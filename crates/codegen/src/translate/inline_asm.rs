//! Inline assembly with no instructions, which programs use as a barrier and to hide a value from the optimizer.

use smallvec::SmallVec;
use tercet_ir::{ConstantPool, Error, Inst, Result};
use tercet_mir::generic::INLINEASM;
use tercet_mir::{Operand, Role};

use super::{Parts, Translator, unsupported};
use crate::target::Assembly;

/// The first line that is neither blank nor a comment.
fn first_statement(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_start();
        text = match text.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
            Some((_, after)) => after,
            None if text.starts_with("//") => text.split_once('\n')?.1,
            None => return text.lines().next(),
        };
    }
}

impl Translator<'_> {
    pub(super) fn inline_asm(&mut self, inst: &Inst, pool: &ConstantPool, index: u32) -> Result<Parts> {
        let asm = pool.inline_asm[index as usize];
        let text = String::from_utf8_lossy(&pool.bytes[asm.text.range()]);
        let constraints = String::from_utf8_lossy(&pool.bytes[asm.constraints.range()]);
        let arguments = self.passed_arguments(inst)?;
        let assembly = Assembly { text: &text, constraints: &constraints, arguments: &arguments, result: inst.ty };
        if let Some(lowered) = self.target.lower_assembly(self, &assembly) {
            return lowered;
        }
        if let Some(line) = first_statement(&text) {
            return unsupported(format_args!("inline assembly with instructions ({line:.40?})"));
        }
        // An empty statement overwrites nothing, whatever it declares.
        let constraints =
            constraints.split(',').filter(|constraint| !constraint.is_empty() && !constraint.starts_with('~'));
        let (outputs, inputs): (Vec<&str>, Vec<&str>) =
            constraints.partition(|text| text.starts_with('=') && !text.contains('*'));
        let types = self.part_types(inst.ty)?;
        if inputs.len() != arguments.len() || outputs.len() != self.leaves(inst.ty)?.len() {
            return Err(Error::new("the constraints of inline assembly do not match its operands"));
        }
        if types.len() != outputs.len() {
            return unsupported("an output of inline assembly that takes several registers");
        }
        let results: Parts = types.iter().map(|&ty| self.f.new_reg(ty)).collect();
        let (mut definitions, mut tied) = (SmallVec::<[Operand; 4]>::new(), SmallVec::<[Operand; 4]>::new());
        for (number, (&result, constraint)) in results.iter().zip(outputs).enumerate() {
            let input = inputs.iter().position(|input| input.parse() == Ok(number)).map(|at| &arguments[at].parts[..]);
            match input {
                Some(&[input]) if self.f.ty(input) == self.f.ty(result) => {
                    definitions.push(Operand::with_role(result, Role::DEF | Role::TIED));
                    tied.push(Operand::with_role(input, Role::TIED));
                }
                None if !constraint.contains('{') && self.f.ty(result) != tercet_ir::Type::I1 => {
                    definitions.push(Operand::def(result))
                }
                _ => return unsupported(format_args!("the inline assembly output {constraint:?} with this operand")),
            }
        }
        // The other inputs are read by no instruction, so they need no register.
        definitions.extend(tied);
        self.f.emit(INLINEASM, &definitions);
        Ok(results)
    }
}
