//! The hazards of gfx11 and gfx12. They count vector instructions and not wait states, and `s_waitcnt_depctr` ends
//! them.

use smallvec::SmallVec;
use tercet_amdgpu_isa::{Encoding, Features, Format, Generation, Isa, Modifier, Op, Slot, Traits, Type, Variant, op};
use tercet_mir::generic::ENTRY;
use tercet_mir::{Function, Inst};

use self::Cause::*;
use super::Step;
use super::sgprs::Sgprs;
use crate::instruction::{self, Span, modifier_of};
use crate::machine::{EXEC, VCC, is_scalar};
use crate::passes::data_flow::{State, walk};

/// The immediates that wait for one counter each. Several are joined with `&`.
pub const NO_WAIT: i32 = 0xffff;
pub const VECTOR_RESULTS: i32 = 0x0fff;
pub const SCALAR_RESULTS: i32 = 0xfffe;
pub const VECTOR_VCC: i32 = 0xfffd;
pub const VECTOR_MASKS: i32 = 0xf1ff;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    TranscendentalSets,
    /// In a wave of 64, whose halves may be forwarded apart once `exec` has changed.
    VectorSets,
    ProductSets,
    /// As the mask of a select or a carry. No document says what ends this danger, so here nothing does.
    MaskRead,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Event {
    cause: Cause,
    span: Span,
    /// Whether `exec` has changed since.
    is_stale: bool,
    /// For how many more vector instructions it matters.
    left: u8,
}

#[derive(Clone, Default)]
struct Recent {
    events: SmallVec<[Event; 12]>,
    sgprs: Sgprs,
}

impl State for Recent {
    fn merge(&mut self, other: &Self) -> bool {
        let mut grew = self.sgprs.merge(&other.sgprs);
        for event in &other.events {
            if !self.events.iter().any(|own| Event { left: event.left, ..*own } == *event && own.left >= event.left) {
                self.events.push(*event);
                grew = true;
            }
        }
        grew
    }
}

impl Recent {
    fn pass_vector_instruction(&mut self) {
        self.events.retain(|event| {
            event.left -= u8::from(event.cause != MaskRead);
            event.left > 0
        });
    }

    fn wait(&mut self, immediate: i32) {
        if immediate & !VECTOR_RESULTS == 0 {
            self.events.retain(|event| matches!(event.cause, ProductSets | MaskRead));
        }
    }

    /// Whether a WMMA has the result of the one just before it as a factor or an index.
    fn multiplies_product(&self, step: &Step) -> bool {
        let footprint = &step.footprint;
        let slots = &Slot::SOURCES[..if footprint.is(Traits::SPARSE) { 3 } else { 2 }];
        let is_factor = |span: Span| slots.iter().filter_map(|&slot| footprint.at(slot)).any(|own| own.overlaps(span));
        (footprint.is(Traits::MATRIX) || step.is_assembly || step.leaves)
            && self
                .events
                .iter()
                .any(|event| event.cause == ProductSets && (!footprint.is(Traits::MATRIX) || is_factor(event.span)))
    }

    fn reads_too_early(&self, step: &Step) -> bool {
        let reads = || step.footprint.reads();
        let has_two_vectors = || reads().filter(|span| !is_scalar(span.first)).map(|span| span.len).sum::<u16>() > 1;
        self.events.iter().any(|event| {
            (event.cause == TranscendentalSets || event.is_stale && has_two_vectors())
                && (step.leaves || step.is_vector && reads().any(|span| span.overlaps(event.span)))
        })
    }

    /// The wait that must follow an instruction that overwrites a mask.
    fn wait_after(&self, step: &Step) -> Option<i32> {
        let footprint = &step.footprint;
        let is_alu = step.is_vector || footprint.format().is_none_or(Format::is_scalar_alu);
        let mut written = footprint.writes().filter(|span| is_alu && !step.leaves && is_scalar(span.first));
        let mask = written
            .find_map(|span| self.events.iter().find(|event| event.cause == MaskRead && event.span.overlaps(span)))?;
        Some(match (step.is_vector, mask.span.first) {
            _ if step.is_assembly => SCALAR_RESULTS & VECTOR_VCC & VECTOR_MASKS,
            (false, _) => SCALAR_RESULTS,
            (true, VCC) => VECTOR_VCC,
            (true, _) => VECTOR_MASKS,
        })
    }

