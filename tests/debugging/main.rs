//! Debug information: it is valid, it does not depend on the form of the input or the output, it leaves the code alone,
//! and gdb shows what the files in this folder say.

#[path = "../runner/scratch.rs"]
mod scratch;

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, SectionKind};
use scratch::{Run, Scratch};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const TRIPLE: &str = "aarch64-unknown-linux-gnu";
const LIBRARIES: &str = "/usr/aarch64-linux-gnu";

fn compile(scratch: &Scratch, level: &str, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut tercet = scratch.command(env!("CARGO_BIN_EXE_tercet"));
    tercet.args(["-mtriple", TRIPLE, "-relocation-model=pic", "-o", "-", level]).args(arguments).succeed()
}

fn code(object: &[u8]) -> Result<Vec<u8>> {
    let file = object::File::parse(object)?;
    let sections = file.sections().filter(|section| section.kind() == SectionKind::Text);
    Ok(sections.map(|section| section.data()).collect::<Result<Vec<_>, _>>()?.concat())
}

fn dump(scratch: &Scratch, object: &[u8]) -> Result<Vec<u8>> {
    scratch.write("dumped.o", object)?;
    scratch.tool(&["llvm-dwarfdump-22", "--verify", "--quiet", "dumped.o"]).succeed()?;
    scratch.tool(&["llvm-dwarfdump-22", "--debug-info", "--debug-line", "dumped.o"]).succeed()
}

/// Leaves the object in `direct.o`.
fn build(scratch: &Scratch, source: &Path, level: &str, version: u8) -> Result<()> {
    if source.extension().is_some_and(|extension| extension == "ll") {
        std::fs::copy(source, scratch.path("module.ll"))?;
        std::fs::copy(source.with_extension("bc"), scratch.path("module.bc"))?;
    } else {
        let mut clang = scratch.tool(&["clang-22", "-target", TRIPLE, "-c", "-emit-llvm", "-o", "module.bc", "-I"]);
        clang.args([&format!("{ROOT}/tests/support"), level, &format!("-gdwarf-{version}")]).arg(source).succeed()?;
        scratch.tool(&["llvm-dis-22", "module.bc"]).succeed()?;
    }
    let direct = compile(scratch, level, &["-filetype=obj", "-j4", "module.bc"])?;
    let (wanted, from_text) =
        (dump(scratch, &direct)?, compile(scratch, level, &["-filetype=obj", "-j1", "module.ll"])?);
    ensure!(String::from_utf8_lossy(&wanted).contains("DW_AT_location"), "no variable has a location");
    ensure!(dump(scratch, &from_text)? == wanted, "text and bitcode give different debug information");
    scratch.write("text.s", compile(scratch, level, &["-filetype=asm", "module.bc"])?)?;
    for assembler in [&["aarch64-linux-gnu-as"][..], &["llvm-mc-22", "-filetype=obj", "-triple", TRIPLE]] {
        scratch.tool(assembler).args(["text.s", "-o", "assembled.o"]).succeed()?;
        ensure!(dump(scratch, &scratch.read("assembled.o")?)? == wanted, "{} gives something else", assembler[0]);
    }
    scratch.tool(&["opt-22", "-strip-debug", "module.bc", "-o", "stripped.bc"]).succeed()?;
    let stripped = compile(scratch, level, &["-filetype=obj", "stripped.bc"])?;
    ensure!(code(&stripped)? == code(&direct)?, "debug information changes the code");
    scratch.write("direct.o", from_text)
}

fn debug(scratch: &Scratch, source: &str, level: &str) -> Result<()> {
    let lines = |word: &str| {
        let pairs = source.lines().filter_map(|line| line.trim_start_matches(['/', ';', ' ']).split_once(": "));
        let own = pairs.filter(|(key, _)| *key == word || *key == format!("{word} {level}"));
        own.map(|(_, text)| text).collect::<Vec<_>>()
    };
    scratch
        .tool(&["aarch64-linux-gnu-g++", "-Wl,--fatal-warnings", "-no-pie", "direct.o", "-o", "program"])
        .succeed()?;
    let mut qemu = scratch.tool(&["qemu-aarch64", "-L", LIBRARIES, "-g", "socket", "program"]);
    let mut qemu = qemu.stderr(Stdio::null()).spawn().context("cannot start qemu-aarch64")?;
    while !scratch.path("socket").exists() && qemu.try_wait()?.is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let setup = [&format!("set sysroot {LIBRARIES}"), "set auto-solib-add off", "target remote socket"];
    let commands = setup.into_iter().chain(lines("GDB")).flat_map(|command| ["-ex", command]);
    let ran = scratch.tool(&["gdb-multiarch", "-batch", "-nx", "program"]).args(commands).finish();
    qemu.kill()?;
    qemu.wait()?;
    let ran = ran?;
    let (output, complaints) = (String::from_utf8_lossy(&ran.stdout), String::from_utf8_lossy(&ran.stderr));
    lines("SEE").into_iter().try_fold(&*output, |rest, wanted| {
        let found = rest.split_once(wanted).map(|(_, after)| after);
        found.with_context(|| format!("gdb does not show {wanted:?}:\n{output}\n{complaints}"))
    })?;
    Ok(())
}

fn check(file: &str, runs: &[(&str, u8)]) -> Result<()> {
    let path = Path::new(ROOT).join("tests").join(file);
    let source = std::fs::read_to_string(&path)?;
    for &(level, version) in runs {
        let scratch = Scratch::new(&format!("debugging/{}", file.replace('/', "-")))?;
        let built = build(&scratch, &path, level, version);
        let outcome =
            built.and_then(|()| if source.contains("GDB: ") { debug(&scratch, &source, level) } else { Ok(()) });
        outcome.with_context(|| format!("at {level}, DWARF {version}, in {}", scratch.path("").display()))?;
        scratch.remove()?;
    }
    Ok(())
}

#[test]
fn gdb_shows_c() -> Result<()> {
    check("debugging/shapes.c", &[("-O0", 4), ("-O0", 5), ("-O2", 4), ("-O2", 5)])
}

#[test]
fn gdb_shows_cpp() -> Result<()> {
    check("debugging/classes.cpp", &[("-O0", 5), ("-O2", 4)])
}

#[test]
fn gdb_shows_what_intrinsics_say() -> Result<()> {
    check("debugging/intrinsics.ll", &[("-O0", 4), ("-O2", 4)])
}

#[test]
fn other_programs_get_valid_information_and_the_same_code() -> Result<()> {
    let files = [
        "control/branch-protection.cpp",
        "control/switches.c",
        "frame/pressure.c",
        "abi/aggregates.c",
        "assembly/labels.c",
    ];
    files.iter().try_for_each(|file| check(&format!("cases/{file}"), &[("-O2", 5)]))
}
