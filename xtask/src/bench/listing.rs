//! A function's instructions with how often each ran, and two such listings side by side.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::cache;
use crate::process::read;

/// How often the instruction at each address ran.
pub type Counts = BTreeMap<u64, u64>;

pub struct Line {
    pub count: u64,
    pub text: String,
}

pub fn disassemble(file: &Path, function: &str, counts: &Counts) -> Result<Vec<Line>> {
    let mut objdump = Command::new("llvm-objdump-22");
    let text = read(objdump.args(["--no-show-raw-insn", &format!("--disassemble-symbols={function}")]).arg(file))?;
    let line = |line: &str| {
        let (head, text) = line.split_once('\t')?;
        // AMDGPU's addresses stand in comments.
        let address = u64::from_str_radix(head.trim().trim_end_matches(':'), 16).unwrap_or(0);
        let text = text.split("//").next()?.trim().replace('\t', " ");
        (!text.starts_with("file format")).then(|| Line { count: counts.get(&address).copied().unwrap_or(0), text })
    };
    Ok(text.lines().filter_map(line).collect())
}

/// Writes tercet's listing beside llc's, and gives the file's path.
pub fn side_by_side(name: &str, listings: &[Vec<Line>; 2]) -> Result<PathBuf> {
    let mut text = format!("{:10} {:70} | {:10} llc\n", "", "tercet", "");
    for index in 0..listings[0].len().max(listings[1].len()) {
        let [ours, theirs] = listings.each_ref().map(|listing| match listing.get(index) {
            Some(Line { count: 0, text, .. }) => format!("{:10} {text}", ""),
            Some(Line { count, text, .. }) => format!("{count:10} {text}"),
            None => String::new(),
        });
        writeln!(text, "{ours:81.81} | {theirs}")?;
    }
    let path = cache("hottest")?.join(format!("{name:.120}.txt"));
    fs::write(&path, text)?;
    Ok(path)
}
