//! A few fixed seeds of each campaign, and the proof that a campaign can fail.

use std::fs;
use std::process::Command;

use tercet_fuzz::case::{Case, FOUND, Judge};
use tercet_fuzz::evaluate::evaluate;
use tercet_fuzz::generate::Family;
use tercet_fuzz::program::{self, Program};
use tercet_fuzz::subject::{LEVELS, Subject};

fn fuzz(arguments: &[&str]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tercet-fuzz"));
    let output = command.args(arguments).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[test]
fn the_campaigns_find_nothing() {
    let (is_clean, report) = fuzz(&["--quick", "--reduce", "0"]);
    assert!(is_clean, "{report}");
}

/// A program for AArch64 whose body has `%x`, the first byte of its row, and stores `%y`.
fn with_body(body: &str) -> Program {
    let mut program = Family::of(0, false).program(Subject::named("armv8.0").unwrap(), 0, false);
    program.text = format!(
        "define void @case0(ptr %in, ptr %out) {{\n%x = load i8, ptr %in\n{body}\nstore i8 %y, ptr %out\nret void\n}}\n"
    );
    program
}

#[test]
fn a_wrong_result_is_noticed() {
    let subject = Subject::named("armv8.0").unwrap();
    let expected = evaluate(subject, &with_body("%y = add i8 %x, 1")).unwrap();
    assert!(program::check(subject, LEVELS[1], &[(with_body("%y = add i8 %x, 1"), expected.clone())]).is_ok());
    let failure = program::check(subject, LEVELS[1], &[(with_body("%y = add i8 %x, 2"), expected)]).unwrap_err();
    assert!(failure.to_string().starts_with("wrong result"), "{failure}");
}

#[test]
fn the_evaluator_knows_poison_and_undefined_behaviour() {
    let first_byte = |body| evaluate(Subject::named("armv8.0").unwrap(), &with_body(body)).map(|output| output[0]);
    assert_eq!(first_byte("%y = add i8 127, 1").unwrap(), Some(128));
    assert_eq!(first_byte("%y = add nsw i8 127, 1").unwrap(), None);
    for (body, cause) in [
        ("%y = sdiv i8 -128, -1", "a division is undefined"),
        ("%y = load i8, ptr null", "an access is out of bounds"),
        ("%y = shl i8 %x, 8\nswitch i8 %y, label %on []\non:", "poison decides what happens"),
        ("br label %on\non: br label %on\noff: %y = add i8 1, 1", "the program does not end"),
    ] {
        assert_eq!(first_byte(body).unwrap_err().0, cause);
    }
}

#[test]
fn a_saved_finding_fails_again() {
    let (folder, subject) = (tempfile::tempdir().unwrap(), Subject::named("sm_90").unwrap());
    let text = "define void @f(ptr %to) {\nindirectbr ptr %to, [label %end]\nend: ret void\n}\n".into();
    Case { subject, level: LEVELS[0], judge: Judge::Compiles, text }.save(folder.path()).unwrap();
    let path = folder.path().join(FOUND);
    let (is_clean, report) = fuzz(&["replay", path.to_str().unwrap()]);
    assert!(!is_clean && report.contains("indirectbr"), "{report}");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("indirectbr ptr %to, [label %end]", "br label %end"))
        .unwrap();
    assert_eq!(fuzz(&["replay", path.to_str().unwrap()]), (true, "no failure\n".into()));
}
