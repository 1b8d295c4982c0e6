//! Keeps apart the pairs of instructions that the hardware does not interlock.
//!
//! ```text
//! v_cmp_eq_u32 vcc, ... ; v_div_fmas_f32 ...      =>      v_cmp_eq_u32 vcc, ... ; s_nop 3 ; v_div_fmas_f32 ...
//! ```
//!
//! Up to gfx950 the remedy is a number of wait states. From gfx11 it is a wait on one of the ALU's own counters.

mod dependences;
mod matrix;
mod replay;
mod sgprs;
mod wait_states;

use tercet_amdgpu_isa::{Features, Generation, Isa, Traits};
use tercet_codegen::Context;
use tercet_mir::generic::INLINEASM;
use tercet_mir::{Function, Inst, Properties};

pub use self::dependences::SCALAR_RESULTS;
use crate::instruction::{Footprint, Span};
use crate::machine::{M0, VCC};
use crate::subtarget::Subtarget;

pub fn keep_apart(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let is_kernel = crate::abi::is_kernel(cx);
    match subtarget.generation() {
        Generation::Gfx10_3 => {}
        _ if subtarget.supports(Features::DUAL_ISSUE) => dependences::insert(&mut cx.f, subtarget.isa, is_kernel),
        _ => wait_states::insert(&mut cx.f, subtarget),
    }
}

/// An instruction, or inline assembly, which may do anything with its operands.
#[derive(Default)]
struct Step {
    footprint: Footprint,
    is_assembly: bool,
    /// Whether it runs on the vector ALU, or may.
    is_vector: bool,
    /// Whether it goes on in code that is not known.
    leaves: bool,
}

impl Step {
    fn read(&mut self, isa: Isa, f: &Function, inst: Inst) {
        let (footprint, count) = (&mut self.footprint, f.operands(inst).len());
        footprint.read(isa, f, inst);
        if footprint.is(Traits::READS_VCC) {
            footprint.imply(Span::new(VCC, u16::from(isa.wave_size) / 32));
        }
        if footprint.is(Traits::READS_M0) {
            footprint.imply(Span::new(M0, 1));
        }
        self.is_assembly = f.opcode(inst) == INLINEASM && count > 1;
        self.is_vector = self.is_assembly || footprint.format().is_some_and(|format| format.is_vector_alu());
        self.leaves = !self.is_vector && f.is(inst, Properties::CALL | Properties::RETURN) && count > 0;
    }
}
