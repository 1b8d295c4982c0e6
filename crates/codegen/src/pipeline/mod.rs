//! Runs a target's list of passes over every function, on several threads, and merges the results in order.

mod schedule;
mod steps;

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tercet_ir::{Error, FunctionFlags, GlobalId, Module, Position, Result};
use tercet_object::Fragment;

pub use self::steps::distrusting;
use self::steps::{Course, Runner};
use crate::{Context, Shared};

/// One step of a pipeline. `S` is the target's own state, of which each worker has one.
pub struct Pass<S> {
    pub name: &'static str,
    pub run: fn(&mut Context<'_>, &mut S) -> Result<()>,
}

pub struct Pipeline<S: 'static> {
    pub optimized: &'static [Pass<S>],
    /// For -O0, and for functions that are marked `optnone`.
    pub quick: &'static [Pass<S>],
}

pub struct Compiled {
    pub bytes: Vec<u8>,
    /// Whether the bytes are the functions of a `.mir` file, which still lacks its module.
    pub is_machine_ir: bool,
    /// What `-print-after-all` and `-time-passes` have to say.
    pub log: String,
    /// For a target that knows them.
    pub kernels: Option<Vec<crate::KernelResources>>,
}

/// The time spent under each name, in the order of first use.
#[derive(Default)]
struct Times(Vec<(&'static str, Duration)>);

impl Times {
    fn add(&mut self, name: &'static str, time: Duration) {
        match self.0.iter_mut().find(|entry| entry.0 == name) {
            Some(entry) => entry.1 += time,
            None => self.0.push((name, time)),
        }
    }

    /// Counts the time since the last lap, if the clock runs.
    fn lap(&mut self, name: &'static str, clock: &mut Option<Instant>) {
        if let Some(since) = clock {
            let now = Instant::now();
            self.add(name, now - std::mem::replace(since, now));
        }
    }

    fn report(&self, instructions: usize, log: &mut String) {
        let total: Duration = self.0.iter().map(|entry| entry.1).sum();
        let _ = writeln!(log, "Time in each pass, all threads added up, for {instructions} IR instructions");
        let _ = writeln!(log, "{:>10} {:>7} {:>8}  pass", "ms", "share", "ns each");
        for (name, time) in self.0.iter().copied().chain([("total", total)]) {
            let (seconds, each) = (time.as_secs_f64(), time.as_nanos() / instructions.max(1) as u128);
            let _ =
                writeln!(log, "{:10.3} {:6.1}% {each:8}  {name}", seconds * 1e3, 100.0 * seconds / total.as_secs_f64());
        }
    }
}

/// What one thread has done.
#[derive(Default)]
struct Work {
    fragments: Vec<(GlobalId, Fragment)>,
    documents: Vec<(GlobalId, String)>,
    logs: Vec<(GlobalId, String)>,
    error: Option<(GlobalId, Error)>,
    times: Times,
    instructions: usize,
}

/// `new_state` makes each worker's state, and `merge` makes the file from the functions, which come in any order.
pub fn compile<S>(
    shared: &Shared<'_>,
    pipeline: &Pipeline<S>,
    new_state: impl Fn() -> S + Sync,
    merge: impl FnOnce(Vec<(GlobalId, Fragment)>) -> Result<Vec<u8>>,
) -> Result<Compiled> {
    let course = Course::new(shared, pipeline)?;
    if shared.settings.steps.list {
        return Ok(Compiled {
            bytes: course.schedule.list().into(),
            is_machine_ir: false,
            log: String::new(),
            kernels: None,
        });
    }
    let globals = (0..).map(GlobalId).zip(&shared.module.globals);
    let functions: Vec<GlobalId> =
        globals.filter(|(_, global)| global.function().is_some() && global.is_defined()).map(|(id, _)| id).collect();
    let next = AtomicUsize::new(0);
    let run = || work(shared, &course, new_state(), &functions, &next);
    let works = std::thread::scope(|scope| {
        // If the system refuses a thread, the others take its share.
        let spawn = |_| std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, run).ok();
        let others: Vec<_> = (1..shared.settings.threads.min(functions.len())).map_while(spawn).collect();
        let own = run();
        let others =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [own].into_iter().chain(others).collect::<Vec<_>>()
    });
    // Functions are handed out in order, so the first error is always found.
    if let Some((_, error)) = works.iter().filter_map(|work| work.error.as_ref()).min_by_key(|error| error.0) {
        return Err(error.clone());
    }
    let mut all = Work::default();
    for work in works {
        all.fragments.extend(work.fragments);
        all.documents.extend(work.documents);
        all.logs.extend(work.logs);
        all.instructions += work.instructions;
        work.times.0.into_iter().for_each(|(name, time)| all.times.add(name, time));
    }
    all.logs.sort_by_key(|log| log.0);
    let mut log: String = all.logs.into_iter().map(|log| log.1).collect();
    let mut clock = shared.settings.time_passes.then(Instant::now);
    let is_machine_ir = course.schedule.writes_machine_ir();
    all.documents.sort_by_key(|document| document.0);
    let documents = all.documents.into_iter().flat_map(|document| document.1.into_bytes());
    let bytes = if is_machine_ir { documents.collect() } else { merge(all.fragments)? };
    if clock.is_some() {
        all.times.lap("write-file", &mut clock);
        all.times.report(all.instructions, &mut log);
    }
    Ok(Compiled { bytes, is_machine_ir, log, kernels: None })
}

fn work<S>(
    shared: &Shared<'_>,
    course: &Course<'_, S>,
    mut state: S,
    functions: &[GlobalId],
    next: &AtomicUsize,
) -> Work {
    let (mut work, mut context) = (Work::default(), None);
    while let Some(&id) = functions.get(next.fetch_add(1, Relaxed)) {
        let global = shared.module.global(id);
        let Some(attributes) = global.function().map(|header| shared.module.attributes(header)) else { continue };
        let cx = context.get_or_insert_with(|| Context::new(shared, attributes));
        let optimize = shared.settings.optimize && !attributes.flags.contains(FunctionFlags::OPTNONE);
        (cx.id, cx.attributes, cx.optimize) = (id, attributes, optimize);
        if let Err(error) = Runner::new(course, cx, &mut state, &mut work).run() {
            work.error = Some((id, blame(shared.module, id, error)));
            next.store(functions.len(), Relaxed);
            break;
        }
    }
    work
}

/// Bitcode has no lines to point at, so an unnamed function gets the number that llvm-dis gives it.
#[cold]
fn blame(module: &Module<'_>, id: GlobalId, error: Error) -> Error {
    let global = module.global(id);
    if !global.name.is_empty() || global.position != Position::UNKNOWN {
        return error.at(global.position).within(&global.name);
    }
    let unnamed = (0..).zip(&module.globals).filter(|(_, other)| other.name.is_empty());
    let earlier = unnamed.filter(|&(index, other)| index < id.0 || other.function().is_none());
    error.within(earlier.count().to_string().as_bytes())
}
