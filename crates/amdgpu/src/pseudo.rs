//! The opcodes that are not in the instruction table. Results come first; the comments list the other operands.
//!
//! Those that start with `G_` work on generic registers, and selection replaces them.

use tercet_mir::{Function, Inst, Opcode, OpcodeInfo, Properties, require_operands, spell_operands};

/// The modifier of a symbol whose address is read from the global offset table.
pub const THROUGH_GOT: u8 = 1;

tercet_mir::opcodes! {
    Opcode::FIRST_TARGET + tercet_amdgpu_isa::INFO.len() as u16;
    /// `immediate Input`
    G_INPUT: CONSTANT,
    /// `immediate opcode`, then that opcode's sources and modifiers.
    G_PURE,
    /// Like `G_PURE`, for an instruction that works across lanes or tells them apart.
    G_CONVERGENT: CONVERGENT,
    /// Like `G_PURE`, for an instruction that reads a buffer.
    G_READ: LOADS | MAY_TRAP,
    /// Like `G_PURE`, for any other instruction.
    G_EFFECT: SIDE_EFFECTS | LOADS | STORES | CONVERGENT,
    /// `condition`. Gives a bit for each active lane in which it holds.
    G_BALLOT: CONVERGENT,
    /// `bits`. Gives each lane its own bit.
    G_OWN_BIT: CONVERGENT,
    /// `value`. Gives all lanes what the first active one has.
    G_FIRST_LANE: CONVERGENT,
    /// `value`. Gives the same value, on the scalar unit if all lanes have the same.
    G_PREFER_SCALAR,
    /// `value`. Gives the same value in a VGPR, where each lane keeps its own once it has left a loop.
    G_LANE_COPY: CONVERGENT,
    /// `immediate address space`. Gives the upper half of the flat addresses at which that space appears.
    G_APERTURE,
    /// `immediate number`. Gives what the hardware has left in that `ttmp` register.
    G_TRAP_TEMPORARY,
    /// `address`, then the arguments in their registers. The results arrive in theirs.
    G_CALL: CALL | SIDE_EFFECTS | LOADS | STORES,

    /// `immediate`
    S_CONSTANT: CONSTANT,
    /// `immediate`
    V_CONSTANT: CONSTANT,
    /// `scalar register`. A move that may leave a loop, as `V_MOV_B32` may not.
    TO_VECTOR,
    /// `symbol`. Gives its address, or that of its entry in the global offset table.
    SI_PC_ADD_REL_OFFSET: WRITES_FLAGS,
    /// `immediate Counters`: waits for those that may still be counting.
    WAIT: SIDE_EFFECTS | LOADS | STORES,
    /// `immediate mask`: only the kinds of instruction in the mask may be moved across it.
    SCHED_BARRIER: SIDE_EFFECTS | LOADS | STORES,
    /// `mask, block`: the lanes in the mask go to the block.
    SI_NON_UNIFORM_BRCOND_PSEUDO: TERMINATOR,
    /// `return address`, then the results in their registers.
    SI_RETURN: TERMINATOR | BARRIER | RETURN,
}

/// Whether an opcode wraps one of the table's.
pub fn wraps(opcode: Opcode) -> bool {
    (G_PURE..=G_EFFECT).contains(&opcode)
}

pub fn check(f: &Function, inst: Inst) -> Result<(), String> {
    let start = match f.opcode(inst) {
        opcode if wraps(opcode) => {
            &("d".repeat(spell_operands(f, inst).bytes().take_while(|&kind| kind == b'd').count()) + "i")
        }
        G_INPUT | G_APERTURE | G_TRAP_TEMPORARY => "di",
        G_BALLOT | G_OWN_BIT | G_FIRST_LANE | G_PREFER_SCALAR | G_LANE_COPY | TO_VECTOR => "dr",
        S_CONSTANT | V_CONSTANT => "dn",
        SI_PC_ADD_REL_OFFSET => "dy",
        WAIT | SCHED_BARRIER => "i",
        SI_NON_UNIFORM_BRCOND_PSEUDO => "rb",
        _ => "",
    };
    require_operands(f, inst, start)
}
