//! Vector instructions whose lanes change their width: extensions, truncations and long products.

use tercet_aarch64_isa::family as f;
use tercet_aarch64_isa::op::*;
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, Type, ops};

use super::Selector;
use super::vector::{member, with_lanes};

/// How a factor is had in lanes of half the width.
#[derive(Clone, Copy)]
enum Narrow {
    Register(Reg),
    Constant(u64),
    LowHalves(Reg),
    HighHalves(Reg),
}

impl Selector<'_> {
    pub(super) fn widen(&mut self, opcode: Opcode, source: Reg) {
        let from = self.f.ty(source);
        match opcode {
            G_FPEXT => self.finish(member(f::FCVTL, from), ops![source]),
            G_SEXT => self.finish(member(f::SSHLL_IMMEDIATE, from), ops![source, 0]),
            _ => self.finish(member(f::USHLL_IMMEDIATE, from), ops![source, 0]),
        }
    }

    pub(super) fn narrow(&mut self, opcode: Opcode, source: Reg) {
        if opcode == G_FPTRUNC {
            return self
                .finish_lanes(if self.ty.element() == Type::BFLOAT { f::BFCVTN } else { f::FCVTN }, ops![source]);
        }
        let limited = |reg: Reg, opcode: Opcode, limit: i64| {
            let inst = self.f.produced_by(reg, opcode).filter(|_| self.may_fold(reg))?;
            (self.uniform(self.f.reg(inst, 2)) == Some(limit)).then(|| self.f.reg(inst, 1))
        };
        let clamped = |least: i64, most: i64| {
            let above_first = limited(source, G_SMAX, least).and_then(|inner| limited(inner, G_SMIN, most));
            above_first.or_else(|| limited(limited(source, G_SMIN, most)?, G_SMAX, least))
        };
        let largest = (1 << self.ty.element_bits()) - 1;
        let unsigned = limited(source, G_UMIN, largest);
        let forms = [
            (f::SQXTN, clamped(!(largest >> 1), largest >> 1)),
            (f::SQXTUN, clamped(0, largest).or_else(|| limited(unsigned?, G_SMAX, 0))),
            (f::UQXTN, unsigned),
        ];
        let (family, value) =
            forms.iter().find_map(|&(family, value)| Some((family, value?))).unwrap_or((f::XTN, source));
        self.finish_lanes(family, ops![value]);
    }

    fn as_narrow(&self, factor: Reg, signed: bool) -> Option<Narrow> {
        let (half, (opcode, inst)) = (self.ty.element_bits() / 2, self.f.producer(factor));
        let (source, constant) = (|| self.f.reg(inst, 1), || self.uniform(self.f.reg(inst, 2)));
        match (opcode, signed) {
            (G_ZEXT, false) | (G_SEXT, true) => Some(Narrow::Register(source())),
            (G_FCONSTANT, _) => {
                let (bits, mut narrow) = (self.f.pattern_value(factor)?, 0);
                for index in 0..self.ty.lanes() {
                    let lane = ((bits >> (2 * half * index)) as i64) << (64 - 2 * half) >> (64 - 2 * half);
                    let fits = if signed { matches!(lane >> (half - 1), 0 | -1) } else { lane >> half == 0 };
                    narrow |= fits.then_some(lane as u64 & u64::MAX >> (64 - half))? << (half * index);
                }
                Some(Narrow::Constant(narrow))
            }
            // Narrower lanes have a plain multiplication, which is no worse.
            _ if half < 32 => None,
            (G_AND, false) if constant()? == 0xffff_ffff => Some(Narrow::LowHalves(source())),
            (G_LSHR, false) | (G_ASHR, true) if constant()? == 32 => Some(Narrow::HighHalves(source())),
            (G_AND, _) if constant()? >> (32 - u32::from(signed)) == 0 => Some(Narrow::LowHalves(factor)),
            (G_LSHR, _) | (G_ASHR, true) if constant()? > 32 => Some(Narrow::LowHalves(factor)),
            _ => None,
        }
    }

    pub(super) fn multiply_lanes(&mut self, left: Reg, right: Reg) {
        if let Some(power) = self.uniform(right).filter(|&factor| factor > 0 && factor.count_ones() == 1) {
            return self.finish_lanes(f::SHL_IMMEDIATE, ops![left, power.ilog2()]);
        }
        let long = |signed| Some((signed, [self.as_narrow(left, signed)?, self.as_narrow(right, signed)?]));
        let may_be_long = self.ty.bits() == 128 && self.ty.element_bits() > 8;
        match may_be_long.then(|| long(false).or_else(|| long(true))).flatten() {
            Some((signed, factors)) => self.long_product(signed, factors),
            None if self.ty.element_bits() < 64 => self.finish_lanes(f::MUL, ops![left, right]),
            None => {
                let [low, high] = [0, 1].map(|lane| {
                    let [a, b] = [left, right].map(|factor| self.general_lane(factor, lane));
                    self.f.build(MADDXrrr, Type::I64, ops![a, b, tercet_aarch64_isa::reg::ZR])
                });
                let first = self.f.convert(FMOVXDr, self.ty, low);
                self.finish_vector(INSvi64gpr, ops![first, 1, high]);
            }
        }
    }

    fn general_lane(&mut self, vector: Reg, lane: u32) -> Reg {
        match self.f.pattern_value(vector) {
            Some(bits) => self.f.constant(Type::I64, (bits >> (64 * lane)) as i64),
            None => self.f.build(UMOVvi64, Type::I64, ops![vector, lane]),
        }
    }

    fn long_product(&mut self, signed: bool, factors: [Narrow; 2]) {
        let ty = self.ty.with_element(Type::int(self.ty.element_bits() / 2));
        let is_upper = |factor: &Narrow| match *factor {
            Narrow::Register(reg) => {
                self.f.produced_by(reg, G_EXTRACT_SUBVECTOR).is_some_and(|half| self.f.operand(half, 2).imm() != 0)
            }
            _ => false,
        };
        let is_upper = self.optimize && factors.iter().any(is_upper);
        let [a, b] = factors.map(|factor| match factor {
            Narrow::Register(reg) => reg,
            // One constant serves both halves, and taking its upper half lets the product be fused.
            Narrow::Constant(bits) => {
                let whole = self.f.bit_pattern(Type::vector(Type::I64, 2), u128::from(bits) << 64 | u128::from(bits));
                if is_upper { self.f.build(DUPi64, ty, ops![whole, 1]) } else { whole }
            }
            Narrow::LowHalves(reg) => self.step(f::XTN, ty, ops![reg]),
            Narrow::HighHalves(reg) => self.step(f::SHRN_IMMEDIATE, ty, ops![reg, 32]),
        });
        self.finish(member(if signed { f::SMULL } else { f::UMULL }, ty), ops![a, b]);
    }

    pub(super) fn high_products(&mut self, signed: bool) {
        let (family, bits) = (if signed { f::SMULL } else { f::UMULL }, self.ty.element_bits());
        let (half, factors) =
            (Type::vector(self.ty.element(), 64 / bits), [self.input(1).into(), self.input(2).into()]);
        let wide = with_lanes(Type::FP128, 2 * bits);
        let low = self.f.build(member(family, half), wide, &factors);
        if self.ty == half {
            return self.finish_lanes(f::SHRN_IMMEDIATE, ops![low, bits]);
        }
        let high = self.f.build(member(family, self.ty), wide, &factors);
        self.finish_lanes(f::UZP2, ops![low, high]);
    }
}
