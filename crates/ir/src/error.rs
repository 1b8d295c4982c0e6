//! The error that every stage reports.

/// A byte offset into a text module. Bitcode has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position(pub u32);

impl Position {
    pub const UNKNOWN: Self = Self(u32::MAX);
}

/// Bad or unsupported input. Boxed, so that a `Result` stays in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(Position, String)>);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new((Position::UNKNOWN, message.into())))
    }

    /// Gives the error a place, unless it has one.
    #[cold]
    pub fn at(mut self, position: Position) -> Self {
        if self.0.0 == Position::UNKNOWN {
            self.0.0 = position;
        }
        self
    }

    /// Names the function or variable that the error lies in, if that has a name.
    #[cold]
    pub fn within(mut self, name: &[u8]) -> Self {
        if !name.is_empty() {
            self.0.1 = format!("in @{}: {}", String::from_utf8_lossy(name).escape_debug(), self.0.1);
        }
        self
    }

    pub fn position(&self) -> Position {
        self.0.0
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }
}
