//! Turns the branches of the lanes into those of the wave, with the code that sets `exec`.
//!
//! ```text
//!        lanes in %c go to then, others to join      =>      %saved = s_and_saveexec %c ; s_cbranch_execz join
//! then:  jump join                                           then:
//! join:                                                      join:  exec |= %saved
//! ```
//!
//! Along each edge of the wave travels the list of blocks that lanes wait for, each with a mask of those lanes. The
//! masks are made here, in SGPRs, so nothing has to find out later which values feed control flow.

use smallvec::SmallVec;
use tercet_amdgpu_isa::{Variant, op};
use tercet_codegen::Context;
use tercet_ir::Type;
use tercet_mir::generic::{COPY, IMPLICIT_DEF, PHI, UNREACHABLE};
use tercet_mir::{Block, Class, Dominators, Flow, Function, Inst, Opcode, Operand, Properties, Reg, ops};

use super::route::{Route, holds, loops_around};
use crate::machine::{EXEC, is_mask};
use crate::pseudo::{SI_NON_UNIFORM_BRCOND_PSEUDO as PART, SI_RETURN};
use crate::select::compares;
use crate::subtarget::{MaskOps, Subtarget};

/// A block of no more instructions runs even if no lane is active, which is cheaper than a branch around it.
const SHORT_BLOCK: usize = 8;
const LIKELY: u16 = 3 << 13;
const UNLIKELY: u16 = 1 << 13;

/// Lanes that wait for a block.
#[derive(Clone)]
struct Waiting {
    place: u32,
    /// Their mask, then what they bring for each of the block's phis. `Reg::NONE` is no lane, or no value.
    regs: SmallVec<[Reg; 2]>,
    /// Twice the place at which lanes last joined them, plus one if that was at the block's end.
    touched: u32,
}

type State = SmallVec<[Waiting; 2]>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exec {
    /// The lanes that come from this block.
    Arriving(Block),
    /// Lanes that have been put on the list for another block.
    Stale,
    Empty,
}

struct Arrival {
    from: Block,
    exec: Exec,
    state: State,
}

struct Linearizer<'a> {
    f: &'a mut Function,
    flow: &'a Flow,
    dominators: &'a Dominators,
    route: &'a Route,
    masks: &'static MaskOps,
    /// The rest are by place; the last place is the function's end.
    arrivals: Vec<Vec<Arrival>>,
    /// The block that branches to a place go to.
    heads: Vec<Block>,
    phis: Vec<SmallVec<[Inst; 2]>>,
    /// `exec` as it was before the block's branch.
    saved: Vec<Reg>,
    /// For a loop's header, the phis of the lanes that have left it.
    carried: Vec<State>,
    /// The return that the function ends with.
    ending: Option<SmallVec<[Operand; 1]>>,
}

pub fn linearize(cx: &mut Context<'_>, subtarget: &Subtarget, route: &mut Route) {
    let parts = |f: &Function, block| f.first_terminator(block).is_some_and(|first| f.opcode(first) == PART);
    if !cx.flow.order.iter().any(|&block| parts(&cx.f, block)) {
        return;
    }
    cx.need_dominators();
    close_split_exits(&mut cx.f, &cx.flow);
    route.start(&cx.flow, &cx.dominators, cx.f.block_count());
    route.changed = true;
    while std::mem::take(&mut route.changed) {
        for place in 0..route.order.len() {
            route.visit(&cx.flow, route.order[place], parts(&cx.f, route.order[place]));
        }
    }
    let (f, count) = (&mut cx.f, route.order.len() + 1);
    let mut heads: Vec<_> =
        route.order.iter().map(|&block| if route.is_awaited(block) { f.new_block() } else { block }).collect();
    heads.push(f.new_block());
    let mut linearizer = Linearizer {
        phis: route.order.iter().map(|&block| f.phis(block).collect()).chain([SmallVec::new()]).collect(),
        f,
        flow: &cx.flow,
        dominators: &cx.dominators,
        route,
        masks: subtarget.masks(),
        arrivals: (0..count).map(|_| Vec::new()).collect(),
        heads,
        saved: vec![Reg::NONE; count],
        carried: vec![State::new(); count],
        ending: None,
    };
    for (place, &block) in (0..).zip(&route.order) {
        let state = linearizer.enter(place, block);
        linearizer.leave(place, block, state);
    }
    linearizer.finish();
    cx.update_flow();
    crate::passes::dead::erase_dead(cx, true);
}

