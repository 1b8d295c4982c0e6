//! Joins selected vector instructions, from the top down.
//!
//! ```text
//! %x = DUPi64 %a, 1
//! %y = DUPi64 %b, 1
//! %p = UMULLv8i8_v8i16 %x, %y      =>      %r = UMLALv16i8_v8i16 %sum, %a, %b
//! %r = ADDv8i16 %sum, %p
//! ```
//!
//! Intrinsics and plain IR have become the same instructions by now, so one set of rules serves both.

use smallvec::SmallVec;
use tercet_aarch64_isa::family::*;
use tercet_aarch64_isa::op::{DUPi64, SBFMWri, SMOVvi8to32, SMOVvi16to32, UMOVvi8, UMOVvi16, ZIP1v2i64};
use tercet_mir::generic::COPY;
use tercet_mir::{Block, Function, Inst, Opcode, Operand, Reg, ops};

use crate::legalize::neon::operands_of;

type Inputs = SmallVec<[Operand; 5]>;

/// An instruction, one that makes its second input, and the one that does both into the first input's register.
#[rustfmt::skip]
const ACCUMULATING: &[(Family, Family, Family)] = &[
    (ADD, MUL, MLA),                         (SUB, MUL, MLS),
    (ADD, MUL_LANE, MLA_LANE),               (SUB, MUL_LANE, MLS_LANE),
    (ADD, SMULL, SMLAL),                     (SUB, SMULL, SMLSL),
    (ADD, UMULL, UMLAL),                     (SUB, UMULL, UMLSL),
    (ADD, SMULL_LANE, SMLAL_LANE),           (SUB, SMULL_LANE, SMLSL_LANE),
    (ADD, UMULL_LANE, UMLAL_LANE),           (SUB, UMULL_LANE, UMLSL_LANE),
    (SQADD, SQDMULL, SQDMLAL),               (SQSUB, SQDMULL, SQDMLSL),
    (SQADD, SQDMULL_LANE, SQDMLAL_LANE),     (SQSUB, SQDMULL_LANE, SQDMLSL_LANE),
    (ADD, SABD, SABA),                       (ADD, UABD, UABA),
    (ADD, SABDL, SABAL),                     (ADD, UABDL, UABAL),
    (ADD, SADDLP, SADALP),                   (ADD, UADDLP, UADALP),
    (ADD, SSHR_IMMEDIATE, SSRA_IMMEDIATE),   (ADD, USHR_IMMEDIATE, USRA_IMMEDIATE),
    (ADD, SRSHR_IMMEDIATE, SRSRA_IMMEDIATE), (ADD, URSHR_IMMEDIATE, URSRA_IMMEDIATE),
];

/// A narrowing, a shift of its input, and the instruction that does both.
#[rustfmt::skip]
const SHIFTED_NARROWING: &[(Family, Family, Family)] = &[
    (XTN, USHR_IMMEDIATE, SHRN_IMMEDIATE),       (XTN, URSHR_IMMEDIATE, RSHRN_IMMEDIATE),
    (XTN, SSHR_IMMEDIATE, SHRN_IMMEDIATE),       (XTN, SRSHR_IMMEDIATE, RSHRN_IMMEDIATE),
    (SQXTN, SSHR_IMMEDIATE, SQSHRN_IMMEDIATE),   (SQXTN, SRSHR_IMMEDIATE, SQRSHRN_IMMEDIATE),
    (UQXTN, USHR_IMMEDIATE, UQSHRN_IMMEDIATE),   (UQXTN, URSHR_IMMEDIATE, UQRSHRN_IMMEDIATE),
    (SQXTUN, SSHR_IMMEDIATE, SQSHRUN_IMMEDIATE), (SQXTUN, SRSHR_IMMEDIATE, SQRSHRUN_IMMEDIATE),
];

