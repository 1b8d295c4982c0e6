//! Where a stand-in for another compiler works: a temporary folder, and the programs that it runs one after another.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Output, Stdio};
use std::{env, fs};

use crate::{diagnostic, interrupt, response};

/// Why a command ends early.
pub enum Failure {
    /// Still to be reported.
    Message(String),
    /// The exit status of a program that has said what is wrong.
    Status(u8),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl Failure {
    /// Says what is left to say, and gives the exit status.
    pub fn report(self, command: &str) -> u8 {
        match self {
            Self::Message(message) => {
                diagnostic::show(&diagnostic::plain(command, &message));
                1
            }
            Self::Status(status) => status,
        }
    }
}

pub fn exit_code(command: &str, outcome: Result<(), Failure>) -> ExitCode {
    ExitCode::from(outcome.map_or_else(|failure| failure.report(command), |()| 0))
}

/// Another of tercet's commands. They are installed side by side.
pub fn sibling(name: &str) -> Result<PathBuf, String> {
    let own = env::current_exe().map_err(|error| format!("cannot find this program's own file: {error}"))?;
    Ok(own.with_file_name(format!("{name}{}", env::consts::EXE_SUFFIX)))
}

/// Leaves the rest to another program, in this process where the system allows it.
pub fn hand_over(command: &mut Command) -> Result<(), Failure> {
    #[cfg(unix)]
    let ended = Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    let ended = command.status();
    let status = ended.map_err(|error| cannot_run(command, error))?;
    check(command, status)
}

fn cannot_run(command: &Command, error: io::Error) -> String {
    format!("cannot run {}: {error}", command.get_program().display())
}

/// The outcome that an exit status stands for.
pub fn check(command: &Command, status: ExitStatus) -> Result<(), Failure> {
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Failure::Status(u8::try_from(code).unwrap_or(1))),
        None if interrupt::is_pending() => Err(Failure::Status(1)),
        None => Err(format!("{} ended with {status}", command.get_program().display()).into()),
    }
}

/// An interrupt goes to the program that runs, and ends this process once the folder is gone.
pub struct Workshop {
    folder: tempfile::TempDir,
    _delay: interrupt::Delay,
}

impl Workshop {
    pub fn open() -> Result<Self, String> {
        let delay = interrupt::Delay::begin();
        let folder = tempfile::Builder::new().prefix("tercet-").tempdir();
        Ok(Self { folder: folder.map_err(|error| format!("cannot make a temporary folder: {error}"))?, _delay: delay })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A new file in the folder.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, String> {
        let path = self.folder().join(name);
        fs::write(&path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        Ok(path)
    }

    /// Runs a program to its end, and gives what it wrote to the streams that are piped.
    pub fn output(&self, command: &mut Command) -> Result<Output, Failure> {
        if interrupt::is_pending() {
            return Err(Failure::Status(1));
        }
        let child = match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ArgumentListTooLong => {
                let mut file = OsString::from("@");
                file.push(self.write("arguments", &response::join(command.get_args()))?);
                Command::new(command.get_program()).arg(file).spawn()
            }
            started => started,
        };
        let ended = child.and_then(|child| interrupt::forwarding(child.id(), || child.wait_with_output()));
        Ok(ended.map_err(|error| cannot_run(command, error))?)
    }

    pub fn run(&self, command: &mut Command) -> Result<(), Failure> {
        let status = self.output(command)?.status;
        check(command, status)
    }

    /// Like [`Self::run`], for a program that may leave its output half written.
    pub fn make(&self, command: &mut Command, output: &Path) -> Result<(), Failure> {
        let written = || fs::symlink_metadata(output).ok().filter(|facts| facts.is_file())?.modified().ok();
        let before = written();
        self.run(command).inspect_err(|_| {
            if written().is_some_and(|after| Some(after) != before) {
                let _ = fs::remove_file(output);
            }
        })
    }

    /// Runs tercet on a temporary file, which its messages call by the name of what it was made from.
    pub fn compile(&self, flags: &[OsString], input: &Path, origin: &OsStr, output: &Path) -> Result<(), Failure> {
        let mut tercet = Command::new(sibling("tercet")?);
        tercet.args(flags).arg("-o").arg(output).arg(input).stderr(Stdio::piped());
        // The message is taken apart below, and coloured here.
        tercet.env_remove("CLICOLOR_FORCE");
        let ended = self.output(&mut tercet)?;
        let (said, name) = (String::from_utf8_lossy(&ended.stderr), input.to_string_lossy());
        let said = match said.strip_prefix(&*name).and_then(|rest| rest.split_once(": error: ")) {
            // A line of that file would be taken for one of the origin.
            Some((_, rest)) => diagnostic::plain(&origin.to_string_lossy(), rest.lines().next().unwrap_or_default()),
            None => said.into_owned(),
        };
        match ended.status.success() {
            true => _ = io::stderr().write_all(said.as_bytes()),
            false => diagnostic::show(&said),
        }
        check(&tercet, ended.status)
    }
}
