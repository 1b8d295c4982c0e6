//! The AMDGPU target: code objects for AMD's GPUs, from gfx6 to gfx12.
//!
//! Internal to tercet. It may depend on every shared crate, and on no other target.

mod abi;
mod controls;
mod dialect;
mod emit;
mod instruction;
mod legalize;
mod machine;
mod occupancy;
mod passes;
mod pseudo;
mod select;
mod space;
mod subtarget;

use std::sync::Arc;

use tercet_codegen::passes::{
    combine, hoist, keep_order, place_blocks, share_slots, sink, skip_empty_blocks, split_offsets,
};
use tercet_codegen::{Compiled, Context, Format, Pass, Pipeline, Settings, Shared, translate};
use tercet_ir::{Error, Module, Result};

use self::abi::lds::Lds;
pub use self::controls::control_library;
use self::passes::{accumulators, allocate, banks, dead, lanes, schedule, tuples};
use self::subtarget::Subtarget;

pub const DATA_LAYOUT: &str = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
    p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1";

/// What is settled for the whole module before any function is compiled.
struct Amdgpu {
    subtarget: Subtarget,
    lds: Lds,
    /// For assembly text.
    names: Option<Arc<tercet_object::Names>>,
}

/// What a worker keeps beside its context.
struct State {
    target: Arc<Amdgpu>,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    twins: Vec<(tercet_mir::Reg, u32)>,
    places: Vec<u32>,
    route: lanes::Route,
    banks: banks::Buffers,
    selection: select::Buffers,
    tuples: tuples::Buffers,
    schedule: schedule::Buffers,
    accumulators: allocate::AccumulatorAllocator,
    vectors: allocate::VectorAllocator,
    scalars: allocate::ScalarAllocator,
}

/// A pass, given the target and the worker's buffers. After `try` it may fail.
macro_rules! pass {
    ($name:literal, try |$cx:ident, $target:pat_param, $buffers:pat_param| $run:expr) => {
        Pass { name: $name, run: |$cx, State { target: $target, buffers: $buffers }| $run }
    };
    ($name:literal, |$cx:ident, $target:pat_param, $buffers:pat_param| $run:expr) => {
        pass!($name, try |$cx, $target, $buffers| {
            $run;
            Ok(())
        })
    };
}

const TRANSLATE: Pass<State> = pass!("irtranslator", try |cx, _, _| translate(cx));
const ADDRESSES: Pass<State> =
    pass!("infer-address-spaces", try |cx, target, own| legalize::memory::lower(cx, target, &mut own.twins));
const EXPAND: Pass<State> = pass!("legalizer", |cx, target, _| {
    legalize::expand(cx, target);
    dead::erase_dead(cx, false);
    abi::inputs::settle(cx, &target.subtarget);
    lanes::shape_loops(cx)
});
const UNIFORMITY: Pass<State> = pass!("uniformity", try |cx, _, own| lanes::classify(cx, &mut own.route));
const BANKS: Pass<State> =
    pass!("si-fix-sgpr-copies", |cx, target, own| banks::assign_banks(cx, &target.subtarget, &mut own.banks));
const SELECT: Pass<State> =
    pass!("instruction-select", try |cx, target, own| select::select(cx, &target.subtarget, &mut own.selection));
const PAIRS: Pass<State> = pass!("split-pairs", |cx, _, own| tuples::split_pairs(cx, &mut own.tuples));
const VECTORS: Pass<State> = pass!("allocate-vgprs", try |cx, target, own| {
    accumulators::meet_demands(cx, &target.subtarget);
    allocate::vectors(cx, &target.subtarget, &mut own.accumulators, &mut own.vectors)
});
const LINEARIZE: Pass<State> =
    pass!("si-lower-control-flow", |cx, target, own| lanes::linearize(cx, &target.subtarget, &mut own.route));
const SCALARS: Pass<State> =
    pass!("regalloc", try |cx, target, own| allocate::scalars(cx, &target.subtarget, &mut own.scalars));
const FRAME: Pass<State> = pass!("prologepilog", try |cx, target, _| passes::frame::insert(cx, &target.subtarget));
const SHRINK: Pass<State> =
    pass!("si-shrink-instructions", |cx, target, _| passes::shrink::shrink(cx, &target.subtarget));
const WAITS: Pass<State> =
    pass!("si-insert-waitcnts", |cx, target, _| passes::waits::insert_waits(cx, &target.subtarget));
