//! Keeps small arrays in registers, when nothing but loads and stores sees their addresses. An index that is not a
//! constant picks its word with selects, which cost far less than a trip to scratch memory.
//!
//! ```text
//! %x = G_LOAD %array + %i      =>      %x = G_SELECT (%i == 4), %second, %first
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tercet_codegen::Context;
use tercet_ir::{IntPredicate, Type};
use tercet_mir::generic::*;
use tercet_mir::{Block, Flow, Function, Inst, Operand, Reg, SlotKind, ops};

use crate::legalize::memory::{from_word, to_words};
use crate::subtarget::Subtarget;

const MOST_WORDS: u64 = 32;
/// The most selects that one array may cost.
const MOST_SELECTS: u32 = 1024;

/// A bit for each word of an array.
type Words = u32;

#[derive(Clone, Copy)]
struct Access {
    inst: Inst,
    offset: Option<u32>,
    /// The words at which it may start, and those that it may touch.
    starts: Words,
    touches: Words,
}

#[derive(Default)]
struct Array {
    addresses: Vec<Inst>,
    markers: Vec<Inst>,
    accesses: Vec<Access>,
}

pub fn promote(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let f = &mut cx.f;
    let is_small = |object: &tercet_mir::FrameObject| {
        object.kind == SlotKind::Local && (1..=4 * MOST_WORDS).contains(&object.bytes)
    };
    if !f.frame.objects.iter().any(is_small) || f.frame.returns_twice {
        return;
    }
    let mut arrays: Vec<Array> = f.frame.objects.iter().map(|_| Array::default()).collect();
    for inst in f.insts(Block::ENTRY).take_while(|&inst| f.opcode(inst) != ENTRY) {
        if f.opcode(inst) == G_FRAME_INDEX {
            arrays[f.operand(inst, 1).slot().0 as usize].addresses.push(inst);
        }
    }
    let mut room = subtarget.vector_budget(cx.attributes).min(256) / 4;
    for (index, mut array) in arrays.into_iter().enumerate() {
        let object = f.frame.objects[index];
        let words = object.bytes.div_ceil(4) as u32;
        if is_small(&object) && words <= room && array.find_accesses(f, words, object.align).is_some() {
            array.rewrite(f, &cx.flow, words as usize);
            room -= words;
        }
    }
    let mut markers = std::mem::take(&mut f.frame.lifetime_markers);
    markers.retain(|&marker| !f.is_erased(marker));
    f.frame.lifetime_markers = markers;
    f.discard_use_lists();
}

fn bits(mut words: Words) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (words != 0).then(|| words.trailing_zeros() as usize)?;
        words &= words - 1;
        Some(first)
    })
}

impl Array {
    /// Fails if anything else reads an address.
    fn find_accesses(&mut self, f: &mut Function, words: u32, align: u8) -> Option<()> {
        let start = |&inst: &Inst| (f.reg(inst, 0), Some(i64::from(f.operand(inst, 2).imm())));
        let mut pending: Vec<(Reg, Option<i64>)> = self.addresses.iter().map(start).collect();
        while let Some((address, offset)) = pending.pop() {
            for user in f.users(address) {
                match f.opcode(user) {
                    LIFETIME_START | LIFETIME_END => self.markers.push(user),
                    _ if !f.reads_only_as(user, address, 1) => return None,
                    G_PTR_ADD => {
                        let sum = offset.zip(f.constant_value(f.reg(user, 2))).and_then(|(a, b)| a.checked_add(b));
                        pending.push((f.reg(user, 0), sum));
                    }
                    G_LOAD | G_STORE => self.accesses.push(Access::of(f, user, offset, words, align)?),
                    _ => return None,
                }
            }
        }
        let varying = self.accesses.iter().filter(|access| access.offset.is_none());
        (!self.accesses.is_empty() && varying.map(|access| access.touches.count_ones()).sum::<u32>() <= MOST_SELECTS)
            .then_some(())
    }

    fn rewrite(&self, f: &mut Function, flow: &Flow, count: usize) {
        let accesses: FxHashMap<Inst, Access> = self.accesses.iter().map(|access| (access.inst, *access)).collect();
        let mut by_block = vec![Vec::new(); flow.order.len()];
        for access in &self.accesses {
            let block = f.block_of(access.inst);
            let own = &mut by_block[flow.position(block) as usize];
            if own.is_empty() {
                own.extend(f.insts(block).filter_map(|inst| accesses.get(&inst).copied()));
            }
        }
        let (live, zero) = (live_words(f, flow, &by_block), f.constant(Type::I32, 0));
        let stored = |accesses: &Vec<Access>| {
            accesses
                .iter()
                .filter(|access| f.opcode(access.inst) == G_STORE)
                .fold(0, |all, access| all | access.touches)
        };
        let stored: Vec<Words> = by_block.iter().map(stored).collect();
        // The words at the end of each block.
        let (mut ends, mut phis) = (vec![zero; count * flow.order.len()], Vec::new());
        for (position, &block) in flow.order.iter().enumerate() {
            let sources = || flow.predecessors(block).iter().map(|edge| flow.position(edge.block) as usize);
            let changed = match flow.loop_headed_by(block).filter(|body| body.reducible) {
                Some(body) => stored[body.start as usize..body.end as usize].iter().fold(0, |all, own| all | own),
                None if sources().any(|source| source >= position) => Words::MAX,
                None => 0,
            };
            for word in bits(live[position]) {
                let mut values =
                    sources().filter(|&source| source < position).map(|source| ends[source * count + word]);
                let first = values.next().unwrap_or(zero);
                ends[position * count + word] = if changed >> word & 1 == 0 && values.all(|value| value == first) {
                    first
                } else {
                    f.insert_in(block, f.first(block));
                    let phi = f.build(PHI, Type::I32, &[]);
                    phis.push((phi, block, word));
                    phi
                };
            }
            by_block[position].iter().for_each(|access| access.rewrite(f, &mut ends[position * count..][..count]));
        }
        for (phi, block, word) in phis {
            let input = |from: Block| [ends[flow.position(from) as usize * count + word].into(), from.into()];
            let inputs = flow.predecessors(block).iter().flat_map(|edge| input(edge.block));
            f.replace(f.defining_inst(phi), PHI, &[Operand::def(phi)].into_iter().chain(inputs).collect::<Vec<_>>());
        }
        self.markers.iter().for_each(|&marker| f.erase(marker));
        // What was an address is now the offset within the array.
        self.addresses.iter().for_each(|&inst| f.replace(inst, G_CONSTANT, &[f.operand(inst, 0), f.operand(inst, 2)]));
    }
}

