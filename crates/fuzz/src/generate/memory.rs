//! Loads, stores, copies and atomic operations in every address space. A thread keeps to memory of its own.

use std::fmt::Write;

use super::builder::{Builder, Value};
use super::rows::{COUNTERS, FREE_BYTES};
use super::ssa::Variable;
use super::types::{BFLOAT, Kind, Type, float, int, pointer};
use crate::program::MOST_ROWS;
use crate::subject::Target;

/// What a pointer in a variable may reach.
const WINDOW: usize = 16;
#[rustfmt::skip]
const ACCESSED: &[Type] = &[
    int(8), int(8), int(16), int(16), int(32), int(32), int(32), int(64), int(64), int(24), int(128), float(16), float(32),
    float(64), int(8).times(4), int(8).times(3), int(16).times(2), int(16).times(4), int(32).times(2), int(32).times(3),
    int(32).times(4), float(32).times(4), int(64).times(2), int(32).times(8), int(1).times(8),
];
const OPERATIONS: &[&str] = &[
    "add",
    "and",
    "or",
    "xor",
    "max",
    "min",
    "umax",
    "umin",
    "sub",
    "xchg",
    "nand",
    "uinc_wrap",
    "udec_wrap",
    "usub_cond",
    "usub_sat",
];

/// Memory that holds no poison, and starts at a multiple of 16.
#[derive(Clone)]
pub struct Area {
    pub start: Value,
    pub bytes: usize,
    pub is_writable: bool,
    /// Whether it may be on a GPU's stack, where atomic operations do not work.
    pub is_private: bool,
    /// The type of all accesses, so that the area can be kept in registers.
    pub element: Option<Type>,
}

impl Area {
    pub fn new(start: Value, bytes: usize) -> Self {
        Self { start, bytes, is_writable: true, is_private: false, element: None }
    }
}

