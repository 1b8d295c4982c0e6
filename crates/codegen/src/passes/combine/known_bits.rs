//! What is known about the bits of each scalar integer: which are zero, and how many at the top are equal.

use tercet_mir::generic::*;
use tercet_mir::{Flow, Function, Inst, Reg, Type, refill};

use super::Combiner;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Known {
    /// The bits that may be one.
    pub possible: u64,
    /// The value is the sign extension of this many of its low bits.
    pub significant: u32,
}

pub(super) fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count.min(64)).unwrap_or(0)
}

/// How many bits the largest possible value has.
fn length(possible: u64) -> u32 {
    64 - possible.leading_zeros()
}

impl Known {
    pub const NOTHING: Self = Self { possible: u64::MAX, significant: 64 };

    fn unsigned(possible: u64) -> Self {
        Self { possible, significant: 64 }
    }

    fn signed(significant: u32) -> Self {
        Self { possible: u64::MAX, significant }
    }

    fn either(self, other: Self) -> Self {
        Self { possible: self.possible | other.possible, significant: self.significant.max(other.significant) }
    }

    #[inline]
    pub fn within(self, ty: Type) -> Self {
        let possible = self.possible & low_bits(ty.bits());
        Self { possible, significant: self.significant.min(ty.bits()).min(length(possible) + 1) }
    }
}

/// The same facts for a whole function, for a selector that has narrower instructions to choose from.
#[derive(Default)]
pub struct KnownBits(Vec<Known>);

impl KnownBits {
    /// Forgets everything, and learns nothing.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Addresses in the frame are below `2^frame_bits`.
    pub fn compute(&mut self, f: &Function, flow: &Flow, frame_bits: u32) {
        refill(&mut self.0, f.reg_count(), Known::NOTHING);
        for inst in flow.order.iter().flat_map(|&block| f.insts(block)) {
            let result = f.operands(inst).first().and_then(|first| first.defined());
            let Some(result) = result.filter(|&result| f.ty(result).is_int()) else { continue };
            let known = |reg: Reg| self.of(f, reg);
            self.0[result.index()] = match f.opcode(inst) {
                G_FRAME_INDEX if f.operand(inst, 2).imm() >= 0 => Known::unsigned(low_bits(frame_bits)),
                PHI => f.phi_inputs(inst).map(|input| known(input.0)).reduce(Known::either).unwrap_or(Known::NOTHING),
                _ => transfer(f, inst, known),
            };
        }
    }

    #[inline]
    fn of(&self, f: &Function, reg: Reg) -> Known {
        known_in(&self.0, f, reg)
    }

    /// The bits of an integer that may be one.
    #[inline]
    pub fn possible(&self, f: &Function, reg: Reg) -> u64 {
        self.of(f, reg).possible
    }

    /// How many of its low bits an integer is the sign extension of.
    #[inline]
    pub fn significant(&self, f: &Function, reg: Reg) -> u32 {
        self.of(f, reg).significant
    }
}

#[inline]
fn known_in(table: &[Known], f: &Function, reg: Reg) -> Known {
    let known = match f.constant_value(reg) {
        Some(value) => Known { possible: value as u64, significant: length((value ^ value >> 63) as u64) + 1 },
        None => table.get(reg.index()).copied().unwrap_or(Known::NOTHING),
    };
    known.within(f.ty(reg))
}

