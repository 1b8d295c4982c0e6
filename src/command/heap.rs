//! The command's allocator: blocks whose sizes are powers of two, cut from one range of huge pages.
//!
//! A compile is short, and touches most of its memory for the first time. With `malloc`, page faults are a
//! good part of its time; one huge page costs as much as seventy small ones. So the range starts with small pages,
//! which a large input skips. Blocks are never joined or given back, so the range is bounded, and the system's
//! allocator serves what does not fit.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

const HUGE_PAGE: usize = 2 << 20;
const RANGE: usize = 128 << 20;
/// The start of the range has small pages.
const SMALL_PAGES: usize = HUGE_PAGE / 2;
/// Up to this size, an input seldom touches enough memory to be worth a huge page.
const SMALL_INPUT: u64 = 20 << 10;
/// The size and the alignment of the smallest block.
const SMALLEST: usize = 16;
/// A larger block is a mapping of its own, which grows without being copied.
const LARGEST: usize = HUGE_PAGE;
/// A thread cuts its small blocks from pieces of its own, so that no two threads write to one cache line.
const PIECE: usize = 32 << 10;
const LARGEST_IN_PIECE: usize = 1 << 10;

#[global_allocator]
static HEAP: Heap = Heap;
/// Until the range is mapped, an address that no block has.
static START: AtomicPtr<u8> = AtomicPtr::new(ptr::without_provenance_mut(0usize.wrapping_sub(RANGE)));
static TAKEN: AtomicUsize = AtomicUsize::new(RANGE);

struct Heap;

struct Shelves {
    /// By the logarithm of the size, a list of free blocks, linked through their first words.
    free: [Cell<*mut u8>; usize::BITS as usize],
    /// What is left of this thread's piece: its start and its length.
    piece: Cell<(*mut u8, usize)>,
}

thread_local! {
    static SHELVES: Shelves =
        const { Shelves { free: [const { Cell::new(null_mut()) }; _], piece: Cell::new((null_mut(), 0)) } };
}

#[inline]
fn size_class(size: usize) -> usize {
    ((size - 1) | (SMALLEST - 1)).ilog2() as usize + 1
}

#[inline]
fn is_in_range(block: *mut u8) -> bool {
    block.addr().wrapping_sub(START.load(Relaxed).addr()) < RANGE
}

#[inline]
fn is_mapping(size: usize, align: usize) -> bool {
    size > LARGEST && align <= SMALLEST
}

/// Zeros, or null.
fn map(size: usize) -> *mut u8 {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping overlaps nothing.
    or_null(unsafe { libc::mmap(null_mut(), size, access, kind, -1, 0) })
}

fn in_huge_pages(mapping: *mut u8, size: usize) -> *mut u8 {
    if !mapping.is_null() {
        // SAFETY: the advice changes only how memory is backed.
        unsafe { libc::madvise(mapping.cast(), size, libc::MADV_HUGEPAGE) };
    }
    mapping
}

fn map_huge_pages(size: usize) -> *mut u8 {
    let size = size.next_multiple_of(HUGE_PAGE);
    in_huge_pages(map(size), size)
}

fn or_null(mapping: *mut libc::c_void) -> *mut u8 {
    if mapping == libc::MAP_FAILED { null_mut() } else { mapping.cast() }
}

fn map_range() {
    let mapping = map(RANGE + HUGE_PAGE);
    if !mapping.is_null() {
        let huge = mapping.map_addr(|address| (address + SMALL_PAGES).next_multiple_of(HUGE_PAGE));
        START.store(in_huge_pages(huge, RANGE - SMALL_PAGES).wrapping_sub(SMALL_PAGES), Relaxed);
        TAKEN.store(0, Relaxed);
    }
}

/// Says how much input is about to be compiled.
pub fn expect_input(bytes: u64) {
    if bytes > SMALL_INPUT && TAKEN.fetch_max(SMALL_PAGES, Relaxed) < SMALL_PAGES {
        SHELVES.with(|shelves| shelves.piece.set((null_mut(), 0)));
    }
}

