//! Instructions whose operands are fixed, tied or early-clobber.

use smallvec::SmallVec;
use tercet_mir::generic::MOVE;
use tercet_mir::{Operand, PhysReg, Reg, Role, ops};

use super::{Walk, unit_bytes};
use crate::RegSet;

/// A value, where it is, if in a register, and where it must be.
type Transfer = (Reg, PhysReg, PhysReg);

impl Walk<'_> {
    /// All that lives on goes to memory first, so any register can take an input.
    #[inline(never)]
    pub(super) fn assign_constrained(&mut self) {
        let positions = self.f.operand_range(self.inst);
        let (mut inputs, mut results, mut has_free_inputs) = (RegSet::EMPTY, RegSet::EMPTY, false);
        let mut transfers = SmallVec::<[Transfer; 10]>::new();
        for position in positions.clone() {
            let Some((role, fixed, reg)) = self.operand(position) else { continue };
            if role.contains(Role::DEF) {
                results |= RegSet::one(fixed);
            } else if fixed == PhysReg::NONE {
                has_free_inputs = true;
            } else {
                inputs |= RegSet::one(fixed);
                transfers.push(self.pass(position, role, reg, fixed));
            }
        }
        for position in if has_free_inputs { positions.clone() } else { 0..0 } {
            let Some((role, _, reg)) = self.operand(position).filter(|own| !own.0.contains(Role::DEF)) else {
                continue;
            };
            let allowed = self.registers.banks[usize::from(self.f.class_info(reg).bank)].allocatable - inputs;
            let here = RegSet::one(self.values[reg.index()].location);
            let Some(at) = allowed.shun(self.registers.callee_saved).prefer(here).first() else {
                self.failure = self.failure.or(Some(self.inst));
                return;
            };
            inputs |= RegSet::one(at);
            transfers.push(self.pass(position, role, reg, at));
        }
        self.f.insert_before(self.inst);
        self.dirty.iter().for_each(|at| self.store(at));
        self.release(self.occupied);
        self.transfer(&mut transfers);
        for position in positions {
            if let Some((role, fixed, reg)) = self.operand(position).filter(|own| own.1 != PhysReg::NONE) {
                self.define(position, role, reg, fixed);
            }
        }
        self.assign_results(results);
    }

    fn pass(&mut self, position: usize, role: Role, reg: Reg, to: PhysReg) -> Transfer {
        self.f.assign(position, role, to);
        let value = &mut self.values[reg.index()];
        value.uses_left -= 1;
        if value.uses_left == 0 {
            self.dirty -= RegSet::one(value.location);
        }
        (reg, value.location, to)
    }

    /// Moves between registers go first, in an order in which none overwrites what another reads.
    fn transfer(&mut self, transfers: &mut [Transfer]) {
        let is_move = |&(_, from, to): &Transfer| from != to && from != PhysReg::NONE;
        while let Some(first) = transfers.iter().position(is_move) {
            let read = transfers
                .iter()
                .filter(|own| is_move(own))
                .fold(RegSet::<1>::EMPTY, |set, own| set | RegSet::one(own.1));
            match transfers.iter_mut().find(|own| is_move(own) && !read.contains(own.2)) {
                Some((reg, from, to)) => {
                    self.emit_move(*reg, *from, *to);
                    *from = *to;
                }
                // Only cycles are left.
                None => {
                    let (reg, from, _) = transfers[first];
                    transfers[first].1 = self.registers.banks[usize::from(self.f.class_info(reg).bank)].scratch;
                    self.emit_move(reg, from, transfers[first].1);
                }
            }
        }
        transfers.iter().filter(|own| own.1 == PhysReg::NONE).for_each(|&(reg, _, to)| self.load(reg, to));
    }

    fn emit_move(&mut self, reg: Reg, from: PhysReg, to: PhysReg) {
        self.f.emit(MOVE, ops![Operand::physical_def(to), from, unit_bytes(self.f, reg)]);
    }

    #[inline(never)]
    pub(super) fn assign_overlapping(&mut self) {
        let operands: SmallVec<[(usize, Role, Reg); 8]> = (self.f.operand_range(self.inst))
            .filter_map(|position| self.operand(position).map(|(role, _, reg)| (position, role, reg)))
            .collect();
        let (inputs, mut results) = (self.assign_inputs(), RegSet::EMPTY);
        let mut tied_inputs = operands.iter().filter(|operand| operand.1 & (Role::TIED | Role::DEF) == Role::TIED);
        for &(position, role, result) in operands.iter().filter(|operand| operand.1.contains(Role::DEF)) {
            let at = match if role.contains(Role::TIED) { tied_inputs.next() } else { None } {
                Some(&(tied, input_role, input)) => {
                    let from = self.f.all_operands()[tied].physical();
                    let is_read_again = operands.iter().filter(|other| other.2 == input).count() > 1;
                    if self.dirty.contains(from) || is_read_again {
                        let at = self.choose(result, inputs | results);
                        self.f.insert_before(self.inst);
                        self.emit_move(input, from, at);
                        self.f.assign(tied, input_role, at);
                        at
                    } else {
                        self.release(RegSet::one(from));
                        from
                    }
                }
                None if role.contains(Role::EARLY_CLOBBER) => self.choose(result, inputs | results),
                None => continue,
            };
            self.define(position, role, result, at);
            results |= RegSet::one(at);
        }
        self.assign_results(results);
    }
}
