//! Runs a kernel: blocks one after another, and the warps of a block in turns.

mod access;
mod asynchronous;
mod barrier;
mod call;
mod collective;
mod matrix;
mod printf;
mod runtime;
mod schedule;
mod warp;

use std::io::Write;

use barrier::Barriers;
use warp::Warp;

use super::code::{Function, Module, WARP_SIZE};
use super::layout::{DYNAMIC_SHARED, Memory};
use crate::memory::{Noise, Object};
use crate::{Argument, Error, Launch, Stats};

const BUFFER_ALIGN: u64 = 256;

/// What all warps share.
struct Machine<'a> {
    memory: Memory,
    heap_left: u64,
    noise: Noise,
    stats: Stats,
    output: &'a mut dyn Write,
}

/// What one lane did wrong.
struct Fault {
    lane: usize,
    cause: String,
}

pub fn run(
    module: &Module,
    launch: &Launch,
    arguments: &mut [Argument],
    output: &mut dyn Write,
) -> Result<Stats, Error> {
    let kernel = find_kernel(module, launch)?;
    let mut memory = module.memory.clone();
    let first_buffer = memory.global.objects.len();
    pass_arguments(module, kernel, arguments, &mut memory).map_err(Error::new)?;
    let bytes = vec![0; launch.shared_bytes as usize];
    memory.shared.objects.insert(0, Object { name: "dynamic shared memory".into(), start: DYNAMIC_SHARED, bytes });

    let mut machine =
        Machine { memory, heap_left: runtime::HEAP_BYTES, noise: Noise::default(), stats: Stats::default(), output };
    let warp_count = launch.block_threads().div_ceil(WARP_SIZE as u32);
    let mut warps: Vec<_> = (0..warp_count).map(|number| Warp::new(module, launch, number)).collect();
    for z in 0..launch.grid[2] {
        for y in 0..launch.grid[1] {
            for x in 0..launch.grid[0] {
                run_block(&mut machine, &mut warps, kernel, [x, y, z])?;
            }
        }
    }

    let mut buffers = machine.memory.global.objects.drain(first_buffer..);
    for argument in arguments {
        if let Argument::Buffer(bytes) = argument
            && let Some(buffer) = buffers.next()
        {
            *bytes = buffer.bytes;
        }
    }
    Ok(machine.stats)
}

fn find_kernel<'a>(module: &'a Module, launch: &Launch) -> Result<&'a Function, Error> {
    let kernels = module.functions.iter().filter(|function| function.kernel && !function.instructions.is_empty());
    let name = &launch.kernel;
    let Some(kernel) = kernels.clone().find(|kernel| kernel.name == *name) else {
        let names: Vec<_> = kernels.map(|kernel| kernel.name.as_str()).collect();
        return Err(Error::new(format!("there is no kernel `{name}`; the kernels are [{}]", names.join(", "))));
    };
    if let Some(required) = kernel.required_threads.filter(|&required| required != launch.block.map(u64::from)) {
        return Err(Error::new(format!("`{name}` needs a block of {required:?} threads")));
    }
    let most = kernel.max_threads.map_or(u64::MAX, |extents| extents.into_iter().fold(1, u64::saturating_mul));
    if u64::from(launch.block_threads()) > most {
        return Err(Error::new(format!("`{name}` allows at most {most} threads in a block")));
    }
    Ok(kernel)
}

fn pass_arguments(
    module: &Module,
    kernel: &Function,
    arguments: &[Argument],
    memory: &mut Memory,
) -> Result<(), String> {
    if let Some(parameters) = &kernel.kernel_parameters {
        memory.parameters = parameters.clone();
    }
    let (wanted, given) = (memory.parameters.objects.len(), arguments.len());
    if wanted != given {
        return Err(format!("`{}` takes {wanted} argument(s), but was given {given}", kernel.name));
    }
    for ((parameter, argument), number) in memory.parameters.objects.iter_mut().zip(arguments).zip(1..) {
        let size = parameter.bytes.len();
        let fits = |value: i32| matches!(size, 1 | 2) && (-1 << (8 * size - 1)..1 << (8 * size)).contains(&value);
        let bytes = match argument {
            Argument::I32(value) if fits(*value) => value.to_le_bytes()[..size].to_vec(),
            Argument::I32(value) => value.to_le_bytes().to_vec(),
            Argument::I64(value) => value.to_le_bytes().to_vec(),
            Argument::F32(value) => value.to_le_bytes().to_vec(),
            Argument::F64(value) => value.to_le_bytes().to_vec(),
            Argument::Bytes(bytes) => bytes.clone(),
            Argument::Buffer(bytes) => {
                let name = format!("the buffer of argument {number}");
                let buffer = memory.global.allocate(name, bytes.len() as u64, BUFFER_ALIGN)?;
                buffer.bytes.copy_from_slice(bytes);
                buffer.start.to_le_bytes()[..module.layout.address_bits as usize / 8].to_vec()
            }
        };
        if bytes.len() != size {
            return Err(format!("argument {number} has {} bytes, but {} has {size}", bytes.len(), parameter.name));
        }
        parameter.bytes = bytes;
    }
    Ok(())
}

fn run_block<'a>(
    machine: &mut Machine,
    warps: &mut [Warp<'a>],
    kernel: &'a Function,
    block: [u32; 3],
) -> Result<(), Error> {
    machine.memory.shared.objects.iter_mut().for_each(|object| machine.noise.fill(&mut object.bytes));
    warps.iter_mut().try_for_each(|warp| warp.start(machine, kernel, block))?;
    let mut barriers = Barriers::default();
    while warps.iter().any(|warp| warp.live != 0) {
        let steps_before = machine.stats.instructions;
        for number in 0..warps.len() {
            warps[number].take_turn(machine)?;
            barriers.update(warps, number)?;
        }
        if machine.stats.instructions == steps_before {
            return Err(barriers.deadlock(warps));
        }
    }
    Ok(())
}
