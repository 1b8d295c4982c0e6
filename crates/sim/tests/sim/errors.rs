//! Each fault is reported with its place, and no input makes the simulator panic.

use tercet_sim::{Argument, Launch, Program};

use crate::{module, run};

const GLOBALS: &str = ".const .u32 c; .shared .align 4 .b8 s[8]; .extern .shared .b8 dynamic[]; .extern .func absent(); \
    .func one(.param .b32 a) { ret; } .func endless() { call endless; }";

#[test]
fn a_fault_names_the_instruction_its_line_and_the_thread() {
    let error = run(&module("", "mad.wide.u32 %d0, %t, 4, %out; ld.global.u32 %r0, [%d0+8]"), 40).unwrap_err();
    assert_eq!(error.line, Some(5));
    assert!(error.message.starts_with("in k, thread (38,0,0) of block (0,0,0): `ld.global.u32 %r0, [%d0+8]`: out of"));
    assert!(error.message.ends_with("offset 160 of the buffer of argument 1, which has 160 bytes"), "{error}");
}

#[test]
fn faults() {
    for (body, cause) in [
        ("ld.shared.u32 %r0, [s+8]", "out of bounds"),
        ("ld.shared.u32 %r0, [dynamic+16]", "offset 16 of dynamic shared memory"),
        ("mov.u64 %d0, s; ld.u32 %r0, [%d0]", "out of bounds"),
        (".local .u32 l; mov.u64 %d0, l; st.local.u32 [%d0+4], 0", "out of bounds"),
        ("ld.param.u64 %d0, [out+8]", "out of bounds"),
        ("ld.global.u32 %r0, [%out+2]", "misaligned"),
        ("ld.shared.v2.u32 {%r0, %r1}, [s]", "misaligned"),
        ("cvta.const.u64 %d0, c; st.u32 [%d0], 0", "read-only"),
        ("bar.sync 0, 96", "never be met: 64 of 96"),
        ("shr.u32 %r0, %t, 5; bar.sync %r0", "never be met"),
        ("setp.eq.u32 %p0, %t, 0; @%p0 bar.sync 0; @!%p0 bar.sync 0", "never be met"),
        ("setp.eq.u32 %p0, %t, 0; @%p0 bar.warp.sync -1; bar.sync 0", "lanes 0xfffffffe wait elsewhere"),
        ("bar.warp.sync 1", "not in its own member mask"),
        ("frobnicate %r0", "unknown instruction"),
        ("add.u32.fast %r0, 1, 2", "`.fast` is not supported"),
        ("add.u32 %r0, %d0, 2", "64-bit register"),
        ("mov.u32 %r8, 0", "`%r8` is not declared"),
        ("wgmma.fence.sync.aligned", "matrix instructions of several warps are not supported"),
        ("setp.ne.u32 %p0, %t, 1; @%p0 ldmatrix.sync.aligned.m8n8.x1.b16 {%r0}, [s]", "needs all 32 lanes"),
        ("mbarrier.init.b64 [%out], 1", "not in shared memory"),
        ("cp.async.bulk.tensor.1d.global.shared::cta [%out], [s]", "copies of tensors"),
        ("again: bra again", "too many steps"),
        ("list: .branchtargets end; brx.idx %t, list; end:", "index 1 into 1 branch targets"),
        ("call endless", "stack overflow"),
        ("call absent", "not defined"),
        ("call one, (%d0)", "has 4 bytes, but the call's has 8"),
        ("call %out", "not a function's address"),
        ("trap", "trapped"),
        ("add.u32 %r0 1, 2", "expected `;`"),
    ] {
        let error = run(&module(GLOBALS, body), 64).expect_err(body);
        assert!(error.message.contains(cause), "{body}: {error}");
    }
}

#[test]
fn an_amdgpu_code_object_is_refused_by_name() {
    let mut header = *b"\x7fELF\x02\x01\x01\x40\0\0\0\0\0\0\0\0\x03\0\0\0";
    header[18] = 224;
    assert!(Program::load(&header).err().unwrap().message.contains("AMDGPU"));
}

#[test]
fn damaged_text_gives_errors_and_no_panic() {
    let original = crate::llc::compile(include_str!("calls.ll"), "nvptx64", "-O2");
    let pieces: Vec<_> = original.split_inclusive([' ', '\t', '.', ',', ';', '[', '+', '(']).collect();
    let extras = ["", "{", "}", "-1,", "0]", "4294967296", "b128 ", "pred ", "v4.", "é", "\"", "/*", "_,"];
    let launch = Launch { max_steps: 2000, ..Launch::new("k", [1; 3], [3, 1, 1]) };
    let (mut seed, mut loaded, mut refused) = (1u64, 0, 0);
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    for _ in 0..3000 {
        let mut damaged = pieces.clone();
        let replacement = if below(2) == 0 { extras[below(extras.len())] } else { pieces[below(pieces.len())] };
        damaged[below(pieces.len())] = replacement;
        match Program::load(damaged.concat().as_bytes()) {
            Ok(program) => {
                let outcome = program.run_with_output(&launch, &mut [Argument::Buffer(vec![0; 96])], &mut Vec::new());
                loaded += usize::from(outcome.is_ok());
            }
            Err(error) => refused += usize::from(error.line.is_some()),
        }
    }
    assert!(loaded > 100 && refused > 100, "{loaded} {refused}");
}
