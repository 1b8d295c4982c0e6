//! The table of flags, from which both parsing and `--help-all` follow.

use std::ffi::OsString;

use super::arguments::{Invocation, Task};
use super::resources::Report;

pub struct Flag {
    pub name: &'static str,
    pub takes: Takes,
    help: &'static str,
}

/// A flag's value, and what becomes of it.
pub enum Takes {
    /// Nothing, or a boolean after `=`, for `Options::set`.
    Toggle,
    /// A value for `Options::set`, with its placeholder in the help.
    Value(&'static str),
    /// Like `Toggle`, for the command itself.
    Switch(fn(&mut Invocation, bool)),
    /// One of these words, given by its index. It comes only after `=`, and is the first by default.
    Optional(&'static [&'static str], fn(&mut Invocation, usize)),
    Path(fn(&mut Invocation, OsString)),
}

const fn flag(name: &'static str, help: &'static str, takes: Takes) -> Flag {
    Flag { name, takes, help }
}

use Takes::{Optional, Path, Switch, Toggle, Value};

pub const FLAGS: &[Flag] = &[
    flag(
        "o",
        "the output file, or - for standard output (default: the input's name with .s or .o)",
        Path(|run, path| run.output = Some(path.into())),
    ),
    flag("filetype", "what to write (default: asm)", Value("=asm|obj|null|hsaco")),
    flag("O", "the optimization level, also as -O2 (default: 2)", Value("=0|1|2|3")),
    flag("mtriple", "the target (default: the module's)", Value("=<triple>")),
    flag("march", "the architecture, in place of the triple's", Value("=<name>")),
    flag("mcpu", "the processor", Value("=<name>")),
    flag("mattr", "features to turn on or off", Value("=<+a,-b>")),
    flag("relocation-model", "fixed addresses, or position-independent code", Value("=static|pic")),
    flag("frame-pointer", "which functions keep a frame pointer", Value("=none|non-leaf|all")),
    flag("function-sections", "give each function a section", Toggle),
    flag("data-sections", "give each variable a section", Toggle),
    flag("fp-contract", "off keeps llvm.fmuladd apart; other fusion goes by the IR's flags", Value("=off|on|fast")),
    flag("amdhsa-code-object-version", "for an AMDGPU module that names none", Value("=4|5|6")),
    flag(
        "link-bitcode",
        "take what the module needs from a library, such as libdevice; may be repeated",
        Path(|run, path| run.libraries.push(path.into())),
    ),
    flag(
        "j",
        "how many threads compile, also as -j4 (default, or 0: one for each core or free job)",
        Value(" <number>"),
    ),
    flag("verify-machineinstrs", "check the machine IR after each pass", Toggle),
    flag("print-after-all", "print the machine IR after each pass", Toggle),
    flag("print-before-all", "print it before each pass", Toggle),
    flag("print-after", "print it after these passes", Value("=<a,b>")),
    flag("print-before", "print it before these passes", Value("=<a,b>")),
    flag("filter-print-funcs", "print only these functions", Value("=<f,g>")),
    flag("stop-after", "stop after a pass, and write machine IR", Value("=<pass>")),
    flag("stop-before", "or before it", Value("=<pass>")),
    flag("start-after", "take machine IR, and go on after a pass (default: where it stopped)", Value("=<pass>")),
    flag("start-before", "or before it", Value("=<pass>")),
    flag("run-pass", "run only these passes, or none, and write machine IR", Value("=<a,b>")),
    flag("simplify-mir", "leave out what a reader can work out", Toggle),
    flag("x", "the input's language (default: its content tells)", Value("=ir|mir")),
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
    flag("time-passes", "print the time that each pass takes", Toggle),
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

impl Flag {
    /// The flag with a placeholder for its value.
    pub fn usage(&self) -> String {
        let name = self.name;
        match self.takes {
            Optional(words, _) => format!("-{name}[={}]", words.join("|")),
            Toggle | Switch(_) => format!("-{name}"),
            Value(placeholder) => format!("-{name}{placeholder}"),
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
