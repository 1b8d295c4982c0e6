//! The target's own passes.

pub mod allocate;
pub mod banks;
mod data_flow;
pub mod dead;
pub mod frame;
pub mod hazards;
pub mod lanes;
pub mod sdwa;
pub mod shrink;
pub mod tuples;
pub mod vectorize;
pub mod waits;
