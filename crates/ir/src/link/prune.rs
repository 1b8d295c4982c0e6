//! Settles what follows from a library's switches, such as ROCm's `__oclc_ISA_version`.
//!
//! ```text
//! %isa = load i32, ptr @version   ; a constant 9402
//! %new = icmp sge i32 %isa, 10000
//! br i1 %new, label %a, label %b                      =>   br i1 false, label %a, label %b
//! ```
//!
//! The side not taken may call what this processor cannot run, so that must not be brought in.

use super::Linker;
use crate::{BlockId, Body, Constant, ConstantKind, Flags, GlobalKind, Inst, Linkage, Op, Scope, Value, ValueKind};

/// A sweep settles the phis behind the branches that the one before it has settled.
const MOST_SWEEPS: usize = 8;

struct Facts<'s> {
    scope: Scope<'s>,
    /// The bits of each instruction's result, where they are known.
    results: Vec<Option<u64>>,
    is_reached: Vec<bool>,
    /// For each block, the one that it is known to go on to.
    exits: Vec<Option<BlockId>>,
}

impl Linker<'_, '_> {
    /// Puts constants in place of the values that are settled, and tells for each operand whether it can be reached.
    pub(super) fn prune(&self, library: usize, body: &mut Body) -> Vec<bool> {
        let (scope, blocks) = (Scope { module: &self.libraries[library], body }, body.block_count());
        let results = body.insts.iter().map(|inst| self.loaded(library, scope, inst)).collect();
        let mut facts = Facts { scope, results, is_reached: vec![true; blocks], exits: vec![None; blocks] };
        (0..MOST_SWEEPS).take_while(|_| facts.sweep()).count();
        let Facts { results, is_reached, .. } = facts;

        let mut constants = Vec::new();
        for (inst, bits) in body.insts.iter_mut().zip(results) {
            constants.push(bits.map(|bits| {
                let constant = Value::body_constant(body.constants.constants.len());
                body.constants.constants.push(Constant { ty: inst.ty, kind: ConstantKind::Bits(bits) });
                if let Op::Load(_) = inst.op {
                    (inst.op, inst.flags) = (Op::Freeze, Flags::empty());
                    body.operands[inst.operands.start as usize] = constant;
                }
                constant
            }));
        }
        for operand in &mut body.operands {
            if let ValueKind::Local(index) = operand.kind() {
                *operand = constants[index].unwrap_or(*operand);
            }
        }
        let mut is_live = vec![false; body.operands.len()];
        for block in (0..blocks).filter(|&block| is_reached[block]) {
            body.insts[body.block(BlockId(block as u32))]
                .iter()
                .for_each(|inst| is_live[inst.operands.range()].fill(true));
        }
        is_live
    }

    /// The result of a load of a whole constant integer.
    fn loaded(&self, library: usize, scope: Scope<'_>, inst: &Inst) -> Option<u64> {
        let (Op::Load(_), false, true) = (inst.op, inst.flags.contains(Flags::VOLATILE), inst.ty.is_int()) else {
            return None;
        };
        let ConstantKind::Global(id) = scope.constant(scope.body.operands(inst)[0])?.0.kind else { return None };
        let (module, id) = match self.resolve((library, id)) {
            Ok((library, id)) => (&self.libraries[library], id),
            Err(own) if self.module.global(own).linkage == Linkage::Weak => return None,
            Err(own) => (&*self.module, own),
        };
        let GlobalKind::Variable(variable) = module.global(id).kind else { return None };
        let is_fixed = variable.constant && !variable.externally_initialized && module.global(id).ty == inst.ty;
        Scope { module, ..scope }.bits(variable.initializer.filter(|_| is_fixed)?)
    }
}

impl Facts<'_> {
    /// Walks the blocks that can be reached, so each after those that dominate it. Tells whether a branch was settled.
    fn sweep(&mut self) -> bool {
        let body = self.scope.body;
        let (mut is_seen, mut stack, mut has_settled) = (vec![false; body.block_count()], vec![BlockId(0)], false);
        while let Some(block) = stack.pop() {
            if std::mem::replace(&mut is_seen[block.0 as usize], true) {
                continue;
            }
            for index in body.block(block) {
                self.results[index] = self.results[index].or_else(|| self.evaluate(block, &body.insts[index]));
            }
            let exit = self.exit(&body.insts[body.block(block).end - 1]);
            has_settled |= std::mem::replace(&mut self.exits[block.0 as usize], exit) != exit;
            stack.extend(body.successors(block).filter(|&target| exit.is_none_or(|exit| exit == target)));
        }
        self.is_reached = is_seen;
        has_settled
    }

    fn bits(&self, value: Value) -> Option<u64> {
        if let ValueKind::Local(index) = value.kind() { self.results[index] } else { self.scope.bits(value) }
    }

    fn exit(&self, terminator: &Inst) -> Option<BlockId> {
        let target = match (terminator.op, self.scope.body.operands(terminator)) {
            (Op::CondBr, &[condition, yes, no]) => [no, yes][self.bits(condition)? as usize],
            (Op::Switch, &[value, otherwise, ref cases @ ..]) => {
                let bits = Some(self.bits(value)?);
                cases.chunks_exact(2).find(|case| self.bits(case[0]) == bits).map_or(otherwise, |case| case[1])
            }
            _ => return None,
        };
        Some(target.as_block())
    }

    fn evaluate(&self, block: BlockId, inst: &Inst) -> Option<u64> {
        let operands = self.scope.body.operands(inst);
        let ones = u64::MAX >> 64u32.checked_sub(Some(inst.ty).filter(|ty| ty.is_int())?.bits())?;
        let input = |index: usize| self.bits(operands[index]);
        let either_is = |bits: u64| input(0) == Some(bits) || input(1) == Some(bits);
        let bits = match inst.op {
            Op::Freeze | Op::ZExt | Op::Trunc => input(0)?,
            Op::SExt => {
                let (bits, unused) = (input(0)?, 64 - self.scope.type_of(operands[0]).bits());
                ((bits << unused) as i64 >> unused) as u64
            }
            Op::And if either_is(0) => 0,
            Op::Or if either_is(ones) => ones,
            Op::And => input(0)? & input(1)?,
            Op::Or => input(0)? | input(1)?,
            Op::Xor => input(0)? ^ input(1)?,
            Op::Add => input(0)?.wrapping_add(input(1)?),
            Op::Sub => input(0)?.wrapping_sub(input(1)?),
            Op::Shl => input(0)?.unbounded_shl(input(1)?.try_into().ok()?),
            Op::LShr => input(0)?.unbounded_shr(input(1)?.try_into().ok()?),
            Op::Select if input(1) == input(2) => input(1)?,
            Op::Select => input(2 - input(0)? as usize)?,
            Op::ICmp(_) if !self.scope.type_of(operands[0]).is_int() => return None,
            Op::ICmp(predicate) => predicate.holds(input(0)?, input(1)?, self.scope.type_of(operands[0]).bits()).into(),
            Op::Phi => {
                let leads_here =
                    |from: usize| self.is_reached[from] && self.exits[from].is_none_or(|exit| exit == block);
                let edges = operands.chunks_exact(2).filter(|edge| leads_here(edge[1].as_block().0 as usize));
                edges.map(|edge| self.bits(edge[0])).reduce(|one, other| one.filter(|_| one == other))??
            }
            _ => return None,
        };
        Some(bits & ones)
    }
}
