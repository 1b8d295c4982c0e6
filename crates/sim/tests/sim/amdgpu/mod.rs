//! AMDGPU code objects, made by llc-22 or llvm-mc-22 and linked by ld.lld-22.

mod alarms;
mod llc;
mod results;
mod wait_states;

use std::process::Command;

use tercet_sim::{Error, Program};

/// Runs `tool` on `source`, and links the object that it makes.
fn link(tool: &str, options: &[&str], source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("source"), source).unwrap();
    let build = [options, &["-filetype=obj", "source", "-o", "object"]].concat();
    for (tool, arguments) in [(tool, &build[..]), ("ld.lld-22", &["-shared", "object", "-o", "linked"])] {
        let output = Command::new(tool).args(arguments).current_dir(&folder).output();
        let output = output.unwrap_or_else(|_| panic!("the tests need {tool}"));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    std::fs::read(folder.path().join("linked")).unwrap()
}

/// llc's assembly text.
fn text_of(options: &[&str], ir: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ir).unwrap();
    let output = Command::new("llc-22").args(options).arg(file.path()).args(["-o", "-"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A kernel `k` with 16 SGPRs, 8 VGPRs, and 16 bytes each of LDS and scratch. `body` finds the scratch resource in
/// `s[0:3]` where there is one, and the buffer's address in `s[8:9]`.
fn assemble(cpu: &str, body: &str) -> Vec<u8> {
    assemble_with(cpu, 8, body)
}

/// `-w64` after a processor's name asks for waves of 64.
fn assemble_with(target: &str, vgprs: u32, body: &str) -> Vec<u8> {
    let cpu = target.trim_end_matches("-w64");
    let unified = format!(".amdhsa_enable_private_segment 1\n.amdhsa_accum_offset {vgprs}");
    let (scratch, arguments) = match cpu {
        "gfx942" | "gfx950" => (&unified[..], "s[0:1]"),
        "gfx1100" | "gfx1201" => (".amdhsa_enable_private_segment 1", "s[0:1]"),
        _ => (
            ".amdhsa_user_sgpr_private_segment_buffer 1\n.amdhsa_system_sgpr_private_segment_wavefront_offset 1",
            "s[4:5]",
        ),
    };
    let wave = if matches!(target, "gfx1100" | "gfx1201") { 32 } else { 64 };
    let wait = if cpu == "gfx1201" { "s_wait_kmcnt 0" } else { "s_waitcnt lgkmcnt(0)" };
    let reserve = if matches!(cpu, "gfx803" | "gfx900") { ".amdhsa_reserve_flat_scratch 0" } else { "" };
    let source = format!(
        ".text\n.globl k\n.protected k\n.p2align 8\n.type k,@function\nk:
        s_load_dwordx2 s[8:9], {arguments}, 0\n{wait}\n{}\ns_endpgm\n.size k, .-k
        .rodata\n.p2align 6\n.amdhsa_kernel k\n{scratch}\n{reserve}
        .amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr 10
        .amdhsa_group_segment_fixed_size 16\n.amdhsa_private_segment_fixed_size 16\n.end_amdhsa_kernel
        .amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:\n- {{.name: k, .symbol: k.kd, \
        .kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: 16, \
        .private_segment_fixed_size: 16, .wavefront_size: {wave}, .sgpr_count: 16, .vgpr_count: 8, \
        .max_flat_workgroup_size: 64, .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}}]}}\n...
        .end_amdgpu_metadata\n",
        body.replace("; ", "\n")
    );
    let features = format!("-mattr=+wavefrontsize{wave}{}", if wave == 32 { ",+real-true16" } else { "" });
    link("llvm-mc-22", &["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={cpu}"), &features], &source)
}

fn run(code: &[u8], threads: u32, words: usize) -> Result<Vec<u32>, Error> {
    let launch = tercet_sim::Launch { max_steps: 100_000, ..tercet_sim::Launch::new("k", [1; 3], [threads, 1, 1]) };
    let mut arguments = [tercet_sim::Argument::Buffer(vec![0; 4 * words])];
    Program::load(code)?.run(&launch, &mut arguments)?;
    Ok(crate::words(&arguments[0]))
}
