//! The records of debug metadata.
//!
//! The low half of a [`NodeId`] is the file's number plus one. Numbers past the module's belong to one function, and
//! the high half is then the number of its body plus one.

use super::Index;
use super::codes::metadata as code;
use super::metadata::{Metadata, Table};
use super::stream::Record;
use super::values::Values;
use crate::debug::{Expression, Field, Integer, Kind, List, Node, NodeId, traits};
use crate::{ConstantKind, Module, ValueKind};

/// Far more than any node has.
const MOST_FIELDS: usize = 1 << 24;

#[derive(Debug, Default)]
pub struct NodeScratch(Record);

/// What one field of a record is.
#[derive(Clone, Copy)]
enum Cell {
    Skip,
    Plain(Field),
    /// A number plus one, or zero for none.
    Id(Field),
    /// Whether this bit of the traits is set.
    Trait(u64),
}

use Cell::*;
use Field::*;

/// The kind of a record, and its fields after the first, which holds `marks`.
#[rustfmt::skip]
fn layout(code: u32, marks: u64, length: usize) -> (Kind, &'static [Cell]) {
    const LOCAL: Cell = Trait(traits::LOCAL);
    const DEFINITION: Cell = Trait(traits::DEFINITION);
    match code {
        7 => (Kind::Location, &[Plain(Line), Plain(Column), Skip, Id(Subject)]),
        13 => (Kind::Subrange, &[Id(Subject), Id(Second), Id(Third)]),
        14 if marks & 4 != 0 => (Kind::Enumerator, &[Plain(Size), Id(Name), Plain(Number)]),
        14 => (Kind::Enumerator, &[Plain(Number), Id(Name)]),
        15 => (Kind::BasicType, &[Plain(Tag), Id(Name), Plain(Size), Plain(Align), Plain(Number), Plain(Flags)]),
        16 => (Kind::File, &[Id(Name), Id(LinkageName)]),
        17 => (Kind::DerivedType, &[
            Plain(Tag), Id(Name), Id(File), Plain(Line), Id(Scope), Id(Type), Plain(Size), Plain(Align), Plain(Offset),
            Plain(Flags), Id(Subject),
        ]),
        18 => (Kind::CompositeType, &[
            Plain(Tag), Id(Name), Id(File), Plain(Line), Id(Scope), Id(Type), Plain(Size), Plain(Align), Plain(Offset),
            Plain(Flags), Id(Elements), Skip, Id(Holder), Id(TemplateParameters), Skip, Id(Subject),
        ]),
        19 => (Kind::SubroutineType, &[Plain(Flags), Id(Elements)]),
        20 => (Kind::Unit, &[
            Plain(Tag), Id(File), Id(Name), Skip, Skip, Skip, Skip, Plain(Number), Id(Second), Id(Elements), Skip,
            Id(Subject), Id(Third),
        ]),
        21 if marks & 4 != 0 => (Kind::Subprogram, &[
            Id(Scope), Id(Name), Id(LinkageName), Id(File), Plain(Line), Id(Type), Plain(Column), Id(Holder),
            Plain(Traits), Plain(Number), Plain(Flags), Id(Third), Id(TemplateParameters), Id(Second), Id(Elements),
        ]),
        21 => (Kind::Subprogram, &[
            Id(Scope), Id(Name), Id(LinkageName), Id(File), Plain(Line), Id(Type), LOCAL, DEFINITION, Plain(Column),
            Id(Holder), Trait(1), Plain(Number), Plain(Flags), Skip, Id(Third), Id(TemplateParameters), Id(Second),
            Id(Elements),
        ]),
        22 => (Kind::Block, &[Id(Scope), Id(File)]),
        23 => (Kind::BlockFile, &[Id(Scope), Id(File)]),
        24 if length == 3 => (Kind::Namespace, &[Id(Scope), Id(Name)]),
        24 => (Kind::Namespace, &[Id(Scope), Skip, Id(Name)]),
        25 => (Kind::TemplateType, &[Id(Name), Id(Type)]),
        26 if length == 5 => (Kind::TemplateValue, &[Plain(Tag), Id(Name), Id(Type), Id(Subject)]),
        26 => (Kind::TemplateValue, &[Plain(Tag), Id(Name), Id(Type), Skip, Id(Subject)]),
        27 => (Kind::GlobalVariable, &[
            Id(Scope), Id(Name), Id(LinkageName), Id(File), Plain(Line), Id(Type), LOCAL, DEFINITION, Id(Second),
        ]),
        28 => (Kind::LocalVariable, &[Id(Scope), Id(Name), Id(File), Plain(Line), Id(Type), Plain(Number), Plain(Flags)]),
        31 => (Kind::Import, &[Plain(Tag), Id(Scope), Id(Subject), Plain(Line), Id(Name), Id(File)]),
        37 => (Kind::GlobalUse, &[Id(Subject), Id(Second)]),
        _ => (Kind::Other, &[]),
    }
}

static NO_TABLE: Table = Table::EMPTY;

