//! Links the commands so that they start sooner. Most of a small kernel's time is the start of its process.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") != "linux" || target("ENV") != "gnu" || target("FEATURE").contains("crt-static") {
        return;
    }
    if let Some(script) = layout_script() {
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    // At a fixed address, the loader need not touch every page of the tables.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    match static_libraries() {
        Some(folder) => {
            println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
            println!("cargo::rustc-link-arg-bins=-static");
        }
        // With the unwinder inside, there is one library less to load.
        None => println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state"),
    }
}

/// A folder in which each shared library that rustc asks for is a script that names the static ones, if this machine
/// has them. Cargo has no way to ask for `crt-static` for binaries alone.
fn static_libraries() -> Option<PathBuf> {
    let folder = trial_folder()?;
    let find = |name: &str| {
        let output = Command::new("cc").arg(format!("-print-file-name={name}")).output().ok()?;
        let path = String::from_utf8(output.stdout).ok()?.trim_end().to_owned();
        path.starts_with('/').then(|| format!("\"{path}\""))
    };
    let archives: Option<Vec<_>> = ["libc.a", "libm.a", "libgcc_eh.a", "libgcc.a"].into_iter().map(find).collect();
    let script = format!("GROUP({})\n", archives?.join(" "));
    for name in ["c", "m", "gcc_s", "pthread", "dl", "rt", "util"] {
        fs::write(folder.join(format!("lib{name}.so")), &script).ok()?;
    }
    // Before glibc 2.34, threads and the like were libraries of their own; those machines fail this trial.
    links(&folder, &["-static", "-nodefaultlibs", "-L.", "-Wl,-Bdynamic", "-lc"]).then_some(folder)
}

/// A linker script that puts side by side the functions that usual compiles run. Scattered, they take twice the page
/// faults. The patterns fit any way of mangling names.
fn layout_script() -> Option<PathBuf> {
    let folder = trial_folder().filter(|_| env::var("PROFILE").is_ok_and(|profile| profile == "release"))?;
    let mut script = "SECTIONS { .text.usual : {\n".to_owned();
    for (path, names) in include_str!("hot-functions.txt").lines().filter_map(|line| line.split_once(": ")) {
        let path = path.replace(' ', "*");
        // A mangled name has its length before it, but a type argument need not.
        let pattern = |name: &str| match name.starts_with(char::is_uppercase) {
            true => format!(".text.*{path}*{name}*"),
            false => format!(".text.*{path}*{}{name}*", name.len()),
        };
        let patterns: Vec<_> = names.split(' ').map(pattern).collect();
        writeln!(script, "*({})", patterns.join(" ")).ok()?;
    }
    fs::write(folder.join("layout.ld"), script + "} } INSERT BEFORE .text;\n").ok()?;
    links(&folder, &["-Tlayout.ld"]).then(|| folder.join("layout.ld"))
}

/// Where to try the linker out, unless the build has a linker or flags of its own.
fn trial_folder() -> Option<PathBuf> {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let is_usual = env::var("HOST") == env::var("TARGET") && env::var_os("RUSTC_LINKER").is_none() && flags.is_empty();
    env::var_os("OUT_DIR").filter(|_| is_usual).map(PathBuf::from)
}

fn links(folder: &Path, flags: &[&str]) -> bool {
    let source =
        "#include <pthread.h>\nint main(int count, char **words) { return pthread_join(count, 0) + !words; }\n";
    let mut trial = Command::new("cc");
    trial.args(["trial.c", "-o", "trial"]).args(flags).current_dir(folder);
    fs::write(folder.join("trial.c"), source).is_ok() && trial.output().is_ok_and(|output| output.status.success())
}
