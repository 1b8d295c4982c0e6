//! Replaces generic instructions with the target's, from the bottom up.
//!
//! ```text
//! %scaled = G_SHL %index, 3
//! %address = G_PTR_ADD %base, %scaled     =>      %value = LDRXroX %base, %index, 0, 1
//! %value = G_LOAD %address
//! ```
//!
//! An instruction is met before those that define its inputs, so it can look at them while they are still generic, and
//! take over their work. They are dropped when they are met and have no users left. The flags never live across
//! blocks or other instructions: a compare is emitted again for each instruction that needs it.

mod condition;
mod constant;
mod control;
mod float;
mod fuse;
mod integer;
mod logic;
mod memory;
mod shuffle;
mod vector;
mod widths;

use tercet_aarch64_isa::family::Family;
use tercet_aarch64_isa::reg::ZR;
use tercet_codegen::{Context, Shared};
use tercet_ir::{Error, Result};
use tercet_mir::generic::*;
use tercet_mir::{Class, Flow, Function, Inst, Opcode, Operand, Reg, Role, Stage, Type};

pub use self::memory::{Access, access_of};
use crate::features::Features;
use crate::machine::class_of;

struct Selector<'a> {
    f: &'a mut Function,
    flow: &'a Flow,
    shared: &'a Shared<'a>,
    optimize: bool,
    /// The generic instruction in hand, and the type of its first operand.
    inst: Inst,
    ty: Type,
    /// For each compare with users in other blocks, whether it is folded into them.
    folding: std::collections::BTreeMap<Reg, bool>,
    /// The latest of [`Self::anchor`]'s registers in this block, each after its base and its offset.
    anchors: smallvec::SmallVec<[(Reg, i64, Reg); 8]>,
}

/// See [`tercet_codegen::Target::supports`].
#[inline]
pub fn has_form(opcode: Opcode, ty: Type, features: Features) -> bool {
    let is_arithmetic = (opcode >= G_FADD || opcode == G_FCMP) && opcode != G_FREM;
    match ty {
        _ if ty.is_vector() => vector::has_vector_form(opcode, ty, features),
        Type::FLOAT | Type::DOUBLE => is_arithmetic,
        Type::HALF => {
            matches!(opcode, G_FPEXT | G_FPTRUNC | G_FCOPYSIGN)
                || is_arithmetic && features.contains(Features::FULLFP16)
        }
        Type::I32 | Type::I64 => match opcode {
            G_UMULH | G_SMULH => ty == Type::I64,
            _ => matches!(opcode, G_UDIV | G_SDIV | G_ROTR | G_CTLZ | G_CTTZ | G_CTPOP | G_BSWAP | G_BITREVERSE),
        },
        _ => false,
    }
}

pub fn select(cx: &mut Context<'_>) -> Result<()> {
    let mut s = Selector {
        f: &mut cx.f,
        flow: &cx.flow,
        shared: cx.shared,
        optimize: cx.optimize,
        inst: Inst::NONE,
        ty: Type::VOID,
        anchors: Default::default(),
        folding: Default::default(),
    };
    let mut with_vectors = Vec::new();
    for &block in cx.flow.order.iter().rev() {
        s.anchors.clear();
        let mut has_vectors = false;
        let mut next = s.f.last(block);
        while let Some(inst) = next {
            next = s.f.previous(inst);
            let opcode = s.f.opcode(inst);
            if opcode != G_STORE && s.f.is_dead(inst) {
                s.f.erase(inst);
            } else if matches!(opcode, G_LOAD | G_STORE) && s.simple_access(inst, opcode == G_STORE).is_some() {
                continue;
            } else if opcode.is_generic() {
                if !s.instruction(inst, opcode) {
                    let error =
                        Error::new(format!("{} at {} is not supported", INFO[usize::from(opcode.0)].name, s.ty));
                    return Err(cx.blame(inst, error));
                }
                has_vectors |= s.ty.is_vector() && opcode < G_LOAD || opcode == G_EXTRACT_VECTOR_ELT;
            } else {
                has_vectors |= Family::of(s.f.opcode(inst)).is_some();
            }
        }
        if has_vectors && s.optimize {
            with_vectors.push(block);
        }
    }
    with_vectors.into_iter().rev().for_each(|block| fuse::fuse(&mut cx.f, block));
    for reg in (0..cx.f.reg_count() as u32).map(Reg) {
        if cx.f.class(reg) == Class::NONE {
            cx.f.set_class(reg, class_of(cx.f.ty(reg)));
        }
    }
    cx.f.discard_use_lists();
    cx.f.stage = Stage::Selected;
    Ok(())
}

