//! Random functions in SSA form: any control flow, with tuples, calls, and tied, early-clobber and fixed operands.

use tercet_mir::generic::{ENTRY, IMPLICIT_DEF, PHI, REG_SEQUENCE, REG_SPLIT};
use tercet_mir::{Block, Class, Dominators, Flow, Function, Operand, PhysReg, Reg, Role, ops};

use crate::toy::*;

pub const WITH_TUPLES: [Class; 4] = [SCALAR, VECTOR, PAIR, QUAD];
pub const WITH_WIDE: [Class; 4] = [SCALAR, VECTOR, WIDE, VECTOR];
pub const WITHOUT_TUPLES: [Class; 4] = [SCALAR, VECTOR, VECTOR, VECTOR];

pub struct Generator {
    state: u64,
    classes: [Class; 4],
    f: Function,
    /// The values that may be read at the cursor.
    available: Vec<Reg>,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }

    fn pick(&mut self, class: Class) -> Reg {
        let fitting: Vec<Reg> = self.available.iter().copied().filter(|&reg| self.f.class(reg) == class).collect();
        fitting[self.below(fitting.len())]
    }

    fn any_class(&mut self) -> Class {
        self.classes[self.below(4)]
    }

    fn emit(&mut self, opcode: tercet_mir::Opcode, operands: &[Operand]) {
        self.f.emit(opcode, operands);
        self.available.extend(operands.iter().filter_map(|operand| operand.defined()));
    }

    fn instruction(&mut self) {
        let (class, narrow) = (self.any_class(), self.classes[self.below(3)]);
        let (same, other) = (self.pick(class), self.pick(narrow));
        let result = fresh(&mut self.f, class);
        match (self.below(9), class) {
            (0, _) => self.emit(
                WORK,
                ops![Operand::with_role(result, Role::DEF | Role::TIED), Operand::with_role(same, Role::TIED), other],
            ),
            (1, _) => self.emit(WORK, ops![Operand::with_role(result, Role::DEF | Role::EARLY_CLOBBER), same, other]),
            (2, _) => {
                let first = PhysReg(if class == SCALAR { 0 } else { FIRST_VECTOR });
                let [target, argument] = [self.pick(SCALAR), self.pick(SCALAR)];
                let (fixed, second) = (Operand::fixed_use(same, first), Operand::fixed_use(argument, PhysReg(1)));
                self.emit(CALL, ops![target, Operand::Clobbers(0), fixed, second, Operand::fixed_def(result, first)]);
            }
            (3 | 4, PAIR | QUAD) => {
                let parts = if class == PAIR { &[VECTOR, VECTOR][..] } else { &[VECTOR, PAIR, VECTOR] };
                let operands: Vec<Operand> = [Operand::def(result)]
                    .into_iter()
                    .chain(parts.iter().map(|&part| self.pick(part).into()))
                    .collect();
                self.emit(REG_SEQUENCE, &operands);
            }
            (5, PAIR) => {
                let (parts, whole) = ([VECTOR, VECTOR].map(|part| fresh(&mut self.f, part)), self.pick(QUAD));
                self.emit(REG_SPLIT, ops![Operand::def(parts[0]), Operand::def(result), Operand::def(parts[1]), whole]);
            }
            (5, SCALAR | VECTOR) => {
                let number = self.below(3) as u32 + 8 * u32::from(class.0);
                self.emit(NUMBER, ops![Operand::def(result), number]);
            }
            // Unlike a call, this frees no register for its inputs.
            (6, _) => {
                let carry = Operand::fixed_def(fresh(&mut self.f, SCALAR), PhysReg(1));
                self.emit(WORK, ops![Operand::def(result), carry, same, other]);
            }
            _ => self.emit(WORK, ops![Operand::def(result), same, other]),
        }
    }

    pub fn function(seed: u64, classes: [Class; 4]) -> Function {
        let blocks = 2 + seed as usize % 14;
        let mut g = Self { state: seed, classes, f: function(blocks), available: Vec::new() };
        let placeholder = fresh(&mut g.f, SCALAR);
        for block in 0..blocks as u32 {
            g.f.append_to(Block(block));
            if block + 1 == blocks as u32 {
                g.f.emit(EXIT, &[]);
                continue;
            }
            let other = 1 + g.below(blocks - 1) as u32;
            if other != block + 1 {
                let weight = 1 << g.below(16);
                g.f.emit(BRANCH, ops![placeholder, Operand::Block { weight, block: Block(other) }]);
            }
            g.f.emit(JUMP, &[Operand::Block { weight: 200, block: Block(block + 1) }]);
        }
        g.fill();
        g.f
    }

    fn fill(&mut self) {
        let (mut flow, mut dominators) = (Flow::default(), Dominators::default());
        flow.compute(&self.f);
        dominators.compute(&flow);
        let mut at_end = vec![Vec::new(); self.f.block_count()];
        let mut phis = Vec::new();
        for &block in &flow.order {
            self.available = at_end[dominators.parent(&flow, block).index()].clone();
            let terminator = self.f.first(block);
            self.f.insert_in(block, terminator);
            if block == Block::ENTRY {
                let [number, undefined] = [SCALAR, VECTOR].map(|class| fresh(&mut self.f, class));
                self.emit(NUMBER, ops![Operand::def(number), 99]);
                self.emit(IMPLICIT_DEF, &[Operand::def(undefined)]);
                let places = [0, FIRST_VECTOR, FIRST_VECTOR + 2, FIRST_VECTOR + 4];
                let arriving: Vec<Operand> = self
                    .classes
                    .into_iter()
                    .zip(places)
                    .map(|(class, at)| Operand::fixed_def(fresh(&mut self.f, class), PhysReg(at)))
                    .collect();
                self.emit(ENTRY, &arriving);
            }
            for _ in 0..if block == Block::ENTRY { 0 } else { self.below(5) } {
                let class = self.any_class();
                let phi = fresh(&mut self.f, class);
                self.emit(PHI, &[Operand::def(phi)]);
                phis.push((block, phi));
            }
            (0..self.below(8)).for_each(|_| self.instruction());
            if let Some(branch) = terminator.filter(|&inst| self.f.opcode(inst) == BRANCH) {
                let condition = self.pick(SCALAR);
                self.f.set_reg(branch, 0, condition);
            }
            at_end[block.index()] = self.available.clone();
        }
        for (block, phi) in phis {
            let mut operands = vec![Operand::def(phi)];
            for edge in flow.predecessors(block) {
                self.available = at_end[edge.block.index()].clone();
                operands.extend(ops![self.pick(self.f.class(phi)), edge.block]);
            }
            self.f.replace(self.f.defining_inst(phi), PHI, &operands);
        }
    }
}
