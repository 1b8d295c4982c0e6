//! What llc-22 emits must run, since it was written without this simulator in mind.

use std::process::Command;

use tercet_sim::{Argument, Launch, Program};

pub fn compile(ir: &str, architecture: &str, level: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ir).unwrap();
    let triple = format!("-mtriple={architecture}-nvidia-cuda");
    let output = Command::new("llc-22")
        .args([level, &triple, "-mcpu=sm_80", "-mattr=+ptx87", "-o", "-"])
        .arg(file.path())
        .output();
    let output = output.expect("the tests need llc-22");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn calls_and_initializers_in_both_address_sizes() {
    for (architecture, level) in [("nvptx64", "-O0"), ("nvptx64", "-O2"), ("nvptx", "-O0"), ("nvptx", "-O2")] {
        let program = Program::load(compile(include_str!("calls.ll"), architecture, level).as_bytes()).unwrap();
        assert_eq!(program.undecoded(), []);
        let (mut arguments, mut printed) = ([Argument::Buffer(vec![0; 72])], Vec::new());
        program.run_with_output(&Launch::new("k", [1; 3], [3, 1, 1]), &mut arguments, &mut printed).unwrap();
        let expected = [[5, 5, 22, 100, 0, 9], [-6i32 as u32, 6, 22, 1, 1, 9], [13, 7, 22, 100, 2, 9]];
        assert_eq!(crate::words(&arguments[0]), expected.concat(), "{architecture} {level}");
        assert_eq!(String::from_utf8(printed).unwrap(), " 7|ff  |+2.50|1e+06|1.2e-01|0x1.8p+1|%2|-0012|A%".repeat(3));
    }
}
