//! What a function's landing pads ask for, in the terms of the Itanium exception tables.

use tercet_object::Target;
use tercet_object::leb128::{push_signed, push_unsigned};

#[derive(Debug, Default)]
pub struct Exceptions {
    /// The types that are caught, `None` standing for all. The first has the id 1.
    pub types: Vec<Option<Target>>,
    /// The encoded lists of the types that filters allow.
    pub filters: Vec<u8>,
    /// The encoded records of each landing pad's clauses.
    pub actions: Vec<u8>,
}

/// One clause of a landing pad.
pub enum Clause {
    Catch(Option<Target>),
    Filter(Vec<Option<Target>>),
    Cleanup,
}

impl Exceptions {
    pub(crate) fn clear(&mut self) {
        self.types.clear();
        self.filters.clear();
        self.actions.clear();
    }

    pub fn type_id(&mut self, ty: Option<Target>) -> i64 {
        let index = self.types.iter().position(|&known| known == ty).unwrap_or_else(|| {
            self.types.push(ty);
            self.types.len() - 1
        });
        index as i64 + 1
    }

    /// The number by which a call site names these clauses.
    pub fn action(&mut self, clauses: &[Clause]) -> u32 {
        if let [] | [Clause::Cleanup] = clauses {
            return 0;
        }
        let number = self.actions.len() as u32 + 1;
        for (index, clause) in clauses.iter().enumerate() {
            let selector = match clause {
                Clause::Catch(ty) => self.type_id(*ty),
                Clause::Cleanup => 0,
                Clause::Filter(types) => {
                    let start = self.filters.len() as i64;
                    for &ty in types {
                        let id = self.type_id(ty);
                        push_unsigned(&mut self.filters, id as u64);
                    }
                    self.filters.push(0);
                    -1 - start
                }
            };
            push_signed(&mut self.actions, selector);
            // The distance to the next record, which follows at once.
            self.actions.push((index + 1 < clauses.len()).into());
        }
        number
    }

    /// The whole table. Each site is a call's offset and length in the code, its landing pad's offset or 0, and its
    /// action. The types are absolute addresses, so the table lies among relocated data.
    pub fn table(&self, sites: impl Iterator<Item = [u32; 4]>) -> tercet_object::Data<'static> {
        const OMITTED: u8 = 0xff;
        const ABSOLUTE: u8 = 0;
        const LEB128: u8 = 1;
        let mut encoded = Vec::new();
        sites.flatten().for_each(|field| push_unsigned(&mut encoded, field.into()));
        let mut body = vec![LEB128];
        push_unsigned(&mut body, encoded.len() as u64);
        body.extend(encoded.iter().chain(&self.actions));
        // The distance to the end of the types takes a fixed five bytes, so that their padding can be known.
        let types_start = (7 + body.len()).next_multiple_of(8) as u64;
        let types_end = types_start + 8 * self.types.len() as u64;
        let mut bytes = vec![OMITTED, ABSOLUTE];
        bytes.extend((0..5).map(|index| ((types_end - 7) >> (7 * index)) as u8 & 0x7f | u8::from(index < 4) << 7));
        bytes.extend(body);
        let mut data = tercet_object::Data::zeros(types_end + self.filters.len() as u64);
        data.put(0, &bytes);
        for (offset, ty) in (types_start..).step_by(8).zip(self.types.iter().rev()) {
            data.references.extend(ty.map(|target| tercet_object::Reference {
                offset,
                size: 8,
                target,
                minus: None,
                addend: 0,
            }));
        }
        data.put(types_end, &self.filters);
        data
    }
}
