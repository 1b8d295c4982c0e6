//! Carries debug information into a loadable code object, behind all that is loaded.

use object::read::elf::{ElfFile64, ElfSection64};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolIndex};

use super::ABS64;

fn debug_name<'a>(section: &ElfSection64<'a, '_, LittleEndian>) -> Option<&'a str> {
    section.name().ok().filter(|name| name.starts_with(".debug_"))
}

pub fn name_bytes(input: &ElfFile64<'_, LittleEndian>) -> u64 {
    input.sections().filter_map(|section| debug_name(&section)).map(|name| name.len() as u64 + 1).sum()
}

/// Each debug section's name and contents. `address` gives that of a symbol which is loaded; any other lies in a debug
/// section, and stands for its offset there.
pub fn sections<'a>(
    input: &ElfFile64<'a, LittleEndian>,
    address: impl Fn(SymbolIndex) -> Option<u64>,
) -> object::Result<Vec<(&'a str, Vec<u8>)>> {
    let mut all = Vec::new();
    for section in input.sections() {
        let Some(name) = debug_name(&section) else { continue };
        let mut bytes = section.data()?.to_vec();
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
            let value = address(symbol)
                .unwrap_or(input.symbol_by_index(symbol)?.address())
                .wrapping_add_signed(relocation.addend());
            let size = if relocation.flags() == (RelocationFlags::Elf { r_type: ABS64 }) { 8 } else { 4 };
            if let Some(field) = bytes.get_mut(offset as usize..offset as usize + size) {
                field.copy_from_slice(&value.to_le_bytes()[..size]);
            }
        }
        all.push((name, bytes));
    }
    Ok(all)
}
