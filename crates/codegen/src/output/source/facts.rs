//! Restates a body's debug records in terms of machine IR, just after translation.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tercet_ir::debug::{NodeId, Reader};
use tercet_ir::{ConstantKind, Op, Scope, Value, ValueKind};
use tercet_mir::generic::{G_FRAME_INDEX, G_PTR_ADD};
use tercet_mir::{Inst, Reg};

use super::expression::{Outcome, encode};
use crate::Context;

/// The most parts of one variable that have addresses of their own.
const MOST_PARTS: usize = 64;

/// The value that an expression starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Unknown,
    Constant(u64),
    /// An offset from what this `G_FRAME_INDEX` gives. Its slot may still change.
    Frame(Inst, i64),
    /// With the width of the value.
    Register(Reg, u32),
}

#[derive(Clone, PartialEq, Eq)]
pub struct Expression {
    pub outcome: Outcome,
    pub bits: Range<u32>,
    /// In [`Facts::operations`].
    pub operations: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fact {
    /// Indices into [`Facts::variables`] and [`Facts::expressions`].
    pub variable: u32,
    pub expression: u32,
    pub base: Base,
    pub is_address: bool,
}

pub struct Variable {
    pub node: NodeId,
    pub inlined_at: NodeId,
    /// The bits that lie in the frame all through the function.
    settled: Vec<Range<u32>>,
}

#[derive(Default)]
pub struct Facts {
    pub variables: Vec<Variable>,
    pub expressions: Vec<Expression>,
    pub operations: Vec<u8>,
    /// What holds all through the function.
    pub settled: Vec<Fact>,
    /// What holds from an IR instruction on, in order.
    pub passing: Vec<(u32, Fact)>,
}

pub fn overlap(one: &Range<u32>, other: &Range<u32>) -> bool {
    one.start < other.end && other.start < one.end
}

impl Facts {
    pub fn bits(&self, fact: &Fact) -> &Range<u32> {
        &self.expressions[fact.expression as usize].bits
    }

    fn is_settled(&self, fact: &Fact) -> bool {
        let settled = &self.variables[fact.variable as usize].settled;
        settled.len() == MOST_PARTS || settled.iter().any(|bits| overlap(bits, self.bits(fact)))
    }
}

fn base_of(cx: &Context<'_>, value: Value) -> Option<Base> {
    let scope = Scope { module: cx.shared.module, body: &cx.body };
    let ValueKind::Local(index) = value.kind() else {
        let is_null = scope.constant(value)?.0.kind == ConstantKind::Zero && scope.type_of(value).is_pointer();
        return scope.bits(value).or(is_null.then_some(0)).map(Base::Constant);
    };
    let (ty, reg) = (cx.body.insts.get(index)?.ty, cx.translation.only_part(index)?);
    if !cx.f.is_defined(reg) || ty.is_vector() && cx.f.ty(reg) != ty {
        return None;
    }
    let (start, offset) = cx.f.with_constant(reg, G_PTR_ADD).unwrap_or((reg, 0));
    Some(match (cx.f.constant_value(reg), cx.f.produced_by(start, G_FRAME_INDEX)) {
        (Some(constant), _) => Base::Constant(constant as u64),
        (_, Some(inst)) => Base::Frame(inst, offset.wrapping_add(cx.f.operand(inst, 2).imm().into())),
        _ => Base::Register(reg, if ty.is_int() { ty.bits() } else { 64 }),
    })
}

pub fn read_records(cx: &mut Context<'_>) {
    if !super::is_wanted(cx) {
        return;
    }
    let (mut facts, mut reader) = (Facts::default(), Reader::new(cx.shared.module));
    let (mut variables, mut expressions) = (FxHashMap::default(), FxHashMap::default());
    // Text spells an expression out at each use, so equal ones are found by their contents.
    let mut by_contents = FxHashMap::default();
    let mut expression_of = |facts: &mut Facts, id: NodeId| {
        *expressions.entry(id).or_insert_with(|| {
            *by_contents.entry(reader.expression(id)).or_insert_with_key(|operations| {
                let start = facts.operations.len();
                let (outcome, bits) = encode(operations.as_deref().unwrap_or(&[0]), &mut facts.operations);
                facts.expressions.push(Expression { outcome, bits, operations: start..facts.operations.len() });
                facts.expressions.len() as u32 - 1
            })
        })
    };
    let is_alloca = |value: Value| match value.kind() {
        ValueKind::Local(index) => cx.body.insts.get(index).is_some_and(|inst| matches!(inst.op, Op::Alloca { .. })),
        _ => false,
    };
    for record in &cx.body.debug.records {
        let (node, inlined_at) = (record.variable, record.location.inlined_at);
        let variable = *variables.entry((node, inlined_at)).or_insert_with(|| {
            facts.variables.push(Variable { node, inlined_at, settled: Vec::new() });
            facts.variables.len() as u32 - 1
        });
        let expression = expression_of(&mut facts, record.expression);
        // A variable whose assignments are tracked is taken to be in its alloca, if that has survived.
        let mut is_plain = |id| {
            let on_address = expression_of(&mut facts, id) as usize;
            [on_address, expression as usize].iter().all(|&index| facts.expressions[index].outcome == Outcome::Same)
        };
        let home = record.home.filter(|&(address, on_address)| is_alloca(address) && is_plain(on_address));
        let operand = home.map(|home| home.0).or(record.operand);
        let is_supported = facts.expressions[expression as usize].outcome != Outcome::Unsupported;
        let base = operand.filter(|_| is_supported).and_then(|value| base_of(cx, value)).unwrap_or(Base::Unknown);
        let fact = Fact { variable, expression, base, is_address: record.is_address || home.is_some() };
        if !fact.is_address || !matches!(base, Base::Frame(..)) {
            facts.passing.push((record.before, fact));
        } else if !facts.is_settled(&fact) {
            let bits = facts.bits(&fact).clone();
            facts.variables[variable as usize].settled.push(bits);
            facts.settled.push(fact);
        }
    }
    let mut passing = std::mem::take(&mut facts.passing);
    passing.retain(|(_, fact)| !facts.is_settled(fact));
    cx.debug.facts = Facts { passing, ..facts };
}
