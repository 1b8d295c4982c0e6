//! Branches, switches, loops, and graphs of blocks that are irreducible as often as not.

use super::builder::{Builder, Value};
use super::ssa::Variable;
use super::types::int;

impl Builder<'_> {
    /// An integer to branch on. What follows is divergent unless it is uniform.
    fn key(&mut self) -> (Value, bool) {
        let is_uniform = self.one_in(if self.style.meets && !self.is_divergent { 2 } else { 3 });
        (self.uniformly(is_uniform, Self::word), is_uniform)
    }

    fn test(&mut self) -> Value {
        let (key, is_uniform) = self.key();
        self.is_divergent |= !is_uniform;
        self.uniformly(is_uniform, |b| match b.rng.u32(..5) {
            0 => b.variable(int(1)),
            1 | 2 => b.condition(&key, 1),
            _ => {
                let (bit, zero, predicate) = (1 << b.rng.u32(..5), b.number(key.ty, 0), b.pick(&["eq", "ne"]));
                let masked = b.with_number("and", &key, bit);
                b.compare(predicate, &masked, &zero)
            }
        })
    }

    /// Dense and sparse cases, in runs that share their targets. The first target is the default.
    fn switch(&mut self, targets: &[&str]) {
        let (key, is_uniform) = self.key();
        self.is_divergent |= !is_uniform;
        let (bits, range) = (self.pick(&[7, 8, 16, 32, 32, 32, 64, 128]), self.pick(&[4, 8, 16, 64]));
        let first = self.pick(&[0, 0, 1, -3, 100, 4090, (1 << (bits - 1).min(100)) - 5]);
        let stride = if bits < 16 { 1 } else { self.pick(&[1, 1, 1, 3, 8, 1000]) };
        let resized = self.resize(&key, bits);
        let mut key = self.with_number("and", &resized, range - 1);
        for (operation, number) in [("mul", stride), ("add", first)].into_iter().filter(|step| step.1 != 0) {
            key = self.with_number(operation, &key, number);
        }
        let (mut cases, mut reached, mut target) = (String::new(), vec![targets[0]], targets[0]);
        let (gaps, count) = (self.pick(&[2, 4, 100]), self.rng.i128(1..=range.min(24)));
        for case in self.rng.i128(0..2)..count {
            target = if self.one_in(3) { target } else { self.pick(targets) };
            if !self.one_in(gaps) {
                cases += &format!(" {}, label %{target}", self.number(key.ty, first + case * stride));
                reached.push(target);
            }
        }
        // Every target must be reachable.
        let missing: Vec<_> = targets.iter().filter(|target| !reached.contains(target)).collect();
        for (case, &target) in (count..).zip(missing) {
            cases += &format!(" {}, label %{target}", self.number(key.ty, first + case * stride));
            reached.push(target);
        }
        self.leave(format!("switch {key}, label %{} [{cases} ]", targets[0]), &reached);
    }

    /// Control flow with one way in and one way out.
    pub fn region(&mut self, depth: u32) {
        let was_divergent = self.is_divergent;
        match self.rng.u32(..8) {
            0..3 => self.sides(depth),
            3..7 => self.repeat(depth),
            _ => {
                let blocks = self.rng.usize(2..6);
                self.graph(blocks, depth + 1, None);
            }
        }
        self.is_divergent = was_divergent;
    }

    fn sides(&mut self, depth: u32) {
        let labels: Vec<_> = (0..self.pick(&[2, 2, 2, 3, 5])).map(|_| self.fresh("b")).collect();
        let (mut sides, join): (Vec<&str>, _) = (labels.iter().map(String::as_str).collect(), self.fresh("b"));
        if self.rng.bool() {
            let skipping = self.rng.usize(..sides.len());
            sides[skipping] = &join;
        }
        if let [yes, no] = sides[..] {
            let condition = self.test();
            self.fork(&condition, yes, no);
        } else {
            self.switch(&sides);
        }
        let live = self.f.live.len();
        for side in sides.into_iter().filter(|&side| side != join) {
            self.enter(side, live);
            self.statements(depth + 1);
            self.jump(&join);
        }
        self.enter(&join, live);
    }

    fn add_variable(&mut self, value: Value, is_uniform: bool) -> usize {
        self.f.flow.variables.push(Variable { value, is_uniform, is_assignable: false });
        self.f.flow.variables.len() - 1
    }

    /// Takes one from a counter, and gives whether it was positive.
    fn count_down(&mut self, counter: usize) -> Value {
        let old = self.f.flow.variables[counter].value.clone();
        let (new, zero) = (self.with_number("add", &old, -1), self.number(old.ty, 0));
        self.f.flow.variables[counter].value = new.clone();
        if self.rng.bool() { self.compare("sgt", &old, &zero) } else { self.compare("sge", &new, &zero) }
    }

    /// A loop of up to four turns, which may be left or begun again in its middle, and may walk through memory.
    fn repeat(&mut self, depth: u32) {
        let ((key, is_uniform), bits) = (self.key(), self.pick(&[8, 32, 32, 64]));
        let (outer, [header, middle, latch, after]) = (self.f.flow.variables.len(), [(); 4].map(|()| self.fresh("b")));
        let (resized, leaves_early) = (self.resize(&key, bits), self.one_in(3));
        let turns = self.with_number("and", &resized, 3);
        self.is_divergent |= !is_uniform || leaves_early;
        let (counter, walker) = (self.add_variable(turns, is_uniform), self.rng.bool().then(|| self.start_walk()));
        let walker = walker.map(|(start, step)| (self.add_variable(start, false), step));
        self.jump(&header);
        self.enter(&header, usize::MAX);
        self.statements(depth + 1);
        let live = self.f.live.len();
        if leaves_early {
            let (condition, target) = (self.test(), self.pick(&[&latch, &after]));
            self.fork(&condition, target, &middle);
            self.enter(&middle, usize::MAX);
            self.statements(depth + 1);
            self.jump(&latch);
            self.enter(&latch, live);
        }
        if let Some((walker, step)) = walker {
            self.f.flow.variables[walker].value = self.walk(&self.f.flow.variables[walker].value.clone(), step);
        }
        let again = self.count_down(counter);
        self.fork(&again, &header, &after);
        self.f.flow.variables.truncate(outer);
        self.enter(&after, live);
    }

    /// Each block can go on to the next, and goes backward only while there is fuel. Some may leave for `exit`.
    pub fn graph(&mut self, blocks: usize, depth: u32, exit: Option<&str>) {
        let labels: Vec<_> = (0..=blocks).map(|_| self.fresh("b")).collect();
        let (outer, live, is_structured) = (self.f.flow.variables.len(), self.f.live.len(), self.rng.bool());
        // A loop with fuel of its own may stay uniform, whatever the lanes have done before.
        let tanks = [6, 2, 2].map(|fuel| {
            let fuel = self.number(int(32), fuel);
            self.add_variable(fuel, false)
        });
        self.is_divergent = true;
        self.jump(&labels[0]);
        let mut headers = Vec::new();
        for block in 0..blocks {
            self.enter(&labels[block], live);
            headers.extend(self.one_in(3).then_some(block));
            self.statements(depth + 1);
            let (next, farthest) = (&*labels[block + 1], blocks.min(block + 5));
            let ahead = |b: &mut Self| &*labels[b.rng.usize(block + 1..=farthest)];
            match self.rng.u32(..12) {
                0 => self.jump(next),
                1 => {
                    let mut targets = vec![next, ahead(self), ahead(self), ahead(self)];
                    self.rng.shuffle(&mut targets);
                    self.switch(&targets);
                }
                2..6 => {
                    let back = if is_structured { headers.pop().unwrap_or(block) } else { self.rng.usize(..=block) };
                    let tank = self.pick(&tanks);
                    let mut again = self.count_down(tank);
                    if self.rng.bool() {
                        let holds = self.test();
                        again = self.binary("and", &again, &holds);
                    }
                    self.fork(&again, &labels[back], next);
                }
                kind => {
                    let (holds, mut targets) = (self.test(), [next, exit.filter(|_| kind == 6).unwrap_or(ahead(self))]);
                    self.rng.shuffle(&mut targets);
                    self.fork(&holds, targets[0], targets[1]);
                }
            }
        }
        self.f.flow.variables.truncate(outer);
        self.enter(&labels[blocks], live);
    }
}
