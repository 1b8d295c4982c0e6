//! What must come before what in a run of instructions, and the values that they read and make.

use std::ops::Range;

use tercet_codegen::Context;
use tercet_mir::generic::{REG_SEQUENCE, REG_SPLIT};
use tercet_mir::{Inst, Properties, Reg, Role};

use super::effects::{self, PARTS, Timing};
use super::lives::{Lives, Pressure};

const NONE: u32 = u32::MAX;

pub struct Node {
    /// Ranges of [`Graph::edges`], and of [`Graph::operands`].
    edges: Range<u32>,
    results: Range<u32>,
    inputs: Range<u32>,
    /// How many edges lead here from later nodes.
    pub followers: u32,
    /// 0 for one that only names registers anew.
    pub busy: u16,
    pub latency: u16,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub weight: Pressure,
    pub outlives: bool,
    /// How many nodes read it, and whether one makes it.
    pub readers: u32,
    pub is_local: bool,
    /// Its latest entry in [`Graph::reads`].
    last_read: u32,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub values: Vec<Value>,
    pub pressure_at_end: Pressure,
    /// Whether any result takes longer than its instruction's issue.
    pub has_stalls: bool,
    /// An earlier node, and how long before it should stand.
    edges: Vec<(u32, u16)>,
    operands: Vec<u32>,
    /// For each value, a list of its readers: a node and the next entry.
    reads: Vec<(u32, u32)>,
    /// For each register: the number of the graph that met it last, its node there, and its value.
    known: Vec<(u32, u32, u32)>,
    number: u32,
    /// For each part of memory, and then for SCC: the last write, and what the next must follow.
    writes: [u32; PARTS + 1],
    since: [Vec<u32>; PARTS + 1],
    scc_reader: u32,
}

fn slice<'a, T>(all: &'a [T], range: &Range<u32>) -> &'a [T] {
    &all[range.start as usize..range.end as usize]
}

impl Graph {
    #[inline]
    pub fn before(&self, node: u32) -> &[(u32, u16)] {
        slice(&self.edges, &self.nodes[node as usize].edges)
    }

    #[inline]
    pub fn results(&self, node: u32) -> &[u32] {
        slice(&self.operands, &self.nodes[node as usize].results)
    }

    #[inline]
    pub fn inputs(&self, node: u32) -> &[u32] {
        slice(&self.operands, &self.nodes[node as usize].inputs)
    }

    /// `lives` stands just after the region.
    pub fn build(&mut self, cx: &Context<'_>, timing: &Timing, lives: &Lives, region: &[Inst]) {
        let f = &cx.f;
        self.start(f.reg_count(), lives.now);
        for (node, &inst) in (0..).zip(region) {
            let properties = f.properties(inst);
            if properties.contains(Properties::READS_FLAGS) && self.since[PARTS].pop().is_some() {
                self.keep_before(self.writes[PARTS]);
            }
            let (first_edge, first_result) = (self.edges.len() as u32, self.operands.len() as u32);
            for reg in f.operands(inst).iter().filter_map(|operand| operand.defined()) {
                let value = self.value(lives, reg);
                (self.known[reg.index()].1, self.values[value as usize].is_local) = (node, true);
                self.operands.push(value);
                if let Some(old) =
                    lives.replaced_by(reg).map(|old| self.known[old.index()]).filter(|old| old.0 == self.number)
                {
                    self.follow_readers(old.2);
                }
            }
            let (first_input, moves_parts) = (self.operands.len(), matches!(f.opcode(inst), REG_SEQUENCE | REG_SPLIT));
            for own in f
                .operands(inst)
                .iter()
                .filter_map(|operand| operand.as_virtual())
                .filter(|own| !own.role.contains(Role::DEF))
            {
                let (number, maker, _) = self.known[own.reg.index()];
                if number == self.number && maker != NONE {
                    self.follow(maker, self.nodes[maker as usize].latency);
                }
                let value = self.value(lives, lives.owner(own.reg));
                if self.values[value as usize].weight == Pressure::default() {
                    continue;
                }
                if moves_parts || own.role.contains(Role::TIED) {
                    self.follow_readers(value);
                }
                if !self.operands[first_input..].contains(&value) {
                    let read = &mut self.values[value as usize];
                    self.reads.push((node, std::mem::replace(&mut read.last_read, self.reads.len() as u32)));
                    read.readers += 1;
                    self.operands.push(value);
                }
            }
            if properties.intersects(Properties::LOADS | Properties::STORES | Properties::SIDE_EFFECTS) {
                self.order_memory(node, effects::touched(cx, inst));
            }
            if properties.intersects(Properties::READS_FLAGS | Properties::WRITES_FLAGS) {
                self.order_scc(node, properties);
            }
            let (busy, latency) = timing.cost(f, inst);
            self.has_stalls |= latency > busy && first_input as u32 > first_result;
            self.nodes.push(Node {
                edges: first_edge..self.edges.len() as u32,
                results: first_result..first_input as u32,
                inputs: first_input as u32..self.operands.len() as u32,
                followers: 0,
                busy,
                latency,
            });
        }
    }

