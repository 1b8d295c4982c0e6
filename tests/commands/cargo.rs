//! `tercet-rustc`.

use crate::sandbox::{Sandbox, documented};

const BUILD: &str = "RUSTC_WRAPPER=tercet-rustc cargo build --target aarch64-unknown-linux-gnu";
const OUTPUTS: &str = "target/aarch64-unknown-linux-gnu";

#[test]
fn builds_programs_and_libraries() {
    let sandbox = Sandbox::with_project();
    let linker = "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc";
    sandbox.run(&format!("export {linker}; cargo build --release --target aarch64-unknown-linux-gnu"));
    assert!(sandbox.calls().is_empty());
    sandbox.run(&format!("export {linker}; {}", documented("build-systems.md", "cargo")));
    assert!(sandbox.calls().len() >= 2, "what LLVM has compiled must be built anew");
    assert_eq!(sandbox.run(&format!("qemu-aarch64 {OUTPUTS}/release/hello")), "caught 42\n");
    sandbox.run(&format!("{BUILD} --release --package table"));
    for library in ["libtable.a", "libtable.so"] {
        let script = format!("tercet-cxx main.cpp $PWD/{OUTPUTS}/release/{library}; qemu-aarch64 a.out");
        assert_eq!(sandbox.run(&script), "caught 42\n");
    }
    sandbox.assert_no_litter();
}

#[test]
fn builds_with_debug_information_and_with_link_time_optimization() {
    let sandbox = Sandbox::with_project();
    sandbox.run("sed -i /crate-type/d table/Cargo.toml");
    assert_eq!(sandbox.run(&format!("{BUILD}; qemu-aarch64 {OUTPUTS}/debug/hello")), "caught 42\n");
    assert!(sandbox.run(&format!("llvm-dwarfdump-22 --name=throw_sum {OUTPUTS}/debug/hello")).contains("lib.rs"));
    assert!(sandbox.calls().iter().all(|call| call.contains("-O0")));
    let script = format!("CARGO_PROFILE_RELEASE_LTO=thin {BUILD} --release; qemu-aarch64 {OUTPUTS}/release/hello");
    assert_eq!(sandbox.run(&script), "caught 42\n");
    assert!(!sandbox.calls().is_empty());
}

#[test]
fn runs_tests_and_documentation_tests() {
    let sandbox = Sandbox::with_project();
    let test = "/// ```\n/// assert_eq!(table::sum(2), 14);\n/// ```\n#[cfg(not(test))]\npub fn noted() {}";
    sandbox.write("more", format!("{test}\n#[test]\n#[should_panic]\nfn throws() {{ throw_sum(&[]) }}"));
    let printed = sandbox
        .run(&format!("cat more >> table/src/lib.rs; cd table; {}", documented("build-systems.md", "cargo test")));
    assert_eq!(printed.matches("test result: ok. 1 passed").count(), 2, "{printed}");
}

#[test]
fn a_processor_with_sve_gets_code_without_it() {
    let sandbox = Sandbox::new();
    let source = r#"fn main() {
        let numbers = std::hint::black_box(vec![3u16; 999]);
        println!("{} {}", numbers.iter().map(|&n| u32::from(n)).sum::<u32>(), cfg!(target_feature = "sve2"));
    }"#;
    sandbox.write("a.rs", source);
    for flag in ["-Ctarget-cpu=neoverse-v1", "-Ctarget-feature=+sve2"] {
        let script = format!(
            "tercet-rustc rustc a.rs -O {flag} --target aarch64-unknown-linux-gnu 2>&1; qemu-aarch64 -cpu max a"
        );
        assert_eq!(sandbox.run(&script), "2997 false\n");
    }
}

#[test]
fn what_tercet_refuses_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("a.rs", "pub fn one() -> u8 { 1 }");
    let rustc = "tercet-rustc rustc a.rs --crate-name a --crate-type lib -Cembed-bitcode=no --target";
    sandbox
        .fail(&format!("{rustc} aarch64-unknown-linux-gnu -Ccode-model=large"), "-code-model=large is not supported");
    sandbox.fail(&format!("{rustc} aarch64-unknown-linux-gnu --emit=obj"), "--emit=obj are not supported");
    sandbox.fail(&format!("{rustc} x86_64-unknown-linux-gnu"), "x86_64-unknown-linux-gnu is not supported");
    sandbox.fail("tercet-rustc --help", "RUSTC_WRAPPER=tercet-rustc");
    assert_eq!(sandbox.run("ls"), "a.rs\n");
    sandbox.assert_no_litter();
}
