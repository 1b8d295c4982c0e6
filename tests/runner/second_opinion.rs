//! llc's wait-count and hazard passes must find nothing to add to our final AMDGPU code.
//!
//! llvm-mc names each instruction and its operands as LLVM does, and that listing is respelled as machine IR.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use libtest_mimic::Trial;

use crate::scratch::{Run, Scratch};
use crate::{ROOT, compiler, trial};

const SOURCES: [&str; 8] = [
    "amdgpu/buffers.ll",
    "amdgpu/division.ll",
    "amdgpu/dependences.ll",
    "amdgpu/lanes.ll",
    "amdgpu/math.ll",
    "amdgpu/stack.ll",
    "control/irreducible.ll",
    "integer/wide.ll",
];

struct Gpu {
    name: &'static str,
    flags: &'static [&'static str],
    /// Beside `SOURCES`, under `second-opinion/`.
    sources: &'static [&'static str],
}

const HSA: &str = "-mtriple=amdgcn-amd-amdhsa";

#[rustfmt::skip]
const GPUS: &[Gpu] = &[
    Gpu { name: "gfx803", flags: &[HSA, "-mcpu=gfx803"], sources: &[] },
    Gpu { name: "gfx900", flags: &[HSA, "-mcpu=gfx900"], sources: &[] },
    Gpu { name: "gfx908", flags: &[HSA, "-mcpu=gfx908"], sources: &["mfma.ll"] },
    Gpu { name: "gfx90a", flags: &[HSA, "-mcpu=gfx90a"], sources: &["mfma.ll", "mfma-double.ll"] },
    Gpu { name: "gfx942", flags: &[HSA, "-mcpu=gfx942"], sources: &["mfma.ll", "mfma-double.ll"] },
    Gpu { name: "gfx950", flags: &[HSA, "-mcpu=gfx950"], sources: &["mfma.ll", "mfma-double.ll", "gfx950.ll"] },
    Gpu { name: "gfx1030", flags: &[HSA, "-mcpu=gfx1030"], sources: &[] },
    Gpu { name: "gfx1100", flags: &[HSA, "-mcpu=gfx1100", "-mattr=+wavefrontsize64"], sources: &[] },
    Gpu { name: "gfx1101", flags: &[HSA, "-mcpu=gfx1101"], sources: &["wmma-gfx11.ll"] },
    Gpu { name: "gfx1201", flags: &[HSA, "-mcpu=gfx1201"], sources: &["wmma-gfx12.ll"] },
];

const PASSES: &str = "si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards";

/// Beginnings of names, and the implicit operands that they have beside `exec`.
const IMPLICIT: &[(&[&str], &str)] = &[
    (&["V_"], "implicit $mode"),
    (&["S_"], "implicit $scc, implicit-def $scc"),
    (&["S_SETREG", "S_GETREG", "S_DENORM", "S_ROUND"], "implicit $mode, implicit-def $mode"),
    (&["S_CBRANCH_VCC", "V_DIV_FMAS"], "implicit $vcc"),
    (&["FLAT_", "SCRATCH_"], "implicit $flat_scr"),
    (&["DS_"], "implicit $m0"),
];

#[derive(Clone)]
enum Line {
    Label(String),
    Instruction(String, Vec<String>),
}

#[derive(Clone)]
struct Function {
    is_kernel: bool,
    lines: Vec<Line>,
}

/// What llc's complaints have shown of an opcode.
#[derive(Default)]
struct Spelling {
    names_refused: usize,
    results: Vec<usize>,
    operand_count: Option<usize>,
    implicit: Vec<String>,
}

pub fn trials() -> Vec<Trial> {
    let one = |gpu: &'static Gpu| trial(format!("{}::second-opinion", gpu.name), move |scratch| check(scratch, gpu));
    GPUS.iter().map(one).collect()
}

