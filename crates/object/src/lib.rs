//! Turns fragments of code and data into an ELF object or assembly text.
//!
//! Internal to tercet, and dependent on no other crate of it. Workers fill [`Fragment`]s independently; a writer then
//! merges them in order, and numbers the sections and symbols.

pub mod assembly;
mod data;
pub mod dwarf;
mod elf;
mod file;
mod fragment;
pub mod leb128;
mod machine;
mod object;
mod text;

pub use data::{Data, Reference};
pub use file::zeroed_file;
pub use fragment::{Cfi, Fragment, Handlers, Relocation, Target};
pub use machine::{AARCH64, Machine, Unwinding};
pub use object::{
    Binding, Contents, Definition, Error, Group, Object, Section, SectionKind, Symbol, SymbolKind, Visibility,
};
pub use text::Names;
