//! The commands that the README and the targets' pages show, as they stand there.

use std::fs;

use crate::sandbox::{ROOT, Sandbox, documented};

/// The pages name the tools without their version, and count on the vendors' headers and libraries.
const TOOLS: &str = r#"set -o pipefail
clang() { clang-22 -w -nogpuinc -nogpulib "$@"; }
llc() { llc-22 "$@"; }
FileCheck() { FileCheck-22 "$@"; }
"#;
const PROGRAM: &str = "int square(int x) { return x * x; }\nint main(void) { return square(7) - 49; }\n";
const KERNEL: &str = "extern \"C\" __attribute__((global)) void saxpy(float *x, float *y) { *y += 2 * *x; }\n";

fn run(sandbox: &Sandbox, commands: &str) -> String {
    sandbox.run(&format!("ln -sf \"$ROOT\"/examples .; {TOOLS}{commands}"))
}

#[test]
fn the_readme_compiles_for_a_cpu_and_a_gpu() {
    let (sandbox, readme) = (Sandbox::new(), fs::read_to_string(format!("{ROOT}/README.md")).unwrap());
    let block = |words: &str| {
        let mut blocks = readme.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        blocks.find(|block| block.contains(words)).unwrap()
    };
    assert!(run(&sandbox, &block("cargo run").replace("cargo run --release --", "tercet")).contains("collatz:"));
    sandbox.write("sqlite3.c", PROGRAM);
    run(&sandbox, &format!("{} aarch64-linux-gnu-gcc sqlite3.o; qemu-aarch64 a.out", block("sqlite3.c")));
    let report = run(&sandbox, &format!("cp \"$ROOT\"/examples/saxpy-amdgpu.ll matmul.ll; {}", block("matmul.ll")));
    assert!(report.contains("occupancy") && report.ends_with("saxpy\n"), "{report}");
}

#[test]
fn cuda_and_hip_source_become_kernels() {
    let sandbox = Sandbox::new();
    ["saxpy.cu", "saxpy.hip"].iter().for_each(|name| sandbox.write(name, KERNEL));
    run(&sandbox, &format!("{} grep '.entry saxpy' saxpy.ptx", documented("nvptx.md", "The NVPTX target")));
    let commands = documented("amdgpu.md", "The AMDGPU target");
    assert!(run(&sandbox, &format!("{commands} llvm-nm-22 -D saxpy.hsaco")).contains("saxpy.kd"));
}

#[test]
fn machine_ir_is_stopped_checked_and_handed_on() {
    let (sandbox, commands) = (Sandbox::new(), documented("mir.md", "Machine IR"));
    // The page leaves it to the reader to write the checks into the file.
    let commands = commands.replace("tercet a.mir -run", "sed -i '1i # CHECK: RET_ReallyLR' a.mir; tercet a.mir -run");
    sandbox.write("a.ll", fs::read(format!("{ROOT}/examples/collatz.ll")).unwrap());
    run(&sandbox, &format!("{commands} tercet a.ll -filetype=obj -o - | cmp - a.o; grep collatz: a.s"));
    let commands = documented("extending.md", "Adding an instruction, a combine or a target");
    assert!(run(&sandbox, &format!("exec 2>&1; {commands}")).contains("regalloc"));
}

#[test]
fn gdb_attaches() {
    let sandbox = Sandbox::new();
    sandbox.write("program.c", PROGRAM);
    // A socket in the folder cannot be taken already, as a port can.
    let commands = documented("debugging.md", "Debug information").replace(":1234", "socket").replace("1234", "socket");
    let session = r#"gdb-multiarch() {
        until test -S socket; do sleep 0.01; done
        command gdb-multiarch -batch -nx "$@" -ex 'break square' -ex continue -ex kill
    }"#;
    let shown = run(&sandbox, &format!("{session}\n{commands}"));
    assert!(shown.contains("square (x=7) at program.c:1"), "{shown}");
}

#[test]
fn the_simulator_runs_the_examples() {
    let floats = |scale: f32| (0..1000u16).flat_map(|x| (scale * f32::from(x)).to_le_bytes()).collect::<Vec<_>>();
    let built = std::path::Path::new(env!("CARGO_BIN_EXE_tercet")).with_file_name("tercet-sim");
    assert!(built.exists(), "`cargo build` makes tercet-sim");
    for heading in ["Running a kernel", "AMDGPU"] {
        let sandbox = Sandbox::new();
        ["x.bin", "y.bin"].iter().for_each(|name| sandbox.write(name, floats(1.0)));
        run(&sandbox, &format!("ln -s '{}' ../bin; {}", built.display(), documented("simulator.md", heading)));
        assert_eq!(fs::read(sandbox.path("result.bin")).unwrap(), floats(3.5));
    }
}
