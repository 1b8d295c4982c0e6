//! Waits for memory operations before their registers are touched.
//!
//! ```text
//! global_load v0 ; global_load v1 ; v_add v2, v0, 1      =>      ... ; s_waitcnt vmcnt(1) ; v_add v2, v0, 1
//! ```
//!
//! Vector loads finish in order, and so do those from LDS, so a wait can leave the later ones in flight. Scalar and
//! flat ones finish in any order.

mod counts;

use tercet_amdgpu_isa::{Features, Format, Generation, Isa, Op, Row, Slot, Traits, op};
use tercet_codegen::Context;
use tercet_mir::generic::{ENTRY, INLINEASM};
use tercet_mir::{PhysReg, Properties};

use self::counts::{COUNTERS, Counts, EXPORT, LGKM, NO_WAITS, SAMPLE, SCALAR, STORE, VECTOR};
use super::data_flow::{State, walk};
use crate::abi;
use crate::instruction::{Access, Footprint, Span, SpanSet};
use crate::pseudo::{SCHED_BARRIER, WAIT};
use crate::subtarget::Subtarget;

/// A set of the hardware's counters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Counters(pub i32);

impl Counters {
    /// `vmcnt`, which before gfx10 counts stores too.
    pub const LOADS: Self = Self(1 << VECTOR);
    /// With the loads into LDS, whatever counts those.
    pub const LDS: Self = Self(1 << LGKM);
    pub const STORES: Self = Self(1 << STORE);
    /// All that orders memory. gfx12's scalar loads have no part in that.
    pub const ALL: Self = Self(15);
}

const OLDEST: u8 = 62;
/// Stands for all of LDS, which a load into it holds as others hold their registers.
const LDS: Span = Span::new(PhysReg(1000), 1);

/// Registers that an operation holds on to.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Held {
    span: Span,
    counter: u8,
    is_ordered: bool,
    /// A sampler is counted in order with other loads, but may write its registers after a later one.
    is_sampled: bool,
    /// How many operations have followed it in order.
    later: u8,
}

#[derive(Clone, Default)]
struct InFlight {
    held: Vec<Held>,
    /// The registers of `held`, by which most instructions need no look at it.
    registers: SpanSet,
    /// The counters that may not be zero.
    counting: i32,
}

impl State for InFlight {
    fn merge(&mut self, other: &Self) -> bool {
        let mut grew = other.counting & !self.counting != 0;
        self.counting |= other.counting;
        self.registers.add(&other.registers);
        for held in &other.held {
            match self.held.iter_mut().find(|own| Held { later: held.later, ..**own } == *held) {
                Some(own) if own.later <= held.later => continue,
                Some(own) => own.later = held.later,
                None => self.held.push(*held),
            }
            grew = true;
        }
        grew
    }
}

impl InFlight {
    fn issue(&mut self, counter: usize, is_ordered: bool, span: Option<Span>) {
        self.counting |= 1 << counter;
        let counter = counter as u8;
        for held in self.held.iter_mut().filter(|held| is_ordered && held.counter == counter && held.is_ordered) {
            held.later = (held.later + 1).min(OLDEST);
        }
        if let Some(span) = span {
            if self.registers.meets(span) {
                self.held.retain(|held| (held.span, held.counter, held.is_ordered) != (span, counter, is_ordered));
            }
            self.held.push(Held { span, counter, is_ordered, is_sampled: false, later: 0 });
            self.registers.insert(span);
        }
    }

    fn wait(&mut self, counts: Counts) {
        self.held.retain(|held| held.later < counts[usize::from(held.counter)]);
        self.registers = SpanSet::default();
        self.held.iter().for_each(|held| self.registers.insert(held.span));
        (0..COUNTERS).filter(|&counter| counts[counter] == 0).for_each(|counter| self.counting &= !(1 << counter));
    }

    /// Notes the operations that an instruction starts.
    fn start(&mut self, isa: Isa, row: &Row, footprint: &Footprint) {
        let scalar = if isa.supports(Features::SPLIT_COUNTERS) { SCALAR } else { LGKM };
        let moves_data = row.traits.intersects(Traits::LOADS | Traits::STORES);
        let result = || if row.is(Traits::TO_LDS) { Some(LDS) } else { footprint.at(Slot::Dst) };
        match (row.format, row.op) {
            (Format::Smem, _) | (_, Op::S_SENDMSG | Op::S_SENDMSG_RTN_B32 | Op::S_SENDMSG_RTN_B64) => {
                self.issue(scalar, false, result())
            }
            (Format::Ds, _) => self.issue(LGKM, true, result()),
            (_, Op::BUFFER_WBL2 | Op::GLOBAL_INV) => self.issue(VECTOR, false, None),
            (_, Op::GLOBAL_WB | Op::GLOBAL_WBINV) => self.issue(STORE, false, None),
            (Format::Image, _) if row.is(Traits::SAMPLES) => {
                self.issue(if isa.supports(Features::SPLIT_COUNTERS) { SAMPLE } else { VECTOR }, true, result());
                self.held.last_mut().into_iter().for_each(|held| held.is_sampled = true);
            }
            (format, _) if format.is_vector_memory() && moves_data => {
                let result = result();
                let counter = if result.is_none() && isa.supports(Features::STORE_COUNTER) { STORE } else { VECTOR };
                self.issue(counter, format != Format::Flat, result);
                if format == Format::Flat {
                    self.issue(LGKM, false, result);
                }
                if isa.generation() == Generation::Gfx6 && row.is(Traits::STORES) {
                    self.issue(EXPORT, true, footprint.at(Slot::Src1));
                }
            }
            _ => {}
        }
    }

