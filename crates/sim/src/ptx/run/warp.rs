//! A warp's state, and the loop that executes its instructions.

use super::asynchronous::InFlight;
use super::call::Frame;
use super::schedule::{Group, Position, Ready};
use super::{Fault, Machine};
use crate::ptx::code::{
    Assignment, Destination, Function, Instruction, MAX_OUTPUTS, Module, Operation, Predicate, Row, Source, WARP_SIZE,
    lanes,
};
use crate::ptx::layout::STACK_START;
use crate::ptx::special::Thread;
use crate::{Error, Launch};

/// How many instructions a warp runs before the next has its turn.
const TURN_STEPS: u64 = 2048;

pub struct Warp<'a> {
    pub module: &'a Module,
    launch: &'a Launch,
    number: u32,
    block: [u32; 3],
    /// The lanes that have not exited. Each is ready, at a collective, or at a barrier.
    pub live: u32,
    ready: Ready,
    pub at_collective: u32,
    pub at_barrier: u32,
    /// Where each lane that is not ready waits.
    pub parked: [Position; WARP_SIZE],
    pub frames: Vec<Frame<'a>>,
    pub free_frames: Vec<usize>,
    /// Each lane's local memory, up to its stack pointer.
    pub stacks: [Vec<u8>; WARP_SIZE],
    pub in_flight: [InFlight; WARP_SIZE],
    specials: Vec<Row>,
    /// Whether this turn has read memory in a way that can wait for another thread.
    pub polled: bool,
}

impl<'a> Warp<'a> {
    pub fn new(module: &'a Module, launch: &'a Launch, number: u32) -> Self {
        Self {
            module,
            launch,
            number,
            block: [0; 3],
            live: 0,
            ready: Ready::default(),
            at_collective: 0,
            at_barrier: 0,
            parked: Default::default(),
            frames: Vec::new(),
            free_frames: Vec::new(),
            stacks: Default::default(),
            in_flight: Default::default(),
            specials: vec![[0; WARP_SIZE]; module.specials.len()],
            polled: false,
        }
    }

    fn thread_number(&self, lane: usize) -> u32 {
        self.number * WARP_SIZE as u32 + lane as u32
    }

    pub fn start(&mut self, machine: &mut Machine, kernel: &'a Function, block: [u32; 3]) -> Result<(), Error> {
        let (launch, first_thread) = (self.launch, self.thread_number(0));
        self.block = block;
        self.live = u32::MAX >> (WARP_SIZE as u32).saturating_sub(launch.block_threads() - first_thread);
        for (row, special) in self.specials.iter_mut().zip(&self.module.specials) {
            *row =
                std::array::from_fn(|lane| special.read(&Thread { launch, block, number: first_thread + lane as u32 }));
        }
        self.stacks.iter_mut().for_each(|stack| stack.resize(STACK_START as usize, 0));
        self.in_flight = Default::default();
        self.free_frames.clear();
        self.free_frames.extend(0..self.frames.len());
        let frame = self.push_frame(machine, kernel, None, self.live);
        let frame = frame.map_err(|fault| Error::new(format!("in {}: {}", kernel.name, fault.cause)))?;
        self.enqueue(self.live, Position { frame, pc: 0 }, 0);
        Ok(())
    }

    #[inline]
    pub fn row(&self, frame: usize, source: Source) -> &Row {
        match source {
            Source::Register(index) => &self.frames[frame].registers[index as usize],
            Source::Constant(index) => &self.module.constants[index as usize],
            Source::Special(index) => &self.specials[index as usize],
        }
    }

    #[inline]
    pub fn set(&mut self, frame: usize, destination: Destination, lane: usize, value: u64) {
        self.frames[frame].registers[destination.register as usize][lane] = value & destination.mask;
    }

    /// The lanes in which a predicate holds.
    pub fn test(&self, frame: usize, predicate: Predicate) -> u32 {
        let set = self.row(frame, predicate.source).iter().rev().fold(0, |mask, &value| mask << 1 | (value as u32 & 1));
        if predicate.negated { !set } else { set }
    }

