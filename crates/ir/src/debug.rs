//! Debug information. A body brings its locations and records; every other node is decoded when it is asked for.
//!
//! It is never a reason to refuse a module: what is missing or malformed reads as an empty node.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::module::Source;
use crate::{GlobalId, Module, Value, bitcode};

/// A node, a string or a constant among a module's metadata.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u64);

impl NodeId {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Other,
    Location,
    File,
    Unit,
    BasicType,
    DerivedType,
    CompositeType,
    SubroutineType,
    Subrange,
    Enumerator,
    TemplateType,
    TemplateValue,
    Namespace,
    Subprogram,
    Block,
    /// A part of a scope that lies in another file.
    BlockFile,
    LocalVariable,
    GlobalVariable,
    /// A global variable with its expression.
    GlobalUse,
    Import,
}

/// What a node may have. The names follow IR text's, and similar fields of different kinds share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// Also a unit's language.
    Tag,
    /// Also a file's name and a unit's producer.
    Name,
    /// Also a file's directory.
    LinkageName,
    File,
    Line,
    Column,
    Scope,
    /// `type` or `baseType`.
    Type,
    /// In bits, as the next two are.
    Size,
    Align,
    Offset,
    Flags,
    /// A subprogram's `spFlags`. A global variable says here whether it is local and whether it is a definition.
    Traits,
    /// `encoding`, `arg`, `virtualIndex`, `emissionKind`, `exportSymbols`, or an enumerator's value.
    Number,
    IsUnsigned,
    /// `elements`, `types`, `retainedNodes` or `retainedTypes`.
    Elements,
    /// `extraData`, `inlinedAt`, `discriminator`, `count`, `value`, `var`, `entity` or `globals`.
    Subject,
    /// `declaration`, `lowerBound`, `expr` or `enums`.
    Second,
    /// `unit`, `upperBound` or `imports`.
    Third,
    /// `containingType` or `vtableHolder`.
    Holder,
    TemplateParameters,
}

/// The bits of [`Field::Traits`].
pub mod traits {
    pub const VIRTUALITY: u64 = 3;
    pub const LOCAL: u64 = 1 << 2;
    pub const DEFINITION: u64 = 1 << 3;
    pub const MAIN: u64 = 1 << 8;
}

/// A field that is absent is zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Node {
    pub kind: Kind,
    pub(crate) fields: [u64; Field::TemplateParameters as usize + 1],
}

impl Node {
    #[inline]
    pub fn number(&self, field: Field) -> u64 {
        self.fields[field as usize]
    }

    #[inline]
    pub fn id(&self, field: Field) -> NodeId {
        NodeId(self.number(field))
    }

    pub fn location(&self) -> Location {
        let (line, column) = (self.number(Field::Line) as u32, self.number(Field::Column) as u32);
        Location { line, column, scope: self.id(Field::Scope), inlined_at: self.id(Field::Subject) }
    }
}

/// With no scope, it stands for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: NodeId,
    /// The location of the call, if the scope has been inlined.
    pub inlined_at: NodeId,
}

/// What a debug record, or a call of `llvm.dbg.*`, says about a variable.
#[derive(Clone, Copy, Debug, Default)]
pub struct Record {
    /// It holds from this instruction on.
    pub before: u32,
    /// Whether the operand is the variable's address for good, as in `#dbg_declare`.
    pub is_address: bool,
    /// `None` if the value is unknown.
    pub operand: Option<Value>,
    pub variable: NodeId,
    pub expression: NodeId,
    pub location: Location,
    /// Of a `#dbg_assign`: where the variable would be stored, and the expression on that address.
    pub home: Option<(Value, NodeId)>,
}

/// It is filled only for a [`crate::Decoder`] that asks for it.
#[derive(Clone, Debug, Default)]
pub struct BodyDebug {
    pub subprogram: NodeId,
    /// For each instruction up to the last that has a location, an index into `locations`, or `u32::MAX`.
    indices: Vec<u32>,
    locations: Vec<Location>,
    /// In the order of their instructions.
    pub records: Vec<Record>,
}

