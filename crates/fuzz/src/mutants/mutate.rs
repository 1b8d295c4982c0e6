//! One random change to a file, of the kinds that get past a parser's first checks.

use std::ops::Range;

use fastrand::Rng;

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "2", "3", "7", "8", "16", "31", "32", "33", "63", "64", "65", "127", "128", "255", "256", "257", "1024", "4096",
    "65535", "65536", "16777216", "2147483647", "2147483648", "4294967295", "4294967296", "9223372036854775807",
    "9223372036854775808", "18446744073709551615", "18446744073709551616", "-1", "-2147483648", "-9223372036854775808",
    "0x", "0xffffffffffffffff", "1e400", "340282366920938463463374607431768211456",
];
const ODD_BYTES: &[&[u8]] =
    &[b"\0", b"\n", b"\r", b"\"", b"'", b"\\", b"\xff", "é".as_bytes(), "\u{2003}".as_bytes(), b"$", b"%", b"-", b"("];
const WORDS: [u64; 8] = [0, 1, 0xff, 0xffff, 0x7fff_ffff, 0xffff_ffff, 1 << 63, u64::MAX];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Digits,
    Letters,
    Space,
    Other(u8),
}

fn class(byte: u8) -> Class {
    match byte {
        b'0'..=b'9' => Class::Digits,
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => Class::Letters,
        b' ' | b'\t' | b'\n' => Class::Space,
        _ => Class::Other(byte),
    }
}

/// The longest range around a place, all of whose other bytes belong.
fn around(text: &[u8], at: usize, belongs: impl Fn(u8) -> bool) -> Range<usize> {
    let before = text[..at].iter().rev().take_while(|&&byte| belongs(byte)).count();
    at - before..at + 1 + text[at + 1..].iter().take_while(|&&byte| belongs(byte)).count()
}

/// A random run of the bytes that belong; empty if there is none.
fn some_run(text: &[u8], rng: &mut Rng, belongs: impl Fn(u8) -> bool) -> Range<usize> {
    let found = (0..100).find_map(|_| rng.choice(0..text.len()).filter(|&at| belongs(text[at])));
    found.map_or(0..0, |at| around(text, at, belongs))
}

fn some_word(text: &[u8], rng: &mut Rng) -> Range<usize> {
    some_run(text, rng, |byte| matches!(class(byte), Class::Digits | Class::Letters))
}

fn some_operand(text: &[u8], rng: &mut Rng) -> Range<usize> {
    some_run(text, rng, |byte| class(byte) != Class::Space && byte != b',')
}

fn some_line(text: &[u8], rng: &mut Rng) -> Range<usize> {
    some_run(text, rng, |byte| byte != b'\n')
}

/// A word of the source that follows the same byte and starts alike, and so may well fit the place.
fn similar_word(text: &[u8], place: &Range<usize>, source: &[u8], rng: &mut Rng) -> Range<usize> {
    let lead = |text: &[u8], at: usize| (text.get(at.wrapping_sub(1)).copied(), text.get(at).copied().map(class));
    let found =
        (0..30).map(|_| some_word(source, rng)).find(|word| lead(source, word.start) == lead(text, place.start));
    found.unwrap_or(0..0)
}

