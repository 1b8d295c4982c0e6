//! Seeded random functions, free of undefined behaviour, that must do what llc's build of them does.

mod builder;
mod control_flow;
mod divergence;
mod float;
mod idioms;
mod integer;
mod neon_header;
mod types;
mod vector;
mod vector_idioms;

use std::env;
use std::fmt::Write;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use libtest_mimic::Trial;

use crate::compiler::{self, DIRECT_OBJECT, LEVELS};
use crate::gpu::{GPUS, Gpu};
use crate::scratch::{Run, Scratch};
use crate::target::{AARCH64, TARGETS, Target};
use crate::trial;
use builder::{Builder, Case, INPUT_BYTES, OUTPUT_BYTES, ROWS};
use types::Type;

const DEFAULT_SEEDS: Range<u64> = 0..2;

/// A name, how many cases a seed gives, and what writes one.
type Family = (&'static str, usize, fn(&mut Builder));

const FAMILIES: &[Family] = &[
    ("integers", 300, |b| chain(b, Type::any_integer)),
    ("floats", 150, |b| chain(b, Type::any_float)),
    ("integer-vectors", 120, |b| chain(b, Type::any_integer_vector)),
    ("float-vectors", 60, |b| chain(b, Type::any_float_vector)),
    ("idioms", 400, idioms::case),
    ("control-flow", 10, control_flow::case),
    ("vector-idioms", 200, vector_idioms::case),
    ("divergence", 60, divergence::case),
];

/// The families that are written a second time, for a processor with [`LATER_FEATURES`].
const WITH_FEATURES: &[&str] = &["floats", "float-vectors", "vector-idioms"];
const LATER_FEATURES: &str = r#""target-features"="+fullfp16,+bf16,+dotprod""#;

#[derive(Clone, Copy)]
enum Subject {
    Cpu(&'static Target),
    /// With [`LATER_FEATURES`].
    LaterCpu(&'static Target),
    Gpu(&'static Gpu),
}

/// Up to three operations, each on the result of the one before.
fn chain(b: &mut Builder, first_type: fn(&mut Rng) -> Type) {
    let ty = first_type(&mut b.rng);
    let mut value = b.input(ty);
    for _ in 0..b.pick(&[1, 1, 2, 3]) {
        if b.one_in(4) {
            b.output(&value);
        }
        value = b.step(&value);
    }
    b.output(&value);
}

pub fn trials() -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for subject in
        TARGETS.iter().map(Subject::Cpu).chain([Subject::LaterCpu(&AARCH64)]).chain(GPUS.iter().map(Subject::Gpu))
    {
        let name = match subject {
            Subject::Cpu(target) | Subject::LaterCpu(target) => target.name,
            Subject::Gpu(gpu) => gpu.name,
        };
        let is_later = matches!(subject, Subject::LaterCpu(_));
        let mut own = seeds().context("TERCET_SEEDS must be a number, or a range such as 10..20")?;
        // AMD's processors are many and alike, so by default each has one seed of its own.
        if let (Subject::Gpu(gpu), DEFAULT_SEEDS) = (subject, own.clone())
            && let Some(number) = gpu.name.strip_prefix("gfx").and_then(|number| number.parse::<u64>().ok())
        {
            own = number + 1..number + 2;
        }
        for seed in own {
            for (stream, &(family, count, write)) in (0u64..).zip(FAMILIES) {
                if is_later && !WITH_FEATURES.contains(&family) {
                    continue;
                }
                // A GPU does these lane by lane, and ptxas is slow on the long functions that result.
                let count =
                    if family == "vector-idioms" && matches!(subject, Subject::Gpu(_)) { count / 5 } else { count };
                let variant = if is_later { "-with-features" } else { "" };
                trials.push(trial(format!("{name}::generated/{family}{variant}/{seed}"), move |scratch| {
                    let mut rng = Rng::with_seed(seed ^ stream << 56 ^ u64::from(is_later) << 55);
                    let mut cases: Vec<_> = (0..count).map(|number| Builder::case(number, rng.fork(), write)).collect();
                    // A GPU has no library to do fp128 in.
                    cases.retain(|case| !matches!(subject, Subject::Gpu(_)) || !case.text.contains("fp128"));
                    if matches!(subject, Subject::Gpu(gpu) if !gpu.has_flat_pointers()) {
                        let needs_flat = |case: &Case| {
                            case.text.contains(" = alloca") && family != "divergence"
                                || ["@llvm.mem", "@llvm.masked"].iter().any(|name| case.text.contains(name))
                        };
                        cases.retain(|case| !needs_flat(case));
                    }
                    for case in cases.iter_mut().filter(|_| is_later) {
                        case.text = case.text.replace("ptr %out) {", &format!("ptr %out) {LATER_FEATURES} {{"));
                    }
                    check(scratch, subject, &cases)
                }));
            }
        }
    }
    let seed = seeds()?.start;
    trials.extend((0..neon_header::SHARES).map(|share| {
        trial(format!("aarch64::generated/neon-header/{seed}/{share}"), move |scratch| {
            neon_header::check(scratch, seed, share)
        })
    }));
    Ok(trials)
}

pub fn seeds() -> Result<Range<u64>> {
    let Ok(text) = env::var("TERCET_SEEDS") else { return Ok(DEFAULT_SEEDS) };
    Ok(match text.split_once("..") {
        Some((first, end)) => first.parse()?..end.parse()?,
        None => text.parse()?..text.parse::<u64>()? + 1,
    })
}

/// On a failure, halves the cases until one is left, and shows it.
fn check(scratch: &Scratch, subject: Subject, mut cases: &[Case]) -> Result<()> {
    // The functions mean the same everywhere, so a GPU is judged by a CPU.
    let target = if let Subject::Cpu(target) = subject { target } else { &AARCH64 };
    let wanted = reference(scratch, subject, target, cases).context("llc's build fails")?;
    let mut wanted = &wanted[..];
    for level in LEVELS {
        let Err(whole) = compare(scratch, subject, level, cases, wanted) else { continue };
        while cases.len() > 1 {
            let half = cases.len() / 2;
            let (front, back) = (cases.split_at(half), wanted.split_at(half * ROWS * OUTPUT_BYTES));
            let front_fails = compare(scratch, subject, level, front.0, back.0).is_err();
            (cases, wanted) = if front_fails { (front.0, back.0) } else { (front.1, back.1) };
        }
        let Err(error) = compare(scratch, subject, level, cases, wanted) else {
            return Err(whole.context(format!("at {level}, with no one case to blame")));
        };
        let text = &cases[0].text;
        bail!("at {level}: {error:#}\n{}", if text.lines().count() < 80 { text } else { "The case is in cases.ll." });
    }
    Ok(())
}

fn reference(scratch: &Scratch, subject: Subject, target: &Target, cases: &[Case]) -> Result<Vec<u8>> {
    write_module(scratch, cases)?;
    target.compile_reference(scratch, "cases.ll", "reference.o")?;
    run(scratch, subject, target, "reference.o", cases)
}

fn compare(scratch: &Scratch, subject: Subject, level: &str, cases: &[Case], wanted: &[u8]) -> Result<()> {
    write_module(scratch, cases)?;
    let got = match subject {
        Subject::Cpu(target) | Subject::LaterCpu(target) => {
            compiler::build(scratch, target, "cases.ll".as_ref(), &[level, "-relocation-model=pic"])?;
            run(scratch, subject, target, DIRECT_OBJECT, cases)?
        }
        Subject::Gpu(gpu) => simulate(scratch, gpu, level, cases)?,
    };
    let Some(at) = got.iter().zip(wanted).position(|(got, wanted)| got != wanted) else { return Ok(()) };
    let (row, start) = (at / OUTPUT_BYTES, at - at % OUTPUT_BYTES);
    let case = &cases[row / ROWS];
    let mut message = format!("{} differs from llc's build", case.name);
    for slot in &case.inputs {
        write!(message, "\n  {}", slot.show(&case.rows[row % ROWS * INPUT_BYTES..]))?;
    }
    for slot in &case.outputs {
        let (got, wanted) = (slot.show(&got[start..]), slot.show(&wanted[start..]));
        if got != wanted {
            write!(message, "\n  got    {got}\n  wanted {wanted}")?;
        }
    }
    bail!(message)
}

fn write_module(scratch: &Scratch, cases: &[Case]) -> Result<()> {
    let mut text: String = cases.iter().map(|case| case.text.as_str()).collect();
    let pointers: Vec<_> = cases.iter().map(|case| format!("ptr {}", case.name)).collect();
    writeln!(text, "@cases = constant [{} x ptr] [{}]", cases.len(), pointers.join(", "))?;
    let sizes = [
        ("case_count", cases.len()),
        ("row_count", ROWS),
        ("input_bytes", INPUT_BYTES),
        ("output_bytes", OUTPUT_BYTES),
    ];
    for (name, size) in sizes {
        writeln!(text, "@{name} = constant i32 {size}")?;
    }
    scratch.write("cases.ll", &text)?;
    if text.contains("%fuel = alloca") {
        scratch.tool(&["opt-22", "-S", "-passes=mem2reg", "cases.ll", "-o", "cases.ll"]).succeed()?;
    }
    scratch.write("inputs", cases.iter().map(|case| &case.rows[..]).collect::<Vec<_>>().concat())
}

/// Links a module of cases, and runs it on the rows in the file `inputs`.
fn run_rows(scratch: &Scratch, target: &Target, has_every_feature: bool, object: &str) -> Result<Vec<u8>> {
    target.link(scratch, "program").arg(target.support("rows.c")?).args([object, "-lm"]).succeed()?;
    let mut program = target.execute(scratch, "program");
    program.envs(has_every_feature.then_some(("QEMU_CPU", "max"))).arg("inputs").succeed()
}

fn run(scratch: &Scratch, subject: Subject, target: &Target, object: &str, cases: &[Case]) -> Result<Vec<u8>> {
    let output = run_rows(scratch, target, matches!(subject, Subject::LaterCpu(_)), object)?;
    ensure!(output.len() == cases.len() * ROWS * OUTPUT_BYTES, "the program stopped early");
    Ok(output)
}

/// Each block runs one case, and each of its threads one row.
fn simulate(scratch: &Scratch, gpu: &Gpu, level: &str, cases: &[Case]) -> Result<Vec<u8>> {
    let (convention, [block, thread]) = match gpu.is_amd() {
        true => ("amdgpu_kernel", ["amdgcn.workgroup.id", "amdgcn.workitem.id"]),
        false => ("ptx_kernel", ["nvvm.read.ptx.sreg.ctaid", "nvvm.read.ptx.sreg.tid"]),
    };
    let kernel = format!(
        "define {convention} void @rows(ptr %inputs, ptr %outputs) {{
  %case = call i32 @llvm.{block}.x()
  %thread = call i32 @llvm.{thread}.x()
  %input = getelementptr [{ROWS} x [{INPUT_BYTES} x i8]], ptr %inputs, i32 %case, i32 %thread
  %output = getelementptr [{ROWS} x [{OUTPUT_BYTES} x i8]], ptr %outputs, i32 %case, i32 %thread
  %entry = getelementptr ptr, ptr @cases, i32 %case
  %function = load ptr, ptr %entry
  call void %function(ptr %input, ptr %output)
  ret void
}}"
    );
    let mut module = String::from_utf8(scratch.read("cases.ll")?)? + &kernel;
    if !gpu.has_flat_pointers() {
        module = in_global_memory(&module);
    }
    scratch.write("kernel.ll", module)?;
    let buffers = vec![scratch.read("inputs")?, vec![0; cases.len() * ROWS * OUTPUT_BYTES]];
    let code = gpu.build(scratch, "kernel.ll", &[level])?;
    Ok(gpu.launch(&code, "rows", cases.len() as u32, ROWS as u32, buffers)?.swap_remove(1))
}

/// A module with every pointer and every variable in address space 1, where they are as wide as in 0.
fn in_global_memory(module: &str) -> String {
    let module = module.replace("ptr ", "ptr addrspace(1) ").replace("ptr,", "ptr addrspace(1),");
    let module = module.replace("getelementptr addrspace(1)", "getelementptr");

    let module = module.replace("x ptr]", "x ptr addrspace(1)]").replace("x ptr>", "x ptr addrspace(1)>");
    let module = module.replace("ptr addrspace(1) @case", "ptr @case").replace("ptr @cases", "ptr addrspace(1) @cases");
    let module = module
        .replace("x ptr addrspace(1)] [", "x ptr] [")
        .replace("%function = load ptr addrspace(1),", "%function = load ptr,");
    module.replace("@cases = constant", "@cases = addrspace(1) constant")
}
