//! What a compiled function says about its source. Nodes of debug metadata are plain numbers here, and zero is none.

use std::ops::Range;

#[derive(Debug, Default)]
pub struct Source {
    pub subprogram: u64,
    pub code_bytes: u32,
    /// By rising offset. The code before the first is the prologue.
    pub rows: Vec<Row>,
    /// Those of one variable stand together.
    pub homes: Vec<Home>,
    /// The DWARF expressions of the homes.
    pub expressions: Vec<u8>,
}

/// The location of the code from an offset on.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub offset: u32,
    pub line: u32,
    pub column: u32,
    pub scope: u64,
    pub inlined_at: u64,
}

/// Where some bits of a variable are while some code runs.
#[derive(Clone, Debug)]
pub struct Home {
    pub variable: u64,
    pub inlined_at: u64,
    /// [`Self::ALL`] for the whole variable.
    pub bits: Range<u32>,
    /// [`Self::ALL`] for the whole function.
    pub code: Range<u32>,
    /// Empty if the variable is nowhere.
    pub expression: Range<u32>,
}

impl Home {
    pub const ALL: Range<u32> = 0..u32::MAX;
}
