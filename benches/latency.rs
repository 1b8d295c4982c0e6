//! How long the library takes for a small kernel, once the process is warm. Each line gives the median in microseconds,
//! and then the command line that does the same.

use std::time::Instant;

use tercet::{Compiler, Options};

const RUNS: usize = 2001;
const KERNELS: [(&str, &str, &str); 2] =
    [("examples/saxpy-amdgpu.ll", "gfx942", "hsaco"), ("examples/saxpy-nvptx.ll", "sm_90", "asm")];

fn main() -> anyhow::Result<()> {
    for (file, cpu, file_type) in KERNELS {
        let (input, mut options) = (std::fs::read(file)?, Options::default());
        options.set("mcpu", cpu)?;
        options.set("filetype", file_type)?;
        let (compiler, mut times) = (Compiler::new(options), Vec::new());
        for _ in 0..RUNS {
            let start = Instant::now();
            std::hint::black_box(compiler.compile(&input)?);
            times.push(start.elapsed());
        }
        times.sort();
        println!("{} {file} -mcpu={cpu} -filetype={file_type}", times[RUNS / 2].as_micros());
    }
    Ok(())
}
