//! Damaged bitcode is read or refused; it never panics, and all that is read can be looked up.

use crate::{GRAMMAR, RECORDS, TYPED_POINTERS, assemble, dump};

fn samples() -> [Vec<u8>; 3] {
    [assemble(GRAMMAR), assemble(RECORDS), TYPED_POINTERS.to_vec()]
}

#[test]
fn cut_short() {
    for bitcode in samples() {
        for end in 4..bitcode.len() {
            let error = dump(&bitcode[..end]).unwrap_err();
            assert!(error.message().contains("at bit"), "{} has no place", error.message());
        }
    }
}

#[test]
fn with_bits_flipped() {
    const ROUNDS: usize = 4000;
    let mut state = 11u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    for bitcode in samples() {
        let mut refused = 0;
        for _ in 0..ROUNDS {
            let mut damaged = bitcode.clone();
            for _ in 0..=below(2) {
                damaged[4 + below(bitcode.len() - 4)] ^= 1 << below(8);
            }
            refused += usize::from(dump(&damaged).is_err());
        }
        assert!((ROUNDS / 10..ROUNDS).contains(&refused), "{refused} were refused");
    }
}
