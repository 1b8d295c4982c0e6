//! Writes `hot-functions.txt`, by which `build.rs` keeps together the code that a usual compile runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::programs::Program;
use super::{build_compiler, cache, kernels};
use crate::process::{run, target_folder, workspace};
use crate::{python, tools};

const HEADING: &str = "\
# Made by `cargo xtask hot-functions`, and read by build.rs. A name that is out of date only costs time.
# Each line has the words of a path, a colon, and functions there, or the types that are dropped.
";
const USES: [&str; 4] = ["nvptx", "amdgpu", "aarch64 -O2", "aarch64 -O0"];
const FOR_AMD: &str = "-mtriple=amdgcn-amd-amdhsa -filetype=obj";
const UNDER_TRITON: [(usize, &str, &str); 4] = [
    (0, "sm_80", "-mtriple=nvptx64-nvidia-cuda -mattr=+ptx87"),
    (1, "gfx942", FOR_AMD),
    (1, "gfx1100", FOR_AMD),
    (1, "gfx1201", FOR_AMD),
];

/// The words of a function's path, and its name.
type Function = (String, String);

pub fn write_hot_functions() -> Result<()> {
    tools::install_missing(&[tools::FOR_PROGRAMS, tools::FOR_TRACING])?;
    let compiler = build_compiler()?;
    let mut users = BTreeMap::<Function, BTreeSet<usize>>::new();
    for (user, flags, input) in compiles()? {
        for function in trace(&compiler, &flags, &input)? {
            users.entry(function).or_default().insert(user);
        }
    }
    let mut groups = BTreeMap::<_, BTreeMap<String, Vec<String>>>::new();
    for ((path, name), users) in users {
        // Neighbours in a Gray code differ in one user, so each user's groups form few runs.
        let set = users.iter().fold(0u8, |set, user| set | 1 << user);
        let rank = (0..4).fold(0, |rank, shift| rank ^ set >> shift);
        groups.entry((rank, users)).or_default().entry(path).or_default().push(name);
    }
    let mut text = HEADING.to_owned();
    for ((_, users), paths) in groups {
        writeln!(text, "\n# {}", users.iter().map(|&user| USES[user]).collect::<Vec<_>>().join(", "))?;
        paths.iter().try_for_each(|(path, names)| writeln!(text, "{path}: {}", names.join(" ")))?;
    }
    Ok(fs::write(workspace().join("hot-functions.txt"), text)?)
}

/// Each with its index in [`USES`] and its flags.
fn compiles() -> Result<Vec<(usize, Vec<String>, PathBuf)>> {
    let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
    let mut compiles = Vec::new();
    for (user, level) in [(2, "-O2"), (3, "-O0")] {
        let flags = words(&format!("{level} -filetype=obj -relocation-model=pic"));
        compiles.extend(Program::named("lua")?.modules(level)?.into_iter().map(|module| (user, flags.clone(), module)));
    }
    for (user, gpu) in kernels::GPUS.iter().enumerate() {
        compiles.push((user, words(&gpu.llc_flags.join(" ")), kernels::as_text(gpu)?));
    }
    for (user, processor, flags) in UNDER_TRITON {
        let flags = words(&format!("-mcpu={processor} {flags}"));
        python::test(&[python::FRONT_ENDS], &["-k".into(), format!("test_triton and {processor} and O2")])?;
        for (index, module) in modules_under(&target_folder().join("tmp/pytest"))?.iter().enumerate() {
            let kept = cache("front-ends")?.join(format!("{processor}-{index}.ll"));
            fs::copy(module, &kept)?;
            compiles.push((user, flags.clone(), kept));
        }
    }
    Ok(compiles)
}

/// What Triton has left in its caches.
fn modules_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut modules = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (kind, path) = entry.and_then(|entry| Ok((entry.file_type()?, entry.path())))?;
        if kind.is_dir() {
            modules.extend(modules_under(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "llir") {
            modules.push(path);
        }
    }
    Ok(modules)
}

fn trace(compiler: &Path, flags: &[String], input: &Path) -> Result<Vec<Function>> {
    let [report, output] = ["calls", "output"].map(|name| cache("trace").map(|folder| folder.join(name)));
    let (report, mut valgrind) = (report?, Command::new("valgrind"));
    valgrind.args(["-q", "--tool=callgrind", "--compress-strings=no", "--separate-recs=1"]);
    valgrind.arg(format!("--callgrind-out-file={}", report.display()));
    run(valgrind.arg(compiler).args(flags).arg("-o").arg(output?).arg(input))?;
    Ok(fs::read_to_string(report)?.lines().filter_map(|line| function(line.strip_prefix("fn=")?)).collect())
}

/// `a::b::<impl c::D>::e::{{closure}}` gives `a b` and `e`, and `<a::B<T> as c::D>::e` gives `a B` and `e`.
fn function(name: &str) -> Option<Function> {
    let is_outside_word = |letter: char| !letter.is_alphanumeric() && letter != '_';
    if let Some(dropped) = name.strip_prefix("core::ptr::drop_in_place<") {
        let ty = dropped.rsplit(is_outside_word).find(|word| word.starts_with(char::is_uppercase) && word.len() > 1)?;
        return Some(("drop_in_place".into(), ty.into()));
    }
    let (mut outer, mut depth) = (String::new(), 0);
    let own_type = name.strip_prefix('<').and_then(|rest| rest.split([' ', '<', '>']).next()).unwrap_or_default();
    for letter in name.replace("->", "").chars() {
        depth += i32::from("<{".contains(letter));
        outer.extend((depth == 0).then_some(letter));
        depth -= i32::from(">}".contains(letter));
    }
    let path = format!("{own_type} {outer}");
    let mut words: Vec<_> = path.split(is_outside_word).collect();
    words.retain(|word| !word.is_empty());
    let last = words.pop()?;
    (name.contains("::") && !words.is_empty()).then(|| (words.join(" "), last.into()))
}

#[test]
fn paths_lose_what_mangling_spells_in_its_own_way() {
    let words = |name| function(name).map(|(path, last)| format!("{path}: {last}"));
    assert_eq!(words("a::b::<impl c::D<_>>::e::{{closure}}").as_deref(), Some("a b: e"));
    assert_eq!(words("<a::B<T> as c::D>::e").as_deref(), Some("a B: e"));
    assert_eq!(words("core::ptr::drop_in_place<Vec<a::Bc<T>>>").as_deref(), Some("drop_in_place: Bc"));
    assert_eq!(words("__memcpy_avx"), None);
}
