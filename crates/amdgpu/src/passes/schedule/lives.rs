//! An estimate of the registers that are live. A value counts in every block from its definition to its last use.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use tercet_mir::generic::{COPY, EXTRACT_SUBREG};
use tercet_mir::{Block, Flow, Function, Inst, Properties, Reg, refill};

use crate::machine::{SCALAR_BANK, VECTOR_BANK};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Pressure {
    pub vector: i32,
    pub scalar: i32,
}

impl Pressure {
    pub fn max(self, other: Self) -> Self {
        Self { vector: self.vector.max(other.vector), scalar: self.scalar.max(other.scalar) }
    }
}

impl Add for Pressure {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { vector: self.vector + other.vector, scalar: self.scalar + other.scalar }
    }
}

impl Sub for Pressure {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { vector: self.vector - other.vector, scalar: self.scalar - other.scalar }
    }
}

impl AddAssign for Pressure {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Pressure {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

#[derive(Clone, Copy)]
struct Life {
    /// The value whose registers it is read from: itself, or the whole that it is a view of.
    owner: Reg,
    /// The phi that it is the next value of.
    phi: Reg,
    /// The position of the block that defines it. It is live at the end of those from there to just before `until`.
    from: u32,
    until: u32,
    /// The latest walk that has met a use.
    seen: u32,
    vectors: u8,
    scalars: u8,
}

#[derive(Default)]
pub struct Lives {
    values: Vec<Life>,
    at_end: Vec<Pressure>,
    /// The backward walk over a block: its number, the block's position, and what is live where it stands.
    walk: u32,
    position: u32,
    pub now: Pressure,
}

impl Lives {
    pub fn compute(&mut self, f: &Function, flow: &Flow) {
        let none = Life { owner: Reg::NONE, phi: Reg::NONE, from: 0, until: 0, seen: 0, vectors: 0, scalars: 0 };
        refill(&mut self.values, f.reg_count(), none);
        self.walk = 0;
        for (position, &block) in (0..).zip(&flow.order) {
            for inst in f.insts(block) {
                let opcode = f.opcode(inst);
                if matches!(opcode, COPY | EXTRACT_SUBREG) {
                    self.values[f.reg(inst, 0).index()].owner = self.owner(f.reg(inst, 1));
                    continue;
                }
                for &operand in f.operands(inst) {
                    if let Some(reg) = operand.defined() {
                        let (class, life) = (f.class_info(reg), &mut self.values[reg.index()]);
                        // The allocator makes a constant again when it is short of registers.
                        let units = if f.is(inst, Properties::CONSTANT) { 0 } else { class.units };
                        (life.owner, life.from) = (reg, position);
                        life.vectors = if class.bank == VECTOR_BANK { units } else { 0 };
                        life.scalars = if class.bank == SCALAR_BANK { units } else { 0 };
                    } else if let Some(reg) = operand.used().filter(|_| !opcode.is_phi()) {
                        self.reach(flow, reg, block, position);
                    }
                }
            }
        }
        for phi in flow.order.iter().flat_map(|&block| f.phis(block)) {
            for (reg, from) in f.phi_inputs(phi) {
                self.reach(flow, reg, from, flow.position(from) + 1);
                self.values[reg.index()].phi = f.reg(phi, 0);
            }
        }
        refill(&mut self.at_end, flow.order.len() + 1, Pressure::default());
        for life in self.values.iter().filter(|life| life.until > life.from) {
            self.at_end[life.from as usize] += life.weight();
            self.at_end[life.until as usize] -= life.weight();
        }
        for position in 1..self.at_end.len() {
            self.at_end[position] = self.at_end[position] + self.at_end[position - 1];
        }
    }

    #[inline]
    fn reach(&mut self, flow: &Flow, reg: Reg, block: Block, until: u32) {
        let owner = self.owner(reg);
        let life = &mut self.values[owner.index()];
        if life.from < until && life.until <= until {
            let loops = std::iter::successors(flow.loop_of(block), |inner| flow.get_loop(inner.parent));
            life.until = loops.take_while(|body| !body.holds(life.from)).last().map_or(until, |body| body.end);
        }
    }

    #[inline]
    pub fn owner(&self, reg: Reg) -> Reg {
        self.values[reg.index()].owner
    }

    /// The value whose registers this one should take over, around a loop.
    #[inline]
    pub fn replaced_by(&self, reg: Reg) -> Option<Reg> {
        Some(self.values[reg.index()].phi).filter(|&phi| phi != Reg::NONE)
    }

    #[inline]
    pub fn weight(&self, reg: Reg) -> Pressure {
        self.values[reg.index()].weight()
    }

    pub fn start_at_end(&mut self, flow: &Flow, block: Block) {
        (self.walk, self.position) = (self.walk + 1, flow.position(block));
        self.now = self.at_end[self.position as usize];
    }

    #[inline]
    pub fn is_live(&self, reg: Reg) -> bool {
        let life = &self.values[reg.index()];
        life.seen == self.walk || life.until > self.position
    }

    /// Moves the walk up past an instruction.
    #[inline]
    pub fn pass(&mut self, f: &Function, inst: Inst) {
        for own in f.operands(inst).iter().filter_map(|operand| operand.as_virtual()) {
            if own.role.contains(tercet_mir::Role::DEF) {
                if self.is_live(own.reg) {
                    self.now -= self.weight(own.reg);
                }
            } else if let owner = self.owner(own.reg)
                && !self.is_live(owner)
            {
                self.values[owner.index()].seen = self.walk;
                self.now += self.weight(owner);
            }
        }
    }

    pub fn peak(&mut self, f: &Function, flow: &Flow, block: Block) -> Pressure {
        self.start_at_end(flow, block);
        f.insts_backward(block).take_while(|&inst| !f.opcode(inst).is_phi()).fold(self.now, |peak, inst| {
            self.pass(f, inst);
            peak.max(self.now)
        })
    }
}

impl Life {
    fn weight(&self) -> Pressure {
        Pressure { vector: self.vectors.into(), scalar: self.scalars.into() }
    }
}
