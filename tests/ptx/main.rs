//! Tests of the NVPTX target that a file under `cases/` cannot state.

mod beside_llc;
mod matrices;
mod modules;

use std::fs;
use std::process::Command;

use tercet_sim::{Argument, Launch, Program};

const TERCET: &str = env!("CARGO_BIN_EXE_tercet");
const LLC: &str = "llc-22";
const PTXAS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/cuda-12/nvidia/cuda_nvcc/bin/ptxas");

/// The standard output of a program whose last argument is a file with this name and these contents.
fn filter(program: &str, flags: &[&str], name: &str, contents: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    let output = Command::new(program).args(flags).arg(name).current_dir(&folder).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    assert!(output.status.success(), "{program} {flags:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// ptxas must accept what tercet writes.
fn compile(compiler: &str, flags: &[&str], module: impl AsRef<[u8]>) -> String {
    let flags = [&["-mtriple=nvptx64-nvidia-cuda", "-o", "-"], flags].concat();
    let ptx = String::from_utf8(filter(compiler, &flags, "module", module.as_ref())).unwrap();
    if compiler == TERCET {
        let processor = ptx.split([' ', ',', '\n']).find(|word| word.starts_with("sm_")).unwrap();
        filter(PTXAS, &["-c", "-O0", "-lineinfo", "-arch", processor], "module.ptx", ptx.as_bytes());
    }
    ptx
}

/// Runs one block, and gives what it prints.
fn run(ptx: &str, kernel: &str, threads: u32, arguments: &mut [Argument]) -> String {
    let (launch, mut printed) = (Launch::new(kernel, [1; 3], [threads, 1, 1]), Vec::new());
    let outcome =
        Program::load(ptx.as_bytes()).and_then(|program| program.run_with_output(&launch, arguments, &mut printed));
    outcome.unwrap_or_else(|error| panic!("{error}"));
    String::from_utf8(printed).unwrap()
}
