//! The shortest way that is worth the search to put a number in a register.

use tercet_aarch64_isa::logical_immediate;
use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::ZR;
use tercet_mir::Opcode;

fn half(value: u64, index: u32) -> u64 {
    value >> (16 * index) & 0xffff
}

/// Starts from one instruction's value, and then overwrites each 16-bit part that is still wrong.
pub fn make(to: i32, value: u64, mut put: impl FnMut(Opcode, &[i32])) {
    // Writing 32 bits clears the rest.
    let (wide, parts) = if value >> 32 == 0 { (0, 2) } else { (1, 4) };
    let wrong = |start: u64| (0..parts).filter(move |&index| half(start, index) != half(value, index));
    let ones = u64::MAX >> (64 - 16 * parts);
    let background = if wrong(ones).count() < wrong(0).count() { ones } else { 0 };
    let moves = wrong(background).count();
    // A pattern that one logical instruction makes may be the value itself, or differ from it in a few parts.
    let low = value & 0xffff_ffff;
    let patterns = [value, low << 32 | low, value >> 32 << 32 | value >> 32]
        .into_iter()
        .chain((0..4).map(|index| half(value, index) * 0x0001_0001_0001_0001));
    let mut patterns = patterns.take_while(|_| moves > 1).filter(|&pattern| 1 + wrong(pattern).count() < moves);
    let start = match patterns.find_map(|pattern| Some((pattern, logical_immediate(pattern & ones, 16 * parts)?))) {
        Some((pattern, code)) => {
            put([ORRWri, ORRXri][wide], &[to, ZR.0.into(), code.into()]);
            pattern
        }
        None => {
            let index = wrong(background).next().unwrap_or(0);
            let opcode = if background == 0 { [MOVZWi, MOVZXi] } else { [MOVNWi, MOVNXi] }[wide];
            put(opcode, &[to, half(value ^ background, index) as i32, 16 * index as i32]);
            background ^ half(value ^ background, index) << (16 * index)
        }
    };
    wrong(start).for_each(|index| put([MOVKWi, MOVKXi][wide], &[to, to, half(value, index) as i32, 16 * index as i32]));
}
