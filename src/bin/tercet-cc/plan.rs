//! What `clang -###` prints: a banner, the driver's warnings and errors, and a line for each job.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};

use tercet_host::response;

#[derive(Default)]
pub struct Plan {
    /// What clang prints under `-v` only.
    pub banner: Vec<u8>,
    remarks: Vec<u8>,
    /// Before version 17, the exit status does not tell.
    pub has_error: bool,
    pub jobs: Vec<Job>,
}

pub struct Job {
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

impl Plan {
    pub fn read(mut text: &[u8]) -> Self {
        let mut plan = Self::default();
        while !text.is_empty() {
            let is_job = text.starts_with(b" \"");
            let line;
            (line, text) = text.split_at(line_length(text, is_job));
            let has = |word: &str| line.windows(word.len()).any(|part| part == word.as_bytes());
            if is_job {
                let mut words = response::words(line).into_iter();
                plan.jobs.extend(words.next().map(|program| Job { program, arguments: words.collect() }));
            } else if ["error: ", "warning: ", "note: ", "remark: "].into_iter().any(has) {
                plan.has_error |= has("error: ") && !has("warning: ");
                plan.remarks.extend(line);
            } else if !has("(in-process)") {
                plan.banner.extend(line);
            }
        }
        plan
    }

    /// Another compiler would seem to have no jobs, and so would be left to generate the code. Some answers have no
    /// banner.
    pub fn is_clangs(&self) -> bool {
        !self.jobs.is_empty()
            || self.banner.is_empty()
            || String::from_utf8_lossy(&self.banner).contains("InstalledDir: ")
    }

    pub fn show_remarks(&self) {
        let _ = io::stderr().write_all(&self.remarks);
    }
}

/// In a job, a line end within quotes is part of a word.
fn line_length(text: &[u8], is_job: bool) -> usize {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let end = text.iter().position(|&byte| {
        is_quoted ^= is_job && byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        byte == b'\n' && !is_quoted
    });
    end.map_or(text.len(), |end| end + 1)
}

impl Job {
    /// Whether this is clang's compiler or its assembler.
    pub fn is_compiler(&self) -> bool {
        self.arguments.first().is_some_and(|first| first == "-cc1" || first == "-cc1as")
    }

    /// The index of the argument that asks for code. Of several actions, the last one counts.
    pub fn code_generation(&self) -> Option<usize> {
        let is_action = |word: &OsString| {
            let others = ["-emit-llvm", "-emit-llvm-bc", "-emit-pch", "-emit-module", "-fsyntax-only", "-E"];
            let is_dump = word.as_encoded_bytes().starts_with(b"-ast-dump") || word == "-ast-print";
            word == "-emit-obj" || word == "-S" || is_dump || others.iter().any(|other| word == other)
        };
        let action = self.arguments.iter().rposition(is_action).filter(|_| self.arguments[0] == "-cc1")?;
        (self.arguments[action] == "-emit-obj" || self.arguments[action] == "-S").then_some(action)
    }

    /// Turns SVE and SME off for the compiler, and tells whether one was on. Otherwise clang would vectorize for them,
    /// and tell the source that it may use them.
    pub fn drop_scalable_vectors(&mut self) -> bool {
        const FEATURES: [&str; 5] = ["+sve", "+sme", "+ssve", "+f32mm", "+f64mm"];
        let mut has_dropped = false;
        for index in 1..self.arguments.len() {
            let feature =
                self.arguments[index].to_str().filter(|word| FEATURES.iter().any(|own| word.starts_with(own)));
            if let Some(feature) = feature
                && self.arguments[0] == "-cc1"
                && self.arguments[index - 1] == "-target-feature"
            {
                (self.arguments[index], has_dropped) = (feature.replacen('+', "-", 1).into(), true);
            }
        }
        has_dropped
    }

    pub fn value(&self, flag: &str) -> Option<&OsStr> {
        self.arguments.windows(2).rfind(|pair| pair[0] == flag).map(|pair| &*pair[1])
    }

    pub fn output(&self) -> Option<&OsStr> {
        self.value("-o")
    }

    /// It follows the name of its language.
    pub fn source(&self) -> &OsStr {
        self.arguments.windows(3).rfind(|words| words[0] == "-x").map_or("-".as_ref(), |words| &words[2])
    }

    /// As `-v` shows it. CMake reads the linker's line to learn the libraries of each language.
    pub fn line(&self) -> Vec<u8> {
        let arguments = response::join(self.arguments.iter().map(|word| &**word));
        [b" \"", self.program.as_encoded_bytes(), b"\"", &arguments, b"\n"].concat()
    }
}
