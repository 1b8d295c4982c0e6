//! Lists of ranges and of locations. Offsets count from the start of a function.

use std::ops::Range;

use super::{ADDRESS_BYTES, Kind, Offset, Sections};
use crate::Target;

const OFFSET_PAIR: u8 = 4;

impl Sections {
    fn open_list(&mut self, kind: Kind) -> Offset {
        if self.version >= 5 && self.buffer(kind).bytes.is_empty() {
            // The length, the version, the sizes of an address and a segment, and no table of offsets.
            self.buffer(kind).put(&[0, 0, 0, 0, 5, 0, ADDRESS_BYTES, 0, 0, 0, 0, 0]);
        }
        self.end_of(kind)
    }

    fn set_base(&mut self, kind: Kind, base: Target) {
        let mark: &[u8] = match kind {
            _ if self.version < 5 => &[0xff; 8],
            Kind::Ranges => &[5],
            _ => &[6],
        };
        self.buffer(kind).put(mark);
        self.buffer(kind).refer(ADDRESS_BYTES, base, 0);
    }

    fn pair(&mut self, kind: Kind, range: &Range<u32>) {
        let (is_old, out, ends) = (self.version < 5, self.buffer(kind), [range.start, range.end].map(u64::from));
        if is_old {
            return out.put(ends.map(u64::to_le_bytes).as_flattened());
        }
        out.put(&[OFFSET_PAIR]);
        ends.into_iter().for_each(|end| out.unsigned(end));
    }

    fn end_list(&mut self, kind: Kind) {
        let length = if self.version < 5 { 16 } else { 1 };
        self.buffer(kind).put(&[0; 16][..length]);
    }

    pub(super) fn close_lists(&mut self) {
        for kind in [Kind::Ranges, Kind::Locations] {
            if self.version >= 5 && !self.buffer(kind).bytes.is_empty() {
                self.buffer(kind).close_length(4);
            }
        }
    }

    /// No range may be empty.
    pub fn add_ranges(&mut self, ranges: impl Iterator<Item = (Target, Range<u32>)>) -> Offset {
        let (offset, mut current) = (self.open_list(Kind::Ranges), None);
        for (base, range) in ranges {
            if current.replace(base) != Some(base) {
                self.set_base(Kind::Ranges, base);
            }
            self.pair(Kind::Ranges, &range);
        }
        self.end_list(Kind::Ranges);
        offset
    }

    /// No range may be empty.
    pub fn add_locations<'e>(&mut self, base: Target, all: impl Iterator<Item = (Range<u32>, &'e [u8])>) -> Offset {
        let offset = self.open_list(Kind::Locations);
        self.set_base(Kind::Locations, base);
        for (range, expression) in all {
            let Ok(length) = u16::try_from(expression.len()) else { continue };
            self.pair(Kind::Locations, &range);
            let (is_old, out) = (self.version < 5, self.buffer(Kind::Locations));
            if is_old {
                out.put(&length.to_le_bytes())
            } else {
                out.unsigned(length.into())
            }
            out.put(expression);
        }
        self.end_list(Kind::Locations);
        offset
    }
}
