//! Does what the runtime and the dispatcher do: lays out the arguments, starts the waves and runs them in turns.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tercet_amdgpu_isa::{Features, Generation, Operand, Type, reg};

use super::Result;
use super::access::{LDS_APERTURE, Memory, SCRATCH, SCRATCH_APERTURE, scratch_resource};
use super::descriptor::{Input, SgprUse};
use super::load::{Kernel, Module, Parameter};
use super::step::Step;
use super::wave::{State, Wave};
use crate::memory::{self, Noise};
use crate::{Argument, Launch, Stats};

/// What each lane gets beyond its fixed scratch when the stack's depth is not known.
const DYNAMIC_STACK_BYTES: u32 = 16 << 10;
const MAX_SCRATCH_BYTES: u32 = 256 << 10;
/// Instructions that a wave runs before the next has its turn.
const TURN: usize = 1000;

struct Dispatch<'a> {
    module: &'a Module,
    kernel: &'a Kernel,
    launch: &'a Launch,
    memory: Memory<'a>,
    scratch_bytes: u32,
    /// The addresses of the arguments, the packet and the queue.
    arguments: u64,
    packet: u64,
    queue: u64,
    steps: FxHashMap<u64, Rc<Step>>,
    sgprs: SgprUse,
    noise: Noise,
    stats: Stats,
}

pub fn run(module: &Module, launch: &Launch, arguments: &mut [Argument]) -> Result<Stats> {
    let mut dispatch = Dispatch::new(module, find_kernel(module, launch)?, launch)?;
    dispatch.pass(arguments)?;
    for z in 0..launch.grid[2] {
        for y in 0..launch.grid[1] {
            for x in 0..launch.grid[0] {
                dispatch.run_group([x, y, z])?;
            }
        }
    }
    let mut buffers = dispatch.memory.global.objects.drain(module.segment_flags.len()..);
    for argument in arguments {
        if let Argument::Buffer(bytes) = argument
            && let Some(buffer) = buffers.next()
        {
            *bytes = buffer.bytes;
        }
    }
    Ok(dispatch.stats)
}

fn find_kernel<'a>(module: &'a Module, launch: &Launch) -> Result<&'a Kernel> {
    let name = &launch.kernel;
    let Some(kernel) = module.kernels.iter().find(|kernel| kernel.name == *name) else {
        let names: Vec<_> = module.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        return Err(format!("there is no kernel `{name}`; the kernels are [{}]", names.join(", ")));
    };
    if let Some(required) =
        kernel.required_threads.as_ref().filter(|required| **required != launch.block.map(u64::from))
    {
        return Err(format!("`{name}` needs a block of {required:?} threads"));
    }
    if u64::from(launch.block_threads()) > kernel.max_threads {
        return Err(format!("`{name}` allows at most {} threads in a block", kernel.max_threads));
    }
    Ok(kernel)
}

