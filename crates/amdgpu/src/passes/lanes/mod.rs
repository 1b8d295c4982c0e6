//! Control flow in which the lanes of a wave part ways.
//!
//! Until the VGPRs are allocated, a function keeps the branches that each single lane follows. That is the right graph
//! for VGPRs, so no block or phi is added for their sake. [`linearize`] then makes the graph that the wave follows, on
//! which the SGPRs are allocated.

mod linearize;
mod loops;
mod route;
mod uniformity;
mod waterfall;

pub use linearize::linearize;
pub use loops::shape_loops;
pub use route::Route;
pub use uniformity::classify;
