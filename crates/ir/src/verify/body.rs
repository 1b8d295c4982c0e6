//! One sweep over a body's instructions. What needs the control-flow graph is noted for afterwards.

use super::control_flow::{ControlFlow, DistantUse};
use super::ensure;
use super::memory::MAX_ALIGN;
use super::operations::Rules;
use crate::{
    BlockId, Body, ConstantKind, Error, GlobalId, Inst, Module, Op, Ordering, Result, Scope, Type, Value, ValueKind,
};

/// The buffers that one thread reuses from body to body.
#[derive(Debug, Default)]
pub(crate) struct Verifier {
    flow: ControlFlow,
    cases: Vec<u64>,
}

impl Verifier {
    pub fn verify(&mut self, module: &Module<'_>, function: GlobalId, body: &Body) -> Result<()> {
        let global = module.global(function);
        let rules = Rules(Scope { module, body });
        let [result, parameters @ ..] = module.types().members(global.ty) else {
            return Err(Error::new("only a function has a body"));
        };
        rules.pool(&body.constants).map_err(|(index, error)| blame_constant(body, index, error))?;
        check_outline(&rules, *result, parameters).map_err(|error| error.at(global.position))?;
        self.flow.reset(body);
        let mut sweep = Sweep {
            rules,
            flow: &mut self.flow,
            cases: &mut self.cases,
            result: *result,
            has_personality: global.function().is_some_and(|function| function.personality.is_some()),
        };
        for block in 0..body.block_count() {
            sweep.block(BlockId(block as u32))?;
        }
        check_inline_asm(rules.0)?;
        self.flow.verify(rules.0)
    }
}

/// In text, constants are pooled in the order of their uses.
#[cold]
fn blame_constant(body: &Body, constant: usize, error: Error) -> Error {
    let is_at_or_past = |value: &Value| matches!(value.kind(), ValueKind::BodyConstant(index) if index >= constant);
    match body.insts.iter().find(|inst| body.operands(inst).iter().any(is_at_or_past)) {
        Some(user) => error.at(user.position),
        None => error,
    }
}

/// The arguments come first, blocks that are not empty cover the rest, and all operands exist.
fn check_outline(rules: &Rules<'_>, result: Type, parameters: &[Type]) -> Result<()> {
    let Scope { module, body } = rules.0;
    let starts = &body.block_starts;
    let covered =
        starts.first() == Some(&(parameters.len() as u32)) && starts.last() == Some(&(body.insts.len() as u32));
    ensure!(
        starts.len() > 1 && covered && starts.is_sorted_by(|a, b| a < b),
        "a body must consist of blocks that are not empty"
    );
    for (inst, &parameter) in body.insts.iter().zip(parameters) {
        ensure!(inst.op == Op::Argument && inst.ty == parameter, "the arguments do not match the function's type");
        rules.data("a parameter", parameter).map_err(|error| error.at(inst.position))?;
    }
    let counts =
        [body.insts.len(), body.constants.constants.len(), module.constants.constants.len(), body.block_count()];
    let exist =
        body.operands.iter().fold(true, |all, value| all & ((value.0 as usize >> 2) < counts[value.0 as usize & 3]));
    ensure!(exist, "an operand refers to a value or a block that does not exist");
    if result == Type::VOID { Ok(()) } else { rules.data("the result", result) }
}

fn check_inline_asm(scope: Scope<'_>) -> Result<()> {
    if scope.body.constants.inline_asm.is_empty() && scope.module.constants.inline_asm.is_empty() {
        return Ok(());
    }
    let is_asm =
        |&value: &Value| scope.constant(value).is_some_and(|found| matches!(found.0.kind, ConstantKind::InlineAsm(_)));
    for inst in &scope.body.insts {
        let callees = usize::from(matches!(inst.op, Op::Call(_) | Op::Invoke(_) | Op::CallBr(_)));
        if scope.body.operands(inst).iter().skip(callees).any(is_asm) {
            return Err(Error::new("inline assembly can only be called").at(inst.position));
        }
    }
    Ok(())
}

struct Sweep<'v> {
    rules: Rules<'v>,
    flow: &'v mut ControlFlow,
    cases: &'v mut Vec<u64>,
    result: Type,
    has_personality: bool,
}

