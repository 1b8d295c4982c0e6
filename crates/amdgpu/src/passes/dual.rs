//! Pairs independent vector instructions, which gfx11 and gfx12 then issue at once.
//!
//! ```text
//! v_mul_f32 v0, v2, v4 ; s_mov_b32 s0, 1 ; v_mov_b32 v1, v3   =>   v_dual_mul_f32 v0, v2, v4 :: v_dual_mov_b32 v1, v3 ; ...
//! ```
//!
//! In machine IR, the first half has an opcode of its own and the second is the instruction after it.

use smallvec::SmallVec;
use tercet_amdgpu_isa::{Encoding, Features, Format, Isa, Op, Operand as Field, Slot, Traits, Type};
use tercet_codegen::Context;
use tercet_mir::{Function, Inst, Operand, Properties};

use crate::instruction::{Access, Footprint, opcode};
use crate::machine::{EXEC, is_scalar, is_vector};
use crate::subtarget::Subtarget;

/// How many instructions a second half may be moved past.
const WINDOW: usize = 6;

/// What an instruction needs of the ports that a pair shares.
#[derive(Clone, Copy)]
struct Half {
    op: Op,
    is_odd: bool,
    /// Of its two sources, where those are VGPRs.
    banks: [Option<u8>; 2],
    /// The SGPRs that it reads, a bit for each.
    scalars: u128,
    literal: Option<i32>,
}

impl Half {
    fn of(isa: Isa, f: &Function, inst: Inst, footprint: &Footprint) -> Option<Self> {
        let (row, Encoding::E32) = footprint.form? else { return None };
        // The addend of `v_fmamk` has rules of its own.
        if !isa.has(row.op, Encoding::Dual) || row.op == Op::V_FMAMK_F32 {
            return None;
        }
        let mut half = Self { op: row.op, is_odd: false, banks: [None; 2], scalars: 0, literal: None };
        for (&operand, slot) in f.operands(inst).iter().zip([Slot::Dst, Slot::Src0, Slot::Src1, Slot::Src2]) {
            match (operand, slot, row.type_of(slot)) {
                (_, _, Type::None) => break,
                (Operand::Physical { reg, .. }, Slot::Dst, _) => half.is_odd = reg.0 % 2 == 1,
                (Operand::Physical { reg, .. }, Slot::Src0 | Slot::Src1, _) if is_vector(reg) => {
                    half.banks[usize::from(slot == Slot::Src1)] = Some(reg.0 as u8 % 4)
                }
                (Operand::Physical { reg, .. }, ..) if is_scalar(reg) => {
                    half.scalars |= 1u128.checked_shl(reg.0.into())?
                }
                (Operand::Imm(value), _, kind) => {
                    if let Field::Literal(_) = isa.constant(value as u64, kind)? {
                        half.literal = Some(value);
                    }
                }
                _ => return None,
            }
        }
        Some(half)
    }

    fn leads(self) -> bool {
        self.op.row().is(Traits::LEADS_PAIR)
    }

    fn fits(self, other: Self) -> bool {
        let literals = usize::from(self.literal.or(other.literal).is_some());
        self.is_odd != other.is_odd
            && self.banks.iter().zip(other.banks).all(|(own, other)| own.is_none() || *own != other)
            && (self.leads() || other.leads())
            && self.literal.zip(other.literal).is_none_or(|(own, other)| own == other)
            && (self.scalars | other.scalars).count_ones() as usize + literals <= 2
    }

    /// With its sources the other way around.
    fn commuted(self) -> Option<Self> {
        let [Some(first), Some(second)] = self.banks else { return None };
        self.op.row().is(Traits::COMMUTATIVE).then_some(Self { banks: [Some(second), Some(first)], ..self })
    }
}

struct Passed {
    inst: Inst,
    accesses: SmallVec<[Access; 8]>,
    /// While it has no partner.
    half: Option<Half>,
}

fn depends(earlier: &[Access], later: &[Access], counts: impl Fn(&Access, &Access) -> bool) -> bool {
    earlier.iter().any(|one| later.iter().any(|other| one.span.overlaps(other.span) && counts(one, other)))
}

/// The place of the latest instruction that the new one can join, and whether its sources must change places for that.
fn find_partner(passed: &[Passed], half: Half, accesses: &[Access]) -> Option<(usize, bool)> {
    let nearby = || passed.iter().enumerate().rev().take(WINDOW);
    let (place, partner, must_commute) = nearby().find_map(|(place, earlier)| {
        let partner = earlier.half?;
        let is_straight = partner.fits(half);
        (is_straight || partner.fits(half.commuted()?)).then_some((place, partner, !is_straight))
    })?;
    let either_writes = |one: &Access, other: &Access| one.writes || other.writes;
    // A pair reads before it writes. Its halves still stand in an order that gives the same result one by one.
    let clashes = |one: &Access, other: &Access| one.writes || other.writes && !partner.leads();
    let is_blocked = depends(&passed[place].accesses, accesses, clashes)
        || passed[place + 1..].iter().any(|between| depends(&between.accesses, accesses, either_writes));
    (!is_blocked).then_some((place, must_commute))
}

pub fn form_pairs(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let (isa, f) = (subtarget.isa, &mut cx.f);
    if !isa.supports(Features::DUAL_ISSUE) || isa.wave_size != 32 {
        return;
    }
    let (mut passed, mut footprint) = (Vec::<Passed>::new(), Footprint::default());
    for place in 0..f.layout.len() {
        passed.clear();
        let mut next = f.first(f.layout[place]);
        while let Some(inst) = next {
            next = f.next(inst);
            footprint.read(isa, f, inst);
            let half = Half::of(isa, f, inst, &footprint);
            if let Some((place, must_commute)) = half.and_then(|half| find_partner(&passed, half, &footprint.accesses))
            {
                join(f, &mut passed[place], inst, footprint.op(), must_commute);
                passed[place].accesses.extend_from_slice(&footprint.accesses);
            } else if half.is_none() && (is_fence(f, inst, &footprint) || is_idle(&passed)) {
                passed.clear();
            } else {
                passed.push(Passed { inst, accesses: SmallVec::from_slice(&footprint.accesses), half });
            }
        }
    }
}

fn is_idle(passed: &[Passed]) -> bool {
    passed.iter().rev().take(WINDOW).all(|earlier| earlier.half.is_none())
}

/// Whether an instruction does more than its operands show: waits are among those.
fn is_fence(f: &Function, inst: Inst, footprint: &Footprint) -> bool {
    f.is(inst, Properties::SIDE_EFFECTS | Properties::CALL | Properties::TERMINATOR)
        || footprint.format().is_none_or(|format| format == Format::Sopp)
        || footprint.is(Traits::READS_VCC)
        || footprint.writes().any(|span| span.first.0 & !1 == EXEC.0)
}

fn join(f: &mut Function, partner: &mut Passed, inst: Inst, op: Option<Op>, must_commute: bool) {
    if must_commute {
        let sources = [1, 2].map(|index| f.operand(inst, index));
        f.set_operand(inst, 1, sources[1]);
        f.set_operand(inst, 2, sources[0]);
    }
    match (partner.half.take(), op) {
        (Some(first), _) if first.leads() => {
            f.set_opcode(partner.inst, opcode(first.op, Encoding::Dual));
            f.insert_after(partner.inst);
        }
        (_, Some(op)) => {
            f.set_opcode(inst, opcode(op, Encoding::Dual));
            f.insert_before(partner.inst);
        }
        _ => return,
    }
    if f.cursor().1 != Some(inst) {
        f.move_to_cursor(inst);
    }
}