fn check(scratch: &Scratch, gpu: &Gpu) -> Result<()> {
    let mut functions = Vec::new();
    let own = gpu.sources.iter().map(|source| format!("{ROOT}/tests/second-opinion/{source}"));
    for path in SOURCES.iter().map(|source| format!("{ROOT}/tests/cases/{source}")).chain(own) {
        compiler::command(scratch).args(gpu.flags).args([&path, "-o", "text.s"]).succeed()?;
        let flags = gpu.flags.iter().map(|flag| flag.replace("-mtriple", "-triple"));
        let listing = scratch.command("llvm-mc-22").args(flags).args(["-show-inst", "text.s"]).succeed()?;
        functions.extend(read_listing(&String::from_utf8(listing)?));
    }
    let mut judge = Judge { scratch, gpu, spellings: HashMap::new() };
    let added = judge.additions(&functions)?;
    ensure!(added.is_empty(), "llc adds or changes:\n{}", added.join("\n"));
    let waitless = without(&functions, "S_WAIT");
    ensure!(!judge.additions(&waitless)?.is_empty(), "llc does not miss the waits when they are deleted");
    let (ours, theirs) =
        (judge.wait_states(&functions, "none")?, judge.wait_states(&without(&functions, "S_NOP"), PASSES)?);
    ensure!(ours <= theirs + theirs / 5 + 8, "we pause for {ours} wait states, where llc needs {theirs}");
    Ok(())
}

fn without(functions: &[Function], start: &str) -> Vec<Function> {
    let mut functions = functions.to_vec();
    for function in &mut functions {
        function.lines.retain(|line| !matches!(line, Line::Instruction(name, _) if name.starts_with(start)));
    }
    functions
}

fn read_listing(listing: &str) -> Vec<Function> {
    let mut functions: Vec<Function> = Vec::new();
    for line in listing.lines() {
        let label = line.strip_suffix(':').filter(|_| !line.starts_with([' ', '\t']));
        if let Some(name) = label.filter(|name| !name.starts_with(".L")) {
            let is_kernel = listing.contains(&format!(".amdhsa_kernel {name}\n"));
            functions.push(Function { is_kernel, lines: Vec::new() });
        } else if let Some(Function { lines, .. }) = functions.last_mut() {
            let after = |mark| line.split_once(mark).map(|(_, rest): (_, &str)| rest.trim_end_matches('>'));
            lines.extend(label.map(|label| Line::Label(label.into())));
            if let Some((_, name)) = after("<MCInst #").and_then(|rest| rest.split_once(' ')) {
                lines.push(Line::Instruction(name.into(), Vec::new()));
            } else if let (Some(operand), Some(Line::Instruction(_, all))) = (after("<MCOperand "), lines.last_mut()) {
                all.push(operand.into());
            }
        }
    }
    functions.retain(|function| function.lines.iter().any(|line| matches!(line, Line::Instruction(..))));
    functions
}

/// The names that an opcode may have in machine IR. The passes know more of those that belong to no generation.
fn candidates(encoded: &str, is_gfx8: bool) -> Vec<String> {
    let is_generation = |word: &&str| word.starts_with("gfx") || *word == "vi";
    let mut name =
        encoded.split('_').filter(|word| !is_generation(word) && *word != "NC").collect::<Vec<_>>().join("_");
    let carries = [("ADD_CO_CI", "ADDC"), ("SUB_CO_CI", "SUBB"), ("SUBREV_CO_CI", "SUBBREV"), ("C_CO_", "C_")];
    for (old, new) in carries.into_iter().chain([("BB_CO_", "BB_"), ("BBREV_CO_", "BBREV_")]) {
        name = name.replace(old, new);
    }
    let forms = [("_acd", "_e64"), ("_vcd", "_vgprcd_e64"), ("_twoaddr", "_threeaddr")];
    name = forms.into_iter().fold(name, |name, (old, new)| name.replace(old, new));
    for sum in ["V_ADD_", "V_SUB_", "V_SUBREV_"].into_iter().filter(|_| is_gfx8) {
        name = name.replace(&format!("{sum}U32"), &format!("{sum}CO_U32"));
    }
    let lacks_size = name.starts_with("V_") && !["_e32", "_e64", "_sdwa", "_dpp"].iter().any(|end| name.contains(end));
    lacks_size.then(|| format!("{name}_e64")).into_iter().chain([name, encoded.into()]).collect()
}

fn implicit_operands(name: &str) -> Vec<&'static str> {
    let begins = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let mut all: Vec<_> = IMPLICIT.iter().filter(|row| begins(row.0)).map(|row| row.1).collect();
    let (is_short, carries) = (name.contains("_e32") || name.contains("_sdwa"), begins(&["V_ADDC", "V_SUBB"]));
    for (applies, operand) in [
        (!name.starts_with("S_") || name.contains("EXEC"), "implicit $exec"),
        (name.contains("SAVEEXEC"), "implicit-def $exec"),
        (is_short && (carries || begins(&["V_CNDMASK"])), "implicit $vcc"),
        (
            is_short && (carries || name.contains("_CO_")) || begins(&["V_CMP"]) && name.contains("_e32"),
            "implicit-def $vcc",
        ),
    ] {
        all.extend(applies.then_some(operand));
    }
    all
}

