//! A code generator for LLVM IR that stands in for `llc`.
//!
//! ```
//! use tercet::{Compiler, Options};
//!
//! let mut options = Options::default();
//! options.triple = Some("aarch64-linux-gnu".into());
//! let output = Compiler::new(options).compile(b"define i32 @seven() { ret i32 7 }")?;
//! assert!(String::from_utf8_lossy(&output.bytes).contains("mov\tw0, #7"));
//! # Ok::<(), tercet::Error>(())
//! ```
//!
//! This crate is the whole public interface. The `tercet-*` crates that it depends on are internal, and may change.

mod compiler;
mod error;
mod options;
mod triple;

pub use compiler::{Compiler, Output};
pub use error::Error;
pub use options::{FileType, FramePointer, Language, OptLevel, Options, Point, Relocation};
pub use tercet_codegen::{KernelResources, OccupancyLimit};
