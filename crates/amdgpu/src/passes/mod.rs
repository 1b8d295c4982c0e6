//! The target's own passes.

pub mod accumulators;
pub mod allocate;
pub mod banks;
mod data_flow;
pub mod dead;
pub mod delays;
pub mod dpp;
pub mod dual;
pub mod frame;
pub mod halves;
pub mod hazards;
pub mod join;
pub mod lanes;
pub mod offsets;
mod origin;
pub mod pack;
pub mod promote;
pub mod schedule;
pub mod sdwa;
pub mod shrink;
pub mod tuples;
pub mod vectorize;
pub mod waits;
