//! Loads, stores and atomics through buffer resources: by intrinsics, and through fat pointers.

use tercet_amdgpu_isa::Op::{self, *};
use tercet_amdgpu_isa::{Addressing, Generation, Modifier, Traits};
use tercet_codegen::{Atomic, Extend, Parts, Passed, Translator, unsupported};
use tercet_ir::{Access, Flags, Ordering, ParamAttributes, Result, RmwOp, Type};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Reg};

use self::Operation::*;
use super::intrinsics::{constant, exact_words, join, require, split, tuple_type, word, wrong_types};
use super::memory::widest_access;
use super::{row_named, wrap};
use crate::abi::{Words, from_words, to_words};
use crate::instruction::{Modifiers, addressed};
use crate::pseudo::{G_EFFECT, G_READ};
use crate::space;
use crate::subtarget::Subtarget;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Load,
    /// A load that is neither moved nor dropped.
    AtomicLoad,
    Store,
    /// These convert each element, as the resource says or, if they are typed, as an argument does.
    LoadElements {
        is_typed: bool,
    },
    StoreElements {
        is_typed: bool,
    },
    LoadToLds,
    /// With the name that its rows have.
    Update(&'static str, Option<RmwOp>),
}

/// Each name is without `raw.` or `struct.`, and without `ptr.`.
#[rustfmt::skip]
const OPERATIONS: &[(&str, Operation)] = &[
    ("buffer.load", Load), ("atomic.buffer.load", AtomicLoad), ("buffer.store", Store), ("buffer.load.lds", LoadToLds),
    ("buffer.load.format", LoadElements { is_typed: false }), ("tbuffer.load", LoadElements { is_typed: true }),
    ("buffer.store.format", StoreElements { is_typed: false }), ("tbuffer.store", StoreElements { is_typed: true }),
    ("buffer.atomic.cmpswap", COMPARE_AND_SWAP), ("buffer.atomic.swap", Update("SWAP", Some(RmwOp::Xchg))),
    ("buffer.atomic.add", Update("ADD", Some(RmwOp::Add))), ("buffer.atomic.sub", Update("SUB", Some(RmwOp::Sub))),
    ("buffer.atomic.smin", Update("SMIN", Some(RmwOp::Min))), ("buffer.atomic.umin", Update("UMIN", Some(RmwOp::UMin))),
    ("buffer.atomic.smax", Update("SMAX", Some(RmwOp::Max))), ("buffer.atomic.umax", Update("UMAX", Some(RmwOp::UMax))),
    ("buffer.atomic.and", Update("AND", Some(RmwOp::And))), ("buffer.atomic.or", Update("OR", Some(RmwOp::Or))),
    ("buffer.atomic.xor", Update("XOR", Some(RmwOp::Xor))),
    ("buffer.atomic.inc", Update("INC", Some(RmwOp::UIncWrap))), ("buffer.atomic.dec", Update("DEC", Some(RmwOp::UDecWrap))),
    ("buffer.atomic.cond.sub.u32", Update("COND_SUB_U32", None)), ("buffer.atomic.fadd", Update("ADD", None)),
    ("buffer.atomic.fmin", Update("MIN", None)), ("buffer.atomic.fmax", Update("MAX", None)),
];
const COMPARE_AND_SWAP: Operation = Update("CMPSWAP", None);

/// By the number of bytes: one, two, then one to four words.
const LOADS: [Op; 6] = [
    BUFFER_LOAD_UBYTE,
    BUFFER_LOAD_USHORT,
    BUFFER_LOAD_DWORD,
    BUFFER_LOAD_DWORDX2,
    BUFFER_LOAD_DWORDX3,
    BUFFER_LOAD_DWORDX4,
];
const STORES: [Op; 6] = [
    BUFFER_STORE_BYTE,
    BUFFER_STORE_SHORT,
    BUFFER_STORE_DWORD,
    BUFFER_STORE_DWORDX2,
    BUFFER_STORE_DWORDX3,
    BUFFER_STORE_DWORDX4,
];
/// By the number of bytes: from a buffer, and from global memory.
const LOADS_TO_LDS: [(i32, [Op; 2]); 5] = [
    (1, [BUFFER_LOAD_UBYTE_LDS, GLOBAL_LOAD_LDS_UBYTE]),
    (2, [BUFFER_LOAD_USHORT_LDS, GLOBAL_LOAD_LDS_USHORT]),
    (4, [BUFFER_LOAD_DWORD_LDS, GLOBAL_LOAD_LDS_DWORD]),
    (12, [BUFFER_LOAD_DWORDX3_LDS, GLOBAL_LOAD_LDS_DWORDX3]),
    (16, [BUFFER_LOAD_DWORDX4_LDS, GLOBAL_LOAD_LDS_DWORDX4]),
];

