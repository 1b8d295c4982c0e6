//! What a caller can choose.

use std::num::NonZeroUsize;

/// How hard to optimize. `O1` to `O3` are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    O0,
    O1,
    #[default]
    O2,
    O3,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    #[default]
    Assembly,
    Object,
    /// Compile, and keep nothing.
    Null,
    /// An AMDGPU code object that is ready to load.
    Hsaco,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relocation {
    Static,
    Pic,
}

/// Which functions keep a frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FramePointer {
    None,
    NonLeaf,
    All,
}

/// The options of a [`crate::Compiler`]. Start from `Options::default()`, which has llc's defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Takes the place of the module's target triple.
    pub triple: Option<String>,
    /// Takes the place of the triple's architecture.
    pub arch: Option<String>,
    pub cpu: Option<String>,
    /// Each with its sign, such as `+lse`.
    pub features: Vec<String>,
    pub level: OptLevel,
    pub file_type: FileType,
    /// Static if none is given.
    pub relocation: Option<Relocation>,
    /// Puts each function in a section of its own.
    pub function_sections: bool,
    /// Puts each variable in a section of its own.
    pub data_sections: bool,
    /// For functions without a `"frame-pointer"` attribute.
    pub frame_pointer: Option<FramePointer>,
    /// The version of AMDGPU's code object format, for a module that names none.
    pub code_object_version: Option<u32>,
    /// Checks machine IR after every pass, and the register allocation.
    pub verify: bool,
    /// Logs machine IR after every pass.
    pub print_after_all: bool,
    /// Logs the time that each pass takes.
    pub time_passes: bool,
    /// The most threads to use; all cores if none is given. The output does not depend on it.
    pub threads: Option<NonZeroUsize>,
}
