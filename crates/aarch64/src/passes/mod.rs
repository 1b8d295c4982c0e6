//! The passes that only this target has.

mod allocate;
pub mod frame;
mod pair;
mod peephole;
mod prologue;
mod write_back;

pub use allocate::allocate;
pub use peephole::peephole;
pub use write_back::merge_accesses;
