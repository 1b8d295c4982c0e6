//! The outside tools, and how to get those that are missing.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{read, run, workspace};

pub struct Tool {
    /// A program on the `PATH`, an absolute path, or a path within a package of PyPI, that shows the tool to be
    /// installed.
    sign: &'static str,
    source: Source,
}

enum Source {
    Debian(&'static str),
    Rustup(&'static str),
    /// The standard library for the target that is the sign.
    RustTarget,
    /// A package of PyPI, and the folder of the workspace that it goes into.
    PyPi(&'static str, &'static str),
    PyPiWithDependencies(&'static str, &'static str),
}

const fn tool(sign: &'static str, source: Source) -> Tool {
    Tool { sign, source }
}

use Source::{Debian, PyPi, PyPiWithDependencies, RustTarget, Rustup};

/// What builds and runs programs for AArch64.
pub const FOR_PROGRAMS: &[Tool] = &[
    tool("llc-22", Debian("llvm-22")),
    tool("clang-22", Debian("clang-22")),
    tool("qemu-aarch64", Debian("qemu-user")),
    tool("aarch64-linux-gnu-gcc", Debian("gcc-aarch64-linux-gnu")),
    tool("aarch64-linux-gnu-g++", Debian("g++-aarch64-linux-gnu")),
    tool("/usr/aarch64-linux-gnu/include/stdio.h", Debian("libc6-dev-arm64-cross")),
];

/// What assembles PTX. CUDA 12 no longer takes 32-bit addresses.
pub const FOR_PTX: &[Tool] = &[
    tool("pip3", Debian("python3-pip")),
    tool(PTXAS, PyPi("nvidia-cuda-nvcc-cu12==12.9.86", CUDA_12)),
    tool(PTXAS, PyPi("nvidia-cuda-nvcc-cu11==11.8.89", "target/tools/cuda-11")),
];
pub const CUDA_12: &str = "target/tools/cuda-12";
pub const PTXAS: &str = "nvidia/cuda_nvcc/bin/ptxas";

pub const FOR_CHECKS: &[Tool] = &[
    tool("FileCheck-22", Debian("llvm-22-tools")),
    tool("ld.lld-22", Debian("lld-22")),
    tool("gdb-multiarch", Debian("gdb-multiarch")),
];

pub const FOR_LINTS: &[Tool] = &[tool("cargo-fmt", Rustup("rustfmt")), tool("cargo-clippy", Rustup("clippy"))];

/// What drives `tercet-cc` and `tercet-rustc` in their tests.
pub const FOR_BUILD_SYSTEMS: &[Tool] = &[
    tool("make", Debian("make")),
    tool("cmake", Debian("cmake")),
    tool("ccache", Debian("ccache")),
    tool("distccd", Debian("distcc")),
    tool("script", Debian("bsdutils")),
    tool("aarch64-unknown-linux-gnu", RustTarget),
];

pub const FOR_FUZZING: &[Tool] = &[
    tool("csmith", Debian("csmith")),
    tool("/usr/include/csmith/csmith.h", Debian("libcsmith-dev")),
    tool("prlimit", Debian("util-linux")),
];

/// The GPU front ends, and what runs and checks their tests.
pub const FOR_FRONT_ENDS: &[Tool] = &[
    tool("pip3", Debian("python3-pip")),
    tool("triton-3.9.0.dist-info/RECORD", PyPi("triton==3.9.0", PYTHON_PACKAGES)),
    tool("tinygrad-0.14.0.dist-info/RECORD", PyPi("tinygrad==0.14.0", PYTHON_PACKAGES)),
    tool("numpy-2.4.6.dist-info/RECORD", PyPi("numpy==2.4.6", PYTHON_PACKAGES)),
    tool("pytest-9.2.0.dist-info/RECORD", PyPiWithDependencies("pytest==9.2.0", PYTHON_PACKAGES)),
    tool("execnet-2.1.2.dist-info/RECORD", PyPi("execnet==2.1.2", PYTHON_PACKAGES)),
    tool("pytest_xdist-3.9.0.dist-info/RECORD", PyPi("pytest-xdist==3.9.0", PYTHON_PACKAGES)),
    tool("bin/ruff", PyPi("ruff==0.17.8", RUFF)),
    tool("bin/mypy", PyPiWithDependencies("mypy==2.5.0", MYPY)),
];
pub const PYTHON_PACKAGES: &str = "target/tools/front-ends";
pub const RUFF: &str = "target/tools/ruff";
pub const MYPY: &str = "target/tools/mypy";

pub const FOR_TESTS: &[&[Tool]] = &[FOR_PROGRAMS, FOR_PTX, FOR_CHECKS, FOR_BUILD_SYSTEMS, FOR_FUZZING, FOR_FRONT_ENDS];

pub const FOR_TRACING: &[Tool] = &[tool("valgrind", Debian("valgrind"))];

pub const FOR_DIST: &[Tool] =
    &[tool("git", Debian("git")), tool("/usr/share/doc/python3-venv", Debian("python3-venv"))];

impl Tool {
    fn is_installed(&self) -> bool {
        match self.source {
            // rustup puts a proxy on the `PATH` even for a component that it lacks.
            Rustup(_) => Command::new(self.sign).arg("--version").output().is_ok_and(|ran| ran.status.success()),
            RustTarget => read(Command::new("rustc").args(["--print", "target-libdir", "--target", self.sign]))
                .is_ok_and(|folder| Path::new(folder.trim()).is_dir()),
            PyPi(_, folder) | PyPiWithDependencies(_, folder) => workspace().join(folder).join(self.sign).is_file(),
            Debian(_) if Path::new(self.sign).is_absolute() => Path::new(self.sign).exists(),
            Debian(_) => env::split_paths(&env::var_os("PATH").unwrap_or_default())
                .any(|folder| folder.join(self.sign).is_file()),
        }
    }
}

pub fn install_missing(groups: &[&[Tool]]) -> Result<()> {
    let tools = groups.iter().copied().flatten();
    let mut packages = Vec::new();
    for tool in tools.clone().filter(|tool| !tool.is_installed()) {
        match tool.source {
            Debian(package) => packages.push(package),
            PyPi(..) | PyPiWithDependencies(..) => {}
            RustTarget => run(Command::new("rustup").args(["target", "add", tool.sign]))?,
            Rustup(component) => run(Command::new("rustup").args(["component", "add", component]))?,
        }
    }
    if !packages.is_empty() {
        install_from_debian(&packages).with_context(|| format!("cannot install {}", packages.join(", ")))?;
    }
    for tool in tools {
        if let PyPi(package, folder) | PyPiWithDependencies(package, folder) = tool.source
            && !tool.is_installed()
        {
            run(Command::new("pip3")
                .args(["install", "--quiet", "--no-compile", "--upgrade", package, "--target"])
                .arg(workspace().join(folder))
                .args(matches!(tool.source, PyPi(..)).then_some("--no-deps")))?;
        }
        ensure!(tool.is_installed(), "{} is still missing after its package was installed", tool.sign);
    }
    Ok(())
}

fn install_from_debian(packages: &[&str]) -> Result<()> {
    eprintln!("Installing {}", packages.join(", "));
    let is_root = read(Command::new("id").arg("-u"))?.trim() == "0";
    let apt_get = |arguments: &[&str]| {
        let words = ["sudo", "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"];
        let words = &words[usize::from(is_root)..];
        run(Command::new(words[0]).args(&words[1..]).args(arguments))
    };
    apt_get(&["update"])?;
    apt_get(&[&["install", "--no-install-recommends"], packages].concat())
}