/// The bits of an intrinsic's last argument. On gfx12, the lowest three are a hint and the next two a scope.
const GLC: i32 = 1;
const SLC: i32 = 2;
const DLC: i32 = 4;
const SC1: i32 = 16;
const SYSTEM_SCOPE: i32 = 24;
pub const VOLATILE: i32 = 1 << 31;
const LARGEST_OFFSET: i64 = 4095;

/// Twice the index of an operation, plus one if the buffer has an index.
#[derive(Clone, Copy)]
pub struct Form(pub u16);

impl Form {
    /// It goes through the vector unit, which takes any offset.
    const SCALAR_LOAD: u16 = 2 * OPERATIONS.len() as u16;
    const POINTER_TO_LDS: u16 = Self::SCALAR_LOAD + 2;

    pub fn named(name: &str) -> Option<Self> {
        // Loads into LDS are always waited for before LDS is used, so those that the program awaits itself are no
        // different.
        let name = &*name.replace("load.async.", "load.");
        match name {
            "s.buffer.load" => return Some(Self(Self::SCALAR_LOAD)),
            "global.load.lds" | "load.to.lds" => return Some(Self(Self::POINTER_TO_LDS)),
            _ => {}
        }
        let (kind, rest) = name.split_once('.')?;
        let operation = rest.strip_prefix("ptr.").unwrap_or(rest);
        let indexed = ["raw", "struct"].iter().position(|&known| known == kind)?;
        Some(Self((2 * OPERATIONS.iter().position(|known| known.0 == operation)? + indexed) as u16))
    }
}

pub fn make_resource(t: &mut Translator<'_>, result: Type, arguments: &[Passed]) -> Result<Parts> {
    let &[low, high] = &exact_words(t, &arguments[0])?[..] else { return wrong_types() };
    let (stride, records, flags) = (word(t, &arguments[1])?, word(t, &arguments[2])?, word(t, &arguments[3])?);
    let (high, stride) = (t.f.binary_with(G_AND, high, 0xffff), t.f.binary_with(G_SHL, stride, 16));
    let words = [low, t.f.binary(G_OR, high, stride), records, flags, t.f.constant(Type::I32, 0)];
    match result.address_space() {
        space::RESOURCE | space::FAT => from_words(t, result, ParamAttributes::default(), &words),
        other => unsupported(format_args!("a buffer pointer in address space {other}")),
    }
}

pub fn cache_modifiers(subtarget: &Subtarget, op: Op, policy: i32) -> [(Modifier, i32); 5] {
    let (generation, is_atomic) = (subtarget.generation(), op.row().is(Traits::LOADS | Traits::STORES));
    let is_gfx12 = generation >= Generation::Gfx12;
    let bit = |mask: i32, exists: bool| i32::from(exists && policy & mask != 0);
    [
        (Modifier::Glc, bit(GLC, !is_atomic)),
        (Modifier::Slc, bit(SLC, true)),
        (Modifier::Dlc, bit(DLC, is_gfx12 || generation >= Generation::Gfx10_3 && !is_atomic)),
        (Modifier::Sc1, bit(SC1, generation == Generation::Gfx942)),
        (Modifier::Scope, if is_gfx12 { policy >> 3 & 3 } else { 0 }),
    ]
}

