//! The reader for LLVM IR text.
//!
//! [`read`] first outlines the input, leaping over whatever stands in brackets. Every name is then known, so nothing
//! at module level is a forward reference. Bodies wait for [`decode`], and metadata until something asks for it.

mod attributes;
mod body;
mod calls;
mod constants;
mod cursor;
mod debug;
mod floats;
mod foreign;
mod globals;
mod instructions;
mod integers;
mod intrinsics;
mod keywords;
mod locals;
mod metadata;
mod modifiers;
mod node_words;
mod nodes;
mod outline;
mod parser;
mod symbols;
mod types;

pub(crate) use body::decode;
pub(crate) use globals::read;

use crate::debug::NodeId;
use crate::{GlobalId, Type};

/// What decoding a body needs from the rest of the input.
#[derive(Debug)]
pub(crate) struct Index<'a> {
    symbols: symbols::Symbols<'a>,
    /// The meaning of each type name.
    named_types: Vec<Type>,
    bodies: Vec<BodyPlace>,
    pub debug_units: Vec<NodeId>,
    /// By rising global.
    pub debug_attachments: Vec<(GlobalId, NodeId)>,
}

/// The offsets of a definition's `(`, of its `{` and of its end.
#[derive(Clone, Copy, Debug)]
struct BodyPlace {
    parameters: usize,
    open: usize,
    end: usize,
}

/// The buffers that one thread reuses from body to body.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    stacks: parser::Stacks,
    locals: locals::Locals,
    debug: debug::Buffers,
}
