//! A test's folder, and the programs that run in it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new(name: &str) -> io::Result<Self> {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.replace("::", "/"));
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(Self(folder))
    }

    pub fn remove(self) -> io::Result<()> {
        fs::remove_dir_all(self.0)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        fs::read(self.path(name)).with_context(|| format!("cannot read {name}"))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        fs::write(self.path(name), contents).with_context(|| format!("cannot write {name}"))
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).stdin(Stdio::null());
        command
    }

    /// A command from a table: a program and its first arguments.
    pub fn tool(&self, words: &[&str]) -> Command {
        let mut command = self.command(words[0]);
        command.args(&words[1..]);
        command
    }
}

pub trait Run {
    /// Runs to the end, whatever the exit status.
    fn finish(&mut self) -> Result<Output>;

    /// Runs, demands success, and gives the standard output.
    fn succeed(&mut self) -> Result<Vec<u8>>;
}

impl Run for Command {
    fn finish(&mut self) -> Result<Output> {
        // Files, unlike pipes, need no reader while we wait.
        let folder = self.get_current_dir().context("the command has no folder")?;
        let (stdout, stderr) = (folder.join("stdout"), folder.join("stderr"));
        self.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let spawned = self.spawn();
        let mut child =
            spawned.with_context(|| format!("cannot start {} (`cargo xtask test` installs the tools)", line(self)))?;
        let start = Instant::now();
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(Output { status, stdout: fs::read(stdout)?, stderr: fs::read(stderr)? });
            }
            if start.elapsed() > PATIENCE {
                child.kill()?;
                child.wait()?;
                bail!("{} hangs", line(self));
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn succeed(&mut self) -> Result<Vec<u8>> {
        let Output { status, stdout, stderr } = self.finish()?;
        let complaint = String::from_utf8_lossy(&stderr[..stderr.len().min(3000)]);
        ensure!(status.success(), "{}\nfailed ({status}):\n{}", line(self), complaint.trim_end());
        Ok(stdout)
    }
}

fn line(command: &Command) -> String {
    let words: Vec<_> =
        [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy).collect();
    words.join(" ")
}
