//! Memory as separate objects with gaps between them, so that a stray access hits nothing.

use std::ops::Range;

#[derive(Clone)]
pub struct Object {
    pub name: String,
    pub start: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone)]
pub struct AddressSpace {
    /// In order of address.
    pub objects: Vec<Object>,
    next: u64,
    end: u64,
    gap: u64,
}

impl AddressSpace {
    pub fn new(start: u64, size: u64, gap: u64) -> Self {
        Self { objects: Vec::new(), next: start, end: start + size, gap }
    }

    /// Places zeroed bytes at an odd multiple of `align`, so that code which assumes more alignment faults.
    pub fn allocate(&mut self, name: String, size: u64, align: u64) -> Result<&mut Object, String> {
        let start = self.next.next_multiple_of(2 * align) + align;
        if size > self.end.saturating_sub(start) {
            return Err(format!("there is no room for the {size} bytes of {name}"));
        }
        // Zeroed memory costs nothing until it is touched, but failing to get it would abort.
        if std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(size as usize).is_err() {
            return Err(format!("the host has no memory for the {size} bytes of {name}"));
        }
        self.next = start + size + self.gap;
        let index = self.objects.len();
        self.objects.push(Object { name, start, bytes: vec![0; size as usize] });
        Ok(&mut self.objects[index])
    }

    /// Which object holds all the `size` bytes at `address`, and where in it they are.
    #[inline]
    pub fn find(&self, address: u64, size: usize) -> Option<(usize, Range<usize>)> {
        let index = self.objects.partition_point(|object| object.start <= address).checked_sub(1)?;
        let object = &self.objects[index];
        let start = (address - object.start) as usize;
        (start <= object.bytes.len().checked_sub(size)?).then(|| (index, start..start + size))
    }

    #[inline]
    pub fn bytes(&mut self, (index, range): (usize, Range<usize>)) -> &mut [u8] {
        &mut self.objects[index].bytes[range]
    }

    /// Says where `address` lies in terms of the nearest object.
    pub fn describe(&self, address: u64) -> String {
        let distance = |object: &&Object| {
            object.start.saturating_sub(address).max(address.saturating_sub(object.start + object.bytes.len() as u64))
        };
        match self.objects.iter().min_by_key(distance).filter(|object| distance(object) <= self.gap) {
            Some(Object { name, start, bytes }) => {
                format!("offset {} of {name}, which has {} bytes", address.wrapping_sub(*start) as i64, bytes.len())
            }
            None => "near no object".into(),
        }
    }
}

/// Reads at most eight little-endian bytes.
#[inline]
pub fn read(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

/// Writes at most eight little-endian bytes.
#[inline]
pub fn write(bytes: &mut [u8], value: u64) {
    bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, part)| *byte = part);
}

/// What undefined values hold: the same in every run, but nothing that code could rely on.
#[derive(Default)]
pub struct Noise(u64);

impl Noise {
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 31).wrapping_mul(0xd6e8_feb8_6659_fd93);
        mixed ^ mixed >> 32
    }

    pub fn fill(&mut self, bytes: &mut [u8]) {
        bytes.chunks_mut(8).for_each(|chunk| write(chunk, self.word()));
    }
}
