//! How a module is to be compiled, with every default settled.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Object,
}

/// Which functions keep a frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FramePointer {
    None,
    NonLeaf,
    All,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub optimize: bool,
    pub format: Format,
    /// With [`Format::Object`]: linked, as a GPU's driver loads it.
    pub loadable: bool,
    pub code_object_version: Option<u32>,
    /// Whether `llvm.fmuladd` may be fused.
    pub contracts: bool,
    pub pic: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    /// For functions that have no attribute of their own.
    pub frame_pointer: FramePointer,
    pub cpu: String,
    /// Each with its `+` or `-`.
    pub features: Vec<String>,
    pub verify: bool,
    pub steps: Steps,
    pub time_passes: bool,
    pub threads: usize,
}

/// A place in the pipeline. A pass is given by its name, and a later one of the same name as `name,1`.
#[derive(Clone, Debug)]
pub enum Point {
    Before(String),
    After(String),
}

/// Which passes run, and what is shown of them.
#[derive(Clone, Debug, Default)]
pub struct Steps {
    /// The input, if it is machine IR.
    pub machine_ir: Option<String>,
    /// If there are any, these run in place of the pipeline.
    pub only: Vec<String>,
    pub start: Option<Point>,
    pub stop: Option<Point>,
    pub print: Vec<Point>,
    pub print_before_all: bool,
    pub print_after_all: bool,
    /// If there are any, only these functions are printed to the log.
    pub printed_functions: Vec<String>,
    pub simplify: bool,
    /// The output is a list of the passes.
    pub list: bool,
}