/// Bytes of the range that nobody has had yet.
fn take(size: usize) -> Option<*mut u8> {
    static MAPPED: Once = Once::new();
    MAPPED.call_once(map_range);
    let fitting = |taken: usize| Some(taken + size).filter(|&end| end <= RANGE);
    TAKEN.fetch_update(Relaxed, Relaxed, fitting).ok().map(|offset| START.load(Relaxed).wrapping_add(offset))
}

impl Shelves {
    fn cut(&self, size: usize) -> Option<*mut u8> {
        if size > LARGEST_IN_PIECE {
            return take(size);
        }
        let (block, left) = match self.piece.get() {
            piece if piece.1 >= size => piece,
            _ => (take(PIECE)?, PIECE),
        };
        self.piece.set((block.wrapping_add(size), left - size));
        Some(block)
    }
}

// SAFETY: a block in the range is aligned to `SMALLEST`, has the size of its layout's class, and either is on one
// thread's shelf or has one owner. A block whose layout `is_mapping` is one, and every other is the system's.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let class = size_class(layout.size());
        let from_shelves = |shelves: &Shelves| match shelves.free[class].get() {
            block if block.is_null() => shelves.cut(1 << class),
            block => {
                shelves.free[class].set(unsafe { block.cast::<*mut u8>().read() });
                Some(block)
            }
        };
        match layout.size() {
            _ if layout.align() > SMALLEST => None,
            ..=LARGEST => SHELVES.with(from_shelves),
            size => Some(map_huge_pages(size)),
        }
        .unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_mapping(layout.size(), layout.align()) {
            return unsafe { _ = libc::munmap(block.cast(), layout.size().next_multiple_of(HUGE_PAGE)) };
        } else if !is_in_range(block) {
            return unsafe { System.dealloc(block, layout) };
        }
        let next = SHELVES.with(|shelves| shelves.free[size_class(layout.size())].replace(block));
        unsafe { block.cast::<*mut u8>().write(next) };
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() && !is_mapping(layout.size(), layout.align()) {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if is_mapping(layout.size().min(size), layout.align()) {
            let [old, new] = [layout.size(), size].map(|size| size.next_multiple_of(HUGE_PAGE));
            return or_null(unsafe { libc::mremap(block.cast(), old, new, libc::MREMAP_MAYMOVE) });
        } else if is_in_range(block) && size_class(size) == size_class(layout.size()) {
            return block;
        }
        let moved = unsafe { self.alloc(Layout::from_size_align_unchecked(size, layout.align())) };
        if !moved.is_null() {
            unsafe {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
        }
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_bytes_across_threads_and_past_the_range() {
        let churn = |seed| {
            let (mut random, mut kept) = (fastrand::Rng::with_seed(seed), vec![Vec::<u8>::new(); 64]);
            for _ in 0..4000 {
                let (index, bits) = (random.usize(..kept.len()), random.u32(..15));
                assert!(kept[index].iter().all(|&byte| byte == index as u8));
                kept[index].resize(random.usize(..1 << bits), index as u8);
                kept[index].shrink_to_fit();
            }
            kept
        };
        let threads = [1, 2, 3].map(|seed| std::thread::spawn(move || churn(seed)));
        let kept = threads.map(|thread| thread.join().unwrap());
        let mut large: Vec<Vec<u8>> = (0..=RANGE / LARGEST).map(|_| Vec::with_capacity(LARGEST)).collect();
        let mut last = large.pop().unwrap();
        assert!(is_in_range(large[0].as_mut_ptr()) && !is_in_range(last.as_mut_ptr()));
        for size in [100, 3 * LARGEST, 9 * LARGEST, 2 * LARGEST, 5] {
            last.resize(size, 7);
            last.shrink_to_fit();
            assert!(last.iter().all(|&byte| byte == 7));
        }
        for (index, bytes) in kept.iter().flat_map(|kept| kept.iter().enumerate()) {
            assert!(bytes.iter().all(|&byte| byte == index as u8));
        }
    }
}
