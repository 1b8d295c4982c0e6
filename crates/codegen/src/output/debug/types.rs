//! The entries of types, and their members.

use tercet_ir::debug::{Field, Kind, Node, NodeId};
use tercet_object::dwarf::numbers::{at, op, tag};
use tercet_object::dwarf::{EntryId, Part};
use tercet_object::leb128::push_unsigned;

use super::Unit;
use super::entries::{flags, has};

/// The encodings `DW_ATE_signed` and `DW_ATE_signed_char`.
const SIGNED: [u64; 2] = [5, 6];
const MOST_TYPEDEFS: usize = 16;

fn tag_of(node: &Node) -> u16 {
    match (node.kind, node.number(Field::Tag) as u16) {
        (Kind::SubroutineType, _) => tag::SUBROUTINE_TYPE,
        (Kind::TemplateType, _) => tag::TEMPLATE_TYPE,
        (Kind::TemplateValue, 0) => tag::TEMPLATE_VALUE,
        (Kind::BasicType, 0) => tag::BASE_TYPE,
        (_, 0) => tag::UNSPECIFIED_TYPE,
        (_, tag) => tag,
    }
}

impl Unit<'_, '_> {
    /// Completes an entry whose common attributes are in hand.
    pub(super) fn any_type(&mut self, entry: EntryId, node: &Node) {
        let elements = self.reader.list(node.id(Field::Elements));
        self.tree.set_tag(entry, tag_of(node));
        match node.kind {
            Kind::BasicType => {
                self.unless_zero(at::ENCODING, node.number(Field::Number));
                if tag_of(node) != tag::UNSPECIFIED_TYPE {
                    self.tree.unsigned(at::BYTE_SIZE, node.number(Field::Size).div_ceil(8));
                }
            }
            Kind::DerivedType => self.derived(node),
            Kind::CompositeType => return self.composite(entry, node, &elements),
            _ => {
                self.link(at::TYPE, elements.first().copied().unwrap_or_default());
                self.tree.flag(at::PROTOTYPED, !matches!(elements[..], [_, NodeId::NONE]));
            }
        }
        self.tree.assign(entry, Part::Description);
        self.parameter_types(entry, &elements);
    }

    /// `types` starts with that of the result.
    pub(super) fn parameter_types(&mut self, entry: EntryId, types: &[NodeId]) {
        for (index, &ty) in types.iter().enumerate().skip(1) {
            self.link(at::TYPE, ty);
            self.tree.flag(at::ARTIFICIAL, index == 1 && has(&self.reader.node(ty), flags::ARTIFICIAL));
            self.child(entry, if ty == NodeId::NONE { tag::MORE_PARAMETERS } else { tag::PARAMETER });
        }
    }

    fn is_signed(&mut self, mut ty: NodeId) -> bool {
        for _ in 0..MOST_TYPEDEFS {
            let node = self.reader.node(ty);
            if node.id(Field::Type) == NodeId::NONE || tag_of(&node) == tag::POINTER {
                return SIGNED.contains(&node.number(Field::Number));
            }
            ty = node.id(Field::Type);
        }
        false
    }

    fn number(&mut self, name: u16, bits: u64, is_signed: bool) {
        if is_signed { self.tree.signed(name, bits as i64) } else { self.tree.unsigned(name, bits) }
    }

    /// Nothing is added unless `value` is an integer.
    fn constant(&mut self, name: u16, value: NodeId, ty: NodeId) {
        if let Some(integer) = self.reader.integer(value) {
            let is_signed = self.is_signed(ty);
            self.number(name, integer.extended(is_signed), is_signed);
        }
    }

    fn derived(&mut self, node: &Node) {
        let (ty, offset) = (node.id(Field::Type), node.number(Field::Offset));
        self.link(if tag_of(node) == tag::FRIEND { at::FRIEND } else { at::TYPE }, ty);
        self.unless_zero(at::ALIGNMENT, node.number(Field::Align) / 8);
        match tag_of(node) {
            _ if has(node, flags::STATIC) => {
                self.tree.flag(at::EXTERNAL, true);
                self.tree.flag(at::DECLARATION, true);
                self.constant(at::CONST_VALUE, node.id(Field::Subject), ty);
            }
            tag::INHERITANCE if has(node, flags::VIRTUAL) => {
                // The base's offset lies this many bytes before where the object's table pointer points.
                let mut path = vec![op::DUP, op::DEREF, op::CONSTU];
                push_unsigned(&mut path, offset);
                path.extend([op::MINUS, op::DEREF, op::PLUS]);
                self.tree.expression(at::MEMBER_LOCATION, None, &path);
                self.tree.unsigned(at::VIRTUALITY, 1);
            }
            tag::MEMBER if has(node, flags::BIT_FIELD) => {
                self.tree.unsigned(at::BIT_SIZE, node.number(Field::Size));
                self.tree.unsigned(at::DATA_BIT_OFFSET, offset);
            }
            tag::MEMBER | tag::INHERITANCE => {
                self.tree.unsigned(at::MEMBER_LOCATION, offset / 8);
                self.tree.flag(at::ARTIFICIAL, has(node, flags::ARTIFICIAL));
            }
            tag::MEMBER_POINTER => self.link(at::CONTAINING_TYPE, node.id(Field::Subject)),
            _ => {}
        }
    }

