//! Live ranges. Every operand becomes an event, numbered in the order in which the allocator will meet it.
//!
//! Copies within a bank go away here: in SSA form the source can stand for the result everywhere.

use tercet_mir::generic::{COPY, ENTRY, EXTRACT_SUBREG, IMPLICIT_DEF, INLINEASM, REG_SEQUENCE, SUBREG_TO_REG};
use tercet_mir::{Block, Flow, Function, Inst, Operand, PhysReg, Properties, Reg, Role, refill};

use crate::registers::MAX_BANKS;

pub(crate) const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Ordinary,
    /// A constant whose definition only starts its live range. It is made when it is first needed, and made again
    /// rather than stored.
    Constant,
    /// A constant that is made only where it is used. It has no events.
    Lazy,
    /// Any register will do. It has no events.
    Undefined,
    /// Of a bank that this run leaves alone.
    Foreign,
}

#[derive(Clone, Copy)]
pub(crate) struct Value {
    pub kind: Kind,
    pub class: u8,
    /// Whether it is live in more than one block.
    pub global: bool,
    pub in_phi: bool,
    /// Where it is now, while blocks are visited.
    pub location: PhysReg,
    /// Where a fixed operand wants it.
    pub hint: PhysReg,
    /// The value that stands for this one: the source of an erased copy, or itself.
    pub alias: Reg,
    /// The unit of `alias` at which it starts.
    pub offset: u8,
    /// The first `REG_SEQUENCE` result that it is a part of, and the unit of that at which it starts.
    pub tuple: Reg,
    pub unit: u8,
    /// The value that takes over its registers in the end, through tied operands, or itself.
    pub heir: Reg,
    /// The first member of its affinity group, which holds what the group shares.
    pub leader: Reg,
    /// Its definition's event.
    pub start: u32,
    /// No event at or after this one finds it live.
    pub end: u32,
    /// During the scan its latest event, and afterwards its next one.
    pub cursor: u32,
    /// How often it is live across a call.
    pub crossing: f32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Use,
    /// Stands at the end of the block that the input comes from.
    PhiUse,
    Def,
    Call,
    BlockStart,
}

#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub action: Action,
    /// Whether the value is dead afterwards.
    pub last: bool,
    pub value: Reg,
    /// The value's next event, in any block.
    pub next: u32,
    pub block: Block,
    /// How many calls come before it.
    calls: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockFacts {
    pub start: u32,
    pub end: u32,
    calls_before: u32,
    pub calls: u32,
    /// Whether an instruction names a slot.
    pub uses_frame: bool,
    live_in: (u32, u32),
    /// Where its phis start in `phis`, and how many there are.
    phis: (u32, u32),
    /// Where the inputs of its phis start in `inputs`, a row for each predecessor.
    inputs: u32,
    /// The latest value found to be live in and live out here, each plus one.
    live_in_mark: u32,
    live_out_mark: u32,
}

#[derive(Default)]
pub(crate) struct Liveness {
    pub values: Vec<Value>,
    pub events: Vec<Event>,
    pub blocks: Vec<BlockFacts>,
    /// For each value in a phi, the half-open ranges of events where it is live, in order.
    pub segments: Vec<(u32, u32)>,
    pub segment_lists: Vec<(Reg, u32, u32)>,
    phis: Vec<Reg>,
    inputs: Vec<Reg>,
    /// For each block, the rows of `inputs` for the edges that leave it: a list of `(start, length, next)`.
    outgoing_heads: Vec<u32>,
    outgoing: Vec<(u32, u32, u32)>,
    pairs: Vec<(Block, Reg)>,
    live_in: Vec<Reg>,
    pending: Vec<Block>,
    row_of: Vec<u32>,
    /// Each input that an instruction's first result is tied to, with that result.
    ties: Vec<(Reg, Reg)>,
    calls: u32,
}

impl Liveness {
    #[inline]
    pub fn live_in(&self, block: Block) -> &[Reg] {
        let (start, end) = self.blocks[block.index()].live_in;
        &self.live_in[start as usize..end as usize]
    }

    /// The results of a block's phis, whose instructions are gone.
    #[inline]
    pub fn phis(&self, block: Block) -> &[Reg] {
        let (start, count) = self.blocks[block.index()].phis;
        &self.phis[start as usize..(start + count) as usize]
    }

