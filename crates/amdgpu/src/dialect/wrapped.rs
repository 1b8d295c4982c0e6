//! The opcode inside `G_PURE` and its like goes by its name, since its number changes as the table grows.
//!
//! ```text
//! %1:_(s32) = G_PURE V_RCP_F32_e64, %0
//! ```

use tercet_amdgpu_isa::{Addressing, INFO, Variant};
use tercet_mir::Opcode;
use tercet_mir::text::{Export, Statement, Term};

use crate::instruction::addressed;
use crate::machine::MACHINE;
use crate::pseudo::wraps;

/// Version 0.1 wrote numbers. These are the ones that it could write, each buffer row with its first addressing alone.
const NUMBERED: &str = include_str!("numbered-opcodes.txt");
const NUMBERED_ADDRESSINGS: [Addressing; 4] =
    [Addressing::Offset, Addressing::Vector, Addressing::Index, Addressing::Both];

pub fn export(e: &mut Export<'_>) {
    let operands = e.f.operands(e.inst);
    if wraps(e.f.opcode(e.inst))
        && let Some(index) = operands.iter().position(|operand| operand.defined().is_none())
        && let Some(info) = MACHINE.info(Opcode(operands[index].imm() as u16))
    {
        e.operands[index].1 = info.name.into();
        e.is_reversible = true;
    }
}

pub fn respell(statement: &mut Statement<'_>) {
    if !["G_PURE", "G_CONVERGENT", "G_READ", "G_EFFECT"].contains(&statement.opcode) {
        return;
    }
    let Some(term) = statement.terms.iter_mut().find(|term| term.register().is_none()) else { return };
    let number = |opcode: Opcode| Term::Number(opcode.0.into());
    *term = match *term {
        Term::Word(name) => named(name).map_or(*term, number),
        Term::Number(old) => numbered(old).map_or(Term::Word("an unknown opcode's number"), number),
        other => other,
    };
}

fn named(name: &str) -> Option<Opcode> {
    INFO.iter().position(|info| info.name == name).map(|row| Opcode(Opcode::FIRST_TARGET + row as u16))
}

fn rows() -> impl Iterator<Item = (i64, &'static str)> {
    NUMBERED.lines().filter_map(|line| line.split_once(' ')).filter_map(|row| Some((row.0.parse().ok()?, row.1)))
}

fn numbered(number: i64) -> Option<Opcode> {
    let (first, name) = rows().take_while(|row| row.0 <= number).last()?;
    let (opcode, addressing) = (named(name)?, NUMBERED_ADDRESSINGS.get((number - first) as usize)?);
    match Variant::of(opcode)? {
        Variant { op, addressing: Addressing::Offset, .. } => Some(addressed(op, *addressing)),
        _ => (number == first).then_some(opcode),
    }
}

#[test]
fn the_table_still_has_each_opcode_that_went_by_a_number() {
    assert_eq!(rows().filter(|row| numbered(row.0).is_none()).collect::<Vec<_>>(), []);
}
