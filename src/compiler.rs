//! The way from input bytes to output bytes.

use std::num::NonZeroUsize;

use tercet_codegen::{Format, Settings, Steps};
use tercet_ir::{DataLayout, Module, Position};
use tercet_mir::text;

use crate::triple::{Architecture, implied_processor};
use crate::{Error, FileType, FramePointer, KernelResources, Language, OptLevel, Options, Point, Relocation};

/// A thread is started for no less input than this: below it, starting one costs more than it saves.
const BYTES_PER_THREAD: usize = 96 << 10;

/// Compiles modules with one set of options. It can be shared between threads.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    options: Options,
}

/// What comes of one module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Assembly text, an object file or machine IR.
    pub bytes: Vec<u8>,
    /// What [`Options::print_after_all`] and [`Options::time_passes`] ask for.
    pub log: String,
    /// What each kernel needs, if the output is AMDGPU code. For NVPTX, that is settled only when the PTX is assembled.
    pub kernels: Option<Vec<KernelResources>>,
}

impl Compiler {
    /// This costs nothing: the options are checked against each module that is compiled.
    pub fn new(options: Options) -> Self {
        Self { options }
    }

    /// Compiles one module of LLVM IR, as text or as bitcode, or a file of machine IR.
    ///
    /// A panic inside tercet, on any of its threads, comes back as an error that starts with `internal error`.
    pub fn compile(&self, input: &[u8]) -> Result<Output, Error> {
        Error::catch(input, || match self.options.language.unwrap_or_else(|| Language::of(input)) {
            Language::Ir => self.run(input, self.steps()),
            Language::Mir => self.resume(input),
        })
    }

    /// A table of the passes of the target that the options name.
    pub fn list_passes(&self) -> Result<String, Error> {
        let compiler = Self::new(Options { file_type: FileType::Assembly, ..self.options.clone() });
        let output = Error::catch(b"", || compiler.run(b"", Steps { list: true, ..Steps::default() }))?;
        Ok(String::from_utf8_lossy(&output.bytes).into())
    }

    fn resume(&self, input: &[u8]) -> tercet_ir::Result<Output> {
        let text = str::from_utf8(input).map_err(|error| {
            tercet_ir::Error::new("machine IR must be UTF-8 text").at(Position(error.valid_up_to() as u32))
        })?;
        let (module, steps) =
            (text::File::read(text)?.module(), Steps { machine_ir: Some(text.into()), ..self.steps() });
        tercet_codegen::distrusting(|| self.run(&module, steps))
    }

    fn run(&self, input: &[u8], steps: Steps) -> tercet_ir::Result<Output> {
        // Like llc, this lays memory out as the target does, whatever layout the module gives.
        let mut layout = |triple: &str, given: &str| {
            let architecture = Architecture::choose(&self.options, triple)?;
            DataLayout::parse(given).and_then(|_| DataLayout::parse(architecture.data_layout()))
        };
        let mut controls = String::new();
        let mut module = Module::read(input, &mut layout)?;
        let mut settings = self.settings(input.len(), steps);
        if settings.cpu.is_empty() {
            settings.cpu = implied_processor(&self.triple(&module)).unwrap_or_default();
        }
        if !self.options.libraries.is_empty() {
            crate::libraries::link(&mut module, &self.options, &settings, &mut controls)?;
        }
        let architecture = Architecture::choose(&self.options, &module.triple)?;
        let is_discarded_text = self.options.file_type == FileType::Null && !architecture.has_objects();
        let format = if is_discarded_text { Format::Text } else { settings.format };
        let compiled = architecture.compile(&module, &Settings { format, ..settings })?;
        let bytes = match self.options.file_type {
            FileType::Null => Vec::new(),
            _ if compiled.is_machine_ir => {
                [text::embed(input, &module, &self.triple(&module)).into_bytes(), compiled.bytes].concat()
            }
            _ => compiled.bytes,
        };
        Ok(Output { bytes, log: compiled.log, kernels: compiled.kernels })
    }

    /// The module's triple, as the options have changed it.
    fn triple(&self, module: &Module<'_>) -> String {
        let triple = self.options.triple.as_deref().unwrap_or(&module.triple);
        let (arch, rest) = triple.split_at(triple.find('-').unwrap_or(triple.len()));
        format!("{}{rest}", self.options.arch.as_deref().unwrap_or(arch))
    }

    fn steps(&self) -> Steps {
        let options = &self.options;
        let point = |point: &Point| match point.clone() {
            Point::Before(pass) => tercet_codegen::Point::Before(pass),
            Point::After(pass) => tercet_codegen::Point::After(pass),
        };
        Steps {
            only: options.run_passes.clone(),
            start: options.start.as_ref().map(point),
            stop: options.stop.as_ref().map(point),
            print: options.print.iter().map(point).collect(),
            print_before_all: options.print_before_all,
            print_after_all: options.print_after_all,
            printed_functions: options.print_functions.clone(),
            simplify: options.simplify_mir,
            ..Steps::default()
        }
    }

    fn settings(&self, input_bytes: usize, steps: Steps) -> Settings {
        let options = &self.options;
        let worthwhile = input_bytes / BYTES_PER_THREAD;
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(worthwhile);
        Settings {
            optimize: options.level != OptLevel::O0,
            format: if options.file_type == FileType::Assembly { Format::Text } else { Format::Object },
            loadable: options.file_type == FileType::Hsaco,
            contracts: !options.separate_multiply_add,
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
            steps,
            time_passes: options.time_passes,
            threads: options.threads.map_or_else(|| if worthwhile > 1 { cores() } else { 1 }, NonZeroUsize::get),
        }
    }
}