struct Judge<'a> {
    scratch: &'a Scratch,
    gpu: &'a Gpu,
    spellings: HashMap<String, Spelling>,
}

impl Judge<'_> {
    fn name(&self, encoded: &str) -> String {
        let mut names = candidates(encoded, self.gpu.name == "gfx803");
        names.swap_remove(self.spellings[encoded].names_refused.min(names.len() - 1))
    }

    fn instruction(&self, encoded: &str, operands: &[String], block_of: &HashMap<&str, usize>) -> String {
        let (name, spelling) = (self.name(encoded), &self.spellings[encoded]);
        let spell = |(index, operand): (usize, &String)| match operand.split_once(':').unwrap_or_default() {
            ("Reg", register) => {
                let role = if spelling.results.contains(&index) { "def " } else { "" };
                let ends = ["_vi", "_gfxpre11", "_gfx9plus", "_gfx11plus"];
                format!("{role}${}", ends.iter().fold(register, |rest, end| rest.trim_end_matches(end)).to_lowercase())
            }
            ("Imm", number) if name.contains("ETREG") || name.ends_with("K_I32") => {
                (number.parse().unwrap_or(0i64) as i16).to_string()
            }
            ("Imm", number) => number.into(),
            _ if name.contains("BRANCH") => format!("%bb.{}", block_of.get(&operand["Expr:".len()..]).unwrap_or(&0)),
            _ => "1234".into(),
        };
        let explicit = operands.iter().enumerate().take(spelling.operand_count.unwrap_or(usize::MAX)).map(spell);
        let implicit = implicit_operands(&name).into_iter().map(String::from).chain(spelling.implicit.clone());
        format!("{name} {}", explicit.chain(implicit).collect::<Vec<_>>().join(", "))
    }

    fn machine_ir(&self, functions: &[Function]) -> Result<String> {
        let (mut module, mut bodies) = (String::from("--- |\n"), String::new());
        for (number, Function { is_kernel, lines }) in functions.iter().enumerate() {
            let convention = if *is_kernel { "amdgpu_kernel" } else { "" };
            writeln!(module, "  define {convention} void @f{number}() {{ ret void }}")?;
            writeln!(
                bodies,
                "...\n---\nname: f{number}\nmachineFunctionInfo:\n  isEntryFunction: {is_kernel}\nbody: |"
            )?;
            let (mut blocks, mut block_of, mut is_open) = (Vec::new(), HashMap::new(), false);
            for line in lines {
                match line {
                    Line::Label(label) => _ = (block_of.insert(&label[..], blocks.len()), is_open = false),
                    Line::Instruction(name, operands) => {
                        blocks.extend((!is_open).then(Vec::new));
                        blocks.last_mut().context("a block is open")?.push((name, operands));
                        is_open = !["BRANCH", "ENDPGM", "SETPC"].iter().any(|end| name.contains(end));
                    }
                }
            }
            for (number, block) in blocks.iter().enumerate() {
                writeln!(bodies, "  bb.{number}:")?;
                for (name, operands) in block {
                    writeln!(bodies, "    {}", self.instruction(name, operands, &block_of))?;
                }
            }
        }
        Ok(module + &bodies + "...\n")
    }

    /// llc's output, or its complaint.
    fn run(&self, text: &str, passes: &str) -> Result<Result<String, String>> {
        self.scratch.write("final.mir", text)?;
        let mut llc = self.scratch.command("llc-22");
        llc.env("LLVM_DISABLE_SYMBOLIZATION", "1").args(self.gpu.flags);
        let ran = llc.args(["-O0", "-run-pass", passes, "final.mir", "-o", "-"]).finish()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(if ran.status.success() { Ok(text(&ran.stdout)) } else { Err(text(&ran.stderr)) })
    }

    /// Offers llc one instruction of each new opcode, and mends the spellings until it takes them.
    fn learn(&mut self, functions: &[Function]) -> Result<()> {
        let mut lines = Vec::new();
        for line in functions.iter().flat_map(|function| &function.lines) {
            if let Line::Instruction(name, _) = line
                && !self.spellings.contains_key(name)
            {
                self.spellings.insert(name.clone(), Spelling::default());
                lines.push(line.clone());
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        lines.push(Line::Instruction("S_ENDPGM".into(), vec!["Imm:0".into()]));
        self.spellings.insert("S_ENDPGM".into(), Spelling::default());
        let (samples, mut before) = ([Function { is_kernel: true, lines }], String::new());
        loop {
            let text = self.machine_ir(&samples)?;
            let Err(complaint) = self.run(&text, "none")? else { return Ok(()) };
            ensure!(text != before, "llc does not take the code:\n{complaint}");
            self.mend(&complaint);
            before = text;
        }
    }

    fn mend(&mut self, complaint: &str) {
        let names: Vec<_> = self.spellings.keys().map(|encoded| (encoded.clone(), self.name(encoded))).collect();
        for part in complaint.split("*** Bad machine code: ") {
            let between = |start: &str, end: char| part.split_once(start)?.1.split(end).next();
            let line = between("- instruction: ", '\n').or_else(|| part.lines().nth(1)).unwrap_or_default();
            let index = between("- operand ", ':').and_then(|index| index.parse::<usize>().ok());
            for (encoded, _) in names.iter().filter(|(_, name)| line.split(' ').any(|word| word == name)) {
                let Some(spelling) = self.spellings.get_mut(encoded) else { continue };
                spelling.names_refused += usize::from(part.contains("unknown machine instruction name"));
                spelling.implicit.extend(between("missing implicit register operand '", '\'').map(String::from));
                if part.starts_with("Explicit definition marked as use") {
                    spelling.results.extend(index);
                } else if part.starts_with("Extra explicit operand") {
                    spelling.operand_count = spelling.operand_count.or(index);
                }
            }
        }
    }

    /// How many the code has once the passes have run.
    fn wait_states(&self, functions: &[Function], passes: &str) -> Result<u32> {
        let text = self.run(&self.machine_ir(functions)?, passes)?.map_err(anyhow::Error::msg)?;
        let counts =
            text.lines().filter_map(|line| line.trim().strip_prefix("S_NOP ")?.split(',').next()?.parse::<u32>().ok());
        Ok(counts.map(|count| count + 1).sum())
    }

    /// The first instruction in each function that llc's passes have added or changed, with those before it.
    fn additions(&mut self, functions: &[Function]) -> Result<Vec<String>> {
        self.learn(functions)?;
        let text = self.machine_ir(functions)?;
        let (before, after) = match (self.run(&text, "none")?, self.run(&text, PASSES)?) {
            (Ok(before), Ok(after)) => (before, after),
            (Err(complaint), _) | (_, Err(complaint)) => bail!("llc does not take the code:\n{complaint}"),
        };
        let first_change = |(before, after): (&str, &str)| {
            let [before, after] = [before, after].map(instructions);
            let mut rest = before.iter().peekable();
            let at = after.iter().position(|line| {
                if rest.peek().is_some_and(|own| *own != line && repeats(own, line)) {
                    return false;
                }
                // llc may leave out a wait that it finds needless.

                while rest.next_if(|own| *own != line && own.starts_with("S_WAIT")).is_some() {}
                rest.next() != Some(line)
            })?;
            Some(after[at.saturating_sub(4)..after.len().min(at + 2)].join("\n") + "\n")
        };
        Ok(before.split("\nbody:").zip(after.split("\nbody:")).skip(1).filter_map(first_change).collect())
    }
}

/// llc writes its wait for an overwritten mask even where one follows, and folds earlier ones into it.
fn repeats(ours: &str, theirs: &str) -> bool {
    const COUNTERS: u32 = 0xff9f;
    let zeroed = |line: &str| line.strip_prefix("S_WAITCNT_DEPCTR ")?.parse::<u32>().ok().map(|bits| !bits & COUNTERS);
    zeroed(ours).zip(zeroed(theirs)).is_some_and(|(ours, theirs)| ours & theirs != 0)
}

fn instructions(body: &str) -> Vec<&str> {
    let lines = body.lines().take_while(|&line| line != "...").filter_map(|line| line.strip_prefix("    "));
    let lines = lines.filter(|line| line.starts_with(|first: char| first == '$' || first.is_ascii_uppercase()));
    lines.filter_map(|line| line.split(", implicit").next()).collect()
}
