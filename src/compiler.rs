//! The way from input bytes to output bytes.

use std::num::NonZeroUsize;

use tercet_codegen::{Format, Settings};
use tercet_ir::{DataLayout, Module};

use crate::triple::Architecture;
use crate::{Error, FileType, FramePointer, OptLevel, Options, Relocation};

/// A thread is started for no less input than this: below it, starting one costs more than it saves.
const BYTES_PER_THREAD: usize = 96 << 10;

/// Compiles modules with one set of options. It can be shared between threads.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    options: Options,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Assembly text or an object file.
    pub bytes: Vec<u8>,
    /// What [`Options::print_after_all`] and [`Options::time_passes`] ask for.
    pub log: String,
}

impl Compiler {
    pub fn new(options: Options) -> Self {
        Self { options }
    }

    /// Compiles one module of LLVM IR, as text or as bitcode.
    pub fn compile(&self, input: &[u8]) -> Result<Output, Error> {
        self.run(input).map_err(Error)
    }

    fn run(&self, input: &[u8]) -> tercet_ir::Result<Output> {
        // Like llc, this lays memory out as the target does, whatever layout the module gives.
        let mut layout = |triple: &str, given: &str| {
            let architecture = Architecture::choose(&self.options, triple)?;
            DataLayout::parse(given).and_then(|_| DataLayout::parse(architecture.data_layout()))
        };
        let module = Module::read(input, &mut layout)?;
        let settings = self.settings(input.len());
        let compiled = match Architecture::choose(&self.options, &module.triple)? {
            Architecture::AArch64 if settings.loadable => {
                return Err(tercet_ir::Error::new("-filetype=hsaco is for AMDGPU; use -filetype=obj"));
            }
            Architecture::AArch64 => tercet_aarch64::compile(&module, &settings)?,
            Architecture::Nvptx { opencl, .. } => tercet_nvptx::compile(&module, &settings, opencl)?,
        };
        let bytes = if self.options.file_type == FileType::Null { Vec::new() } else { compiled.bytes };
        Ok(Output { bytes, log: compiled.log })
    }

    fn settings(&self, input_bytes: usize) -> Settings {
        let options = &self.options;
        let worthwhile = input_bytes / BYTES_PER_THREAD;
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(worthwhile);
        Settings {
            optimize: options.level != OptLevel::O0,
            format: if options.file_type == FileType::Assembly { Format::Text } else { Format::Object },
            loadable: options.file_type == FileType::Hsaco,
            code_object_version: options.code_object_version,
            pic: options.relocation == Some(Relocation::Pic),
            function_sections: options.function_sections,
            data_sections: options.data_sections,
            frame_pointer: match options.frame_pointer {
                None | Some(FramePointer::None) => tercet_codegen::FramePointer::None,
                Some(FramePointer::NonLeaf) => tercet_codegen::FramePointer::NonLeaf,
                Some(FramePointer::All) => tercet_codegen::FramePointer::All,
            },
            cpu: options.cpu.clone().unwrap_or_default(),
            features: options.features.clone(),
            verify: options.verify,
            print_after_all: options.print_after_all,
            time_passes: options.time_passes,
            threads: options.threads.map_or_else(|| if worthwhile > 1 { cores() } else { 1 }, NonZeroUsize::get),
        }
    }
}
