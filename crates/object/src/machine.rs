//! What the writers need to know about a processor.

#[derive(Debug)]
pub struct Machine {
    pub elf_machine: u16,
    pub elf_flags: u32,
    pub os_abi: u8,
    pub abi_version: u8,
    /// The relocation types for addresses in data of 1, 2, 4 and 8 bytes.
    pub absolute: [Option<u32>; 4],
    /// The same for distances from the data itself.
    pub relative: [Option<u32>; 4],
    /// Whether a relocation type must name its symbol, and not the section with an offset.
    pub needs_symbol: fn(kind: u32) -> bool,
    /// The bits to set in an instruction whose target is at a known distance, where no relocation is needed then.
    pub resolve: fn(kind: u32, distance: i64) -> Option<u32>,
    pub unwinding: Unwinding,
    /// The padding between functions.
    pub no_op: [u8; 4],
    /// Whether `$x` and `$d` mark the code and the data in executable sections.
    pub mapping_symbols: bool,
    /// The alignment, in bytes, that an integer variable gets at least if the input leaves the choice open.
    pub preferred_integer_align: u32,
    /// The address space whose variables take no room in the file, because the target places them itself.
    pub unplaced_space: Option<u32>,
    /// The first lines of assembly text.
    pub preamble: &'static str,
}

/// The facts in an unwind table's common entry. Registers have their DWARF numbers.
#[derive(Debug)]
pub struct Unwinding {
    pub code_factor: u32,
    pub data_factor: i32,
    pub return_address: u8,
    /// On entry, the canonical frame address is this register's value.
    pub stack_pointer: u16,
}

const ABS64: u32 = 257;
const ABS32: u32 = 258;
const ABS16: u32 = 259;
const PREL64: u32 = 260;
const PREL32: u32 = 261;
const PREL16: u32 = 262;
const LD_PREL_LO19: u32 = 273;
const ADR_PREL_LO21: u32 = 274;
const TSTBR14: u32 = 279;
const CONDBR19: u32 = 280;
const JUMP26: u32 = 282;
const CALL26: u32 = 283;
/// From here on, the types go through the global offset table or are for thread-local storage.
const FIRST_INDIRECT: u32 = 300;

pub const AARCH64: Machine = Machine {
    elf_machine: 183,
    elf_flags: 0,
    os_abi: 0,
    abi_version: 0,
    absolute: [None, Some(ABS16), Some(ABS32), Some(ABS64)],
    relative: [None, Some(PREL16), Some(PREL32), Some(PREL64)],
    needs_symbol: |kind| kind >= FIRST_INDIRECT,
    resolve: |kind, distance| match (kind, distance as u32) {
        (JUMP26 | CALL26, bits) if matches!(distance >> 27, 0 | -1) && bits & 3 == 0 => Some(bits >> 2 & 0x3ff_ffff),
        (CONDBR19 | LD_PREL_LO19, bits) if matches!(distance >> 20, 0 | -1) && bits & 3 == 0 => {
            Some((bits >> 2 & 0x7_ffff) << 5)
        }
        (TSTBR14, bits) if matches!(distance >> 15, 0 | -1) && bits & 3 == 0 => Some((bits >> 2 & 0x3fff) << 5),
        (ADR_PREL_LO21, bits) if matches!(distance >> 20, 0 | -1) => {
            Some((bits & 3) << 29 | (bits >> 2 & 0x7_ffff) << 5)
        }
        _ => None,
    },
    unwinding: Unwinding { code_factor: 4, data_factor: -4, return_address: 30, stack_pointer: 31 },
    no_op: 0xd503_201f_u32.to_le_bytes(),
    mapping_symbols: true,
    preferred_integer_align: 4,
    unplaced_space: None,
    preamble: "\t.arch\tarmv8.6-a+crc+lse+rcpc+fp16+fp16fml+aes+sha2+sha3+sm4+rng+memtag\n",
};
