//! The type table.

use smallvec::SmallVec;

use super::codes::{self, block, ty, unknown};
use super::outline::{Outline, Records};
use super::stream::{Entry, Fields, Record, locate};
use crate::{CompoundKind, DataLayout, Error, Result, Span, Type, TypeTable, Types};

#[derive(Clone, Copy, Debug, Default)]
pub struct TypeEntry {
    pub ty: Type,
    /// What a typed pointer points to; otherwise void.
    pub pointee: Type,
}

/// The types by their numbers in the file.
#[derive(Debug, Default)]
pub struct TypeList {
    entries: Vec<TypeEntry>,
    /// With typed pointers only: for each function type, where in `pointees` those of its members are.
    signatures: Vec<Span>,
    pointees: Vec<Type>,
}

impl TypeList {
    pub fn read(
        outline: &Outline<'_>,
        layout: &DataLayout,
        table: &mut TypeTable,
        record: &mut Record,
    ) -> Result<Self> {
        let mut records = Records::default();
        for block in outline.blocks(block::TYPES) {
            let mut reader = outline.stream.enter(block);
            loop {
                match reader.next(record)? {
                    Entry::Record(ty::COUNT | ty::NAME) | Entry::Block(_) => {}
                    Entry::Record(code) => records.push(code, record.fields(), reader.entry_start),
                    Entry::End => break,
                }
            }
        }
        let mut builder = Builder { records: &records, layout, table, built: vec![None; records.len()] };
        let mut list = Self::default();
        for (id, (code, mut fields, position)) in records.iter().enumerate() {
            let mut build = |id: u64| builder.build(id, 0).map_err(|error| locate(error, position));
            let pointee = if code == ty::TYPED_POINTER { build(fields.or_zero())? } else { Type::VOID };
            list.entries.push(TypeEntry { ty: build(id as u64)?, pointee });
        }
        if records.iter().any(|(code, ..)| code == ty::TYPED_POINTER) {
            for (code, fields, _) in records.iter() {
                let start = list.pointees.len();
                if code == ty::FUNCTION {
                    list.pointees.extend(fields.0[1..].iter().map(|&id| list.entries[id as usize].pointee));
                }
                list.signatures.push(Span::between(start, list.pointees.len()));
            }
        }
        Ok(list)
    }

    #[inline(always)]
    pub fn entry(&self, id: u64) -> Result<TypeEntry> {
        codes::pick(&self.entries, id, "type number")
    }

    #[inline(always)]
    pub fn get(&self, id: u64) -> Result<Type> {
        Ok(self.entry(id)?.ty)
    }

    #[inline]
    pub fn has_typed_pointers(&self) -> bool {
        !self.signatures.is_empty()
    }

    /// What the result (0) or a parameter (from 1) of a function type points to; void if that is not known.
    #[inline]
    pub fn member_pointee(&self, signature: u64, member: usize) -> Type {
        let span = self.signatures.get(signature as usize);
        span.and_then(|span| self.pointees[span.range()].get(member)).copied().unwrap_or_default()
    }
}

/// Passes on a type whose lanes are about to be asked for.
#[inline(always)]
pub fn refuse_scalable(types: Types<'_>, ty: Type) -> Result<Type> {
    match types.compound_kind(ty) {
        Some(CompoundKind::Scalable { .. }) => Err(Error::new("scalable vectors are not supported")),
        _ => Ok(ty),
    }
}

/// Builds types on demand, since a record may name a struct that comes after it.
struct Builder<'b> {
    records: &'b Records,
    layout: &'b DataLayout,
    table: &'b mut TypeTable,
    built: Vec<Option<Type>>,
}

impl Builder<'_> {
    fn build(&mut self, id: u64, depth: u32) -> Result<Type> {
        if let Some(ty) = codes::pick(&self.built, id, "type number")? {
            return Ok(ty);
        }
        if depth > TypeTable::MAX_DEPTH {
            return Err(Error::new(format!("a type holds itself or nests more than {} deep", TypeTable::MAX_DEPTH)));
        }
        let (code, fields, _) = self.records.get(id as usize);
        let ty = self.decode(code, fields, depth + 1)?;
        self.built[id as usize] = Some(ty);
        Ok(ty)
    }

    fn decode(&mut self, code: u32, mut fields: Fields<'_>, depth: u32) -> Result<Type> {
        let (kind, members) = match code {
            ty::ARRAY => (CompoundKind::Array { len: fields.next()? }, fields.take(1)?),
            ty::STRUCT | ty::NAMED_STRUCT => (CompoundKind::Struct { packed: fields.next()? != 0 }, fields.0),
            ty::FUNCTION if fields.0.len() >= 2 => (CompoundKind::Function { variadic: fields.next()? != 0 }, fields.0),
            ty::OPAQUE | ty::TARGET | ty::X86_AMX => (CompoundKind::Opaque, &[][..]),
            ty::VECTOR => {
                let (lanes, element) = (fields.next()?, fields.take(1)?);
                let vector = Type::checked_vector(self.build(element[0], depth)?, lanes)?;
                if fields.or_zero() == 0 {
                    return Ok(vector);
                }
                (CompoundKind::Scalable { lanes: vector.lanes() }, element)
            }
            _ => return scalar(code, fields),
        };
        let members = members.iter().map(|&id| self.build(id, depth)).collect::<Result<SmallVec<[Type; 16]>>>()?;
        let values = &members[usize::from(code == ty::FUNCTION)..];
        if values.contains(&Type::VOID) {
            return Err(Error::new("a member or a parameter has type void"));
        }
        self.table.intern(None, self.layout, kind, &members)
    }
}

fn scalar(code: u32, mut fields: Fields<'_>) -> Result<Type> {
    Ok(match code {
        ty::VOID => Type::VOID,
        ty::HALF => Type::HALF,
        ty::BFLOAT => Type::BFLOAT,
        ty::FLOAT => Type::FLOAT,
        ty::DOUBLE => Type::DOUBLE,
        ty::X86_FP80 => Type::X86_FP80,
        ty::FP128 => Type::FP128,
        ty::PPC_FP128 => Type::PPC_FP128,
        ty::LABEL => Type::LABEL,
        ty::METADATA => Type::METADATA,
        ty::TOKEN => Type::TOKEN,
        ty::X86_MMX => Type::vector(Type::I64, 1),
        ty::POINTER => codes::pointer(fields.next()?)?,
        ty::TYPED_POINTER => codes::pointer(fields.next().map(|_| fields.or_zero())?)?,
        ty::INTEGER => match fields.next()? {
            bits if (1..=Type::MAX_INT_BITS.into()).contains(&bits) => Type::int(bits as u32),
            bits => return Err(Error::new(format!("an integer type cannot have {bits} bits"))),
        },
        _ => return Err(unknown("type record", code)),
    })
}