/// Where an access goes, and how it is cached.
struct Place<'a> {
    subtarget: &'a Subtarget,
    resource: Words,
    index: Option<Reg>,
    offset: Reg,
    scalar_offset: Reg,
    policy: i32,
    /// The modifiers that the access has beside those of its offset and its policy.
    modifiers: Modifiers,
    /// The start in LDS, for a load that goes there.
    lds: Option<Reg>,
}

impl<'a> Place<'a> {
    fn new(t: &mut Translator<'_>, subtarget: &'a Subtarget, resource: Words, offset: Reg, policy: i32) -> Self {
        let (scalar_offset, modifiers) = (t.f.constant(Type::I32, 0), Modifiers::new());
        Self { subtarget, resource, index: None, offset, scalar_offset, policy, modifiers, lds: None }
    }

    /// One instruction, `skipped` bytes further on. It gives `count` words.
    fn access(&self, t: &mut Translator<'_>, op: Op, skipped: u32, data: &[Reg], count: usize) -> Result<Words> {
        require(self.subtarget, op)?;
        let known = t.f.constant_value(self.offset).map(|value| (None, value));
        let sum = [G_ADD, G_PTR_ADD].into_iter().find_map(|opcode| t.f.with_constant(self.offset, opcode));
        let (variable, fixed) = (known.or(sum.map(|(rest, value)| (Some(rest), value))))
            // An instruction's offset would move its place in LDS too.
            .filter(|part| (0..=LARGEST_OFFSET - i64::from(skipped)).contains(&part.1) && self.lds.is_none())
            .unwrap_or((Some(self.offset), 0));
        let (variable, fixed) = match fixed + i64::from(skipped) {
            fixed @ ..=LARGEST_OFFSET => (variable, fixed),
            far => (Some(t.f.binary_with(G_ADD, self.offset, far)), 0),
        };
        let address: Words = self.index.into_iter().chain(variable).collect();
        let addressings = [[Addressing::Offset, Addressing::Vector], [Addressing::Index, Addressing::Both]];
        let addressing = addressings[usize::from(self.index.is_some())][usize::from(variable.is_some())];
        let tuples = [&address[..], data, &self.resource].into_iter().filter(|words| !words.is_empty());
        let mut sources: Words = tuples.map(|words| join(t, words)).collect();
        sources.extend([self.scalar_offset].into_iter().chain(self.lds));
        let mut modifiers: Modifiers = [(Modifier::Offset, fixed as i32)]
            .into_iter()
            .chain(cache_modifiers(self.subtarget, op, self.policy))
            .collect();
        modifiers.extend_from_slice(&self.modifiers);

        let is_volatile = self.policy & VOLATILE != 0;
        let kind = if count > 0 && data.is_empty() && !is_volatile { G_READ } else { G_EFFECT };
        let made = (count > 0).then(|| tuple_type(data.len().max(count)));
        let value = wrap(t.f, kind, addressed(op, addressing), made, &sources, &modifiers);
        if made.is_none() {
            return Ok(Words::new());
        }
        t.f.set_flags(t.f.defining_inst(value), if is_volatile { Flags::VOLATILE } else { Flags::empty() });
        Ok(split(t, value)[..count].into())
    }

    /// Stores a value or loads it, in as few pieces of at most `widest` bytes as can be.
    fn transfer(&self, t: &mut Translator<'_>, ty: Type, stored: Option<&[Reg]>, widest: u32) -> Result<Parts> {
        let (bytes, mut done) = (ty.bits().div_ceil(8), 0);
        let mut words = stored.map_or(Ok(Words::new()), |parts| packed_words(t, ty, parts))?;
        while done < bytes {
            let size = match (bytes - done).min(widest) {
                12..16 if !self.subtarget.has(BUFFER_LOAD_DWORDX3) => 8,
                size @ 4.. => size & !3,
                size => size.min(2),
            };
            let (row, count) = (if size < 4 { size - 1 } else { 1 + size / 4 } as usize, size.div_ceil(4) as usize);
            let (first, shift) = (done as usize / 4, i64::from(done % 4 * 8));
            if stored.is_some() {
                let mut data = Words::from_slice(&words[first..first + count]);
                data[0] = if shift == 0 { data[0] } else { t.f.binary_with(G_LSHR, data[0], shift) };
                self.access(t, STORES[row], done, &data, 0)?;
            } else if shift == 0 {
                words.extend(self.access(t, LOADS[row], done, &[], count)?);
            } else {
                let piece = self.access(t, LOADS[row], done, &[], 1)?[0];
                let placed = t.f.binary_with(G_SHL, piece, shift);
                words[first] = t.f.binary(G_OR, words[first], placed);
            }
            done += size;
        }
        if stored.is_some() { Ok(Parts::new()) } else { from_packed_words(t, ty, &words) }
    }

