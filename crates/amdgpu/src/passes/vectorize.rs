//! Joins loads, or stores, of neighbouring addresses within a block.
//!
//! ```text
//! %a = G_LOAD %p ; %b = G_LOAD %p + 4      =>      %both = G_LOAD %p ; %a, %b = REG_SPLIT %both
//! ```
//!
//! Narrow neighbours become words first.

use smallvec::SmallVec;
use tercet_amdgpu_isa::{Generation, Op};
use tercet_codegen::Context;
use tercet_codegen::passes::neighbours::{self, Group, Joiner, Kind, join_neighbours};
use tercet_ir::{Flags, Type};
use tercet_mir::generic::*;
use tercet_mir::{Class, Function, Inst, Memory, Opcode, Operand, Reg, ops};

use crate::instruction::{Operands, push_modifiers};
use crate::legalize::memory::{base_and_offset, stays_in_object, widest_access};
use crate::machine::{DIVERGENT, UNIFORM};
use crate::pseudo::{G_EFFECT, G_READ};
use crate::space;
use crate::subtarget::Subtarget;

/// The class is that of a load's result.
type Access = neighbours::Access<Class>;

struct Vectorizer<'a> {
    f: &'a mut Function,
    subtarget: &'a Subtarget,
}

pub fn vectorize(cx: &mut Context<'_>, subtarget: &Subtarget) {
    join_neighbours(&cx.flow, Vectorizer { f: &mut cx.f, subtarget });
}

impl Joiner for Vectorizer<'_> {
    type Class = Class;
    const RESERVE: usize = 16;
    const READ_ONLY_SPACE: Option<u32> = Some(space::CONSTANT);

    fn function(&self) -> &Function {
        self.f
    }

    fn access_of(&mut self, inst: Inst, position: u32) -> Option<Access> {
        let f = &mut *self.f;
        let (opcode, mut memory) = (f.opcode(inst), *f.memory(inst)?);
        if !matches!(opcode, G_LOAD | G_SEXTLOAD | G_STORE) || f.is_ordered(inst) {
            return None;
        }
        let ((mut base, mut offset), stores) = (base_and_offset(f, f.reg(inst, 1)), opcode == G_STORE);
        // Variables in LDS are at known addresses, so all those are offsets from one base.
        if let Some(start) =
            f.constant_value(base).filter(|&start| memory.space == space::LOCAL && (0..1 << 20).contains(&start))
        {
            (base, offset) = (f.constant(Type::I32, 0), start + offset);
            f.set_class(base, UNIFORM);
            memory.access.align = memory.access.align.max(offset.trailing_zeros().min(4) as u8);
        }
        let class = if stores { DIVERGENT } else { f.class(f.reg(inst, 0)) };
        let flags = f.flags(inst) & (Flags::INVARIANT | Flags::NONTEMPORAL);
        let kind = Kind { stores, base: base.into(), space: memory.space, class, flags };
        Some(Access { inst, position, kind, offset, memory })
    }

    fn may_overlap(a: u32, b: u32) -> bool {
        space::may_overlap(a, b)
    }

    fn may_start(access: &Access) -> bool {
        access.offset % 16 == 0
    }

    fn join(&mut self, group: &mut Group<Class>) {
        let kind = group[0].kind;
        if !kind.stores {
            group.dedup_by(|later, first| self.reuse(first, later));
        }
        let words = self.join_runs(group, Self::narrow_run, Self::join_narrow);
        let rest = self.join_runs(&words, Self::word_run, Self::join_words);
        if kind.space == space::LOCAL && self.subtarget.generation() > Generation::Gfx6 {
            self.join_runs(&rest, Self::pair_run, Self::join_pair);
        }
    }
}

