//! Takes one function through the passes that are asked for, from its IR or from machine IR.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use rustc_hash::FxHashMap;
use tercet_ir::{Error, GlobalId, Result};
use tercet_mir::Stage;
use tercet_mir::text::{self, Document, File, Names, Style, Surroundings, Vocabulary};

use super::schedule::Schedule;
use super::{Pipeline, Work};
use crate::translate::import;
use crate::{Context, Shared};

/// Does work on machine IR from outside. The verifier does not know all that each pass counts on, so a pass may panic.
pub fn distrusting<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Error::new(format!("a pass cannot take this machine IR: {}", cause.unwrap_or("no cause is given"))))
    })
}

/// What all workers know of the passes and of the text on either side of them.
pub struct Course<'a, S: 'static> {
    pipeline: &'a Pipeline<S>,
    pub schedule: Schedule,
    /// Only if machine IR is read or printed.
    names: Option<Names<'a>>,
    documents: FxHashMap<GlobalId, Document<'a>>,
}

impl<'a, S> Course<'a, S> {
    pub fn new(shared: &Shared<'a>, pipeline: &'a Pipeline<S>) -> Result<Self> {
        let asked = &shared.settings.steps;
        let [quick, optimized] =
            [pipeline.quick, pipeline.optimized].map(|list| list.iter().map(|pass| pass.name).collect::<Vec<_>>());
        let schedule = Schedule::new(&quick, &optimized, asked)?;
        let prints = schedule.steps.iter().any(|step| step.prints_before || step.prints_after);
        let has_text = prints || schedule.writes_machine_ir() || asked.machine_ir.is_some();
        let (names, mut documents) = (has_text.then(|| Names::new(shared.module)), FxHashMap::default());
        if let (Some(names), Some(input)) = (&names, &asked.machine_ir) {
            for document in File::read(input)?.documents {
                let refuse = |cause: &str| Error::new(cause).within(&document.name).at(document.position);
                let is_defined = |id: &GlobalId| shared.module.global(*id).function().is_some_and(|f| f.body.is_some());
                let id = names.titled(&document.name).filter(is_defined);
                let id = id.ok_or_else(|| refuse("the module does not define this function"))?;
                if documents.contains_key(&id) {
                    return Err(refuse("the function is given twice"));
                }
                documents.insert(id, document);
            }
        }
        Ok(Self { pipeline, schedule, names, documents })
    }
}

/// One function on its way.
pub struct Runner<'r, 'a, S: 'static> {
    course: &'r Course<'r, S>,
    cx: &'r mut Context<'a>,
    state: &'r mut S,
    work: &'r mut Work,
    clock: Option<Instant>,
    /// The step that the function stands before.
    next: usize,
}

impl<'r, 'a, S> Runner<'r, 'a, S> {
    pub fn new(course: &'r Course<'r, S>, cx: &'r mut Context<'a>, state: &'r mut S, work: &'r mut Work) -> Self {
        let clock = cx.shared.settings.time_passes.then(Instant::now);
        Self { course, cx, state, work, clock, next: 0 }
    }

    pub fn run(mut self) -> Result<()> {
        let (cx, schedule) = (&mut *self.cx, &self.course.schedule);
        cx.shared.module.decode(cx.id, &mut cx.decoder, &mut cx.body)?;
        self.work.instructions += cx.body.insts.len();
        self.work.times.lap("read-body", &mut self.clock);
        let first = schedule.only.as_ref().map_or(schedule.start, |only| only.first().copied());
        match self.course.documents.get(&cx.id).filter(|_| first != Some(0)) {
            Some(document) => distrusting(|| self.resume(document)).map_err(|error| error.at(document.position)),
            None if schedule.writes_machine_ir()
                && first != Some(0)
                && cx.shared.settings.steps.machine_ir.is_some() =>
            {
                Ok(())
            }
            None => self.proceed(None, 0),
        }
    }

    fn resume(&mut self, document: &Document<'_>) -> Result<()> {
        let (schedule, target) = (&self.course.schedule, self.cx.shared.target);
        let Some(names) = &self.course.names else { return Ok(()) };
        let mut vocabulary = Vocabulary::new(target.machine(), names);
        if !document.is_own()? {
            import(self.cx, document, &mut vocabulary)?;
            tercet_mir::verify(&self.cx.f).map_err(|fault| Error::new(format!("bad machine code: {fault}")))?;
            self.next = 1;
            let is_selected = document.value("selected")?.is_set("");
            let done = if is_selected { schedule.selection() + 1 } else { 1 };
            self.approach(done, true)?;
            return self.proceed(schedule.start, done);
        }
        let next =
            schedule.find(document.value("next")?.text("")).map_err(|error| document.blame("next", error))?.start;
        if document.has("state") {
            let loaded = target.machine().dialect.load_state(self.state, &document.numbers("state")?);
            loaded.ok_or_else(|| document.blame("state", Error::new("the state is damaged")))?;
        } else if next > 1 {
            for step in schedule.steps[..next].iter() {
                step.places[usize::from(self.cx.optimize)]
                    .map_or(Ok(()), |place| self.call(self.cx.optimize, place))?;
            }
        }
        text::read(&mut self.cx.f, document, &mut vocabulary)?;
        self.cx.update_flow();
        self.next = next;
        if (self.cx.f.stage == Stage::Generic) != (next <= schedule.selection()) {
            return Err(document.blame("next", Error::new("this pass does not take a function at this stage")));
        }
        self.work.times.lap("read-mir", &mut self.clock);
        self.proceed(schedule.start, 0)
    }

