//! An archive in GNU's format whose members' contents can be replaced by others that define the same symbols.

use std::borrow::Cow;
use std::ops::Range;

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER: usize = 60;
/// Where a header has the member's size, in decimal.
const SIZE: Range<usize> = 48..58;

pub struct Archive<'a>(Vec<Member<'a>>);

struct Member<'a> {
    offset: usize,
    header: &'a [u8],
    contents: Cow<'a, [u8]>,
}

impl<'a> Archive<'a> {
    pub fn is_one(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (mut members, mut offset) = (Vec::new(), MAGIC.len());
        while offset < bytes.len() {
            let (header, rest) = bytes[offset..].split_at_checked(HEADER)?;
            let size: usize = str::from_utf8(&header[SIZE]).ok()?.trim().parse().ok()?;
            members.push(Member { offset, header, contents: rest.get(..size)?.into() });
            offset += HEADER + size.next_multiple_of(2);
        }
        Some(Self(members))
    }

    pub fn contents(&mut self) -> impl Iterator<Item = &mut Cow<'a, [u8]>> {
        self.0.iter_mut().map(|member| &mut member.contents)
    }

    pub fn write(&self) -> Option<Vec<u8>> {
        let (mut bytes, mut offsets) = (MAGIC.to_vec(), Vec::new());
        for Member { header, contents, .. } in &self.0 {
            offsets.push(u32::try_from(bytes.len()).ok()?);
            let size = format!("{:<1$}", contents.len(), SIZE.len());
            for part in [&header[..SIZE.start], size.as_bytes(), &header[SIZE.end..], contents] {
                bytes.extend_from_slice(part);
            }
            bytes.resize(bytes.len().next_multiple_of(2), b'\n');
        }
        // The index comes first: a count, and for each symbol the offset of its member.
        if self.0.first()?.header.starts_with(b"/ ") {
            let (count, entries) = bytes[MAGIC.len() + HEADER..].as_chunks_mut().0.split_first_mut()?;
            for entry in entries.get_mut(..u32::from_be_bytes(*count) as usize)? {
                let old = u32::from_be_bytes(*entry) as usize;
                *entry = offsets[self.0.binary_search_by_key(&old, |member| member.offset).ok()?].to_be_bytes();
            }
        }
        Some(bytes)
    }
}
