//! Runs a kernel on an NVIDIA GPU, through the driver's library. Only `cargo xtask gpu` asks for this.
// A C library that is loaded at run time cannot be called in any other way.
#![allow(unsafe_code)]

use std::ffi::{CString, c_void};
use std::ptr;

use anyhow::{Context, Result, ensure};
use libloading::Library;

type Handle = *mut c_void;

/// Each call names a function of the driver's API, with arguments of the types that its header declares.
macro_rules! call {
    ($library:expr, $name:literal $(, $argument:expr => $ty:ty)*) => {{
        // SAFETY: the types are the function's own, and every pointer is to memory that outlives the call.
        let status = unsafe { $library.get::<unsafe extern "C" fn($($ty),*) -> i32>($name.as_bytes())?($($argument),*) };
        ensure!(status == 0, "{} fails with CUDA error {status}", $name);
    }};
}

/// Passes each buffer as a pointer, and gives what the kernel has left in them.
pub fn run(ptx: &[u8], kernel: &str, blocks: u32, threads: u32, mut buffers: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
    const STACK_LIMIT: i32 = 0;
    // SAFETY: the driver's library may be loaded at any time. It is never unloaded, as it starts threads.
    let driver = unsafe { Library::new("libcuda.so.1") }.context("cannot load NVIDIA's driver")?;
    let driver = std::mem::ManuallyDrop::new(driver);
    let (ptx, kernel, null) = (CString::new(ptx)?, CString::new(kernel)?, ptr::null_mut());
    let (mut device, mut context, mut module, mut function) = (0, null, null, null);
    call!(driver, "cuInit", 0 => u32);
    call!(driver, "cuDeviceGet", &mut device => *mut i32, 0 => i32);
    call!(driver, "cuCtxCreate_v2", &mut context => *mut Handle, 0 => u32, device => i32);
    let mut launch = || {
        // The driver cannot tell how much stack an indirect call needs.
        call!(driver, "cuCtxSetLimit", STACK_LIMIT => i32, 16 << 10 => usize);
        call!(driver, "cuModuleLoadData", &mut module => *mut Handle, ptx.as_ptr().cast() => *const u8);
        call!(driver, "cuModuleGetFunction", &mut function => *mut Handle, module => Handle, kernel.as_ptr().cast() => *const u8);
        let mut addresses = vec![0u64; buffers.len()];
        for (address, buffer) in addresses.iter_mut().zip(&buffers) {
            call!(driver, "cuMemAlloc_v2", address => *mut u64, buffer.len() => usize);
            call!(driver, "cuMemcpyHtoD_v2", *address => u64, buffer.as_ptr() => *const u8, buffer.len() => usize);
        }
        let parameters: Vec<*const u64> = addresses.iter().map(ptr::from_ref).collect();
        call!(driver, "cuLaunchKernel", function => Handle, blocks => u32, 1 => u32, 1 => u32, threads => u32, 1 => u32,
            1 => u32, 0 => u32, null => Handle, parameters.as_ptr() => *const *const u64, null => Handle);
        call!(driver, "cuCtxSynchronize");
        for (&address, buffer) in addresses.iter().zip(&mut buffers) {
            call!(driver, "cuMemcpyDtoH_v2", buffer.as_mut_ptr() => *mut u8, address => u64, buffer.len() => usize);
        }
        Ok(())
    };
    let launched = launch();
    call!(driver, "cuCtxDestroy_v2", context => Handle);
    launched.map(|()| buffers)
}
