//! A block's barriers.
//!
//! A warp arrives once all its lanes that have not exited are at the barrier, and then counts as 32 threads.

use super::Fault;
use super::warp::Warp;
use crate::Error;
use crate::ptx::code::{Barrier, Operation, WARP_SIZE, lanes};

const BARRIER_COUNT: usize = 16;

#[derive(Clone, Copy, Default)]
struct State {
    /// A bit for each warp.
    waiting: u32,
    /// In threads.
    arrivals: u64,
    /// `None` when the whole block takes part.
    expected: Option<u64>,
}

#[derive(Default)]
pub struct Barriers([State; BARRIER_COUNT]);

impl<'a> Warp<'a> {
    fn barrier(&self, lane: usize) -> &'a Barrier {
        match &self.instruction(self.parked[lane]).operation {
            Operation::Barrier(barrier) => barrier,
            _ => unreachable!("the lane is parked at a barrier"),
        }
    }

    /// The number of the barrier that a lane is at, and the count of threads that it expects there.
    fn barrier_operands(&self, lane: usize) -> (u64, Option<u64>) {
        let (barrier, read) = (self.barrier(lane), |source| self.row(self.parked[lane].frame, source)[lane]);
        (read(barrier.number), barrier.threads.map(read))
    }

    fn parked_error(&self, lane: usize, cause: String) -> Error {
        self.error(self.parked[lane], Fault { lane, cause })
    }

    /// Checks that all live lanes are at one valid barrier, and gives its operands.
    fn common_barrier(&self) -> Result<(usize, Option<u64>), Error> {
        let first = self.live.trailing_zeros() as usize;
        let (operands @ (number, threads), instruction) =
            (self.barrier_operands(first), self.instruction(self.parked[first]));
        if number >= BARRIER_COUNT as u64 {
            return Err(self.parked_error(first, format!("there is no barrier {number}; a block has {BARRIER_COUNT}")));
        }
        if let Some(threads) = threads.filter(|&threads| threads == 0 || !threads.is_multiple_of(WARP_SIZE as u64)) {
            return Err(self.parked_error(
                first,
                format!("the barrier's thread count {threads} is not a positive multiple of 32"),
            ));
        }
        for lane in lanes(self.live) {
            let aligned = self.barrier(first).aligned || self.barrier(lane).aligned;
            let elsewhere = !std::ptr::eq(self.instruction(self.parked[lane]), instruction);
            if self.barrier_operands(lane) != operands || aligned && elsewhere {
                let line = instruction.line;
                return Err(self.parked_error(
                    lane,
                    format!(
                        "the barrier can never be met: lane {first} of the same warp waits at another, on line {line}"
                    ),
                ));
            }
        }
        Ok((number as usize, threads))
    }
}

impl Barriers {
    /// Notes what warp `number` did in its turn, and releases each barrier that is now met.
    pub fn update(&mut self, warps: &mut [Warp], number: usize) -> Result<(), Error> {
        let warp = &mut warps[number];
        if warp.live != 0 && warp.at_barrier == warp.live && self.0.iter().all(|state| state.waiting >> number & 1 == 0)
        {
            let ((barrier, threads), first) = (warp.common_barrier()?, warp.live.trailing_zeros() as usize);
            let state = &mut self.0[barrier];
            if state.arrivals != 0 && state.expected != threads {
                let cause = "the barrier can never be met: another warp gave it a different thread count";
                return Err(warp.parked_error(first, cause.into()));
            }
            state.expected = threads;
            state.arrivals += WARP_SIZE as u64;
            if warp.barrier(first).waits {
                state.waiting |= 1 << number;
            } else {
                warp.resume(warp.live);
            }
        }
        let live_threads = (warps.iter().filter(|warp| warp.live != 0).count() * WARP_SIZE) as u64;
        let all_threads = (warps.len() * WARP_SIZE) as u64;
        for state in self.0.iter_mut().filter(|state| state.arrivals != 0) {
            // A barrier for the whole block does not wait for warps that have exited.
            let needed = state.expected.filter(|&threads| threads != all_threads).unwrap_or(0);
            let everyone_waits = u64::from(state.waiting.count_ones()) * WARP_SIZE as u64 == live_threads;
            let met =
                if needed == 0 { everyone_waits || state.arrivals >= all_threads } else { state.arrivals >= needed };
            if met {
                release(warps, std::mem::take(state).waiting);
            }
        }
        Ok(())
    }

    /// Explains why no lane of the block can go on.
    pub fn deadlock(&self, warps: &[Warp]) -> Error {
        if let Some(warp) = warps.iter().find(|warp| warp.at_collective != 0) {
            let lane = warp.at_collective.trailing_zeros() as usize;
            let absent = warp.absent_members(lane);
            return warp.parked_error(
                lane,
                format!("the warp's barrier can never be met: lanes {absent:#010x} wait elsewhere"),
            );
        }
        let Some(warp) = warps.iter().find(|warp| warp.live != 0) else { unreachable!("the block has not ended") };
        let lane = warp.live.trailing_zeros() as usize;
        let (number, threads) = warp.barrier_operands(lane);
        let (arrived, wanted) = (self.0[number as usize].arrivals, threads.unwrap_or((warps.len() * WARP_SIZE) as u64));
        warp.parked_error(
            lane,
            format!("the barrier can never be met: {arrived} of {wanted} threads arrived, and no other can"),
        )
    }
}

fn release(warps: &mut [Warp], waiting: u32) {
    let (mut yes, mut voters) = (0, 0);
    for warp in lanes(waiting).map(|number| &warps[number]) {
        for lane in lanes(warp.live) {
            if let Some((_, predicate, _)) = warp.barrier(lane).vote {
                yes += warp.test(warp.parked[lane].frame, predicate) >> lane & 1;
                voters += 1;
            }
        }
    }
    for number in lanes(waiting) {
        let warp = &mut warps[number];
        for lane in lanes(warp.live) {
            if let Some((vote, _, result)) = warp.barrier(lane).vote {
                warp.set(warp.parked[lane].frame, result, lane, vote.outcome(yes, voters, 0));
            }
        }
        warp.resume(warp.live);
    }
}
