//! The hazards of gfx6 to gfx950, which end after a number of instructions.

use std::ops::RangeInclusive;

use smallvec::SmallVec;
use tercet_amdgpu_isa::Generation::{self, *};
use tercet_amdgpu_isa::{Encoding, Features, Format, Isa, MatrixUnit, Modifier, Op, Row, Slot, Traits, op};
use tercet_mir::{Function, Inst, PhysReg};

use self::Cause::*;
use self::Victim::*;
use super::Step;
use super::matrix::Distances;
use super::replay::Run;
use crate::instruction::{self, Access, Span, decode, modifier_of};
use crate::machine::{EXEC, M0, VCC, a, is_scalar};
use crate::passes::data_flow::{State, walk};
use crate::subtarget::Subtarget;

/// What the first instruction of a pair does to some registers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    VectorSetsScalar,
    VectorSetsVector,
    VectorSetsAccumulator,
    VectorSetsPart,
    AccumulatorMoved,
    TranscendentalSets,
    DotSets,
    ScalarSets,
    ModeSet,
    WideStoreData,
    /// The vector ALU has set it just before an instruction that then holds its result up.
    HeldUp,
    DoubleProduct,
    /// These two have their own [`Distances`].
    ProductSets,
    ProductAdds,
}

const CAUSES: usize = ProductAdds as usize + 1;

/// What the second does to them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Victim {
    ScalarLoad,
    MemoryAddress,
    MemoryRead,
    LaneSelect,
    LaneMask,
    ScaledQuotient,
    Permutation,
    Swap,
    Message,
    Anything,
    VectorWrite,
    VectorRead,
    VectorTouch,
    PlainVectorRead,
    LaneRead,
    MatrixRead,
    MatrixMask,
    MatrixSum,
    BesideMatrixSum,
    /// Anything but the same dot product, adding to it.
    BesideDot,
}

/// The first, the second, the wait states between them, and where.
#[rustfmt::skip]
const HAZARDS: &[(Cause, Victim, u8, RangeInclusive<Generation>)] = &[
    (VectorSetsScalar,      ScalarLoad,      4, Gfx6..=Gfx6),
    (VectorSetsScalar,      MemoryAddress,   5, Gfx6..=Gfx942),
    (VectorSetsScalar,      LaneSelect,      4, Gfx6..=Gfx942),
    (VectorSetsScalar,      ScaledQuotient,  4, Gfx6..=Gfx942),
    (VectorSetsScalar,      Permutation,     5, Gfx8..=Gfx942),
    (VectorSetsScalar,      MatrixMask,      4, Gfx908..=Gfx942),
    (VectorSetsScalar,      LaneMask,        4, Gfx942..=Gfx942),
    (VectorSetsScalar,      VectorRead,      2, Gfx942..=Gfx942),
    (VectorSetsVector,      Permutation,     2, Gfx8..=Gfx942),
    (VectorSetsVector,      MatrixRead,      2, Gfx908..=Gfx942),
    (VectorSetsVector,      LaneRead,        1, Gfx942..=Gfx942),
    (VectorSetsVector,      Swap,            2, Gfx942..=Gfx942),
    (VectorSetsAccumulator, MatrixSum,       1, Gfx908..=Gfx908),
    (VectorSetsAccumulator, BesideMatrixSum, 3, Gfx908..=Gfx908),
    (VectorSetsAccumulator, MatrixRead,      2, Gfx90a..=Gfx942),
    (AccumulatorMoved,      MemoryRead,      2, Gfx908..=Gfx908),
    (HeldUp,                MemoryRead,      1, Gfx908..=Gfx90a),
    (VectorSetsPart,        VectorTouch,     1, Gfx942..=Gfx942),
    (TranscendentalSets,    PlainVectorRead, 1, Gfx942..=Gfx942),
    (DotSets,               BesideDot,       3, Gfx90a..=Gfx942),
    (DoubleProduct,         Anything,        2, Gfx90a..=Gfx942),
    (ScalarSets,            Message,         1, Gfx8..=Gfx942),
    (ModeSet,               Anything,        2, Gfx6..=Gfx942),
    (WideStoreData,         VectorWrite,     1, Gfx7..=Gfx90a),
    (WideStoreData,         VectorWrite,     2, Gfx942..=Gfx942),
];

/// These stand for the mode register, and for the multiplier of `double`s that MFMA and FMA share.
const MODE: Span = Span::new(PhysReg(1000), 1);
const DOUBLE_UNIT: Span = Span::new(PhysReg(1001), 1);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Event {
    cause: Cause,
    span: Span,
    op: Op,
    distances: Distances,
    /// The most wait states that it can ask for.
    reach: u8,
    age: u8,
}

#[derive(Clone, Default)]
struct Recent {
    events: Vec<Event>,
    run: Run,
}

impl State for Recent {
    fn merge(&mut self, other: &Self) -> bool {
        let mut grew = self.run.merge(&other.run);
        for event in &other.events {
            if !self.events.iter().any(|own| Event { age: event.age, ..*own } == *event && own.age <= event.age) {
                self.events.push(*event);
                grew = true;
            }
        }
        grew
    }
}

