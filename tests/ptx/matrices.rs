//! Matrix intrinsics run in the simulator, from llc's code and from tercet's, and give the products worked out here.

use std::fmt::Write;

use tercet_sim::Argument;

use crate::{LLC, TERCET, compile, run};

fn bits(ty: &str) -> usize {
    match ty {
        "e4m3" | "e5m2" => 8,
        _ => ty.trim_start_matches(char::is_alphabetic).parse().unwrap(),
    }
}

/// Only small integers are encoded, which every type holds exactly.
fn encode(ty: &str, value: i32) -> u64 {
    let (exponent, fraction) = match ty {
        "f64" => return f64::from(value).to_bits(),
        "f32" | "tf32" => (8, 23),
        "f16" => (5, 10),
        "bf16" => (8, 7),
        "e4m3" => (4, 3),
        "e5m2" => (5, 2),
        _ => return value as u64 & ((1 << bits(ty)) - 1),
    };
    let Some(power) = value.unsigned_abs().checked_ilog2() else { return 0 };
    let significand = u64::from(value.unsigned_abs()) << fraction >> power;
    // The leading bit of the significand adds one to the exponent.
    let magnitude = ((u64::from(power) + (1 << (exponent - 1)) - 2) << fraction) + significand;
    u64::from(value < 0) << (exponent + fraction) | magnitude
}

fn pack(ty: &str, values: &[i32]) -> Vec<u8> {
    let mut bytes = vec![0; values.len() * bits(ty) / 8];
    for bit in 0..8 * bytes.len() {
        bytes[bit / 8] |= (encode(ty, values[bit / bits(ty)]) >> (bit % bits(ty)) & 1) as u8 * (1 << (bit % 8));
    }
    bytes
}

fn values(ty: &str, count: usize, mut state: u32) -> Vec<i32> {
    let (range, least) = match ty.as_bytes() {
        b"b1" => (2, 0),
        [b'u', ..] => (16, 0),
        _ => (9, -4),
    };
    let mut next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as i32 % range + least
    };
    (0..count).map(|_| next()).collect()
}

/// The type in IR of a register of elements.
fn register(ty: &str) -> &'static str {
    match ty {
        "f16" => "<2 x half>",
        "f32" => "float",
        "f64" => "double",
        _ => "i32",
    }
}