impl BodyDebug {
    pub(crate) fn clear(&mut self) {
        self.subprogram = NodeId::NONE;
        self.indices.clear();
        self.locations.clear();
        self.records.clear();
    }

    #[inline]
    pub fn location(&self, inst: u32) -> Option<&Location> {
        self.locations.get(*self.indices.get(inst as usize)? as usize)
    }

    /// With `None`, the instruction has the latest location again.
    #[inline]
    pub(crate) fn locate(&mut self, inst: usize, location: Option<Location>) {
        self.locations.extend(location);
        self.indices.resize(inst, u32::MAX);
        self.indices.push((self.locations.len() as u32).wrapping_sub(1));
    }

    pub(crate) fn latest(&self) -> Location {
        self.locations.last().copied().unwrap_or_default()
    }

    pub(crate) fn note(&mut self, location: Location) {
        self.locations.push(location);
    }
}

/// An integer constant, cut to 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct Integer {
    pub bits: u64,
    pub width: u32,
}

impl Integer {
    pub fn extended(self, is_signed: bool) -> u64 {
        let unused = 64 - self.width.clamp(1, 64);
        if is_signed { ((self.bits << unused) as i64 >> unused) as u64 } else { self.bits << unused >> unused }
    }
}

pub type List = SmallVec<[NodeId; 16]>;
pub type Expression = SmallVec<[u64; 8]>;

/// Decodes nodes, on any thread. Those that only one function uses can be read once its body has been decoded.
pub struct Reader<'m> {
    module: &'m Module<'m>,
    scratch: bitcode::NodeScratch,
}

impl Module<'_> {
    /// The compile units, if the module has debug information of a version that can be read.
    pub fn debug_units(&self) -> &[NodeId] {
        match &self.source {
            _ if self.flag("Debug Info Version") != Some(3) => &[],
            Source::Text(index) => &index.debug_units,
            Source::Bitcode(index) => &index.debug_units,
        }
    }

    /// The `!dbg` nodes of global variables, and perhaps of other globals too.
    pub fn debug_attachments(&self) -> &[(GlobalId, NodeId)] {
        match &self.source {
            Source::Text(index) => &index.debug_attachments,
            Source::Bitcode(index) => &index.debug_attachments,
        }
    }
}

impl<'m> Reader<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self { module, scratch: bitcode::NodeScratch::default() }
    }

    pub fn node(&mut self, id: NodeId) -> Node {
        let node = id.some().and_then(|id| match &self.module.source {
            Source::Text(index) => index.node(id),
            Source::Bitcode(index) => index.node(self.module, id, &mut self.scratch),
        });
        node.unwrap_or_default()
    }

    pub fn list(&mut self, id: NodeId) -> List {
        let list = id.some().and_then(|id| match &self.module.source {
            Source::Text(index) => index.list(id),
            Source::Bitcode(index) => index.list(id, &mut self.scratch),
        });
        list.unwrap_or_default()
    }

    pub fn string(&mut self, id: NodeId) -> Cow<'m, [u8]> {
        let text = id.some().and_then(|id| match &self.module.source {
            Source::Text(index) => index.string(id),
            Source::Bitcode(index) => index.string(id).map(Cow::Borrowed),
        });
        text.unwrap_or_default()
    }

    pub fn integer(&mut self, id: NodeId) -> Option<Integer> {
        match &self.module.source {
            Source::Text(index) => index.integer(id.some()?),
            Source::Bitcode(index) => index.integer(self.module, id.some()?, &mut self.scratch),
        }
    }

    /// The operations of a `DIExpression`, each followed by its operands.
    pub fn expression(&mut self, id: NodeId) -> Option<Expression> {
        match &self.module.source {
            Source::Text(index) => index.expression(id.some()?),
            Source::Bitcode(index) => index.expression(id.some()?, &mut self.scratch),
        }
    }
}
