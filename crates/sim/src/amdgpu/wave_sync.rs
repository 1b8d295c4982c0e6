//! Global wave sync: barriers that count waves, whichever work-group they belong to.

use tercet_amdgpu_isa::{Features, Modifier, Op, Slot};

use super::step::Step;
use super::waits::Queue;
use super::wave::Wave;
use super::{Result, lanes_of};

pub const RESOURCES: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Resource {
    /// How many waves must still arrive before the last. `None` until it is initialized.
    missing: Option<u32>,
    /// How often its barrier has been met.
    round: u64,
}

impl Wave<'_> {
    /// A wave that must wait stays at its instruction.
    pub fn synchronize(&mut self, step: &Step, resources: &mut [Resource; RESOURCES]) -> Result<()> {
        self.waits.check(step, None)?;
        let (instruction, data) = (step.first(), step.registers(Slot::Src0).start);
        if self.isa.supports(Features::UNIFIED_REGISTERS) && !data.is_multiple_of(2) {
            return Err("the count is not aligned to 2".into());
        }
        let count = self.word(data, lanes_of(self.exec()).next().unwrap_or(0));
        let resource =
            &mut resources[((self.m0() >> 16) as usize + instruction[Modifier::Offset] as usize) % RESOURCES];
        match (self.awaited_round, resource.missing) {
            _ if instruction.op == Op::DS_GWS_INIT => resource.missing = Some(count),
            (_, None) => return Err("the barrier can never be met: its resource is not initialized".into()),
            (Some(round), _) => self.awaited_round = (round == resource.round).then_some(round),
            (None, Some(0)) => *resource = Resource { missing: Some(count), round: resource.round + 1 },
            (None, Some(missing)) => (resource.missing, self.awaited_round) = (Some(missing - 1), Some(resource.round)),
        }
        match self.awaited_round {
            Some(_) => self.pc = step.address,
            None => self.enqueue(step, Queue::Lds, []),
        }
        Ok(())
    }
}
