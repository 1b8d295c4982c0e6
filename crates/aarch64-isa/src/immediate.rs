//! The compressed immediates of logical and floating-point instructions.

/// The `N:immr:imms` of the low `bits` (32 or 64) of a value, if they repeat a rotated run of ones.
#[inline]
pub fn logical_immediate(value: u64, bits: u32) -> Option<u16> {
    let value = if bits == 32 { (value & 0xffff_ffff) * 0x1_0000_0001 } else { value };
    if value == 0 || value == u64::MAX {
        return None;
    }
    // Bring the start of a run to bit 0. The top bit is then clear, so the gap between runs is at the top.
    let start = (value & !value.rotate_left(1)).trailing_zeros();
    let aligned = value.rotate_right(start);
    let ones = aligned.trailing_ones();
    let period = ones + aligned.leading_zeros();
    if value.rotate_right(period) != value {
        return None;
    }
    let immr = start.wrapping_neg() & (period - 1);
    let imms = (period * 2).wrapping_neg() & 63 | (ones - 1);
    Some(((period >> 6) << 12 | immr << 6 | imms) as u16)
}

/// The inverse of [`logical_immediate`]: `None` for an encoding that it never gives.
pub fn logical_value(encoding: u16, bits: u32) -> Option<u64> {
    let (n, immr, imms) = (u32::from(encoding >> 12), u32::from(encoding >> 6 & 63), u32::from(encoding & 63));
    let period = 1 << (n << 6 | !imms & 63).checked_ilog2()?;
    let ones = (imms & (period - 1)) + 1;
    if period > bits || ones == period || immr >= period {
        return None;
    }
    let each_period = u64::MAX / (u64::MAX >> (64 - period));
    Some((((1 << ones) - 1) * each_period).rotate_right(immr) & u64::MAX >> (64 - bits))
}

/// The eight-bit form of ±(16 to 31)/16 × 2^(-3 to 4). It is the same for every format.
#[inline]
pub fn float_immediate(value: f64) -> Option<u8> {
    let bits = value.to_bits();
    let in_range = (1020..=1027).contains(&(bits >> 52 & 0x7ff));
    (in_range && bits.trailing_zeros() >= 48).then_some((bits >> 56 & 0x80 | bits >> 48 & 0x7f) as u8)
}

pub(crate) fn float_value(encoding: u8) -> f64 {
    let exponent = if encoding & 0x40 == 0 { 0x4000 } else { 0x3f80 };
    f64::from_bits((u64::from(encoding & 0x80) << 8 | exponent | u64::from(encoding & 0x7f)) << 48)
}