impl Sweep<'_> {
    fn block(&mut self, block: BlockId) -> Result<()> {
        let body = self.rules.0.body;
        let range = body.block(block);
        // All that the entry block defines before its terminator dominates every other block.
        let dominating = if block.0 == 0 { range.start } else { body.block_starts[1] as usize - 1 };
        let mut first = range.start;
        while first < range.end - 1 && body.insts[first].op == Op::Phi {
            let phi = &body.insts[first];
            self.phi(phi, first, block).map_err(|error| error.at(phi.position))?;
            first += 1;
        }
        self.flow.add_block(body, block, first);
        for (inst, index) in body.insts[first..range.end].iter().zip(first..) {
            let operands = body.operands(inst);
            for operand in operands {
                // One branch, not three: an operand's kind is hard to predict.
                let definition = operand.0.rotate_right(2) as usize;
                let is_outside_entry = definition.wrapping_sub(dominating) < Value::LIMIT - dominating;
                if is_outside_entry & (definition.wrapping_sub(range.start) >= index - range.start) {
                    self.flow.distant_uses.push(DistantUse {
                        definition: definition as u32,
                        user: index as u32,
                        block,
                    });
                }
            }
            let checked = if index + 1 == range.end {
                self.terminator(inst, operands)
            } else {
                self.inner(inst, operands, index == first)
            };
            checked.map_err(|error| error.at(inst.position))?;
        }
        Ok(())
    }

    fn phi(&mut self, phi: &Inst, index: usize, block: BlockId) -> Result<()> {
        let body = self.rules.0.body;
        self.rules.data("a phi", phi.ty)?;
        ensure!(block.0 != 0, "the entry block cannot have a phi");
        let (inputs, odd) = body.operands(phi).as_chunks();
        ensure!(odd.is_empty(), "a phi takes pairs of a value and a block");
        for &[value, source] in inputs {
            self.rules.has_type("a phi's input", value, phi.ty)?;
            self.rules.has_type("a phi's source", source, Type::LABEL)?;
            let source_range = body.block(source.as_block());
            if let ValueKind::Local(definition) = value.kind()
                && definition >= body.block_starts[1] as usize - 1
                && !(source_range.start..source_range.end - 1).contains(&definition)
            {
                let distant =
                    DistantUse { definition: definition as u32, user: index as u32, block: source.as_block() };
                self.flow.distant_uses.push(distant);
            }
        }
        Ok(())
    }

    /// An instruction between a block's phis and its terminator.
    #[inline(always)]
    fn inner(&self, inst: &Inst, operands: &[Value], is_first: bool) -> Result<()> {
        let rules = &self.rules;
        let body = rules.0.body;
        match inst.op {
            Op::Load(access) => {
                let [pointer] = rules.types_of(operands)?;
                ensure!(!matches!(access.ordering, Ordering::Release | Ordering::AcqRel), "a load cannot release");
                rules.access(access, pointer, inst.ty)
            }
            Op::Store(access) => {
                let [value, pointer] = rules.types_of(operands)?;
                ensure!(!matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel), "a store cannot acquire");
                rules.same("the result", inst.ty, Type::VOID)?;
                rules.access(access, pointer, value)
            }
            Op::Alloca { allocated, align } => {
                let [count] = rules.types_of(operands)?;
                ensure!(count.is_int(), "an alloca's count must be an integer, not {}", rules.name(count));
                ensure!(align <= MAX_ALIGN, "an alignment must be at most 2^32");
                rules.pointer("the result", inst.ty)?;
                rules.data("the allocation", allocated)
            }
            Op::Call(call) => rules.call(&body.calls[call as usize], inst.ty, operands),
            Op::Fence(_) | Op::CmpXchg { .. } | Op::AtomicRmw(..) => rules.atomic(inst, operands),
            Op::ExtractValue { indices } | Op::InsertValue { indices } => {
                rules.member_operation(inst, operands, body.numbers_at(indices))
            }
            Op::VaArg => {
                rules.pointer("the argument list", rules.types_of::<1>(operands)?[0])?;
                rules.data("the result", inst.ty)
            }
            Op::LandingPad { cleanup } => {
                ensure!(is_first, "a landingpad must be the first instruction after its block's phis");
                self.landing_pad(inst, operands, cleanup)
            }
            Op::FuncletPad => rules.same("the result", inst.ty, Type::TOKEN),
            Op::Phi => Err(Error::new("a phi must come before all other instructions of its block")),
            _ => rules.pure_operation(inst, operands),
        }
    }

    fn landing_pad(&self, inst: &Inst, clauses: &[Value], cleanup: bool) -> Result<()> {
        let rules = &self.rules;
        ensure!(self.has_personality, "a function with a landingpad needs a personality");
        ensure!(cleanup || !clauses.is_empty(), "a landingpad needs a clause or `cleanup`");
        for &clause in clauses {
            let ty = rules.operand_type(clause).unwrap_or(Type::VOID);
            let is_filter = matches!(rules.0.types().compound_kind(ty), Some(crate::CompoundKind::Array { .. }));
            let caught = if is_filter { rules.0.types().members(ty)[0] } else { ty };
            ensure!(caught.is_pointer(), "a landingpad's clause must be a constant pointer, or an array of them");
        }
        rules.data("the result", inst.ty)
    }

    #[inline]
    fn terminator(&mut self, inst: &Inst, operands: &[Value]) -> Result<()> {
        let rules = &self.rules;
        let is_block = |value: &Value| matches!(value.kind(), ValueKind::Block(_));
        let well_formed = match (inst.op, operands) {
            (Op::Br, [target]) => is_block(target),
            (Op::CondBr, [condition, if_true, if_false]) => {
                rules.has_type("the condition", *condition, Type::I1)?;
                is_block(if_true) && is_block(if_false)
            }
            (Op::Ret, [] | [_]) => {
                let returned = operands.first().map_or(Type::VOID, |&value| rules.0.type_of(value));
                rules.same("the returned value", returned, self.result)?;
                operands.is_empty() == (returned == Type::VOID)
            }
            (Op::Switch, [value, default, cases @ ..]) => {
                let (cases, odd) = cases.as_chunks();
                self.switch(*value, cases)?;
                odd.is_empty() && is_block(default) && cases.iter().all(|[_, target]| is_block(target))
            }
            (Op::IndirectBr, [address, targets @ ..]) => {
                rules.pointer("the address", rules.0.type_of(*address))?;
                targets.iter().all(is_block)
            }
            (Op::Invoke(call) | Op::CallBr(call), _) => {
                let (call_operands, targets) = operands.split_at(operands.iter().position(is_block).unwrap_or(0));
                let edges = if matches!(inst.op, Op::Invoke(_)) { 2..=2 } else { 1..=usize::MAX };
                ensure!(
                    edges.contains(&targets.len()) && targets.iter().all(is_block),
                    "this call has the wrong targets"
                );
                return rules.call(&rules.0.body.calls[call as usize], inst.ty, call_operands);
            }
            (Op::Resume, [exception]) => {
                ensure!(self.has_personality, "a function with a resume needs a personality");
                rules.data("the exception", rules.0.type_of(*exception))?;
                true
            }
            (Op::Unreachable, []) => true,
            (Op::FuncletBranch, _) if inst.ty == Type::TOKEN && operands.iter().all(is_block) => return Ok(()),
            (Op::FuncletBranch, _) => operands.iter().all(is_block),
            _ => false,
        };
        ensure!(well_formed && inst.ty == Type::VOID, "a block must end with a well-formed terminator");
        Ok(())
    }

    fn switch(&mut self, value: Value, cases: &[[Value; 2]]) -> Result<()> {
        let rules = &self.rules;
        let ty = rules.0.type_of(value);
        ensure!(ty.is_int(), "switch takes an integer, not {}", rules.name(ty));
        let mut wide = Vec::new();
        self.cases.clear();
        for &[case, _] in cases {
            rules.has_type("a case", case, ty)?;
            match rules.0.constant(case).map(|(constant, pool)| (constant.kind, pool)) {
                Some((ConstantKind::Bits(bits), _)) => self.cases.push(bits),
                Some((ConstantKind::Wide(words), pool)) => wide.push(&pool.words[words.range()]),
                _ => return Err(Error::new("a switch's case must be a constant integer")),
            }
        }
        ensure!(all_differ(self.cases) && all_differ(&mut wide), "a switch has two cases with the same value");
        Ok(())
    }
}

fn all_differ<T: Ord>(items: &mut [T]) -> bool {
    items.sort_unstable();
    items.is_sorted_by(|a, b| a < b)
}
