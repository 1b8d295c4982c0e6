//! An entry for each node. Naming one only puts it on a list, so no chain of nodes deepens the stack.

use tercet_ir::debug::{Field, Kind, Node, NodeId, traits};
use tercet_object::dwarf::numbers::{at, op, tag};
use tercet_object::dwarf::{EntryId, Part};
use tercet_object::leb128::push_unsigned;

use super::Unit;

/// The bits of [`Field::Flags`].
pub mod flags {
    pub const ACCESS: u64 = 3;
    pub const FORWARD: u64 = 1 << 2;
    pub const VIRTUAL: u64 = 1 << 5;
    pub const ARTIFICIAL: u64 = 1 << 6;
    pub const PROTOTYPED: u64 = 1 << 8;
    pub const VECTOR: u64 = 1 << 11;
    pub const STATIC: u64 = 1 << 12;
    pub const EXPORTS: u64 = 1 << 15;
    pub const BIT_FIELD: u64 = 1 << 19;
    pub const NO_RETURN: u64 = 1 << 20;
    pub const BY_VALUE: u64 = 1 << 22;
    pub const BY_REFERENCE: u64 = 1 << 23;
    pub const ENUM_CLASS: u64 = 1 << 24;
}

pub fn has(node: &Node, flag: u64) -> bool {
    node.number(Field::Flags) & flag != 0
}

/// The tag of a local variable, and its rank among its siblings.
pub fn role(variable: &Node) -> (u16, u16) {
    match variable.number(Field::Number) {
        0 => (tag::VARIABLE, u16::MAX),
        position => (tag::PARAMETER, position as u16),
    }
}

impl Unit<'_, '_> {
    pub(super) fn entry(&mut self, id: NodeId) -> Option<EntryId> {
        Some(*self.entries.entry(id.some()?).or_insert_with(|| {
            let entry = self.tree.add(tag::UNSPECIFIED_TYPE);
            self.waiting.push((entry, id));
            entry
        }))
    }

    /// Like [`Self::entry`], for a node that has been decoded.
    pub(super) fn entry_of(&mut self, id: NodeId, node: &Node) -> EntryId {
        if let Some(&known) = self.entries.get(&id) {
            return known;
        }
        let entry = self.tree.add(tag::UNSPECIFIED_TYPE);
        self.entries.insert(id, entry);
        self.describe(entry, node);
        entry
    }

    pub(super) fn describe_waiting(&mut self) {
        while let Some((entry, id)) = self.waiting.pop() {
            let node = self.reader.node(id);
            self.describe(entry, &node);
        }
    }

    /// The entry that holds what lies in a scope.
    fn parent(&mut self, scope: NodeId) -> EntryId {
        if let Some(&known) = self.entries.get(&scope) {
            return known;
        }
        let lexical = self.lexical(scope);
        let is_entry = !matches!(lexical.kind, Kind::File | Kind::Unit | Kind::Other);
        is_entry.then(|| self.entry(lexical.node)).flatten().unwrap_or(EntryId::ROOT)
    }

    /// A new entry with the attributes in hand.
    pub(super) fn child(&mut self, parent: EntryId, tag: u16) -> EntryId {
        let entry = self.tree.add(tag);
        self.tree.assign(entry, Part::Description);
        self.tree.attach(entry, parent);
        entry
    }

    pub(super) fn string(&mut self, name: u16, node: &Node, field: Field) {
        self.tree.string(name, &self.reader.string(node.id(field)));
    }

    pub(super) fn link(&mut self, name: u16, id: NodeId) {
        self.entry(id).into_iter().for_each(|entry| self.tree.entry(name, entry));
    }

    pub(super) fn unless_zero(&mut self, name: u16, value: u64) {
        if value != 0 {
            self.tree.unsigned(name, value);
        }
    }

    fn position(&mut self, node: &Node) {
        if node.number(Field::Line) != 0 && node.id(Field::File).some().is_some() {
            let file = self.file(node.id(Field::File));
            self.tree.unsigned(at::DECL_FILE, file.into());
            self.tree.unsigned(at::DECL_LINE, node.number(Field::Line));
        }
    }

    /// What most kinds of node may have.
    pub(super) fn common(&mut self, node: &Node) {
        self.string(at::NAME, node, Field::Name);
        self.position(node);
        // LLVM counts from private to public, and DWARF the other way.
        self.unless_zero(at::ACCESSIBILITY, node.number(Field::Flags).wrapping_neg() & flags::ACCESS);
        self.tree.flag(at::ARTIFICIAL, has(node, flags::ARTIFICIAL) && node.kind != Kind::DerivedType);
    }

