//! Sets options by the names and the values of the command's flags.

use crate::{Error, FileType, FramePointer, Language, OptLevel, Options, Point, Relocation};

/// The error says what the option takes.
type Set = fn(&mut Options, &str) -> Result<(), String>;

macro_rules! options {
    ($options:ident, $value:ident: $($name:literal => $effect:expr,)*) => {
        &[$(($name, |$options, $value| { $effect; Ok(()) }),)*]
    };
}

const OPTIONS: &[(&str, Set)] = options! { options, value:
    "filetype" => options.file_type = choice(value, FILE_TYPES)?,
    "O" => options.level = choice(value, LEVELS)?,
    "mtriple" => options.triple = given(value),
    "march" => options.arch = given(value),
    "mcpu" => options.cpu = given(value),
    "mattr" => options.features.extend(value.split(',').filter_map(feature)),
    "relocation-model" => options.relocation = Some(choice(value, RELOCATIONS)?),
    "frame-pointer" => options.frame_pointer = Some(choice(value, FRAME_POINTERS)?),
    "function-sections" => options.function_sections = switch(value)?,
    "data-sections" => options.data_sections = switch(value)?,
    "fp-contract" => options.separate_multiply_add = choice(value, &[("off", true), ("on", false), ("fast", false)])?,
    "amdhsa-code-object-version" => options.code_object_version = Some(choice(value, &[("4", 4), ("5", 5), ("6", 6)])?),
    "j" => options.threads = value.parse::<usize>().map_err(|_| "a whole number")?.try_into().ok(),
    "verify-machineinstrs" => options.verify = switch(value)?,
    "print-after-all" => options.print_after_all = switch(value)?,
    "print-before-all" => options.print_before_all = switch(value)?,
    "print-after" => options.print.extend(passes(value).map(Point::After)),
    "print-before" => options.print.extend(passes(value).map(Point::Before)),
    "filter-print-funcs" => options.print_functions.extend(value.split(',').filter_map(given)),
    "stop-after" => options.stop = given(value).map(Point::After),
    "stop-before" => options.stop = given(value).map(Point::Before),
    "start-after" => options.start = given(value).map(Point::After),
    "start-before" => options.start = given(value).map(Point::Before),
    "run-pass" => options.run_passes.extend(passes(value)),
    "simplify-mir" => options.simplify_mir = switch(value)?,
    "x" => options.language = Some(choice(value, &[("ir", Language::Ir), ("mir", Language::Mir)])?),
    "time-passes" => options.time_passes = switch(value)?,
};

const FILE_TYPES: &[(&str, FileType)] =
    &[("asm", FileType::Assembly), ("obj", FileType::Object), ("null", FileType::Null), ("hsaco", FileType::Hsaco)];
const LEVELS: &[(&str, OptLevel)] =
    &[("0", OptLevel::O0), ("1", OptLevel::O1), ("2", OptLevel::O2), ("3", OptLevel::O3)];
const RELOCATIONS: &[(&str, Relocation)] = &[("static", Relocation::Static), ("pic", Relocation::Pic)];
const FRAME_POINTERS: &[(&str, FramePointer)] =
    &[("none", FramePointer::None), ("non-leaf", FramePointer::NonLeaf), ("all", FramePointer::All)];

impl Options {
    /// Does what the command's flag `-name=value` does. On an error, the options stay as they were.
    ///
    /// ```
    /// let mut options = tercet::Options::default();
    /// options.set("filetype", "obj")?;
    /// assert_eq!(options.file_type, tercet::FileType::Object);
    /// assert!(options.set("filetype", "exe").is_err());
    /// # Ok::<(), tercet::Error>(())
    /// ```
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let (_, set) = OPTIONS.iter().find(|option| option.0 == name).ok_or_else(|| unknown(name))?;
        set(self, value).map_err(|wanted| Error::plain(format!("-{name} takes {wanted}, not {value:?}")))
    }
}

fn unknown(name: &str) -> Error {
    let distances = OPTIONS.iter().map(|&(known, _)| (strsim::osa_distance(name, known), known));
    let nearest = distances.filter(|(distance, known)| *distance <= (known.len() + 1) / 3).min();
    let hint = nearest.map_or(String::new(), |(_, known)| format!("; did you mean {known}?"));
    Error::plain(format!("unknown option {name:?}{hint}"))
}

fn choice<T: Copy>(value: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let words = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
    choices.iter().find(|choice| choice.0 == value).map(|choice| choice.1).ok_or_else(|| format!("one of {}", words()))
}

fn switch(value: &str) -> Result<bool, String> {
    match value {
        "true" | "True" | "TRUE" | "1" => Ok(true),
        "false" | "False" | "FALSE" | "0" => Ok(false),
        _ => Err("true, false, 1 or 0".into()),
    }
}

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
