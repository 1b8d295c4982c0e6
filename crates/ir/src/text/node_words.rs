//! The words of debug metadata.

use crate::debug::{Field, Kind};

pub(super) fn kind(word: &[u8]) -> Kind {
    match word {
        b"DILocation" => Kind::Location,
        b"DIFile" => Kind::File,
        b"DICompileUnit" => Kind::Unit,
        b"DIBasicType" => Kind::BasicType,
        b"DIDerivedType" => Kind::DerivedType,
        b"DICompositeType" => Kind::CompositeType,
        b"DISubroutineType" => Kind::SubroutineType,
        b"DISubrange" => Kind::Subrange,
        b"DIEnumerator" => Kind::Enumerator,
        b"DITemplateTypeParameter" => Kind::TemplateType,
        b"DITemplateValueParameter" => Kind::TemplateValue,
        b"DINamespace" => Kind::Namespace,
        b"DISubprogram" => Kind::Subprogram,
        b"DILexicalBlock" => Kind::Block,
        b"DILexicalBlockFile" => Kind::BlockFile,
        b"DILocalVariable" => Kind::LocalVariable,
        b"DIGlobalVariable" => Kind::GlobalVariable,
        b"DIGlobalVariableExpression" => Kind::GlobalUse,
        b"DIImportedEntity" => Kind::Import,
        _ => Kind::Other,
    }
}

/// With whether it holds an id, and not a number.
pub(super) fn field(kind: Kind, key: &[u8]) -> Option<(Field, bool)> {
    Some(match key {
        b"line" => (Field::Line, false),
        b"column" | b"scopeLine" => (Field::Column, false),
        b"scope" => (Field::Scope, true),
        b"tag" | b"language" => (Field::Tag, false),
        b"name" | b"filename" | b"producer" => (Field::Name, true),
        b"linkageName" | b"directory" => (Field::LinkageName, true),
        b"file" => (Field::File, true),
        b"type" | b"baseType" => (Field::Type, true),
        b"size" => (Field::Size, false),
        b"align" => (Field::Align, false),
        b"offset" => (Field::Offset, false),
        b"flags" if kind != Kind::Unit => (Field::Flags, false),
        b"spFlags" | b"virtuality" => (Field::Traits, false),
        b"value" if kind == Kind::Enumerator => (Field::Number, false),
        b"encoding" | b"arg" | b"virtualIndex" | b"emissionKind" | b"exportSymbols" => (Field::Number, false),
        b"isUnsigned" => (Field::IsUnsigned, false),
        b"elements" | b"types" | b"retainedNodes" | b"retainedTypes" => (Field::Elements, true),
        b"extraData" | b"inlinedAt" | b"discriminator" | b"count" | b"value" | b"var" | b"entity" | b"globals" => {
            (Field::Subject, true)
        }
        b"declaration" | b"lowerBound" | b"expr" | b"enums" => (Field::Second, true),
        b"unit" | b"upperBound" | b"imports" => (Field::Third, true),
        b"containingType" | b"vtableHolder" => (Field::Holder, true),
        b"templateParams" => (Field::TemplateParameters, true),
        _ => return None,
    })
}

type Words = &'static [(&'static str, u32)];

#[rustfmt::skip]
const TAGS: Words = &[
    ("member", 0x0d), ("pointer_type", 0x0f), ("structure_type", 0x13), ("typedef", 0x16), ("const_type", 0x26),
    ("array_type", 0x01), ("class_type", 0x02), ("enumeration_type", 0x04), ("imported_declaration", 0x08),
    ("reference_type", 0x10), ("union_type", 0x17), ("inheritance", 0x1c), ("ptr_to_member_type", 0x1f),
    ("set_type", 0x20), ("base_type", 0x24), ("friend", 0x2a), ("template_value_parameter", 0x30),
    ("variant_part", 0x33), ("variable", 0x34), ("volatile_type", 0x35), ("restrict_type", 0x37),
    ("imported_module", 0x3a), ("unspecified_type", 0x3b), ("rvalue_reference_type", 0x42), ("template_alias", 0x43),
    ("atomic_type", 0x47), ("immutable_type", 0x4b), ("GNU_template_template_param", 0x4106),
    ("GNU_template_parameter_pack", 0x4107),
];

