//! Writes the instructions of one program.

use std::fmt::{self, Write};

use fastrand::Rng;

use super::memory::Area;
use super::rows::Rows;
use super::ssa::Flow;
use super::types::{self, Kind, Type, float, int, pointer};
use crate::subject::{Subject, Target};

/// No value is larger, so a few of them always fit in a row.
pub const LARGEST_VALUE: usize = 128;

/// Displays as a typed operand.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub name: String,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

/// The function that is being written.
#[derive(Default)]
pub struct Function {
    /// The allocas, which go first.
    pub entry: String,
    pub body: String,
    /// The label of the current block.
    pub block: String,
    /// Values that dominate the current place, and may serve as operands.
    pub live: Vec<Value>,
    pub flow: Flow,
    pub areas: Vec<Area>,
}

/// What is settled for a whole program.
#[derive(Default)]
pub struct Style {
    /// The address space of `%in`, `%out` and `%same`.
    pub space: u8,
    /// How many of four inputs come from `%same`, the first row of the block.
    pub uniform_quarters: u32,
    /// Whether instructions make promises that some rows break. The results of those are not compared.
    pub risks_poison: bool,
    /// Whether the threads of a block meet, so that what starts uniform must stay so.
    pub meets: bool,
    /// Whether every branch claims to go one way nearly always, which leads the allocator to its rarer choices.
    pub is_lopsided: bool,
    /// Those that every function has.
    pub attributes: String,
}

pub struct Builder<'a> {
    pub rng: Rng,
    pub subject: &'a Subject,
    pub name: String,
    pub style: Style,
    pub f: Function,
    /// Definitions that the program needs beside its entry.
    pub globals: String,
    pub rows: Rows,
    /// Whether only values that are the same in all threads of a block may be used.
    pub is_uniform: bool,
    /// Whether some threads of the block may be missing here.
    pub is_divergent: bool,
    /// How many more statements there may be.
    pub budget: u32,
    names: usize,
}

impl<'a> Builder<'a> {
    pub fn new(subject: &'a Subject, name: String, rng: Rng) -> Self {
        let (style, globals, rows) = Default::default();
        let f = Function { block: "entry".into(), ..Function::default() };
        Self {
            rng,
            subject,
            name,
            style,
            f,
            globals,
            rows,
            is_uniform: false,
            is_divergent: false,
            budget: 0,
            names: 0,
        }
    }

    /// One of `%in`, `%out` and `%same`, which every function has.
    pub fn row(&self, name: &str) -> Value {
        let name = if self.is_uniform && name == "%in" { "%same" } else { name };
        Value { ty: pointer(self.style.space), name: name.into() }
    }

    /// A GPU has no library to do `fp128` in.
    pub fn supports(&self, ty: Type) -> bool {
        ty.bytes() <= LARGEST_VALUE && !(self.subject.is_gpu() && ty.element() == float(128))
    }

    pub fn any_type(&mut self, draw: fn(&mut Rng) -> Type) -> Type {
        loop {
            let ty = draw(&mut self.rng);
            if self.supports(ty) {
                return ty;
            }
        }
    }

    pub fn alloca(&mut self, ty: &str, align: usize) -> Value {
        let (name, is_amd) = (self.fresh("%slot"), self.subject.target == Target::Amdgpu);
        let space = if is_amd { ", addrspace(5)" } else { "" };
        writeln!(self.f.entry, "  {name} = alloca {ty}, align {align}{space}").unwrap();
        Value { ty: pointer(if is_amd { 5 } else { 0 }), name }
    }

