//! Estimates how often each block runs, in one pass: every loop turns a fixed number of times, and as much leaves it
//! as entered it.

use smallvec::SmallVec;

use crate::{Block, Flow, Loop};

const TURNS: f32 = 24.0;
/// How much less likely an edge is for leaving a loop.
const EXIT_FACTOR: f32 = 1.0 / 16.0;
const RANGE: (f32, f32) = (1e-12, 1e24);

/// A loop that the pass is inside: how often it is entered, and where its exits start in the list.
struct Open {
    body: Loop,
    entered: f32,
    first_exit: usize,
}

impl Flow {
    pub(crate) fn estimate_frequencies(&mut self) {
        let mut open = SmallVec::<[Open; 8]>::new();
        self.exits.clear();
        self.nodes[0].frequency = 1.0;
        for position in 0..self.order.len() as u32 {
            let block = self.order[position as usize];
            let mut frequency = self.frequency(block);
            if let Some(&body) = self.loop_headed_by(block) {
                open.push(Open { body, entered: frequency, first_exit: self.exits.len() });
                frequency *= TURNS;
            }
            frequency = frequency.clamp(RANGE.0, RANGE.1);
            self.nodes[block.index()].frequency = frequency;
            let body = open.last().map(|open| &open.body);
            self.normalize(block, body);
            for index in 0..self.successors(block).len() {
                let edge = self.successors(block)[index];
                self.send(edge.block, frequency * edge.probability, position, body);
            }
            while open.last().is_some_and(|open| open.body.end == position + 1) {
                let Some(closed) = open.pop() else { break };
                self.release_exits(&closed, position, open.last().map(|open| &open.body));
            }
        }
    }

    /// Turns the weights of a block's edges into probabilities.
    fn normalize(&mut self, block: Block, body: Option<&Loop>) {
        let (start, end) = self.nodes[block.index()].successors;
        let edges = &mut self.successors[start as usize..end as usize];
        let mut total = 0.0;
        for edge in edges.iter_mut() {
            if body.is_some_and(|body| !body.holds(self.nodes[edge.block.index()].position)) {
                edge.probability *= EXIT_FACTOR;
            }
            total += edge.probability;
        }
        let scale = 1.0 / total;
        edges.iter_mut().for_each(|edge| edge.probability *= scale);
    }

    #[inline]
    fn send(&mut self, target: Block, amount: f32, from: u32, body: Option<&Loop>) {
        let node = &mut self.nodes[target.index()];
        if body.is_some_and(|body| !body.holds(node.position)) {
            self.exits.push((target, amount));
        } else if node.position > from {
            node.frequency += amount;
        }
    }

    fn release_exits(&mut self, closed: &Open, from: u32, outer: Option<&Loop>) {
        let exits = closed.first_exit..self.exits.len();
        let scale = closed.entered / self.exits[exits.clone()].iter().map(|exit| exit.1).sum::<f32>().max(RANGE.0);
        for index in exits.clone() {
            let (target, amount) = self.exits[index];
            self.send(target, amount * scale, from, outer);
        }
        self.exits.drain(exits);
    }
}
