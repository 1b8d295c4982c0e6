//! Where a program's inputs and outputs lie in a row, and the values that the inputs take.

use fastrand::Rng;

use super::builder::{Builder, Value};
use super::types::{self, Type};
use crate::program::{INPUT_BYTES, OUTPUT_BYTES, Slot};

/// The start of a row is left for accesses at computed addresses.
pub const FREE_BYTES: usize = 256;
/// The end of the first row of output is for all threads' atomic operations.
pub const COUNTERS: usize = OUTPUT_BYTES - 64;

#[derive(Default)]
pub struct Rows {
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    /// The lanes of constants so far. Inputs often equal one, or miss it by one, to try both sides of a compare.
    pub constants: Vec<(Type, Vec<u8>)>,
}

impl Rows {
    pub fn draw(&self, rng: &mut Rng, row: &mut [u8]) {
        rng.fill(&mut row[..FREE_BYTES + 32]);
        let mut seen: Vec<(Type, usize)> = Vec::new();
        for &Slot { ty, offset, .. } in &self.inputs {
            let (element, size) = (ty.element(), ty.element().bytes());
            for at in (offset..offset + ty.bytes()).step_by(size) {
                let mut bytes = ty.edge_value(rng);
                // A few tries find a value of the same type, if there are many.
                for _ in 0..rng.usize(..4).saturating_sub(1) * 2 {
                    let drawn = rng.usize(..=seen.len() + self.constants.len());
                    let alike = match drawn.checked_sub(seen.len()) {
                        Some(index) => self.constants.get(index).map(|(ty, bytes)| (*ty, &bytes[..])),
                        None => Some((seen[drawn].0, &row[seen[drawn].1..])),
                    };
                    if let Some((_, other)) = alike.filter(|alike| alike.0 == element) {
                        bytes.copy_from_slice(&other[..size]);
                        bytes[0] = bytes[0].wrapping_add_signed(if ty.is_float() { 0 } else { rng.i8(-1..=1) });
                    }
                }
                row[at..at + size].copy_from_slice(&bytes);
                seen.push((element, at));
            }
        }
    }
}

impl Builder<'_> {
    /// Where the next slot starts. Small ones often touch their neighbours, so that accesses can be joined.
    fn next_offset(&mut self, end: usize, ty: Type) -> (usize, usize) {
        let offset = end.next_multiple_of(if self.one_in(4) { 16 } else { ty.element().bytes().min(16) });
        let align = 1 << (offset | 16).trailing_zeros();
        (offset, if self.one_in(10) { 1 << self.rng.u32(..=usize::ilog2(align)) } else { align })
    }

    /// A value that differs from row to row. Once the row is full, it is an earlier one or a constant.
    pub fn input(&mut self, ty: Type) -> Value {
        let (mut offset, mut align) = self.next_offset(self.rows.inputs.last().map_or(0, Slot::end), ty);
        let is_new = offset + ty.bytes() <= INPUT_BYTES;
        if !is_new {
            let alike: Vec<_> = self.rows.inputs.iter().filter(|slot| slot.ty == ty).map(|slot| slot.offset).collect();
            if alike.is_empty() {
                return self.constant(ty);
            }
            (offset, align) = (types::pick(&mut self.rng, &alike), ty.element().bytes().min(16));
        }
        let row = if self.rng.u32(..4) < self.style.uniform_quarters { "%same" } else { "%in" };
        let address = self.offset(&self.row(row), offset as i64);
        let loaded = self.emit(ty.container(), format!("load {}, {address}, align {align}", ty.container()));
        let value = if ty == loaded.ty { loaded } else { self.emit(ty, format!("trunc {loaded} to {ty}")) };
        self.rows.inputs.extend(is_new.then(|| Slot { name: value.name.clone(), ty, offset }));
        self.f.live.push(value.clone());
        value
    }

    /// Once the row is full, this overwrites the earliest outputs.
    pub fn output(&mut self, value: &Value) {
        let stored = match value.ty.is_float() {
            // A NaN that is stored as it is goes unchecked, but the store can be folded.
            true if self.rng.bool() => value.clone(),
            true => self.settled(value),
            false if value.ty.lanes.is_none() && value.ty.bits.is_multiple_of(8) => value.clone(),
            false => self.resize(value, value.ty.container().bits),
        };
        let end = self.rows.outputs.last().map(Slot::end).filter(|end| end + 16 + stored.ty.bytes() <= COUNTERS);
        let (offset, align) = self.next_offset(end.unwrap_or(FREE_BYTES), stored.ty);
        let address = self.offset(&self.row("%out"), offset as i64);
        self.line(format!("store {stored}, {address}, align {align}"));
        self.rows.outputs.push(Slot { name: stored.name, ty: stored.ty, offset });
    }
}