    /// Gives the old value.
    fn update(&self, t: &mut Translator<'_>, name: &str, ty: Type, values: &[&[Reg]]) -> Result<Parts> {
        let spellings = match (ty.element(), ty.bits()) {
            (Type::I32 | Type::FLOAT, 32) if name.ends_with("SWAP") || ty.is_int() => vec![name.to_owned()],
            (Type::I64 | Type::DOUBLE, 64) if name.ends_with("SWAP") || ty.is_int() => vec![format!("{name}_X2")],
            (Type::FLOAT, 32) => vec![format!("{name}_F32"), format!("F{name}")],
            (Type::DOUBLE, 64) => vec![format!("{name}_F64"), format!("F{name}_X2")],
            (Type::HALF, 32) => vec![format!("PK_{name}_F16")],
            (Type::BFLOAT, 32) => vec![format!("PK_{name}_BF16")],
            _ => Vec::new(),
        };
        let rows = spellings.iter().filter_map(|own| row_named(&format!("BUFFER_ATOMIC_{own}_RTN")));
        let Some(row) = rows.min_by_key(|row| !self.subtarget.has(row.op)) else {
            return unsupported(format_args!("a buffer atomic {} of {ty}", name.to_lowercase()));
        };
        let mut data = Words::new();
        for parts in values {
            data.extend(packed_words(t, ty, parts)?);
        }
        let old = self.access(t, row.op, 0, &data, ty.bits() as usize / 32)?;
        from_packed_words(t, ty, &old)
    }

    fn convert(&self, t: &mut Translator<'_>, ty: Type, stored: Option<&[Reg]>, is_typed: bool) -> Result<Parts> {
        let (verb, lanes) = (if stored.is_some() { "STORE" } else { "LOAD" }, "XYZW".get(..ty.lanes() as usize));
        let width = [(16, "_D16"), (32, "")].into_iter().find(|row| row.0 == ty.element_bits());
        let family = if is_typed { "TBUFFER" } else { "BUFFER" };
        let row = lanes
            .zip(width)
            .and_then(|(lanes, width)| row_named(&format!("{family}_{verb}_FORMAT{}_{lanes}", width.1)));
        let Some(row) = row else { return unsupported(format_args!("a formatted buffer access of {ty}")) };
        if let Some(parts) = stored {
            let data = packed_words(t, ty, parts)?;
            return self.access(t, row.op, 0, &data, 0).map(|_| Parts::new());
        }
        let words = self.access(t, row.op, 0, &[], ty.bits().div_ceil(32) as usize)?;
        from_packed_words(t, ty, &words)
    }
}

/// Whether a value's registers, as words, hold its bits as memory does.
fn lies_packed(ty: Type) -> bool {
    !ty.is_vector() || ty.element_bits() == 16 || ty.element_bits().is_multiple_of(32)
}

fn packed_words(t: &mut Translator<'_>, ty: Type, parts: &[Reg]) -> Result<Words> {
    let (mut ty, mut parts) =
        if lies_packed(ty) { (ty, parts.into()) } else { (Type::int(ty.bits()), t.pack(ty, parts)?) };
    let whole = ty.bits().next_multiple_of(8);
    if whole > ty.bits() {
        (parts, ty) = (t.resize(&parts, ty.bits(), whole, Extend::Zero), Type::int(whole));
    }
    to_words(t, &Passed { ty, attributes: ParamAttributes::default(), parts })
}

