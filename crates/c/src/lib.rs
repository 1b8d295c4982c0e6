//! The functions of `include/tercet.h`, which documents them.
//!
//! The header's objects arrive as references and boxes, so the caller upholds their rules: each pointer is null, or
//! came from this library and has not been freed. Nothing unwinds: `Compiler::compile` catches panics, and the rest has
//! none.

#![allow(unsafe_code, reason = "C calls by unmangled names, and passes raw memory")]

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use tercet::{Compiler, KernelResources, Options};

struct Output {
    /// With a zero byte at the end.
    bytes: Vec<u8>,
    log: CString,
    kernels: Vec<(CString, KernelResources)>,
}

struct Error {
    message: CString,
    line: usize,
    column: usize,
}

impl From<tercet::Error> for Box<Error> {
    fn from(error: tercet::Error) -> Self {
        let (line, column) = (error.line().unwrap_or(0), error.column().unwrap_or(0));
        Self::new(Error { message: c_string(error.message()), line, column })
    }
}

fn misuse(argument: &str, fault: &str) -> Box<Error> {
    Box::new(Error { message: c_string(&format!("the argument `{argument}` is {fault}")), line: 0, column: 0 })
}

fn needed<T>(argument: &str, pointer: Option<T>) -> Result<T, Box<Error>> {
    pointer.ok_or_else(|| misuse(argument, "NULL"))
}

fn error_of(work: impl FnOnce() -> Result<(), Box<Error>>) -> Option<Box<Error>> {
    work().err()
}

/// A name from the input may hold a zero byte, which is spelled as in IR.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\00")).unwrap_or_default()
}

/// # Safety
/// The pointer is null, or leads to a string that ends with a zero byte and does not change during `'a`.
unsafe fn text<'a>(argument: &str, pointer: *const c_char) -> Result<&'a str, Box<Error>> {
    // SAFETY: the pointer is not null, and the caller promises the rest.
    let string = needed(argument, (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }))?;
    string.to_str().map_err(|_| misuse(argument, "not UTF-8"))
}

/// # Safety
/// The pointer is null, or leads to `size` bytes that do not change during `'a`.
unsafe fn bytes<'a>(argument: &str, pointer: *const u8, size: usize) -> Result<&'a [u8], Box<Error>> {
    match size {
        0 => Ok(&[]),
        // SAFETY: the pointer is not null, and the caller promises the rest.
        _ => needed(argument, (!pointer.is_null()).then(|| unsafe { slice::from_raw_parts(pointer, size) })),
    }
}

#[unsafe(no_mangle)]
extern "C" fn tercet_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
extern "C" fn tercet_options_new() -> Box<Options> {
    Box::default()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tercet_options_set(
    options: Option<&mut Options>,
    name: *const c_char,
    value: *const c_char,
) -> Option<Box<Error>> {
    error_of(|| {
        // SAFETY: the caller passes C strings.
        let (name, value) = unsafe { (text("name", name)?, text("value", value)?) };
        Ok(needed("options", options)?.set(name, value)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tercet_options_link_bitcode(
    options: Option<&mut Options>,
    library: *const u8,
    size: usize,
) -> Option<Box<Error>> {
    error_of(|| {
        // SAFETY: the caller passes `size` bytes.
        let library = unsafe { bytes("library", library, size)? };
        needed("options", options)?.libraries.push(library.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tercet_options_free(_: Option<Box<Options>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn tercet_compile(
    options: Option<&Options>,
    input: *const u8,
    size: usize,
    output: Option<&mut MaybeUninit<Option<Box<Output>>>>,
) -> Option<Box<Error>> {
    error_of(|| {
        let output = needed("output", output)?.write(None);
        // SAFETY: the caller passes `size` bytes.
        let input = unsafe { bytes("input", input, size)? };
        let mut compiled = Compiler::new(needed("options", options)?.clone()).compile(input)?;
        compiled.bytes.push(0);
        let kernels = compiled.kernels.into_iter().flatten().map(|kernel| (c_string(&kernel.name), kernel)).collect();
        *output = Some(Box::new(Output { bytes: compiled.bytes, log: c_string(&compiled.log), kernels }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tercet_output_bytes(output: Option<&Output>) -> *const c_char {
    output.map_or(c"".as_ptr(), |output| output.bytes.as_ptr().cast())
}

#[unsafe(no_mangle)]
extern "C" fn tercet_output_size(output: Option<&Output>) -> usize {
    output.map_or(0, |output| output.bytes.len() - 1)
}

#[unsafe(no_mangle)]
extern "C" fn tercet_output_log(output: Option<&Output>) -> *const c_char {
    output.map_or(c"", |output| &output.log).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn tercet_output_kernel(output: Option<&Output>, kernel: usize) -> *const c_char {
    output.and_then(|output| output.kernels.get(kernel)).map_or(ptr::null(), |(name, _)| name.as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tercet_output_resource(
    output: Option<&Output>,
    kernel: usize,
    key: *const c_char,
    value: Option<&mut MaybeUninit<u64>>,
) -> bool {
    // SAFETY: the caller passes a C string.
    let Ok(key) = (unsafe { text("key", key) }) else { return false };
    let Some((_, kernel)) = output.and_then(|output| output.kernels.get(kernel)) else { return false };
    let found = kernel.counts().chain([("dynamic_stack", kernel.dynamic_stack.into())]).find(|count| count.0 == key);
    found.zip(value).map(|((_, count), value)| value.write(count)).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn tercet_output_free(_: Option<Box<Output>>) {}

#[unsafe(no_mangle)]
extern "C" fn tercet_error_message(error: Option<&Error>) -> *const c_char {
    error.map_or(c"", |error| &error.message).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn tercet_error_line(error: Option<&Error>) -> usize {
    error.map_or(0, |error| error.line)
}

#[unsafe(no_mangle)]
extern "C" fn tercet_error_column(error: Option<&Error>) -> usize {
    error.map_or(0, |error| error.column)
}

#[unsafe(no_mangle)]
extern "C" fn tercet_error_free(_: Option<Box<Error>>) {}
