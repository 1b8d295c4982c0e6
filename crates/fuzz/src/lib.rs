//! Random campaigns that look for faults in tercet; `docs/fuzzing.md` says how to run them.
//!
//! It calls the compiler and the simulator as libraries. No crate of the product depends on it.

pub mod campaigns;
pub mod case;
pub mod evaluate;
pub mod generate;
pub mod mutants;
pub mod program;
mod qemu;
pub mod session;
pub mod subject;
mod tool;
