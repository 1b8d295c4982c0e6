//! `tercet-cc` and `tercet-cxx`.

use std::net::{TcpListener, TcpStream};
use std::process::Child;
use std::time::Duration;

use crate::sandbox::{Sandbox, documented};

const PAGE: &str = "build-systems.md";

#[test]
fn make_builds_and_follows_headers() {
    let (sandbox, make) = (Sandbox::with_project(), documented(PAGE, "make"));
    assert_eq!(sandbox.run(&format!("({make}) >&2; qemu-aarch64 hello")), "caught 42\n");
    assert_eq!(sandbox.calls().len(), 2, "one for each source that is not assembly");
    assert_eq!(sandbox.run("cat sum.d"), "sum.o: sum.c sum.h\n");
    sandbox.run("touch -d '1 minute ago' *; sed -i 's/FACTOR 6/FACTOR 2/' sum.h");
    assert_eq!(sandbox.run(&format!("({make}) >&2; qemu-aarch64 hello")), "caught 14\n");
    assert!(
        sandbox.run("llvm-dwarfdump-22 --verify hello >&2; llvm-dwarfdump-22 --name=total hello").contains("sum.c")
    );
    sandbox.assert_no_litter();
}

#[test]
fn cmake_probes_and_builds() {
    let sandbox = Sandbox::with_project();
    assert!(sandbox.run(&documented(PAGE, "CMake")).contains("The CXX compiler identification is Clang"));
    assert_eq!(sandbox.run("qemu-aarch64 build/hello"), "caught 42\n");
    let calls = sandbox.calls();
    assert!(["sum.c.o", "main.cpp.o"].iter().all(|object| calls.iter().any(|call| call.contains(object))), "{calls:?}");
}

#[test]
fn compiles_and_links_in_one_call() {
    let sandbox = Sandbox::with_project();
    sandbox.write("words", "-x c sum.c -x none seven.S -o 'a $b'");
    for (flags, calls) in [
        ("", 2),
        ("-O2 -static -fno-pic", 2),
        ("-Os -save-temps", 2),
        ("-fno-integrated-as", 2),
        ("-flto -fuse-ld=lld", 0),
    ] {
        assert_eq!(
            sandbox.run(&format!("tercet-cxx {flags} main.cpp @words; qemu-aarch64 'a $b'; rm 'a $b'")),
            "caught 42\n"
        );
        assert_eq!(sandbox.calls().len(), calls, "with {flags}");
    }
    sandbox.assert_no_litter();
}

#[test]
fn a_link_longer_than_a_command_line_goes_through_a_file() {
    let sandbox = Sandbox::with_project();
    sandbox.write("words", format!("-Wl,-L{} ", "x".repeat(200)).repeat(1500));
    assert_eq!(
        sandbox.run("(ulimit -s 1024; tercet-cxx main.cpp -x c sum.c -x none seven.S @words); qemu-aarch64 a.out"),
        "caught 42\n"
    );
}

#[test]
fn stops_where_it_is_told_to() {
    let sandbox = Sandbox::with_project();
    assert!(sandbox.run("echo 'FACTOR' | tercet-cc -E -P -include sum.h -").ends_with("6\n"));
    assert_eq!(sandbox.run("tercet-cc -MM sum.c; tercet-cc -fsyntax-only sum.c"), "sum.o: sum.c sum.h\n");
    assert!(sandbox.run("tercet-cc -S -emit-llvm sum.c -o -").contains("define "));
    assert_eq!(sandbox.run("tercet-cc -dumpmachine"), "aarch64-unknown-linux-gnu\n");
    let version = sandbox.run("tercet-cc --version");
    assert!(version.lines().next().unwrap().contains("clang version") && version.contains("tercet 0."));
    assert!(sandbox.calls().is_empty());
    let direct = sandbox.run("tercet-cc -O2 -c -emit-llvm sum.c; tercet -relocation-model=pic sum.bc -o -");
    assert_eq!(sandbox.run("tercet-cc -O2 -S sum.c; cat sum.s"), direct);
    assert!(sandbox.run("echo 'int f(void) { return 5; }' | tercet-cc -O1 -S -x c - -o -").contains("w0, #5"));
    assert!(sandbox.run("tercet-cc -c sum.c -MD -MF - -MJ entry.json; cat entry.json").contains("\"file\": \"sum.c\""));
}

