//! Copies that are in flight, and barriers in memory.
//!
//! The destination of a `cp.async` holds noise until its thread waits for it, so a missing wait gives wrong values.

use std::collections::VecDeque;

use super::access::Purpose;
use super::warp::Warp;
use super::{Fault, Machine};
use crate::memory;
use crate::ptx::code::{Asynchronous, BarrierAction};
use crate::ptx::syntax::Space;

/// The most bytes in a small copy, and the unit of a bulk copy.
const CHUNK: usize = 16;
/// A barrier's counts stay below this.
const COUNT_LIMIT: i64 = 1 << 20;

type Address = (Space, u64);

struct Pending {
    group: u64,
    to: Address,
    size: usize,
    bytes: [u8; CHUNK],
}

/// One thread's copies, the oldest first.
#[derive(Default)]
pub struct InFlight {
    copies: VecDeque<Pending>,
    committed_groups: u64,
}

/// What the eight bytes of an `mbarrier` hold. PTX leaves their layout open.
#[derive(Clone, Copy, Default)]
struct Barrier {
    parity: bool,
    expected: i64,
    pending: i64,
    bytes: i64,
}

impl Barrier {
    const VALID: u64 = 1 << 1;

    fn decode(bits: u64) -> Option<Self> {
        let count = |shift: u32| (bits >> shift) as i64 & (COUNT_LIMIT - 1);
        let barrier = Self { parity: bits & 1 != 0, expected: count(2), pending: count(22), bytes: bits as i64 >> 42 };
        (bits & Self::VALID != 0).then_some(barrier)
    }

    fn encode(self) -> u64 {
        (self.bytes << 42 | self.pending << 22 | self.expected << 2) as u64 | Self::VALID | u64::from(self.parity)
    }
}

impl Warp<'_> {
    pub fn asynchronous(
        &mut self,
        machine: &mut Machine,
        frame: usize,
        operation: &Asynchronous,
        lane: usize,
    ) -> Result<(), Fault> {
        match operation {
            Asynchronous::Copy { to, from, filled } => {
                let (size, filled) = (to.count, self.row(frame, *filled)[lane] as usize);
                let (to, (space, start)) = (self.address(frame, to, lane), self.address(frame, from, lane));
                if filled > size || filled > 0 && !start.is_multiple_of(size as u64) {
                    let cause = format!("misaligned or too long: {filled} of {size} bytes from address {start:#x}");
                    return Err(Fault { lane, cause });
                }
                let mut bytes = [0; CHUNK];
                for (byte, address) in bytes[..filled].iter_mut().zip(start..) {
                    *byte = self.locate(&mut machine.memory, lane, (space, address), 1, Purpose::Read)?.0[0];
                }
                let mut noise = [0; CHUNK];
                machine.noise.fill(&mut noise);
                self.locate_shared(machine, lane, to, size)?.copy_from_slice(&noise[..size]);
                let InFlight { copies, committed_groups } = &mut self.in_flight[lane];
                copies.push_back(Pending { group: *committed_groups, to, size, bytes });
            }
            Asynchronous::Commit => self.in_flight[lane].committed_groups += 1,
            Asynchronous::Wait(left) => {
                let end = left.map_or(u64::MAX, |left| self.in_flight[lane].committed_groups.saturating_sub(left));
                self.land_copies(machine, lane, end)?;
            }
            Asynchronous::BulkCopy { to, from, size, barrier } => {
                let (to, from, size) =
                    (self.address(frame, to, lane), self.address(frame, from, lane), self.row(frame, *size)[lane]);
                if !size.is_multiple_of(CHUNK as u64) {
                    return Err(Fault { lane, cause: format!("misaligned: a bulk copy of {size} bytes") });
                }
                for offset in (0..size).step_by(CHUNK) {
                    let [to, from] = [to, from].map(|(space, start)| (space, start.wrapping_add(offset)));
                    let mut bytes = [0; CHUNK];
                    bytes.copy_from_slice(self.locate(&mut machine.memory, lane, from, CHUNK, Purpose::Read)?.0);
                    self.locate(&mut machine.memory, lane, to, CHUNK, Purpose::Write)?.0.copy_from_slice(&bytes);
                }
                if let Some(barrier) = barrier {
                    self.act(machine, lane, BarrierAction::CompleteBytes, self.address(frame, barrier, lane), size)?;
                }
            }
            Asynchronous::Barrier { action, address, operand, result } => {
                let (address, operand) = (self.address(frame, address, lane), self.row(frame, *operand)[lane]);
                let outcome = self.act(machine, lane, *action, address, operand)?;
                self.set(frame, *result, lane, outcome);
            }
        }
        Ok(())
    }

    /// Completes the copies of the groups before `end`.
    fn land_copies(&mut self, machine: &mut Machine, lane: usize, end: u64) -> Result<(), Fault> {
        while let Some(Pending { to, size, bytes, .. }) =
            self.in_flight[lane].copies.pop_front_if(|copy| copy.group < end)
        {
            self.locate_shared(machine, lane, to, size)?.copy_from_slice(&bytes[..size]);
        }
        Ok(())
    }

    /// Gives the outcome of a test, or else the state that the barrier had.
    fn act(
        &mut self,
        machine: &mut Machine,
        lane: usize,
        action: BarrierAction,
        address: Address,
        operand: u64,
    ) -> Result<u64, Fault> {
        use BarrierAction::*;
        match action {
            AfterCopies { .. } => self.land_copies(machine, lane, u64::MAX)?,
            Test { .. } => self.polled = true,
            _ => {}
        }
        let (bytes, count) = (self.locate_shared(machine, lane, address, 8)?, i64::from(operand as u32));
        let (old, fault) = (memory::read(bytes), |cause: &str| Fault { lane, cause: cause.into() });
        let state = if action == Initialize { Some(Barrier::default()) } else { Barrier::decode(old) };
        let mut state = state.ok_or_else(|| fault("the barrier is not initialized"))?;
        match action {
            // A state from an arrival has its parity in the lowest bit too.
            Test { .. } => return Ok((state.parity != (operand & 1 != 0)).into()),
            Invalidate => {
                bytes.fill(0);
                return Ok(old);
            }
            Initialize => (state.expected, state.pending) = (count, count),
            Arrive { drops, announces } => {
                let arrivals = if announces { 1 } else { count };
                state.bytes += if announces { count } else { 0 };
                state.expected -= if drops { arrivals } else { 0 };
                state.pending -= arrivals;
            }
            AfterCopies { counts } => state.pending -= i64::from(counts),
            ExpectBytes => state.bytes += count,
            CompleteBytes => state.bytes -= count,
        }
        if ![state.expected, state.pending, state.bytes.abs()].iter().all(|count| (0..COUNT_LIMIT).contains(count)) {
            return Err(fault("a count of the barrier is out of range"));
        }
        if state.pending == 0 && state.bytes == 0 {
            (state.parity, state.pending) = (!state.parity, state.expected);
        }
        memory::write(bytes, state.encode());
        Ok(old)
    }
}
