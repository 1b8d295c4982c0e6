//! Gives each operand of a block its register.

use smallvec::SmallVec;
use tercet_mir::generic::{ENTRY, REG_SEQUENCE, REG_SPLIT};
use tercet_mir::{Inst, Operand, PhysReg, Properties, Reg, Role};

use crate::RegSet;
use crate::liveness::Kind;
use crate::state::Walk;

/// A lazy constant is used again only within this many blocks of the one that made it.
const CACHE_REACH: u32 = 24;

impl<const N: usize> Walk<'_, N> {
    pub fn assign_block(&mut self) {
        let mut next = self.f.first(self.block);
        while let Some(inst) = next {
            next = self.f.next(inst);
            let opcode = self.f.opcode(inst);
            if opcode.is_phi() {
                continue;
            }
            if self.f.is(inst, Properties::CONSTANT) && self.own_operand(self.f.operand_range(inst).start).is_some() {
                self.pass_event();
                self.f.unlink(inst);
                continue;
            }
            self.f.insert_before(inst);
            let (mut roles, mut constrained, mut has_own) = (Role::empty(), opcode == ENTRY, false);
            let mut fetches_late = false;
            for &operand in self.f.operands(inst) {
                match operand {
                    Operand::Virtual { role, fixed, reg } => {
                        let is_own = self.value(reg).kind != Kind::Foreign;
                        let is_absent = || self.value(self.value(reg).alias).location == PhysReg::NONE;
                        // Only the larger register files have tuples after other inputs.
                        fetches_late |= N > 1 && has_own && is_own && !role.contains(Role::DEF) && is_absent();
                        has_own |= is_own;
                        roles |= role;
                        constrained |= is_own && fixed != PhysReg::NONE;
                    }
                    Operand::Clobbers(_) => constrained = true,
                    _ => {}
                }
            }
            if constrained {
                self.assign_constrained(inst);
            } else if !has_own {
                continue;
            } else if matches!(opcode, REG_SEQUENCE | REG_SPLIT) {
                self.assign_tuple_copy(inst);
            } else if roles.intersects(Role::TIED | Role::EARLY_CLOBBER) {
                self.make_way(inst);
                self.assign_overlapping(inst);
            } else {
                if fetches_late {
                    self.make_way(inst);
                }
                let (inputs, dying) = self.assign_inputs(inst);
                self.release_at(dying);
                self.assign_results(inst, RegSet::EMPTY, inputs);
            }
        }
        let end = self.a.live.blocks[self.block.index()].end;
        while self.now < end {
            self.pass_event();
        }
        self.a.blocks[self.block.index()].exit = self.record();
    }

    /// Moves on by one operand, and says whether its value is dead afterwards.
    #[inline]
    pub fn pass_event(&mut self) -> bool {
        let event = self.a.live.events[self.now as usize];
        self.now += 1;
        self.a.live.values[event.value.index()].cursor = event.next;
        event.last
    }

    /// The operand at a position, if it is a register of this run: its role, its fixed register and its value.
    #[inline]
    pub fn own_operand(&self, position: usize) -> Option<(Role, PhysReg, Reg)> {
        let Operand::Virtual { role, fixed, reg } = self.f.all_operands()[position] else { return None };
        let value = self.value(reg);
        (value.kind != Kind::Foreign).then_some((role, fixed, value.alias))
    }

    /// Which units of its value the operand at a position reads.
    #[inline]
    pub fn units_read(&self, position: usize) -> std::ops::Range<u8> {
        let reg = self.f.all_operands()[position].reg();
        self.value(reg).offset..self.value(reg).offset + self.class(reg).info.units
    }

    /// Releases the values that start in these registers.
    #[inline]
    fn release_at(&mut self, starts: RegSet<N>) {
        if N <= 2 || !starts.is_empty() {
            starts.iter().for_each(|at| self.release(self.holder(at)));
        }
    }

    /// Brings the inputs into registers. Returns all those, and the first ones of the values that die here.
    #[inline]
    fn assign_inputs(&mut self, inst: Inst) -> (RegSet<N>, RegSet<N>) {
        let (mut inputs, mut dying) = (RegSet::EMPTY, RegSet::EMPTY);
        for position in self.f.operand_range(inst) {
            let Some((role, _, reg)) = self.own_operand(position).filter(|own| !own.0.contains(Role::DEF)) else {
                continue;
            };
            let value = self.value(reg);
            let at = match value.location {
                at if at != PhysReg::NONE && value.kind < Kind::Lazy => at,
                _ => self.fetch(reg, inputs),
            };
            inputs |= self.span(reg, at);
            let offset = self.value(self.f.all_operands()[position].reg()).offset;
            self.f.assign(position, role, PhysReg(at.0 + u16::from(offset)));
            if self.value(reg).kind < Kind::Lazy && self.pass_event() {
                dying |= RegSet::one(at);
            }
        }
        (inputs, dying)
    }

    /// Reloads or makes a value, unless it is a constant that a register still holds.
    pub fn fetch(&mut self, reg: Reg, locked: RegSet<N>) -> PhysReg {
        if let Some(at) = self.location_for_use(reg) {
            return at;
        }
        let at = self.choose(reg, locked, RegSet::EMPTY);
        self.load_into(reg, at);
        at
    }

    /// Reloads or makes a value in free registers.
    #[inline]
    pub fn load_into(&mut self, reg: Reg, at: PhysReg) {
        self.plan_load(reg, at);
        self.emit_copy();
        self.place(reg, at, true);
        self.a.cached_since[usize::from(at.0)] = self.flow.position(self.block);
    }

    /// Where a value can be read now. For a lazy constant, this keeps edges from overwriting it on the way here.
    pub fn location_for_use(&mut self, reg: Reg) -> Option<PhysReg> {
        let at = Some(self.value(reg).location).filter(|&at| at != PhysReg::NONE)?;
        if self.value(reg).kind == Kind::Lazy {
            let (since, position) = (self.a.cached_since[usize::from(at.0)], self.flow.position(self.block));
            if position - since > CACHE_REACH {
                self.release(reg);
                return None;
            }
            let span = self.span(reg, at);
            for block in &self.flow.order[since as usize + 1..=position as usize] {
                self.a.blocks[block.index()].busy |= span;
            }
        }
        Some(at)
    }

    /// Places the results that have no register yet, outside `locked`. `inputs` are read by the same instruction.
    #[inline]
    pub fn assign_results(&mut self, inst: Inst, mut locked: RegSet<N>, inputs: RegSet<N>) {
        let mut unused = RegSet::EMPTY;
        for position in self.f.operand_range(inst) {
            let Some((role, _, reg)) = self.own_operand(position) else { continue };
            let dead = self.pass_event();
            let mut at = self.value(reg).location;
            if at == PhysReg::NONE {
                at = self.choose(reg, locked, inputs);
                self.place(reg, at, false);
                if self.value(reg).in_phi && self.a.affinity.group(&self.a.live, reg).home == PhysReg::NONE {
                    self.settle(reg, at);
                }
            }
            locked |= self.span(reg, at);
            self.f.assign(position, role, at);
            self.a.stores.defined(reg, inst, at);
            if dead {
                unused |= RegSet::one(at);
            }
        }
        self.release_at(unused);
    }

    /// An instruction whose results are tied to inputs, or must keep clear of them.
    fn assign_overlapping(&mut self, inst: Inst) {
        let operands: SmallVec<[(usize, Role, Reg); 8]> = (self.f.operand_range(inst))
            .filter_map(|position| self.own_operand(position).map(|(role, _, reg)| (position, role, reg)))
            .collect();
        let (inputs, mut dying) = self.assign_inputs(inst);
        let mut results = RegSet::EMPTY;
        let mut tied_inputs = operands.iter().filter(|operand| operand.1 & (Role::TIED | Role::DEF) == Role::TIED);
        for &(_, role, result) in operands.iter().filter(|operand| operand.1.contains(Role::DEF)) {
            let tied = if role.contains(Role::TIED) { tied_inputs.next() } else { None };
            let at = match tied {
                Some(&(position, input_role, input)) => {
                    let from = self.f.all_operands()[position].physical();
                    let read_again = operands.iter().filter(|other| other.2 == input).count() > 1;
                    let spent = dying.contains(from) || self.cached.contains(from);
                    if spent && !(read_again && role.contains(Role::EARLY_CLOBBER)) {
                        dying -= RegSet::one(from);
                        self.release(input);
                        from
                    } else {
                        let at = self.choose(result, inputs | results, RegSet::EMPTY);
                        self.plan_move(input, from, at);
                        self.emit_copy();
                        self.f.assign(position, input_role, at);
                        at
                    }
                }
                None if role.contains(Role::EARLY_CLOBBER) => self.choose(result, inputs | results, RegSet::EMPTY),
                None => continue,
            };
            self.place(result, at, false);
            results |= self.span(result, at);
        }
        self.release_at(dying);
        self.assign_results(inst, results, inputs);
    }

    /// `REG_SEQUENCE` or `REG_SPLIT`: a parallel copy, which is empty if the parts can stay where they are.
    fn assign_tuple_copy(&mut self, inst: Inst) {
        let operands: SmallVec<[(Role, PhysReg, Reg); 8]> =
            self.f.operand_range(inst).filter_map(|position| self.own_operand(position)).collect();
        if operands.is_empty() {
            return;
        }
        let (results, parts) = operands.split_at(operands.iter().filter(|own| own.0.contains(Role::DEF)).count());
        let mut sources = SmallVec::<[_; 8]>::new();
        let mut inputs = RegSet::EMPTY;
        for (&(_, _, part), position) in parts.iter().zip(self.f.operand_range(inst).skip(results.len())) {
            let at = self.location_for_use(part).unwrap_or(PhysReg::NONE);
            inputs |= self.span(part, at);
            if let Some(start) =
                at.0.checked_sub(sources.len() as u16).filter(|_| self.value(part).tuple == results[0].2)
            {
                self.awaited -= self.span(results[0].2, PhysReg(start));
            }
            sources.extend(self.units_read(position).map(|unit| self.source(part, unit)));
        }
        for &(_, _, part) in parts {
            if self.value(part).kind < Kind::Lazy && self.pass_event() {
                self.release(part);
            }
        }
        let (mut locked, mut first_unit) = (RegSet::EMPTY, 0);
        let mut placed = SmallVec::<[_; 8]>::new();
        for &(_, _, result) in results {
            let own = &sources[first_unit..first_unit + usize::from(self.class(result).info.units)];
            let free = self.free_starts(result, locked);
            let in_place = own.iter().zip(0..).filter_map(|(source, unit)| source.register()?.0.checked_sub(unit));
            let at = in_place.map(PhysReg).find(|&at| free.contains(at));
            let at = at.unwrap_or_else(|| self.choose(result, locked, inputs));
            self.place(result, at, false);
            locked |= self.span(result, at);
            self.awaited -= self.span(result, at);
            self.await_siblings(result, at);
            if self.value(result).in_phi && self.a.affinity.group(&self.a.live, result).home == PhysReg::NONE {
                self.settle(result, at);
            }
            placed.push((result, at, own));
            first_unit += own.len();
        }
        for &(result, at, own) in &placed {
            own.iter().zip(0..).for_each(|(&source, unit)| self.plan_unit(result, source, PhysReg(at.0 + unit)));
        }
        self.emit_copy();
        for &(result, at, _) in &placed {
            self.a.stores.defined(result, inst, at);
            if self.pass_event() {
                self.release(result);
            }
        }
        self.a.stores.erase_later(inst);
    }
}
