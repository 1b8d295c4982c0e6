//! What a caller can choose.

use std::num::NonZeroUsize;
use std::sync::Arc;

/// How hard to optimize.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// Quick code, for debugging.
    O0,
    /// As `O2`.
    O1,
    /// Optimized code.
    #[default]
    O2,
    /// As `O2`.
    O3,
}

/// What the output is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// Assembly text, or PTX.
    #[default]
    Assembly,
    /// A relocatable ELF object.
    Object,
    /// Compile, and keep nothing.
    Null,
    /// An AMDGPU code object that is ready to load.
    Hsaco,
}

/// Where the code may be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relocation {
    /// For a program at a fixed address.
    Static,
    /// Position-independent code.
    Pic,
}

/// Which functions keep a frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FramePointer {
    /// Only those that need one.
    None,
    /// Those that make calls, too.
    NonLeaf,
    /// Every function.
    All,
}

/// What the input is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// LLVM IR, as text or bitcode.
    Ir,
    /// Machine IR, as in a `.mir` file.
    Mir,
}

impl Language {
    /// What an input looks like.
    pub fn of(input: &[u8]) -> Self {
        if tercet_mir::text::is_machine_ir(input) { Self::Mir } else { Self::Ir }
    }
}

/// A place in the target's list of passes, by a pass's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Point {
    /// Just before the pass.
    Before(String),
    /// Just after the pass.
    After(String),
}

/// The options of a [`crate::Compiler`]. Start from `Options::default()`, which has llc's defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Takes the place of the module's target triple.
    pub triple: Option<String>,
    /// Takes the place of the triple's architecture.
    pub arch: Option<String>,
    /// The processor, such as `neoverse-n1`, `sm_90` or `gfx942`.
    pub cpu: Option<String>,
    /// Each with its sign, such as `+lse`.
    pub features: Vec<String>,
    /// `O2` by default.
    pub level: OptLevel,
    /// Assembly text by default.
    pub file_type: FileType,
    /// Static if none is given.
    pub relocation: Option<Relocation>,
    /// Puts each function in a section of its own.
    pub function_sections: bool,
    /// Puts each variable in a section of its own.
    pub data_sections: bool,
    /// For functions without a `"frame-pointer"` attribute.
    pub frame_pointer: Option<FramePointer>,
    /// Rounds the product of `llvm.fmuladd` before the sum, as `-fp-contract=off` asks.
    pub separate_multiply_add: bool,
    /// The version of AMDGPU's code object format, for a module that names none.
    pub code_object_version: Option<u32>,
    /// Modules, as bitcode or text, from which to take what the input declares but does not define, as
    /// `--link-bitcode` does. An error in one starts with `in library N: `, counted from 1.
    pub libraries: Vec<Arc<[u8]>>,
    /// Checks machine IR after every pass, and the register allocation.
    pub verify: bool,
    /// Logs machine IR after every pass.
    pub print_after_all: bool,
    /// Logs machine IR before every pass.
    pub print_before_all: bool,
    /// Logs machine IR at these places.
    pub print: Vec<Point>,
    /// If there are any, only the functions with these names are logged.
    pub print_functions: Vec<String>,
    /// Leaves out of machine IR what a reader can work out.
    pub simplify_mir: bool,
    /// If none is given, the input's content tells.
    pub language: Option<Language>,
    /// Where an input of machine IR goes on; by default, where it stopped.
    pub start: Option<Point>,
    /// Where to stop. The output is then machine IR.
    pub stop: Option<Point>,
    /// If there are any, only these passes run, and the output is machine IR. `none` names no pass.
    pub run_passes: Vec<String>,
    /// Logs the time that each pass takes.
    pub time_passes: bool,
    /// The most threads to use; all cores if none is given. The output does not depend on it.
    pub threads: Option<NonZeroUsize>,
}
