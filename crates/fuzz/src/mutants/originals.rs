//! The good files that mutants are made of: the project's tests, generated programs, and what tercet makes of them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use fastrand::Rng;
use tercet::{Compiler, FileType, OptLevel, Point};

use super::{Form, KERNEL};
use crate::generate::Family;
use crate::subject::{LEVELS, Subject, Target};
use crate::tool;

/// Each mutant is compiled, so a large original would cost much and find no more.
const MOST_BYTES: usize = 24 << 10;
const FOLDERS: [&str; 5] = ["tests/cases", "tests/debugging", "tests/second-opinion", "examples", "crates/ir/tests"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The sources in IR, C and C++, with their text.
static SOURCES: LazyLock<Vec<(PathBuf, String)>> = LazyLock::new(|| {
    let (mut pending, mut sources) = (FOLDERS.map(|folder| root().join(folder)).to_vec(), Vec::new());
    while let Some(path) = pending.pop() {
        pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        if path.extension().is_some_and(|end| end == "ll" || end == "c" || end == "cpp") {
            sources.extend(fs::read_to_string(&path).map(|text| (path, text)));
        }
    }
    sources.sort();
    sources
});

pub fn original(form: Form, subject: &Subject, rng: &mut Rng) -> Result<Vec<u8>> {
    let found = (0..1000).find_map(|_| attempt(form, subject, rng).filter(|bytes| bytes.len() <= 2 * MOST_BYTES));
    found.with_context(|| format!("cannot make a .{} file for {}", form.extension(), subject.name))
}

fn attempt(form: Form, subject: &Subject, rng: &mut Rng) -> Option<Vec<u8>> {
    let text = match form {
        Form::InlineAsm if rng.bool() && subject.target != Target::Nvptx => assembler_lines(subject, rng)?,
        Form::InlineAsm => test_file(subject, " asm ", rng)?,
        Form::Ptx | Form::CodeObject if rng.bool() => generated(subject, rng),
        _ if rng.u32(..6) == 0 => generated(subject, rng),
        _ => test_file(subject, "", rng)?,
    };
    if text.len() > MOST_BYTES {
        return None;
    }
    let level = LEVELS[rng.usize(..2)];
    let compiled = subject.compile(level, text.as_bytes()).ok();
    // The readers' own tests have what no target takes.
    if compiled.is_none() && !(matches!(form, Form::Text | Form::Bitcode) && rng.u32(..4) == 0) {
        return None;
    }
    match form {
        Form::Text | Form::InlineAsm => Some(text.into()),
        Form::Bitcode => {
            let folder = tempfile::tempdir().ok()?;
            fs::write(folder.path().join("original.ll"), text).ok()?;
            tool::run(folder.path(), 60, &["llvm-as-22", "original.ll", "-o", "-"]).ok()
        }
        Form::MachineIr => machine_ir(subject, &text, rng),
        Form::Ptx | Form::CodeObject => compiled,
    }
}

fn generated(subject: &Subject, rng: &mut Rng) -> String {
    let seed = rng.u64(..1 << 32);
    let program = Family::of(seed, false).program(subject, seed, false);
    program.text.replace(&format!("@{}(", program.name), &format!("@{KERNEL}("))
}

/// A few functions of a test file, of which one at least has the wanted text.
fn test_file(subject: &Subject, wanted: &str, rng: &mut Rng) -> Option<String> {
    let is_c = |path: &Path| path.extension().is_some_and(|end| end != "ll");
    let fits = |(path, text): &&(PathBuf, String)| text.contains(wanted.trim()) && !(is_c(path) && subject.is_gpu());
    let (path, text) = rng.choice(SOURCES.iter().filter(fits).collect::<Vec<_>>())?;
    if !is_c(path) {
        return excerpt(text, wanted, rng);
    }
    let clang = ["clang-22", "--target=aarch64-linux-gnu", "-w", "-Itests/support", "-S", "-emit-llvm", "-o-", "-O1"];
    let debug = if wanted.is_empty() && text.len() < 3000 { "-g" } else { "-g0" };
    let text = tool::run(&root(), 60, &[&clang[..], &[debug, path.to_str()?]].concat()).ok()?;
    excerpt(&String::from_utf8_lossy(&text), wanted, rng)
}

/// Leaves out comments, and the functions that neither a few chosen ones nor the rest of the module mention.
fn excerpt(text: &str, wanted: &str, rng: &mut Rng) -> Option<String> {
    let (mut kept, mut functions, mut is_inside) = (String::new(), Vec::<String>::new(), false);
    for line in text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(';')) {
        if line.starts_with("define ") {
            functions.push(String::new());
            is_inside = true;
        }
        functions.last_mut().filter(|_| is_inside).unwrap_or(&mut kept).push_str(line);
        is_inside &= !line.trim_end().ends_with('}');
    }
    rng.shuffle(&mut functions);
    functions.sort_by_key(|function| function.contains(wanted));
    for _ in 0..rng.u32(1..4) {
        kept += &functions.pop().unwrap_or_default();
    }
    let name = |function: &str| Some(function[function.find('@')?..].split('(').next()?.to_owned());
    while let Some(index) = functions.iter().position(|function| name(function).is_none_or(|name| kept.contains(&name)))
    {
        kept += &functions.remove(index);
    }
    kept.contains(wanted).then_some(kept)
}

/// A run of lines from the assembler's own test, in a function or in the module.
fn assembler_lines(subject: &Subject, rng: &mut Rng) -> Option<String> {
    let path =
        if subject.is_gpu() { "crates/amdgpu-isa/tests/forms.s" } else { "crates/aarch64-isa/tests/spellings.s" };
    let text = fs::read_to_string(root().join(path)).ok()?;
    let lines: Vec<_> = text.lines().skip(rng.usize(..text.lines().count())).take(rng.usize(1..6)).collect();
    let string = lines.join("\n").replace('\\', "\\5C").replace('"', "\\22").replace('\n', "\\0A");
    Some(match rng.bool() && !subject.is_gpu() {
        true => format!("module asm \"{string}\"\n"),
        false => format!("define void @f() {{\n  call void asm sideeffect \"{string}\", \"\"()\n  ret void\n}}\n"),
    })
}

fn machine_ir(subject: &Subject, text: &str, rng: &mut Rng) -> Option<Vec<u8>> {
    let mut options = subject.options(OptLevel::O2);
    options.file_type = FileType::Assembly;
    let table = Compiler::new(options.clone()).list_passes().ok()?;
    let passes: Vec<_> = table.lines().skip(1).filter_map(|row| row.split(' ').next()).collect();
    (options.stop, options.simplify_mir) = (Some(Point::After(rng.choice(passes)?.into())), rng.bool());
    Compiler::new(options).compile(text.as_bytes()).ok().map(|output| output.bytes)
}
