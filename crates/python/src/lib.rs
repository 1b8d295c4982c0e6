//! `tercet._native`, which passes plain values between Python and the libraries. `python/tercet` is the interface.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tercet::{Compiler, KernelResources, Options};
use tercet_sim::{Argument, Launch, Program};

pyo3::import_exception!(tercet, Error);

type Compiled<'py> = (Vec<u8>, String, Option<Vec<Bound<'py, PyDict>>>);

fn raise(error: tercet::Error) -> PyErr {
    Error::new_err((error.message().to_owned(), error.line(), error.column()))
}

fn report<'py>(python: Python<'py>, kernel: &KernelResources) -> PyResult<Bound<'py, PyDict>> {
    let report = PyDict::new(python);
    report.set_item("name", &kernel.name)?;
    kernel.counts().try_for_each(|(key, count)| report.set_item(key, count))?;
    report.set_item("dynamic_stack", kernel.dynamic_stack)?;
    report.set_item("limited_by", kernel.limited_by.name())?;
    Ok(report)
}

#[pyfunction]
fn compile<'py>(
    python: Python<'py>,
    source: &[u8],
    libraries: Vec<Vec<u8>>,
    flags: Vec<(String, String)>,
) -> PyResult<Compiled<'py>> {
    let mut options = Options::default();
    options.libraries = libraries.into_iter().map(Into::into).collect();
    flags.iter().try_for_each(|(name, value)| options.set(name, value)).map_err(raise)?;
    let output = python.detach(|| Compiler::new(options).compile(source)).map_err(raise)?;
    let kernels = output.kernels.map(|kernels| kernels.iter().map(|kernel| report(python, kernel)).collect());
    Ok((output.bytes, output.log, kernels.transpose()?))
}

/// Each argument comes with whether it is a buffer. Gives the buffers' new contents, and the counts of the run.
#[pyfunction]
fn simulate(
    python: Python<'_>,
    code: &[u8],
    launch: (String, [u32; 3], [u32; 3], u32, u64),
    arguments: Vec<(Vec<u8>, bool)>,
    print: &Bound<'_, PyAny>,
) -> PyResult<(Vec<Vec<u8>>, [u64; 4])> {
    let (kernel, grid, block, shared_bytes, max_steps) = launch;
    let launch = Launch { kernel, grid, block, shared_bytes, max_steps };
    let argument = |(bytes, is_buffer)| if is_buffer { Argument::Buffer(bytes) } else { Argument::Bytes(bytes) };
    let mut arguments: Vec<_> = arguments.into_iter().map(argument).collect();
    let mut printed = Vec::new();
    let ran = python.detach(|| Program::load(code)?.run_with_output(&launch, &mut arguments, &mut printed));
    if !printed.is_empty() {
        print.call1((String::from_utf8_lossy(&printed),))?;
    }
    let stats = ran.map_err(|error| Error::new_err((error.message, error.line)))?;
    let buffers = arguments.iter().filter_map(Argument::buffer).map(Vec::from).collect();
    Ok((buffers, [stats.instructions, stats.lane_instructions, stats.cycles, stats.stall_cycles]))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(compile, module)?)?;
    module.add_function(wrap_pyfunction!(simulate, module)?)
}
