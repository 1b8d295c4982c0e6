//! Follows variables through allocated code, in one walk over the blocks.
//!
//! An operand that was a virtual register says which value its physical register holds, and moves and spills copy that
//! knowledge. A block starts with what its predecessors agree on; a loop's header also forgets what the loop changes.
//!
//! Time is counted in steps: an even one before each instruction, and an odd one while it runs, if it is a call.

use std::ops::Range;

use tercet_mir::generic::{COPY, MOVE, RELOAD, SPILL, SUBREG_TO_REG};
use tercet_mir::{Block, Flow, Function, Inst, Operand, PhysReg, Reg, Role, Slot, refill};

use super::Registers;
use super::facts::{Base, Facts, overlap};
use crate::Context;

/// The most variables, and the most copies of values, that are followed at once.
const MOST: usize = 48;
pub const NO_STEP: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// With DWARF's number.
    Register(PhysReg, u16),
    Spill(Slot, i32),
    /// For a constant or a frame address.
    Everywhere,
}

/// The steps for which one of the passing facts holds, with its value in one place.
pub struct Span {
    pub fact: u32,
    pub place: Place,
    pub steps: Range<u32>,
}

/// The first and the last position of the blocks that change something.
#[derive(Clone, Copy)]
struct Changes(u32, u32);

impl Changes {
    const NONE: Self = Self(u32::MAX, 0);

    fn note(&mut self, position: u32) {
        *self = Self(self.0.min(position), self.1.max(position));
    }

    fn meets(self, positions: &Range<u32>) -> bool {
        self.0 < positions.end && self.1 >= positions.start
    }
}

/// What is known where a block ends.
#[derive(Clone, Default)]
struct Exit {
    facts: Range<usize>,
    copies: Range<usize>,
    /// The IR instructions that it belongs to, and the next of the passing facts.
    sources: Range<u32>,
    next_fact: usize,
}

#[derive(Default)]
pub struct Follower {
    /// For each instruction.
    pub steps: Vec<u32>,
    pub spans: Vec<Span>,
    /// The operands before allocation, and for each register the one that it is a copy of, if that is followed.
    operands: Vec<Operand>,
    values: Vec<Reg>,
    /// For each register that is a phi, its block.
    phi_blocks: Vec<Block>,
    /// The facts that hold, each with its place and the step from which it is there.
    current: Vec<(u32, Option<(Place, u32)>)>,
    copies: Vec<(Place, Reg)>,
    exits: Vec<Exit>,
    exit_facts: Vec<u32>,
    exit_copies: Vec<(Place, Reg)>,
    /// By position, the registers that a block writes.
    written: Vec<u128>,
    /// By position, the part of `demanded` that must be in place at the top of a block.
    demands: Vec<Range<usize>>,
    demanded: Vec<(Place, Reg)>,
    clobbered: rustc_hash::FxHashMap<u8, u128>,
    slot_changes: Vec<Changes>,
    variable_changes: Vec<Changes>,
    /// For each fact, its latest span.
    latest: Vec<u32>,
}

pub fn before_allocation(cx: &mut Context<'_>) {
    if !super::is_wanted(cx) {
        return;
    }
    let (f, facts, follower) = (&cx.f, &mut cx.debug.facts, &mut cx.debug.follower);
    cx.debug.glue.start = f.inst_count() as u32;
    follower.spans.clear();
    if facts.passing.is_empty() {
        return;
    }
    let mut originals: Vec<Reg> = (0..f.reg_count() as u32).map(Reg).collect();
    refill(&mut follower.phi_blocks, f.reg_count(), Block::NONE);
    for inst in cx.flow.order.iter().flat_map(|&block| f.insts(block)) {
        if f.opcode(inst).is_phi() {
            follower.phi_blocks[f.reg(inst, 0).index()] = f.block_of(inst);
        }
        if let (COPY | SUBREG_TO_REG, &[Operand::Virtual { reg: copy, .. }, Operand::Virtual { reg, .. }]) =
            (f.opcode(inst), f.operands(inst))
        {
            originals[copy.index()] = originals[reg.index()];
        }
    }
    let mut is_followed = vec![false; f.reg_count()];
    for (_, fact) in &mut facts.passing {
        if let Base::Register(reg, _) = &mut fact.base {
            *reg = originals[reg.index()];
            is_followed[reg.index()] = true;
        }
    }
    follower.values.clear();
    follower.values.extend(originals.iter().map(|&reg| if is_followed[reg.index()] { reg } else { Reg::NONE }));
    f.all_operands().clone_into(&mut follower.operands);
}

