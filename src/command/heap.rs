//! Has the C library serve a large input's memory from huge pages. With small ones, page faults take a third of the
//! time for a kernel of 4,000 instructions.

/// Below this, clearing one huge page costs more than the faults that it saves.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
const LEAST_INPUT: u64 = 96 << 10;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
pub fn prepare(input_bytes: u64) {
    const HUGE_PAGE: usize = 2 << 20;
    const STEP: usize = 128 << 20;
    if input_bytes < LEAST_INPUT {
        return;
    }
    // SAFETY: the settings and the advice change how memory is backed, never what it holds. The block is freed once,
    // and is not read or written.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 * HUGE_PAGE as i32);
        libc::mallopt(libc::M_TOP_PAD, STEP as i32);
        let block = libc::malloc(HUGE_PAGE);
        let start = block.addr().next_multiple_of(HUGE_PAGE);
        libc::madvise(block.with_addr(start), STEP - HUGE_PAGE, libc::MADV_HUGEPAGE);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        libc::mallopt(libc::M_TOP_PAD, 128 << 10);
        libc::free(std::hint::black_box(block));
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare(_: u64) {}
