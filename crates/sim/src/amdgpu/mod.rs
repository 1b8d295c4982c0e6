//! AMDGPU: a linked code object is loaded, and its machine code is decoded into `step`s as waves reach them.

mod access;
mod arithmetic;
mod descriptor;
mod dispatch;
mod divide;
mod element;
mod geometry;
mod hazards;
mod image;
mod lanes;
mod load;
mod matrix;
mod narrow;
mod scalar;
mod step;
mod timing;
mod transfer;
mod vector;
mod waits;
mod wave;
mod wave_sync;

pub use dispatch::run;
pub use load::{Module, load};

/// The cause of a fault. Whoever knows the instruction and the wave adds them.
type Result<T> = std::result::Result<T, String>;

fn unsupported<T>() -> Result<T> {
    Err("the simulator does not run this instruction".into())
}

/// The low `bits` bits of `value`, for 1 to 64 bits.
fn truncate(value: u64, bits: u32) -> u64 {
    value & u64::MAX >> (64 - bits)
}

fn extend(value: u64, bits: u32, signed: bool) -> i128 {
    if signed { ((value << (64 - bits)) as i64 >> (64 - bits)).into() } else { truncate(value, bits).into() }
}

/// The numbers of the lanes in a mask.
fn lanes_of(mask: u64) -> impl Iterator<Item = usize> {
    (0..64).filter(move |lane| mask >> lane & 1 != 0)
}
