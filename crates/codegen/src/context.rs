//! What the workers share, and what each owns.

use tercet_ir::{Body, Decoder, Error, FunctionAttributes, FunctionFlags, GlobalId, Module, Result};
use tercet_mir::{Dominators, Flow, Function, Inst};
use tercet_object::Fragment;

use crate::translate::{self, Known};
use crate::{Settings, Target, passes};

/// Read by all workers, and written by none.
pub struct Shared<'a> {
    pub module: &'a Module<'a>,
    pub settings: &'a Settings,

    pub target: &'a dyn Target,
    /// For each global, what its name says about calls to it.
    pub(crate) known: Vec<Known>,
    /// Whether any function is declared to return twice.
    pub(crate) has_returns_twice: bool,
    /// Whether any function is one of the target's queries.
    pub(crate) has_queries: bool,
    reads_debug: bool,
}

impl<'a> Shared<'a> {
    pub fn new(module: &'a Module<'a>, settings: &'a Settings, target: &'a dyn Target) -> Self {
        let known: Vec<Known> = module.globals.iter().map(|global| translate::recognize(global, target)).collect();
        let has_returns_twice =
            module.function_attributes.iter().any(|set| set.flags.contains(FunctionFlags::RETURNS_TWICE));
        let has_queries = known.iter().any(|known| matches!(known, Known::Query));
        Self { module, settings, target, known, has_returns_twice, has_queries, reads_debug: false }
    }

    /// For a target that writes debug information, with [`crate::output::source`].
    pub fn with_debug_information(self) -> Self {
        Self { reads_debug: !self.module.debug_units().is_empty(), ..self }
    }
}

/// One worker's function in hand, and the buffers that it reuses for the next.
pub struct Context<'a> {
    pub shared: &'a Shared<'a>,
    pub id: GlobalId,
    pub attributes: &'a FunctionAttributes<'a>,
    pub optimize: bool,
    pub body: Body,
    pub f: Function,
    /// A pass that changes the edges calls [`Self::update_flow`].
    pub flow: Flow,
    /// Valid after [`Self::need_dominators`].
    pub dominators: Dominators,
    pub fragment: Fragment,
    pub(crate) decoder: Decoder,
    pub(crate) dominators_stale: bool,
    pub(crate) translation: translate::Buffers,
    pub(crate) buffers: passes::Buffers,
    pub(crate) debug: crate::output::source::Buffers,
}

impl<'a> Context<'a> {
    pub(crate) fn new(shared: &'a Shared<'a>, attributes: &'a FunctionAttributes<'a>) -> Self {
        Self {
            shared,
            id: GlobalId(0),
            attributes,
            optimize: false,
            body: Body::default(),
            f: Function::new(shared.target.machine()),
            flow: Flow::default(),
            dominators: Dominators::default(),
            fragment: Fragment::default(),
            decoder: Decoder::new(shared.reads_debug),
            dominators_stale: true,
            translation: translate::Buffers::default(),
            buffers: passes::Buffers::default(),
            debug: crate::output::source::Buffers::default(),
        }
    }

    /// The target as the attributes of the function in hand have it.
    pub fn subtarget(&self) -> &'a dyn Target {
        let target = self.shared.target;
        self.shared.module.global(self.id).function().and_then(|header| target.subtarget(header)).unwrap_or(target)
    }

    /// At -O0, a pass that wants frequencies must ask for them.
    pub fn update_flow(&mut self) {
        match self.optimize {
            true => self.flow.compute(&self.f),
            false => self.flow.compute_shape(&self.f),
        }
        self.dominators_stale = true;
    }

    pub fn need_dominators(&mut self) {
        if std::mem::take(&mut self.dominators_stale) {
            self.dominators.compute(&self.flow);
        }
    }

    /// For a pass whose time grows with the square of the depth of loops.
    pub fn limit_loop_nesting(&self) -> Result<()> {
        const DEEPEST: u32 = 4096;
        let loops = &self.flow.loops;
        if loops.len() <= DEEPEST as usize {
            return Ok(());
        }
        // A loop comes before the one that holds it.
        let mut depths = vec![0; loops.len()];
        for (index, body) in loops.iter().enumerate().rev() {
            depths[index] = depths.get(body.parent.0 as usize).map_or(1, |outer| outer + 1);
            if depths[index] > DEEPEST {
                return Err(Error::new(format!("loops nest more than {DEEPEST} deep")));
            }
        }
        Ok(())
    }

    /// Places an error at the IR instruction that a machine instruction comes from.
    pub fn blame(&self, inst: Inst, error: Error) -> Error {
        match self.body.insts.get(self.f.source_of(inst) as usize) {
            Some(source) => error.at(source.position),
            None => error,
        }
    }

    /// A tester's wish that the allocator keep to a few registers. It counts only while the checker is on.
    pub fn spare_registers(&self) -> Option<usize> {
        self.shared.settings.verify.then(|| self.attributes.get("tercet-spare-registers")?.parse().ok()).flatten()
    }
}
