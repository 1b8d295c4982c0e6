//! From the words of a command line to what they ask for.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use tercet::{FileType, Options};
use tercet_host::response;

use super::flags::{FLAGS, Flag, Takes};
use super::resources::Report;
use super::{STANDARD_STREAM, llc_flags};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Task {
    #[default]
    Compile,
    ListPasses,
    Help,
    HelpWithAllFlags,
    Version,
}

#[derive(Default)]
pub struct Invocation {
    pub task: Task,
    pub options: Options,
    pub output: Option<PathBuf>,
    pub resources: Option<Report>,
    pub libraries: Vec<PathBuf>,
    /// At least one.
    pub inputs: Vec<PathBuf>,
}

impl Invocation {
    /// Where a flag is repeated, the last one counts; `-mattr` adds up.
    pub fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Self, String> {
        let mut invocation = Self::default();
        let mut flags_ended = false;
        while let Some(argument) = arguments.next() {
            if flags_ended || !matches!(argument.as_encoded_bytes(), [b'-', _, ..]) {
                invocation.inputs.push(argument.into());
            } else if argument == "--" {
                flags_ended = true;
            } else {
                let (name, attached) = split_flag(&argument)?;
                let Some(flag) = FLAGS.iter().find(|flag| flag.name == name) else {
                    let next = || arguments.next().map(|word| word.to_string_lossy().into_owned());
                    let attached = attached.as_deref().map(utf8).transpose()?;
                    llc_flags::check(name, attached, next).unwrap_or_else(|| Err(unknown_flag(&argument, name)))?;
                    continue;
                };
                let value = match flag.takes {
                    Takes::Toggle | Takes::Switch(_) => attached.or(Some("true".into())),
                    Takes::Optional(words, _) => attached.or(Some(words[0].into())),
                    _ => attached.or_else(|| arguments.next()),
                };
                invocation
                    .apply(flag, value.ok_or_else(|| format!("-{} needs a value: {}", flag.name, flag.usage()))?)?;
            }
        }
        match invocation.inputs.len() {
            0 => invocation.inputs.push(STANDARD_STREAM.into()),
            1 => {}
            _ => invocation.check_outputs()?,
        }
        Ok(invocation)
    }

    /// Each of several inputs needs an output of its own.
    fn check_outputs(&self) -> Result<(), String> {
        if self.output.is_some() {
            return Err(
                "-o names one file, but there are several inputs; without it, each output lies beside its input".into(),
            );
        }
        let mut writers = HashMap::new();
        for source in &self.inputs {
            if source.as_os_str() == STANDARD_STREAM {
                return Err("standard input cannot be one of several inputs".into());
            }
            if let Some(target) = self.target(source)
                && let Some(other) = writers.insert(target.clone(), source)
            {
                return Err(format!("both {other:?} and {source:?} would be compiled to {target:?}"));
            }
        }
        Ok(())
    }

    fn apply(&mut self, flag: &Flag, value: OsString) -> Result<(), String> {
        let refuse = |wanted: &str| format!("-{} takes {wanted}, not {value:?}", flag.name);
        match flag.takes {
            Takes::Switch(set) => match utf8(&value)? {
                "true" | "True" | "TRUE" | "1" => set(self, true),
                "false" | "False" | "FALSE" | "0" => set(self, false),
                _ => return Err(refuse("true, false, 1 or 0")),
            },
            Takes::Optional(words, set) => {
                let index = words.iter().position(|word| value == *word);
                set(self, index.ok_or_else(|| refuse(&format!("one of {}", words.join(", "))))?);
            }
            Takes::Toggle | Takes::Value(_) => {
                self.options.set(flag.name, utf8(&value)?).map_err(|error| error.to_string())?;
            }
            Takes::Path(_) if value.is_empty() => return Err(refuse("a file's name")),
            Takes::Path(set) => set(self, value),
        }
        Ok(())
    }

