//! Moving lanes: into and out of vectors, and between them.

use smallvec::SmallVec;
use tercet_aarch64_isa::op::*;
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, Type, ops};

use super::{Selector, arrangement};
use crate::legalize::neon::list_of;

const DUPLICATE_LANE: [Opcode; 7] =
    [DUPv8i8lane, DUPv16i8lane, DUPv4i16lane, DUPv8i16lane, DUPv2i32lane, DUPv4i32lane, DUPv2i64lane];
const DUPLICATE_GENERAL: [Opcode; 8] =
    [DUPv8i8gpr, DUPv16i8gpr, DUPv4i16gpr, DUPv8i16gpr, DUPv2i32gpr, DUPv4i32gpr, DUPv2i64gpr, FMOVXDr];

/// Each permutation of two vectors, with the source lane that it gives a lane of a vector with so many lanes.
type Permutation = (Opcode, fn(i32, i32) -> i32);

const PERMUTATIONS: [Permutation; 6] = [
    (ZIP1v8i8, |lane, lanes| lane / 2 + lane % 2 * lanes),
    (ZIP2v8i8, |lane, lanes| lanes / 2 + lane / 2 + lane % 2 * lanes),
    (UZP1v8i8, |lane, _| 2 * lane),
    (UZP2v8i8, |lane, _| 2 * lane + 1),
    (TRN1v8i8, |lane, lanes| (lane & !1) + lane % 2 * lanes),
    (TRN2v8i8, |lane, lanes| (lane | 1) + lane % 2 * lanes),
];

/// The base-2 logarithm of a lane's size in bytes.
fn lane_size(ty: Type) -> usize {
    ty.element_bits().trailing_zeros() as usize - 3
}

impl Selector<'_> {
    pub(super) fn move_lanes(&mut self, opcode: Opcode) {
        let first = self.input(1);
        let lane = |s: &Self, index: usize| s.f.operand(s.inst, index).imm();
        match opcode {
            G_SPLAT_VECTOR if self.f.ty(first).is_int() => {
                self.finish(DUPLICATE_GENERAL[arrangement(self.ty)], ops![first])
            }
            G_SPLAT_VECTOR => self.finish(DUPLICATE_LANE[arrangement(self.ty)], ops![first, 0]),
            G_EXTRACT_VECTOR_ELT if self.ty.is_int() => {
                self.f.set_opcode(self.inst, [UMOVvi8, UMOVvi16, UMOVvi32, UMOVvi64][lane_size(self.f.ty(first))]);
            }
            G_EXTRACT_VECTOR_ELT | G_EXTRACT_SUBVECTOR if lane(self, 2) == 0 => self.finish(COPY, ops![first]),
            G_EXTRACT_VECTOR_ELT => self.f.set_opcode(self.inst, [DUPi8, DUPi16, DUPi32, DUPi64][lane_size(self.ty)]),
            G_EXTRACT_SUBVECTOR => self.finish(DUPi64, ops![first, 1]),
            G_CONCAT_VECTORS => self.finish(ZIP1v2i64, ops![first, self.input(2)]),
            G_INSERT_VECTOR_ELT => self.insert_lane(first, self.input(2), lane(self, 3)),
            _ => self.shuffle(first, self.input(2)),
        }
    }

    fn insert_lane(&mut self, vector: Reg, value: Reg, lane: i32) {
        let size = lane_size(self.ty);
        let from_lane = [INSvi8lane, INSvi16lane, INSvi32lane, INSvi64lane][size];
        match self
            .only_use_of(value, G_EXTRACT_VECTOR_ELT)
            .filter(|&extract| lane_size(self.f.ty(self.f.reg(extract, 1))) == size)
        {
            Some(extract) => {
                self.finish_tied(from_lane, vector, ops![lane, self.f.reg(extract, 1), self.f.operand(extract, 2)])
            }
            None if self.f.ty(value).is_int() => {
                self.finish_tied([INSvi8gpr, INSvi16gpr, INSvi32gpr, INSvi64gpr][size], vector, ops![lane, value])
            }
            None => self.finish_tied(from_lane, vector, ops![lane, value, 0]),
        }
    }

    fn shuffle(&mut self, first: Reg, second: Reg) {
        let (from, bytes) = (self.f.ty(first), self.ty.element_bits() as i32 / 8);
        let lanes = from.lanes() as i32;
        // With one source, a lane may as well come from the second operand.
        let modulus = if first == second { lanes } else { 2 * lanes };
        let mask: SmallVec<[i32; 16]> = self.f.operands(self.inst)[3..]
            .iter()
            .map(|lane| if lane.imm() < 0 { -1 } else { lane.imm() % modulus })
            .collect();
        let follows = |source: &dyn Fn(i32) -> i32| {
            (0..).zip(&mask).all(|(lane, &wanted)| wanted < 0 || wanted == source(lane).rem_euclid(modulus))
        };
        let (position, leading) =
            (0..).zip(&mask).find(|(_, wanted)| **wanted >= 0).map_or((0, 0), |(position, &wanted)| (position, wanted));
        let start = (leading - position).rem_euclid(modulus);
        if follows(&|lane| lane)
            && (first == second || from.bits() >= self.ty.bits())
            && mask.iter().skip(lanes as usize).all(|&wanted| wanted < 0)
        {
            // A wider result must not be read from the source's register, which may be moved at the narrower width.
            return if from.bits() < self.ty.bits() {
                self.finish(ORRv8i8, ops![first, first])
            } else {
                self.finish(COPY, ops![first])
            };
        }
        if follows(&|_| leading) && self.ty.lanes() > 1 {
            let is_splat = self.f.produced_by(first, G_SPLAT_VECTOR).is_some() && from == self.ty;
            return if is_splat {
                self.finish(COPY, ops![first])
            } else {
                self.finish(DUPLICATE_LANE[arrangement(self.ty)], ops![first, leading])
            };
        }
        if from == self.ty {
            if let Some((row, _)) = PERMUTATIONS.iter().find(|(_, source)| follows(&|lane| source(lane, lanes))) {
                return self.finish(Opcode(row.0 + arrangement(from) as u16), ops![first, second]);
            }
            if follows(&|lane| start + lane) {
                let (low, high) = if start < lanes { (first, second) } else { (second, first) };
                return self.finish(self.by_length([EXTv8i8, EXTv16i8]), ops![low, high, start % lanes * bytes]);
            }
        }
        self.look_up(first, second, &mask);
    }

    /// Any shuffle, as a lookup of bytes in a table.
    fn look_up(&mut self, first: Reg, second: Reg, mask: &[i32]) {
        let bytes = self.ty.element_bits() as i32 / 8;
        let indices = mask.iter().flat_map(|&lane| (0..bytes).map(move |byte| lane.max(0) * bytes + byte));
        let indices = self.f.bit_pattern(self.ty, indices.rev().fold(0, |bits, index| bits << 8 | index as u128));
        let (opcodes, table) = match self.f.ty(first).bits() {
            _ if first == second => ([TBLv8i8One, TBLv16i8One], first),
            64 => ([TBLv8i8One, TBLv16i8One], self.f.build(ZIP1v2i64, Type::vector(Type::I64, 2), ops![first, second])),
            _ => ([TBLv8i8Two, TBLv16i8Two], list_of(self.f, &[first, second])),
        };
        self.finish(self.by_length(opcodes), ops![table, indices]);
    }
}