/// Allocation may have put a block on the way out of a loop. Lanes wait for that one, so it needs the phis.
fn close_split_exits(f: &mut Function, flow: &Flow) {
    for &block in &flow.order {
        let ([before], [after]) = (flow.predecessors(block), flow.successors(block)) else { continue };
        if loops_around(flow, before.block).all(|id| holds(flow, id, block)) {
            continue;
        }
        for phi in f.phis(after.block).collect::<SmallVec<[_; 4]>>() {
            let Some(index) = f.phi_inputs(phi).position(|input| input.1 == block) else { continue };
            let value = f.reg(phi, 1 + 2 * index);
            if f.block_of(f.defining_inst(value)) != block {
                f.insert_in(block, f.first(block));
                let own = f.build(PHI, f.ty(value), ops![value, before.block]);
                f.set_class(own, f.class(f.reg(phi, 0)));
                f.set_operand(phi, 1 + 2 * index, own.into());
            }
        }
    }
}

impl Linearizer<'_> {
    fn new_reg(&mut self, class: Class) -> Reg {
        let reg = self.f.new_reg(Type::I1);
        self.f.set_class(reg, class);
        reg
    }

    fn mask<const N: usize>(&mut self, opcode: Opcode, inputs: &[Operand; N]) -> Reg {
        let mask = self.f.build(opcode, Type::I1, inputs);
        self.f.set_class(mask, self.masks.class);
        mask
    }

    fn set_exec(&mut self, opcode: Opcode, mask: Reg) {
        self.f.emit(opcode, ops![Operand::physical_def(EXEC), EXEC, mask]);
    }

    fn go_to_end_of(&mut self, block: Block) {
        self.f.insert_in(block, self.f.first_terminator(block));
    }

    /// The class of the nth register of the lanes that wait for a place.
    fn class_of(&self, place: u32, index: usize) -> Class {
        index.checked_sub(1).map_or(self.masks.class, |phi| self.f.class(self.f.reg(self.phis[place as usize][phi], 0)))
    }

    /// A register as the input of a phi, from the end of a block.
    fn input(&mut self, reg: Reg, class: Class, from: Block) -> Reg {
        if reg != Reg::NONE {
            return reg;
        }
        if class == self.masks.class {
            self.go_to_end_of(from);
            return self.mask(self.masks.mov, ops![0]);
        }
        let nothing = self.f.shared_constant(IMPLICIT_DEF, Type::I1, (class.0.into(), 1), |_| []);
        self.f.set_class(nothing, class);
        nothing
    }

    fn phi(&mut self, block: Block, class: Class, inputs: &[(Reg, Block)]) -> Reg {
        let result = self.new_reg(class);
        let mut operands: SmallVec<[Operand; 8]> = [Operand::def(result)].into_iter().collect();
        for &(reg, from) in inputs {
            operands.extend([self.input(reg, class, from).into(), from.into()]);
        }
        self.f.insert_in(block, self.f.first(block));
        self.f.emit(PHI, &operands);
        result
    }

    fn merge(&mut self, head: Block, arrivals: &[Arrival]) -> State {
        let mut places: SmallVec<[u32; 8]> =
            arrivals.iter().flat_map(|arrival| &arrival.state).map(|one| one.place).collect();
        places.sort_unstable();
        places.dedup();
        let merge_one = |place: u32| {
            let find = |arrival: &'_ Arrival| arrival.state.binary_search_by_key(&place, |one| one.place).ok();
            let found: SmallVec<[_; 4]> =
                arrivals.iter().map(|arrival| (find(arrival).map(|at| &arrival.state[at]), arrival.from)).collect();
            let merge_reg = |index: usize| {
                let inputs: SmallVec<[_; 4]> =
                    found.iter().map(|&(one, from)| (one.map_or(Reg::NONE, |one| one.regs[index]), from)).collect();
                let agree = inputs.iter().all(|input| input.0 == inputs[0].0);
                if agree { inputs[0].0 } else { self.phi(head, self.class_of(place, index), &inputs) }
            };
            let count = found.iter().find_map(|one| one.0).map_or(0, |one| one.regs.len());
            let touched = found.iter().filter_map(|one| one.0).map(|one| one.touched).max().unwrap_or(0);
            Waiting { place, regs: (0..count).map(merge_reg).collect(), touched }
        };
        places.into_iter().map(merge_one).collect()
    }

    /// The index of the entry for a place, which is added if there is none.
    fn entry(&self, state: &mut State, place: u32) -> usize {
        state.binary_search_by_key(&place, |one| one.place).unwrap_or_else(|index| {
            let regs = smallvec::smallvec![Reg::NONE; self.phis[place as usize].len() + 1];
            state.insert(index, Waiting { place, regs, touched: 0 });
            index
        })
    }

    fn unite(&mut self, known: Reg, more: Reg) -> Reg {
        if known == Reg::NONE { more } else { self.mask(self.masks.or, ops![known, more]) }
    }

    /// Adds what the lanes in a mask bring to the phis of a place, from a block.
    fn bring(&mut self, waiting: &mut Waiting, source: Block, lanes: Reg) {
        for index in 1..waiting.regs.len() {
            let phi = self.phis[waiting.place as usize][index - 1];
            let Some((value, _)) = self.f.phi_inputs(phi).find(|input| input.1 == source) else { continue };
            let constant = self.f.produced_by(value, self.masks.mov).map(|inst| self.f.operand(inst, 1));
            waiting.regs[index] = match constant {
                // Any other phi is uniform, so all its lanes come by one edge.
                _ if !is_mask(self.f, value) => value,
                Some(Operand::Imm(0)) => continue,
                Some(Operand::Imm(-1)) => self.unite(waiting.regs[index], lanes),
                _ => {
                    let own = self.mask(self.masks.and, ops![value, lanes]);
                    self.unite(waiting.regs[index], own)
                }
            };
        }
    }

    /// Has the lanes in a mask wait for a place, and gives all that do.
    fn park(&mut self, state: &mut State, source: Block, place: u32, lanes: Reg) -> Reg {
        let index = self.entry(state, place);
        let waiting = &mut state[index];
        self.bring(waiting, source, lanes);
        waiting.touched = 2 * self.route.place(source) + 1;
        waiting.regs[0] = self.unite(waiting.regs[0], lanes);
        waiting.regs[0]
    }

    /// Whether all the lanes that ran a block's immediate dominator are back together at the block.
    fn is_reunion(&self, block: Block, state: &State) -> bool {
        let dominator = self.dominators.parent(self.flow, block);
        let left = loops_around(self.flow, dominator).take_while(|&id| !holds(self.flow, id, block)).last();
        let since = match left.and_then(|id| self.flow.get_loop(id)) {
            Some(body) => 2 * self.route.place(body.header),
            None => 2 * self.route.place(dominator) + 1,
        };
        state.iter().all(|waiting| waiting.touched < since)
    }

    /// Whether a block may run with no lane active.
    fn is_harmless(&self, block: Block) -> bool {
        let f = &*self.f;
        let harmful = Properties::LOADS
            | Properties::STORES
            | Properties::SIDE_EFFECTS
            | Properties::CALL
            | Properties::CONVERGENT;
        let is_plain = |inst: Inst| {
            !f.is(inst, harmful)
                || Variant::of(f.opcode(inst)).is_some_and(|variant| variant.op.row().format.is_vector_memory())
                    && !f.is(inst, Properties::LOADS)
        };
        let [next] = self.flow.successors(block) else { return false };
        self.route.is_awaited(next.block)
            && self.flow.predecessors(next.block).len() > 1
            && self.phis[self.route.place(next.block) as usize].iter().all(|&phi| is_mask(f, f.reg(phi, 0)))
            && f.insts(block).nth(SHORT_BLOCK).is_none()
            && f.insts(block).all(is_plain)
    }

    fn enter(&mut self, place: u32, block: Block) -> State {
        let (head, mut arrivals) = (self.heads[place as usize], std::mem::take(&mut self.arrivals[place as usize]));
        if head != block {
            let mut state = self.gather(place, &mut arrivals, Some(block));
            if self.is_reunion(block, &state) || self.is_harmless(block) {
                self.f.emit(op::S_BRANCH, ops![block]);
            } else {
                self.skip_if_empty(head, block, &mut state);
            }
            return state;
        }
        for arrival in &arrivals {
            if let Exec::Arriving(source) = arrival.exec {
                self.f.rename_predecessor(block, source, arrival.from);
            }
        }
        let mut state = self.merge(block, &arrivals);
        if let (Some(_), Some(before)) = (self.flow.loop_headed_by(block), arrivals.first()) {
            for &exit in self.route.carried_by(self.flow.loop_id(block)) {
                let at = self.entry(&mut state, exit);
                for index in 0..state[at].regs.len() {
                    state[at].regs[index] =
                        self.phi(block, self.class_of(exit, index), &[(state[at].regs[index], before.from)]);
                }
                state[at].touched = 2 * place;
                self.carried[place as usize].push(state[at].clone());
            }
        }
        state
    }

    /// Fills the head of a place that lanes may wait for, up to its branch.
    fn gather(&mut self, place: u32, arrivals: &mut [Arrival], block: Option<Block>) -> State {
        let head = self.heads[place as usize];
        for arrival in arrivals.iter_mut().filter(|_| !self.phis[place as usize].is_empty()).collect::<Vec<_>>() {
            let Exec::Arriving(source) = arrival.exec else { continue };
            self.go_to_end_of(arrival.from);
            let (index, lanes) = (self.entry(&mut arrival.state, place), self.mask(self.masks.mov, ops![EXEC]));
            self.bring(&mut arrival.state[index], source, lanes);
        }
        let mut state = self.merge(head, arrivals);
        let index = self.entry(&mut state, place);
        let own = state.remove(index);
        let saved = block.filter(|&block| self.is_reunion(block, &state)).and_then(|block| {
            let dominator = self.dominators.parent(self.flow, block);
            let saved = self.saved[self.route.place(dominator) as usize];
            (saved != Reg::NONE && self.flow.loop_id(dominator) == self.flow.loop_id(block)).then_some(saved)
        });
        let stale = || arrivals.iter().filter(|arrival| arrival.exec == Exec::Stale);
        let keeps =
            stale().next().is_none() || arrivals.iter().any(|arrival| matches!(arrival.exec, Exec::Arriving(_)));
        for arrival in stale().filter(|_| keeps && saved.is_none()) {
            self.go_to_end_of(arrival.from);
            self.f.emit(self.masks.mov, ops![Operand::physical_def(EXEC), 0]);
        }
        for (index, phi) in self.phis[place as usize].clone().into_iter().enumerate() {
            let (result, value) = (self.f.reg(phi, 0), own.regs[index + 1]);
            let value = self.input(value, self.f.class(result), head);
            self.f.replace(phi, COPY, ops![Operand::def(result), value]);
        }
        self.f.append_to(head);
        match (saved, own.regs[0]) {
            (Some(saved), _) => self.set_exec(self.masks.or, saved),
            (None, Reg::NONE) if keeps => {}
            (None, Reg::NONE) => _ = self.f.emit(self.masks.mov, ops![Operand::physical_def(EXEC), 0]),
            (None, lanes) if keeps => self.set_exec(self.masks.or, lanes),
            (None, lanes) => _ = self.f.emit(self.masks.mov, ops![Operand::physical_def(EXEC), lanes]),
        }
        state
    }

    /// Ends a block with a branch to `target`, or if no lane is active to the first place that lanes wait for.
    fn skip_if_empty(&mut self, from: Block, target: Block, state: &mut State) {
        let next = state[0].place as usize;
        self.f.append_to(from);
        self.f.emit(op::S_CBRANCH_EXECNZ, &[Operand::Block { weight: LIKELY, block: target }]);
        self.f.emit(op::S_BRANCH, &[Operand::Block { weight: UNLIKELY, block: self.heads[next] }]);
        self.arrivals[next].push(Arrival { from, exec: Exec::Empty, state: state.clone() });
    }

    /// Notes an edge on which the lanes of `source` come along.
    fn arrive(&mut self, from: Block, source: Block, place: u32, state: State) {
        if place > self.route.place(source) {
            return self.arrivals[place as usize].push(Arrival { from, exec: Exec::Arriving(source), state });
        }
        self.f.rename_predecessor(self.heads[place as usize], source, from);
        for first in std::mem::take(&mut self.carried[place as usize]) {
            let last = state.iter().find(|waiting| waiting.place == first.place);
            for (index, &result) in first.regs.iter().enumerate() {
                let value = self.input(last.map_or(Reg::NONE, |last| last.regs[index]), self.f.class(result), from);
                let phi = self.f.defining_inst(result);
                let operands: SmallVec<[Operand; 5]> =
                    self.f.operands(phi).iter().chain(ops![value, from]).copied().collect();
                self.f.replace(phi, PHI, &operands);
            }
        }
    }

    /// Ends a block from which all active lanes go to one place.
    fn jump(&mut self, from: Block, source: Block, place: u32, mut state: State) {
        self.f.append_to(from);
        if state.first().is_some_and(|first| first.place < place) {
            let lanes = self.mask(self.masks.mov, ops![EXEC]);
            self.park(&mut state, source, place, lanes);
            return self.go_on(from, state);
        }
        self.f.emit(op::S_BRANCH, ops![self.heads[place as usize]]);
        self.arrive(from, source, place, state);
    }

    fn go_on(&mut self, from: Block, state: State) {
        let next = state[0].place as usize;
        self.f.emit(op::S_BRANCH, ops![self.heads[next]]);
        self.arrivals[next].push(Arrival { from, exec: Exec::Stale, state });
    }

    fn leave(&mut self, place: u32, block: Block, state: State) {
        let (Some(first), Some(last)) = (self.f.first_terminator(block), self.f.last(block)) else { return };
        let end = self.route.order.len() as u32;
        let target = |linearizer: &Self, branch: Inst| {
            linearizer
                .f
                .operands(branch)
                .last()
                .and_then(|last| last.as_block())
                .map(|block| linearizer.route.place(block))
        };
        match (target(self, first), target(self, last)) {
            (Some(taken), Some(other)) if taken != other && self.f.opcode(first) == PART => {
                let condition = self.f.reg(first, 0);
                self.f.erase(first);
                self.f.erase(last);
                self.part(place, condition, [taken, other], state);
            }
            (Some(taken), Some(other)) if taken != other => {
                for (branch, place) in [(first, taken), (last, other)] {
                    let (Operand::Block { weight, .. }, edge) = (self.f.operand(branch, 0), self.f.new_block()) else {
                        continue;
                    };
                    self.f.set_operand(branch, 0, Operand::Block { weight, block: edge });
                    self.jump(edge, block, place, state.clone());
                }
            }
            (_, Some(only)) => {
                [first, last].into_iter().take(1 + usize::from(first != last)).for_each(|branch| self.f.erase(branch));
                self.jump(block, block, only, state);
            }
            _ => {
                if self.f.opcode(last) == SI_RETURN {
                    self.ending = Some(self.f.operands(last).iter().take(1).copied().collect());
                }
                // A kernel has no lanes to bring back once nothing else is left to run.
                let is_kernel_end = self.f.opcode(last) == SI_RETURN && self.f.operands(last).is_empty();
                if state.iter().any(|waiting| waiting.place < end || !is_kernel_end) {
                    self.f.erase(last);
                    self.jump(block, block, end, state);
                }
            }
        }
    }

    /// Whether a mask has no bit set for a lane that is inactive in a block.
    fn is_clean(&self, mask: Reg, block: Block, depth: u32) -> bool {
        let (opcode, inst) = self.f.producer(mask);
        let input = |index| {
            self.f.operand(inst, index).used().is_some_and(|reg| depth > 0 && self.is_clean(reg, block, depth - 1))
        };
        self.f.block_of(inst) == block
            && match opcode {
                _ if opcode == self.masks.and => input(1) || input(2),
                _ if opcode == self.masks.or => input(1) && input(2),
                _ => Variant::of(opcode).is_some_and(|variant| variant.op.row().is_compare()),
            }
    }

    /// Has a compare that nothing else reads give the opposite, if it can.
    fn invert(&mut self, mask: Reg) -> bool {
        let (opcode, inst) = self.f.producer(mask);
        let inverse =
            Variant::of(opcode).and_then(|variant| Variant { op: compares::inverse(variant.op)?, ..variant }.opcode());
        inverse.filter(|_| self.f.is_unused(mask)).map(|inverse| self.f.set_opcode(inst, inverse)).is_some()
    }

    /// The active lanes in which a condition has a value.
    fn lanes_where(&mut self, condition: Reg, value: bool, block: Block) -> Reg {
        match value {
            true if self.is_clean(condition, block, 3) => condition,
            true => self.mask(self.masks.and, ops![condition, EXEC]),
            false => self.mask(self.masks.and_not, ops![EXEC, condition]),
        }
    }

    /// Ends a block whose lanes go to the first of two places if the condition holds, and otherwise to the second.
    fn part(&mut self, place: u32, condition: Reg, targets: [u32; 2], mut state: State) {
        let (block, near, far) =
            (self.route.order[place as usize], targets[0].min(targets[1]), targets[0].max(targets[1]));
        self.f.append_to(block);
        if state.first().is_some_and(|first| first.place < near) {
            for (target, value) in [(targets[0], true), (targets[1], false)] {
                let lanes = self.lanes_where(condition, value, block);
                self.park(&mut state, block, target, lanes);
            }
            return self.go_on(block, state);
        }
        let is_first = state.iter().all(|waiting| waiting.place != far);
        let mut stays_if = near == targets[0];
        stays_if ^= stays_if != is_first && self.invert(condition);
        if is_first && stays_if {
            let saved = self.mask(self.masks.and_save_exec, ops![condition]);
            let others = self.mask(self.masks.xor, ops![saved, EXEC]);
            self.park(&mut state, block, far, others);
            self.saved[place as usize] = saved;
        } else {
            let others = self.lanes_where(condition, !stays_if, block);
            let all = self.park(&mut state, block, far, others);
            self.set_exec(self.masks.and_not, all);
        }
        let (head, next) = (self.heads[near as usize], self.route.order[near as usize]);
        // A head tests for itself whether it has lanes.
        if head != next || near > place && self.flow.predecessors(next).len() == 1 && self.is_harmless(next) {
            self.f.emit(op::S_BRANCH, ops![head]);
        } else {
            self.skip_if_empty(block, head, &mut state);
        }
        self.arrive(block, block, near, state);
    }

    fn finish(&mut self) {
        let end = self.route.order.len();
        let mut arrivals = std::mem::take(&mut self.arrivals[end]);
        match self.ending.take() {
            _ if arrivals.is_empty() => {}
            Some(operands) => {
                if !operands.is_empty() {
                    self.gather(end as u32, &mut arrivals, None);
                }
                self.f.append_to(self.heads[end]);
                self.f.emit(SI_RETURN, &operands);
            }
            None => {
                self.f.append_to(self.heads[end]);
                self.f.emit(UNREACHABLE, &[]);
            }
        }
    }
}
