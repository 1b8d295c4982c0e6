//! Memory as separate objects, whose bytes remember enough to tell poison and races between threads.

use tercet_ir::{Type, Types};

use super::value::{Lane, POISON, Value, members, regroup};
use super::{Result, invalid};

/// Stands for more than one thread.
const SEVERAL: u16 = u16::MAX;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Use {
    #[default]
    Read,
    Atomic,
    Write,
}

#[derive(Clone, Copy, Default)]
struct History {
    /// Who has used the byte since the last barrier, counted from 1.
    thread: u16,
    /// `Write` too if the uses were of different kinds.
    used: Use,
}

pub struct Object {
    /// `None` is poison.
    pub bytes: Vec<Option<u8>>,
    pub align: u64,
    pub is_constant: bool,
    /// Empty until the first use, and for what one thread owns.
    history: Vec<History>,
    is_shared: bool,
}

impl Object {
    pub fn new(bytes: Vec<Option<u8>>, align: u64, is_shared: bool) -> Self {
        Self { bytes, align, is_constant: false, history: Vec::new(), is_shared }
    }

    pub fn forget_uses(&mut self) {
        self.history.clear();
    }
}

/// Object 0 is what a null pointer points to.
pub struct Memory {
    pub objects: Vec<Object>,
    pub thread: u16,
}

impl Memory {
    pub fn add(&mut self, object: Object) -> Lane {
        self.objects.push(object);
        Lane::pointer(self.objects.len() - 1, 0)
    }

    pub fn contains(&self, pointer: Lane) -> bool {
        pointer.bits.as_usize() <= self.objects[*pointer.bits.high() as usize].bytes.len()
    }

    pub fn reach(&mut self, pointer: Lane, size: usize, align: u64, used: Use) -> Result<&mut [Option<u8>]> {
        let (start, object) = (pointer.number()? as usize, &mut self.objects[*pointer.bits.high() as usize]);
        if start.saturating_add(size) > object.bytes.len() {
            return invalid("an access is out of bounds");
        }
        if align > object.align || !(start as u64).is_multiple_of(align) {
            return invalid("an access is misaligned");
        }
        if object.is_constant && used != Use::Read {
            return invalid("a constant is written");
        }
        if object.is_shared && !object.is_constant {
            if object.history.len() < start + size {
                object.history.resize(start + size, History::default());
            }
            for past in &mut object.history[start..start + size] {
                *past = match past.thread {
                    0 => History { thread: self.thread, used },
                    own if own == self.thread => {
                        History { thread: own, used: if past.used == used { used } else { Use::Write } }
                    }
                    _ if past.used == used && used != Use::Write => History { thread: SEVERAL, used },
                    _ => return invalid("threads race"),
                };
            }
        }
        Ok(&mut object.bytes[start..start + size])
    }

    pub fn load(&mut self, types: Types<'_>, ty: Type, pointer: Lane, align: u64, used: Use) -> Result<Value> {
        let (bytes, mut value) = (self.reach(pointer, stored_size(types, ty), align, used)?, Value::new());
        decode(types, ty, bytes, &mut value);
        Ok(value)
    }

    pub fn store(&mut self, types: Types<'_>, ty: Type, value: &[Lane], place: (Lane, u64), used: Use) -> Result<()> {
        encode(types, ty, value, self.reach(place.0, stored_size(types, ty), place.1, used)?);
        Ok(())
    }
}

fn stored_size(types: Types<'_>, ty: Type) -> usize {
    match ty.is_compound() || ty.element().is_pointer() {
        true => types.size(ty).unwrap_or(0) as usize,
        false => ty.bits().div_ceil(8) as usize,
    }
}

fn decode(types: Types<'_>, ty: Type, bytes: &[Option<u8>], value: &mut Value) {
    let count = ty.lanes().max(1) as usize;
    if ty.is_compound() {
        members(types, ty).for_each(|(member, offset)| decode(types, member, &bytes[offset as usize..], value));
    } else if ty.element().is_pointer() {
        value.extend((0..count).map(|_| POISON));
    } else if ty.element_bits().is_multiple_of(8) {
        value.extend(bytes.chunks(ty.element_bits() as usize / 8).take(count).map(|lane| {
            let mut padded = [0; 32];
            let is_exact = lane.iter().zip(&mut padded).all(|(byte, to)| byte.inspect(|&byte| *to = byte).is_some());
            if is_exact { Lane::new(ethnum::U256::from_le_bytes(padded)) } else { POISON }
        }));
    } else {
        let lanes: Vec<_> = bytes[..stored_size(types, ty)].iter().map(|byte| byte.map_or(POISON, Lane::new)).collect();
        value.extend(regroup(&lanes, 8, ty.element_bits(), count));
    }
}

/// Gives the lanes that are left over. Padding, and pointers, whose bits are not known, become poison.
pub fn encode<'v>(types: Types<'_>, ty: Type, mut value: &'v [Lane], bytes: &mut [Option<u8>]) -> &'v [Lane] {
    let bytes = &mut bytes[..stored_size(types, ty)];
    bytes.fill(None);
    if ty.is_compound() {
        for (member, offset) in members(types, ty) {
            value = encode(types, member, value, &mut bytes[offset as usize..]);
        }
        return value;
    }
    let (own, rest) = value.split_at(ty.lanes().max(1) as usize);
    if ty.element().is_pointer() {
    } else if ty.element_bits().is_multiple_of(8) {
        for (lane, bytes) in own.iter().zip(bytes.chunks_mut(ty.element_bits() as usize / 8)) {
            let Some(bits) = lane.exact() else { continue };
            bytes.iter_mut().zip(bits.to_le_bytes()).for_each(|(to, byte)| *to = Some(byte));
        }
    } else {
        let lanes = regroup(own, ty.element_bits(), 8, bytes.len());
        bytes.iter_mut().zip(lanes).for_each(|(to, lane)| *to = lane.exact().map(|bits| bits.as_u8()));
    }
    rest
}
