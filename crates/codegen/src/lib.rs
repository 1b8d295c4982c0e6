//! What all targets share: the frame around a module, the pipeline, translation and the target-independent passes.
//!
//! Internal to tercet. It depends on `tercet-ir`, `tercet-mir` and `tercet-object`, and learns about a target only
//! through [`Target`].

mod context;
pub mod output;
pub mod passes;
mod pipeline;
mod resources;
mod settings;
mod target;
pub mod template;
mod translate;

pub use context::{Context, Shared};
pub use pipeline::{Compiled, Pass, Pipeline, compile, distrusting};
pub use resources::{KernelResources, OccupancyLimit};
pub use settings::{Format, FramePointer, Point, Settings, Steps};
pub use target::{Assembly, Atomic, CallSite, Callee, Passed, Rules, Target, TargetIntrinsic, Unwinding};
pub use translate::{
    Extend, Leaf, Parts, Simd, Translator, VectorIdiom, is_type_suffix, translate, unsupported, updated_value,
};