    fn note(&mut self, isa: Isa, step: &Step) {
        let (footprint, events) = (&step.footprint, &mut self.events);
        let is_split = isa.generation() == Generation::Gfx11 && isa.wave_size == 64;
        if is_split && (footprint.is(Traits::SETS_EXEC) || footprint.writes().any(|span| span.first == EXEC)) {
            events.iter_mut().for_each(|event| event.is_stale |= event.cause == VectorSets);
        }
        let mut note = |cause, span, left| {
            let event = Event { cause, span, is_stale: false, left };
            if !events.contains(&event) {
                events.push(event);
            }
        };
        for span in footprint.writes().filter(|span| step.is_vector && !is_scalar(span.first)) {
            if footprint.is(Traits::MATRIX) {
                note(ProductSets, span, 1);
            }
            if is_split {
                note(VectorSets, span, 8);
            }
            if isa.supports(Features::TRANSCENDENTAL_USE_HAZARD)
                && (step.is_assembly || footprint.is(Traits::TRANSCENDENTAL))
            {
                note(TranscendentalSets, span, 6);
            }
        }
        match footprint.row().filter(|_| is_split).map(|row| (row, footprint.at(Slot::Src2))) {
            Some((row, Some(mask))) if row.type_of(Slot::Src2) == Type::Mask => note(MaskRead, mask, 1),
            Some((row, _)) if row.is(Traits::READS_VCC) => note(MaskRead, Span::new(VCC, 2), 1),
            _ => {}
        }
    }
}

fn immediate_of_wait(f: &Function, inst: Option<Inst>) -> Option<i32> {
    let wait = inst.filter(|&inst| f.opcode(inst) == op::S_WAITCNT_DEPCTR)?;
    Some(modifier_of(f, wait, Modifier::Immediate).unwrap_or(0))
}

fn emit_wait(f: &mut Function, immediate: i32) {
    instruction::emit(f, op::S_WAITCNT_DEPCTR, &[], &[(Modifier::Immediate, immediate)]);
}

/// Puts a wait before an instruction, or tightens the one that stands there.
fn wait_before(f: &mut Function, inst: Inst, mut immediate: i32) {
    let earlier = f.previous(inst);
    if let Some((earlier, known)) = earlier.zip(immediate_of_wait(f, earlier)) {
        // The bits of a counter of several are a number, which `&` can only lower.
        immediate &= known;
        f.erase(earlier);
    }
    f.insert_before(inst);
    emit_wait(f, immediate);
}

pub fn insert(f: &mut Function, isa: Isa, is_kernel: bool) {
    let copies_sgprs = isa.generation() == Generation::Gfx12;
    let first = Recent { sgprs: if is_kernel { Sgprs::default() } else { Sgprs::UNKNOWN }, ..Recent::default() };
    let mut step = Step::default();
    walk(f, first, |f, recent, inst| {
        if f.opcode(inst) == ENTRY {
            return;
        }
        step.read(isa, f, inst);
        let is_first_half =
            |&inst: &Inst| Variant::of(f.opcode(inst)).is_some_and(|half| half.encoding == Encoding::Dual);
        let start = f.previous(inst).filter(is_first_half).unwrap_or(inst);
        if recent.multiplies_product(&step) {
            f.insert_before(inst);
            f.emit(op::V_NOP, &[]);
            recent.pass_vector_instruction();
        }
        let mut wait = if recent.reads_too_early(&step) { VECTOR_RESULTS } else { NO_WAIT };
        if copies_sgprs {
            wait &= recent.sgprs.step(&step);
        }
        if wait != NO_WAIT {
            wait_before(f, start, wait);
            recent.wait(wait);
        }
        if let Some(wait) = recent.wait_after(&step)
            && immediate_of_wait(f, f.next(inst)).is_none_or(|next| next & !wait != 0)
        {
            f.insert_after(inst);
            emit_wait(f, wait);
        }
        match step.footprint.form {
            Some((row, _)) if row.op == Op::S_WAITCNT_DEPCTR => {
                let own = immediate_of_wait(f, Some(inst)).unwrap_or(NO_WAIT);
                recent.wait(own);
                recent.sgprs.wait(own);
            }
            Some((row, _)) if row.format.is_vector_memory() || row.format == Format::Ds => recent.wait(VECTOR_RESULTS),
            // A pair counts once, with its second half.
            Some((_, encoding)) if step.is_vector && encoding != Encoding::Dual => recent.pass_vector_instruction(),
            _ => {}
        }
        recent.note(isa, &step);
    });
}
