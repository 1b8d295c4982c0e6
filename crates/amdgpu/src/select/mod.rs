//! Selects instructions, from the first to the last.
//!
//! Each generic register maps to what holds its value: a constant, an SGPR or a VGPR, or for 64 bits two of those. An
//! operation goes to the scalar unit if all its inputs are there. The generic instructions stay until the end, so that
//! rules can look through them; what a rule has made unnecessary is erased afterwards.

mod address;
pub mod compares;
mod condition;
mod control;
mod encode;
mod float;
mod integer;
mod memory;
mod ordering;
mod packed;
mod values;
mod wide;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tercet_codegen::passes::KnownBits;
use tercet_codegen::{Context, unsupported};
use tercet_ir::{Module, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Reg, Stage, refill};

pub use self::control::go_before_branch;
use self::values::{Src, Value};
use crate::abi;
use crate::passes::dead::erase_dead;
use crate::passes::frame;
use crate::pseudo::{self, *};
use crate::subtarget::{Subtarget, keeps_subnormals};

#[derive(Default)]
pub struct Buffers {
    values: Vec<Value>,
    known: KnownBits,
    /// In this block: the VGPRs that scalar registers have been copied to, and the scalar tuples by their parts.
    copies: FxHashMap<Reg, Reg>,
    tuples: Vec<(SmallVec<[Src; 4]>, Reg)>,
    /// For a 16-bit lane that has been taken out of a VGPR: that register, and whether it is the high half.
    lanes: FxHashMap<Reg, (Reg, bool)>,
    /// Each generic phi with the one that replaces it.
    phis: Vec<(Inst, Inst)>,
}

struct Selector<'a> {
    f: &'a mut Function,
    module: &'a Module<'a>,
    subtarget: &'a Subtarget,
    buffers: &'a mut Buffers,
    is_kernel: bool,
    keeps_subnormals: (bool, bool),
    /// The first register that the present instruction has made.
    first_fresh: Reg,
    /// The address of the frame in a lane's own stack.
    frame_base: Src,
    /// The resource that reaches all of memory, on gfx6.
    global_resource: Option<Reg>,
}

pub fn select(cx: &mut Context<'_>, subtarget: &Subtarget, buffers: &mut Buffers) -> Result<()> {
    frame::place_locals(&mut cx.f)?;
    refill(&mut buffers.values, cx.f.reg_count(), Value::NONE);
    buffers.phis.clear();
    buffers.lanes = Default::default();
    if cx.optimize {
        buffers.known.compute(&cx.f, &cx.flow, frame::ADDRESS_BITS)
    } else {
        buffers.known.clear()
    }
    let (generic_count, is_kernel) = (cx.f.inst_count() as u32, abi::is_kernel(cx));
    let first_selected = Reg(cx.f.reg_count() as u32);
    let mut selector = Selector {
        f: &mut cx.f,
        module: cx.shared.module,
        subtarget,
        buffers,
        is_kernel,
        keeps_subnormals: keeps_subnormals(cx.attributes),
        first_fresh: Reg::NONE,
        frame_base: Src::Imm(0),
        global_resource: None,
    };
    for &block in &cx.flow.order {
        selector.forget_copies();
        let mut next = selector.f.first(block);
        while let Some(inst) = next {
            next = selector.f.next(inst);
            selector.f.insert_before(inst);
            selector.first_fresh = Reg(selector.f.reg_count() as u32);
            if inst.0 < generic_count
                && let Err(error) = selector.instruction(inst)
            {
                return Err(cx.blame(inst, error));
            }
        }
    }
    selector.fill_phis();
    cx.f.drop_all_before(Inst(generic_count), first_selected);
    cx.f.stage = Stage::Selected;
    erase_dead(cx, false);
    Ok(())
}

impl Selector<'_> {
    fn instruction(&mut self, inst: Inst) -> Result<()> {
        let opcode = self.f.opcode(inst);
        let result = self.f.operands(inst).first().and_then(|first| first.defined()).unwrap_or(Reg::NONE);
        let ty = if result == Reg::NONE { Type::VOID } else { self.f.ty(result) };
        let value = match opcode {
            _ if ty == Type::FP128 => return unsupported("the type fp128"),
            // These are made where they are read.
            IMPLICIT_DEF | G_GLOBAL_VALUE | G_FRAME_INDEX | G_INPUT | LIFETIME_START | LIFETIME_END => return Ok(()),
            G_CONSTANT if ty == Type::I1 => Src::Imm(-self.f.value_of(self.f.operand(inst, 1))).into(),
            G_CONSTANT | G_FCONSTANT if ty.bits() == 64 => Src::Imm(self.f.value_of(self.f.operand(inst, 1))).into(),
            G_CONSTANT | G_FCONSTANT => Src::word(self.f.value_of(self.f.operand(inst, 1))).into(),
            COPY | G_BITCAST | G_ASSERT_ZEXT => self.value(self.f.reg(inst, 1)),
            G_BITCAST_NARROW => self.halves_or_word(self.f.reg(inst, 1))[0].into(),
            REG_SEQUENCE if ty.bits() == 64 => {
                let halves = [1, 2].map(|index| self.src(self.f.reg(inst, index)));
                self.pair(halves)
            }
            REG_SEQUENCE => return Ok(()),
            REG_SPLIT => return self.split(inst),
            G_LANE_COPY | G_FIRST_LANE | G_PREFER_SCALAR => self.change_unit(opcode, self.f.reg(inst, 1)),
            G_ICMP | G_FCMP | G_SELECT | G_BALLOT | G_OWN_BIT => self.condition(inst, ty),
            _ if ty == Type::I1 && opcode.is_generic() => self.condition(inst, ty),
            _ if (G_ADD..=G_INSERT_VECTOR_ELT).contains(&opcode) && ty.is_vector() => self.packed(inst)?,
            G_EXTRACT_VECTOR_ELT => self.lane(inst, ty).into(),
            _ if (G_ADD..=G_TRUNC).contains(&opcode) && ty == Type::I64 => self.wide(inst)?,
            _ if (G_ADD..=G_TRUNC).contains(&opcode) => self.integer(inst)?.into(),
            _ if (G_FADD..=G_UITOFP).contains(&opcode) => self.float(inst, ty)?,
            G_LOAD | G_SEXTLOAD | G_STORE | G_FENCE | G_ATOMICRMW | G_ATOMIC_CMPXCHG => self.memory(inst, ty)?,
            _ if pseudo::wraps(opcode) => self.wrapped(inst, ty)?,
            _ => return self.control(inst),
        };
        if result != Reg::NONE {
            self.buffers.values[result.index()] = value;
        }
        Ok(())
    }

    fn cannot_select<T>(&self, inst: Inst) -> Result<T> {
        let name = self.f.machine.info(self.f.opcode(inst)).map_or("this instruction", |info| info.name);
        unsupported(format_args!("{name} at this type, on AMDGPU,"))
    }

    /// The bits of an integer that may be one.
    fn possible(&self, reg: Reg) -> u64 {
        self.buffers.known.possible(self.f, reg)
    }
}
