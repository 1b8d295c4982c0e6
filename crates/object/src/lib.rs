//! Turns fragments of code and data into an ELF object or assembly text.
//!
//! Internal to tercet, and dependent on no other crate of it. Workers fill [`Fragment`]s independently; a writer then
//! merges them in order, and numbers the sections and symbols.

mod fragment;

pub use fragment::{Cfi, Fragment, Relocation, Target};
