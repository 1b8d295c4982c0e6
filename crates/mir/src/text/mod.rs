//! Machine IR as text, in the form of LLVM's `.mir` files. `docs/mir.md` describes the format.
//!
//! One text serves both tools. What LLVM has no word for stands in comments: `#:` before a key of the header, and notes
//! or an `as:` behind an instruction.

mod dialect;
mod file;
mod header;
mod live_ins;
mod names;
mod print;
mod read;
mod spelling;
mod syntax;
mod vocabulary;
mod yaml;

pub use dialect::{Dialect, Export, Exporter, Extras, Plain, Surroundings};
pub use file::{Document, File, embed, is_machine_ir};
pub use names::Names;
pub(crate) use print::instruction;
pub use print::{Style, print};
pub use read::read;
pub use syntax::{Listing, Register, Statement, Term};
pub use vocabulary::Vocabulary;
pub use yaml::Record;

/// The version of the format that is written, and the only one that is read.
pub const FORMAT: u64 = 1;