    /// Where the output goes, if anywhere. As with llc, it lies beside the input, whose extension it replaces.
    pub fn target(&self, source: &Path) -> Option<PathBuf> {
        let extension = match self.options.file_type {
            _ if self.output.is_some() => return self.output.clone(),
            FileType::Null => return None,
            _ if source.as_os_str() == STANDARD_STREAM => return Some(source.into()),
            FileType::Object => "o",
            FileType::Hsaco => "hsaco",
            _ => "s",
        };
        if source.extension().is_some_and(|old| old == "ll" || old == "bc" || old == "mir") {
            Some(source.with_extension(extension))
        } else {
            Some(source.with_added_extension(extension))
        }
    }
}

fn utf8(text: &OsStr) -> Result<&str, String> {
    text.to_str().ok_or_else(|| format!("{text:?} is not UTF-8, which only a file's name may fail to be"))
}

/// A flag's name, and any value that it holds too.
fn split_flag(argument: &OsStr) -> Result<(&str, Option<OsString>), String> {
    let bytes = argument.as_encoded_bytes();
    let text = bytes.strip_prefix(b"--").unwrap_or(&bytes[1..]);
    let (name, value) = match (text.iter().position(|&byte| byte == b'='), text) {
        (Some(equals), _) => (&text[..equals], Some(&text[equals + 1..])),
        (None, [b'O', _] | [b'O' | b'j', b'0'..=b'9', ..]) => (&text[..1], Some(&text[1..])),
        (None, b"h") => (&b"help"[..], None),
        (None, _) => (text, None),
    };
    Ok((str::from_utf8(name).or_else(|_| utf8(argument))?, value.map(response::word)))
}

fn unknown_flag(argument: &OsStr, name: &str) -> String {
    let own = FLAGS.iter().map(|flag| (flag.name, flag.usage()));
    let distances = own.chain(llc_flags::names().map(|known| (known, format!("-{known}")))).map(|(known, usage)| {
        let is_part = name.len() >= 3 && (known.starts_with(name) || known.ends_with(name));
        (if is_part { 1 } else { strsim::osa_distance(name, known) }, known, usage)
    });
    match distances.filter(|(distance, known, _)| *distance <= (known.len() + 1) / 3).min_by_key(|found| found.0) {
        Some((.., usage)) => format!("unknown flag {argument:?}; did you mean {usage}?"),
        None => format!("unknown flag {argument:?}; --help-all lists the flags"),
    }
}

#[cfg(test)]
mod tests {
    use tercet::{FramePointer, OptLevel, Relocation};

    use super::*;

    fn try_parse(line: &str) -> Result<Invocation, String> {
        Invocation::parse(line.split_whitespace().map(OsString::from))
    }

    fn parse(line: &str) -> Invocation {
        try_parse(line).unwrap()
    }

    #[test]
    fn takes_one_dash_or_two_and_equals_or_a_space() {
        for line in ["-mcpu=a53", "--mcpu=a53", "-mcpu a53", "--mcpu a53", "-mcpu=x -mcpu=a53"] {
            assert_eq!(parse(line).options.cpu.as_deref(), Some("a53"), "{line}");
        }
        for line in ["-O1", "-O=1", "-O 1", "--O1", "-O3 -O1"] {
            assert!(matches!(parse(line).options.level, OptLevel::O1), "{line}");
        }
        for line in ["-j12", "-j 12", "-j=12"] {
            assert_eq!(parse(line).options.threads.map(usize::from), Some(12), "{line}");
        }
        assert_eq!(parse("-j0").options.threads, None);
        assert_eq!(parse("-mcpu=").options.cpu, None);
    }