/// A kernel's text, and the types of A, B and C. A and C lie in memory by rows, and B by columns.
struct Case {
    name: String,
    shape: [usize; 3],
    types: [&'static str; 3],
    body: String,
}

impl Case {
    fn new(name: &str, types: [&'static str; 3]) -> Self {
        let shape = name.split('.').find(|word| word.starts_with('m') && word.contains('k')).unwrap();
        let sides: Vec<_> = shape[1..].split(['n', 'k']).map(|side| side.parse().unwrap()).collect();
        Self { name: name.into(), shape: sides.try_into().unwrap(), types, body: String::new() }
    }

    fn line(&mut self, text: String) {
        writeln!(self.body, "  {text}").unwrap();
    }

    /// Calls an intrinsic, and gives its results with their types.
    fn call(&mut self, result: &str, (ty, count): (&str, usize), name: &str, arguments: &[String]) -> Vec<String> {
        let (ty, arguments) = (register(ty), arguments.join(", "));
        let whole = if count == 1 { ty.into() } else { format!("{{ {} }}", vec![ty; count].join(", ")) };
        self.line(format!("%{result}.all = call {whole} @llvm.nvvm.{name}({arguments})"));
        if count == 1 {
            return vec![format!("{ty} %{result}.all")];
        }
        (0..count)
            .for_each(|index| self.line(format!("%{result}.{index} = extractvalue {whole} %{result}.all, {index}")));
        (0..count).map(|index| format!("{ty} %{result}.{index}")).collect()
    }

    /// The address of the register at a row of its own plus the lane's quad, and at a column plus `step` for each lane
    /// of it.
    fn address(&mut self, name: &str, ty: &str, row_length: usize, (row, column): (usize, usize), step: usize) {
        let (base, size) = (&name[..1], register(ty));
        self.line(format!(
            "%{name}.row = getelementptr [{row_length} x {size}], ptr %{base}, i32 %quad, i32 {}",
            row * row_length + column
        ));
        self.line(format!("%{name}.at = getelementptr [{step} x {size}], ptr %{name}.row, i32 %member"));
    }

    fn load(&mut self, name: &str, ty: &str, row_length: usize, place: (usize, usize), step: usize) -> String {
        self.address(name, ty, row_length, place, step);
        self.line(format!("%{name} = load {}, ptr %{name}.at", register(ty)));
        format!("{} %{name}", register(ty))
    }

    /// Each lane loads the elements that PTX assigns to it.
    fn with_mma(mut self) -> Self {
        let ([m, _, k], [a, b, c]) = (self.shape, self.types);
        let (length, step) = (k * bits(a) / bits(a).max(32), if c == "f16" { 1 } else { 2 });
        let mut arguments = Vec::new();
        for (name, ty, rows) in [("a", a, m), ("b", b, 8)] {
            for column in (0..length).step_by(4) {
                for row in (0..rows).step_by(8) {
                    arguments.push(self.load(&format!("{name}{row}.{column}"), ty, length, (row, column), 1));
                }
            }
        }
        let places: Vec<_> = (0..m).step_by(8).flat_map(|row| (0..step).map(move |column| (row, column))).collect();
        for (index, &place) in places.iter().enumerate() {
            arguments.push(self.load(&format!("c{index}"), c, 4 * step, place, step));
        }
        for (index, sum) in self.call("d", (c, places.len()), &self.name.clone(), &arguments).iter().enumerate() {
            self.line(format!("store {sum}, ptr %c{index}.at"));
        }
        self
    }

    fn with_wmma(mut self) -> Self {
        let ([m, n, k], [a, b, c]) = (self.shape, self.types);
        let count = |ty: &str, elements: usize| elements * bits(ty) / bits(ty).max(32) / 32;
        let factor = |ty: &'static str, elements| (ty, if ty == "f16" { 8 } else { count(ty, elements) });
        let (stem, sums) = (format!("wmma.m{m}n{n}k{k}"), (c, count(c, m * n)));
        let arguments = [
            self.call("a", factor(a, m * k), &format!("{stem}.load.a.row.{a}.p0"), &["ptr %a".into()]),
            self.call(
                "b",
                factor(b, k * n),
                &format!("{stem}.load.b.col.stride.{b}.p0"),
                &[format!("ptr %b, i32 {k}")],
            ),
            self.call("c", sums, &format!("{stem}.load.c.row.{c}.p0"), &["ptr %c".into()]),
        ];
        let sums = self.call("d", sums, &self.name.clone(), &arguments.concat()).join(", ");
        self.line(format!("call void @llvm.nvvm.{stem}.store.d.row.stride.{c}.p0(ptr %c, {sums}, i32 {n})"));
        self
    }

    fn check(&self, ptx: &str, kernel: &str) {
        let ([m, n, k], types) = (self.shape, self.types);
        let (a, b, mut c) = (values(types[0], m * k, 1), values(types[1], k * n, 2), values(types[2], m * n, 3));
        let mut arguments = [0, 1, 2].map(|index| Argument::Buffer(pack(types[index], [&a, &b, &c][index])));
        for (index, sum) in c.iter_mut().enumerate() {
            let pairs = a[index / n * k..][..k].iter().zip(&b[index % n * k..]);
            *sum += pairs.map(|(a, b)| if self.name.contains("xor") { a ^ b } else { a * b }).sum::<i32>();
        }
        run(ptx, kernel, 32, &mut arguments);
        assert!(arguments[2].buffer().unwrap() == pack(types[2], &c), "{} gives other sums", self.name);
    }
}

#[test]
fn products() {
    let cases = [
        ("mma.m16n8k8.row.col.f16.f16", ["f16", "f16", "f16"]),
        ("mma.m16n8k16.row.col.f32.f32", ["f16", "f16", "f32"]),
        ("mma.m16n8k16.row.col.bf16", ["bf16", "bf16", "f32"]),
        ("mma.m16n8k4.row.col.tf32", ["tf32", "tf32", "f32"]),
        ("mma.m16n8k8.row.col.tf32", ["tf32", "tf32", "f32"]),
        ("mma.m8n8k4.row.col.f64", ["f64", "f64", "f64"]),
        ("mma.m16n8k16.row.col.f64", ["f64", "f64", "f64"]),
        ("mma.m8n8k16.row.col.u8", ["u8", "u8", "s32"]),
        ("mma.m16n8k32.row.col.satfinite.s8.u8", ["s8", "u8", "s32"]),
        ("mma.m16n8k64.row.col.u4.s4", ["u4", "s4", "s32"]),
        ("mma.xor.popc.m16n8k256.row.col.b1", ["b1", "b1", "s32"]),
        ("mma.and.popc.m8n8k128.row.col.b1", ["b1", "b1", "s32"]),
        ("mma.m16n8k32.row.col.f32.e4m3.e5m2.f32", ["e4m3", "e5m2", "f32"]),
        ("wmma.m16n16k16.mma.row.col.f32.f32", ["f16", "f16", "f32"]),
        ("wmma.m32n8k16.mma.row.col.f16.f16", ["f16", "f16", "f16"]),
        ("wmma.m8n32k16.mma.row.col.bf16", ["bf16", "bf16", "f32"]),
        ("wmma.m32n8k16.mma.row.col.s8", ["s8", "s8", "s32"]),
        ("wmma.m16n16k8.mma.row.col.tf32", ["tf32", "tf32", "f32"]),
        ("wmma.m8n8k4.mma.row.col.rz.f64", ["f64", "f64", "f64"]),
        ("wmma.m8n8k32.mma.row.col.s4", ["s4", "s4", "s32"]),
        ("wmma.m8n8k128.mma.xor.popc.row.col.b1", ["b1", "b1", "s32"]),
    ];
    let cases = cases.map(|(name, types)| Case::new(name, types));
    let cases = cases.map(|case| if case.name.starts_with("wmma") { case.with_wmma() } else { case.with_mma() });
    let kernel = |(number, case): (usize, &Case)| {
        format!(
            "define ptx_kernel void @k{number}(ptr %a, ptr %b, ptr %c) {{
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %quad = lshr i32 %lane, 2
  %member = and i32 %lane, 3\n{}  ret void\n}}\n",
            case.body
        )
    };
    let module: String = cases.iter().enumerate().map(kernel).collect();
    for (compiler, level) in [(LLC, "-O2"), (TERCET, "-O0"), (TERCET, "-O2")] {
        let ptx = compile(compiler, &[level, "-mcpu=sm_90", "-mattr=+ptx87"], &module);
        cases.iter().enumerate().for_each(|(number, case)| case.check(&ptx, &format!("k{number}")));
    }
}
