//! The AArch64 Linux target: the ARMv8.0 instruction set with Advanced SIMD, AAPCS64, and ELF.
//!
//! Internal to tercet. It may depend on every shared crate, and on no other target.

// Opcodes have LLVM's names.
#![allow(non_upper_case_globals)]

mod abi;
mod dialect;
mod emit;
mod features;
mod legalize;
mod machine;
mod module_assembly;
mod passes;
mod protection;
mod pseudo;
mod select;
mod subtarget;

use tercet_codegen::output::{self, Plan, source};
use tercet_codegen::passes::{
    combine, hoist, keep_order, merge_bytes, merge_tails, place_blocks, share_slots, sink, skip_empty_blocks,
    split_conditions,
};
use tercet_codegen::{Compiled, Context, Format, Pass, Pipeline, Settings, Shared, translate};
use tercet_ir::{Module, Result};

pub use crate::features::Features;

pub const DATA_LAYOUT: &str =
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32";

/// What a worker keeps beside its [`Context`].
#[derive(Default)]
struct State {
    allocators: passes::Allocators,
    frame: passes::frame::Layout,
    emitter: emit::Buffers,
    names: std::sync::Arc<tercet_object::Names>,
}

/// A pass that cannot fail and needs none of the target's state.
macro_rules! simple {
    ($name:literal, $run:expr) => {
        Pass {
            name: $name,
            run: |cx, _| {
                $run(cx);
                Ok(())
            },
        }
    };
}

const TRANSLATE: Pass<State> = Pass {
    name: "irtranslator",
    run: |cx, _| {
        subtarget::check_function(cx)?;
        translate(cx).map(|()| source::read_records(cx))
    },
};
const PROTECT: Pass<State> = simple!("stack-protector", passes::protect_stack);
const SELECT: Pass<State> = Pass { name: "instruction-select", run: |cx, _| select::select(cx) };
const ALLOCATE: Pass<State> = Pass { name: "regalloc", run: |cx, state| passes::allocate(cx, &mut state.allocators) };
const FRAME: Pass<State> = Pass { name: "prologepilog", run: |cx, state| passes::frame::insert(cx, &mut state.frame) };
const EMIT: Pass<State> =
    Pass { name: "emit", run: |cx, state| emit::emit(cx, &state.frame, &state.names, &mut state.emitter) };

const PIPELINE: Pipeline<State> = Pipeline {
    optimized: &[
        TRANSLATE,
        simple!("stack-coloring", share_slots),
        PROTECT,
        simple!("combine", combine),
        simple!("merge-bytes", merge_bytes),
        simple!("split-conditions", split_conditions),
        SELECT,
        simple!("aarch64-peephole", passes::peephole),
        simple!("machine-sink", sink),
        simple!("hoist", hoist),
        ALLOCATE,
        FRAME,
        simple!("aarch64-ldst-opt", passes::merge_accesses),
        simple!("block-placement", lay_out),
        EMIT,
    ],
    quick: &[TRANSLATE, PROTECT, SELECT, ALLOCATE, FRAME, simple!("block-order", keep_order), EMIT],
};

fn lay_out(cx: &mut Context<'_>) {
    if merge_tails(cx) | skip_empty_blocks(cx) {
        cx.update_flow();
    }
    place_blocks(cx);
}

pub fn compile(module: &Module<'_>, settings: &Settings) -> Result<Compiled> {
    subtarget::check_module(module, settings)?;
    let Settings { pic, function_sections, data_sections, .. } = *settings;
    let text = settings.format == Format::Text;
    let output = output::Settings { text, pic, function_sections, data_sections, machine: &tercet_object::AARCH64 };
    let (assembly, definitions) = module_assembly::assemble(module)?;
    let plan = Plan::with_assembly(module, &output, assembly)?.with_debug_information();
    tercet_codegen::compile(
        &Shared::new(module, settings, &legalize::AArch64::new(module, settings)?).with_debug_information(),
        &PIPELINE,
        || State { names: plan.names().clone(), emitter: emit::Buffers::new(definitions.clone()), ..State::default() },
        |fragments| plan.finish(fragments),
    )
}
