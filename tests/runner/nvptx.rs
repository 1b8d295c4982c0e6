//! What tests need for NVPTX alone.

use std::path::Path;

use anyhow::{Context, Result};

use crate::ROOT;
use crate::scratch::{Run, Scratch};

/// A kernel that calls `test`, and an `expect` that counts the checks that fail and those that hold.
pub const HARNESS: &str = r#"
@harness.counts = internal addrspace(1) global ptr null
@harness.format = private addrspace(1) constant [27 x i8] c"got %llx, wanted %llx: %s\0A\00"
declare i32 @vprintf(ptr, ptr)
define void @expect(ptr %what, i64 %got, i64 %wanted) {
  %values = alloca { i64, i64, ptr }
  %holds = icmp eq i64 %got, %wanted
  %index = zext i1 %holds to i32
  %counts = load ptr, ptr addrspace(1) @harness.counts
  %count = getelementptr i32, ptr %counts, i32 %index
  atomicrmw add ptr %count, i32 1 monotonic
  br i1 %holds, label %done, label %complain
complain:
  %first = insertvalue { i64, i64, ptr } poison, i64 %got, 0
  %second = insertvalue { i64, i64, ptr } %first, i64 %wanted, 1
  %all = insertvalue { i64, i64, ptr } %second, ptr %what, 2
  store { i64, i64, ptr } %all, ptr %values
  call i32 @vprintf(ptr addrspacecast (ptr addrspace(1) @harness.format to ptr), ptr %values)
  br label %done
done:
  ret void
}
define ptx_kernel void @harness(ptr %counts) {
  store ptr %counts, ptr addrspace(1) @harness.counts
  call void @test()
  ret void
}
"#;

/// Has ptxas assemble the text, which is in `text.s`.
pub fn assemble(scratch: &Scratch, ptxas: &str, text: &[u8]) -> Result<()> {
    let processor = str::from_utf8(text)?.lines().find_map(|line| line.strip_prefix(".target "));
    let mut ptxas = scratch.command(Path::new(ROOT).join(ptxas));
    ptxas.args(["-O0", "text.s", "-o", "text.cubin", "-arch", processor.context("the text has no .target")?]);
    ptxas.succeed().map(drop)
}
