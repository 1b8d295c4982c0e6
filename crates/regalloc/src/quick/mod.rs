//! The allocator for -O0: one walk, and no live ranges.
//!
//! A value is dead once all its uses have been met, which a count tells. Nothing stays in a register past the end of a
//! block or a call: what is still to be read then goes to a slot of its own. Each phi has a further slot, which its
//! predecessors write and only its own block reads, so no edge needs code.
//!
//! ```text
//! %a = LDR ...                    x8 = LDR ...
//! BL @f                  =>       SPILL x8, slot ; BL @f
//! STR %a, ...                     x8 = RELOAD slot ; STR x8, ...
//! ```

mod constrained;

use smallvec::SmallVec;
use tercet_mir::generic::{COPY, ENTRY, EXTRACT_SUBREG, IMPLICIT_DEF, INLINEASM, RELOAD, SPILL, SUBREG_TO_REG};
use tercet_mir::{Block, Flow, Function, Inst, Operand, PhysReg, Properties, Reg, Role, Slot, SlotKind, ops};

use crate::{OutOfRegisters, RegSet, Registers};

/// Where a value comes from when it is in no register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// Not stored yet.
    Nowhere,
    Slot(Slot),
    Constant,
    Undefined,
}

#[derive(Clone, Copy)]
struct Value {
    /// The source of an erased copy, or itself.
    alias: Reg,
    uses_left: u32,
    source: Source,
    location: PhysReg,
    /// Where a fixed operand wants it.
    hint: PhysReg,
}

/// The buffers that a worker reuses.
#[derive(Default)]
pub struct QuickAllocator {
    values: Vec<Value>,
}

struct Walk<'a> {
    values: &'a mut [Value],
    f: &'a mut Function,
    registers: &'a Registers<1>,
    holders: [Reg; 64],
    occupied: RegSet<1>,
    /// Those of `occupied` whose values are nowhere else.
    dirty: RegSet<1>,
    /// The instruction in hand.
    inst: Inst,
    failure: Option<Inst>,
}

impl QuickAllocator {
    /// Whether the function has no tuple. [`Self::run`] takes no other.
    pub fn takes(f: &Function) -> bool {
        let tuples =
            (0..).zip(f.machine.classes).fold(0u64, |set, (index, class)| set | u64::from(class.units > 1) << index);
        (0..f.reg_count() as u32).fold(0, |met, reg| met | tuples.unbounded_shr(f.class(Reg(reg)).0.into())) & 1 == 0
    }

    /// Allocates every bank. It adds no block.
    pub fn run(&mut self, f: &mut Function, flow: &Flow, registers: &Registers<1>) -> Result<(), OutOfRegisters> {
        f.discard_use_lists();
        flow.order.iter().for_each(|&block| lower_phis(f, flow, block));
        self.survey(f);
        let (occupied, dirty, holders) = (RegSet::EMPTY, RegSet::EMPTY, [Reg::NONE; 64]);
        let values = &mut self.values;
        let mut walk = Walk { values, f, registers, holders, occupied, dirty, inst: Inst::NONE, failure: None };
        flow.order.iter().for_each(|&block| walk.block(block));
        walk.failure.map_or(Ok(()), |inst| Err(OutOfRegisters(inst)))
    }

    fn survey(&mut self, f: &mut Function) {
        self.values.clear();
        self.values.extend((0..f.reg_count() as u32).map(Reg).map(|reg| Value {
            alias: reg,
            uses_left: f.use_count(reg),
            source: Source::Nowhere,
            location: PhysReg::NONE,
            hint: PhysReg::NONE,
        }));
        // Operands that are no longer in use do no harm to a hint, and this spares a walk over the instructions.
        for operand in f.all_operands().iter().rev() {
            if let Operand::Virtual { role, fixed, reg } = *operand
                && fixed != PhysReg::NONE
                && !role.contains(Role::DEF)
            {
                self.values[reg.index()].hint = fixed;
            }
        }
        let mut next = f.first(Block::ENTRY);
        while let Some(inst) = next.filter(|&inst| f.opcode(inst) != ENTRY && f.is(inst, Properties::CONSTANT)) {
            next = f.next(inst);
            let source = if f.opcode(inst) == IMPLICIT_DEF { Source::Undefined } else { Source::Constant };
            self.values[f.reg(inst, 0).index()].source = source;
            f.unlink(inst);
        }
    }
}

