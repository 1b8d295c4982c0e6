//! The programs, whose C sources come inside published crates, and their bitcode.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{cache, own_file};
use crate::process::{cargo, read, run};

pub struct Program {
    /// Its workload is the file of this name in `xtask/bench`.
    pub name: &'static str,
    package: &'static str,
    version: &'static str,
    /// C files, or folders of them, within the crate.
    sources: &'static [&'static str],
    flags: &'static [&'static str],
}

pub const PROGRAMS: &[Program] = &[
    Program {
        name: "sqlite",
        package: "libsqlite3-sys",
        version: "0.41.0",
        sources: &["sqlite3/sqlite3.c"],
        flags: &["-Isqlite3", "-DSQLITE_OMIT_LOAD_EXTENSION"],
    },
    Program {
        name: "lua",
        package: "lua-src",
        version: "551.1.1",
        sources: &["lua-5.4.9"],
        // Without its random seeds, every run executes the same instructions.
        flags: &["-Ilua-5.4.9", "-DLUA_USE_POSIX", "-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0"],
    },
    Program {
        name: "zstd",
        package: "zstd-sys",
        version: "2.2.1",
        sources: &["zstd/lib/common", "zstd/lib/compress", "zstd/lib/decompress"],
        flags: &["-Izstd/lib"],
    },
    Program {
        name: "bzip2",
        package: "bzip2-sys",
        version: "0.1.13",
        sources: &[
            "bzip2-1.0.8/blocksort.c",
            "bzip2-1.0.8/bzlib.c",
            "bzip2-1.0.8/compress.c",
            "bzip2-1.0.8/crctable.c",
            "bzip2-1.0.8/decompress.c",
            "bzip2-1.0.8/huffman.c",
            "bzip2-1.0.8/randtable.c",
        ],
        flags: &["-Ibzip2-1.0.8"],
    },
];

const CLANG_FLAGS: &[&str] =
    &["--target=aarch64-linux-gnu", "-w", "-c", "-emit-llvm", "-fno-vectorize", "-fno-slp-vectorize"];

impl Program {
    pub fn named(name: &str) -> Result<&'static Self> {
        PROGRAMS.iter().find(|program| program.name == name).with_context(|| format!("there is no program {name:?}"))
    }

    /// The folder with the crate's files.
    fn fetch(&self) -> Result<PathBuf> {
        let Self { package, version, .. } = self;
        let folder = cache(&format!("sources/{package}-{version}"))?;
        let unpacked = folder.join("unpacked");
        if !unpacked.exists() {
            let manifest = format!(
                "[package]\nname = \"fetch\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n\
                 [dependencies]\n{package} = {{ version = \"={version}\", default-features = false }}\n"
            );
            fs::write(folder.join("Cargo.toml"), manifest)?;
            fs::write(folder.join("lib.rs"), "")?;
            read(cargo().current_dir(&folder).args(["vendor", "--quiet", "--respect-source-config"]))?;
            fs::rename(folder.join("vendor").join(package), &unpacked)?;
        }
        Ok(unpacked)
    }

    /// One bitcode file for each C file, made if the cache lacks it.
    pub fn modules(&self, level: &str) -> Result<Vec<PathBuf>> {
        let root = self.fetch()?;
        let mut sources = vec![own_file(&format!("{}.c", self.name))];
        for path in self.sources.iter().map(|source| root.join(source)) {
            if path.is_dir() {
                sources.extend(fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?);
            } else {
                sources.push(path);
            }
        }
        sources.retain(|source| source.extension().is_some_and(|extension| extension == "c"));
        sources.sort();
        let shared = (read(Command::new("clang-22").arg("--version"))?, fs::read(own_file("corpus.h"))?, self.version);
        let folder = cache(&format!("bitcode/{}{level}", self.name))?;
        let emit = |source: &PathBuf| {
            let mut key = DefaultHasher::new();
            (&shared, CLANG_FLAGS, self.flags, fs::read(source)?).hash(&mut key);
            let stem = source.file_stem().unwrap_or_default().display();
            let module = folder.join(format!("{stem}-{:016x}.bc", key.finish()));
            // clang renames its output into place, so an interrupted run leaves none.
            if !module.exists() {
                let mut clang = Command::new("clang-22");
                run(clang
                    .current_dir(&root)
                    .args(CLANG_FLAGS)
                    .args(self.flags)
                    .args([level, "-o"])
                    .args([&module, source]))?;
            }
            Ok(module)
        };
        sources.iter().map(emit).collect()
    }
}

/// The text is streamed because a child's peak memory starts from ours.
pub fn count_instructions(module: &Path) -> Result<u64> {
    let mut child = Command::new("llvm-dis-22").arg(module).args(["-o", "-"]).stdout(Stdio::piped()).spawn()?;
    let mut count = 0;
    for line in BufReader::new(child.stdout.take().context("no pipe")?).split(b'\n') {
        // The cases of a switch are indented further, and a bracket ends them.
        count += u64::from(matches!(line?[..], [b' ', b' ', b'%' | b'a'..=b'z', ..]));
    }
    ensure!(child.wait()?.success(), "llvm-dis-22 cannot read {}", module.display());
    Ok(count)
}