pub fn text(text: &mut Vec<u8>, donor: &[u8], rng: &mut Rng) {
    let source = if rng.bool() { donor } else { &text[..] };
    let at = rng.usize(..=text.len());
    let span = at..text.len().min(at + rng.usize(1..12));
    let (place, new): (Range<usize>, Vec<u8>) = match rng.u32(..100) {
        0..25 => {
            let place = some_run(text, rng, |byte| byte.is_ascii_digit());
            (place, NUMBERS[rng.usize(..NUMBERS.len())].into())
        }
        25..45 => {
            let place = some_word(text, rng);
            (place.clone(), source[similar_word(text, &place, source, rng)].into())
        }
        45..55 => (some_operand(text, rng), source[some_operand(source, rng)].into()),
        55..61 => (some_operand(text, rng), Vec::new()),
        61..65 => (some_line(text, rng), Vec::new()),
        65..73 => {
            let end = some_line(text, rng).end;
            (end..end, [b"\n", &source[some_line(source, rng)]].concat())
        }
        73..77 => {
            let end = some_operand(text, rng).end;
            (end..end, [[&b", "[..], b" "][rng.usize(..2)], &source[some_operand(source, rng)]].concat())
        }
        // Every mention changes, so the types and names still agree.
        77..87 => {
            let old = some_word(text, rng);
            let new = &source[similar_word(text, &old, source, rng)];
            let is_word = |byte: &u8| matches!(class(*byte), Class::Digits | Class::Letters);
            let pieces = text.chunk_by(|a, b| is_word(a) == is_word(b));
            (
                0..text.len(),
                pieces.flat_map(|piece| if piece == &text[old.clone()] { new } else { piece }).copied().collect(),
            )
        }
        // Long lists and deep nests.
        87..90 => (at..at, text[span].repeat([2, 70, 300, 5000][rng.usize(..4)])),
        90..96 => (at..at, ODD_BYTES[rng.usize(..ODD_BYTES.len())].into()),
        96..99 => (span, Vec::new()),
        _ => (at..text.len(), Vec::new()),
    };
    text.splice(place, new);
}

/// The template and the constraints of each piece of assembly in IR text.
fn assembly_strings(text: &[u8]) -> Vec<Range<usize>> {
    let (mut strings, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if let Some(from) = line.windows(5).position(|word| word == b" asm ") {
            let quotes: Vec<_> = (from..line.len()).filter(|&at| line[at] == b'"').take(4).collect();
            let pairs: Vec<_> = quotes.chunks_exact(2).map(|pair| start + pair[0] + 1..start + pair[1]).collect();
            // The template is the richer of the two.
            strings.extend(pairs.iter().chain(pairs.first()).chain(pairs.first()).cloned());
        }
        start += line.len();
    }
    strings
}

fn unescape(string: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(string).replace("\\0A", "\n").replace("\\09", "\t").replace("\\22", "\"").into()
}

pub fn assembly(module: &mut Vec<u8>, donor: &[u8], rng: &mut Rng) {
    let Some(place) = rng.choice(assembly_strings(module)) else { return };
    let given = rng.choice(assembly_strings(donor)).map_or(Vec::new(), |range| unescape(&donor[range]));
    let mut string = unescape(&module[place.clone()]);
    text(&mut string, &given, rng);
    let escape = |&byte: &u8| if b"\"\n".contains(&byte) { format!("\\{byte:02X}").into() } else { vec![byte] };
    module.splice(place, string.iter().flat_map(escape));
}

/// The length stays, since both binary forms hold offsets.
pub fn bits(bytes: &mut Vec<u8>, donor: &[u8], rng: &mut Rng) {
    // Code objects are mostly padding.
    let Some(at) = (0..20).filter_map(|_| rng.choice(0..bytes.len())).find(|&at| bytes[at] != 0) else { return };
    let mut put = |at: usize, new: &[u8]| bytes.iter_mut().skip(at).zip(new).for_each(|(old, new)| *old = *new);
    match rng.u32(..100) {
        0..10 => put(at & !3, &WORDS[rng.usize(..WORDS.len())].to_le_bytes()[..4 << rng.u32(..2)]),
        10..20 => put(at, &[rng.u8(..)]),
        20..30 => {
            let from = rng.usize(..=donor.len()) & !3;
            put(at & !3, &donor[from..donor.len().min(from + 4 * rng.usize(1..4))]);
        }
        30..99 => {
            let at = (at + rng.usize(..4)).min(bytes.len() - 1);
            bytes[at] ^= 1 << rng.u32(..8);
        }
        _ => bytes.truncate(at),
    }
}
