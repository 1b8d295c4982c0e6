//! Writes an output file so that it is never seen half written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_with(path, |file| file.write_all(bytes))
}

fn write_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let Some(target) = replaceable_target(path)? else { return fill(&mut File::create(path)?) };
    let directory = target.parent().unwrap_or(Path::new(""));
    let _delay = crate::interrupt::Delay::begin();
    // Opened here, not by `tempfile`, so that it gets the permissions of any new file.
    let mut temporary =
        tempfile::Builder::new().prefix(".tercet-").make_in(directory, |name| File::create_new(name))?;
    fill(temporary.as_file_mut())?;
    if crate::interrupt::is_pending() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    temporary.persist(&target).map(drop).map_err(|failure| failure.error)
}

/// The file that a path leads to, which need not exist yet; `None` if a rename must not replace it.
fn replaceable_target(path: &Path) -> io::Result<Option<PathBuf>> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let kind = match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Some(path)),
            found => found?.file_type(),
        };
        if !kind.is_symlink() {
            return Ok(kind.is_file().then_some(path));
        }
        let directory = path.parent().unwrap_or(Path::new(""));
        // A link such as /dev/stdout stands for an open descriptor, whose owner would not see a new file.
        if directory.canonicalize().is_ok_and(|real| real.starts_with("/proc")) {
            return Ok(None);
        }
        path = directory.join(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{FileTypeExt, symlink};

    use super::*;

    #[test]
    fn replaces_a_file_with_a_normal_new_one() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.o");
        fs::write(&path, "the old output").unwrap();
        let normal = fs::metadata(&path).unwrap().permissions();
        write_file(&path, b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::metadata(&path).unwrap().permissions(), normal);
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }

    #[test]
    fn a_failure_leaves_the_old_file_and_no_other() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.o");
        fs::write(&path, "old").unwrap();
        let error = write_with(&path, |file| file.write_all(b"half").and(Err(io::ErrorKind::StorageFull.into())));
        assert_eq!(error.unwrap_err().kind(), io::ErrorKind::StorageFull);
        assert!(write_file(&directory.path().join("missing/a.o"), b"new").is_err());
        assert!(write_file(directory.path(), b"new").is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }

    /// The test runs itself in a second process, which is interrupted in the middle of a write.
    #[test]
    fn an_interrupt_leaves_the_old_file_and_no_other() {
        use std::os::unix::process::ExitStatusExt;
        use std::process::{self, Command};
        if let Some(path) = std::env::var_os("INTERRUPTED_OUTPUT") {
            let _ = write_with(path.as_ref(), |file| {
                Command::new("sh").args(["-c", &format!("kill -TERM {}", process::id())]).status()?;
                while !crate::interrupt::is_pending() {
                    std::thread::yield_now();
                }
                file.write_all(b"half")
            });
            return std::thread::sleep(std::time::Duration::from_secs(10));
        }
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.o");
        fs::write(&path, "old").unwrap();
        let mut second = Command::new(std::env::current_exe().unwrap());
        let status = second.arg("an_interrupt_leaves").env("INTERRUPTED_OUTPUT", &path).output().unwrap().status;
        assert_eq!((status.signal(), fs::read(&path).unwrap()), (Some(libc::SIGTERM), b"old".into()));
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }

    #[test]
    fn follows_symbolic_links_even_to_a_missing_file() {
        let directory = tempfile::tempdir().unwrap();
        let path = |name: &str| directory.path().join(name);
        symlink("second", path("first")).unwrap();
        symlink("real", path("second")).unwrap();
        for bytes in [b"one", b"two"] {
            write_file(&path("first"), bytes).unwrap();
            assert_eq!(fs::read(path("real")).unwrap(), bytes);
        }
        assert!(path("first").is_symlink() && path("second").is_symlink());
        symlink("loop", path("loop")).unwrap();
        assert!(write_file(&path("loop"), b"x").is_err());
    }

    #[test]
    fn writes_into_a_pipe() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        let reader = std::thread::spawn({
            let path = path.clone();
            || fs::read(path).unwrap()
        });
        write_file(&path, b"through").unwrap();
        assert!(fs::metadata(&path).unwrap().file_type().is_fifo());
        assert_eq!(reader.join().unwrap(), b"through");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn writes_through_an_open_descriptor() {
        use std::os::fd::AsRawFd;
        let file = tempfile::NamedTempFile::new().unwrap();
        write_file(Path::new(&format!("/dev/fd/{}", file.as_raw_fd())), b"seen").unwrap();
        assert_eq!(io::read_to_string(file).unwrap(), "seen");
    }
}
