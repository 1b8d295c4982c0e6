//! The command from end to end.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use object::{Object, ObjectSection};

use crate::scratch::{Run, Scratch};
use crate::{compiler, trial};

const MODULE: &str = "target triple = \"aarch64-unknown-linux-gnu\"
@counter = global i32 1
define i32 @triple(i32 %x) {
  %r = mul i32 %x, 3
  ret i32 %r
}
";

type Test = fn(&Scratch) -> Result<()>;

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, Test); _] = [
        ("standard-streams", standard_streams),
        ("default-names", default_names),
        ("null-output", null_output),
        ("bitcode-by-content", bitcode_by_content),
        ("choice-of-target", choice_of_target),
        ("sections", sections),
        ("frame-pointer", frame_pointer),
        ("print-after-all", print_after_all),
        ("time-passes", time_passes),
        ("help-and-version", help_and_version),
        ("refusals", refusals),
    ];
    let to_trial = |(name, test): (&str, Test)| {
        let body = move |scratch: &Scratch| scratch.write("in.ll", MODULE).and_then(|()| test(scratch));
        trial(format!("command-line::{name}"), body).with_ignored_flag(compiler::is_llc())
    };
    tests.map(to_trial).into()
}

fn tercet(scratch: &Scratch, line: &str) -> Command {
    let mut command = compiler::command(scratch);
    command.args(line.split_whitespace());
    command
}

fn printed(scratch: &Scratch, line: &str) -> Result<String> {
    Ok(String::from_utf8(tercet(scratch, line).succeed()?)?)
}

fn standard_streams(scratch: &Scratch) -> Result<()> {
    for kind in ["asm", "obj"] {
        tercet(scratch, &format!("-filetype={kind} -o file -")).stdin(File::open(scratch.path("in.ll"))?).succeed()?;
        let wanted = scratch.read("file")?;
        ensure!(wanted.starts_with(b"\x7fELF") == (kind == "obj") && wanted.windows(6).any(|word| word == b"triple"));
        for line in ["", "-", "-o -", "in.ll -o -"] {
            let mut command = tercet(scratch, &format!("-filetype={kind} {line}"));
            ensure!(command.stdin(File::open(scratch.path("in.ll"))?).succeed()? == wanted, "with `{line}`");
        }
    }
    Ok(())
}

fn default_names(scratch: &Scratch) -> Result<()> {
    fs::create_dir(scratch.path("folder"))?;
    for (input, flag, output) in [
        ("a.ll", "", "a.s"),
        ("b.bc", "-filetype=obj", "b.o"),
        ("c.txt", "", "c.txt.s"),
        ("folder/d.e.ll", "--filetype obj", "folder/d.e.o"),
    ] {
        scratch.write(input, MODULE)?;
        ensure!(printed(scratch, &format!("{flag} {input}"))?.is_empty());
        ensure!(scratch.read(output)? == tercet(scratch, &format!("{flag} {input} -o -")).succeed()?, "in {output}");
    }
    Ok(())
}

fn null_output(scratch: &Scratch) -> Result<()> {
    for triple in ["aarch64", "amdgcn-amd-amdhsa", "nvptx64"] {
        ensure!(printed(scratch, &format!("-filetype=null -mtriple={triple} in.ll"))?.is_empty());
    }
    ensure!(!scratch.path("in.s").exists() && !scratch.path("in.o").exists());
    Ok(())
}

fn bitcode_by_content(scratch: &Scratch) -> Result<()> {
    scratch.write("named.ll", format!("source_filename = \"same\"\n{MODULE}"))?;
    scratch.tool(&["llvm-as-22", "named.ll", "-o", "bitcode.ll"]).succeed()?;
    ensure!(printed(scratch, "bitcode.ll -o -")? == printed(scratch, "named.ll -o -")?);
    Ok(())
}

fn choice_of_target(scratch: &Scratch) -> Result<()> {
    let wanted = printed(scratch, "in.ll -o -")?;
    scratch.write("in.ll", MODULE.split_once('\n').unwrap().1)?;
    for line in [
        "-mtriple=aarch64-linux-gnu",
        "--mtriple aarch64",
        "-march=aarch64",
        "-march=aarch64 -mcpu=generic -mattr=+neon",
    ] {
        ensure!(printed(scratch, &format!("{line} in.ll -o -"))? == wanted, "with `{line}`");
    }
    Ok(())
}