const HAZARDS: Pass<State> =
    pass!("post-RA-hazard-rec", |cx, target, _| passes::hazards::keep_apart(cx, &target.subtarget));
const EMIT: Pass<State> = pass!("emit", try |cx, target, _| emit::emit(cx, target));

const PIPELINE: Pipeline<State> = Pipeline {
    optimized: &[
        TRANSLATE,
        pass!("amdgpu-promote-alloca", |cx, target, _| passes::promote::promote(cx, &target.subtarget)),
        pass!("stack-coloring", |cx, _, _| share_slots(cx)),
        ADDRESSES,
        pass!("split-offsets", |cx, _, _| split_offsets(cx)),
        pass!("combine", |cx, _, _| combine(cx)),
        EXPAND,
        pass!("machine-sink", |cx, _, _| sink(cx)),
        pass!("early-machinelicm", |cx, _, _| hoist(cx)),
        UNIFORMITY,
        BANKS,
        pass!("load-store-vectorizer", |cx, target, _| passes::vectorize::vectorize(cx, &target.subtarget)),
        pass!("share-offsets", |cx, target, _| passes::offsets::share_offsets(cx, &target.subtarget)),
        SELECT,
        pass!("si-peephole-sdwa", |cx, target, _| passes::sdwa::fold_extractions(cx, &target.subtarget)),
        pass!("gcn-dpp-combine", |cx, target, _| passes::dpp::fold_moves(cx, &target.subtarget)),
        pass!("access-halves", |cx, target, own| passes::halves::access_halves(cx, &target.subtarget, &mut own.places)),
        pass!("join-tuples", |cx, target, _| passes::join::join_tuples(cx, &target.subtarget)),
        pass!("pack-floats", |cx, target, _| passes::pack::pack_floats(cx, &target.subtarget)),
        PAIRS,
        pass!("hoist", |cx, _, _| hoist(cx)),
        pass!("assign-accumulators", |cx, target, own| accumulators::relieve_vgprs(
            cx,
            &target.subtarget,
            &mut own.schedule
        )),
        pass!("machine-scheduler", |cx, target, own| schedule::schedule(
            cx,
            &target.subtarget,
            target.lds.of(cx.id).bytes,
            &mut own.schedule
        )),
        VECTORS,
        LINEARIZE,
        SCALARS,
        FRAME,
        SHRINK,
        pass!("block-placement", |cx, _, _| lay_out(cx, place_blocks)),
        WAITS,
        pass!("gcn-create-vopd", |cx, target, _| passes::dual::form_pairs(cx, &target.subtarget)),
        HAZARDS,
        pass!("amdgpu-insert-delay-alu", |cx, target, _| passes::delays::insert_delays(cx, &target.subtarget)),
        EMIT,
    ],
    quick: &[
        TRANSLATE,
        ADDRESSES,
        EXPAND,
        UNIFORMITY,
        BANKS,
        SELECT,
        PAIRS,
        VECTORS,
        LINEARIZE,
        SCALARS,
        FRAME,
        SHRINK,
        pass!("block-order", |cx, _, _| lay_out(cx, keep_order)),
        WAITS,
        HAZARDS,
        EMIT,
    ],
};

fn lay_out(cx: &mut Context<'_>, order: fn(&mut Context<'_>)) {
    if skip_empty_blocks(cx) {
        cx.update_flow();
    }
    order(cx);
}

/// `hsa` says that the code is for the HSA runtime, and not for the bare hardware.
pub fn compile(module: &Module<'_>, settings: &Settings, hsa: bool) -> Result<Compiled> {
    let (subtarget, text) = (Subtarget::new(module, settings, hsa)?, settings.format == Format::Text);
    if settings.loadable && !hsa {
        return Err(Error::new("-filetype=hsaco needs the triple amdgcn-amd-amdhsa"));
    }
    let (lds, plan) = (Lds::new(module, &subtarget)?, emit::module::plan(module, settings, text)?);
    let target = Arc::new(Amdgpu { subtarget, lds, names: text.then(|| plan.names().clone()) });
    let mut kernels = Vec::new();
    let compiled = tercet_codegen::compile(
        &Shared::new(module, settings, &*target).with_debug_information(),
        &PIPELINE,
        || State { target: target.clone(), buffers: Buffers::default() },
        |fragments| emit::module::merge(module, &target, plan, fragments, settings.loadable, &mut kernels),
    )?;
    Ok(Compiled { kernels: (!compiled.is_machine_ir).then_some(kernels), ..compiled })
}
