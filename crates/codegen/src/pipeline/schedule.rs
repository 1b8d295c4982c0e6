//! A target's two lists of passes as one, and the places in it that the flags name.

use std::fmt::Write;
use std::ops::Range;

use tercet_ir::{Error, Result};

use crate::{Point, Steps};

/// LLVM's names for the jobs of our passes. One counts where the target has the pass, and none of that name.
const OTHER_NAMES: &[(&str, &[&str])] = &[
    ("stack-coloring", &["stackcoloring"]),
    ("combine", &["machine-cse", "aarch64-prelegalizer-combiner", "aarch64-postlegalizer-combiner"]),
    ("merge-bytes", &["loadstore-opt"]),
    ("split-offsets", &["separate-const-offset-from-gep"]),
    ("si-fix-sgpr-copies", &["regbankselect", "amdgpu-regbankselect"]),
    (SELECTION, &["finalize-isel", "aarch64-isel", "amdgpu-isel", "nvptx-isel"]),
    ("aarch64-peephole", &["peephole-opt", "aarch64-mi-peephole-opt"]),
    ("hoist", &["machinelicm", "early-machinelicm"]),
    ("regalloc", &["greedy", "regallocbasic", "regallocfast", "virtregrewriter"]),
    ("prologepilog", &["shrink-wrap"]),
    ("block-placement", &["branch-folder", "tailduplication"]),
    ("emit", &["asm-printer", "branch-relaxation"]),
];

const SELECTION: &str = "instruction-select";
/// The passes after which blocks fall through.
const LAYOUTS: [&str; 2] = ["block-placement", "block-order"];

pub struct Step {
    pub name: &'static str,
    /// The name, with its instance if it is not the first.
    pub title: String,
    /// Its index in the quick list, and in the optimizing one.
    pub places: [Option<usize>; 2],
    pub prints_before: bool,
    pub prints_after: bool,
}

impl Step {
    pub fn lays_out(&self) -> bool {
        LAYOUTS.contains(&self.name)
    }

    pub fn runs(&self, optimize: bool) -> bool {
        self.places[usize::from(optimize)].is_some()
    }

    /// Whether later passes count on it.
    pub fn is_needed(&self, optimize: bool) -> bool {
        self.runs(optimize) && (self.runs(false) || self.lays_out())
    }
}

pub struct Schedule {
    pub steps: Vec<Step>,
    pub start: Option<usize>,
    /// The step that does not run any more. If there is one, the output is machine IR.
    pub stop: Option<usize>,
    /// The steps that run in place of the pipeline.
    pub only: Option<Vec<usize>>,
}

impl Schedule {
    pub fn new(quick: &[&'static str], optimized: &[&'static str], asked: &Steps) -> Result<Self> {
        let mut schedule = Self { steps: merge(quick, optimized), start: None, stop: None, only: None };
        let place = |point: &Point| match point {
            Point::Before(name) => schedule.find(name).map(|steps| steps.start),
            Point::After(name) => schedule.find(name).map(|steps| steps.end),
        };
        let start = asked.start.as_ref().map(place).transpose()?;
        let stop = asked.stop.as_ref().map(place).transpose()?.filter(|&stop| stop < schedule.steps.len());
        let only = asked.only.iter().filter(|name| *name != "none").map(|name| schedule.find(name));
        let only: Vec<usize> = only.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let last = schedule.steps.len() - 1;
        let complaint = if !asked.only.is_empty() && (asked.start.is_some() || asked.stop.is_some()) {
            "-run-pass cannot go with a place to start or to stop"
        } else if start.zip(stop).is_some_and(|(start, stop)| stop < start) {
            "the place to stop lies before the place to start"
        } else if only.contains(&last) || start.is_some_and(|start| start > last) {
            "the last pass gives no machine IR; use -start-before to run it"
        } else if asked.machine_ir.is_none() && start.or(only.first().copied()).is_some_and(|first| first > 0) {
            "only machine IR can start in the middle; -stop-before writes it"
        } else {
            ""
        };
        if !complaint.is_empty() {
            return Err(Error::new(complaint));
        }
        (schedule.start, schedule.stop, schedule.only) = (start, stop, (!asked.only.is_empty()).then_some(only));
        for step in &mut schedule.steps {
            (step.prints_before, step.prints_after) = (asked.print_before_all, asked.print_after_all);
        }
        for point in &asked.print {
            let (Point::Before(name) | Point::After(name)) = point;
            let steps = schedule.find(name)?;
            // A name for no step at all stands for the place between two.
            match if steps.is_empty() { steps.end == 1 } else { matches!(point, Point::After(_)) } {
                true => schedule.steps[steps.end - 1].prints_after = true,
                false => schedule.steps[steps.start].prints_before = true,
            }
        }
        Ok(schedule)
    }