fn is_narrowing(family: Family) -> bool {
    matches!(family, ADDHN | RADDHN | SUBHN | RSUBHN | FCVTN | FCVTXN | BFCVTN)
        || SHIFTED_NARROWING.iter().any(|row| row.0 == family || row.2 == family)
}

/// An instruction of some family.
#[derive(Clone, Copy)]
struct Member {
    inst: Inst,
    family: Family,
    arrangement: Arrangement,
}

struct Fuser<'a> {
    f: &'a mut Function,
    block: Block,
}

pub fn fuse(f: &mut Function, block: Block) {
    let fuser = Fuser { f, block };
    let mut next = fuser.f.first(block);
    while let Some(inst) = next {
        next = fuser.f.next(inst);
        // Each rule takes over the work of an instruction before, so this ends.
        while let Some((opcode, inputs)) = fuser.fused(inst) {
            let old: SmallVec<[Reg; 4]> = fuser.f.operands(inst).iter().filter_map(|operand| operand.used()).collect();
            fuser.f.replace(inst, opcode, &operands_of(opcode, fuser.f.reg(inst, 0), &inputs));
            old.into_iter().for_each(|reg| fuser.f.erase_if_dead(reg));
        }
    }
}

fn form(family: Family, arrangement: Arrangement, inputs: &[Operand]) -> Option<(Opcode, Inputs)> {
    Some((family.at(arrangement)?, Inputs::from_slice(inputs)))
}