fn sections(scratch: &Scratch) -> Result<()> {
    for (line, wanted) in [
        ("", [".data", ".text"]),
        ("-function-sections", [".data", ".text.triple"]),
        ("-data-sections", [".data.counter", ".text"]),
    ] {
        let bytes = tercet(scratch, &format!("{line} -filetype=obj in.ll -o -")).succeed()?;
        let file = object::File::parse(&*bytes)?;
        for name in wanted {
            ensure!(file.section_by_name(name).is_some_and(|section| section.size() > 0), "no {name} with `{line}`");
        }
    }
    Ok(())
}

fn frame_pointer(scratch: &Scratch) -> Result<()> {
    for (choice, in_leaf) in [("none", false), ("non-leaf", false), ("all", true)] {
        let text = printed(scratch, &format!("-frame-pointer={choice} in.ll -o -"))?;
        ensure!(text.contains("x29") == in_leaf, "with {choice}:\n{text}");
    }
    Ok(())
}

/// What a flag adds on standard error, which must be all that it changes.
fn log(scratch: &Scratch, flag: &str) -> Result<String> {
    let plain = tercet(scratch, "in.ll -o -").finish()?;
    let Output { status, stdout, stderr } = tercet(scratch, &format!("{flag} in.ll -o -")).finish()?;
    ensure!(status.success() && stdout == plain.stdout && plain.stderr.is_empty());
    Ok(String::from_utf8(stderr)?)
}

fn print_after_all(scratch: &Scratch) -> Result<()> {
    let log = log(scratch, "-print-after-all")?;
    for wanted in ["triple", "irtranslator", "G_MUL", "instruction-select", "$w0"] {
        ensure!(log.contains(wanted), "no {wanted} in\n{log}");
    }
    Ok(())
}

fn time_passes(scratch: &Scratch) -> Result<()> {
    let log = log(scratch, "-time-passes")?;
    for pass in ["irtranslator", "instruction-select"] {
        ensure!(log.lines().any(|line| line.contains(pass) && line.contains(char::is_numeric)), "no {pass} in\n{log}");
    }
    Ok(())
}

fn help_and_version(scratch: &Scratch) -> Result<()> {
    ensure!(printed(scratch, "--version")?.starts_with(concat!("tercet ", env!("CARGO_PKG_VERSION"))));
    ensure!(printed(scratch, "--help")?.contains("-relocation-model=static|pic"));
    Ok(())
}

fn refusals(scratch: &Scratch) -> Result<()> {
    scratch.write("cut.bc", b"BC\xc0\xde\x35\x14")?;
    scratch.write("kept", "earlier")?;
    let unnamed = "@0 = global i8 0 define void @1() { ret void } define void @2(x86_fp80 %x) { ret void }";
    scratch.write("unnamed.ll", format!("{MODULE}{unnamed}"))?;
    scratch.tool(&["llvm-as-22", "unnamed.ll"]).succeed()?;
    let unwritable = Path::new("no-folder").join("out");
    for (line, wanted) in [
        ("absent.ll", "absent.ll"),
        ("cut.bc", "cut.bc"),
        ("unnamed.bc", "in @2: "),
        ("in.ll -filetpye=obj", "-filetype"),
        ("in.ll -O7", "-O"),
        ("in.ll -mtriple=x86_64-linux-gnu", "x86_64"),
        ("in.ll -mtriple=aarch64-apple-darwin", "darwin"),
        ("in.ll -mtriple=aarch64_be-linux-gnu", "aarch64_be"),
        ("in.ll -march=mips", "mips"),
        (&format!("in.ll -o {}", unwritable.display()), "no-folder"),
    ] {
        let Output { status, stdout, stderr } = tercet(scratch, &format!("-o kept {line}")).finish()?;
        let message = String::from_utf8(stderr)?;
        ensure!(status.code() == Some(1) && stdout.is_empty(), "`{line}` gives {status}");
        ensure!(message.contains("error: ") && message.contains(wanted), "`{line}` says: {message}");
        ensure!(scratch.read("kept")? == b"earlier", "`{line}` overwrites the output");
    }
    Ok(())
}
