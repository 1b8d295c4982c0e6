//! Frames, calls and returns.
//!
//! Lanes that make a call together share a frame of registers. Parameters and local variables are on each
//! lane's own stack.

use super::schedule::Position;
use super::warp::Warp;
use super::{Fault, Machine};
use crate::memory;
use crate::ptx::code::{Call, FRAME_BASE, Function, Operation, Row, Slot, Source, WARP_SIZE, lanes};
use crate::ptx::layout::{self, STACK_BYTES, STACK_START};

/// Bounds the memory that endless recursion takes before it is stopped.
const MAX_SAVED_REGISTERS: usize = 1 << 18;

pub struct Frame<'a> {
    pub function: &'a Function,
    pub registers: Vec<Row>,
    pub depth: u32,
    caller: Option<Position>,
    /// The registers of all the frames that led here.
    saved_registers: usize,
    /// The lanes that have not returned.
    lanes: u32,
    /// Each lane's stack pointer before the call, and once the frame was made.
    stack_extents: [(u32, u32); WARP_SIZE],
}

fn size(slot: &Slot) -> Option<u64> {
    match *slot {
        Slot::Frame { size, .. } => size,
        Slot::Register { size, .. } => Some(size),
        Slot::Constant(_) => None,
    }
}

fn check_signature(call: &Call, callee: &Function) -> Result<(), String> {
    let name = &callee.name;
    if callee.kernel {
        return Err(format!("`{name}` is a kernel, which cannot be called"));
    }
    let omits_variadic = callee
        .parameters
        .split_last()
        .is_some_and(|(last, fixed)| size(last).is_none() && fixed.len() == call.arguments.len());
    let parameters = &callee.parameters[..callee.parameters.len() - usize::from(omits_variadic)];
    for (what, given, wanted) in [("argument", &call.arguments, parameters), ("result", &call.results, &callee.results)]
    {
        if given.len() != wanted.len() {
            return Err(format!("`{name}` has {} {what}(s), but the call has {}", wanted.len(), given.len()));
        }
        for ((given, wanted), number) in given.iter().zip(wanted).zip(1..) {
            match (given, size(given), size(wanted)) {
                (Slot::Constant(_), _, Some(..=8)) => {}
                (_, Some(_), None) if what == "argument" && number == callee.parameters.len() => {}
                (_, Some(given), Some(wanted)) if given == wanted => {}
                (_, given, wanted) => {
                    let (given, wanted) = (given.unwrap_or(0), wanted.unwrap_or(0));
                    return Err(format!("{what} {number} of `{name}` has {wanted} bytes, but the call's has {given}"));
                }
            }
        }
    }
    Ok(())
}

impl<'a> Warp<'a> {
    /// Adds noise to a lane's stack, and gives its address.
    pub fn grow_stack(&mut self, machine: &mut Machine, lane: usize, size: u64, align: u64) -> Result<u64, Fault> {
        let stack = &mut self.stacks[lane];
        let (top, start) = (stack.len(), (stack.len() as u64).next_multiple_of(align));
        if start.saturating_add(size) > STACK_START + STACK_BYTES {
            return Err(Fault {
                lane,
                cause: format!("stack overflow: a thread has {STACK_BYTES} bytes of local memory"),
            });
        }
        stack.resize((start + size) as usize, 0);
        machine.noise.fill(&mut stack[top..]);
        Ok(start)
    }

    pub fn restore_stack(&mut self, frame: usize, top: Source, lane: usize) -> Result<(), Fault> {
        let top = self.row(frame, top)[lane] as usize;
        if !(self.frames[frame].stack_extents[lane].1 as usize..=self.stacks[lane].len()).contains(&top) {
            return Err(Fault { lane, cause: format!("{top:#x} is not a stack pointer that this call has saved") });
        }
        self.stacks[lane].truncate(top);
        Ok(())
    }

    pub fn push_frame(
        &mut self,
        machine: &mut Machine,
        function: &'a Function,
        caller: Option<Position>,
        active: u32,
    ) -> Result<usize, Fault> {
        let (depth, saved_registers) = caller.map_or((0, 0), |caller| {
            let frame = &self.frames[caller.frame];
            (frame.depth + 1, frame.saved_registers + frame.registers.len())
        });
        if saved_registers > MAX_SAVED_REGISTERS {
            let cause = format!("stack overflow: calls are nested {depth} deep");
            return Err(Fault { lane: active.trailing_zeros() as usize, cause });
        }
        let reused = self.free_frames.pop();
        let mut registers = reused.map(|index| std::mem::take(&mut self.frames[index].registers)).unwrap_or_default();
        registers.clear();
        registers.extend(function.register_masks.iter().map(|mask| {
            let seed = machine.noise.word();
            std::array::from_fn(|lane| seed.rotate_left(lane as u32) & mask)
        }));
        let mut stack_extents = [(0, 0); WARP_SIZE];
        for lane in lanes(active) {
            let before = self.stacks[lane].len() as u32;
            let base = self.grow_stack(machine, lane, function.frame_size, function.frame_align)?;
            stack_extents[lane] = (before, self.stacks[lane].len() as u32);
            registers[FRAME_BASE as usize][lane] = base;
            for &(register, offset) in &function.frame_addresses {
                registers[register as usize][lane] = base.wrapping_add(offset);
            }
        }
        let frame = Frame { function, registers, depth, caller, saved_registers, lanes: active, stack_extents };
        match reused {
            Some(index) => self.frames[index] = frame,
            None => self.frames.push(frame),
        }
        Ok(reused.unwrap_or(self.frames.len() - 1))
    }

