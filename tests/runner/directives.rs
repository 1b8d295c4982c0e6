//! The comments with which a test file says what must happen.

use anyhow::{Result, bail, ensure};

use crate::compiler::LEVELS;
use crate::gpu::GPUS;
use crate::target::TARGETS;

/// How the code under test becomes part of a program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Pie,
    /// As `Pie`, but by way of assembly text.
    Assembly,
    /// At a fixed address, with `-relocation-model=static`.
    Fixed,
    /// As a shared library.
    Shared,
}

/// How gcc's build of the same C file joins the program.
#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    Object,
    Shared,
}

#[derive(Default)]
pub struct Directives {
    /// Empty for all.
    pub targets: Vec<String>,
    pub levels: Vec<String>,
    pub links: Vec<Link>,
    pub flags: Vec<String>,
    pub clang_flags: Vec<String>,
    pub peer: Option<Peer>,
    /// The processor that qemu is, if not the usual one.
    pub cpu: Option<String>,
    pub calls: Vec<String>,
    pub output: String,
    pub errors: Vec<String>,
    pub has_checks: bool,
    /// On a GPU, how many threads run the test, if more than one.
    pub threads: Option<u32>,
}

impl Directives {
    pub fn parse(source: &str) -> Result<Self> {
        let mut directives = Self::default();
        let comments =
            source.lines().map(str::trim).filter_map(|line| line.strip_prefix("; ").or(line.strip_prefix("// ")));
        for (key, value) in comments.filter_map(|comment| comment.split_once(':')) {
            if key.len() > 2 && key.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'-') {
                directives.add(key, value.trim())?;
            }
        }
        if directives.levels.is_empty() {
            directives.levels = LEVELS.map(String::from).into();
        }
        if directives.links.is_empty() {
            directives.links.push(Link::Pie);
        }
        Ok(directives)
    }

    fn add(&mut self, key: &str, value: &str) -> Result<()> {
        ensure!(!value.is_empty(), "{key} says nothing");
        let words = value.split_whitespace().map(String::from);
        match (key, value) {
            ("TARGETS", "all") => {}
            ("TARGETS", _) => {
                for name in words {
                    let mut known = TARGETS
                        .iter()
                        .map(|target| target.name)
                        .chain(GPUS.iter().map(|gpu| gpu.name))
                        .chain(["amdgpu"]);
                    ensure!(known.any(|known| known == name), "there is no target {name}");
                    self.targets.push(name);
                }
            }
            ("LEVELS", _) => self.levels.extend(words),
            ("FLAGS", _) => self.flags.extend(words),
            ("CLANG", _) => self.clang_flags.extend(words),
            ("LINK", _) => {
                for word in words {
                    self.links.push(match word.as_str() {
                        "pie" => Link::Pie,
                        "assembly" => Link::Assembly,
                        "fixed" => Link::Fixed,
                        "shared" => Link::Shared,
                        _ => bail!("LINK takes pie, assembly, fixed or shared, not {word}"),
                    });
                }
            }
            ("PEER", "object") => self.peer = Some(Peer::Object),
            ("PEER", "shared") => self.peer = Some(Peer::Shared),
            ("CPU", _) => self.cpu = Some(value.into()),
            ("THREADS", _) => self.threads = Some(value.parse()?),
            ("CALL", _) => self.calls.push(value.into()),
            ("OUTPUT", _) => self.output += &format!("{value}\n"),
            ("ERROR", _) => self.errors.push(value.into()),
            _ if key.starts_with("CHECK") => self.has_checks = true,
            _ => bail!("cannot understand `{key}: {value}`"),
        }
        Ok(())
    }
}
