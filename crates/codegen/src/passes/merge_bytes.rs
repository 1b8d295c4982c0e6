//! Makes one wide access of narrow ones to neighbouring memory, for targets that need no alignment.
//!
//! ```text
//! p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]          =>      bswap(load i32 p)
//! p[0] = x ; p[1] = x >> 8                            =>      store i16 x, p
//! p[0] = 1 ; p[1] = 2                                 =>      store i16 513, p
//! ```

use smallvec::SmallVec;
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Memory, Operand, Properties, Reg, Type, ops};

use crate::Context;

/// How many instructions may lie between the loads of one value, and how many stores are looked at together.
const WINDOW: usize = 48;
const MOST_STORES: usize = 16;

/// A plain load or store of a scalar integer.
#[derive(Clone, Copy)]
struct Piece {
    inst: Inst,
    address: Reg,
    /// The register that the address is an offset from, or for a slot its number with the top bit set.
    base: u32,
    offset: i64,
    bytes: i64,
}

impl Piece {
    fn of(f: &Function, inst: Inst) -> Option<Self> {
        let memory = f.memory(inst).filter(|_| matches!(f.opcode(inst), G_LOAD | G_STORE) && !f.is_ordered(inst))?;
        let address = f.reg(inst, 1);
        let (base, offset) = match f.produced_by(address, G_FRAME_INDEX) {
            Some(frame) => (1 << 31 | f.operand(frame, 1).slot().0, f.operand(frame, 2).imm().into()),
            None => f
                .with_constant(address, G_PTR_ADD)
                .filter(|found| found.1.unsigned_abs() < 1 << 32)
                .map_or((address.0, 0), |(base, offset)| (base.0, offset)),
        };
        f.ty(f.reg(inst, 0)).is_int().then_some(Self { inst, address, base, offset, bytes: memory.bytes.into() })
    }

    fn is_apart(&self, other: &Self) -> bool {
        self.base == other.base
            && (self.offset + self.bytes <= other.offset || other.offset + other.bytes <= self.offset)
    }
}

pub fn merge_bytes(cx: &mut Context<'_>) {
    let f = &mut cx.f;
    let (mut stores, mut loads) = (SmallVec::<[Piece; MOST_STORES]>::new(), SmallVec::<[Piece; MOST_STORES]>::new());
    for &block in &cx.flow.order {
        // From the bottom up, the root of a tree of `or` is met first.
        let mut next = f.last(block);
        while let Some(inst) = next {
            if f.opcode(inst) == G_OR {
                merge_loads(f, inst);
            }
            next = f.previous(inst);
            if !f.is(inst, Properties::LOADS | Properties::STORES | Properties::CALL | Properties::SIDE_EFFECTS) {
                continue;
            }
            let is_store = f.opcode(inst) == G_STORE;
            let piece = if is_store || !stores.is_empty() { Piece::of(f, inst) } else { None };
            // A store moves down past the loads that have been met since the first store.
            let passed = if is_store { &loads[..] } else { &[] };
            if stores.len() == MOST_STORES
                || loads.len() == MOST_STORES
                || !piece.is_some_and(|piece| stores.iter().chain(passed).all(|other| other.is_apart(&piece)))
            {
                merge_stores(f, &mut stores);
            }
            if stores.is_empty() {
                loads.clear();
            }
            if is_store { stores.extend(piece) } else { loads.extend(piece) }
        }
        merge_stores(f, &mut stores);
    }
}

