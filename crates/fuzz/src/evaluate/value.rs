//! Values as lanes. A structure or an array is the lanes of its members, in order.

use ethnum::{I256, U256};
use smallvec::SmallVec;
use tercet_ir::{Type, Types};

use super::{Result, invalid};

pub type Value = SmallVec<[Lane; 1]>;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Exact,
    /// A NaN with any payload and sign, or a zero with either sign.
    Loose,
    Poison,
}

/// A pointer has its object's number in the high half, and its offset in the low one.
#[derive(Clone, Copy, PartialEq)]
pub struct Lane {
    pub bits: U256,
    pub state: State,
}

pub const POISON: Lane = Lane { bits: U256::ZERO, state: State::Poison };

pub fn ones(width: u32) -> U256 {
    if width == 0 { U256::ZERO } else { U256::MAX >> (256 - width) }
}

pub fn signed(bits: U256, width: u32) -> I256 {
    (bits << (256 - width)).as_i256() >> (256 - width)
}

impl Lane {
    pub fn new(bits: impl Into<U256>) -> Self {
        Self { bits: bits.into(), state: State::Exact }
    }

    /// `None` stands for poison.
    pub fn wrapped(bits: Option<U256>, width: u32) -> Self {
        bits.map_or(POISON, |bits| Self::new(bits & ones(width)))
    }

    pub fn pointer(object: usize, offset: u64) -> Self {
        Self::new(U256::from_words(object as u128, offset.into()))
    }

    pub fn exact(self) -> Option<U256> {
        (self.state == State::Exact).then_some(self.bits)
    }

    /// The low bits of something that must not be poison.
    pub fn number(self) -> Result<u64> {
        self.exact().map_or_else(|| invalid("poison decides what happens"), |bits| Ok(bits.as_u64()))
    }

    /// The same lane where its bits are looked at.
    pub fn as_bits(self) -> Self {
        if self.state == State::Exact { self } else { POISON }
    }
}

pub fn scalar(lane: Lane) -> Value {
    Value::from_buf([lane])
}

/// The type and the offset of each member of a structure or an array.
pub fn members(types: Types<'_>, ty: Type) -> impl Iterator<Item = (Type, u64)> {
    (0..types.member_count(ty)).filter_map(move |index| types.member(ty, index))
}

pub fn lane_count(types: Types<'_>, ty: Type) -> usize {
    match ty.is_compound() {
        true => members(types, ty).map(|(member, _)| lane_count(types, member)).sum(),
        false => ty.lanes().max(1) as usize,
    }
}

/// The same bits in `count` lanes of another width. Missing bits are zero.
pub fn regroup(lanes: &[Lane], from: u32, to: u32, count: usize) -> Value {
    let group = |index: u32| {
        let (start, mut bits) = (index * to, U256::ZERO);
        for source in start / from..(start + to).div_ceil(from).min(lanes.len() as u32) {
            let (part, at) = (lanes[source as usize].exact()?, source * from);
            bits |= if at >= start { part << (at - start) } else { part >> (start - at) };
        }
        Some(bits)
    };
    (0..count as u32).map(|index| Lane::wrapped(group(index), to)).collect()
}
