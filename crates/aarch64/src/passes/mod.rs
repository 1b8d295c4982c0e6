//! The passes that only this target has.

mod allocate;
pub mod frame;
mod pair;
mod peephole;
mod prologue;
mod protect;
mod write_back;

pub use allocate::{Allocators, allocate};
pub use peephole::peephole;
pub use protect::protect_stack;
pub use write_back::merge_accesses;