fn merge_loads(f: &mut Function, root: Inst) -> Option<()> {
    let (result, block) = (f.reg(root, 0), f.block_of(root));
    let mut pending = SmallVec::<[(Reg, i64); 8]>::from_slice(&[(f.reg(root, 1), 0), (f.reg(root, 2), 0)]);
    let mut bytes = SmallVec::<[(Piece, i64); 8]>::new();
    while let Some((reg, shift)) = pending.pop().filter(|_| bytes.len() <= 8 && pending.len() <= 8) {
        let (opcode, inst) =
            Some(f.producer(reg)).filter(|found| f.has_one_use(reg) && f.block_of(found.1) == block)?;
        match opcode {
            G_OR if shift == 0 && f.ty(reg) == f.ty(result) => {
                pending.extend([(f.reg(inst, 1), 0), (f.reg(inst, 2), 0)])
            }
            G_SHL if shift == 0 && f.ty(reg) == f.ty(result) => {
                pending.push((f.reg(inst, 1), f.constant_value(f.reg(inst, 2))?))
            }
            G_ZEXT => pending.push((f.reg(inst, 1), shift)),
            G_LOAD => bytes.push((Piece::of(f, inst).filter(|piece| piece.bytes == 1)?, shift)),
            _ => return None,
        }
    }
    bytes.sort_unstable_by_key(|byte| byte.0.offset);
    let (count, first, ty) = (bytes.len() as i64, bytes.first()?.0, f.ty(result));
    let follows = |shift_of: &dyn Fn(i64) -> i64| {
        (0..).zip(&bytes).all(|(index, (piece, shift))| {
            piece.base == first.base && piece.offset == first.offset + index && *shift == 8 * shift_of(index)
        })
    };
    let reversed = 8 * count == ty.bits().into() && follows(&|index| count - 1 - index);
    if !pending.is_empty()
        || !matches!(count, 2 | 4 | 8)
        || 8 * count > ty.bits().into()
        || !reversed && !follows(&|index| index)
    {
        return None;
    }
    let before = std::iter::successors(f.previous(root), |&inst| f.previous(inst)).take(WINDOW);
    let unchanged = before.take_while(|&inst| {
        !f.is(inst, Properties::STORES | Properties::CALL | Properties::SIDE_EFFECTS) && !f.is_ordered(inst)
    });
    if unchanged.filter(|&inst| bytes.iter().any(|byte| byte.0.inst == inst)).count() != bytes.len() {
        return None;
    }
    let (inputs, memory) = ([f.reg(root, 1), f.reg(root, 2)], Memory::plain(count as u32, 0));
    f.insert_before(root);
    if reversed {
        let loaded = f.load(ty, first.address, memory);
        f.replace(root, G_BSWAP, ops![Operand::def(result), loaded]);
    } else {
        f.replace(root, G_LOAD, ops![Operand::def(result), first.address]);
        f.set_memory(root, memory);
    }
    inputs.into_iter().for_each(|input| f.erase_if_dead(input));
    Some(())
}

/// A stored value as a register shifted right by some bits.
fn slice_of(f: &Function, store: &Piece) -> (Reg, i64) {
    let value = f.reg(store.inst, 0);
    let whole = f.produced_by(value, G_TRUNC).map_or(value, |truncation| f.reg(truncation, 1));
    f.with_constant(whole, G_LSHR).unwrap_or((whole, 0))
}

/// `stores` has the last one first. Nothing between them touches their memory.
fn merge_stores(f: &mut Function, stores: &mut SmallVec<[Piece; MOST_STORES]>) {
    if let [last, _, ..] = stores[..] {
        let anchor = f.next(last.inst);
        stores.sort_unstable_by_key(|store| store.offset);
        let mut rest = &stores[..];
        while let [first, _, ..] = rest {
            let run = |total: i64| {
                let count = 1 + rest.iter().position(|store| store.offset + store.bytes == first.offset + total)?;
                Some(&rest[..count])
                    .filter(|run| count > 1 && run.iter().map(|store| store.bytes).sum::<i64>() == total)
            };
            let merged = [8, 4, 2]
                .into_iter()
                .filter_map(|total| Some((run(total)?, total)))
                .find(|&(run, total)| anchor.is_some_and(|anchor| store_as_one(f, run, total, anchor)));
            rest = &rest[merged.map_or(1, |found| found.0.len())..];
        }
    }
    stores.clear();
}

fn store_as_one(f: &mut Function, run: &[Piece], total: i64, anchor: Inst) -> bool {
    let (ty, start) = (if total == 8 { Type::I64 } else { Type::I32 }, run[0].offset);
    let constant = run.iter().try_fold(0u64, |bits, store| {
        let own = f.constant_value(f.reg(store.inst, 0))? as u64 & u64::MAX >> (64 - 8 * store.bytes);
        Some(bits | own << (8 * (store.offset - start)))
    });
    let source = slice_of(f, &run[0]).0;
    let follows = |shift_of: &dyn Fn(&Piece) -> i64| {
        f.ty(source).bits() >= ty.bits() && run.iter().all(|store| slice_of(f, store) == (source, 8 * shift_of(store)))
    };
    let in_order = follows(&|store| store.offset - start);
    let reversed = total > 2
        && f.ty(source) == ty
        && run.len() as i64 == total
        && follows(&|store| start + total - 1 - store.offset);
    // Each 16 bits of a constant take an instruction.
    let is_cheap = |bits: &u64| {
        *bits == u64::MAX >> (64 - 8 * total)
            || (0..4).filter(|half| bits >> (16 * half) & 0xffff != 0).count() <= run.len().min(3)
    };
    f.insert_before(anchor);
    let value = match constant {
        Some(bits) if is_cheap(&bits) => f.constant(ty, bits as i64),
        None if in_order => source,
        None if reversed => f.unary(G_BSWAP, source),
        _ => return false,
    };
    f.store(value, run[0].address, Memory::plain(total as u32, 0));
    run.iter().for_each(|store| f.erase(store.inst));
    true
}
