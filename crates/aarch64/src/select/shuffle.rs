//! Moving lanes: into and out of vectors, and between them.

use smallvec::SmallVec;
use tercet_aarch64_isa::family::{self as f, Arrangement, Family};
use tercet_aarch64_isa::op::*;
use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Properties, Reg, Type, ops};

use super::Selector;
use super::vector::{member, with_lanes};
use crate::legalize::neon::list_of;

/// Each permutation of two vectors, with the source lane that it gives a lane of a vector with so many lanes.
type Permutation = (Family, fn(u32, u32) -> u32);

const PERMUTATIONS: [Permutation; 6] = [
    (f::ZIP1, |lane, lanes| lane / 2 + lane % 2 * lanes),
    (f::ZIP2, |lane, lanes| lanes / 2 + lane / 2 + lane % 2 * lanes),
    (f::UZP1, |lane, _| 2 * lane),
    (f::UZP2, |lane, _| 2 * lane + 1),
    (f::TRN1, |lane, lanes| (lane & !1) + lane % 2 * lanes),
    (f::TRN2, |lane, lanes| (lane | 1) + lane % 2 * lanes),
];

const INSERT_LANE: [Opcode; 4] = [INSvi8lane, INSvi16lane, INSvi32lane, INSvi64lane];

/// How far back a load may stand from the instruction that takes it over.
const LOAD_WINDOW: usize = 32;

/// The base-2 logarithm of a lane's size in bytes.
fn lane_size(ty: Type) -> usize {
    ty.element_bits().trailing_zeros() as usize - 3
}

/// For each byte of a shuffle's result that is defined: its place, and the register and place that it comes from.
struct Bytes(SmallVec<[(u32, Reg, u32); 16]>);

impl Bytes {
    /// Whether each lane of `size` bytes is the one that `source` names.
    fn follow(&self, size: u32, source: impl Fn(u32) -> (Reg, u32)) -> bool {
        self.0.iter().all(|&(at, reg, from)| at % size == from % size && source(at / size) == (reg, from / size))
    }
}

