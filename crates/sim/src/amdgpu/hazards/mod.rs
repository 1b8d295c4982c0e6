//! Pairs of instructions that the hardware does not interlock, so that code must keep them apart.
//!
//! The compiler has its own rules. These are kept apart from them on purpose.

mod matrix;
mod scalar;

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use tercet_amdgpu_isa::Generation::{self, *};
use tercet_amdgpu_isa::{Encoding, Features, Format, Modifier, Op, Operand, Slot, Traits, Type, reg};

use self::Event::*;
use self::matrix::Pipeline;
use self::scalar::Forwarding;
use super::Result;
use super::step::{ACCUMULATORS, REGISTERS, Span, Step, VGPRS};

/// Something that an instruction does to some registers.
#[derive(Clone, Copy, Debug)]
enum Event {
    ValuWritesSgpr,
    /// A VGPR or an AGPR.
    ValuWritesVgpr,
    /// A VGPR alone.
    ValuWritesArchitected,
    ValuOrMatrixWrites,
    ValuWritesPartOfVgpr,
    ValuKeepsPartOfVgpr,
    ValuWritesAccumulator,
    TranscendentalWrites,
    SaluWrites,
    SetregWrites,
    WideStoreReads,
    ValuReads,
    ValuReadsAccumulator,
    OrdinaryValuReads,
    VectorMemoryReads,
    ScalarLoadReads,
    LaneSelectReads,
    LaneReadReads,
    LaneAccessReadsExec,
    DivFmasReadsVcc,
    DppReads,
    MovrelReadsM0,
    GetregReads,
    MatrixReads,
    MatrixReadsFactor,
    MatrixReadsExec,
    AccumulatorWriteReads,
    AccumulatorReadWrites,
    MemoryReads,
    SwapReads,
    LoadToLdsReadsM0,
}

struct Hazard {
    first: Event,
    then: Event,
    wait_states: u64,
    generations: RangeInclusive<Generation>,
}

const fn hazard(first: Event, then: Event, wait_states: u64, generations: RangeInclusive<Generation>) -> Hazard {
    Hazard { first, then, wait_states, generations }
}

#[rustfmt::skip]
const HAZARDS: &[Hazard] = &[
    hazard(ValuWritesSgpr,        ScalarLoadReads,      4, Gfx6..=Gfx6),
    hazard(ValuWritesSgpr,        VectorMemoryReads,    5, Gfx8..=Gfx942),
    hazard(ValuWritesSgpr,        LaneSelectReads,      4, Gfx6..=Gfx942),
    hazard(ValuWritesSgpr,        DivFmasReadsVcc,      4, Gfx6..=Gfx942),
    hazard(ValuWritesSgpr,        DppReads,             5, Gfx8..=Gfx942),
    hazard(ValuWritesVgpr,        DppReads,             2, Gfx8..=Gfx942),
    hazard(SetregWrites,          GetregReads,          2, Gfx6..=Gfx942),
    hazard(SetregWrites,          SetregWrites,         1, Gfx6..=Gfx7),
    hazard(SetregWrites,          SetregWrites,         2, Gfx8..=Gfx942),
    hazard(SaluWrites,            MovrelReadsM0,        1, Gfx9..=Gfx942),
    hazard(WideStoreReads,        ValuOrMatrixWrites,   1, Gfx7..=Gfx90a),
    hazard(WideStoreReads,        ValuOrMatrixWrites,   2, Gfx942..=Gfx942),
    hazard(ValuWritesAccumulator, ValuReadsAccumulator, 3, Gfx908..=Gfx908),
    hazard(ValuWritesAccumulator, MatrixReadsFactor,    3, Gfx908..=Gfx908),
    hazard(ValuWritesAccumulator, MatrixReads,          1, Gfx908..=Gfx908),
    hazard(ValuWritesVgpr,        AccumulatorWriteReads, 2, Gfx908..=Gfx908),
    hazard(AccumulatorReadWrites, MemoryReads,          2, Gfx908..=Gfx908),
    hazard(ValuWritesArchitected, MatrixReads,          2, Gfx908..=Gfx908),
    hazard(ValuWritesVgpr,        MatrixReads,          2, Gfx90a..=Gfx942),
    hazard(ValuWritesSgpr,        MatrixReadsExec,      4, Gfx908..=Gfx942),
    hazard(ValuWritesSgpr,        ValuReads,            2, Gfx942..=Gfx942),
    hazard(ValuWritesSgpr,        LaneAccessReadsExec,  4, Gfx942..=Gfx942),
    hazard(ValuWritesVgpr,        LaneReadReads,        1, Gfx942..=Gfx942),
    hazard(ValuWritesPartOfVgpr,  ValuReads,            1, Gfx942..=Gfx942),
    hazard(ValuWritesPartOfVgpr,  ValuKeepsPartOfVgpr,  1, Gfx942..=Gfx942),
    hazard(ValuWritesVgpr,        SwapReads,            2, Gfx942..=Gfx942),
    hazard(SaluWrites,            LoadToLdsReadsM0,     1, Gfx9..=Gfx942),
    hazard(TranscendentalWrites,  OrdinaryValuReads,    1, Gfx942..=Gfx942),
];

