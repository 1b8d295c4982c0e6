//! `--hottest`: where tercet's code executes more than llc's, and how long the hottest loops take on a Neoverse core.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use object::{Object, ObjectSymbol, SymbolKind};

use super::listing::{self, Counts, Line};
use super::measure::{self, PROGRAM};
use super::programs::Program;
use super::{cache, report};
use crate::process::read;

/// How many functions a table lists.
pub const SHOWN: usize = 8;
const CORE: &str = "neoverse-v2";
const TURNS: f64 = 100.0;

/// Adds up, for each function, what `weigh` gives for its addresses.
pub fn by_function(file: &Path, weigh: impl Fn(std::ops::Range<u64>) -> u64) -> Result<BTreeMap<String, u64>> {
    let (bytes, mut sums) = (fs::read(file)?, BTreeMap::new());
    for symbol in object::File::parse(&*bytes)?.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
        *sums.entry(symbol.name()?.to_owned()).or_default() +=
            weigh(symbol.address()..symbol.address() + symbol.size());
    }
    Ok(sums)
}

/// The functions that both have, each with both figures, the greatest excess first.
pub fn by_excess([ours, theirs]: [BTreeMap<String, u64>; 2]) -> Vec<(String, [u64; 2])> {
    let both = |(name, own): (String, u64)| theirs.get(&name).map(|&other| (name, [own, other]));
    let mut all: Vec<_> = ours.into_iter().filter_map(both).collect();
    all.sort_by_key(|(_, [ours, theirs])| *theirs as i64 - *ours as i64);
    all
}

pub fn tables(program: &Program, compilers: &[PathBuf; 2]) -> Result<String> {
    let modules = program.modules("-O2")?;
    let build = |side: usize| -> Result<(PathBuf, Counts)> {
        let folder = cache(["tercet", "llc"][side])?;
        measure::compile(&compilers[side], &["-O2"], &modules, &folder)?;
        Ok((folder.join(PROGRAM), measure::execute(&modules, &folder)?.counts))
    };
    let builds = [build(0)?, build(1)?];
    let [ours, theirs] =
        builds.each_ref().map(|(file, counts)| by_function(file, |range| counts.range(range).map(|own| own.1).sum()));
    let mut functions = by_excess([ours?, theirs?]);
    let listings = |name: &str| -> Result<[Vec<Line>; 2]> {
        let [ours, theirs] = builds.each_ref().map(|(file, counts)| listing::disassemble(file, name, counts));
        Ok([ours?, theirs?])
    };
    let mut text = format!("\n### {}: the greatest excess\n\n", program.name);
    text += "| function | executed instructions | excess | listings |\n| --- | ---: | ---: | --- |\n";
    for (name, [ours, theirs]) in functions.iter().take(SHOWN).filter(|(_, [ours, theirs])| ours > theirs) {
        let path = listing::side_by_side(&format!("{}-{name}", program.name), &listings(name)?)?;
        writeln!(text, "| {name} | {ours} / {theirs} | {} | {} |", ours - theirs, path.display())?;
    }
    functions.sort_by_key(|(_, [_, theirs])| std::cmp::Reverse(*theirs));
    writeln!(text, "\n### {}: the hottest functions on {CORE}\n", program.name)?;
    text += "| function | executed instructions | cycles in its straight runs and loops |\n| --- | ---: | ---: |\n";
    for (name, executed) in functions.iter().take(SHOWN / 2) {
        let listings = listings(name)?;
        listing::side_by_side(&format!("{}-{name}", program.name), &listings)?;
        let ([ours, theirs], executed) =
            ([cycles(&listings[0])?, cycles(&listings[1])?], executed.map(|count| count as f64));
        let ratios = [executed[0] / executed[1], ours / theirs].map(report::ratio);
        writeln!(
            text,
            "| {name} | {:.0} / {:.0} ({}) | {ours:.0} / {theirs:.0} ({}) |",
            executed[0], executed[1], ratios[0], ratios[1]
        )?;
    }
    Ok(text)
}

/// llvm-mca's cycles for each run of instructions that ran equally often, times how often. It repeats the run, so a
/// loop of one block counts with the latency that it carries from turn to turn.
fn cycles(listing: &[Line]) -> Result<f64> {
    let runs: Vec<_> = listing.chunk_by(|a, b| a.count == b.count).filter(|run| run[0].count > 0).collect();
    let mut source = String::new();
    for run in &runs {
        source += "# LLVM-MCA-BEGIN\n";
        for line in *run {
            // It takes a call to last a hundred cycles, and an address for a distance.
            match line.text.split_once(" <") {
                _ if line.text.starts_with("bl") || line.text == "ret" => source += "b .\n",
                Some((start, _)) => writeln!(source, "{} .", start.rsplit_once(' ').map_or(start, |parts| parts.0))?,
                None => writeln!(source, "{}", line.text)?,
            }
        }
        source += "# LLVM-MCA-END\n";
    }
    let file = cache("hottest")?.join("runs.s");
    fs::write(&file, source)?;
    let mut mca = Command::new("llvm-mca-22");
    mca.args(["-mtriple=aarch64", &format!("-mcpu={CORE}"), &format!("-iterations={TURNS}")]);
    let report = read(mca.args(["-all-views=false", "-summary-view"]).arg(file))?;
    let totals = report.lines().filter_map(|line| line.strip_prefix("Total Cycles:"));
    let weigh = |(total, run): (&str, &&[Line])| {
        Ok(total.trim().parse::<f64>().context("llvm-mca's cycles")? / TURNS * run[0].count as f64)
    };
    totals.zip(&runs).map(weigh).sum()
}
