//! Waits for memory operations before their registers are touched.
//!
//! ```text
//! global_load v0 ; global_load v1 ; v_add v2, v0, 1      =>      ... ; s_waitcnt vmcnt(1) ; v_add v2, v0, 1
//! ```
//!
//! Vector loads finish in order, and so do those from LDS, so a wait can leave the later ones in flight. Scalar and
//! flat ones finish in any order.

use smallvec::SmallVec;
use tercet_amdgpu_isa::{Features, Format, Generation, Instruction, Isa, Modifier, Op, Slot, Traits, WaitCounts, op};
use tercet_codegen::Context;
use tercet_mir::generic::{ENTRY, INLINEASM};
use tercet_mir::{Function, Inst, Properties, ops};

use super::data_flow::{State, walk};
use crate::abi;
use crate::instruction::{self, Decoded, Span, decode};
use crate::machine::NULL;
use crate::pseudo::{SCHED_BARRIER, WAIT};
use crate::subtarget::Subtarget;

/// A set of the hardware's counters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Counters(pub i32);

impl Counters {
    /// `vmcnt`, which before gfx10 counts stores too.
    pub const LOADS: Self = Self(1 << VECTOR);
    pub const LDS: Self = Self(1 << LGKM);
    pub const STORES: Self = Self(1 << STORE);
    pub const ALL: Self = Self(15);
}

const VECTOR: usize = 0;
const LGKM: usize = 1;
/// On gfx6, a store's data is read late.
const EXPORT: usize = 2;
const STORE: usize = 3;
const NO_WAIT: u8 = u8::MAX;
const OLDEST: u8 = 62;

/// Registers that an operation holds on to.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Held {
    span: Span,
    counter: usize,
    is_ordered: bool,
    /// How many operations have followed it in order.
    later: u8,
}

#[derive(Clone, Default)]
struct InFlight {
    held: SmallVec<[Held; 8]>,
    /// The counters that may not be zero.
    counting: i32,
}

impl State for InFlight {
    fn merge(&mut self, other: &Self) -> bool {
        let mut grew = other.counting & !self.counting != 0;
        self.counting |= other.counting;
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
        for held in self.held.iter_mut().filter(|held| held.counter == counter && held.is_ordered && is_ordered) {
            held.later = (held.later + 1).min(OLDEST);
        }
        if let Some(span) = span {
            self.held.retain(|held| (held.span, held.counter, held.is_ordered) != (span, counter, is_ordered));
            self.held.push(Held { span, counter, is_ordered, later: 0 });
        }
    }

    fn wait(&mut self, counts: [u8; 4]) {
        self.held.retain(|held| held.later < counts[held.counter]);
        (0..4).filter(|&counter| counts[counter] == 0).for_each(|counter| self.counting &= !(1 << counter));
    }

    /// Notes the operations that an instruction starts.
    fn start(&mut self, isa: Isa, instruction: &Instruction, decoded: &Decoded) {
        let (row, result) = (instruction.row(), decoded.at(Slot::Dst));
        let moves_data = row.traits.intersects(Traits::LOADS | Traits::STORES);
        match row.format {
            Format::Smem => self.issue(LGKM, false, result),
            Format::Ds => self.issue(LGKM, true, result),
            Format::Sopp if row.op == Op::S_SENDMSG => self.issue(LGKM, false, None),
            format if format.is_vector_memory() && (moves_data || row.op == Op::BUFFER_WBL2) => {
                let counter = if result.is_none() && isa.supports(Features::STORE_COUNTER) { STORE } else { VECTOR };
                self.issue(counter, format != Format::Flat && moves_data, result);
                if format == Format::Flat {
                    self.issue(LGKM, false, result);
                }
                if isa.generation() == Generation::Gfx6 && row.is(Traits::STORES) {
                    self.issue(EXPORT, true, decoded.at(Slot::Src1));
                }
            }
            _ => {}
        }
    }

    /// The counts that must be reached before an instruction.
    fn needs(&self, decoded: &Decoded) -> [u8; 4] {
        let own = decoded.instruction.and_then(|instruction| match instruction.row().format {
            Format::Ds => Some(LGKM),
            Format::Buffer | Format::Global | Format::Scratch => Some(VECTOR),
            _ => None,
        });
        let mut counts = [NO_WAIT; 4];
        for held in &self.held {
            let clashes = |access: &instruction::Access| {
                let is_behind = access.writes && held.is_ordered && own == Some(held.counter);
                access.span.overlaps(held.span) && !is_behind && (access.writes || held.counter != EXPORT)
            };
            if decoded.accesses.iter().any(clashes) {
                counts[held.counter] = counts[held.counter].min(held.later);
            }
        }
        counts
    }
}