impl Combiner<'_> {
    #[inline]
    pub(super) fn known(&self, reg: Reg) -> Known {
        known_in(&self.buffers.known, self.f, reg)
    }

    pub(super) fn is_non_negative(&self, reg: Reg) -> bool {
        self.known(reg).possible >> (self.f.ty(reg).bits() - 1) == 0
    }

    #[inline]
    pub(super) fn learn(&mut self, inst: Inst) {
        let result = self.f.reg(inst, 0);
        if !self.f.ty(result).is_int() || self.f.ty(result) == Type::I1 {
            return;
        }
        let known = match self.f.opcode(inst) {
            G_PTR_ADD => return,
            PHI => {
                // An input that comes around a loop has not been visited, but its own instruction may say enough.
                let here = self.flow.position(self.f.block_of(inst));
                let ahead = |reg: Reg| {
                    transfer(self.f, self.f.defining_inst(reg), |input| match self.f.constant_value(input) {
                        Some(_) => self.known(input),
                        None => Known::NOTHING.within(self.f.ty(input)),
                    })
                };
                let inputs = self.f.phi_inputs(inst).map(|(reg, from)| match self.known(reg) {
                    known if self.flow.position(from) < here || known != Known::NOTHING.within(self.f.ty(reg)) => known,
                    _ => ahead(reg).within(self.f.ty(reg)),
                });
                inputs.reduce(Known::either).unwrap_or(Known::NOTHING)
            }
            _ => transfer(self.f, inst, |input| self.known(input)),
        };
        if result.index() >= self.buffers.known.len() {
            self.buffers.known.resize(result.index() + 64, Known::NOTHING);
        }
        self.buffers.known[result.index()] = known;
    }
}

/// What follows about an instruction's result from what is known about its inputs.
#[inline]
pub(super) fn transfer(f: &Function, inst: Inst, known: impl Fn(Reg) -> Known) -> Known {
    let input = |index: usize| known(f.reg(inst, index));
    let width = |index: usize| f.ty(f.reg(inst, index)).bits();
    let amount = || {
        f.constant_value(f.reg(inst, 2))
            .map(|amount| amount as u64)
            .filter(|&amount| amount < width(0).into())
            .map(|amount| amount as u32)
    };
    let memory_bits = || f.memory(inst).map_or(64, |memory| memory.bytes * 8);
    match f.opcode(inst) {
        G_LOAD => Known::unsigned(low_bits(memory_bits())),
        G_SEXTLOAD => Known::signed(memory_bits()),
        G_AND => Known { possible: input(1).possible & input(2).possible, ..input(1).either(input(2)) },
        G_OR | G_XOR | G_SMIN | G_SMAX | G_UMAX => input(1).either(input(2)),
        G_UMIN => Known::unsigned(low_bits(length(input(1).possible.min(input(2).possible)))),
        G_SELECT => input(2).either(input(3)),
        G_ADD | G_PTR_ADD => {
            let both = input(1).either(input(2));
            let possible = low_bits(length(input(1).possible.saturating_add(input(2).possible)))
                & !low_bits(both.possible.trailing_zeros());
            Known { possible, significant: both.significant + 1 }
        }
        G_SUB => Known::signed(input(1).either(input(2)).significant + 1),
        G_MUL => {
            let (a, b) = (input(1), input(2));
            let possible = low_bits(length(a.possible) + length(b.possible))
                & !low_bits(a.possible.trailing_zeros() + b.possible.trailing_zeros());
            Known { possible, significant: a.significant + b.significant }
        }
        G_SHL => amount().map_or(Known::NOTHING, |by| Known {
            possible: input(1).possible << by,
            significant: input(1).significant + by,
        }),
        G_LSHR => Known::unsigned(amount().map_or(low_bits(length(input(1).possible)), |by| input(1).possible >> by)),
        G_ASHR => Known::signed(input(1).significant.saturating_sub(amount().unwrap_or(0)).max(1)),
        G_UDIV | G_UREM => Known::unsigned(low_bits(length(input(1).possible))),
        G_CTLZ | G_CTTZ | G_CTPOP => Known::unsigned(low_bits(length(width(0).into()))),
        G_ZEXT => Known::unsigned(input(1).possible),
        G_SEXT if input(1).possible >> (width(1) - 1) == 0 => input(1),
        G_SEXT => Known::signed(input(1).significant),
        G_TRUNC | COPY => input(1),
        G_SEXT_INREG => Known::signed(f.operand(inst, 2).imm() as u32),
        G_ASSERT_ZEXT => Known::unsigned(low_bits(f.operand(inst, 2).imm() as u32)),
        G_EXTRACT_VECTOR_ELT => Known::unsigned(low_bits(f.ty(f.reg(inst, 1)).element_bits())),
        _ => Known::NOTHING,
    }
}
