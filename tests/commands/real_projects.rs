//! Published projects, which are fetched as crates and built unchanged.

use crate::sandbox::Sandbox;

fn depending_on(dependency: &str, main: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let head =
        "[package]\nname = \"user\"\nedition = \"2024\"\n[[bin]]\nname = \"user\"\npath = \"main.rs\"\n[workspace]";
    sandbox.write("Cargo.toml", format!("{head}\n[dependencies]\n{dependency}"));
    sandbox.write("main.rs", main);
    sandbox
}

#[test]
fn bzip2_passes_its_own_tests() {
    let sandbox = depending_on("bzip2-sys = \"=0.1.13\"", "");
    let printed = sandbox.run(
        r#"cargo vendor --quiet --respect-source-config; cd vendor/bzip2-sys/bzip2-1.0.8
           make -j2 CC=tercet-cc AR=llvm-ar-22 RANLIB=llvm-ranlib-22 bzip2
           mv bzip2 emulated; echo 'exec qemu-aarch64 emulated "$@"' > bzip2; chmod +x bzip2; make test"#,
    );
    assert!(printed.contains("cmp sample3.tst sample3.ref"));
    assert_eq!(sandbox.calls().len(), 8);
}

#[test]
fn miniz_oxide_deflates_what_zlib_inflates() {
    let main = r#"fn main() {
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(&std::fs::read("plain").unwrap(), 9);
        std::fs::write("unpacked", miniz_oxide::inflate::decompress_to_vec_zlib(&packed).unwrap()).unwrap();
        std::fs::write("packed", packed).unwrap();
    }"#;
    let sandbox = depending_on("miniz_oxide = \"=0.8.9\"", main);
    sandbox.run(
        r#"RUSTC_WRAPPER=tercet-rustc cargo build --release --target aarch64-unknown-linux-gnu
           cat "$ROOT"/docs/*.md > plain; qemu-aarch64 target/*/release/user; cmp plain unpacked
           python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read()))' < packed | cmp - plain"#,
    );
    assert!(sandbox.calls().len() >= 3, "one for each crate");
}
