//! Writes one case, `void (ptr %in, ptr %out)`, and draws the rows of input that it runs on.

use std::fmt::{self, Write};

use fastrand::Rng;

use super::types::{self, Type, int};

pub const ROWS: usize = 24;
pub const INPUT_BYTES: usize = 1024;
pub const OUTPUT_BYTES: usize = 1024;

/// No value is larger, so a few of them always fit in a row.
pub const LARGEST_VALUE: usize = 128;

/// The start of the output is left for stores to computed addresses.
pub const FREE_OUTPUT_BYTES: usize = 256;

pub struct Case {
    pub name: String,
    pub text: String,
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    pub rows: Vec<u8>,
}

/// Where a value lies in a row.
pub struct Slot {
    value: Value,
    offset: usize,
}

impl Slot {
    fn end(&self) -> usize {
        (self.offset + self.value.ty.bytes()).next_multiple_of(8)
    }

    pub fn show(&self, row: &[u8]) -> String {
        let ty = self.value.ty;
        let lanes = row[self.offset..][..ty.bytes()].chunks(ty.element().bytes());
        format!("{} = {}", self.value, lanes.map(|lane| ty.spell(lane)).collect::<Vec<_>>().join(", "))
    }
}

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

pub struct Builder {
    pub rng: Rng,
    /// Values that dominate the current place, and may serve as operands.
    pub live: Vec<Value>,
    /// The label of the current block.
    pub block: String,
    /// Definitions that the case needs beside itself.
    pub callees: String,
    pub body: String,
    case: Case,
    /// The lanes of constants so far. Inputs often equal one, or miss it by one, to try both sides of a compare.
    constants: Vec<(Type, Vec<u8>)>,
    names: usize,
}

impl Builder {
    pub fn case(number: usize, rng: Rng, write: fn(&mut Self)) -> Case {
        let case =
            Case { name: format!("@case{number}"), text: String::new(), inputs: vec![], outputs: vec![], rows: vec![] };
        let (callees, body) = Default::default();
        let mut b = Self { rng, live: vec![], block: "entry".into(), callees, body, case, constants: vec![], names: 0 };
        write(&mut b);
        b.case.text = format!(
            "{}define void {}(ptr %in, ptr %out) {{\nentry:\n{}  ret void\n}}\n",
            b.callees, b.case.name, b.body
        );
        (0..ROWS).for_each(|_| b.draw_row());
        b.case
    }

    fn draw_row(&mut self) {
        let mut row = vec![0; INPUT_BYTES];
        self.rng.fill(&mut row);
        let mut seen = self.constants.clone();
        for Slot { value: Value { ty, .. }, offset } in &self.case.inputs {
            for lane in row[*offset..][..ty.bytes()].chunks_mut(ty.element().bytes()) {
                let alike: Vec<_> = seen.iter().filter(|(other, _)| *other == ty.element()).collect();
                let mut bytes = ty.edge_value(&mut self.rng);
                if !alike.is_empty() && self.rng.u32(..4) == 0 {
                    bytes.clone_from(&types::pick(&mut self.rng, &alike).1);
                    bytes[0] = bytes[0].wrapping_add_signed(if ty.is_float { 0 } else { self.rng.i8(-1..=1) });
                }
                lane.copy_from_slice(&bytes);
                seen.push((ty.element(), bytes));
            }
        }
        self.case.rows.extend(row);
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
        self.fresh(&format!("{}.", self.case.name))
    }

    pub fn line(&mut self, text: String) {
        writeln!(self.body, "  {text}").unwrap();
    }

    pub fn start_block(&mut self, label: &str) {
        writeln!(self.body, "{label}:").unwrap();
        self.block = label.into();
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

    pub fn offset(&mut self, base: &str, bytes: i64) -> String {
        if bytes == 0 { base.into() } else { self.untyped(format!("getelementptr i8, ptr {base}, i64 {bytes}")) }
    }

    /// A value that differs from row to row; a constant once the row is full.
    pub fn input(&mut self, ty: Type) -> Value {
        let offset = self.case.inputs.last().map_or(0, Slot::end);
        if offset + ty.bytes() > INPUT_BYTES {
            return self.constant(ty);
        }
        let address = self.offset("%in", offset as i64);
        let loaded = self.emit(ty.container(), format!("load {}, ptr {address}, align 8", ty.container()));
        let value = self.resize(&loaded, ty.bits);
        self.case.inputs.push(Slot { value: value.clone(), offset });
        self.live.push(value.clone());
        value
    }

    pub fn output(&mut self, value: &Value) {
        // llc misplaces lanes when it stores the result of a compare as `<3 x i8>`.
        let bits = value.ty.container().bits.max(if value.ty.count() == 3 { 32 } else { 8 });
        let stored = if value.ty.is_float { self.without_payload(value) } else { self.resize(value, bits) };
        let offset = self.case.outputs.last().map_or(FREE_OUTPUT_BYTES, Slot::end);
        assert!(offset + stored.ty.bytes() <= OUTPUT_BYTES, "the outputs do not fit in a row");
        let address = self.offset("%out", offset as i64);
        self.line(format!("store {stored}, ptr {address}, align 8"));
        self.case.outputs.push(Slot { value: stored, offset });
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
            self.constants.push((ty.element(), lane));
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
        let alike: Vec<_> = self.live.iter().filter(|value| value.ty == ty).collect();
        if self.rng.usize(..alike.len() + 4) < alike.len() {
            types::pick(&mut self.rng, &alike).clone()
        } else {
            self.input(ty)
        }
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
        self.emit(x.ty, format!("{operation} {x}, {}", y.name))
    }

    pub fn with_number(&mut self, operation: &str, x: &Value, number: i128) -> Value {
        let number = self.number(x.ty, number);
        self.binary(operation, x, &number)
    }

    pub fn compare(&mut self, predicate: &str, x: &Value, y: &Value) -> Value {
        let instruction = if x.ty.is_float { "fcmp" } else { "icmp" };
        self.emit(x.ty.of(int(1)), format!("{instruction} {predicate} {x}, {}", y.name))
    }

    pub fn select(&mut self, condition: &Value, x: &Value, y: &Value) -> Value {
        self.emit(x.ty, format!("select {condition}, {x}, {y}"))
    }

    pub fn cast(&mut self, operation: &str, x: &Value, ty: Type) -> Value {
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
            _ if x.ty.is_float => self.float_step(x),
            _ => self.integer_step(x),
        }
    }

    pub fn any_comparison(&mut self, x: &Value) -> Value {
        const INTEGER: &[&str] = &["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
        const FLOAT: &[&str] =
            &["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule", "ugt", "uge", "uno"];
        let (predicate, (left, right)) = (self.pick(if x.ty.is_float { FLOAT } else { INTEGER }), self.pair(x));
        self.compare(predicate, &left, &right)
    }

    fn through_memory(&mut self, x: &Value) -> Value {
        let slot = self.fresh("%slot");
        self.body.insert_str(0, &format!("  {slot} = alloca {}\n", x.ty));
        self.line(format!("store volatile {x}, ptr {slot}"));
        self.emit(x.ty, format!("load volatile {}, ptr {slot}", x.ty))
    }
}
