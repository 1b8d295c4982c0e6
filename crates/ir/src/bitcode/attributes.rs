//! Attributes. A group holds those of one place (a function, its result or a parameter), and a list names groups.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::codes::{attribute, block, unknown};
use super::outline::Outline;
use super::stream::{Fields, Record, string_of, too_short};
use super::types::TypeList;
use crate::{Error, FunctionAttributes, FunctionFlags, ParamAttributes, ParamFlags, Result, Span, Type};

const ALIGN: u64 = 1;
const ALIGN_STACK: u64 = 25;
const UWTABLE: u64 = 33;
const ELEMENT_TYPE: u64 = 77;
const MEMORY: u64 = 86;

const FUNCTION_PLACE: u64 = u32::MAX as u64;

/// Kinds that are not known are skipped, as those of a newer writer. LLVM 22 has about a hundred.
const MOST_KINDS: u64 = 256;
const MOST_PARAMETERS: u64 = 1 << 24;

/// Setting one looks through the others.
const MOST_STRINGS: usize = 1000;

/// These say what a pointer points to. With typed pointers, they may leave that to the pointer's type.
pub const WITH_POINTEE: ParamFlags = ParamFlags::BYVAL.union(ParamFlags::BYREF).union(ParamFlags::SRET);

fn parameter_flag(kind: u64) -> ParamFlags {
    match kind {
        3 => ParamFlags::BYVAL,
        5 => ParamFlags::INREG,
        8 => ParamFlags::NEST,
        9 => ParamFlags::NOALIAS,
        20 | 21 => ParamFlags::READONLY,
        22 => ParamFlags::RETURNED,
        24 => ParamFlags::SIGNEXT,
        29 => ParamFlags::SRET,
        34 => ParamFlags::ZEROEXT,
        38 | 65 => ParamFlags::INALLOCA,
        46 => ParamFlags::SWIFTSELF,
        47 => ParamFlags::SWIFTERROR,
        69 => ParamFlags::BYREF,
        75 => ParamFlags::SWIFTASYNC,
        _ => ParamFlags::empty(),
    }
}

fn function_flag(kind: u64, value: Option<u64>) -> FunctionFlags {
    match kind {
        2 => FunctionFlags::ALWAYSINLINE,
        6 => FunctionFlags::MINSIZE,
        7 => FunctionFlags::NAKED,
        10 => FunctionFlags::NOBUILTIN,
        13 => FunctionFlags::NOIMPLICITFLOAT,
        14 => FunctionFlags::NOINLINE,
        15 => FunctionFlags::NONLAZYBIND,
        17 => FunctionFlags::NORETURN,
        18 => FunctionFlags::NOUNWIND,
        19 => FunctionFlags::OPTSIZE,
        20 => FunctionFlags::NO_MEMORY,
        23 => FunctionFlags::RETURNS_TWICE,
        26 => FunctionFlags::SSP,
        27 => FunctionFlags::SSPREQ,
        28 => FunctionFlags::SSPSTRONG,
        35 => FunctionFlags::BUILTIN,
        36 => FunctionFlags::COLD,
        37 => FunctionFlags::OPTNONE,
        43 => FunctionFlags::CONVERGENT,
        44 => FunctionFlags::SAFESTACK,
        54 => FunctionFlags::STRICTFP,
        58 => FunctionFlags::SHADOWCALLSTACK,
        59 => FunctionFlags::SPECULATIVE_LOAD_HARDENING,
        64 => FunctionFlags::SANITIZE_MEMTAG,
        UWTABLE if value != Some(0) => FunctionFlags::UWTABLE,
        // The top byte is the version of the encoding.
        MEMORY if value.is_some_and(|effects| effects << 8 == 0) => FunctionFlags::NO_MEMORY,
        _ => FunctionFlags::empty(),
    }
}

#[derive(Clone, Copy)]
enum Group {
    /// An index into the module's function attributes.
    Function(u32),
    Result(ParamAttributes),
    Parameter(u32, ParamAttributes),
}

/// The attributes of a function or a call.
#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    /// An index into the module's function attributes, of which the first is empty.
    pub function: u32,
    pub flags: FunctionFlags,
    pub result: ParamAttributes,
    parameters: Span,
}

#[derive(Debug, Default)]
pub struct Lists {
    lists: Vec<List>,
    /// For each list, by rising parameter.
    parameters: Vec<(u32, ParamAttributes)>,
}

