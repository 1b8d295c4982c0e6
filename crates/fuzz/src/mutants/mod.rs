//! Damaged copies of good files, and how each form of file is offered to its parser.

mod mutate;
mod originals;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use tercet::{Compiler, FileType, Language, OptLevel, Options};
use tercet_ir::{Body, DataLayout, Decoder, GlobalId, Module};
use tercet_sim::{Argument, Launch};

pub use originals::original;

use crate::program::{INPUT_BYTES, OUTPUT_BYTES};
use crate::subject::Subject;

/// The name of the kernel in code for the simulator.
const KERNEL: &str = "subject";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Text,
    Bitcode,
    MachineIr,
    /// IR text, of which only the strings of assembly change.
    InlineAsm,
    Ptx,
    CodeObject,
}

/// What has come of an input, if it is no finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Accepted,
    Refused,
}

impl Form {
    const ALL: [Self; 6] = [Self::Text, Self::Bitcode, Self::MachineIr, Self::InlineAsm, Self::Ptx, Self::CodeObject];

    pub fn extension(self) -> &'static str {
        ["ll", "bc", "mir", "asm.ll", "ptx", "hsaco"][self as usize]
    }

    /// By a name such as `found.asm.ll`.
    pub fn of_file(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().rfind(|form| name.ends_with(&format!(".{}", form.extension())));
        found.with_context(|| format!("{name} must end in one of: {}", Self::ALL.map(Self::extension).join(", ")))
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Bitcode | Self::CodeObject)
    }

    /// The donor is another file of this form, from which pieces are taken.
    pub fn mutant(self, original: &[u8], donor: &[u8], seed: u64) -> Vec<u8> {
        let mutate = match self {
            Self::Bitcode | Self::CodeObject => mutate::bits,
            Self::InlineAsm => mutate::assembly,
            Self::Text | Self::MachineIr | Self::Ptx => mutate::text,
        };
        let (mut bytes, rng) = (original.to_vec(), &mut Rng::with_seed(seed));
        for _ in 0..[1, 1, 1, 2, 2, 4][rng.usize(..6)] {
            mutate(&mut bytes, donor, rng);
        }
        bytes
    }

    /// An error is a finding.
    pub fn offer(self, subject: &Subject, input: &[u8]) -> Result<Ending> {
        let work = || match self {
            Self::Text | Self::Bitcode => {
                read_every_body(input);
                compile_both_ways(subject, input)
            }
            Self::InlineAsm => compile_both_ways(subject, input),
            Self::MachineIr => resume(subject, input),
            Self::Ptx | Self::CodeObject => Ok(simulate(input)),
        };
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            bail!("internal error: {}", cause.unwrap_or_default())
        })
    }
}

/// The compiler stops at the first body that its target cannot take.
fn read_every_body(input: &[u8]) {
    let Ok(module) = Module::read(input, &mut |_, layout| DataLayout::parse(layout)) else { return };
    let (mut decoder, mut body) = (Decoder::new(true), Body::default());
    for (id, global) in (0..).zip(&module.globals) {
        if global.function().is_some_and(|function| function.body.is_some()) {
            _ = module.decode(GlobalId(id), &mut decoder, &mut body);
        }
    }
}

/// An error with any of the `faults` in it is tercet's own.
fn compile(options: Options, input: &[u8], faults: &[&str]) -> Result<Ending> {
    match Compiler::new(options).compile(input) {
        Ok(_) => Ok(Ending::Accepted),
        Err(error) if faults.iter().any(|fault| error.message().contains(fault)) => Err(error.into()),
        Err(_) => Ok(Ending::Refused),
    }
}

fn compile_both_ways(subject: &Subject, input: &[u8]) -> Result<Ending> {
    const FAULTS: &[&str] = &["internal error", "bad machine code", "bad register allocation"];
    let [mut optimized, mut quick] = [OptLevel::O2, OptLevel::O0].map(|level| subject.options(level));
    (optimized.language, quick.language) = (Some(Language::Ir), Some(Language::Ir));
    quick.file_type = FileType::Assembly;
    match compile(optimized, input, FAULTS)? {
        Ending::Accepted => compile(quick, input, FAULTS),
        Ending::Refused => Ok(Ending::Refused),
    }
}

/// The reader, the verifier and the printer must take anything. A pass may give up on machine IR that breaks a rule
/// which the verifier does not know, but it must end.
fn resume(subject: &Subject, input: &[u8]) -> Result<Ending> {
    const GIVES_UP: &str = "a pass cannot take";
    let mut whole = subject.options(OptLevel::O2);
    whole.language = Some(Language::Mir);
    let mut reading = whole.clone();
    (reading.run_passes, reading.file_type) = (vec!["none".into()], FileType::Assembly);
    match compile(reading, input, &["internal error", GIVES_UP])? {
        Ending::Accepted => match compile(whole, input, &["internal error"]) {
            Err(error) if error.to_string().contains(GIVES_UP) => Ok(Ending::Refused),
            ending => ending,
        },
        Ending::Refused => Ok(Ending::Refused),
    }
}

fn simulate(input: &[u8]) -> Ending {
    const THREADS: usize = 2;
    let Ok(program) = tercet_sim::Program::load(input) else { return Ending::Refused };
    let mut launch = Launch::new(KERNEL, [1, 1, 1], [THREADS as u32, 1, 1]);
    launch.max_steps = 5000;
    let mut buffers = [vec![0x41; THREADS * INPUT_BYTES], vec![0; THREADS * OUTPUT_BYTES]].map(Argument::Buffer);
    // Most damage shows as an error of the run, which is as good an ending as any.
    _ = program.run_with_output(&launch, &mut buffers, &mut io::sink());
    if program.undecoded().is_empty() { Ending::Accepted } else { Ending::Refused }
}
