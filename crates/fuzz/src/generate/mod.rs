//! Seeded random programs. A program reads a row of input and writes a row of output, once for each of some rows.

mod builder;
mod calls;
mod control_flow;
mod float;
mod idioms;
mod integer;
mod memory;
mod rare_idioms;
mod rows;
mod ssa;
mod statements;
pub mod types;
mod vector;
mod vector_idioms;
mod waves;

use std::fmt::Write;

use fastrand::Rng;

use self::builder::Builder;
use self::types::Type;
use crate::program::{CPU_ROWS, INPUT_BYTES, MOST_ROWS, OUTPUT_BYTES, Program};
use crate::subject::{Subject, Target};

pub struct Family {
    pub name: &'static str,
    /// How many of a hundred programs are of it.
    pub share: u32,
    /// Whether it has only a few operations, so that poison is unlikely to reach a branch or an address.
    is_short: bool,
    write: fn(&mut Builder),
}

const fn family(name: &'static str, share: u32, is_short: bool, write: fn(&mut Builder)) -> Family {
    Family { name, share, is_short, write }
}

pub const FAMILIES: &[Family] = &[
    family("integers", 12, true, |b| chain(b, Type::any_integer)),
    family("floats", 8, true, |b| chain(b, Type::any_float)),
    family("integer-vectors", 7, true, |b| chain(b, Type::any_integer_vector)),
    family("float-vectors", 5, true, |b| chain(b, Type::any_float_vector)),
    family("idioms", 17, true, idioms::case),
    family("rare-idioms", 3, true, rare_idioms::case),
    family("vector-idioms", 8, true, vector_idioms::case),
    family("structured", 20, false, statements::structured),
    family("graphs", 8, false, statements::graph),
    family("crowded", 6, false, statements::crowded),
    family("waves", 6, false, |b| if b.subject.is_gpu() { statements::waves(b) } else { statements::structured(b) }),
];

/// Up to three operations, each on the result of the one before.
fn chain(b: &mut Builder, first_type: fn(&mut Rng) -> Type) {
    let ty = b.any_type(first_type);
    let mut value = b.input(ty);
    for _ in 0..b.pick(&[1, 2, 2, 3]) {
        if b.one_in(4) {
            b.output(&value);
        }
        value = b.step(&value);
    }
    b.output(&value);
}

impl Family {
    /// With `is_mostly_long`, the short ones are a fifth as likely.
    pub fn of(seed: u64, is_mostly_long: bool) -> &'static Self {
        let share = |family: &Self| if is_mostly_long && family.is_short { family.share / 5 } else { family.share };
        let mut drawn = Rng::with_seed(!seed).u32(..FAMILIES.iter().map(share).sum::<u32>());
        let holds = |family: &&Self| drawn.checked_sub(share(family)).map(|rest| drawn = rest).is_none();
        FAMILIES.iter().find(holds).expect("the number is below the sum of the shares")
    }

    /// With `few_registers`, every function asks the allocator to keep to a few.
    pub fn program(&self, subject: &Subject, seed: u64, few_registers: bool) -> Program {
        // Neighbouring seeds would otherwise start alike.
        let mut b = Builder::new(subject, format!("case{seed}"), Rng::with_seed(seed).fork());
        b.style.space = u8::from(subject.is_gpu() && !(subject.has_flat_pointers() && b.one_in(4)));
        b.style.risks_poison = self.is_short && b.one_in(if self.name.starts_with("float") { 2 } else { 4 });
        b.style.uniform_quarters = if self.is_short && subject.is_gpu() { b.pick(&[0, 0, 2, 4]) } else { 0 };
        b.style.is_lopsided = !self.is_short && b.one_in(3);
        b.style.attributes = attributes(&mut b, few_registers);
        (self.write)(&mut b);
        b.line("ret void".into());
        let uniform_quarters = b.style.uniform_quarters;
        let (blocks, threads) = match uniform_quarters {
            _ if !subject.is_gpu() => (CPU_ROWS as u32, 1),
            _ if b.style.meets => (1, MOST_ROWS as u32),
            0 if !self.is_short && b.one_in(4) => (3, 7),
            0 => (1, b.pick(&[20, 36])),
            2 => (5, 4),
            _ => (8, 1),
        };
        let mut inputs = vec![0; (blocks * threads) as usize * INPUT_BYTES];
        inputs.chunks_mut(INPUT_BYTES).for_each(|row| b.rows.draw(&mut b.rng, row));
        let text = module(&mut b, threads);
        Program { name: b.name, text, blocks, threads, inputs, slots: [b.rows.inputs, b.rows.outputs] }
    }
}

fn attributes(b: &mut Builder, few_registers: bool) -> String {
    let mut text = match b.subject.target {
        Target::AArch64 => b.pick(&["", "", "", "\"frame-pointer\"=\"all\"", "optsize", "nounwind"]),
        Target::Nvptx => "",
        Target::Amdgpu => b.pick(&[
            "",
            "\"amdgpu-flat-work-group-size\"=\"1,64\"",
            "\"amdgpu-flat-work-group-size\"=\"1,256\"",
            "\"amdgpu-flat-work-group-size\"=\"1,256\" \"amdgpu-waves-per-eu\"=\"4,4\"",
        ]),
    }
    .to_owned();
    if few_registers {
        write!(text, " \"tercet-spare-registers\"=\"{}\"", b.rng.u32(..8)).unwrap();
    }
    text
}

/// Puts the entry around what has been written. On a GPU, that is a kernel, or a function that a kernel calls.
fn module(b: &mut Builder, threads: u32) -> String {
    let (keeps_phis, is_called) = (b.one_in(4), b.one_in(5));
    let (convention, [block, thread]) = match b.subject.target {
        Target::Amdgpu => ("amdgpu_kernel", ["amdgcn.workgroup.id", "amdgcn.workitem.id"]),
        _ => ("ptx_kernel", ["nvvm.read.ptx.sreg.ctaid", "nvvm.read.ptx.sreg.tid"]),
    };
    let mut rng = b.rng.fork();
    let (body, pointer) = (b.f.text(|| keeps_phis && rng.u32(..4) == 0), b.row("").ty);
    let (name, globals, attributes) = (&b.name, &b.globals, &b.style.attributes);
    if !b.subject.is_gpu() {
        let body = body.replace("%same", "%in").replace("%counters", "%out");
        return format!("{globals}define void @{name}(ptr %in, ptr %out) {attributes} {{\n{body}}}\n");
    }
    let only = if rng.bool() { "noalias readonly " } else { "" };
    let head = format!(
        "define {convention} void @{name}({pointer} {only}%inputs, {pointer} %outputs) {attributes} {{
entry:
  %block = call i32 @llvm.{block}.x()
  %thread = call i32 @llvm.{thread}.x()
  %first = mul i32 %block, {threads}
  %row = add i32 %first, %thread
  %same = getelementptr [{INPUT_BYTES} x i8], {pointer} %inputs, i32 %first
  %in = getelementptr [{INPUT_BYTES} x i8], {pointer} %inputs, i32 %row
  %counters = getelementptr [{OUTPUT_BYTES} x i8], {pointer} %outputs, i32 %first
  %out = getelementptr [{OUTPUT_BYTES} x i8], {pointer} %outputs, i32 %row\n"
    );
    if !is_called {
        return format!("{globals}{head}{}}}\n", &body["entry:\n".len()..]);
    }
    let inner = format!("void @{name}.body({}, i32 %thread, i32 %row)", b.row_list());
    format!(
        "{globals}define internal {inner} noinline {attributes} {{\n{body}}}\n{head}  call {inner}\n  ret void\n}}\n"
    )
}