    pub fn writes_machine_ir(&self) -> bool {
        self.stop.is_some() || self.only.is_some()
    }

    pub fn selection(&self) -> usize {
        self.steps.iter().position(|step| step.name == SELECTION).unwrap_or(1)
    }

    /// The steps that do a pass's job. There are none for one that has no work left at its place.
    pub fn find(&self, name: &str) -> Result<Range<usize>> {
        let title = name.strip_suffix(",0").unwrap_or(name);
        let place = |title| self.steps.iter().position(|step| step.title == title);
        let ours = OTHER_NAMES.iter().find(|row| row.1.contains(&title)).map(|row| row.0);
        match (place(title).or_else(|| place(ours?)), title) {
            (Some(first), _) if self.steps[first].lays_out() => {
                Ok(first..first + self.steps[first..].iter().take_while(|step| step.lays_out()).count())
            }
            (Some(index), _) => Ok(index..index + 1),
            (None, "legalizer") => Ok(1..1),
            (None, "regbankselect") => Ok(self.selection()..self.selection()),
            (None, _) => {
                let titles: Vec<&str> = self.steps.iter().map(|step| step.title.as_str()).collect();
                Err(Error::new(format!("the target has no pass {name:?}; it has {}", titles.join(" "))))
            }
        }
    }

    pub fn list(&self) -> String {
        let mut text = format!("{:28} {:8} also answers to\n", "pass", "levels");
        for (index, step) in self.steps.iter().enumerate() {
            let mut others: Vec<_> = OTHER_NAMES.iter().flat_map(|row| row.1).chain(&["legalizer"]).copied().collect();
            others.retain(|&name| {
                let is_here = |steps: Range<usize>| index == if steps == (1..1) { 0 } else { steps.start };
                let is_one_targets = ["aarch64-", "amdgpu-", "nvptx-"].iter().any(|target| name.starts_with(target));
                !is_one_targets && name != step.title && self.find(name).is_ok_and(is_here)
            });
            let level = |optimize, name| if step.runs(optimize) { name } else { "" };
            let line =
                format!("{:28} {:3} {:4} {}", step.title, level(false, "-O0"), level(true, "-O2"), others.join(" "));
            let _ = writeln!(text, "{}", line.trim_end());
        }
        text
    }
}

/// A pass that only the quick list has stands just before the next one that both have.
fn merge(quick: &[&'static str], optimized: &[&'static str]) -> Vec<Step> {
    let (mut merged, mut taken, mut waiting) = (Vec::new(), 0, Vec::new());
    let alone = |range: Range<usize>| range.map(|index| (optimized[index], [None, Some(index)]));
    for (index, &name) in quick.iter().enumerate() {
        match optimized[taken..].iter().position(|&other| other == name) {
            Some(skipped) => {
                merged.extend(alone(taken..taken + skipped).chain(waiting.drain(..)));
                merged.push((name, [Some(index), Some(taken + skipped)]));
                taken += skipped + 1;
            }
            None => waiting.push((name, [Some(index), None])),
        }
    }
    merged.extend(alone(taken..optimized.len()).chain(waiting));
    let step = |(index, &(name, places)): (usize, &(&'static str, _))| {
        let title = match merged[..index].iter().filter(|earlier| earlier.0 == name).count() {
            0 => name.to_owned(),
            instance => format!("{name},{instance}"),
        };
        Step { name, title, places, prints_before: false, prints_after: false }
    };
    merged.iter().enumerate().map(step).collect()
}
