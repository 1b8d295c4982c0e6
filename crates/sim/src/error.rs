//! Why code could not be loaded, or why a run stopped.

use std::fmt;

/// A fault in the code, in the launch, or in what a thread did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The line of the code's text, counted from 1.
    pub line: Option<u32>,
    /// The cause; for a fault in a run, also the instruction and the thread.
    pub message: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }

    pub(crate) fn at(line: u32, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(formatter, "line {line}: ")?;
        }
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
