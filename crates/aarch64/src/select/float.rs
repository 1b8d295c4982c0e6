//! Scalar floating point, and moves between the register banks.

use tercet_aarch64_isa::op::*;
use tercet_mir::generic::*;
use tercet_mir::{Flags, Opcode, Reg, Type, ops};

use super::Selector;

/// The instructions for `float` and `double` that take a generic one's operands as they are.
const DIRECT: &[(Opcode, [Opcode; 2])] = &[
    (G_FADD, [FADDSrr, FADDDrr]),
    (G_FSUB, [FSUBSrr, FSUBDrr]),
    (G_FMUL, [FMULSrr, FMULDrr]),
    (G_FDIV, [FDIVSrr, FDIVDrr]),
    (G_FNEG, [FNEGSr, FNEGDr]),
    (G_FABS, [FABSSr, FABSDr]),
    (G_FSQRT, [FSQRTSr, FSQRTDr]),
    (G_FFLOOR, [FRINTMSr, FRINTMDr]),
    (G_FCEIL, [FRINTPSr, FRINTPDr]),
    (G_INTRINSIC_TRUNC, [FRINTZSr, FRINTZDr]),
    (G_INTRINSIC_ROUND, [FRINTASr, FRINTADr]),
    (G_INTRINSIC_ROUNDEVEN, [FRINTNSr, FRINTNDr]),
    (G_FRINT, [FRINTXSr, FRINTXDr]),
    (G_FNEARBYINT, [FRINTISr, FRINTIDr]),
    (G_FMINNUM, [FMINNMSrr, FMINNMDrr]),
    (G_FMAXNUM, [FMAXNMSrr, FMAXNMDrr]),
    (G_FMINIMUM, [FMINSrr, FMINDrr]),
    (G_FMAXIMUM, [FMAXSrr, FMAXDrr]),
];

impl Selector<'_> {
    pub(super) fn float(&mut self, opcode: Opcode) -> bool {
        let (first, wide) = (self.input(1), usize::from(self.ty.bits() == 64));
        let from = self.f.ty(first);
        let from_wide = usize::from(from.bits() == 64);
        let selected = match opcode {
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
            G_FPTOSI => [[FCVTZSUWSr, FCVTZSUWDr], [FCVTZSUXSr, FCVTZSUXDr]][wide][from_wide],
            G_FPTOUI => [[FCVTZUUWSr, FCVTZUUWDr], [FCVTZUUXSr, FCVTZUUXDr]][wide][from_wide],
            G_SITOFP => [[SCVTFUWSri, SCVTFUXSri], [SCVTFUWDri, SCVTFUXDri]][wide][from_wide],
            G_UITOFP => [[UCVTFUWSri, UCVTFUXSri], [UCVTFUWDri, UCVTFUXDri]][wide][from_wide],
            G_FPEXT if from == Type::HALF => [FCVTSHr, FCVTDHr][wide],
            G_FPEXT => FCVTDSr,
            G_FPTRUNC if self.ty == Type::HALF => [FCVTHSr, FCVTHDr][from_wide],
            G_FPTRUNC => FCVTSDr,
            _ => match DIRECT.iter().find(|row| row.0 == opcode) {
                Some(row) => row.1[wide],
                None => return false,
            },
        };
        self.f.set_opcode(self.inst, selected);
        true
    }

    /// Fuses a multiplication into the addition in hand, if both allow it.
    fn contract(&mut self, opcode: Opcode) -> bool {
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
        self.fused(
            self.f.reg(multiply, 1),
            self.f.reg(multiply, 2),
            self.input(3 - side),
            [2, 1].map(|negated| opcode == G_FSUB && side == negated),
        );
        true
    }

    /// `a * b + c`, with the product and the addend negated as given and as their definitions say.
    fn fused(&mut self, a: Reg, b: Reg, c: Reg, [minus_product, minus_addend]: [bool; 2]) {
        let [(a, minus_a), (b, minus_b), (c, minus_c)] =
            [a, b, c].map(|reg| match self.f.produced_by(reg, G_FNEG).filter(|_| self.may_fold(reg)) {
                Some(negation) => (self.f.reg(negation, 1), true),
                None => (reg, false),
            });
        let opcodes = match (minus_product ^ minus_a ^ minus_b, minus_addend ^ minus_c) {
            (false, false) => [FMADDSrrr, FMADDDrrr],
            (true, false) => [FMSUBSrrr, FMSUBDrrr],
            (false, true) => [FNMSUBSrrr, FNMSUBDrrr],
            (true, true) => [FNMADDSrrr, FNMADDDrrr],
        };
        self.finish(opcodes[usize::from(self.ty == Type::DOUBLE)], ops![a, b, c]);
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
        let opcode = match (self.ty.is_int(), from.is_int()) {
            (true, false) => [FMOVSWr, FMOVDXr][wide],
            (false, true) => [FMOVWSr, FMOVXDr][wide],
            _ => COPY,
        };
        self.f.set_opcode(self.inst, opcode);
    }
}
