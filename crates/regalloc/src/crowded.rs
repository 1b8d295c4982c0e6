//! Instructions whose tuples fill much of the budget. A few inputs in the middle of the file can then leave no room
//! for another operand, though all would fit side by side.

use std::cmp::Reverse;

use smallvec::SmallVec;
use tercet_mir::{Inst, PhysReg, Reg, Role};

use crate::RegSet;
use crate::liveness::Kind;
use crate::state::Walk;

type Values = SmallVec<[Reg; 8]>;

impl<const N: usize> Walk<'_, N> {
    /// Brings the inputs into registers such that the results which must keep clear of them find room, if there is any
    /// doubt of that.
    #[inline]
    pub fn make_way(&mut self, inst: Inst) {
        let operands = self.f.operand_range(inst);
        let is_wide = |(_, _, reg)| {
            let (class, count) = (self.class(reg), operands.len() as u32);
            class.info.units > 1 && class.starts.len() <= 2 * u32::from(class.info.units) * count
        };
        if operands.clone().filter_map(|position| self.own_operand(position)).any(is_wide) {
            self.arrange(inst);
        }
    }

    #[cold]
    fn arrange(&mut self, inst: Inst) {
        let (inputs, results) = self.separate_operands(inst);
        if self.fetch_if_all_fit(&inputs, &results) {
            return;
        }
        let Some(places) = self.side_by_side(inputs.iter().chain(&results).copied().collect()) else { return };
        for &input in &inputs {
            self.vacate(input);
        }
        for (input, at) in places.into_iter().filter(|place| inputs.contains(&place.0)) {
            self.clear_window(input, at);
            self.load_into(input, at);
        }
    }

    /// The inputs, each once, and the results that can take no input's registers.
    fn separate_operands(&self, inst: Inst) -> (Values, Values) {
        let operands: SmallVec<[_; 8]> =
            self.f.operand_range(inst).filter_map(|position| self.own_operand(position)).collect();
        let mut inputs = Values::new();
        for &(_, _, reg) in operands.iter().filter(|own| !own.0.contains(Role::DEF)) {
            inputs.extend((!inputs.contains(&reg)).then_some(reg));
        }
        let reads = operands.iter().filter(|own| !own.0.contains(Role::DEF) && self.value(own.2).kind < Kind::Lazy);
        let events = || self.a.live.events[self.now as usize..].iter().take(reads.clone().count());
        let is_spent = |reg| self.value(reg).kind >= Kind::Lazy || events().any(|own| own.value == reg && own.last);
        let mut tied = operands.iter().filter(|own| own.0 & (Role::TIED | Role::DEF) == Role::TIED);
        let results = operands.iter().filter(|own| own.0.contains(Role::DEF)).filter(|own| {
            let is_early = own.0.contains(Role::EARLY_CLOBBER);
            match own.0.contains(Role::TIED).then(|| tied.next()).flatten() {
                Some(&(_, _, input)) => {
                    !is_spent(input) || is_early && operands.iter().filter(|other| other.2 == input).count() > 1
                }
                None => is_early,
            }
        });
        (inputs, results.map(|own| own.2).collect())
    }

    fn fetch_if_all_fit(&mut self, inputs: &[Reg], results: &[Reg]) -> bool {
        let mut locked = RegSet::EMPTY;
        for &input in inputs {
            if self.location_for_use(input).is_none() && self.windows(input, locked).next().is_none() {
                return false;
            }
            let at = self.fetch(input, locked);
            locked |= self.span(input, at);
        }
        results
            .iter()
            .all(|&result| self.windows(result, locked).next().inspect(|&at| locked |= self.span(result, at)).is_some())
    }

    /// The lowest place for each value, the widest first.
    fn side_by_side(&self, mut values: Values) -> Option<SmallVec<[(Reg, PhysReg); 8]>> {
        values.sort_by_key(|&reg| Reverse(self.class(reg).info.units));
        let mut locked = RegSet::EMPTY;
        let place = |reg| {
            let at = self.windows(reg, locked).next()?;
            locked |= self.span(reg, at);
            Some((reg, at))
        };
        values.into_iter().map(place).collect()
    }

    fn vacate(&mut self, reg: Reg) {
        let value = self.value(reg);
        if value.location != PhysReg::NONE && value.kind < Kind::Lazy { self.evict(reg) } else { self.release(reg) }
    }
}
