//! Lays a constant out as bytes and references, for any output format.

use rustc_hash::FxHashSet;
use tercet_ir::{Constant, ConstantKind, Error, Module, Op, Result, Type, Value};
use tercet_object::{Data, Reference};

use super::fold::{Folder, sign_extend, unsupported};

/// Aggregates may share members, so a small input can describe more bytes than fit in memory.
const MAX_WEIGHT: usize = 1 << 30;

pub struct Initializers<'m> {
    module: &'m Module<'m>,
    pub(super) folder: Folder<'m>,
    /// The aggregates that turned out to be all zeros.
    blank: FxHashSet<Value>,
    /// For each reference of the latest data, the address space that its address is taken in.
    pub reference_spaces: Vec<u32>,
}

impl<'m> Initializers<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self { module, folder: Folder::new(module), blank: FxHashSet::default(), reference_spaces: Vec::new() }
    }

    /// `value` is one of the module's constants. Padding and undefined parts are zeros.
    pub fn lay_out(&mut self, value: Value) -> Result<Data<'m>> {
        let (types, ty) = (self.module.types(), self.folder.constant(value).ty);
        let size = types.size(ty).ok_or_else(|| Error::new(format!("{} has no fixed size", types.name(ty))))?;
        let mut data = Data::zeros(size);
        self.reference_spaces.clear();
        self.put(value, 0, &mut data)?;
        Ok(data)
    }

    fn put(&mut self, value: Value, offset: u64, data: &mut Data<'m>) -> Result<()> {
        let (pool, types) = (&self.module.constants, self.module.types());
        let &Constant { ty, kind } = self.folder.constant(value);
        let lane_size = || types.layout.bits(ty.element()).filter(|bits| bits % 8 == 0).map(|bits| bits / 8);
        match kind {
            ConstantKind::Zero | ConstantKind::Undef => {}
            ConstantKind::Bits(bits) => data.put(offset, &bits.to_le_bytes()[..ty.bits().div_ceil(8) as usize]),
            ConstantKind::Wide(words) => {
                let bytes: Vec<u8> = pool.words[words.range()].iter().flat_map(|word| word.to_le_bytes()).collect();
                data.put(offset, &bytes[..ty.bits().div_ceil(8) as usize]);
            }
            ConstantKind::Data(bytes) => data.put_borrowed(offset, &pool.bytes[bytes.range()]),
            ConstantKind::Aggregate(_) if self.blank.contains(&value) => {}
            ConstantKind::Aggregate(members) if !ty.is_vector() => {
                let before = data.weight();
                let places = (0..).map_while(|index| types.member(ty, index));
                for (&member, (_, place)) in pool.operands[members.range()].iter().zip(places) {
                    self.put(member, offset + place, data)?;
                }
                if data.weight() == before {
                    self.blank.insert(value);
                } else if data.weight() > MAX_WEIGHT {
                    return Err(unsupported("more than 1 GiB of aggregates"));
                }
            }
            ConstantKind::Expression(index) if pool.expressions[index as usize].op == Op::Bitcast => {
                self.put(pool.operands[pool.expressions[index as usize].operands.start as usize], offset, data)?;
            }
            ConstantKind::Unsupported(what) => return Err(unsupported(what)),
            _ if !ty.is_vector() => self.put_folded(value, 0, offset, data)?,
            _ => {
                let Some(size) = lane_size() else { return self.put_packed(value, ty, offset, data) };
                for lane in 0..ty.lanes() {
                    let offset = offset + u64::from(lane) * size;
                    match kind {
                        ConstantKind::Aggregate(lanes) => {
                            self.put(pool.operands[lanes.range()][lane as usize], offset, data)?
                        }
                        ConstantKind::Splat(scalar) => self.put(scalar, offset, data)?,
                        _ => self.put_folded(value, lane, offset, data)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn put_folded(&mut self, value: Value, lane: u32, offset: u64, data: &mut Data<'m>) -> Result<()> {
        let folded = self.folder.fold(value, lane)?;
        let bits = self.folder.lane_bits(self.folder.constant(value).ty)?;
        let Some(target) = folded.plus else {
            data.put(offset, &folded.as_number()?.to_le_bytes()[..bits.div_ceil(8) as usize]);
            return Ok(());
        };
        if !matches!(bits, 8 | 16 | 32 | 64..) {
            return Err(unsupported(&format!("an address of {bits} bits")));
        }
        let addend = sign_extend(folded.number, bits.min(64)) as i64;
        self.reference_spaces.push(folded.space);
        data.references.push(Reference { offset, size: (bits.min(64) / 8) as u8, target, minus: folded.minus, addend });
        Ok(())
    }

    /// A vector whose lanes are not whole bytes.
    fn put_packed(&mut self, value: Value, ty: Type, offset: u64, data: &mut Data<'m>) -> Result<()> {
        let bits = self.folder.lane_bits(ty)?;
        let mut bytes = vec![0; (bits * ty.lanes()).div_ceil(8) as usize];
        for lane in 0..ty.lanes() {
            let number = self.folder.fold(value, lane)?.as_number()?;
            for (bit, place) in (0..bits).zip(lane * bits..) {
                bytes[place as usize / 8] |= ((number >> bit & 1) as u8) << (place % 8);
            }
        }
        data.put(offset, &bytes);
        Ok(())
    }
}