    pub fn instruction(&self, position: Position) -> &'a Instruction {
        &self.frames[position.frame].function.instructions[position.pc]
    }

    pub fn error(&self, position: Position, fault: Fault) -> Error {
        let (instruction, function) = (self.instruction(position), &self.frames[position.frame].function.name);
        let show = |[x, y, z]: [u32; 3]| format!("({x},{y},{z})");
        let (thread, block) = (show(self.launch.thread_index(self.thread_number(fault.lane))), show(self.block));
        let place = format!("in {function}, thread {thread} of block {block}");
        Error::at(instruction.line, format!("{place}: `{}`: {}", instruction.text, fault.cause))
    }

    pub fn enqueue(&mut self, lanes: u32, position: Position, rank: u32) {
        if lanes != 0 {
            self.ready.insert(Group {
                lanes,
                position,
                depth: self.frames[position.frame].depth,
                rank,
                yielded: false,
            });
        }
    }

    fn rank_after(&self, from: Position, pc: usize) -> u32 {
        let target = self.instruction(Position { pc, ..from });
        if target.rank > self.instruction(from).rank { target.rank } else { target.repeat_rank }
    }

    /// Makes lanes ready at `pc`, after the instruction at `from`.
    pub fn send(&mut self, lanes: u32, from: Position, pc: usize) {
        if lanes != 0 {
            self.enqueue(lanes, Position { pc, ..from }, self.rank_after(from, pc));
        }
    }

    /// Lets parked lanes go on.
    pub fn resume(&mut self, mut mask: u32) {
        self.at_barrier &= !mask;
        self.at_collective &= !mask;
        while let Some(first) = lanes(mask).next() {
            let position = self.parked[first];
            let together =
                lanes(mask).filter(|&lane| self.parked[lane] == position).fold(0, |set, lane| set | 1 << lane);
            self.send(together, position, position.pc + 1);
            mask &= !together;
        }
    }

    /// Runs until the turn is over or no lane is ready.
    pub fn take_turn(&mut self, machine: &mut Machine) -> Result<(), Error> {
        let end = machine.stats.instructions + TURN_STEPS;
        let mut scratch = [[0; WARP_SIZE]; MAX_OUTPUTS];
        self.polled = false;
        while let Some((group, rank_limit)) = self.ready.next() {
            let unfinished = self.run_group(machine, group, rank_limit, end, &mut scratch)?;
            if let Some(group) = unfinished {
                self.ready.insert(group);
                break;
            }
            self.meet_collectives(machine)?;
        }
        Ok(())
    }

    /// Runs lanes until they part, wait or pass `rank_limit`. Gives them back if the turn ends first.
    fn run_group(
        &mut self,
        machine: &mut Machine,
        group: Group,
        rank_limit: u32,
        end: u64,
        scratch: &mut [Row; MAX_OUTPUTS],
    ) -> Result<Option<Group>, Error> {
        let Group { lanes: together, mut position, .. } = group;
        let (instructions, lane_count) = (&self.frames[position.frame].function.instructions, together.count_ones());
        loop {
            let instruction = &instructions[position.pc];
            if machine.stats.instructions >= end {
                return Ok(Some(Group { position, rank: instruction.rank, yielded: self.polled, ..group }));
            }
            if machine.stats.instructions == self.launch.max_steps {
                let cause = format!("too many steps: the run is past its limit of {}", self.launch.max_steps);
                return Err(self.error(position, Fault { lane: together.trailing_zeros() as usize, cause }));
            }
            machine.stats.instructions += 1;
            machine.stats.lane_instructions += u64::from(lane_count);
            let active = instruction.guard.map_or(together, |guard| together & self.test(position.frame, guard));
            let mut next = position.pc + 1;
            match &instruction.operation {
                _ if active == 0 => {}
                Operation::Compute(assignments) => self.compute(position.frame, assignments, active, scratch),
                Operation::Branch(target) if active == together => next = *target,
                operation => {
                    let left = self.execute(machine, operation, position, active);
                    if left.map_err(|fault| self.error(position, fault))? {
                        self.send(together & !active, position, next);
                        return Ok(None);
                    }
                }
            }
            if rank_limit != u32::MAX && self.rank_after(position, next) >= rank_limit {
                self.send(together, position, next);
                return Ok(None);
            }
            position.pc = next;
        }
    }

    #[inline]
    fn compute(&mut self, frame: usize, assignments: &[Assignment], active: u32, scratch: &mut [Row; MAX_OUTPUTS]) {
        for (assignment, results) in assignments.iter().zip(&mut *scratch) {
            (assignment.compute)(assignment.sources.map(|source| self.row(frame, source)), active, results);
        }
        for (Assignment { destination, .. }, results) in assignments.iter().zip(&*scratch) {
            let row = &mut self.frames[frame].registers[destination.register as usize];
            if active == u32::MAX {
                row.iter_mut().zip(results).for_each(|(value, result)| *value = result & destination.mask);
            } else {
                lanes(active).for_each(|lane| row[lane] = results[lane] & destination.mask);
            }
        }
    }

    /// Gives whether the active lanes have left their group, and so do not go on to the next instruction.
    fn execute(
        &mut self,
        machine: &mut Machine,
        operation: &Operation,
        at: Position,
        active: u32,
    ) -> Result<bool, Fault> {
        let (frame, first) = (at.frame, active.trailing_zeros() as usize);
        match operation {
            Operation::Load { access, results, polls } => {
                self.polled |= polls;
                self.load(machine, frame, access, results, active)?;
            }
            Operation::Store { access, values } => self.store(machine, frame, access, values, active)?,
            Operation::Atomic(atomic) => {
                self.polled |= !atomic.results.is_empty();
                self.atomic(machine, frame, atomic, active)?;
            }
            Operation::Matrix(matrix) => self.matrix(machine, frame, matrix, active)?,
            Operation::Asynchronous(operation) => {
                lanes(active).try_for_each(|lane| self.asynchronous(machine, frame, operation, lane))?;
            }
            Operation::ActiveMask(result) => {
                lanes(active).for_each(|lane| self.set(frame, *result, lane, active.into()))
            }
            Operation::Clock { result, shift } => {
                lanes(active).for_each(|lane| self.set(frame, *result, lane, machine.stats.instructions >> shift));
            }
            Operation::Allocate { result, size, align } => {
                for lane in lanes(active) {
                    let address = self.grow_stack(machine, lane, self.row(frame, *size)[lane], *align)?;
                    self.set(frame, *result, lane, address);
                }
            }
            Operation::SaveStack(result) => {
                lanes(active).for_each(|lane| self.set(frame, *result, lane, self.stacks[lane].len() as u64));
            }
            Operation::RestoreStack(top) => lanes(active).try_for_each(|lane| self.restore_stack(frame, *top, lane))?,
            Operation::Nothing => {}
            Operation::Trap => return Err(Fault { lane: first, cause: "the thread trapped".into() }),
            Operation::Undecoded(cause) => return Err(Fault { lane: first, cause: cause.clone() }),
            _ => return self.transfer(machine, operation, at, active).map(|()| true),
        }
        Ok(false)
    }

    /// Executes an instruction that sends lanes elsewhere, or makes them wait.
    fn transfer(
        &mut self,
        machine: &mut Machine,
        operation: &Operation,
        at: Position,
        active: u32,
    ) -> Result<(), Fault> {
        match operation {
            Operation::Branch(target) => self.send(active, at, *target),
            Operation::BranchTable { index, targets } => {
                for lane in lanes(active) {
                    let index = self.row(at.frame, *index)[lane];
                    let cause = || format!("out of bounds: index {index} into {} branch targets", targets.len());
                    self.send(
                        1 << lane,
                        at,
                        *targets.get(index as usize).ok_or_else(|| Fault { lane, cause: cause() })?,
                    );
                }
            }
            Operation::Call(call) => self.call(machine, call, at, active)?,
            Operation::Return => self.leave(at.frame, active),
            Operation::Exit => self.live &= !active,
            Operation::Barrier(_) | Operation::Collective(_) => {
                lanes(active).for_each(|lane| self.parked[lane] = at);
                let at_barrier = matches!(operation, Operation::Barrier(_));
                *if at_barrier { &mut self.at_barrier } else { &mut self.at_collective } |= active;
            }
            _ => unreachable!("the other operations go on to the next instruction"),
        }
        Ok(())
    }
}