/// For each block, the words that may be read before they are written.
fn live_words(f: &Function, flow: &Flow, by_block: &[Vec<Access>]) -> Vec<Words> {
    let (mut live, mut pending) = (vec![0; flow.order.len()], flow.order.clone());
    while let Some(block) = pending.pop() {
        let position = flow.position(block) as usize;
        let after = flow.successors(block).iter().fold(0, |all, edge| all | live[flow.position(edge.block) as usize]);
        let before = by_block[position].iter().rev().fold(after, |live, access| match f.opcode(access.inst) {
            G_STORE if access.offset.is_some() && access.bytes(f) >= 4 => live & !access.touches,
            G_STORE => live,
            _ => live | access.touches,
        });
        if std::mem::replace(&mut live[position], before) != before {
            pending.extend(flow.predecessors(block).iter().map(|edge| edge.block));
        }
    }
    live
}

impl Access {
    /// Fails for one that may cross the edge of a word without covering it.
    fn of(f: &Function, inst: Inst, offset: Option<i64>, words: u32, array_align: u8) -> Option<Self> {
        let (memory, ty) = (f.memory(inst).filter(|_| !f.is_ordered(inst))?, f.ty(f.reg(inst, 0)));
        let last = words.checked_sub(memory.bytes.div_ceil(4)).filter(|_| (16..=64).contains(&ty.bits()))?;
        let (unit, step) = (memory.bytes.min(4), 1u32 << memory.access.align.min(array_align).min(5));
        let offset = offset.map(u32::try_from).transpose().ok()?;
        let starts = match offset {
            Some(offset) if offset % unit == 0 && offset / 4 <= last => 1 << (offset / 4),
            None if step >= unit => (0..=last).step_by(step.div_ceil(4) as usize).fold(0, |all, word| all | 1 << word),
            _ => return None,
        };
        let touches = if memory.bytes > 4 { starts | starts << 1 } else { starts };
        memory.bytes.is_power_of_two().then_some(Self { inst, offset, starts, touches })
    }

    fn bytes(&self, f: &Function) -> u32 {
        f.memory(self.inst).map_or(4, |memory| memory.bytes)
    }

    fn rewrite(&self, f: &mut Function, words: &mut [Reg]) {
        let (inst, bytes, value) = (self.inst, self.bytes(f), f.reg(self.inst, 0));
        f.insert_before(inst);
        let address = self.offset.map_or(f.reg(inst, 1), |offset| f.constant(Type::I32, offset.into()));
        let (mut aligned, mut field) = (address, None);
        if bytes < 4 {
            let byte = f.binary_with(G_AND, address, 3);
            (aligned, field) = (f.binary_with(G_AND, address, !3), Some(f.binary_with(G_SHL, byte, 3)));
        }
        let (mask, is_only) = ((1i64 << (8 * bytes.min(4))) - 1, self.starts.is_power_of_two());
        let is_at = |f: &mut Function, word: usize| f.compare_with(IntPredicate::Eq, aligned, 4 * word as i64);
        let width = bytes.div_ceil(4) as usize;
        if f.opcode(inst) == G_STORE {
            let mut new = to_words(f, value);
            let kept = field.map(|shift| {
                let (ones, own) = (f.constant(Type::I32, mask), f.binary_with(G_AND, new[0], mask));
                let hole = f.binary(G_SHL, ones, shift);
                new[0] = f.binary(G_SHL, own, shift);
                f.binary_with(G_XOR, hole, -1)
            });
            for start in bits(self.starts) {
                let here = (!is_only).then(|| is_at(f, start));
                for (old, &new) in words[start..start + width].iter_mut().zip(&new) {
                    let rest = kept.map(|kept| f.binary(G_AND, *old, kept));
                    let new = rest.map_or(new, |rest| f.binary(G_OR, rest, new));
                    *old = here.map_or(new, |here| f.select(here, new, *old));
                }
            }
            return f.erase(inst);
        }
        let mut found = SmallVec::<[Reg; 2]>::from_slice(&words[self.starts.trailing_zeros() as usize..][..width]);
        for start in bits(self.starts).skip(1) {
            let here = is_at(f, start);
            found.iter_mut().zip(&words[start..]).for_each(|(found, &word)| *found = f.select(here, word, *found));
        }
        if let Some(shift) = field {
            let lowered = f.binary(G_LSHR, found[0], shift);
            found[0] = f.binary_with(G_AND, lowered, mask);
        }
        let loaded = match found[..] {
            [low, high] => f.build(REG_SEQUENCE, f.ty(value), ops![low, high]),
            _ => from_word(f, f.ty(value), found[0]),
        };
        f.erase(inst);
        f.emit(COPY, ops![Operand::def(value), loaded]);
    }
}
