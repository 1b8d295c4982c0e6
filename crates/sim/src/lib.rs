//! Runs GPU kernels on the CPU, and stops at the first thing that a GPU would leave undefined.
//!
//! It shares no code with the compiler's passes, so that it can judge their output.
//!
//! ```
//! use tercet_sim::{Argument, Launch, Program};
//!
//! let program = Program::load(b"
//!     .version 7.0
//!     .target sm_70
//!     .address_size 64
//!     .entry count(.param .u64 counter) {
//!         .reg .b64 %address;
//!         ld.param.u64 %address, [counter];
//!         red.global.add.u32 [%address], 1;
//!         ret;
//!     }")?;
//! let mut arguments = [Argument::Buffer(vec![0; 4])];
//! let stats = program.run(&Launch::new("count", [2, 1, 1], [40, 1, 1]), &mut arguments)?;
//! assert_eq!(arguments[0].buffer(), Some(&[80, 0, 0, 0][..]));
//! assert_eq!(stats.instructions, 12);
//! # Ok::<(), tercet_sim::Error>(())
//! ```

#![warn(missing_docs)]

mod amdgpu;
mod error;
mod float;
mod launch;
mod memory;
mod ptx;

use std::io::{self, Write};

pub use error::Error;
pub use launch::{Argument, Launch, Stats};

/// Decoded GPU code, which can be launched any number of times.
pub struct Program(Code);

enum Code {
    Ptx(ptx::Module),
    Amdgpu(amdgpu::Module),
}

impl Program {
    /// Decodes `code`, whose kind is told from its content.
    pub fn load(code: &[u8]) -> Result<Self, Error> {
        if code.starts_with(b"\x7fELF") {
            return amdgpu::load(code).map(|module| Self(Code::Amdgpu(module))).map_err(Error::new);
        }
        ptx::load(&String::from_utf8_lossy(code)).map(|module| Self(Code::Ptx(module)))
    }

    /// Runs a kernel with fresh module variables. What it prints goes to standard output.
    ///
    /// On success, each [`Argument::Buffer`] holds what the kernel left in it; on an error it is unchanged.
    pub fn run(&self, launch: &Launch, arguments: &mut [Argument]) -> Result<Stats, Error> {
        self.run_with_output(launch, arguments, &mut io::stdout())
    }

    /// Like [`run`](Self::run), but what the kernel prints goes to `output`.
    pub fn run_with_output(
        &self,
        launch: &Launch,
        arguments: &mut [Argument],
        output: &mut dyn Write,
    ) -> Result<Stats, Error> {
        launch.check()?;
        match &self.0 {
            Code::Ptx(module) => ptx::run(module, launch, arguments, output),
            Code::Amdgpu(module) => amdgpu::run(module, launch, arguments).map_err(Error::new),
        }
    }

    /// The instructions that could not be decoded. Each stops a run only when a thread reaches it.
    pub fn undecoded(&self) -> Vec<Error> {
        match &self.0 {
            Code::Ptx(module) => module.undecoded(),
            Code::Amdgpu(module) => module.undecoded().into_iter().map(Error::new).collect(),
        }
    }
}
