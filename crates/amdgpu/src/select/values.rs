//! Where the value of each generic register is, and how it gets to where an instruction needs it.

use smallvec::SmallVec;
use tercet_amdgpu_isa::{Features, Op, op};
use tercet_ir::{Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Class, Inst, Opcode, Operand, PhysReg, Reg, ops};

use super::Selector;
use crate::instruction::Operands;
use crate::machine::{self, DIVERGENT, SGPR, UNIFORM, UNIFORM_VECTOR, VECTOR_BANK, VGPR};
use crate::pseudo::*;

/// A source of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Src {
    /// Sign-extended from its width. A condition is 0 or -1.
    Imm(i64),
    Reg(Reg),
    /// A scalar register that is never allocated.
    Fixed(PhysReg),
}

pub const ZERO: Src = Src::Imm(0);

impl Src {
    pub fn word(value: i64) -> Self {
        Self::Imm((value as i32).into())
    }
}

#[derive(Clone, Copy)]
pub struct Value {
    pub whole: Option<Src>,
    /// Of 64 bits, or of two 16-bit lanes, those that need not be taken out of the whole.
    pub halves: [Option<Src>; 2],
}

impl Value {
    pub const NONE: Self = Self { whole: None, halves: [None; 2] };
}

impl From<Src> for Value {
    fn from(whole: Src) -> Self {
        Self { whole: Some(whole), halves: [None; 2] }
    }
}

