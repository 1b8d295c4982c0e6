//! Runs small kernels with known results through the library and the command.

mod amdgpu;
mod command;
mod errors;
mod instructions;
mod llc;
mod warps;

use tercet_sim::{Argument, Error, Launch, Program};

/// A module whose kernel `k` runs `body` with the thread's index in `%t` and the buffer's address in `%out`.
/// It then stores `%r0`, if `body` does not return first. `body` starts on line 5.
fn module(globals: &str, body: &str) -> String {
    format!(
        ".version 8.7 .target sm_90 .address_size 64 {globals}
        .entry k(.param .u64 out) {{
        .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<8>, %t; .reg .b64 %d<4>, %out, %slot;
        ld.param.u64 %out, [out]; mov.u32 %t, %tid.x;
        {body};
        mad.wide.u32 %slot, %t, 4, %out; st.global.u32 [%slot], %r0;
        }}"
    )
}

fn words(buffer: &Argument) -> Vec<u32> {
    buffer.buffer().unwrap().as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

/// Runs one block, and gives a word for each thread.
fn run(ptx: &str, threads: u32) -> Result<Vec<u32>, Error> {
    let launch = Launch { shared_bytes: 16, max_steps: 2_000_000, ..Launch::new("k", [1; 3], [threads, 1, 1]) };
    let mut arguments = [Argument::Buffer(vec![0; 4 * threads as usize])];
    Program::load(ptx.as_bytes())?.run(&launch, &mut arguments)?;
    Ok(words(&arguments[0]))
}
