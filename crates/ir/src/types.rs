//! Types. Scalars and vectors are bit fields that need no table, so machine IR uses them too.

use std::fmt;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{DataLayout, Error, Result};

/// A run of items in one of the flat vectors of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline]
    pub fn between(start: usize, end: usize) -> Self {
        Self { start: start as u32, len: (end - start) as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// What a type, or each lane of a vector type, is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Void,
    Int,
    Pointer,
    Half,
    BFloat,
    Float,
    Double,
    Fp128,
    X86Fp80,
    PpcFp128,
    Label,
    Metadata,
    Token,
    /// Described by a [`Compound`] of the module.
    ModuleCompound,
    /// Described by a [`Compound`] of the body that mentions it.
    BodyCompound,
}

/// Bits 0-3 hold the kind and bit 4 marks a vector. Above them is a scalar's width, address space or table index; a
/// vector keeps 11 bits for that and 16 for its length. Equal types are equal words.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Type(u32);

const VECTOR: u32 = 1 << 4;
const PAYLOAD_SHIFT: u32 = 5;
const LANES_SHIFT: u32 = 16;

impl Type {
    pub const MAX_INT_BITS: u32 = 1 << 23;
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;
    pub const MAX_LANES: u64 = u16::MAX as u64;

    pub const VOID: Self = Self::scalar(TypeKind::Void, 0);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const PTR: Self = Self::pointer(0);
    pub const HALF: Self = Self::scalar(TypeKind::Half, 16);
    pub const BFLOAT: Self = Self::scalar(TypeKind::BFloat, 16);
    pub const FLOAT: Self = Self::scalar(TypeKind::Float, 32);
    pub const DOUBLE: Self = Self::scalar(TypeKind::Double, 64);
    pub const FP128: Self = Self::scalar(TypeKind::Fp128, 128);
    pub const X86_FP80: Self = Self::scalar(TypeKind::X86Fp80, 80);
    pub const PPC_FP128: Self = Self::scalar(TypeKind::PpcFp128, 128);
    pub const LABEL: Self = Self::scalar(TypeKind::Label, 0);
    pub const METADATA: Self = Self::scalar(TypeKind::Metadata, 0);
    pub const TOKEN: Self = Self::scalar(TypeKind::Token, 0);

    const fn scalar(kind: TypeKind, payload: u32) -> Self {
        Self(kind as u32 | payload << PAYLOAD_SHIFT)
    }

    /// `bits` is from 1 to [`Self::MAX_INT_BITS`].
    #[inline]
    pub const fn int(bits: u32) -> Self {
        Self::scalar(TypeKind::Int, bits)
    }

    /// `space` is at most [`Self::MAX_ADDRESS_SPACE`].
    #[inline]
    pub const fn pointer(space: u32) -> Self {
        Self::scalar(TypeKind::Pointer, space)
    }

    /// A vector of a shape known to be within the limits.
    #[inline]
    pub const fn vector(element: Self, lanes: u32) -> Self {
        Self(element.0 | VECTOR | lanes << LANES_SHIFT)
    }

    /// A vector of a shape that comes from the input.
    pub fn checked_vector(element: Self, lanes: u64) -> Result<Self> {
        if !(element.is_int() || element.is_float() || element.is_pointer()) {
            return Err(Error::new("a vector's elements must be integers, floats or pointers"));
        }
        if lanes == 0 || lanes > Self::MAX_LANES || element.0 >> LANES_SHIFT != 0 {
            return Err(Error::new(format!(
                "<{lanes} x {element}> is past the limits: 1 to 65535 lanes of at most 2047 bits"
            )));
        }
        Ok(Self::vector(element, lanes as u32))
    }

    /// The kind of a scalar, or of a vector's lanes.
    #[inline]
    pub const fn kind(self) -> TypeKind {
        match self.0 & 15 {
            0 => TypeKind::Void,
            1 => TypeKind::Int,
            2 => TypeKind::Pointer,
            3 => TypeKind::Half,
            4 => TypeKind::BFloat,
            5 => TypeKind::Float,
            6 => TypeKind::Double,
            7 => TypeKind::Fp128,
            8 => TypeKind::X86Fp80,
            9 => TypeKind::PpcFp128,
            10 => TypeKind::Label,
            11 => TypeKind::Metadata,
            12 => TypeKind::Token,
            13 => TypeKind::ModuleCompound,
            _ => TypeKind::BodyCompound,
        }
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 & VECTOR != 0
    }

    /// A scalar integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.0 & 31 == TypeKind::Int as u32
    }

    /// A scalar pointer.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.0 & 31 == TypeKind::Pointer as u32
    }

    /// A scalar of any floating-point format.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.0 & 31 >= TypeKind::Half as u32 && self.0 & 31 <= TypeKind::PpcFp128 as u32
    }

    #[inline]
    pub const fn is_compound(self) -> bool {
        self.0 & 15 >= TypeKind::ModuleCompound as u32
    }

    /// A vector's lane type; any other type itself.
    #[inline]
    pub const fn element(self) -> Self {
        if self.is_vector() { Self(self.0 & 0xffff & !VECTOR) } else { self }
    }

    /// A vector's length; 1 for any other type.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { self.0 >> LANES_SHIFT } else { 1 }
    }

    /// This type's shape, with other lanes.
    #[inline]
    pub const fn with_element(self, element: Self) -> Self {
        if self.is_vector() { Self::vector(element, self.lanes()) } else { element }
    }

    /// The width of an integer or float, or of each such lane. A pointer's comes from the [`DataLayout`].
    #[inline]
    pub const fn element_bits(self) -> u32 {
        self.element().0 >> PAYLOAD_SHIFT
    }

    /// The whole width of an integer, a float or a vector of them.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.element_bits() * self.lanes()
    }

    /// The address space of a pointer or a vector of pointers.
    #[inline]
    pub const fn address_space(self) -> u32 {
        self.element().0 >> PAYLOAD_SHIFT
    }

    /// The word behind the type, for hashing.
    #[inline]
    pub const fn raw(self) -> u32 {
        self.0
    }

    #[inline]
    fn index(self) -> usize {
        (self.0 >> PAYLOAD_SHIFT) as usize
    }
}