impl Recent {
    fn age(&mut self, states: u8) {
        self.events.retain_mut(|event| {
            event.age += states;
            event.age < event.reach
        });
    }
}

fn is_lane_access(op: Op) -> bool {
    matches!(op, Op::V_READLANE_B32 | Op::V_READFIRSTLANE_B32 | Op::V_WRITELANE_B32)
}

fn is_setreg(op: Op) -> bool {
    matches!(op, Op::S_SETREG_B32 | Op::S_SETREG_IMM32_B32)
}

/// Whether the hardware forwards only a part of the result. llc pauses after any packed operation too, and with no
/// hardware to try that is the safe side.
fn sets_part(f: &Function, inst: Inst, row: &Row, encoding: Encoding) -> bool {
    const DWORD: i32 = 6;
    let is_pair = |slot| row.type_of(slot).element() != row.type_of(slot);
    row.traits.intersects(Traits::SETS_BYTE | Traits::MIXED)
        || row.is(Traits::OP_SEL) && row.type_of(Slot::Dst).is_half()
        || row.format == Format::Packed && is_pair(Slot::Src0)
        || encoding == Encoding::Sdwa && modifier_of(f, inst, Modifier::DstSel).is_some_and(|part| part != DWORD)
}

struct Rules {
    isa: Isa,
    may_replay: bool,
    by_cause: [SmallVec<[(Victim, u8); 8]>; CAUSES],
    reach: [u8; CAUSES],
}

pub fn insert(f: &mut Function, subtarget: &Subtarget) {
    let (isa, may_replay) = (subtarget.isa, subtarget.xnack != Some(false));
    let mut rules = Rules { isa, may_replay, by_cause: Default::default(), reach: [0; CAUSES] };
    for &(cause, victim, states, _) in HAZARDS.iter().filter(|row| row.3.contains(&isa.generation())) {
        rules.by_cause[cause as usize].push((victim, states));
        rules.reach[cause as usize] = rules.reach[cause as usize].max(states);
    }
    let mut step = Step::default();
    walk(f, Recent::default(), |f, recent, inst| {
        step.read(isa, f, inst);
        imply_reads(&mut step);
        let states = rules.states_before(recent, &step);
        if states > 0 {
            f.insert_before(inst);
            rules.pause(f, recent, states);
        }
        if may_replay {
            recent.run.extend(&step);
        }
        match step.footprint.op() {
            Some(Op::S_NOP) => recent.age(modifier_of(f, inst, Modifier::Immediate).unwrap_or(0) as u8 % 16 + 1),
            Some(_) => recent.age(1),
            None => {}
        }
        rules.note(f, inst, recent, &step);
    });
}

fn imply_reads(step: &mut Step) {
    let Some((row, encoding)) = step.footprint.form else { return };
    step.footprint.imply(match row.op {
        op if op == Op::S_GETREG_B32 || is_setreg(op) => MODE,
        Op::V_FMA_F64 | Op::V_FMAC_F64 => DOUBLE_UNIT,
        op if is_lane_access(op) || op == Op::V_ACCVGPR_WRITE_B32 => Span::new(EXEC, 2),
        _ if encoding == Encoding::Dpp || row.traits.intersects(Traits::MATRIX | Traits::SWAPS) => Span::new(EXEC, 2),
        _ => return,
    });
}

impl Rules {
    fn states_before(&self, recent: &Recent, step: &Step) -> u8 {
        let mut states = u8::from(self.may_replay && recent.run.must_end_before(step));
        for event in &recent.events {
            // What follows a call or a return is not known, but the jump and the wait at the entry take some time.
            // Nothing is passed in VCC.
            if step.leaves && event.reach > 2 && event.span.first != VCC {
                states = states.max(event.reach - event.age - 1);
            }
            for access in step.footprint.accesses.iter().filter(|access| access.span.overlaps(event.span)) {
                states = states.max(self.distance(event, step, access).saturating_sub(event.age));
            }
        }
        states
    }

    fn distance(&self, event: &Event, step: &Step, access: &Access) -> u8 {
        match (event.cause, step.footprint.form) {
            (_, None) if !step.is_assembly => 0,
            (ProductSets, _) => event.distances.before(event.span, step, access),
            (ProductAdds, _) => event.reach * u8::from(access.writes && !step.footprint.is(Traits::MATRIX)),
            (_, None) => event.reach,
            (cause, Some((row, encoding))) => {
                let rules = self.by_cause[cause as usize].iter();
                let applying = rules.filter(|rule| self.suffers(rule.0, row, encoding, access, event));
                applying.map(|rule| rule.1).max().unwrap_or(0)
            }
        }
    }

