//! Whole programs: variables of many types, and statements that change them.

use std::mem;

use super::builder::{Builder, Value};
use super::ssa::Variable;
use super::types::{BFLOAT, Type, float, int};

#[rustfmt::skip]
const SCALARS: &[Type] = &[
    int(32), int(32), int(32), int(32), int(64), int(64), int(64), int(1), int(1), int(8), int(16), float(32), float(32),
    float(64), float(16),
];
#[rustfmt::skip]
const OTHERS: &[Type] = &[
    int(128), int(24), int(32).times(4), int(8).times(8), int(8).times(4), int(16).times(2), int(32).times(2),
    int(32).times(3), int(64).times(2), int(1).times(4), float(64).times(2), float(32).times(4), float(32).times(4),
    float(32).times(2), float(16).times(2), float(16).times(2), float(16).times(4), BFLOAT.times(2),
];
const TUPLES: &[Type] = &[float(32).times(4), float(32).times(4), float(32).times(16), int(32).times(8)];

/// Nested branches and loops around statements of every kind.
pub fn structured(b: &mut Builder) {
    let count = b.pick(&[3, 6, 12]);
    b.declare(count, Builder::common_type);
    b.add_areas();
    b.run(24);
}

/// One large graph of blocks with little in them.
pub fn graph(b: &mut Builder) {
    let count = b.pick(&[3, 5, 9]);
    b.declare(count, |b| if b.one_in(4) { b.common_type() } else { b.pick(&[int(32), int(32), int(1)]) });
    let (blocks, early, live) = (b.rng.usize(2..20), b.fresh("b"), b.f.live.len());
    let (leaves, start) = (b.variable(int(1)), b.fresh("b"));
    b.budget = 24;
    b.fork(&leaves, &early, &start);
    b.enter(&start, live);
    b.graph(blocks, 2, Some(&early));
    b.output_variables();
    b.line("ret void".into());
    b.enter(&early, live);
    let last = b.word();
    b.output(&last);
}

/// More live values than a processor has registers.
pub fn crowded(b: &mut Builder) {
    let count = b.pick(&[20, 32, 48]);
    match b.rng.u32(..5) {
        0 => b.declare(count, |b| b.pick(&[int(32), int(64), int(64), int(1)])),
        1 => b.declare(count / 2, |b| b.pick(TUPLES)),
        2 => b.declare(count, |b| b.pick(&[float(64), float(32), int(64).times(2), float(32).times(4)])),
        _ => b.declare(count, Builder::common_type),
    }
    b.run(16);
}

/// Threads that exchange values.
pub fn waves(b: &mut Builder) {
    let (count, tuples) = (b.pick(&[3, 6]), b.pick(&[0, 2, 5, 12]));
    b.style.meets = true;
    b.declare(count, Builder::common_type);
    if b.subject.has_matrices() {
        b.declare(tuples, |b| b.pick(&TUPLES[..3]));
    }
    b.run(20);
}

