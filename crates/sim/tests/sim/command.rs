//! The command line, its files and its exit status.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const KERNEL: &str = ".version 7.0 .target sm_70 .address_size 64
.entry k(.param .u64 out, .param .u32 a, .param .f32 b, .param .align 2 .b8 c[2]) {
    .reg .b32 %r<3>; .reg .b64 %out;
    ld.param.u64 %out, [out]; ld.param.u32 %r0, [a]; ld.param.f32 %r1, [b]; ld.param.u16 %r2, [c];
    st.global.v4.b32 [%out], {%r0, %r1, %r2, 0};
    ret;
}";
const LAUNCH: &str =
    "k.ptx --kernel k --grid 3,1,1 --block 33,1,1 --arg buf:in:out --arg i32:-2 --arg f32:1 --arg bytes:0aff";

fn simulate(folder: &Path, line: &str) -> Output {
    fs::write(folder.join("k.ptx"), KERNEL).unwrap();
    fs::write(folder.join("in"), [9; 17]).unwrap();
    fs::write(folder.join("out"), "old").unwrap();
    Command::new(env!("CARGO_BIN_EXE_tercet-sim")).current_dir(folder).args(line.split(' ')).output().unwrap()
}

#[test]
fn writes_buffers_and_counts_instructions_per_warp() {
    let folder = tempfile::tempdir().unwrap();
    assert!(simulate(folder.path(), &format!("{LAUNCH} --stats s.json --max-steps=36")).status.success());
    assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"\xfe\xff\xff\xff\0\0\x80\x3f\x0a\xff\0\0\0\0\0\0\x09");
    let stats = fs::read_to_string(folder.path().join("s.json")).unwrap();
    assert_eq!(stats, "{\"instructions\": 36, \"lane_instructions\": 594}\n");
}

#[test]
fn a_failure_exits_with_1_and_leaves_the_output_whole() {
    let folder = tempfile::tempdir().unwrap();
    for (extra, message) in [
        ("--max-steps 35", "k.ptx:6: error: in k, thread (32,0,0) of block (2,0,0): `ret`: too many steps"),
        ("--kernel other", "error: there is no kernel `other`; the kernels are [k]"),
        ("--arg i64:1", "error: `k` takes 4 argument(s), but was given 5"),
        ("--arg bytes:abc", "error: `abc` is not pairs of hex digits"),
        ("--block 1025", "error: a block has at most 1024 threads"),
        ("--fast", "error: unknown option --fast"),
    ] {
        let output = simulate(folder.path(), &format!("{LAUNCH} {extra}"));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains(message), "{extra}: {said}");
        assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"old");
    }
}
