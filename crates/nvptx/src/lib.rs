//! The NVPTX target: PTX text for NVIDIA's GPUs, with 64-bit or 32-bit addresses.
//!
//! PTX has as many registers as a function needs, so the pipeline ends before register allocation. Internal to tercet.
//! It may depend on every shared crate, and on no other target.

mod abi;
mod emit;
mod image;
mod instructions;
mod legalize;
mod machine;
mod passes;
mod select;
mod space;
mod subtarget;

use std::sync::Arc;

use tercet_codegen::passes::{combine, split_offsets};
use tercet_codegen::{Compiled, Format, Pass, Pipeline, Settings, Shared, translate};
use tercet_ir::{Error, Module, Result};

use self::emit::Names;
use self::legalize::Intrinsics;
use self::subtarget::Subtarget;

pub const DATA_LAYOUT_64: &str = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";
pub const DATA_LAYOUT_32: &str = "e-p:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";

/// What is settled for the whole module before any function is compiled.
struct Nvptx {
    subtarget: Subtarget,
    names: Names,
    intrinsics: Intrinsics,
}

/// What a worker keeps beside its context.
struct State {
    target: Arc<Nvptx>,
    spaces: passes::address_spaces::Buffers,
    sums: Vec<passes::disjoint_terms::Sum>,
    emitter: emit::Buffers,
}

const TRANSLATE: Pass<State> = Pass { name: "irtranslator", run: |cx, _| translate(cx) };
const SELECT: Pass<State> =
    Pass { name: "instruction-select", run: |cx, state| select::select(cx, &state.target.subtarget) };
const EMIT: Pass<State> = Pass { name: "emit", run: |cx, state| emit::emit(cx, &state.target, &mut state.emitter) };

/// A pass that cannot fail.
macro_rules! simple {
    ($name:literal, |$cx:ident, $state:pat_param| $run:expr) => {
        Pass { name: $name, run: |$cx, $state| Ok($run) }
    };
}

const PIPELINE: Pipeline<State> = Pipeline {
    optimized: &[
        TRANSLATE,
        simple!("infer-address-spaces", |cx, state| {
            passes::address_spaces::infer(cx, &state.target.subtarget, &mut state.spaces)
        }),
        simple!("reassociate", |cx, state| passes::disjoint_terms::reassociate(cx, &mut state.sums)),
        simple!("split-offsets", |cx, _| split_offsets(cx)),
        simple!("combine", |cx, _| combine(cx)),
        SELECT,
        simple!("load-store-vectorizer", |cx, _| passes::vectorize::vectorize(cx)),
        EMIT,
    ],
    quick: &[TRANSLATE, SELECT, EMIT],
};

/// `opencl` says that the code is for the OpenCL driver, whose kernels may be given pointers into any address space.
pub fn compile(module: &Module<'_>, settings: &Settings, opencl: bool) -> Result<Compiled> {
    if settings.format == Format::Object {
        return Err(Error::new("NVPTX has no object files; use -filetype=asm, and give the PTX to ptxas"));
    }
    let subtarget = Subtarget::new(module, settings, opencl)?;
    let variables = emit::Variables::new(module)?;
    let names = Names::new(module, &variables)?;
    let target = Arc::new(Nvptx { subtarget, names, intrinsics: Intrinsics::new(module) });
    tercet_codegen::compile(
        &Shared::new(module, settings, &*target).with_debug_information(),
        &PIPELINE,
        || State { target: target.clone(), spaces: Default::default(), sums: Vec::new(), emitter: Default::default() },
        |fragments| emit::merge(module, &target, &variables, fragments),
    )
}
