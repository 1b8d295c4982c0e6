//! A `.mir` file: a module of IR, then a document for each function.

use std::fmt::Write;
use std::ops::Range;

use tercet_ir::{Error, GlobalKind, Module, Position, Result};

use super::names::{escape, spell_name};
use super::syntax::{self, Listing};
use super::yaml::{self, Record};
use super::{FORMAT, Names};

/// Starts each line of a module that came as bitcode.
const BITCODE: &str = "#: bitcode: ";

/// Whether the first line that says anything starts a YAML document.
pub fn is_machine_ir(input: &[u8]) -> bool {
    let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
    let mut lines = input.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"));
    first.is_some_and(|line| [&b"---"[..], b"...", b"name:"].iter().any(|start| line.starts_with(start)))
}

pub struct File<'a> {
    text: &'a str,
    module: Option<Range<usize>>,
    bitcode: Vec<u8>,
    pub documents: Vec<Document<'a>>,
}

/// One function.
pub struct Document<'a> {
    file: &'a str,
    pub name: Vec<u8>,
    pub position: Position,
    /// Each key, and where its value lies in the file.
    values: Vec<(&'a str, Range<usize>)>,
}

impl<'a> File<'a> {
    pub fn read(text: &'a str) -> Result<Self> {
        if text.len() >= u32::MAX as usize {
            return Err(Error::new("a file of machine IR must be shorter than 4 GiB"));
        }
        if let Some(at) = text.find('\r').filter(|_| !text.contains('\n')) {
            return Err(Error::new("lines of machine IR must end in LF or CRLF, not in CR").at(Position(at as u32)));
        }
        let mut file = Self { text, module: None, bitcode: Vec::new(), documents: Vec::new() };
        let (mut in_module, mut in_document) = (false, false);
        let mut end = text.len() - text.trim_start_matches('\u{feff}').len();
        for line in text[end..].split_inclusive('\n') {
            let (start, position) = (end, Position(end as u32));
            end += line.len();
            let content = line.strip_prefix("#: ").unwrap_or(line);
            let is_indented = content.starts_with([' ', '\t', '\r', '\n']);
            if let Some(module) = file.module.as_mut().filter(|_| in_module && is_indented) {
                module.end = end;
            } else if let Some(digits) = line.strip_prefix(BITCODE) {
                let bytes = syntax::hexadecimal(digits.trim_end());
                file.bitcode.extend(bytes.ok_or_else(|| Error::new("the bitcode is damaged").at(position))?);
            } else if line.starts_with("---") || line.starts_with("...") {
                in_module = line[3..].trim_start().starts_with('|');
                in_document = false;
                if in_module && file.module.replace(end..end).is_some() {
                    return Err(Error::new("the file has two modules").at(position));
                }
            } else if is_indented || content.starts_with(['#', '-']) {
                in_module = false;
                let last = file.documents.last_mut().filter(|_| in_document).and_then(|last| last.values.last_mut());
                match last {
                    Some((_, range)) => range.end = end,
                    None if line.trim().is_empty() || line.trim_start().starts_with('#') => {}
                    None => return Err(Error::new("expected a key, such as `name:`").at(position)),
                }
            } else if let Some((key, value)) = content.split_once(':') {
                if !std::mem::replace(&mut in_document, true) {
                    file.documents.push(Document { file: text, name: Vec::new(), position, values: Vec::new() });
                }
                let range = end - value.len()..end;
                file.documents.last_mut().into_iter().for_each(|last| last.values.push((key, range.clone())));
            } else {
                return Err(Error::new("expected a key, such as `name:`").at(Position(start as u32)));
            }
        }
        for document in &mut file.documents {
            let name = document.value("name")?.list("").first().cloned();
            document.name = name.ok_or_else(|| Error::new("a function has no name").at(document.position))?;
        }
        Ok(file)
    }

    /// The IR, as bitcode or as text that lies where it does in the file. If there is none, each function gets a stub.
    pub fn module(&self) -> Vec<u8> {
        match &self.module {
            _ if !self.bitcode.is_empty() => self.bitcode.clone(),
            Some(range) => [&vec![b' '; range.start], self.text[range.clone()].as_bytes()].concat(),
            None => self.documents.iter().flat_map(|document| stub(&spell_name(&document.name)).into_bytes()).collect(),
        }
    }
}

fn stub(name: &str) -> String {
    format!("define void @{name}() {{\n  unreachable\n}}\n")
}

impl<'a> Document<'a> {
    fn range(&self, key: &str) -> Range<usize> {
        self.values.iter().find(|value| value.0 == key).map_or(0..0, |value| value.1.clone())
    }

    /// Numbers index tables, so a small file must not have large ones.
    pub fn within_limit(&self, number: u32) -> Result<u32> {
        let fits = (number as usize) < (1 << 24).min((1 << 20) + 16 * self.file.len());
        if fits { Ok(number) } else { Err(Error::new(format!("the number {number} is too large"))) }
    }

