//! Compares the code and data of two objects, apart from the choices that an assembler is free to make.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use object::elf::{R_AARCH64_ADR_PREL_LO21, R_AARCH64_CALL26, R_AARCH64_JUMP26, R_AARCH64_PREL32, SHF_ALLOC};
use object::{File, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionFlags};

struct Contents {
    bytes: Vec<u8>,
    /// By offset: the type, a section or an undefined symbol, and the distance from its start.
    relocations: BTreeMap<usize, (u32, Vec<u8>, i64)>,
}

pub fn compare(direct: &[u8], assembled: &[u8]) -> Result<()> {
    let (direct, assembled) = (sections(direct)?, sections(assembled)?);
    let names = |sections: &[(String, Contents)]| sections.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
    ensure!(names(&direct) == names(&assembled), "sections {:?} against {:?}", names(&direct), names(&assembled));
    for ((name, ours), (_, theirs)) in direct.iter().zip(&assembled) {
        let words = ours.bytes.chunks(4).zip(theirs.bytes.chunks(4));
        if let Some((index, (our, their))) = words.enumerate().find(|(_, (our, their))| our != their) {
            bail!("at {name}+{:#x}: bytes {our:02x?} against {their:02x?}", index * 4);
        }
        ensure!(ours.bytes == theirs.bytes, "{name} has {} bytes against {}", ours.bytes.len(), theirs.bytes.len());
        for offset in ours.relocations.keys().chain(theirs.relocations.keys()) {
            let [our, their] = [ours, theirs].map(|side| {
                side.relocations
                    .get(offset)
                    .map(|(kind, base, addend)| format!("type {kind} to {}{addend:+}", base.escape_ascii()))
            });
            ensure!(our == their, "at {name}+{offset:#x}: relocation {our:?} against {their:?}");
        }
    }
    Ok(())
}

/// The loaded sections that hold bytes, by name. Each assembler lays out unwind tables in its own way.
fn sections(bytes: &[u8]) -> Result<Vec<(String, Contents)>> {
    let file = File::parse(bytes)?;
    let mut sections = Vec::new();
    for section in file.sections() {
        let name = section.name_bytes()?.escape_ascii().to_string();
        let is_loaded =
            matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(SHF_ALLOC) != 0);
        if !is_loaded || section.data()?.is_empty() || name == ".eh_frame" {
            continue;
        }
        let mut contents = Contents { bytes: section.data()?.to_vec(), relocations: BTreeMap::new() };
        for (offset, relocation) in section.relocations() {
            let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(symbol)) =
                (relocation.flags(), relocation.target())
            else {
                bail!("at {name}+{offset:#x}: a relocation without a symbol");
            };
            let (symbol, offset) = (file.symbol_by_index(symbol)?, offset as usize);
            let (base, addend) = match symbol.section_index() {
                Some(home) => {
                    (file.section_by_index(home)?.name_bytes()?, symbol.address() as i64 + relocation.addend())
                }
                None => (symbol.name_bytes()?, relocation.addend()),
            };
            // Within a section, an assembler may resolve a reference or leave it to the linker.
            match resolved(r_type, addend - offset as i64).filter(|_| symbol.section_index() == Some(section.index())) {
                Some(bits) => {
                    contents.bytes[offset..].iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits)
                }
                None => drop(contents.relocations.insert(offset, (r_type, base.to_vec(), addend))),
            }
        }
        sections.push((name, contents));
    }
    sections.sort_by(|left, right| left.0.cmp(&right.0));
    Ok(sections)
}

/// The bits that a relative relocation adds to its word.
fn resolved(kind: u32, distance: i64) -> Option<u32> {
    let distance = distance as u32;
    match kind {
        R_AARCH64_CALL26 | R_AARCH64_JUMP26 => Some(distance >> 2 & 0x3ff_ffff),
        R_AARCH64_ADR_PREL_LO21 => Some((distance & 3) << 29 | (distance >> 2 & 0x7_ffff) << 5),
        R_AARCH64_PREL32 => Some(distance),
        _ => None,
    }
}
