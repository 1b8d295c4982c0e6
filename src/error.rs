//! Why a module was not compiled.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Bad or unsupported input, options that do not fit it, or a fault in tercet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    offset: usize,
    line: usize,
    column: usize,
}

impl Place {
    fn new(input: &[u8], offset: usize) -> Self {
        let before = &input[..offset.min(input.len())];
        let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before);
        let mut lines = before.rsplit(|&byte| byte == b'\n');
        let column = 1 + String::from_utf8_lossy(lines.next().unwrap_or_default()).chars().count();
        Self { offset, line: 1 + lines.count(), column }
    }
}

impl Error {
    /// The cause, with the name of the function or variable that it lies in.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The place, as a byte offset into a text input.
    pub fn offset(&self) -> Option<usize> {
        self.place.map(|place| place.offset)
    }

    /// The line of the place, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.place.map(|place| place.line)
    }

    /// The column of the place, counted in characters from 1.
    pub fn column(&self) -> Option<usize> {
        self.place.map(|place| place.column)
    }

    pub(crate) fn plain(message: String) -> Self {
        Self { message, place: None }
    }

    /// Does work on an input, and gives its error a place there. A panic becomes an error too.
    pub(crate) fn catch<T>(input: &[u8], work: impl FnOnce() -> tercet_ir::Result<T>) -> Result<T, Self> {
        // The work changes nothing that outlives it, so a panic leaves nothing half done.
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(result) => result.map_err(|error| {
                let position = Some(error.position()).filter(|&position| position != tercet_ir::Position::UNKNOWN);
                let place = position.map(|position| Place::new(input, position.0 as usize));
                Self { message: error.message().into(), place }
            }),
            Err(panic) => {
                let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                Err(Self::plain(format!("internal error: {}", cause.unwrap_or("no cause is given"))))
            }
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.message())
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use std::{panic, thread};

    use super::*;

    /// The pipeline hands a worker's panic to its caller in this way.
    fn panic_on_a_worker(number: usize) -> tercet_ir::Result<()> {
        thread::spawn(move || panic!("fault {number}")).join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    #[test]
    fn each_thread_gets_its_own_panic_as_an_error() {
        thread::scope(|scope| {
            for number in 0..16 {
                scope.spawn(move || {
                    let error = Error::catch(b"", || panic_on_a_worker(number)).unwrap_err();
                    assert_eq!((error.message(), error.line()), (&*format!("internal error: fault {number}"), None));
                });
            }
        });
    }
}
