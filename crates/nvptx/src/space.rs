//! Address spaces, by their numbers in the IR.

use tercet_ir::{Global, GlobalKind};

pub const GENERIC: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;
pub const CONSTANT: u32 = 4;
pub const LOCAL: u32 = 5;
/// The shared memory of all blocks in a cluster.
pub const CLUSTER: u32 = 7;
pub const PARAM: u32 = 101;

/// What an instruction or a declaration says for a space, if PTX has it.
pub fn suffix(space: u32) -> Option<&'static str> {
    Some(match space {
        GENERIC => "",
        GLOBAL => ".global",
        SHARED => ".shared",
        CONSTANT => ".const",
        LOCAL => ".local",
        CLUSTER => ".shared::cluster",
        PARAM => ".param",
        _ => return None,
    })
}

/// Whether another thread can write to the space, so that volatile and atomic accesses mean something in it.
pub fn is_contended(space: u32) -> bool {
    matches!(space, GENERIC | GLOBAL | SHARED | CLUSTER)
}

/// Whether an address in one space and an address in another can reach the same byte.
pub fn may_overlap(a: u32, b: u32) -> bool {
    match (a.min(b), a.max(b)) {
        (GENERIC, other) => other != PARAM,
        (SHARED, CLUSTER) => true,
        _ => a == b,
    }
}

/// Whether this is a variable with a generic address. It lies in global memory.
pub fn is_generic_variable(global: &Global<'_>) -> bool {
    global.address_space == GENERIC && matches!(global.kind, GlobalKind::Variable(_))
}
