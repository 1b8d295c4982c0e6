//! A folder with a copy of `project/`, and a shell that finds the commands just built.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const MODULE: &str = "target triple = \"aarch64-linux-gnu\"\ndefine i32 @seven() {\n  ret i32 7\n}\n";

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let (bin, scripts) = (sandbox.path("../bin"), Path::new(ROOT).join("tests/commands/scripts"));
        ["work", "bin", "tmp"].iter().for_each(|name| fs::create_dir(sandbox.0.path().join(name)).unwrap());
        for built in
            [env!("CARGO_BIN_EXE_tercet-cc"), env!("CARGO_BIN_EXE_tercet-cxx"), env!("CARGO_BIN_EXE_tercet-rustc")]
        {
            fs::hard_link(built, bin.join(Path::new(built).file_name().unwrap())).unwrap();
        }
        symlink(env!("CARGO_BIN_EXE_tercet"), bin.join("real-tercet")).unwrap();
        ["tercet", "interrupted-linker"].iter().for_each(|name| symlink(scripts.join(name), bin.join(name)).unwrap());
        sandbox
    }

    pub fn with_project() -> Self {
        let sandbox = Self::new();
        sandbox.run("cp -R \"$ROOT\"/tests/commands/project/* .");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// The time limit is only there to turn a hang into a failure.
    pub fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("timeout");
        shell.args(["200", "env", "--default-signal", "bash", "-ec", script]);
        shell.current_dir(self.path("")).stdin(Stdio::null());
        let path = format!("{}:{}", self.0.path().join("bin").display(), std::env::var("PATH").unwrap());
        shell.envs([("PATH", &*path), ("ROOT", ROOT), ("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu"), ("TERM", "xterm")]);
        shell.env("TMPDIR", self.0.path().join("tmp")).env("TERCET_CLANG", "clang-22");
        let builds = ["CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS", "CARGO_TARGET_DIR", "RUSTFLAGS", "LD_LIBRARY_PATH"];
        for name in builds.into_iter().chain(["CARGO_PROFILE_DEV_DEBUG", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"]) {
            shell.env_remove(name);
        }
        shell
    }

    #[track_caller]
    fn finish(&self, script: &str, wanted: i32) -> [String; 2] {
        let Output { status, stdout, stderr } = self.shell(script).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(status.code(), Some(wanted), "{script}\n{stdout}{stderr}");
        [stdout, stderr]
    }

    /// Demands success, and gives the standard output.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let [stdout, _] = self.finish(script, 0);
        stdout
    }

    /// Demands exit status 1 with these words in the message, and gives the message.
    #[track_caller]
    pub fn fail(&self, script: &str, words: &str) -> String {
        let [_, stderr] = self.finish(script, 1);
        assert!(stderr.contains(words), "{script}\n{stderr}");
        stderr
    }

    /// The command lines that tercet has got since the last time that this was asked.
    pub fn calls(&self) -> Vec<String> {
        let log = fs::read(self.path("../bin/calls")).unwrap_or_default();
        self.write("../bin/calls", "");
        String::from_utf8_lossy(&log).lines().map(Into::into).collect()
    }

    #[track_caller]
    pub fn assert_no_litter(&self) {
        assert_eq!(self.run("find ../tmp -mindepth 1; find . -name '.tercet-*' -o -name '*.tmp'"), "");
    }
}

/// The first block of commands under a heading of a page of `docs/`.
pub fn documented(page: &str, heading: &str) -> String {
    let text = fs::read_to_string(Path::new(ROOT).join("docs").join(page)).unwrap();
    let (_, section) = text.split_once(&format!("# {heading}\n")).unwrap();
    section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0.into()
}
