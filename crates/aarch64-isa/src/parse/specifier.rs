//! The ELF relocation type that `:name:symbol` asks for in each instruction.

#![allow(non_upper_case_globals)]

use tercet_mir::Opcode;

use crate::Kind;
use crate::op::*;

/// Where a specifier may stand.
#[derive(Clone, Copy, PartialEq)]
enum Site {
    Adrp,
    Adr,
    Literal,
    /// With the shift that the specifier implies.
    Add(i32),
    Move(i32),
    /// A load or a store of `1 << scale` bytes.
    Access(u8),
}

use Site::*;

#[rustfmt::skip]
const ROWS: &[(&str, &[(Site, u32)])] = &[
    ("", &[(Adrp, 275), (Adr, 274), (Literal, 273)]),
    ("pg_hi21", &[(Adrp, 275)]),
    ("pg_hi21_nc", &[(Adrp, 276)]),
    ("lo12", &[(Add(0), 277), (Access(0), 278), (Access(1), 284), (Access(2), 285), (Access(3), 286), (Access(4), 299)]),
    ("abs_g0", &[(Move(0), 263)]),    ("abs_g0_nc", &[(Move(0), 264)]),  ("abs_g0_s", &[(Move(0), 270)]),
    ("abs_g1", &[(Move(16), 265)]),   ("abs_g1_nc", &[(Move(16), 266)]), ("abs_g1_s", &[(Move(16), 271)]),
    ("abs_g2", &[(Move(32), 267)]),   ("abs_g2_nc", &[(Move(32), 268)]), ("abs_g2_s", &[(Move(32), 272)]),
    ("abs_g3", &[(Move(48), 269)]),
    ("prel_g0", &[(Move(0), 287)]),   ("prel_g0_nc", &[(Move(0), 288)]),
    ("prel_g1", &[(Move(16), 289)]),  ("prel_g1_nc", &[(Move(16), 290)]),
    ("prel_g2", &[(Move(32), 291)]),  ("prel_g2_nc", &[(Move(32), 292)]),
    ("prel_g3", &[(Move(48), 293)]),
    ("got", &[(Adrp, 311), (Literal, 309)]),
    ("got_lo12", &[(Access(3), 312)]),
    ("gotpage_lo15", &[(Access(3), 313)]),
    ("dtprel_hi12", &[(Add(12), 528)]), ("dtprel_lo12", &[(Add(0), 529)]), ("dtprel_lo12_nc", &[(Add(0), 530)]),
    ("gottprel", &[(Adrp, 541), (Literal, 543)]),
    ("gottprel_lo12", &[(Access(3), 542)]),
    ("tprel_g2", &[(Move(32), 544)]),
    ("tprel_g1", &[(Move(16), 545)]), ("tprel_g1_nc", &[(Move(16), 546)]),
    ("tprel_g0", &[(Move(0), 547)]),  ("tprel_g0_nc", &[(Move(0), 548)]),
    ("tprel_hi12", &[(Add(12), 549)]),
    ("tprel_lo12", &[(Add(0), 550), (Access(0), 552), (Access(1), 554), (Access(2), 556), (Access(3), 558)]),
    ("tprel_lo12_nc", &[(Add(0), 551), (Access(0), 553), (Access(1), 555), (Access(2), 557), (Access(3), 559)]),
    ("tlsdesc", &[(Adrp, 562)]),
    ("tlsdesc_lo12", &[(Access(3), 563), (Add(0), 564)]),
];

/// With the shift that the specifier implies.
pub(super) fn relocation(name: &str, opcode: Opcode, kind: Kind) -> Option<(u32, i32)> {
    let branch = |relocation| name.is_empty().then_some((relocation, 0));
    let site = match (opcode, kind) {
        (B, _) => return branch(282),
        (BL, _) => return branch(283),
        (Bcc | BCcc | CBZW | CBZX | CBNZW | CBNZX, _) => return branch(280),
        (_, Kind::Label { bits: 14, .. }) => return branch(279),
        (ADRP, _) => Adrp,
        (ADR, _) => Adr,
        (_, Kind::Label { .. }) => Literal,
        (ADDWri | ADDXri, _) => Add(0),
        (MOVZWi | MOVZXi | MOVKWi | MOVKXi | MOVNWi | MOVNXi, _) => Move(0),
        (_, Kind::Offset { bits: 12, scale, .. }) => Access(scale),
        _ => return None,
    };
    ROWS.iter().find(|row| row.0 == name)?.1.iter().find_map(|&(known, relocation)| match (known, site) {
        (Add(shift), Add(_)) | (Move(shift), Move(_)) => Some((relocation, shift)),
        _ => (known == site).then_some((relocation, 0)),
    })
}