    /// An operation's name, now and then with one of the flags that it can have.
    pub fn promising(&mut self, operation: &str) -> String {
        let flags: &[&str] = match operation {
            "add" | "sub" | "mul" | "shl" | "trunc" => &["nsw", "nuw", "nuw nsw"],
            "lshr" | "ashr" | "udiv" | "sdiv" => &["exact"],
            "or" => &["disjoint"],
            "zext" | "uitofp" => &["nneg"],
            "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "fcmp" => &["nnan", "ninf", "nsz", "nnan ninf nsz"],
            _ => &[],
        };
        match self.style.risks_poison && !flags.is_empty() && self.rng.bool() {
            true => format!("{operation} {}", self.pick(flags)),
            false => operation.into(),
        }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        types::pick(&mut self.rng, choices)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn fresh_global(&mut self) -> String {
        self.fresh(&format!("@{}.", self.name))
    }

    pub fn line(&mut self, text: String) {
        writeln!(self.f.body, "  {text}").unwrap();
    }

    pub fn start_block(&mut self, label: &str) {
        writeln!(self.f.body, "{label}:").unwrap();
        self.f.block = label.into();
    }

    /// An instruction whose result, a pointer or a structure, is no `Value`.
    pub fn untyped(&mut self, text: String) -> String {
        let name = self.fresh("%v");
        self.line(format!("{name} = {text}"));
        name
    }

    pub fn emit(&mut self, ty: Type, text: String) -> Value {
        Value { ty, name: self.untyped(text) }
    }

    pub fn offset(&mut self, base: &Value, bytes: i64) -> Value {
        if bytes == 0 { base.clone() } else { self.emit(base.ty, format!("getelementptr i8, {base}, i64 {bytes}")) }
    }

    /// A constant with the given lanes, or with one of them in all.
    pub fn lanes(&mut self, ty: Type, mut lane: impl FnMut(&mut Rng) -> Vec<u8>) -> Value {
        let count = if self.rng.bool() { 1 } else { ty.count() };
        let lanes: Vec<_> = (0..count).map(|_| lane(&mut self.rng)).collect();
        let texts: Vec<_> = lanes.iter().map(|lane| format!("{} {}", ty.element(), ty.spell(lane))).collect();
        let name = match ty.lanes {
            None => ty.spell(&lanes[0]),
            Some(_) if texts.iter().all(|text| *text == texts[0]) => format!("splat ({})", texts[0]),
            Some(_) => format!("<{}>", texts.join(", ")),
        };
        for mut lane in lanes {
            lane.resize(ty.element().bytes(), 0);
            self.rows.constants.push((ty.element(), lane));
        }
        Value { ty, name }
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        self.lanes(ty, |rng| ty.edge_value(rng))
    }

    /// These bits in every lane, extended with the sign.
    pub fn number(&mut self, ty: Type, number: i128) -> Value {
        self.lanes(ty, |_| [number, number >> 127].map(i128::to_le_bytes).concat())
    }

    pub fn variable(&mut self, ty: Type) -> Value {
        let alike: Vec<_> = self.usable().filter(|value| value.ty == ty).cloned().collect();
        let drawn = self.rng.usize(..alike.len() + if self.f.flow.variables.is_empty() { 4 } else { 1 });
        alike.into_iter().nth(drawn).unwrap_or_else(|| self.input(ty))
    }

    pub fn usable(&self) -> impl Iterator<Item = &Value> {
        let variables = self.f.flow.variables.iter().filter(|variable| variable.is_uniform || !self.is_uniform);
        self.f.live.iter().chain(variables.map(|variable| &variable.value))
    }

    pub fn operand(&mut self, ty: Type) -> Value {
        if self.one_in(3) { self.constant(ty) } else { self.variable(ty) }
    }

    /// The value and another, in either order.
    pub fn pair(&mut self, x: &Value) -> (Value, Value) {
        let other = self.operand(x.ty);
        if self.one_in(4) { (other, x.clone()) } else { (x.clone(), other) }
    }

    pub fn binary(&mut self, operation: &str, x: &Value, y: &Value) -> Value {
        let operation = self.promising(operation);
        self.emit(x.ty, format!("{operation} {x}, {}", y.name))
    }

    pub fn with_number(&mut self, operation: &str, x: &Value, number: i128) -> Value {
        let number = self.number(x.ty, number);
        self.binary(operation, x, &number)
    }

    pub fn compare(&mut self, predicate: &str, x: &Value, y: &Value) -> Value {
        let instruction = self.promising(if x.ty.is_float() { "fcmp" } else { "icmp" });
        self.emit(x.ty.of(int(1)), format!("{instruction} {predicate} {x}, {}", y.name))
    }

    pub fn select(&mut self, condition: &Value, x: &Value, y: &Value) -> Value {
        self.emit(x.ty, format!("select {condition}, {x}, {y}"))
    }

    pub fn cast(&mut self, operation: &str, x: &Value, ty: Type) -> Value {
        let operation = self.promising(operation);
        self.emit(ty, format!("{operation} {x} to {ty}"))
    }

    /// Truncates, or extends in either way.
    pub fn resize(&mut self, x: &Value, bits: u32) -> Value {
        if bits == x.ty.bits {
            return x.clone();
        }
        let operation = if bits < x.ty.bits { "trunc" } else { self.pick(&["zext", "sext"]) };
        self.cast(operation, x, x.ty.of(int(bits)))
    }

    /// Calls an intrinsic that is named after its first argument's type.
    pub fn intrinsic(&mut self, name: &str, ty: Type, arguments: &[&Value]) -> Value {
        let list: Vec<_> = arguments.iter().map(ToString::to_string).collect();
        self.emit(ty, format!("call {ty} @llvm.{name}.{}({})", arguments[0].ty.mangled(), list.join(", ")))
    }

    /// Any one operation on the value.
    pub fn step(&mut self, x: &Value) -> Value {
        match self.rng.u32(..20) {
            0 | 1 => {
                let (shape, (left, right)) = (if self.one_in(4) { x.ty.element() } else { x.ty }, self.pair(x));
                let compared = if self.one_in(3) { shape.of(int(32)) } else { shape };
                let compared = self.variable(compared);
                let condition = self.any_comparison(&compared);
                self.select(&condition, &left, &right)
            }
            2 | 3 => self.any_comparison(x),
            4 => self.through_memory(x),
            5..10 if x.ty.lanes.is_some() => self.vector_step(x),
            _ if x.ty.is_float() => self.float_step(x),
            _ => self.integer_step(x),
        }
    }

    pub fn any_comparison(&mut self, x: &Value) -> Value {
        const INTEGER: &[&str] = &["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
        const FLOAT: &[&str] =
            &["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule", "ugt", "uge", "uno"];
        let (predicate, (left, right)) = (self.pick(if x.ty.is_float() { FLOAT } else { INTEGER }), self.pair(x));
        self.compare(predicate, &left, &right)
    }

    fn through_memory(&mut self, x: &Value) -> Value {
        let slot = self.alloca(&x.ty.to_string(), 16);
        let (x, volatile) = (self.settled(x), self.pick(&["volatile ", "volatile ", ""]));
        self.line(format!("store {volatile}{x}, {slot}, align 16"));
        self.emit(x.ty, format!("load {volatile}{}, {slot}, align 16", x.ty))
    }

    /// The value in the type of `old`, which gives the lanes that it lacks.
    pub fn coerce(&mut self, x: &Value, old: &Value) -> Value {
        let (ty, count) = (old.ty, x.ty.count());
        let x = match (x.ty.lanes, ty.lanes) {
            (from, to) if from == to => x.clone(),
            (Some(_), Some(lanes)) => {
                let first = self.rng.u32(..count);
                let mask = super::vector::mask_text((first..first + lanes).map(|lane| lane % count));
                self.emit(x.ty.times(lanes), format!("shufflevector {x}, {} poison, {mask}", x.ty))
            }
            (Some(_), None) => {
                let lane = self.rng.u32(..count);
                self.emit(x.ty.element(), format!("extractelement {x}, i32 {lane}"))
            }
            (None, _) => {
                let (lane, at) = (self.convert(x, ty.element()), self.rng.u32(..ty.count()));
                return self.emit(ty, format!("insertelement {old}, {lane}, i32 {at}"));
            }
        };
        self.convert(&x, ty)
    }

    /// Between types of one shape.
    pub fn convert(&mut self, x: &Value, ty: Type) -> Value {
        match (x.ty.is_float(), ty.is_float()) {
            _ if x.ty == ty => x.clone(),
            (false, false) => self.resize(x, ty.bits),
            (false, true) => {
                let (narrow, operation) = (self.resize(x, x.ty.bits.min(64)), self.pick(&["sitofp", "uitofp"]));
                self.cast(operation, &narrow, ty)
            }
            // Debian's libgcc cannot round `fp128` to `bfloat`.
            (true, true) if x.ty.bits != ty.bits && (x.ty.bits, ty.kind) != (128, Kind::BFloat) => {
                self.cast(if ty.bits < x.ty.bits { "fptrunc" } else { "fpext" }, x, ty)
            }
            (true, _) => {
                let settled = self.settled(x);
                let bits = self.cast("bitcast", &settled, x.ty.of(int(x.ty.bits)));
                self.convert(&bits, ty)
            }
        }
    }
}
