//! Whatever ends a command, it leaves no half-written output and no temporary file.

use crate::sandbox::{MODULE, Sandbox};

const RUSTC: &str = "tercet-rustc rustc --target aarch64-unknown-linux-gnu";

fn with_large_sources() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "large.ll",
        format!("{MODULE}@table = global {{ i8, [999999 x i8], i8 }} {{ i8 1, [999999 x i8] zeroinitializer, i8 1 }}"),
    );
    sandbox.write("large.c", "struct large { char a, b[999999], c; } table = {1, {0}, 1};");
    sandbox.write("large.rs", "#![no_std]\ncore::arch::global_asm!(\".data\", \".fill 999999, 1, 1\");");
    sandbox.write("kept", "earlier");
    sandbox
}

/// Past the limit on a file's size, a write fails as it does on a full disk.
#[test]
fn a_full_disk() {
    let sandbox = with_large_sources();
    for command in ["tercet -filetype=obj large.ll", "tercet-cc -c large.c", "tercet-cxx -c -x c++ large.c"] {
        sandbox.fail(&format!("ulimit -f 100; {command} -o kept"), "kept: error: cannot write the output");
        sandbox.fail(&format!("{command} -o /dev/full"), "No space left");
    }
    let library = "large.rs --crate-name large --crate-type lib -Cembed-bitcode=no";
    sandbox.fail(&format!("ulimit -f 100; {RUSTC} {library}"), "cannot write the output");
    assert_eq!(sandbox.run("cat kept; ls *.rlib || true"), "earlier");
    sandbox.assert_no_litter();
}

#[test]
fn an_object_that_no_memory_holds() {
    let sandbox = with_large_sources();
    sandbox.write("zeros.ll", format!("{MODULE}@table = constant [3000000000 x i8] zeroinitializer"));
    sandbox.fail("ulimit -v 2000000; tercet -filetype=obj zeros.ll -o kept", "in @table: there is not enough memory");
    for (align, cause) in [(1u64 << 31, "there is not enough memory"), (1 << 32, "the limit for a file is 4 GiB")] {
        sandbox.write("aligned.ll", format!("@far = addrspace(1) global i32 1, align {align}"));
        let command = "tercet -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=hsaco aligned.ll -o kept";
        sandbox.fail(&format!("ulimit -v 2000000; {command}"), cause);
    }
    assert_eq!(sandbox.run("cat kept"), "earlier");
}

#[test]
fn a_closed_pipe() {
    let sandbox = with_large_sources();
    for command in ["tercet -filetype=obj large.ll", "tercet-cc -c large.c"] {
        sandbox.fail(&format!("set -o pipefail; {command} -o - | true"), "<stdout>: error: cannot write the output");
        sandbox.fail(&format!("set -o pipefail; {command} -o - 2>&1 | true"), "");
    }
    sandbox.assert_no_litter();
}

/// Each command waits for a pipe that it reads, so the signal comes while it is at work.
#[test]
fn an_interrupt() {
    let sandbox = with_large_sources();
    sandbox.run("mkfifo slow; echo '#include \"slow\"' > slow.c; echo 'include!(\"slow\");' > slow.rs");
    for command in
        ["tercet slow", "tercet-cc slow.c large.c", "tercet-cxx -c -x c++ slow.c", &format!("{RUSTC} slow.rs")]
    {
        for (signal, status) in [("INT", "130"), ("TERM", "143")] {
            let script = format!(
                "env --default-signal {command} -o kept & exec 3> slow; kill -{signal} $!; wait $! || echo $?; cat kept
                 (trap '' PIPE; echo >&3) || echo ', and no reader is left'"
            );
            assert_eq!(sandbox.run(&script), format!("{status}\nearlier, and no reader is left\n"), "{command}");
            sandbox.assert_no_litter();
        }
    }
}

#[test]
fn an_ignored_interrupt_stays_ignored() {
    let sandbox = Sandbox::new();
    sandbox.run("mkfifo slow; echo '#include \"slow\"' > slow.c; trap '' HUP");
    sandbox.run("trap '' HUP; tercet-cc -c slow.c & exec 3> slow; kill -HUP $!; exec 3>&-; wait $!; test -f slow.o");
}

#[test]
fn an_interrupt_of_the_linker() {
    let sandbox = with_large_sources();
    sandbox.write("main.rs", "fn main() {}");
    assert_eq!(sandbox.run("tercet-cc large.c --ld-path=../bin/interrupted-linker -o half || echo $?"), "143\n");
    sandbox.run("test ! -e half");
    sandbox.fail(&format!("{RUSTC} main.rs -Clinker=interrupted-linker -o half"), "SIGTERM");
    sandbox.run("test ! -e half");
    sandbox.assert_no_litter();
}

#[test]
fn paths_of_any_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("in.ll", MODULE);
    sandbox.write("in.c", "int main(void) { return 7; }");
    sandbox.write("in.rs", "fn main() { std::process::exit(7) }");
    for name in ["'grüße 世界'", "$'a\\xff\\xfe'", "$'a\\n\\\\ $b'"] {
        let setup = format!("N={name}; mkdir \"$N\" \"$N/tmp\"; cd \"$N\"; export TMPDIR=$PWD/tmp");
        let script = r#"cp ../in.ll "$N.ll"; cp ../in.c "$N.c"
            tercet "$N.ll"; tercet "$N.ll" -o="$N.1"; cmp "$N.s" "$N.1"
            printf '"%s" -o 2' "${N//\\/\\\\}.ll" > "$N.words"; tercet "@$N.words"; cmp "$N.s" 2
            tercet-cc -g -MD "$N.c" -o "$N"; test -f "$N.d"; qemu-aarch64 "$N" || echo $?; rmdir tmp"#;
        assert_eq!(sandbox.run(&format!("{setup}\n{script}")), "7\n", "{name}");
    }
    // rustc itself takes only UTF-8.
    assert_eq!(sandbox.run(&format!("{RUSTC} in.rs -o 'grüße 世界/ü'; qemu-aarch64 'grüße 世界/ü' || echo $?")), "7\n");
}