    /// Runs what is asked for. If the function came in LLVM's terms, `imported` is the step that it came to stand
    /// before.
    fn proceed(&mut self, start: Option<usize>, imported: usize) -> Result<()> {
        let schedule = &self.course.schedule;
        if let Some(only) = &schedule.only {
            for &index in only.iter().filter(|&&index| index >= imported) {
                self.approach(index, imported > 0)?;
                self.step(index)?;
            }
        } else {
            let start = start.unwrap_or(self.next).max(imported);
            self.approach(start, imported > 0)?;
            for index in start..schedule.stop.unwrap_or(schedule.steps.len()) {
                if schedule.steps[index].runs(self.cx.optimize) {
                    self.step(index)?;
                }
                self.next = self.next.max(index + 1);
            }
        }
        if !schedule.writes_machine_ir() {
            self.work.fragments.push((self.cx.id, std::mem::take(&mut self.cx.fragment)));
        } else if self.next > 0 {
            self.work.documents.push((self.cx.id, self.text()));
        }
        Ok(())
    }

    /// Makes sure that the function can stand before a step: no needed one is left out, and none will be repeated.
    fn approach(&mut self, index: usize, catches_up: bool) -> Result<()> {
        let (steps, next, optimize) = (&self.course.schedule.steps, self.next, self.cx.optimize);
        for between in (index.min(next)..index.max(next)).filter(|&between| steps[between].is_needed(optimize)) {
            let (wanted, other) = (&steps[index].title, &steps[between].title);
            if index < next {
                return Err(Error::new(format!("it is too late for {wanted}: the function has been through {other}")));
            } else if !catches_up {
                return Err(Error::new(format!("it is too early for {wanted}: the function needs {other} first")));
            }
            self.step(between)?;
        }
        self.next = self.next.max(index);
        Ok(())
    }

    fn call(&mut self, optimized: bool, place: usize) -> Result<()> {
        let pipeline = self.course.pipeline;
        if optimized {
            self.cx.flow.need_frequencies();
        }
        (if optimized { pipeline.optimized } else { pipeline.quick }[place].run)(self.cx, self.state)
    }

    fn step(&mut self, index: usize) -> Result<()> {
        let step = &self.course.schedule.steps[index];
        if step.prints_before && index > 0 {
            self.log("Before", step.name);
        }
        // A pass that is asked for by name runs at any level.
        let optimized = self.cx.optimize == step.runs(self.cx.optimize);
        if !(step.lays_out() && self.cx.f.stage == Stage::LaidOut) {
            step.places[usize::from(optimized)].map_or(Ok(()), |place| self.call(optimized, place))?;
        }
        self.next = self.next.max(index + 1);
        self.work.times.lap(step.name, &mut self.clock);
        if step.prints_after {
            self.log("After", step.name);
        }
        if self.cx.shared.settings.verify {
            tercet_mir::verify(&self.cx.f)
                .map_err(|fault| Error::new(format!("bad machine code after {}: {fault}", step.name)))?;
            self.work.times.lap("machineverifier", &mut self.clock);
        }
        Ok(())
    }

    fn log(&mut self, when: &str, pass: &str) {
        let (shared, id) = (self.cx.shared, self.cx.id);
        let wanted = &shared.settings.steps.printed_functions;
        if wanted.is_empty() || wanted.iter().any(|name| *name.as_bytes() == *shared.module.global(id).name) {
            self.work.logs.push((id, format!("# *** IR Dump {when} {pass} ***:\n{}", self.text())));
            self.work.times.lap("print", &mut self.clock);
        }
    }

    fn text(&self) -> String {
        let Some(names) = &self.course.names else { return String::new() };
        let (steps, dialect) = (&self.course.schedule.steps, self.cx.shared.target.machine().dialect);
        let done: Vec<&str> = steps[..self.next].iter().map(|step| step.name).collect();
        let state = dialect.save_state(&*self.state, &done);
        let style = Style {
            name: &names.title(self.cx.id),
            names: &|target| names.spell(target),
            simplify: self.cx.shared.settings.steps.simplify,
            next: steps.get(self.next).map(|step| step.title.as_str()),
            state: state.as_deref(),
            surroundings: Some(Surroundings {
                module: self.cx.shared.module,
                id: self.cx.id,
                state: &*self.state,
                passes: &done,
            }),
        };
        text::print(&self.cx.f, &style)
    }
}
