//! The bitcode reader, judged by the text reader and by LLVM's own tools.

mod damage;
mod dump;
mod handmade;

use std::io::Write;
use std::process::{Command, Stdio};

use dump::dump;

const GRAMMAR: &[u8] = include_bytes!("../reading/grammar.ll");
const RECORDS: &[u8] = include_bytes!("records.ll");
const TYPED_POINTERS: &[u8] = include_bytes!("typed-pointers.bc");

fn filter(tool: &str, input: &[u8]) -> Vec<u8> {
    let child = Command::new(tool).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("cannot run {tool}: {error}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{tool} failed");
    output.stdout
}

fn assemble(text: &[u8]) -> Vec<u8> {
    filter("llvm-as-22", text)
}

#[track_caller]
fn assert_same(bitcode: &[u8], text: &[u8]) {
    let (from_bitcode, from_text) = (dump(bitcode).unwrap(), dump(text).unwrap());
    for (from_bitcode, from_text) in from_bitcode.iter().zip(&from_text) {
        assert_eq!(from_bitcode, from_text);
    }
    assert_eq!(from_bitcode.len(), from_text.len());
}

#[test]
fn bitcode_reads_as_its_source_does() {
    // Spell out what LLVM fills in: an alignment larger than the type needs, and the types in an intrinsic's name.
    let grammar = String::from_utf8_lossy(GRAMMAR)
        .replace("alloca %outer", "alloca %outer, align 4")
        .replace("ctpop(i32", "ctpop.i32(i32")
        .replace("ctpop(i64", "ctpop.i64(i64");
    for text in [grammar.as_bytes(), RECORDS] {
        assert_same(&assemble(text), text);
    }
}

#[test]
fn typed_pointers_read_as_llvm_upgrades_them() {
    assert_same(TYPED_POINTERS, &filter("llvm-dis-22", TYPED_POINTERS));
}

#[test]
fn a_wrapper_header_is_followed() {
    let bitcode = assemble(RECORDS);
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), &bitcode, &[0xff; 40]].concat();
    assert_same(&wrapped, RECORDS);
    assert!(dump(&wrapped[..100]).unwrap_err().message().contains("wrapper header"));
}

#[test]
fn scalable_vectors_are_refused_by_name() {
    for operand in ["zeroinitializer", "splat (float 1.0)"] {
        let text = format!("define void @f() {{ fadd <vscale x 2 x float> {operand}, undef ret void }}");
        let error = dump(&assemble(text.as_bytes())).unwrap_err();
        assert!(error.message().contains("scalable vectors are not supported"), "{}", error.message());
    }
}