#[rustfmt::skip]
const ENCODINGS: Words = &[
    ("address", 1), ("boolean", 2), ("complex_float", 3), ("float", 4), ("signed", 5), ("signed_char", 6),
    ("unsigned", 7), ("unsigned_char", 8), ("signed_fixed", 13), ("unsigned_fixed", 14), ("UTF", 16), ("lo_user", 128),
];

#[rustfmt::skip]
const LANGUAGES: Words = &[
    ("C89", 1), ("C", 2), ("C_plus_plus", 4), ("Fortran90", 8), ("C99", 12), ("Fortran95", 14), ("ObjC", 16),
    ("ObjC_plus_plus", 17), ("D", 19), ("Python", 20), ("OpenCL", 21), ("Go", 22), ("Haskell", 24),
    ("C_plus_plus_03", 25), ("C_plus_plus_11", 26), ("Rust", 28), ("C11", 29), ("Swift", 30), ("Julia", 31),
    ("C_plus_plus_14", 33), ("Zig", 39), ("C_plus_plus_17", 42), ("C_plus_plus_20", 43), ("C17", 44), ("HIP", 48),
];

#[rustfmt::skip]
const OPERATIONS: Words = &[
    ("LLVM_fragment", 0x1000), ("stack_value", 0x9f), ("plus_uconst", 0x23), ("deref", 0x06), ("constu", 0x10),
    ("LLVM_convert", 0x1001), ("LLVM_tag_offset", 0x1002), ("LLVM_arg", 0x1005), ("consts", 0x11), ("dup", 0x12),
    ("drop", 0x13), ("over", 0x14), ("swap", 0x16), ("and", 0x1a), ("div", 0x1b), ("minus", 0x1c), ("mod", 0x1d),
    ("mul", 0x1e), ("neg", 0x1f), ("not", 0x20), ("or", 0x21), ("plus", 0x22), ("shl", 0x24), ("shr", 0x25),
    ("shra", 0x26), ("xor", 0x27), ("eq", 0x29), ("ge", 0x2a), ("gt", 0x2b), ("le", 0x2c), ("lt", 0x2d), ("ne", 0x2e),
    ("lit0", 0x30), ("lit1", 0x31), ("deref_size", 0x94),
];

#[rustfmt::skip]
const FLAGS: Words = &[
    ("Private", 1), ("Protected", 2), ("Public", 3), ("FwdDecl", 1 << 2), ("Virtual", 1 << 5), ("Artificial", 1 << 6),
    ("Prototyped", 1 << 8), ("Vector", 1 << 11), ("StaticMember", 1 << 12), ("ExportSymbols", 1 << 15),
    ("BitField", 1 << 19), ("NoReturn", 1 << 20), ("TypePassByValue", 1 << 22), ("TypePassByReference", 1 << 23),
    ("EnumClass", 1 << 24),
];

const FAMILIES: [(&str, Words); 8] = [
    ("DIFlag", FLAGS),
    ("DW_TAG_", TAGS),
    ("DISPFlag", &[("Virtual", 1), ("PureVirtual", 2), ("LocalToUnit", 4), ("Definition", 8), ("MainSubprogram", 256)]),
    ("DW_OP_", OPERATIONS),
    ("DW_ATE_", ENCODINGS),
    ("DW_LANG_", LANGUAGES),
    ("DW_VIRTUALITY_", &[("virtual", 1), ("pure_virtual", 2)]),
    ("", &[("true", 1), ("FullDebug", 1), ("LineTablesOnly", 2), ("DebugDirectivesOnly", 3)]),
];

/// Zero for a word that says nothing that is used.
pub(super) fn number(word: &[u8]) -> u64 {
    let family = FAMILIES.iter().find_map(|(prefix, words)| Some((word.strip_prefix(prefix.as_bytes())?, words)));
    family
        .and_then(|(rest, words)| words.iter().find(|known| known.0.as_bytes() == rest))
        .map_or(0, |known| known.1.into())
}