impl<'a> Dispatch<'a> {
    fn new(module: &'a Module, kernel: &'a Kernel, launch: &'a Launch) -> Result<Self> {
        let descriptor = &kernel.descriptor;
        let lds_bytes = descriptor.lds_bytes + launch.shared_bytes;
        let lds_limit = match descriptor.isa {
            isa if isa.generation() == Generation::Gfx6 => 32 << 10,
            isa if isa.supports(Features::CDNA4) => 160 << 10,
            _ => 64 << 10,
        };
        let stack = if descriptor.has_dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 };
        let scratch_bytes =
            if descriptor.has_scratch { (descriptor.scratch_bytes + stack).next_multiple_of(4) } else { 0 };
        for (what, bytes, limit) in [("LDS", lds_bytes, lds_limit), ("scratch", scratch_bytes, MAX_SCRATCH_BYTES)] {
            if bytes > limit {
                return Err(format!("`{}` needs {bytes} bytes of {what}, but there are {limit}", kernel.name));
            }
        }
        let lds = vec![0; lds_bytes as usize];
        Ok(Self {
            module,
            kernel,
            launch,
            memory: Memory {
                global: module.memory.clone(),
                segment_flags: &module.segment_flags,
                buffers_end: 0,
                lds,
                wave_sync: [Default::default(); _],
            },
            scratch_bytes,
            arguments: 0,
            packet: 0,
            queue: 0,
            steps: FxHashMap::default(),
            sgprs: SgprUse::default(),
            noise: Noise::default(),
            stats: Stats::default(),
        })
    }

    fn place(&mut self, name: &str, bytes: &[u8], align: u64) -> Result<u64> {
        let object = self.memory.global.allocate(name.into(), bytes.len() as u64, align)?;
        object.bytes.copy_from_slice(bytes);
        Ok(object.start)
    }

    fn pass(&mut self, arguments: &[Argument]) -> Result<()> {
        let (kernel, launch) = (self.kernel, self.launch);
        let (hidden, explicit): (Vec<_>, Vec<_>) =
            kernel.parameters.iter().partition(|one| one.kind.starts_with("hidden_"));
        if explicit.len() != arguments.len() {
            return Err(format!("`{}` takes {} argument(s), not {}", kernel.name, explicit.len(), arguments.len()));
        }
        // A scalar load may be widened up to the segment's alignment.
        let mut segment = vec![0; kernel.argument_bytes.next_multiple_of(16) as usize];
        self.noise.fill(&mut segment);
        let mut fill = |parameter: &Parameter, bytes: &[u8]| {
            let place = segment.get_mut(parameter.offset..parameter.offset + parameter.size);
            place
                .map(|place| place.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from))
                .ok_or("an argument lies outside its segment")
        };
        for (index, (parameter, argument)) in explicit.into_iter().zip(arguments).enumerate() {
            let bytes = match *argument {
                Argument::I32(value)
                    if parameter.size < 4
                        && (-(128 << (8 * parameter.size) >> 8)..1 << (8 * parameter.size)).contains(&value) =>
                {
                    value.to_le_bytes()[..parameter.size].into()
                }
                Argument::I32(value) => value.to_le_bytes().into(),
                Argument::I64(value) => value.to_le_bytes().into(),
                Argument::F32(value) => value.to_le_bytes().into(),
                Argument::F64(value) => value.to_le_bytes().into(),
                Argument::Bytes(ref bytes) => bytes.clone(),
                Argument::Buffer(ref bytes) => {
                    self.place(&format!("the buffer of argument {index}"), bytes, 256)?.to_le_bytes().into()
                }
            };
            if bytes.len() != parameter.size {
                return Err(format!(
                    "argument {index} has {} bytes, but its parameter has {}",
                    bytes.len(),
                    parameter.size
                ));
            }
            fill(parameter, &bytes)?;
        }
        self.memory.buffers_end = self.memory.global.objects.len();
        self.queue = self.place(
            "the queue",
            &record(256, [(0x40, 4, LDS_APERTURE >> 32), (0x44, 4, SCRATCH_APERTURE >> 32)]),
            64,
        )?;
        for parameter in hidden {
            fill(parameter, &self.hidden(&parameter.kind["hidden_".len()..]).to_le_bytes())?;
        }
        self.arguments = self.place("the kernel's arguments", &segment, 16)?;
        let extents = (0..3).flat_map(|axis| {
            let block = u64::from(launch.block[axis]);
            [(4 + 2 * axis, 2, block), (12 + 4 * axis, 4, block * u64::from(launch.grid[axis]))]
        });
        let packet = extents.chain([
            (0, 2, 2),
            (2, 2, self.hidden("grid_dims")),
            (24, 4, self.scratch_bytes.into()),
            (28, 4, self.memory.lds.len() as u64),
            (32, 8, kernel.descriptor.address),
            (40, 8, self.arguments),
        ]);
        self.packet = self.place("the dispatch packet", &record(64, packet), 64)?;
        Ok(())
    }

    /// Offsets and remainders are zero, and the runtime's services are null.
    fn hidden(&self, name: &str) -> u64 {
        let Launch { grid, block, shared_bytes, .. } = *self.launch;
        let axis = ["_x", "_y", "_z"].iter().position(|suffix| name.ends_with(suffix));
        match (name, axis) {
            (_, Some(axis)) if name.starts_with("block_count") => grid[axis].into(),
            (_, Some(axis)) if name.starts_with("group_size") => block[axis].into(),
            ("grid_dims", _) => (0..3).rfind(|&axis| grid[axis] > 1 || block[axis] > 1).unwrap_or(0) as u64 + 1,
            ("dynamic_lds_size", _) => shared_bytes.into(),
            ("shared_base", _) => LDS_APERTURE >> 32,
            ("private_base", _) => SCRATCH_APERTURE >> 32,
            ("queue_ptr", _) => self.queue,
            _ => 0,
        }
    }

    fn start_wave(&mut self, group: [u32; 3], number: u32, count: u32) -> Wave<'a> {
        let descriptor = &self.kernel.descriptor;
        let (isa, size) = (descriptor.isa, u32::from(descriptor.isa.wave_size));
        // No wave has the offset 0, so that code which forgets to add it faults.
        let offset = (number + 1) * 2 * MAX_SCRATCH_BYTES * size;
        let mut wave = Wave::new(descriptor, SCRATCH + u64::from(offset), self.scratch_bytes, &mut self.noise);
        let mut next = 0;
        for (input, length) in descriptor.inputs() {
            let value: u128 = match input {
                Input::ScratchResource => scratch_resource(isa),
                Input::Dispatch => self.packet.into(),
                Input::Queue => self.queue.into(),
                Input::Arguments => self.arguments.into(),
                Input::DispatchId => 0,
                Input::FlatScratch if isa.supports(Features::FLAT_SCRATCH_IS_POINTER) => SCRATCH.into(),
                Input::FlatScratch => u128::from(self.scratch_bytes) << 32,
                Input::ScratchSize => self.scratch_bytes.into(),
            };
            for word in 0..length {
                wave.set_word(next, 0, (value >> (32 * word)) as u32);
                next += 1;
            }
        }
        for (register, offset) in (next..).zip(descriptor.preloaded.clone()) {
            let word = self.memory.global.find(self.arguments + 4 * u64::from(offset), 4);
            wave.set_word(register, 0, word.map_or(0, |place| memory::read(self.memory.global.bytes(place)) as u32));
        }
        let is_architected = isa.supports(Features::ARCHITECTED_FLAT_SCRATCH);
        let information = u32::from(number == 0) << 31 | number << 6 | count;
        let enabled = descriptor.group_inputs | u32::from(descriptor.has_scratch && !is_architected) << 4;
        let system = [group[0], group[1], group[2], information, offset];
        if isa.supports(Features::GROUP_IDS_IN_TTMP) {
            let [y, z] = [(1, 0b110), (2, 0b100)].map(|(axis, bits)| if enabled & bits != 0 { group[axis] } else { 0 });
            let others = wave.word(u32::from(reg::TTMP) + 8, 0) & !(31 << 25);
            for (index, value) in [(7, z << 16 | y), (8, others | number << 25), (9, group[0])] {
                wave.set_word(u32::from(reg::TTMP) + index, 0, value);
            }
        } else {
            for (register, index) in (descriptor.user_sgprs..).zip(super::lanes_of(enabled.into())) {
                wave.set_word(register, 0, system[index]);
            }
        }
        if is_architected {
            wave.write(Operand::Scalar(reg::FLAT_SCRATCH), Type::U64, 0, wave.scratch_address);
        }
        let (launch, first) = (self.launch, number * size);
        wave.activate(size.min(launch.block_threads() - first), |lane| launch.thread_index(first + lane));
        wave
    }

    fn run_group(&mut self, group: [u32; 3]) -> Result<()> {
        self.noise.fill(&mut self.memory.lds);
        let count = self.launch.block_threads().div_ceil(self.kernel.descriptor.isa.wave_size.into());
        let mut waves: Vec<_> = (0..count).map(|number| self.start_wave(group, number, count)).collect();
        while waves.iter().any(|wave| wave.state != State::Ended) {
            if waves.iter().all(|wave| wave.state != State::Running) {
                let mut waiting: Vec<_> = waves.iter_mut().filter(|wave| wave.state == State::AtBarrier).collect();
                let last_arrival = waiting.iter().filter_map(|wave| wave.arrival).max().unwrap_or(0);
                for wave in &mut waiting {
                    (wave.state, wave.arrival) = (State::Running, None);
                    wave.clock.stall_until(last_arrival);
                }
            }
            for (number, wave) in waves.iter_mut().enumerate() {
                for _ in 0..TURN {
                    if wave.state != State::Running {
                        break;
                    }
                    let pc = wave.pc;
                    self.advance(wave).map_err(|cause| {
                        let text = self
                            .module
                            .fetch(wave.isa, pc)
                            .map(|step| format!("`{}`: ", step.text()))
                            .unwrap_or_default();
                        let (place, [x, y, z]) = (self.module.locate(pc), group);
                        format!("at {place}, wave {number} of block ({x},{y},{z}): {text}{cause}")
                    })?;
                }
            }
        }
        for wave in waves {
            self.stats.cycles += wave.clock.now;
            self.stats.stall_cycles += wave.clock.now - wave.clock.busy;
        }
        Ok(())
    }

    fn advance(&mut self, wave: &mut Wave) -> Result<()> {
        let step = match self.steps.entry(wave.pc) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let step = self.module.fetch(wave.isa, wave.pc)?;
                wave.descriptor.check_registers(&step, &mut self.sgprs)?;
                place.insert(Rc::new(step))
            }
        };
        self.stats.instructions += 1;
        self.stats.lane_instructions += u64::from(wave.exec().count_ones());
        if self.stats.instructions > self.launch.max_steps {
            return Err(format!("too many steps: the limit is {}", self.launch.max_steps));
        }
        wave.execute(step, &mut self.memory)
    }
}

/// A structure that is zero but for some fields, each an offset, a size and a value.
fn record(size: usize, fields: impl IntoIterator<Item = (usize, usize, u64)>) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fields.into_iter().for_each(|(offset, size, value)| memory::write(&mut bytes[offset..][..size], value));
    bytes
}
