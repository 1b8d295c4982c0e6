//! How many threads the command may run, and how several inputs share them.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use tercet_host::jobserver::Share;

/// As in the library: with less input for it, a thread costs more than it saves.
const BYTES_PER_THREAD: u64 = 96 << 10;

pub fn share_for(input_bytes: u64) -> Share {
    share((input_bytes / BYTES_PER_THREAD) as usize)
}

fn share(useful: usize) -> Share {
    Share::take(if useful > 1 { thread::available_parallelism().map_or(1, NonZeroUsize::get).min(useful) } else { 1 })
}

/// Runs `work` on each input, with the number of threads that it may use. For a single input, that is left as given.
pub fn spread<T: Send + Sync>(
    inputs: &[PathBuf],
    given: Option<NonZeroUsize>,
    work: impl Fn(&Path, Option<NonZeroUsize>) -> T + Sync,
) -> Vec<T> {
    if let [only] = inputs {
        return vec![work(only, given)];
    }
    let useful = |input: &PathBuf| input.metadata().map_or(0, |file| file.len() / BYTES_PER_THREAD).max(1) as usize;
    let share = given.map_or_else(|| share(inputs.iter().map(useful).sum()), |given| Share { threads: given.get() });
    let workers = share.threads.min(inputs.len());
    let (next, results) = (AtomicUsize::new(0), Vec::from_iter(inputs.iter().map(|_| OnceLock::new())));
    let run = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < inputs.len());
        indices
            .for_each(|index| _ = results[index].set(work(&inputs[index], NonZeroUsize::new(share.threads / workers))));
    };
    thread::scope(|scope| {
        // If the system refuses a thread, the others take its share.
        (1..workers).for_each(|_| _ = thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, run));
        run();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
