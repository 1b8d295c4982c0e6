//! Keeps apart the pairs of instructions that the hardware does not interlock.
//!
//! ```text
//! v_cmp_eq_u32 vcc, ... ; v_div_fmas_f32 ...      =>      v_cmp_eq_u32 vcc, ... ; s_nop 3 ; v_div_fmas_f32 ...
//! ```

use std::ops::RangeInclusive;

use smallvec::SmallVec;
use tercet_amdgpu_isa::Generation::{self, *};
use tercet_amdgpu_isa::{Encoding, Features, Format, Instruction, Modifier, Op, Slot, Traits, op};
use tercet_codegen::Context;
use tercet_mir::generic::INLINEASM;
use tercet_mir::{Function, Inst, PhysReg, Properties};

use self::Cause::*;
use self::Victim::*;
use super::data_flow::{State, walk};
use crate::instruction::{self, Decoded, Span};
use crate::machine::{EXEC, M0, VCC, is_scalar};
use crate::subtarget::Subtarget;

/// What the first instruction of a pair does to some registers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    VectorSetsScalar,
    VectorSetsVector,
    VectorSetsHalf,
    TranscendentalSets,
    ScalarSets,
    ModeSet,
    WideStoreData,
    /// By the size of the result: up to four registers, or more.
    SmallMatrixSets,
    LargeMatrixSets,
    /// As the mask of a select or a carry. No document says what ends this danger, so here nothing does.
    MaskRead,
}

/// What the second does to them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Victim {
    ScalarLoad,
    MemoryAddress,
    LaneSelect,
    ScaledQuotient,
    Permutation,
    ModeAccess,
    Message,
    VectorWrite,
    VectorRead,
    PlainVectorRead,
    LaneRead,
    /// Anything but the sum that a matrix instruction adds to in place.
    BesideAccumulation,
    MatrixRead,
    MatrixFactor,
}

/// The first, the second, the wait states between them, and where.
#[rustfmt::skip]
const HAZARDS: &[(Cause, Victim, u8, RangeInclusive<Generation>)] = &[
    (VectorSetsScalar,   ScalarLoad,         4,  Gfx6..=Gfx6),
    (VectorSetsScalar,   MemoryAddress,      5,  Gfx6..=Gfx942),
    (VectorSetsScalar,   LaneSelect,         4,  Gfx6..=Gfx942),
    (VectorSetsScalar,   ScaledQuotient,     4,  Gfx6..=Gfx942),
    (VectorSetsScalar,   Permutation,        5,  Gfx8..=Gfx942),
    (VectorSetsScalar,   VectorRead,         2,  Gfx942..=Gfx942),
    (VectorSetsVector,   Permutation,        2,  Gfx8..=Gfx942),
    (VectorSetsVector,   LaneRead,           1,  Gfx942..=Gfx942),
    (VectorSetsVector,   MatrixRead,         2,  Gfx908..=Gfx942),
    (VectorSetsVector,   LaneRead,           3,  Gfx908..=Gfx908),
    (VectorSetsHalf,     VectorRead,         1,  Gfx942..=Gfx942),
    (TranscendentalSets, PlainVectorRead,    1,  Gfx942..=Gfx942),
    (ScalarSets,         Message,            1,  Gfx8..=Gfx942),
    (ModeSet,            ModeAccess,         2,  Gfx6..=Gfx942),
    (WideStoreData,      VectorWrite,        1,  Gfx7..=Gfx90a),
    (WideStoreData,      VectorWrite,        2,  Gfx942..=Gfx942),
    (SmallMatrixSets,    BesideAccumulation, 11, Gfx908..=Gfx942),
    (LargeMatrixSets,    BesideAccumulation, 19, Gfx908..=Gfx942),
    (SmallMatrixSets,    MatrixFactor,       1,  Gfx11..=Gfx11),
    (LargeMatrixSets,    MatrixFactor,       1,  Gfx11..=Gfx11),
];

/// On gfx11 these count vector instructions and not wait states, and `s_waitcnt_depctr` ends them.
const TRANSCENDENTAL_REACH: u8 = 6;
const FORWARDING_REACH: u8 = 8;
const VECTOR_RESULTS: i32 = 0x0fff;
const SCALAR_RESULTS: i32 = 0xfffe;
const VECTOR_VCC: i32 = 0xfffd;
const VECTOR_MASKS: i32 = 0xf1ff;
/// Stands for the mode register.
const MODE: Span = Span::new(PhysReg(1000), 1);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Event {
    cause: Cause,
    span: Span,
    /// For a vector result on gfx11: whether `exec` has changed since.
    is_stale: bool,
    age: u8,
}

