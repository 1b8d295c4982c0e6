//! Address spaces, by their numbers in the IR.

pub const FLAT: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const LOCAL: u32 = 3;
pub const CONSTANT: u32 = 4;
pub const PRIVATE: u32 = 5;
/// Constant memory with the upper half of its addresses left out.
pub const CONSTANT_32: u32 = 6;
/// A buffer's descriptor and an offset. Translation turns each access into a buffer instruction.
pub const FAT: u32 = 7;
/// Not an address, but the descriptor of a buffer.
pub const RESOURCE: u32 = 8;

pub fn exists(space: u32) -> bool {
    matches!(space, FLAT | GLOBAL | LOCAL | CONSTANT | PRIVATE | CONSTANT_32 | RESOURCE)
}

/// Whether an address in one space and an address in another can reach the same byte.
pub fn may_overlap(a: u32, b: u32) -> bool {
    a == b || a == FLAT || b == FLAT
}
