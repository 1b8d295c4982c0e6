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
    pub pic: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    /// For functions that have no attribute of their own.
    pub frame_pointer: FramePointer,
    pub cpu: String,
    /// Each with its `+` or `-`.
    pub features: Vec<String>,
    pub verify: bool,
    pub print_after_all: bool,
    pub time_passes: bool,
    pub threads: usize,
}