#[derive(Clone, Default)]
struct Recent {
    events: SmallVec<[Event; 12]>,
    /// What the present run of loads reads and writes, where a page fault may make the hardware run it again.
    run: SmallVec<[(Span, bool); 8]>,
    run_is_scalar: bool,
}

impl State for Recent {
    fn merge(&mut self, other: &Self) -> bool {
        let mut grew = false;
        for event in &other.events {
            if !self.events.iter().any(|own| Event { age: event.age, ..*own } == *event && own.age <= event.age) {
                self.events.push(*event);
                grew = true;
            }
        }
        // A branch ends a run, so only the block before can bring one.
        if self.run.is_empty() && !other.run.is_empty() {
            (self.run, self.run_is_scalar, grew) = (other.run.clone(), other.run_is_scalar, true);
        }
        grew
    }
}

/// An instruction, or inline assembly, which may do anything with its operands.
struct Step<'a> {
    decoded: &'a Decoded,
    is_assembly: bool,
}

impl Step<'_> {
    fn is(&self, test: impl Fn(&Instruction) -> bool) -> bool {
        self.decoded.instruction.as_ref().is_some_and(test)
    }

    fn is_vector(&self) -> bool {
        self.is_assembly || self.is(|instruction| instruction.row().format.is_vector_alu())
    }

    fn is_matrix(&self) -> bool {
        self.is(|instruction| instruction.row().is(Traits::MATRIX))
    }

    fn suffers(&self, victim: Victim, span: Span) -> bool {
        let decoded = self.decoded;
        let (reads, writes) =
            (|| decoded.reads().any(|own| own.overlaps(span)), || decoded.writes().any(|own| own.overlaps(span)));
        let in_slot = |slot| decoded.at(slot).is_some_and(|own| own.overlaps(span));
        let Some(instruction) = &decoded.instruction else { return self.is_assembly && (reads() || writes()) };
        let row = instruction.row();
        match victim {
            ScalarLoad => row.format == Format::Smem && reads(),
            MemoryAddress => row.format.is_vector_memory() && reads(),
            LaneSelect => matches!(row.op, Op::V_READLANE_B32 | Op::V_WRITELANE_B32) && in_slot(Slot::Src1),
            ScaledQuotient => row.is(Traits::READS_VCC) && span.overlaps(Span::new(VCC, 2)),
            Permutation => instruction.encoding == Encoding::Dpp && (reads() || span.overlaps(Span::new(EXEC, 2))),
            ModeAccess => matches!(row.op, Op::S_GETREG_B32 | Op::S_SETREG_B32 | Op::S_SETREG_IMM32_B32),
            Message => row.is(Traits::READS_M0) && span.first == M0,
            VectorWrite => self.is_vector() && writes(),
            VectorRead => self.is_vector() && reads(),
            PlainVectorRead => self.is_vector() && !row.is(Traits::TRANSCENDENTAL) && reads(),
            LaneRead => {
                matches!(row.op, Op::V_READLANE_B32 | Op::V_READFIRSTLANE_B32 | Op::V_ACCVGPR_READ_B32)
                    && in_slot(Slot::Src0)
            }
            MatrixRead => self.is_matrix() && reads(),
            MatrixFactor => self.is_matrix() && (in_slot(Slot::Src0) || in_slot(Slot::Src1)),
            // Even in place, a double-precision or a 4 × 4 product must wait for the one before.
            BesideAccumulation if self.is_matrix() && decoded.at(Slot::Src2) == Some(span) && !needs_pause(row.op) => {
                in_slot(Slot::Src0) || in_slot(Slot::Src1)
            }
            BesideAccumulation => reads() || writes(),
        }
    }

    fn causes(&self, mut note: impl FnMut(Cause, Span)) {
        let decoded = self.decoded;
        for span in decoded.writes() {
            if self.is_matrix() {
                note(if span.len <= 4 { SmallMatrixSets } else { LargeMatrixSets }, span);
            } else if self.is_vector() {
                note(if is_scalar(span.first) { VectorSetsScalar } else { VectorSetsVector }, span);
            } else if span.first == M0 {
                note(ScalarSets, span);
            }
            if self.is_assembly || self.is(|instruction| instruction.row().is(Traits::TRANSCENDENTAL)) {
                note(TranscendentalSets, span);
            }
            // llc pauses after a packed result too, and with no hardware to try that is the safe side.
            if self.is_assembly
                || self.is(|instruction| {
                    let (row, result) = (instruction.row(), instruction.row().type_of(Slot::Dst));
                    row.is(Traits::OP_SEL) && result.is_half()
                        || row.format.is_vector_alu() && result.element() != result
                })
            {
                note(VectorSetsHalf, span);
            }
        }
        let Some(row) = decoded.instruction.map(|instruction| instruction.row()) else { return };
        match (decoded.at(Slot::Src1), decoded.at(Slot::Src2)) {
            _ if matches!(row.op, Op::S_SETREG_B32 | Op::S_SETREG_IMM32_B32) => note(ModeSet, MODE),
            (Some(data), _) if row.format.is_vector_memory() && data.len > 2 => note(WideStoreData, data),
            (_, Some(mask)) if row.type_of(Slot::Src2) == tercet_amdgpu_isa::Type::Mask => note(MaskRead, mask),
            _ if row.is(Traits::READS_VCC) => note(MaskRead, Span::new(VCC, 2)),
            _ => {}
        }
    }
}

