//! A variable's contents, as bytes and references, in no particular file format.

use std::borrow::Cow;

use crate::Target;

/// `target - minus + addend`, in a field whose bytes are zero until it is resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub offset: u64,
    /// 1, 2, 4 or 8 bytes.
    pub size: u8,
    pub target: Target,
    pub minus: Option<Target>,
    pub addend: i64,
}

/// Zeros, but for what has been put in. Long stretches of zeros take no memory.
#[derive(Clone, Debug, Default)]
pub struct Data<'a> {
    pub size: u64,
    /// By rising offset.
    pub references: Vec<Reference>,
    bytes: Cow<'a, [u8]>,
    /// For each run but the one at offset 0, its start in `bytes` and its offset.
    later_runs: Vec<(usize, u64)>,
}

/// Fewer zeros than this stay inside a run.
const SHORTEST_GAP: u64 = 32;

impl<'a> Data<'a> {
    pub fn zeros(size: u64) -> Self {
        Self { size, ..Self::default() }
    }

    pub fn whole(bytes: Vec<u8>, references: Vec<Reference>) -> Self {
        Self { size: bytes.len() as u64, references, bytes: Cow::Owned(bytes), later_runs: Vec::new() }
    }

    /// Puts bytes in, after all earlier ones. They may lie after earlier references, but not over or before them.
    pub fn put(&mut self, offset: u64, bytes: &[u8]) {
        if bytes.iter().all(|&byte| byte == 0) {
            return;
        }
        let (start, run_offset) = self.later_runs.last().copied().unwrap_or((0, 0));
        let stored = self.bytes.to_mut();
        let gap = offset - (run_offset + (stored.len() - start) as u64);
        if gap < SHORTEST_GAP {
            stored.resize(stored.len() + gap as usize, 0);
        } else {
            self.later_runs.push((stored.len(), offset));
        }
        stored.extend_from_slice(bytes);
    }

    /// Like [`Self::put`], but with no copy if these are the only bytes.
    pub fn put_borrowed(&mut self, offset: u64, bytes: &'a [u8]) {
        if offset == 0 && bytes.iter().any(|&byte| byte != 0) {
            self.bytes = Cow::Borrowed(bytes);
        } else {
            self.put(offset, bytes);
        }
    }

    /// How many bytes and references have been put in.
    pub fn weight(&self) -> usize {
        self.bytes.len() + self.references.len()
    }

    pub fn is_zero(&self) -> bool {
        self.weight() == 0
    }

    /// The stretches that are not all zeros, each with its offset, in order.
    pub fn runs(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let starts = [(0, 0)].into_iter().chain(self.later_runs.iter().copied());
        let ends = self.later_runs.iter().map(|run| run.0).chain([self.bytes.len()]);
        starts.zip(ends).map(|((start, offset), end)| (offset, &self.bytes[start..end])).filter(|run| !run.1.is_empty())
    }
}