impl Lists {
    pub fn read(
        outline: &Outline<'_>,
        types: &TypeList,
        functions: &mut Vec<FunctionAttributes<'_>>,
        record: &mut Record,
    ) -> Result<Self> {
        functions.push(FunctionAttributes::default());
        let mut groups = FxHashMap::default();
        outline.for_each_record(block::ATTRIBUTE_GROUPS, record, |code, fields| {
            if code == attribute::GROUP {
                let mut fields = Fields(fields);
                groups.insert(fields.next()?, read_group(fields, types, functions)?);
            }
            Ok(())
        })?;
        let (mut lists, mut parameters) = (vec![List::default()], Vec::new());
        outline.for_each_record(block::ATTRIBUTE_LISTS, record, |code, fields| {
            if code != attribute::LIST {
                return Err(unknown("attribute record", code));
            }
            let (mut list, start) = (List::default(), parameters.len());
            for id in fields {
                match *groups.get(id).ok_or_else(|| unknown("attribute group", *id))? {
                    Group::Function(index) => (list.function, list.flags) = (index, functions[index as usize].flags),
                    Group::Result(attributes) => list.result = attributes,
                    Group::Parameter(_, attributes) if attributes == ParamAttributes::default() => {}
                    Group::Parameter(index, attributes) => parameters.push((index, attributes)),
                }
            }
            parameters[start..].sort_by_key(|entry| entry.0);
            if parameters[start..].windows(2).any(|pair| pair[0].0 == pair[1].0) {
                return Err(Error::new("an attribute list has two groups for one parameter"));
            }
            lists.push(List { parameters: Span::between(start, parameters.len()), ..list });
            Ok(())
        })?;
        Ok(Self { lists, parameters })
    }

    #[inline]
    pub fn get(&self, id: u64) -> Result<&List> {
        self.lists.get(id as usize).ok_or_else(|| unknown("attribute list", id))
    }

    /// Appends the attributes of each of `count` parameters.
    #[inline]
    pub fn expand(&self, list: &List, count: usize, out: &mut Vec<ParamAttributes>) -> Span {
        let start = out.len();
        out.resize(start + count, ParamAttributes::default());
        for &(index, attributes) in &self.parameters[list.parameters.range()] {
            let Some(place) = out.get_mut(start + index as usize) else { break };
            *place = attributes;
        }
        Span::between(start, start + count)
    }
}

/// Gives `byval` and its like the type that they took from a typed pointer.
pub fn supply_pointee(attributes: &mut ParamAttributes, pointee: Type) {
    if attributes.flags.intersects(WITH_POINTEE) && attributes.pointee == Type::VOID {
        attributes.pointee = pointee;
    }
}

fn read_group(mut fields: Fields<'_>, types: &TypeList, functions: &mut Vec<FunctionAttributes<'_>>) -> Result<Group> {
    let place = fields.next()?;
    let (mut function, mut parameter) = (FunctionAttributes::default(), ParamAttributes::default());
    while let Some(form) = fields.optional() {
        match form {
            // A flag, with a number (1) or a type (6).
            0 | 1 | 5 | 6 => {
                let kind = fields.next()?;
                if !(1..MOST_KINDS).contains(&kind) {
                    return Err(unknown("attribute kind", kind));
                }
                let value = if matches!(form, 1 | 6) { Some(fields.next()?) } else { None };
                function.flags |= function_flag(kind, value);
                parameter.flags |= parameter_flag(kind);
                match (kind, value) {
                    (ALIGN, Some(bytes)) => parameter.align = logarithm(bytes)?,
                    (ALIGN_STACK, Some(bytes)) => parameter.stack_align = logarithm(bytes)?,
                    (_, Some(id)) if kind == ELEMENT_TYPE || parameter_flag(kind).intersects(WITH_POINTEE) => {
                        parameter.pointee = types.get(id)?;
                    }
                    _ => {}
                }
            }
            // A key, with a value (4).
            3 | 4 => {
                let key = terminated_string(&mut fields)?;
                let value = if form == 4 { terminated_string(&mut fields)? } else { Cow::Borrowed("") };
                if key == "nvvm.grid_constant" {
                    parameter.flags |= ParamFlags::GRID_CONSTANT;
                }
                function.set(key, value);
                if function.strings.len() > MOST_STRINGS {
                    return Err(Error::new(format!("a group has more than {MOST_STRINGS} string attributes")));
                }
            }
            // A range, or a list of them (8).
            7 | 8 => {
                fields.next()?;
                let count = if form == 8 { fields.next()? } else { 1 };
                let bits = fields.next()?;
                (0..count).try_for_each(|_| fields.skip_range(bits))?;
            }
            _ => return Err(unknown("attribute form", form)),
        }
    }
    Ok(match place {
        0 => Group::Result(parameter),
        1..=MOST_PARAMETERS => Group::Parameter(place as u32 - 1, parameter),
        FUNCTION_PLACE | u64::MAX => {
            functions.push(FunctionAttributes { stack_align: parameter.stack_align, ..function });
            Group::Function(functions.len() as u32 - 1)
        }
        _ => return Err(unknown("attribute place", place)),
    })
}

fn logarithm(bytes: u64) -> Result<Option<u8>> {
    if bytes & bytes.wrapping_sub(1) != 0 || bytes > 1 << 32 {
        return Err(Error::new(format!("an alignment of {bytes} is not a power of two up to 2^32")));
    }
    Ok(bytes.checked_ilog2().map(|log| log as u8))
}

fn terminated_string(fields: &mut Fields<'_>) -> Result<Cow<'static, str>> {
    let length = fields.0.iter().position(|&field| field == 0).ok_or_else(too_short)?;
    Ok(string_of(&fields.take(length as u64 + 1)?[..length]).into())
}