    /// What each phi of a block takes from its nth predecessor.
    #[inline]
    pub fn inputs(&self, block: Block, predecessor: usize) -> &[Reg] {
        let facts = &self.blocks[block.index()];
        let start = facts.inputs as usize + predecessor * facts.phis.1 as usize;
        &self.inputs[start..start + facts.phis.1 as usize]
    }

    pub fn compute(&mut self, f: &mut Function, flow: &Flow, banks: [bool; MAX_BANKS]) {
        self.values.clear();
        self.values.extend((0..f.reg_count() as u32).map(Reg).map(|reg| {
            let class = f.class(reg).0;
            let own = f.machine.classes.get(usize::from(class)).is_some_and(|class| banks[usize::from(class.bank)]);
            Value {
                kind: if own { Kind::Ordinary } else { Kind::Foreign },
                class,
                global: false,
                in_phi: false,
                location: PhysReg::NONE,
                hint: PhysReg::NONE,
                alias: reg,
                offset: 0,
                tuple: Reg::NONE,
                unit: 0,
                heir: reg,
                leader: reg,
                start: NEVER,
                end: 0,
                cursor: NEVER,
                crossing: 0.0,
            }
        }));
        refill(&mut self.blocks, f.block_count(), BlockFacts::default());
        self.events.clear();
        self.calls = 0;
        self.take_phis(f, flow);
        self.take_lazy_constants(f);
        flow.order.iter().for_each(|&block| self.scan(f, flow, block));
        self.explore_all(flow);
        while let Some((input, result)) = self.ties.pop() {
            let later = self.values[result.index()];
            let value = &mut self.values[input.index()];
            if value.end <= later.start {
                value.heir = later.heir;
                if value.tuple == Reg::NONE && value.class == later.class {
                    (value.tuple, value.unit) = (later.tuple, later.unit);
                }
            }
        }
    }

    /// Moves the phis into tables by edge.
    fn take_phis(&mut self, f: &mut Function, flow: &Flow) {
        self.phis.clear();
        self.inputs.clear();
        self.outgoing.clear();
        refill(&mut self.outgoing_heads, f.block_count(), NEVER);
        self.row_of.resize(f.block_count(), 0);
        for &block in &flow.order {
            let (first, predecessors) = (self.phis.len(), flow.predecessors(block));
            let mut next = f.first(block);
            while let Some(phi) = next.filter(|&inst| f.opcode(inst).is_phi()) {
                next = f.next(phi);
                let result = f.reg(phi, 0);
                if self.values[result.index()].kind == Kind::Foreign {
                } else if f.is_unused(result) {
                    f.erase(phi);
                } else if predecessors.len() == 1 {
                    f.replace(phi, COPY, &[Operand::def(result), f.operand(phi, 1)]);
                } else {
                    self.phis.push(result);
                }
            }
            let (count, start) = (self.phis.len() - first, self.inputs.len());
            if count == 0 {
                continue;
            }
            let facts = &mut self.blocks[block.index()];
            (facts.phis, facts.inputs) = ((first as u32, count as u32), start as u32);
            self.inputs.resize(start + count * predecessors.len(), Reg::NONE);
            for (index, edge) in predecessors.iter().enumerate() {
                let row = (start + index * count) as u32;
                self.row_of[edge.block.index()] = row;
                let head = std::mem::replace(&mut self.outgoing_heads[edge.block.index()], self.outgoing.len() as u32);
                self.outgoing.push((row, count as u32, head));
            }
            for (column, &result) in self.phis[first..].iter().enumerate() {
                let phi = f.defining_inst(result);
                for (input, source) in f.phi_inputs(phi) {
                    self.inputs[self.row_of[source.index()] as usize + column] = input;
                }
                f.unlink(phi);
            }
        }
    }

    /// Takes the constants before `ENTRY` out of the block. Their instructions stay as patterns to copy.
    fn take_lazy_constants(&mut self, f: &mut Function) {
        let mut next = f.first(Block::ENTRY);
        while let Some(inst) = next.filter(|&inst| f.opcode(inst) != ENTRY && f.is(inst, Properties::CONSTANT)) {
            next = f.next(inst);
            let Some(reg) = f.operand(inst, 0).defined() else { continue };
            let value = &mut self.values[reg.index()];
            if value.kind == Kind::Ordinary {
                value.kind = if f.opcode(inst) == IMPLICIT_DEF { Kind::Undefined } else { Kind::Lazy };
                f.unlink(inst);
            }
        }
    }

