//! Memory instructions take effect at once here, so this keeps track of what a GPU might not have finished yet.

use std::collections::VecDeque;

use tercet_amdgpu_isa::{Features, WaitCounts};

use super::Result;
use super::step::{REGISTERS, Span, Step, register_name};
use super::wave::Wave;

/// Operations that finish in the order of their issue, but for the scalar ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    VectorMemory,
    Lds,
    Scalar,
    /// On gfx6, a store reads its data late.
    StoreData,
    /// On gfx12, what goes through a sampler.
    Sample,
    /// From gfx10 on, stores have a counter of their own.
    Store,
}

/// Each with its counter's name before gfx12, and from then on.
const QUEUES: [(Queue, [&str; 2]); 6] = [
    (Queue::VectorMemory, ["vmcnt", "loadcnt"]),
    (Queue::Lds, ["lgkmcnt", "dscnt"]),
    (Queue::Scalar, ["lgkmcnt", "kmcnt"]),
    (Queue::StoreData, ["expcnt", "expcnt"]),
    (Queue::Sample, ["vmcnt", "samplecnt"]),
    (Queue::Store, ["vscnt", "storecnt"]),
];
/// No counter tells more operations apart.
const DEEPEST: usize = 64;

pub struct Waits {
    issued: [u64; QUEUES.len()],
    finished: [u64; QUEUES.len()],
    /// For each half of each register, how many of each queue's operations must have finished.
    needed: Vec<[[u64; QUEUES.len()]; 2]>,
    /// For each queue, the estimated cycles at which its unfinished operations finish.
    due: [VecDeque<u64>; QUEUES.len()],
}

impl Waits {
    pub fn new() -> Self {
        Self { issued: [0; _], finished: [0; _], needed: vec![[[0; _]; 2]; REGISTERS], due: Default::default() }
    }

    /// Notes an operation that holds on to `spans` until it finishes.
    fn issue<'a>(&mut self, queue: Queue, spans: impl IntoIterator<Item = &'a Span>, due: u64) {
        let times = &mut self.due[queue as usize];
        times.push_front(due.max(times.front().copied().unwrap_or(0)));
        times.truncate(DEEPEST);
        self.issued[queue as usize] += 1;
        for span in spans {
            for register in span.registers.clone() {
                for half in &mut self.needed[register as usize][span.halves.clone()] {
                    half[queue as usize] = self.issued[queue as usize];
                }
            }
        }
    }

    /// How many of the queue's operations have been issued, and how many of those have surely finished.
    pub fn progress(&self, queue: Queue) -> (u64, u64) {
        (self.issued[queue as usize], self.finished[queue as usize])
    }

    /// `own` is the queue that the instruction's results come back through, behind those already in it.
    pub fn check(&self, step: &Step, own: Option<Queue>) -> Result<()> {
        if self.issued[..Queue::Store as usize] == self.finished[..Queue::Store as usize] {
            return Ok(());
        }
        let reads = step.reads.iter().map(|span| (span, "read", Some(Queue::StoreData)));
        for (span, verb, harmless) in reads.chain(step.writes.iter().map(|span| (span, "written", own))) {
            for register in span.registers.clone() {
                for half in &self.needed[register as usize][span.halves.clone()] {
                    let is_late = |queue: Queue| half[queue as usize] > self.finished[queue as usize];
                    if let Some((_, counter)) =
                        QUEUES.iter().find(|entry| is_late(entry.0) && Some(entry.0) != harmless)
                    {
                        let name = register_name(register);
                        let counter = counter[usize::from(step.isa.supports(Features::SPLIT_COUNTERS))];
                        return Err(format!("{name} is {verb} before the wait for its memory access ({counter})"));
                    }
                }
            }
        }
        Ok(())
    }
}

impl Wave<'_> {
    /// Notes that `step` holds on to `spans` until `queue` has been waited for.
    pub fn enqueue<'a>(&mut self, step: &Step, queue: Queue, spans: impl IntoIterator<Item = &'a Span>) {
        let due = self.clock.request(step, queue);
        self.waits.issue(queue, spans, due);
    }

    /// Waits until at most `count` of the queue's operations are unfinished.
    pub fn wait_for(&mut self, queue: Queue, count: u16) {
        if queue == Queue::Scalar && count > 0 {
            return;
        }
        let (Waits { issued, finished, due, .. }, queue) = (&mut self.waits, queue as usize);
        finished[queue] = finished[queue].max(issued[queue].saturating_sub(count.into()));
        self.clock.stall_until(due[queue].get(count.into()).copied().unwrap_or(0));
        due[queue].truncate(count.into());
    }

    pub fn wait(&mut self, WaitCounts { vm, exp, lgkm }: WaitCounts) {
        let most = WaitCounts::greatest(self.isa);
        for (queue, count, ignored) in [
            (Queue::VectorMemory, vm, most.vm),
            (Queue::Lds, lgkm, most.lgkm),
            (Queue::Scalar, lgkm, most.lgkm),
            (Queue::StoreData, exp, most.exp),
        ] {
            if count < ignored {
                self.wait_for(queue, count.into());
            }
        }
    }
}