    /// The counts that must be reached before an instruction.
    fn needs(&self, isa: Isa, footprint: &Footprint) -> Counts {
        let mut counts = NO_WAITS;
        if self.held.is_empty() {
            return counts;
        }
        for &Access { span, writes, .. } in footprint.accesses.iter().filter(|access| self.registers.meets(access.span))
        {
            // gfx12 counts its loads in order, but may write their registers in another.
            let own = match footprint.format() {
                Some(Format::Ds) => Some(LGKM),
                Some(Format::Buffer | Format::Global | Format::Scratch) if isa.generation() < Generation::Gfx12 => {
                    Some(VECTOR)
                }
                _ => None,
            };
            for held in self.held.iter().filter(|held| held.span.overlaps(span)) {
                let counter = usize::from(held.counter);
                let is_behind = writes && held.is_ordered && !held.is_sampled && own == Some(counter);
                if !is_behind && (writes || counter != EXPORT) {
                    counts[counter] = counts[counter].min(held.later);
                }
            }
        }
        counts
    }
}

pub fn insert_waits(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let (isa, is_kernel) = (subtarget.isa, abi::is_kernel(cx));
    let stores = if isa.supports(Features::STORE_COUNTER) { Counters::STORES.0 } else { 0 };
    let scalars = i32::from(isa.supports(Features::SPLIT_COUNTERS)) << SCALAR;
    let samples = i32::from(isa.supports(Features::SPLIT_COUNTERS)) << SAMPLE;
    let registers = Counters::ALL.0 & !Counters::STORES.0 | scalars | samples;
    let (mut footprint, mut marks) = (Footprint::default(), Vec::new());
    // A caller leaves it to the callee to wait.
    let first = InFlight { counting: if is_kernel { 0 } else { registers | stores }, ..InFlight::default() };
    walk(&mut cx.f, first, |f, state, inst| {
        footprint.read(isa, f, inst);
        let is_alu = footprint.format().is_some_and(Format::is_vector_alu);
        let (opcode, is_call) = (f.opcode(inst), !is_alu && f.is(inst, Properties::CALL));
        let drained = match opcode {
            _ if is_alu => 0,
            WAIT if stores == 0 && f.operand(inst, 0).imm() & Counters::STORES.0 != 0 => {
                f.operand(inst, 0).imm() | Counters::LOADS.0
            }
            WAIT if f.operand(inst, 0).imm() & Counters::LOADS.0 != 0 => f.operand(inst, 0).imm() | samples,
            WAIT => f.operand(inst, 0).imm(),
            _ if !is_kernel && (opcode == ENTRY || f.is(inst, Properties::RETURN)) => registers,
            _ => 0,
        };
        if is_call {
            // A call itself touches only its target and the return address.
            footprint.accesses.retain(|access| access.slot.is_some());
        }
        let reaches_lds = matches!(footprint.format(), Some(Format::Ds | Format::Flat)) || opcode == INLINEASM;
        if reaches_lds && !footprint.row().is_some_and(only_moves_lanes) || drained & Counters::LDS.0 != 0 {
            footprint.imply(LDS);
        }
        let mut counts = state.needs(isa, &footprint);
        if drained != 0 {
            (0..COUNTERS)
                .filter(|counter| (drained & state.counting) >> counter & 1 != 0)
                .for_each(|counter| counts[counter] = 0);
        }
        if counts != NO_WAITS {
            let counts = counts::within_fields(isa, counts);
            counts::insert(isa, f, inst, counts);
            state.wait(counts);
        }
        match (footprint.row(), opcode) {
            _ if is_alu => {}
            _ if is_call => *state = InFlight { counting: stores, ..InFlight::default() },
            (Some(row), _) if row.is(Traits::GDS) => marks.push(inst),
            (Some(row), _) => match counts::of(isa, f, inst) {
                Some(counts) => state.wait(counts),
                None => state.start(isa, row, &footprint),
            },
            (_, WAIT | SCHED_BARRIER) => marks.push(inst),
            (_, INLINEASM) if !crate::legalize::inline_asm::text(f, inst).trim().is_empty() => {
                state.counting |= Counters::LOADS.0 | Counters::LDS.0 | stores | scalars
            }
            _ => {}
        }
    });
    marks.sort_unstable();
    marks.dedup();
    for mark in marks {
        if matches!(cx.f.opcode(mark), WAIT | SCHED_BARRIER) {
            cx.f.erase(mark);
        } else {
            // Global wave sync must be followed at once by a wait for everything.
            cx.f.insert_after(mark);
            cx.f.emit(op::S_WAITCNT, &[]);
        }
    }
}

fn only_moves_lanes(row: &Row) -> bool {
    !row.traits.intersects(Traits::LOADS | Traits::STORES)
}