impl Fuser<'_> {
    fn member(&self, inst: Inst) -> Option<Member> {
        Family::of(self.f.opcode(inst)).map(|(family, arrangement)| Member { inst, family, arrangement })
    }

    /// The instruction that makes an input.
    fn maker(&self, reg: Reg) -> Option<Member> {
        let (opcode, inst) = self.f.producer(reg);
        Family::of(opcode).map(|(family, arrangement)| Member { inst, family, arrangement })
    }

    /// Likewise, if it would go away.
    fn sole_maker(&self, reg: Reg) -> Option<Member> {
        self.maker(reg).filter(|maker| self.f.has_one_use(reg) && self.f.block_of(maker.inst) == self.block)
    }

    fn inputs(&self, inst: Inst) -> Inputs {
        self.f.operands(inst)[1..].iter().map(|&operand| operand.used().map_or(operand, Operand::from)).collect()
    }

    /// The ways in which the two inputs of an instruction may be read.
    fn orders(&self, own: Member) -> impl Iterator<Item = (Reg, Reg)> + use<> {
        let (left, right) = (self.f.reg(own.inst, 1), self.f.reg(own.inst, 2));
        [(left, right), (right, left)].into_iter().take(if matches!(own.family, SUB | SQSUB) { 1 } else { 2 })
    }

    fn fused(&self, inst: Inst) -> Option<(Opcode, Inputs)> {
        let Some(own) = self.member(inst) else { return self.signed_lane(inst) };
        match own.family {
            ADD | SUB => self.accumulate(own).or_else(|| self.extend_terms(own)),
            SQADD | SQSUB => self.accumulate(own),
            MUL | FMUL | FMULX | FMLA | FMLS | SQDMULH | SQRDMULH => self.by_lane(own),
            SMULL | UMULL | SQDMULL => self.upper_halves(own).or_else(|| self.by_lane(own)),
            USHLL_IMMEDIATE => self.long_distance(own).or_else(|| self.upper_halves(own)),
            SSHLL_IMMEDIATE | FCVTL | PMULL | SABDL | UABDL => self.upper_halves(own),
            SHL_IMMEDIATE => {
                let ((signed, arrangement, source), amount) =
                    (self.extension(self.f.reg(inst, 1))?, self.f.operand(inst, 2));
                let family = if signed { SSHLL_IMMEDIATE } else { USHLL_IMMEDIATE };
                form(family, arrangement, ops![source, amount])
                    .filter(|_| (amount.imm() as u32) < arrangement.lane_bits())
            }
            XTN | SQXTN | UQXTN | SQXTUN | SHRN_IMMEDIATE if !own.arrangement.is_full() => self.narrow(own),
            ZIP1 if self.f.opcode(inst) == ZIP1v2i64 => self.narrow_into_upper_half(inst),
            FABS => {
                let difference = self.sole_maker(self.f.reg(inst, 1)).filter(|maker| maker.family == FSUB)?;
                form(FABD, own.arrangement, &self.inputs(difference.inst))
            }
            _ => None,
        }
    }

    fn signed_lane(&self, inst: Inst) -> Option<(Opcode, Inputs)> {
        if self.f.opcode(inst) != SBFMWri || self.f.operand(inst, 2).imm() != 0 {
            return None;
        }
        let source = self.f.operand(inst, 1).used().filter(|&source| self.f.has_one_use(source))?;
        match (self.f.producer(source), self.f.operand(inst, 3).imm()) {
            ((UMOVvi8, lane), 7) => Some((SMOVvi8to32, self.inputs(lane))),
            ((UMOVvi16, lane), 15) => Some((SMOVvi16to32, self.inputs(lane))),
            _ => None,
        }
    }

    fn accumulate(&self, own: Member) -> Option<(Opcode, Inputs)> {
        self.orders(own).find_map(|(sum, term)| {
            let maker = self.sole_maker(term).filter(|_| self.f.ty(term) == self.f.ty(sum))?;
            let row = ACCUMULATING.iter().find(|row| (row.0, row.1) == (own.family, maker.family))?;
            let mut inputs = self.inputs(maker.inst);
            inputs.insert(0, sum.into());
            form(row.2, maker.arrangement, &inputs)
        })
    }

    /// Whether an extension is signed, its arrangement and its source.
    fn extension(&self, reg: Reg) -> Option<(bool, Arrangement, Reg)> {
        let maker = self.maker(reg).filter(|maker| matches!(maker.family, SSHLL_IMMEDIATE | USHLL_IMMEDIATE))?;
        let found = (maker.family == SSHLL_IMMEDIATE, maker.arrangement, self.f.reg(maker.inst, 1));
        (self.f.operand(maker.inst, 2).imm() == 0).then_some(found)
    }

    fn extend_terms(&self, own: Member) -> Option<(Opcode, Inputs)> {
        self.orders(own).find_map(|(left, right)| {
            let (signed, arrangement, narrow) = self.extension(right)?;
            let families =
                if own.family == ADD { [[UADDL, UADDW], [SADDL, SADDW]] } else { [[USUBL, USUBW], [SSUBL, SSUBW]] };
            let [long, wide] = families[usize::from(signed)];
            match self.extension(left).filter(|other| (other.0, other.1) == (signed, arrangement)) {
                Some((.., other)) => form(long, arrangement, ops![other, narrow]),
                None => form(wide, arrangement, ops![left, narrow]),
            }
        })
    }

    fn long_distance(&self, own: Member) -> Option<(Opcode, Inputs)> {
        let maker = self.sole_maker(self.f.reg(own.inst, 1)).filter(|maker| matches!(maker.family, SABD | UABD))?;
        let fits = maker.arrangement == own.arrangement && self.f.operand(own.inst, 2).imm() == 0;
        form(if maker.family == SABD { SABDL } else { UABDL }, own.arrangement, &self.inputs(maker.inst))
            .filter(|_| fits)
    }

    /// The vector whose upper half this is.
    fn whole_of(&self, mut half: Reg) -> Option<Reg> {
        if let Some(copy) = self.f.produced_by(half, COPY) {
            half = self.f.operand(copy, 1).used()?;
        }
        self.f.produced_by(half, DUPi64).filter(|&dup| self.f.operand(dup, 2).imm() == 1).map(|dup| self.f.reg(dup, 1))
    }

    /// A widening instruction, whose inputs are all upper halves.
    fn upper_halves(&self, own: Member) -> Option<(Opcode, Inputs)> {
        if own.arrangement.is_full() || own.arrangement.is_scalar() && own.family != PMULL {
            return None;
        }
        let mut inputs = self.inputs(own.inst);
        for input in inputs.iter_mut().filter(|input| input.used().is_some()) {
            *input = self.whole_of(input.reg())?.into();
        }
        form(own.family, own.arrangement.full(), &inputs)
    }

    /// Lanes of 16 bits are left out, since they must be in one of the first 16 registers.
    fn by_lane(&self, own: Member) -> Option<(Opcode, Inputs)> {
        let family = match own.family {
            _ if own.arrangement.lane_bits() < 32 => return None,
            MUL => MUL_LANE,
            FMUL => FMUL_LANE,
            FMULX => FMULX_LANE,
            FMLA => FMLA_LANE,
            FMLS => FMLS_LANE,
            SQDMULH => SQDMULH_LANE,
            SQRDMULH => SQRDMULH_LANE,
            SMULL => SMULL_LANE,
            UMULL => UMULL_LANE,
            _ => SQDMULL_LANE,
        };
        let inputs = self.inputs(own.inst);
        let (sum, &[a, b]) = inputs.split_last_chunk()?;
        [(a, b), (b, a)].into_iter().find_map(|(vector, factor)| {
            let dup =
                self.maker(factor.reg()).filter(|dup| (dup.family, dup.arrangement) == (DUP_LANE, own.arrangement))?;
            form(family, own.arrangement, &[sum, &[vector], &self.inputs(dup.inst)].concat())
        })
    }

    fn narrow(&self, own: Member) -> Option<(Opcode, Inputs)> {
        let (maker, bits) = (self.sole_maker(self.f.reg(own.inst, 1))?, own.arrangement.lane_bits());
        let (inputs, is_wide) =
            (self.inputs(maker.inst), maker.arrangement == Arrangement::vector((2 * bits).min(64), true));
        let family =
            match (own.family, maker.family) {
                _ if own.arrangement.is_scalar() => return None,
                (XTN, ZIP1) if self.f.opcode(maker.inst) == ZIP1v2i64 => UZP1,
                _ if !is_wide => return None,
                (SHRN_IMMEDIATE, ADD | SUB) if self.f.operand(own.inst, 2).imm() as u32 == bits => {
                    if maker.family == ADD { ADDHN } else { SUBHN }
                }
                pair => {
                    SHIFTED_NARROWING.iter().find(|row| (row.0, row.1) == pair && inputs[1].imm() as u32 <= bits)?.2
                }
            };
        form(family, own.arrangement, &inputs)
    }

    fn narrow_into_upper_half(&self, inst: Inst) -> Option<(Opcode, Inputs)> {
        let (low, high) = (self.f.reg(inst, 1), self.f.reg(inst, 2));
        let is_half = |maker: &Member| !maker.arrangement.is_full() && !maker.arrangement.is_scalar();
        let upper = self.maker(high).filter(|maker| is_half(maker) && is_narrowing(maker.family))?;
        let lower =
            self.maker(low).filter(|lower| (lower.family, lower.arrangement) == (upper.family, upper.arrangement));
        let (full, mut inputs) = (upper.arrangement.full(), self.inputs(upper.inst));
        if let Some(lower) = lower {
            let takes_upper = |maker: Member| self.f.operand(maker.inst, 2).imm() as u32 == full.lane_bits();
            let both = [self.f.reg(lower.inst, 1).into(), inputs[0]];
            match upper.family {
                XTN => return form(UZP1, full, &both),
                SHRN_IMMEDIATE if takes_upper(lower) && takes_upper(upper) => return form(UZP2, full, &both),
                _ => {}
            }
        }
        inputs.insert(0, low.into());
        self.sole_maker(high).and_then(|_| form(upper.family, full, &inputs))
    }
}
