//! Finds the address space that each generic pointer lies in, and computes and uses it there.
//!
//! ```text
//!     %g = G_ADDRSPACE_CAST %s, shared, generic         %t = G_PTR_ADD %s, %i
//!     %p = G_PTR_ADD %g, %i                       =>    %p = G_ADDRSPACE_CAST %t, shared, generic
//!     %v = G_LOAD %p                                    %v = G_LOAD %t, in shared
//! ```
//!
//! The casts that are left over die in selection. The same sweep follows pointers to memory that nothing writes while
//! the kernel runs, and marks the loads through them as invariant.

use tercet_codegen::Context;
use tercet_ir::{Flags, GlobalKind, Op, ParamFlags, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Memory, Operand, Reg, ops, refill};
use tercet_object::Target;

use crate::abi::{self, Parameter};
use crate::instructions::{LOCAL_INDEX, PARAMETER, SYMBOL};
use crate::space::{self, GENERIC, GLOBAL, LOCAL, PARAM};
use crate::subtarget::Subtarget;

/// After this many sweeps that still change something, nothing is assumed of any phi.
const MOST_SWEEPS: usize = 8;

/// What is known of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Fact {
    /// For a generic address, the space that it points into.
    space: u8,
    read_only: bool,
}

impl Fact {
    const NOTHING: Self = Self { space: GENERIC as u8, read_only: false };
    /// Of a value that is undefined or not yet visited, and so agrees with any other.
    const ANYTHING: Self = Self { space: u8::MAX, read_only: true };

    fn within(space: u32, read_only: bool) -> Self {
        Self { space: if space::suffix(space).is_some() { space } else { GENERIC } as u8, read_only }
    }

    fn meet(self, other: Self) -> Self {
        let space = match (self.space, other.space) {
            (u8::MAX, space) | (space, u8::MAX) => space,
            (a, b) if a == b => a,
            _ => GENERIC as u8,
        };
        Self { space, read_only: self.read_only && other.read_only }
    }

    fn space(self) -> Option<u32> {
        Some(self.space.into()).filter(|&space| space != GENERIC && self.space != u8::MAX)
    }
}

#[derive(Default)]
pub struct Buffers {
    facts: Vec<Fact>,
    /// For a generic address of known space, the same address in that space.
    twins: Vec<Reg>,
    /// The instructions that may make pointers, and those that may use them, in dominance order.
    makers: Vec<Inst>,
    users: Vec<Inst>,
}

/// What is known of a pointer that a kernel reads from its parameters: CUDA passes only global ones.
fn parameter_fact(cx: &Context<'_>, subtarget: &Subtarget, load: Inst) -> Fact {
    let (f, module) = (&cx.f, cx.shared.module);
    let Some(header) = module.global(cx.id).function() else { return Fact::NOTHING };
    let source = &cx.body.insts[f.source_of(load) as usize];
    let formal = f.produced_by(f.reg(load, 1), PARAMETER).map(|name| Parameter::decode(f.operand(name, 1)));
    let (ty, flags) = match formal {
        Some(Parameter::Formal(index)) => {
            let attributes = module.parameter_attributes[header.parameters.range()][index as usize];
            (cx.body.insts[index as usize].ty, attributes.flags)
        }
        None if matches!(source.op, Op::Load(_)) => (source.ty, ParamFlags::empty()),
        _ => return Fact::NOTHING,
    };
    if !ty.is_pointer() || flags.contains(ParamFlags::BYVAL) {
        return Fact::NOTHING;
    }
    let space = if ty == Type::PTR && !subtarget.opencl { GLOBAL } else { GENERIC };
    Fact::within(space, flags.contains(ParamFlags::NOALIAS | ParamFlags::READONLY))
}

fn transfer(cx: &Context<'_>, subtarget: &Subtarget, facts: &[Fact], inst: Inst) -> Fact {
    let f = &cx.f;
    let input = |index| facts[f.reg(inst, index).index()];
    match f.opcode(inst) {
        G_PTR_ADD => input(1),
        G_SELECT => input(2).meet(input(3)),
        PHI => f.phi_inputs(inst).fold(Fact::ANYTHING, |fact, (reg, _)| fact.meet(facts[reg.index()])),
        G_FRAME_INDEX => Fact::within(LOCAL, false),
        G_ADDRSPACE_CAST => Fact::within(f.operand(inst, 2).imm() as u32, input(1).read_only),
        G_GLOBAL_VALUE => match f.symbol(f.operand(inst, 1)).map(|symbol| symbol.target) {
            Some(Target::Symbol(index)) => {
                let global = &cx.shared.module.globals[index as usize];
                let is_constant = matches!(global.kind, GlobalKind::Variable(variable) if variable.constant);
                Fact::within(if space::is_generic_variable(global) { GLOBAL } else { GENERIC }, is_constant)
            }
            _ => Fact::NOTHING,
        },
        G_LOAD if f.memory(inst).is_some_and(|memory| memory.space == PARAM) || input(1).space() == Some(PARAM) => {
            parameter_fact(cx, subtarget, inst)
        }
        G_LOAD => Fact::NOTHING,
        _ => Fact::ANYTHING,
    }
}

