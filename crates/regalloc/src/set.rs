//! Sets of physical registers.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use tercet_mir::PhysReg;

const MOST_BYTES: usize = 96;

/// Ones, then as many ones as the row's number, then zeros. The registers below any one are a window on a row.
static RAMPS: [[u8; 2 * MOST_BYTES]; 8] = {
    let (mut ramps, mut index) = ([[0; 2 * MOST_BYTES]; 8], 0);
    while index < 8 * (MOST_BYTES + 1) {
        let (row, byte) = (index % 8, index / 8);
        ramps[row][byte] = if byte < MOST_BYTES { u8::MAX } else { (1 << row) - 1 };
        index += 1;
    }
    ramps
};

/// A set of the registers below `64 * N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegSet<const N: usize>(pub [u64; N]);

impl<const N: usize> Default for RegSet<N> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<const N: usize> RegSet<N> {
    pub const EMPTY: Self = Self([0; N]);

    /// The `len` registers from `first` on. `len` is from 1 to 64.
    #[inline]
    pub const fn run(first: PhysReg, len: u8) -> Self {
        // Storing one word of a large set makes the processor stall when the whole is read.
        if N > 2 {
            let (below, end) = (Self::below(first.0 as usize), Self::below(first.0 as usize + len as usize));
            let (mut words, mut index) = ([0; N], 0);
            while index < N {
                words[index] = below.0[index] ^ end.0[index];
                index += 1;
            }
            return Self(words);
        }
        let (word, shift) = (first.0 as usize / 64, first.0 % 64);
        let ones = u64::MAX >> (64 - len);
        let mut words = [0; N];
        if word < N {
            words[word] = ones << shift;
        }
        if word + 1 < N {
            words[word + 1] = ones >> 1 >> (63 - shift);
        }
        Self(words)
    }

    #[inline]
    const fn below(end: usize) -> Self {
        const { assert!(8 * N <= MOST_BYTES) };
        let end = if end < 64 * N { end } else { 64 * N };
        let (mut window, mut words, mut index) = (RAMPS[end % 8].split_at(MOST_BYTES - end / 8).1, [0; N], 0);
        while let (true, Some((word, rest))) = (index < N, window.split_first_chunk()) {
            (words[index], window, index) = (u64::from_le_bytes(*word), rest, index + 1);
        }
        Self(words)
    }

    #[inline]
    pub const fn one(reg: PhysReg) -> Self {
        Self::run(reg, 1)
    }

    /// False for [`PhysReg::NONE`].
    #[inline]
    pub fn contains(self, reg: PhysReg) -> bool {
        self.0.get(usize::from(reg.0) / 64).is_some_and(|word| word >> (reg.0 % 64) & 1 != 0)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline]
    pub fn first(self) -> Option<PhysReg> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(PhysReg((word as u32 * 64 + self.0[word].trailing_zeros()) as u16))
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = PhysReg> {
        let (mut index, mut word) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while word == 0 {
                index += 1;
                word = *self.0.get(index)?;
            }
            let bit = word.trailing_zeros();
            word &= word - 1;
            Some(PhysReg((index as u32 * 64 + bit) as u16))
        })
    }

    /// The members at which a run of `len` members starts.
    #[inline]
    pub fn run_starts(mut self, len: u8) -> Self {
        let mut known = 1;
        while known < len {
            let step = known.min(len - known);
            self &= Self(std::array::from_fn(|i| {
                self.0[i] >> step | self.0.get(i + 1).map_or(0, |above| above << (64 - step))
            }));
            known += step;
        }
        self
    }

    /// The members that are also in `wanted`, unless there are none.
    #[inline]
    pub fn prefer(self, wanted: Self) -> Self {
        if self.meets(wanted) { self & wanted } else { self }
    }

    /// The members that are not in `unwanted`, unless there are none.
    #[inline]
    pub fn shun(self, unwanted: Self) -> Self {
        self.prefer(self - unwanted)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $assign:ident $assign_method:ident $combine:expr;)*) => {$(
        impl<const N: usize> $name for RegSet<N> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|index| $combine(self.0[index], other.0[index])))
            }
        }

        impl<const N: usize> $assign for RegSet<N> {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

operators! {
    BitAnd bitand BitAndAssign bitand_assign u64::bitand;
    BitOr bitor BitOrAssign bitor_assign u64::bitor;
    Sub sub SubAssign sub_assign without;
}

#[inline]
fn without(members: u64, removed: u64) -> u64 {
    members & !removed
}
