//! Integer literals of any width. As in LLVM, one that is too large for its type is truncated.

use super::cursor::{Cursor, is_name_byte};
use crate::Result;

/// Converting a literal takes time in the square of its length.
const MOST_DIGITS: usize = 100_000;

impl Cursor<'_> {
    /// An integer of 1 to 64 bits, zero-extended.
    #[inline]
    pub fn narrow_integer(&mut self, bits: u32) -> Result<u64> {
        let negative = self.peek() == b'-';
        let start = self.at + usize::from(negative);
        let (magnitude, end) = self.digits(start);
        let mut value = [if negative { magnitude.wrapping_neg() } else { magnitude }];
        if end == start || is_name_byte(self.byte(end)) {
            value[0] = 0;
            self.wide_integer(bits, &mut value)?;
        } else {
            self.advance(end - self.at);
        }
        Ok(value[0] & u64::MAX >> (64 - bits))
    }

    /// Reads an integer into the zeroed `words`, of which there are just enough for `bits`.
    pub fn wide_integer(&mut self, bits: u32, words: &mut [u64]) -> Result<()> {
        let text = self.run(self.at);
        match text {
            _ if text.len() > MOST_DIGITS => {
                return Err(self.error(format!("an integer has more than {MOST_DIGITS} digits")));
            }
            [sign @ (b'u' | b's'), b'0', b'x', digits @ ..] if is_all(digits, u8::is_ascii_hexdigit) => {
                let mut width = 0;
                for (place, &digit) in digits.iter().rev().enumerate() {
                    let value = char::from(digit).to_digit(16).unwrap_or(0);
                    width = value.checked_ilog2().map_or(width, |top| place * 4 + top as usize + 1);
                    if let Some(word) = words.get_mut(place / 16) {
                        *word |= u64::from(value) << (place % 16 * 4);
                    }
                }
                // The highest bit that is set is the sign.
                if *sign == b's' && width > 0 {
                    for (index, word) in words.iter_mut().enumerate().skip(width / 64) {
                        *word |= u64::MAX << width.saturating_sub(index * 64);
                    }
                }
            }
            [b'-', digits @ ..] if is_all(digits, u8::is_ascii_digit) => {
                read_decimal(digits, words);
                let mut carry = true;
                for word in words.iter_mut() {
                    (*word, carry) = (!*word).overflowing_add(carry.into());
                }
            }
            digits if is_all(digits, u8::is_ascii_digit) => read_decimal(digits, words),
            _ => return Err(self.expected("an integer")),
        }
        words[words.len() - 1] &= u64::MAX >> (bits.wrapping_neg() % 64);
        self.advance(text.len());
        Ok(())
    }
}

fn is_all(digits: &[u8], is_digit: fn(&u8) -> bool) -> bool {
    !digits.is_empty() && digits.iter().all(is_digit)
}

fn read_decimal(digits: &[u8], words: &mut [u64]) {
    // Nineteen digits add less than one word.
    for (filled, chunk) in digits.chunks(19).enumerate() {
        let scale = 10u128.pow(chunk.len() as u32);
        let mut carry = chunk.iter().fold(0, |value, digit| value * 10 + u128::from(digit - b'0'));
        for word in words.iter_mut().take(filled + 1) {
            carry += u128::from(*word) * scale;
            *word = carry as u64;
            carry >>= 64;
        }
    }
}