    fn scan(&mut self, f: &mut Function, flow: &Flow, block: Block) {
        let (start, calls_before, frequency) = (self.events.len() as u32, self.calls, flow.frequency(block));
        self.mark(Action::BlockStart, block);
        (0..self.phis(block).len()).for_each(|index| {
            let phi = self.phis(block)[index];
            self.values[phi.index()].in_phi = true;
            self.define(phi, block);
        });
        let (mut next, mut uses_frame) = (f.first(block), false);
        while let Some(inst) = next {
            next = f.next(inst);
            if self.erase_copy(f, inst) || f.opcode(inst).is_phi() {
                continue;
            }
            if f.opcode(inst) == REG_SEQUENCE {
                self.note_parts(f, inst);
            }
            let mut results = 0;
            for &operand in f.operands(inst) {
                let Operand::Virtual { role, fixed, reg } = operand else {
                    uses_frame |= matches!(operand, Operand::Slot(_));
                    continue;
                };
                if role.contains(Role::DEF) {
                    results += 1;
                    continue;
                }
                let reg = self.values[reg.index()].alias;
                if let Some(value) = self.read(reg, Action::Use, block, (calls_before, frequency)) {
                    value.hint = if value.hint == PhysReg::NONE { fixed } else { value.hint };
                    if role.contains(Role::TIED) && results == 1 {
                        self.ties.push((reg, f.reg(inst, 0)));
                    }
                }
            }
            let properties = f.properties(inst);
            if properties.contains(Properties::CALL) && !properties.contains(Properties::RETURN) {
                self.mark(Action::Call, block);
                self.calls += 1;
            }
            for reg in f.operands(inst).iter().filter_map(|operand| operand.defined()).take(results) {
                let value = &mut self.values[reg.index()];
                if value.kind == Kind::Ordinary {
                    value.kind = if properties.contains(Properties::CONSTANT) { Kind::Constant } else { value.kind };
                    self.define(reg, block);
                }
            }
        }
        let mut entry = self.outgoing_heads[block.index()];
        while let Some(&(row, count, next)) = self.outgoing.get(entry as usize) {
            for index in row as usize..(row + count) as usize {
                let reg = self.values[self.inputs[index].index()].alias;
                self.inputs[index] = reg;
                if let Some(value) = self.read(reg, Action::PhiUse, block, (calls_before, frequency)) {
                    value.in_phi = true;
                }
            }
            entry = next;
        }
        let facts = &mut self.blocks[block.index()];
        (facts.start, facts.end, facts.uses_frame) = (start, self.events.len() as u32, uses_frame);
        (facts.calls_before, facts.calls) = (calls_before, self.calls - calls_before);
    }

    fn note_parts(&mut self, f: &Function, sequence: Inst) {
        let (Some(tuple), mut unit) = (f.operand(sequence, 0).defined(), 0) else { return };
        for part in f.operands(sequence).iter().filter_map(|operand| operand.used()) {
            let (alias, units) = (self.values[part.index()].alias, f.class_info(part).units);
            let value = &mut self.values[alias.index()];
            if value.kind == Kind::Ordinary && value.tuple == Reg::NONE && f.class_info(alias).units == units {
                (value.tuple, value.unit) = (tuple, unit);
            }
            unit += units;
        }
    }

    #[inline]
    fn erase_copy(&mut self, f: &mut Function, inst: Inst) -> bool {
        if !matches!(f.opcode(inst), COPY | SUBREG_TO_REG | EXTRACT_SUBREG) {
            return false;
        }
        let (Some(result), Some(source)) = (f.operand(inst, 0).defined(), f.operand(inst, 1).used()) else {
            return false;
        };
        let first = if f.opcode(inst) == EXTRACT_SUBREG { f.operand(inst, 2).imm() as u8 } else { 0 };
        let (offset, source) = (self.values[source.index()].offset + first, self.values[source.index()].alias);
        if self.values[result.index()].kind == Kind::Foreign {
            return false;
        }
        if self.values[source.index()].kind == Kind::Undefined {
            // The result may have been frozen, so it takes a register, with whatever is in it.
            f.replace(inst, INLINEASM, &[Operand::def(result)]);
            return false;
        }
        (self.values[result.index()].alias, self.values[result.index()].offset) = (source, offset);
        f.unlink(inst);
        true
    }

    #[inline]
    fn mark(&mut self, action: Action, block: Block) {
        self.events.push(Event { action, last: false, value: Reg::NONE, next: NEVER, block, calls: self.calls });
    }

