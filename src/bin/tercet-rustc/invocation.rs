//! What cargo asks of rustc, and the flags that follow from it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use tercet_host::response;

const IS_NATIVE: bool = cfg!(all(target_arch = "aarch64", target_os = "linux"));

/// Each flag with its value. An option of `-C` goes by its own name, with no dash before it.
pub struct Invocation(Vec<(String, OsString)>);

impl Invocation {
    pub fn read(arguments: &[OsString]) -> Result<Self, String> {
        let mut words = Vec::new();
        for argument in arguments {
            let Some(path) = response::strip_prefix(argument, "@") else {
                words.push(argument.clone());
                continue;
            };
            let text = fs::read_to_string(&path).map_err(|error| format!("cannot read {path:?}: {error}"))?;
            words.extend(text.lines().map(OsString::from));
        }
        let split = |word: &OsStr| {
            let mut parts = word.as_encoded_bytes().splitn(2, |&byte| byte == b'=');
            (String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned(), parts.next().map(response::word))
        };
        let flags = words.iter().enumerate().filter_map(|(index, word)| {
            let next = || words.get(index + 1).cloned().unwrap_or_default();
            let option = match response::strip_prefix(word, "-C").or(response::strip_prefix(word, "--codegen=")) {
                _ if word == "-C" || word == "--codegen" => next(),
                _ if word == "-O" => "opt-level=3".into(),
                Some(option) => option,
                None => {
                    let (name, value) = split(word);
                    return name.starts_with('-').then(|| (name, value.unwrap_or_else(next)));
                }
            };
            let (name, value) = split(&option);
            Some((name.replace('_', "-"), value.unwrap_or("yes".into())))
        });
        Ok(Self(flags.collect()))
    }

    fn value(&self, name: &str) -> Option<&OsStr> {
        self.0.iter().rfind(|flag| flag.0 == name).map(|flag| &*flag.1)
    }

    /// The items of a flag that may be repeated, and may hold a list.
    fn items<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s str> {
        self.0
            .iter()
            .filter(move |flag| flag.0 == name)
            .filter_map(|flag| flag.1.to_str())
            .flat_map(|list| list.split(','))
    }

    fn is_on(&self, name: &str) -> Option<bool> {
        self.value(name).map(|value| !["no", "n", "off", "false"].iter().any(|off| value == *off))
    }

    /// Whether code is generated, and not for the build's own scripts and macros on a host that tercet has no code for.
    pub fn is_for_tercet(&self) -> Result<bool, String> {
        let emits = |kind| self.items("--emit").any(|item| item.split('=').next() == Some(kind));
        let (links, writes_code) = (emits("link") || self.value("--emit").is_none(), emits("asm") || emits("obj"));
        let is_question = ["--print", "--version", "-V", "--help"].iter().any(|name| self.value(name).is_some());
        match self.value("--target").map(OsStr::to_string_lossy) {
            _ if is_question || !(links || writes_code) => Ok(false),
            None if !IS_NATIVE => Ok(false),
            Some(target) if !(target.starts_with("aarch64-") && target.contains("-linux-")) => {
                Err(format!("the target {target} is not supported; use aarch64-unknown-linux-gnu"))
            }
            _ if writes_code => {
                Err("--emit=asm and --emit=obj are not supported; give tercet what --emit=llvm-bc writes".into())
            }
            _ if self.value("split-debuginfo").is_some_and(|kind| kind != "off")
                && self.is_on("debuginfo").is_some() =>
            {
                Err("split-debuginfo is not supported; set it to \"off\"".into())
            }
            _ => Ok(true),
        }
    }

    fn level(&self) -> Option<&OsStr> {
        self.value("opt-level").filter(|&level| level != "0")
    }

    pub fn linker(&self) -> OsString {
        self.value("linker").unwrap_or(if IS_NATIVE { "cc" } else { "aarch64-linux-gnu-gcc" }.as_ref()).into()
    }

    /// rustc now counts on the linker to finish optimizing, and these have it do all of that itself.
    pub fn rustc_flags(&self) -> Vec<String> {
        let mut flags = vec!["-Clinker-plugin-lto".to_owned()];
        // rustc goes by the linker's name, which it no longer sees.
        let linker = self.linker().to_string_lossy().into_owned();
        if linker.ends_with("ld") && self.value("linker-flavor").is_none() {
            flags.push(format!("-Clinker-flavor={}", if linker.ends_with("rust-lld") { "ld.lld" } else { "ld" }));
        }
        // With SVE, the optimizer would make scalable vectors.
        if self.value("target-cpu").or(self.value("target-feature")).is_some() {
            flags.push("-Ctarget-feature=-sve".into());
        }
        if self.value("lto").is_some_and(|kind| kind == "thin") {
            flags.push("-Clto=fat".into());
        }
        if let Some(level) = self.level()
            && self.is_on("lto") != Some(true)
            && self.is_on("linker-plugin-lto") != Some(true)
        {
            flags.extend(["-Cno-prepopulate-passes".into(), format!("-Cpasses=default<O{}>", level.display())]);
            // Nothing would be inlined from one unit into another.
            flags.extend(self.value("codegen-units").is_none().then(|| "-Ccodegen-units=1".into()));
        }
        flags
    }

    pub fn tercet_flags(&self) -> Vec<OsString> {
        let is_static = self.value("relocation-model").is_some_and(|model| model == "static");
        let mut flags = ["-filetype=obj", "-function-sections", "-data-sections"].map(String::from).to_vec();
        flags.push(if self.level().is_some() { "-O2" } else { "-O0" }.into());
        flags.push(format!("-relocation-model={}", if is_static { "static" } else { "pic" }));
        flags.extend(self.value("code-model").map(|model| format!("-code-model={}", model.display())));
        flags.extend(
            self.value("target-cpu").filter(|&cpu| cpu != "native").map(|cpu| format!("-mcpu={}", cpu.display())),
        );
        flags.into_iter().map(OsString::from).collect()
    }

    /// The archives that rustc writes, but for one whose bitcode a later link-time optimization may read.
    pub fn libraries(&self) -> Vec<PathBuf> {
        let name = ["--crate-name", "extra-filename"]
            .map(|part| self.value(part).unwrap_or_default().to_string_lossy())
            .concat();
        let folder = Path::new(self.value("--out-dir").unwrap_or_default());
        let extensions = self.items("--crate-type").filter_map(|kind| match kind {
            "lib" | "rlib" if self.is_on("embed-bitcode") == Some(false) => Some("rlib"),
            "staticlib" => Some("a"),
            _ => None,
        });
        let path =
            |extension| self.value("-o").map_or_else(|| folder.join(format!("lib{name}.{extension}")), Into::into);
        extensions.map(path).collect()
    }
}
