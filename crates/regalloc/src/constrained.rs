//! Instructions with fixed registers or clobbers: calls, returns and `ENTRY`.
//!
//! One parallel copy puts the inputs in their places and takes the values that live on out of harm's way.

use smallvec::SmallVec;
use tercet_mir::{Inst, Operand, PhysReg, Properties, Reg, Role};

use crate::liveness::Kind;
use crate::state::Walk;
use crate::{Clobbers, RegSet};

/// A value takes another's callee-saved register only if its priority is this many times as high, as it costs a move.
const TAKE_OVER: f32 = 16.0;

impl<const N: usize> Walk<'_, N> {
    pub fn assign_constrained(&mut self, inst: Inst) {
        let mut clobbers = Clobbers { wholly: RegSet::EMPTY, partly: RegSet::EMPTY, kept_bytes: 0 };
        let (mut arguments, mut results) = (RegSet::EMPTY, RegSet::EMPTY);
        let mut unfixed = SmallVec::<[_; 2]>::new();
        let mut dying = SmallVec::<[Reg; 8]>::new();
        // The registers that get a value which they do not hold yet.
        let mut overwritten = RegSet::EMPTY;
        for position in self.f.operand_range(inst) {
            if let Operand::Clobbers(index) = self.f.all_operands()[position] {
                clobbers = self.registers.clobbers[usize::from(index)];
            }
            let Some((role, fixed, reg)) = self.own_operand(position) else { continue };
            if role.contains(Role::DEF) {
                results |= self.span(reg, fixed);
                continue;
            }
            if self.value(reg).kind < Kind::Lazy && self.pass_event() {
                dying.push(reg);
            }
            if fixed == PhysReg::NONE {
                self.location_for_use(reg);
                let sources: SmallVec<[_; 2]> = self.units_read(position).map(|unit| self.source(reg, unit)).collect();
                unfixed.push((position, role, self.f.all_operands()[position].reg(), sources));
                continue;
            }
            let units = self.units_read(position);
            let span = RegSet::run(fixed, units.len() as u8);
            if self.location_for_use(reg).map(|at| at.0 + u16::from(units.start)) != Some(fixed.0) {
                overwritten |= span;
                for (unit, to) in units.zip(span.iter()) {
                    let from = self.source(reg, unit);
                    self.plan_unit(reg, from, to);
                }
            }
            arguments |= span;
            self.f.assign(position, role, fixed);
        }
        if self.f.is(inst, Properties::CALL) && !self.f.is(inst, Properties::RETURN) {
            self.now += 1;
        }
        dying.iter().for_each(|&reg| self.release(reg));
        clobbers.wholly |= overwritten | results;
        let kept = unfixed.iter().flat_map(|own| &own.3).filter_map(|source| source.register());
        let busy = kept.fold(arguments, |busy, at| busy | RegSet::one(at));
        let rescued = self.rescue(&clobbers, busy);
        for (position, role, reg, sources) in unfixed {
            let here = sources[0].register().filter(|&at| !self.span(reg, at).meets(overwritten));
            let free = self.free_starts(reg, busy | arguments);
            let at = here.or_else(|| free.prefer(clobbers.wholly).first());
            let Some(at) = at.or_else(|| self.evict_for(reg, busy | arguments | rescued)) else {
                self.failure = Some(inst);
                return;
            };
            sources.iter().zip(0..).for_each(|(&source, unit)| self.plan_unit(reg, source, PhysReg(at.0 + unit)));
            if here.is_none() {
                self.forget_constants(self.span(reg, at));
            }
            arguments |= self.span(reg, at);
            self.f.assign(position, role, at);
        }
        self.emit_copy();
        self.forget_constants(clobbers.wholly | clobbers.partly);
        for position in self.f.operand_range(inst) {
            if let Some((_, fixed, reg)) = self.own_operand(position).filter(|own| own.1 != PhysReg::NONE) {
                self.place(reg, fixed, false);
            }
        }
        self.assign_results(inst, results, arguments);
        if results.meets(self.occupied) {
            self.f.insert_after(inst);
            self.shelter(results);
        }
    }

    /// Frees registers outside `locked` for a value without any move, since a parallel copy is pending.
    #[cold]
    fn evict_for(&mut self, reg: Reg, locked: RegSet<N>) -> Option<PhysReg> {
        self.cheapest_window(reg, locked).inspect(|&at| self.clear_window(reg, at))
    }

    /// Moves the values that would be overwritten to safe registers outside `busy`, the most needed first, or else
    /// evicts them. Returns the registers that the pending copy is to fill with them.
    fn rescue(&mut self, clobbers: &Clobbers<N>, busy: RegSet<N>) -> RegSet<N> {
        let mut rescued = RegSet::EMPTY;
        let mut threatened = SmallVec::<[(f32, Reg); 8]>::new();
        for at in (self.occupied & (clobbers.wholly | clobbers.partly)).iter() {
            let reg = self.holder(at);
            let lost = self.span(reg, self.value(reg).location) & clobbers.of(&self.class(reg).info);
            if lost.first() == Some(at) {
                threatened.push((self.priority(reg), reg));
            }
        }
        threatened.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (priority, reg) in threatened {
            // A narrower value has taken over its register, which the call keeps in part.
            if self.value(reg).location == PhysReg::NONE {
                continue;
            }
            let unsafe_or_busy = clobbers.of(&self.class(reg).info) | busy;
            let free = self.free_starts(reg, unsafe_or_busy);
            let value = self.value(reg);
            let in_memory = value.kind == Kind::Constant || self.clean.contains(value.location);
            // For a value that is in memory already, a move saves a reload only if more calls follow.
            let worth_a_move = !in_memory || value.crossing > 2.0 * self.flow.frequency(self.block);
            let worthwhile = self.worthwhile_safe(reg, free, value.crossing) | (free - self.registers.callee_saved);
            let place = self.best_of(reg, worthwhile).filter(|_| worth_a_move);
            match place.or_else(|| self.take_over(reg, priority, unsafe_or_busy).filter(|_| !in_memory)) {
                Some(at) => {
                    if self.occupied.contains(at) {
                        self.evict(self.holder(at));
                    }
                    self.relocate(reg, at);
                    rescued |= self.span(reg, at);
                }
                None => self.evict(reg),
            }
        }
        rescued
    }

    /// The register of a value that is much less needed than this one. Values rescued before it are needed more.
    fn take_over(&self, reg: Reg, priority: f32, avoid: RegSet<N>) -> Option<PhysReg> {
        let single = |reg: Reg| self.class(reg).info.units == 1;
        let held = ((self.class(reg).safe & self.occupied) - avoid)
            .iter()
            .filter(|&at| single(reg) && single(self.holder(at)));
        let (lowest, at) = held.map(|at| (self.priority(self.holder(at)), at)).min_by(|a, b| a.0.total_cmp(&b.0))?;
        (lowest * TAKE_OVER < priority).then_some(at)
    }

    /// Moves those values in `registers` that will cross calls in other blocks to callee-saved registers now, since one
    /// move here is less code than one before each call.
    pub fn shelter(&mut self, registers: RegSet<N>) {
        let mut wanting = SmallVec::<[(f32, Reg); 8]>::new();
        for at in (registers & self.occupied).iter() {
            let (reg, value) = (self.holder(at), self.value(self.holder(at)));
            let often = value.crossing >= 0.4 * self.flow.frequency(self.block);
            if value.global && often && value.location == at && !self.class(reg).safe.contains(at) {
                wanting.push((value.crossing, reg));
            }
        }
        wanting.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (crossing, reg) in wanting {
            let safe = self.worthwhile_safe(reg, self.free_starts(reg, RegSet::EMPTY), crossing);
            if let Some(at) = self.best_of(reg, safe) {
                self.relocate(reg, at);
            }
        }
        self.emit_copy();
    }
}
