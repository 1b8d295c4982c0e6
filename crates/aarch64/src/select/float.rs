//! Scalar floating point, and moves between the register banks.

use tercet_aarch64_isa::op::*;
use tercet_mir::generic::*;
use tercet_mir::{Flags, Opcode, Reg, Type, ops};

use super::Selector;

/// The instructions for `half`, `float` and `double` that take a generic one's operands as they are.
const DIRECT: &[(Opcode, [Opcode; 3])] = &[
    (G_FADD, [FADDHrr, FADDSrr, FADDDrr]),
    (G_FSUB, [FSUBHrr, FSUBSrr, FSUBDrr]),
    (G_FMUL, [FMULHrr, FMULSrr, FMULDrr]),
    (G_FDIV, [FDIVHrr, FDIVSrr, FDIVDrr]),
    (G_FNEG, [FNEGHr, FNEGSr, FNEGDr]),
    (G_FABS, [FABSHr, FABSSr, FABSDr]),
    (G_FSQRT, [FSQRTHr, FSQRTSr, FSQRTDr]),
    (G_FFLOOR, [FRINTMHr, FRINTMSr, FRINTMDr]),
    (G_FCEIL, [FRINTPHr, FRINTPSr, FRINTPDr]),
    (G_INTRINSIC_TRUNC, [FRINTZHr, FRINTZSr, FRINTZDr]),
    (G_INTRINSIC_ROUND, [FRINTAHr, FRINTASr, FRINTADr]),
    (G_INTRINSIC_ROUNDEVEN, [FRINTNHr, FRINTNSr, FRINTNDr]),
    (G_FRINT, [FRINTXHr, FRINTXSr, FRINTXDr]),
    (G_FNEARBYINT, [FRINTIHr, FRINTISr, FRINTIDr]),
    (G_FMINNUM, [FMINNMHrr, FMINNMSrr, FMINNMDrr]),
    (G_FMAXNUM, [FMAXNMHrr, FMAXNMSrr, FMAXNMDrr]),
    (G_FMINIMUM, [FMINHrr, FMINSrr, FMINDrr]),
    (G_FMAXIMUM, [FMAXHrr, FMAXSrr, FMAXDrr]),
];

/// A float's place among `half`, `float` and `double`.
pub(super) fn format(ty: Type) -> usize {
    ty.bits() as usize / 32
}

