//! The allocator's buffers, and the record of which value is in which register.

use tercet_mir::{Block, Class, Dominators, Flow, Function, Inst, PhysReg, Reg, RegClass, refill};

use crate::affinity::Affinity;
use crate::demote::demote_long_lived;
use crate::liveness::{Kind, Liveness, Value};
use crate::loops::Pressure;
use crate::merge::Candidate;
use crate::moves::ParallelCopy;
use crate::stores::Stores;
use crate::{RegSet, Registers};

/// An instruction needs more registers at once than the budget has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfRegisters(pub Inst);

/// A value in a register, at one end of a block.
#[derive(Clone, Copy)]
pub(crate) struct Held {
    pub value: Reg,
    pub at: PhysReg,
    /// Whether its slot holds it too.
    pub clean: bool,
    /// See [`Allocator::cached_since`].
    since: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockState<const N: usize> {
    /// Ranges of [`Allocator::held`]. Only blocks with several predecessors record their entry.
    pub entry: (u32, u32),
    pub exit: (u32, u32),
    /// The registers whose contents matter on entry.
    pub busy: RegSet<N>,
}

#[derive(Clone, Copy)]
pub(crate) struct ClassSets<const N: usize> {
    pub info: RegClass,
    /// Where a value of the class may start.
    pub starts: RegSet<N>,
    /// The starts at which it survives an ordinary call.
    pub safe: RegSet<N>,
    /// The starts at which it takes no callee-saved register.
    pub unsaved: RegSet<N>,
}

/// The buffers that a worker reuses. A set has `N` words.
#[derive(Default)]
pub struct Allocator<const N: usize> {
    /// A register that the short-lived values of one class take whenever it is free, because it makes their
    /// instructions shorter.
    pub favourite: Option<(Class, PhysReg)>,
    pub(crate) live: Liveness,
    pub(crate) affinity: Affinity,
    pub(crate) stores: Stores,
    pub(crate) copy: ParallelCopy,
    pub(crate) pressure: Vec<Pressure>,
    pub(crate) blocks: Vec<BlockState<N>>,
    pub(crate) held: Vec<Held>,
    pub(crate) candidates: Vec<Candidate>,
    /// The edges that need code: a block and the index of a predecessor.
    pub(crate) busy_edges: Vec<(Block, usize)>,
    /// For each value, the block that it was last marked live into, and its index among the candidates.
    pub(crate) marks: Vec<(Block, u32)>,
    pub(crate) classes: Vec<ClassSets<N>>,
    classes_for: Option<Registers<N>>,
    /// The value in each register that is occupied or cached.
    pub(crate) holder: Vec<Reg>,
    /// For each register that is a group's home, the event at which the group ends.
    pub(crate) reserved_until: Vec<u32>,
    /// For each cached register, the position of the block that made its constant.
    pub(crate) cached_since: Vec<u32>,
}

/// One run over one function.
pub(crate) struct Walk<'a, const N: usize> {
    pub a: &'a mut Allocator<N>,
    pub f: &'a mut Function,
    pub flow: &'a Flow,
    pub registers: &'a Registers<N>,
    dominators: Option<&'a Dominators>,
    /// The block where the callee-saved registers are expected to be saved.
    pub frame_block: Block,
    pub block: Block,
    /// Whether the frame is expected to exist in this block.
    pub in_frame: bool,
    /// The next event.
    pub now: u32,
    pub occupied: RegSet<N>,
    /// Free registers that still hold a lazy constant.
    pub cached: RegSet<N>,
    /// The first registers of the values that are also in their slots.
    pub clean: RegSet<N>,
    /// The homes of groups that are still to be met.
    pub reserved: RegSet<N>,
    /// The registers of tuples whose first parts are in place.
    pub awaited: RegSet<N>,
    /// Every register used so far.
    pub touched: RegSet<N>,
    pub failure: Option<Inst>,
}