pub fn infer(cx: &mut Context<'_>, subtarget: &Subtarget, buffers: &mut Buffers) {
    let Buffers { facts, twins, makers, users } = buffers;
    let (f, kernel) = (&cx.f, cx.shared.module.global(cx.id).function().is_some_and(abi::is_kernel));
    refill(facts, f.reg_count(), Fact::NOTHING);
    makers.clear();
    users.clear();
    for inst in cx.flow.order.iter().flat_map(|&block| f.insts(block)) {
        let opcode = f.opcode(inst);
        if matches!(opcode, G_LOAD | G_STORE | G_ATOMICRMW | G_ATOMIC_CMPXCHG | G_ICMP | G_ADDRSPACE_CAST) {
            users.push(inst);
        }
        let may_make = matches!(
            opcode,
            G_PTR_ADD | G_SELECT | PHI | G_FRAME_INDEX | G_ADDRSPACE_CAST | G_GLOBAL_VALUE | IMPLICIT_DEF
        );
        if (may_make || opcode == G_LOAD && kernel) && f.ty(f.reg(inst, 0)) == subtarget.pointer {
            makers.push(inst);
            facts[f.reg(inst, 0).index()] = Fact::ANYTHING;
        }
    }
    for sweep in 0..=MOST_SWEEPS {
        let mut changed = false;
        for &inst in &*makers {
            let gives_up = sweep == MOST_SWEEPS && f.opcode(inst) == PHI;
            let fact = if gives_up { Fact::NOTHING } else { transfer(cx, subtarget, facts, inst) };
            changed |= std::mem::replace(&mut facts[f.reg(inst, 0).index()], fact) != fact;
        }
        if !changed || cx.flow.loops.is_empty() {
            break;
        }
    }
    makers.retain(|&inst| facts[f.reg(inst, 0).index()].space().is_some());
    refill(twins, f.reg_count(), Reg::NONE);
    let mut rewriter = Rewriter { f: &mut cx.f, facts, twins };
    makers.iter().for_each(|&inst| rewriter.make_twin(inst));
    makers.iter().for_each(|&inst| rewriter.compute_in_space(inst));
    users.iter().for_each(|&inst| rewriter.use_twins(inst));
}

struct Rewriter<'a> {
    f: &'a mut Function,
    facts: &'a [Fact],
    twins: &'a mut [Reg],
}

impl Rewriter<'_> {
    fn space_of(&self, reg: Reg) -> Option<u32> {
        self.facts[reg.index()].space()
    }

    fn make_twin(&mut self, inst: Inst) {
        let (generic, f) = (self.f.reg(inst, 0), &mut *self.f);
        let ty = f.ty(generic);
        self.twins[generic.index()] = match (f.opcode(inst), f.operand(inst, 1)) {
            (G_ADDRSPACE_CAST, source) => source.reg(),
            (G_FRAME_INDEX, slot) => {
                let offset = f.operand(inst, 2);
                f.shared_constant(LOCAL_INDEX, ty, (slot.slot().0.into(), offset.imm() as u64), |_| [slot, offset])
            }
            (G_GLOBAL_VALUE, symbol) => f.shared_constant(SYMBOL, ty, (generic.0.into(), 0), |_| [symbol]),
            (G_LOAD, _) => {
                f.insert_after(inst);
                f.build(G_ADDRSPACE_CAST, ty, ops![generic, GENERIC, GLOBAL])
            }
            _ => f.new_reg(ty),
        };
    }

    /// Has an instruction work on the twins, and makes its old result from its new one.
    fn compute_in_space(&mut self, inst: Inst) {
        let (opcode, generic) = (self.f.opcode(inst), self.f.reg(inst, 0));
        let inputs = match opcode {
            G_PTR_ADD => 1..2,
            G_SELECT => 2..4,
            PHI => 1..self.f.operands(inst).len(),
            _ => return,
        };
        for index in inputs.chain([0]) {
            let twin = self.f.operand(inst, index).as_virtual().map(|operand| self.twins[operand.reg.index()]);
            if let Some(twin) = twin.filter(|&twin| twin != Reg::NONE) {
                self.f.set_reg(inst, index, twin);
            }
        }
        let mut after = std::iter::successors(self.f.next(inst), |&inst| self.f.next(inst));
        let place = after.find(|&inst| self.f.opcode(inst) != PHI);
        self.f.insert_in(self.f.block_of(inst), place);
        let (twin, space) = (self.twins[generic.index()], u32::from(self.facts[generic.index()].space));
        self.f.emit(G_ADDRSPACE_CAST, ops![Operand::def(generic), twin, space, GENERIC]);
    }

    fn use_twins(&mut self, inst: Inst) {
        match self.f.opcode(inst) {
            G_ICMP => {
                // An ordering could differ where a pointer has strayed below the start of its space.
                let (left, right) = (self.f.reg(inst, 2), self.f.reg(inst, 3));
                let is_exact = |space| space == GLOBAL || self.f.operand(inst, 1).int_predicate().is_equality();
                if self.space_of(left).is_some_and(is_exact) && self.space_of(left) == self.space_of(right) {
                    self.f.set_reg(inst, 2, self.twins[left.index()]);
                    self.f.set_reg(inst, 3, self.twins[right.index()]);
                }
            }
            G_ADDRSPACE_CAST => {
                let source = self.f.reg(inst, 1);
                if self.space_of(source) == Some(self.f.operand(inst, 3).imm() as u32) {
                    let operands = [self.f.operand(inst, 0), self.twins[source.index()].into()];
                    self.f.replace(inst, COPY, &operands);
                }
            }
            opcode => {
                let (address, Some(&memory)) = (self.f.reg(inst, 1), self.f.memory(inst)) else { return };
                let is_allowed = |&space: &u32| memory.space == GENERIC && (space != PARAM || opcode == G_LOAD);
                if let Some(space) = self.space_of(address).filter(is_allowed) {
                    self.f.set_reg(inst, 1, self.twins[address.index()]);
                    self.f.set_memory(inst, Memory { space, ..memory });
                }
                if opcode == G_LOAD && self.facts[address.index()].read_only {
                    self.f.set_flags(inst, self.f.flags(inst) | Flags::INVARIANT);
                }
            }
        }
    }
}
