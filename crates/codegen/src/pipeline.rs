//! Runs a target's list of passes over every function, on several threads, and merges the results in order.

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tercet_ir::{Error, FunctionFlags, GlobalId, Result};
use tercet_object::{Fragment, Target};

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
    /// What `-print-after-all` and `-time-passes` have to say.
    pub log: String,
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
    let globals = (0..).map(GlobalId).zip(&shared.module.globals);
    let functions: Vec<GlobalId> =
        globals.filter(|(_, global)| global.function().is_some() && global.is_defined()).map(|(id, _)| id).collect();
    let next = AtomicUsize::new(0);
    let run = || work(shared, pipeline, new_state(), &functions, &next);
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
        all.logs.extend(work.logs);
        all.instructions += work.instructions;
        work.times.0.into_iter().for_each(|(name, time)| all.times.add(name, time));
    }
    all.logs.sort_by_key(|log| log.0);
    let mut log: String = all.logs.into_iter().map(|log| log.1).collect();
    let mut clock = shared.settings.time_passes.then(Instant::now);
    let bytes = merge(all.fragments)?;
    if clock.is_some() {
        all.times.lap("write-file", &mut clock);
        all.times.report(all.instructions, &mut log);
    }
    Ok(Compiled { bytes, log })
}

fn work<S>(
    shared: &Shared<'_>,
    pipeline: &Pipeline<S>,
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
        if let Err(error) =
            run_passes(cx, if optimize { pipeline.optimized } else { pipeline.quick }, &mut state, &mut work)
        {
            work.error = Some((id, error.at(global.position).within(&global.name)));
            next.store(functions.len(), Relaxed);
            break;
        }
        work.fragments.push((id, std::mem::take(&mut cx.fragment)));
    }
    work
}

fn run_passes<S>(cx: &mut Context<'_>, passes: &[Pass<S>], state: &mut S, work: &mut Work) -> Result<()> {
    let settings = cx.shared.settings;
    let mut clock = settings.time_passes.then(Instant::now);
    cx.shared.module.decode(cx.id, &mut cx.decoder, &mut cx.body)?;
    work.instructions += cx.body.insts.len();
    work.times.lap("read-body", &mut clock);
    for pass in passes {
        (pass.run)(cx, state)?;
        work.times.lap(pass.name, &mut clock);
        if settings.print_after_all {
            work.logs.push((cx.id, dump(cx, pass.name)));
            work.times.lap("print", &mut clock);
        }
        if settings.verify {
            tercet_mir::verify(&cx.f)
                .map_err(|fault| Error::new(format!("bad machine code after {}: {fault}", pass.name)))?;
            work.times.lap("machineverifier", &mut clock);
        }
    }
    Ok(())
}

fn dump(cx: &Context<'_>, pass: &str) -> String {
    let name = |index: u32| {
        let name = &cx.shared.module.globals[index as usize].name;
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte);
        let spell = |&byte: &u8| if plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:02X}") };
        match name.iter().map(spell).collect::<String>() {
            _ if name.is_empty() => index.to_string(),
            text if text.len() == name.len() => text,
            text => format!("\"{text}\""),
        }
    };
    let spell = |target| match target {
        Target::Symbol(index) => format!("@{}", name(index)),
        Target::Library(routine) => format!("&{routine}"),
        Target::Pool => "%const.0".to_owned(),
        Target::Label { function, label } => format!("blockaddress(@{}, %ir-block.{label})", name(function)),
    };
    format!("# *** IR Dump After {pass} ***:\n{}", tercet_mir::print(&cx.f, &name(cx.id.0), &spell))
}
