//! Lowers a switch to a tree of comparisons whose leaves are jump tables, bit tests or short chains.

use smallvec::SmallVec;
use tercet_ir::{BlockId, IntPredicate, Op, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Block, Operand, Reg, ops};

use super::{Extend, Translator};

const FEWEST_TABLE_CASES: usize = 8;
/// A table may have this many entries for each case value.
const SPARSEST_TABLE: u64 = 10;
const LONGEST_CHAIN: usize = 3;

/// The values from `low` to `high` that share a target.
#[derive(Clone, Copy)]
struct Case {
    low: i64,
    high: i64,
    target: BlockId,
    weight: f32,
}

/// Some cases to tell apart in a block, where the value is known to lie within bounds.
struct Task<'c> {
    block: Block,
    cases: &'c [Case],
    bounds: (i64, i64),
    /// How much of the default's weight falls here.
    missing: f32,
}

#[derive(Clone, Copy)]
struct Switch {
    value: Reg,
    default: BlockId,
    /// Whether the default cannot be reached.
    complete: bool,
}

fn span(low: i64, high: i64) -> u64 {
    high.wrapping_sub(low) as u64
}

fn total(cases: &[Case]) -> f32 {
    cases.iter().map(|case| case.weight).sum()
}

/// The weights of two edges, from their shares.
fn weights(first: f32, second: f32) -> (u16, u16) {
    let scale = 32768.0 / (first + second).max(f32::MIN_POSITIVE);
    ((first * scale) as u16, (second * scale) as u16)
}

