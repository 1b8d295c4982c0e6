//! The counters of operations in flight, and the instructions that wait for them.

use tercet_amdgpu_isa::{Features, Isa, Modifier, WaitCounts, op};
use tercet_mir::{Function, Inst, Opcode, ops};

use crate::instruction::{self, modifier_of};
use crate::machine::NULL;
use crate::pseudo::WAIT;

/// `vmcnt`, or gfx12's `loadcnt`.
pub const VECTOR: usize = 0;
/// `lgkmcnt`, or gfx12's `dscnt`.
pub const LGKM: usize = 1;
/// On gfx6, a store's data is read late. On gfx12 it stands for the counters of graphics, which only a caller can have
/// used.
pub const EXPORT: usize = 2;
pub const STORE: usize = 3;
/// gfx12's `kmcnt`.
pub const SCALAR: usize = 4;
/// gfx12's `samplecnt`.
pub const SAMPLE: usize = 5;
pub const COUNTERS: usize = 6;

/// How many operations of each counter may stay in flight.
pub type Counts = [u8; COUNTERS];
const NO_WAIT: u8 = u8::MAX;
pub const NO_WAITS: Counts = [NO_WAIT; COUNTERS];

/// gfx12's waits for one counter, and for one together with `dscnt`.
const SINGLE: [(Opcode, usize); 7] = [
    (op::S_WAIT_EXPCNT, EXPORT),
    (op::S_WAIT_SAMPLECNT, SAMPLE),
    (op::S_WAIT_BVHCNT, EXPORT),
    (op::S_WAIT_LOADCNT, VECTOR),
    (op::S_WAIT_STORECNT, STORE),
    (op::S_WAIT_DSCNT, LGKM),
    (op::S_WAIT_KMCNT, SCALAR),
];
const JOINT: [(Opcode, usize); 2] = [(op::S_WAIT_LOADCNT_DSCNT, VECTOR), (op::S_WAIT_STORECNT_DSCNT, STORE)];

/// What an instruction waits for, if it is a wait.
pub fn of(isa: Isa, f: &Function, inst: Inst) -> Option<Counts> {
    let (opcode, mut counts) = (f.opcode(inst), NO_WAITS);
    let immediate = || modifier_of(f, inst, Modifier::Immediate).unwrap_or(0);
    let below = |own: u8, most: u8| if own < most { own } else { NO_WAIT };
    let find = |table: &[(Opcode, usize)]| table.iter().find(|row| row.0 == opcode).map(|row| row.1);
    if !isa.supports(Features::SPLIT_COUNTERS) {
        if opcode == op::S_WAITCNT {
            let (own, most) = (WaitCounts::decode(isa, immediate() as u16), WaitCounts::greatest(isa));
            counts[..STORE].copy_from_slice(&[
                below(own.vm, most.vm),
                below(own.lgkm, most.lgkm),
                below(own.exp, most.exp),
            ]);
        } else {
            counts[STORE] = (opcode == op::S_WAITCNT_VSCNT).then(|| below(immediate().min(63) as u8, 63))?;
        }
    } else if let Some(counter) = find(&JOINT) {
        [counts[counter], counts[LGKM]] = [8, 0].map(|at| below((immediate() >> at) as u8 & 63, 63));
    } else {
        counts[find(&SINGLE)?] = below(immediate().min(63) as u8, 63);
    }
    Some(counts)
}

/// A count that its field cannot hold becomes the greatest that it can, which waits for more.
pub fn within_fields(isa: Isa, mut counts: Counts) -> Counts {
    let most = WaitCounts::greatest(isa);
    for (counter, most) in [(VECTOR, most.vm), (LGKM, most.lgkm), (EXPORT, most.exp)] {
        if counts[counter] != NO_WAIT {
            counts[counter] = counts[counter].min(most - 1);
        }
    }
    counts
}

/// Puts waits before an instruction, in the place of those that stand there.
pub fn insert(isa: Isa, f: &mut Function, inst: Inst, mut counts: Counts) {
    let mut earlier = f.previous(inst);
    while let Some(wait) = earlier {
        earlier = f.previous(wait);
        if let Some(known) = of(isa, f, wait) {
            counts = std::array::from_fn(|counter| counts[counter].min(known[counter]));
            f.erase(wait);
        } else if f.opcode(wait) != WAIT {
            break;
        }
    }
    f.insert_before(inst);
    if isa.supports(Features::SPLIT_COUNTERS) { emit_split(f, counts) } else { emit_whole(isa, f, counts) }
}

fn emit_whole(isa: Isa, f: &mut Function, counts: Counts) {
    if counts[..STORE] != NO_WAITS[..STORE] {
        let most = WaitCounts::greatest(isa);
        let [vm, lgkm, exp] = [(VECTOR, most.vm), (LGKM, most.lgkm), (EXPORT, most.exp)]
            .map(|(counter, most)| if counts[counter] == NO_WAIT { most } else { counts[counter].min(most - 1) });
        let immediate = WaitCounts { vm, exp, lgkm }.encode(isa);
        instruction::emit(f, op::S_WAITCNT, &[], &[(Modifier::Immediate, immediate.into())]);
    }
    if counts[STORE] != NO_WAIT {
        instruction::emit(f, op::S_WAITCNT_VSCNT, ops![NULL], &[(Modifier::Immediate, counts[STORE].into())]);
    }
}

fn emit_split(f: &mut Function, mut counts: Counts) {
    let mut emit = |opcode, immediate: i32| _ = instruction::emit(f, opcode, &[], &[(Modifier::Immediate, immediate)]);
    for (opcode, counter) in JOINT {
        if counts[counter] != NO_WAIT && counts[LGKM] != NO_WAIT {
            emit(opcode, i32::from(counts[counter]) << 8 | i32::from(counts[LGKM]));
            (counts[counter], counts[LGKM]) = (NO_WAIT, NO_WAIT);
        }
    }
    for (opcode, counter) in SINGLE.into_iter().filter(|row| counts[row.1] != NO_WAIT) {
        emit(opcode, counts[counter].into());
    }
}