impl<const N: usize> Allocator<N> {
    /// Allocates the banks that `registers` lists. `flow` is out of date afterwards.
    /// With `dominators`, callee-saved registers are kept out of the paths that need no frame.
    pub fn run(
        &mut self,
        f: &mut Function,
        flow: &Flow,
        dominators: Option<&Dominators>,
        registers: &Registers<N>,
    ) -> Result<(), OutOfRegisters> {
        f.discard_use_lists();
        demote_long_lived(f, flow, registers);
        self.prepare(f, registers);
        self.live.compute(f, flow, registers.banks.map(|bank| !bank.allocatable.is_empty()));
        self.affinity.compute(f, &mut self.live, flow);
        let frame_block = dominators.map_or(Block::ENTRY, |dominators| self.frame_block(flow, dominators, registers));
        let mut walk = Walk {
            a: self,
            f,
            flow,
            registers,
            dominators,
            frame_block,
            block: Block::NONE,
            in_frame: true,
            now: 0,
            occupied: RegSet::EMPTY,
            cached: RegSet::EMPTY,
            clean: RegSet::EMPTY,
            reserved: RegSet::EMPTY,
            awaited: RegSet::EMPTY,
            touched: RegSet::EMPTY,
            failure: None,
        };
        for &block in &flow.order {
            walk.enter(block);
            walk.assign_block();
            if let Some(inst) = walk.failure {
                return Err(OutOfRegisters(inst));
            }
        }
        walk.resolve_edges();
        Ok(())
    }

    fn prepare(&mut self, f: &Function, registers: &Registers<N>) {
        refill(&mut self.blocks, f.block_count(), BlockState::default());
        refill(&mut self.marks, f.reg_count(), (Block::NONE, 0));
        self.held.clear();
        self.pressure.clear();
        self.stores.clear();
        if self.classes_for.replace(*registers) == Some(*registers) {
            return;
        }
        self.holder.resize(64 * N, Reg::NONE);
        self.reserved_until.resize(64 * N, 0);
        self.cached_since.resize(64 * N, 0);
        self.classes.clear();
        self.classes.extend(f.machine.classes.iter().map(|&info| {
            let allocatable = registers.banks[usize::from(info.bank)].allocatable;
            if allocatable.is_empty() {
                return ClassSets { info, starts: allocatable, safe: allocatable, unsaved: allocatable };
            }
            let aligned = RegSet([u64::MAX / ((1 << info.align) - 1); N]);
            let safe = (allocatable - registers.clobbers[0].of(&info)).run_starts(info.units) & aligned;
            let unsaved = (allocatable - registers.callee_saved).run_starts(info.units) & aligned;
            ClassSets { info, starts: allocatable.run_starts(info.units) & aligned, safe, unsaved }
        }));
    }

    /// The lowest block outside all loops that dominates every use of the frame, unless so much is live where its paths
    /// join the others that moving it out of callee-saved registers would cost more than is saved.
    fn frame_block(&self, flow: &Flow, dominators: &Dominators, registers: &Registers<N>) -> Block {
        let facts = |block: &Block| &self.live.blocks[block.index()];
        let roomy = (registers.banks[0].allocatable - registers.callee_saved).len() as usize * 3 / 4;
        let is_crowded = |block: Block| self.live.live_in(block).len() + self.live.phis(block).len() > roomy;
        let needing = flow
            .order
            .iter()
            .copied()
            .filter(|block| facts(block).calls > 0 || facts(block).uses_frame || is_crowded(*block));
        let mut top = needing.reduce(|a, b| dominators.common(flow, a, b)).unwrap_or(Block::ENTRY);
        while flow.loop_of(top).is_some() {
            top = dominators.parent(flow, top);
        }
        let inside = |block| dominators.dominates(flow, top, block);
        let later = flow.order[flow.position(top) as usize..].iter().copied().filter(|_| top != Block::ENTRY);
        let joins =
            later.filter(|&block| !inside(block) && flow.predecessors(block).iter().any(|edge| inside(edge.block)));
        let (count, moves) =
            joins.fold((0, 0), |(count, moves), join| (count + 1, moves + self.live.live_in(join).len()));
        if count > 2 || moves > 3 || flow.frequency(top) > 0.99 { Block::ENTRY } else { top }
    }
}

