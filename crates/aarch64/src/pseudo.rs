//! Instructions that stand for others until frame layout or emission. Results come first; the comments list the other
//! operands.

use tercet_mir::{Opcode, OpcodeInfo, Properties};

const FIRST: u16 = Opcode::FIRST_TARGET + tercet_aarch64_isa::INFO.len() as u16;

tercet_mir::opcodes! {
    FIRST;
    /// `immediate`
    MOVi32imm: CONSTANT,
    /// `immediate`
    MOVi64imm: CONSTANT,
    /// `symbol`: `adrp` and `add`.
    MOVaddr: CONSTANT,
    /// `symbol`: `adrp` and a load from the global offset table.
    LOADgot: CONSTANT,
    /// `symbol in the pool, bytes`
    LOADliteral: CONSTANT,
    /// `symbol`: the thread pointer plus an offset that the linker knows.
    TLS_LOCAL_EXEC: CONSTANT,
    /// `symbol`: the thread pointer plus an offset from the global offset table.
    TLS_INITIAL_EXEC: CONSTANT,
    /// `symbol`: asks the dynamic linker for the offset from the thread pointer. That call keeps all registers but its
    /// implicit results.
    TLSDESC_CALLSEQ: SIDE_EFFECTS | WRITES_FLAGS,
    /// `address of the module's block, symbol`
    TLS_LOCAL_DYNAMIC,
    /// The results are the old value and a scratch one. `address, value, index into RmwOp::ALL`
    ATOMIC_RMW: SIDE_EFFECTS | LOADS | STORES,
    /// `new, address, expected`
    CMP_SWAP: SIDE_EFFECTS | LOADS | STORES,
    /// The results are the old value's halves. `expected halves, new halves, address`
    CMP_SWAP_128: SIDE_EFFECTS | LOADS | STORES,
    /// The same in x0 to x4.
    CASP: SIDE_EFFECTS | LOADS | STORES,
    /// The results are a number and whether there was none. `system register`
    RANDOM: SIDE_EFFECTS | WRITES_FLAGS,
    /// Moves the stack pointer down to x16, and touches each page.
    PROBE_PAGES: SIDE_EFFECTS | WRITES_FLAGS,
    /// `source`: a move to or from the stack pointer or a reserved register, which must stay in its place.
    MOVE_SP: SIDE_EFFECTS,
    /// The size of the area for outgoing arguments, which lies between the stack pointer and the dynamic blocks.
    OUTGOING_BYTES: CONSTANT,
    /// `slot, offset`
    FRAMEaddr: CONSTANT,
    /// `address of the table, index, jump table, its offset in the pool`
    JumpTableDest32: LOADS | SIDE_EFFECTS,
    /// `address`, then what it may lead to: a jump table, blocks.
    BRindirect: TERMINATOR | BARRIER,
    /// `symbol`
    TCRETURNdi: TERMINATOR | BARRIER | RETURN | CALL,
    /// `address`
    TCRETURNri: TERMINATOR | BARRIER | RETURN | CALL,
    /// A call's inputs, then `action, block to unwind to`.
    INVOKE: TERMINATOR | CALL,
    /// The registers and symbols of a statement of inline assembly, then its number.
    ASSEMBLY: SIDE_EFFECTS | LOADS | STORES | WRITES_FLAGS | UNIQUE,
    RET_ReallyLR: TERMINATOR | BARRIER | RETURN,
    /// `register, offset`: how an unwinder finds the caller's stack pointer from here on.
    CFI_CFA: SIDE_EFFECTS,
    /// The callee-saved registers are in the frame from here on.
    CFI_SAVED: SIDE_EFFECTS,
    /// The return address is signed from here on.
    CFI_SIGNED: SIDE_EFFECTS,
    /// The frame is gone from here on.
    CFI_RESTORED: SIDE_EFFECTS,
}

/// How the operands start, as [`tercet_mir::require_operands`] spells them.
pub fn operand_kinds(opcode: Opcode) -> &'static str {
    match opcode {
        MOVi32imm | MOVi64imm => "dn",
        MOVaddr | LOADgot | TLS_LOCAL_EXEC | TLS_INITIAL_EXEC => "dy",
        LOADliteral => "dyi",
        TLSDESC_CALLSEQ | TCRETURNdi => "y",
        TLS_LOCAL_DYNAMIC => "dry",
        ATOMIC_RMW => "ddrri",
        CMP_SWAP => "drrr",
        CMP_SWAP_128 | CASP => "ddrrrrr",
        RANDOM => "ddi",
        MOVE_SP => "dr",
        OUTGOING_BYTES => "d",
        FRAMEaddr => "dsn",
        JumpTableDest32 => "drrji",
        BRindirect | TCRETURNri | CFI_CFA => "r",
        _ => "",
    }
}

pub const fn is_pseudo(opcode: Opcode) -> bool {
    opcode.0 >= FIRST
}

/// Which part of a symbol's address an operand means.
pub mod modifier {
    pub const WHOLE: u8 = 0;
    pub const PAGE: u8 = 1;
    pub const LOW_12: u8 = 2;
    pub const GOT_PAGE: u8 = 3;
    pub const GOT_LOW_12: u8 = 4;
    pub const THREAD_HIGH_12: u8 = 5;
    pub const THREAD_LOW_12: u8 = 6;
    pub const THREAD_GOT_PAGE: u8 = 7;
    pub const THREAD_GOT_LOW_12: u8 = 8;
    pub const DESCRIPTOR_PAGE: u8 = 9;
    pub const DESCRIPTOR_LOW_12: u8 = 10;
    /// Marks the call, and takes no operand's place.
    pub const DESCRIPTOR_CALL: u8 = 11;
    pub const MODULE_HIGH_12: u8 = 12;
    pub const MODULE_LOW_12: u8 = 13;
}