    fn suffers(&self, victim: Victim, row: &Row, encoding: Encoding, access: &Access, event: &Event) -> bool {
        let (is_vector, is_product) = (row.format.is_vector_alu(), row.format == Format::Matrix);
        // On gfx908, the matrix unit does this move.
        let is_matrix = is_product || row.op == Op::V_ACCVGPR_WRITE_B32 && self.isa.generation() == Gfx908;
        let (is_sum, is_exec) = (access.slot == Some(Slot::Src2), access.span.first == EXEC);
        match victim {
            Anything => true,
            VectorTouch => is_vector,
            VectorWrite => is_vector && access.writes,
            BesideDot => row.op != event.op || matches!(access.slot, Some(Slot::Src0 | Slot::Src1)),
            MatrixRead if row.is(Traits::SPARSE) => true,
            _ if access.writes => false,
            ScalarLoad => row.format == Format::Smem,
            MemoryAddress => row.format.is_vector_memory(),
            MemoryRead => row.format.is_vector_memory() || row.format == Format::Ds,
            LaneSelect => is_lane_access(row.op) && access.slot == Some(Slot::Src1),
            LaneMask => is_exec && (is_lane_access(row.op) || row.is(Traits::SWAPS)),
            LaneRead => is_lane_access(row.op) && access.slot == Some(Slot::Src0),
            ScaledQuotient => row.is(Traits::READS_VCC) && access.span.first == VCC,
            Permutation => encoding == Encoding::Dpp,
            Swap => row.is(Traits::SWAPS),
            Message => row.is(Traits::READS_M0),
            VectorRead => is_vector,
            PlainVectorRead => is_vector && !row.is(Traits::TRANSCENDENTAL),
            MatrixRead => is_matrix,
            MatrixMask => is_matrix && is_exec,
            MatrixSum => is_product && is_sum,
            BesideMatrixSum => !(is_product && is_sum),
        }
    }

    fn pause(&self, f: &mut Function, recent: &mut Recent, mut states: u8) {
        recent.age(states);
        recent.run.end();
        let longest = if self.isa.supports(Features::UNIFIED_REGISTERS) { 16 } else { 8 };
        while states > 0 {
            let own = states.min(longest);
            instruction::emit(f, op::S_NOP, &[], &[(Modifier::Immediate, i32::from(own) - 1)]);
            states -= own;
        }
    }

    fn note(&self, f: &Function, inst: Inst, recent: &mut Recent, step: &Step) {
        let (footprint, events) = (&step.footprint, &mut recent.events);
        let op = footprint.op().unwrap_or(Op::S_NOP);
        let event = |cause: Cause, span| Event {
            cause,
            span,
            op,
            distances: Distances::default(),
            reach: self.reach[cause as usize],
            age: 0,
        };
        let hold_up = |events: &mut Vec<Event>| {
            for index in 0..events.len() {
                if events[index].cause == VectorSetsVector {
                    events.push(event(HeldUp, events[index].span));
                }
            }
        };
        if footprint.format() == Some(Format::Matrix)
            && let Some((unit, passes)) = decode(self.isa, f, inst).and_then(|product| self.isa.matrix_passes(&product))
        {
            let distances = Distances::new(self.isa, unit, passes);
            let result = footprint.at(Slot::Dst);
            // Only the latest product into some registers matters.
            events.retain(|old| Some(old.span) != result || old.distances != distances);
            events.extend(result.map(|span| Event {
                distances,
                reach: distances.longest(),
                ..event(ProductSets, span)
            }));
            let addend = footprint.at(Slot::Src2).filter(|&span| Some(span) != result && !footprint.is(Traits::SPARSE));
            let addend = addend.filter(|_| distances.addend > 0);
            events.extend(addend.map(|span| Event { reach: distances.addend, ..event(ProductAdds, span) }));
            if unit == MatrixUnit::Double {
                events.push(event(DoubleProduct, DOUBLE_UNIT));
                if self.reach[HeldUp as usize] > 0 {
                    hold_up(events);
                }
            }
            return;
        }
        if self.isa.generation() == Gfx908 && matches!(op, Op::V_ACCVGPR_READ_B32 | Op::V_ACCVGPR_WRITE_B32) {
            hold_up(events);
        }
        let mut note = |cause: Cause, span| {
            if self.reach[cause as usize] > 0 {
                events.push(event(cause, span));
            }
        };
        for span in footprint.writes() {
            match span.first {
                M0 if !step.is_vector || step.is_assembly => note(ScalarSets, span),
                _ if !step.is_vector => {}
                first if is_scalar(first) => note(VectorSetsScalar, span),
                first if first >= a(0) => note(VectorSetsAccumulator, span),
                _ => {
                    note(VectorSetsVector, span);
                    if step.is_assembly || footprint.is(Traits::TRANSCENDENTAL) {
                        note(TranscendentalSets, span);
                    }
                    if footprint.form.is_none_or(|(row, encoding)| sets_part(f, inst, row, encoding)) {
                        note(VectorSetsPart, span);
                    }
                    if footprint.is(Traits::DOT) {
                        note(DotSets, span);
                    } else if op == Op::V_ACCVGPR_READ_B32 {
                        note(AccumulatorMoved, span);
                    }
                }
            }
        }
        if is_setreg(op) {
            note(ModeSet, MODE);
        } else if footprint.format().is_some_and(Format::is_vector_memory)
            && let Some(data) = footprint.at(Slot::Src1).filter(|data| data.len > 2)
        {
            note(WideStoreData, data);
        }
    }
}