impl<const N: usize> Walk<'_, N> {
    #[inline]
    pub fn value(&self, reg: Reg) -> &Value {
        &self.a.live.values[reg.index()]
    }

    #[inline]
    pub fn class(&self, reg: Reg) -> &ClassSets<N> {
        &self.a.classes[usize::from(self.value(reg).class)]
    }

    /// The registers that a value would cover from `at` on.
    #[inline]
    pub fn span(&self, reg: Reg, at: PhysReg) -> RegSet<N> {
        RegSet::run(at, self.class(reg).info.units)
    }

    #[inline]
    pub fn holder(&self, at: PhysReg) -> Reg {
        self.a.holder[usize::from(at.0)]
    }

    pub fn needs_frame(&self, block: Block) -> bool {
        self.frame_block == Block::ENTRY
            || self.dominators.is_none_or(|dominators| dominators.dominates(self.flow, self.frame_block, block))
    }

    /// Records that a value is now in free registers.
    #[inline]
    pub fn place(&mut self, reg: Reg, at: PhysReg, clean: bool) {
        let (units, span) = (self.class(reg).info.units, self.span(reg, at));
        self.forget_constants(span);
        self.a.holder[usize::from(at.0)] = reg;
        (1..units).for_each(|unit| self.a.holder[usize::from(at.0) + usize::from(unit)] = reg);
        self.a.live.values[reg.index()].location = at;
        self.touched |= span;
        self.await_siblings(reg, at);
        if self.value(reg).kind >= Kind::Lazy {
            self.cached |= span;
        } else {
            self.occupied |= span;
            if clean {
                self.clean |= RegSet::one(at);
            }
        }
    }

    /// Frees the registers of a value, if it is in any.
    #[inline]
    pub fn release(&mut self, reg: Reg) {
        let at = std::mem::replace(&mut self.a.live.values[reg.index()].location, PhysReg::NONE);
        let span = self.span(reg, at);
        self.occupied -= span;
        self.cached -= span;
        self.clean -= span;
    }

    /// Notes that these registers are about to be overwritten.
    #[inline]
    pub fn forget_constants(&mut self, registers: RegSet<N>) {
        while self.cached.meets(registers)
            && let Some(at) = (self.cached & registers).first()
        {
            self.release(self.holder(at));
        }
    }

    /// Appends the present state to [`Allocator::held`], and returns its range.
    pub fn record(&mut self) -> (u32, u32) {
        let start = self.a.held.len() as u32;
        for at in (self.occupied | self.cached).iter() {
            let value = self.holder(at);
            if self.value(value).location == at {
                let since = self.a.cached_since[usize::from(at.0)];
                self.a.held.push(Held { value, at, clean: self.clean.contains(at), since });
            }
        }
        (start, self.a.held.len() as u32)
    }

    pub fn release_all(&mut self) {
        for at in (self.occupied | self.cached).iter() {
            let value = self.holder(at);
            self.a.live.values[value.index()].location = PhysReg::NONE;
        }
        (self.occupied, self.cached, self.clean) = Default::default();
    }

    /// Takes up a state that [`Self::record`] kept, in place of the present one.
    pub fn restore(&mut self, (start, end): (u32, u32), keep: impl Fn(&Self, Reg) -> bool) {
        self.release_all();
        for index in start..end {
            let held = self.a.held[index as usize];
            if keep(self, held.value) {
                self.place(held.value, held.at, held.clean);
                self.a.cached_since[usize::from(held.at.0)] = held.since;
            }
        }
    }
}