impl Selector<'_> {
    pub(super) fn move_lanes(&mut self, opcode: Opcode) {
        let first = self.input(1);
        let lane = |s: &Self, index: usize| s.f.operand(s.inst, index).imm();
        match opcode {
            G_SPLAT_VECTOR => self.splat(first),
            G_EXTRACT_VECTOR_ELT if self.ty.is_int() => {
                self.f.set_opcode(self.inst, [UMOVvi8, UMOVvi16, UMOVvi32, UMOVvi64][lane_size(self.f.ty(first))]);
            }
            G_EXTRACT_VECTOR_ELT | G_EXTRACT_SUBVECTOR if lane(self, 2) == 0 => self.finish(COPY, ops![first]),
            G_EXTRACT_VECTOR_ELT => self.f.set_opcode(self.inst, member(f::DUP_LANE, self.ty)),
            G_EXTRACT_SUBVECTOR => self.finish(DUPi64, ops![first, 1]),
            G_CONCAT_VECTORS => self.finish(ZIP1v2i64, ops![first, self.input(2)]),
            G_INSERT_VECTOR_ELT => self.insert_lane(first, self.input(2), lane(self, 3)),
            _ => self.shuffle(first, self.input(2)),
        }
    }

    /// The vector and the lane that a scalar was taken from, if the lanes have this many bits.
    pub(super) fn as_lane(&self, value: Reg, bits: u32) -> Option<(Reg, i32)> {
        let extract = self.f.produced_by(value, G_EXTRACT_VECTOR_ELT).filter(|_| self.may_fold(value))?;
        let (vector, lane) = (self.f.reg(extract, 1), self.f.operand(extract, 2).imm());
        (self.f.ty(vector).element_bits() == bits).then_some((vector, lane))
    }

    /// The load of a lane's value, if it can as well happen here, and its address has no part that it would have
    /// folded.
    fn lane_load(&self, value: Reg) -> Option<Inst> {
        let load = self.only_use_of(value, G_LOAD).filter(|&load| self.optimize && !self.f.is_ordered(load))?;
        let is_whole = self.f.memory(load)?.bytes * 8 == self.ty.element_bits();
        let is_plain = !matches!(self.f.producer(self.f.reg(load, 1)).0, G_PTR_ADD | G_FRAME_INDEX | G_GLOBAL_VALUE);
        let earlier = std::iter::successors(self.f.previous(self.inst), |&inst| self.f.previous(inst));
        let is_harmless = |&inst: &Inst| {
            !self.f.is(inst, Properties::STORES | Properties::SIDE_EFFECTS | Properties::CALL)
                && !self.f.is_ordered(inst)
        };
        (is_whole && is_plain && earlier.take(LOAD_WINDOW).take_while(is_harmless).any(|inst| inst == load))
            .then_some(load)
    }

    fn splat(&mut self, value: Reg) {
        if let Some(load) = self.lane_load(value) {
            self.finish_lanes(f::LD1R, ops![self.f.reg(load, 1)]);
        } else if let Some((vector, lane)) = self.as_lane(value, self.ty.element_bits()) {
            self.finish_lanes(f::DUP_LANE, ops![vector, lane]);
        } else if self.f.ty(value).is_int() {
            self.finish(f::DUP.at(Arrangement::of(self.ty)).unwrap_or(FMOVXDr), ops![value]);
        } else {
            self.finish_lanes(f::DUP_LANE, ops![value, 0]);
        }
    }

    fn insert_lane(&mut self, vector: Reg, value: Reg, lane: i32) {
        let (size, bits) = (lane_size(self.ty), self.ty.element_bits());
        if let Some(load) = self.lane_load(value) {
            self.finish_vector(member(f::LD1_LANE, Type::int(bits)), ops![vector, lane, self.f.reg(load, 1)]);
        } else if let Some((source, from)) = self.as_lane(value, bits) {
            self.finish_vector(INSERT_LANE[size], ops![vector, lane, source, from]);
        } else if self.f.ty(value).is_int() {
            self.finish_vector([INSvi8gpr, INSvi16gpr, INSvi32gpr, INSvi64gpr][size], ops![vector, lane, value]);
        } else {
            self.finish_vector(INSERT_LANE[size], ops![vector, lane, value, 0]);
        }
    }

    /// The mask is read as one of bytes, so that an instruction for wider lanes or for a longer vector may fit too.
    fn shuffle(&mut self, first: Reg, second: Reg) {
        let (lanes, size) = (self.f.ty(first).lanes(), self.ty.element_bits() / 8);
        let mut bytes = Bytes(SmallVec::new());
        for (place, operand) in (0..).zip(&self.f.operands(self.inst)[3..]) {
            let Ok(lane) = u32::try_from(operand.imm()) else { continue };
            let source = if lane < lanes { first } else { second };
            bytes.0.extend((0..size).map(|byte| (place * size + byte, source, lane % lanes * size + byte)));
        }
        if self.shuffle_one(&bytes).or_else(|| self.shuffle_two(&bytes, first, second)).is_none() {
            self.look_up(&bytes, first, second);
        }
    }

    /// The sizes of lanes in bytes that a pattern is tried at, the widest first.
    fn lane_sizes(&self) -> impl Iterator<Item = u32> + use<> {
        let least = self.ty.element_bits() / 8;
        [8, 4, 2, 1].into_iter().filter(move |&size| size >= least)
    }

    fn shuffle_one(&mut self, bytes: &Bytes) -> Option<()> {
        let &(_, source, leading) = bytes.0.first()?;
        if bytes.follow(1, |at| (source, at)) {
            // A wider result must not be read from the source's register, which may be moved at the narrower width.
            let is_wider = self.f.ty(source).bits() < self.ty.bits();
            if is_wider {
                self.finish(ORRv8i8, ops![source, source])
            } else {
                self.finish(COPY, ops![source])
            }
            return Some(());
        }
        for size in self.lane_sizes() {
            let ty = with_lanes(self.ty, 8 * size);
            if bytes.follow(size, |_| (source, leading / size)) {
                self.finish(member(f::DUP_LANE, ty), ops![source, leading / size]);
                return Some(());
            }
            let reverses = |&(_, group): &(Family, u32)| {
                group > size && bytes.follow(size, |lane| (source, lane ^ (group / size - 1)))
            };
            if let Some((family, _)) = [(f::REV64, 8), (f::REV32, 4), (f::REV16, 2)].into_iter().find(reverses) {
                self.finish(member(family, ty), ops![source]);
                return Some(());
            }
        }
        None
    }

    fn shuffle_two(&mut self, bytes: &Bytes, first: Reg, second: Reg) -> Option<()> {
        let orders = [(first, second), (second, first)];
        let whole = if self.f.ty(first).bits() > self.ty.bits() { self.f.ty(first) } else { self.ty };
        for (ty, (low, high)) in [self.ty, whole].into_iter().flat_map(|ty| orders.map(|order| (ty, order))) {
            let among = |lane: u32, lanes: u32| if lane < lanes { (low, lane) } else { (high, lane - lanes) };
            let length = ty.bits() / 8;
            for size in self.lane_sizes().filter(|&size| size < length) {
                let lanes = length / size;
                let fits = |row: &&Permutation| bytes.follow(size, |lane| among(row.1(lane, lanes), lanes));
                if let Some((family, _)) = PERMUTATIONS.iter().find(fits) {
                    self.finish(member(*family, with_lanes(ty, 8 * size)), ops![low, high]);
                    return Some(());
                }
            }
            if let Some(start) = (1..length).find(|start| bytes.follow(1, |at| among(start + at, length))) {
                self.finish(if length == 16 { EXTv16i8 } else { EXTv8i8 }, ops![low, high, start]);
                return Some(());
            }
        }
        let kept = [first, second].into_iter().filter(|_| self.f.ty(first) == self.ty);
        let (kept, size, (at, source, from)) =
            kept.flat_map(|kept| self.lane_sizes().map(move |size| (kept, size))).find_map(|(kept, size)| {
                let &(at, source, from) = bytes.0.iter().find(|&&(at, source, from)| (source, from) != (kept, at))?;
                let one_moves = |lane| if lane == at / size { (source, from / size) } else { (kept, lane) };
                bytes.follow(size, one_moves).then_some((kept, size, (at, source, from)))
            })?;
        self.finish_vector(INSERT_LANE[size.ilog2() as usize], ops![kept, at / size, source, from / size]);
        Some(())
    }

    /// Any shuffle, as a lookup of bytes in a table.
    fn look_up(&mut self, bytes: &Bytes, first: Reg, second: Reg) {
        let length = self.f.ty(first).bits() / 8;
        // An index beyond the table gives zero, so a vector of zeros need not be in it.
        let (first, second) = if self.f.pattern_value(first) == Some(0) { (second, first) } else { (first, second) };
        let has_zeros = self.f.pattern_value(second) == Some(0);
        let index = |source, from| {
            if source == first {
                from
            } else if has_zeros {
                255
            } else {
                length + from
            }
        };
        let indices = bytes.0.iter().map(|&(at, source, from)| u128::from(index(source, from)) << (8 * at)).sum();
        let indices = self.f.bit_pattern(self.ty, indices);
        let (opcodes, table) = match length {
            _ if first == second || has_zeros => ([TBLv8i8One, TBLv16i8One], first),
            8 => ([TBLv8i8One, TBLv16i8One], self.f.build(ZIP1v2i64, Type::vector(Type::I64, 2), ops![first, second])),
            _ => ([TBLv8i8Two, TBLv16i8Two], list_of(self.f, &[first, second])),
        };
        self.finish(self.by_length(opcodes), ops![table, indices]);
    }
}
