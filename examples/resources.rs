//! Compiles a kernel for several AMD GPUs at once, and prints what it needs on each.

use std::thread;

use tercet::{Compiler, FileType, Options, Output};

const KERNEL: &[u8] = include_bytes!("saxpy-amdgpu.ll");

fn compile_for(processor: &str) -> Result<Output, tercet::Error> {
    let mut options = Options::default();
    options.cpu = Some(processor.into());
    options.file_type = FileType::Hsaco;
    Compiler::new(options).compile(KERNEL)
}

fn main() -> Result<(), tercet::Error> {
    let jobs = ["gfx90a", "gfx942", "gfx1201"].map(|processor| (processor, thread::spawn(|| compile_for(processor))));
    for (processor, job) in jobs {
        for kernel in job.join().expect("compiling never panics")?.kernels.unwrap_or_default() {
            println!("{processor}: {} needs {} VGPRs and {} SGPRs", kernel.name, kernel.vgprs, kernel.sgprs);
        }
    }
    Ok(())
}