fn needs_pause(op: Op) -> bool {
    matches!(op, Op::V_MFMA_F64_16X16X4F64 | Op::V_MFMA_F32_4X4X4F16)
}

struct Rules<'a> {
    subtarget: &'a Subtarget,
    hazards: SmallVec<[(Cause, Victim, u8); 16]>,
    /// By cause, how long an event matters.
    reach: [u8; 10],
}

pub fn keep_apart(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let hazards = HAZARDS.iter().filter(|row| row.3.contains(&subtarget.generation())).map(|row| (row.0, row.1, row.2));
    let mut rules = Rules { subtarget, hazards: hazards.collect(), reach: [0; 10] };
    rules
        .hazards
        .iter()
        .for_each(|&(cause, _, states)| rules.reach[cause as usize] = rules.reach[cause as usize].max(states));
    if subtarget.supports(Features::TRANSCENDENTAL_USE_HAZARD) {
        rules.reach[TranscendentalSets as usize] = TRANSCENDENTAL_REACH;
    }
    if subtarget.generation() == Gfx11 && subtarget.isa.wave_size == 64 {
        (rules.reach[VectorSetsVector as usize], rules.reach[MaskRead as usize]) = (FORWARDING_REACH, u8::MAX);
    }
    if rules.reach != [0; 10] {
        walk(&mut cx.f, Recent::default(), |f, recent, inst| rules.step(f, recent, inst));
    }
}

