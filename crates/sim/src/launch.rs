//! What goes into a run and what comes out, for any kind of code.

use crate::Error;

const MAX_BLOCK_THREADS: u128 = 1024;
const MAX_SHARED_BYTES: u32 = 228 << 10;

/// Which kernel to run, and on how many threads.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The kernel's name in the code.
    pub kernel: String,
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory for each block.
    pub shared_bytes: u32,
    /// The greatest [`Stats::instructions`] that is not an error.
    pub max_steps: u64,
}

impl Launch {
    /// A launch with no dynamic shared memory and a limit of a billion steps.
    pub fn new(kernel: impl Into<String>, grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { kernel: kernel.into(), grid, block, shared_bytes: 0, max_steps: 1_000_000_000 }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.grid.contains(&0) || self.block.contains(&0) {
            return Err(Error::new("each extent of the grid and of the block must be at least 1"));
        }
        if self.block.map(u128::from).iter().product::<u128>() > MAX_BLOCK_THREADS {
            return Err(Error::new(format!("a block has at most {MAX_BLOCK_THREADS} threads")));
        }
        if self.shared_bytes > MAX_SHARED_BYTES {
            return Err(Error::new(format!("a block has at most {MAX_SHARED_BYTES} bytes of shared memory")));
        }
        Ok(())
    }

    pub(crate) fn block_threads(&self) -> u32 {
        self.block.iter().product()
    }

    /// The coordinates of a block's `number`th thread.
    pub(crate) fn thread_index(&self, number: u32) -> [u32; 3] {
        let [width, height, _] = self.block;
        [number % width, number / width % height, number / (width * height)]
    }
}

/// The value of a kernel's parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// A 32-bit integer, or a narrower one if the parameter is narrower and the value fits.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
    /// A `float`.
    F32(f32),
    /// A `double`.
    F64(f64),
    /// The bytes of a parameter of any type, such as a structure.
    Bytes(Vec<u8>),
    /// A pointer to global memory with these contents.
    Buffer(Vec<u8>),
}

impl Argument {
    /// The contents, if this is a buffer.
    pub fn buffer(&self) -> Option<&[u8]> {
        if let Self::Buffer(bytes) = self { Some(bytes) } else { None }
    }
}

/// How much work a run did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Instructions issued: one for all the lanes of a warp that are at it together.
    pub instructions: u64,
    /// The same instructions, counted once for each of those lanes.
    pub lane_instructions: u64,
    /// For AMDGPU, an estimate of the cycles that each wave would take with a SIMD to itself, summed over the waves.
    pub cycles: u64,
    /// Those of the cycles in which the wave issued nothing, or only `s_nop`.
    pub stall_cycles: u64,
}
