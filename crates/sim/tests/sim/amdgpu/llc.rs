//! What llc-22 emits must give known values with no alarm.

use super::{link, run};

const THREADS: u32 = 96;

fn expected(thread: u32) -> [u32; 8] {
    // The numerators pass through every binade, and the denominators are huge, tiny and subnormal in turn.
    let bits = (thread + 1).wrapping_mul(0x9e37_79b9);
    let (above, below) = (bits & 0xfeff_ffff, bits.rotate_left(13) & 0xfeff_ffff | 1);
    let wide = |high: u32, low: u32| f64::from_bits(u64::from(high) << 32 | u64::from(low));
    let quotient = (wide(above, below) / wide(below, above)).to_bits();
    [
        (f32::from_bits(above) / f32::from_bits(below)).to_bits(),
        quotient as u32,
        (quotient >> 32) as u32,
        bits / (thread + 3),
        (THREADS - 1 - thread) * 3,
        (1..=thread % 5).sum::<u32>() + [7, 11][thread as usize % 2],
        THREADS,
        (0..THREADS).sum(),
    ]
}

#[test]
fn every_generation_gives_known_values() {
    let cpus = [
        "tahiti", "bonaire", "fiji", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100",
        "gfx1201",
    ];
    let usual = cpus.into_iter().flat_map(|cpu| [(cpu, "-O2", "-mattr="), (cpu, "-O0", "-mattr=")]);
    for (cpu, level, features) in
        usual.chain(["gfx1030", "gfx1100", "gfx1201"].map(|cpu| (cpu, "-O2", "-mattr=+wavefrontsize64")))
    {
        let options = ["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={cpu}"), level, features];
        let code = link("llc-22", &options, include_str!("kernel.ll"));
        assert_eq!(tercet_sim::Program::load(&code).unwrap().undecoded(), []);
        let words = run(&code, THREADS, 8 * THREADS as usize).unwrap_or_else(|error| panic!("{options:?}: {error}"));
        for (thread, words) in (0..).zip(words.chunks(8)) {
            assert_eq!(words, expected(thread), "{options:?}, thread {thread}");
        }
    }
}