/// LLVM's spelling. Only [`Types::name`] can spell a compound type.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            return write!(out, "<{} x {}>", self.lanes(), self.element());
        }
        out.write_str(match self.kind() {
            TypeKind::Int => return write!(out, "i{}", self.bits()),
            TypeKind::Pointer if *self != Self::PTR => return write!(out, "ptr addrspace({})", self.address_space()),
            TypeKind::Pointer => "ptr",
            TypeKind::Void => "void",
            TypeKind::Half => "half",
            TypeKind::BFloat => "bfloat",
            TypeKind::Float => "float",
            TypeKind::Double => "double",
            TypeKind::Fp128 => "fp128",
            TypeKind::X86Fp80 => "x86_fp80",
            TypeKind::PpcFp128 => "ppc_fp128",
            TypeKind::Label => "label",
            TypeKind::Metadata => "metadata",
            TypeKind::Token => "token",
            TypeKind::ModuleCompound | TypeKind::BodyCompound => "a compound type",
        })
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompoundKind {
    /// One member, `len` times.
    Array { len: u64 },
    /// The members are the fields.
    Struct { packed: bool },
    /// The members are the result and then the parameters.
    Function { variadic: bool },
    /// `<vscale x lanes x member>`, which no target supports.
    Scalable { lanes: u32 },
    /// An opaque struct, a `target(...)` type or `x86_amx`.
    Opaque,
}

/// An array, struct or function type, with its layout.
#[derive(Clone, Copy, Debug)]
pub struct Compound {
    pub kind: CompoundKind,
    members: Span,
    /// Bytes between array elements of this type; `None` if it has no fixed size.
    size: Option<u64>,
    align: u32,
    depth: u32,
}

