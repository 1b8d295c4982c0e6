//! What tests need for AMDGPU alone.

use anyhow::{Context, Result};

use crate::scratch::{Run, Scratch};
use crate::{compiler, objects};

/// A kernel that calls `test`, and an `expect` that counts the checks that fail and those that hold. Behind the counts
/// it leaves both values and the text of one that has failed.
pub const HARNESS: &str = r#"
@harness.record = internal addrspace(1) global ptr addrspace(1) null
define void @expect(ptr %what, i64 %got, i64 %wanted) {
entry:
  %holds = icmp eq i64 %got, %wanted
  %index = zext i1 %holds to i32
  %record = load ptr addrspace(1), ptr addrspace(1) @harness.record
  %count = getelementptr i32, ptr addrspace(1) %record, i32 %index
  %before = atomicrmw add ptr addrspace(1) %count, i32 1 monotonic
  %is.later = icmp ne i32 %before, 0
  %is.done = or i1 %holds, %is.later
  br i1 %is.done, label %done, label %complain
complain:
  %first = insertelement <2 x i64> poison, i64 %got, i32 0
  %both = insertelement <2 x i64> %first, i64 %wanted, i32 1
  %values = getelementptr i8, ptr addrspace(1) %record, i32 16
  store <2 x i64> %both, ptr addrspace(1) %values
  %is.nameless = icmp eq ptr %what, null
  br i1 %is.nameless, label %done, label %copy
copy:
  %at = phi i32 [ 0, %complain ], [ %next, %copy ]
  %from = getelementptr i8, ptr %what, i32 %at
  %letter = load i8, ptr %from
  %to = getelementptr [32 x i8], ptr addrspace(1) %record, i32 1, i32 %at
  store i8 %letter, ptr addrspace(1) %to
  %next = add i32 %at, 1
  %is.end = icmp eq i8 %letter, 0
  %is.full = icmp eq i32 %next, 200
  %stops = or i1 %is.end, %is.full
  br i1 %stops, label %done, label %copy
done:
  ret void
}
define amdgpu_kernel void @harness(ptr addrspace(1) %record) "amdgpu-flat-work-group-size"="1,256" {
  store ptr addrspace(1) %record, ptr addrspace(1) @harness.record
  call void @test()
  ret void
}
"#;

/// What the harness has noted of a check that failed.
pub fn complaint(record: &[u8]) -> String {
    let [got, wanted] = [16, 24].map(|at| u64::from_le_bytes(record[at..at + 8].try_into().unwrap()));
    format!(": got {got:x}, wanted {wanted:x}: {}", String::from_utf8_lossy(&record[32..]).trim_end_matches('\0'))
}

/// Checks that llvm-mc makes the same object of `text.s`, and that lld can link it. Gives the compiler's own code
/// object.
pub fn code_object(
    scratch: &Scratch,
    flags: &[&str],
    compile: impl Fn(&[&str], &str) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let direct = compile(&["-filetype=obj"], "direct.o")?;
    let flags = flags.iter().map(|flag| flag.replace("-mtriple", "-triple"));
    scratch.command("llvm-mc-22").args(flags).args(["-filetype=obj", "text.s", "-o", "assembled.o"]).succeed()?;
    objects::compare(&direct, &scratch.read("assembled.o")?)
        .context("the object differs from what llvm-mc makes of the text")?;
    scratch.tool(&["ld.lld-22", "-shared", "direct.o", "-o", "linked.hsaco"]).succeed()?;
    if compiler::is_llc() { scratch.read("linked.hsaco") } else { compile(&["-filetype=hsaco"], "direct.hsaco") }
}
