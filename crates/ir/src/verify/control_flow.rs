//! The rules that need the control-flow graph: phis against predecessors, unwind edges, and dominance.

use super::dominators::{Dominators, Graph};
use super::ensure;
use crate::{BlockId, Body, ConstantKind, Error, Inst, Op, Result, Scope, Value};

/// A use that does not plainly follow its definition.
#[derive(Clone, Copy, Debug)]
pub(super) struct DistantUse {
    pub definition: u32,
    pub user: u32,
    /// The user's block, or the block that a phi's input comes from.
    pub block: BlockId,
}

#[derive(Debug, Default)]
pub(super) struct ControlFlow {
    pub distant_uses: Vec<DistantUse>,
    successors: Graph,
    predecessors: Graph,
    dominators: Dominators,
    /// For each block, its first instruction that is not a phi.
    after_phis: Vec<u32>,
    block_of: Vec<u32>,
    has_phis: bool,
    has_unwinding: bool,
    /// For each predecessor of the block being checked: how many of its edges the phi has yet to name.
    open_edges: Vec<u32>,
    /// Beside that, the value that the phi last gave for it.
    inputs: Vec<Option<Value>>,
    /// For each block, how many edges come from blocks that it does not dominate.
    entering_edges: Vec<u32>,
}

impl ControlFlow {
    pub fn reset(&mut self, body: &Body) {
        self.distant_uses.clear();
        self.successors.clear();
        self.after_phis.clear();
        self.block_of.clear();
        self.block_of.resize(body.block_starts[0] as usize, 0);
        (self.has_phis, self.has_unwinding) = (false, false);
    }

    #[inline]
    pub fn add_block(&mut self, body: &Body, block: BlockId, after_phis: usize) {
        let range = body.block(block);
        self.after_phis.push(after_phis as u32);
        self.successors.add_node(body.successors(block).map(|target| target.0));
        self.has_phis |= after_phis != range.start;
        self.has_unwinding |= matches!(body.insts[after_phis].op, Op::LandingPad { .. })
            || matches!(body.insts[range.end - 1].op, Op::Invoke(_));
    }

    pub fn verify(&mut self, scope: Scope<'_>) -> Result<()> {
        let body = scope.body;
        if let Some(block) = self.successors.source_of_edge_to(0) {
            return Err(Error::new("the entry block cannot be a branch's target").at(terminator(body, block).position));
        }
        if self.has_unwinding {
            self.check_unwind_edges(body)?;
        }
        if self.has_phis || !self.distant_uses.is_empty() {
            self.predecessors.reverse(&self.successors);
        }
        if self.has_phis {
            self.check_phis(scope)?;
        }
        if self.distant_uses.is_empty() { Ok(()) } else { self.check_dominance(body) }
    }

    fn check_unwind_edges(&self, body: &Body) -> Result<()> {
        let first_of = |block: u32| &body.insts[self.after_phis[block as usize] as usize];
        if matches!(first_of(0).op, Op::LandingPad { .. }) {
            return Err(Error::new("the entry block cannot be a landing pad").at(first_of(0).position));
        }
        for block in 0..body.block_count() as u32 {
            let branch = terminator(body, block);
            for (edge, &target) in self.successors.of(block).iter().enumerate() {
                let message = match (matches!(branch.op, Op::Invoke(_)) && edge == 1, first_of(target).op) {
                    (true, Op::LandingPad { .. } | Op::FuncletPad | Op::FuncletBranch) => continue,
                    (true, _) => "an invoke must unwind to a block that starts with a landingpad",
                    (false, Op::LandingPad { .. }) => "only the unwind edge of an invoke can lead to a landingpad",
                    (false, _) => continue,
                };
                return Err(Error::new(message).at(branch.position));
            }
        }
        Ok(())
    }

    fn check_phis(&mut self, scope: Scope<'_>) -> Result<()> {
        let body = scope.body;
        self.open_edges.clear();
        self.open_edges.resize(body.block_count(), 0);
        self.inputs.resize(body.block_count(), None);
        for block in 0..body.block_count() {
            for phi in &body.insts[body.block_starts[block] as usize..self.after_phis[block] as usize] {
                self.check_phi(scope, block as u32, phi).map_err(|error| error.at(phi.position))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn check_phi(&mut self, scope: Scope<'_>, block: u32, phi: &Inst) -> Result<()> {
        let (inputs, sources) = (scope.body.operands(phi).as_chunks().0, self.predecessors.of(block));
        ensure!(
            inputs.len() == sources.len(),
            "this phi has {} inputs, but {} edges lead to its block",
            inputs.len(),
            sources.len()
        );
        for &source in sources {
            self.open_edges[source as usize] += 1;
            self.inputs[source as usize] = None;
        }
        for &[value, source] in inputs {
            let source = source.as_block().0 as usize;
            ensure!(self.open_edges[source] > 0, "this phi's blocks are not the predecessors of its block");
            self.open_edges[source] -= 1;
            let agrees = self.inputs[source].replace(value).is_none_or(|other| may_be_equal(scope, value, other));
            ensure!(agrees, "this phi has different values for one predecessor");
        }
        Ok(())
    }

    fn check_dominance(&mut self, body: &Body) -> Result<()> {
        self.dominators.compute(&self.successors, &self.predecessors);
        self.entering_edges.clear();
        for block in 0..body.block_count() as u32 {
            self.block_of.resize(body.block_starts[block as usize + 1] as usize, block);
            if self.has_unwinding {
                let entering =
                    self.predecessors.of(block).iter().filter(|&&source| !self.dominators.dominates(block, source));
                self.entering_edges.push(entering.count() as u32);
            }
        }
        match self.distant_uses.iter().find(|distant| !self.is_dominated(body, distant)) {
            Some(distant) => {
                let message = "this instruction uses a value whose definition does not dominate it";
                Err(Error::new(message).at(body.insts[distant.user as usize].position))
            }
            None => Ok(()),
        }
    }

    #[inline]
    fn is_dominated(&self, body: &Body, &DistantUse { definition, user, block }: &DistantUse) -> bool {
        let home = self.block_of[definition as usize];
        if !self.dominators.is_reachable(block.0) {
            return true;
        }
        let is_phi = || body.insts[user as usize].op == Op::Phi;
        if self.has_unwinding && matches!(body.insts[definition as usize].op, Op::Invoke(_)) {
            // The result exists only past the normal edge.
            let normal = self.successors.of(home)[0];
            let on_that_edge = is_phi() && block.0 == home && self.block_of[user as usize] == normal;
            let only_way_in = self.entering_edges[normal as usize] == 1 && self.dominators.dominates(home, normal);
            return on_that_edge || only_way_in && home != normal && self.dominators.dominates(normal, block.0);
        }
        if home == block.0 { is_phi() } else { self.dominators.dominates(home, block.0) }
    }
}

fn terminator(body: &Body, block: u32) -> &Inst {
    &body.insts[body.block(BlockId(block)).end - 1]
}

/// Constants are not interned, and those with parts are given the benefit of the doubt.
fn may_be_equal(scope: Scope<'_>, left: Value, right: Value) -> bool {
    use ConstantKind::*;
    match (scope.constant(left), scope.constant(right)) {
        (Some((left, _)), Some((right, _))) => {
            left.kind == right.kind || !matches!(left.kind, Bits(_) | Zero | Undef | Global(_))
        }
        _ => left == right,
    }
}