/// A response file takes a call the long way.
#[test]
fn the_usual_call_starts_clang_once_to_the_same_effect() {
    let sandbox = Sandbox::with_project();
    sandbox.run("mkdir out; printf '#!/bin/sh\\necho >> starts\\nexec clang-22 \"$@\"' > counting; chmod +x counting");
    sandbox.write("atomic.c", "__asm__(\"ldadd w0, w1, [x2]\");");
    for (flags, starts) in [
        ("sum.c -O2 -g -fPIC -ffunction-sections -MD -MP", 1),
        ("main.cpp -MMD -MT other -MF out/list -Weverything -lm", 1),
        ("sum.c -S", 1),
        ("sum.c -fsyntax-only", 2),
        ("-x c-header sum.c", 2),
        ("atomic.c -march=armv8.1-a", 2),
    ] {
        sandbox.write("words", format!("-c {flags} -o 'out/a $b.c.o'"));
        let [short, long] = [format!("-c {flags} -o 'out/a $b.c.o'"), "@words".into()].map(|line| {
            sandbox.run(&format!("rm -f starts; TERCET_CLANG=./counting tercet-cc {line} 2> out/said; cksum out/*; rm out/*; wc -l < starts"))
        });
        assert_eq!(short.strip_suffix(&format!("\n{starts}\n")), long.strip_suffix("\n1\n"), "with {flags}: {short}");
    }
}

#[test]
fn flags_reach_the_code_generator() {
    let sandbox = Sandbox::with_project();
    let object = |flags: &str| sandbox.run(&format!("tercet-cc -c sum.c {flags}; llvm-readelf-22 -SrW sum.o"));
    let (split, plain) = (object("-fPIC -ffunction-sections -fdata-sections"), object("-fno-pic"));
    for sign in [".text.sum", ".bss.total", "R_AARCH64_ADR_GOT_PAGE"] {
        assert!(split.contains(sign) && !plain.contains(sign), "{sign}");
    }
    sandbox.write("atomic.c", "__asm__(\"ldadd w0, w1, [x2]\");");
    assert!(sandbox.run("tercet-cc -c atomic.c -march=armv8.1-a 2>&1").is_empty());
    assert!(sandbox.run("llvm-objdump-22 -d atomic.o").contains("b8200041"));
}

#[test]
fn a_processor_with_sve_gets_code_without_it() {
    let sandbox = Sandbox::new();
    let source = r"
        #if __ARM_FEATURE_SVE || __ARM_FEATURE_SVE2 || __ARM_FEATURE_SME || !__ARM_FEATURE_ATOMICS
        #error
        #endif
        __attribute__((noinline)) void add(int *to, short *from, int n) { while (n--) *to++ += *from++ > 3; }
        int main(int n, char **_) { int a[99] = {[70] = 41}; short b[99] = {[70] = 9}; add(a, b, 98 + n); return a[70] != 42; }";
    sandbox.write("loop.c", source);
    sandbox.write("hidden.cfg", "-mcpu=neoverse-v1");
    for flag in ["-mcpu=neoverse-v2", "-march=armv9.2-a+sme2", "-march=armv8.2-a+sve+f64mm", "--config=./hidden.cfg"] {
        sandbox
            .run(&format!("tercet-cc -O2 {flag} -c loop.c -o loop.o; tercet-cc loop.o; qemu-aarch64 -cpu max a.out"));
        sandbox.run(&format!("tercet-cc {flag} -E loop.c"));
    }
    sandbox.run("echo 'ptrue p0.b' > own.s; tercet-cc -march=armv9-a -c own.s");
}

