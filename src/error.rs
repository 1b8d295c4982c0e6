//! Why a module was not compiled.

use std::fmt;

/// Bad or unsupported input, or options that do not fit it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) tercet_ir::Error);

impl Error {
    /// The cause, with the name of the function or variable that it lies in.
    pub fn message(&self) -> &str {
        self.0.message()
    }

    /// The place, as a byte offset into a text input.
    pub fn offset(&self) -> Option<usize> {
        Some(self.0.position())
            .filter(|&position| position != tercet_ir::Position::UNKNOWN)
            .map(|position| position.0 as usize)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.message())
    }
}

impl std::error::Error for Error {}