/// The flow must be up to date.
pub fn after_allocation(cx: &mut Context<'_>, registers: &Registers) {
    if !super::is_wanted(cx) {
        return;
    }
    cx.debug.glue.end = cx.f.inst_count() as u32;
    if cx.debug.facts.passing.is_empty() {
        return;
    }
    let (f, flow, facts) = (&cx.f, &cx.flow, &cx.debug.facts);
    let mut walk = Walk { f, flow, facts, registers, state: &mut cx.debug.follower, now: 0 };
    walk.survey(&cx.body.block_starts);
    for &block in &flow.order {
        let mut exit = walk.enter(block, &cx.body.block_starts);
        let mut upcoming = None;
        for inst in f.insts(block) {
            // What the allocator adds before an instruction belongs to it.
            if upcoming.is_none() {
                upcoming =
                    std::iter::successors(Some(inst), |&inst| f.next(inst)).find(|own| !cx.debug.glue.contains(&own.0));
                let source = upcoming.map(|own| f.source_of(own)).filter(|source| exit.sources.contains(source));
                while facts.passing.get(exit.next_fact).is_some_and(|fact| Some(fact.0) <= source) {
                    walk.assert(exit.next_fact as u32);
                    exit.next_fact += 1;
                }
                upcoming = upcoming.or(Some(Inst::NONE));
            }
            upcoming.take_if(|own| *own == inst);
            walk.instruction(inst);
        }
        walk.leave(exit);
    }
}

struct Walk<'a> {
    f: &'a Function,
    flow: &'a Flow,
    facts: &'a Facts,
    registers: &'a Registers,
    state: &'a mut Follower,
    now: u32,
}

fn bit(register: PhysReg) -> u128 {
    1 << (register.0 % 128)
}

