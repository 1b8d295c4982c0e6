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
//! The cargo features `aarch64`, `amdgpu` and `nvptx` each bring one target, and are all on by default.
//!
//! This crate is the whole public interface. The `tercet-*` crates that it depends on are internal, and may change.

#![warn(missing_docs)]

#[cfg(not(any(feature = "aarch64", feature = "amdgpu", feature = "nvptx")))]
compile_error!("tercet needs a target: turn on one of the features aarch64, amdgpu and nvptx");

mod compiler;
mod error;
mod libraries;
mod named_options;
mod options;
mod triple;

pub use compiler::{Compiler, Output};
pub use error::Error;
pub use options::{FileType, FramePointer, Language, OptLevel, Options, Point, Relocation};
pub use tercet_codegen::{KernelResources, OccupancyLimit};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