impl Builder<'_> {
    pub fn common_type(&mut self) -> Type {
        if self.one_in(3) { self.pick(OTHERS) } else { self.pick(SCALARS) }
    }

    fn declare(&mut self, count: usize, ty: fn(&mut Self) -> Type) {
        let uniform = self.rng.u32(1..4);
        for _ in 0..count {
            // The first two are words to branch on, and to index with.
            let (ty, is_uniform) = match self.f.flow.variables.len() {
                number @ 0..2 => (int(32), number == 0),
                _ => (ty(self), self.rng.u32(..6) < uniform),
            };
            let value = self.uniformly(is_uniform, |b| if b.one_in(8) { b.constant(ty) } else { b.input(ty) });
            self.f.flow.variables.push(Variable { value, is_uniform, is_assignable: true });
        }
        self.f.live.clear();
    }

    fn run(&mut self, statements: u32) {
        self.budget = self.rng.u32(statements / 3..=statements);
        while self.budget > 0 {
            self.statements(0);
        }
        if self.style.is_lopsided {
            self.leave_seldom();
        }
        self.output_variables();
    }

    /// An early return that few rows take, whatever its weights say. So the variables may seem to be seldom needed.
    fn leave_seldom(&mut self) {
        let (word, [early, rest], live) = (self.word(), [(); 2].map(|()| self.fresh("b")), self.f.live.len());
        let number = self.number(word.ty, 77);
        let leaves = self.compare("eq", &word, &number);
        self.fork(&leaves, &early, &rest);
        self.enter(&early, live);
        self.line("ret void".into());
        self.enter(&rest, live);
    }

    pub fn output_variables(&mut self) {
        for Variable { value, .. } in self.f.flow.variables.clone() {
            if !value.ty.is_pointer() {
                self.output(&value);
            }
        }
    }

    /// If asked, lets `write` use only what is the same in all threads.
    pub fn uniformly<T>(&mut self, is_asked: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        if !is_asked || self.is_uniform {
            return write(self);
        }
        let outer = mem::take(&mut self.f.live);
        self.is_uniform = true;
        let result = write(self);
        self.is_uniform = false;
        self.f.live.splice(..0, outer);
        result
    }

    /// Some value that is no pointer.
    pub fn any_value(&mut self) -> Value {
        let count = self.usable().filter(|value| !value.ty.is_pointer()).count();
        let drawn = self.rng.usize(..count.max(1));
        let found = self.usable().filter(|value| !value.ty.is_pointer()).nth(drawn).cloned();
        found.unwrap_or_else(|| self.input(int(32)))
    }

    pub fn word(&mut self) -> Value {
        self.variable(int(32))
    }

    /// A variable that may be assigned here.
    fn target(&mut self, likes: impl Fn(&Variable) -> bool) -> Option<usize> {
        let must_vary = self.style.meets && self.is_divergent;
        let is_open =
            |own: &Variable| own.is_assignable && !own.value.ty.is_pointer() && !(must_vary && own.is_uniform);
        let open = self.f.flow.variables.iter().enumerate().filter(|(_, own)| is_open(own) && likes(own));
        self.rng.choice(open.map(|(index, _)| index).collect::<Vec<_>>())
    }

    /// Lets the value change some variable that is not uniform, or else makes it an output.
    pub fn keep(&mut self, value: &Value) {
        let alike = self.target(|own| !own.is_uniform && own.value.ty == value.ty);
        match alike.or_else(|| self.target(|own| !own.is_uniform)).filter(|_| !self.one_in(4)) {
            Some(index) => self.mix(index, value),
            None => self.output(value),
        }
    }

    /// Mostly keeps something of the old value, so that no earlier fault is hidden.
    fn mix(&mut self, index: usize, value: &Value) {
        let old = self.f.flow.variables[index].value.clone();
        let mut new = self.coerce(value, &old);
        if !self.one_in(4) && value.ty.lanes.is_some() == old.ty.lanes.is_some() {
            let operation = self.pick(if old.ty.is_float() { &["fadd", "fsub"] } else { &["add", "sub", "xor"] });
            new = self.binary(operation, &old, &new);
        }
        self.f.flow.variables[index].value = new;
    }

    /// Changes a variable of this type, if there is one.
    pub fn change(&mut self, ty: Type, new: impl FnOnce(&mut Self, Value) -> Value) {
        if let Some(index) = self.target(|own| !own.is_uniform && own.value.ty == ty) {
            self.f.flow.variables[index].value = new(self, self.f.flow.variables[index].value.clone());
        }
    }

    fn assign(&mut self) {
        let Some(index) = self.target(|_| true) else { return };
        let Variable { value: old, is_uniform, .. } = self.f.flow.variables[index].clone();
        let (ty, is_large) = (old.ty, old.ty.bytes() > 16);
        if self.one_in(8) {
            let other = self.target(|own| own.value.ty == ty && own.is_uniform == is_uniform).unwrap_or(index);
            self.f.flow.variables[index].value = mem::replace(&mut self.f.flow.variables[other].value, old);
            return;
        }
        self.uniformly(is_uniform, |b| {
            let new = match b.rng.u32(..12) {
                0 => b.operand(ty),
                1..3 => {
                    let source = if b.one_in(3) { b.input(ty.element()) } else { b.any_value() };
                    let value = if source.ty.bytes() > 16 || b.rng.bool() { source } else { b.step(&source) };
                    return b.mix(index, &value);
                }
                3..6 if [8, 16, 32, 64].map(int).contains(&ty) => {
                    let value = b.idiom(&old);
                    return b.mix(index, &value);
                }
                3..6 if ty == int(1) => {
                    let word = b.word();
                    b.condition(&word, 1)
                }
                3..6 if ty.lanes.is_some() => {
                    let value = b.vector_step(&old);
                    b.coerce(&value, &old)
                }
                6..8 if !is_large && ty.is_float() => b.float_operation(&old),
                6..8 if !is_large => b.integer_operation(&old),
                _ if ty.is_float() => {
                    let (operation, other) = (b.pick(&["fadd", "fsub", "fmul"]), b.operand(ty));
                    b.binary(operation, &old, &other)
                }
                _ => b.arithmetic(&old),
            };
            b.f.flow.variables[index].value = new;
        });
    }

    pub fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(..=8 / (depth + 1)) {
            if self.budget == 0 {
                return;
            }
            self.budget -= 1;
            match self.rng.u32(..20) {
                0..3 if depth < 3 => self.region(depth),
                3 if depth < 4 && self.rng.bool() => self.call(depth),
                4 => {
                    let value = self.any_value();
                    self.output(&value);
                }
                5 => self.count_visit(),
                6..13 if self.style.meets && !self.is_divergent => self.meet(),
                6..13 if !self.f.areas.is_empty() => self.access(),
                _ => self.assign(),
            }
        }
    }

    /// A count in memory shows a block that runs for the wrong lanes, even if nothing reads its results.
    fn count_visit(&mut self) {
        let offset = 4 * self.rng.i64(0..32);
        let address = self.offset(&self.row("%out"), offset);
        let old = self.emit(int(32), format!("load i32, {address}"));
        let new = self.with_number("add", &old, 1);
        self.line(format!("store {new}, {address}"));
    }
}
