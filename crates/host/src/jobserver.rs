//! A client of the jobserver of make, cargo and ninja: a pipe that holds a byte for each job that may still start.
//!
//! It never waits. A process has one job by right, and does without the others if they are taken.

use std::env;
use std::fs::File;
use std::io::{Read, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::SeqCst};

use crate::interrupt;

const MOST_TOKENS: usize = 256;

// These are statics so that a signal's handler can give the tokens back.
static PIPE: OnceLock<Option<File>> = OnceLock::new();
static TOKENS: [AtomicU8; MOST_TOKENS] = [const { AtomicU8::new(0) }; MOST_TOKENS];
static HELD: AtomicUsize = AtomicUsize::new(0);

/// The right to run some threads, until it is dropped. A process has one at a time.
pub struct Share {
    pub threads: usize,
}

impl Share {
    /// All that are wanted if there is no jobserver, and one if there is one that was not handed down.
    pub fn take(wanted: usize) -> Self {
        let Some(address) = (wanted > 1).then(address).flatten() else { return Self { threads: wanted.max(1) } };
        let Some(mut pipe) = PIPE.get_or_init(|| open(&address)).as_ref() else { return Self { threads: 1 } };
        let _delay = interrupt::Delay::begin();
        let mut tokens = [0; MOST_TOKENS];
        let count = pipe.read(&mut tokens[..MOST_TOKENS.min(wanted - 1)]).unwrap_or(0);
        TOKENS.iter().zip(&tokens[..count]).for_each(|(place, &token)| place.store(token, SeqCst));
        HELD.store(count, SeqCst);
        Self { threads: 1 + count }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        if HELD.load(SeqCst) > 0 {
            let _delay = interrupt::Delay::begin();
            give_back();
        }
    }
}

/// Safe in a signal's handler.
pub(crate) fn give_back() {
    if let (count @ 1.., Some(mut pipe)) = (HELD.swap(0, SeqCst), PIPE.get().and_then(Option::as_ref)) {
        let _ = pipe.write_all(&TOKENS.each_ref().map(|token| token.load(SeqCst))[..count]);
    }
}

fn address() -> Option<Vec<u8>> {
    let flags = ["CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS"].into_iter().find_map(env::var_os)?;
    // Variables follow the `--`, and of the flags before it the last one counts.
    let words = flags.as_encoded_bytes().split(|&byte| byte == b' ').take_while(|&word| word != b"--");
    let addresses =
        words.filter_map(|word| word.strip_prefix(b"--jobserver-auth=").or(word.strip_prefix(b"--jobserver-fds=")));
    addresses.last().map(<[u8]>::to_vec)
}

/// An inherited pipe is opened anew by its name, so that it can be made not to block for this process alone.
#[cfg(unix)]
fn open(address: &[u8]) -> Option<File> {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
    use std::path::{Path, PathBuf};

    let pipe_at = |path: &Path| Some(path.metadata().ok().filter(|facts| facts.file_type().is_fifo())?.ino());
    let path = match address.strip_prefix(b"fifo:") {
        Some(path) => PathBuf::from(std::ffi::OsStr::from_bytes(path)),
        None => {
            let (read, write) = str::from_utf8(address).ok()?.split_once(',')?;
            let path = |end: &str| Some(PathBuf::from(format!("/proc/self/fd/{}", end.parse::<u32>().ok()?)));
            // make names the descriptors even to commands for which it closes them, so they may be something else.
            path(read).filter(|read| pipe_at(read) == path(write).and_then(|write| pipe_at(&write)))?
        }
    };
    pipe_at(&path)?;
    File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path).ok()
}

#[cfg(not(unix))]
fn open(_: &[u8]) -> Option<File> {
    None
}
