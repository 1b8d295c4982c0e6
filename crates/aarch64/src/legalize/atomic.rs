//! Atomics as single instructions of the Large System Extensions, or as calls of the routines that choose between
//! those and loops when the program runs, and all atomics of 16 bytes. What is left becomes a loop in emission.

use smallvec::smallvec;
use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::{ZR, x};
use tercet_codegen::{Atomic, Parts, Translator};
use tercet_ir::{Flags, Ordering, Result, RmwOp, Type};
use tercet_mir::generic::{G_SUB, G_XOR};
use tercet_mir::{Memory, Opcode, Operand, Reg, Role, ops};

use crate::features::Features;
use crate::{abi, pseudo};

/// The options of `dmb` for the inner shareable domain: after loads only, and after all accesses.
pub const AFTER_LOADS: i32 = 9;
pub const AFTER_ALL: i32 = 11;

/// The names of a routine by size, and then by ordering.
macro_rules! routines {
    ($name:literal) => {
        routines!($name, 1, 2, 4, 8, 16)
    };
    ($name:literal, $($bytes:literal),*) => {
        &[$([
            concat!("__aarch64_", $name, $bytes, "_relax"),
            concat!("__aarch64_", $name, $bytes, "_acq"),
            concat!("__aarch64_", $name, $bytes, "_rel"),
            concat!("__aarch64_", $name, $bytes, "_acq_rel"),
        ]),*]
    };
}

type Routines = &'static [[&'static str; 4]; 5];

/// The instruction for a relaxed update of a byte, and the routines if there are any.
fn family(operation: RmwOp) -> Option<(Opcode, Option<Routines>)> {
    Some(match operation {
        RmwOp::Xchg => (SWPB, Some(routines!("swp"))),
        RmwOp::Add | RmwOp::Sub => (LDADDB, Some(routines!("ldadd"))),
        RmwOp::And => (LDCLRB, Some(routines!("ldclr"))),
        RmwOp::Or => (LDSETB, Some(routines!("ldset"))),
        RmwOp::Xor => (LDEORB, Some(routines!("ldeor"))),
        RmwOp::Max => (LDSMAXB, None),
        RmwOp::Min => (LDSMINB, None),
        RmwOp::UMax => (LDUMAXB, None),
        RmwOp::UMin => (LDUMINB, None),
        _ => return None,
    })
}

fn ordering_index(ordering: Ordering) -> usize {
    usize::from(ordering.acquires()) + 2 * usize::from(ordering.releases())
}

/// The table has the same rows for each size and each ordering.
fn sibling(relaxed_byte: Opcode, memory: Memory) -> Opcode {
    let (size, ordering) = (memory.bytes.trailing_zeros() as u16, ordering_index(memory.access.ordering) as u16);
    Opcode(relaxed_byte.0 + size * (CASH.0 - CASB.0) + ordering * (CASAB.0 - CASB.0))
}

fn call(t: &mut Translator<'_>, routines: Routines, values: &[&[Reg]], address: Reg, memory: Memory) -> Result<Parts> {
    let name = routines[memory.bytes.trailing_zeros() as usize][ordering_index(memory.access.ordering)];
    let ty = Type::int(8 * memory.bytes.max(4));
    let address = [address];
    let arguments: Vec<_> = values.iter().map(|&parts| (ty, parts)).chain([(Type::PTR, &address[..])]).collect();
    abi::call_routine(t, name, ty, &arguments)
}

pub fn lower(t: &mut Translator<'_>, atomic: Atomic<'_>, address: Reg, memory: Memory) -> Option<Result<Parts>> {
    let features = Features::in_translation(t);
    let has_instructions = features.contains(Features::LSE);
    let calls = features.contains(Features::OUTLINE_ATOMICS) && !has_instructions;
    match atomic {
        Atomic::CompareExchange { expected, new } if calls => {
            Some(call(t, routines!("cas"), &[expected, new], address, memory))
        }
        _ if memory.bytes == 16 => wide(t, features, atomic, address, memory).map(Ok),
        Atomic::CompareExchange { expected: &[expected], new: &[new] } if has_instructions => {
            let old = t.f.new_reg(t.f.ty(expected));
            let tied = [Operand::with_role(old, Role::DEF | Role::TIED), Operand::with_role(expected, Role::TIED)];
            t.f.emit(sibling(CASB, memory), ops![tied[0], tied[1], new, address]);
            Some(Ok(smallvec![old]))
        }
        Atomic::Update(operation, &[value]) => {
            let (opcode, routines) = family(operation).filter(|row| has_instructions || calls && row.1.is_some())?;
            let (ty, zero) = (t.f.ty(value), t.f.constant(t.f.ty(value), 0));
            let value = match operation {
                RmwOp::Sub => t.f.binary(G_SUB, zero, value),
                RmwOp::And => t.f.binary_with(G_XOR, value, -1),
                _ => value,
            };
            Some(match routines.filter(|_| calls) {
                Some(routines) => call(t, routines, &[&[value]], address, memory),
                None => Ok(smallvec![t.f.build(sibling(opcode, memory), ty, ops![value, address])]),
            })
        }
        _ => None,
    }
}

fn wide(t: &mut Translator<'_>, features: Features, atomic: Atomic<'_>, address: Reg, memory: Memory) -> Option<Parts> {
    let (ordering, old) = (memory.access.ordering, [(); 2].map(|()| t.f.new_reg(Type::I64)));
    let barrier = |t: &mut Translator<'_>, is_needed: bool, option: i32| is_needed.then(|| t.f.emit(DMB, ops![option]));
    let inst = match atomic {
        Atomic::CompareExchange { expected: &[low, high], new: &[new_low, new_high] } => {
            let inputs = [low, high, new_low, new_high, address];
            if features.contains(Features::LSE) {
                // The pairs must start at even registers.
                let results = (0..).zip(old).map(|(number, reg)| Operand::fixed_def(reg, x(number)));
                let inputs = (0..).zip(inputs).map(|(number, reg)| Operand::fixed_use(reg, x(number)));
                t.f.emit(pseudo::CASP, &results.chain(inputs).collect::<Vec<_>>())
            } else {
                let results = old.map(|reg| Operand::with_role(reg, Role::DEF | Role::EARLY_CLOBBER));
                t.f.emit(pseudo::CMP_SWAP_128, &[&results[..], &inputs.map(Operand::from)].concat())
            }
        }
        _ if !features.contains(Features::LSE2) => return None,
        Atomic::Load => {
            // Only an acquiring load waits for earlier releasing stores.
            if ordering == Ordering::SeqCst {
                t.f.emit(LDARX, ops![Operand::physical_def(ZR), address]);
            }
            let load = t.f.emit(LDPXi, ops![Operand::def(old[0]), Operand::def(old[1]), address, 0]);
            barrier(t, ordering.acquires(), AFTER_LOADS);
            load
        }
        Atomic::Store(&[low, high]) => {
            barrier(t, ordering.releases(), AFTER_ALL);
            let store = t.f.emit(STPXi, ops![low, high, address, 0]);
            barrier(t, ordering == Ordering::SeqCst, AFTER_ALL);
            store
        }
        _ => return None,
    };
    t.f.set_memory(inst, memory);
    t.f.set_flags(inst, Flags::VOLATILE);
    Some(Parts::from_slice(&old))
}
