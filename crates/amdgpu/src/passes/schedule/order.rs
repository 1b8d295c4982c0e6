//! Two list schedulers. Both go from the last instruction to the first, and keep the given order unless they gain.

use std::collections::BinaryHeap;

use tercet_mir::refill;

use super::graph::Graph;
use super::lives::Pressure;

/// How many instructions that would stall are passed over in search of one that would not.
const LOOKAHEAD: usize = 96;
/// With more VGPRs than this, a second way of ordering is worth its time.
const CROWDED: i32 = 56;
const END: u32 = u32::MAX;
/// Marks a node that has its place, in the count of its followers.
const PLACED: u32 = u32::MAX;

#[derive(Default)]
pub struct Order {
    /// The nodes, from the last to the first.
    pub chosen: Vec<u32>,
    live: Vec<bool>,
    pressure: Pressure,
    peak: Pressure,
    /// For each node, how many of its followers have no place yet.
    blocked_by: Vec<u32>,
    /// The nodes that go next, whatever else is ready.
    urgent: Vec<u32>,
    /// The other ready nodes, by how much they help to end a live value, and then by their places.
    heap: BinaryHeap<(u32, u32)>,
    groups_readers: bool,
    costs: Vec<Pressure>,
    /// For each value, a list of the ready nodes that would make it live: a node and the next entry.
    watchers: Vec<u32>,
    entries: Vec<(u32, u32)>,
    /// The ready nodes in rising order, and for each node the time from which it makes no reader stall.
    ready: Vec<u32>,
    due: Vec<u32>,
}

impl Order {
    fn start(&mut self, graph: &Graph) {
        self.chosen.clear();
        self.live.clear();
        self.live.extend(graph.values.iter().map(|value| value.outlives));
        self.blocked_by.clear();
        self.blocked_by.extend(graph.nodes.iter().map(|node| node.followers));
        (self.pressure, self.peak) = (graph.pressure_at_end, graph.pressure_at_end);
    }

    /// How many more registers are live before a node than after it.
    #[inline]
    fn growth(&self, graph: &Graph, node: u32) -> Pressure {
        let sum = |values: &[u32], live: bool| {
            let counted = values.iter().filter(|&&value| self.live[value as usize] == live);
            counted.fold(Pressure::default(), |sum, &value| sum + graph.values[value as usize].weight)
        };
        sum(graph.inputs(node), false) - sum(graph.results(node), true)
    }

    #[inline]
    fn place(&mut self, graph: &Graph, node: u32) {
        self.pressure += self.growth(graph, node);
        self.peak = self.peak.max(self.pressure);
        graph.inputs(node).iter().for_each(|&value| self.live[value as usize] = true);
        self.blocked_by[node as usize] = PLACED;
        self.chosen.push(node);
    }

    fn given_peak(&mut self, graph: &Graph) -> Pressure {
        self.start(graph);
        (0..graph.nodes.len() as u32).rev().for_each(|node| self.place(graph, node));
        self.peak
    }

    /// Says whether it has found an order that needs fewer registers.
    pub fn for_pressure(&mut self, graph: &Graph) -> bool {
        let cost = |peak: Pressure| peak.vector * 8 + (peak.scalar - super::SCALAR_LIMIT).max(0);
        let given = cost(self.given_peak(graph));
        self.estimate_costs(graph);
        let sunk = cost(self.sink(graph, false));
        if self.peak.vector <= CROWDED {
            return sunk < given;
        }
        let (plain, grouped) = (std::mem::take(&mut self.chosen), cost(self.sink(graph, true)));
        if sunk <= grouped {
            self.chosen = plain;
        }
        sunk.min(grouped) < given
    }

    /// Moves down to its first reader each instruction whose inputs take no more registers than its result. With
    /// `groups_readers`, the readers of a value also follow each other, as the products of a tile's fragments should.
    fn sink(&mut self, graph: &Graph, groups_readers: bool) -> Pressure {
        self.groups_readers = groups_readers;
        self.start(graph);
        refill(&mut self.watchers, graph.values.len(), END);
        self.entries.clear();
        (0..).zip(&graph.nodes).filter(|(_, own)| own.followers == 0).for_each(|(node, _)| self.offer(graph, node));
        while let Some(node) = self.urgent.pop().or_else(|| self.heap.pop().map(|entry| entry.1)) {
            if self.blocked_by[node as usize] == PLACED {
                continue;
            }
            self.place(graph, node);
            for &value in graph.inputs(node) {
                let mut entry = std::mem::replace(&mut self.watchers[value as usize], END);
                while let Some(&(watcher, next)) = self.entries.get(entry as usize) {
                    match self.blocked_by[watcher as usize] {
                        PLACED => {}
                        _ if self.is_free(graph, watcher) => self.urgent.push(watcher),
                        _ if groups_readers => self.heap.push((self.help(graph, watcher), watcher)),
                        _ => {}
                    }
                    entry = next;
                }
            }
            for &(earlier, _) in graph.before(node) {
                self.blocked_by[earlier as usize] -= 1;
                if self.blocked_by[earlier as usize] == 0 {
                    self.offer(graph, earlier);
                }
            }
        }
        self.peak
    }

    /// The share of some live value's registers that a node's placing helps to free.
    fn help(&self, graph: &Graph, node: u32) -> u32 {
        let live = graph.inputs(node).iter().filter(|&&value| self.groups_readers && self.live[value as usize]);
        let ending = live.map(|&value| graph.values[value as usize]).filter(|value| value.is_local && !value.outlives);
        ending.map(|value| 4 * value.weight.vector as u32 / value.readers).max().unwrap_or(0)
    }