fn unit_bytes(f: &Function, reg: Reg) -> u32 {
    f.class_info(reg).unit_bytes.into()
}

fn new_slot(f: &mut Function, reg: Reg) -> Slot {
    let bytes = unit_bytes(f, reg);
    f.frame.add(SlotKind::Spill, bytes.into(), bytes.trailing_zeros().min(4) as u8)
}

#[inline]
fn lower_phis(f: &mut Function, flow: &Flow, block: Block) {
    let mut next = f.first(block);
    while let Some(phi) = next.filter(|&inst| f.opcode(inst).is_phi()) {
        next = f.next(phi);
        let result = f.reg(phi, 0);
        let inputs: SmallVec<[_; 4]> = f.phi_inputs(phi).filter(|input| flow.reaches(input.1)).collect();
        // Such a block may start with the results of a call, which a load must not overwrite.
        if let [(only, _)] = inputs[..] {
            f.replace(phi, COPY, ops![Operand::def(result), only]);
            continue;
        }
        f.insert_before(phi);
        f.erase(phi);
        if !f.is_unused(result) {
            let (slot, bytes) = (new_slot(f, result), unit_bytes(f, result));
            f.emit(RELOAD, ops![Operand::def(result), slot, 0, bytes]);
            for (input, source) in inputs {
                f.insert_in(source, f.first_terminator(source));
                f.emit(SPILL, ops![input, slot, 0, bytes]);
            }
        }
    }
}

