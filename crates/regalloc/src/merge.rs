//! Decides which values are in which registers on entry to a block.
//!
//! With one predecessor, the state carries over. With several, they vote by how often control comes from each.

use tercet_mir::{Block, PhysReg, Reg};

use crate::RegSet;
use crate::liveness::Kind;
use crate::state::Walk;

/// A value that is live into a block, or one of its phis.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub value: Reg,
    pub is_phi: bool,
    /// The share of the ways in that favour a register over the slot.
    pub support: f32,
    /// The register that leads the vote, and by how much.
    pub at: PhysReg,
    lead: f32,
    /// Whether its slot is behind on some way in.
    pub dirty: bool,
    /// How much a register is worth to it.
    pub weight: f32,
}

impl Candidate {
    fn new(value: Reg, is_phi: bool) -> Self {
        Self { value, is_phi, support: 0.0, at: PhysReg::NONE, lead: 0.0, dirty: is_phi, weight: 0.0 }
    }

    #[inline]
    fn vote(&mut self, at: PhysReg, share: f32) {
        if at == self.at {
            self.lead += share;
        } else if share > self.lead {
            (self.at, self.lead) = (at, share - self.lead);
        } else {
            self.lead -= share;
        }
    }
}

impl<const N: usize> Walk<'_, N> {
    pub fn enter(&mut self, block: Block) {
        let previous = std::mem::replace(&mut self.block, block);
        if !self.in_frame && self.occupied.meets(self.registers.callee_saved) {
            // The pressure has made the frame necessary earlier than was hoped.
            self.frame_block = Block::ENTRY;
        }
        self.in_frame = self.needs_frame(block);
        self.awaited = RegSet::EMPTY;
        self.now = self.a.live.blocks[block.index()].start + 1;
        let expired = self.reserved.iter().filter(|at| self.a.reserved_until[usize::from(at.0)] <= self.now);
        self.reserved = expired.fold(self.reserved, |reserved, at| reserved - RegSet::one(at));
        match self.flow.predecessors(block) {
            [] => {}
            [only] => self.inherit(only.block, previous),
            _ if self.f.is_pinned(block) => self.release_all(),
            _ => self.merge(),
        }
        self.a.blocks[block.index()].busy |= self.occupied;
        if block == self.frame_block && block != Block::ENTRY {
            self.f.insert_in(block, self.f.first(block));
            self.shelter(self.occupied);
        }
    }

    fn inherit(&mut self, predecessor: Block, previous: Block) {
        let block = self.block;
        self.a.live.live_in(block).iter().for_each(|reg| self.a.marks[reg.index()].0 = block);
        let is_live = |walk: &Self, reg: Reg| walk.a.marks[reg.index()].0 == block;
        if predecessor == previous {
            for at in self.occupied.iter() {
                if !is_live(self, self.holder(at)) {
                    self.release(self.holder(at));
                }
            }
        } else {
            let exit = self.a.blocks[predecessor.index()].exit;
            self.restore(exit, |walk, reg| is_live(walk, reg) || walk.value(reg).kind == Kind::Lazy);
        }
    }

    fn merge(&mut self) {
        let mut candidates = std::mem::take(&mut self.a.candidates);
        self.release_all();
        self.collect_votes(&mut candidates);
        for _ in 0..self.a.live.phis(self.block).len() {
            self.pass_event();
        }
        match self.flow.loop_headed_by(self.block) {
            Some(body) => self.enter_loop(body, &mut candidates),
            None => self.seat_by_votes(&mut candidates),
        }
        for phi in candidates.iter().filter(|candidate| candidate.is_phi) {
            self.a.stores.defined(phi.value, tercet_mir::Inst::NONE, self.a.live.values[phi.value.index()].location);
        }
        self.a.blocks[self.block.index()].entry = self.record();
        self.a.candidates = candidates;
    }

    fn collect_votes(&mut self, candidates: &mut Vec<Candidate>) {
        let (block, a) = (self.block, &mut *self.a);
        candidates.clear();
        candidates.extend(a.live.phis(block).iter().map(|&phi| Candidate::new(phi, true)));
        for &reg in a.live.live_in(block) {
            a.marks[reg.index()] = (block, candidates.len() as u32);
            candidates.push(Candidate::new(reg, false));
        }
        let edges = self.flow.predecessors(block);
        let edges = &edges[..edges.partition_point(|edge| self.flow.position(edge.block) < self.flow.position(block))];
        let total: f32 = edges.iter().map(|&edge| self.flow.incoming_frequency(edge)).sum();
        for (index, &edge) in edges.iter().enumerate() {
            let share = (self.flow.incoming_frequency(edge) / total).max(1e-6);
            let (start, end) = a.blocks[edge.block.index()].exit;
            let exit = &a.held[start as usize..end as usize];
            for held in exit {
                let (marked, index) = a.marks[held.value.index()];
                if marked == block {
                    let candidate = &mut candidates[index as usize];
                    candidate.support += share;
                    candidate.dirty |= !held.clean;
                    candidate.vote(held.at, share);
                }
            }
            for (phi, &input) in candidates.iter_mut().zip(a.live.inputs(block, index)) {
                let value = &a.live.values[input.index()];
                let grouped = value.leader == a.live.values[phi.value.index()].leader;
                match exit.iter().find(|held| held.value == input).filter(|_| value.kind < Kind::Lazy) {
                    Some(held) => {
                        phi.support += if grouped && held.clean { 0.5 * share } else { share };
                        phi.vote(held.at, if grouped { share } else { 0.5 * share });
                    }
                    None if grouped => {}
                    None => phi.support += share,
                }
            }
        }
    }

    /// Whether the next use of a value is in this block.
    fn is_used_here(&self, reg: Reg) -> bool {
        self.value(reg).cursor < self.a.live.blocks[self.block.index()].end
    }

    fn seat_by_votes(&mut self, candidates: &mut [Candidate]) {
        let avoid = if self.in_frame { RegSet::EMPTY } else { self.registers.callee_saved };
        let mut unseated = false;
        // Values on which all agree go first, so that they are not displaced.
        for unanimous in [true, false] {
            for candidate in candidates.iter_mut().filter(|candidate| (candidate.lead > 0.99) == unanimous) {
                let reg = candidate.value;
                let group = self.a.affinity.find(&self.a.live, reg);
                let settled = group.filter(|group| group.settled_until > self.now).map(|group| group.home);
                // The share of the ways in that must bring the value in a register. The others load it.
                let needed = match (self.value(reg).kind == Kind::Constant, settled.is_some()) {
                    _ if self.is_used_here(reg) => 0.55,
                    (false, true) => 0.2,
                    (true, true) => 0.5,
                    (false, false) => 0.85,
                    (true, false) => 0.99,
                };
                if candidate.support < needed {
                    continue;
                }
                let free = self.free_starts(reg, avoid);
                let mut at = settled.filter(|&home| free.contains(home) && !unanimous).unwrap_or(candidate.at);
                let crosses = self.value(reg).crossing >= 0.5 * self.flow.frequency(self.block);
                if candidate.is_phi && crosses && self.in_frame && !self.class(reg).safe.contains(at) {
                    at = PhysReg::NONE;
                }
                if free.contains(at) {
                    self.seat(candidate, at);
                } else {
                    (candidate.weight, unseated) = (1.0, true);
                }
            }
        }
        for candidate in candidates.iter().filter(|candidate| unseated && candidate.weight > 0.0) {
            if let Some(at) = self.best_of(candidate.value, self.free_starts(candidate.value, RegSet::EMPTY)) {
                self.seat(candidate, at);
            }
        }
    }

    #[inline]
    pub fn seat(&mut self, candidate: &Candidate, at: PhysReg) {
        self.place(candidate.value, at, !candidate.dirty);
        if candidate.is_phi {
            self.settle(candidate.value, at);
        }
    }
}