fn from_packed_words(t: &mut Translator<'_>, ty: Type, words: &[Reg]) -> Result<Parts> {
    let parts =
        from_words(t, if lies_packed(ty) { ty } else { Type::int(ty.bits()) }, ParamAttributes::default(), words)?;
    if lies_packed(ty) { Ok(parts) } else { t.unpack(ty, parts) }
}

/// The bits with which an access passes every cache that is not coherent.
fn coherent(subtarget: &Subtarget, stores: bool) -> i32 {
    VOLATILE
        | match subtarget.generation() {
            Generation::Gfx942 => GLC | SC1,
            generation if generation >= Generation::Gfx12 => SYSTEM_SCOPE,
            _ if stores => 0,
            _ => GLC | DLC,
        }
}

pub fn lower(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    form: Form,
    result: Type,
    arguments: &[Passed],
) -> Result<Parts> {
    if form.0 == Form::POINTER_TO_LDS && result == Type::VOID {
        return pointer_to_lds(t, subtarget, arguments);
    }
    let operation = OPERATIONS.get(usize::from(form.0 / 2)).map_or(Load, |row| row.1);
    let values = match operation {
        COMPARE_AND_SWAP => 2,
        Store | StoreElements { .. } | Update(..) => 1,
        _ => 0,
    };
    let Some((data, [resource, middle @ .., policy])) = arguments.split_at_checked(values) else {
        return wrong_types();
    };
    let (lds, middle) = middle.split_at(if operation == LoadToLds { middle.len().min(2) } else { 0 });
    let (index, middle) = middle.split_at(middle.len().min(usize::from(form.0 % 2)));
    let has_number =
        matches!(operation, LoadToLds | LoadElements { is_typed: true } | StoreElements { is_typed: true });
    let (own, resource) = (data.first().map_or(result, |first| first.ty), exact_words(t, resource)?);
    let has_result = !matches!(operation, Store | StoreElements { .. } | LoadToLds);
    if middle.len() != if form.0 == Form::SCALAR_LOAD { 1 } else { 2 + usize::from(has_number) }
        || resource.len() != 4
        || has_result == (result == Type::VOID)
        || has_result && data.iter().any(|value| value.ty != result)
    {
        return wrong_types();
    }
    if own.is_compound() || t.is_fat(own) {
        return unsupported(format_args!("a buffer intrinsic on {}", t.types().name(own)));
    }
    let (ty, offset, policy) = (t.without_pointers(own), word(t, &middle[0])?, constant(t, policy)?);
    let mut place =
        Place::new(t, subtarget, resource, offset, policy | if operation == AtomicLoad { VOLATILE } else { 0 });
    place.index = index.first().map(|index| word(t, index)).transpose()?;
    place.scalar_offset = middle.get(1).map_or(Ok(place.scalar_offset), |offset| word(t, offset))?;
    let (number, stored) =
        (middle.get(2).map(|number| constant(t, number)).transpose()?, data.first().map(|value| &value.parts[..]));
    match operation {
        Load | AtomicLoad | Store => place.transfer(t, ty, stored, 16),
        LoadElements { is_typed } | StoreElements { is_typed } => {
            place.modifiers.extend(number.map(|format| (Modifier::DataFormat, format & 0x7f)));
            place.convert(t, ty, stored, is_typed)
        }
        Update(name, _) => place.update(t, name, ty, &data.iter().map(|value| &value.parts[..]).collect::<Vec<_>>()),
        LoadToLds => load_to_lds(t, place, [&lds[0], &lds[1]], number.unwrap_or(0)),
    }
}

fn rows_to_lds(t: &Translator<'_>, to: &Passed, bytes: &Passed) -> Result<[Op; 2]> {
    let bytes = constant(t, bytes)?;
    match LOADS_TO_LDS.iter().find(|row| row.0 == bytes) {
        _ if to.ty != Type::pointer(space::LOCAL) => wrong_types(),
        Some(row) => Ok(row.1),
        None => unsupported(format_args!("a load of {bytes} bytes into LDS")),
    }
}

