//! Numbers, strings and names as both GNU as and llvm-mc read them.

/// What an operand parser would take for a register, a shift or a condition, apart from a letter or two and a digit.
const RESERVED: &str = "sp wsp xzr wzr fp lr za vg ffr nzcv fpcr fpsr fpmr lsl lsr asr ror msl mul \
                        uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx";

pub fn unsigned(mut value: u64, out: &mut Vec<u8>) {
    let start = out.len();
    while value >= 10 {
        out.push(b'0' + (value % 10) as u8);
        value /= 10;
    }
    out.push(b'0' + value as u8);
    out[start..].reverse();
}

pub fn signed(value: i64, out: &mut Vec<u8>) {
    if value < 0 {
        out.push(b'-');
    }
    unsigned(value.unsigned_abs(), out);
}

/// Nothing for zero.
pub fn addend(value: i64, out: &mut Vec<u8>) {
    if value > 0 {
        out.push(b'+');
    }
    if value != 0 {
        signed(value, out);
    }
}

pub fn string(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            b'\n' => out.extend_from_slice(b"\\n"),
            b' '..=b'~' => out.push(byte),
            _ => out.extend_from_slice(&[b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.push(b'"');
}

pub fn is_plain(name: &[u8]) -> bool {
    name.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'))
}

/// The assemblers disagree about escapes in names, so a name must need none.
pub fn is_quotable(name: &[u8]) -> bool {
    !name.is_empty() && name != b"." && !name.iter().any(|&byte| byte < b' ' || matches!(byte, b'"' | b'\\'))
}

fn looks_reserved(name: &[u8]) -> bool {
    let letters = name.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    match name.get(letters) {
        Some(b'0'..=b'9') => letters <= 2,
        // `.5` and `.5e` start like a float.
        Some(b'.') if letters == 0 => name.get(1).is_some_and(u8::is_ascii_digit),
        _ => {
            (2..=4).contains(&letters)
                && RESERVED.split(' ').any(|word| word.as_bytes().eq_ignore_ascii_case(&name[..letters]))
        }
    }
}

/// Writes a name that [`is_quotable`].
pub fn name(name: &[u8], out: &mut Vec<u8>) {
    let quote: &[u8] = if is_plain(name) && !looks_reserved(name) { b"" } else { b"\"" };
    [quote, name, quote].into_iter().for_each(|text| out.extend_from_slice(text));
}