impl Rules<'_> {
    fn age(&self, recent: &mut Recent, states: u8) {
        recent.events.retain(|event| {
            event.age = event.age.saturating_add(if event.cause == MaskRead { 0 } else { states });
            event.age < self.reach[event.cause as usize]
        });
    }

    fn pause(&self, f: &mut Function, recent: &mut Recent, mut states: u8) {
        self.age(recent, states);
        recent.run.clear();
        let longest = if self.subtarget.generation() >= Gfx90a { 16 } else { 8 };
        while states > 0 {
            let own = states.min(longest);
            match self.subtarget.generation() {
                Gfx11 => f.emit(op::V_NOP, &[]),
                _ => instruction::emit(f, op::S_NOP, &[], &[(Modifier::Immediate, i32::from(own) - 1)]),
            };
            states -= own;
        }
    }

    fn step(&self, f: &mut Function, recent: &mut Recent, inst: Inst) {
        let decoded = Decoded::new(self.subtarget.isa, f, inst);
        let step = Step { decoded: &decoded, is_assembly: f.opcode(inst) == INLINEASM && f.operands(inst).len() > 1 };
        let leaves = f.is(inst, Properties::CALL | Properties::RETURN) && !f.operands(inst).is_empty();
        let mut states = 0;
        for event in &recent.events {
            // What follows a call or a return is not known, but the jump and the wait at the entry take some time.
            let applies = |row: &&(Cause, Victim, u8)| {
                row.0 == event.cause && if leaves { row.2 > 2 } else { step.suffers(row.1, event.span) }
            };
            states = self
                .hazards
                .iter()
                .filter(applies)
                .fold(states, |states, row| states.max(row.2.saturating_sub(event.age + u8::from(leaves))));
        }
        f.insert_before(inst);
        if states > 0 || self.subtarget.xnack != Some(false) && self.breaks_run(recent, &step) {
            self.pause(f, recent, states.max(1));
        }
        self.extend_run(recent, &step);
        if self.subtarget.generation() == Gfx11 {
            self.track_dependences(f, recent, inst, &step, leaves);
        } else if let Some(instruction) = &decoded.instruction {
            self.age(
                recent,
                if instruction.op == Op::S_NOP { instruction[Modifier::Immediate] as u8 % 16 + 1 } else { 1 },
            );
        }
        step.causes(|cause, span| {
            let event = Event { cause, span, is_stale: false, age: 0 };
            if self.reach[cause as usize] > 0 && !recent.events.contains(&event) {
                recent.events.push(event);
            }
        });
    }

    fn run_kind(step: &Step<'_>) -> Option<bool> {
        let format = step.decoded.instruction?.row().format;
        (format == Format::Smem || format.is_vector_memory()).then_some(format == Format::Smem)
    }

    /// A run of memory instructions that is run again must find its addresses as they were.
    fn breaks_run(&self, recent: &Recent, step: &Step<'_>) -> bool {
        if Self::run_kind(step) != Some(recent.run_is_scalar) || !recent.run.iter().any(|access| access.1) {
            return false;
        }
        let all = || {
            recent.run.iter().copied().chain(step.decoded.accesses.iter().map(|access| (access.span, access.writes)))
        };
        step.is(|instruction| instruction.row().is(Traits::STORES))
            || all().any(|written| written.1 && all().any(|read| !read.1 && read.0.overlaps(written.0)))
    }

    fn extend_run(&self, recent: &mut Recent, step: &Step<'_>) {
        let kind = Self::run_kind(step).filter(|_| self.subtarget.xnack != Some(false));
        if kind != Some(recent.run_is_scalar) && (step.decoded.instruction.is_some() || step.is_assembly) {
            recent.run.clear();
        }
        if let Some(is_scalar) = kind {
            recent.run_is_scalar = is_scalar;
            recent.run.extend(step.decoded.accesses.iter().map(|access| (access.span, access.writes)));
        }
    }

    fn track_dependences(&self, f: &mut Function, recent: &mut Recent, inst: Inst, step: &Step<'_>, leaves: bool) {
        let decoded = step.decoded;
        let is_read =
            |event: &Event| leaves || step.is_vector() && decoded.reads().any(|span| span.overlaps(event.span));
        let has_two_vectors =
            decoded.reads().filter(|span| !is_scalar(span.first)).map(|span| span.len).sum::<u16>() > 1;
        let is_early =
            |event: &Event| is_read(event) && (event.cause == TranscendentalSets || event.is_stale && has_two_vectors);
        let mut waits_for = 0xffff;
        if recent.events.iter().any(is_early) {
            instruction::emit(f, op::S_WAITCNT_DEPCTR, &[], &[(Modifier::Immediate, VECTOR_RESULTS)]);
            waits_for = VECTOR_RESULTS;
        }
        let format = decoded.instruction.map(|instruction| instruction.row().format);
        let is_overwritten =
            |event: &Event| event.cause == MaskRead && decoded.writes().any(|span| span.overlaps(event.span));
        let is_alu = format.is_none_or(|format| format.is_scalar_alu() || format.is_vector_alu());
        if let Some(mask) = recent.events.iter().find(|event| is_alu && !leaves && is_overwritten(event)) {
            let wait = match (step.is_vector(), mask.span.first) {
                _ if step.is_assembly => SCALAR_RESULTS & VECTOR_VCC & VECTOR_MASKS,
                (false, _) => SCALAR_RESULTS,
                (true, VCC) => VECTOR_VCC,
                (true, _) => VECTOR_MASKS,
            };
            let is_that_wait = |next: Inst| {
                let next = Decoded::new(self.subtarget.isa, f, next).instruction;
                next.is_some_and(|next| next.op == Op::S_WAITCNT_DEPCTR && next[Modifier::Immediate] == wait)
            };
            if !f.next(inst).is_some_and(is_that_wait) {
                f.insert_after(inst);
                instruction::emit(f, op::S_WAITCNT_DEPCTR, &[], &[(Modifier::Immediate, wait)]);
            }
        }

        match decoded.instruction {
            Some(wait) if wait.op == Op::S_WAITCNT_DEPCTR => waits_for &= wait[Modifier::Immediate],
            _ if format.is_some_and(|format| format.is_vector_memory() || format == Format::Ds) => {
                waits_for &= VECTOR_RESULTS
            }
            _ => {}
        }

        recent.events.retain(|event| match event.cause {
            TranscendentalSets | VectorSetsVector => waits_for >> 12 != 0,
            _ => true,
        });
        if decoded.writes().any(|span| span.first == EXEC)
            || decoded.instruction.is_some_and(|instruction| instruction.row().is(Traits::SETS_EXEC))
        {
            recent.events.iter_mut().for_each(|event| event.is_stale |= event.cause == VectorSetsVector);
        }
        self.age(recent, u8::from(step.is_vector() && !step.is_assembly));
    }
}
