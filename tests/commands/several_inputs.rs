//! Several inputs in one call, and what a terminal is shown.

use crate::sandbox::{MODULE, Sandbox, documented};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", MODULE);
    sandbox.write("b.ll", MODULE.replace('7', "8"));
    sandbox.write("bad.ll", MODULE.replace("ret", "rot"));
    sandbox
}

fn on_terminal(sandbox: &Sandbox, command: &str) -> String {
    sandbox.run(&format!("script --quiet --command '{command}' /dev/null"))
}

#[test]
fn each_has_its_own_output_and_its_own_error() {
    let sandbox = sandbox();
    let errors = sandbox.fail("tercet -j3 bad.ll a.ll absent.ll b.ll", "error");
    assert!(errors.starts_with("bad.ll:3:3: error: ") && errors.contains("^\nabsent.ll: error: "), "{errors}");
    sandbox.run("tercet a.ll -o - | cmp - a.s; tercet b.ll -o - | cmp - b.s; test ! -e bad.s");
    sandbox.fail("tercet a.ll b.ll -o c.s", "several inputs");
    sandbox.run("rm bad.ll; llvm-as-22 a.ll; llvm-as-22 b.ll");
    sandbox.run(&format!("{} test -f a.o -a -f b.o", documented("usage.md", "Several inputs")));
}

#[test]
fn only_a_terminal_has_progress_and_colours() {
    let sandbox = sandbox();
    let shown = on_terminal(&sandbox, "tercet a.ll b.ll");
    assert!(shown.contains("] 0/2") && shown.contains("#] 2/2") && shown.ends_with("\r\x1b[2K"), "{shown:?}");
    assert_eq!(on_terminal(&sandbox, "tercet a.ll") + &sandbox.run("tercet a.ll b.ll 2>&1"), "");
    for command in ["tercet bad.ll", "tercet-cc -c a.ll -mcmodel=tiny"] {
        assert!(on_terminal(&sandbox, command).contains("\x1b[31m\x1b[1merror:\x1b[0m"));
    }
    sandbox.write("bad.c", "int = 1;");
    for (flag, is_coloured) in [("", true), ("-fno-color-diagnostics", false)] {
        assert_eq!(on_terminal(&sandbox, &format!("tercet-cc -c bad.c {flag}")).contains('\x1b'), is_coloured);
    }
    let plain = sandbox.fail("tercet bad.ll", "error").replace('\n', "\r\n");
    for setting in ["NO_COLOR=1", "TERM=dumb"] {
        assert_eq!(on_terminal(&sandbox, &format!("{setting} tercet bad.ll")), plain);
    }
}

#[test]
fn the_help_fits_on_a_screen_and_names_real_flags() {
    let sandbox = sandbox();
    let (help, all) = (sandbox.run("tercet --help"), sandbox.run("tercet --help-all"));
    assert!(help.lines().count() <= 23 && help.lines().all(|line| line.len() < 80));
    for word in help.split([' ', '\n', '=', ',']).filter(|word| word.len() > 3 && word.starts_with('-')) {
        assert!(all.contains(&format!(" -{}", word.trim_start_matches('-'))), "{word}");
    }
}

#[test]
fn the_name_llc_changes_nothing() {
    let sandbox = sandbox();
    sandbox.run("ln -s real-tercet ../bin/llc");
    for line in ["a.ll -o -", "bad.ll", "-no-such-flag", "--version"] {
        let [ours, theirs] = ["tercet", "llc"].map(|name| sandbox.shell(&format!("{name} {line}")).output().unwrap());
        assert_eq!(ours, theirs);
    }
}