impl Translator<'_> {
    pub(super) fn switch(&mut self, index: usize, operands: &[Value]) -> Result<()> {
        let (bits, default) = (self.type_of(operands[0]).bits(), operands[1].as_block());
        let parts = self.parts(operands[0])?;
        if bits > 64 {
            return self.wide_switch(bits, &parts, operands);
        }
        let ty = self.container(bits.max(2));
        let value = self.resize(&parts, bits, ty.bits(), Extend::Zero)[0];
        let given = self.body().weights(index).filter(|weights| weights.len() == operands.len() / 2);
        let weight_of = |t: &Self, edge: usize, target| match given {
            Some(weights) => weights[edge] as f32 + 0.01,
            None => [1.0, 0.001][usize::from(t.is_cold(target))],
        };
        let unused = 64 - ty.bits();
        let mut cases: SmallVec<[Case; 16]> = (operands[2..].chunks_exact(2).enumerate())
            .filter(|(_, pair)| pair[1].as_block() != default)
            .map(|(number, pair)| {
                let (key, target) =
                    ((self.scope.bits(pair[0]).unwrap_or(0) as i64) << unused >> unused, pair[1].as_block());
                Case { low: key, high: key, target, weight: weight_of(self, number + 1, target) }
            })
            .collect();
        cases.sort_unstable_by_key(|case| case.low);
        cases.dedup_by(|next, kept| {
            let joins = next.target == kept.target && next.low - 1 == kept.high;
            if joins {
                (kept.high, kept.weight) = (next.high, kept.weight + next.weight);
            }
            joins
        });
        let complete = self.body().insts[self.body().block(default).start].op == Op::Unreachable && !cases.is_empty();
        let bounds = if bits < ty.bits() {
            (0, (u64::MAX >> (64 - bits)) as i64)
        } else {
            (i64::MIN >> unused, i64::MAX >> unused)
        };
        let missing = if complete { 0.0 } else { weight_of(self, 0, default) };
        let mut tasks = SmallVec::<[Task<'_>; 8]>::new();
        tasks.push(Task { block: self.f.cursor().0, cases: &cases, bounds, missing });
        let switch = Switch { value, default, complete };
        while let Some(task) = tasks.pop() {
            self.f.append_to(task.block);
            if !self.bit_tests(switch, &task) && !self.jump_table(switch, &task) {
                match task.cases.len() {
                    0..=LONGEST_CHAIN => self.chain(switch, &task),
                    _ => tasks.extend(self.split(switch, &task)),
                }
            }
        }
        Ok(())
    }

    fn wide_switch(&mut self, bits: u32, value: &[Reg], operands: &[Value]) -> Result<()> {
        for pair in operands[2..].chunks_exact(2) {
            let key = self.parts(pair[0])?;
            let equal = self.compare(IntPredicate::Eq, bits, value, &key);
            self.leave_if(equal, pair[1].as_block(), (1.0, 1.0));
        }
        self.leave(operands[1].as_block());
        Ok(())
    }

    fn leave(&mut self, target: BlockId) {
        let edge = self.edge(target, Operand::EVEN_WEIGHT);
        self.f.emit(G_BR, &[edge]);
    }

    /// Branches to a target, and carries on in a new block otherwise.
    fn leave_if(&mut self, condition: Reg, target: BlockId, shares: (f32, f32)) {
        let ((taken, weight), block) = (weights(shares.0, shares.1), self.new_block());
        let edge = self.edge(target, taken);
        self.f.branch(condition, edge, Operand::Block { weight, block });
        self.f.append_to(block);
    }

    /// Branches to one of two targets.
    fn leave_either(&mut self, condition: Reg, targets: (BlockId, BlockId), shares: (f32, f32)) {
        let (yes, no) = weights(shares.0, shares.1);
        let (if_true, if_false) = (self.edge(targets.0, yes), self.edge(targets.1, no));
        self.f.branch(condition, if_true, if_false);
    }

    fn split<'c>(&mut self, switch: Switch, task: &Task<'c>) -> [Task<'c>; 2] {
        let cases = task.cases;
        let gap = |index: usize| span(cases[index - 1].high, cases[index].low);
        // One wide gap often parts a dense run from a few outliers. Otherwise the halves are made equally likely.
        let widest = (1..cases.len()).max_by_key(|&index| gap(index)).unwrap_or(1);
        let at =
            if cases.len() > FEWEST_TABLE_CASES && gap(widest) > span(cases[0].low, cases[cases.len() - 1].high) / 2 {
                widest
            } else {
                let mut remaining = total(cases) / 2.0;
                let middle = cases.iter().position(|case| {
                    remaining -= case.weight;
                    remaining <= 0.0
                });
                (middle.unwrap_or(0) + 1).clamp(cases.len().div_ceil(4), cases.len() - cases.len().div_ceil(4))
            };
        let (pivot, missing) = (cases[at].low, task.missing / 2.0);
        let below = Task { block: self.new_block(), cases: &cases[..at], bounds: (task.bounds.0, pivot - 1), missing };
        let above = Task { block: self.new_block(), cases: &cases[at..], bounds: (pivot, task.bounds.1), missing };
        let (yes, no) = weights(total(below.cases) + missing, total(above.cases) + missing);
        let less = self.f.compare_with(IntPredicate::Slt, switch.value, pivot);
        self.f.branch(
            less,
            Operand::Block { weight: yes, block: below.block },
            Operand::Block { weight: no, block: above.block },
        );
        [above, below]
    }

    fn chain(&mut self, switch: Switch, task: &Task<'_>) {
        let mut cases = SmallVec::<[Case; LONGEST_CHAIN]>::from_slice(task.cases);
        cases.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let covered = cases.iter().map(|case| u128::from(span(case.low, case.high)) + 1).sum::<u128>();
        let complete = switch.complete || covered > span(task.bounds.0, task.bounds.1).into();
        let (last, mut rest) = match cases.last().filter(|_| complete) {
            Some(&case) => (case.target, total(&cases)),
            None => (switch.default, total(&cases) + task.missing),
        };
        let tested = &cases[..cases.len() - usize::from(complete && !cases.is_empty())];
        if tested.is_empty() {
            self.leave(last);
        }
        for (index, case) in tested.iter().enumerate() {
            let hit = if case.low == case.high {
                self.f.compare_with(IntPredicate::Eq, switch.value, case.low)
            } else if case.low == task.bounds.0 {
                self.f.compare_with(IntPredicate::Sle, switch.value, case.high)
            } else {
                let distance = self.distance(switch.value, case.low);
                self.f.compare_with(IntPredicate::Ule, distance, span(case.low, case.high) as i64)
            };
            rest -= case.weight;
            if index + 1 < tested.len() {
                self.leave_if(hit, case.target, (case.weight, rest));
            } else if case.target == last {
                self.leave(last);
            } else {
                self.leave_either(hit, (case.target, last), (case.weight, rest));
            }
        }
    }

    fn distance(&mut self, value: Reg, low: i64) -> Reg {
        if low == 0 { value } else { self.f.binary_with(G_ADD, value, low.wrapping_neg()) }
    }

    /// The value less `low`, as a 64-bit index, after values outside `low..=high` have left for the default.
    fn checked_index(&mut self, switch: Switch, task: &Task<'_>, low: i64, high: i64) -> Reg {
        let index = self.distance(switch.value, low);
        if !switch.complete && (task.bounds.0 < low || task.bounds.1 > high) {
            let outside = self.f.compare_with(IntPredicate::Ugt, index, span(low, high) as i64);
            self.leave_if(outside, switch.default, (task.missing / 2.0, total(task.cases)));
        }
        self.resize(&[index], self.f.ty(index).bits(), 64, Extend::Zero)[0]
    }

    fn jump_table(&mut self, switch: Switch, task: &Task<'_>) -> bool {
        let [first, .., last] = task.cases else { return false };
        let entries = span(first.low, last.high).saturating_add(1);
        let values: u64 = task.cases.iter().map(|case| span(case.low, case.high) + 1).sum();
        let allowed = self.scope.module.attributes(self.header).get("no-jump-tables") != Some("true")
            && self.target.has_jump_tables();
        if task.cases.len() < FEWEST_TABLE_CASES || entries > values * SPARSEST_TABLE || !allowed {
            return false;
        }
        // A few more entries are cheaper than a subtraction.
        let low = if (1..8).contains(&first.low) { 0 } else { first.low };
        let index = self.checked_index(switch, task, low, last.high);
        let filler = if switch.complete { first.target } else { switch.default };
        let mut table = vec![Block(filler.0); span(low, last.high) as usize + 1];
        let mut targets: Vec<(BlockId, f32)> = task.cases.iter().map(|case| (case.target, case.weight)).collect();
        for case in task.cases {
            table[span(low, case.low) as usize..=span(low, case.high) as usize].fill(Block(case.target.0));
        }
        targets.extend((table.len() as u64 > values).then_some((filler, task.missing / 2.0)));
        targets.sort_by_key(|target| target.0.0);
        let mut operands = vec![index.into(), Operand::JumpTable(self.f.jump_tables.len() as u32)];
        let all = total(task.cases) + task.missing;
        for run in targets.chunk_by(|a, b| a.0 == b.0) {
            let share = run.iter().map(|target| target.1).sum::<f32>();
            operands.push(self.edge(run[0].0, weights(share, all - share).0));
        }
        self.f.jump_tables.push(table);
        self.f.emit(G_BRJT, &operands);
        true
    }

    fn bit_tests(&mut self, switch: Switch, task: &Task<'_>) -> bool {
        let [first, .., last] = task.cases else { return false };
        if span(first.low, last.high) >= 64 {
            return false;
        }
        let low = if first.low > 0 && last.high < 64 { 0 } else { first.low };
        let mut masks = SmallVec::<[(BlockId, u64, f32); 4]>::new();
        for case in task.cases {
            let bits = u64::MAX >> (63 - span(case.low, case.high)) << span(low, case.low);
            match masks.iter_mut().find(|mask| mask.0 == case.target) {
                Some(mask) => (mask.1, mask.2) = (mask.1 | bits, mask.2 + case.weight),
                None => masks.push((case.target, bits, case.weight)),
            }
        }
        let comparisons: usize = task.cases.iter().map(|case| 1 + usize::from(case.low != case.high)).sum();
        if !matches!((masks.len(), comparisons), (1, 3..) | (2, 5..) | (3, 7..)) {
            return false;
        }
        masks.sort_by(|a, b| b.2.total_cmp(&a.2));
        let index = self.checked_index(switch, task, low, last.high);
        let mut rest = total(task.cases) + task.missing / 2.0;
        for (number, &(target, mask, weight)) in masks.iter().enumerate() {
            let mask = self.f.constant(Type::I64, mask as i64);
            let shifted = self.f.binary(G_LSHR, mask, index);
            let hit = self.f.build(G_TRUNC, Type::I1, ops![shifted]);
            rest -= weight;
            if number + 1 < masks.len() {
                self.leave_if(hit, target, (weight, rest));
            } else {
                self.leave_either(hit, (target, switch.default), (weight, rest));
            }
        }
        true
    }
}
