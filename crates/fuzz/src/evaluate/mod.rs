//! Says what a program must leave in its output, by the rules of IR alone. It shares only the reader with the compiler.
//!
//! A byte that IR leaves open, such as poison or the payload of a NaN, is `None`. Undefined behaviour is an error, so a
//! reducer cannot stray into it unnoticed.

mod code;
mod float;
mod instruction;
mod integer;
mod intrinsic;
mod memory;
mod thread;
mod value;
mod wave;

use tercet_ir::{DataLayout, Module};

use self::code::Code;
use self::memory::{Memory, Object};
use self::thread::Thread;
use self::value::{Lane, Value};
use crate::program::{Expected, INPUT_BYTES, OUTPUT_BYTES, Program};
use crate::subject::Subject;

/// Why a program has no result.
#[derive(Debug)]
pub struct Invalid(pub String);

type Result<T> = std::result::Result<T, Invalid>;

fn invalid<T>(why: impl Into<String>) -> Result<T> {
    Err(Invalid(why.into()))
}

/// The address space of the variables that the threads of a block share.
const SHARED: u32 = 3;
/// Programs keep to the types that all targets lay out alike.
const LAYOUT: &str = "e-i64:64-i128:128";

pub fn evaluate(subject: &Subject, program: &Program) -> Result<Expected> {
    let module = Module::read(program.text.as_bytes(), &mut |_, _| DataLayout::parse(LAYOUT));
    let module = module.or_else(|error| invalid(error.message()))?;
    let Some(entry) = module.globals.iter().position(|global| *global.name == *program.name.as_bytes()) else {
        return invalid("the entry is missing");
    };
    let mut memory = Memory { objects: vec![Object::new(Vec::new(), 1, false)], thread: 0 };
    let code = Code::new(&module, &mut memory)?;
    let mut inputs = Object::new(program.inputs.iter().copied().map(Some).collect(), 16, true);
    inputs.is_constant = true;
    let output = Object::new(vec![Some(0); program.rows() * OUTPUT_BYTES], 16, true);
    let buffers = [inputs, output].map(|object| *memory.add(object).bits.high() as usize);
    for block in 0..program.blocks {
        // A GPU's threads find their own rows. On a CPU, each row is a call.
        let row = if subject.is_gpu() { 0 } else { block as usize };
        let pointer = |buffer: usize, bytes: usize| Lane::pointer(buffers[buffer], (row * bytes) as u64);
        let arguments = [pointer(0, INPUT_BYTES), pointer(1, OUTPUT_BYTES)];
        let threads = (0..program.threads).map(|thread| Thread::new(&code, entry, arguments, [block, thread]));
        for (global, object) in module.globals.iter().zip(&mut memory.objects[1..]) {
            if global.address_space == SHARED {
                object.bytes.fill(None);
            }
            // Blocks may run in any order, but calls on a CPU follow each other.
            if global.address_space == SHARED || !subject.is_gpu() {
                object.forget_uses();
            }
        }
        let mut threads = threads.collect::<Result<Vec<_>>>()?;
        run_block(&module, &mut threads, &mut memory, block * program.threads, subject.wave_size())?;
    }
    Ok(memory.objects.swap_remove(buffers[1]).bytes)
}

fn run_block(
    module: &Module<'_>,
    threads: &mut [Thread<'_>],
    memory: &mut Memory,
    first: u32,
    wave: usize,
) -> Result<()> {
    loop {
        let mut meetings = Vec::new();
        for (number, thread) in (first as u16 + 1..).zip(&mut *threads) {
            memory.thread = number;
            meetings.extend(thread.run(memory)?);
        }
        let Some((inst, name)) = meetings.first().map(|meeting| (meeting.inst, meeting.name)) else { return Ok(()) };
        if meetings.len() < threads.len() || meetings.iter().any(|other| !std::ptr::eq(other.inst, inst)) {
            return invalid("not all threads reach a convergent call");
        }
        if wave::is_barrier(name) {
            let shared =
                module.globals.iter().zip(&mut memory.objects[1..]).filter(|row| row.0.address_space == SHARED);
            shared.for_each(|(_, object)| object.forget_uses());
            threads.iter_mut().for_each(|thread| thread.resume(Value::new()));
            continue;
        }
        if !threads.len().is_multiple_of(wave) {
            return invalid("a wave is not whole");
        }
        let arguments: Vec<_> = meetings.into_iter().map(|meeting| meeting.arguments).collect();
        for (number, thread) in threads.iter_mut().enumerate() {
            thread.resume(wave::exchange(name, &arguments[number / wave * wave..][..wave], number % wave)?);
        }
    }
}
