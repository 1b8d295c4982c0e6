//! Memory instructions take effect at once here, so this keeps track of what a GPU might not have finished yet.

use tercet_amdgpu_isa::{Isa, WaitCounts};

use super::Result;
use super::step::{REGISTERS, Span, Step, register_name};

/// Operations that finish in the order of their issue, but for the scalar ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    VectorMemory,
    Lds,
    Scalar,
    /// On gfx6, a store reads its data late.
    StoreData,
}

const QUEUES: [(Queue, &str); 4] =
    [(Queue::VectorMemory, "vmcnt"), (Queue::Lds, "lgkmcnt"), (Queue::Scalar, "lgkmcnt"), (Queue::StoreData, "expcnt")];

pub struct Waits {
    issued: [u64; QUEUES.len()],
    finished: [u64; QUEUES.len()],
    /// For each half of each register, how many of each queue's operations must have finished.
    needed: Vec<[[u64; QUEUES.len()]; 2]>,
}

impl Waits {
    pub fn new() -> Self {
        Self { issued: [0; _], finished: [0; _], needed: vec![[[0; _]; 2]; REGISTERS] }
    }

    /// Notes an operation that holds on to `spans` until it finishes.
    pub fn issue<'a>(&mut self, queue: Queue, spans: impl IntoIterator<Item = &'a Span>) {
        self.issued[queue as usize] += 1;
        for span in spans {
            for register in span.registers.clone() {
                for half in &mut self.needed[register as usize][span.halves.clone()] {
                    half[queue as usize] = self.issued[queue as usize];
                }
            }
        }
    }

    pub fn wait(&mut self, isa: Isa, counts: WaitCounts) {
        let most = WaitCounts::greatest(isa);
        let limits = [(counts.vm, most.vm), (counts.lgkm, most.lgkm), (counts.lgkm, 1), (counts.exp, most.exp)];
        for (queue, (count, ignored)) in limits.into_iter().enumerate() {
            if count < ignored {
                self.finished[queue] = self.finished[queue].max(self.issued[queue].saturating_sub(count.into()));
            }
        }
    }

    /// `own` is the queue that the instruction's results come back through, behind those already in it.
    pub fn check(&self, step: &Step, own: Option<Queue>) -> Result<()> {
        if self.issued == self.finished {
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
                        return Err(format!("{name} is {verb} before the wait for its memory access ({counter})"));
                    }
                }
            }
        }
        Ok(())
    }
}
