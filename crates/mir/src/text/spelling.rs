//! Types, flags and memory operands, in both directions.

use std::fmt::Write;

use tercet_ir::{Access, Flags, Ordering, SyncScope, Type};

use super::syntax::split_outside;
use crate::{Memory, Properties};

pub const FLAGS: &[(Flags, &str)] = &[
    (Flags::NNAN, "nnan"),
    (Flags::NINF, "ninf"),
    (Flags::NSZ, "nsz"),
    (Flags::ARCP, "arcp"),
    (Flags::CONTRACT, "contract"),
    (Flags::AFN, "afn"),
    (Flags::REASSOC, "reassoc"),
    (Flags::NUW, "nuw"),
    (Flags::NSW, "nsw"),
    (Flags::EXACT, "exact"),
    (Flags::NNEG, "nneg"),
    (Flags::DISJOINT, "disjoint"),
    (Flags::INBOUNDS, "inbounds"),
];

/// LLVM's flags that tercet does without.
pub const IDLE_FLAGS: [&str; 7] =
    ["nofpexcept", "frame-setup", "frame-destroy", "unpredictable", "noconvergent", "samesign", "nusw"];

pub const MEMORY_FLAGS: [(Flags, &str); 3] =
    [(Flags::VOLATILE, "volatile"), (Flags::NONTEMPORAL, "non-temporal"), (Flags::INVARIANT, "invariant")];

const ORDERINGS: [(Ordering, &str); 6] = [
    (Ordering::Unordered, "unordered"),
    (Ordering::Monotonic, "monotonic"),
    (Ordering::Acquire, "acquire"),
    (Ordering::Release, "release"),
    (Ordering::AcqRel, "acq_rel"),
    (Ordering::SeqCst, "seq_cst"),
];

const SCOPES: [(SyncScope, &str); 5] = [
    (SyncScope::Thread, "singlethread"),
    (SyncScope::Wave, "wavefront"),
    (SyncScope::Block, "workgroup"),
    (SyncScope::Cluster, "cluster"),
    (SyncScope::Device, "agent"),
];

/// The words for those of `flags` that `names` has, each with a space behind it.
pub fn flag_words(flags: Flags, names: &[(Flags, &str)]) -> String {
    names.iter().filter(|name| flags.contains(name.0)).flat_map(|name| [name.1, " "]).collect()
}

/// The type with no word of whether it is a float.
pub fn low_level_type(ty: Type) -> String {
    let lane = format!("s{}", ty.element_bits());
    if ty.is_vector() { format!("<{} x {lane}>", ty.lanes()) } else { lane }
}

/// Takes IR's spelling, or a low-level type as integers or pointers.
pub fn read_type(text: &str) -> Option<Type> {
    let Some(inner) = text.strip_prefix('<') else { return read_scalar_type(text) };
    let (lanes, element) = inner.strip_suffix('>')?.split_once(" x ")?;
    Type::checked_vector(read_scalar_type(element.trim())?, lanes.trim().parse().ok()?).ok()
}

fn read_scalar_type(text: &str) -> Option<Type> {
    let named = [Type::VOID, Type::PTR, Type::HALF, Type::BFLOAT, Type::FLOAT, Type::DOUBLE, Type::FP128];
    let (letter, digits) = text.split_at_checked(1)?;
    match (letter, digits.parse()) {
        ("s", Ok(0)) => Some(Type::VOID),
        ("s" | "i", Ok(bits @ 1..=Type::MAX_INT_BITS)) => Some(Type::int(bits)),
        ("p", Ok(space @ ..=Type::MAX_ADDRESS_SPACE)) => Some(Type::pointer(space)),
        _ => named.into_iter().find(|ty| ty.to_string() == text),
    }
}

pub fn memory_operand(memory: &Memory, flags: Flags, properties: Properties) -> String {
    let mut text = format!(" :: ({}", flag_words(flags, &MEMORY_FLAGS));
    let (stores, access) = (properties.contains(Properties::STORES), memory.access);
    text += if properties.contains(Properties::LOADS) || !stores { "load " } else { "" };
    text += if stores { "store " } else { "" };
    SCOPES.iter().filter(|row| row.0 == access.scope).for_each(|row| _ = write!(text, "syncscope(\"{}\") ", row.1));
    ORDERINGS.iter().filter(|row| row.0 == access.ordering).for_each(|row| _ = write!(text, "{} ", row.1));
    let bytes = u64::from(memory.bytes);
    let _ = if bytes == 0 { write!(text, "unknown-size") } else { write!(text, "(s{})", 8 * bytes) };
    if 1 << access.align != bytes {
        let _ = write!(text, ", align {}", 1u64 << access.align);
    }
    if memory.space != 0 {
        let _ = write!(text, ", addrspace {}", memory.space);
    }
    text + ")"
}

/// Reads what follows `::`. Of several operands, the first counts.
pub fn read_memory(text: &str) -> Option<(Memory, Flags)> {
    let inner = split_outside(text, ',').next()?.strip_prefix('(')?.strip_suffix(')')?;
    let mut clauses = split_outside(inner, ',');
    let (mut flags, mut access) = (Flags::empty(), Access::default());
    let bytes = split_outside(clauses.next()?, ' ').find_map(|word| {
        flags |= MEMORY_FLAGS.iter().find(|row| row.1 == word).map_or(Flags::empty(), |row| row.0);
        if let Some(name) = word.strip_prefix("syncscope(\"") {
            access.scope = SyncScope::from_name(name.trim_end_matches(['"', ')']).as_bytes());
        }
        // A compare-and-swap has a second ordering, for when it fails.
        if let Some(&(ordering, _)) = ORDERINGS.iter().find(|row| row.1 == word) {
            access.ordering = match (access.ordering, ordering) {
                (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
                (first, second) if first as u8 > second as u8 => first,
                _ => ordering,
            };
        }
        match word.strip_prefix('(').and_then(|word| read_type(word.strip_suffix(')')?)) {
            // Only a pointer's own type says how wide it is.
            Some(ty) if ty.element().is_pointer() => Some(0),
            Some(ty) => Some(ty.bits().div_ceil(8)),
            None if word == "unknown-size" => Some(0),
            None => word.parse().ok(),
        }
    })?;
    let mut memory = Memory::plain(bytes, 0);
    access.align =
        if inner.contains("unknown-size") || bytes > 0 { bytes.checked_next_power_of_two()? } else { 8 }.ilog2() as u8;
    for clause in clauses {
        match clause.split_once(' ') {
            Some(("align", value)) => access.align = value.parse::<u64>().ok()?.checked_ilog2()? as u8,
            Some(("addrspace", value)) => memory.space = value.parse().ok()?,
            _ => {}
        }
    }
    Some((Memory { access, ..memory }, flags))
}