const LONGEST: u64 = 5;
/// On gfx11, a transcendental result is safe after this many vector ALU instructions, or two more of its kind.
const TRANSCENDENTAL_DISTANCE: u32 = 6;

impl Event {
    /// The registers that `step` does this to. Hardware registers are numbered after all the others.
    fn registers(self, step: &Step) -> Vec<Range<u32>> {
        const SCALAR: Range<u32> = 0..VGPRS;
        const VECTOR: Range<u32> = VGPRS..REGISTERS as u32;
        const ANY: Range<u32> = 0..REGISTERS as u32;
        let (instruction, row) = (step.first(), step.first().row());
        let is_matrix = step.product.is_some();
        let valu = row.format.is_vector_alu() && !is_matrix;
        let among = |spans: &[Span], file: Range<u32>, slot: Option<Slot>| -> Vec<_> {
            let wanted = |span: &&Span| file.contains(&span.registers.start) && slot.is_none_or(|_| span.slot == slot);
            spans.iter().filter(wanted).map(|span| span.registers.clone()).collect()
        };
        let (reads, writes) = (|file| among(&step.reads, file, None), |file| among(&step.writes, file, None));
        let source = |slot| among(&step.reads, ANY, Some(slot));
        let one = |register: u32| Vec::from_iter(Some(register..register + 1));
        let hardware = || one(REGISTERS as u32 + instruction[Modifier::Immediate] as u32 % 64);
        let reads_lane = matches!(row.op, Op::V_READLANE_B32 | Op::V_READFIRSTLANE_B32);
        let is_partial = instruction.encoding == Encoding::Sdwa && instruction[Modifier::DstSel] != 6
            || instruction.flag(Modifier::OpSel, Slot::Dst)
            || row.is(Traits::HIGH)
            || row.format == Format::Packed
                && instruction.flag(Modifier::OpSelHi, Slot::Src0)
                && !row.name().contains("ACCVGPR")
            || row.is(Traits::SETS_BYTE) && instruction[Modifier::ByteSelect] != 0;
        let is_wide_store = row.format.is_vector_memory()
            && row.format != Format::Image
            && matches!(row.type_of(Slot::Src1), Type::B96 | Type::B128)
            && !matches!(instruction[Slot::Src3], Operand::Scalar(_));
        match self {
            ValuWritesSgpr if valu => writes(SCALAR),
            ValuWritesVgpr if valu => writes(VECTOR),
            ValuOrMatrixWrites if valu || is_matrix => writes(VECTOR),
            ValuWritesArchitected if valu => writes(VGPRS..ACCUMULATORS),
            ValuWritesPartOfVgpr if valu && is_partial => writes(VECTOR),
            ValuKeepsPartOfVgpr
                if valu
                    && (is_partial && row.format == Format::Vop
                        || row.traits.intersects(Traits::LOW | Traits::HIGH)) =>
            {
                writes(VECTOR)
            }
            ValuWritesAccumulator if valu => writes(ACCUMULATORS..VECTOR.end),
            TranscendentalWrites if row.is(Traits::TRANSCENDENTAL) => writes(VECTOR),
            SaluWrites if row.format.is_scalar_alu() => writes(SCALAR),
            SetregWrites if matches!(row.op, Op::S_SETREG_B32 | Op::S_SETREG_IMM32_B32) => hardware(),
            WideStoreReads if is_wide_store => source(Slot::Src1),
            ValuReads | ValuReadsAccumulator if valu => reads(ANY),
            OrdinaryValuReads if valu && !row.is(Traits::TRANSCENDENTAL) => reads(VECTOR),
            VectorMemoryReads if row.format.is_vector_memory() => reads(SCALAR),
            ScalarLoadReads if row.format == Format::Smem => reads(SCALAR),
            LaneSelectReads if matches!(row.op, Op::V_READLANE_B32 | Op::V_WRITELANE_B32) => source(Slot::Src1),
            LaneReadReads if reads_lane => source(Slot::Src0),
            LaneAccessReadsExec
                if reads_lane || row.is(Traits::SWAPS | Traits::CONVERGENT) || row.op == Op::V_WRITELANE_B32 =>
            {
                one(reg::EXEC.into())
            }
            DivFmasReadsVcc if valu && row.is(Traits::READS_VCC) => one(reg::VCC.into()),
            DppReads if instruction.encoding == Encoding::Dpp => [source(Slot::Src0), one(reg::EXEC.into())].concat(),
            MovrelReadsM0 if row.format.is_scalar_alu() && row.is(Traits::READS_M0) => one(reg::M0.into()),
            GetregReads if row.op == Op::S_GETREG_B32 => hardware(),
            MatrixReads if is_matrix => reads(VECTOR),
            MatrixReadsFactor if is_matrix => [source(Slot::Src0), source(Slot::Src1)].concat(),
            MatrixReadsExec if is_matrix => one(reg::EXEC.into()),
            AccumulatorWriteReads if row.op == Op::V_ACCVGPR_WRITE_B32 => reads(VECTOR),
            AccumulatorReadWrites if row.op == Op::V_ACCVGPR_READ_B32 => writes(VECTOR),
            MemoryReads if row.format.is_vector_memory() || row.format == Format::Ds => reads(VECTOR),
            SwapReads if row.is(Traits::SWAPS | Traits::CONVERGENT) => reads(VECTOR),
            LoadToLdsReadsM0 if row.traits.intersects(Traits::TO_LDS | Traits::GDS) => one(reg::M0.into()),
            _ => Vec::new(),
        }
    }
}