#[test]
fn what_tercet_refuses_is_an_error() {
    let sandbox = Sandbox::with_project();
    sandbox.write(
        "sve.c",
        "#include <arm_sve.h>\n__attribute__((target(\"sve\"))) svint32_t twice(svint32_t x) { return x + x; }",
    );
    sandbox.write("trap.c", "void stop(void) { __builtin_trap(); }");
    sandbox.write("kept", "earlier");
    for (flags, words) in [
        ("sve.c", "sve.c: error: in @twice: "),
        ("sum.c --target=x86_64-linux-gnu", "x86_64"),
        ("sum.c -mcmodel=tiny", "-code-model=tiny is not supported"),
        ("sum.c -g -gsplit-dwarf", "sum.c: -gsplit-dwarf is not supported"),
        ("sum.c -fsanitize=kcfi", "kcfi is not supported"),
        (
            "sum.c -mstack-protector-guard=sysreg -mstack-protector-guard-reg=sp_el0 -mstack-protector-guard-offset=0",
            "guard",
        ),
        ("trap.c -ftrap-function=halt", "\"trap-func-name\" is not supported"),
        ("sum.c -Dtotal=", "sum.c:7:"),
        ("sum.c -fno-such-flag", "unknown argument"),
        ("absent.c", "absent.c"),
    ] {
        sandbox.fail(&format!("tercet-cc -c -o kept {flags}"), words);
        assert_eq!(sandbox.run("cat kept"), "earlier");
    }
    sandbox.fail("tercet-cc sum.c", "undefined reference");
    sandbox.fail("tercet-cc -c sve.c sum.c", "sve.c");
    sandbox.run("test -f sum.o -a ! -e sve.o -a ! -e a.out");
    sandbox.fail("TERCET_CLANG=false tercet-cc sum.c", "false does not list its jobs");
    sandbox.fail("TERCET_CLANG= PATH=../bin tercet-cc sum.c", "there is no clang");
    sandbox.assert_no_litter();
}

#[test]
fn stands_in_under_the_name_clang() {
    let sandbox = Sandbox::with_project();
    sandbox.run("ln -s tercet-cc ../bin/clang; TERCET_CLANG= clang -c sum.c");
    assert_eq!(sandbox.calls().len(), 1);
}

#[test]
fn ccache_keeps_the_objects() {
    let sandbox = Sandbox::with_project();
    let build = format!(
        "export CCACHE_DIR=$PWD/cache; ({}) >&2; qemu-aarch64 hello; rm *.o *.d hello",
        documented(PAGE, "ccache")
    );
    sandbox.run("touch -d '1 minute ago' *");
    for calls in [2, 0] {
        assert_eq!(sandbox.run(&build), "caught 42\n");
        assert_eq!(sandbox.calls().len(), calls);
    }
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        // Unlike `Child::kill`, this lets it end its workers.
        let _ = std::process::Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status();
        let _ = self.0.wait();
    }
}

#[test]
fn distcc_compiles_on_a_server() {
    let (client, server) = (Sandbox::with_project(), Sandbox::new());
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    // Started by root, distccd becomes another user, who may not be able to reach the build folder.
    let public = tempfile::tempdir().unwrap();
    let start = format!(
        "cp -L ../bin/tercet* ../bin/real-tercet '{0}'; cd '{0}'; chmod 777 .; export PATH=$PWD:$PATH TMPDIR=$PWD
         ls $PWD/tercet-c* > commands
         DISTCC_CMDLIST=$PWD/commands exec distccd --daemon --no-detach --jobs 2 --log-file $PWD/log \
             --listen 127.0.0.1 --allow 127.0.0.1 --port {1}",
        public.path().display(),
        address.port()
    );
    let _server = Server(server.shell(&start).spawn().unwrap());
    let mut tries = (0..3000).map(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|()| TcpStream::connect(address).is_ok()), "distccd does not start");
    let setup = format!("export DISTCC_HOSTS={address} DISTCC_FALLBACK=0 DISTCC_DIR=$PWD");
    assert_eq!(
        client.run(&format!("{setup}; ({}) >&2; qemu-aarch64 hello", documented(PAGE, "distcc"))),
        "caught 42\n"
    );
    let remote = std::fs::read_to_string(public.path().join("calls")).unwrap();
    assert_eq!((client.calls().len(), remote.lines().count()), (0, 2));
}
