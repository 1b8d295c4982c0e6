//! A module with all that is needed to judge it again: what a finding is saved as, and what the reducer works on.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail};
use tercet::OptLevel;

use crate::campaigns::{csmith, stress};
use crate::evaluate::evaluate;
use crate::program::{self, Program};
use crate::subject::Subject;
use crate::tool;

const HEADER: &str = "; FUZZ: ";
pub const FOUND: &str = "found.ll";
pub const REDUCED: &str = "reduced.ll";
const INPUTS: &str = "inputs";

#[derive(Clone)]
pub enum Judge {
    /// The program's output must be the evaluator's.
    Evaluator(Program),
    /// The module has a `main`, which must print what llc's build prints.
    Llc,
    /// The module must compile, or be refused by name.
    Compiles,
}

#[derive(Clone)]
pub struct Case {
    pub subject: &'static Subject,
    pub level: OptLevel,
    pub judge: Judge,
    pub text: String,
}

/// A failure's first line without its numbers and names, which tells one kind of fault from another.
pub fn signature(failure: &str) -> String {
    let words = failure.lines().next().unwrap_or_default().split(' ');
    let plain =
        words.filter(|word| word.trim_end_matches([':', ',']).chars().all(|letter| letter.is_ascii_alphabetic()));
    plain.collect::<Vec<_>>().join(" ")
}

impl Case {
    /// What tercet does wrong with it, if anything. An error says that the case itself is bad.
    pub fn failure(&self) -> Result<Option<String>> {
        let outcome = match &self.judge {
            Judge::Evaluator(program) => {
                let program = Program { text: self.text.clone(), ..program.clone() };
                let expected = evaluate(self.subject, &program).map_err(|invalid| anyhow!(invalid.0))?;
                program::check(self.subject, self.level, &[(program, expected)])
            }
            Judge::Llc => {
                // Where two of llc's builds differ, a reducer has made the program undefined.
                let [quick, optimized] = ["-O0", "-O2"].map(|level| csmith::reference(self.subject, &self.text, level));
                let expected = quick?.filter(|quick| optimized.is_ok_and(|other| other.as_ref() == Some(quick)));
                csmith::check(
                    self.subject,
                    self.level,
                    &self.text,
                    &expected.context("llc's builds give no one result")?,
                )
            }
            Judge::Compiles => stress::check(self.subject, self.level, &self.text).map(drop),
        };
        Ok(outcome.err().map(|error| format!("{error:#}")))
    }

    fn header(&self) -> String {
        let judge = match &self.judge {
            Judge::Evaluator(program) => format!("evaluator {} {} {}", program.name, program.blocks, program.threads),
            Judge::Llc => "llc".into(),
            Judge::Compiles => "compiles".into(),
        };
        format!("{HEADER}{} -{:?} {judge}\n", self.subject.name, self.level)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        if let Judge::Evaluator(program) = &self.judge {
            fs::write(folder.join(INPUTS), &program.inputs)?;
        }
        Ok(fs::write(folder.join(FOUND), self.header() + &self.text)?)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let header = text.lines().next().and_then(|line| line.strip_prefix(HEADER)).unwrap_or_default();
        let [subject, level, ref judge @ ..] = header.split(' ').collect::<Vec<_>>()[..] else {
            bail!("{} does not start with {HEADER:?}", path.display());
        };
        let judge = match *judge {
            ["evaluator", name, blocks, threads] => Judge::Evaluator(Program {
                name: name.into(),
                text: String::new(),
                blocks: blocks.parse()?,
                threads: threads.parse()?,
                inputs: fs::read(path.with_file_name(INPUTS)).context("cannot read the inputs")?,
                slots: Default::default(),
            }),
            ["llc"] => Judge::Llc,
            ["compiles"] => Judge::Compiles,
            _ => bail!("{} names no judge", path.display()),
        };
        let level = if level == "-O0" { OptLevel::O0 } else { OptLevel::O2 };
        Ok(Self { subject: Subject::named(subject)?, level, judge, text })
    }

    /// Has llvm-reduce shrink the saved case for at most so many seconds. It runs this program's `still-fails`.
    pub fn reduce(&self, folder: &Path, failure: &str, seconds: u32) -> Result<()> {
        let (test, seconds_text) = (format!("--test={}", env::current_exe()?.display()), seconds.to_string());
        let kind = format!("--test-arg={}", signature(failure));
        let words = ["timeout", &seconds_text, "llvm-reduce-22", &test, "--test-arg=still-fails", &kind];
        let passes = "--delta-passes=instructions,operands-zero,simplify-conditionals-true,simplify-conditionals-false,\
            basic-blocks,unreachable-basic-blocks,function-bodies,functions,global-variables,operands-skip,\
            simplify-cfg,instructions,instruction-flags";
        let rest = [&format!("--test-arg={FOUND}"), passes, "--max-pass-iterations=3", "-o", REDUCED, FOUND];
        // It writes its output after each step, so one that runs out of time still leaves its best.
        let outcome = tool::run(folder, 2 * seconds, &[&words[..], &rest].concat());
        let Ok(text) = fs::read_to_string(folder.join(REDUCED)) else { return outcome.map(drop) };
        Ok(fs::write(folder.join(REDUCED), self.header() + &text)?)
    }
}
