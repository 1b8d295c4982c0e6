//! Makes one instruction of two loads or two stores of neighbouring memory.
//!
//! ```text
//! %a = LDRXui %p, 1                       %a, %b = LDPXi %p, 1
//! %b = LDRXui %p, 2               =>
//! ```
//!
//! A later load moves up, and an earlier store moves down. After allocation only direct neighbours are paired.

use tercet_aarch64_isa::reg::ZR;
use tercet_mir::{Function, Inst, Memory, Operand, Properties, Stage, ops};

use crate::select::{Access, access_of};

const WINDOW: usize = 16;

/// A load or a store at a constant offset.
#[derive(Clone, Copy)]
pub struct Site {
    pub access: Access,
    pub data: Operand,
    pub base: Operand,
    pub offset: i64,
}

#[inline]
pub fn site(f: &Function, inst: Inst) -> Option<Site> {
    let (&access, &[data, base, Operand::Imm(immediate)]) = (access_of(f.opcode(inst))?, f.operands(inst)) else {
        return None;
    };
    Some(Site { access, data, base, offset: access.offset(f.opcode(inst), immediate) })
}

/// Whether an instruction that touches memory surely keeps clear of `bytes` at an offset from a base.
fn is_apart(f: &Function, inst: Inst, base: Operand, offset: i64, bytes: i64) -> bool {
    let (other_base, start, length) = match (site(f, inst), f.operands(inst), f.memory(inst)) {
        (Some(other), ..) => (other.base, other.offset, 1 << other.access.size),
        (_, &[_, _, base, Operand::Imm(units)], Some(memory)) => {
            (base, i64::from(units) * i64::from(memory.bytes / 2), memory.bytes.into())
        }
        _ => return false,
    };
    match (base, other_base) {
        _ if base == other_base => start + length <= offset || offset + bytes <= start,
        (Operand::Slot(_), Operand::Slot(_)) => true,
        _ => false,
    }
}

/// Merges an access with a later one, if there is a fitting one. Either may be the one that is erased.
pub fn with_later(f: &mut Function, inst: Inst) -> bool {
    let Some(first) = site(f, inst) else { return false };
    let stores_zero = first.data == ZR.into() && first.access.size < 3;
    if first.access.pair.is_none() && !stores_zero || f.is_ordered(inst) {
        return false;
    }
    let (bytes, stores) = (1i64 << first.access.size, f.is(inst, Properties::STORES));
    let window = if f.stage < Stage::Allocated { WINDOW } else { 1 };
    // Whether a load from just below, and from just above, could still move up.
    let mut free = [true; 2];
    let mut next = f.next(inst);
    for _ in 0..window {
        let Some(other) = next else { break };
        next = f.next(other);
        let properties = f.properties(other);
        if !properties.intersects(Properties::LOADS | Properties::STORES | Properties::CALL | Properties::SIDE_EFFECTS)
        {
            continue;
        }
        if properties.intersects(Properties::CALL | Properties::SIDE_EFFECTS) || f.is_ordered(other) {
            break;
        }
        if let Some(second) = site(f, other).filter(|second| second.base == first.base && second.access == first.access)
            && (second.offset - first.offset).abs() == bytes
            && free[usize::from(second.offset > first.offset)]
            && merge(f, (inst, first), (other, second), stores)
        {
            return true;
        }
        if stores && !is_apart(f, other, first.base, first.offset, bytes) {
            break;
        }
        if !stores && properties.contains(Properties::STORES) {
            free = [(free[0], -bytes), (free[1], bytes)]
                .map(|(free, step)| free && is_apart(f, other, first.base, first.offset + step, bytes));
        }
    }
    false
}

fn merge(f: &mut Function, (earlier, first): (Inst, Site), (later, second): (Inst, Site), stores: bool) -> bool {
    let (low, high) = if first.offset < second.offset { (first, second) } else { (second, first) };
    let (kept, erased) = if stores { (later, earlier) } else { (earlier, later) };
    let bytes = 2 << first.access.size;
    // After allocation, the first load may overwrite the base, or the second the first's result.
    let register = first.data.as_physical();
    if !stores && register.is_some() && (register == first.base.as_physical() || register == second.data.as_physical())
    {
        return false;
    }
    let wider = (low.data == ZR.into() && high.data == ZR.into() && bytes <= 8)
        .then(|| Access::plain(false, bytes, true).at(low.offset));
    match (wider.flatten(), first.access.pair, first.access.pair_at(low.offset)) {
        (Some((opcode, immediate)), ..) => f.replace(kept, opcode, ops![ZR, low.base, immediate]),
        (_, Some(opcode), Some(units)) => f.replace(kept, opcode, ops![low.data, high.data, low.base, units]),
        _ => return false,
    }
    f.set_memory(kept, Memory::plain(bytes, 0));
    f.erase(erased);
    true
}