impl Builder<'_> {
    pub fn add_areas(&mut self) {
        self.f.areas.push(Area::new(self.row("%out"), FREE_BYTES));
        for _ in 0..self.rng.u32(1..4) {
            let area = match self.rng.u32(..8) {
                0 => {
                    let row = self.pick(&["%in", "%same"]);
                    Area { is_writable: false, ..Area::new(self.row(row), FREE_BYTES) }
                }
                1 => self.table(),
                2 => self.variable_area(1),
                3 | 4 => self.variable_area(3),
                _ => self.stack_area(),
            };
            self.f.areas.push(area);
        }
        if self.one_in(3) {
            let area = self.area(true);
            let value = self.place(&area, WINDOW, 16);
            let value = if self.rng.bool() { self.flat(value) } else { value };
            self.f.flow.variables.push(Variable { value, is_uniform: false, is_assignable: true });
        }
    }

    fn define(&mut self, space: u8, definition: &str) -> Value {
        let (name, space) = (self.fresh_global(), if self.subject.is_gpu() { space } else { 0 });
        let linkage = if space == 3 { "internal" } else { self.pick(&["internal", "hidden", ""]) };
        writeln!(self.globals, "{name} = {linkage} addrspace({space}) {definition}, align 16").unwrap();
        Value { ty: pointer(space), name }
    }

    fn table(&mut self) -> Area {
        let words: Vec<_> = (0..16).map(|_| format!("i32 {}", self.rng.i32(..))).collect();
        let space = self.pick(&[1, 4]);
        Area {
            is_writable: false,
            ..Area::new(self.define(space, &format!("constant [16 x i32] [{}]", words.join(", "))), 64)
        }
    }

    /// A thread's part of a variable in global or shared memory.
    pub fn variable_area(&mut self, space: u8) -> Area {
        let (bytes, is_shared) = (self.pick(&[32, 64]), space == 3 && self.subject.is_gpu());
        let (initial, index) = if is_shared { ("poison", "%thread") } else { ("zeroinitializer", "%row") };
        let all = self.define(space, &format!("global [{MOST_ROWS} x [{bytes} x i8]] {initial}"));
        let start = match self.subject.is_gpu() {
            true => self.emit(all.ty, format!("getelementptr inbounds [{bytes} x i8], {all}, i32 {index}")),
            false => all,
        };
        self.fill(&start, bytes);
        Area::new(start, bytes)
    }

    fn stack_area(&mut self) -> Area {
        let element =
            self.rng.bool().then(|| self.pick(&[int(32), int(32), float(32), int(64), int(16), int(8), ACCESSED[20]]));
        let (unit, bytes) = (element.unwrap_or(int(8)), self.pick(&[16, 32, 48, 64, 128]));
        // Some lie beyond the reach of an instruction's offset.
        let skipped = if self.one_in(6) { self.pick(&[512, 4096, 9008]) } else { 0 };
        let slot = if self.one_in(12) && self.subject.target != Target::Nvptx {
            let (word, space) = (self.uniformly(true, Self::word), self.alloca("i8", 1).ty);
            let extra = self.with_number("and", &word, 31);
            let (count, is_amd) = (self.with_number("add", &extra, (skipped + bytes) as i128), space != pointer(0));
            self.emit(space, format!("alloca i8, {count}, align 16{}", if is_amd { ", addrspace(5)" } else { "" }))
        } else {
            let align = self.pick(&[16, 16, 16, 16, 64]);
            self.alloca(&format!("[{} x {unit}]", (skipped + bytes) / unit.bytes()), align)
        };
        let start = self.offset(&slot, skipped as i64);
        if element.is_some() && bytes / unit.bytes() <= 16 && self.rng.bool() {
            for offset in (0..bytes).step_by(unit.bytes()) {
                let (value, address) = (self.operand(unit), self.offset(&start, offset as i64));
                let value = self.settled(&value);
                self.line(format!("store {value}, {address}"));
            }
        } else {
            self.fill(&start, bytes);
        }
        Area { is_private: self.subject.is_gpu(), element, ..Area::new(start, bytes) }
    }

    fn fill(&mut self, start: &Value, bytes: usize) {
        let (to, from, byte) = (format!("{} align 16 {}", start.ty, start.name), self.row("%in"), self.operand(int(8)));
        let line = match self.rng.u32(..3) {
            0 => format!("call void @llvm.memset({to}, {byte}, i32 {bytes}, i1 false)"),
            1 => format!("call void @llvm.memcpy({to}, {} align 16 {}, i32 {bytes}, i1 false)", from.ty, from.name),
            _ => format!("store [{} x i32] zeroinitializer, {start}, align 16", bytes / 4),
        };
        self.line(line);
    }

    pub fn area(&mut self, is_written: bool) -> Area {
        let open: Vec<_> = self.f.areas.iter().filter(|area| area.is_writable || !is_written).collect();
        open[self.rng.usize(..open.len())].clone()
    }

    fn flat(&mut self, address: Value) -> Value {
        let can_cast = address.ty != pointer(0) && self.subject.has_flat_pointers();
        if can_cast { self.cast("addrspacecast", &address, pointer(0)) } else { address }
    }

    /// An address with room for so many bytes, at a constant or a varying multiple of `step` from the area's start.
    pub fn place(&mut self, area: &Area, bytes: usize, step: usize) -> Value {
        let count = (area.bytes - bytes) / step + 1;
        let (varying, bits) = (1 << self.rng.u32(..=count.ilog2().min(6)), self.pick(&[8, 32, 32, 32, 64]));
        let constant = self.rng.usize(..=count - varying) as i128;
        let flags = self.pick(&["", "inbounds ", "inbounds ", "inbounds nuw "]);
        let advance = |b: &mut Self, from: &Value, index: &Value| {
            b.emit(from.ty, format!("getelementptr {flags}[{step} x i8], {from}, {index}"))
        };
        if varying == 1 || self.one_in(4) {
            let index = self.number(int(32), constant);
            return advance(self, &area.start, &index);
        }
        let is_uniform = self.one_in(3);
        let word = self.uniformly(is_uniform, Self::word);
        let (word, is_inside) = (self.resize(&word, bits), bits > 8 && self.rng.bool());
        let mut index = self.with_number("and", &word, varying as i128 - 1);
        if is_inside {
            // The varying part may lie below the area, so that only the sum with the constant is within it.
            let (lowered, flags) = (self.pick(&[0, 0, 3, 70]), self.pick(&["", " nsw"]));
            index = if lowered == 0 { index } else { self.with_number("sub", &index, lowered) };
            let operation = match lowered {
                0 if constant % varying as i128 == 0 => "or disjoint".into(),
                0 => format!("add nuw{flags}"),
                _ => format!("add{flags}"),
            };
            index = self.with_number(&operation, &index, constant + lowered);
        }
        let index = if self.one_in(3) { self.resize(&index, 64) } else { index };
        let indexed = advance(self, &area.start, &index);
        let rest = self.number(int(32), constant);
        if is_inside { indexed } else { advance(self, &indexed, &rest) }
    }

    /// An area, or a window that is one of two, or one that a variable points to.
    fn any_area(&mut self, is_written: bool) -> Area {
        let area = self.area(is_written);
        let window = |start| Area { is_private: true, ..Area::new(start, WINDOW) };
        let held = self.f.flow.variables.iter().position(|own| own.value.ty.is_pointer() && own.is_assignable);
        match (self.rng.u32(..10), held) {
            (0..3, Some(index)) => {
                let (old, other) = (self.f.flow.variables[index].value.clone(), self.area(true));
                let new = self.place(&other, WINDOW, 16);
                let new = if old.ty == pointer(0) { self.flat(new) } else { new };
                if new.ty == old.ty {
                    self.f.flow.variables[index].value = new;
                }
                window(old)
            }
            _ if area.element.is_some() && !self.one_in(8) => area,
            (3, _) => {
                let (other, holds) = (self.area(is_written), self.variable(int(1)));
                let mut both = [area, other].map(|area| self.place(&area, WINDOW, 16));
                if both[0].ty != both[1].ty {
                    both = both.map(|address| self.flat(address));
                }
                window(if both[0].ty == both[1].ty { self.select(&holds, &both[0], &both[1]) } else { both[0].clone() })
            }
            (4, _) => Area { start: self.flat(area.start.clone()), ..area },
            _ => Area { element: None, ..area },
        }
    }

    pub fn access(&mut self) {
        match self.rng.u32(..12) {
            0 => self.copy(),
            1 | 2 => self.atomic(),
            kind => self.load_or_store(kind < 7),
        }
    }

    fn load(&mut self, ty: Type, address: &Value, manner: (&str, usize)) {
        let loaded = self.emit(ty, format!("load {}{ty}, {address}, align {}", manner.0, manner.1));
        let value = self.settled(&loaded);
        self.keep(&value);
    }

    fn store(&mut self, ty: Type, address: &Value, manner: (&str, usize)) {
        let value = self.operand(ty);
        let value = self.settled(&value);
        self.line(format!("store {}{value}, {address}, align {}", manner.0, manner.1));
    }

    /// One access, or a run of neighbours in any order.
    fn load_or_store(&mut self, is_store: bool) {
        let area = self.any_area(is_store);
        let ty = area.element.unwrap_or_else(|| self.pick(ACCESSED));
        let ty = if ty.bytes() > area.bytes { int(32) } else { ty };
        let (size, volatile) = ((ty.bits * ty.count() / 8) as usize, if self.one_in(12) { "volatile " } else { "" });
        let count = self.pick(&[1, 1, 1, 2, 2, 3, 4]).min(area.bytes / size);
        let step = if area.element.is_some() { size } else { self.pick(&[1, 2, 4, 16, size, size, size, size]) };
        let (first, mut order) = (self.place(&area, count * size, step), Vec::from_iter(0..count));
        if self.one_in(3) {
            self.rng.shuffle(&mut order);
        }
        for offset in order.into_iter().map(|index| index * size) {
            let (address, align) = (self.offset(&first, offset as i64), 1 << (step | offset | 16).trailing_zeros());
            let access = if is_store && !self.one_in(6) { Self::store } else { Self::load };
            access(self, ty, &address, (volatile, align));
        }
    }

    /// A pointer for a loop to walk with, and what it reads or writes in each turn.
    pub fn start_walk(&mut self) -> (Value, (Type, i64)) {
        let ty = self.pick(&[int(8), int(16), int(32), int(64), int(32).times(4)]);
        let step = ty.bytes() as i64 * self.pick(&[1, 1, -1, 2]);
        (self.offset(&self.row("%out"), FREE_BYTES as i64 / 2 - 16), (ty, step))
    }

    pub fn walk(&mut self, address: &Value, (ty, step): (Type, i64)) -> Value {
        let (next, access) = (self.offset(address, step), if self.rng.bool() { Self::load } else { Self::store });
        let reached = if self.one_in(3) && step < 32 { &next } else { address };
        access(self, ty, reached, ("", ty.bytes()));
        next
    }

    fn copy(&mut self) {
        let (to, from, align) = (self.any_area(true), self.any_area(false), self.pick(&[1, 2, 4, 16]));
        let most = self.rng.usize(1..=to.bytes.min(from.bytes).min(100));
        let mut length = self.number(int(32), most as i128);
        if self.one_in(3) {
            let word = self.word();
            length = self.with_number("urem", &word, most as i128 + 1);
        }
        let [to, from] = [to, from].map(|area| self.place(&area, most, align));
        let [to, from] = [to, from].map(|address| format!("{} align {align} {}", address.ty, address.name));
        let (name, source) = match self.rng.u32(..3) {
            0 => ("memset", self.operand(int(8)).to_string()),
            1 => ("memcpy", self.row("%same").to_string()),
            _ => ("memmove", from),
        };
        self.line(format!("call void @llvm.{name}({to}, {source}, {length}, i1 false)"));
    }

    fn atomic(&mut self) {
        let scope = match self.subject.target {
            Target::AArch64 => "",
            Target::Nvptx => self.pick(&["", "syncscope(\"block\") ", "syncscope(\"device\") "]),
            Target::Amdgpu => self.pick(&["", "syncscope(\"workgroup\") ", "syncscope(\"agent\") "]),
        };
        let scope = if self.one_in(8) { "syncscope(\"singlethread\") " } else { scope };
        let ordering = self.pick(&["monotonic", "monotonic", "acquire", "release", "acq_rel", "seq_cst"]);
        let (area, wide) = (self.any_area(true), if self.subject.is_gpu() { 32 } else { 128 });
        // PTX has no atomics on local memory, and what is private may be there.
        let is_for_all = self.subject.target == Target::Nvptx || self.subject.is_gpu() && !self.one_in(3);
        if area.is_private && is_for_all {
            return self.count_together(ordering);
        }
        let floats = [float(32), float(64), float(16), float(16).times(2), BFLOAT, BFLOAT.times(2)];
        let ty = if self.one_in(4) { self.pick(&floats) } else { int(self.pick(&[8, 16, 32, 32, 64, wide])) };
        let (address, tail) = (self.place(&area, ty.bytes(), ty.bytes()), format!("align {}", ty.bytes()));
        let mut operand = self.operand(ty);
        let operation = if ty.is_float() {
            // Small whole numbers, since hardware may flush subnormal ones here.
            let [first, second] = [(); 2].map(|()| {
                let number = self.variable(ty.of(int(8)));
                self.cast("sitofp", &number, ty)
            });
            self.line(format!("store {first}, {address}, {tail}"));
            operand = second;
            self.pick(&["fadd", "fadd", "fsub", "fmin", "fmax", "fminimum", "fmaximum"])
        } else {
            self.pick(if ty.bits > 64 { &OPERATIONS[..11] } else { OPERATIONS })
        };
        let old = match self.rng.u32(..if ty.kind == Kind::Integer { 8 } else { 6 }) {
            4 => self.emit(ty, format!("load atomic {ty}, {address} {scope}acquire, {tail}")),
            5 => {
                return self
                    .line(format!("store atomic {operand}, {address} {scope}release, {tail}\n  fence {scope}seq_cst"));
            }
            6 | 7 => {
                let (present, other) = (self.emit(ty, format!("load {ty}, {address}, {tail}")), self.operand(ty));
                let holds = self.variable(int(1));
                let expected = self.select(&holds, &present, &other);
                let both = self
                    .untyped(format!("cmpxchg {address}, {expected}, {operand} {scope}{ordering} monotonic, {tail}"));
                let succeeded = self.emit(int(1), format!("extractvalue {{ {ty}, i1 }} {both}, 1"));
                self.keep(&succeeded);
                self.emit(ty, format!("extractvalue {{ {ty}, i1 }} {both}, 0"))
            }
            _ => self.emit(ty, format!("atomicrmw {operation} {address}, {operand} {scope}{ordering}, {tail}")),
        };
        let new = self.emit(ty, format!("load {ty}, {address}, {tail}"));
        self.output(&new);
        if !self.one_in(3) {
            self.keep(&old);
        }
    }

    /// All threads of a block change one word. Each word has one operation and one width, so their order does not
    /// matter.
    fn count_together(&mut self, ordering: &str) {
        let word = self.rng.usize(..8);
        let (operand, counters) = (self.operand(int([32, 64, 16, 8][word % 4])), self.row("%counters"));
        let address = self.offset(&counters, (COUNTERS + 8 * word) as i64);
        self.untyped(format!("atomicrmw {} {address}, {operand} {ordering}", OPERATIONS[word]));
    }
}
