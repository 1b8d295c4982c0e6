//! Shuffles, votes, matches and reductions.
//!
//! Lanes wait until every member that has not exited is at an instruction of the same kind with the same
//! mask. It need not be the same instruction.

use super::warp::Warp;
use super::{Fault, Machine};
use crate::Error;
use crate::ptx::code::{Collective, Exchange, Operation, Reduction, Row, Shuffle, Vote, WARP_SIZE, lanes};

fn lanes_where(members: u32, holds: impl Fn(usize) -> bool) -> u32 {
    lanes(members).fold(0, |set, lane| set | u32::from(holds(lane)) << lane)
}

impl Vote {
    /// The outcome when `yes` of `voters` threads said yes, which for a ballot are `ayes`.
    pub(super) fn outcome(self, yes: u32, voters: u32, ayes: u32) -> u64 {
        match self {
            Self::All => (yes == voters).into(),
            Self::Any => (yes != 0).into(),
            Self::Uniform => (yes == 0 || yes == voters).into(),
            Self::Count => yes.into(),
            Self::Ballot => ayes.into(),
        }
    }
}

/// The lane that `lane` reads from, unless that is outside its segment.
fn shuffle_source(shuffle: Shuffle, lane: usize, selector: u64, control: u64) -> Option<usize> {
    let (lane, selector) = (lane as i32, (selector & 31) as i32);
    let (clamp, segment) = ((control & 31) as i32, (control >> 8 & 31) as i32);
    let bound = lane & segment | clamp & !segment;
    let source = match shuffle {
        Shuffle::Up => lane - selector,
        Shuffle::Down => lane + selector,
        Shuffle::Butterfly => lane ^ selector,
        Shuffle::Index => lane & segment | selector & !segment,
    };
    if shuffle == Shuffle::Up { source >= bound } else { source <= bound }.then_some(source as usize)
}

impl<'a> Warp<'a> {
    fn collective(&self, lane: usize) -> &'a Collective {
        match &self.instruction(self.parked[lane]).operation {
            Operation::Collective(collective) => collective,
            _ => unreachable!("the lane is parked at a collective"),
        }
    }

    fn members(&self, lane: usize) -> u32 {
        let position = self.parked[lane];
        match self.collective(lane).members {
            Some(members) => self.row(position.frame, members)[lane] as u32,
            None => lanes_where(self.at_collective, |other| self.parked[other] == position),
        }
    }

    /// The members that a lane at a collective still waits for.
    pub fn absent_members(&self, lane: usize) -> u32 {
        let (members, collective) = (self.members(lane), self.collective(lane));
        let agrees = |other| {
            self.collective(other).exchange == collective.exchange
                && (collective.members.is_none() || self.members(other) == members)
        };
        members & self.live & !lanes_where(members & self.at_collective, agrees)
    }

    /// Completes each collective whose members have all arrived.
    pub fn meet_collectives(&mut self, machine: &mut Machine) -> Result<(), Error> {
        let mut unseen = self.at_collective;
        while let Some(lane) = lanes(unseen).next() {
            let members = self.members(lane);
            if members >> lane & 1 == 0 {
                let cause = format!("lane {lane} is not in its own member mask {members:#010x}");
                return Err(self.error(self.parked[lane], Fault { lane, cause }));
            }
            let (present, absent) = (members & self.live, self.absent_members(lane));
            unseen &= !(present & !absent);
            if absent == 0 {
                self.exchange(machine, self.collective(lane).exchange, present);
                self.resume(present);
            }
        }
        Ok(())
    }

    fn exchange(&mut self, machine: &mut Machine, exchange: Exchange, members: u32) {
        let mut inputs: [Row; 3] = [[0; WARP_SIZE]; 3];
        for lane in lanes(members) {
            let collective = self.collective(lane);
            for (row, source) in inputs.iter_mut().zip(collective.sources) {
                row[lane] = self.row(self.parked[lane].frame, source)[lane];
            }
            inputs[0][lane] ^= u64::from(collective.negated);
        }
        let ([values, selectors, controls], leader) = (&inputs, members.trailing_zeros() as usize);
        let equal_to = |lane: usize| lanes_where(members, |other| values[other] == values[lane]);
        let common = match exchange {
            Exchange::Vote(vote) => {
                let ayes = lanes_where(members, |lane| values[lane] != 0);
                vote.outcome(ayes.count_ones(), members.count_ones(), ayes)
            }
            Exchange::MatchAll if equal_to(leader) == members => members.into(),
            Exchange::Reduce(reduction, ty) => {
                let combine = |a: i128, b: i128| match reduction {
                    Reduction::Add => a + b,
                    Reduction::Min => a.min(b),
                    Reduction::Max => a.max(b),
                    Reduction::And => a & b,
                    Reduction::Or => a | b,
                    Reduction::Xor => a ^ b,
                };
                lanes(members).map(|lane| ty.value(values[lane])).reduce(combine).unwrap_or(0) as u64
            }
            _ => 0,
        };
        for lane in lanes(members) {
            let (value, flag) = match exchange {
                Exchange::Shuffle(shuffle) => match shuffle_source(shuffle, lane, selectors[lane], controls[lane]) {
                    Some(source) if members >> source & 1 == 0 => (machine.noise.word(), true),
                    Some(source) => (values[source], true),
                    None => (values[lane], false),
                },
                Exchange::MatchAny => (equal_to(lane).into(), true),
                Exchange::Elect => (leader as u64, lane == leader),
                _ => (common, common != 0),
            };
            let (frame, [result, predicate]) = (self.parked[lane].frame, self.collective(lane).results);
            self.set(frame, result, lane, value);
            self.set(frame, predicate, lane, flag.into());
        }
    }
}