    fn start(&mut self, registers: usize, pressure_at_end: Pressure) {
        self.nodes.clear();
        self.values.clear();
        self.edges.clear();
        self.operands.clear();
        self.reads.clear();
        self.scc_reader = NONE;
        self.since.iter_mut().for_each(Vec::clear);
        self.number = self.number.wrapping_add(1);
        if self.number == 0 {
            (self.number, self.known) = (1, Vec::new());
        }
        self.known.resize(registers.max(self.known.len()), (0, NONE, 0));
        (self.writes, self.pressure_at_end, self.has_stalls) = ([NONE; PARTS + 1], pressure_at_end, false);
    }

    #[inline]
    fn value(&mut self, lives: &Lives, reg: Reg) -> u32 {
        let known = &mut self.known[reg.index()];
        if known.0 != self.number {
            *known = (self.number, NONE, self.values.len() as u32);
            self.values.push(Value {
                weight: lives.weight(reg),
                outlives: lives.is_live(reg),
                readers: 0,
                is_local: false,
                last_read: NONE,
            });
        }
        known.2
    }

    /// Makes the node in hand follow another, if that is in the graph already.
    #[inline]
    fn follow(&mut self, earlier: u32, latency: u16) {
        if let Some(node) = self.nodes.get_mut(earlier as usize) {
            node.followers += 1;
            self.edges.push((earlier, latency));
        }
    }

    /// Keeps the node in hand behind the readers of a value whose registers it takes over, which spares a copy.
    fn follow_readers(&mut self, value: u32) {
        let value = &mut self.values[value as usize];
        let mut entry = if value.outlives { NONE } else { std::mem::replace(&mut value.last_read, NONE) };
        while let Some(&(reader, next)) = self.reads.get(entry as usize) {
            self.follow(reader, 0);
            entry = next;
        }
    }

    fn follow_all_since(&mut self, part: usize) {
        while let Some(earlier) = self.since[part].pop() {
            self.follow(earlier, 0);
        }
    }

    fn order_memory(&mut self, node: u32, (parts, writes): (u8, bool)) {
        let mut followed = NONE;
        for part in (0..PARTS).filter(|part| parts >> part & 1 != 0) {
            if std::mem::replace(&mut followed, self.writes[part]) != followed {
                self.follow(followed, 0);
            }
            if writes {
                self.follow_all_since(part);
                self.writes[part] = node;
            } else {
                self.since[part].push(node);
            }
        }
    }

    /// Writers whose SCC nothing reads may change places, but stay out of the stretches in which SCC is live.
    fn order_scc(&mut self, node: u32, properties: Properties) {
        if properties.contains(Properties::READS_FLAGS) {
            self.follow(self.writes[PARTS], 0);
            // Readers keep their order, so the last stands for all.
            self.follow(self.scc_reader, 0);
            self.scc_reader = node;
        }
        if properties.contains(Properties::WRITES_FLAGS) {
            self.follow(self.scc_reader, 0);
            self.since[PARTS].push(node);
            self.writes[PARTS] = node;
        }
    }

    /// Puts the writers of SCC that nothing has read before a node that is already there.
    fn keep_before(&mut self, writer: u32) {
        if self.since[PARTS].is_empty() {
            return;
        }
        // The edges of a node lie side by side, so its own move to the end.
        let own = self.nodes[writer as usize].edges.clone();
        let start = self.edges.len() as u32;
        self.edges.extend_from_within(own.start as usize..own.end as usize);
        self.follow_all_since(PARTS);
        self.nodes[writer as usize].edges = start..self.edges.len() as u32;
    }
}