    #[inline]
    fn define(&mut self, reg: Reg, block: Block) {
        let value = &mut self.values[reg.index()];
        let now = self.events.len() as u32;
        (value.start, value.cursor, value.end) = (now, now, now + 1);
        self.events.push(Event { action: Action::Def, last: true, value: reg, next: NEVER, block, calls: self.calls });
    }

    #[inline]
    fn read(
        &mut self,
        reg: Reg,
        action: Action,
        block: Block,
        (calls_before, frequency): (u32, f32),
    ) -> Option<&mut Value> {
        let value = &mut self.values[reg.index()];
        if value.kind > Kind::Constant {
            return None;
        }
        let now = self.events.len() as u32;
        let previous = &mut self.events[value.cursor as usize];
        let local = previous.block == block;
        (previous.next, previous.last) = (now, !local);
        value.crossing += (self.calls - if local { previous.calls } else { calls_before }) as f32 * frequency;
        (value.cursor, value.end, value.global) = (now, now + 1, value.global || !local);
        self.events.push(Event { action, last: true, value: reg, next: NEVER, block, calls: self.calls });
        Some(value)
    }

    fn explore_all(&mut self, flow: &Flow) {
        self.pairs.clear();
        self.segments.clear();
        self.segment_lists.clear();
        for index in 0..self.values.len() {
            if self.values[index].global || self.values[index].in_phi {
                self.explore(flow, Reg(index as u32));
            }
        }
        let mut end = 0;
        for facts in &mut self.blocks {
            (facts.live_in, end) = ((end, end), end + facts.live_in.1);
        }
        self.live_in.resize(end as usize, Reg::NONE);
        for &(block, reg) in &self.pairs {
            let end = &mut self.blocks[block.index()].live_in.1;
            self.live_in[*end as usize] = reg;
            *end += 1;
        }
    }

    /// Follows every path backward from a value's uses to its definition.
    fn explore(&mut self, flow: &Flow, reg: Reg) {
        let mut value = self.values[reg.index()];
        let (mark, first_segment) = (reg.0 + 1, self.segments.len());
        let home = self.events[value.start as usize].block;
        self.blocks[home.index()].live_in_mark = mark;
        let mut at = value.start;
        while let Some(event) = self.events.get(at as usize) {
            let facts = &mut self.blocks[event.block.index()];
            if std::mem::replace(&mut facts.live_in_mark, mark) != mark {
                self.pending.push(event.block);
            }
            at = event.next;
        }
        while let Some(block) = self.pending.pop() {
            self.pairs.push((block, reg));
            self.blocks[block.index()].live_in.1 += 1;
            for edge in flow.predecessors(block) {
                let facts = &mut self.blocks[edge.block.index()];
                facts.live_out_mark = mark;
                if std::mem::replace(&mut facts.live_in_mark, mark) != mark {
                    self.pending.push(edge.block);
                    value.crossing += facts.calls as f32 * flow.frequency(edge.block);
                    value.end = value.end.max(facts.end);
                    if value.in_phi {
                        self.segments.push((facts.start, facts.end));
                    }
                }
            }
        }
        let mut at = value.start;
        while let Some(event) = self.events.get_mut(at as usize) {
            if event.last {
                let facts = &self.blocks[event.block.index()];
                event.last = facts.live_out_mark != mark;
                if !event.last {
                    let later_calls = facts.calls_before + facts.calls - event.calls;
                    value.crossing += later_calls as f32 * flow.frequency(event.block);
                }
                let end = if event.last && event.action != Action::PhiUse { at + 1 } else { facts.end };
                value.end = value.end.max(end);
                if value.in_phi {
                    // The phis of a block are all defined at once, on the way in.
                    let from_the_top = event.block != home || value.start <= facts.start + facts.phis.1;
                    self.segments.push((if from_the_top { facts.start } else { value.start }, end));
                }
            }
            at = event.next;
        }
        self.values[reg.index()] = value;
        if value.in_phi {
            self.join_segments(reg, first_segment);
        }
    }

    fn join_segments(&mut self, reg: Reg, first: usize) {
        self.segments[first..].sort_unstable_by_key(|segment| segment.0);
        let mut kept = first;
        for index in first + 1..self.segments.len() {
            let segment = self.segments[index];
            if segment.0 == self.segments[kept].1 {
                self.segments[kept].1 = segment.1;
            } else {
                kept += 1;
                self.segments[kept] = segment;
            }
        }
        self.segments.truncate(kept + 1);
        self.segment_lists.push((reg, first as u32, kept as u32 + 1));
    }
}