impl<'a> Index<'a> {
    /// The id for a number plus one, as it is meant in a body or in a node of it.
    #[inline]
    pub(super) fn node_id(&self, body: u64, number: u64) -> NodeId {
        let number = number.min(u32::MAX.into());
        NodeId(if number > self.metadata.len() as u64 { body << 32 | number } else { number })
    }

    fn tables<'s>(&'s self, id: NodeId, record: &'s mut Record) -> (Metadata<'s>, u64) {
        let own = self.body_metadata.get(((id.0 >> 32) as usize).wrapping_sub(1)).and_then(|table| table.get());
        let metadata =
            Metadata { stream: &self.stream, module: &self.metadata, function: own.unwrap_or(&NO_TABLE), record };
        (metadata, u64::from(id.0 as u32).wrapping_sub(1))
    }

    fn read<'s>(&self, id: NodeId, scratch: &'s mut NodeScratch) -> Option<(u32, &'s [u64])> {
        let (mut metadata, number) = self.tables(id, &mut scratch.0);
        let code = metadata.read(number, MOST_FIELDS)?;
        Some((code, scratch.0.fields()))
    }

    pub(crate) fn node(&self, module: &Module<'_>, id: NodeId, scratch: &mut NodeScratch) -> Option<Node> {
        let (code, fields) = self.read(id, scratch)?;
        let ((&marks, rest), body) = (fields.split_first()?, id.0 >> 32);
        let (kind, columns) = layout(code, marks, fields.len());
        let mut node = Node { kind, ..Node::default() };
        for (&column, &value) in columns.iter().zip(rest) {
            match column {
                Skip => {}
                Plain(field) => node.fields[field as usize] = value,
                Id(field) => node.fields[field as usize] = self.node_id(body, value).0,
                Trait(bit) => node.fields[Traits as usize] |= bit * u64::from(value != 0),
            }
        }
        match kind {
            Kind::Location => node.fields[Scope as usize] = self.node_id(body, rest.get(2)?.wrapping_add(1)).0,
            Kind::Namespace => node.fields[Number as usize] = marks >> 1 & 1,
            Kind::Subrange if marks >> 1 == 0 => node = Node { kind, ..Node::default() },
            Kind::Subrange if marks >> 1 == 1 => node.fields[Second as usize] = 0,
            Kind::Enumerator => {
                // The sign is the lowest bit, and a negative zero is the least number.
                let (magnitude, is_negative) = (node.number(Number) >> 1, node.number(Number) & 1 == 1);
                let negative = if magnitude == 0 { 1 << 63 } else { magnitude.wrapping_neg() };
                let bits = if is_negative { negative } else { magnitude };
                let width = if marks & 4 != 0 { node.number(Size) as u32 } else { 64 };
                node.fields[Number as usize] = Integer { bits, width }.extended(marks & 2 == 0);
                node.fields[IsUnsigned as usize] = marks >> 1 & 1;
            }
            // Since LLVM 21, a size and an offset are constants among the metadata.
            Kind::BasicType | Kind::DerivedType | Kind::CompositeType
                if marks & if kind == Kind::CompositeType { 4 } else { 2 } != 0 =>
            {
                for field in [Size, Offset] {
                    let constant = self.node_id(body, node.number(field)).some();
                    let integer = constant.and_then(|constant| self.integer(module, constant, scratch));
                    node.fields[field as usize] = integer.map_or(0, |integer| integer.bits);
                }
            }
            _ => {}
        }
        Some(node)
    }

    pub(crate) fn list(&self, id: NodeId, scratch: &mut NodeScratch) -> Option<List> {
        let (code::NODE | code::DISTINCT_NODE, fields) = self.read(id, scratch)? else { return None };
        Some(fields.iter().map(|&number| self.node_id(id.0 >> 32, number)).collect())
    }

    pub(crate) fn expression(&self, id: NodeId, scratch: &mut NodeScratch) -> Option<Expression> {
        let (code::EXPRESSION, [_, operations @ ..]) = self.read(id, scratch)? else { return None };
        Some(operations.into())
    }

    pub(crate) fn string(&self, id: NodeId) -> Option<&'a [u8]> {
        let record = &mut Record::default();
        let (metadata, number) = self.tables(id, record);
        Some(&self.stream.bytes[metadata.string_range(number)?])
    }

    pub(crate) fn integer(&self, module: &Module<'_>, id: NodeId, scratch: &mut NodeScratch) -> Option<Integer> {
        let (mut metadata, number) = self.tables(id, &mut scratch.0);
        let value = metadata.integer(number, Values { outer: &self.values, inner: &[] })?;
        let ValueKind::ModuleConstant(index) = value.kind() else { return None };
        let constant = module.constants.constants[index];
        let bits = match constant.kind {
            ConstantKind::Bits(bits) => bits,
            ConstantKind::Wide(words) => *module.constants.words[words.range()].first()?,
            _ => return None,
        };
        Some(Integer { bits, width: constant.ty.bits() })
    }
}
