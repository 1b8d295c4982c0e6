//! Random AMDGPU kernels in which tuples, halves, small arrays, LDS and scalars meet in loops and branches: what the
//! scheduler and the passes around it work on. They are compared with llc's code.

use std::fmt::Write;

use fastrand::Rng;

const TUPLE: &str = "<4 x float>";
/// The type, name and number of each kind of variable. Those named `u` are the same in all lanes.
const VARIABLES: [(&str, &str, usize); 4] = [(TUPLE, "t", 5), ("i32", "x", 5), ("i32", "u", 3), ("<2 x half>", "h", 2)];

struct Writer<'a> {
    rng: Rng,
    text: String,
    count: usize,
    processor: &'a str,
    /// Whether some lanes may be missing here.
    is_divergent: bool,
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn name(&mut self) -> String {
        self.count += 1;
        format!("v{}", self.count)
    }

    fn make(&mut self, instruction: String) -> String {
        let name = self.name();
        self.line(format!("%{name} = {instruction}"));
        format!("%{name}")
    }

    fn variable(&mut self, kind: &str) -> (&'static str, String) {
        let (ty, _, count) = VARIABLES.into_iter().find(|row| row.1 == kind).unwrap();
        (ty, format!("ptr addrspace(5) %{kind}{}", self.rng.usize(..count)))
    }

    fn get(&mut self, kind: &str) -> String {
        let (ty, place) = self.variable(kind);
        self.make(format!("load {ty}, {place}"))
    }

    fn set(&mut self, kind: &str, value: &str) {
        let (ty, place) = self.variable(kind);
        self.line(format!("store {ty} {value}, {place}"));
    }

    /// An element among the first of some memory, at a constant or a varying index.
    fn element(&mut self, base: &str, ty: &str, count: u32) -> String {
        let index = match self.rng.u8(..3) {
            0 => self.rng.u32(..count).to_string(),
            kind => {
                let any = self.get(if kind == 1 { "x" } else { "u" });
                self.make(format!("urem i32 {any}, {count}"))
            }
        };
        let space = base.split(' ').nth(1).unwrap().to_owned();
        format!("ptr {space} {}", self.make(format!("getelementptr {ty}, {base}, i32 {index}")))
    }

    fn small(&mut self, ty: &str) -> String {
        let place = self.element("ptr addrspace(1) %small", ty, 200);
        self.make(format!("load {ty}, {place}"))
    }

    fn integers(&mut self, kind: &str) {
        let other = if self.rng.bool() { "u" } else { kind };
        let (a, b) = (self.get(kind), self.get(other));
        let value = match self.rng.u8(..3) {
            0 => {
                let (condition, other) = (self.make(format!("icmp slt i32 {a}, {b}")), self.get(kind));
                self.make(format!("select i1 {condition}, i32 {other}, i32 {b}"))
            }
            1 => {
                let [a, b] = [a, b].map(|word| self.make(format!("sext i32 {word} to i64")));
                let (product, by) = (self.make(format!("mul i64 {a}, 25214903917")), self.rng.u8(20..33));
                let sum = self.make(format!("add i64 {product}, {b}"));
                let high = self.make(format!("lshr i64 {sum}, {by}"));
                self.make(format!("trunc i64 {high} to i32"))
            }
            _ => {
                let operation = self.rng.choice(["add", "sub", "xor", "mul"]).unwrap();
                self.make(format!("{operation} i32 {a}, {b}"))
            }
        };
        self.set(kind, &value);
    }

    fn memory(&mut self) {
        let (base, bytes) = self
            .rng
            .choice([("ptr addrspace(5) %array", 24), ("ptr addrspace(3) %shared", 64), ("ptr addrspace(1) %out", 64)])
            .unwrap();
        let bits = self.rng.choice([8, 16, 32, 32, 64]).unwrap();
        let (place, cast) = (self.element(base, &format!("i{bits}"), 8 * bytes / bits), ["trunc", "bitcast", "sext"]);
        let order = (bits.cmp(&32) as i8 + 1) as usize;
        if self.rng.bool() {
            let word = self.get("x");
            let value = self.make(format!("{} i32 {word} to i{bits}", cast[order]));
            self.line(format!("store i{bits} {value}, {place}"));
        } else {
            let value = self.make(format!("load i{bits}, {place}"));
            let word = self.make(format!("{} i{bits} {value} to i32", cast[2 - order]));
            self.set("x", &word);
        }
    }

    fn tuples(&mut self) {
        let (a, b) = (self.get("t"), self.get("t"));
        let value = match self.rng.u8(..6) {
            0 | 1 if self.is_divergent || self.processor.ends_with("00") => self.small(TUPLE),
            0 | 1 if self.processor.starts_with("gfx9") => {
                let [x, y] = [(); 2].map(|()| self.small("float"));
                self.make(format!("call {TUPLE} @llvm.amdgcn.mfma.f32.16x16x4f32(float {x}, float {y}, {TUPLE} {a}, i32 0, i32 0, i32 0)"))
            }
            2 => self.make(format!("fsub {TUPLE} {a}, {b}")),
            3 => self.make(format!("call {TUPLE} @llvm.fma({TUPLE} {a}, {TUPLE} splat (float 0.375), {TUPLE} {b})")),
            4 => {
                let mask = [(); 4].map(|()| format!("i32 {}", self.rng.u8(..8))).join(", ");
                self.make(format!("shufflevector {TUPLE} {a}, {TUPLE} {b}, <4 x i32> <{mask}>"))
            }
            _ => self.make(format!("fmul {TUPLE} {a}, splat (float 0.5)")),
        };
        self.set("t", &value);
    }

    fn halves(&mut self) {
        let mut pair = self.get("h");
        for _ in 0..self.rng.u8(1..3) {
            let (half, lane) = (self.small("half"), self.rng.u8(..2));
            pair = self.make(format!("insertelement <2 x half> {pair}, half {half}, i32 {lane}"));
        }
        self.set("h", &pair);
        let (other, lane) = (self.get("h"), self.rng.u8(..2));
        let (half, place) = (
            self.make(format!("extractelement <2 x half> {other}, i32 {lane}")),
            self.element("ptr addrspace(1) %out", "half", 32),
        );
        self.line(format!("store half {half}, {place}"));
    }

    /// A branch with two sides, or a loop of up to three turns.
    fn region(&mut self, depth: u32) {
        let was_divergent = self.is_divergent;
        let kind = if self.rng.u8(..3) == 0 { "x" } else { "u" };
        self.is_divergent |= kind == "x";
        let (any, [first, second, after]) = (self.get(kind), [(); 3].map(|()| self.name()));
        let number = self.make(format!("urem i32 {any}, 3"));
        if self.rng.bool() {
            let condition = self.make(format!("icmp eq i32 {number}, 0"));
            self.line(format!("br i1 {condition}, label %{first}, label %{second}"));
            for side in [first, second] {
                self.line(format!("{side}:"));
                self.statements(depth + 1);
                self.line(format!("br label %{after}"));
            }
        } else {
            let counter = format!("ptr addrspace(5) %turn{depth}");
            self.line(format!("store i32 {number}, {counter}\n  br label %{first}\n{first}:"));
            self.statements(depth + 1);
            let left = self.make(format!("load i32, {counter}"));
            let (fewer, more) = (self.make(format!("sub i32 {left}, 1")), self.make(format!("icmp ne i32 {left}, 0")));
            self.line(format!("store i32 {fewer}, {counter}\n  br i1 {more}, label %{first}, label %{after}"));
        }
        self.line(format!("{after}:"));
        self.is_divergent = was_divergent;
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(..24 / (depth + 1)) + 1 {
            match self.rng.u8(..12) {
                0 if depth < 3 => self.region(depth),
                1 | 2 if !self.is_divergent => self.integers("u"),
                3 | 4 => self.memory(),
                5 => self.halves(),
                6..=9 => self.tuples(),
                _ => self.integers("x"),
            }
        }
    }
}