/// `offset` counts on both sides.
fn load_to_lds(t: &mut Translator<'_>, mut place: Place<'_>, [to, bytes]: [&Passed; 2], offset: i32) -> Result<Parts> {
    let op = rows_to_lds(t, to, bytes)?[0];
    place.offset = t.f.binary_with(G_ADD, place.offset, offset.into());
    place.lds = Some(t.f.offset_address(to.parts[0], offset.into()));
    place.access(t, op, 0, &[], 0).map(|_| Parts::new())
}

fn pointer_to_lds(t: &mut Translator<'_>, subtarget: &Subtarget, arguments: &[Passed]) -> Result<Parts> {
    let [from, to, bytes, offset, policy] = arguments else { return wrong_types() };
    let (offset, policy) = (constant(t, offset)?, constant(t, policy)?);
    if from.ty == Type::pointer(space::FAT) {
        let (resource, start) = (exact_words(t, from)?[..4].into(), t.offset_of(&from.parts));
        let place = Place::new(t, subtarget, resource, start, policy);
        return load_to_lds(t, place, [to, bytes], offset);
    } else if from.ty != Type::pointer(space::GLOBAL) {
        return unsupported(format_args!("a load into LDS through {}", t.types().name(from.ty)));
    }
    let op = rows_to_lds(t, to, bytes)?[1];
    require(subtarget, op)?;
    let sources = [from, to].map(|pointer| t.f.offset_address(pointer.parts[0], offset.into()));
    wrap(t.f, G_EFFECT, addressed(op, Addressing::Vector), None, &sources, &cache_modifiers(subtarget, op, policy));
    Ok(Parts::new())
}

/// An access through a fat pointer, between the fences that its ordering needs.
fn ordered<T>(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    (offset, memory): (Reg, Memory),
    policy: i32,
    access: impl FnOnce(&mut Translator<'_>, &Place<'_>) -> Result<T>,
) -> Result<T> {
    let descriptor =
        Passed { ty: Type::int(128), attributes: ParamAttributes::default(), parts: t.descriptor_of(memory)? };
    let resource = to_words(t, &descriptor)?;
    let (place, ordering) = (Place::new(t, subtarget, resource, offset, policy), memory.access.ordering);
    let fence = |t: &mut Translator<'_>, ordering| {
        let fence = t.f.emit(G_FENCE, &[]);
        t.f.set_memory(fence, Memory { access: Access { ordering, ..memory.access }, ..Memory::plain(0, 0) });
    };
    if matches!(ordering, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst) {
        fence(t, Ordering::Release);
    }
    let result = access(t, &place);
    if ordering.acquires() {
        fence(t, Ordering::Acquire);
    }
    result
}

pub fn through_pointer(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    ty: Type,
    stored: Option<&[Reg]>,
    at: (Reg, Memory),
    flags: Flags,
) -> Result<Parts> {
    let policy = match at.1.access.ordering {
        Ordering::NotAtomic if !flags.contains(Flags::VOLATILE) && flags.contains(Flags::NONTEMPORAL) => {
            if subtarget.generation() >= Generation::Gfx12 { GLC } else { SLC }
        }
        Ordering::NotAtomic if !flags.contains(Flags::VOLATILE) => 0,
        _ => coherent(subtarget, stored.is_some()),
    };
    let widest = widest_access(subtarget, Memory { space: space::GLOBAL, ..at.1 });
    ordered(t, subtarget, at, policy, |t, place| place.transfer(t, ty, stored, widest))
}

/// `None` for what has no instruction, which becomes a loop around a compare-and-swap.
pub fn atomic(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    atomic: Atomic<'_>,
    at: (Reg, Memory),
) -> Option<Result<Parts>> {
    let (name, values) = match atomic {
        _ if !matches!(at.1.bytes, 4 | 8) => return None,
        Atomic::CompareExchange { expected, new } => ("CMPSWAP", vec![new, expected]),
        Atomic::Update(wanted, value) => OPERATIONS.iter().find_map(|row| match row.1 {
            Update(name, operation) if operation == Some(wanted) => Some((name, vec![value])),
            _ => None,
        })?,
        _ => return None,
    };
    let (ty, policy) = (Type::int(8 * at.1.bytes), coherent(subtarget, true));
    Some(ordered(t, subtarget, at, policy, |t, place| place.update(t, name, ty, &values)))
}
