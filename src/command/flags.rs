//! The table of flags, from which both parsing and `--help` follow.

use std::ffi::OsString;

use tercet::{FileType, FramePointer, OptLevel, Relocation};

use super::arguments::{Invocation, Task};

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
    /// Any text, with its name in the help.
    Text(&'static str, fn(&mut Invocation, &str)),
    /// A whole number.
    Count(fn(&mut Invocation, usize)),
    Path(fn(&mut Invocation, OsString)),
}

const fn flag(name: &'static str, help: &'static str, takes: Takes) -> Flag {
    Flag { name, takes, help }
}

use Takes::{Choice, Count, Path, Switch, Text};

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
        "amdhsa-code-object-version",
        "for an AMDGPU module that names none",
        Choice(&["4", "5", "6"], |run, index| run.options.code_object_version = Some(4 + index as u32)),
    ),
    flag(
        "j",
        "how many threads compile, also as -j4 (default, or 0: one for each core)",
        Count(|run, count| run.options.threads = count.try_into().ok()),
    ),
    flag("verify-machineinstrs", "check the machine IR after each pass", Switch(|run, on| run.options.verify = on)),
    flag("print-after-all", "print the machine IR after each pass", Switch(|run, on| run.options.print_after_all = on)),
    flag("time-passes", "print the time that each pass takes", Switch(|run, on| run.options.time_passes = on)),
    flag("version", "print the version", Switch(|run, on| run.task = if on { Task::Version } else { run.task })),
    flag("help", "print this text, also as -h", Switch(|run, on| run.task = if on { Task::Help } else { run.task })),
];

/// Build systems pass an empty value for one that is not set.
fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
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
            Switch(_) => format!("-{name}"),
            Choice(words, _) => format!("-{name}={}", words.join("|")),
            Text(placeholder, _) => format!("-{name}=<{placeholder}>"),
            Count(_) => format!("-{name} <number>"),
            Path(_) => format!("-{name} <file>"),
        }
    }
}

pub fn help() -> String {
    let width = FLAGS.iter().map(|flag| flag.usage().len()).max().unwrap_or(0);
    let rows: String = FLAGS.iter().map(|flag| format!("  {:width$}  {}\n", flag.usage(), flag.help)).collect();
    format!(
        "Compiles LLVM IR, as text or bitcode, and takes llc's command line.\n\n\
         Usage: tercet [flags] [input]\n\n\
         With no input, or with -, it reads standard input and writes standard output.\n\
         A flag takes one dash or two, and its value after = or a space.\n\n{rows}"
    )
}