/// Interned compound types. A named struct is the same type as its body: names do not change meaning.
#[derive(Clone, Debug, Default)]
pub struct TypeTable {
    compounds: Vec<Compound>,
    members: Vec<Type>,
    /// Beside each struct member, its offset.
    offsets: Vec<u64>,
    /// From a hash to a compound; a collision moves on to the next hash.
    interned: FxHashMap<u64, Type>,
}

impl TypeTable {
    /// How deeply types may nest, which bounds every recursion over them.
    pub const MAX_DEPTH: u32 = 256;
    /// The largest type, in bytes.
    pub const MAX_SIZE: u64 = 1 << 61;

    pub fn clear(&mut self) {
        self.compounds.clear();
        self.members.clear();
        self.offsets.clear();
        self.interned.clear();
    }

    /// Finds or adds a type. `module` is `None` if this is the module's own table, and the module's table if this is
    /// a body's.
    pub fn intern(
        &mut self,
        module: Option<&Self>,
        layout: &DataLayout,
        kind: CompoundKind,
        members: &[Type],
    ) -> Result<Type> {
        let hash = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, (kind, members));
        if let Some(Ok(found)) = module.map(|table| table.find(hash, kind, members)) {
            return Ok(found);
        }
        let free_hash = match self.find(hash, kind, members) {
            Ok(found) => return Ok(found),
            Err(free_hash) => free_hash,
        };
        let types = Types { layout, module: module.unwrap_or(self), body: self };
        let depth = 1 + members.iter().filter_map(|&m| types.compound(m)).map(|c| c.depth).max().unwrap_or(0);
        if depth > Self::MAX_DEPTH {
            return Err(Error::new(format!("a type nests more than {} deep", Self::MAX_DEPTH)));
        }
        let mut offsets = smallvec::SmallVec::<[u64; 16]>::from_elem(0, members.len());
        let (size, align) = types.lay_out(kind, members, &mut offsets)?;
        let span = Span::between(self.members.len(), self.members.len() + members.len());
        let table = if module.is_some() { TypeKind::BodyCompound } else { TypeKind::ModuleCompound };
        let ty = Type::scalar(table, self.compounds.len() as u32);
        self.members.extend_from_slice(members);
        self.offsets.extend_from_slice(&offsets);
        self.compounds.push(Compound { kind, members: span, size, align, depth });
        self.interned.insert(free_hash, ty);
        Ok(ty)
    }

    fn find(&self, mut hash: u64, kind: CompoundKind, members: &[Type]) -> std::result::Result<Type, u64> {
        while let Some(&ty) = self.interned.get(&hash) {
            let compound = &self.compounds[ty.index()];
            if compound.kind == kind && self.members[compound.members.range()] == *members {
                return Ok(ty);
            }
            hash = hash.wrapping_add(1);
        }
        Err(hash)
    }
}

/// All the types in sight of one function body.
#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub layout: &'a DataLayout,
    pub module: &'a TypeTable,
    pub body: &'a TypeTable,
}

