//! The table of flags, from which both parsing and `--help-all` follow.

use std::ffi::OsString;

use tercet::{FileType, FramePointer, Language, OptLevel, Point, Relocation};

use super::arguments::{Invocation, Task};
use super::resources::Report;

pub struct Flag {
    pub name: &'static str,
    pub takes: Takes,
    help: &'static str,
}

/// A flag's value, and what becomes of it.
pub enum Takes {
    /// Nothing, or a boolean after `=`.
    Switch(fn(&mut Invocation, bool)),
    /// One of these words, given by its index.
    Choice(&'static [&'static str], fn(&mut Invocation, usize)),
    /// Like `Choice`, but the word comes only after `=`, and is the first by default.
    Optional(&'static [&'static str], fn(&mut Invocation, usize)),
    /// Any text, with its name in the help.
    Text(&'static str, fn(&mut Invocation, &str)),
    /// A whole number.
    Count(fn(&mut Invocation, usize)),
    Path(fn(&mut Invocation, OsString)),
}

const fn flag(name: &'static str, help: &'static str, takes: Takes) -> Flag {
    Flag { name, takes, help }
}

use Takes::{Choice, Count, Optional, Path, Switch, Text};

pub const FLAGS: &[Flag] = &[
    flag(
        "o",
        "the output file, or - for standard output (default: the input's name with .s or .o)",
        Path(|run, path| run.output = Some(path.into())),
    ),
    flag(
        "filetype",
        "what to write (default: asm)",
        Choice(&["asm", "obj", "null", "hsaco"], |run, index| {
            run.options.file_type = [FileType::Assembly, FileType::Object, FileType::Null, FileType::Hsaco][index];
        }),
    ),
    flag(
        "O",
        "the optimization level, also as -O2 (default: 2)",
        Choice(&["0", "1", "2", "3"], |run, index| {
            run.options.level = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3][index];
        }),
    ),
    flag("mtriple", "the target (default: the module's)", Text("triple", |run, text| run.options.triple = given(text))),
    flag(
        "march",
        "the architecture, in place of the triple's",
        Text("name", |run, text| run.options.arch = given(text)),
    ),
    flag("mcpu", "the processor", Text("name", |run, text| run.options.cpu = given(text))),
    flag(
        "mattr",
        "features to turn on or off",
        Text("+a,-b", |run, text| run.options.features.extend(text.split(',').filter_map(feature))),
    ),
    flag(
        "relocation-model",
        "fixed addresses, or position-independent code",
        Choice(&["static", "pic"], |run, index| {
            run.options.relocation = Some(if index == 0 { Relocation::Static } else { Relocation::Pic });
        }),
    ),
    flag(
        "frame-pointer",
        "which functions keep a frame pointer",
        Choice(&["none", "non-leaf", "all"], |run, index| {
            run.options.frame_pointer = Some([FramePointer::None, FramePointer::NonLeaf, FramePointer::All][index]);
        }),
    ),
    flag("function-sections", "give each function a section", Switch(|run, on| run.options.function_sections = on)),
    flag("data-sections", "give each variable a section", Switch(|run, on| run.options.data_sections = on)),
    flag(
        "fp-contract",
        "off keeps llvm.fmuladd apart; other fusion goes by the IR's flags",
        Choice(&["off", "on", "fast"], |run, index| run.options.separate_multiply_add = index == 0),
    ),
    flag(
        "amdhsa-code-object-version",
        "for an AMDGPU module that names none",
        Choice(&["4", "5", "6"], |run, index| run.options.code_object_version = Some(4 + index as u32)),
    ),
    flag(
        "link-bitcode",
        "take what the module needs from a library, such as libdevice; may be repeated",
        Path(|run, path| run.libraries.push(path.into())),
    ),
    flag(
        "j",
        "how many threads compile, also as -j4 (default, or 0: one for each core or free job)",
        Count(|run, count| run.options.threads = count.try_into().ok()),
    ),
    flag("verify-machineinstrs", "check the machine IR after each pass", Switch(|run, on| run.options.verify = on)),
    flag("print-after-all", "print the machine IR after each pass", Switch(|run, on| run.options.print_after_all = on)),
    flag("print-before-all", "print it before each pass", Switch(|run, on| run.options.print_before_all = on)),
    flag(
        "print-after",
        "print it after these passes",
        Text("a,b", |run, text| run.options.print.extend(passes(text).map(Point::After))),
    ),
    flag(
        "print-before",
        "print it before these passes",
        Text("a,b", |run, text| run.options.print.extend(passes(text).map(Point::Before))),
    ),
    flag(
        "filter-print-funcs",
        "print only these functions",
        Text("f,g", |run, text| run.options.print_functions.extend(text.split(',').filter_map(given))),
    ),
    flag(
        "stop-after",
        "stop after a pass, and write machine IR",
        Text("pass", |run, text| run.options.stop = given(text).map(Point::After)),
    ),
    flag("stop-before", "or before it", Text("pass", |run, text| run.options.stop = given(text).map(Point::Before))),
    flag(
        "start-after",
        "take machine IR, and go on after a pass (default: where it stopped)",
        Text("pass", |run, text| run.options.start = given(text).map(Point::After)),
    ),
    flag("start-before", "or before it", Text("pass", |run, text| run.options.start = given(text).map(Point::Before))),
    flag(
        "run-pass",
        "run only these passes, or none, and write machine IR",
        Text("a,b", |run, text| run.options.run_passes.extend(passes(text))),
    ),
    flag("simplify-mir", "leave out what a reader can work out", Switch(|run, on| run.options.simplify_mir = on)),
    flag(
        "x",
        "the input's language (default: its content tells)",
        Choice(&["ir", "mir"], |run, index| run.options.language = Some([Language::Ir, Language::Mir][index])),
    ),
    flag(
        "list-passes",
        "list the passes of the target that -mtriple names",
        Switch(|run, on| run.task = if on { Task::ListPasses } else { run.task }),
    ),
    flag(
        "resources",
        "print each AMDGPU kernel's registers, memory and occupancy",
        Optional(&["table", "json"], |run, index| run.resources = Some([Report::Table, Report::Json][index])),
    ),
    flag("time-passes", "print the time that each pass takes", Switch(|run, on| run.options.time_passes = on)),
    flag("version", "print the version", Switch(|run, on| run.task = if on { Task::Version } else { run.task })),
    flag(
        "help",
        "print the usual flags, also as -h",
        Switch(|run, on| run.task = if on { Task::Help } else { run.task }),
    ),
    flag(
        "help-all",
        "print all flags",
        Switch(|run, on| run.task = if on { Task::HelpWithAllFlags } else { run.task }),
    ),
];

