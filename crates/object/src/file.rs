//! The memory in which an output file is built.

pub const MAX_FILE_SIZE: u64 = 1 << 32;
pub const TOO_LARGE: &str = "the object would be too large (the limit for a file is 4 GiB)";

/// A file of zeros, with `room` bytes more to grow into. A line of input can ask for gigabytes of them, so this fails
/// where the system refuses them. Zeros come untouched from the system, so long gaps cost nothing.
pub fn zeroed_file(size: u64, room: usize) -> Result<Vec<u8>, String> {
    const SURELY_THERE: usize = 64 << 20;
    let size = usize::try_from(size).ok().filter(|_| size <= MAX_FILE_SIZE).ok_or(TOO_LARGE)?;
    // There is no fallible way to ask for zeros, so a trial comes first. `black_box` keeps it from being optimized out.
    if size > SURELY_THERE && std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(size + room).is_err() {
        return Err(format!("there is not enough memory for an object of {} MiB", size >> 20));
    }
    let mut file = vec![0; size + room];
    file.truncate(size);
    Ok(file)
}