impl<'a> Types<'a> {
    #[inline]
    fn table(self, ty: Type) -> &'a TypeTable {
        if ty.kind() == TypeKind::BodyCompound { self.body } else { self.module }
    }

    #[inline]
    pub fn compound(self, ty: Type) -> Option<&'a Compound> {
        ty.is_compound().then(|| &self.table(ty).compounds[ty.index()])
    }

    #[inline]
    pub fn compound_kind(self, ty: Type) -> Option<CompoundKind> {
        self.compound(ty).map(|compound| compound.kind)
    }

    #[inline]
    pub fn is_variadic(self, signature: Type) -> bool {
        self.compound_kind(signature) == Some(CompoundKind::Function { variadic: true })
    }

    /// See [`CompoundKind`]. Empty for other types.
    #[inline]
    pub fn members(self, ty: Type) -> &'a [Type] {
        self.compound(ty).map_or(&[], |compound| &self.table(ty).members[compound.members.range()])
    }

    /// The type and byte offset of a struct's field or an array's element; `None` if there is no such member.
    #[inline]
    pub fn member(self, ty: Type, index: u64) -> Option<(Type, u64)> {
        let (compound, table) = (self.compound(ty)?, self.table(ty));
        let first = compound.members.start as usize;
        match compound.kind {
            CompoundKind::Struct { .. } if index < u64::from(compound.members.len) => {
                Some((table.members[first + index as usize], table.offsets[first + index as usize]))
            }
            CompoundKind::Array { len } if index < len => {
                Some((table.members[first], self.size(table.members[first]).unwrap_or(0) * index))
            }
            _ => None,
        }
    }

    /// How many fields or elements a struct or an array has.
    pub fn member_count(self, ty: Type) -> u64 {
        match self.compound_kind(ty) {
            Some(CompoundKind::Array { len }) => len,
            Some(CompoundKind::Struct { .. }) => self.members(ty).len() as u64,
            _ => 0,
        }
    }

    /// Bytes between array elements of this type; `None` if it has no fixed size.
    #[inline]
    pub fn size(self, ty: Type) -> Option<u64> {
        match self.compound(ty) {
            Some(compound) => compound.size,
            None => Some(self.layout.store_size(ty)?.next_multiple_of(self.layout.align(ty).into())),
        }
    }

    /// The alignment that the ABI gives the type, in bytes.
    #[inline]
    pub fn align(self, ty: Type) -> u32 {
        self.compound(ty).map_or_else(|| self.layout.align(ty), |compound| compound.align)
    }

    fn lay_out(self, kind: CompoundKind, members: &[Type], offsets: &mut [u64]) -> Result<(Option<u64>, u32)> {
        let bounded = |size: Option<u64>| {
            size.filter(|&size| size <= TypeTable::MAX_SIZE)
                .ok_or_else(|| Error::new("a type is larger than 2^61 bytes"))
        };
        match (kind, members) {
            (CompoundKind::Array { len }, &[element]) => {
                let size = self.size(element).map(|size| bounded(size.checked_mul(len))).transpose()?;
                Ok((size, self.align(element)))
            }
            (CompoundKind::Struct { packed }, _) => {
                let (mut end, mut align) = (0u64, 1);
                for (&field, offset) in members.iter().zip(offsets) {
                    let Some(size) = self.size(field) else { return Ok((None, 1)) };
                    let field_align = if packed { 1 } else { self.align(field) };
                    *offset = end.next_multiple_of(field_align.into());
                    end = bounded(offset.checked_add(size))?;
                    align = align.max(field_align);
                }
                Ok((Some(end.next_multiple_of(align.into())), align))
            }
            _ => Ok((None, 1)),
        }
    }

    /// LLVM's spelling of a type, cut short if it is very long.
    pub fn name(self, ty: Type) -> String {
        let mut text = String::new();
        self.spell(ty, &mut text);
        text
    }

    fn spell(self, ty: Type, text: &mut String) {
        const LONGEST: usize = 200;
        let list = |text: &mut String, open: &str, members: &[Type], close: &str| {
            text.push_str(open);
            for (index, &member) in members.iter().enumerate() {
                text.push_str(if index > 0 { ", " } else { "" });
                if text.len() > LONGEST {
                    text.push_str("...");
                    break;
                }
                self.spell(member, text);
            }
            text.push_str(close);
        };
        let members = self.members(ty);
        match self.compound_kind(ty) {
            None => text.push_str(&ty.to_string()),
            Some(CompoundKind::Array { len }) => list(text, &format!("[{len} x "), members, "]"),
            Some(CompoundKind::Scalable { lanes }) => list(text, &format!("<vscale x {lanes} x "), members, ">"),
            Some(CompoundKind::Struct { packed: false }) => list(text, "{ ", members, " }"),
            Some(CompoundKind::Struct { packed: true }) => list(text, "<{ ", members, " }>"),
            Some(CompoundKind::Opaque) => text.push_str("opaque"),
            Some(CompoundKind::Function { variadic }) => {
                self.spell(members[0], text);
                let dots = if members.len() > 1 { ", ...)" } else { "...)" };
                list(text, " (", &members[1..], if variadic { dots } else { ")" });
            }
        }
    }
}