impl Walk<'_> {
    fn block(&mut self, block: Block) {
        let mut next = self.f.first(block);
        while let Some(inst) = next {
            (next, self.inst) = (self.f.next(inst), inst);
            let (mut roles, mut is_constrained) = (Role::empty(), false);
            for &operand in self.f.operands(inst) {
                match operand {
                    Operand::Virtual { role, fixed, .. } => {
                        roles |= role;
                        is_constrained |= fixed != PhysReg::NONE;
                    }
                    Operand::Clobbers(_) => is_constrained = true,
                    _ => {}
                }
            }
            if is_constrained {
                self.assign_constrained();
            } else if roles.intersects(Role::TIED | Role::EARLY_CLOBBER) {
                self.assign_overlapping();
            } else if !self.erase_copy() {
                self.assign_inputs();
                if roles.contains(Role::DEF) {
                    self.assign_results(RegSet::EMPTY);
                }
            }
        }
        if !self.dirty.is_empty() {
            self.f.insert_in(block, self.f.first_terminator(block));
            self.dirty.iter().for_each(|at| self.store(at));
        }
        self.release(self.occupied);
    }

    #[inline]
    fn erase_copy(&mut self) -> bool {
        if !matches!(self.f.opcode(self.inst), COPY | SUBREG_TO_REG | EXTRACT_SUBREG) {
            return false;
        }
        let (Some(result), Some(source)) =
            (self.f.operand(self.inst, 0).defined(), self.f.operand(self.inst, 1).used())
        else {
            return false;
        };
        let (source, uses) = (self.values[source.index()].alias, self.values[result.index()].uses_left);
        let value = &mut self.values[source.index()];
        if value.source == Source::Undefined {
            // The result may have been frozen, so it takes a register, with whatever is in it.
            self.f.replace(self.inst, INLINEASM, &[Operand::def(result)]);
            return false;
        }
        value.uses_left = value.uses_left + uses - 1;
        if let (0, at) = (value.uses_left, value.location) {
            self.release(RegSet::one(at));
        }
        self.values[result.index()].alias = source;
        self.f.unlink(self.inst);
        true
    }

    /// The operand at a position, if it is still virtual: its role, its fixed register and its value.
    #[inline]
    fn operand(&self, position: usize) -> Option<(Role, PhysReg, Reg)> {
        let Operand::Virtual { role, fixed, reg } = self.f.all_operands()[position] else { return None };
        Some((role, fixed, self.values[reg.index()].alias))
    }

    /// Brings the inputs into registers, and returns those. The ones that die here are free again afterwards.
    #[inline(always)]
    fn assign_inputs(&mut self) -> RegSet<1> {
        let (mut inputs, mut dying) = (RegSet::EMPTY, RegSet::EMPTY);
        for position in self.f.operand_range(self.inst) {
            let Some((role, _, reg)) = self.operand(position).filter(|own| !own.0.contains(Role::DEF)) else {
                continue;
            };
            let at = match self.values[reg.index()].location {
                PhysReg::NONE => self.fetch(reg, inputs),
                at => at,
            };
            let value = &mut self.values[reg.index()];
            value.uses_left -= 1;
            if value.uses_left == 0 {
                value.location = PhysReg::NONE;
                dying |= RegSet::one(at);
            }
            inputs |= RegSet::one(at);
            self.f.assign(position, role, at);
        }
        self.occupied -= dying;
        self.dirty -= dying;
        inputs
    }

    /// Places the results that are still virtual, outside `locked`.
    #[inline(always)]
    fn assign_results(&mut self, mut locked: RegSet<1>) {
        for position in self.f.operand_range(self.inst) {
            let Operand::Virtual { role, reg, .. } = self.f.all_operands()[position] else { continue };
            let at = self.choose(reg, locked);
            self.define(position, role, reg, at);
            locked |= RegSet::one(at);
        }
    }

    #[inline]
    fn define(&mut self, position: usize, role: Role, reg: Reg, at: PhysReg) {
        self.f.assign(position, role, at);
        if self.values[reg.index()].uses_left > 0 {
            self.place(reg, at);
            self.dirty |= RegSet::one(at);
        }
    }

    #[inline]
    fn place(&mut self, reg: Reg, at: PhysReg) {
        (self.holders[usize::from(at.0) % 64], self.values[reg.index()].location) = (reg, at);
        self.occupied |= RegSet::one(at);
    }

    #[inline]
    fn release(&mut self, registers: RegSet<1>) {
        for at in (registers & self.occupied).iter() {
            self.values[self.holders[usize::from(at.0) % 64].index()].location = PhysReg::NONE;
        }
        self.occupied -= registers;
        self.dirty -= registers;
    }

    #[inline(never)]
    fn fetch(&mut self, reg: Reg, locked: RegSet<1>) -> PhysReg {
        let at = self.choose(reg, locked);
        self.f.insert_before(self.inst);
        self.load(reg, at);
        self.place(reg, at);
        at
    }

    /// Makes a value that is in no register, at the cursor.
    fn load(&mut self, reg: Reg, to: PhysReg) {
        match self.values[reg.index()].source {
            Source::Slot(slot) => {
                _ = self.f.emit(RELOAD, ops![Operand::physical_def(to), slot, 0, unit_bytes(self.f, reg)])
            }
            Source::Constant => {
                let pattern = self.f.defining_inst(reg);
                let mut operands = SmallVec::<[Operand; 4]>::from_slice(self.f.operands(pattern));
                operands[0] = Operand::physical_def(to);
                self.f.emit(self.f.opcode(pattern), &operands);
            }
            Source::Nowhere | Source::Undefined => {}
        }
    }

    /// Stores the value of a dirty register at the cursor.
    fn store(&mut self, at: PhysReg) {
        let reg = self.holders[usize::from(at.0) % 64];
        let slot = new_slot(self.f, reg);
        self.f.emit(SPILL, ops![at, slot, 0, unit_bytes(self.f, reg)]);
        self.values[reg.index()].source = Source::Slot(slot);
        self.dirty -= RegSet::one(at);
    }

    /// A register outside `locked` for a value, which is freed if it must be.
    #[inline(always)]
    fn choose(&mut self, reg: Reg, locked: RegSet<1>) -> PhysReg {
        let allowed = self.registers.banks[usize::from(self.f.class_info(reg).bank)].allocatable - locked;
        let (free, hint) = (allowed - self.registers.callee_saved - self.occupied, self.values[reg.index()].hint);
        if free.contains(hint) {
            return hint;
        }
        (free - self.registers.contested).first().unwrap_or_else(|| self.make_room(allowed))
    }

    #[inline(never)]
    fn make_room(&mut self, allowed: RegSet<1>) -> PhysReg {
        let cheap = allowed.shun(self.registers.callee_saved);
        let oldest = || cheap.shun(self.dirty).iter().min_by_key(|at| self.holders[usize::from(at.0) % 64]);
        let Some(at) = (cheap - self.occupied).first().or_else(oldest) else {
            self.failure = self.failure.or(Some(self.inst));
            return PhysReg(0);
        };
        if self.dirty.contains(at) {
            self.f.insert_before(self.inst);
            self.store(at);
        }
        self.release(RegSet::one(at));
        at
    }
}