impl Selector<'_> {
    pub(super) fn float(&mut self, opcode: Opcode) -> bool {
        let (first, wide) = (self.input(1), usize::from(self.ty.bits() == 64));
        let from = self.f.ty(first);
        let from_wide = usize::from(from.bits() == 64);
        let selected =
            match opcode {
                G_FMA => {
                    self.fused(first, self.input(2), self.input(3), [false; 2]);
                    return true;
                }
                G_FADD | G_FSUB if self.contract(opcode) => return true,
                G_FCOPYSIGN => {
                    let magnitude = self.f.bit_pattern(self.ty, u128::MAX >> (129 - self.ty.bits()));
                    self.finish_tied(BIFv8i8, first, ops![self.input(2), magnitude]);
                    return true;
                }
                G_FPTOSI => {
                    [[FCVTZSUWHr, FCVTZSUWSr, FCVTZSUWDr], [FCVTZSUXHr, FCVTZSUXSr, FCVTZSUXDr]][wide][format(from)]
                }
                G_FPTOUI => {
                    [[FCVTZUUWHr, FCVTZUUWSr, FCVTZUUWDr], [FCVTZUUXHr, FCVTZUUXSr, FCVTZUUXDr]][wide][format(from)]
                }
                G_SITOFP => [[SCVTFUWHri, SCVTFUWSri, SCVTFUWDri], [SCVTFUXHri, SCVTFUXSri, SCVTFUXDri]][from_wide]
                    [format(self.ty)],
                G_UITOFP => [[UCVTFUWHri, UCVTFUWSri, UCVTFUWDri], [UCVTFUXHri, UCVTFUXSri, UCVTFUXDri]][from_wide]
                    [format(self.ty)],
                G_FPTRUNC if self.ty == Type::BFLOAT => BFCVT,
                G_FPEXT if from == Type::HALF => [FCVTSHr, FCVTDHr][wide],
                G_FPEXT => FCVTDSr,
                G_FPTRUNC if self.ty == Type::HALF => [FCVTHSr, FCVTHDr][from_wide],
                G_FPTRUNC => FCVTSDr,
                _ => match DIRECT.iter().find(|row| row.0 == opcode) {
                    Some(row) => row.1[format(self.ty)],
                    None => return false,
                },
            };
        self.f.set_opcode(self.inst, selected);
        true
    }

    /// Fuses a multiplication into the addition in hand, if both allow it.
    pub(super) fn contract(&mut self, opcode: Opcode) -> bool {
        let allows = |s: &Self, inst| s.f.flags(inst).contains(Flags::CONTRACT);
        let product = |side: usize| {
            self.only_use_of(self.input(side), G_FMUL)
                .filter(|&multiply| allows(self, multiply))
                .map(|multiply| (side, multiply))
        };
        let Some((side, multiply)) =
            product(1).or_else(|| product(2)).filter(|_| self.optimize && allows(self, self.inst))
        else {
            return false;
        };
        let (a, b, addend) = (self.f.reg(multiply, 1), self.f.reg(multiply, 2), self.input(3 - side));
        match [2, 1].map(|negated| opcode == G_FSUB && side == negated) {
            negated if !self.ty.is_vector() => self.fused(a, b, addend, negated),
            [subtracts, false] => self.fused_lanes(a, b, addend, subtracts),
            _ => return false,
        }
        true
    }

    /// A value, or the one that it is the negative of and `true`.
    pub(super) fn without_negation(&self, reg: Reg) -> (Reg, bool) {
        let negation = self.f.produced_by(reg, G_FNEG).filter(|_| self.may_fold(reg));
        negation.map_or((reg, false), |negation| (self.f.reg(negation, 1), true))
    }

    /// `a * b + c`, with the product and the addend negated as given and as their definitions say.
    fn fused(&mut self, a: Reg, b: Reg, c: Reg, [minus_product, minus_addend]: [bool; 2]) {
        let [(a, minus_a), (b, minus_b), (c, minus_c)] = [a, b, c].map(|reg| self.without_negation(reg));
        let opcodes = match (minus_product ^ minus_a ^ minus_b, minus_addend ^ minus_c) {
            (false, false) => [FMADDHrrr, FMADDSrrr, FMADDDrrr],
            (true, false) => [FMSUBHrrr, FMSUBSrrr, FMSUBDrrr],
            (false, true) => [FNMSUBHrrr, FNMSUBSrrr, FNMSUBDrrr],
            (true, true) => [FNMADDHrrr, FNMADDSrrr, FNMADDDrrr],
        };
        self.finish(opcodes[format(self.ty)], ops![a, b, c]);
    }

    pub(super) fn bitcast(&mut self) {
        let (from, wide) = (self.f.ty(self.input(1)), usize::from(self.ty.bits() == 64));
        // A load can go straight to the other bank.
        if let Some(load) = self.only_use_of(self.input(1), G_LOAD)
            && self.f.memory(load).is_some_and(|memory| memory.bytes * 8 == self.ty.bits())
        {
            let operands = [self.f.operand(self.inst, 0), self.f.operand(load, 1)];
            self.f.erase(self.inst);
            return self.f.replace(load, G_LOAD, &operands);
        }
        if let Some((vector, lane)) = self.as_lane(self.input(1), self.ty.bits()).filter(|_| from.is_int()) {
            return match lane {
                0 => self.finish(COPY, ops![vector]),
                _ => self.finish([DUPi16, DUPi32, DUPi64][format(self.ty)], ops![vector, lane]),
            };
        }
        let opcode = match (self.ty.is_int(), from.is_int()) {
            (true, false) => [FMOVSWr, FMOVDXr][wide],
            (false, true) => [FMOVWSr, FMOVXDr][wide],
            _ => COPY,
        };
        self.f.set_opcode(self.inst, opcode);
    }
}