    /// Places an error at a key.
    pub fn blame(&self, key: &str, error: Error) -> Error {
        let start = self.range(key).start.checked_sub(key.len() + 1);
        error.at(start.map_or(self.position, |start| Position(start as u32)))
    }

    pub fn has(&self, key: &str) -> bool {
        self.values.iter().any(|value| value.0 == key)
    }

    /// A key's scalars, or its map.
    pub fn value(&self, key: &str) -> Result<Record<'a>> {
        Ok(yaml::records(&self.file[self.range(key)]).map_err(|error| self.blame(key, error))?.swap_remove(0))
    }

    pub fn numbers<T: TryFrom<i128>>(&self, key: &str) -> Result<Vec<T>> {
        self.value(key)?.numbers("").map_err(|error| self.blame(key, error))
    }

    /// Visits each map in a key's list.
    pub fn each(&self, key: &str, visit: impl FnMut(&Record<'a>) -> Result<()>) -> Result<()> {
        let visited = yaml::records(&self.file[self.range(key)]).and_then(|all| all[1..].iter().try_for_each(visit));
        visited.map_err(|error| self.blame(key, error))
    }

    /// Whether tercet wrote it. If not, it is in LLVM's terms.
    pub fn is_own(&self) -> Result<bool> {
        match self.numbers::<u64>("format")?[..] {
            [] => Ok(false),
            [FORMAT] => Ok(true),
            _ => Err(self.blame("format", Error::new(format!("only format version {FORMAT} can be read")))),
        }
    }

    pub fn blocks(&self) -> Result<Vec<Listing<'a>>> {
        let range = self.range("body");
        let start = self.file[range.clone()].find('\n').map_or(range.end, |length| range.start + length);
        let blocks = syntax::blocks(&self.file[start..range.end], start, self.is_own()?)?;
        if blocks.is_empty() { Err(self.blame("body", Error::new("the function has no blocks"))) } else { Ok(blocks) }
    }
}

/// The first document of a file, for a module that was read from `source`.
pub fn embed(source: &[u8], module: &Module<'_>, triple: &str) -> String {
    let is_bitcode = source.starts_with(b"BC\xc0\xde") || source.starts_with(b"\xde\xc0\x17\x0b");
    let text = if is_bitcode { declarations(module) } else { without_comments(source) };
    let mut out = format!("--- |\n  target triple = \"{}\"\n", escape(triple.as_bytes()));
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let lines = lines.filter(|line| !line.trim_start().starts_with("target triple"));
    let margin = lines.clone().map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
    lines.for_each(|line| _ = writeln!(out, "  {}", &line[margin..]));
    out += "...\n";
    for row in source.chunks(48).filter(|_| is_bitcode) {
        let _ = writeln!(out, "{BITCODE}{}", syntax::to_hexadecimal(row));
    }
    out
}

/// Also escapes what YAML would not keep in a string. The result is ASCII.
fn without_comments(source: &[u8]) -> String {
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let (mut out, mut at, mut in_string) = (String::new(), 0, false);
    while let Some(&byte) = source.get(at) {
        let rest = &source[at..];
        let until = |end: &[u8]| rest.windows(end.len()).position(|window| window == end).unwrap_or(rest.len());
        at += 1;
        in_string ^= byte == b'"';
        match rest {
            [b' '..=b'~', ..] if in_string => out.push(byte.into()),
            _ if in_string => _ = write!(out, "\\{byte:02X}"),
            [b';', ..] => at += until(b"\n") - 1,
            [b'/', b'*', ..] => {
                at += until(b"*/") + 1;
                out.push(' ');
            }
            [b'\n' | b' '..=b'~', ..] => out.push(byte.into()),
            _ => out.push(' '),
        }
    }
    out
}

/// Enough for LLVM to find each name.
fn declarations(module: &Module<'_>) -> String {
    let names = Names::new(module);
    let globals = (0..).zip(&module.globals).filter(|(_, global)| !global.name.starts_with(b"llvm."));
    let declare = |(index, global): (u32, &tercet_ir::Global<'_>)| match global.kind {
        GlobalKind::Function(_) if global.is_defined() => stub(&names.global(index)),
        GlobalKind::Function(_) => format!("declare void @{}()\n", names.global(index)),
        _ => format!("@{} = external global i8, align 16\n", names.global(index)),
    };
    globals.map(declare).collect()
}

#[test]
fn lines_that_end_in_cr_are_not_taken_for_an_empty_file() {
    assert!(File::read("---\rname: f\r...\r").is_err());
    assert_eq!(File::read("---\r\nname: f\r\n...\r\n").map(|file| file.documents.len()).ok(), Some(1));
}