impl Walk<'_> {
    /// The registers that the operand at a position overwrites, but for clobbers.
    fn written_by(&self, position: usize) -> u128 {
        let Operand::Physical { role, reg } = self.f.all_operands()[position] else { return 0 };
        let original = self.state.operands.get(position).and_then(|operand| operand.as_virtual());
        let units = original.map_or(1, |original| self.f.class_info(original.reg).units);
        (0..u16::from(units) * u16::from(role.contains(Role::DEF)))
            .fold(0, |all, unit| all | bit(PhysReg(reg.0 + unit)))
    }

    fn register(&self, register: PhysReg) -> Option<Place> {
        (self.registers.number)(register).map(|number| Place::Register(register, number))
    }

    /// The followed value that the operand at a position is, with its place and whether it is a result.
    fn value_at(&self, position: usize) -> Option<(Place, Reg, bool)> {
        let original = self.state.operands.get(position)?.as_virtual()?;
        let value = Some(self.state.values[original.reg.index()]).filter(|&value| value != Reg::NONE)?;
        Some((self.register(self.f.all_operands()[position].as_physical()?)?, value, original.role.contains(Role::DEF)))
    }

    fn survey(&mut self, block_starts: &[u32]) {
        refill(&mut self.state.steps, self.f.inst_count(), NO_STEP);
        refill(&mut self.state.latest, self.facts.passing.len(), u32::MAX);
        refill(&mut self.state.slot_changes, self.f.frame.objects.len(), Changes::NONE);
        refill(&mut self.state.variable_changes, self.facts.variables.len(), Changes::NONE);
        refill(&mut self.state.written, self.flow.order.len(), 0);
        refill(&mut self.state.demands, self.flow.order.len(), 0..0);
        self.state.demanded.clear();
        self.state.exits.clear();
        self.state.exit_facts.clear();
        self.state.exit_copies.clear();
        (0..self.flow.order.len() as u32).rev().for_each(|position| self.survey_block(position));
        for &(before, fact) in &self.facts.passing {
            let block = Block(block_starts.partition_point(|&start| start <= before).saturating_sub(1) as u32);
            if block.index() + 1 < block_starts.len() && self.flow.reaches(block) {
                self.state.variable_changes[fact.variable as usize].note(self.flow.position(block));
            }
        }
    }

    fn clobbered(&mut self, index: u8) -> u128 {
        let (registers, classes) = (self.registers, self.f.machine.classes);
        *self.state.clobbered.entry(index).or_insert_with(|| {
            let is_lost =
                |&register: &PhysReg| classes.iter().any(|class| !(registers.survives)(index, class, register));
            (0..128)
                .map(PhysReg)
                .filter(|&register| (registers.number)(register).is_some())
                .filter(is_lost)
                .map(bit)
                .sum()
        })
    }

    /// A register that is read before it is written, here or in a later block, holds its value at the top of this one.
    /// Only that finds phis.
    fn survey_block(&mut self, position: u32) {
        let (f, block, start, mut written) = (self.f, self.flow.order[position as usize], self.state.demanded.len(), 0);
        let demand = |all: &mut Vec<(Place, Reg)>, written: u128, (place, value): (Place, Reg)| {
            let is_intact = matches!(place, Place::Register(register, _) if written & bit(register) == 0);
            if is_intact && all[start..].iter().all(|known| known.0 != place) {
                all.push((place, value));
            }
        };
        for inst in f.insts(block) {
            for at in f.operand_range(inst) {
                if let Some((place, value, false)) = self.value_at(at) {
                    demand(&mut self.state.demanded, written, (place, value));
                }
            }
            for at in f.operand_range(inst) {
                written |= match f.all_operands()[at] {
                    Operand::Clobbers(index) => self.clobbered(index),
                    _ => self.written_by(at),
                };
            }
            if f.opcode(inst) == SPILL {
                self.state.slot_changes[f.operand(inst, 1).slot().0 as usize].note(position);
            }
        }
        // A successor that closes a loop has no demands yet.
        for edge in self.flow.successors(block) {
            for index in self.state.demands[self.flow.position(edge.block) as usize].clone() {
                let later = self.state.demanded[index];
                if self.state.phi_blocks[later.1.index()] != edge.block {
                    demand(&mut self.state.demanded, written, later);
                }
            }
        }
        self.state.written[position as usize] = written;
        self.state.demands[position as usize] = start..self.state.demanded.len();
    }

    fn enter(&mut self, block: Block, block_starts: &[u32]) -> Exit {
        let (position, facts, state) = (self.flow.position(block), &self.facts.passing, &mut *self.state);
        let sources = self.flow.predecessors(block).iter().map(|edge| self.flow.position(edge.block));
        let mut earlier =
            sources.clone().filter(|&source| source < position).map(|source| &state.exits[source as usize]);
        let mut exit = earlier.next().cloned().unwrap_or_default();
        state.current.extend(state.exit_facts[exit.facts.clone()].iter().map(|&fact| (fact, None)));
        state.copies.extend_from_slice(&state.exit_copies[exit.copies.clone()]);
        for other in earlier {
            let theirs = &state.exit_facts[other.facts.clone()];
            state.current.retain(|own| theirs.iter().any(|&fact| facts[fact as usize].1 == facts[own.0 as usize].1));
            state.copies.retain(|copy| state.exit_copies[other.copies.clone()].contains(copy));
        }
        if sources.clone().any(|source| source >= position) {
            let body = self.flow.loop_of(block).filter(|body| body.header == block && body.reducible);
            let within = body.map_or(0..u32::MAX, |body| body.start..body.end);
            let written = state.written.get(within.start as usize..within.end as usize);
            let written = written.map_or(u128::MAX, |blocks| blocks.iter().fold(0, |all, own| all | own));
            state
                .current
                .retain(|own| !state.variable_changes[facts[own.0 as usize].1.variable as usize].meets(&within));
            state.copies.retain(|copy| match copy.0 {
                Place::Register(register, _) => written & bit(register) == 0,
                Place::Spill(slot, _) => !state.slot_changes[slot.0 as usize].meets(&within),
                Place::Everywhere => true,
            });
        }
        // Machine block n starts IR block n, and the others go on with their predecessor's.
        if let Some(&[start, end]) = block_starts.get(block.index()..block.index() + 2) {
            (exit.sources, exit.next_fact) = (start..end, facts.partition_point(|fact| fact.0 < start));
        }
        (0..state.current.len()).for_each(|index| self.settle(index));
        for index in self.state.demands[position as usize].clone() {
            let (place, value) = self.state.demanded[index];
            self.learn(place, value);
        }
        exit
    }

    fn leave(&mut self, mut exit: Exit) {
        (0..self.state.current.len()).for_each(|index| self.close(index));
        let state = &mut *self.state;
        let starts = (state.exit_facts.len(), state.exit_copies.len());
        state.exit_facts.extend(state.current.drain(..).map(|own| own.0));
        state.exit_copies.append(&mut state.copies);
        (exit.facts, exit.copies) = (starts.0..state.exit_facts.len(), starts.1..state.exit_copies.len());
        state.exits.push(exit);
    }

    /// Ends the span of one of the current facts.
    fn close(&mut self, index: usize) {
        let (fact, state) = (self.state.current[index].0, &mut *self.state);
        let Some((place, since)) = state.current[index].1.take().filter(|open| open.1 < self.now) else { return };
        match state.spans.get_mut(state.latest[fact as usize] as usize) {
            Some(span) if span.steps.end == since && span.place == place => span.steps.end = self.now,
            _ => {
                state.latest[fact as usize] = state.spans.len() as u32;
                state.spans.push(Span { fact, place, steps: since..self.now });
            }
        }
    }

    /// Finds a place for one of the current facts.
    fn settle(&mut self, index: usize) {
        let place = match self.facts.passing[self.state.current[index].0 as usize].1.base {
            Base::Register(value, _) => self.state.copies.iter().rfind(|copy| copy.1 == value).map(|copy| copy.0),
            _ => Some(Place::Everywhere),
        };
        self.state.current[index].1 = place.map(|place| (place, self.now));
    }

    fn assert(&mut self, number: u32) {
        let (facts, fact) = (self.facts, &self.facts.passing[number as usize].1);
        for index in (0..self.state.current.len()).rev() {
            let other = &facts.passing[self.state.current[index].0 as usize].1;
            if other.variable == fact.variable && overlap(facts.bits(other), facts.bits(fact)) {
                self.close(index);
                self.state.current.remove(index);
            }
        }
        if fact.base == Base::Unknown {
            return;
        }
        if self.state.current.len() == MOST {
            let index = self.state.current.iter().position(|own| own.1.is_none()).unwrap_or(0);
            self.close(index);
            self.state.current.remove(index);
        }
        self.state.current.push((number, None));
        self.settle(self.state.current.len() - 1);
    }

    fn forget(&mut self, is_lost: impl Fn(&Self, Place, Reg) -> bool) {
        for position in (0..self.state.copies.len()).rev() {
            let (place, value) = self.state.copies[position];
            if !is_lost(self, place, value) {
                continue;
            }
            self.state.copies.remove(position);
            for index in 0..self.state.current.len() {
                if self.state.current[index].1.is_some_and(|open| open.0 == place) {
                    self.close(index);
                    self.settle(index);
                }
            }
        }
    }

    fn learn(&mut self, place: Place, value: Reg) {
        if self.state.copies.contains(&(place, value)) {
            return;
        }
        let oldest = self.state.copies.first().map(|copy| copy.0).filter(|_| self.state.copies.len() == MOST);
        self.forget(|_, own, _| own == place || Some(own) == oldest);
        self.state.copies.push((place, value));
        for index in 0..self.state.current.len() {
            let (fact, open) = self.state.current[index];
            if open.is_none()
                && matches!(self.facts.passing[fact as usize].1.base, Base::Register(own, _) if own == value)
            {
                self.state.current[index].1 = Some((place, self.now));
            }
        }
    }

    fn instruction(&mut self, inst: Inst) {
        let (f, positions) = (self.f, self.f.operand_range(inst));
        self.state.steps[inst.index()] = self.now;
        for position in positions.clone() {
            if let Some((place, value, false)) = self.value_at(position) {
                self.learn(place, value);
            }
        }
        self.now += 1;
        for &operand in f.operands(inst) {
            if let Operand::Clobbers(index) = operand {
                self.forget(|walk, place, value| match place {
                    Place::Register(at, _) => !(walk.registers.survives)(index, f.class_info(value), at),
                    _ => false,
                });
            }
        }
        self.now += 1;
        let register = |index: usize| self.register(f.operand(inst, index).physical());
        let spill = || Some(Place::Spill(f.operand(inst, 1).slot(), f.operand(inst, 2).imm()));
        let (from, to) = match f.opcode(inst) {
            MOVE => (register(1), register(0)),
            SPILL => (register(0), spill()),
            RELOAD => (spill(), register(0)),
            _ => (None, None),
        };
        let copied = self.state.copies.iter().find(|copy| Some(copy.0) == from).map(|copy| copy.1);
        let written = positions.clone().fold(0, |all, at| all | self.written_by(at));
        self.forget(|_, place, _| {
            Some(place) == to || matches!(place, Place::Register(at, _) if written & bit(at) != 0)
        });
        to.zip(copied).into_iter().for_each(|(place, value)| self.learn(place, value));
        for position in positions {
            if let Some((place, value, true)) = self.value_at(position) {
                self.learn(place, value);
            }
        }
    }
}
