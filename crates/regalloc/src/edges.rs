//! Makes each edge into a merge turn the state at its source into the state that its target expects.

use tercet_mir::{Block, Edge, PhysReg, Reg};

use crate::RegSet;
use crate::liveness::Kind;
use crate::moves::Place;
use crate::state::Walk;

/// What an edge has to do, beside loading registers.
enum Chore {
    /// A value in a register must also be in its slot.
    Store(Reg),
    /// A phi that lives in its slot takes an input from elsewhere.
    Fill {
        phi: Reg,
        input: Reg,
    },
    Load {
        value: Reg,
        class_of: Reg,
        at: PhysReg,
    },
}

impl<const N: usize> Walk<'_, N> {
    pub fn resolve_edges(&mut self) {
        let flow = self.flow;
        let merges = || flow.order.iter().copied().filter(|&block| flow.predecessors(block).len() > 1);
        // First the stores are counted, and the edges that need nothing are set aside.
        let mut busy_edges = std::mem::take(&mut self.a.busy_edges);
        busy_edges.clear();
        for block in merges() {
            for (index, &edge) in flow.predecessors(block).iter().enumerate() {
                let frequency = if self.f.is_pinned(block) { f32::INFINITY } else { flow.incoming_frequency(edge) };
                let mut any = false;
                self.for_each_chore(block, index, |walk, chore| {
                    any = true;
                    if let Chore::Store(reg) = chore {
                        walk.count_store(reg, frequency);
                    }
                });
                busy_edges.extend(any.then_some((block, index)));
            }
        }
        self.place_stores();
        for &(block, index) in &busy_edges {
            self.for_each_chore(block, index, Self::plan_chore);
            if !self.a.copy.moves.is_empty() {
                self.make_place_on(flow.predecessors(block)[index], block);
                self.emit_copy();
            }
        }
        self.a.busy_edges = busy_edges;
    }

    fn for_each_chore(&mut self, block: Block, index: usize, mut visit: impl FnMut(&mut Self, Chore)) {
        let source = self.flow.predecessors(block)[index].block;
        self.restore(self.a.blocks[source.index()].exit, |walk, reg| walk.value(reg).kind < Kind::Lazy);
        let (start, end) = self.a.blocks[block.index()].entry;
        if index == 0 || self.block != block {
            // From here on, a mark holds the index of the value's record in the state on entry.
            self.block = block;
            let a = &mut *self.a;
            a.live
                .live_in(block)
                .iter()
                .chain(a.live.phis(block))
                .for_each(|reg| a.marks[reg.index()] = (block, u32::MAX));
            (start..end).for_each(|held| a.marks[a.held[held as usize].value.index()].1 = held);
        }
        let phi_count = self.a.live.phis(block).len();
        for number in 0..phi_count {
            let (phi, input) = (self.a.live.phis(block)[number], self.a.live.inputs(block, index)[number]);
            let from = self.value(input).location;
            match self.a.held.get(self.a.marks[phi.index()].1 as usize) {
                _ if self.value(input).kind == Kind::Undefined => {}
                Some(held) if held.at == from => {}
                Some(held) => visit(self, Chore::Load { value: input, class_of: phi, at: held.at }),
                None if self.value(input).leader != self.value(phi).leader => visit(self, Chore::Fill { phi, input }),
                None if from == PhysReg::NONE || self.clean.contains(from) => {}
                None => visit(self, Chore::Store(input)),
            }
        }
        for number in 0..self.a.live.live_in(block).len() {
            let reg = self.a.live.live_in(block)[number];
            let (from, expected) =
                (self.value(reg).location, self.a.held.get(self.a.marks[reg.index()].1 as usize).copied());
            if let Some(held) = expected.filter(|held| held.at != from) {
                visit(self, Chore::Load { value: reg, class_of: reg, at: held.at });
            }
            if from != PhysReg::NONE && !self.clean.contains(from) && expected.is_none_or(|held| held.clean) {
                visit(self, Chore::Store(reg));
            }
        }
    }

    fn plan_chore(&mut self, chore: Chore) {
        let (value, class_of, at) = match chore {
            Chore::Store(reg) if !self.is_stored_late(reg) => return,
            Chore::Store(reg) => (reg, reg, None),
            Chore::Fill { phi, input } => (input, phi, None),
            Chore::Load { value, class_of, at } => (value, class_of, Some(at)),
        };
        let class = self.class(class_of).info;
        for unit in 0..class.units {
            let from = self.source(value, unit);
            let to = match at {
                Some(at) => Place::Register(PhysReg(at.0 + u16::from(unit))),
                None => Place::Memory(self.slot(class_of), unit),
            };
            self.a.copy.add(class, from, to);
        }
    }

    /// Puts the cursor where the pending copy runs on this edge.
    fn make_place_on(&mut self, edge: Edge, target: Block) {
        let source = edge.block;
        let terminator = self.f.first_terminator(source);
        if self.may_go_before_branch(edge, target) {
            self.f.insert_in(source, terminator);
            return;
        }
        let middle = self.f.new_block();
        self.f.retarget(source, target, middle);
        self.f.rename_predecessor(target, source, middle);
        self.f.append_to(middle);
        let jump = self.f.emit(self.registers.jump, &[target.into()]);
        self.f.insert_before(jump);
    }

    /// Whether the pending copy harms no other successor, and is cheaper there than in a block of its own.
    fn may_go_before_branch(&mut self, edge: Edge, target: Block) -> bool {
        let source = edge.block;
        let mut needed = RegSet::<N>::EMPTY;
        for inst in std::iter::successors(self.f.first_terminator(source), |&inst| self.f.next(inst)) {
            let read = self.f.operands(inst).iter().filter_map(|operand| operand.as_physical());
            needed = read.fold(needed, |needed, at| needed | RegSet::one(at));
        }
        let successors = self.flow.successors(source);
        let moves = &self.a.copy.moves;
        let written =
            moves.iter().filter_map(|one| one.to.register()).fold(RegSet::EMPTY, |set, at| set | RegSet::one(at));
        if successors.len() == 1 {
            return !needed.meets(written);
        }
        let wasted = moves.len() as f32 * (1.0 - edge.probability);
        // Edges into a busy merge often need the same code, and can share a block later.
        let allowance = if self.flow.predecessors(target).len() > 3 && edge.probability < 0.7 { -1.0 } else { 0.3 };
        let leaves_frame = self.needs_frame(source) != self.needs_frame(target);
        if successors.len() > 8
            || leaves_frame
            || wasted > edge.probability + allowance
            || written.len() as usize != moves.len()
        {
            return false;
        }
        for other in successors.iter().map(|edge| edge.block).filter(|&other| other != target) {
            needed |= self.a.blocks[other.index()].busy;
            if let Ok(index) = self.predecessor_index(other, source)
                && self.flow.predecessors(other).len() > 1
            {
                let read = self.a.live.live_in(other).iter().chain(self.a.live.inputs(other, index));
                needed = read.fold(needed, |needed, &reg| needed | self.span(reg, self.value(reg).location));
            }
        }
        !needed.meets(written)
    }

    fn predecessor_index(&self, block: Block, predecessor: Block) -> Result<usize, usize> {
        let position = |block| self.flow.position(block);
        self.flow.predecessors(block).binary_search_by_key(&position(predecessor), |edge| position(edge.block))
    }
}
