//! Names the encodings and containers that a file of text may come in, and that are not read.

use crate::{Error, Position, Result};

pub fn refuse_foreign_form(input: &[u8]) -> Result<()> {
    let encoded = |name: &str| format!("the input is encoded as {name}; save it as UTF-8");
    let packed = |name: &str| format!("the input is compressed with {name}; unpack it first");
    let message = match input {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] | [1..=127, 0, 0, 0, ..] | [0, 0, 0, 1..=127, ..] => {
            encoded("UTF-32")
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
            encoded("UTF-16")
        }
        [0x1f, 0x8b, ..] => packed("gzip"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => packed("zstd"),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => packed("xz"),
        [b'B', b'Z', b'h', ..] => packed("bzip2"),
        [b'P', b'K', 3, 4, ..] => packed("zip"),
        [0x7f, b'E', b'L', b'F', ..] => "the input is an ELF file, not IR; give clang -emit-llvm".into(),
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => "the input is an archive; unpack it first".into(),
        _ => return Ok(()),
    };
    Err(Error::new(message).at(Position(0)))
}