    fn describe(&mut self, entry: EntryId, node: &Node) {
        let is_definition = matches!(node.kind, Kind::Subprogram | Kind::GlobalVariable);
        let declaration = node.id(Field::Second).some().filter(|_| is_definition);
        let rank = if node.kind == Kind::LocalVariable { role(node).1 } else { u16::MAX };
        if !self.tree.is_attached(entry) {
            let parent = if declaration.is_some() { EntryId::ROOT } else { self.parent(node.id(Field::Scope)) };
            self.tree.attach_ranked(entry, parent, rank);
        }
        match declaration {
            Some(declaration) => {
                self.link(at::SPECIFICATION, declaration);
                self.position(node);
            }
            None if matches!(node.kind, Kind::Block | Kind::BlockFile) => {}
            None => self.common(node),
        }
        let tag = match node.kind {
            Kind::Subprogram => return self.subprogram(entry, node),
            Kind::BasicType | Kind::DerivedType | Kind::CompositeType | Kind::SubroutineType => {
                return self.any_type(entry, node);
            }
            Kind::Block | Kind::BlockFile => tag::BLOCK,
            Kind::Namespace => {
                self.tree.flag(at::EXPORT_SYMBOLS, node.number(Field::Number) != 0);
                tag::NAMESPACE
            }
            Kind::LocalVariable => {
                self.link(at::TYPE, node.id(Field::Type));
                role(node).0
            }
            Kind::GlobalVariable => {
                self.link(at::TYPE, node.id(Field::Type));
                self.linkage(node);
                tag::VARIABLE
            }
            Kind::Import => {
                let imported = self.parent(node.id(Field::Subject));
                self.tree.entry(at::IMPORT, imported);
                node.number(Field::Tag) as u16
            }
            _ => tag::UNSPECIFIED_TYPE,
        };
        self.tree.set_tag(entry, tag.max(1));
        self.tree.assign(entry, Part::Description);
    }

    fn linkage(&mut self, node: &Node) {
        let traits = node.number(Field::Traits);
        self.string(at::LINKAGE_NAME, node, Field::LinkageName);
        self.tree.flag(at::EXTERNAL, traits & traits::LOCAL == 0);
        self.tree.flag(at::DECLARATION, traits & traits::DEFINITION == 0);
    }

    fn subprogram(&mut self, entry: EntryId, node: &Node) {
        let (traits, signature) = (node.number(Field::Traits), self.reader.node(node.id(Field::Type)));
        let types = self.reader.list(signature.id(Field::Elements));
        self.linkage(node);
        self.link(at::TYPE, types.first().copied().unwrap_or_default());
        self.tree.flag(at::PROTOTYPED, has(node, flags::PROTOTYPED));
        self.tree.flag(at::NORETURN, has(node, flags::NO_RETURN));
        self.tree.flag(at::MAIN_SUBPROGRAM, traits & traits::MAIN != 0);
        if traits & traits::VIRTUALITY != 0 {
            let mut index = vec![op::CONSTU];
            push_unsigned(&mut index, node.number(Field::Number));
            self.tree.unsigned(at::VIRTUALITY, traits & traits::VIRTUALITY);
            self.tree.expression(at::VTABLE_LOCATION, None, &index);
            self.link(at::CONTAINING_TYPE, node.id(Field::Holder));
        }
        self.tree.set_tag(entry, tag::SUBPROGRAM);
        self.tree.assign(entry, Part::Description);
        self.template_parameters(entry, node.id(Field::TemplateParameters), true);
        if traits & traits::DEFINITION == 0 {
            return self.parameter_types(entry, &types);
        }
        if matches!(types[..], [_, .., NodeId::NONE]) {
            self.child(entry, tag::MORE_PARAMETERS);
        }
        for id in self.reader.list(node.id(Field::Elements)) {
            if self.entries.contains_key(&id) {
                continue;
            }
            // A debugger would take a variable of a block that has no code for one of the enclosing block.
            let kept = self.reader.node(id);
            let scope = self.lexical(kept.id(Field::Scope)).node;
            if kept.kind != Kind::Other && (kept.kind != Kind::LocalVariable || self.entries.contains_key(&scope)) {
                self.entry(id);
            }
        }
    }
}