/// The registers through which an instruction can be the first, or the second, of a hazard.
pub struct Exposure {
    rule: usize,
    first: Vec<Range<u32>>,
    then: Vec<Range<u32>>,
}

impl Exposure {
    pub fn all(step: &Step) -> Vec<Self> {
        let rules =
            HAZARDS.iter().enumerate().filter(|(_, hazard)| hazard.generations.contains(&step.isa.generation()));
        rules
            .map(|(rule, hazard)| Self { rule, first: hazard.first.registers(step), then: hazard.then.registers(step) })
            .filter(|exposure| !exposure.first.is_empty() || !exposure.then.is_empty())
            .collect()
    }
}

fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

/// What a wave has issued lately.
#[derive(Default)]
pub struct History {
    wait_states: u64,
    /// Each with the count of wait states just after it.
    recent: VecDeque<(Rc<Step>, u64)>,
    /// The last two transcendental instructions, each with the count of vector ALU instructions since.
    transcendental: VecDeque<(Rc<Step>, u32)>,
    matrix: Pipeline,
    forwarding: Forwarding,
}

impl History {
    pub fn issue(&mut self, step: &Rc<Step>) -> Result<()> {
        while self.recent.pop_front_if(|(_, time)| self.wait_states - *time >= LONGEST).is_some() {}
        for exposure in step.exposures.iter().filter(|exposure| !exposure.then.is_empty()) {
            let Hazard { first, then, wait_states, .. } = HAZARDS[exposure.rule];
            for (earlier, time) in
                self.recent.iter().rev().take_while(|(_, time)| self.wait_states - time < wait_states)
            {
                let mut touched =
                    earlier.exposures.iter().filter(|other| other.rule == exposure.rule).flat_map(|other| &other.first);
                if touched.any(|a| exposure.then.iter().any(|b| overlap(a, b))) {
                    let (text, passed) = (earlier.text(), self.wait_states - time);
                    return Err(format!(
                        "hazard: it needs {wait_states} wait state(s) after `{text}`, but has {passed} ({first:?}, then {then:?})"
                    ));
                }
            }
        }
        self.matrix.issue(step, self.wait_states)?;
        self.forwarding.issue(step)?;
        self.wait_states += step.wait_states();
        if !step.exposures.is_empty() {
            self.recent.push_back((Rc::clone(step), self.wait_states));
        }
        if step.isa.supports(Features::TRANSCENDENTAL_USE_HAZARD) { self.check_transcendental(step) } else { Ok(()) }
    }

    /// This hazard counts other things than wait states, and `s_waitcnt_depctr` or a memory instruction ends it.
    fn check_transcendental(&mut self, step: &Rc<Step>) -> Result<()> {
        let (instruction, row) = (step.first(), step.first().row());
        let drains = row.op == Op::S_WAITCNT_DEPCTR && instruction[Modifier::Immediate] >> 12 == 0;
        if drains || row.format.is_vector_memory() || row.format == Format::Ds {
            self.transcendental.clear();
        } else if row.format.is_vector_alu() {
            self.transcendental.retain(|&(_, since)| since < TRANSCENDENTAL_DISTANCE);
            for (earlier, since) in &mut self.transcendental {
                let clashes = |a: &Span, b: &Span| {
                    overlap(&a.registers, &b.registers)
                        && a.halves.start < b.halves.end
                        && b.halves.start < a.halves.end
                };
                if earlier.writes.iter().any(|a| step.reads.iter().any(|b| clashes(a, b))) {
                    return Err(format!("hazard: it needs `s_waitcnt_depctr` after `{}`", earlier.text()));
                }
                *since += 1;
            }
            if row.is(Traits::TRANSCENDENTAL) {
                self.transcendental.truncate(1);
                self.transcendental.push_front((Rc::clone(step), 0));
            }
        }
        Ok(())
    }
}