/// Build systems pass an empty value for one that is not set.
fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// A number behind a comma belongs to the name before it, as in `combine,1`.
fn passes(text: &str) -> impl Iterator<Item = String> {
    let mut words = text.split(',').filter(|word| !word.is_empty()).peekable();
    std::iter::from_fn(move || {
        let name = words.next()?;
        Some(words.next_if(|word| word.parse::<u32>().is_ok()).map_or(name.into(), |number| format!("{name},{number}")))
    })
}

/// A feature without a sign is turned on.
fn feature(text: &str) -> Option<String> {
    given(text).map(|name| if name.starts_with(['+', '-']) { name } else { format!("+{name}") })
}

impl Flag {
    /// The flag with a placeholder for its value.
    pub fn usage(&self) -> String {
        let name = self.name;
        match self.takes {
            Optional(words, _) => format!("-{name}[={}]", words.join("|")),
            Switch(_) => format!("-{name}"),
            Choice(words, _) => format!("-{name}={}", words.join("|")),
            Text(placeholder, _) => format!("-{name}=<{placeholder}>"),
            Count(_) => format!("-{name} <number>"),
            Path(_) => format!("-{name} <file>"),
        }
    }
}

pub const SHORT_HELP: &str = include_str!("help.txt");

pub fn long_help() -> String {
    let width = FLAGS.iter().map(|flag| flag.usage().len()).max().unwrap_or(0);
    let rows: String = FLAGS.iter().map(|flag| format!("  {:width$}  {}\n", flag.usage(), flag.help)).collect();
    format!(
        "Compiles LLVM IR, as text or bitcode, or machine IR, and takes llc's command line.\n\n\
         Usage: tercet [flags] [inputs]\n\n\
         With no input, or with -, it reads standard input and writes standard output.\n\
         A flag takes one dash or two, and its value after = or a space. @file stands for the words in a file.\n\
         llc's flags that only tune its own passes are accepted, and do nothing.\n\n{rows}"
    )
}
