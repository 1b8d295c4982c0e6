//! Damaged input is read, or refused with a place; it never panics.

use crate::{GRAMMAR, OLD_FORMS, read_all};

/// Says whether the input is refused.
fn survives(input: &[u8]) -> bool {
    let outcome = std::panic::catch_unwind(|| read_all(input));
    let Err(error) = outcome.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(input))) else { return false };
    assert!(error.position().0 as usize <= input.len(), "{} has no place", error.message());
    true
}

#[test]
fn cut_short() {
    for text in [GRAMMAR, OLD_FORMS] {
        let refused = (0..text.len()).filter(|&end| survives(&text.as_bytes()[..end])).count();
        assert!(refused > text.len() / 2);
    }
}

#[test]
fn with_words_or_bytes_exchanged() {
    let mut state = 7u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    for text in [GRAMMAR, OLD_FORMS] {
        let words: Vec<&str> = text.split_inclusive([' ', '\n', '(']).collect();
        for _ in 0..10_000 {
            let mut changed = words.clone();
            changed[below(words.len())] = if below(8) == 0 { "" } else { words[below(words.len())] };
            survives(changed.concat().as_bytes());
            let mut bytes = text.as_bytes().to_vec();
            bytes[below(text.len())] = if below(8) == 0 { below(256) as u8 } else { bytes[below(text.len())] };
            survives(&bytes);
        }
    }
}
