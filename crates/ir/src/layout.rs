//! The sizes and alignments of scalars and vectors, from a `target datalayout` string.

use crate::{Error, Result, Type, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PointerRule {
    space: u32,
    bits: u32,
    align: u32,
    index_bits: u32,
}

/// A little-endian data layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// The first is for address space 0, which also serves the spaces that are not listed.
    pointers: Vec<PointerRule>,
    /// Widths in bits with their alignments in bytes, by rising width.
    ints: Vec<(u32, u32)>,
    floats: Vec<(u32, u32)>,
    vectors: Vec<(u32, u32)>,
    pub alloca_space: u32,
    pub program_space: u32,
    pub global_space: u32,
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<Self> {
        let mut layout = Self {
            pointers: vec![PointerRule { space: 0, bits: 64, align: 8, index_bits: 64 }],
            ints: vec![(8, 1), (16, 2), (32, 4), (64, 4)],
            floats: Vec::new(),
            vectors: Vec::new(),
            alloca_space: 0,
            program_space: 0,
            global_space: 0,
        };
        for item in text.split('-').filter(|_| !text.is_empty()) {
            if item == "E" {
                return Err(Error::new("a big-endian data layout is not supported"));
            }
            layout.apply(item).ok_or_else(|| Error::new(format!("the data layout has a bad item {item:?}")))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, item: &str) -> Option<()> {
        let (letter, rest) = item.split_at_checked(1)?;
        let rest = if letter == "p" { rest.trim_start_matches(['u', 'e']) } else { rest };
        let field = |index: usize| rest.split(':').nth(index)?.parse::<u32>().ok().filter(|&n| n < 1 << 24);
        let bytes =
            |index: usize| field(index).filter(|bits| bits.is_power_of_two() && *bits >= 8).map(|bits| bits / 8);
        let rules = match letter {
            "i" => &mut self.ints,
            "f" => &mut self.floats,
            "v" => &mut self.vectors,
            "p" => {
                let space = if rest.starts_with(':') { 0 } else { field(0)? };
                let bits = field(1).filter(|bits| (1..=1024).contains(bits))?;
                let rule = PointerRule { space, bits, align: bytes(2)?, index_bits: field(4).unwrap_or(bits) };
                match self.pointers.iter_mut().find(|known| known.space == space) {
                    Some(known) => *known = rule,
                    None => self.pointers.push(rule),
                }
                return Some(());
            }
            "A" => return field(0).map(|space| self.alloca_space = space),
            "P" => return field(0).map(|space| self.program_space = space),
            "G" => return field(0).map(|space| self.global_space = space),
            "e" | "m" | "n" | "S" | "a" | "F" | "s" => return Some(()),
            _ => return None,
        };
        let rule = (field(0)?, bytes(1)?);
        match rules.binary_search_by_key(&rule.0, |known| known.0) {
            Ok(index) => rules[index] = rule,
            Err(index) => rules.insert(index, rule),
        }
        Some(())
    }

    #[inline]
    fn pointer(&self, space: u32) -> &PointerRule {
        self.pointers.iter().find(|rule| rule.space == space).unwrap_or(&self.pointers[0])
    }

    #[inline]
    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).bits
    }

    /// The width in which `getelementptr` computes offsets.
    pub fn index_bits(&self, space: u32) -> u32 {
        self.pointer(space).index_bits
    }

    /// The width of a scalar or a vector; `None` for other types.
    #[inline]
    pub fn bits(&self, ty: Type) -> Option<u64> {
        let lane = match ty.kind() {
            TypeKind::Pointer => self.pointer_bits(ty.address_space()),
            TypeKind::Int => ty.element_bits(),
            _ if ty.element().is_float() => ty.element_bits(),
            _ => return None,
        };
        Some(u64::from(lane) * u64::from(ty.lanes()))
    }

    /// The bytes that a store of a scalar or a vector writes; `None` for other types.
    #[inline]
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        self.bits(ty).map(|bits| bits.div_ceil(8))
    }

    /// The ABI's alignment of a scalar or a vector, in bytes.
    #[inline]
    pub fn align(&self, ty: Type) -> u32 {
        if ty.is_pointer() {
            return self.pointer(ty.address_space()).align;
        }
        if ty.is_int() {
            return self.ints.iter().find(|rule| rule.0 >= ty.bits()).or(self.ints.last()).map_or(1, |rule| rule.1);
        }
        let bits = self.bits(ty).unwrap_or(8);
        let rules = if ty.is_vector() { &self.vectors } else { &self.floats };
        let natural = bits.div_ceil(8).next_power_of_two() as u32;
        rules.iter().find(|rule| u64::from(rule.0) == bits).map_or(natural, |rule| rule.1)
    }
}