impl Selector<'_> {
    pub(super) fn new_reg(&mut self, class: Class) -> Reg {
        let reg = self.f.new_reg(Type::I32);
        self.f.set_class(reg, class);
        reg
    }

    pub(super) fn class(&self, vector: bool, units: u32) -> Class {
        let aligned = self.subtarget.supports(Features::UNIFIED_REGISTERS);
        let class = if vector { machine::vector_class(units, aligned) } else { machine::scalar_class(units) };
        class.expect("lowering makes only tuples that have a class")
    }

    pub(super) fn make(&mut self, opcode: Opcode, class: Class, inputs: &[Operand]) -> Reg {
        let reg = self.f.build_from(opcode, Type::I32, inputs.iter().copied());
        self.f.set_class(reg, class);
        reg
    }

    pub(super) fn is_vector(&self, src: Src) -> bool {
        matches!(src, Src::Reg(reg) if self.f.class_info(reg).bank == VECTOR_BANK)
    }

    pub(super) fn all_scalar(&self, sources: &[Src]) -> bool {
        !sources.iter().any(|&src| self.is_vector(src))
    }

    pub(super) fn is_uniform(&self, generic: Reg) -> bool {
        matches!(self.f.class(generic), UNIFORM | UNIFORM_VECTOR) || self.f.constant_value(generic).is_some()
    }

    pub(super) fn operand(&mut self, src: Src) -> Operand {
        match src {
            Src::Imm(value) => self.f.immediate(value),
            Src::Reg(reg) => reg.into(),
            Src::Fixed(reg) => reg.into(),
        }
    }

    pub(super) fn forget_copies(&mut self) {
        if !self.buffers.copies.is_empty() {
            self.buffers.copies = Default::default();
        }
        self.buffers.tuples.clear();
    }

    pub(super) fn value(&mut self, generic: Reg) -> Value {
        match self.f.producer(generic) {
            (IMPLICIT_DEF, _) => ZERO.into(),
            (G_GLOBAL_VALUE, inst) => self.symbol_address(inst),
            (G_FRAME_INDEX, inst) => {
                let offset = self.frame_offset(inst);
                self.binary(G_ADD, self.frame_base, Src::word(offset)).into()
            }
            _ => self.buffers.values[generic.index()],
        }
    }

    /// A value of at most 64 bits as one source.
    pub(super) fn src(&mut self, generic: Reg) -> Src {
        match self.value(generic) {
            Value { whole: Some(whole), .. } => whole,
            Value { halves, .. } => self.join(halves.map(|half| half.unwrap_or(ZERO))),
        }
    }

    pub(super) fn input(&mut self, inst: Inst, index: usize) -> Src {
        self.src(self.f.reg(inst, index))
    }

    pub(super) fn half_of(&mut self, whole: Src, index: u16) -> Src {
        match whole {
            Src::Imm(value) => Src::word(value >> (32 * index)),
            Src::Fixed(first) => Src::Fixed(machine::next(first, index)),
            Src::Reg(reg) => {
                let class = if self.is_vector(whole) { VGPR } else { SGPR };
                Src::Reg(self.make(EXTRACT_SUBREG, class, ops![reg, u32::from(index)]))
            }
        }
    }

    pub(super) fn halves_of(&mut self, value: Value) -> [Src; 2] {
        [0, 1].map(|index| {
            value.halves[usize::from(index)].unwrap_or_else(|| self.half_of(value.whole.unwrap_or(ZERO), index))
        })
    }

    pub(super) fn halves(&mut self, generic: Reg) -> [Src; 2] {
        let value = self.value(generic);
        let [low, high] = self.halves_of(value);
        [low, if self.f.ty(generic).is_int() && self.possible(generic) >> 32 == 0 { ZERO } else { high }]
    }

    pub(super) fn halves_or_word(&mut self, generic: Reg) -> [Src; 2] {
        if self.f.ty(generic).bits() == 64 { self.halves(generic) } else { [self.src(generic), ZERO] }
    }

    /// The pair that both halves are taken from.
    fn common_whole(&self, halves: [Src; 2]) -> Option<Src> {
        let whole = |half: Src, index: i32| {
            let Src::Reg(reg) = half else { return None };
            let inst =
                self.f.produced_by(reg, EXTRACT_SUBREG).filter(|&inst| self.f.operand(inst, 2).imm() == index)?;
            Some(Src::Reg(self.f.reg(inst, 1)))
        };
        match halves {
            [Src::Imm(low), Src::Imm(high)] => Some(Src::Imm(high << 32 | low & 0xffff_ffff)),
            [low, high] => whole(low, 0).filter(|&first| Some(first) == whole(high, 1)),
        }
    }

    pub(super) fn join(&mut self, halves: [Src; 2]) -> Src {
        self.common_whole(halves)
            .unwrap_or_else(|| Src::Reg(self.sequence(!self.all_scalar(&halves), &halves.map(|half| (half, 1)))))
    }

    /// The value with these halves. Those that have just been made are read in their pair from here on, so that they
    /// are not in two places at once.
    pub(super) fn pair(&mut self, halves: [Src; 2]) -> Value {
        let vector = !self.all_scalar(&halves);
        let is_new = |reg| reg >= self.first_fresh && self.f.produced_by(reg, EXTRACT_SUBREG).is_none();
        let is_fresh =
            halves.map(|half| matches!(half, Src::Reg(reg) if is_new(reg)) && self.is_vector(half) == vector);
        let whole = if is_fresh.contains(&true) { Some(self.join(halves)) } else { self.common_whole(halves) };
        Value { whole, halves: [0, 1].map(|index| (!is_fresh[index]).then_some(halves[index])) }
    }

    /// A tuple of parts, each with its number of registers.
    pub(super) fn sequence(&mut self, vector: bool, parts: &[(Src, u32)]) -> Reg {
        let key: SmallVec<[Src; 4]> = parts.iter().filter(|_| !vector && parts.len() > 2).map(|part| part.0).collect();
        if let Some(known) = self.buffers.tuples.iter().rev().take(8).find(|known| known.0 == key) {
            return known.1;
        }
        let mut inputs = Operands::new();
        for &(part, units) in parts {
            // A copy that others share would have to be copied again.
            let is_own_copy = vector && units == 1 && !matches!(part, Src::Imm(_)) && !self.is_vector(part);
            inputs.push(if is_own_copy { self.copy_to_vector(part) } else { self.in_unit(vector, part, units) }.into());
        }
        let tuple = self.make(REG_SEQUENCE, self.class(vector, parts.iter().map(|part| part.1).sum()), &inputs);
        self.buffers.tuples.extend((!key.is_empty()).then_some((key, tuple)));
        tuple
    }

    fn constant(&mut self, vector: bool, value: i64) -> Reg {
        let (opcode, class) = if vector { (V_CONSTANT, VGPR) } else { (S_CONSTANT, SGPR) };
        let reg = self.f.shared_constant(opcode, Type::I32, (value as u32 as u64, 0), |_| [Operand::Imm(value as i32)]);
        self.f.set_class(reg, class);
        reg
    }

    fn copy_to_vector(&mut self, src: Src) -> Reg {
        let source = self.operand(src);
        self.make(if matches!(src, Src::Fixed(_)) { op::V_MOV_B32_e32 } else { TO_VECTOR }, VGPR, &[source])
    }

    /// A source in registers of one unit. A vector goes to the scalar unit as its first lane.
    pub(super) fn in_unit(&mut self, vector: bool, src: Src, units: u32) -> Reg {
        match src {
            Src::Reg(reg) if self.is_vector(src) == vector => reg,
            Src::Reg(reg) if vector && self.buffers.copies.contains_key(&reg) => self.buffers.copies[&reg],
            Src::Imm(value) if units == 1 => self.constant(vector, value),
            _ if units == 2 => {
                let halves = [0, 1].map(|index| (self.half_of(src, index), 1));
                let pair = self.sequence(vector, &halves);
                self.remember(src, vector, pair)
            }
            Src::Fixed(reg) if !vector => self.make(op::S_MOV_B32, SGPR, ops![reg]),
            Src::Reg(reg) if !vector => self.make(op::V_READFIRSTLANE_B32, SGPR, ops![reg]),
            _ => {
                let copy = self.copy_to_vector(src);
                self.remember(src, vector, copy)
            }
        }
    }

    fn remember(&mut self, src: Src, vector: bool, copy: Reg) -> Reg {
        if let (Src::Reg(reg), true) = (src, vector) {
            self.buffers.copies.insert(reg, copy);
        }
        copy
    }

    /// A generic register of any width in registers of one unit.
    pub(super) fn register(&mut self, vector: bool, generic: Reg) -> Reg {
        let units = self.f.ty(generic).bits().div_ceil(32);
        if self.f.produced_by(generic, IMPLICIT_DEF).is_some() {
            let class = self.class(vector, units);
            let reg = self.f.shared_constant(IMPLICIT_DEF, Type::I1, (class.0.into(), 1), |_| []);
            self.f.set_class(reg, class);
            return reg;
        }
        let mut parts = SmallVec::<[(Src, u32); 8]>::new();
        match self.f.produced_by(generic, REG_SEQUENCE).filter(|_| units > 2) {
            Some(sequence) => (1..self.f.operands(sequence).len())
                .for_each(|index| self.add_parts(vector, self.f.reg(sequence, index), &mut parts)),
            None => match self.value(generic) {
                Value { whole: Some(whole), .. } if units != 2 || self.is_vector(whole) == vector => {
                    return self.in_unit(vector, whole, units);
                }
                value => parts.extend(self.halves_of(value).map(|half| (half, 1))),
            },
        }
        self.sequence(vector, &parts)
    }

    fn add_parts(&mut self, vector: bool, generic: Reg, parts: &mut SmallVec<[(Src, u32); 8]>) {
        let (value, units) = (self.value(generic), self.f.ty(generic).bits().div_ceil(32));
        match value.whole {
            Some(whole) if units == 1 => parts.push((whole, 1)),
            Some(whole @ Src::Reg(reg))
                if self.is_vector(whole) == vector && self.f.produced_by(reg, REG_SEQUENCE).is_none() =>
            {
                parts.push((whole, units))
            }
            _ => parts.extend(self.halves_of(value).map(|half| (half, 1))),
        }
    }

    pub(super) fn split(&mut self, inst: Inst) -> Result<()> {
        let count = self.f.operands(inst).len() - 1;
        let whole = self.value(self.f.reg(inst, count));
        let sources: SmallVec<[Src; 16]> = match whole.whole {
            Some(tuple @ Src::Reg(reg)) if self.f.class_info(reg).units > 2 => {
                let class = |selector: &Self, index| {
                    selector.class(selector.is_vector(tuple), selector.f.ty(selector.f.reg(inst, index)).bits() / 32)
                };
                let parts: SmallVec<[Reg; 16]> = (0..count).map(|index| self.new_reg(class(self, index))).collect();
                self.f.emit(
                    REG_SPLIT,
                    &parts.iter().map(|&part| Operand::def(part)).chain([reg.into()]).collect::<Operands>(),
                );
                parts.into_iter().map(Src::Reg).collect()
            }
            _ => self.halves_of(whole).into_iter().collect(),
        };
        for (index, source) in sources.into_iter().enumerate() {
            self.buffers.values[self.f.reg(inst, index).index()] = source.into();
        }
        Ok(())
    }

    pub(super) fn change_unit(&mut self, opcode: Opcode, generic: Reg) -> Value {
        let has_scalar_products = self.subtarget.has(Op::S_MUL_HI_U32);
        match opcode {
            G_PREFER_SCALAR if self.f.class(generic) == DIVERGENT || !has_scalar_products => self.value(generic),
            _ => Src::Reg(self.register(opcode == G_LANE_COPY, generic)).into(),
        }
    }
}
