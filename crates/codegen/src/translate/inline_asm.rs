//! Inline assembly. A target lowers it, unless it has no instructions and names no register: programs use such
//! statements as barriers, and to hide a value from the optimizer.

use smallvec::SmallVec;
use tercet_ir::{ConstantKind, ConstantPool, Error, Inst, IntPredicate, Result, ValueKind};
use tercet_mir::generic::{G_BR, G_CONSTANT, G_FRAME_INDEX, G_GLOBAL_VALUE, IMPLICIT_DEF, INLINEASM};
use tercet_mir::{Operand, Role};

use super::{Parts, Translator, unsupported};
use crate::target::Assembly;

/// The clobbers that name no register which could hold a value.
const NO_REGISTERS: [&str; 5] = ["~{memory}", "~{cc}", "~{dirflag}", "~{fpsr}", "~{flags}"];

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

impl Assembly<'_> {
    /// Whether the shared code takes the statement if the target does not.
    pub fn is_empty(&self) -> bool {
        let names_register = |constraint: &str| constraint.contains('{') && !NO_REGISTERS.contains(&constraint);
        let is_plain = |constraint: &str| !constraint.starts_with('!') && !names_register(constraint);
        first_statement(self.text).is_none() && self.constraints.split(',').all(is_plain)
    }
}

impl Translator<'_> {
    /// `callbr`. For a statement with labels, the target gives one more part: the number of the label that was taken,
    /// counting from 1.
    pub(super) fn branching_asm(&mut self, index: usize, inst: &Inst) -> Result<()> {
        let operands = self.body().operands(inst);
        let callee = self.scope.constant(operands[0]).map(|(callee, pool)| (callee.kind, pool));
        let Some((ConstantKind::InlineAsm(asm), pool)) = callee else {
            return unsupported("a callbr of anything but inline assembly");
        };
        let targets = &operands[operands.partition_point(|operand| !matches!(operand.kind(), ValueKind::Block(_)))..];
        let constraints = &pool.bytes[pool.inline_asm[asm as usize].constraints.range()];
        let labels = constraints.split(|&byte| byte == b',').filter(|text| text.starts_with(b"!")).count();
        let mut parts = self.inline_asm(inst, pool, asm)?;
        if labels + 1 != targets.len() || parts.len() != self.part_count(inst.ty)? + usize::from(labels > 0) {
            return unsupported("a callbr on this target, or without a label constraint for each of its labels,");
        }
        let taken = if labels > 0 { parts.remove(parts.len() - 1) } else { tercet_mir::Reg::NONE };
        self.define(index, &parts);
        for (number, target) in (1..).zip(&targets[1..]) {
            let (is_taken, next) = (self.f.compare_with(IntPredicate::Eq, taken, number), self.new_block());
            let edge = self.edge(target.as_block(), Operand::EVEN_WEIGHT / 4);
            self.f.branch(is_taken, edge, next.into());
            self.f.append_to(next);
        }
        let edge = self.edge(targets[0].as_block(), Operand::EVEN_WEIGHT);
        self.f.emit(G_BR, &[edge]);
        Ok(())
    }

    pub(super) fn inline_asm(&mut self, inst: &Inst, pool: &ConstantPool, index: u32) -> Result<Parts> {
        let asm = pool.inline_asm[index as usize];
        let Ok(text) = str::from_utf8(&pool.bytes[asm.text.range()]) else {
            return unsupported("inline assembly that is not UTF-8");
        };
        let constraints = String::from_utf8_lossy(&pool.bytes[asm.constraints.range()]);
        let arguments = self.passed_arguments(inst)?;
        let assembly = Assembly { text, constraints: &constraints, arguments: &arguments, result: inst.ty };
        if let Some(lowered) = self.target.lower_assembly(self, &assembly) {
            return lowered;
        }
        if let Some(line) = first_statement(text) {
            return unsupported(format_args!("inline assembly with instructions ({line:.40?})"));
        }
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
                None if self.f.ty(result) != tercet_ir::Type::I1 => definitions.push(Operand::def(result)),
                _ => return unsupported(format_args!("the inline assembly output {constraint:?} with this operand")),
            }
        }
        definitions.extend(tied);
        self.f.emit(INLINEASM, &definitions);
        // A benchmark counts on the other inputs being computed, and a garbage collector on their living until here.
        let others = inputs.iter().zip(&arguments).filter(|(input, _)| input.parse::<usize>().is_err());
        for &part in others.flat_map(|(_, argument)| &argument.parts) {
            if !matches!(self.f.producer(part).0, G_CONSTANT | G_FRAME_INDEX | G_GLOBAL_VALUE | IMPLICIT_DEF) {
                self.f.emit(INLINEASM, &[part.into()]);
            }
        }
        Ok(results)
    }
}
