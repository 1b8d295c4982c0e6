//! Parallel copies: moves that all read before any writes, put in an order that has the same effect.
//!
//! Each place is written at most once, so what is left when no move is ready is a set of simple cycles.

use smallvec::SmallVec;
use tercet_mir::generic::{MOVE, RELOAD, SPILL};
use tercet_mir::{Operand, PhysReg, Reg, RegClass, Slot, SlotKind, ops};

use crate::liveness::Kind;
use crate::state::Walk;

/// Where one register's worth of a value is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Register(PhysReg),
    /// With the index of the unit.
    Memory(Slot, u8),
    /// Read only: a constant to make again. Constants take one register.
    Constant(Reg),
    Undefined,
}

impl Place {
    pub fn register(self) -> Option<PhysReg> {
        match self {
            Self::Register(at) => Some(at),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub from: Place,
    pub to: Place,
    bank: u8,
    bytes: u8,
    /// How many moves that are still to come read the place that this one writes.
    readers: u32,
    done: bool,
}

#[derive(Default)]
pub(crate) struct ParallelCopy {
    pub moves: Vec<Move>,
}

impl ParallelCopy {
    #[inline]
    pub fn add(&mut self, class: RegClass, from: Place, to: Place) {
        if from != to && from != Place::Undefined {
            self.moves.push(Move { from, to, bank: class.bank, bytes: class.unit_bytes, readers: 0, done: false });
        }
    }
}

/// The move that writes a place, among moves sorted by where they write.
fn writer(moves: &[Move], place: Place) -> Option<usize> {
    moves.binary_search_by_key(&place, |one| one.to).ok()
}

impl<const N: usize> Walk<'_, N> {
    /// Where a unit of a value can be read now.
    #[inline]
    pub fn source(&mut self, reg: Reg, unit: u8) -> Place {
        match (self.value(reg).kind, self.value(reg).location) {
            (Kind::Undefined, _) => Place::Undefined,
            (Kind::Ordinary, PhysReg::NONE) => Place::Memory(self.slot(reg), unit),
            (_, PhysReg::NONE) => Place::Constant(reg),
            (_, at) => Place::Register(PhysReg(at.0 + u16::from(unit))),
        }
    }

    /// Adds a move of one unit, of the class of `reg`, to the pending copy.
    #[inline]
    pub fn plan_unit(&mut self, reg: Reg, from: Place, to: PhysReg) {
        self.a.copy.add(self.class(reg).info, from, Place::Register(to));
    }

    /// Adds what brings a value from wherever it is into registers.
    #[inline]
    pub fn plan_load(&mut self, reg: Reg, to: PhysReg) {
        for unit in 0..self.class(reg).info.units {
            let from = self.source(reg, unit);
            self.plan_unit(reg, from, PhysReg(to.0 + u16::from(unit)));
        }
    }

    pub fn plan_move(&mut self, reg: Reg, from: PhysReg, to: PhysReg) {
        for unit in 0..u16::from(self.class(reg).info.units) {
            self.plan_unit(reg, Place::Register(PhysReg(from.0 + unit)), PhysReg(to.0 + unit));
        }
    }

    /// Emits the pending copy at the cursor.
    #[inline]
    pub fn emit_copy(&mut self) {
        match self.a.copy.moves[..] {
            [] => {}
            [only] => {
                self.a.copy.moves.clear();
                self.emit_move(only);
            }
            _ => self.emit_in_order(),
        }
    }

    fn emit_in_order(&mut self) {
        let mut moves = std::mem::take(&mut self.a.copy.moves);
        moves.sort_unstable_by_key(|one| one.to);
        for index in 0..moves.len() {
            if let Some(blocked) = writer(&moves, moves[index].from) {
                moves[blocked].readers += 1;
            }
        }
        // Moves between registers go first, which leaves loads from neighbouring slots side by side.
        for pass in 0..3 {
            for start in 0..moves.len() {
                let first = moves[start];
                if first.done || pass == 0 && first.from.register().is_none() || pass < 2 && first.readers > 0 {
                    continue;
                }
                if pass == 2 {
                    self.break_cycle(&mut moves, start);
                }
                let mut next = Some(start);
                while let Some(index) = next {
                    self.emit_move(moves[index]);
                    moves[index].done = true;
                    next = writer(&moves, moves[index].from).filter(|&freed| {
                        moves[freed].readers -= 1;
                        moves[freed].readers == 0 && !moves[freed].done
                    });
                }
            }
        }
        moves.clear();
        self.a.copy.moves = moves;
    }

    /// Sets aside what a move overwrites, for the move of its cycle that reads it.
    fn break_cycle(&mut self, moves: &mut [Move], start: usize) {
        let (mut reader, mut has_slots) = (start, false);
        while let Some(next) = writer(moves, moves[reader].from) {
            has_slots |= moves[reader].from.register().is_none();
            if next == start {
                break;
            }
            reader = next;
        }
        // A slot may need the scratch register for its address, or to be copied.
        let aside = match has_slots {
            true => Place::Memory(self.f.frame.add(SlotKind::Spill, 16, 4), 0),
            false => Place::Register(self.registers.banks[usize::from(moves[reader].bank)].scratch),
        };
        self.emit_move(Move { to: aside, ..moves[reader] });
        moves[reader].from = aside;
    }

    fn emit_move(&mut self, one: Move) {
        let (bank, bytes) = (&self.registers.banks[usize::from(one.bank)], u32::from(one.bytes));
        match (one.from, one.to) {
            (Place::Register(from), Place::Register(to)) => {
                self.f.emit(MOVE, ops![Operand::physical_def(to), from, bytes]);
            }
            (Place::Memory(slot, unit), Place::Register(to)) => {
                self.f.emit(RELOAD, ops![Operand::physical_def(to), slot, u32::from(unit) * bytes, bytes]);
            }
            (Place::Constant(reg), Place::Register(to)) => {
                let pattern = self.f.defining_inst(reg);
                let mut operands = SmallVec::<[Operand; 4]>::from_slice(self.f.operands(pattern));
                operands[0] = Operand::physical_def(to);
                self.f.emit(self.f.opcode(pattern), &operands);
            }
            (Place::Register(from), Place::Memory(slot, unit)) => {
                self.f.emit(SPILL, ops![from, slot, u32::from(unit) * bytes, bytes]);
            }
            (from, _) => {
                let via = Place::Register(if matches!(from, Place::Constant(_)) { bank.scratch } else { bank.carrier });
                self.emit_move(Move { to: via, ..one });
                self.emit_move(Move { from: via, ..one });
            }
        }
    }
}