impl Vectorizer<'_> {
    /// Has a load take the value of an earlier one of the same bytes.
    fn reuse(&mut self, first: &Access, later: &Access) -> bool {
        let [old, new] = [first, later].map(|access| self.f.reg(access.inst, 0));
        let same = (first.offset, first.end(), self.f.opcode(first.inst), self.f.ty(old))
            == (later.offset, later.end(), self.f.opcode(later.inst), self.f.ty(new));
        if same {
            self.f.replace(later.inst, COPY, ops![Operand::def(new), old]);
        }
        same
    }

    fn join_runs(
        &mut self,
        mut rest: &[Access],
        length: fn(&Self, &[Access]) -> usize,
        join: fn(&mut Self, &[Access]) -> Access,
    ) -> Vec<Access> {
        let mut joined = Vec::with_capacity(rest.len());
        while !rest.is_empty() {
            let (run, later) = rest.split_at(length(self, rest).max(1));
            joined.push(if run.len() > 1 { join(self, run) } else { run[0] });
            rest = later;
        }
        joined
    }

    /// The most of the first accesses that lie side by side and make an access that `fits`.
    fn longest(accesses: &[Access], member: impl Fn(&Access) -> bool, fits: impl Fn(u32) -> bool) -> usize {
        let mut end = accesses[0].offset;
        let run = accesses
            .iter()
            .take(16)
            .take_while(|access| member(access) && std::mem::replace(&mut end, access.end()) == access.offset);
        let sizes = run.map(|access| (access.end() - accesses[0].offset) as u32);
        (1..).zip(sizes).filter(|&(_, bytes)| fits(bytes)).last().map_or(0, |(count, _)| count)
    }

    fn narrow_run(&self, accesses: &[Access]) -> usize {
        let widest = widest_access(self.subtarget, accesses[0].memory).min(4);
        Self::longest(accesses, |access| access.memory.bytes < 4, |bytes| bytes.is_power_of_two() && bytes <= widest)
    }

    fn word_run(&self, accesses: &[Access]) -> usize {
        let is_words = |access: &Access| {
            access.memory.bytes >= 4 && self.f.ty(self.f.reg(access.inst, 0)).bits() == 8 * access.memory.bytes
        };
        if accesses[0].kind.class == UNIFORM {
            return Self::longest(accesses, is_words, |bytes| bytes.is_power_of_two() && bytes <= 64);
        }
        let widest = widest_access(self.subtarget, accesses[0].memory);
        let has_triples = self.subtarget.generation() > Generation::Gfx6
            && (accesses[0].kind.space != space::LOCAL || accesses[0].memory.access.align >= 4);
        Self::longest(accesses, is_words, |bytes| bytes <= widest && (bytes != 12 || has_triples))
    }

    /// The instruction and the offsets for two accesses to LDS that lie apart.
    fn pair(&self, accesses: &[Access]) -> Option<(Op, i32)> {
        let [first, second, ..] = *accesses else { return None };
        let (bytes, stores) = (first.memory.bytes, first.kind.stores);
        let is_whole = |access: Access| {
            access.memory.bytes == bytes
                && 1 << access.memory.access.align >= bytes
                && self.f.ty(self.f.reg(access.inst, 0)).bits() == 8 * bytes
        };
        let ops = match (bytes, stores) {
            _ if !is_whole(first) || !is_whole(second) || first.offset < 0 || first.offset == second.offset => {
                return None;
            }
            (4, false) => [Op::DS_READ2_B32, Op::DS_READ2ST64_B32],
            (8, false) => [Op::DS_READ2_B64, Op::DS_READ2ST64_B64],
            (4, true) => [Op::DS_WRITE2_B32, Op::DS_WRITE2ST64_B32],
            (8, true) => [Op::DS_WRITE2_B64, Op::DS_WRITE2ST64_B64],
            _ => return None,
        };
        let fits = |&(_, step): &(Op, i64)| {
            first.offset % step == 0 && second.offset % step == 0 && second.offset / step < 256
        };
        let (op, step) = ops.into_iter().zip([1, 64].map(|scale| scale * i64::from(bytes))).find(fits)?;
        Some((op, ((first.offset / step) | ((second.offset / step) << 8)) as i32))
    }

    fn pair_run(&self, accesses: &[Access]) -> usize {
        2 * usize::from(self.pair(accesses).is_some())
    }

    fn like(&mut self, reg: Reg, class: Class) -> Reg {
        self.f.set_class(reg, class);
        reg
    }

    /// Puts the cursor where a run's access goes, and gives its address there.
    fn prepare(&mut self, run: &[Access]) -> (Reg, Access) {
        let (first, kept, base) = (run[0], Access::place_of(run), run[0].kind.base.reg());
        self.f.insert_before(kept.inst);
        let address = match stays_in_object(self.f, base, self.f.reg(first.inst, 1)) {
            true => self.f.address_within(base, first.offset),
            false => self.f.offset_address(base, first.offset),
        };
        let bytes = (run[run.len() - 1].end() - first.offset) as u32;
        (
            self.like(address, self.f.class(base)),
            Access { position: kept.position, memory: Memory { bytes, ..first.memory }, ..first },
        )
    }

    fn access(&mut self, opcode: Opcode, value: Reg, address: Reg, joined: Access) -> Access {
        let inst =
            self.f.emit(opcode, &[if opcode == G_STORE { value.into() } else { Operand::def(value) }, address.into()]);
        self.f.set_memory(inst, joined.memory);
        self.f.set_flags(inst, joined.kind.flags);
        Access { inst, ..joined }
    }

    fn join_narrow(&mut self, run: &[Access]) -> Access {
        let (address, joined) = self.prepare(run);
        let class = joined.kind.class;
        if joined.kind.stores {
            let mut word = Reg::NONE;
            for (index, access) in run.iter().enumerate() {
                let value = self.f.reg(access.inst, 0);
                let mut piece = match self.f.ty(value) {
                    Type::I32 => value,
                    ty => self.f.convert(if ty.is_int() { G_TRUNC } else { G_BITCAST_NARROW }, Type::I32, value),
                };
                if index + 1 < run.len() {
                    piece = self.f.binary_with(G_AND, piece, (1 << (8 * access.memory.bytes)) - 1);
                }
                if index > 0 {
                    piece = self.f.binary_with(G_SHL, piece, 8 * (access.offset - joined.offset));
                }
                word = if index == 0 { piece } else { self.f.binary(G_OR, piece, word) };
            }
            let joined = self.access(G_STORE, word, address, joined);
            run.iter().for_each(|access| self.f.erase(access.inst));
            return joined;
        }
        let word = self.f.new_reg(Type::I32);
        let joined = self.access(G_LOAD, word, address, joined);
        self.like(word, class);
        for access in run {
            let (result, bits, signed) =
                (self.f.reg(access.inst, 0), 8 * access.memory.bytes, self.f.opcode(access.inst) == G_SEXTLOAD);
            self.f.insert_before(access.inst);
            let lowered = self.f.binary_with(G_LSHR, word, 8 * (access.offset - joined.offset));
            let (field, opcode) = match self.f.ty(result) {
                ty if !ty.is_int() => (lowered, G_BITCAST_NARROW),
                ty if signed => (
                    self.f.build(G_SEXT_INREG, Type::I32, ops![lowered, bits]),
                    if ty == Type::I32 { COPY } else { G_SEXT },
                ),
                ty => {
                    (self.f.binary_with(G_AND, lowered, (1 << bits) - 1), if ty == Type::I32 { COPY } else { G_ZEXT })
                }
            };
            self.f.replace(access.inst, opcode, ops![Operand::def(result), field]);
        }
        joined
    }

    fn join_words(&mut self, run: &[Access]) -> Access {
        let (address, joined) = self.prepare(run);
        let ty = Type::vector(Type::I32, joined.memory.bytes / 4);
        let values: Operands = run.iter().map(|access| self.f.operand(access.inst, 0)).collect();
        run.iter().for_each(|access| self.f.erase(access.inst));
        if joined.kind.stores {
            let whole = self.f.build_from(REG_SEQUENCE, ty, values);
            return self.access(G_STORE, whole, address, joined);
        }
        let whole = self.f.new_reg(ty);
        let joined = self.access(G_LOAD, whole, address, joined);
        self.split(values, whole, joined.kind.class);
        joined
    }

    /// A result that is a tuple itself is taken apart right after its load, and so here.
    fn split(&mut self, mut results: Operands, whole: Reg, class: Class) {
        let mut inner = SmallVec::<[Inst; 2]>::new();
        for result in results.iter().map(|result| result.reg()) {
            if self.f.ty(result).is_vector() && self.f.ty(result).element() == Type::I32 {
                inner.extend(self.f.users(result));
            }
        }
        results.push(self.like(whole, class).into());
        let split = self.f.emit(REG_SPLIT, &results);
        for inst in inner {
            self.f.insert_after(split);
            self.f.move_to_cursor(inst);
        }
    }

    fn join_pair(&mut self, run: &[Access]) -> Access {
        let ((_, joined), Some((op, offsets))) = (self.prepare(run), self.pair(run)) else { return run[0] };
        let values: Operands = run.iter().map(|access| self.f.operand(access.inst, 0)).collect();
        run.iter().for_each(|access| self.f.erase(access.inst));
        let whole = self.f.new_reg(Type::vector(Type::I32, run[0].memory.bytes / 2));
        let mut operands: Operands = (!joined.kind.stores).then_some(Operand::def(whole)).into_iter().collect();
        operands.extend_from_slice(ops![
            u32::from(crate::instruction::opcode(op, tercet_amdgpu_isa::Encoding::Plain).0),
            joined.kind.base
        ]);
        operands.extend(values.iter().copied().filter(|_| joined.kind.stores));
        push_modifiers(&mut operands, &[(tercet_amdgpu_isa::Modifier::Offset, offsets)]);
        let inst = self.f.emit(if joined.kind.stores { G_EFFECT } else { G_READ }, &operands);
        self.f.set_memory(inst, joined.memory);
        if !joined.kind.stores {
            self.split(values, whole, joined.kind.class);
        }
        Access { inst, ..joined }
    }
}