impl Selector<'_> {
    /// Says whether there was a rule.
    fn instruction(&mut self, inst: Inst, opcode: Opcode) -> bool {
        self.f.insert_before(inst);
        self.inst = inst;
        self.ty = self
            .f
            .operands(inst)
            .first()
            .and_then(|first| first.as_virtual())
            .map_or(Type::VOID, |first| self.f.ty(first.reg));
        match opcode {
            G_LOAD | G_SEXTLOAD | G_STORE => self.access(opcode),
            G_CONSTANT | G_FCONSTANT | G_FRAME_INDEX | G_GLOBAL_VALUE => self.constant(opcode),
            _ if opcode >= G_FENCE || opcode == G_OUTGOING_ARGUMENTS => self.control(opcode),
            G_BITCAST | G_BITCAST_NARROW => self.bitcast(),
            G_SELECT if self.f.ty(self.input(1)) == Type::I1 => self.select(),
            _ if self.ty.is_vector() || opcode == G_EXTRACT_VECTOR_ELT => return self.vector(opcode),
            G_ICMP | G_FCMP => self.boolean(),
            _ if opcode >= G_FADD => return self.float(opcode),
            _ => return self.integer(opcode),
        }
        true
    }

    #[inline]
    fn input(&self, index: usize) -> Reg {
        self.f.reg(self.inst, index)
    }

    /// Of a 32-bit and a 64-bit opcode, the one for the type in hand.
    #[inline]
    fn sized(&self, [narrow, wide]: [Opcode; 2]) -> Opcode {
        if self.ty == Type::I64 { wide } else { narrow }
    }

    /// The width of the general register that holds the type in hand.
    #[inline]
    fn width(&self) -> u32 {
        if self.ty == Type::I64 { 64 } else { 32 }
    }

    /// Turns the instruction in hand into another with the same result.
    #[inline]
    fn finish<const N: usize>(&mut self, opcode: Opcode, inputs: &[Operand; N]) {
        let mut operands = [self.f.operand(self.inst, 0); 6];
        operands[1..=N].copy_from_slice(inputs);
        self.f.replace(self.inst, opcode, &operands[..=N]);
    }

    /// Like [`Self::finish`], for an instruction that changes `first` in place.
    fn finish_tied<const N: usize>(&mut self, opcode: Opcode, first: Reg, inputs: &[Operand; N]) {
        let mut operands = [Operand::with_role(self.input(0), Role::DEF | Role::TIED); 6];
        operands[1] = Operand::with_role(first, Role::TIED);
        operands[2..2 + N].copy_from_slice(inputs);
        self.f.replace(self.inst, opcode, &operands[..2 + N]);
    }

    /// The zero register for a zero, where the instruction can read it.
    #[inline]
    fn or_zero(&self, reg: Reg) -> Operand {
        if self.f.constant_value(reg) == Some(0) { ZR.into() } else { reg.into() }
    }

    /// Whether the instruction in hand should take over the work of an input's definition, though others may need the
    /// input too. Work is not moved into a loop, and inputs are not kept alive far beyond their last use for nothing.
    #[inline]
    fn may_fold(&self, reg: Reg) -> bool {
        let (home, here) = (self.f.block_of(self.f.defining_inst(reg)), self.f.block_of(self.inst));
        home == here || self.f.has_one_use(reg) && self.flow.loop_id(home) == self.flow.loop_id(here)
    }

    /// The definition of an input, if it has this opcode and no other user.
    #[inline]
    fn only_use_of(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.f.produced_by(reg, opcode).filter(|_| self.f.has_one_use(reg) && self.may_fold(reg))
    }
}