/// What an instruction waits for, if it is a wait.
fn counts_of(isa: Isa, instruction: &Instruction) -> Option<[u8; 4]> {
    let immediate = instruction[Modifier::Immediate];
    match instruction.op {
        Op::S_WAITCNT => {
            let (own, most) = (WaitCounts::decode(isa, immediate as u16), WaitCounts::greatest(isa));
            let [vm, lgkm, exp] = [(own.vm, most.vm), (own.lgkm, most.lgkm), (own.exp, most.exp)]
                .map(|(own, most)| if own < most { own } else { NO_WAIT });
            Some([vm, lgkm, exp, NO_WAIT])
        }
        Op::S_WAITCNT_VSCNT => Some([NO_WAIT, NO_WAIT, NO_WAIT, immediate.min(255) as u8]),
        _ => None,
    }
}

/// Puts waits before an instruction, or tightens the one that stands there.
fn insert(isa: Isa, f: &mut Function, inst: Inst, mut counts: [u8; 4]) {
    f.insert_before(inst);
    if counts[..STORE] != [NO_WAIT; 3] {
        let earlier = std::iter::successors(f.previous(inst), |&inst| f.previous(inst))
            .find(|&inst| !matches!(f.opcode(inst), WAIT | op::S_WAITCNT_VSCNT));
        if let Some(wait) = earlier.filter(|&earlier| f.opcode(earlier) == op::S_WAITCNT) {
            let known = decode(isa, f, wait).and_then(|wait| counts_of(isa, &wait)).unwrap_or(counts);
            counts = std::array::from_fn(|counter| counts[counter].min(known[counter]));
            f.erase(wait);
        }
        let most = WaitCounts::greatest(isa);
        let [vm, lgkm, exp] = [(VECTOR, most.vm), (LGKM, most.lgkm), (EXPORT, most.exp)]
            .map(|(counter, most)| if counts[counter] == NO_WAIT { most } else { counts[counter].min(most - 1) });
        instruction::emit(
            f,
            op::S_WAITCNT,
            &[],
            &[(Modifier::Immediate, WaitCounts { vm, exp, lgkm }.encode(isa).into())],
        );
    }
    if counts[STORE] == 0 {
        f.emit(op::S_WAITCNT_VSCNT, ops![NULL]);
    }
}

pub fn insert_waits(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let (isa, is_kernel) = (subtarget.isa, abi::is_kernel(cx));
    let stores = if isa.supports(Features::STORE_COUNTER) { Counters::STORES.0 } else { 0 };
    let (registers, mut marks) = (Counters::ALL.0 & !Counters::STORES.0, Vec::new());
    // A caller leaves it to the callee to wait.
    let first = InFlight { counting: if is_kernel { 0 } else { registers | stores }, ..InFlight::default() };
    walk(&mut cx.f, first, |f, state, inst| {
        let (opcode, decoded) = (f.opcode(inst), Decoded::new(isa, f, inst));
        let drained = match opcode {
            WAIT if stores == 0 && f.operand(inst, 0).imm() & Counters::STORES.0 != 0 => {
                f.operand(inst, 0).imm() | Counters::LOADS.0
            }
            WAIT => f.operand(inst, 0).imm(),
            _ if !is_kernel && (opcode == ENTRY || f.is(inst, Properties::RETURN)) => registers,
            _ => 0,
        };
        let mut counts = if f.is(inst, Properties::CALL) { call_needs(state, &decoded) } else { state.needs(&decoded) };
        (0..4).filter(|counter| (drained & state.counting) >> counter & 1 != 0).for_each(|counter| counts[counter] = 0);
        if counts != [NO_WAIT; 4] {
            insert(isa, f, inst, counts);
            state.wait(counts);
        }
        match (&decoded.instruction, opcode) {
            _ if f.is(inst, Properties::CALL) => *state = InFlight { counting: stores, ..InFlight::default() },
            (Some(instruction), _) => match counts_of(isa, instruction) {
                Some(counts) => state.wait(counts),
                None => state.start(isa, instruction, &decoded),
            },
            (_, WAIT | SCHED_BARRIER) => marks.push(inst),
            (_, INLINEASM) if !crate::legalize::inline_asm::text(f, inst).trim().is_empty() => {
                state.counting |= Counters::LOADS.0 | Counters::LDS.0 | stores
            }
            _ => {}
        }
    });
    marks.sort_unstable();
    marks.dedup();
    marks.into_iter().for_each(|mark| cx.f.erase(mark));
}

/// A call itself touches only its target and the return address.
fn call_needs(state: &InFlight, decoded: &Decoded) -> [u8; 4] {
    let accesses = decoded.accesses.iter().copied().filter(|access| access.slot.is_some()).collect();
    state.needs(&Decoded { instruction: None, accesses })
}
