//! The constraints of inline assembly.

use tercet_aarch64_isa::reg::{v, x};
use tercet_aarch64_isa::{logical_immediate, register};
use tercet_mir::PhysReg;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Output,
    Input,
    Clobber,
    Label,
}

pub struct Constraint<'a> {
    pub text: &'a str,
    pub direction: Direction,
    pub is_early: bool,
    /// Whether the operand is the address of the value.
    pub is_indirect: bool,
    /// The choices, or what is between the braces.
    pub codes: &'a str,
}

/// The registers that an operand may be in, as bits.
pub const GENERAL: u64 = (1 << 31) - 1;
pub const VECTOR: u64 = u64::MAX << 32;

impl<'a> Constraint<'a> {
    pub fn parse(text: &'a str) -> Self {
        let codes = text.trim_start_matches(['=', '~', '!', '&', '*', '%']);
        let marks = &text[..text.len() - codes.len()];
        let direction = match marks.as_bytes().first() {
            Some(b'=') => Direction::Output,
            Some(b'~') => Direction::Clobber,
            Some(b'!') => Direction::Label,
            _ => Direction::Input,
        };
        Self { text, direction, is_early: marks.contains('&'), is_indirect: marks.contains('*'), codes }
    }

    pub fn braced(&self) -> Option<&'a str> {
        self.codes.strip_prefix('{')?.strip_suffix('}')
    }

    pub fn named_register(&self) -> Option<PhysReg> {
        let name = match self.braced()?.split_at_checked(1)? {
            ("r", number) => format!("x{number}"),
            ("z", number) => format!("v{number}"),
            (first, rest) => format!("{first}{rest}"),
        };
        match register(&name)?.1 as u16 {
            number @ ..=30 => Some(x(number)),
            number @ 32..64 => Some(v(number - 32)),
            _ => None,
        }
    }

    /// The condition of a flag output.
    pub fn condition(&self) -> Option<&'a str> {
        self.braced()?.strip_prefix("@cc")
    }

    /// The output that an input shares its register with.
    pub fn tied_to(&self) -> Option<usize> {
        self.codes.split('|').next()?.parse().ok()
    }

    /// The single letters; a code of three starts with `@3`.
    fn letters(&self) -> impl Iterator<Item = u8> {
        let plain = if self.braced().is_some() || self.codes.contains('@') { "" } else { self.codes };
        plain.bytes()
    }

    pub fn allows_memory(&self) -> bool {
        self.letters().any(|letter| b"mQoVgX".contains(&letter)) || self.codes == "@3Ump"
    }

    pub fn allows_symbol(&self) -> bool {
        self.letters().any(|letter| b"isSgX".contains(&letter))
    }

    pub fn allows_zero_register(&self) -> bool {
        self.letters().any(|letter| b"zZY".contains(&letter))
    }

    pub fn allows_number(&self, value: i64) -> bool {
        let adds = |value: i64| value & !0xfff == 0 || value & !0xff_f000 == 0;
        let moves = |bits: u32| {
            let all = u64::MAX >> (64 - bits);
            let is_one_half = |value: u64| value >> (value.trailing_zeros() & 48) <= 0xffff;
            let value = value as u64 & all;
            is_one_half(value) || is_one_half(value ^ all) || logical_immediate(value, bits).is_some()
        };
        self.letters().any(|letter| match letter {
            b'i' | b'n' | b'g' | b'X' => true,
            b'I' => adds(value),
            b'J' => adds(value.wrapping_neg()),
            b'K' => logical_immediate(value as u64, 32).is_some(),
            b'L' => logical_immediate(value as u64, 64).is_some(),
            b'M' => moves(32),
            b'N' => moves(64),
            _ => false,
        })
    }

    /// Of a general and a vector register, the kind that suits the value is taken if both are allowed.
    pub fn registers(&self, is_integer: bool) -> u64 {
        let own = |letter: u8| match letter {
            b'r' | b'p' | b'g' => GENERAL,
            b'w' => VECTOR,
            b'x' => 0xffff << 32,
            b'y' => 0xff << 32,
            b'X' => GENERAL | VECTOR,
            _ => 0,
        };
        let all = match self.codes {
            "@3Uci" => 0xf00,
            "@3Ucj" => 0xf000,
            _ if self.condition().is_some() => GENERAL,
            _ => self.letters().map(own).fold(self.named_register().map_or(0, |one| 1 << one.0), |all, own| all | own),
        };
        Some(all & if is_integer { GENERAL } else { VECTOR }).filter(|&suited| suited != 0).unwrap_or(all)
    }
}