/// The body of a kernel that has `%lane`, `%bits`, `%small`, `%out`, `%all.bits` and `@lds`.
pub fn body(rng: Rng, processor: &str) -> String {
    let mut writer = Writer { rng, text: String::new(), count: 0, processor, is_divergent: false };
    let all = || VARIABLES.into_iter().flat_map(|(ty, kind, count)| (0..count).map(move |index| (ty, kind, index)));
    all().for_each(|(ty, kind, index)| writer.line(format!("%{kind}{index} = alloca {ty}, addrspace(5)")));
    (0..3).for_each(|depth| writer.line(format!("%turn{depth} = alloca i32, addrspace(5)")));
    writer.line("%array = alloca [6 x i32], align 8, addrspace(5)".into());
    writer.line("store [6 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6], ptr addrspace(5) %array".into());
    writer.line("%shared = getelementptr [64 x i8], ptr addrspace(3) @lds, i32 %lane".into());
    writer.line("store <16 x i32> zeroinitializer, ptr addrspace(3) %shared, align 16".into());
    for (ty, kind, index) in all() {
        let row = [("x", "bits"), ("u", "all.bits")].into_iter().find(|row| row.0 == kind).map_or("small", |row| row.1);
        let place = writer.make(format!("getelementptr {ty}, ptr addrspace(1) %{row}, i32 {index}"));
        let value = writer.make(format!("load {ty}, ptr addrspace(1) {place}"));
        let value = if (kind, index) == ("t", 0) { "zeroinitializer" } else { &value };
        writer.line(format!("store {ty} {value}, ptr addrspace(5) %{kind}{index}"));
    }
    (0..2).for_each(|_| writer.statements(0));
    for (place, (ty, kind, index)) in (4..).zip(all()) {
        let value = writer.make(format!("load {ty}, ptr addrspace(5) %{kind}{index}"));
        let to = writer.make(format!("getelementptr [16 x i8], ptr addrspace(1) %out, i32 {place}"));
        writer.line(format!("store {ty} {value}, ptr addrspace(1) {to}"));
    }
    writer.text + "  ret void\n}\n"
}