    /// Equal members of different types are one node, so each use gets an entry.
    fn member(&mut self, parent: EntryId, node: &Node) -> EntryId {
        self.common(node);
        self.derived(node);
        self.child(parent, tag_of(node))
    }

    fn composite(&mut self, entry: EntryId, node: &Node, elements: &[NodeId]) {
        let (tag, is_forward) = (tag_of(node), has(node, flags::FORWARD));
        self.link(at::TYPE, node.id(Field::Type));
        self.link(at::CONTAINING_TYPE, node.id(Field::Holder));
        self.unless_zero(at::ALIGNMENT, node.number(Field::Align) / 8);
        let marks = [
            (at::DECLARATION, flags::FORWARD),
            (at::VECTOR, flags::VECTOR),
            (at::ENUM_CLASS, flags::ENUM_CLASS),
            (at::EXPORT_SYMBOLS, flags::EXPORTS),
        ];
        marks.into_iter().for_each(|(name, flag)| self.tree.flag(name, has(node, flag)));
        if has(node, flags::BY_VALUE | flags::BY_REFERENCE) {
            self.tree.unsigned(at::CALLING_CONVENTION, 4 + u64::from(has(node, flags::BY_VALUE)));
        }
        if !is_forward && (!matches!(tag, tag::ARRAY | tag::VARIANT_PART) || has(node, flags::VECTOR)) {
            self.tree.unsigned(at::BYTE_SIZE, node.number(Field::Size) / 8);
        }
        self.tree.assign(entry, Part::Description);
        let discriminator = self.reader.node(node.id(Field::Subject));
        if discriminator.kind == Kind::DerivedType {
            let member = self.member(entry, &discriminator);
            self.tree.entry(at::DISCR, member);
            self.tree.assign(entry, Part::Placement);
        }
        for &id in elements {
            let element = self.reader.node(id);
            match element.kind {
                Kind::DerivedType if tag == tag::VARIANT_PART => {
                    self.constant(at::DISCR_VALUE, element.id(Field::Subject), discriminator.id(Field::Type));
                    let variant = self.child(entry, tag::VARIANT);
                    self.member(variant, &element);
                }
                Kind::DerivedType if !has(&element, flags::STATIC) && tag_of(&element) != tag::TYPEDEF => {
                    self.member(entry, &element);
                }
                Kind::Enumerator => {
                    self.string(at::NAME, &element, Field::Name);
                    self.number(at::CONST_VALUE, element.number(Field::Number), element.number(Field::IsUnsigned) == 0);
                    self.child(entry, tag::ENUMERATOR);
                }
                Kind::Subrange => self.subrange(entry, &element),
                Kind::Other => {}
                _ => self.entry(id).into_iter().for_each(|nested| self.tree.attach(nested, entry)),
            }
        }
        self.template_parameters(entry, node.id(Field::TemplateParameters), true);
    }

    fn subrange(&mut self, array: EntryId, node: &Node) {
        for (name, field) in
            [(at::COUNT, Field::Subject), (at::LOWER_BOUND, Field::Second), (at::UPPER_BOUND, Field::Third)]
        {
            match self.reader.integer(node.id(field)).map(|integer| integer.extended(true) as i64) {
                // An array of unknown length has a count of -1.
                Some(bound) if bound >= 0 || name != at::COUNT => self.tree.signed(name, bound),
                None if self.reader.node(node.id(field)).kind == Kind::LocalVariable => self.link(name, node.id(field)),
                _ => {}
            }
        }
        self.child(array, tag::SUBRANGE);
    }

    pub(super) fn template_parameters(&mut self, entry: EntryId, list: NodeId, opens_packs: bool) {
        for id in self.reader.list(list) {
            let node = self.reader.node(id);
            if !matches!(node.kind, Kind::TemplateType | Kind::TemplateValue) {
                continue;
            }
            self.string(at::NAME, &node, Field::Name);
            self.link(at::TYPE, node.id(Field::Type));
            self.constant(at::CONST_VALUE, node.id(Field::Subject), node.id(Field::Type));
            let parameter = self.child(entry, tag_of(&node));
            if opens_packs && tag_of(&node) == tag::PARAMETER_PACK {
                self.template_parameters(parameter, node.id(Field::Subject), false);
            }
        }
    }
}
