//! Inline assembly. A target lowers it, unless it has no instructions: programs use such statements as barriers, and
//! to hide a value from the optimizer.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tercet_ir::{Body, ConstantKind, ConstantPool, Error, Inst, IntPredicate, Op, Result, ValueKind};
use tercet_mir::generic::{G_BR, INLINEASM};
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

impl Assembly<'_> {
    /// Whether the shared code takes the statement if the target does not.
    pub fn is_empty(&self) -> bool {
        let is_plain = |constraint: &str| !constraint.starts_with('!') && !constraint.starts_with("={");
        first_statement(self.text).is_none() && self.constraints.split(',').all(is_plain)
    }
}

/// Each call's result that is read, with the member if no more than that is.
pub(super) type ReadResults = FxHashSet<(usize, Option<u32>)>;

fn read_results(body: &Body) -> ReadResults {
    let mut read = ReadResults::default();
    for inst in &body.insts {
        let member = match inst.op {
            Op::ExtractValue { indices } => body.numbers_at(indices).first().copied(),
            _ => None,
        };
        for operand in body.operands(inst) {
            if let ValueKind::Local(index) = operand.kind()
                && matches!(body.insts[index].op, Op::Call(_) | Op::CallBr(_))
            {
                read.insert((index, member));
            }
        }
    }
    read
}

impl Translator<'_> {
    /// Whether nothing reads one of a statement's results. The first question scans the body.
    pub fn is_unread(&mut self, assembly: &Assembly<'_>, result: usize) -> bool {
        let (body, ty) = (self.body(), assembly.result);
        let is_nested = ty.is_compound() && self.types().members(ty).iter().any(|member| member.is_compound());
        let read = self.read_results.get_or_insert_with(|| read_results(body));
        !is_nested && [None, Some(result as u32)].iter().all(|&member| !read.contains(&(assembly.index, member)))
    }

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
        let mut parts = self.inline_asm(index, inst, pool, asm)?;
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

    pub(super) fn inline_asm(&mut self, index: usize, inst: &Inst, pool: &ConstantPool, asm: u32) -> Result<Parts> {
        let asm = pool.inline_asm[asm as usize];
        let Ok(text) = str::from_utf8(&pool.bytes[asm.text.range()]) else {
            return unsupported("inline assembly that is not UTF-8");
        };
        let constraints = String::from_utf8_lossy(&pool.bytes[asm.constraints.range()]);
        let arguments = self.passed_arguments(inst)?;
        let assembly = Assembly { text, constraints: &constraints, arguments: &arguments, result: inst.ty, index };
        if let Some(lowered) = self.target.lower_assembly(self, &assembly) {
            return lowered;
        }
        if let Some(line) = first_statement(text) {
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