    /// What making a value live costs, in quarters of a register. Its readers share that cost, and one that has a
    /// single reader costs no more than what it is made from, since its maker will follow at once.
    fn estimate_costs(&mut self, graph: &Graph) {
        self.costs.clear();
        self.costs.extend(graph.values.iter().map(|value| {
            let share = |units: i32| if value.outlives { 0 } else { 4 * units / value.readers.max(1) as i32 };
            Pressure { vector: share(value.weight.vector), scalar: share(value.weight.scalar) }
        }));
        for node in 0..graph.nodes.len() as u32 {
            if let &[result] = graph.results(node)
                && graph.values[result as usize].readers == 1
            {
                let inputs =
                    graph.inputs(node).iter().fold(Pressure::default(), |sum, &input| sum + self.costs[input as usize]);
                let own = &mut self.costs[result as usize];
                if inputs.vector <= own.vector && inputs.scalar <= own.scalar.max(4) {
                    *own = inputs;
                }
            }
        }
    }

    fn is_free(&self, graph: &Graph, node: u32) -> bool {
        let mut growth = Pressure::default();
        for &input in graph.inputs(node).iter().filter(|&&input| !self.live[input as usize]) {
            growth += self.costs[input as usize];
        }
        for &result in graph.results(node).iter().filter(|&&result| self.live[result as usize]) {
            let weight = graph.values[result as usize].weight;
            growth -= Pressure { vector: 4 * weight.vector, scalar: 4 * weight.scalar };
        }
        let has_scalars = self.pressure.scalar < super::SCALAR_LIMIT;
        !graph.results(node).is_empty()
            && growth.vector <= 0
            && (growth.scalar <= 0 || growth.vector < 0 && has_scalars)
    }

    fn offer(&mut self, graph: &Graph, node: u32) {
        if self.is_free(graph, node) {
            return self.urgent.push(node);
        }
        self.heap.push((self.help(graph, node), node));
        for &value in graph.inputs(node).iter().filter(|&&value| !self.live[value as usize]) {
            let next = std::mem::replace(&mut self.watchers[value as usize], self.entries.len() as u32);
            self.entries.push((node, next));
        }
    }

    /// Moves instructions up, away from their readers, as far as the limit allows. Says whether it kept within it.
    pub fn for_latency(&mut self, graph: &Graph, limit: Pressure) -> bool {
        let mut aim = limit;
        // What is put off may have inputs that then overshoot, so a later try leaves room for those.
        for _ in 0..3 {
            self.hide_latency(graph, aim);
            let peak = self.peak;
            if peak.max(limit) == limit {
                return true;
            }
            let chosen = std::mem::take(&mut self.chosen);
            let allowed = self.given_peak(graph).max(limit);
            self.chosen = chosen;
            if peak.max(allowed) == allowed {
                return true;
            }
            let excess = peak.max(allowed) - allowed;
            aim -= excess + excess;
        }
        false
    }

    fn hide_latency(&mut self, graph: &Graph, limit: Pressure) {
        self.start(graph);
        self.due.clear();
        // A result that only a later block reads may be read at once there.
        let unread = |node: u32| graph.results(node).iter().any(|&value| graph.values[value as usize].outlives);
        self.due
            .extend((0..).zip(&graph.nodes).map(|(node, own)| if unread(node) { u32::from(own.latency) } else { 0 }));
        self.ready.clear();
        self.ready.extend((0..).zip(&graph.nodes).filter(|(_, own)| own.followers == 0).map(|(node, _)| node));
        let mut clock = 0;
        while let Some(node) = self.urgent.pop().or_else(|| self.pick(graph, limit, clock)) {
            self.place(graph, node);
            clock = (clock + u32::from(graph.nodes[node as usize].busy)).max(self.due[node as usize]);
            for &(earlier, latency) in graph.before(node) {
                let index = earlier as usize;
                self.due[index] = self.due[index].max(clock + u32::from(latency));
                self.blocked_by[index] -= 1;
                if self.blocked_by[index] > 0 {
                } else if graph.nodes[index].busy == 0 && !graph.results(earlier).is_empty() {
                    self.urgent.push(earlier);
                } else {
                    self.ready.insert(self.ready.partition_point(|&other| other < earlier), earlier);
                }
            }
        }
    }

    /// The latest node that makes no reader stall, or else the one that is due first. When registers are short it is
    /// simply the latest, which leads back to the given order.
    #[inline]
    fn pick(&mut self, graph: &Graph, limit: Pressure, clock: u32) -> Option<u32> {
        let last = self.ready.len().checked_sub(1)?;
        let (mut best, mut least) = (last, u32::MAX);
        for (index, &node) in self.ready.iter().enumerate().rev().take(LOOKAHEAD) {
            let stall = self.due[node as usize].saturating_sub(clock + u32::from(graph.nodes[node as usize].busy));
            if stall < least {
                (best, least) = (index, stall);
            }
            if stall == 0 {
                break;
            }
        }
        if best != last {
            let growth = self.growth(graph, self.ready[best]);
            let after = self.pressure + growth;
            if after.vector > limit.vector || growth.scalar > 0 && after.scalar > limit.scalar {
                best = last;
            }
        }
        Some(self.ready.remove(best))
    }
}