    fn stack_index(&self, frame: usize, offset: u64, lane: usize) -> usize {
        (self.row(frame, Source::Register(FRAME_BASE))[lane] + offset) as usize
    }

    /// Reads a slot's first eight bytes.
    pub fn read_slot(&self, frame: usize, slot: Slot, lane: usize) -> u64 {
        match slot {
            Slot::Frame { offset, size } => memory::read(
                &self.stacks[lane][self.stack_index(frame, offset, lane)..][..size.unwrap_or(0).min(8) as usize],
            ),
            Slot::Register { destination, .. } => self.row(frame, Source::Register(destination.register))[lane],
            Slot::Constant(value) => value,
        }
    }

    pub fn write_slot(&mut self, frame: usize, slot: Slot, lane: usize, value: u64) {
        match slot {
            Slot::Frame { offset, size } => {
                let start = self.stack_index(frame, offset, lane);
                memory::write(&mut self.stacks[lane][start..][..size.unwrap_or(0) as usize], value);
            }
            Slot::Register { destination, .. } => self.set(frame, destination, lane, value),
            Slot::Constant(_) => {}
        }
    }

    fn copy_slot(&mut self, lane: usize, (source, from): (usize, Slot), (target, to): (usize, Slot)) {
        if let (Slot::Frame { offset, size: Some(size) }, Slot::Frame { offset: target_offset, .. }) = (from, to) {
            let (start, destination) =
                (self.stack_index(source, offset, lane), self.stack_index(target, target_offset, lane));
            self.stacks[lane].copy_within(start..start + size as usize, destination);
        } else {
            self.write_slot(target, to, lane, self.read_slot(source, from, lane));
        }
    }

    pub fn call(&mut self, machine: &mut Machine, call: &Call, at: Position, mut active: u32) -> Result<(), Fault> {
        while let Some(lane) = lanes(active).next() {
            let addresses = self.row(at.frame, call.callee);
            let address = addresses[lane];
            let callers =
                lanes(active).filter(|&other| addresses[other] == address).fold(0, |set, other| set | 1 << other);
            active &= !callers;
            let callee = layout::function_at(address).and_then(|index| self.module.functions.get(index));
            let callee =
                callee.ok_or_else(|| Fault { lane, cause: format!("{address:#x} is not a function's address") })?;
            check_signature(call, callee).map_err(|cause| Fault { lane, cause })?;
            if callee.instructions.is_empty() {
                lanes(callers).try_for_each(|lane| self.call_runtime(machine, &callee.name, call, at.frame, lane))?;
                self.send(callers, at, at.pc + 1);
            } else {
                self.enter(machine, call, callee, at, callers)?;
            }
        }
        Ok(())
    }

    fn enter(
        &mut self,
        machine: &mut Machine,
        call: &Call,
        callee: &'a Function,
        at: Position,
        active: u32,
    ) -> Result<(), Fault> {
        let frame = self.push_frame(machine, callee, Some(at), active)?;
        for (argument, &parameter) in call.arguments.iter().zip(&callee.parameters) {
            for lane in lanes(active) {
                let mut parameter = parameter;
                if let Slot::Frame { size: open @ None, .. } = &mut parameter {
                    *open = size(argument);
                    self.grow_stack(machine, lane, open.unwrap_or(0), 1)?;
                }
                self.copy_slot(lane, (at.frame, *argument), (frame, parameter));
            }
        }
        self.enqueue(active, Position { frame, pc: 0 }, 0);
        Ok(())
    }

    pub fn leave(&mut self, frame: usize, active: u32) {
        let Frame { function, caller: Some(caller), .. } = self.frames[frame] else {
            self.live &= !active;
            return;
        };
        let Operation::Call(call) = &self.instruction(caller).operation else {
            unreachable!("only a call makes a frame")
        };
        for lane in lanes(active) {
            for (&from, &to) in function.results.iter().zip(&call.results) {
                self.copy_slot(lane, (frame, from), (caller.frame, to));
            }
            self.stacks[lane].truncate(self.frames[frame].stack_extents[lane].0 as usize);
        }
        self.frames[frame].lanes &= !active;
        if self.frames[frame].lanes == 0 {
            self.free_frames.push(frame);
        }
        self.send(active, caller, caller.pc + 1);
    }
}
