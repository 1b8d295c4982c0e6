//! The library, as a program that depends on it sees it.

use std::fmt::Write;
use std::thread;

use tercet::{Compiler, Error, FileType, Options};

const TRIPLES: [&str; 3] = ["aarch64-linux-gnu", "nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"];

fn compiler(flags: &[(&str, &str)]) -> Compiler {
    let mut options = Options::default();
    flags.iter().for_each(|(name, value)| options.set(name, value).unwrap());
    Compiler::new(options)
}

fn for_triple(triple: &str, flags: &[(&str, &str)]) -> Compiler {
    let processor = if triple.starts_with("amdgcn") { "gfx942" } else { "" };
    compiler(&[&[("mtriple", triple), ("mcpu", processor)], flags].concat())
}

fn code(compiler: &Compiler, input: &[u8]) -> Result<Vec<u8>, Error> {
    compiler.compile(input).map(|output| output.bytes)
}

/// Enough functions for every worker to get some.
fn module() -> Vec<u8> {
    let function = include_str!("../../examples/collatz.ll").split_once("define").unwrap().1;
    let copies = (0..6).map(|number| format!("define{}", function.replace("@collatz", &format!("@f{number}"))));
    copies.collect::<String>().into()
}

/// Copies of an input, the first whole and the others with one digit changed.
fn damaged(input: &[u8], random: &mut fastrand::Rng) -> Vec<Vec<u8>> {
    let digits: Vec<usize> = (0..input.len()).filter(|&index| input[index].is_ascii_digit()).collect();
    let mut copies = vec![input.to_vec(); 24];
    copies[1..].iter_mut().for_each(|copy| copy[digits[random.usize(..digits.len())]] = random.u8(b'0'..=b'9'));
    copies
}

#[test]
fn many_threads_get_what_one_gets_from_good_and_damaged_input() {
    let mut random = fastrand::Rng::with_seed(1);
    for triple in TRIPLES {
        let machine_ir = code(&for_triple(triple, &[("stop-after", "instruction-select")]), &module()).unwrap();
        let inputs = [damaged(&module(), &mut random), damaged(&machine_ir, &mut random)].concat();
        let [alone, shared] = ["1", "3"].map(|threads| for_triple(triple, &[("j", threads)]));
        let expected: Vec<_> = inputs.iter().map(|input| code(&alone, input)).collect();
        assert!(expected.iter().any(Result::is_ok) && expected.iter().any(Result::is_err));
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert!(inputs.iter().map(|input| code(&shared, input)).eq(expected.clone())));
            }
        });
    }
}

#[test]
fn the_deepest_nesting_fits_the_stack_that_the_manual_asks_for() {
    let (mut kind, mut constant) = (String::from("i8"), String::from("i8 1"));
    for _ in 0..250 {
        kind = format!("{{{kind}}}");
        constant = format!("{kind} {{{constant}}}");
    }
    let mut module = format!("@nested = global {constant}\n");
    let address = "getelementptr (i8, ptr ".repeat(250) + "@nested" + &", i64 1)".repeat(250);
    writeln!(module, "define ptr @copy(ptr %to) {{ store {constant}, ptr %to ret ptr {address} }}").unwrap();
    let compile = move || TRIPLES.map(|triple| code(&for_triple(triple, &[]), module.as_bytes()).err());
    assert_eq!(thread::Builder::new().stack_size(1 << 20).spawn(compile).unwrap().join().unwrap(), [None, None, None]);
}

#[test]
fn an_error_has_a_place_in_text() {
    let error = code(&for_triple(TRIPLES[0], &[]), "\ndefine i8 @\"é\"() { ret i8 %x }".as_bytes()).unwrap_err();
    assert_eq!((error.offset(), error.line(), error.column()), (Some(28), Some(2), Some(27)));
    let error = code(&Compiler::default(), b"").unwrap_err();
    assert_eq!((error.offset(), error.line(), error.column()), (None, None, None));
}

#[test]
fn a_refused_option_changes_nothing() {
    let mut options = Options::default();
    options.set("filetype", "hsaco").unwrap();
    let mut refusal = |name, value| options.set(name, value).unwrap_err().to_string();
    assert_eq!(refusal("filetype", "exe"), r#"-filetype takes one of asm, obj, null, hsaco, not "exe""#);
    assert_eq!(refusal("cpu", "sm_90"), r#"unknown option "cpu"; did you mean mcpu?"#);
    assert_eq!(refusal("output", "out.s"), r#"unknown option "output""#);
    assert_eq!(options.file_type, FileType::Hsaco);
}
