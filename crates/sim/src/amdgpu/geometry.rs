//! The reduction of angles, and the faces of a cube map.

use super::arithmetic::{Input, Output};
use super::divide::scale_by;

/// The first 1201 bits of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

/// The 53 bits of 2/π that a product with the first source needs next, after as many such parts as the second counts.
pub fn part_of_two_over_pi(input: &Input) -> Output {
    let exponent = (input.n[0] >> 52 & 0x7ff) as usize;
    let skipped = 53 * (input.n[1] & 31) as usize + exponent.saturating_sub(1077);
    let word = |index: usize| u128::from(TWO_OVER_PI.get(skipped / 64 + index).copied().unwrap_or(0));
    let bits = (word(0) << 64 | word(1)) << (skipped % 64) >> (128 - 53);
    // The part for a huge angle would underflow.
    Output::Float(scale_by(bits as f64, if exponent >= 1968 { 128 } else { 0 } - 53 - skipped as i32))
}

/// The face that a direction points at, the two coordinates on it, and twice the distance to it.
pub fn cube(&Input { x: [x, y, z], .. }: &Input) -> [f64; 4] {
    let sign = |value: f64| if value < 0.0 { -1.0 } else { 1.0 };
    let (axis, s, t, major) = match () {
        _ if z.abs() >= x.abs() && z.abs() >= y.abs() => (2.0, sign(z) * x, -y, z),
        _ if y.abs() >= x.abs() => (1.0, x, sign(y) * z, y),
        _ => (0.0, -sign(x) * z, -y, x),
    };
    [2.0 * axis + f64::from(major < 0.0), s, t, 2.0 * major]
}