    #[test]
    fn sets_every_option() {
        let options = parse(
            "-mtriple=t -march=a -mattr=+lse,-neon -mattr crc, -filetype=obj -relocation-model=pic -function-sections \
             -data-sections -frame-pointer=non-leaf -verify-machineinstrs -print-after-all -time-passes",
        )
        .options;
        assert_eq!((options.triple.as_deref(), options.arch.as_deref()), (Some("t"), Some("a")));
        assert_eq!(options.features, ["+lse", "-neon", "+crc"]);
        assert!(matches!(options.file_type, FileType::Object));
        assert!(matches!(options.relocation, Some(Relocation::Pic)));
        assert!(matches!(options.frame_pointer, Some(FramePointer::NonLeaf)));
        assert!(options.function_sections && options.data_sections);
        assert!(options.verify && options.print_after_all && options.time_passes);
        assert_eq!(
            [parse("--help").task, parse("-h").task, parse("-version").task],
            [Task::Help, Task::Help, Task::Version]
        );
    }

    #[test]
    fn takes_the_flags_that_change_nothing() {
        let run =
            parse("-global-isel -global-isel-abort=1 -regalloc fast -code-model small -emulated-tls=0 -addrsig a");
        assert_eq!((&run.options, &*run.inputs[0]), (&Options::default(), Path::new("a")));
        assert_eq!(parse("-run-pass=a,1,b -run-pass c").options.run_passes, ["a,1", "b", "c"]);
    }

    #[test]
    fn a_switch_takes_its_value_only_after_equals() {
        for (value, on) in [("true", true), ("1", true), ("false", false), ("0", false)] {
            assert_eq!(parse(&format!("-data-sections -data-sections={value}")).options.data_sections, on);
        }
        assert_eq!(parse("-data-sections false").inputs, [Path::new("false")]);
    }

    #[test]
    fn names_the_output_as_llc_does() {
        for (line, target) in [
            ("d/a.ll", Some("d/a.s")),
            ("a.ll.bc -filetype=obj", Some("a.ll.o")),
            ("a.txt", Some("a.txt.s")),
            ("a", Some("a.s")),
            ("", Some("-")),
            ("- -filetype=obj", Some("-")),
            ("a.ll -o -", Some("-")),
            ("-o=b a.ll", Some("b")),
            ("a.ll -filetype=null", None),
            ("a.ll -filetype=null -o b", Some("b")),
            ("-- -a.ll", Some("-a.s")),
        ] {
            let run = parse(line);
            assert_eq!(run.target(&run.inputs[0]).as_deref(), target.map(Path::new), "{line}");
        }
    }

    #[test]
    fn explains_what_is_wrong() {
        for (line, message) in [
            ("-mtripel=x", r#"unknown flag "-mtripel=x"; did you mean -mtriple=<triple>?"#),
            ("--verify", r#"unknown flag "--verify"; did you mean -verify-machineinstrs?"#),
            ("-go-faster", r#"unknown flag "-go-faster"; --help-all lists the flags"#),
            ("-globl-isel", r#"unknown flag "-globl-isel"; did you mean -global-isel?"#),
            ("-code-model large", "-code-model=large is not supported; tercet works as with -code-model=small"),
            ("-emulated-tls", "-emulated-tls=true is not supported; tercet works as with -emulated-tls=false"),
            ("-load=x.so", "-load is not supported"),
            ("-regalloc", "-regalloc needs a value"),
            ("-é", r#"unknown flag "-é"; --help-all lists the flags"#),
            ("-Os", r#"-O takes one of 0, 1, 2, 3, not "s""#),
            ("-filetype=exe", r#"-filetype takes one of asm, obj, null, hsaco, not "exe""#),
            ("-j many", r#"-j takes a whole number, not "many""#),
            ("-time-passes=yes", r#"-time-passes takes true, false, 1 or 0, not "yes""#),
            ("-o", "-o needs a value: -o <file>"),
            ("a.ll a.bc", r#"both "a.ll" and "a.bc" would be compiled to "a.s""#),
            ("a -", "standard input cannot be one of several inputs"),
        ] {
            assert_eq!(try_parse(line).err().as_deref(), Some(message));
        }
    }
}
