//! Links the commands so that they start sooner. Most of a small kernel's time is the start of its process.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") != "linux" || target("ENV") != "gnu" || target("FEATURE").contains("crt-static") {
        return;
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
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let is_usual = env::var("HOST") == env::var("TARGET") && env::var_os("RUSTC_LINKER").is_none() && flags.is_empty();
    let find = |name: &str| {
        let output = Command::new("cc").arg(format!("-print-file-name={name}")).output().ok()?;
        let path = String::from_utf8(output.stdout).ok()?.trim_end().to_owned();
        (is_usual && path.starts_with('/')).then(|| format!("\"{path}\""))
    };
    let archives: Option<Vec<_>> = ["libc.a", "libm.a", "libgcc_eh.a", "libgcc.a"].into_iter().map(find).collect();
    let (script, folder) = (format!("GROUP({})\n", archives?.join(" ")), PathBuf::from(env::var_os("OUT_DIR")?));
    for name in ["c", "m", "gcc_s", "pthread", "dl", "rt", "util"] {
        fs::write(folder.join(format!("lib{name}.so")), &script).ok()?;
    }
    // Before glibc 2.34, threads and the like were libraries of their own; those machines fail this trial.
    let source =
        "#include <pthread.h>\nint main(int count, char **words) { return pthread_join(count, 0) + !words; }\n";
    fs::write(folder.join("trial.c"), source).ok()?;
    let trial = ["trial.c", "-o", "trial", "-static", "-nodefaultlibs", "-L.", "-Wl,-Bdynamic", "-lc"];
    Command::new("cc").args(trial).current_dir(&folder).output().ok()?.status.success().then_some(folder)
}
